"""Inspect AI's logs: `.eval`, a ZIP with a file for each sample, and the same as one `.json`."""

import json
import struct
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, BinaryIO, ClassVar

import pyarrow as pa

from fairness_card.findings.wording import clip
from fairness_card.interop.log import (
    LARGEST_VALUE,
    Json,
    JsonLog,
    Log,
    LogError,
    LogSample,
    date_in,
    dig,
    list_at,
    map_at,
    number_at,
    outcome_of,
    text_at,
)
from fairness_card.signals.outcomes import DECLINED
from fairness_card.tables import limits

ZIP = b"PK"
_HEADERS = ("header.json", "_journal/start.json")  # a run that was killed has only the second
_ATTACHMENT = "attachment://"

_ZSTD = 93
_LOCAL_HEADER = struct.Struct("<26xHH")  # it ends with the lengths of the name and the extra field
_DAMAGE = (zipfile.BadZipFile, zlib.error, struct.error, EOFError, OSError, ValueError, RuntimeError)


@dataclass
class InspectLog(Log):
    tool: ClassVar[str] = "Inspect AI"
    averages_repeats: ClassVar[bool] = True
    named_scores: ClassVar[dict[str, float]] = {"C": 1, "P": 0.5, "I": 0, "N": 0} | {
        spelling: number
        for word, number in (("yes", 1), ("true", 1), ("no", 0), ("false", 0))
        for spelling in (word, word.title(), word.upper())
    }

    _header: Json = field(default_factory=dict)
    _served_by: dict[str, None] = field(default_factory=dict)

    def samples(self) -> Iterator[LogSample]:
        for record in self._records():
            if not text_at(record, "id"):
                raise LogError(f"{self.path}: a sample has no id, so this is no log of Inspect AI")
            self._served_by[text_at(record, "output", "model")] = None
            yield _sample(record)

    def _records(self) -> Iterator[Any]:
        with self.path.open("rb") as file:
            if file.read(len(ZIP)) == ZIP:
                archive = Archive(self.path, file)
                name = next((name for name in _HEADERS if name in archive.members), None)
                if name is None:
                    raise LogError(f"{self.path}: this ZIP has no header.json, so it is no log of Inspect AI")
                self._header = map_at(archive.read(name))
                names = (n for n in archive.members if n.startswith("samples/") and n.endswith(".json"))
                yield from map(archive.read, sorted(names, key=lambda n: n.rpartition("_epoch_")[::2]))
                return
        with closing(JsonLog(self.path)) as stream:
            yield from stream.items(("samples",), self._header)

    def describe(self, part: str | None) -> None:
        header, spec = self._header, map_at(self._header, "eval")
        self.tool_version, self.task = text_at(spec, "packages", "inspect_ai"), text_at(spec, "task")
        self.model, self.date = text_at(spec, "model"), date_in(text_at(spec, "created"))
        served = [name for name in self._served_by if name and not self.model.endswith(name)]
        self.model_version = ", ".join(served) or text_at(spec, "model_args", "revision")
        self.settings = map_at(spec, "model_generate_config") | map_at(header, "plan", "config")
        self.repeats = int(number_at(spec, "config", "epochs") or 1)
        if (status := text_at(header, "status") or "started") != "success":
            self.unfinished = f"the run did not finish (its status is {status})"
        for entry in list_at(header, "results", "scores"):
            name, scorer = text_at(entry, "name"), text_at(entry, "scorer")
            means = (number_at(entry, "metrics", metric, "value") for metric in ("accuracy", "mean"))
            if (mean := next((mean for mean in means if mean is not None), None)) is not None:
                self.reported.setdefault(name if scorer in (name, "") else f"{scorer}.{name}", mean)
            if dig(entry, "metrics", "accuracy") and scorer == name:
                self.higher_is_better[name] = True


def _sample(record: Json) -> LogSample:
    def content(value: Any) -> str:
        parts = value if isinstance(value, list) else [{"type": "text", "text": value}]
        texts = [text_at(part, "text") for part in parts if dig(part, "type") == "text"]
        return "\n".join(
            text_at(record, "attachments", text.removeprefix(_ATTACHMENT)) or text
            if text.startswith(_ATTACHMENT)
            else text
            for text in texts
        )

    def said(messages: list[Any], *roles: str) -> str:
        return "\n\n".join(content(dig(m, "content")) for m in messages if dig(m, "role") in roles)

    messages, choice = list_at(record, "messages"), dig(record, "output", "choices", 0)
    text = content(dig(choice, "message", "content"))
    outcome = outcome_of(text, dig(choice, "stop_reason"))
    if any(dig(part, "refusal") is True for part in list_at(choice, "message", "content")):
        outcome = "refused"
    # A filter's block can come with an error's words, and is still an outcome of the system.
    failure = record.get("error") or (outcome not in DECLINED and dig(record, "output", "error"))
    if failure:
        outcome, text = "error", text_at(failure, "message") or text_at(failure)
    elif record.get("invalidation"):
        outcome, text = "error", "marked invalid in the log"
    # A solver's template and a question's choices are in the messages, and not in `input`.
    asked = next((n for n, m in enumerate(messages) if dig(m, "source") == "generate"), len(messages))
    prompt = said(messages[:asked], "user", "assistant") or said(
        list_at(record, "input"), "user", "assistant"
    )
    return LogSample(
        prompt_id=text_at(record, "id"),
        prompt=prompt or content(record.get("input")),
        outcome=outcome,
        text=text,
        scores={name: dig(score, "value") for name, score in map_at(record, "scores").items()},
        fields={"metadata": record.get("metadata"), "target": record.get("target")},
        system_prompt=said(messages, "system") if messages else None,
    )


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
        """Parses one member. No more is unpacked than it declares, and that is held to the limits first."""
        member, location = self.members[name], f"{self._path}: {clip(name)}"
        self._room -= member.file_size
        if max(member.file_size, member.compress_size) > LARGEST_VALUE:
            raise LogError(f"{location} is larger than the limit of {LARGEST_VALUE // limits.MB} MB")
        if self._room < 0:
            raise LogError(
                f"{self._path}: it unpacks to more than {limits.UNPACKED_RATIO} times its size; "
                "if you trust it, turn it into JSON with `inspect log convert`"
            )
        if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED, _ZSTD):
            raise LogError(f"{location} is packed in a way that Inspect AI does not use")
        try:
            return json.loads(self._unpacked(member))
        except _DAMAGE as error:
            raise LogError(f"{location} is damaged; copy the file again") from error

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
