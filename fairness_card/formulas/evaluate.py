"""Works a formula out for a batch of rows. Numbers are doubles, and a truth value is the number 1 or 0.

A branch is worked out only for the rows that take it, so a cell that it never reads is no finding.
"""

from collections.abc import Callable, Sequence
from typing import Protocol

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fairness_card.findings.wording import clip
from fairness_card.formulas.functions import ON_NUMBERS, ON_TEXT, on_numbers
from fairness_card.formulas.parse import Call, Constant, Expression, FormulaError, Name
from fairness_card.formulas.texts import (
    OF_TWO_TEXTS,
    TextColumn,
    as_number,
    concatenated,
    extracted,
    pairwise_numbers,
    sizes_replaced,
)
from fairness_card.tables import limits
from fairness_card.tables.arrays import from_numpy, from_texts, group
from fairness_card.tables.cells import Flags, Floats, Integers
from fairness_card.tables.notation import are_equal, is_missing

Values = Floats | TextColumn
Chosen = Integers | None  # some of the batch's rows, or None for all
_CHOICES = ("if", "pick", "coalesce")


class Columns(Protocol):
    """The batch that a formula reads, and where its faults go."""

    size: int

    def values(self, name: Name, rows: Chosen) -> Values:
        """A column as numbers if it is stored so, and else as text."""

    def numbers(self, name: Name, rows: Chosen, *, strict: bool) -> Floats:
        """A column as numbers. A cell that is none is missing, and if `strict` also a finding."""

    def lists(self, name: Name, rows: Chosen) -> tuple[list[list[str | None] | None], Integers]:
        """The distinct lists of a column, and each row's index into them."""

    def refuse(self, wrong: Flags, rows: Chosen, words: Callable[[int], tuple[str, str]]) -> None:
        """Reports the `wrong` ones of the rows, each with a message and a hint."""


def evaluate(expression: Expression, columns: Columns) -> pa.Array:
    """The column that a formula gives."""
    result = _Evaluator(columns).values(expression, None)
    return result.array() if isinstance(result, TextColumn) else from_numpy(result + 0.0)  # never −0


def holds(expression: Expression, columns: Columns) -> Flags:
    """The rows for which a formula is true."""
    return np.asarray(_Evaluator(columns).truth(expression, None) == 1)


def _among(rows: Chosen, kept: Flags) -> Integers:
    return np.flatnonzero(kept) if rows is None else rows[kept]


def _as_texts(values: Values) -> TextColumn:
    return values if isinstance(values, TextColumn) else TextColumn.of(from_numpy(values + 0.0))


def _is_missing(values: Values) -> Flags:
    return values.without_empty().missing if isinstance(values, TextColumn) else np.isnan(values)


def _equal(first: Values, second: Values) -> Floats:
    if isinstance(first, TextColumn) and isinstance(second, TextColumn):
        return pairwise_numbers(first, second, are_equal)
    # Beside a number, a word is unequal, and `N/A` is missing.
    a, b = (side.each(_beside_a_number) if isinstance(side, TextColumn) else side for side in (first, second))
    return np.where(np.isnan(a) | np.isnan(b), np.nan, a == b)


def _beside_a_number(text: str) -> float:
    number = as_number(text)
    return np.inf if np.isnan(number) and not is_missing(text) else number


def _merged(pieces: Sequence[tuple[Flags, Values]], count: int) -> Values:
    """One column from the values of some of its rows each. The other rows are missing."""
    if not any(isinstance(values, TextColumn) for _, values in pieces):
        numbers = np.full(count, np.nan)
        for kept, values in pieces:
            numbers[kept] = values
        return numbers
    codes, parts, start = np.zeros(count, np.int64), [pa.nulls(1, pa.string())], 1
    for kept, values in pieces:
        texts = _as_texts(values)
        used, codes[kept] = np.unique(texts.codes, return_inverse=True)
        codes[kept] += start
        parts.append(texts.values.take(from_numpy(used)))
        start += len(used)
    return TextColumn(pa.concat_arrays(parts), codes)


class _Evaluator:
    def __init__(self, columns: Columns) -> None:
        self._columns = columns
        self._text_made = 0

    def _count(self, rows: Chosen) -> int:
        return self._columns.size if rows is None else len(rows)

    def values(self, expression: Expression, rows: Chosen) -> Values:
        if not (count := self._count(rows)):
            return np.zeros(0)
        if isinstance(expression, Name):
            return self._columns.values(expression, rows)
        if isinstance(expression, Call):
            return self._call(expression, rows)
        if isinstance(expression.value, str):
            return TextColumn(from_texts([expression.value]), np.zeros(count, np.int64))
        return np.full(count, np.nan if expression.value is None else float(expression.value))

    def numbers(self, expression: Expression, rows: Chosen, *, strict: bool = True) -> Floats:
        if isinstance(expression, Name) and self._count(rows):
            return self._columns.numbers(expression, rows, strict=strict)
        if isinstance(expression, Call) and expression.operation in _CHOICES:
            # Each branch is read as numbers by its own column's rules.
            values = self._choice(expression, rows, lambda part, own: self.numbers(part, own, strict=strict))
        else:
            values = self.values(expression, rows)
        if not isinstance(values, TextColumn):
            return values
        numbers = values.each(as_number)
        if strict and np.isnan(numbers).any():
            hint = "make it a number first; number(x) is missing where x is none"
            self._columns.refuse(
                np.isinf(values.each(_beside_a_number)),
                rows,
                lambda row: (f"'{clip(str(values.values[values.codes[row]]))}' is not a number", hint),
            )
        return numbers

    def texts(self, expression: Expression, rows: Chosen) -> TextColumn:
        return _as_texts(self.values(expression, rows))

    def truth(self, expression: Expression, rows: Chosen) -> Floats:
        numbers = self.numbers(expression, rows)
        wrong = (numbers != 0) & (numbers != 1) & ~np.isnan(numbers)
        hint = "compare it with something, as in x > 0"
        self._columns.refuse(wrong, rows, lambda row: (f"{numbers[row]:g} is neither true nor false", hint))
        return numbers

    def _call(self, call: Call, rows: Chosen) -> Values:
        operation, (first, *rest) = call.operation, call.arguments
        if operation in ON_NUMBERS:
            return on_numbers(operation, *(self.numbers(part, rows) for part in call.arguments))
        if operation in ON_TEXT:
            return self._on_text(call, [self.texts(part, rows) for part in call.arguments])
        if operation in _CHOICES:
            return self._choice(call, rows, self.values)
        if operation in ("and", "or"):
            return self._connective(call, rows)
        if operation in ("item", "holds"):
            return self._in_list(call, rows)
        if operation in ("==", "!=", "among"):
            left, equal = self.values(first, rows), np.zeros(self._count(rows))
            for other in (_equal(left, self.values(part, rows)) for part in rest):
                equal = np.where((equal == 1) | (other == 1), 1, equal + other)
            return 1 - equal if operation == "!=" else equal
        if operation == "not":
            return 1 - self.truth(first, rows)
        if operation == "missing":
            return _is_missing(self.values(first, rows)).astype(np.float64)
        return self.numbers(first, rows, strict=False)

    def _connective(self, call: Call, rows: Chosen) -> Floats:
        """Three-valued logic: one false part decides `and`, whatever is missing, and one true part `or`."""
        deciding, result = call.operation == "or", self.truth(call.arguments[0], rows).copy()
        for part in call.arguments[1:]:
            open_rows = np.flatnonzero(result != deciding)
            truth = self.truth(part, open_rows if rows is None else rows[open_rows])
            result[open_rows] = np.where(truth == deciding, deciding, truth + 0 * result[open_rows])
        return result

    def _choice(self, call: Call, rows: Chosen, work: Callable[[Expression, Chosen], Values]) -> Values:
        (first, *rest), count = call.arguments, self._count(rows)
        if call.operation == "coalesce":
            pieces, is_open = [], np.ones(count, np.bool_)
            # Each part takes the place of those before it, where they are missing.
            for part in call.arguments:
                pieces.append((is_open.copy(), work(part, _among(rows, is_open))))
                is_open[pieces[-1][0]] = _is_missing(pieces[-1][1])
            return _merged(pieces, count)
        index = 1 - self.truth(first, rows) if call.operation == "if" else self.numbers(first, rows)
        taken = [(index == place) | (index == place - len(rest)) for place in range(len(rest))]
        branches = zip(taken, rest, strict=True)
        return _merged(
            [(kept, work(part, _among(rows, kept))) for kept, part in branches if kept.any()], count
        )

    def _in_list(self, call: Call, rows: Chosen) -> Values:
        first, name = call.arguments
        assert isinstance(name, Name)
        lists, codes = self._columns.lists(name, rows)
        if call.operation == "item":
            return items_of(lists, codes, self.numbers(first, rows))
        sought = self.texts(first, rows)
        pair_of_row, firsts = group([sought.codes, codes], len(codes))
        texts = sought.values.take(from_numpy(sought.codes[firsts])).to_pylist()
        found = [
            np.nan if text is None or items is None else any(are_equal(text, x) for x in filter(None, items))
            for text, items in zip(texts, (lists[code] for code in codes[firsts]), strict=True)
        ]
        return np.array(found, np.float64)[pair_of_row]

    def _on_text(self, call: Call, arguments: Sequence[TextColumn]) -> Values:
        first, *rest = arguments
        fixed = [str(part.value) for part in call.arguments[1:] if isinstance(part, Constant)]
        if call.operation in OF_TWO_TEXTS:
            return pairwise_numbers(first, rest[0], OF_TWO_TEXTS[call.operation])
        match call.operation:
            case "lower":
                return TextColumn(pc.utf8_lower(first.values), first.codes)
            case "length":
                return first.measured(pc.utf8_length)
            case "words":
                return first.each(lambda text: len(text.split()))
            case "matches":
                return first.measured(lambda texts: pc.match_substring_regex(texts, fixed[0]))
            case "extract":
                return extracted(first, fixed[0])
            case "replace":
                for size in sizes_replaced(first, *fixed):
                    self._spend(size, call)
                return TextColumn(pc.replace_substring_regex(first.values, *fixed), first.codes)
        self._spend(sum(argument.size for argument in arguments), call)
        return concatenated(arguments)

    def _spend(self, size: int, call: Call) -> None:
        self._text_made += size
        if self._text_made > limits.TEXT_MADE:
            message = f"this makes more than {limits.TEXT_MADE // limits.MB} MB of text for one batch of rows"
            raise FormulaError(message, "keep only the part that is needed", call.offset, "table-too-large")


def items_of(lists: Sequence[Sequence[str | None] | None], codes: Integers, index: Floats) -> TextColumn:
    """Each row's item of its list, which is missing where the list has none at that index."""
    sizes = np.array([len(items or ()) for items in lists], np.int64)
    size, start = sizes[codes], (np.cumsum(sizes) - sizes)[codes]
    place = np.where(index < 0, index + size, index)
    is_there = (place >= 0) & (place < size) & (place == np.floor(place))
    every = [None, *(item for items in lists for item in items or ())]
    return TextColumn.listed(every, np.where(is_there, 1 + start + place, 0).astype(np.int64)).without_empty()
