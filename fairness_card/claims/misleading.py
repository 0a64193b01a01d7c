"""Warns about results that hold and may still mislead, and puts each warning beside its results."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import islice, product
from typing import Any

from fairness_card.card.design import Design
from fairness_card.card.model import Card
from fairness_card.card.stated import Stated, parse_bounds
from fairness_card.card.views import Claim, DecisionRule, Quantity
from fairness_card.claims.results import DerivedHeadline
from fairness_card.claims.rule_words import rule_word_problems
from fairness_card.evidence.needs import rested_on
from fairness_card.findings import Pointer, Problem, shorten
from fairness_card.findings.wording import clip, listing
from fairness_card.measures.measure import GROUPS_LOOKED_AT, MetricInCard
from fairness_card.measures.table import Selection
from fairness_card.measures.takes import WORST, attaining
from fairness_card.measures.value import UndefinedError, Value, brief
from fairness_card.quantities.describe import group_words
from fairness_card.quantities.evaluate import Engine
from fairness_card.quantities.matching import NARROW, is_coarse, matches, tolerance, written_like
from fairness_card.quantities.resolve import Plan
from fairness_card.quantities.tree import OPERATORS, Leaf

_MAPS_OF_LABELS = ("where", "value", "verdict", "at", "low", "high", "margin", "with", "between", "reference")
_LEAD_TO_THEM = ("compute", "interval", *(operator.key for operator in OPERATORS))

# A shortfall stands beside each result in a form of its own, and no number rests on a media file.
_NOT_REPEATED = ("table-incomplete", "media-absent")


def misleading_problems(derived: DerivedHeadline, design: Design, engine: Engine) -> list[Problem]:
    headline = derived.entry.view
    if headline is None or not engine.plan.is_resolved(headline):
        return []
    problems = shorten(list(_idle_bounds(derived, headline, engine.plan)))
    if isinstance(headline, DecisionRule):
        problems += rule_word_problems(derived, headline, engine.plan, design)
    else:
        problems += shorten(list(_coarse_numbers(derived, headline)))
    if derived.is_derivable:
        problems += shorten(list(_ratios_below_zero(derived, headline)))
        problems += _worst_left_out(derived, headline, design, engine) or _lone_group(
            derived, headline, engine
        )
    return problems


def _idle_bounds(derived: DerivedHeadline, headline: Claim | DecisionRule, plan: Plan) -> Iterator[Problem]:
    span, hint = plan.tree(headline).span(), "write a rate as a fraction, 0.05, or with its sign, 5%"
    if isinstance(headline, Claim):
        for result in derived.results:
            if (bounds := result.bounds) and bounds.hold_between(*span):
                yield Problem(
                    "bound-cannot-fail", result.at, f"{headline.id} is {bounds} whatever the data", hint
                )
    elif (bounds := parse_bounds(headline.flag_if)) and (always := bounds.hold_between(*span)) is not None:
        message = (
            f"the value of {headline.id} is {'always' if always else 'never'} {bounds}, whatever the data"
        )
        yield Problem("bound-cannot-fail", (*derived.entry.at, "flag_if"), message, hint)


def _ratios_below_zero(derived: DerivedHeadline, headline: Claim | DecisionRule) -> Iterator[Problem]:
    rule = "measure-misused" if isinstance(headline, DecisionRule) else "ratio-negative"
    for result in (result for result in derived.results if result.negative_ratio):
        name = headline.id + group_words(result.group.items())
        message = f"{name} {result.negative_ratio}; a ratio needs values above zero"
        yield Problem(rule, derived.entry.at, message, "compare them by a difference, such as `take: gap`")


def _coarse_numbers(derived: DerivedHeadline, claim: Claim) -> Iterator[Problem]:
    for result in derived.results:
        stated, value = result.number, None if result.is_simulated else result.value
        if result.status == "match" and stated and value and is_coarse(stated, value, derived.is_rate):
            name = claim.id + group_words(result.group.items())
            message = (
                f"{name} rounds {brief(value.exact)} to {stated.text}, which changes it by more than a tenth"
            )
            yield Problem(
                "rounding-coarse", result.at, message, f"write {written_like(value.exact, stated, False)}"
            )
        elif result.status == "match" and stated and value and _says_too_much(stated, value, result.is_vague):
            name, ends = claim.id + group_words(result.group.items()), map(brief, (value.low, value.high))
            message = (
                f"{name} is stated as {stated.text}, and the table's rounding leaves {' to '.join(ends)}"
            )
            hint = "remove `decimals` if the column was not rounded, or release more digits"
            yield Problem("rounding-coarse", result.at, message, hint)


def _says_too_much(stated: Stated, value: Value, is_vague: bool) -> bool:
    """Whether a number needs a wide range to match, or has digits that the table says nothing about."""
    width = value.high - value.low
    if width <= NARROW or 2 * width < abs(value.exact):
        return False
    is_too_fine = width >= max(abs(value.exact), 10 * tolerance(stated.value, stated.decimals, False))
    return (is_vague and is_too_fine) or not matches(stated, Value.of(value.exact), False)


def _worst_left_out(
    derived: DerivedHeadline, headline: Claim | DecisionRule, design: Design, engine: Engine
) -> list[Problem]:
    of_slices = design.slice_columns
    leaves = engine.plan.tree(headline, derived.entry.at).first.leaves()
    plain, filters = headline.plain(), leaves[0].filters[: len(headline.where)]
    if len(leaves) == 1 and any(rule.column in of_slices for rule in leaves[0].filters[len(filters) :]):
        plain, filters = Quantity(metric=leaves[0].metric.name), leaves[0].filters  # the `where` is inside it
    limits = [rule for rule in filters if rule.column in of_slices]
    # A claim about one named slice does not pose as the worst.
    poses_as_all = (
        isinstance(headline, DecisionRule)
        or any(rule.negated or rule.labels[1:] for rule in limits)
        or any(column in of_slices for leaf in leaves for column, _ in leaf.grouping)
    )
    take = WORST.get(engine.plan.metric_of(plain).worse or "", headline.take)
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
    by_slice = plain.plain(take="max", across=("slice",))
    wider = tuple(rule for rule in filters if rule not in limits)
    groups = dict.fromkeys(
        tuple(pair for pair in result.group.items() if pair[0] not in of_slices)
        for result in derived.results
        if result.value is not None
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


def _lone_group(derived: DerivedHeadline, headline: Claim | DecisionRule, engine: Engine) -> list[Problem]:
    for result in derived.results if headline.take in ("gap", "ratio") else ():
        if (
            result.value
            and len(engine.groups(headline, headline.across, result.selection, with_zero_shares=True)) == 1
        ):
            name = headline.id + group_words(result.group.items())
            message = f"{name} compares one {' × '.join(headline.across)} with itself"
            return [
                Problem(
                    "bound-cannot-fail", (*derived.entry.at, "across"), message, "select two groups or more"
                )
            ]
    return []


def extension_problems(card: Card, results: Sequence[DerivedHeadline]) -> list[Problem]:
    groups = {
        label
        for derived in results
        for o in derived.every_result
        if not o.is_stray
        for label in o.group.values()
    }
    items = [at for section in ("metrics", "claims", "decision_rules") for at in card.items(section)]
    problems = []
    for at in (pointer for item in items for pointer in _extensions(card.get(*item), item, False)):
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
    results: Sequence[DerivedHeadline],
    problems: Sequence[Problem],
    plan: Plan,
    finer: Mapping[str, Sequence[str]],
) -> None:
    warnings = [p for p in problems if not p.is_error and p.rule not in _NOT_REPEATED]
    for derived in results if warnings else ():
        sources = [derived.entry.at, *_sources(derived, plan, finer)]
        stated = {result.at for result in derived.results}
        for warning in (w for w in warnings if any(w.at[: len(at)] == at for at in sources)):
            for result in derived.results:
                is_its_own = warning.at == result.at or warning.at not in stated
                if is_its_own and warning.message not in result.warnings:
                    result.warnings.append(warning.message)


def _sources(derived: DerivedHeadline, plan: Plan, finer: Mapping[str, Sequence[str]]) -> Iterator[Pointer]:
    """The parts of the card that a result rests on."""
    for leaf in derived.leaves:
        yield from (("tables", name) for name in (*rested_on([leaf], plan), *finer.get(leaf.table, ())))
        yield from (("scorer", "signals", column) for column in leaf.columns)
        if any(plan.card.get("scorer", "signals", column, "use") == "judge" for column in leaf.columns):
            yield from (("scorer", key) for key in ("judge_model", "calibration"))
    if derived.leaves and derived.tree:
        yield from (
            plan.card.metrics[term.name].at for term in derived.tree.terms(nested=True) if not term.is_formula
        )


def measure_problems(headlines: list[DerivedHeadline], design: Design, engine: Engine) -> list[Problem]:
    """The warnings that each measure gives about the cells that it was computed on."""
    found: dict[tuple[str, object], Problem] = {}
    for derived in (each for each in headlines if any(result.value for result in each.results)):
        for leaf in (leaf for leaf in derived.leaves if leaf.measure.warnings):
            for warning in _measure_warnings(leaf, design, engine):
                at = (*leaf.at, *warning.at) if warning.at else derived.entry.at
                # A table's position bias is one cause, however many measures it affects.
                cause = leaf.table if warning.rule == "position-bias" else at
                found.setdefault((warning.rule, cause), replace(warning, at=at))
    used = {leaf.compute.measure: leaf for derived in headlines for leaf in derived.leaves}
    alone = [(leaf, *leaf.measure.companion) for leaf in used.values() if leaf.measure.companion]
    return [
        *found.values(),
        *(replace(p, at=(*leaf.at, *p.at)) for leaf, other, p in alone if other not in used),
    ]


def _measure_warnings(leaf: Leaf, design: Design, engine: Engine) -> Iterator[Problem]:
    metric = MetricInCard(leaf.metric.name, leaf.compute, engine.plan.card, design)
    groups = (
        engine.tables[leaf.table].rows(Selection(leaf.filters)).split(*(name for name, _ in leaf.grouping))
    )
    for rows in islice(groups.values(), GROUPS_LOOKED_AT):
        try:
            yield from [warning for check in leaf.measure.warnings for warning in check(metric, rows)]
        except UndefinedError:
            continue  # a group with no value has its own finding, or is stated as undefined
