"""The public functions. They mirror the commands, return data, and never print or exit."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Literal

from fairness_card.audit import AnyCard, AnyPath, Frames, audit_card, open_card
from fairness_card.card.edit import save_card
from fairness_card.card.format import FORMATS, LATEST
from fairness_card.findings import CannotRunError, Rule, catalogue
from fairness_card.findings.wording import listing, suggest
from fairness_card.question import Where, answer, question
from fairness_card.report import Report, report_of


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
    """What a finding's rule means, and how to mend it."""
    if rule not in catalogue():
        raise CannotRunError(f"there is no rule {rule}; {suggest(rule, sorted(catalogue()), 'rules')}")
    return catalogue()[rule]
