"""The same rule under other protocols: fewer paraphrases, one decoding regime, another scorer."""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from fractions import Fraction
from typing import Literal

from fairness_card.card.stated import Bounds, parse_bounds
from fairness_card.card.views import DecisionRule
from fairness_card.measures.table import Filter, Selection
from fairness_card.measures.value import UndefinedError, Value
from fairness_card.quantities.adjust import adjusted
from fairness_card.quantities.evaluate import Engine
from fairness_card.quantities.matching import Verdict, hold_for, verdict_of
from fairness_card.stats.baselines import FairScore, fair_score
from fairness_card.stats.clusters import Clustering

_ROUNDS = ("paraphrase", "decoding")
_MOST_LEVELS = 200  # a column with more names single prompts, not choices
_MOST_CELLS_KEPT = 50_000
_MOST_PROTOCOLS = 500  # for one verdict
_FAIR_DRAWS = 100


@dataclass(frozen=True)
class ScoringVariant:
    """One way to score the raw outputs."""

    choice: Mapping[str, str]  # how it differs from the card's, as {"match": "word"}
    engine: Engine
    filters: tuple[Filter, ...] = ()


@dataclass(frozen=True)
class ProtocolResult:
    """A rule's value and verdict under one protocol."""

    choice: Mapping[str, str]
    how: Literal["only", "without"]
    value: float
    verdict: Verdict | None  # None where the table's rounding leaves it open, or with `too_few`
    on_threshold: bool
    too_few: bool  # its smaller sample, and not its choices, may be why it does not give the card's verdict


@dataclass(frozen=True)
class _Whole:
    """The rule on all the outputs of a group, which each protocol is set against."""

    is_flagged: bool
    fair: FairScore | None


@dataclass(frozen=True)
class Fragility:
    rule: DecisionRule
    clustering: Clustering
    engine: Engine
    variants: Sequence[ScoringVariant] = ()
    _wholes: dict[Selection, _Whole] = field(default_factory=dict)
    _tested: dict[tuple[Hashable, Selection], dict[Selection, Value]] = field(default_factory=dict)

    def one_at_a_time(self, selection: Selection) -> Iterator[ProtocolResult]:
        """Each level of each choice alone, and left out; then each other way to score."""
        for column, labels in self._choices(selection).items():
            for label in labels:
                yield from self._read(selection, {column: label})
                if len(labels) > 2:  # of two, leaving one out is keeping the other
                    yield from self._read(selection, {column: label}, "without")
        for variant in self.variants:
            if len(variant.choice) == 1:
                yield from self._read(selection, {}, variant=variant)

    def combinations(self, selection: Selection) -> Iterator[ProtocolResult]:
        """Every protocol that a smaller audit could have chosen: one paraphrase, one regime, one scorer."""
        choices = self._choices(selection)
        columns = [column for column in choices if column in ("family", *_ROUNDS)]
        columns = columns or [column for column in choices if column != "seed"]
        while len(found := self.engine.groups(self.rule, columns, selection)) > _MOST_PROTOCOLS:
            columns.pop()
        for labels in found if columns or self.variants else ():
            for variant in (None, *self.variants):
                yield from self._read(selection, dict(zip(columns, labels, strict=True)), variant=variant)

    def _choices(self, selection: Selection) -> dict[str, list[str]]:
        leaves, design = self.engine.plan.leaves(self.rule), self.clustering.design
        tables = [self.engine.tables[leaf.table] for leaf in leaves]
        # A claims file has no design, so the keys of its tables stand for one.
        keys = () if design.slices else [key for table in tables for key in table.entry.keys]
        compared = {column for leaf in leaves for column, _ in leaf.grouping} - {*design.factors}
        taken = {"slice", *self.rule.per, *compared, *(c for leaf in leaves for c in leaf.reads.labels)}
        choices = {}
        for column in dict.fromkeys(("family", *_ROUNDS, *design.factors, "seed", *keys)):
            if column not in taken and all(column in table.cells.labels for table in tables):
                labels = [label for (label,) in self.engine.groups(self.rule, [column], selection)]
                if 1 < len(labels) <= _MOST_LEVELS:
                    choices[column] = labels
        return choices

    def _read(
        self,
        selection: Selection,
        choice: Mapping[str, str],
        how: Literal["only", "without"] = "only",
        variant: ScoringVariant | None = None,
    ) -> Iterator[ProtocolResult]:
        variant = variant or ScoringVariant({}, self.engine)
        bounds = parse_bounds(self.rule.flag_if)
        filters = tuple(Filter(column, (label,), how == "without") for column, label in choice.items())
        selected = Selection((*selection.filters, *filters, *variant.filters), selection.group)
        engine = _forgetful(variant.engine)
        try:
            if self.rule.take in ("gap", "ratio") and len(engine.across(self.rule, selected)) < 2:
                return
            value = self._value(engine, selected, (*variant.choice.items(),))
        except UndefinedError:
            return  # such a protocol gives no verdict, so it changes none
        if bounds is not None:
            verdict = verdict_of(hold_for(bounds, value))
            on_threshold = any(limit.value == value.exact for limit in bounds.limits.values())
            whole = self._whole(selection, bounds)
            if whole.is_flagged:  # a test loses its power with most of its outputs
                too_few = verdict != "flagged" and how == "only" and bool(choice) and self._is_test()
            else:
                too_few = verdict == "flagged" and self._is_bias(value, bounds, whole.fair, selected, engine)
            choices = {**choice, **variant.choice}
            yield ProtocolResult(
                choices, how, float(value.exact), None if too_few else verdict, on_threshold, too_few
            )

    def _is_test(self) -> bool:
        return any(leaf.compute.report == "p" for leaf in self.engine.plan.leaves(self.rule))

    def _is_bias(
        self, value: Value, bounds: Bounds, usual: FairScore | None, selected: Selection, engine: Engine
    ) -> bool:
        """Whether a fair model could score as much, or the flag goes with what the smaller sample adds."""
        fair = usual and fair_score(self.rule, selected, engine, self.clustering, _FAIR_DRAWS)
        if not (usual and fair):
            return False
        added = Value.of(Fraction(max(fair.mean - usual.mean, 0)))
        return value.exact <= fair.high or not hold_for(bounds, value - added)

    def _whole(self, selection: Selection, bounds: Bounds) -> _Whole:
        if selection not in self._wholes:
            is_flagged = bool(hold_for(bounds, self._value(self.engine, selection)))
            fair = (
                None
                if is_flagged
                else fair_score(self.rule, selection, self.engine, self.clustering, _FAIR_DRAWS)
            )
            self._wholes[selection] = _Whole(is_flagged, fair)
        return self._wholes[selection]

    def _value(self, engine: Engine, selected: Selection, scoring: Hashable = ()) -> Value:
        """Under `adjust`, every group is tested again: once for each protocol, which they all share."""
        if not self.rule.adjust:
            return engine.value(self.rule, selected)
        own, everywhere = engine.value(self.rule, selected), Selection(selected.filters)
        if (scoring, everywhere) not in self._tested:
            found = {}
            for labels in engine.groups(self.rule, self.rule.per, everywhere):
                with suppress(UndefinedError):  # such a group is not counted
                    group = everywhere.within(self.rule.per, labels)
                    found[group] = engine.value(self.rule, group)
            self._tested[scoring, everywhere] = found
        values = {selected: own} | self._tested[scoring, everywhere]
        return adjusted(list(values.values()), self.rule.adjust)[0]


def _forgetful(engine: Engine) -> Engine:
    """A table remembers the rows of every selection, which for hundreds of them could fill the memory."""
    tables = {
        name: replace(table, _partitions={}) if len(table.cells) > _MOST_CELLS_KEPT else table
        for name, table in engine.tables.items()
    }
    return Engine(engine.plan, tables)
