"""Keeps long runs of like problems short."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import replace

from fairness_card.findings import Pointer, Problem, shorten
from fairness_card.findings.wording import listing

_PLACEHOLDERS_SHOWN = 8
_TO_DO_HINT = (
    "replace each TODO, or declare a gap such as {not_assessed: REASON}; "
    "`fairness-card derive --write` fills in results and totals"
)


def cut_runs(problems: Iterable[Problem]) -> list[Problem]:
    """Like problems share a rule and a place in the items of a list. Placeholders become a to-do list."""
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
    """One line for a section. The lines share one hint, which a report need show only once."""
    name = section[0].at[0]
    keys = Counter(next(s for s in reversed(problem.at) if isinstance(s, str)) for problem in section)
    words = [key if times == 1 else f"{key} ({times} times)" for key, times in keys.items()]
    message = f"fill in {name}" + ("" if words == [name] else f": {listing(words)}")
    return replace(section[0], message=message, hint=_TO_DO_HINT)
