"""Lists the candidates for a number, and has the engine work out their values, within a budget."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import combinations, islice, product

from fairness_card.authoring import vocabulary
from fairness_card.card.views import Quantity
from fairness_card.claims.references import is_computable
from fairness_card.measures.table import Selection
from fairness_card.measures.takes import TAKES
from fairness_card.measures.value import UndefinedError, Value
from fairness_card.tracing.candidates import Base, Candidate, Pairs
from fairness_card.tracing.data import Data
from fairness_card.tracing.labels import words_of
from fairness_card.tracing.printed_values import Floats, PrintedValue, as_float

EVALUATIONS = 200_000  # of a metric on one group, in the search of one paper
_CELLS_PER_EVALUATION = 2000  # on a larger table, an evaluation counts as several
_ACROSS_LABELS = 60
_FILTER_LABELS, _FILTER_PAIRS = 6, 24
_TAKES = ("max", "min", "gap", "mean", "ratio")


class OutOfBudgetError(Exception):
    """The search has made as many evaluations as it may."""


@dataclass
class Search:
    data: Data
    left: float = EVALUATIONS
    _values: dict[tuple[Base, Pairs], Value | None] = field(default_factory=dict)
    _across: dict[tuple[Base, Pairs, tuple[str, ...]], list[Value]] = field(default_factory=dict)
    _floats: dict[object, Floats | None] = field(default_factory=dict)
    _usable: dict[tuple[Base, tuple[str, ...]], bool] = field(default_factory=dict)
    _labels: dict[tuple[str, Pairs, tuple[str, ...]], list[tuple[str, ...]]] = field(default_factory=dict)

    @cached_property
    def bases(self) -> list[Base]:
        plan, found = self.data.engine.plan, []
        for name in plan.metrics:
            reports = any(leaf.measure.reports for leaf in plan.leaves(Quantity(metric=name)))
            for keys in [{"report": "p"}, {"report": "statistic"}] if reports else [{}]:
                tree = plan.tree(Quantity.model_validate({"metric": name, **keys}))
                found.append(Base({"metric": name, **keys}, tree, tree.leaves()))
        return [base for base in found if all(leaf.table in self.data.engine.tables for leaf in base.leaves)]

    @cached_property
    def groupings(self) -> dict[str, dict[str, tuple[str, ...]]]:
        return {name: self.data.groupings(name) for name in self.data.searched}

    def labels_named(self, table: str, text: str) -> dict[str, list[str]]:
        """By column, the labels all of whose words stand in a text."""
        said = words_of(text)

        def is_named(label: str) -> bool:  # a lone letter or number would stand in any text
            own = words_of(label)
            return own <= said and (len(own) > 1 or any(word.isalpha() and word[1:] for word in own))

        columns = self.groupings[table].items()
        found = {column: [*filter(is_named, labels)] for column, labels in columns if labels[1:]}
        return {column: labels for column, labels in found.items() if labels}

    def candidates(
        self, table: str, per: tuple[str, ...], where: Pairs, subsets: Sequence[Pairs], bases: Sequence[Base]
    ) -> Iterator[Candidate]:
        """Each metric, and each comparison of it across groups, in all rows and in each of `subsets`."""
        taken = (*per, *dict(where))
        free = self._free_columns(table, taken)
        attributes = [c for c in free if vocabulary.role_of(c, is_numeric=False) == "attribute"]
        attributes = [c for c in attributes if c not in self.data.parts.get(table, ())]
        acrosses = [*((c,) for c in free if len(free[c]) <= _ACROSS_LABELS), *combinations(attributes[:3], 2)]
        for subset in [(), *(subset for subset in subsets if dict(subset).keys().isdisjoint(taken))]:
            usable = self._usable_among(bases, table, per, where + subset)
            self.spend(len(usable) * (1 + len(acrosses)) / 10)
            yield from (Candidate(base, where + subset) for base in usable)
            for across, base in product(acrosses, usable):
                is_compared = not (base.is_count or base.keys.get("report")) and self.can_split(base, across)
                if is_compared and dict(subset).keys().isdisjoint(across):
                    yield from (Candidate(base, where + subset, take, across) for take in _TAKES)
                    pair = free[across[0]] if len(across) == 1 and len(free[across[0]]) == 2 else ()
                    for between in (pair, pair[::-1]) if pair else ():
                        yield Candidate(base, where + subset, "minus", across, between)

    def in_small_subsets(
        self, table: str, per: tuple[str, ...], where: Pairs, bases: Sequence[Base]
    ) -> Iterator[Candidate]:
        """Each metric for one label of a column that has few, or for one of each of two such columns."""
        free = self._free_columns(table, (*per, *dict(where))).items()
        small = [[(column, x) for x in labels] for column, labels in free if len(labels) <= _FILTER_LABELS]
        pairs = (pair for two in combinations(small, 2) for pair in product(*two))
        for subset in (*((one,) for column in small for one in column), *islice(pairs, _FILTER_PAIRS)):
            self.spend(len(bases) / 20)
            yield from (
                Candidate(each, where + subset)
                for each in self._usable_among(bases, table, per, where + subset)
            )

    def _free_columns(self, name: str, taken: tuple[str, ...]) -> dict[str, tuple[str, ...]]:
        """Those that part the groups of `taken` further. One that is measured is left out."""
        table, known = self.data.engine.tables[name], tuple(sorted(taken))
        return {
            column: labels
            for column, labels in self.groupings[name].items()
            if column not in (*taken, *table.cells.sums)
            if len(table.partition((), tuple(sorted((*known, column))))) > len(table.partition((), known))
        }

    def _usable_among(
        self, bases: Sequence[Base], table: str, per: tuple[str, ...], where: Pairs
    ) -> list[Base]:
        columns = (*per, *dict(where))
        return [
            base for base in bases if base.leaves[0].table == table and self._is_usable(base, columns, per)
        ]

    def _is_usable(self, base: Base, columns: tuple[str, ...], per: tuple[str, ...]) -> bool:
        if (base, per) not in self._usable:
            self._usable[base, per] = is_computable(Quantity.model_validate(base.keys), per, self.data.engine)
        return self._usable[base, per] and self.can_split(
            base, [c for c in columns if c not in per or not base.compute.shared_column]
        )

    def can_split(self, base: Base, columns: Collection[str]) -> bool:
        """Whether a metric can be split by some columns, and does not measure one of them."""
        tables = self.data.engine.tables
        return all(c in tables[leaf.table].cells.labels for leaf in base.leaves for c in columns) and not (
            len(base.leaves) == 1 and base.compute.measure != "count" and base.compute.column in columns
        )

    def value(self, candidate: Candidate, group: Pairs) -> Floats | None:
        self.spend(0.05)
        key = candidate.base, candidate[2:], frozenset(candidate.where + group)
        if key not in self._floats:
            self._floats[key] = self._worked_out(candidate, tuple(sorted(key[2])))
        return self._floats[key]

    def is_of_one_group(self, candidate: Candidate, group: Pairs, shown: PrintedValue, scale: str) -> bool:
        """Whether a number is the value of one of the groups that a candidate compares."""
        values = self._values_across(candidate.base, tuple(sorted(candidate.where + group)), candidate.across)
        return any(shown.agrees(Floats(*[as_float(v.exact)] * 3), scale, candidate.is_rate) for v in values)

    def _worked_out(self, candidate: Candidate, within: Pairs) -> Floats | None:
        base = candidate.base
        try:
            if candidate.take == "minus":
                first, second = (
                    self._value(base, (*within, (candidate.across[0], label))) for label in candidate.between
                )
                value = first and second and first - second
            elif candidate.take:
                self.spend(0.3)
                values = self._values_across(base, within, candidate.across)
                value = TAKES[candidate.take](values) if values[1:] else None
            else:
                value = self._value(base, within)
        except UndefinedError:  # so it is not the quantity that was printed
            return None
        if value is None:
            return None
        exact = as_float(value.exact)
        return (
            Floats(exact, as_float(value.low), as_float(value.high))
            if value.has_slack
            else Floats(exact, exact, exact)
        )

    def _value(self, base: Base, within: Pairs) -> Value | None:
        """The labels of a `where` serve as a group too, so that the table is split only once for them all."""
        key = base, tuple(sorted(within))
        if key not in self._values:
            cells = len(self.data.engine.tables[base.leaves[0].table].cells)
            self.spend(
                (20 if base.keys.get("report") else 1)
                * (1 + cells / _CELLS_PER_EVALUATION / 4 ** len(within))
            )
            self._values[key] = None  # which stays where it is undefined
            self._values[key] = self.data.engine.value(base.tree, Selection(group=key[1]))
        return self._values[key]

    def _values_across(self, base: Base, within: Pairs, across: tuple[str, ...]) -> list[Value]:
        key = base, within, across
        if key not in self._across:
            groups = self._groups(base.leaves[0].table, within, across)
            try:
                values = [self._value(base, (*within, *zip(across, each, strict=True))) for each in groups]
            except UndefinedError:
                values = []
            self._across[key] = [value for value in values if value] if all(values) else []
        return self._across[key]

    def _groups(self, table: str, within: Pairs, across: tuple[str, ...]) -> list[tuple[str, ...]]:
        key = table, within, across
        if key not in self._labels:
            rows = self.data.engine.tables[table].rows(Selection(group=within))
            self._labels[key] = list(rows.split(*across))
        return self._labels[key]

    def spend(self, evaluations: float) -> None:
        self.left -= evaluations
        if self.left < 0:
            raise OutOfBudgetError
