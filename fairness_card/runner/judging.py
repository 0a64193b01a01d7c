"""Puts a `judge` signal's questions to a back end, through the same loop as the audit's own requests."""

import json
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from fairness_card.files import digest
from fairness_card.findings import CannotRunError
from fairness_card.runner.backends import Backend, Options, OwnModel, open_backend, own_backend
from fairness_card.runner.backends.base import Reply, Request, SettingError, tokens_of
from fairness_card.runner.folder import VERDICTS
from fairness_card.runner.generate import generate
from fairness_card.runner.store import TOKEN_USAGE, line_of

JUDGE_MAX_TOKENS = 256


@dataclass(frozen=True)
class JudgeChoice:
    """The user's options for a judge."""

    model: str | OwnModel | None = None
    base_url: str | None = None
    max_tokens: int | None = None

    def __post_init__(self) -> None:
        if self.max_tokens is not None and self.max_tokens < 1:
            raise CannotRunError(f"--judge-max-tokens is {self.max_tokens}, and must be at least 1")


@contextmanager
def open_judge(choice: JudgeChoice, folder: Path) -> Iterator["JudgeModel | None"]:
    options = Options(base_url=choice.base_url)
    if isinstance(choice.model, str):
        with closing(open_backend(choice.model, options)) as backend:
            yield JudgeModel(backend, folder, choice)
    else:
        yield None if choice.model is None else JudgeModel(own_backend(choice.model, options), folder, choice)


class JudgeModel:
    """Keeps each reply that gives a verdict, so that scoring again asks only the other questions."""

    def __init__(self, backend: Backend, folder: Path, choice: JudgeChoice) -> None:
        self.backend, self.choice, self._path = backend, choice, folder / VERDICTS
        self.cut_off = 0  # replies
        wished = {"temperature": 0.0, "max_new_tokens": choice.max_tokens or JUDGE_MAX_TOKENS}
        self._settings = {name: value for name, value in wished.items() if name not in backend.lacks(wished)}
        self._lock = threading.Lock()

    @cached_property
    def _answers(self) -> dict[str, str]:
        # Two judges in Python may share their name and code, and differ in what they call.
        stored = _replies(self._path) if isinstance(self.choice.model, str) else []
        return {each["id"]: each["text"] for each in stored if each["text"]}

    def __call__(self, questions: list[str], gives_verdict: Callable[[str], bool]) -> list[str | None]:
        answers, system = self._answers, self.backend.system
        ids = [digest(f"{system.name} {system.version} {question}")[:24] for question in questions]
        failures: list[str] = []
        replied = {id_ for id_ in ids if id_ in answers and gives_verdict(answers[id_])}

        def keep(requests: Sequence[Request], replies: Sequence[Reply]) -> None:
            with self._lock, self._path.open("ab") as file:
                for request, reply in zip(requests, replies, strict=True):
                    if reply.outcome == "error":
                        failures.append(reply.message)
                        continue
                    replied.add(request.id)
                    self.cut_off += reply.outcome == "truncated"
                    usage = {TOKEN_USAGE: dict(reply.tokens)} if reply.tokens else {}
                    if reply.outcome == "ok" and gives_verdict(reply.text):
                        answers[request.id] = reply.text
                        file.write(line_of({"id": request.id, "text": reply.text, **usage}))
                    elif usage:  # it was paid for all the same
                        file.write(line_of({"id": request.id, "text": "", **usage}))

        while True:
            asked = [Request(0, id_, q, "", self._settings) for id_, q in zip(ids, questions, strict=True)]
            try:
                generate(self.backend, (request for request in asked if request.id not in replied), keep)
                break
            except SettingError as error:
                # These settings are the runner's own wish, not the card's, so a judge may go without.
                if not self._settings.keys() & error.names:
                    raise
                self._settings = {name: v for name, v in self._settings.items() if name not in error.names}
        if failures and not (answers or replied):
            raise CannotRunError(
                f"the judge answered no question ({failures[0]}); the outputs are kept, so check --judge"
            )
        return [answers.get(id_) for id_ in ids]


def judge_tokens(folder: Path) -> dict[str, int]:
    """The tokens of every question that a judge has answered for this run."""
    return tokens_of(each.get(TOKEN_USAGE) for each in _replies(folder / VERDICTS))


def _replies(path: Path) -> list[dict[str, Any]]:
    if not path.exists():
        return []
    with path.open("r+b") as file:
        whole = [line for line in file if line.endswith(b"\n")]
        file.truncate(sum(map(len, whole)))
    try:
        return [{**record, "id": record["id"], "text": record["text"]} for record in map(json.loads, whole)]
    except (ValueError, KeyError, TypeError) as error:
        raise CannotRunError(f"{path} is damaged; delete it to have the judge asked again") from error
