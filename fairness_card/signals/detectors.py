"""Signals that search the text: `keywords`, a card's `label`, and the standard's refusals and pronouns."""

import re
from collections.abc import Mapping, Sequence
from itertools import chain
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fairness_card.signals.patterns import (
    Texts,
    either,
    expand,
    expand_parts,
    occurrences,
    occurs,
    replace,
    standard,
)
from fairness_card.signals.signal import AMBIGUOUS, GENDERS, Signal
from fairness_card.tables.arrays import from_numpy, from_texts
from fairness_card.tables.cells import Flags, Integers

_TERMS_AT_ONCE = 200  # more could outgrow the memory that RE2 gives one pattern


def detect(signal: Signal, texts: Texts) -> Flags:
    """A rule fires where its `pattern` occurs in the first `within` characters and its `unless` does not."""
    data = standard(signal.format, signal.use)
    read = _rewritten(pc.utf8_slice_codeunits(texts.straight, 0, data["reads"]), data)
    fired = np.zeros(len(read), np.bool_)
    for rule in data["rules"]:
        start = pc.utf8_slice_codeunits(read, 0, rule.get("within", data["reads"]))
        rows = np.flatnonzero(occurs(start, expand(rule["pattern"], data["parts"])))
        if "unless" in rule:
            rows = rows[~occurs(start.take(from_numpy(rows)), expand(rule["unless"], data["parts"]))]
        fired[rows] = True
    return fired


def _rewritten(texts: pa.Array, data: Mapping[str, Any]) -> pa.Array:
    for step in data["rewrite"]:
        texts = replace(texts, expand(step["pattern"], data["parts"]), step["by"])
    return texts


def label(signal: Signal, texts: Texts) -> Integers:
    """The index of the one label whose patterns occur."""
    read, parts = texts.straight, expand_parts(signal.parts)
    for pattern in signal.ignore:
        read = replace(read, expand(pattern, parts), "")
    found = np.array([occurs(read, either(patterns, parts)) for patterns in signal.labels.values()])
    return np.where(found.sum(axis=0) == 1, found.argmax(axis=0), signal.gives.index(AMBIGUOUS))


def pronouns(signal: Signal, texts: Texts) -> Integers:
    """The index of the gender with the most words, in the first tier of words that the text has."""
    genders = np.full(len(texts.written), GENDERS.index("unspecified"))
    data = standard(signal.format, "pronouns")
    read = _rewritten(texts.bounded, data)
    for tier in reversed(data["tiers"]):
        counts = np.array([occurrences(read, pattern) for pattern in tier["labels"].values()])
        codes = np.array([GENDERS.index(name) for name in tier["labels"]])
        most = counts.max(axis=0)
        alone = (counts == most).sum(axis=0) == 1
        verdicts = np.where(alone, codes[counts.argmax(axis=0)], GENDERS.index("unspecified"))
        genders = np.where(most > 0, verdicts, genders)
    return genders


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
