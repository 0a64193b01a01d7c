"""Decides which series of a printed table get a claim: those where more cells agree than chance explains."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import islice

from fairness_card.documents.grid import LabelledTable
from fairness_card.findings.wording import clip
from fairness_card.quantities.describe import group_words
from fairness_card.tracing.chance import combined
from fairness_card.tracing.search import OutOfBudgetError, Search
from fairness_card.tracing.series import Cutter, Selector
from fairness_card.tracing.trial import Fit, Trial

# The chance, over all that is tried in one cut of a table, at which the table counts as one of this data.
_OF_THIS_DATA = 0.002
_IN_SUCH_A_TABLE = 0.01  # the same for one further series, where its header does not name its metric
_SERIES = 300  # in one cut of a table
_DOUBTS = 8  # that are shown for one table


@dataclass
class TracedTable:
    grid: LabelledTable
    place: int  # among the document's tables, from 1
    fits: list[Fit] = field(default_factory=list)
    doubts: list[Fit] = field(default_factory=list)  # of series whose header names a metric that does not fit
    notes: list[tuple[Fit, str]] = field(default_factory=list)  # where a fit is not what the words say
    is_cut_short: bool = False


def trace_table(grid: LabelledTable, place: int, search: Search) -> TracedTable:
    traced = TracedTable(grid, place)
    _Tracer(traced, search).run()
    traced.fits.sort(key=lambda fit: min(fit.series.offsets))
    return traced


class _Tracer:
    def __init__(self, traced: TracedTable, search: Search) -> None:
        self.traced, self.search, grid = traced, search, traced.grid
        self.covered: set[int] = set()
        self.is_of_this_data = False
        headers = (text for labels in grid.panels[0].column_labels for text in labels)
        self.words = " ".join([grid.paper.title_of(grid.table), *headers])
        self.cutters = [
            Cutter(grid, panel, search.data.engine.tables[name], groupings)
            for panel in grid.panels
            for name, groupings in search.groupings.items()
        ]
        self.trials: list[Trial] = []

    def run(self) -> None:
        """Tries the whole table, and then each column, each row and each cell that is left."""
        for rows, columns in ((0, 0), (0, 1), (1, 0), (1, 1)):
            if not self.traced.is_cut_short:
                self._try_cut(rows, columns)
        noted = set(self.covered)
        try:
            for trial in self.trials:
                is_open = noted.isdisjoint(trial.series.offsets) and len(self.traced.doubts) < _DOUBTS
                if is_open and (fit := trial.doubt(self.traced.fits)):
                    # A column that is borne out in one section is believed in another, even a short one.
                    goes_on = 2 * len(fit.agreeing) >= fit.size > 1 and trial.continues(
                        fit.candidate, self.traced.fits
                    )
                    (self.traced.fits if goes_on else self.traced.doubts).append(fit)
                    noted |= fit.series.offsets
        except OutOfBudgetError:
            self.traced.is_cut_short = True

    def _try_cut(self, rows: int, columns: int) -> None:
        found = (
            series
            for cutter in self.cutters
            for series in cutter.series(
                self._open(cutter.rows[rows], 0), self._open(cutter.columns[columns], 1)
            )
            if self.covered.isdisjoint(series.offsets)
        )
        trials: list[Trial] = []
        try:
            for series in islice(found, _SERIES):
                self.search.spend(self.traced.grid.width * len(self.traced.grid.cells) / 4)
                trials.append(Trial(series, self.search))
                trials[-1].run(self.traced.fits)
        except OutOfBudgetError:
            self.traced.is_cut_short = True
        self.trials += trials
        self.is_of_this_data = self.is_of_this_data or _is_beyond_chance(trials)
        while self.is_of_this_data and (best := self._best()):
            self._accept(*best)

    def _open(self, sides: Sequence[Selector], axis: int) -> list[Selector]:
        """The rows or columns that still have a number which no series explains."""
        grid = self.traced.grid
        left = {
            cell[axis]
            for cell in grid.value_cells()
            if any(n.start not in self.covered for n in grid.numbers(*cell))
        }
        return [side for side in sides if not left.isdisjoint(side.positions)]

    def _best(self) -> tuple[Trial, Fit] | None:
        """The fit that explains the most cells, of those that are no matter of chance."""
        siblings, found = self.traced.fits, []
        for trial in (trial for trial in self.trials if self.covered.isdisjoint(trial.series.offsets)):
            if fit := trial.best(
                [fit for fit in trial.fits if self._is_enough(trial, fit)], siblings, self.words
            ):
                rank = (
                    len(fit.agreeing),
                    -fit.size,
                    trial.is_expected(fit.candidate, siblings),
                    -len(fit.series.per),
                )
                found.append((rank, trial, fit))
        return max(found, key=lambda each: each[0])[1:] if found else None

    def _is_enough(self, trial: Trial, fit: Fit) -> bool:
        """In a table of this data, a header is believed as long as two thirds of its cells bear it out."""
        is_expected, agreeing = trial.is_expected(fit.candidate, self.traced.fits), len(fit.agreeing)
        if fit.size == 1:
            return is_expected and trial.printed[0].digits > 1
        is_size = fit.candidate.base.compute.measure == "count" and not trial.headers.name_a_metric
        if is_size and agreeing == fit.size and not trial.headers.unnamed_subset(fit.candidate):
            return trial.printed[0].digits > 1  # groups of one size agree only once, but under any header
        return (is_expected and 3 * agreeing >= 2 * fit.size) or trial.chance(fit) <= _IN_SUCH_A_TABLE

    def _accept(self, trial: Trial, fit: Fit) -> None:
        headers = trial.headers
        fit = replace(fit, candidate=headers.as_they_say(fit.candidate))
        named, found = headers.other_metric(fit.candidate), fit.candidate.base
        # Where another header names the metric that fits, the two are mixed up, and both are wrong.
        if (
            named
            and found.named_by(self.words) > 0.8
            and fit.candidate._replace(base=named) in trial.candidates
        ):
            fit = replace(fit, candidate=fit.candidate._replace(base=named))
        self.traced.fits.append(fit)
        self.covered |= fit.series.offsets
        part = f"“{clip(fit.series.words)}”" if fit.series.words else "the table"
        if named:
            words = f"{part} holds the values of {found.name}, although its words suggest {named.name}"
            self.traced.notes.append((fit, f"{words}; check that the columns are not mixed up"))
        if subset := headers.unnamed_subset(fit.candidate):
            words = f"{part} holds only the values{group_words(subset)}, which its caption does not name"
            self.traced.notes.append((fit, f"{words}; check that the paper means those"))


def _is_beyond_chance(trials: Sequence[Trial]) -> bool:
    """One series may show it, or several together. One number alone never does."""
    chances, seen, agreeing = [], set[int](), 0
    best = [(min(trial.fits, key=trial.chance), trial) for trial in trials if trial.fits]
    for fit, trial in sorted(best, key=lambda pair: pair[1].chance(pair[0])):
        if seen.isdisjoint(fit.series.offsets) and trial.chance(fit) < 1:
            chances.append(trial.chance(fit))
            seen |= fit.series.offsets
            agreeing += len(fit.agreeing)
    tests = len({trial.series.offsets for trial in trials if trial.near})
    return agreeing > 1 and min(chances[0] * tests, combined(chances, tests)) <= _OF_THIS_DATA
