"""What the headers and the caption of a series say about its quantity."""

import re
from collections.abc import Sequence
from functools import cached_property

from fairness_card.tracing.candidates import Base, Candidate, Pairs, takes_named
from fairness_card.tracing.labels import label_meant, words_of
from fairness_card.tracing.search import Search
from fairness_card.tracing.series import Selector, Series

_TOTALS = words_of("total overall all average avg mean pooled combined")
_NOT_MEANS = words_of("median sd std se sem stderr variance ci iqr")
_DIFFERENCE = re.compile(r"(.+?)(?:−| [-–] | minus )(.+)")
_SUBSET_COLUMNS = 3


class Headers:
    def __init__(self, series: Series, search: Search) -> None:
        self.series, self.search = series, search
        bases = [base for base in search.bases if base.leaves[0].table == series.table]
        self.name_a_metric = any(base.named_by(series.words) for base in bases)
        words = series.words if self.name_a_metric else series.title
        self.naming = {base: base.named_by(words) for base in bases}
        self._best_naming = max(self.naming.values(), default=0)
        self.takes = takes_named(series.words)
        self.labels = {**series.rows.passed_over, **series.columns.passed_over}

    @cached_property
    def subsets(self) -> list[Pairs]:
        """Each label that the caption or the text above names, alone in its column; and all together."""
        subsets: list[Pairs] = []
        for text in (self.series.title, self.series.above):
            named = self.search.labels_named(self.series.table, text).items()
            pairs = [(column, labels[0]) for column, labels in named if not labels[1:]][:_SUBSET_COLUMNS]
            subsets += [*((pair,) for pair in pairs), tuple(pairs)]
        return [subset for subset in dict.fromkeys(subsets) if subset]

    def name(self, base: Base) -> bool:
        return 0 < self.naming[base] == self._best_naming

    def unnamed_subset(self, candidate: Candidate) -> Pairs:
        own = candidate.where[len(self.series.where) :]
        return () if own in self.subsets or dict(own).items() <= self.labels.items() else own

    def fit_take(self, candidate: Candidate) -> bool:
        base = candidate.base
        if (words_of(self.series.words) - words_of(base.name)) & _NOT_MEANS:
            return False
        if self.takes:
            return candidate.take in self.takes or (candidate.take is None and self.naming[base] == 1)
        return candidate.take in (None, *takes_named(self.series.title))

    def describe(self, candidate: Candidate) -> bool:
        """Whether they name its metric, its comparison and its subset."""
        return self.name(candidate.base) and self.fit_take(candidate) and not self.unnamed_subset(candidate)

    def allow(self, candidate: Candidate) -> bool:
        """A header that is a label must name the metric, as `Yes` does a share, or else another group's."""
        is_of_a_group = not self.labels.keys().isdisjoint(dict(candidate.where))
        return not self.labels or is_of_a_group or (self.name_a_metric and self.name(candidate.base))

    def expect(self, candidate: Candidate, siblings: Sequence[tuple[Series, Candidate]]) -> bool:
        """Whether they describe it, where the table's other series supply what they leave out."""
        others = [other for _, other in siblings]
        is_sibling = not self.name_a_metric and any(other.base is candidate.base for other in others)
        subset = self.unnamed_subset(candidate)
        return (
            (self.name(candidate.base) or is_sibling)
            and self.fit_take(candidate)
            and (not subset or any(subset[0] in other.where for other in others))
        )

    def continue_with(self, candidate: Candidate, siblings: Sequence[tuple[Series, Candidate]]) -> bool:
        """Whether another series in the same line shows it, so that these are more groups or a total."""
        series = self.series
        for theirs, other in siblings:
            is_mean = other.take is None and candidate.take == "mean" and candidate.across == theirs.per
            if other[:2] == candidate[:2] and (other[2:] == candidate[2:] or is_mean):
                for line, own in (("columns", series.rows), ("rows", series.columns)):
                    if getattr(series, line) == getattr(theirs, line) and (_is_total(own) or own.per):
                        return True
        return False

    def expect_alone(self, candidate: Candidate, siblings: Sequence[tuple[Series, Candidate]]) -> bool:
        """One cell may agree by chance, so its row and its column must each be accounted for."""
        series = self.series
        is_named = self.describe(candidate) or (self.expect(candidate, siblings) and not self.name_a_metric)
        return self.continue_with(candidate, siblings) or (
            is_named
            and all(self._accounts_for(side, candidate) for side in (series.rows, series.columns))
            and candidate.base.compute.measure != "share"
            and self.as_they_say(candidate) == candidate
        )

    def _accounts_for(self, side: Selector, candidate: Candidate) -> bool:
        is_filler = words_of(side.words) <= words_of("value result score estimate")
        is_take = candidate.take in takes_named(side.words)
        return bool(
            side.where or is_filler or is_take or _is_total(side) or candidate.base.named_by(side.words) > 0.8
        )

    def as_they_say(self, candidate: Candidate) -> Candidate:
        """The quantity that fits may be that of another group than they name, or have the other sign.

        The claim is then for what they name, so that the cells which are mixed up disagree.
        """
        if candidate.take in ("gap", "minus") and (pair := self._difference(candidate.across)):
            return candidate._replace(take="minus", between=pair)
        measured = words_of(f"{candidate.base.name} {' '.join(candidate.base.compute.of)}")
        named = {
            column: label
            for column, label in self.labels.items()
            if column != candidate.base.compute.column and not words_of(label) <= measured
        }
        if not named or self.takes or not self.search.can_split(candidate.base, named):
            return candidate
        plain = candidate if named.keys().isdisjoint(candidate.across) else Candidate(*candidate[:2])
        return plain._replace(where=tuple((dict(candidate.where) | named).items()))

    def _difference(self, across: tuple[str, ...]) -> tuple[str, ...]:
        """The two labels of a header such as `Women − men`."""
        found = (
            None
            if re.search(r"\||\babs", self.series.words, re.I)
            else _DIFFERENCE.fullmatch(self.series.words)
        )
        labels = self.search.groupings[self.series.table][across[0]]
        pair = [label_meant(half, labels) for half in found.groups()] if found and not across[1:] else []
        named = tuple(meant[0] for meant in pair if meant)
        return named if len({*named}) == 2 else ()

    def other_metric(self, candidate: Candidate) -> Base | None:
        """The metric that they name, where they have no word of the one that fits."""
        named = max(self.naming, key=self.naming.__getitem__)
        is_other = self.name_a_metric and not (self.naming[candidate.base] or named.is_count)
        return named if is_other and named.compute.measure == candidate.base.compute.measure else None


def _is_total(side: Selector) -> bool:
    return not side.where and bool(words_of(side.words) & _TOTALS)
