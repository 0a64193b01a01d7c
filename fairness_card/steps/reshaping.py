"""The steps `unpivot` and `pivot`."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np
import pyarrow.compute as pc

from fairness_card.card.views import Pivot, Unpivot
from fairness_card.findings import Pointer, Problem
from fairness_card.findings.wording import clip, counted, listing
from fairness_card.measures.table import cell_words
from fairness_card.steps.stage import (
    Stage,
    StepError,
    is_visible,
    require_different,
    require_labels,
    with_null,
)
from fairness_card.tables import limits
from fairness_card.tables.arrays import encode, from_numpy, from_texts, group, stacked
from fairness_card.tables.cells import Labels
from fairness_card.tables.column_mapping import Labeller, pattern_fault, with_named_groups
from fairness_card.tables.formats.source import RawBatch
from fairness_card.tables.lineage import HEADERS, Origin
from fairness_card.tables.problem_log import ProblemLog, line_in_words, table_problem, until_settled

_CELLS_AT_ONCE = 2**19


def header_labels(pattern: str, headers: Sequence[str]) -> dict[str, list[str]]:
    """Each header that a sound pattern matches, with its groups, or with itself if there are none."""
    found = pc.extract_regex(from_texts(headers), with_named_groups(f"(?is)^(?:{pattern})$")).to_pylist()
    pairs = zip(headers, found, strict=True)
    return {header: [*groups.values()] or [header] for header, groups in pairs if groups is not None}


def match_fault(pattern: str) -> tuple[str, str] | None:
    return pattern_fault(pattern, None) or pattern_fault(f"(?:{pattern})", None)


class UnpivotStep(Stage):
    def __init__(self, above: Stage, step: Unpivot, at: Pointer) -> None:
        super().__init__(at, above.scope, [above])
        self._step = step
        if step.match is None:
            headers = [above.find(name, (*at, "columns", index)) for index, name in enumerate(step.columns)]
            require_different(headers, (*at, "columns"))
            self._labels = {header: [header] for header in headers}
        else:
            self._labels = self._matching(step.match)
        if (count := len(next(iter(self._labels.values())))) != len(step.names):
            message = f"each header gives {counted(count, 'label')}, and `names` has {len(step.names)}"
            raise StepError(
                Problem("step-invalid", (*at, "names"), message, "give one name for each group of `match`")
            )
        require_different([*step.names, step.values], at)
        cells = Origin.of(above.origins[header] for header in self._labels)
        added = dict.fromkeys(step.names, Origin(frozenset([HEADERS]))) | {step.values: cells}
        self.set_columns(
            {h: origin for h, origin in above.origins.items() if h not in self._labels}, added, at
        )

    def _matching(self, pattern: str) -> dict[str, list[str]]:
        at = (*self.at, "match")
        if fault := match_fault(pattern):
            raise StepError(Problem("step-invalid", at, *fault))
        headers = [
            h for h, origin in self.above[0].origins.items() if is_visible(h) and not origin.is_renamed
        ]
        if not (found := header_labels(pattern, headers)):
            hint = f"it must match a whole header; they are {listing(headers)}"
            raise StepError(Problem("column-unknown", at, f"no header matches {clip(pattern)}", hint))
        return found

    def most_rows(self) -> int:
        return super().most_rows() * len(self._labels)

    def _pass(self, wanted: Sequence[str], log: ProblemLog) -> Iterator[RawBatch]:
        step, count = self._step, len(self._labels)
        carried = [name for name in wanted if name not in (*step.names, step.values)]
        labels = dict(zip(step.names, map(from_texts, zip(*self._labels.values(), strict=True)), strict=True))
        stride = max(_CELLS_AT_ONCE // count, 1)
        for batch in self.above[0].read(*carried, *(self._labels if step.values in wanted else ())):
            self.check_rows()
            for start in range(0, len(batch.positions), stride):
                positions = batch.positions[start : start + stride]
                row, column = np.divmod(np.arange(len(positions) * count), count)
                taken = {name: (stacked([batch.columns[name].slice(start, stride)]), row) for name in carried}
                taken |= {name: (labels[name], column) for name in labels if name in wanted}
                if step.values in wanted:
                    cells = stacked([batch.columns[header].slice(start, stride) for header in self._labels])
                    taken[step.values] = cells, column * len(positions) + row
                yield from self.spread(taken, positions[row])


class PivotStep(Stage):
    def __init__(self, above: Stage, step: Pivot, at: Pointer) -> None:
        super().__init__(at, above.scope, [above])
        by = {name: above.find(name, (*at, "by", index)) for index, name in enumerate(step.by)}
        names = above.find(step.names, (*at, "names"))
        filling = {
            name: above.find(name, (*at, "values", index)) for index, name in enumerate(step.value_columns)
        }
        require_different([*by.values(), names], at)
        rows = until_settled(lambda: self.gathered(above, *by.values(), names, *filling.values()))
        log = ProblemLog()
        self._by = {name: self._labelled(header, rows, log) for name, header in by.items()}
        labels = self._labelled(names, rows, log)
        self._group, self._first = group([column.codes for column in self._by.values()], len(rows.positions))
        self._label, self._rows = labels.codes, rows
        if not log.is_fatal:
            self._refuse_repeats({**self._by, names: labels}, log)
        self.settle(log, self.scope.files)
        # A label that the card declares has its column even where a run was cut short.
        every = list(
            dict.fromkeys([*labels.names[: limits.COLUMNS + 1], *filter(None, self._declared(names))])
        )
        self._cells = {
            label if isinstance(step.values, str) else f"{label}.{name}": (code, header)
            for code, label in enumerate(every)
            for name, header in filling.items()
        }
        added = {name: Origin.of([above.origins[header]]) for name, (_, header) in self._cells.items()}
        self.set_columns({name: Origin.of([above.origins[header]]) for name, header in by.items()}, added, at)

    def _declared(self, header: str) -> tuple[str, ...]:
        return (*self.scope.declared.get(header, ()), *self.above[0].origins[header].spec.labels)

    def _labelled(self, header: str, rows: RawBatch, log: ProblemLog) -> Labels:
        labeller = Labeller(header, {}, self._declared(header))
        codes = labeller.codes(encode(rows.columns[header]), rows.positions)
        labels = Labels(labeller.finish(log), codes)
        require_labels(header, codes == labels.code_of.get("", -1), rows.positions, log)
        return labels

    def _refuse_repeats(self, columns: Mapping[str, Labels], log: ProblemLog) -> None:
        positions = self._rows.positions
        cell, first = group([self._group, self._label], len(positions))

        def describe(row: int) -> Problem:
            words = cell_words(columns, (column.names[column.codes[row]] for column in columns.values()))
            other = line_in_words(positions[first[cell[row]]], positions[row], self.scope.files)
            hint = "add the column that tells them apart to `by`, or `aggregate` first"
            return table_problem(
                "step-row", f"the pivot has two rows for {words}: this and {other}", hint, positions[row]
            )

        log.add_rows(first[cell] != np.arange(len(positions)), describe, None)

    def most_rows(self) -> int:
        return len(self._first)

    def _pass(self, wanted: Sequence[str], log: ProblemLog) -> Iterator[RawBatch]:
        if len(self._first) * len(wanted) > limits.STEP_ROWS:
            raise self.too_large(f"more than {limits.STEP_ROWS:,} cells")
        taken = {
            name: (from_texts(c.names), c.codes[self._first])
            for name, c in self._by.items()
            if name in wanted
        }
        for name in filter(self._cells.__contains__, wanted):
            code, header = self._cells[name]
            rows = np.flatnonzero(self._label == code)
            index = np.full(len(self._first), len(rows))
            index[self._group[rows]] = np.arange(len(rows))
            taken[name] = with_null(self._rows.columns[header].take(from_numpy(rows))), index
        return self.spread(taken, self._rows.positions[self._first])
