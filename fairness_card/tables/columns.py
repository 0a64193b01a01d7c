"""One pass over a table: each batch's columns as label codes and numbers, by the card's names."""

from collections.abc import Generator, Mapping
from contextlib import closing
from dataclasses import dataclass, field

import pyarrow as pa

from fairness_card.card.views import Column, TableEntry
from fairness_card.tables.agreement import check_agreement
from fairness_card.tables.ahead import map_ahead
from fairness_card.tables.arrays import Encoded, as_text, encode, from_numpy
from fairness_card.tables.cells import Integers
from fairness_card.tables.extract import extract
from fairness_card.tables.faults import Faults
from fairness_card.tables.formats.source import Batch, Source, batch_of
from fairness_card.tables.labelling import Labeller
from fairness_card.tables.marks import restart_on_commas
from fairness_card.tables.notation import Kind, Mark, NumberReader
from fairness_card.tables.numbers import Numbers
from fairness_card.tables.plain_numbers import with_plain_numbers
from fairness_card.tables.plan import Feed, Plan, is_cells
from fairness_card.tables.request import Needs


@dataclass
class Block:
    """A batch, with its computed columns. Each column is encoded when it is first asked for."""

    batch: Batch
    feeds: Mapping[str, Feed]
    faults: Faults
    by_header: Mapping[str, Encoded]  # those that were encoded ahead
    computed: Mapping[str, pa.Array] = field(default_factory=dict)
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
    single_precision: set[str] = field(default_factory=set)  # columns stored as 32-bit floats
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
        return Block(batch, feeds, self.faults, encoded)

    def _compute(self, block: Block) -> Block:
        if (computed := self.needs.computed) is None:
            return block
        results = computed.compute({name: block.text(name) for name in computed.reads if block.has(name)})
        block.computed = {
            name: array.combine_chunks() if isinstance(array, pa.ChunkedArray) else array
            for name, array in results.items()
        }
        self.computed = frozenset(results)
        for name in sorted(self.computed & set(self.plan.feeds)):
            feed = self.plan.feeds[name]
            stored, reader = block.stored(name, feed), self.reader(name, "any", feed.column, f"stored {name}")
            check_agreement(
                block.computed[name], stored, feed.column, reader, block.batch.places, self.faults
            )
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
        if name in self.plan.feeds and block.batch.columns[self.plan.feeds[name].header].type == pa.float32():
            self.single_precision.add(name)
        usual: Kind = "any" if name not in self.needs.rates else "count" if spec.total else "rate"
        reader = self.reader(name, kind or usual, spec, name)
        return reader.read(column, block.batch.places, self.faults), column.codes

    def reader(self, name: str, kind: Kind, column: Column, key: str) -> NumberReader:
        if key not in self.readers:
            typed = not self.source.keeps_digits or key in self.computed
            self.readers[key] = NumberReader(name, kind, column.labels, self.marks.get(key, "."), typed)
        return self.readers[key]

    def numbers_wanted(self) -> list[str]:
        return sorted(self.needs.numbers | self.needs.rates | self.needs.per_output)
