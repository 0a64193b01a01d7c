"""Outputs that were made elsewhere, found by request id."""

import json
from pathlib import Path
from typing import Any

from fairness_card.findings import CannotRunError
from fairness_card.runner.backends.base import Backend, Options, System
from fairness_card.runner.backends.records import reply_of
from fairness_card.runner.request import Reply, Request
from fairness_card.signals.signal import of_turn

_FORM = 'each line is {"id": ..., "text": ...}, with an id that --dry-run printed'


class Files(Backend):
    """One JSON Lines file, or a folder of ID.txt files."""

    reads = ()
    gives_probabilities = True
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
            return self._from_own_file(self._path / f"{of_turn(request.id, turn)}.txt")
        if request.id not in self._offsets:
            return Reply("error", message=f"{self._path.name} has no output for this request's id")
        with self._path.open("rb") as file:
            file.seek(self._offsets[request.id])
            return reply_of(json.loads(file.readline()), request, turn)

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
