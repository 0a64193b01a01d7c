"""Which columns to read from a table, and which of the file's headers is each of them."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from fairness_card.card.edit import key_text
from fairness_card.card.labels import Spellings, fold
from fairness_card.card.views import Column, TableEntry
from fairness_card.findings import Pointer, Problem
from fairness_card.findings.wording import clip, closest, listing, suggest
from fairness_card.tables.column_mapping import check_pattern
from fairness_card.tables.formats.source import Hints, Source
from fairness_card.tables.problem_log import ProblemLog, table_problem

NO_HEADER_HINT = "if the file's first row is data, give the table `header: false`"


@dataclass(frozen=True)
class Needs:
    """The columns to read, by the card's names. One that the table lacks is left out, without a finding."""

    labels: frozenset[str] = frozenset()
    numbers: frozenset[str] = frozenset()
    rates: frozenset[str] = frozenset()  # the numbers that lie in 0 to 1 and stand for a whole count
    per_output: frozenset[str] = frozenset()  # the numbers on which the samples of one cell must agree
    # In samples, the numbers to read as labels too, so that a bootstrap can draw single outputs. Some are
    # known outright, and some follow from the label columns that the table turns out to have.
    score_labels: frozenset[str] = frozenset()
    score_labels_given: Callable[[frozenset[str]], frozenset[str]] = lambda labels: frozenset()
    verbatim: frozenset[str] = frozenset()  # in samples, the texts to keep for each cell
    details: frozenset[str] = frozenset()  # in samples, the texts that split cells only in `Cells.detailed`
    listed: frozenset[str] = frozenset()  # the columns to keep row by row, as the file has them
    shown: frozenset[str] = frozenset()  # in samples, texts to display; with any, each row is its own cell
    optional: frozenset[str] = frozenset()  # the columns that only checks read: an error in one is no finding
    computed: frozenset[str] = frozenset()  # the columns that steps can add
    step_inputs: frozenset[str] = frozenset()  # the columns that steps read
    outputs: frozenset[str] = frozenset()  # those of them in which a value that is not text counts as absent
    guarded: frozenset[str] = frozenset()  # mapping one of these may not hide a header of its own name
    declared: Mapping[str, tuple[str, ...]] = field(
        default_factory=dict
    )  # the card's own spellings of labels
    inherited: Mapping[str, Column] = field(default_factory=dict)  # the `columns` of a finer table
    may_have_totals: bool = False  # for a table that only others read, whose steps may take them out
    n: bool = True  # whether a table of cells must have `n`; without one, each row counts once

    def covers(self, other: "Needs") -> bool:
        """Whether a reading with these needs has every column that `other` asks for."""
        return all(value <= vars(self)[key] for key, value in vars(other).items() if type(value) is frozenset)


@dataclass(frozen=True)
class SourceColumn:
    header: str
    column: Column
    inherited: bool = False


@dataclass(frozen=True)
class ColumnMap:
    sources: Mapping[str, SourceColumn]  # by the card's name, for the columns to read
    counts: Mapping[str, SourceColumn]  # by the label that each column counts
    columns: tuple[str, ...]  # all that the table has


def is_cells(entry: TableEntry) -> bool:
    return entry.rows == "cells" or entry.counts is not None


def names_wanted(entry: TableEntry, needs: Needs) -> list[str]:
    asked = needs.labels | needs.numbers | needs.rates | needs.per_output | needs.verbatim | needs.details
    asked |= needs.listed | needs.shown | needs.computed | needs.step_inputs
    return list(dict.fromkeys([*entry.keys, *(["n"] if is_cells(entry) else []), *sorted(asked)]))


def hints_for(entry: TableEntry, needs: Needs) -> Hints:
    made = {entry.counts.into, "n"} if entry.counts else set()
    required = {column.header or name for name, column in entry.columns.items() if name not in made}
    required |= set(entry.keys) - set(entry.columns) - set(needs.inherited) - made
    required |= set(entry.counts.headers if entry.counts else ())
    optional = set(names_wanted(entry, needs)) - set(entry.columns)
    optional |= {column.header or name for name, column in needs.inherited.items()}
    texts = [entry.header_of(name) for name in needs.outputs]
    every, needed, as_text = (frozenset(map(fold, each)) for each in (required | optional, required, texts))
    return Hints(
        every,
        needed,
        entry.sheet,
        as_text,
        records=entry.records,
        has_header=entry.header,
        is_first_format=entry.is_first_format,
    )


def match_columns(source: Source, entry: TableEntry, needs: Needs, log: ProblemLog) -> ColumnMap:
    headers = _Headers(source, log)
    made = [entry.counts.into, "n"] if entry.counts else []
    sources = _mapped(headers, entry, needs, made, log)
    wanted = [name for name in names_wanted(entry, needs) if name not in made]
    for name in wanted:
        if name not in {*entry.columns, *sources, *log.unreadable} and (header := headers.find(name, name)):
            sources[name] = SourceColumn(header, Column())
    counts = {}
    for index, label in enumerate(entry.counts.headers if entry.counts else ()):
        if label in sources:
            counts[label] = sources[label]
        elif label not in entry.columns and (
            header := headers.require(label, "n", ("counts", "from", index))
        ):
            counts[label] = SourceColumn(header, Column())
        else:
            log.is_fatal = True
    renamed = {source_column.header for source_column in sources.values()} - (
        set(sources) & set(headers.named)
    )
    read = (name for name in sources if name not in needs.listed or name in needs.labels | needs.step_inputs)
    columns = (
        *entry.columns,
        *made,
        *read,
        *(name for name in headers.named if name not in renamed),
        *sources,
    )
    column_map = ColumnMap(
        {name: sources[name] for name in wanted if name in sources}, counts, tuple(dict.fromkeys(columns))
    )
    _require_keys_and_n(column_map, entry, needs, log)
    return column_map


def _mapped(
    headers: "_Headers", entry: TableEntry, needs: Needs, made: list[str], log: ProblemLog
) -> dict[str, SourceColumn]:
    sources = {}
    for name, column in needs.inherited.items():
        if name not in entry.columns and (header := headers.find(column.header or name, name)):
            if check_pattern(name, column, ProblemLog()):  # else the finer table has the finding
                sources[name] = SourceColumn(header, column, inherited=True)
            else:
                log.unreadable.add(name)
    for name, column in entry.columns.items():
        if name in made:
            continue
        within: Pointer = ("columns", name, "from") if _spelt_out(column) else ("columns", name)
        header = headers.require(column.header or name, name, within)
        if header and check_pattern(name, column, log):
            sources[name] = SourceColumn(header, column)
        if header and name in needs.guarded and (hidden := headers.other_than(header, name)):
            message = (
                f"`columns` reads {name} from {clip(header)}, which hides the file's own column {hidden}"
            )
            hint = f"remove this entry, or rename {hidden} in the file"
            log.note(table_problem("values-rewritten", message, hint, None, ("columns", name)), name)
    return sources


def _spelt_out(column: Column) -> bool:
    """Whether the card surely has a `from` key to point at, rather than the header alone."""
    return column.header is not None and column.model_fields_set != {"header"}


def _require_keys_and_n(column_map: ColumnMap, entry: TableEntry, needs: Needs, log: ProblemLog) -> None:
    for index, key in enumerate(entry.keys):
        if key in log.unreadable:
            log.is_fatal = True
        elif key not in column_map.columns and key not in needs.computed:
            hint = _mapping_hint(key, column_map.columns)
            log.add(
                table_problem(
                    "table-header-missing",
                    f"the key {clip(key)} is not a column",
                    hint,
                    None,
                    ("keys", index),
                )
            )
    if is_cells(entry) and "n" in log.unreadable:
        log.is_fatal = True
    elif is_cells(entry) and needs.n and "n" not in column_map.columns:
        message = "a table of cells needs a column n, the number of outputs that each row stands for"
        hint = _mapping_hint("n", column_map.columns)
        log.add(table_problem("table-header-missing", message, hint))


def suggest_column(name: str, columns: Iterable[str], word: str = "columns") -> str:
    """The hint for a column that a table lacks. One that is named by its position may have a header."""
    hint = suggest(name, columns, word)
    return f"{NO_HEADER_HINT}; or {hint}" if re.fullmatch("_[0-9]+", name) else hint


def _mapping_hint(name: str, columns: Sequence[str]) -> str:
    """Offers a header that holds the name as a word, as `full_slice_id` does, or else one spelt like it."""
    words = {fold(name), *(["count", "total", "size"] if name == "n" else [])}
    holding = (column for column in columns if words & set(re.split(r"[\W_]+", fold(column))))
    if match := next(holding, None) or closest(name, columns):
        return f"did you mean {clip(match)}? If so, add columns: {{{key_text(name)}: {key_text(match)}}}"
    return f"say which it is with columns: {{{clip(name)}: HEADER}}; the columns are {listing(columns)}"


class _Headers:
    def __init__(self, source: Source, log: ProblemLog) -> None:
        self._log, self._line = log, source.header_line
        self.named = Counter(header for header in source.headers if header)
        self._spellings = Spellings(self.named)
        self._folded = Counter(map(fold, self.named))

    def find(self, text: str, name: str) -> str | None:
        header = self._spellings.find(text)
        if header is None and self._folded[fold(text)]:
            alike = [header for header in self.named if fold(header) == fold(text)]
            self._log.add(self._twice(f"the headers {listing(alike)} could each be {clip(text)}"), name)
        elif header and self.named[header] > 1:
            self._log.add(self._twice(f"{self.named[header]} columns have the header {clip(header)}"), name)
            return None
        return header

    def other_than(self, header: str, name: str) -> str | None:
        """The header that has this name, unless it is the one given."""
        found = self._spellings.find(name)
        return None if found == header else found

    def require(self, text: str, name: str, within: Pointer) -> str | None:
        if not self._folded[fold(text)]:
            message = f"the table has no column {clip(text)}"
            hint = suggest_column(text, self.named, "headers")
            self._log.add(table_problem("table-header-missing", message, hint, None, within), name)
            return None
        return self.find(text, name)

    def _twice(self, message: str) -> Problem:
        return table_problem(
            "table-header-twice", message, "rename or delete all but one of them", self._line
        )
