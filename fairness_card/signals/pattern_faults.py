"""What is wrong with the patterns of a card's signal."""

import re
from collections.abc import Iterator, Mapping

from fairness_card.card.card import Card
from fairness_card.findings import Pointer, Problem
from fairness_card.findings.wording import clip, suggest
from fairness_card.signals.patterns import MAX_PATTERN_LENGTH, PART, compiles, either, expand, occurs
from fairness_card.signals.signal import Signal
from fairness_card.tables.arrays import from_texts

_CAUSES = {
    r"\(\?<?[=!]": "RE2 has no look-ahead or look-behind; match the neighbouring text itself",
    r"\\[1-9]|\(\?P=": "RE2 has no back-references; write the alternatives out",
    r"\\[uU][0-9a-fA-F]{4}": r"write the character itself, or \x{2019} for \u2019",
    r"\\Z": r"write \z or $ for the end of the text",
    r"[*+?}]\+|\(\?>": "RE2 has no possessive or atomic groups, and needs none",
    r"\{\d*,?\d{4,}": "a repeat can be 1000 at most",
}
_OTHERWISE = r"check that brackets are paired, and put \ before a ( [ * + or ? that stands for itself"


def pattern_problems(card: Card, signal: Signal, at: Pointer) -> Iterator[Problem]:
    parts: dict[str, str] = {}
    for name, pattern in signal.parts.items():
        if problem := _fault(pattern, parts, (*at, "parts", name)):
            yield problem
            return
        parts[name] = expand(pattern, parts)
    groups: dict[Pointer, tuple[str, ...]] = {(*at, "ignore"): signal.ignore}
    groups |= {(*at, "labels", label): patterns for label, patterns in signal.labels.items()}
    if signal.use == "regex":
        groups[(*at, "pattern")] = (signal.pattern,)
    for place, patterns in groups.items():
        found = []
        for index, pattern in enumerate(patterns):
            here = (*place, index) if isinstance(card.get(*place), list) else place
            if problem := _fault(pattern, parts, here) or _slip(expand(pattern, parts), here):
                found.append(problem)
        yield from found
        if not any(problem.is_error for problem in found) and not compiles(either(patterns, parts)):
            yield _too_large(place)


def _fault(pattern: str, parts: Mapping[str, str], at: Pointer) -> Problem | None:
    used = PART.findall(pattern)
    for name in used:
        if name not in parts:
            message = f"(?&{clip(name)}) names no part that is defined before it"
            return Problem("signal-pattern-invalid", at, message, suggest(name, parts, "parts"))
    if len(pattern) + sum(len(parts[name]) for name in used) > MAX_PATTERN_LENGTH:
        return _too_large(at)
    if compiles(expand(pattern, parts)):
        return None
    hint = next((cure for cause, cure in _CAUSES.items() if re.search(cause, pattern)), _OTHERWISE)
    return Problem("signal-pattern-invalid", at, f"{clip(pattern)} is not a pattern in RE2 syntax", hint)


def _too_large(at: Pointer) -> Problem:
    return Problem("signal-pattern-invalid", at, "the pattern is too large", "split it among several signals")


def _slip(pattern: str, at: Pointer) -> Problem | None:
    """A pattern that compiles, but cannot be what was meant."""
    if "\b" in pattern:
        message = r"the pattern holds a backspace, which is what \b means between double quotes"
        return Problem("signal-pattern-suspect", at, message, r"use single quotes, or write \\b")
    if occurs(from_texts(["", "a", "0 ?"]), pattern).all():
        hint = "look for a | with nothing on one side, or a pattern that is all optional"
        return Problem(
            "signal-pattern-suspect", at, "the pattern matches every output, even an empty one", hint
        )
    return None
