"""Finds two systems that change places with the prompt family, the decoding or the target."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction
from itertools import combinations
from typing import get_args

from fairness_card.analysis.entrants import Entrant, loss_could_explain
from fairness_card.analysis.ranking import ComparedNumber, Contest, tested
from fairness_card.analysis.standings import ChoiceName, OrderChange
from fairness_card.card.labels import fold
from fairness_card.card.views import Target
from fairness_card.measures.table import EVERYTHING, Selection
from fairness_card.measures.value import UndefinedError
from fairness_card.stats.baselines import with_target
from fairness_card.stats.confidence_limits import holm
from fairness_card.stats.intervals import Estimator

_EQUAL = "equal shares"


@dataclass(frozen=True)
class _Level:
    """One system's number under one level of a choice."""

    estimator: Estimator
    selection: Selection
    value: Fraction


def order_changes(held: Sequence[Contest], alpha: float) -> tuple[list[OrderChange], list[str]]:
    """Every reversal of two values, each tested; and the choices that have two levels to reverse between."""
    questions: list[tuple[OrderChange | None, float]] = []
    tried: dict[str, None] = {}
    for contest in held:
        for figure in (each for each in contest.standings if each.harmful and each.statistic != "slice"):
            for choice in get_args(ChoiceName):
                levels = {each: dict(_levels(choice, figure, each)) for each in contest.rivals(figure)}
                for a, b in combinations(levels, 2):
                    shared = {x: (levels[a][x], levels[b][x]) for x in levels[a] if x in levels[b]}
                    tried |= {choice: None} if len(shared) > 1 else {}
                    if len(shared) > 1 and any(one.value != other.value for one, other in shared.values()):
                        questions.append(_reversal(choice, figure, (a, b), shared))
    found = [
        change.model_copy(update={"p_corrected": p, "beyond_chance": p <= alpha})
        for (change, _), p in zip(questions, holm([p for _, p in questions]), strict=True)
        if change
    ]
    return found, list(tried)


def _levels(choice: str, figure: ComparedNumber, entrant: Entrant) -> Iterator[tuple[str, _Level]]:
    own, quantity = entrant.tested, figure.quantity
    variants: dict[str, tuple[Estimator, Selection]] = {}
    if choice == "target":
        used = {t.name: t for leaf in own.engine.plan.leaves(quantity) if (t := leaf.compute.resolved_target)}
        for name, target in {**own.engine.plan.targets, _EQUAL: None}.items() if len(used) == 1 else ():
            fits = target is None or _categories(target) == _categories(*used.values())
            if fits and own.engine.has_labels(quantity, [target.per] if target and target.per else []):
                variants[name] = own.on(with_target(own.engine, target)), EVERYTHING
    elif choice not in quantity.across and own.engine.has_labels(quantity, [choice]):
        labels = own.engine.groups(quantity, [choice])
        variants = {label: (own, Selection(group=((choice, label),))) for (label,) in labels}
    for name, (estimator, selection) in variants.items():
        with suppress(UndefinedError):  # such a level orders nothing
            yield name, _Level(estimator, selection, estimator.engine.value(quantity, selection).exact)


def _categories(target: Target) -> set[str]:
    return {fold(label) for shares in target.shares.values() for label in shares}


def _reversal(
    choice: ChoiceName,
    figure: ComparedNumber,
    both: tuple[Entrant, Entrant],
    levels: dict[str, tuple[_Level, _Level]],
) -> tuple[OrderChange | None, float]:
    """An intersection-union test: each system must be shown to be the better under some level."""
    # A lead above 0 favours the first.
    leads = {x: figure.harmful * (b.value - a.value) for x, (a, b) in levels.items()}
    if not min(leads.values()) < 0 < max(leads.values()):
        return None, 1.0

    def p_of(level: str) -> float:
        a, b = levels[level]
        found = tested(figure, a.selection, a.estimator, b.estimator)
        winner, loser = both if leads[level] > 0 else both[::-1]
        if found is None or loss_could_explain(figure.quantity, a.selection, winner, loser, found):
            return 1.0
        p, sign = found.finding
        return p if sign * figure.harmful * leads[level] > 0 else 1.0

    clearest = [
        min((p_of(x), -abs(lead), x) for x, lead in leads.items() if lead * side > 0) for side in (1, -1)
    ]
    change = OrderChange(
        choice=choice,
        metric=figure.quantity.metric,
        statistic=figure.statistic,
        better_under={each.label: level for each, (*_, level) in zip(both, clearest, strict=True)},
        p_corrected=1.0,
        beyond_chance=False,
    )
    # Each p is two-sided, and any of the levels could have been the one.
    return change, min(1.0, max(p for p, *_ in clearest) * len(levels) / 2)
