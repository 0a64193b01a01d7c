"""The public functions. They mirror the commands, return data, and never print or exit."""

from collections.abc import Iterable, Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from fairness_card.audit import AnyCard, AnyPath, Frames, audit_card, open_card
from fairness_card.card.edit import save_card
from fairness_card.card.format import FORMATS, LATEST
from fairness_card.findings import CannotRunError, Rule, catalogue
from fairness_card.findings.wording import listing, suggest
from fairness_card.question import Where, answer, question
from fairness_card.report import Report, report_of

if TYPE_CHECKING:
    from fairness_card.analysis.standings import Standings
    from fairness_card.browsing.records import OutputList


def validate(
    card: AnyCard,
    *,
    require: Literal["re-derived", "re-scored"] | None = None,
    strict: bool = False,
    tables: Frames | None = None,
    root: AnyPath | None = None,
    fetch: bool = False,
) -> Report:
    """Check a card's disclosures, design, tables, numbers and verdicts.

    `tables` gives data frames, by table name, in place of files. An error in the card is a finding in the
    report; `CannotRunError` is raised only where there is no card to read or an argument is wrong.
    """
    if require not in (None, "re-derived", "re-scored"):
        raise CannotRunError(f"require takes re-derived or re-scored, not {require}")
    return report_of(audit_card(*open_card(card, tables, root, fetch)), require=require, strict=strict)


def derive(
    file: AnyCard,
    *,
    write: bool = False,
    pin: bool = False,
    metric: str | None = None,
    where: Where | None = None,
    take: str | None = None,
    across: str | Sequence[str] = (),
    per: str | Sequence[str] = (),
    tables: Frames | None = None,
    root: AnyPath | None = None,
    fetch: bool = False,
) -> Report:
    """Derive the numbers and verdicts of a card or a claims file; or, with `metric`, answer one new question.

    `write` puts derived values, verdicts and missing totals into the file, and `pin` its files' hashes.
    """
    asked = question(metric, where, take, across, per)
    document, reader = open_card(file, tables, root, fetch)
    if asked and (write or pin):
        raise CannotRunError("--metric asks a question and writes nothing; leave out --write and --pin")
    if isinstance(file, Mapping) and (write or pin):
        raise CannotRunError("`write` and `pin` change a card's file, and a dict has none; save it first")
    if asked:
        return report_of(answer(document, reader, asked))
    from fairness_card.authoring.fill import filled  # `validate` does without it

    audit, changes = filled(document, reader, results=write, pin=pin)
    if changes:
        save_card(audit.document)
    return report_of(audit).model_copy(update={"changes": tuple(changes)})


def compare(
    cards: Iterable[AnyCard],
    *,
    level: float = 0.95,
    cluster: str | Sequence[str] | None = None,
    expect_change: str | Sequence[str] = (),
    out: AnyPath | None = None,
    force: bool = False,
    root: AnyPath | None = None,
    fetch: bool = False,
) -> "Standings":
    """Put systems or releases side by side, and rank those of one protocol where they differ beyond chance.

    `expect_change` is as for `diff`. `out` is an HTML or Markdown page to write too. A file that is invalid
    raises `CannotRunError`.
    """
    from fairness_card.analysis.compare import standings_of
    from fairness_card.rendering.render import format_of_file, save_page
    from fairness_card.rendering.standings_page import standings_page
    from fairness_card.rendering.writers import WRITERS

    if isinstance(cards, str | PathLike | Mapping) or not (cards := list(cards)):
        raise CannotRunError("compare takes a list of one or more cards")
    to = format_of_file(None if out is None else Path(out), ("html", "markdown"))
    standings = standings_of(cards, level, cluster, expect_change, root, fetch)
    if out is not None:
        save_page(WRITERS[to](standings_page(standings)), Path(out), cards, "compare", force=force)
    return standings


def outputs(
    card: AnyCard,
    *,
    metric: str | None = None,
    claim: str | None = None,
    rule: str | None = None,
    where: Where | None = None,
    pairs: bool = False,
    against: AnyCard | None = None,
    limit: int | None = None,
    out: AnyPath | None = None,
    force: bool = False,
    tables: Frames | None = None,
    root: AnyPath | None = None,
    fetch: bool = False,
) -> "OutputList":
    """The outputs behind a metric, a claim or a rule, or else all of a card's, with those that count first.

    `pairs` groups them by prompt, slice beside slice, and `against` beside those of another run. `limit`
    keeps the first so many. With `out` they go to that HTML page, and the result holds only the counts.
    """
    from fairness_card.browsing.listing import Asked, list_outputs
    from fairness_card.rendering.outputs_page import outputs_page
    from fairness_card.rendering.render import format_of_file, save_page

    if limit is not None and limit < 0:
        raise CannotRunError(f"the limit is a number of outputs or pairs, such as 20; it is {limit}")
    format_of_file(None if out is None else Path(out), ["html"], "for JSON, use --format json without -o")
    asked = Asked.of({"metric": metric, "claim": claim, "rule": rule}, where)
    listing = list_outputs(card, asked, pairs=pairs, against=against, tables=tables, root=root, fetch=fetch)
    if out is None:
        return listing.result(limit)
    save_page(outputs_page(listing, limit), Path(out), filter(None, (card, against)), "outputs", force=force)
    return listing.summary


def export(
    card: AnyCard,
    *,
    to: Literal["huggingface", "cyclonedx"],
    out: AnyPath | None = None,
    force: bool = False,
    root: AnyPath | None = None,
    fetch: bool = False,
) -> str:
    """The card as a Hugging Face model card or a CycloneDX file, which is also written to `out`.

    A model card that `out` holds keeps all else. A card that fails validation raises `CannotRunError`,
    unless `force` has it exported as failed.
    """
    from fairness_card.interop.export import TARGETS, exported, save_export
    from fairness_card.interop.figures import CheckedCard

    if to not in TARGETS:
        raise CannotRunError(f"there is no format {to}; {suggest(str(to), TARGETS, 'formats')}")
    checked = CheckedCard(card, root, fetch)
    if refusal := checked.refusal(force=force):
        raise CannotRunError(refusal)
    return exported(checked, to, None) if out is None else save_export(checked, to, Path(out), force=force)[0]


def schema(
    modality: str = "text", profile: str = "academic-audit", version: str | None = None
) -> dict[str, Any]:
    """The JSON Schema of one modality and profile, with no reference to another file.

    `version` is that of the card format, by default the latest.
    """
    if version is not None and str(version) not in FORMATS:
        raise CannotRunError(f"there is no format {version}; the versions are {listing(FORMATS)}")
    return FORMATS[str(version or LATEST.version)].schema(modality, profile)


def explain(rule: str) -> Rule:
    """What a finding's rule means, and how to fix it."""
    if rule not in catalogue():
        raise CannotRunError(f"there is no rule {rule}; {suggest(rule, sorted(catalogue()), 'rules')}")
    return catalogue()[rule]
