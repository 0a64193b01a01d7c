"""Reads the target distributions that a card's metrics compare outputs with."""

from collections.abc import Mapping
from fractions import Fraction
from typing import Any

from fairness_card.card.model import Card
from fairness_card.card.stated import parse_stated
from fairness_card.card.views import Target, without_extensions
from fairness_card.findings import Pointer, Problem, ProblemError


def read_targets(card: Card) -> tuple[dict[str, Target | None], list[Problem]]:
    """The card's targets by name, with None for one that has an error, and the problems of those."""
    listed = card.get("targets")
    targets: dict[str, Target | None] = {}
    problems = []
    for name in without_extensions(listed) if isinstance(listed, dict) else ():
        at = ("targets", name, "distribution")
        written, per = card.get(*at), card.get("targets", name, "per")
        targets[name] = None
        if not isinstance(written, dict) or card.has_error(*at) or card.has_error("targets", name, "per"):
            continue
        try:
            groups = without_extensions(written) if per else {"": written}
            shares = {group: _shares(part, (*at, group) if per else at) for group, part in groups.items()}
        except ProblemError as error:
            problems += [] if card.is_misspelt("targets", name, "per") else [error.problem]
        else:
            targets[name] = Target(name=name, per=per, shares=shares)
    return targets, problems


def _shares(written: Any, at: Pointer) -> dict[str, Fraction]:
    given: Mapping[str, Any] = without_extensions(written) if isinstance(written, dict) else {}
    stated = {label: number for label, text in given.items() if (number := parse_stated(text))}
    if not stated or len(stated) < len(given):
        hint = "give label: share pairs; with `per`, give one such map for each label of that column"
        raise ProblemError(Problem("target-invalid", at, "this is not a map from labels to shares", hint))
    total = sum((number.value for number in stated.values()), Fraction(0))
    whole, least_decimals = (100, 0) if total > 10 and not any(n.suffix for n in stated.values()) else (1, 2)
    rounding = sum(Fraction(10) ** -max(number.decimals, least_decimals) / 2 for number in stated.values())
    if any(number.value < 0 for number in stated.values()):
        raise ProblemError(Problem("target-invalid", at, "a share is below zero", "correct it"))
    if not total or abs(total - whole) > max(rounding, Fraction(whole, 10**12)):
        message = f"the shares add up to {float(min(total / whole, Fraction(10**9))):.2%}"
        raise ProblemError(
            Problem("target-invalid", at, message, "list every label, so that they add up to 100%")
        )
    return {label: number.value / total for label, number in stated.items()}
