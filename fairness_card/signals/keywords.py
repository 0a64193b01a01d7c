"""The `keywords` signal."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fairness_card.signals.patterns import occurs
from fairness_card.signals.signal import Signal
from fairness_card.signals.texts import Texts
from fairness_card.tables.arrays import from_numpy, from_texts, integers
from fairness_card.tables.cells import Integers

_TERMS_AT_ONCE = 200  # more could outgrow the memory that RE2 gives one pattern


def keywords(signal: Signal, texts: Texts) -> Integers:
    searched, patterns = searched_form(signal, texts), term_patterns(signal)
    found = np.zeros(len(searched), np.int64)
    for start in range(0, len(patterns), _TERMS_AT_ONCE):
        some = patterns[start : start + _TERMS_AT_ONCE]
        rows = np.flatnonzero(occurs(searched, "|".join(some)))
        if signal.count:
            # Term by term: one alternation would count "leadership" once for leader and leadership.
            hits = searched.take(from_numpy(rows))
            found[rows] += sum(occurrences(hits, pattern) for pattern in some)
        else:
            found[rows] = 1
    return found


def occurrences(texts: pa.Array, pattern: str) -> Integers:
    return integers(pc.count_substring_regex(texts, pattern, ignore_case=True))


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
