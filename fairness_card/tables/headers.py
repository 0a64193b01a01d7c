"""Matches a file's headers to the columns that the card names."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from fairness_card.card.edit import key_text
from fairness_card.card.labels import Spellings, fold
from fairness_card.card.model import Column, TableEntry
from fairness_card.findings import Pointer
from fairness_card.findings.wording import clip, closest, listing, suggest
from fairness_card.tables.extract import check_pattern
from fairness_card.tables.formats.source import Sought, Source
from fairness_card.tables.problem_log import Fault, Faults
from fairness_card.tables.request import Needs


@dataclass(frozen=True)
class Feed:
    header: str
    column: Column
    inherited: bool = False


@dataclass(frozen=True)
class Plan:
    feeds: Mapping[str, Feed]  # by the card's name, for the columns to read
    counts: Mapping[str, Feed]  # by the label that each column counts
    columns: tuple[str, ...]  # all that the table has


def is_cells(entry: TableEntry) -> bool:
    return entry.rows == "cells" or entry.counts is not None


def names_wanted(entry: TableEntry, needs: Needs) -> list[str]:
    computed = needs.computed.names | needs.computed.reads if needs.computed else frozenset()
    asked = needs.labels | needs.numbers | needs.rates | needs.per_output | needs.verbatim | computed
    return list(dict.fromkeys([*entry.keys, *(["n"] if is_cells(entry) else []), *sorted(asked)]))


def sought_in(entry: TableEntry, needs: Needs) -> Sought:
    made = {entry.counts.into, "n"} if entry.counts else set()
    required = {column.header or name for name, column in entry.columns.items() if name not in made}
    required |= set(entry.keys) - set(entry.columns) - set(needs.inherited) - made
    required |= set(entry.counts.headers if entry.counts else ())
    optional = set(names_wanted(entry, needs)) - set(entry.columns)
    optional |= {column.header or name for name, column in needs.inherited.items()}
    texts = [entry.header_of(name) for name in (needs.computed.texts if needs.computed else ())]
    every, needed, as_text = (frozenset(map(fold, each)) for each in (required | optional, required, texts))
    return Sought(every, needed, entry.sheet, as_text)


def make_plan(source: Source, entry: TableEntry, needs: Needs, faults: Faults) -> Plan:
    headers = _Headers(source, faults)
    made = [entry.counts.into, "n"] if entry.counts else []
    feeds = _mapped(headers, entry, needs, made, faults)
    wanted = [name for name in names_wanted(entry, needs) if name not in made]
    for name in wanted:
        if name not in {*entry.columns, *feeds, *faults.spoiled} and (header := headers.find(name, name)):
            feeds[name] = Feed(header, Column())
    counts = {}
    for index, label in enumerate(entry.counts.headers if entry.counts else ()):
        if label in feeds:
            counts[label] = feeds[label]
        elif label not in entry.columns and (
            header := headers.require(label, "n", ("counts", "from", index))
        ):
            counts[label] = Feed(header, Column())
        else:
            faults.spoils_table = True
    renamed = {feed.header for feed in feeds.values()} - (set(feeds) & set(headers.named))
    columns = (*entry.columns, *made, *feeds, *(name for name in headers.named if name not in renamed))
    plan = Plan(
        {name: feeds[name] for name in wanted if name in feeds}, counts, tuple(dict.fromkeys(columns))
    )
    _require_keys_and_n(plan, entry, needs, faults)
    return plan


def _mapped(
    headers: "_Headers", entry: TableEntry, needs: Needs, made: list[str], faults: Faults
) -> dict[str, Feed]:
    feeds = {}
    for name, column in needs.inherited.items():
        if name not in entry.columns and (header := headers.find(column.header or name, name)):
            if check_pattern(name, column, Faults()):  # else the finer table has the finding
                feeds[name] = Feed(header, column, inherited=True)
            else:
                faults.spoiled.add(name)
    for name, column in entry.columns.items():
        if name in made:
            continue
        within: Pointer = ("columns", name, "from") if _spelt_out(column) else ("columns", name)
        header = headers.require(column.header or name, name, within)
        if header and check_pattern(name, column, faults):
            feeds[name] = Feed(header, column)
        if header and name in needs.guarded and (hidden := headers.other_than(header, name)):
            message = (
                f"`columns` reads {name} from {clip(header)}, which hides the file's own column {hidden}"
            )
            hint = f"remove this entry, or rename {hidden} in the file"
            faults.note(Fault("values-rewritten", message, hint, None, ("columns", name)), name)
    return feeds


def _spelt_out(column: Column) -> bool:
    """Whether the card surely has a `from` key to point at, rather than the header alone."""
    return column.header is not None and column.model_fields_set != {"header"}


def _require_keys_and_n(plan: Plan, entry: TableEntry, needs: Needs, faults: Faults) -> None:
    computed = needs.computed.names if needs.computed else frozenset()
    for index, key in enumerate(entry.keys):
        if key in faults.spoiled:
            faults.spoils_table = True
        elif key not in plan.columns and key not in computed:
            hint = _mapping_hint(key, plan.columns)
            faults.add(
                Fault(
                    "table-header-missing",
                    f"the key {clip(key)} is not a column",
                    hint,
                    None,
                    ("keys", index),
                )
            )
    if is_cells(entry) and "n" in faults.spoiled:
        faults.spoils_table = True
    elif is_cells(entry) and needs.n and "n" not in plan.columns:
        message = "a table of cells needs a column n, the number of outputs that each row stands for"
        hint = _mapping_hint("n", plan.columns)
        faults.add(Fault("table-header-missing", message, hint))


def _mapping_hint(name: str, columns: Sequence[str]) -> str:
    """Offers a header that holds the name as a word, as `full_slice_id` does, or else one spelt like it."""
    words = {fold(name), *(["count", "total", "size"] if name == "n" else [])}
    holding = (column for column in columns if words & set(re.split(r"[\W_]+", fold(column))))
    if match := next(holding, None) or closest(name, columns):
        return f"did you mean {clip(match)}? If so, add columns: {{{key_text(name)}: {key_text(match)}}}"
    return f"say which it is with columns: {{{clip(name)}: HEADER}}; the columns are {listing(columns)}"


class _Headers:
    def __init__(self, source: Source, faults: Faults) -> None:
        self._faults, self._place = faults, source.header_place
        self.named = Counter(header for header in source.headers if header)
        self._spellings = Spellings(self.named)
        self._folded = Counter(map(fold, self.named))

    def find(self, text: str, name: str) -> str | None:
        header = self._spellings.find(text)
        if header is None and self._folded[fold(text)]:
            alike = [header for header in self.named if fold(header) == fold(text)]
            self._faults.add(self._twice(f"the headers {listing(alike)} could each be {clip(text)}"), name)
        elif header and self.named[header] > 1:
            self._faults.add(
                self._twice(f"{self.named[header]} columns have the header {clip(header)}"), name
            )
            return None
        return header

    def other_than(self, header: str, name: str) -> str | None:
        """The header that has this name, unless it is the one given."""
        found = self._spellings.find(name)
        return None if found == header else found

    def require(self, text: str, name: str, within: Pointer) -> str | None:
        if not self._folded[fold(text)]:
            message = f"the table has no column {clip(text)}"
            fault = Fault("table-header-missing", message, suggest(text, self.named, "headers"), None, within)
            self._faults.add(fault, name)
            return None
        return self.find(text, name)

    def _twice(self, message: str) -> Fault:
        return Fault("table-header-twice", message, "rename or delete all but one of them", self._place)
