"""The first stage of reading a table: its rows, a batch at a time, with the card's names for their columns.

Each row has a position, which is its file and line. Steps change the rows, and `read.to_cells` sums them.
"""

from collections.abc import Generator, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from typing import Protocol

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fairness_card.card.views import Column, TableEntry
from fairness_card.tables import limits
from fairness_card.tables.arrays import (
    EMPTY,
    Encoded,
    as_text,
    encode,
    from_numpy,
    from_texts,
    is_varied,
    map_ahead,
    only_text,
)
from fairness_card.tables.cells import Cells, Flags, Integers, Labels, Sums
from fairness_card.tables.column_mapping import Labeller, Renamer, as_percentages, extract
from fairness_card.tables.formats.source import RawBatch, Source, batch_of
from fairness_card.tables.headers import ColumnMap, Needs, SourceColumn, is_cells
from fairness_card.tables.notation import (
    Kind,
    Mark,
    NumberReader,
    check_numbers_kept,
    restart_on_commas,
    settle_marks,
)
from fairness_card.tables.numbers import Numbers, with_plain_numbers
from fairness_card.tables.problem_log import (
    NEXT_FILE,
    ProblemLog,
    file_and_line,
    table_error,
    table_problem,
)

# How programs write a missing value into delimited text. `None` and `N/A` may be a model's own words.
_NO_TEXT = ("NA", "NaN", "nan", "null", "NULL", "<NA>", "#N/A", "\\N")
_FLOAT_BITS = {pa.float32(): 23, pa.float16(): 10}


@dataclass
class Batch:
    """Some rows of a table. A column is dictionary-encoded when it is first asked for."""

    raw: RawBatch
    sources: Mapping[str, SourceColumn]  # the columns that the file has
    log: ProblemLog
    by_header: Mapping[str, Encoded]  # those that another thread has encoded already
    is_typed: bool  # whether the format can tell a missing value from a word
    doubles: Mapping[str, Encoded] = field(default_factory=dict)  # as numbers only, with no text
    computed: Mapping[str, pa.Array] = field(default_factory=dict)  # the columns that steps added
    unanswered: Flags | None = None  # the rows that hold no output to compute from
    verbatim: dict[str, Encoded] = field(default_factory=dict)  # from steps, for `Cells.verbatim`
    details: dict[str, Encoded] = field(default_factory=dict)  # from steps, for `Cells.detailed`
    _encoded: dict[str, Encoded] = field(default_factory=dict)

    @property
    def positions(self) -> Integers:
        return self.raw.positions

    def has(self, name: str) -> bool:
        return name in self.computed or name in self.sources

    def column(self, name: str) -> Encoded:
        """A column as a step computed it, or else as the file stores it."""
        if name not in self._encoded:
            is_computed = name in self.computed
            self._encoded[name] = (
                encode(self.computed[name]) if is_computed else self.stored(name, self.sources[name])
            )
        return self._encoded[name]

    def stored(self, name: str, source: SourceColumn) -> Encoded:
        """A column of the file, after its `extract` and its `scale`."""
        column = self.by_header.get(source.header) or encode(self.raw.columns[source.header])
        if (pattern := source.column.extract) is not None:
            column = extract(name, pattern, column, self.positions, self.log)
        return as_percentages(column) if source.column.scale else column

    def text(self, name: str) -> pa.Array:
        if name in self.sources and name not in self.computed and not self.sources[name].column.changes_text:
            return as_text(self.raw.columns[self.sources[name].header])
        return self.column(name).values.take(from_numpy(self.column(name).codes))

    def is_mapped(self, name: str) -> bool:
        return bool(self.sources[name].column.labels) or self.sources[name].column.changes_text

    def mapped(self, name: str) -> pa.Array:
        """A column as text, after its `extract` and its `labels`."""
        if name not in self.sources or not (renames := self.sources[name].column.labels):
            return self.text(name)
        column, rename = self.column(name), Renamer(renames)
        texts = [text if (new := rename(text.strip())) is None else new for text in column.values.to_pylist()]
        return from_texts(texts).take(from_numpy(column.codes))

    def output(self, name: str) -> pa.Array:
        """A column of raw outputs as the file has it, where a value that is missing or no text is empty."""
        texts = only_text(self.raw.columns[self.sources[name].header])
        return texts if self.is_typed else pc.if_else(pc.is_in(texts, from_texts(_NO_TEXT)), EMPTY, texts)


class Step(Protocol):
    """Changes a table's rows on their way to cells."""

    def apply(self, batches: Iterator[Batch], rows: "Rows") -> Iterator[Batch]: ...


@dataclass
class Rows:
    """One pass over a table, which also reads its columns as labels or as numbers."""

    source: Source
    column_map: ColumnMap
    entry: TableEntry
    needs: Needs
    steps: Sequence[Step]
    files: list[str]  # as findings name them
    marks: dict[str, Mark]  # the decimal marks that an earlier pass found
    log: ProblemLog
    labellers: dict[str, Labeller] = field(default_factory=dict)
    readers: dict[str, NumberReader] = field(default_factory=dict)
    computed: frozenset[str] = frozenset()  # the columns that steps added
    float_bits: dict[str, int] = field(default_factory=dict)  # the precision of columns of short floats
    last_batch: RawBatch = field(default_factory=lambda: batch_of([], [], {}))
    last_rows: set[int] = field(default_factory=set)  # the positions that end a file's rows in some batch

    def batches(self) -> Generator[Batch]:
        """The rows after every step. No batch is empty."""
        sources = [*self.column_map.sources.values(), *self.column_map.counts.values()]
        headers = list(dict.fromkeys(source.header for source in sources))
        with closing(map_ahead(self._encoded, self.source.batches(headers, self.log))) as read:
            batches: Iterator[Batch] = (batch for batch in read if len(batch.positions))
            for step in self.steps:
                batches = step.apply(batches, self)
            for batch in batches:
                self.last_batch, self.computed = batch.raw, frozenset(batch.computed)
                positions = batch.positions if self.files[1:] else batch.positions[-1:]
                self.last_rows.update(positions[np.diff(positions // NEXT_FILE, append=-1) != 0].tolist())
                yield batch
                restart_on_commas(self.readers, self.marks)

    def _encoded(self, raw: RawBatch) -> Batch:
        sources = self.column_map.sources
        continuous = {sources[name].header: True for name in self.numbers_wanted() if name in sources}
        for name, source in sources.items():
            is_label = name in self.needs.labels or (name in self.entry.keys and is_cells(self.entry))
            is_mapped = source.column.changes_text or source.column.labels
            if is_label or (source.header in continuous and is_mapped):
                continuous[source.header] = False
        doubles = {
            name: with_plain_numbers(Encoded(cells, np.arange(len(cells))))
            for name in self._only_summed()
            if continuous.get(name) and (cells := raw.columns[name]).type == pa.float64() and is_varied(cells)
        }
        continuous = {header: flag for header, flag in continuous.items() if header not in doubles}
        encoded = {
            header: encode(raw.columns[header], continuous=flag) for header, flag in continuous.items()
        }
        for header in filter(continuous.get, continuous):
            encoded[header] = with_plain_numbers(encoded[header])
        return Batch(raw, sources, self.log, encoded, not self.source.separator, doubles)

    def _only_summed(self) -> frozenset[str]:
        """The calculated columns whose last digits cannot matter, as they do to a rank or a count."""
        exact = self.needs.rates.union(self.needs.per_output, self.entry.columns)
        return frozenset() if is_cells(self.entry) else self.source.calculated - exact

    def spec(self, name: str) -> Column:
        """What the card's `columns` say of a column, which does not hold for one that was computed."""
        is_stored = name in self.column_map.sources and name not in self.computed
        return self.column_map.sources[name].column if is_stored else Column()

    def labels(self, batch: Batch, name: str) -> Integers:
        """Each row's label, as a code of the column's `Labeller`."""
        if name not in self.labellers:
            self.labellers[name] = Labeller(name, self.spec(name).labels, self.needs.declared.get(name, ()))
        return self.labellers[name].codes(batch.column(name), batch.positions)

    def numbers(self, batch: Batch, name: str, kind: Kind | None = None) -> tuple[Numbers, Integers]:
        """The distinct numbers of a column, and each row's index into them."""
        spec, column = self.spec(name), batch.doubles.get(name) or batch.column(name)
        is_typed = False
        if name in batch.sources:
            written = batch.raw.columns[batch.sources[name].header]
            is_typed = pa.types.is_primitive(written.type)  # as what a step has calculated is
            self.float_bits |= {name: _FLOAT_BITS[written.type]} if written.type in _FLOAT_BITS else {}
            if spec.extract is not None:
                check_numbers_kept(name, encode(written), column, batch.positions, self.log)
        usual: Kind = "any" if name not in self.needs.rates else "count" if spec.total else "rate"
        reader = self.reader(name, kind or usual, spec, name, is_typed)
        return reader.read(column, batch.positions, self.log), column.codes

    def reader(self, name: str, kind: Kind, column: Column, key: str, is_typed: bool = False) -> NumberReader:
        if name in self.needs.optional:  # its way of writing numbers must not decide that of the others
            mark: Mark = "," if "," in self.marks.values() else "."
            return NumberReader(name, kind, column.labels, mark, self.source.is_typed)
        if key not in self.readers:
            typed = is_typed or self.source.is_typed or key in self.computed
            self.readers[key] = NumberReader(name, kind, column.labels, self.marks.get(key, "."), typed)
        return self.readers[key]

    def numbers_wanted(self) -> list[str]:
        return sorted(self.needs.numbers | self.needs.rates | self.needs.per_output)

    def end(self, count: int) -> bool:
        """Makes the checks that need the whole pass, and says whether its `count` rows can be used."""
        if not count and not self.log.is_fatal:
            hint = "check that this is the right file, and that it was written to its end"
            message = "the table has a header but no rows"
            self.log.add(table_problem("table-empty", message, hint, self.source.header_line))
        settle_marks(self.readers, self.marks, self.log, self.source.separator, self.files)
        return count > 0

    def as_cells(
        self,
        n: Integers,
        labels: Mapping[str, Labels],
        sums: Mapping[str, Sums],
        first_rows: Integers,
        positions: Integers,
    ) -> Cells:
        """Cells of these rows, without the columns that could not be read."""

        def lines_of(wanted: Sequence[int]) -> list[tuple[str, int]]:
            return [file_and_line(each, files) for each in positions[np.searchsorted(first_rows, wanted)]]

        files, unreadable = self.files, self.log.unreadable
        self.log.is_fatal |= bool(unreadable & set(self.entry.keys))
        labels = {name: column for name, column in labels.items() if name not in unreadable}
        needed = {name: sums[name] for name in sums if name not in unreadable}
        optional = {name: needed.pop(name) for name in self.needs.optional if name in needed}
        return Cells(n, labels, needed, first_rows, lines_of, optional=optional)


def check_size(cells: int) -> None:
    if cells > limits.CELLS:
        message = f"the table has more than the limit of {limits.CELLS:,} cells"
        raise table_error(
            "table-too-large", message, "group by fewer columns, or round the scores under a median"
        )
