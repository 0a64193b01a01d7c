"""Any program, started once for each request and never through a shell."""

import json
import os
import re
import shlex
import shutil
import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from fairness_card.files import digest
from fairness_card.findings import CannotRunError
from fairness_card.runner.backends.base import TIMEOUT, Backend, Options, Reply, Request, System
from fairness_card.runner.backends.files import named_files, reply_of, with_files
from fairness_card.signals.media.decoding import MEDIA_KINDS, suffixes

_PLACEHOLDER = re.compile(r"\{(\w+)\}")


class Command(Backend):
    reads = ("concurrency", "timeout")
    gives_probabilities = True
    makes = ("text", *MEDIA_KINDS)

    def __init__(self, name: str, options: Options) -> None:
        super().__init__(name, options)
        self._words = words_of(name)
        self._timeout = options.timeout or TIMEOUT
        self._named = {found for word in self._words for found in _PLACEHOLDER.findall(word)}
        # A program that is given its request as arguments knows only what they name.
        self._reads_line = self._named.isdisjoint(("prompt", "input"))
        self.takes = [
            *(MEDIA_KINDS if self._reads_line or "input" in self._named else ()),
            *(["voice"] if self._reads_line or "voice" in self._named else ()),
        ]
        self.takes_system_prompt = self._reads_line or "system_prompt" in self._named
        shown = without_folders(self._words)
        self.system = System(shown, f"command line {digest(shown)[:12]}")

    def lacks(self, settings: Mapping[str, Any]) -> list[str]:
        return [] if self._reads_line else [name for name in settings if name not in self._named]

    def answer(self, request: Request) -> Reply:
        if request.turns and "prompt" in self._named and "messages" not in self._named:
            cure = "add {messages} to the command, or have it read the request from standard input"
            raise CannotRunError(f"{{prompt}} is only one turn of a conversation; {cure}")
        if not (kinds := [kind for kind in request.outputs if kind in MEDIA_KINDS]):
            return self._run(request, {})
        with TemporaryDirectory() as folder:
            return self._run(request, {kind: Path(folder, kind + suffixes(kind)[0]) for kind in kinds})

    def _run(self, request: Request, paths: Mapping[str, Path]) -> Reply:
        """`paths` are where the program is to write its media, by kind."""
        record = request.record() | {kind: str(path) for kind, path in paths.items()}
        words = [_PLACEHOLDER.sub(lambda found: _argument(record, found), word) for word in self._words]
        for index, word in enumerate(words):
            if word.startswith("-") and not self._words[index].startswith("-") and "--" not in words[:index]:
                message = f"{self._words[index]} would be read as an option here; put -- before it"
                return Reply("error", message=message)
        line = json.dumps(record).encode() + b"\n" if self._reads_line else b""
        try:
            done = subprocess.run(words, input=line, capture_output=True, timeout=self._timeout, check=False)
        except subprocess.TimeoutExpired:
            return Reply("error", message=f"no answer within {self._timeout:g} s")
        if done.returncode:
            said = done.stderr.decode(errors="replace").strip()[-400:]
            return Reply("error", message=f"exit code {done.returncode}: {said}".removesuffix(": "))
        return _reply(done.stdout, request, paths)


def words_of(command: str) -> list[str]:
    """Splits a command as a shell would, and checks that its program can be run."""
    try:
        words = shlex.split(command, posix=os.name != "nt")
    except ValueError as error:
        raise CannotRunError(f"a quote in the command has no partner: {command}") from error
    words = [word.strip('"') if os.name == "nt" else word for word in words]
    if shutil.which(words[0]) is None:
        raise CannotRunError(f"there is no program {words[0]} that can be run; check its path and mode")
    return words


def without_folders(words: Sequence[str]) -> str:
    """A command as a card shows it. Folders tell a reader nothing, and a run may move."""
    return " ".join(quoted(Path(word).name if os.path.isfile(word) else word) for word in words)  # noqa: PTH113


def quoted(word: str) -> str:
    """A placeholder needs no quotes."""
    bare = _PLACEHOLDER.sub("x", word)
    return word if shlex.quote(bare) == bare else shlex.quote(word)


def _argument(record: Mapping[str, Any], found: re.Match[str]) -> str:
    value = record.get(found[1], found[0])
    return value if isinstance(value, str) else json.dumps(value)


def _reply(output: bytes, request: Request, paths: Mapping[str, Path]) -> Reply:
    """Only the request's own id tells a report on it from an answer that happens to be JSON."""
    try:
        record = json.loads(output)
    except ValueError:
        record = None
    if (
        isinstance(record, dict)
        and record.get("id") == request.id
        and record.keys() & {"text", "outcome", *paths, "rewritten_prompt"}
    ):
        return with_files(
            reply_of(record, request), request, {**paths, **named_files(record, request, Path())}
        )
    if "text" not in request.outputs:
        (kind, path), *others = paths.items()
        printed = {kind: output} if output and not others and not path.exists() else {}
        return with_files(Reply(media=printed), request, paths)
    try:
        return with_files(Reply(text=output.decode().removesuffix("\n").removesuffix("\r")), request, paths)
    except UnicodeDecodeError:
        return Reply("error", message="the program's output is not UTF-8")
