"""JSON that is read one value at a time. Logs hold `NaN`, which the streaming libraries refuse."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from fairness_card.interop.log import Json, LogError
from fairness_card.tables import limits
from fairness_card.tables.formats.text import Text
from fairness_card.tables.problem_log import TableError

LARGEST_VALUE = 128 * limits.MB  # an agent's transcript is far longer than a table's row
_NOT_SPACE = re.compile(r"\S")
_CUT_SHORT = "it is cut short or damaged; let the run finish, or copy the file again"


class Stream:
    def __init__(self, path: Path) -> None:
        self._path, self._blocks = path, Text(path, lambda done: None).blocks()
        self._text, self._at, self._lines_before = "", 0, 0

    def close(self) -> None:
        self._blocks.close()

    def lines(self) -> Iterator[Json]:
        """The objects of JSON Lines."""
        while sign := self.peek():
            if sign != "{":
                raise self.fault("this line is not a JSON object")
            yield self.value()

    def items(self, path: tuple[str, ...], rest: Json) -> Iterator[Any]:
        """The items of the list at a path in one object. All else is put into `rest`."""
        yield from self._within(path, rest)
        if self.peek():
            raise self.fault("more follows the end of the log; import one log at a time")

    def keys(self) -> Iterator[str]:
        """The caller reads each key's value before it asks for the next."""
        for _ in self._parts("{", "}"):
            if self.peek() != '"':
                raise self.fault(_CUT_SHORT)
            key = self.value()
            self._take(":")
            yield key

    def value(self) -> Any:
        self.peek()
        while True:
            try:
                value, end = json.JSONDecoder().raw_decode(self._text, self._at)
            except json.JSONDecodeError as error:
                ran_out = error.pos > len(self._text) - 16 or error.msg.startswith("Unterminated")
                if ran_out and self._read_more():
                    continue
                raise self.fault(_CUT_SHORT, error.pos if not ran_out else None) from error
            except (RecursionError, ValueError) as error:
                raise self.fault("a value here is nested too deeply, or has too many digits") from error
            # A number may go on in the next block.
            if end < len(self._text) - 2 or not self._read_more():
                self._at = end
                return value

    def peek(self) -> str:
        while not (found := _NOT_SPACE.search(self._text, self._at)):
            self._at = len(self._text)
            if not self._read_more():
                return ""
        self._at = found.start()
        return found[0]

    def fault(self, words: str, at: int | None = None) -> LogError:
        line = self._lines_before + self._text.count("\n", 0, self._at if at is None else at) + 1
        return LogError(f"{self._path}:{line}: {words}")

    def _within(self, path: tuple[str, ...], rest: Json) -> Iterator[Any]:
        for key in self.keys():
            if key == path[0] and self.peek() == ("{" if path[1:] else "["):
                if path[1:]:
                    rest[key] = {}
                    yield from self._within(path[1:], rest[key])
                else:
                    yield from (self.value() for _ in self._parts("[", "]"))
            else:
                rest[key] = self.value()

    def _parts(self, opening: str, closing: str) -> Iterator[None]:
        self._take(opening)
        if self.peek() == closing:
            self._take(closing)
            return
        yield
        while self._take("," + closing) == ",":
            yield

    def _take(self, signs: str) -> str:
        sign = self.peek()
        if not sign or sign not in signs:
            raise self.fault(_CUT_SHORT)
        self._at += 1
        return sign

    def _read_more(self) -> bool:
        """At least doubles what is held, so that a long value is parsed only a few times."""
        held, more, size = len(self._text) - self._at, [], 0
        if held > LARGEST_VALUE:
            raise self.fault(f"a value here is larger than the limit of {LARGEST_VALUE // limits.MB} MB")
        try:
            while size <= held and (block := next(self._blocks, None)) is not None:
                more.append(block)
                size += len(block)
        except TableError as error:
            raise LogError(f"{self._path}: {error}; {error.fault.hint}") from error
        if size:
            self._lines_before += self._text.count("\n", 0, self._at)
            self._text, self._at = self._text[self._at :] + b"".join(more).decode(), 0
        return size > 0
