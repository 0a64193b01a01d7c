"""Statistics in plain words, for the terminal and for pages."""

from collections.abc import Mapping
from math import floor, log10

from fairness_card.analysis.results import AnalyzedVerdict, Protocol
from fairness_card.findings.wording import counted

_SCORER = {"match": "keywords matched as {}s", "refusals": "refusals {}"}


def number(value: float, signed: bool = False) -> str:
    """Three decimals, and more only where none of the digits would show."""
    places = 0 if abs(value) >= 100 and (abs(value) >= 1000 or value == round(value)) else 3
    if 1e-6 < abs(value) < 0.0005:
        places = 1 - floor(log10(abs(value)))
    return f"{round(value, places) + 0.0:{'+' if signed else ''}.{places}f}"


def interval_words(interval: tuple[float | None, float | None], signed: bool = False) -> str:
    low, high = (None if end is None else number(end, signed) for end in interval)
    if low and high:
        return f"{low} to {high}"
    return f"{low} or more" if low else f"{high} or less" if high else "anything"


def p_words(p: float) -> str:
    return "p < 0.001" if p < 0.001 else f"p = {p:.3f}" if p < 0.1 else f"p = {p:.2f}"


def group_name(group: Mapping[str, str]) -> str:
    return ", ".join(f"{column} {label}" for column, label in group.items()) or "all outputs"


def support_words(verdict: AnalyzedVerdict) -> str:
    if verdict.support is None:
        return f"no interval: {verdict.no_interval}"
    if verdict.support != "inconclusive":
        return f"{verdict.support} over the whole interval"
    if verdict.more_needed is None:
        return "inconclusive: too close to the threshold for any sample to settle"
    unit = "prompt" if verdict.cluster else "output"
    return f"inconclusive: about {counted(_rounded_up(verdict.more_needed), f'more {unit}')} would settle it"


def _rounded_up(count: int) -> int:
    """To two significant digits: it is an estimate."""
    step: int = 10 ** max(len(str(count)) - 2, 0)
    return -(-count // step) * step


def protocol_words(protocol: Protocol) -> str:
    """Such as "without paraphrase p4", "only decoding greedy" or "refusals dropped"."""
    design = {column: label for column, label in protocol.choice.items() if column not in _SCORER}
    scorer = [_SCORER[column].format(label) for column, label in protocol.choice.items() if column in _SCORER]
    return ", ".join([*([f"{protocol.how} {group_name(design)}"] if design else []), *scorer])
