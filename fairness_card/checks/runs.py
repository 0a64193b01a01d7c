"""Keeps long runs of like problems short."""

from collections.abc import Iterable
from dataclasses import replace

from fairness_card.findings import Pointer, Problem, shorten
from fairness_card.findings.wording import listing

_PLACEHOLDERS_SHOWN = 8


def cut_runs(problems: Iterable[Problem]) -> list[Problem]:
    """Like problems have one rule and one place in each item of a list. Many placeholders become a to-do list."""
    runs: dict[tuple[str, Pointer, str], list[Problem]] = {}
    sections: dict[Pointer, list[Problem]] = {}
    for problem in problems:
        if problem.rule == "placeholder":
            sections.setdefault(problem.at[:1], []).append(problem)
        else:
            place = tuple(step for step in problem.at if isinstance(step, str))
            runs.setdefault((problem.rule, place, problem.hint), []).append(problem)
    placeholders = [problem for section in sections.values() for problem in section]
    if len(placeholders) > _PLACEHOLDERS_SHOWN:
        placeholders = [_to_do(section) for section in sections.values()]
    return [problem for run in runs.values() for problem in shorten(run)] + placeholders


def _to_do(section: list[Problem]) -> Problem:
    first = section[0]
    if len(section) == 1:
        return first
    keys = dict.fromkeys(next(s for s in reversed(problem.at) if isinstance(s, str)) for problem in section)
    return replace(
        first, message=f"{first.at[0]} has {len(section)} placeholders to fill in: {listing(keys)}"
    )
