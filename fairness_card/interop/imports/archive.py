"""JSON files in a ZIP. Python's zipfile reads zstd only from 3.14, so Arrow unpacks those."""

import json
import struct
import zipfile
import zlib
from pathlib import Path
from typing import Any, BinaryIO

import pyarrow as pa

from fairness_card.findings.wording import clip
from fairness_card.interop.imports.json_stream import LARGEST_VALUE
from fairness_card.interop.imports.log import LogError
from fairness_card.tables import limits

_ZSTD = 93
_LOCAL_HEADER = struct.Struct("<26xHH")  # it ends with the lengths of the name and the extra field
_DAMAGE = (zipfile.BadZipFile, zlib.error, struct.error, EOFError, OSError, ValueError, RuntimeError)


class Archive:
    def __init__(self, path: Path, file: BinaryIO) -> None:
        self._path, self._file = path, file
        try:
            self._zip = zipfile.ZipFile(file)
        except _DAMAGE as error:
            cure = "let the run finish, or copy the file again"
            raise LogError(f"{path}: it is cut short or damaged; {cure}") from error
        # A sample that was run again is there twice, and the later one counts.
        self.members = {member.filename: member for member in self._zip.infolist()}
        self._room = limits.unpacked(path.stat().st_size)

    def read(self, name: str) -> Any:
        """No more is unpacked than a member declares, and that is held to the limits first."""
        member, place = self.members[name], f"{self._path}: {clip(name)}"
        self._room -= member.file_size
        if max(member.file_size, member.compress_size) > LARGEST_VALUE:
            raise LogError(f"{place} is larger than the limit of {LARGEST_VALUE // limits.MB} MB")
        if self._room < 0:
            raise LogError(
                f"{self._path}: it unpacks to more than {limits.UNPACKED_RATIO} times its size; "
                "if you trust it, turn it into JSON with `inspect log convert`"
            )
        if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED, _ZSTD):
            raise LogError(f"{place} is packed in a way that Inspect AI does not use")
        try:
            return json.loads(self._unpacked(member))
        except _DAMAGE as error:
            raise LogError(f"{place} is damaged; copy the file again") from error

    def _unpacked(self, member: zipfile.ZipInfo) -> bytes:
        if member.compress_type != _ZSTD:
            with self._zip.open(member) as file:
                return file.read(member.file_size)
        self._file.seek(member.header_offset)
        self._file.seek(sum(_LOCAL_HEADER.unpack(self._file.read(_LOCAL_HEADER.size))), 1)
        with pa.CompressedInputStream(pa.BufferReader(self._file.read(member.compress_size)), "zstd") as file:
            content: bytes = file.read(member.file_size)
        if zlib.crc32(content) != member.CRC:
            raise zipfile.BadZipFile
        return content
