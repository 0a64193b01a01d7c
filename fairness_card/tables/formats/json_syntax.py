"""Splitting JSON Lines or a JSON array into rows as it streams. Numbers stay text, to keep their digits."""

import json
import re
from collections.abc import Iterator
from itertools import pairwise
from typing import Any

from fairness_card.findings.wording import clip
from fairness_card.tables import limits
from fairness_card.tables.formats.text import too_long
from fairness_card.tables.problem_log import TableError

Row = dict[str, Any]

_SPACE = re.compile(r"[ \t\r\n\ufeff\x1e]*")
SHAPE_HINT = "write one object for each row, in an array or one to a line, as to_json(orient='records') does"


class Number(str):
    """A number's digits, which can still be told from a string."""

    __slots__ = ()


class _KeyTwiceError(Exception):
    pass


def _object(pairs: list[tuple[str, Any]]) -> Row:
    row = dict(pairs)
    if len(row) < len(pairs):
        keys = sorted(key for key, _ in pairs)
        raise _KeyTwiceError(next(key for key, following in pairwise(keys) if key == following))
    return row


_DECODER = json.JSONDecoder(
    object_pairs_hook=_object,
    parse_float=Number,
    parse_int=Number,
    parse_constant=lambda word: Number(word.replace("NaN", "")),
)


class RowParser:
    """Takes the text a block at a time, and gives the rows that are complete."""

    def __init__(self) -> None:
        self.in_array: bool | None = None
        self._expects = "row"  # or, in an array, "comma"; after it, "nothing"
        self._rest, self._line = "", 1

    def rows(self, block: str, *, final: bool) -> Iterator[tuple[Row, int]]:
        text, at, counted = self._rest + block, 0, 0
        while (at := _SPACE.match(text, at).end()) < len(text):  # type: ignore[union-attr]
            self._line += text.count("\n", counted, at)
            counted = at
            if self.in_array is not False and self._punctuation(text[at]):
                at += 1
                continue
            decoded = self._decode(text, at, final)
            if decoded is None:
                break
            row, at = decoded
            self._expects = "comma" if self.in_array else "row"
            yield row, self._line
        self._line += text.count("\n", counted, at)
        self._rest = text[at:]
        if len(self._rest) > limits.ROW_BYTES:
            raise too_long(self._line)
        if final and self.in_array and self._expects != "nothing":
            raise self._broken("the array is never closed")

    def _punctuation(self, mark: str) -> bool:
        if self.in_array is None:
            self.in_array = mark == "["
            return self.in_array
        if self._expects == "nothing":
            raise self._broken("more text follows the end of the array")
        if mark == "]" or (mark == "," and self._expects == "comma"):
            self._expects = "nothing" if mark == "]" else "row"
            return True
        if self._expects == "comma":
            raise self._broken("a comma is missing before this row")
        return False

    def _decode(self, text: str, at: int, final: bool) -> tuple[Row, int] | None:
        try:
            row, end = _DECODER.raw_decode(text, at)
        except json.JSONDecodeError as error:
            if not final and (error.pos > len(text) - 10 or error.msg.startswith("Unterminated")):
                return None
            near = text[error.pos : error.pos + 20].strip().partition("\n")[0]
            raise self._broken(
                f"this row cannot be read at '{near}'" if near else "this row is cut short"
            ) from error
        except _KeyTwiceError as error:
            message = f"this row has the key {clip(str(error))} twice"
            raise TableError("table-header-twice", message, "rename or delete one", self._line) from error
        except RecursionError as error:
            raise too_deep(self._line) from error
        if type(row) is not dict:
            raise TableError("table-unreadable", "this row is not a JSON object", SHAPE_HINT, self._line)
        return row, end

    def _broken(self, reason: str) -> TableError:
        hint = "check its quotes, commas and brackets, and that the file was written to its end"
        return TableError("table-unreadable", f"the JSON is not valid: {reason}", hint, self._line)


def too_deep(line: int) -> TableError:
    message = f"this row is nested deeper than the limit of {limits.NESTING} levels"
    return TableError("table-too-large", message, "flatten the row", line)
