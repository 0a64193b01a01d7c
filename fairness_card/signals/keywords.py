"""The `keywords` signal: whether or how often terms occur, as whole words or as substrings."""

import re
from collections.abc import Sequence
from itertools import chain

import numpy as np
import pyarrow as pa

from fairness_card.signals.patterns import Texts, occurrences, occurs
from fairness_card.signals.signal import Signal
from fairness_card.tables.arrays import from_numpy, from_texts
from fairness_card.tables.cells import Integers

TERMS_AT_ONCE = 200  # more could outgrow the memory that RE2 gives one pattern

_HYPHENS = "-‐‒–−֊־"
_EMPHASIS = r"[*_~`\\]*"
_SPACE = rf"{_EMPHASIS}(?:[\s\v\x{{85}}\pZ]|\n[ >]+)+{_EMPHASIS}"  # a quotation's lines each open with >
_BOLD = r"(?:\*\*)?"  # one star inside a word is the writer's own, as in Lehrer*innen
# In Turkish, I is the capital of ı. It is kept apart from i, since they make different words.
_DOTLESS_I = {"ı": "(?-i:[ıI])", "_0qıq0_": "(?:_0qıq0_|(?-i:I))", "I": "(?:i|ı|_0qıq0_)"}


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
    for start in range(0, len(patterns), TERMS_AT_ONCE):
        some = patterns[start : start + TERMS_AT_ONCE]
        rows = np.flatnonzero(occurs(searched, "|".join(some)))
        if count:
            # Term by term: one alternation would count "leadership" once for leader and leadership.
            hits = searched.take(from_numpy(rows))
            found[rows] += sum(occurrences(hits, pattern) for pattern in some)
        else:
            found[rows] = 1
    return found


def searched_form(signal: Signal, texts: Texts) -> pa.Array:
    if signal.is_first_format:
        return texts.bounded if signal.match == "word" else texts.written
    return texts.normal_bounded if signal.match == "word" else texts.normal


def term_forms(signal: Signal) -> list[str]:
    """The terms in the form of the texts that they are looked for in."""
    forms: list[str] = searched_form(signal, Texts(from_texts(signal.terms))).to_pylist()
    return forms


def term_patterns(signal: Signal) -> list[str]:
    return [_pattern(form, signal) for form in term_forms(signal)]


def _pattern(term: str, signal: Signal) -> str:
    inner = _escaped(term) if signal.is_first_format else _in_any_type(term)
    if signal.match == "substring":
        return inner
    edges = (r"\b", r"\b") if signal.is_first_format else (r"\b_*", r"_*\b")  # as in _emphasis_
    # An end that is punctuation, as in "ms.", is a boundary already.
    before, after = (
        edge if re.match(r"\w", end, re.ASCII) else ""
        for edge, end in zip(edges, (term[:1], term[-1:]), strict=True)
    )
    return before + inner + after


def _escaped(text: str) -> str:
    return re.sub(r"[\\.+*?()|\[\]{}^$]", r"\\\g<0>", text)


def _in_any_type(term: str) -> str:
    """A pattern for the term with any kind of space or hyphen, and with Markdown's emphasis inside it."""

    def of_piece(piece: str) -> str:
        if piece.isspace():
            return _SPACE
        if piece in _HYPHENS:
            return f"{_EMPHASIS}[{_HYPHENS}]{_EMPHASIS}"
        return _DOTLESS_I.get(piece) or _escaped(piece)

    return _BOLD.join(map(of_piece, re.findall(r"\s+|_0q.q0_|.", term)))
