"""A table's sha256, and why it may differ from the card's."""

import codecs
import hashlib
from collections.abc import Iterator, Sequence
from pathlib import Path

from fairness_card.findings import Pointer, Problem

_BLOCK = 2**20


def _blocks(paths: Sequence[Path]) -> Iterator[bytes]:
    for path in paths:
        with path.open("rb") as file:
            while block := file.read(_BLOCK):
                yield block + file.read(1) if block.endswith(b"\r") else block


def hash_files(paths: Sequence[Path]) -> str:
    """The hash of their bytes, one file after another."""
    digest = hashlib.sha256()
    for block in _blocks(paths):
        digest.update(block)
    return digest.hexdigest()


def wrong_hash(paths: Sequence[Path], stated: str, found: str, at: Pointer) -> Problem:
    unix, windows, unmarked = hashlib.sha256(), hashlib.sha256(), hashlib.sha256()
    for number, block in enumerate(_blocks(paths)):
        unix.update(lines := block.replace(b"\r\n", b"\n"))
        windows.update(lines.replace(b"\n", b"\r\n"))
        unmarked.update(lines if number else lines.removeprefix(codecs.BOM_UTF8))
    variants = {
        unmarked.hexdigest(): "its byte-order mark and line ends",
        windows.hexdigest(): "its line ends: the hash is of the file with CRLF",
        unix.hexdigest(): "its line ends: the hash is of the file with LF",
    }
    if stated in variants:
        message = f"the table differs from the one that was hashed only by {variants[stated]}"
        hint = "restore the file; to stop Git from changing line ends, mark it -text in .gitattributes"
    else:
        message = f"the table's sha256 is {found}, not the one stated"
        hint = "restore the file that was hashed; if it changed on purpose, run derive --write --pin"
    return Problem("table-hash", at, message, hint)
