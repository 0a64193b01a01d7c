"""Outputs that were made elsewhere, found by request id."""

import json
from pathlib import Path
from typing import Any

from fairness_card.findings import CannotRunError
from fairness_card.runner.backends.base import Backend, Options, System
from fairness_card.runner.backends.records import named_files, reply_of, with_files
from fairness_card.runner.protocols.request import Reply, Request
from fairness_card.signals.media.formats import KINDS, suffixes
from fairness_card.signals.signal import of_turn

_FORM = 'each line is {"id": ..., "text": ...}, with an id that --dry-run printed'


class Files(Backend):
    """One JSON Lines file, or a folder of files named ID.txt, ID.png and so on."""

    reads = ()
    gives_probabilities = True
    makes = ("text", *KINDS)
    takes = ("voice", *KINDS)
    batch_size = 256

    def __init__(self, name: str, options: Options) -> None:
        super().__init__(name, options)
        self._path = Path(name).expanduser()
        if not (self._path.is_file() or self._path.is_dir()):
            raise CannotRunError(f"there is no file or folder {name}")
        self.system = System(f"the outputs in {self._path.resolve().name}", "not known to the runner")
        self._offsets = None if self._path.is_dir() else self._index()

    def answer(self, request: Request) -> Reply:
        turn = len(request.answers) + 1 if request.turns else None
        if self._offsets is None:
            text = self._path / f"{of_turn(request.id, turn)}.txt"
            reply = self._from_own_file(text) if "text" in request.outputs else Reply()
            paths = {kind: self._own_media(request.id, kind) for kind in request.outputs if kind in KINDS}
            return with_files(reply, request, paths)
        if request.id not in self._offsets:
            return Reply("error", message=f"{self._path.name} has no output for this request's id")
        with self._path.open("rb") as file:
            file.seek(self._offsets[request.id])
            record = json.loads(file.readline())
        paths = named_files(record, request, self._path.parent)
        return with_files(reply_of(record, request, turn), request, paths)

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
                    identifier = self._record(line, number)["id"]
                    if offsets.setdefault(identifier, offset) != offset:
                        raise CannotRunError(f"{self._path}:{number}: {identifier} is there twice; keep one")
                offset += len(line)
        return offsets

    def _record(self, line: bytes, number: int) -> Any:
        try:
            record = json.loads(line)
        except ValueError as error:
            raise CannotRunError(f"{self._path}:{number}: this line is not JSON; {_FORM}") from error
        if not isinstance(record, dict) or not isinstance(record.get("id"), str):
            raise CannotRunError(f"{self._path}:{number}: this line has no id; {_FORM}")
        return record
