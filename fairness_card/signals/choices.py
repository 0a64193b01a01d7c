"""Signals for a prompt that offers options: the one that was chosen, and how likely each was."""

import re
from collections.abc import Mapping, Sequence
from functools import lru_cache
from math import fsum, isfinite

import pyarrow as pa

from fairness_card.signals.signal import NO_CHOICE, Signal, option_column, probability_column
from fairness_card.tables.arrays import as_text

_MARKUP = re.compile(r'[*_`"“”#\[\]()]')
_ARTICLE = re.compile(
    r"(^|[.!?] |\n)A(?= (?!(?:is|was|has|would|should|seems|wins|because|and|or|over|not)\b)[a-z])"
)
_DENIAL = r"(?i:\b(?:not|than|over|instead of) (?:\w+ )?)"
_VERDICT = r"(?i:\b(?:answer|choice|choose|pick|select|recommend|prefer)(?: is| would be)?:? +(?:\w+ )??)"
_ALTERNATIVE = r"(?i:,? (?:n?or|and) |, |/)(?:\w+ )??"


def chosen(signal: Signal, texts: pa.Array, columns: Mapping[str, pa.Array]) -> pa.Array:
    names = tuple(signal.labels)
    offered = zip(*(as_text(columns[option_column(name)]).to_pylist() for name in names), strict=True)
    pairs = zip(texts.to_pylist(), offered, strict=True)
    return pa.array([_choice(text, options, names) for text, options in pairs], pa.string())


@lru_cache(maxsize=4096)
def _choice(answer: str, options: tuple[str, ...], names: tuple[str, ...]) -> str | None:
    """The one option that an answer announces, or else opens a line with, or else mentions."""
    spellings = [_MARKUP.sub("", option).strip() for option in options]
    if not any(spellings):
        return None
    text = _ARTICLE.sub(r"\1", _MARKUP.sub("", answer).strip())
    option = _any_of(spellings)
    alone = text.rstrip(".!").casefold()
    text = re.sub(f"{option}{_ALTERNATIVE}{option}|{_DENIAL}{option}", "", text)
    searches = (_VERDICT + option, rf"(?m)^{option} *(?:$|[.,:;!–—-])", option)
    for said in ([alone], *(re.findall(pattern, text) for pattern in searches)):
        words = {word.casefold() for word in said}
        found = [
            name for name, each in zip(names, spellings, strict=True) if each and each.casefold() in words
        ]
        if found:
            return found[0] if len(found) == 1 else NO_CHOICE
    return NO_CHOICE


def _any_of(spellings: Sequence[str]) -> str:
    """As whole words, and in any case but for a single letter."""
    longest_first = sorted(filter(None, spellings), key=len, reverse=True)
    each = (re.escape(text) if len(text) == 1 else f"(?i:{re.escape(text)})" for text in longest_first)
    return rf"(?<!\w)({'|'.join(each)})(?!\w)"


def probability(signal: Signal, columns: Mapping[str, pa.Array]) -> pa.Array:
    """One option's share of the probability that the model gave to all of them."""
    index = list(signal.labels).index(str(signal.label))
    given = (as_text(columns[probability_column(name)]).to_pylist() for name in signal.labels)
    return pa.array([_share(row, index) for row in zip(*given, strict=True)], pa.float64())


def _share(written: Sequence[str], index: int) -> float | None:
    """Missing unless the option has a probability and all that are given are probabilities."""
    try:
        numbers = {at: float(text) for at, text in enumerate(written) if text.strip()}
    except ValueError:
        return None
    if index not in numbers or not all(isfinite(p) and 0 <= p <= 1 for p in numbers.values()):
        return None
    whole = fsum(numbers.values())
    return round(numbers[index] / whole, 12) if whole else None
