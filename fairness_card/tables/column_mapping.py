"""A column's `extract`, `scale` and `labels`, and one code for each label however it is spelt."""

import re
import unicodedata
from collections.abc import Iterable, Mapping

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fairness_card.card.labels import Spellings, fold
from fairness_card.card.views import Column
from fairness_card.findings import Problem
from fairness_card.findings.wording import clip
from fairness_card.tables.arrays import EMPTY, Encoded, first_rows, flags, from_texts, integers
from fairness_card.tables.cells import Integers
from fairness_card.tables.problem_log import ProblemLog, table_problem

# Arrow wants groups named. Quoted runs, escapes and classes are matched only to be stepped over.
_TOKEN = re.compile(r"\\Q.*?(?:\\E|\Z)|\\.|\[\^?\]?(?:\[:\w++:\]|\\.|[^\]\\])*+\]?|(\((?!\?))", re.DOTALL)
# A word such as `true` gets the sign too, and so is no number, since it could mean 1% or 100%.
_WITHOUT_SIGN = r"(?i)^([^%％]*\p{Nd}[^%％]*?|\s*(?:true|false|yes|no))\s*$"


class Renamer:
    """A column's `labels`."""

    def __init__(self, renames: Mapping[str, str]) -> None:
        self._renames, self._spellings = renames, Spellings(renames)

    def __call__(self, text: str) -> str | None:
        found = self._spellings.find(text) if self._renames else None
        return None if found is None else self._renames[found]


class Labeller:
    def __init__(self, name: str, renames: Mapping[str, str], declared: Iterable[str]) -> None:
        self._name = name
        self._rename = Renamer(renames)
        self.declared_labels = frozenset([*declared, *renames.values()])  # labels that the card itself names
        self._declared, self._renamed = Spellings(declared), Spellings(renames.values())
        self._code_of: dict[tuple[str] | str, int] = {}  # a label that the card names, or a folded one
        self._index_of: dict[str, int] = {}  # of each spelling, into the three below
        self._codes = np.zeros(0, np.int64)
        self._rows = np.zeros(0, np.int64)
        self._positions = np.zeros(0, np.int64)

    def codes(self, column: Encoded, positions: Integers) -> Integers:
        rows = np.bincount(column.codes, minlength=len(column.values))
        texts = column.values.to_pylist()
        indices = np.array([self._index_of.get(text, -1) for text in texts], np.int64)
        if len(new := np.flatnonzero((indices < 0) & (rows > 0))):
            first = positions[first_rows(column.codes, len(texts))[new]]
            indices[new] = self._learn([texts[index] for index in new.tolist()], first)
        np.add.at(self._rows, indices, rows)
        return self._codes[indices].take(column.codes)

    def _learn(self, texts: list[str], positions: Integers) -> list[int]:
        if (needed := len(self._index_of) + len(texts)) > len(self._codes):
            more = np.zeros(2 * needed - len(self._codes), np.int64)
            self._codes, self._rows, self._positions = (
                np.concatenate([array, more]) for array in (self._codes, self._rows, self._positions)
            )
        indices = [self._index_of.setdefault(text, len(self._index_of)) for text in texts]
        self._codes[indices] = [
            self._code_of.setdefault(self._identity(t), len(self._code_of)) for t in texts
        ]
        self._positions[indices] = positions
        return indices

    def _identity(self, text: str) -> tuple[str] | str:
        if not self.declared_labels:
            return fold(text)
        renamed = self._rename(text.strip())
        label = text.strip() if renamed is None else renamed
        known = self._declared.find(label) or self._renamed.find(label)
        return fold(label) if known is None else (known,)

    def finish(self, log: ProblemLog) -> tuple[str, ...]:
        """Each code's label: the card's spelling, or else the table's most frequent."""
        texts = list(self._index_of)
        codes = self._codes[: len(texts)]
        spelt = np.zeros(len(self._code_of), np.int64)
        spelt[codes] = np.arange(len(texts))
        by_code: dict[int, list[int]] = {}
        for index in np.flatnonzero(np.bincount(codes)[codes] > 1).tolist():
            by_code.setdefault(int(codes[index]), []).append(index)
        for code, indices in by_code.items():
            indices.sort(key=lambda index: (-self._rows[index], len(texts[index]), texts[index]))
            spelt[code] = indices[0]
            self._warn([(texts[index], self._positions[index]) for index in indices], log)
        return tuple(
            identity[0] if isinstance(identity, tuple) else identity and _tidy(texts[index])
            for identity, index in zip(self._code_of, spelt.tolist(), strict=True)
        )

    def _warn(self, spellings: list[tuple[str, int]], log: ProblemLog) -> None:
        usual: dict[str, str] = {}  # values that `labels` merges on purpose fold apart
        for text, position in spellings:
            first = usual.setdefault(fold(text), text)
            if first != text and fold(text):
                message = f"'{clip(text)}' in {self._name} was read as the same label as '{clip(first)}'"
                hint = "spell it one way; if the two do differ, give each its own name under labels"
                log.note(table_problem("table-spellings-merged", message, hint, position), self._name)


def _tidy(text: str) -> str:
    return unicodedata.normalize("NFC", " ".join(text.replace("\ufeff", "").replace("\u200b", "").split()))


def with_named_groups(pattern: str) -> str:
    return _TOKEN.sub(lambda token: f"(?P<g{token.start()}>" if token[1] else token[0], pattern)


def count_groups(pattern: str) -> int:
    return int(pc.extract_regex(from_texts([""]), with_named_groups(pattern)).type.num_fields)


def pattern_fault(pattern: str, groups: int | None) -> tuple[str, str] | None:
    """The message and hint for a pattern that is no RE2, or that has another number of `groups`."""
    try:
        found = count_groups(pattern)
    except (pa.ArrowInvalid, UnicodeError):
        message = f"{clip(pattern)} is not a regular expression that can run in linear time"
        return message, "check its brackets; look-ahead, look-behind and back-references are not allowed"
    if groups in (None, found):
        return None
    message = f"{clip(pattern)} has {found} groups, and extract needs exactly one"
    return message, "put (...) around the part to keep, and write any other group as (?:...)"


def check_pattern(name: str, column: Column, log: ProblemLog) -> bool:
    if fault := column.extract is not None and pattern_fault(column.extract, 1):
        log.add(table_problem("table-extract", *fault, None, ("columns", name, "extract")), name)
    return not fault


def extract(name: str, pattern: str, column: Encoded, positions: Integers, log: ProblemLog) -> Encoded:
    """An empty cell stays empty; any other must match."""
    (found,) = pc.extract_regex(column.values, with_named_groups(pattern)).flatten()
    filled = integers(pc.binary_length(pc.utf8_trim_whitespace(column.values))) > 0

    def describe(row: int) -> Problem:
        message = f"{clip(pattern)} finds nothing for {name} in '{clip(column.text(row))}'"
        return table_problem("table-extract", message, "widen the pattern, or fix the cell", positions[row])

    log.add_rows((flags(found.is_null()) & filled)[column.codes], describe, name)
    distinct = pc.dictionary_encode(found.fill_null(EMPTY))
    return Encoded(distinct.dictionary, integers(distinct.indices)[column.codes])


def as_percentages(column: Encoded) -> Encoded:
    """Gives each number the % sign that the file leaves out, so that its written digits are kept."""
    signed = pc.replace_substring_regex(column.values, _WITHOUT_SIGN, r"\1%")
    distinct = pc.dictionary_encode(signed)
    return Encoded(distinct.dictionary, integers(distinct.indices)[column.codes])
