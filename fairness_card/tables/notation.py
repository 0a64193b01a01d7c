"""Reading a column's texts as numbers, and deciding from the whole column what its marks mean."""

import re
from collections.abc import Mapping
from typing import Literal, NamedTuple

import numpy as np

from fairness_card.findings.wording import clip
from fairness_card.tables import limits
from fairness_card.tables.arrays import Encoded, Flags, as_text, from_numpy
from fairness_card.tables.cells import Integers
from fairness_card.tables.faults import PART, Fault, Faults
from fairness_card.tables.labelling import Renamer
from fairness_card.tables.numbers import Numbers
from fairness_card.tables.plain_numbers import read_plain

Kind = Literal["count", "rate", "any"]
Mark = Literal[".", ","]

_MISSING = frozenset(["", "na", "n/a", "nan", "null", "none", "<na>", "#n/a"])
_BOOLEANS = {"true": 1, "yes": 1, "false": 0, "no": 0}
_TIDY = str.maketrans(
    {"−": "-", "\xa0": " ", "\u202f": " ", "\u2009": " ", "’": " ", "'": " ", "\u200b": None}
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
    places = len(fraction) - int(exponent or 0) + (2 if percent else 0)
    if abs(places) > limits.DIGITS or len(whole) + int(exponent or 0) > 100:
        return None
    digits = int(sign + re.sub(r"\D", "", whole) + fraction)
    return digits * 10 ** max(0, -places), max(0, places)


class Example(NamedTuple):
    text: str
    place: int


class NumberReader:
    """Reads with one decimal mark, and keeps the first example of each way of writing that it meets.

    Those are `.` and `,` for a number that only that mark explains, `.?` and `,?` for one whose mark may
    part decimals or thousands, and `%` and `bare` for one with and without a percent sign.
    """

    def __init__(self, name: str, kind: Kind, renames: Mapping[str, str], mark: Mark, typed: bool) -> None:
        self.name, self.kind, self.mark = name, kind, mark
        self._rename, self._typed = Renamer(renames), typed
        self._quick = mark == "." and not renames
        self.seen: dict[str, Example] = {}

    def read(self, column: Encoded, places: Integers, faults: Faults) -> Numbers:
        """The number of each distinct value."""
        count = len(column.values)
        if self._quick:
            digits, decimals, done = column.plain or read_plain(column.values)
            digits, decimals, done = digits.copy(), decimals.copy(), done.copy()
        else:
            digits, decimals = np.zeros((2, count), np.int64)
            done = np.zeros(count, np.bool_)
        like_thousands = (decimals == 3) & (abs(digits) >= 1000) & (abs(digits) < 10**6)
        if self.kind == "count":
            done &= ~like_thousands
            digits[~done] = decimals[~done] = 0
        ways = {"bare": done & (digits != 0), "integer": done & (decimals == 0), ".": done & (decimals > 0)}
        if self.kind == "any" and not self._typed:
            ways |= {".": ways["."] & ~like_thousands, ".?": like_thousands}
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
        self._remember(ways, column, places)
        if bad.any():
            faults.add_rows(
                bad[column.codes], lambda row: self._bad(column.text(row), places[row]), self.name
            )
        return Numbers(digits, decimals, missing)

    def _read_one(self, text: str) -> tuple[tuple[int, int] | None, list[str]]:
        if text in _BOOLEANS:
            return ((_BOOLEANS[text], 0), ["boolean"]) if self.kind != "count" else (None, [])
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
        if self.kind == "rate" or (self._typed and written == "."):
            return written
        digits, places = readings[written]
        if self.kind == "count" and digits % 10**places:
            return "," if written == "." else "."
        return written + "?"

    def _remember(self, ways: Mapping[str, Flags], column: Encoded, places: Integers) -> None:
        for way, values in ways.items():
            if way not in self.seen and values.any() and (rows := values[column.codes]).any():
                row = int(rows.argmax())
                self.seen[way] = Example(clip(column.text(row).strip()), int(places[row]))

    def _bad(self, text: str, place: int) -> Fault:
        message = f"'{clip(text)}' in {self.name} is not a number"
        hint = "write a number, or leave the cell empty if the value is missing"
        if re.fullmatch(r"[^\W\d]+(?:[ _-][^\W\d]+)?", text.strip()) and "inf" not in text.lower():
            hint += f"; to give words a value, use columns: {{{self.name}: {{labels: {{{clip(text)}: 1}}}}}}"
        return Fault("table-not-a-number", message, hint, place)


def settle_mark(reader: NumberReader, commas_elsewhere: bool, faults: Faults) -> Mark:
    """The decimal mark of a column, once all of it has been seen."""
    seen = reader.seen
    for one, other, clash in (
        (".", ",", "use different decimal marks"),
        ("%", "bare", "are not both percentages"),
    ):
        if one in seen and other in seen:
            first, second = sorted([seen[one], seen[other]], key=lambda example: example.place)
            message = (
                f"{second.text} and, on line {first.place % PART}, {first.text} in {reader.name} {clash}"
            )
            hint = "write every number of the column the same way, best as in 1234.5"
            faults.add(Fault("table-number-ambiguous", message, hint, second.place), reader.name)
            return reader.mark
    if "." in seen or "," in seen:
        return "." if "." in seen else ","
    is_count = reader.kind == "count"
    unclear = seen.get(",?") if commas_elsewhere or not is_count or ".?" in seen else None
    if commas_elsewhere or (is_count and "integer" in seen):
        unclear = unclear or seen.get(".?")
    if unclear:
        message = f"the mark in {unclear.text} in {reader.name} could part thousands or decimals"
        hint = "write the column with a decimal point and no thousands marks, as in 1200 or 1.2"
        faults.add(Fault("table-number-ambiguous", message, hint, unclear.place), reader.name)
    return "."
