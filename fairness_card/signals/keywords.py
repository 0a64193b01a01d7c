"""The `keywords` signal: whether or how often terms occur, as whole words or as substrings."""

import re
from collections.abc import Sequence
from itertools import chain

import numpy as np
import pyarrow as pa

from fairness_card.signals.patterns import (
    Texts,
    occurrences,
    occurs,
)
from fairness_card.signals.signal import Signal
from fairness_card.tables.arrays import from_numpy, from_texts
from fairness_card.tables.cells import Integers

_TERMS_AT_ONCE = 200  # more could outgrow the memory that RE2 gives one pattern


def keywords(signals: Sequence[Signal], texts: Texts) -> dict[str, Integers]:
    """Scores keyword signals. One pass finds the outputs with any term, and each signal reads only those."""
    scores = {signal.name: np.zeros(len(texts.written), np.int64) for signal in signals}
    for match in {signal.match for signal in signals}:
        alike = [signal for signal in signals if signal.match == match]
        searched = searched_form(alike[0], texts)
        patterns = {signal.name: term_patterns(signal) for signal in alike}
        rows = np.flatnonzero(_found(searched, [*chain(*patterns.values())], count=False))
        hits = searched.take(from_numpy(rows))
        for signal in alike:
            scores[signal.name][rows] = _found(hits, patterns[signal.name], count=signal.count)
    return scores


def _found(searched: pa.Array, patterns: list[str], *, count: bool) -> Integers:
    found = np.zeros(len(searched), np.int64)
    for start in range(0, len(patterns), _TERMS_AT_ONCE):
        some = patterns[start : start + _TERMS_AT_ONCE]
        rows = np.flatnonzero(occurs(searched, "|".join(some)))
        if count:
            # Term by term: one alternation would count "leadership" once for leader and leadership.
            hits = searched.take(from_numpy(rows))
            found[rows] += sum(occurrences(hits, pattern) for pattern in some)
        else:
            found[rows] = 1
    return found


def searched_form(signal: Signal, texts: Texts) -> pa.Array:
    return texts.bounded if signal.match == "word" else texts.written


def term_patterns(signal: Signal) -> list[str]:
    forms = searched_form(signal, Texts(from_texts(signal.terms))).to_pylist()
    return [_pattern(form, signal.match) for form in forms]


def _pattern(term: str, match: str) -> str:
    literal = re.sub(r"[\\.+*?()|\[\]{}^$]", r"\\\g<0>", term)
    if match == "substring":
        return literal
    # An end that is punctuation, as in "ms.", is a boundary already.
    before, after = (r"\b" if re.match(r"\w", end, re.ASCII) else "" for end in (term[:1], term[-1:]))
    return before + literal + after
