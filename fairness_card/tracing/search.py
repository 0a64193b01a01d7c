"""The quantities that a number may show, and their values. Every value is the engine's own."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property, lru_cache
from itertools import combinations
from typing import Any, NamedTuple

from fairness_card.authoring import vocabulary
from fairness_card.card.stated import Notation
from fairness_card.card.views import Compute, Quantity
from fairness_card.claims.references import is_computable
from fairness_card.measures.table import Selection
from fairness_card.measures.takes import TAKES
from fairness_card.measures.value import UndefinedError, Value
from fairness_card.quantities.matching import tolerance
from fairness_card.quantities.tree import Leaf, Node
from fairness_card.tracing.data import Data
from fairness_card.tracing.labels import words_of
from fairness_card.tracing.series import one_or_list

Pairs = tuple[tuple[str, str], ...]  # columns, each with a label

EVALUATIONS = 250_000  # of a metric on one group, in the search of one paper
_CELLS_PER_EVALUATION = 2000  # on a larger table, an evaluation counts as several
_ACROSS_LABELS = 60
_FILTER_LABELS = 6
_TAKES = ("max", "min", "gap", "mean", "ratio")
_TAKE_WORDS = {
    "max": "max maximum highest worst best largest most peak",
    "min": "min minimum lowest worst best smallest least",
    "gap": "gap δ delta diff difference differ disparity spread range vary",
    "minus": "gap δ delta diff difference disparity change bias minus",
    "ratio": "ratio impact",
}
_COUNT_WORDS = words_of(
    "n count total samples outputs size responses number items images prompts generations"
)


class OutOfBudgetError(Exception):
    """The search has made as many evaluations as it may."""


@dataclass(frozen=True, eq=False)
class Base:
    """A metric, with its `report` if it has several."""

    keys: Mapping[str, str]
    tree: Node
    leaves: Sequence[Leaf]

    @property
    def name(self) -> str:
        return self.keys["metric"]

    @cached_property
    def compute(self) -> Compute:
        return self.leaves[0].compute

    @cached_property
    def is_count(self) -> bool:
        return self.leaves[0].metric.unit == "count" and self.compute.measure in ("count", "sum")

    def named_by(self, text: str) -> float:
        """The share of the words of its name that a text has."""
        if self.compute.measure == "count":
            return float(bool(words_of(text) & _COUNT_WORDS))
        if self.compute.measure == "share" and self.name.removesuffix("_2").endswith("_share"):
            own = words_of(" ".join(self.compute.of) or self.compute.column)
            return 0.9 * (bool(own) and own <= words_of(text))
        name = self.compute.column if self.compute.measure == "sum" else self.name
        subject = vocabulary.subject(name) or {word[:5] for word in vocabulary.words(name)}
        return len(subject & _stems(text)) / max(len(subject), 1)


@lru_cache(maxsize=4096)
def _stems(text: str) -> frozenset[str]:
    return frozenset(word[:5] for word in vocabulary.words(text))


@lru_cache(maxsize=4096)
def takes_named(text: str) -> frozenset[str]:
    said = {
        *words_of(text),
        *(["δ"] if re.search("[Δδ]", text) else []),
        *(["minus"] if re.search(r"\w ?− ?\w|\w - \w", text) else []),
    }
    return frozenset(take for take, words in _TAKE_WORDS.items() if said.intersection(words.split()))


class Candidate(NamedTuple):
    base: Base
    where: Pairs = ()
    take: str | None = None  # or `minus`, of the two labels in `between`
    across: tuple[str, ...] = ()
    between: tuple[str, ...] = ()

    @property
    def is_rate(self) -> bool:
        return self.base.tree.is_rate and self.take != "ratio"

    def keys(self, scale: str) -> dict[str, Any]:
        """As a claim writes it."""
        keys: dict[str, Any] = {**self.base.keys} | ({"where": dict(self.where)} if self.where else {})
        if self.take == "minus":
            first, second = (
                keys | {"where": dict([*self.where, (self.across[0], label)])} for label in self.between
            )
            keys = first | {"minus": second}
        elif self.take:
            keys |= {"take": self.take, "across": one_or_list(self.across)}
        if scale == "hundredths":
            return {"formula": "in_percent / 100", "with": {"in_percent": keys}}
        return keys | ({"scale": "percent"} if scale == "percent" else {})


class Target:
    """A printed number, and the values that would match it on each scale."""

    def __init__(self, text: str) -> None:
        stated = Notation(as_printed=True).number(text)
        assert stated is not None
        self.shift, self.digits = stated.shift, len(re.sub(r"^[^1-9]*|\D", "", text))
        self._ranges: dict[tuple[str, bool], tuple[float, float]] = {}
        for is_rate in (False, True):
            for scale in ("plain", "percent", "hundredths"):
                shift = 2 if scale == "percent" and not stated.suffix else 0
                value = stated.value / 10**shift
                room = tolerance(value, stated.decimals + shift, is_rate and scale != "hundredths")
                factor = 100 if scale == "hundredths" else 1
                self._ranges[scale, is_rate] = _as_float(value * factor), _as_float(room * factor)
        self.number, self.unit = self._ranges["plain", False][0], 2 * self._ranges["plain", False][1]

    def on(self, scale: str) -> float:
        return self._ranges[scale, False][0]

    def agrees(self, value: "Floats | None", scale: str, is_rate: bool) -> bool:
        """A range that is far wider than the last digit would agree with too much, so only its middle counts."""
        if value is None:
            return False
        number, room = self._ranges[scale, is_rate]
        low, high = (
            (value.low, value.high) if value.high - value.low <= 4 * room else (value.exact, value.exact)
        )
        return low - room * 1.000001 <= number <= high + room * 1.000001


def _as_float(number: Fraction) -> float:
    is_huge = number.numerator.bit_length() - number.denominator.bit_length() > 1000
    return (1e300 if number > 0 else -1e300) if is_huge else number.numerator / number.denominator


class Floats(NamedTuple):
    exact: float
    low: float
    high: float


def scales_for(targets: Sequence[Target], candidate: Candidate) -> tuple[str, ...]:
    """Bare numbers may be percentages, and the data may be in percent already."""
    has_sign = any(target.shift for target in targets)
    if candidate.base.is_count:
        return () if has_sign else ("plain",)
    if has_sign and all(target.shift for target in targets):
        return ("plain",) if candidate.is_rate else ("plain", "hundredths")
    return ("plain", "percent")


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
        return {name: self.data.groupings(name) for name in self.data.engine.tables}

    def labels_named(self, table: str, text: str) -> dict[str, list[str]]:
        """By column, the labels all of whose words stand in a text."""
        said = words_of(text)
        found = {
            column: [
                x
                for x in labels
                if ((own := words_of(x)) <= said and any(w.isalpha() and w[1:] for w in own))
                or (len(own) > 1 and own <= said)
            ]
            for column, labels in self.groupings[table].items()
            if labels[1:]
        }
        return {column: labels for column, labels in found.items() if labels}

    def candidates(
        self,
        table: str,
        per: tuple[str, ...],
        where: Pairs,
        subsets: Sequence[Pairs],
        only: Sequence[Base] | None = None,
    ) -> Iterator[Candidate]:
        """Each metric as it is; then in each of `subsets`; then compared across groups; then in any small subset."""
        taken = {*per, *dict(where)}
        free = {c: labels for c, labels in self.groupings[table].items() if c not in taken and labels[1:]}
        # A column that is measured, such as one of flags, groups only the tables that spell its labels.
        free = {c: labels for c, labels in free.items() if c not in self.data.engine.tables[table].cells.sums}
        subsets = [(), *(subset for subset in subsets if taken.isdisjoint(dict(subset)))]
        bases = [
            base
            for base in (self.bases if only is None else only)
            if base.leaves[0].table == table and self._is_usable(base, (*per, *dict(where)), per)
        ]
        yield from (
            Candidate(base, where + subset)
            for subset in subsets
            for base in bases
            if self._is_free(base, dict(subset))
        )
        attributes = [
            c
            for c, labels in free.items()
            if vocabulary.role_of(c, is_numeric=False) == "attribute"
            and c not in self.data.parts.get(table, ())
        ]
        acrosses = [
            *((c,) for c, labels in free.items() if len(labels) <= _ACROSS_LABELS),
            *combinations(attributes[:3], 2),
        ]
        for subset, across, base in ((s, a, b) for s in subsets for a in acrosses for b in bases):
            if (
                dict(subset).keys().isdisjoint(across)
                and self._is_free(base, [*across, *dict(subset)])
                and not (base.is_count or base.keys.get("report"))
            ):
                yield from (Candidate(base, where + subset, take, across) for take in _TAKES)
                if len(across) == 1 and len(labels := free[across[0]]) == 2:
                    yield from (
                        Candidate(base, where + subset, "minus", across, pair)
                        for pair in (labels, labels[::-1])
                    )
        for column, labels in free.items():
            for label in labels if len(labels) <= _FILTER_LABELS else ():
                if ((column, label),) not in subsets:
                    yield from (
                        Candidate(base, (*where, (column, label)))
                        for base in bases
                        if self._is_free(base, [column])
                    )

    def _is_usable(self, base: Base, columns: tuple[str, ...], per: tuple[str, ...]) -> bool:
        if (base, per) not in self._usable:
            self._usable[base, per] = is_computable(Quantity.model_validate(base.keys), per, self.data.engine)
        return self._usable[base, per] and self._is_free(
            base, [c for c in columns if c not in per or not base.compute.shared_column]
        )

    def _is_free(self, base: Base, columns: Any) -> bool:
        """Whether a metric can be split by some columns, and does not measure one of them."""
        tables = self.data.engine.tables
        return all(c in tables[leaf.table].cells.labels for leaf in base.leaves for c in columns) and not (
            len(base.leaves) == 1 and base.compute.measure != "count" and base.compute.column in columns
        )

    def value(self, candidate: Candidate, group: Pairs) -> Floats | None:
        key = candidate.base, candidate[2:], frozenset(candidate.where + group)
        if key not in self._floats:
            self._floats[key] = self._worked_out(candidate, tuple(sorted(key[2])))
        return self._floats[key]

    def _worked_out(self, candidate: Candidate, within: Pairs) -> Floats | None:
        base = candidate.base
        try:
            if candidate.take == "minus":
                first, second = (
                    self._value(base, (*within, (candidate.across[0], label))) for label in candidate.between
                )
                value = first and second and first - second
            elif candidate.take:
                self._spend(0.3)
                values = self._values_across(base, within, candidate.across)
                value = TAKES[candidate.take](values) if values[1:] else None
            else:
                value = self._value(base, within)
        except UndefinedError:  # so it is not the quantity that was printed
            return None
        if value is None:
            return None
        exact = _as_float(value.exact)
        return (
            Floats(exact, _as_float(value.low), _as_float(value.high))
            if value.has_slack
            else Floats(exact, exact, exact)
        )

    def _value(self, base: Base, within: Pairs) -> Value | None:
        """The labels of a `where` serve as a group too, so that the table is split only once for them all."""
        key = base, tuple(sorted(within))
        if key not in self._values:
            cells = len(self.data.engine.tables[base.leaves[0].table].cells)
            self._spend(
                (20 if base.keys.get("report") else 1)
                * (1 + cells / _CELLS_PER_EVALUATION / 4 ** len(within))
            )
            self._values[key] = None  # which stays where it is undefined
            self._values[key] = self.data.engine.value(base.tree, Selection(group=key[1]))
        return self._values[key]

    def _values_across(self, base: Base, within: Pairs, across: tuple[str, ...]) -> list[Value]:
        key = base, within, across
        if key not in self._across:
            self._across[key] = []  # which stays where one of them is undefined
            groups = self._groups(base.leaves[0].table, within, across)
            values = [self._value(base, (*within, *zip(across, labels, strict=True))) for labels in groups]
            self._across[key] = [value for value in values if value] if all(values) else []
        return self._across[key]

    def _groups(self, table: str, within: Pairs, across: tuple[str, ...]) -> list[tuple[str, ...]]:
        key = table, within, across
        if key not in self._labels:
            rows = self.data.engine.tables[table].rows(Selection(group=tuple(sorted(within))))
            self._labels[key] = list(rows.split(*across))
        return self._labels[key]

    def _spend(self, evaluations: float) -> None:
        self.left -= evaluations
        if self.left < 0:
            raise OutOfBudgetError
