"""Reads numbers as people write them, and decides from a whole column what its points and commas mean."""

import re
from collections.abc import Mapping, Sequence
from fractions import Fraction
from functools import lru_cache
from typing import Any, Literal, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from fairness_card.card.edit import key_text
from fairness_card.card.labels import fold
from fairness_card.findings import Problem
from fairness_card.findings.wording import clip
from fairness_card.tables import limits
from fairness_card.tables.arrays import (
    Encoded,
    as_text,
    floats,
    from_numpy,
    group,
)
from fairness_card.tables.cells import Flags, Floats, Integers
from fairness_card.tables.column_mapping import Renamer
from fairness_card.tables.numbers import Numbers, read_plain
from fairness_card.tables.problem_log import ProblemLog, ReadAgainError, line_in_words, table_problem

Kind = Literal["count", "rate", "any"]
Mark = Literal[".", ","]

_MISSING = frozenset(["", "na", "n/a", "nan", "null", "none", "<na>", "#n/a"])
_BOOLEANS = {"true": 1, "yes": 1, "false": 0, "no": 0}
_TIDY = str.maketrans(
    {"−": "-", "\xa0": " ", "\u202f": " ", "\u2009": " ", "’": " ", "'": " ", "\u200b": None}
    | {chr(code + 0xFEE0): chr(code) for code in range(ord("%"), ord("9") + 1)}  # full-width forms
)


def _notation(mark: str, other: str) -> re.Pattern[str]:
    grouped = rf"[1-9]\d{{0,2}}(?:[{other}]\d{{3}})+|[1-9]\d?(?:[{other}]\d\d)+[{other}]\d{{3}}"
    whole = rf"\d*|{grouped}|[1-9]\d{{0,2}}(?: \d{{3}})+"
    return re.compile(
        rf"([-+]?)(?=[{mark}]?\d)({whole})(?:[{mark}](\d*))?(?:e([-+]?\d{{1,3}}))? ?(%)?", re.ASCII
    )


_NOTATIONS = {".": _notation(".", ","), ",": _notation(",", ".")}


def _read(text: str, mark: str) -> tuple[int, int] | None:
    found = _NOTATIONS[mark].fullmatch(text) if len(text) <= limits.DIGITS else None
    if found is None:
        return None
    sign, whole, fraction, exponent, percent = found.groups("")
    decimals = len(fraction) - int(exponent or 0) + (2 if percent else 0)
    if abs(decimals) > limits.DIGITS or len(whole) + int(exponent or 0) > 100:
        return None
    digits = int(sign + re.sub(r"\D", "", whole) + fraction)
    return digits * 10 ** max(0, -decimals), max(0, decimals)


def is_missing(text: str) -> bool:
    return text.strip().lower() in _MISSING


def number_in(text: str) -> Fraction | None:
    """The number that a cell gives by itself, if it gives one."""
    text = text.translate(_TIDY).strip().lower()
    found = (_BOOLEANS[text], 0) if text in _BOOLEANS else _read(text, ".") or _read(text, ",")
    return None if found is None else Fraction(found[0], 10 ** found[1])


def numbers_in(texts: Sequence[str]) -> list[Fraction | None]:
    """The number of each label of one column. If one shows a decimal comma, all are read with it."""
    tidied = [text.translate(_TIDY).strip().lower() for text in texts]
    if not any(_read(text, ",") and not _read(text, ".") for text in tidied if "," in text):
        return list(map(number_in, texts))
    return [Fraction(found[0], 10 ** found[1]) if (found := _read(text, ",")) else None for text in tidied]


def identity(text: str) -> Fraction | str:
    """What a cell is compared by: its number if it is one, so that `true` is 1, and otherwise its label."""
    return fold(text) if (number := number_in(text)) is None else number


def are_equal(first: str, second: str) -> bool:
    label, number = _as_label_and_number(second)
    return fold(first) == label or (number is not None and number == number_in(first))


@lru_cache(maxsize=1)  # a whole column is often compared with one text
def _as_label_and_number(text: str) -> tuple[str, Fraction | None]:
    return fold(text), number_in(text)


def is_other_number(before: str, after: str) -> bool:
    """Whether a number, or a missing value, became another number."""
    old, new = number_in(before), number_in(after)
    return new is not None and old != new and (old is not None or is_missing(before))


class Example(NamedTuple):
    text: str
    position: int


class NumberReader:
    """Reads with one decimal mark, and keeps the first example of each way of writing that it meets.

    Those are `.` and `,` for a number that only that mark explains, `.?` and `,?` for one whose mark may
    part decimals or thousands, and `%` and `bare` for one with and without a percent sign.
    """

    def __init__(self, name: str, kind: Kind, renames: Mapping[str, str], mark: Mark, typed: bool) -> None:
        self.name, self.kind, self.mark = name, kind, mark
        self._rename, self.is_typed = Renamer(renames), typed
        self._quick = not renames
        self.seen: dict[str, Example] = {}

    def read(self, column: Encoded, positions: Integers, log: ProblemLog) -> Numbers:
        """The number of each distinct value."""
        count = len(column.values)
        digits, decimals, done, ways = self._read_quickly(column)
        missing, bad = np.zeros(count, np.bool_), np.zeros(count, np.bool_)
        rest = np.flatnonzero(~done)
        texts = as_text(column.values.take(from_numpy(rest))).to_pylist()
        for index, text in zip(rest.tolist(), texts, strict=True):
            renamed = self._rename(text.strip())
            text = (text if renamed is None else renamed).translate(_TIDY).strip().lower()
            number, written = (None, []) if text in _MISSING else self._read_one(text)
            for way in written:
                if way not in ways:
                    ways[way] = np.zeros(count, np.bool_)
                ways[way][index] = True
            if number is None:
                missing[index], bad[index] = True, text not in _MISSING and not written
                continue
            if abs(number[0]) >= 10**18 and digits.dtype != object:
                digits = digits.astype(object)
            digits[index], decimals[index] = number
        self._remember(ways, column, positions)
        if bad.any():
            log.add_rows(
                bad[column.codes], lambda row: self._bad(column.text(row), positions[row]), self.name
            )
        return Numbers(digits, decimals, missing)

    def plain_doubles(self, texts: pa.Array) -> Floats | None:
        """The quick way, for texts that can show nothing new about the column's notation; else None."""
        is_known = (self.mark == "." and "." in self.seen) or (
            "integer" in self.seen and pc.ascii_is_decimal(texts).true_count == len(texts)
        )
        if not (is_known and "bare" in self.seen):
            return None
        try:
            numbers = floats(texts)
        except pa.ArrowInvalid:
            return None
        return numbers if (abs(numbers) < 1e100).all() else None

    def _read_quickly(self, column: Encoded) -> tuple[NDArray[Any], Integers, Flags, dict[str, Flags]]:
        if self.mark == ".":
            digits, decimals, done = column.plain or read_plain(column.values)
        else:
            texts = pc.replace_substring(as_text(column.values), ".", "?")
            digits, decimals, done = read_plain(pc.replace_substring(texts, ",", "."))
        like_thousands = (decimals == 3) & (abs(digits) >= 1000) & (abs(digits) < 10**6)
        done = done & self._quick & ~(like_thousands & (self.kind == "count"))
        ways = {
            "bare": done & (digits != 0),
            "integer": done & (decimals == 0),
            self.mark: done & (decimals > 0),
        }
        if self.kind == "any" and not (self.is_typed and self.mark == "."):
            ways |= {self.mark: ways[self.mark] & ~like_thousands, self.mark + "?": done & like_thousands}
        return digits * done, decimals * done, done, ways

    def _read_one(self, text: str) -> tuple[tuple[int, int] | None, list[str]]:
        if text in _BOOLEANS:
            return ((_BOOLEANS[text], 0), ["boolean"]) if self.name != "n" else (None, [])
        readings = {mark: number for mark in ".," if (number := _read(text, mark))}
        if not readings:
            return None, []
        ways = ["%"] if "%" in text else ["bare"] if next(iter(readings.values()))[0] else []
        if len(readings) == 1:
            ways += readings
        elif readings["."] != readings[","]:
            ways.append(self._settle("." if "." in text else ",", readings))
        else:
            ways.append("integer")
        return readings.get(self.mark), ways

    def _settle(self, written: str, readings: Mapping[str, tuple[int, int]]) -> str:
        """`1,200`: a rate has no thousands, and a count has no decimals."""
        if self.kind == "rate" or (self.is_typed and written == "."):
            return written
        digits, decimals = readings[written]
        if self.kind == "count" and digits % 10**decimals:
            return "," if written == "." else "."
        return written + "?"

    def _remember(self, ways: Mapping[str, Flags], column: Encoded, positions: Integers) -> None:
        for way, values in ways.items():
            if way not in self.seen and values.any() and (rows := values[column.codes]).any():
                row = int(rows.argmax())
                self.seen[way] = Example(clip(column.text(row).strip()), int(positions[row]))

    def _bad(self, text: str, position: int) -> Problem:
        message = f"'{clip(text)}' in {self.name} is not a number"
        hint = "write a number, or leave the cell empty if the value is missing"
        is_word = re.fullmatch(r"[^\W\d]+(?:[ _-][^\W\d]+)?", text.strip()) and "inf" not in text.lower()
        if self.name == "n":
            hint = "write the number of outputs; if a row is one output, declare rows: samples"
        elif is_word:
            entry = f"{{{key_text(self.name)}: {{labels: {{{key_text(clip(text.strip()))}: 1}}}}}}"
            hint += f"; or give each word the number that it stands for, as in columns: {entry}"
        return table_problem("table-not-a-number", message, hint, position)


def restart_on_commas(readers: Mapping[str, NumberReader], marks: dict[str, Mark]) -> None:
    """Stops a pass as soon as a column shows decimal commas, and notes them in `marks` for the next."""
    if any(reader.mark != _plain_mark(reader) == "," for reader in readers.values()):
        marks |= {key: "," if _plain_mark(each) == "," else each.mark for key, each in readers.items()}
        raise ReadAgainError


def settle_marks(
    readers: Mapping[str, NumberReader],
    known: dict[str, Mark],
    log: ProblemLog,
    separator: str,
    files: Sequence[str],
) -> None:
    """Judges each column's decimal mark from all of its rows and from the other columns.

    If one was read with another mark, the right ones are put into `known` for the next pass.
    """
    # A column that was worked out here says nothing of how a delimited file writes its numbers.
    written = (reader for reader in readers.values() if not (separator and reader.is_typed))
    elsewhere = {mark for reader in written if (mark := _plain_mark(reader))}
    # Without a decimal point beyond doubt, `2.000` may be two thousand, above all between semicolons.
    has_whole_counts = any(reader.kind == "count" and "integer" in reader.seen for reader in readers.values())
    marks = {}
    for key, reader in readers.items():
        if reader.kind == "count":
            may_part_thousands = has_whole_counts or separator not in ("", ",")
        else:
            is_round = ".?" in reader.seen and reader.seen[".?"].text.endswith(".000")
            may_part_thousands = separator == ";" and (is_round or "integer" in reader.seen)
        clashes = _clashes(reader, log, files)
        marks[key] = (
            reader.mark if clashes else _settle(reader, elsewhere, may_part_thousands and not elsewhere, log)
        )
    if any(marks[key] != reader.mark for key, reader in readers.items()):
        known.clear()
        known |= marks
        raise ReadAgainError


def _plain_mark(reader: NumberReader) -> str:
    """The one decimal mark that a column of measures shows beyond doubt, if any."""
    marks = [mark for mark in ".," if mark in reader.seen]
    return marks[0] if len(marks) == 1 and reader.kind != "count" else ""


def _clashes(reader: NumberReader, log: ProblemLog, files: Sequence[str]) -> bool:
    seen = reader.seen
    for one, other, clash in (
        (".", ",", "use different decimal marks"),
        ("%", "bare", "are not both percentages"),
    ):
        if one in seen and other in seen:
            first, second = sorted([seen[one], seen[other]], key=lambda example: example.position)
            line = line_in_words(first.position, second.position, files)
            message = f"{second.text} and, on {line}, {first.text} in {reader.name} {clash}"
            hint = "write every number of the column the same way, best as in 1234.5"
            log.add(table_problem("table-number-ambiguous", message, hint, second.position), reader.name)
            return True
    return False


def _settle(reader: NumberReader, elsewhere: set[str], may_part_thousands: bool, log: ProblemLog) -> Mark:
    seen = reader.seen
    is_count, commas_elsewhere = reader.kind == "count", "," in elsewhere
    if is_count and "," in seen and "," not in seen[","].text and elsewhere == {"."}:
        return "."  # beside decimal points, an n of `12.500` is a wrong n and not 12,500
    if "." in seen or "," in seen:
        return "." if "." in seen else ","
    unclear = seen.get(",?") if commas_elsewhere or not is_count or ".?" in seen else None
    if commas_elsewhere or may_part_thousands or (is_count and "integer" in seen):
        unclear = unclear or seen.get(".?")
    if unclear:
        message = f"the mark in {unclear.text} in {reader.name} could part thousands or decimals"
        hint = "write the column with a decimal point and no thousands marks, as in 1200 or 1.2"
        log.add(table_problem("table-number-ambiguous", message, hint, unclear.position), reader.name)
    return "."


def check_numbers_kept(
    name: str, before: Encoded, after: Encoded, positions: Integers, log: ProblemLog
) -> None:
    """Warns where `extract` makes another number of a cell that was a number already."""
    pairs, rows = group([before.codes, after.codes], len(positions))
    changed = np.array([is_other_number(before.text(row), after.text(row)) for row in rows.tolist()])

    def describe(row: int) -> Problem:
        message = f"`extract` turns the {name} {clip(before.text(row))} into {clip(after.text(row))}"
        return table_problem("values-rewritten", message, "keep the whole number", positions[row])

    log.add_rows(changed[pairs], describe, name, readable=True)
