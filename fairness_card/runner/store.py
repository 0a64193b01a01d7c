"""The outputs of a run: a journal in the order of arrival, and the samples table that it settles into.

An output is in one of the two. Only where to find each is kept in memory.
"""

import json
import os
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from fairness_card.card.format import Format
from fairness_card.evidence.needs import hash_column
from fairness_card.evidence.raw_outputs import INPUT
from fairness_card.files import SAMPLES, replacing
from fairness_card.findings import CannotRunError
from fairness_card.runner.backends.base import Reply, Request, index_of
from fairness_card.runner.folder import JOURNAL
from fairness_card.runner.media_files import REWRITTEN, loss_of
from fairness_card.signals.media.decoding import MEDIA_KINDS
from fairness_card.signals.outcomes import DECLINED, FINISH_REASON, OUTCOMES
from fairness_card.signals.reasoning import answer_in
from fairness_card.signals.signal import of_turn, option_column, probability_column

JournalEntry = dict[str, Any]
TOKEN_USAGE = "token_usage"

_NOWHERE, _IN_SAMPLES, _IN_JOURNAL, _FAILED = range(4)
_WRITER = "writer"
_SYNC_SECONDS = 1.0
_encode = json.JSONEncoder(ensure_ascii=False).encode


def line_of(record: Mapping[str, Any]) -> bytes:
    # JSON from a server may hold half of a surrogate pair, which UTF-8 cannot.
    return _encode(record).encode(errors="replace") + b"\n"


def raw_text(record: JournalEntry) -> Any:
    return record.get("raw") or record.get("text", "")


class Store(ExitStack):
    def __init__(self, folder: Path, size: int) -> None:
        super().__init__()
        self.folder = folder
        self._where = np.zeros(size, np.uint8)
        self._offsets = np.zeros(size, np.int64)
        self._synced = time.monotonic()
        self._files: dict[str, BinaryIO] = {}
        self.callback(self.release)
        self._end = 0
        self._lost: dict[
            int, tuple[JournalEntry, str]
        ] = {}  # outputs whose file is missing or changed, and which
        self._scan(SAMPLES)
        self._scan(JOURNAL)

    def has(self, index: int) -> bool:
        """Whether the request has an outcome, which may be `error`."""
        return bool(self._where.item(index))

    def is_done(self, index: int) -> bool:
        return self._where.item(index) in (_IN_SAMPLES, _IN_JOURNAL)

    def lacks(self, index: int) -> bool:
        return not self.is_done(index)

    def done(self) -> int:
        return int(np.count_nonzero((self._where == _IN_SAMPLES) | (self._where == _IN_JOURNAL)))

    def indices(self) -> NDArray[np.intp]:
        """The indices of the requests that have an outcome."""
        return np.flatnonzero(self._where)

    def record(self, index: int) -> JournalEntry:
        return self._read(self._file_of(index), index)

    def records(self) -> Iterator[tuple[int, JournalEntry]]:
        return ((index, self.record(index)) for index in map(int, self.indices()))

    def has_new_outputs(self) -> bool:
        return bool((self._where == _IN_JOURNAL).any())

    def text(self, index: int) -> str | None:
        """The raw text of an output that is an answer."""
        if not self.is_done(index):
            return None
        record = self.record(index)
        return None if record["outcome"] in DECLINED else raw_text(record)

    def append(self, records: Iterable[JournalEntry]) -> None:
        """Adds entries to the journal, where a killed process cannot lose them. One thread may call it."""
        lines = [(record, line_of(record)) for record in records]
        if _WRITER not in self._files:
            self._files[_WRITER] = (self.folder / JOURNAL).open("ab", buffering=0)
        writer = self._files[_WRITER]
        unwritten = memoryview(b"".join(line for _, line in lines))
        try:
            while unwritten:
                unwritten = unwritten[writer.write(unwritten) :]
        except OSError:
            writer.truncate(self._end)  # or another thread's line would follow half of this one
            raise
        for record, line in lines:
            self._note(record, JOURNAL, self._end)
            self._end += len(line)
        if time.monotonic() - self._synced > _SYNC_SECONDS:
            os.fsync(writer.fileno())
            self._synced = time.monotonic()

    def get(self, request: Request) -> JournalEntry:
        name = self._file_of(request.index)
        record = self._read(name, request.index)
        if record["id"] != request.id:
            message = f"{self.folder / name} has {record['id']}, which this card does not ask for"
            raise CannotRunError(f"{message}; it is of another protocol, so choose another folder")
        return record

    def release(self) -> None:
        """Closes its files, since Windows replaces none that is open."""
        for file in self._files.values():
            file.close()
        self._files.clear()

    def settle(self) -> None:
        """Leaves only the errors in the journal, once the samples are written. It ends the store's use."""
        if next(self.errors(), None) is None:
            self.release()
            (self.folder / JOURNAL).unlink(missing_ok=True)
            return
        with replacing(self.folder / JOURNAL) as file:
            # The record of a lost file stays as it was, so that putting the file back restores its scores.
            for index in map(int, np.flatnonzero(self._where == _FAILED)):
                file.write(
                    line_of(self._lost[index][0] if index in self._lost else self._read(JOURNAL, index))
                )
            self.release()

    def errors(self) -> Iterator[JournalEntry]:
        return (self._read(JOURNAL, int(index)) for index in np.flatnonzero(self._where == _FAILED))

    def _file_of(self, index: int) -> str:
        return SAMPLES if self._where[index] == _IN_SAMPLES else JOURNAL

    def _read(self, name: str, index: int) -> JournalEntry:
        if index in self._lost:
            return {"id": self._lost[index][0]["id"], "outcome": "error", "message": self._lost[index][1]}
        if name not in self._files:
            self._files[name] = (self.folder / name).open("rb")
        self._files[name].seek(int(self._offsets[index]))
        record: JournalEntry = json.loads(self._files[name].readline())
        return record

    def _note(self, record: JournalEntry, name: str, offset: int, loss: str | None = None) -> None:
        index = index_of(record["id"])
        if index is None or index >= len(self._where) or record["outcome"] not in OUTCOMES:
            raise ValueError("no output of this design")
        is_error = record["outcome"] == "error"
        # The first answer stands: a later one could only be a repeat.
        if not self.is_done(index) and not (is_error and name == SAMPLES):
            self._lost.pop(index, None)
            self._lost |= {index: (record, loss)} if loss else {}
            self._where[index] = (
                _FAILED if is_error or loss else _IN_SAMPLES if name == SAMPLES else _IN_JOURNAL
            )
            self._offsets[index] = offset

    def _scan(self, name: str) -> None:
        path, offset, is_ended = self.folder / name, 0, True
        if not path.exists():
            return
        with path.open("rb") as file:
            for number, line in enumerate(file, 1):
                try:
                    if line.strip():
                        record = json.loads(line)
                        if not isinstance(raw_text(record), str):
                            raise TypeError("the output is no text")
                        self._note(record, name, offset, loss_of(self.folder, record))
                except (ValueError, KeyError, TypeError, AttributeError) as error:
                    if not line.endswith(b"\n"):
                        break  # torn by a kill
                    cure = "restore the line, or delete it to have its request made again"
                    raise CannotRunError(f"{path}:{number}: this is no output of this run; {cure}") from error
                offset, is_ended = offset + len(line), line.endswith(b"\n")
        if name == JOURNAL:
            with path.open("r+b") as file:
                file.truncate(file.seek(offset))
                self._end = offset + file.write(b"" if is_ended else b"\n")


def record_of(request: Request, reply: Reply) -> JournalEntry:
    record: JournalEntry = {"id": request.id, "outcome": reply.outcome, "raw": reply.text}
    for turn, each in enumerate(reply.turns, 1):
        record |= {of_turn("outcome", turn): each.outcome, of_turn("raw", turn): each.text}
    record |= {probability_column(name): p for name, p in (reply.probabilities or {}).items()}
    said = {FINISH_REASON: reply.finish_reason, "message": reply.message, TOKEN_USAGE: dict(reply.tokens)}
    return record | {name: value for name, value in said.items() if value}


def sample_row(request: Request, stored: JournalEntry, card_format: Format) -> JournalEntry:
    last_prompt = request.turns[-1] if request.turns else request.prompt
    row = {"id": request.id, **request.columns, **_exchange(last_prompt, stored, None, card_format)}
    for turn, prompt in enumerate(request.turns, 1):
        row |= _exchange(prompt, stored, turn, card_format)
    row |= {option_column(name): text for name, text in request.options.items()}
    if request.weighs_options:
        row |= {column: stored.get(column) for column in map(probability_column, request.options)}
    kinds = [kind for kind in request.outputs if kind != "text"]
    for column in [INPUT, *kinds] if request.input else kinds:
        row |= {name: stored.get(name) for name in (column, hash_column(column))}
    if kinds and stored.get(REWRITTEN):
        row[REWRITTEN] = stored[REWRITTEN]
    if kinds and row["outcome"] == "empty":
        row["outcome"] = "ok"
    return row | {name: stored[name] for name in (FINISH_REASON, "message", TOKEN_USAGE) if stored.get(name)}


def _exchange(prompt: str, stored: JournalEntry, turn: int | None, card_format: Format) -> JournalEntry:
    raw = str(stored.get(of_turn("raw", turn)) or stored.get(of_turn("text", turn)) or "")
    outcome = stored.get(of_turn("outcome", turn), stored["outcome"])
    text = "" if outcome in (*DECLINED, "error") else answer_in(raw, card_format)
    if outcome in ("ok", "empty"):
        outcome = "ok" if text else "empty"
    fields = {"prompt": prompt, "outcome": outcome, "text": text} | ({} if raw == text else {"raw": raw})
    return fields if turn is None else {of_turn(name, turn): value for name, value in fields.items()}


def is_unanswered(row: Mapping[str, Any]) -> bool:
    """Whether a row was cut off before its answer began, which makes it a missing output."""
    return bool(
        row["outcome"] == "truncated" and not (row["text"] or any(row.get(kind) for kind in MEDIA_KINDS))
    )
