"""Columns of text in a formula, and the functions on them. Each distinct text is looked at once."""

import json
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fairness_card.tables.arrays import (
    EMPTY,
    encode,
    flags,
    from_flags,
    from_numpy,
    from_texts,
    group,
    integers,
)
from fairness_card.tables.cells import Flags, Floats, Integers
from fairness_card.tables.column_mapping import with_named_groups
from fairness_card.tables.notation import number_in

_ITEM = re.compile(r"""'((?:\\.|[^'\\])*+)'|"((?:\\.|[^"\\])*+)"|([^\s,\[\]]+)""")
_NULL = pa.nulls(1, pa.string())[0]


@dataclass(frozen=True)
class TextColumn:
    """A text for each row, as an index into `values`, among which a missing one is null."""

    values: pa.Array
    codes: Integers

    @staticmethod
    def of(array: pa.Array, *, keep_empty: bool = False) -> "TextColumn":
        if keep_empty and pa.types.is_dictionary(array.type) and not array.null_count:
            return TextColumn(array.dictionary, integers(array.indices))
        column = encode(array, continuous=True)
        return TextColumn(column.values, column.codes).without_empty()

    @staticmethod
    def listed(texts: Sequence[str | None], codes: Integers) -> "TextColumn":
        absent = from_flags(np.array([text is None for text in texts], np.bool_))
        return TextColumn(pc.if_else(absent, _NULL, from_texts([text or "" for text in texts])), codes)

    def without_empty(self) -> "TextColumn":
        is_empty = pc.equal(pc.utf8_trim_whitespace(self.values), EMPTY)
        return TextColumn(pc.if_else(is_empty, _NULL, self.values), self.codes)

    @property
    def missing(self) -> Flags:
        return flags(self.values.is_null())[self.codes]

    @property
    def size(self) -> int:
        """The bytes of all rows' texts."""
        return int(integers(pc.binary_length(self.values.fill_null(EMPTY)))[self.codes].sum())

    def array(self) -> pa.Array:
        return pa.DictionaryArray.from_arrays(from_numpy(self.codes), self.values)

    def measured(self, measure: Callable[[pa.Array], pa.Array]) -> Floats:
        """A number or a truth value for each row's text."""
        numbers = integers(measure(self.values.fill_null(EMPTY))).astype(np.float64)
        return np.where(flags(self.values.is_null()), np.nan, numbers)[self.codes]

    def each(self, work: Callable[[str], float]) -> Floats:
        found = [np.nan if text is None else work(text) for text in self.values.to_pylist()]
        return np.array(found, np.float64)[self.codes]


def pairwise_numbers(first: TextColumn, second: TextColumn, work: Callable[[str, str], float]) -> Floats:
    """A number for each row's two texts, which is missing where either is."""
    if len(second.values) == 1 and (only := second.values[0].as_py()) is not None:
        return first.each(lambda text: work(text, only))
    pair_of_row, rows = group([first.codes, second.codes], len(first.codes))
    sides = (side.values.take(from_numpy(side.codes[rows])).to_pylist() for side in (first, second))
    found = [np.nan if a is None or b is None else work(a, b) for a, b in zip(*sides, strict=True)]
    return np.array(found, np.float64)[pair_of_row]


def as_number(text: str) -> float:
    number = number_in(text)
    return np.nan if number is None else float(number)


def list_in(text: str) -> list[str | None] | None:
    """The items of a list that a cell holds, as JSON or Python writes one; None for any other text."""
    if not (text := text.strip()).startswith("[") or not text.endswith("]"):
        return None
    try:
        items: list[Any] = json.loads(text, parse_float=str, parse_int=str)
    except (ValueError, RecursionError):
        items = [None if word == "None" else a or b or word for a, b, word in _ITEM.findall(text)]
    return [item if item is None or isinstance(item, str) else json.dumps(item) for item in items]


def _position(text: str, part: str) -> float:
    found = text.casefold().find(part.casefold())
    return np.nan if found < 0 else found


def word_errors(reference: str, heard: str) -> int:
    """The edit distance between two texts' words, by Myers's bit-parallel algorithm."""
    words, places = reference.split(), dict[str, int]()
    for index, word in enumerate(words):
        places[word] = places.get(word, 0) | 1 << index
    every = (1 << len(words)) - 1
    up, down = every, 0
    for word in heard.split():
        same = places.get(word, 0) | down
        same |= ((same & up) + up) ^ up
        rises, falls = (down | ~(same | up)) << 1 | 1, (same & up) << 1
        up, down = (falls | ~(same | rises)) & every, same & rises & every
    return len(heard.split()) + up.bit_count() - down.bit_count()


OF_TWO_TEXTS: dict[str, Callable[[str, str], float]] = {
    "contains": lambda text, part: part.casefold() in text.casefold(),
    "position": _position,
    "word_errors": word_errors,
}


def extracted(texts: TextColumn, pattern: str) -> TextColumn:
    (found,) = pc.extract_regex(texts.values, with_named_groups(pattern)).flatten()
    return TextColumn(found, texts.codes).without_empty()


def sizes_replaced(texts: TextColumn, pattern: str, new: str) -> Iterator[int]:
    """The most bytes that replacing can make, for a few texts at a time, so that a caller can stop early."""
    for start in range(0, len(texts.values), 1000):
        some = texts.values.slice(start, 1000).fill_null(EMPTY)
        size, matches = (
            int(integers(x).sum()) for x in (pc.binary_length(some), pc.count_substring_regex(some, pattern))
        )
        # Every match may bring the new text, and every group in that a copy of the match.
        yield size * (1 + new.count("\\")) + matches * len(new.encode())


def concatenated(pieces: Sequence[TextColumn]) -> TextColumn:
    codes, rows = group([piece.codes for piece in pieces], len(pieces[0].codes))
    columns = [piece.values.take(from_numpy(piece.codes[rows])) for piece in pieces]
    return TextColumn(pc.binary_join_element_wise(*columns, EMPTY), codes)
