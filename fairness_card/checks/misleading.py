"""Warnings about claims and rules that hold, and may still mislead."""

import re
from collections.abc import Iterator
from fractions import Fraction
from math import inf

from fairness_card.card.design import Design
from fairness_card.card.scalars import parse_stated
from fairness_card.card.views import Claim, DecisionRule, Quantity
from fairness_card.derivation.engine import Engine
from fairness_card.derivation.matching import brief, is_coarse, parse_bounds
from fairness_card.derivation.outcomes import Derived, is_rate
from fairness_card.derivation.plan import Plan
from fairness_card.derivation.sentences import group_words
from fairness_card.findings import Problem, shorten
from fairness_card.findings.wording import listing
from fairness_card.measures import MEASURES
from fairness_card.measures.selection import Selection
from fairness_card.measures.takes import attaining
from fairness_card.measures.value import UndefinedError

_COMPARISON = r"[<>≤≥]=?|\b(?:above|below|over|under|exceeds?|than|least|most|beyond|reach(?:es)?)\b"
_NUMBER_IN_WORDS = re.compile(
    rf"(?P<compared>(?:{_COMPARISON}) {{0,3}})?"
    r"(?<![\w.])(?P<digits>-?[0-9]{0,20}\.?[0-9]{1,20})(?![.,]?[0-9])"
    r"(?P<percent> ?(?:%|pp\b|per ?cent|points?\b))?(?P<next>[ -]?[a-z]{0,12})",
    re.IGNORECASE,
)
_NOT_A_THRESHOLD = (
    "confidence",
    "interval",
    "ci",
    "outputs",
    "samples",
    "prompts",
    "seeds",
    "slices",
    "families",
)


def misleading_problems(derived: Derived, design: Design, engine: Engine) -> list[Problem]:
    headline = derived.entry.view
    if headline is None or not engine.plan.is_resolved(headline):
        return []
    problems = shorten(list(_idle_bounds(derived, headline, engine.plan)))
    if isinstance(headline, DecisionRule):
        problems += _other_threshold(derived, headline)
    else:
        problems += shorten(list(_coarse_numbers(derived, headline, engine.plan)))
    if derived.is_derivable:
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


def _other_threshold(derived: Derived, rule: DecisionRule) -> Iterator[Problem]:
    bounds = parse_bounds(rule.flag_if)
    if bounds is None:
        return
    limits = {abs(limit.value) for limit in bounds.limits.values()}
    for found in _NUMBER_IN_WORDS.finditer(rule.rule):
        number = abs(Fraction(found["digits"]))
        looks_like_one = found["compared"] or found["percent"] or "." in found["digits"]
        # "Points" may be hundredths, or the metric's own unit.
        readings = {number / 100} if found["percent"] else {number}
        readings |= {number} if "point" in (found["percent"] or "") else set()
        if (
            looks_like_one
            and found["next"].strip(" -").lower() not in _NOT_A_THRESHOLD
            and not readings & limits
        ):
            said = found["digits"] + (found["percent"] or "")
            message = f"the words of {rule.id} give {said}, and it flags {bounds}"
            yield Problem(
                "rule-words-differ",
                (*derived.entry.at, "rule"),
                message,
                "make the words and `flag_if` agree",
            )
            return


def _coarse_numbers(derived: Derived, claim: Claim, plan: Plan) -> Iterator[Problem]:
    for outcome in derived.outcomes:
        stated, value = parse_stated(outcome.written), outcome.value
        if outcome.status == "match" and stated and value and is_coarse(stated, value, is_rate(claim, plan)):
            name = claim.id + group_words(outcome.group.items())
            message = (
                f"{name} rounds {brief(value.exact)} to {stated.text}, which changes it by more than a tenth"
            )
            yield Problem("rounding-coarse", outcome.at, message, "write another digit")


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
    has_slices = all(
        "slice" in engine.tables[leaf.table].cells.labels and not leaf.compute.shared_column
        for leaf in leaves
    )
    if not (limits and poses_as_all and has_slices) or take not in ("max", "min"):
        return []
    by_slice = Quantity(metric=metric, take="max", across=("slice",))
    wider = tuple(rule for rule in filters if rule not in limits)
    groups = dict.fromkeys(
        tuple(pair for pair in outcome.group.items() if pair[0] not in of_slices)
        for outcome in derived.outcomes
        if outcome.value is not None
    )
    for group in groups:
        worst = _worst(take, by_slice, Selection(wider, group), engine)
        if worst and not set(worst) & set(engine.groups(headline, ("slice",), Selection(group=group))):
            names = listing(labels[0] for labels in worst)
            message = f"{headline.id} leaves out {names}, the worst slice{group_words(group)}"
            hint = "state the number for all slices as well"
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
