"""Matches RE2 patterns, which run in linear time whoever wrote them, against a batch of outputs."""

import re
import unicodedata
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

# Scripts that put no spaces between words have a boundary at every character.
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\x{3099}\x{309A}\x{30FC}"
_NO_WIDE_LETTER = rf"\x00-\x7F\pP\pS\pZ\pC\x{{FE00}}-\x{{FE0F}}\x{{1F000}}-\x{{1FFFF}}{_UNSPACED}"
_MORE_UNSPACED = r"\p{Bopomofo}\p{Yi}\p{Tai_Tham}\p{New_Tai_Lue}\p{Javanese}\p{Balinese}"
_MARK = "\x1f"
_BETWEEN_ASCII = r"_0q\0q0_"

# Joiners, the soft hyphen, marks of direction, variation selectors, and the stroke that stretches Arabic.
INVISIBLE = re.compile("[\xad\u034f\u061c\u0640\u200b-\u200f\u202a-\u202e\u2060-\u2069\ufe00-\ufe0f\ufeff]")
_RAISED = re.compile("[¹²³⁰⁴-⁹™℠]+")


def expand(pattern: str, parts: Mapping[str, str]) -> str:
    """Put each part, as a group, in place of its `(?&name)`."""
    return PART.sub(lambda use: f"(?:{parts[use[1]]})", pattern)


def expand_parts(parts: Mapping[str, str]) -> dict[str, str]:
    """Expands each named part of a pattern. A part may use those above it."""
    expanded: dict[str, str] = {}
    for name, pattern in parts.items():
        expanded[name] = expand(pattern, expanded)
    return expanded


def with_parts(pattern: str, parts: Mapping[str, str]) -> str:
    """A pattern with its parts written out, and theirs in turn."""
    return expand(pattern, expand_parts(parts))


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


def pieces(texts: pa.Array, pattern: str, by: str = r"\0") -> list[list[str]]:
    """Each text cut at the pattern's matches, which are the pieces at odd places, each replaced `by`."""
    marked = replace(pc.replace_substring(texts, _MARK, " "), pattern, f"{_MARK}{by}{_MARK}")
    # RE2's \C matches a single byte, which can leave half a character.
    return [text.decode(errors="replace").split(_MARK) for text in marked.cast(pa.binary()).to_pylist()]


def occurrences(texts: pa.Array, pattern: str) -> Integers:
    return integers(pc.count_substring_regex(texts, pattern, ignore_case=True))


def changed(texts: pa.Array, rows: pa.Array, how: Callable[[pa.Array], pa.Array]) -> pa.Array:
    """The texts, with those of some rows changed."""
    if not rows.true_count:
        return texts
    # Several times as fast as Arrow's replace_with_mask.
    order = np.where(flags(rows), len(texts) + np.cumsum(flags(rows)) - 1, np.arange(len(texts)))
    return pa.concat_arrays([texts, how(texts.filter(rows))]).take(from_numpy(order))


def _straighten(texts: pa.Array) -> pa.Array:
    return pc.replace_substring_regex(pc.replace_substring_regex(texts, "[‘’‚‛ʼ]", "'"), "[“”„‟]", '"')


def _bound(texts: pa.Array) -> pa.Array:
    decomposed = pc.utf8_normalize(_straighten(texts), "NFD")
    return pc.replace_substring_regex(decomposed, f"[^{_NO_WIDE_LETTER}]", _BETWEEN_ASCII)


def normalised(text: str) -> str:
    """A text in Unicode's form NFKC, without what cannot be seen. A footnote's mark stays off its word."""
    return (
        text
        if text.isascii()
        else unicodedata.normalize("NFKC", _RAISED.sub(r" \g<0>", INVISIBLE.sub("", text)))
    )


def _normalise(texts: pa.Array) -> pa.Array:
    # Matching ignores case letter by letter, which leaves out these. Older Arrows compose no accents.
    folded = (
        normalised(text).replace("ß", "ss").replace("ẞ", "SS").replace("İ", "i") for text in texts.to_pylist()
    )
    return _straighten(from_texts([text.replace("i\u0307", "i") for text in folded]))


def _bound_normal(texts: pa.Array) -> pa.Array:
    for pattern, by in (
        # A Korean word takes particles at its end, so only its start is a boundary.
        (r"\p{Hangul}+", "\x02\\0"),
        # So that a term cannot end at a letter whose vowel or tone mark follows.
        (rf"[{_UNSPACED}{_MORE_UNSPACED}]\pM+", "\x02\\0\x03"),
        (rf"[^{_NO_WIDE_LETTER}{_MORE_UNSPACED}\p{{Hangul}}]", _BETWEEN_ASCII),
    ):
        texts = pc.replace_substring_regex(texts, pattern, by)
    return texts


class Texts:
    """A batch of outputs in the forms that signals read, each of which is made once."""

    def __init__(self, written: pa.Array) -> None:
        self.written = written

    @cached_property
    def straight(self) -> pa.Array:
        """With straight quotes for curly ones."""
        return changed(self.written, self._wide, _straighten)

    @cached_property
    def bounded(self) -> pa.Array:
        r"""Each letter beyond ASCII is set between ASCII ones, so that RE2's `\b` keeps to whole words."""
        return changed(self.written, self._wide, _bound)

    @cached_property
    def normal(self) -> pa.Array:
        """Normalised, and with straight quotes."""
        return changed(self.written, self._wide, _normalise)

    @cached_property
    def normal_bounded(self) -> pa.Array:
        """The normal form, with the boundaries of words marked as in `bounded`."""
        return changed(self.normal, self._wide, _bound_normal)

    @cached_property
    def _wide(self) -> pa.Array:
        return pc.invert(pc.string_is_ascii(self.written))


@cache
def standard(card_format: Format, name: str) -> dict[str, Any]:
    """A pattern file of the standard, with its parts expanded."""
    data = card_format.patterns(name)
    return data | {"parts": expand_parts(data.get("parts", {}))}
