"""Warns about results that hold and may still mislead, and puts each warning beside its results."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import product
from math import inf
from typing import Any

from fairness_card.card.design import Design
from fairness_card.card.model import Card, Claim, DecisionRule, Quantity
from fairness_card.card.scalars import Stated, parse_stated
from fairness_card.claims.check import NARROW
from fairness_card.claims.results import Derived
from fairness_card.claims.rule_words import rule_word_problems
from fairness_card.findings import Pointer, Problem, shorten
from fairness_card.findings.wording import clip, listing
from fairness_card.measures import MEASURES
from fairness_card.measures.table import Selection
from fairness_card.measures.value import UndefinedError, Value
from fairness_card.quantities.describe import group_words
from fairness_card.quantities.evaluate import Engine
from fairness_card.quantities.matching import brief, is_coarse, matches, parse_bounds, tolerance, written_like
from fairness_card.quantities.resolve import Plan, is_rate, terms
from fairness_card.quantities.takes import attaining

_MAPS_OF_LABELS = ("where", "value", "verdict", "at", "low", "high")
_LEAD_TO_THEM = ("compute", "minus", "over", "interval")

# A shortfall stands beside each result in a form of its own, and no number rests on a media file.
_NOT_REPEATED = ("table-incomplete", "media-absent")


def misleading_problems(derived: Derived, design: Design, engine: Engine) -> list[Problem]:
    headline = derived.entry.view
    if headline is None or not engine.plan.is_resolved(headline):
        return []
    problems = shorten(list(_idle_bounds(derived, headline, engine.plan)))
    if isinstance(headline, DecisionRule):
        problems += rule_word_problems(derived, headline, engine.plan, design)
    else:
        problems += shorten(list(_coarse_numbers(derived, headline, engine.plan)))
    if derived.is_derivable:
        problems += _ratios_below_zero(derived, headline, engine)
        problems += _worst_left_out(derived, headline, design, engine) or _lone_group(
            derived, headline, engine
        )
    return problems


def _span(quantity: Quantity, plan: Plan) -> tuple[float, float]:
    """The least and most that a quantity can be, whatever the data."""
    metric = plan.metrics[quantity.metric]
    if isinstance(metric.compute, Quantity):
        low, high = _span(metric.compute, plan)
    elif plan.own_leaves(quantity)[0].counts_events:
        low, high = 0, 1
    else:
        low, high = MEASURES[metric.compute.measure].span
    if quantity.take in ("gap", "sd"):
        low, high = 0, high - low
    elif quantity.take == "ratio":
        low, high = (0, 1) if low >= 0 else (-inf, inf)
    if quantity.minus is not None:
        other_low, other_high = _span(quantity.minus, plan)
        low, high = low - other_high, high - other_low
    if quantity.over is not None:
        low, high = (0 if low >= 0 and _span(quantity.over, plan)[0] >= 0 else -inf), inf
    return low, high


def _idle_bounds(derived: Derived, headline: Claim | DecisionRule, plan: Plan) -> Iterator[Problem]:
    span, hint = _span(headline, plan), "write a rate as a fraction, 0.05, or with its sign, 5%"
    if isinstance(headline, Claim):
        for outcome in derived.outcomes:
            if (bounds := parse_bounds(outcome.written)) and bounds.hold_between(*span):
                yield Problem(
                    "bound-cannot-fail", outcome.at, f"{headline.id} is {bounds} whatever the data", hint
                )
    elif (bounds := parse_bounds(headline.flag_if)) and (always := bounds.hold_between(*span)) is not None:
        message = (
            f"the value of {headline.id} is {'always' if always else 'never'} {bounds}, whatever the data"
        )
        yield Problem("bound-cannot-fail", (*derived.entry.at, "flag_if"), message, hint)


def _ratios_below_zero(derived: Derived, headline: Claim | DecisionRule, engine: Engine) -> list[Problem]:
    """Lowest over highest is a measure of parity only for values above zero: −9 over −1 is 9."""
    is_rule = isinstance(headline, DecisionRule)

    def negative(quantity: Quantity, selection: Selection) -> Iterator[str]:
        inner = engine.plan.metrics[quantity.metric].compute
        if (
            quantity.take == "ratio"
            and (lowest := min(v.exact for v in engine.across(quantity, selection).values())) < 0
        ):
            yield f"takes a ratio of {quantity.metric}, which is as low as {brief(lowest)}"
        if is_rule and quantity.over and (divisor := engine.value(quantity.over, selection).exact) < 0:
            yield f"divides by {quantity.over.metric}, which is {brief(divisor)}"
        for _, operand in quantity.operands():
            yield from negative(operand, selection)
        if isinstance(inner, Quantity):
            for labels in engine.groups(quantity, quantity.across, selection):
                yield from negative(inner, selection.where(quantity.where).within(quantity.across, labels))

    problems = []
    for outcome in (outcome for outcome in derived.outcomes if outcome.value):
        if cause := next(negative(headline, outcome.selection), None):
            if is_rule:  # no verdict follows from it
                outcome.verdict, outcome.status = None, outcome.status and "unverifiable"
            message = (
                f"{headline.id}{group_words(outcome.group.items())} {cause}; a ratio needs values above zero"
            )
            rule = "measure-misused" if is_rule else "ratio-negative"
            hint = "compare them by a difference, such as `take: gap`"
            problems.append(Problem(rule, derived.entry.at, message, hint))
    return shorten(problems)


def _coarse_numbers(derived: Derived, claim: Claim, plan: Plan) -> Iterator[Problem]:
    for outcome in derived.outcomes:
        stated, value = parse_stated(outcome.written), outcome.value
        if outcome.status == "match" and stated and value and is_coarse(stated, value, is_rate(claim, plan)):
            name = claim.id + group_words(outcome.group.items())
            message = (
                f"{name} rounds {brief(value.exact)} to {stated.text}, which changes it by more than a tenth"
            )
            yield Problem(
                "rounding-coarse", outcome.at, message, f"write {written_like(value.exact, stated, False)}"
            )
        elif (
            outcome.status == "match" and stated and value and _says_too_much(stated, value, outcome.is_vague)
        ):
            name, ends = claim.id + group_words(outcome.group.items()), map(brief, (value.low, value.high))
            message = (
                f"{name} is stated as {stated.text}, and the table's rounding leaves {' to '.join(ends)}"
            )
            hint = "remove `decimals` if the column was not rounded, or release more digits"
            yield Problem("rounding-coarse", outcome.at, message, hint)


def _says_too_much(stated: Stated, value: Value, is_vague: bool) -> bool:
    """Whether a number needs a wide range to match, or has digits that the table says nothing about."""
    width = value.high - value.low
    if width <= NARROW or 2 * width < abs(value.exact):
        return False
    is_too_fine = width >= max(abs(value.exact), 10 * tolerance(stated.value, stated.decimals, False))
    return (is_vague and is_too_fine) or not matches(stated, Value.of(value.exact), False)


def _worst_left_out(
    derived: Derived, headline: Claim | DecisionRule, design: Design, engine: Engine
) -> list[Problem]:
    of_slices = {"slice", *design.attributes}
    leaves = engine.plan.own_leaves(headline, derived.entry.at)
    metric, filters = headline.metric, leaves[0].filters[: len(headline.where)]
    if len(leaves) == 1 and any(rule.column in of_slices for rule in leaves[0].filters[len(filters) :]):
        metric, filters = leaves[0].metric.name, leaves[0].filters  # the `where` is inside the metric
    limits = [rule for rule in filters if rule.column in of_slices]
    # A claim about one named slice does not pose as the worst.
    poses_as_all = (
        isinstance(headline, DecisionRule)
        or any(rule.negated or rule.labels[1:] for rule in limits)
        or any(column in of_slices for leaf in leaves for column, _ in leaf.grouping)
    )
    take = {"higher": "max", "lower": "min"}.get(engine.plan.metrics[metric].worse or "", headline.take)
    # A gap shrinks whichever end is left out.
    says_all_but = isinstance(headline, DecisionRule) or any(rule.negated for rule in limits)
    both_ends = (
        says_all_but and headline.take in ("gap", "ratio") and not of_slices.isdisjoint(headline.across)
    )
    takes = [each for each in ("max", "min") if each == take or both_ends]
    takes.sort(key=lambda each: each != take)
    has_slices = all(
        "slice" in engine.tables[leaf.table].cells.labels and not leaf.compute.shared_column
        for leaf in leaves
    )
    if not (limits and poses_as_all and has_slices) or not takes:
        return []
    by_slice = Quantity(metric=metric, take="max", across=("slice",))
    wider = tuple(rule for rule in filters if rule not in limits)
    groups = dict.fromkeys(
        tuple(pair for pair in outcome.group.items() if pair[0] not in of_slices)
        for outcome in derived.outcomes
        if outcome.value is not None
    )
    for group, end in product(groups, takes):
        worst = _worst(end, by_slice, Selection(wider, group), engine)
        if worst and not set(worst) & set(engine.groups(headline, ("slice",), Selection(group=group))):
            names = listing(labels[0] for labels in worst)
            which = "worst" if end == take else "highest" if end == "max" else "lowest"
            message = f"{headline.id} leaves out {names}, the {which} slice{group_words(group)}"
            hint = "take this condition out of `where`, so that the result is about every slice"
            return [Problem("worst-slice-left-out", limits[0].at, message, hint)]
    return []


def _worst(take: str, quantity: Quantity, selection: Selection, engine: Engine) -> list[tuple[str, ...]]:
    try:
        return attaining(take, engine.across(quantity, selection))
    except UndefinedError:
        return []  # a slice that has no value is a fair reason for the `where`


def _lone_group(derived: Derived, headline: Claim | DecisionRule, engine: Engine) -> list[Problem]:
    for outcome in derived.outcomes if headline.take in ("gap", "ratio") else ():
        if (
            outcome.value
            and len(engine.groups(headline, headline.across, outcome.selection, with_zero_shares=True)) == 1
        ):
            name = headline.id + group_words(outcome.group.items())
            message = f"{name} compares one {' × '.join(headline.across)} with itself"
            return [
                Problem(
                    "bound-cannot-fail", (*derived.entry.at, "across"), message, "select two groups or more"
                )
            ]
    return []


def extension_problems(card: Card, results: Sequence[Derived]) -> list[Problem]:
    groups = {
        label for derived in results for o in derived.outcomes if not o.is_stray for label in o.group.values()
    }
    items = [at for section in ("metrics", "claims", "decision_rules") for at in card.items(section)]
    problems = []
    for at in (place for item in items for place in _extensions(card.get(*item), item, False)):
        key = clip(str(at[-1]))
        if "where" in at:
            message, hint = (
                f"{key} selects nothing",
                "remove it, or give the column another name under `columns`",
            )
        elif at[-1] not in groups:
            message, hint = f"what stands under {key} is not checked", "move it out of this map, or remove it"
        else:
            continue
        problems.append(
            Problem("extension-ignored", at, f"{message}, since it starts with x-", hint, on_key=True)
        )
    return shorten(problems)


def _extensions(value: Any, at: Pointer, is_inside: bool) -> Iterator[Pointer]:
    for key, inner in value.items() if isinstance(value, dict) else ():
        if is_inside and key.startswith("x-"):
            yield (*at, key)
        if is_inside or key in (*_MAPS_OF_LABELS, *_LEAD_TO_THEM):
            yield from _extensions(inner, (*at, key), is_inside or key in _MAPS_OF_LABELS)


def attach_warnings(
    results: Sequence[Derived], problems: Sequence[Problem], plan: Plan, finer: Mapping[str, Sequence[str]]
) -> None:
    warnings = [p for p in problems if not p.is_error and p.rule not in _NOT_REPEATED]
    for derived in results if warnings else ():
        sources = [derived.entry.at, *_sources(derived, plan, finer)]
        stated = {outcome.at for outcome in derived.outcomes}
        for warning in (w for w in warnings if any(w.at[: len(at)] == at for at in sources)):
            for outcome in derived.outcomes:
                is_its_own = warning.at == outcome.at or warning.at not in stated
                if is_its_own and warning.message not in outcome.warnings:
                    outcome.warnings.append(warning.message)


def _sources(derived: Derived, plan: Plan, finer: Mapping[str, Sequence[str]]) -> Iterator[Pointer]:
    """The places in the card that a result rests on."""
    for leaf in derived.leaves:
        yield from (("tables", name) for name in (leaf.table, *finer.get(leaf.table, ())))
        yield from (("scorer", "signals", column) for column in leaf.columns)
        if any(plan.card.get("scorer", "signals", column, "use") == "judge" for column in leaf.columns):
            yield from (("scorer", key) for key in ("judge_model", "calibration"))
    quantities: list[Quantity] = [derived.entry.view] if derived.leaves and derived.entry.view else []
    while quantities:
        for term, _ in terms(quantities.pop(), ()):
            yield plan.card.metrics[term.metric].at
            compute = plan.metrics[term.metric].compute
            quantities += [compute] if isinstance(compute, Quantity) else []
