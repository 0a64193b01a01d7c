"""`init`: a new card from a template, a table or a suite."""

from pathlib import Path

from fairness_card.authoring.comments import comments_of
from fairness_card.authoring.outline import GivenTable, Outline, completed_text, template, write_card
from fairness_card.card.document import load_document
from fairness_card.findings import CannotRunError
from fairness_card.findings.wording import suggest
from fairness_card.resources import TEMPLATES


def start_card(
    card: Path, modality: str, profile: str, table: GivenTable | None, *, force: bool
) -> list[str]:
    """Returns what was guessed. Raises `ProblemError` for a table that cannot be read."""
    outline = template(modality, profile)
    if table is not None:
        # Reading tables takes a while to import.
        from fairness_card.authoring.layout import lay_out, put_table
        from fairness_card.authoring.propose import propose
        from fairness_card.authoring.survey import survey_table

        layout = lay_out(survey_table(table))
        put_table(outline, layout, table, card)
        propose(outline, layout)
    write_card(card, completed_text(outline), modality, profile, force=force)
    return outline.notes


def copy_suite(card: Path, name: str, modality: str | None, profile: str | None, *, force: bool) -> None:
    suites = {path.stem: path for path in sorted(TEMPLATES.glob("suites/*.yaml"))}
    if name not in suites:
        raise CannotRunError(f"there is no suite {name}; {suggest(name, suites, 'suites')}")
    suite = load_document(suites[name])
    data, text = suite.data, suite.text
    if modality not in (None, data["modality"]):
        raise CannotRunError(f"the suite {name} is for {data['modality']}; leave out --modality")
    if profile not in (None, data["profile"]):
        data = data | {"profile": profile}
        if profile == "served-system":
            data["system"] = data["system"] | {"surface": profile}
        text = completed_text(Outline(data, comments_of(suite)))
    write_card(card, text, data["modality"], data["profile"], force=force)
