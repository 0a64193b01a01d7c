"""The step `join`. Our rows stream past the other table's, which are held."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np
import pyarrow as pa

from fairness_card.card.labels import fold
from fairness_card.card.views import Join
from fairness_card.findings import Pointer, Problem
from fairness_card.measures.table import cell_words
from fairness_card.steps.stage import Stage, is_visible, require_different, require_labels, with_null
from fairness_card.tables.arrays import as_text, encode, first_rows
from fairness_card.tables.cells import Integers
from fairness_card.tables.formats.source import RawBatch
from fairness_card.tables.lineage import Drop, Origin
from fairness_card.tables.problem_log import ProblemLog, line_in_words, table_problem


class _Lookup:
    """Finds the other table's row for each of ours, by the labels in some columns."""

    def __init__(self, keys: RawBatch, log: ProblemLog) -> None:
        self._levels: list[tuple[dict[str, int], Integers]] = []
        self.positions, key = keys.positions, np.zeros(len(keys.positions), np.int64)
        for name, cells in keys.columns.items():
            column, known = encode(cells), {"": 0}
            codes = np.array(
                [known.setdefault(fold(text), len(known)) for text in column.values.to_pylist()], np.int64
            )
            require_labels(name, codes[column.codes] == 0, keys.positions, log)
            distinct, key = np.unique(key * len(known) + codes[column.codes], return_inverse=True)
            self._levels.append((known, np.append(distinct, np.iinfo(np.int64).max)))
        # One more key stands for all that the other table lacks.
        self.first, self.last = first_rows(key, len(key) + 1), np.full(len(key) + 1, len(key))
        self.last[key] = np.arange(len(key))

    def keys_of(self, columns: Mapping[str, pa.Array], positions: Integers, log: ProblemLog) -> Integers:
        key, is_found = np.zeros(len(positions), np.int64), np.ones(len(positions), np.bool_)
        for (known, distinct), (name, cells) in zip(self._levels, columns.items(), strict=True):
            column = encode(cells)
            codes = np.array([known.get(fold(text), -1) for text in column.values.to_pylist()], np.int64)[
                column.codes
            ]
            require_labels(name, codes == 0, positions, log)
            sought = key * len(known) + codes
            key = np.searchsorted(distinct, sought)
            is_found &= (codes > 0) & (distinct[key] == sought)
        return np.where(is_found, key, len(self.positions))


class JoinStep(Stage):
    def __init__(
        self, above: Stage, other: Stage, step: Join, at: Pointer, added: Mapping[str, str] | None = None
    ) -> None:
        """`added` names the other table's columns that are wanted; by default all are, as TABLE.COLUMN."""
        super().__init__(at, above.scope, [above, other])
        self._step, self._other = step, other
        places: Sequence[str | int] = (
            list(step.pairs) if isinstance(step.by, dict) else list(range(len(step.pairs)))
        )
        pairs = list(zip(places, step.pairs.items(), strict=True))
        self._ours = [above.find(ours, (*at, "by", place)) for place, (ours, _) in pairs]
        self._theirs = [other.find(theirs, (*at, "by", place)) for place, (_, theirs) in pairs]
        for headers in (self._ours, self._theirs):
            require_different(headers, (*at, "by"))
        self._added = added or {
            f"{step.table}.{header}": header for header in filter(is_visible, other.headers)
        }
        self.set_columns(
            above.origins, {name: other.origins[header] for name, header in self._added.items()}, at
        )
        self._lookup: _Lookup | None = None
        self._held: dict[str, pa.Array] = {}

    def most_rows(self) -> int:
        return self.above[0].most_rows()

    def _hold(self, headers: Sequence[str]) -> _Lookup:
        lacking = [header for header in headers if header not in self._held]
        if self._lookup is None or lacking:
            rows, log = self.gathered(self._other, *self._theirs, *lacking), ProblemLog()
            lookup = self._lookup or _Lookup(
                RawBatch({h: rows.columns[h] for h in self._theirs}, rows.positions), log
            )
            self.settle(log, self.scope.files)
            self._held |= {header: with_null(rows.columns[header]) for header in lacking}
            self._lookup = lookup
        return self._lookup

    def _pass(self, wanted: Sequence[str], log: ProblemLog) -> Iterator[RawBatch]:
        above, theirs = self.above[0], {name: self._added[name] for name in wanted if name in self._added}
        lookup, ours = self._hold(list(theirs.values())), [name for name in wanted if name not in theirs]
        drops = self._step.unmatched == "dropped"
        drop = Drop(self.at, Origin.of(above.origins[header] for header in self._ours).reads)
        for batch in above.read(*ours, *self._ours, *(above.slice_columns() if drops else ())):
            rows = self._matches(batch, lookup, log)
            if drops:
                is_matched = rows < len(lookup.positions)
                batch, rows = self.sifted(batch, is_matched, ours, drop), rows[is_matched]
            start = 0
            for part in self.spread(
                {name: (self._held[header], rows) for name, header in theirs.items()}, batch.positions
            ):
                own = {name: batch.columns[name].slice(start, len(part.positions)) for name in ours}
                yield RawBatch({**own, **part.columns}, part.positions)
                start += len(part.positions)
        self.drop = drop if drops else None

    def _matches(self, batch: RawBatch, lookup: _Lookup, log: ProblemLog) -> Integers:
        """The other table's row for each of ours, or one past its last."""
        own, table, files = (
            {header: batch.columns[header] for header in self._ours},
            self._step.table,
            self.scope.files,
        )
        keys = lookup.keys_of(own, batch.positions, log)
        first, last = lookup.first[keys], lookup.last[keys]

        def key_words(row: int) -> str:
            return cell_words(own, (as_text(cells.slice(row, 1))[0].as_py() for cells in own.values()))

        def has_two(row: int) -> Problem:
            lines = (
                line_in_words(lookup.positions[each[row]], batch.positions[row], files)
                for each in (first, last)
            )
            message = f"{table} has several rows for {key_words(row)}: {' and '.join(lines)}"
            return table_problem(
                "step-row",
                message,
                f"add a column to `by`, or `aggregate` {table} first",
                batch.positions[row],
            )

        def has_none(row: int) -> Problem:
            hint = "fix the labels, or say what becomes of such rows with `unmatched: dropped` or `kept`"
            return table_problem(
                "step-row", f"{table} has no row for {key_words(row)}", hint, batch.positions[row]
            )

        log.add_rows(first != last, has_two, None)
        if self._step.unmatched == "error":
            log.add_rows(first == len(lookup.positions), has_none, None)
        return first
