"""One pass over a table: each batch's columns as label codes and numbers, by the card's names."""

from collections.abc import Generator, Mapping
from contextlib import closing
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fairness_card.card.model import Column, TableEntry
from fairness_card.tables.agreement import check_agreement
from fairness_card.tables.arrays import (
    EMPTY,
    Encoded,
    Flags,
    as_text,
    encode,
    from_numpy,
    from_texts,
    map_ahead,
    only_text,
)
from fairness_card.tables.cells import Integers
from fairness_card.tables.extract import check_numbers_kept, extract
from fairness_card.tables.formats.source import Batch, Source, batch_of
from fairness_card.tables.headers import Feed, Plan, is_cells
from fairness_card.tables.label_codes import Labeller, Renamer
from fairness_card.tables.notation import Kind, Mark, NumberReader, restart_on_commas
from fairness_card.tables.numbers import Numbers, with_plain_numbers
from fairness_card.tables.problem_log import Faults
from fairness_card.tables.request import Needs

# How programs write a missing value into delimited text. `None` and `N/A` may be a model's own words.
_NO_TEXT = ("NA", "NaN", "nan", "null", "NULL", "<NA>", "#N/A", "\\N")
_FLOAT_BITS = {pa.float32(): 23, pa.float16(): 10}


@dataclass
class Block:
    """A batch, with its computed columns. Each column is encoded when it is first asked for."""

    batch: Batch
    feeds: Mapping[str, Feed]
    faults: Faults
    by_header: Mapping[str, Encoded]  # those that were encoded ahead
    is_typed: bool  # whether the format can tell a missing value from a word
    computed: Mapping[str, pa.Array] = field(default_factory=dict)
    unanswered: Flags | None = None  # the rows that hold no output to compute from
    verbatim: dict[str, Encoded] = field(default_factory=dict)
    _encoded: dict[str, Encoded] = field(default_factory=dict)

    def has(self, name: str) -> bool:
        return name in self.computed or name in self.feeds

    def column(self, name: str) -> Encoded:
        if name not in self._encoded:
            is_computed = name in self.computed
            self._encoded[name] = (
                encode(self.computed[name]) if is_computed else self.stored(name, self.feeds[name])
            )
        return self._encoded[name]

    def stored(self, name: str, feed: Feed) -> Encoded:
        column = self.by_header.get(feed.header) or encode(self.batch.columns[feed.header])
        pattern = feed.column.extract
        return column if pattern is None else extract(name, pattern, column, self.batch.places, self.faults)

    def text(self, name: str) -> pa.Array:
        if name in self.feeds and name not in self.computed and self.feeds[name].column.extract is None:
            return as_text(self.batch.columns[self.feeds[name].header])
        return as_text(self.column(name).values.take(from_numpy(self.column(name).codes)))

    def is_mapped(self, name: str) -> bool:
        return bool(self.feeds[name].column.labels) or self.feeds[name].column.extract is not None

    def mapped(self, name: str) -> pa.Array:
        """A column as text, after its `extract` and its `labels`."""
        if not (renames := self.feeds[name].column.labels):
            return self.text(name)
        column, rename = self.column(name), Renamer(renames)
        texts = [text if (new := rename(text.strip())) is None else new for text in column.values.to_pylist()]
        return from_texts(texts).take(from_numpy(column.codes))

    def output(self, name: str) -> pa.Array:
        """A column of raw outputs as the file has it, where a value that is missing or no text is empty."""
        texts = only_text(self.batch.columns[self.feeds[name].header])
        return texts if self.is_typed else pc.if_else(pc.is_in(texts, from_texts(_NO_TEXT)), EMPTY, texts)


@dataclass
class Scan:
    source: Source
    plan: Plan
    entry: TableEntry
    needs: Needs
    files: list[str]
    marks: Mapping[str, Mark]  # where an earlier pass found that a column has decimal commas
    faults: Faults
    labellers: dict[str, Labeller] = field(default_factory=dict)
    readers: dict[str, NumberReader] = field(default_factory=dict)
    computed: frozenset[str] = frozenset()
    float_bits: dict[str, int] = field(default_factory=dict)  # the precision of columns of short floats
    last_batch: Batch = field(default_factory=lambda: batch_of([], [], {}))

    def blocks(self) -> Generator[Block]:
        feeds = [*self.plan.feeds.values(), *self.plan.counts.values()]
        headers = list(dict.fromkeys(feed.header for feed in feeds))
        with closing(map_ahead(self._encoded, self.source.batches(headers, self.faults))) as blocks:
            for block in blocks:
                if len(block.batch.places):
                    self.last_batch = block.batch
                    yield self._compute(block)
                    restart_on_commas(self.readers)

    def _encoded(self, batch: Batch) -> Block:
        feeds = self.plan.feeds
        continuous = {feeds[name].header: True for name in self.numbers_wanted() if name in feeds}
        for name, feed in feeds.items():
            is_label = name in self.needs.labels or (name in self.entry.keys and is_cells(self.entry))
            if is_label or (
                feed.header in continuous and (feed.column.extract is not None or feed.column.labels)
            ):
                continuous[feed.header] = False
        encoded = {
            header: encode(batch.columns[header], continuous=flag) for header, flag in continuous.items()
        }
        for header in filter(continuous.get, continuous):
            encoded[header] = with_plain_numbers(encoded[header])
        return Block(batch, feeds, self.faults, encoded, not self.source.separator)

    def _compute(self, block: Block) -> Block:
        if (computed := self.needs.computed) is None:
            return block
        computed.score(block)
        self.computed = frozenset(block.computed)
        for name in sorted(self.computed & set(self.plan.feeds)):
            feed = self.plan.feeds[name]
            stored, reader = block.stored(name, feed), self.reader(name, "any", feed.column, f"stored {name}")
            rows = (
                np.arange(len(stored.codes))
                if block.unanswered is None
                else np.flatnonzero(~block.unanswered)
            )
            # A column that is empty throughout stores nothing, as with the `refusal` of OpenAI's messages.
            if len(rows) and (len(stored.values) > 1 or stored.text(0)):
                result, places = block.computed[name].take(from_numpy(rows)), block.batch.places[rows]
                answered = Encoded(stored.values, stored.codes[rows], stored.plain)
                check_agreement(result, answered, feed.column, reader, places, self.faults)
        return block

    def spec(self, name: str) -> Column:
        """What the card says of a column as it is stored does not hold for one that was computed."""
        return (
            Column() if name in self.computed or name not in self.plan.feeds else self.plan.feeds[name].column
        )

    def labels(self, block: Block, name: str) -> Integers:
        if name not in self.labellers:
            self.labellers[name] = Labeller(name, self.spec(name).labels, self.needs.declared.get(name, ()))
        return self.labellers[name].codes(block.column(name), block.batch.places)

    def numbers(self, block: Block, name: str, kind: Kind | None = None) -> tuple[Numbers, Integers]:
        """The distinct numbers, and each row's index into them."""
        spec, column = self.spec(name), block.column(name)
        if name in self.plan.feeds:
            written = block.batch.columns[self.plan.feeds[name].header]
            self.float_bits |= {name: _FLOAT_BITS[written.type]} if written.type in _FLOAT_BITS else {}
            if spec.extract is not None:
                check_numbers_kept(name, encode(written), column, block.batch.places, self.faults)
        usual: Kind = "any" if name not in self.needs.rates else "count" if spec.total else "rate"
        reader = self.reader(name, kind or usual, spec, name)
        return reader.read(column, block.batch.places, self.faults), column.codes

    def reader(self, name: str, kind: Kind, column: Column, key: str) -> NumberReader:
        if name in self.needs.optional:  # its way of writing numbers must not decide that of the others
            mark: Mark = "," if "," in self.marks.values() else "."
            return NumberReader(name, kind, column.labels, mark, not self.source.keeps_digits)
        if key not in self.readers:
            typed = not self.source.keeps_digits or key in self.computed
            self.readers[key] = NumberReader(name, kind, column.labels, self.marks.get(key, "."), typed)
        return self.readers[key]

    def numbers_wanted(self) -> list[str]:
        return sorted(self.needs.numbers | self.needs.rates | self.needs.per_output)
