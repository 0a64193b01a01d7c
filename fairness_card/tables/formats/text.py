"""A text file as blocks of UTF-8, whatever its encoding and whether or not it is gzipped."""

import codecs
import gzip
import zlib
from collections.abc import Callable, Generator, Iterator
from pathlib import Path
from typing import BinaryIO

from fairness_card.card.encoding import detect_encoding
from fairness_card.tables import limits
from fairness_card.tables.problem_log import Fault, TableError

BLOCK = 4 * 2**20
GZIP = b"\x1f\x8b"
_GUESS = "cp1252"


class Text:
    def __init__(self, path: Path, advance: Callable[[int], None]) -> None:
        self._path = path
        self._advance = advance
        self.warnings: tuple[Fault, ...] = ()

    def blocks(self) -> Generator[bytes]:
        """Each ends with a whole character, and the last is empty."""
        codec, only_ascii = "", True
        for number, block in enumerate(self._unpacked()):
            if not codec:
                codec = self._detect(block)
                decoder = codecs.getincrementaldecoder(codec)()
            if codec == "utf-8" and only_ascii and block.isascii():
                yield block
                continue
            try:
                if codec == "utf-8" and only_ascii and not _starts_as_utf8(block):
                    codec = _GUESS  # all before this block reads the same in both
                    decoder = codecs.getincrementaldecoder(codec)()
                    self._warn(codec)
                only_ascii = False
                if (decoded := decoder.decode(block, final=not block).encode()) or not block:
                    yield decoded
            except UnicodeError as error:
                raise self._undecodable(codec, number, getattr(error, "start", 0)) from error

    def _detect(self, head: bytes) -> str:
        codec, guessed = detect_encoding(head)
        codec = codecs.lookup(codec).name
        if codec == _GUESS:
            return "utf-8"  # `blocks` guesses, so that an early byte and a late one are treated alike
        if guessed:
            self._warn(codec)
        return codec

    def _warn(self, codec: str) -> None:
        name = "Windows-1252" if codec == _GUESS else codec.upper()
        message = f"the file is not UTF-8, so it was read as {name}"
        self.warnings = (Fault("encoding-guessed", message, "save it as UTF-8", 1),)

    def _undecodable(self, codec: str, block_number: int, offset: int) -> TableError:
        line = 1
        for number, block in zip(range(block_number + 1), self._unpacked(), strict=False):
            line += block.count(b"\n", 0, offset if number == block_number else None)
        message = "this line holds bytes that are not text in the encoding of the rest of the file"
        return TableError("table-unreadable", message, "save the whole file as UTF-8", line)

    def _unpacked(self) -> Iterator[bytes]:
        """The file's blocks, and last an empty one."""
        with self._path.open("rb") as raw:
            file = gzip.GzipFile(fileobj=raw) if raw.peek(2)[:2] == GZIP else raw
            try:
                if file is not raw:
                    _scout(self._path)
                while block := file.read(_to_line_end(raw) if file is raw else BLOCK):
                    if file.tell() > limits.unpacked(raw.tell()):
                        raise too_compressed()
                    self._advance(raw.tell())
                    yield block
            except (gzip.BadGzipFile, EOFError, zlib.error) as error:
                message = "the gzip file is damaged or cut short"
                raise TableError("table-unreadable", message, "download or compress it again") from error
        yield b""


def _to_line_end(file: BinaryIO) -> int:
    """A block that ends with a line need not be copied to be joined with the next."""
    start = file.tell()
    file.seek(start + BLOCK)
    more = len(file.readline(BLOCK // 16))
    file.seek(start)
    return BLOCK + more


def _scout(path: Path) -> None:
    """Unpack the start without parsing it, which finds the usual bomb at once."""
    with path.open("rb") as raw, gzip.GzipFile(fileobj=raw) as file:
        while raw.tell() * limits.UNPACKED_RATIO < limits.UNPACKED_FREELY and file.read(BLOCK):
            if file.tell() > limits.unpacked(raw.tell()):
                raise too_compressed()


def _starts_as_utf8(block: bytes) -> bool:
    """False where the first byte past ASCII already breaks UTF-8."""
    try:
        codecs.getincrementaldecoder("utf-8")().decode(block)
    except UnicodeDecodeError as error:
        return not block[: error.start].isascii()
    return True


def too_compressed() -> TableError:
    message = f"the file unpacks to more than {limits.UNPACKED_RATIO} times its size"
    return TableError("table-too-large", message, "if you trust the file, store it uncompressed")


def too_long(line: int) -> TableError:
    message = f"this row is longer than the limit of {limits.ROW_BYTES // limits.MB} MB"
    return TableError("table-too-large", message, "look for a quote or bracket that is never closed", line)
