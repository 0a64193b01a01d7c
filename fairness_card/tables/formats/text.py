"""A text file as blocks of UTF-8, whatever its encoding and whether or not it is gzipped."""

import codecs
import gzip
import io
import json
import re
import zlib
from collections.abc import Callable, Generator, Iterator
from pathlib import Path

from fairness_card.files import GUESSED_ENCODING, encoding_of, is_guessed
from fairness_card.findings import Problem, ProblemError
from fairness_card.tables import limits
from fairness_card.tables.problem_log import table_error, table_problem

BLOCK = 4 * 2**20
GZIP = b"\x1f\x8b"
_NOT_ASCII = bytes(range(128, 256))
_STARTS_AS_UTF8 = re.compile(
    rb"[\0-\x7f]*+(?:[\xc2-\xdf][\x80-\xbf]|[\xe0-\xef][\x80-\xbf]{2}|[\xf0-\xf4][\x80-\xbf]{3})"
)


class TextFile:
    def __init__(self, path: Path, advance: Callable[[int], None]) -> None:
        self.path = path
        self._advance = advance
        self.size = path.stat().st_size
        self.warnings: tuple[Problem, ...] = ()

    def blocks(self) -> Generator[bytes]:
        """The text as blocks of UTF-8. Each ends with a whole character, and the last is empty."""
        decoder: codecs.IncrementalDecoder | None = None
        for number, block in enumerate(self._unpacked()):
            if decoder is None and block.isascii() and (number or json.detect_encoding(block) == "utf-8"):
                yield block
                continue
            try:
                decoder = decoder or self._decoder(block, is_first=not number)
                if (decoded := decoder.decode(block, final=not block).encode()) or not block:
                    yield decoded
            except UnicodeError as error:
                raise self._undecodable(number, getattr(error, "start", 0)) from error

    def _decoder(self, block: bytes, *, is_first: bool) -> codecs.IncrementalDecoder:
        """The first block that is not ASCII settles the encoding of the file."""
        # Only the start of a file can show UTF-16, so ASCII stands in for the blocks before this one.
        sample = block if is_first else b"    " + block
        encoding = encoding_of(sample.rstrip(_NOT_ASCII) if len(block) >= BLOCK else sample)
        # Read as Windows-1252, a file that is partly UTF-8 would change its texts in silence.
        if encoding == GUESSED_ENCODING and _STARTS_AS_UTF8.match(block):
            encoding = "utf-8"
        if is_guessed(encoding):
            name = "Windows-1252" if encoding == GUESSED_ENCODING else encoding.upper()
            message = f"the file is not UTF-8, so it was read as {name}"
            self.warnings = (table_problem("encoding-guessed", message, "save it as UTF-8", 1),)
        return codecs.getincrementaldecoder(encoding)()

    def _undecodable(self, block_number: int, offset: int) -> ProblemError:
        line = 1
        for number, block in zip(range(block_number + 1), self._unpacked(), strict=False):
            line += block.count(b"\n", 0, offset if number == block_number else None)
        message = "this line holds bytes that are not text in the encoding of the rest of the file"
        return table_error("table-unreadable", message, "save the whole file as UTF-8", line)

    def _unpacked(self) -> Iterator[bytes]:
        """The file's blocks, which end with a line unless it is very long, and last an empty one."""
        with self.path.open("rb") as raw:
            file = gzip.GzipFile(fileobj=raw) if raw.peek(2)[:2] == GZIP else raw
            try:
                if file is not raw:
                    _scout(self.path)
                while block := self._plain_block(raw) if file is raw else _unzipped_block(file):
                    if file.tell() > limits.unpacked(raw.tell()):
                        raise too_compressed()
                    self._advance(raw.tell())
                    yield block
            except (gzip.BadGzipFile, EOFError, zlib.error) as error:
                message = "the gzip file is damaged or cut short"
                raise table_error("table-unreadable", message, "download or compress it again") from error
        yield b""

    def _plain_block(self, file: io.BufferedIOBase) -> bytes:
        """The next block of a plain file. Its end is found first, which spares a copy of it."""
        if (start := file.tell()) + BLOCK >= self.size:
            return file.read(self.size - start + 1)
        file.seek(start + BLOCK)
        size = BLOCK + len(file.readline(BLOCK // 16))
        file.seek(start)
        return file.read(size)


def _unzipped_block(file: io.BufferedIOBase) -> bytes:
    return file.read(BLOCK) + file.readline(BLOCK // 16)


def _scout(path: Path) -> None:
    """Unpack the start without parsing it, which finds the usual bomb at once."""
    with path.open("rb") as raw, gzip.GzipFile(fileobj=raw) as file:
        while raw.tell() * limits.UNPACKED_RATIO < limits.UNPACKED_FREELY and file.read(BLOCK):
            if file.tell() > limits.unpacked(raw.tell()):
                raise too_compressed()


def too_compressed() -> ProblemError:
    message = f"the file unpacks to more than {limits.UNPACKED_RATIO} times its size"
    return table_error("table-too-large", message, "if you trust the file, store it uncompressed")


def too_long(line: int) -> ProblemError:
    message = f"this row is longer than the limit of {limits.ROW_BYTES // limits.MB} MB"
    return table_error("table-too-large", message, "look for a quote or bracket that is never closed", line)
