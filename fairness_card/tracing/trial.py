"""One series beside each quantity that it may show."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import Literal

from fairness_card.authoring import vocabulary
from fairness_card.tracing.candidates import Base, Candidate
from fairness_card.tracing.chance import chances_of_agreeing
from fairness_card.tracing.headers import Headers
from fairness_card.tracing.labels import words_of
from fairness_card.tracing.printed_values import PrintedValue, scales_for
from fairness_card.tracing.search import Search
from fairness_card.tracing.series import Series

_PROBES = 4  # a quantity that agrees with none of these first cells is tried no further
_DOUBTS = 24  # of the quantities that a header names, those that are compared in full where none fits

Kind = Literal["named", "plain", "other"]


@dataclass(frozen=True)
class Fit:
    series: Series
    candidate: Candidate
    scale: str
    agreeing: frozenset[int]  # the offsets of those cells

    @property
    def size(self) -> int:
        return len(self.series.cells)


class Trial:
    def __init__(self, series: Series, search: Search) -> None:
        self.series, self.search, self.headers = series, search, Headers(series, search)
        self.fits: list[Fit] = []  # those that most of its cells agree with
        # Only quantities of about the printed size could agree. Those with the same values are one test.
        self.near: dict[Kind, set[object]] = defaultdict(set)
        self.printed = [PrintedValue(cell.text) for cell in series.cells]
        self._groups = [tuple(zip(series.per, cell.group, strict=True)) for cell in series.cells]
        # Zeros agree with too much to be good probes, and neighbours may be wrong together.
        self._order = sorted(
            range(len(self.printed)), key=lambda i: (not self.printed[i].number, i * 0.618 % 1)
        )
        self._shown: set[Base] = set()  # the metrics of the table's other series
        self._ranges: dict[str, tuple[float, float]] = {}

    @cached_property
    def candidates(self) -> list[Candidate]:
        """For a lone cell, only the metrics that its headers name or that the table has shown."""
        series, headers = self.series, self.headers
        bases = [
            base for base in headers.naming if self.printed[1:] or headers.name(base) or base in self._shown
        ]
        table, per, where = series.table, series.per, tuple(series.where.items())
        found = chain(
            self.search.candidates(table, per, where, headers.subsets, bases),
            self.search.in_small_subsets(table, per, where, bases),
        )
        return [*filter(headers.allow, dict.fromkeys(found))]

    def is_expected(self, candidate: Candidate, siblings: Sequence[Fit]) -> bool:
        expects = self.headers.expect if self.printed[1:] else self.headers.expect_alone
        return expects(candidate, [(fit.series, fit.candidate) for fit in siblings])

    def continues(self, candidate: Candidate, siblings: Sequence[Fit]) -> bool:
        return self.headers.continue_with(candidate, [(fit.series, fit.candidate) for fit in siblings])

    def run(self, siblings: Sequence[Fit]) -> None:
        """A lone cell can only confirm a quantity that is expected of it."""
        self._shown = {fit.candidate.base for fit in siblings}
        candidates = [
            each for each in self.candidates if self.printed[1:] or self.is_expected(each, siblings)
        ]
        for is_named in (True, False):
            if any(len(fit.agreeing) == fit.size for fit in self.fits):
                break  # nothing can fit better than a quantity that the header names, and that fits wholly
            for candidate in (each for each in candidates if (self.kind(each) == "named") == is_named):
                for scale in scales_for(self.printed, candidate):
                    self._try(candidate, scale)

    def _try(self, candidate: Candidate, scale: str) -> None:
        low, high = self._range(scale)
        first = self.search.value(candidate, self._groups[self._order[0]])
        if (fit := self._fit(candidate, scale, to_the_end=False)) or (first and low <= first.exact <= high):
            probes = (self.search.value(candidate, self._groups[index]) for index in self._order[:_PROBES])
            self.near[self.kind(candidate)].add((scale, *probes))
        self.fits += [fit] if fit and not self._is_only_related(fit) else []

    def _is_only_related(self, fit: Fit) -> bool:
        """An unnamed quantity may share values with the real one, as the highest does with one group."""
        if self.kind(fit.candidate) != "other" or len(fit.agreeing) == fit.size:
            return False
        wrong = [index for index, cell in enumerate(self.series.cells) if cell.offset not in fit.agreeing]
        return 4 * len(wrong) > fit.size or (
            fit.candidate.take in ("max", "min")
            and all(
                self.search.is_of_one_group(fit.candidate, self._groups[i], self.printed[i], fit.scale)
                for i in wrong
            )
        )

    def _range(self, scale: str) -> tuple[float, float]:
        if scale not in self._ranges:
            numbers = [shown.on(scale) for shown in self.printed]
            room = (max(numbers) - min(numbers) or abs(numbers[0])) / 2
            self._ranges[scale] = min(numbers) - room, max(numbers) + room
        return self._ranges[scale]

    def _fit(self, candidate: Candidate, scale: str, *, to_the_end: bool) -> Fit | None:
        """Unless it goes `to_the_end`, it gives up once no more than half of the cells can agree."""
        agreeing: list[int] = []
        for tried, index in enumerate(self._order, 1):
            if self.printed[index].agrees(
                self.search.value(candidate, self._groups[index]), scale, candidate.is_rate
            ):
                agreeing.append(self.series.cells[index].offset)
            is_hopeless = 2 * (tried - len(agreeing)) >= len(self._order) or (
                tried == _PROBES and not agreeing
            )
            if is_hopeless and not to_the_end:
                return None
        return Fit(self.series, candidate, scale, frozenset(agreeing))

    def kind(self, candidate: Candidate) -> Kind:
        """Each kind has a third of the chance, so the few that a header names need less evidence."""
        if self.headers.describe(candidate):
            return "named"
        return "other" if candidate.take or self.headers.unnamed_subset(candidate) else "plain"

    @cached_property
    def _chances(self) -> list[float]:
        return chances_of_agreeing([t.number for t in self.printed], [t.unit for t in self.printed])

    def chance(self, fit: Fit) -> float:
        """The chance that some quantity of its kind agrees as well as this, by Bonferroni's bound."""
        return 3 * len(self.near[self.kind(fit.candidate)]) * self._chances[len(fit.agreeing)]

    def best(self, fits: Sequence[Fit], siblings: Sequence[Fit], table_words: str) -> Fit | None:
        """The metric that the header names goes first, or a cell with another metric's value would pass."""

        def rank(fit: Fit) -> tuple[object, ...]:
            candidate, across = fit.candidate, " ".join(fit.candidate.across)
            return (
                self.headers.name_a_metric and self.headers.name(candidate.base),
                len(fit.agreeing),
                self.is_expected(candidate, siblings),
                self.headers.naming[candidate.base],
                -len(candidate.where),
                candidate.take is None,
                len(words_of(across) & words_of(self.series.words)),
                len(words_of(across) & words_of(table_words)),
                any(sibling.candidate.across == candidate.across for sibling in siblings),
                vocabulary.role_of(across, is_numeric=False) in ("slice", "attribute"),
            )

        return max((fit for fit in fits if not _has_a_foreign_line(fit)), key=rank, default=None)

    def doubt(self, siblings: Sequence[Fit]) -> Fit | None:
        """The best of the quantities that the headers name in so many words, although none fits."""
        named = [
            each
            for each in self.candidates
            if self.continues(each, siblings) or (self.headers.describe(each) and self._is_spelt_out(each))
        ][:_DOUBTS]
        fits = (
            self._fit(each, scale, to_the_end=True)
            for each in named
            for scale in scales_for(self.printed, each)
        )
        near = [fit for fit in fits if fit and self._is_of_its_size(fit)]
        return max(near, key=lambda fit: len(fit.agreeing), default=None)

    def _is_spelt_out(self, candidate: Candidate) -> bool:
        return (
            self.headers.naming[candidate.base] == 1
            and not candidate.base.is_count
            and bool(self.printed[1:])
        )

    def _is_of_its_size(self, fit: Fit) -> bool:
        value, number = (
            self.search.value(fit.candidate, self._groups[self._order[0]]),
            self.printed[self._order[0]].on(fit.scale),
        )
        return value is not None and abs(value.exact) / 5 <= abs(number) <= 5 * abs(value.exact)


def _has_a_foreign_line(fit: Fit) -> bool:
    """Where headers differ in more than their labels, a line with no agreeing cell shows something else."""
    return any(
        len(line & fit.series.offsets) > 1 and line.isdisjoint(fit.agreeing)
        for line in fit.series.lines_apart
    )
