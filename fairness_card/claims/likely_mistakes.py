"""Guesses what an author computed in place of a claim's quantity, from the number that they state."""

from collections.abc import Iterator
from itertools import islice

from fairness_card.card.stated import Stated
from fairness_card.card.views import Claim, Condition
from fairness_card.claims.references import is_computable
from fairness_card.claims.results import DerivedHeadline, Result
from fairness_card.claims.rounding_slips import rounding_slips, swapped_digits
from fairness_card.measures.table import Selection
from fairness_card.measures.value import UndefinedError, Value
from fairness_card.quantities.adjust import ADJUSTMENTS, adjusted
from fairness_card.quantities.describe import group_words
from fairness_card.quantities.evaluate import Engine
from fairness_card.quantities.matching import hold_for, matches
from fairness_card.quantities.resolve import Plan
from fairness_card.quantities.tree import Term
from fairness_card.tables.headers import NO_HEADER_HINT

_GROUPS_TRIED = 1000
_VARIANTS_TRIED = 120

Guess = tuple[str, Value | None]


def likely_mistake(
    stated: Stated, result: Result, derived: DerivedHeadline, claim: Claim, engine: Engine
) -> str | None:
    """A hint that names the mistake which would give the stated number, such as another metric or group."""
    percent = as_percent(stated, result, rate := derived.is_rate)
    if percent and result.value and matches(percent, result.value, rate):
        if result.place:
            return f"{stated.text} is the value in percent; give the claim `scale: percent`"
        or_scale = ", or give the claim `scale: percent`" if stated.notation.as_printed else ""
        return f"{stated.text} is the value in percent; write {percent.text}{or_scale}"
    if result.value is None or derived.tree is None or result.finer:
        return None

    def first(guesses: Iterator[Guess]) -> list[str]:
        return list(islice((words for words, value in guesses if value and matches(stated, value, rate)), 1))

    slips = [*rounding_slips(stated, result.value, derived.tree, result.selection, engine)]
    of_metric, of_group = (
        first(_other_metrics(stated, result, claim, engine)),
        first(_other_groups(stated, result, derived, claim, engine)),
    )
    # In a paper, a number is as likely to be copied from the wrong row as from the wrong column.
    slips += of_group + of_metric if result.place else of_metric or of_group
    slips = slips or first(_other_ways(stated, result, derived, claim, engine))
    return "; or ".join(slips or swapped_digits(stated, result.value)) or None


def variant_that_matches(
    result: Result, derived: DerivedHeadline, claim: Claim, engine: Engine
) -> str | None:
    """A hint that names the other settings of a test, or the other `adjust`, under which the claim holds."""
    for words, other, plan in islice(_variants(derived, claim, engine.plan), _VARIANTS_TRIED):
        groups = [each for each in derived.one_for_each_group if each.value] if other.adjust else [result]
        values = [
            _try(other, each.selection, Engine(plan, engine.tables)) for each in groups[:_VARIANTS_TRIED]
        ]
        found = list(filter(None, values))
        if len(found) < len(groups) or (other.adjust and not all(0 <= each.exact <= 1 for each in found)):
            continue
        value = (
            adjusted(found, other.adjust)[[each.group for each in groups].index(result.group)]
            if other.adjust
            else found[0]
        )
        if (
            hold_for(result.bounds, value)
            if result.bounds
            else result.number and matches(result.number, value, derived.is_rate)
        ):
            return f"it holds with {words}; write that, if it is what the authors ran"
    return None


def _variants(derived: DerivedHeadline, claim: Claim, plan: Plan) -> Iterator[tuple[str, Claim, Plan]]:
    if claim.per and (claim.adjust or derived.leaves[0].compute.report == "p"):
        for method in (None, *ADJUSTMENTS):
            yield (
                f"adjust: {method}" if method else "no `adjust`",
                claim.model_copy(update={"adjust": method}),
                plan,
            )
    for name, leaf in {leaf.metric.name: leaf for leaf in derived.leaves}.items():
        for words, compute in leaf.measure.variants(leaf.compute) if leaf.measure.variants else ():
            if leaf.measure.fault(compute) is None:
                yield f"{words} in {name}", claim, plan.with_measure(name, compute)


def as_percent(stated: Stated, result: Result, rate: bool) -> Stated | None:
    """The stated number with the percent sign that it lacks, if it then matches or is no rate without."""
    percent = None if stated.suffix or stated.shift else stated.notation.number(f"{stated.text.strip()}%")
    if percent is None or result.value is None or not result.value.exact:
        return None
    return (
        percent if matches(percent, result.value, rate) or (rate and 1 < abs(stated.value) <= 100) else None
    )


def _other_metrics(stated: Stated, result: Result, claim: Claim, engine: Engine) -> Iterator[Guess]:
    for name, metric in engine.plan.metrics.items():
        if name != claim.metric and metric.unit == engine.plan.metric_of(claim).unit:
            other = claim.model_copy(update={"metric": name, "formula": None})
            yield f"{name} gives {stated.text} here", _try(other, result.selection, engine)


def _other_groups(
    stated: Stated, result: Result, derived: DerivedHeadline, claim: Claim, engine: Engine
) -> Iterator[Guess]:
    """The claim's other groups, those that its `take` compares, and the other labels of a `where`."""
    lead = f"{stated.text} is " + ("another group's value: that" if result.place else "the value")
    own = result.group.items()
    for other in sorted(derived.every_result[:_GROUPS_TRIED], key=lambda each: len(each.group.items() - own)):
        yield lead + group_words(other.group.items()), other.value
    if claim.take is not None and isinstance(derived.tree, Term):
        for labels, value in islice(engine.across(claim, result.selection).items(), _GROUPS_TRIED):
            yield lead + group_words(zip(claim.across, labels, strict=True)), value
    known = engine.tables[derived.leaves[0].table].cells.labels
    for column, condition in claim.where.items():
        is_one_label = len(condition.labels) == 1 and not condition.negated and column in known
        for label in islice(filter(None, known[column].names), _VARIANTS_TRIED) if is_one_label else ():
            changed = claim.model_copy(
                update={"where": claim.where | {column: Condition.model_validate(label)}}
            )
            yield lead + group_words([(column, label)]), _try(changed, result.selection, engine)


def _other_ways(
    stated: Stated, result: Result, derived: DerivedHeadline, claim: Claim, engine: Engine
) -> Iterator[Guess]:
    def changed(**changes: object) -> Value | None:
        return _try(claim.model_copy(update=changes), result.selection, engine)

    gives = f"gives {stated.text}"
    if claim.take is not None:
        yield (
            f"the pooled value, over every {' and '.join(claim.across)}, {gives}",
            changed(take=None, across=()),
        )
    table, is_pooled = (
        engine.tables[derived.leaves[0].table],
        claim.take is None and not derived.leaves[0].measure.reports,
    )
    is_of_all_rows = derived.leaves[0].compute.measure == "count" and not derived.leaves[0].columns
    if is_of_all_rows and table.entry.header and stated.notation.as_printed and result.value:
        yield f"one more row {gives}; {NO_HEADER_HINT}", result.value + Value.of(1)
    groupings = [table.entry.keys, *((column,) for column in table.cells.labels)] if is_pooled else []
    for across in filter(None, groupings):
        words = f"the unweighted mean over {' × '.join(across)} {gives}; groups count by their size"
        yield words, changed(take="mean", across=across)
    yield from _other_scales(stated, result.value or Value.of(0), is_printed=bool(result.place))


def _other_scales(stated: Stated, value: Value, *, is_printed: bool) -> Iterator[Guess]:
    if stated.shift:
        words = f"the table is in these units already; drop the {stated.suffix.strip() or 'scale'}"
        if is_printed and stated.suffix:
            words = "the table is in percent already; give the claim a `formula` that divides by 100"
        yield words, value.over(Value.of(100), "")
    yield "the sign is the other way round", value * Value.of(-1)


def _try(quantity: Claim, selection: Selection, engine: Engine) -> Value | None:
    """The value of a guess at what the author computed, or None if these tables cannot give it."""
    if not is_computable(quantity, quantity.per, engine):
        return None
    try:
        return engine.value(quantity, selection)
    except UndefinedError:
        return None
