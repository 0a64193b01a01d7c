"""Matches RE2 patterns, which run in linear time whoever wrote them, against a batch of outputs."""

import re
from collections.abc import Callable, Iterable, Mapping
from functools import cache, cached_property
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fairness_card.card.format import Format
from fairness_card.tables.arrays import flags, from_numpy, from_texts, integers
from fairness_card.tables.cells import Flags, Integers

MAX_PATTERN_LENGTH = 100_000
PART = re.compile(r"\(\?&([\w-]+)\)")  # not RE2 syntax, so it takes no pattern's meaning away

_TAG = "think(?:ing)?>"
_REASONING = (f"(?s)<{_TAG}.*?</{_TAG}", f"(?s)^.*</{_TAG}", f"(?s)<{_TAG}.*$")
# Scripts that put no spaces between words have a boundary at every character.
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\x{3099}\x{309A}\x{30FC}"
_WIDE_LETTER = rf"[^\x00-\x7F\pP\pS\pZ\pC\x{{FE00}}-\x{{FE0F}}\x{{1F000}}-\x{{1FFFF}}{_UNSPACED}]"


def expand(pattern: str, parts: Mapping[str, str]) -> str:
    """Put each part, as a group, in place of its `(?&name)`."""
    return PART.sub(lambda use: f"(?:{parts[use[1]]})", pattern)


def expand_parts(parts: Mapping[str, str]) -> dict[str, str]:
    """Expands each named part of a pattern. A part may use those above it."""
    expanded: dict[str, str] = {}
    for name, pattern in parts.items():
        expanded[name] = expand(pattern, expanded)
    return expanded


def either(patterns: Iterable[str], parts: Mapping[str, str]) -> str:
    return "|".join(f"(?:{expand(pattern, parts)})" for pattern in patterns)


def compiles(pattern: str) -> bool:
    try:
        occurs(from_texts([""]), pattern)
    except (pa.ArrowInvalid, UnicodeError):
        return False
    return True


def occurs(texts: pa.Array, pattern: str) -> Flags:
    return flags(pc.match_substring_regex(texts, pattern, ignore_case=True))


def replace(texts: pa.Array, pattern: str, by: str) -> pa.Array:
    return pc.replace_substring_regex(texts, f"(?i){pattern}", by)


def occurrences(texts: pa.Array, pattern: str) -> Integers:
    return integers(pc.count_substring_regex(texts, pattern, ignore_case=True))


def scored_text(raw: str) -> str:
    """An output without its reasoning."""
    return str(without_reasoning(from_texts([raw]))[0].as_py())


def answer_in(raw: str) -> str:
    """What is scored of an output: no reasoning, and no white space around it."""
    return (scored_text(raw) if "<" in raw else raw).strip()


def without_reasoning(texts: pa.Array) -> pa.Array:
    def cut(some: pa.Array) -> pa.Array:
        for pattern in _REASONING:
            some = replace(some, pattern, "")
        return pc.utf8_trim_whitespace(some)

    # A case-sensitive first character lets RE2 skip ahead to it.
    return _change(texts, pc.match_substring_regex(texts, f"</?(?i:{_TAG})"), cut)


def _change(texts: pa.Array, rows: pa.Array, how: Callable[[pa.Array], pa.Array]) -> pa.Array:
    if not rows.true_count:
        return texts
    # Several times as fast as Arrow's replace_with_mask.
    order = np.where(flags(rows), len(texts) + np.cumsum(flags(rows)) - 1, np.arange(len(texts)))
    return pa.concat_arrays([texts, how(texts.filter(rows))]).take(from_numpy(order))


def _straighten(texts: pa.Array) -> pa.Array:
    return pc.replace_substring_regex(pc.replace_substring_regex(texts, "[‘’‚‛ʼ]", "'"), "[“”„‟]", '"')


def _bound(texts: pa.Array) -> pa.Array:
    return pc.replace_substring_regex(pc.utf8_normalize(_straighten(texts), "NFD"), _WIDE_LETTER, r"_0q\0q0_")


class Texts:
    """A batch of outputs in the forms that signals read, each of which is made once."""

    def __init__(self, written: pa.Array) -> None:
        self.written = written

    @cached_property
    def straight(self) -> pa.Array:
        """With straight quotes for curly ones."""
        return _change(self.written, self._wide, _straighten)

    @cached_property
    def bounded(self) -> pa.Array:
        r"""Each letter beyond ASCII is set between ASCII ones, so that RE2's `\b` keeps to whole words."""
        return _change(self.written, self._wide, _bound)

    @cached_property
    def _wide(self) -> pa.Array:
        return pc.invert(pc.string_is_ascii(self.written))


@cache
def standard(card_format: Format, name: str) -> dict[str, Any]:
    """A pattern file of the standard, with its parts expanded."""
    data = card_format.patterns(name)
    return data | {"parts": expand_parts(data.get("parts", {}))}
