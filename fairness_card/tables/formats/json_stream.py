"""Reads JSON one value at a time, for tables and for logs. Both hold `NaN`, which ijson refuses."""

import json
import re
from collections.abc import Iterator
from typing import Any, Literal

_NOT_SPACE = re.compile(r"[^\s\ufeff]")


class JsonError(Exception):
    """A value that cannot be read. Each reader words the cause for its own users."""

    def __init__(self, cause: Literal["syntax", "depth", "size"], line: int, near: str = "") -> None:
        super().__init__(cause)
        self.cause, self.line, self.near = cause, line, near  # `near` is the text at which it went wrong


class JsonStream:
    def __init__(self, blocks: Iterator[bytes], decoder: json.JSONDecoder, largest: int) -> None:
        self._blocks, self._decoder, self._largest = blocks, decoder, largest
        self._text, self._at = "", 0
        self._line, self._counted = 1, 0
        self.refills = 0

    @property
    def line(self) -> int:
        self._line += self._text.count("\n", self._counted, self._at)
        self._counted = self._at
        return self._line

    def held(self) -> str:
        """The text that has been read from the file and not yet parsed."""
        return self._text[self._at :]

    def skip(self, characters: int = 1) -> None:
        self._at += characters

    def peek(self) -> str:
        """The next character after any white space, or nothing at the end."""
        while not (found := _NOT_SPACE.search(self._text, self._at)):
            self._at = len(self._text)
            if not self._read_more():
                return ""
        self._at = found.start()
        return found[0]

    def value(self) -> Any:
        """Parses the value that starts at the character which `peek` gave."""
        while True:
            try:
                value, end = self._decoder.raw_decode(self._text, self._at)
            except json.JSONDecodeError as error:
                ran_out = error.pos > len(self._text) - 16 or error.msg.startswith("Unterminated")
                if ran_out and self._read_more():
                    continue
                line = self.line + (0 if ran_out else self._text.count("\n", self._at, error.pos))
                near = self._text[error.pos : error.pos + 20].strip().partition("\n")[0]
                raise JsonError("syntax", line, near) from error
            except (RecursionError, ValueError) as error:  # the second is for a number of too many digits
                raise JsonError("depth", self.line) from error
            # A number may go on in the next block.
            if type(value) is dict or end < len(self._text) - 2 or not self._read_more():
                self._at = end
                return value

    def _read_more(self) -> bool:
        """Doubles what is held, so that a long value is parsed only a few times."""
        held, more, size = len(self._text) - self._at, [], 0
        if held > self._largest:
            raise JsonError("size", self.line)
        while size <= min(held, self._largest - held) and (block := next(self._blocks, None)) is not None:
            more.append(block)
            size += len(block)
        if size:
            self._line, self._counted = self.line, 0
            self._text, self._at = self.held() + b"".join(more).decode(), 0
            self.refills += 1
        return size > 0
