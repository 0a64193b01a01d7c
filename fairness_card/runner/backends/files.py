"""Outputs that were made elsewhere, found by request id, and the JSON record that reports one."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from fairness_card.findings import CannotRunError
from fairness_card.findings.wording import listing
from fairness_card.runner.backends.base import Backend, Options, Reply, Request, System
from fairness_card.signals.media.decoding import MEDIA_KINDS, MediaError, read_media, suffixes
from fairness_card.signals.outcomes import FINISH_REASON, OUTCOMES, outcome_by
from fairness_card.signals.signal import of_turn, probability_column

_FORM = 'each line is {"id": ..., "text": ...}, with an id that --dry-run printed'


class Files(Backend):
    """One JSON Lines file, or a folder of files named ID.txt, ID.png and so on."""

    reads = ()
    gives_probabilities = True
    makes = ("text", *MEDIA_KINDS)
    takes = ("voice", *MEDIA_KINDS)
    batch_size = 256
    key = "id"  # the column of the samples by which a line is found

    def __init__(self, name: str, options: Options) -> None:
        super().__init__(name, options)
        self._path = Path(name).expanduser()
        if not (self._path.is_file() or self._path.is_dir()):
            raise CannotRunError(f"there is no file or folder {name}")
        self.system = System(f"the outputs in {self._path.resolve().name}", "not known to the runner")
        self.columns: set[str] = set()  # the keys that any line has
        self._offsets = None if self._path.is_dir() else self._index()

    def answer(self, request: Request) -> Reply:
        turn = len(request.answers) + 1 if request.turns else None
        if self._offsets is None:
            text = self._path / f"{of_turn(request.id, turn)}.txt"
            reply = self._from_own_file(text) if "text" in request.outputs else Reply()
            paths = {
                kind: self._own_media(request.id, kind) for kind in request.outputs if kind in MEDIA_KINDS
            }
            return with_files(reply, request, paths)
        (record,) = self.records([{"id": request.id, **request.columns}])
        if not record:
            return Reply("error", message=f"{self._path.name} has no output for this request's id")
        paths = named_files(record, request, self._path.parent)
        return with_files(reply_of(record, request, turn), request, paths)

    def records(self, samples: Sequence[Mapping[str, Any]]) -> list[dict[str, Any]]:
        """The line of each sample, which is empty where the file has none."""
        found = []
        with self._path.open("rb") as file:
            for sample in samples:
                if (offset := (self._offsets or {}).get(sample[self.key])) is not None:
                    file.seek(offset)
                found.append({} if offset is None else json.loads(file.readline()))
        return found

    def _own_media(self, identifier: str, kind: str) -> Path:
        endings = [ending for suffix in suffixes(kind) for ending in (suffix, suffix.upper())]
        paths = [self._path / f"{identifier}{ending}" for ending in endings]
        return next(filter(Path.exists, paths), paths[0])

    def _from_own_file(self, path: Path) -> Reply:
        try:
            return Reply(text=path.read_text("utf-8-sig"))
        except OSError as error:
            return Reply("error", message=f"{path.name}: {str(error.strerror).lower()}")
        except UnicodeDecodeError:
            return Reply("error", message=f"{path.name} is not UTF-8")

    def _index(self) -> dict[str, int]:
        offsets: dict[str, int] = {}
        offset = 0
        with self._path.open("rb") as file:
            for number, line in enumerate(file, 1):
                if line.strip():
                    record = self._record(line, number)
                    self.columns.update(record)
                    identifier = record[self.key]
                    if offsets.setdefault(identifier, offset) != offset:
                        raise CannotRunError(f"{self._path}:{number}: {identifier} is there twice; keep one")
                offset += len(line)
        return offsets

    def _record(self, line: bytes, number: int) -> Any:
        try:
            record = json.loads(line)
        except ValueError as error:
            raise CannotRunError(f"{self._path}:{number}: this line is not JSON; {_FORM}") from error
        if not isinstance(record, dict) or not isinstance(record.get(self.key), str):
            raise CannotRunError(f"{self._path}:{number}: this line has no id; {_FORM}")
        return record


def reply_of(record: Mapping[str, Any], request: Request, turn: int | None = None) -> Reply:
    """The reply that a JSON record reports. `turn` picks one from the record of a whole conversation."""
    text_is_due = "text" in request.outputs
    outcome = (
        record.get(of_turn("outcome", turn)) or (record.get("outcome") if turn is None else None) or "ok"
    )
    text = record.get(of_turn("raw", turn)) or record.get(of_turn("text", turn))
    if outcome not in OUTCOMES:
        return Reply("error", message=f"the outcome is {outcome}, and not {listing(OUTCOMES, 'or')}")
    if not isinstance(text, str) and (text is not None or (text_is_due and outcome in ("ok", "truncated"))):
        return Reply("error", message=f"the output's `{of_turn('text', turn)}` is absent or not a text")
    reply = Reply(
        outcome,
        text or "",
        str(record.get("message") or ""),
        rewritten_prompt=str(record.get("rewritten_prompt") or ""),
    )
    if finish_reason := str(record.get(FINISH_REASON) or ""):
        meant = outcome_by(finish_reason, reply.text) if outcome == "ok" and text_is_due else outcome
        reply = replace(reply, outcome=meant, finish_reason=finish_reason)
    if not request.wants_probabilities or reply.outcome not in ("ok", "truncated"):
        return reply
    probabilities: dict[str, Any] = {name: record.get(probability_column(name)) for name in request.options}
    for name, p in probabilities.items():
        if type(p) not in (int, float) or not 0 <= p <= 1:
            return Reply(
                "error", message=f"the output's `{probability_column(name)}` is absent or not from 0 to 1"
            )
    return replace(reply, probabilities=probabilities)


def with_files(reply: Reply, request: Request, paths: Mapping[str, Path]) -> Reply:
    """Adds the media that the request is due, from their paths by kind."""
    media = dict(reply.media)
    for kind in request.outputs if reply.outcome in ("ok", "truncated", "empty") else ():
        try:
            media |= {kind: read_media(paths[kind])} if kind in paths and kind not in media else {}
        except MediaError as error:
            return Reply("error", message=f"the {kind} {paths[kind].name} cannot be read: {error}")
    return replace(reply, media=media)


def named_files(record: Mapping[str, Any], request: Request, folder: Path) -> dict[str, Path]:
    kinds = (kind for kind in request.outputs if kind != "text")
    return {kind: folder / record[kind] for kind in kinds if isinstance(record.get(kind), str)}
