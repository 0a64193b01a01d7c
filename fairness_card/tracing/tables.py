"""Decides which quantity each series of a printed table shows, where more cells agree than chance explains."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice
from typing import Literal

from fairness_card.authoring import vocabulary
from fairness_card.documents.grid import Grid
from fairness_card.tracing.chance import chances_of_agreeing, combined
from fairness_card.tracing.labels import words_of
from fairness_card.tracing.search import (
    Candidate,
    OutOfBudgetError,
    Pairs,
    Search,
    Target,
    scales_for,
    takes_named,
)
from fairness_card.tracing.series import Cutter, Series, Side

# The chance, over all that is tried in one cut of a table, at which the table counts as one of this data.
_OF_THIS_DATA = 0.002
_IN_SUCH_A_TABLE = 0.01  # the same for one further series, where its header does not name its metric
_PROBES = 4  # a quantity that agrees with none of these first cells is tried no further
_SERIES = 300  # in one cut of a table

Kind = Literal["named", "plain", "other"]


@dataclass(frozen=True)
class Fit:
    """A series beside a quantity."""

    series: Series
    candidate: Candidate
    scale: str
    agreeing: frozenset[int]  # the offsets of those cells

    @property
    def size(self) -> int:
        return len(self.series.cells)


@dataclass
class TracedTable:
    grid: Grid
    place: int  # among the document's tables, from 1
    fits: list[Fit] = field(default_factory=list)
    doubts: list[Fit] = field(default_factory=list)  # of series whose header names a metric that does not fit
    renamed: list[tuple[Fit, str]] = field(default_factory=list)  # fits of another metric than the one named
    is_cut_short: bool = False


class _Trial:
    """One series, and the quantities that most of its cells agree with."""

    def __init__(self, series: Series, search: Search) -> None:
        self.series, self.search = series, search
        self.fits: list[Fit] = []
        self.near: Counter[Kind] = (
            Counter()
        )  # the quantities of about the printed size: only those could agree
        self.targets = [Target(cell.text) for cell in series.cells]
        self._groups = [tuple(zip(series.per, cell.group, strict=True)) for cell in series.cells]
        # Zeros agree with too much to be good probes, and neighbours may be wrong together.
        self._order = sorted(
            range(len(self.targets)), key=lambda i: (not self.targets[i].number, i * 0.618 % 1)
        )
        bases = [base for base in search.bases if base.leaves[0].table == series.table]
        self.in_header = any(base.named_by(series.words) for base in bases)
        self._naming = {
            base: base.named_by(series.words if self.in_header else series.title) for base in bases
        }
        self._best_naming = max(self._naming.values(), default=0)
        self._ranges: dict[str, tuple[float, float]] = {}

    @cached_property
    def subsets(self) -> list[Pairs]:
        """The labels that the caption names, if it names only one of their column: each alone, and together."""
        named = self.search.labels_named(self.series.table, self.series.title)
        pairs = [(column, labels[0]) for column, labels in named.items() if not labels[1:]][:3]
        return [*((pair,) for pair in pairs), *([tuple(pairs)] if pairs[1:] else [])]

    def candidates(self) -> Iterator[Candidate]:
        """A header that is a label, where it is no `where`, must name the metric: `Yes` in the share of `yes`."""
        series = self.series
        found = self.search.candidates(series.table, series.per, tuple(series.where.items()), self.subsets)
        must_be_named = series.rows.passed_over or series.columns.passed_over
        if must_be_named:
            return (each for each in found if self.in_header and self._naming[each.base] == self._best_naming)
        return found

    def run(self, siblings: Sequence[Fit]) -> None:
        is_lone = len(self.targets) == 1  # it can only be confirmed, by a quantity that is expected of it
        candidates = [each for each in self.candidates() if not is_lone or self.is_expected(each, siblings)]
        for is_named in (True, False):
            if any(len(fit.agreeing) == fit.size for fit in self.fits):
                break  # nothing can fit better than a quantity that the header names, and that fits wholly
            for candidate in (each for each in candidates if (self.kind(each) == "named") == is_named):
                for scale in scales_for(self.targets, candidate):
                    self._try(candidate, scale)

    def _try(self, candidate: Candidate, scale: str) -> None:
        first = self.search.value(candidate, self._groups[self._order[0]])
        low, high = self._range(scale)
        is_near = first is not None and low <= first.exact <= high
        if (fit := self.fit(candidate, scale, to_the_end=False)) or is_near:
            self.near[self.kind(candidate)] += 1
        self.fits += [fit] if fit else []

    def _range(self, scale: str) -> tuple[float, float]:
        if scale not in self._ranges:
            numbers = [target.on(scale) for target in self.targets]
            room = (max(numbers) - min(numbers) or abs(numbers[0])) / 2
            self._ranges[scale] = min(numbers) - room, max(numbers) + room
        return self._ranges[scale]

    def fit(self, candidate: Candidate, scale: str, *, to_the_end: bool) -> Fit | None:
        """Unless it goes `to_the_end`, it gives up once no more than half of the cells can agree."""
        agreeing: list[int] = []
        for tried, index in enumerate(self._order, 1):
            if self.targets[index].agrees(
                self.search.value(candidate, self._groups[index]), scale, candidate.is_rate
            ):
                agreeing.append(self.series.cells[index].offset)
            elif not to_the_end and (
                2 * (tried - len(agreeing)) >= len(self._order) or (tried == _PROBES and not agreeing)
            ):
                return None
        return Fit(self.series, candidate, scale, frozenset(agreeing))

    def is_named(self, candidate: Candidate) -> bool:
        return 0 < self._naming[candidate.base] == self._best_naming

    def _has_its_take(self, candidate: Candidate) -> bool:
        if own := takes_named(self.series.words):
            return candidate.take in own or (candidate.take is None and self._naming[candidate.base] == 1)
        return candidate.take in (None, "mean", *takes_named(self.series.title))

    def _is_in_named_subset(self, candidate: Candidate) -> bool:
        return candidate.where[len(self.series.where) :] in [(), *self.subsets]

    def kind(self, candidate: Candidate) -> Kind:
        """Each kind has a third of the chance, so the few quantities that a header names need less evidence."""
        if not self._is_in_named_subset(candidate):
            return "other"
        if self.is_named(candidate) and self._has_its_take(candidate):
            return "named"
        return "other" if candidate.take else "plain"

    def is_expected(self, candidate: Candidate, siblings: Sequence[Fit]) -> bool:
        """Whether the headers name it; or, if they name no metric, whether the table shows that metric elsewhere."""
        is_sibling = not self.in_header and any(fit.candidate.base is candidate.base for fit in siblings)
        is_subset_known = self._is_in_named_subset(candidate) or any(
            candidate.where[-1] in fit.candidate.where for fit in siblings
        )
        has_take = self._has_its_take(candidate) or any(self._continues(fit, candidate) for fit in siblings)
        return (self.is_named(candidate) or is_sibling) and has_take and is_subset_known

    def _continues(self, fit: Fit, candidate: Candidate) -> bool:
        """Whether a total stands in the column or the row of a series with the same `take`."""
        shares_line = self.series.columns == fit.series.columns or self.series.rows == fit.series.rows
        return len(self.targets) == 1 and shares_line and fit.candidate[2:] == candidate[2:]

    @cached_property
    def _chances(self) -> list[float]:
        return chances_of_agreeing([t.number for t in self.targets], [t.unit for t in self.targets])

    def chance(self, fit: Fit) -> float:
        """That some quantity of its kind agrees as well as this, by Bonferroni's bound."""
        return 3 * self.near[self.kind(fit.candidate)] * self._chances[len(fit.agreeing)]

    def best(self, fits: Sequence[Fit], siblings: Sequence[Fit], headers: str) -> Fit | None:
        """The metric that the header names goes first, or a cell with another metric's value would pass."""

        def rank(fit: Fit) -> tuple[object, ...]:
            candidate, across = fit.candidate, " ".join(fit.candidate.across)
            return (
                self.in_header and self.is_named(candidate),
                len(fit.agreeing),
                self.is_expected(candidate, siblings),
                self._naming[candidate.base],
                -len(candidate.where),
                candidate.take is None,
                len(words_of(across) & words_of(self.series.words)),
                len(words_of(across) & words_of(headers)),
                any(sibling.candidate.across == candidate.across for sibling in siblings),
                vocabulary.role_of(across, is_numeric=False) in ("slice", "attribute"),
            )

        return max((fit for fit in fits if not _has_a_foreign_line(fit)), key=rank, default=None)

    def doubt(self) -> Fit | None:
        """The best of the quantities that the header names, although it does not fit."""
        named = (each for each in self.candidates() if self.kind(each) == "named" and not each.base.is_count)
        fits = (
            self.fit(each, scale, to_the_end=True)
            for each in islice(named, 24)
            for scale in scales_for(self.targets, each)
        )
        near = [fit for fit in fits if fit and (fit.agreeing or self._is_near(fit))]
        return max(near, key=lambda fit: len(fit.agreeing), default=None)

    def _is_near(self, fit: Fit) -> bool:
        value, number = (
            self.search.value(fit.candidate, self._groups[self._order[0]]),
            self.targets[self._order[0]].on(fit.scale),
        )
        return value is not None and abs(value.exact) / 5 <= abs(number) <= 5 * abs(value.exact)

    def other_metric_named(self, candidate: Candidate) -> str | None:
        """The metric that the header names, where it has no word of the one that fits."""
        named = max(self._naming, key=self._naming.__getitem__)
        is_other = not (self._naming[candidate.base] or named.is_count or candidate.base.is_count)
        return named.name if is_other and named.compute.measure == candidate.base.compute.measure else None


def _has_a_foreign_line(fit: Fit) -> bool:
    """Where the headers differ in more than their labels, a line with no agreeing cell shows something else."""
    return any(
        len(line & fit.series.offsets) > 1 and line.isdisjoint(fit.agreeing)
        for line in fit.series.lines_apart
    )


class _Tracer:
    def __init__(self, traced: TracedTable, search: Search) -> None:
        self.traced, self.search, grid = traced, search, traced.grid
        self.covered: set[int] = set()
        self.is_of_this_data = False
        self.headers = " ".join(
            [grid.paper.title_of(grid.table), *(t for labels in grid.panels[0].column_labels for t in labels)]
        )
        tables = search.data.engine.tables
        self.cutters = [
            Cutter(grid, panel, traced.place, tables[name], search.groupings[name])
            for panel in grid.panels
            for name in tables
        ]
        self.trials: list[_Trial] = []

    def run(self) -> None:
        """The cuts go from the whole table to each column, each row and each cell. Each tries what is left."""
        for rows, columns in ((0, 0), (0, 1), (1, 0), (1, 1)):
            found = (
                s
                for each in self.cutters
                for s in each.series(self._open(each.rows[rows], 0), self._open(each.columns[columns], 1))
            )
            trials = [
                _Trial(series, self.search)
                for series in islice((s for s in found if self.covered.isdisjoint(s.offsets)), _SERIES)
            ]
            self.trials += trials
            try:
                for trial in trials:
                    trial.run(self.traced.fits)
            except OutOfBudgetError:
                self.traced.is_cut_short = True
            self.is_of_this_data = self.is_of_this_data or _is_beyond_chance(trials)
            while self.is_of_this_data and self._accept_one():
                pass
            if self.traced.is_cut_short:
                return
        self._doubts()

    def _open(self, sides: Sequence[Side], axis: int) -> list[Side]:
        """The rows or columns that still have a number which no series explains."""
        grid = self.traced.grid
        left = {
            cell[axis]
            for cell in grid.value_cells()
            if any(n.start not in self.covered for n in grid.numbers(*cell))
        }
        return [side for side in sides if not left.isdisjoint(side.positions)]

    def _accept_one(self) -> bool:
        """Takes the fit that explains the most cells, of those that are no matter of chance."""
        siblings, found = self.traced.fits, []
        for trial in (trial for trial in self.trials if self.covered.isdisjoint(trial.series.offsets)):
            if fit := trial.best(
                [fit for fit in trial.fits if self._is_enough(trial, fit)], siblings, self.headers
            ):
                found.append((trial, fit))
        if not found:
            return False
        trial, fit = max(
            found,
            key=lambda pair: (
                len(pair[1].agreeing),
                -pair[1].size,
                pair[0].is_expected(pair[1].candidate, siblings),
                -len(pair[1].series.per),
            ),
        )
        siblings.append(fit)
        self.covered |= fit.series.offsets
        if trial.in_header and (named := trial.other_metric_named(fit.candidate)):
            self.traced.renamed.append((fit, named))
        return True

    def _is_enough(self, trial: _Trial, fit: Fit) -> bool:
        """In a table of this data, a header is believed as long as two thirds of its cells bear it out."""
        if trial.is_expected(fit.candidate, self.traced.fits):
            if fit.size == 1:
                return trial.targets[0].digits > 1
            if 3 * len(fit.agreeing) >= 2 * fit.size:
                return True
        return len(fit.agreeing) > 1 and trial.chance(fit) <= _IN_SUCH_A_TABLE

    def _doubts(self) -> None:
        noted = set(self.covered)
        try:
            for trial in self.trials:
                if noted.isdisjoint(trial.series.offsets) and (fit := trial.doubt()):
                    self.traced.doubts.append(fit)
                    noted |= fit.series.offsets
        except OutOfBudgetError:
            self.traced.is_cut_short = True


def _is_beyond_chance(trials: Sequence[_Trial]) -> bool:
    """One series may show it, or several together. One number alone never does."""
    chances, seen, agreeing = [], set[int](), 0
    best = [(min(trial.fits, key=trial.chance), trial) for trial in trials if trial.fits]
    for fit, trial in sorted(best, key=lambda pair: pair[1].chance(pair[0])):
        if seen.isdisjoint(fit.series.offsets) and trial.chance(fit) < 1:
            chances.append(trial.chance(fit))
            seen |= fit.series.offsets
            agreeing += len(fit.agreeing)
    tests = sum(bool(trial.near) for trial in trials)
    return agreeing > 1 and min(chances[0] * tests, combined(chances, tests)) <= _OF_THIS_DATA


def trace_table(grid: Grid, place: int, search: Search) -> TracedTable:
    traced = TracedTable(grid, place)
    _Tracer(traced, search).run()
    traced.fits.sort(key=lambda fit: min(fit.series.offsets))
    return traced
