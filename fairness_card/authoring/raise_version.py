"""`migrate` for a card of an earlier version: raises it to the latest, and says what that changes."""

from collections.abc import Iterator
from typing import Any

from fairness_card.audit import Audit, audit_card
from fairness_card.card.edit import edited
from fairness_card.card.format import FORMATS, LATEST, is_claims_file
from fairness_card.card.parse import Document
from fairness_card.files import Access
from fairness_card.findings import CannotRunError, Pointer, json_pointer
from fairness_card.findings.wording import listing
from fairness_card.measures.table import EVERYTHING, Group, Table
from fairness_card.measures.value import brief
from fairness_card.quantities.describe import group_words
from fairness_card.tables.locate import find_files
from fairness_card.tables.read import TableReader

_SHOWN = 12


def raised(document: Document, access: Access) -> tuple[Document, list[str]]:
    """The card in the latest format, with no other byte changed but a folder's hash; and what changes."""
    version = str(document.data.get("schema_version"))
    if version not in FORMATS.keys() - {LATEST.version}:
        known = "is in the latest format" if version == LATEST.version else "names no format that is known"
        raise CannotRunError(f"{document.path} {known}; there is nothing to migrate")
    before = _audit(document, access)
    values: dict[Pointer, Any] = {("schema_version",): LATEST.version, **dict(_folder_hashes(before))}
    new, left = edited(document, values)
    if left:
        raise CannotRunError(f"{json_pointer(left[0])} is shared by an alias; give it a value of its own")
    after = _audit(new, access)
    notes = [
        f"the hash of the folder of {at[1]} now covers the names of its parts" for at in values if at[1:]
    ]
    changes = [*_changed_scores(before, after), *_changed_results(before, after)]
    # No model is run, so only this warning tells of a signal that needs one.
    outdated = (each for each in before.problems if each.rule == "signal-outdated")
    changes += [each.message for each in outdated if each.at[-1] not in before.signals.deterministic]
    unread = [name for name in after.card.tables if name not in after.evidence.tables]
    if unread:
        notes.append(f"the scores in {listing(unread)} were not compared, since the table could not be read")
    elif not changes:
        notes.append("no score, number or verdict changes")
    known_before = {(problem.rule, problem.at) for problem in before.problems}
    changes += [
        f"new {p.severity}: {p.message}" for p in after.problems if (p.rule, p.at) not in known_before
    ]
    more = [f"and {len(changes) - _SHOWN:,} more changes"] if changes[_SHOWN:] else []
    return new, [*notes, *changes[:_SHOWN], *more]


def _audit(document: Document, access: Access) -> Audit:
    return audit_card(document, TableReader(access), numbers_only=is_claims_file(document.data))


def _folder_hashes(audit: Audit) -> Iterator[tuple[Pointer, str]]:
    """Only a hash that was right is worked out again, so that a changed folder is not made to pass."""
    for name, reading in audit.evidence.readings.items():
        entry, at = audit.engine.plan.tables.entries[name], ("tables", name)
        if (
            reading.files
            and "" not in reading.files.parts
            and reading.files.sha256 == str(entry.sha256).lower()
        ):
            files = find_files(entry.model_copy(update={"version": LATEST.version}), audit.access, at)
            yield (*at, "sha256"), files.sha256


def _changed_scores(before: Audit, after: Audit) -> Iterator[str]:
    """The signals that the two formats compute differently from a table's raw outputs."""
    for name in sorted(before.evidence.tables.keys() & after.evidence.tables.keys()):
        old, new = (audit.evidence.tables[name].with_optional() for audit in (before, after))
        for signal in sorted(old.computed & new.computed):
            if _scores(old, signal) != _scores(new, signal):
                yield f"the signal {signal} gives other scores for some outputs in {name}"


def _scores(table: Table, signal: str) -> dict[Group, object]:
    groups = table.rows(EVERYTHING).split(*sorted(table.cells.labels.keys() - table.computed))
    if signal in table.cells.labels:
        return {labels: rows.label_counts(signal) for labels, rows in groups.items()}
    return {labels: rows.sum(signal) for labels, rows in groups.items()} if signal in table.cells.sums else {}


def _changed_results(before: Audit, after: Audit) -> Iterator[str]:
    old, new = (
        {
            derived.entry.name + group_words(result.group.items()): result
            for derived in audit.numbers + audit.rules
            for result in derived.every_result
        }
        for audit in (before, after)
    )
    for name in (name for name in old if name in new):
        was, now = (
            f"{brief(r.value.exact) if r.value else 'no value'} ({r.status or 'not stated'})"
            for r in (old[name], new[name])
        )
        if was != now:
            yield f"{name} was {was}, and is now {now}"
