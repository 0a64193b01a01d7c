"""The command that runs a finished card again, from the card's own folder."""

import os
import re
import shlex
import shutil
from collections.abc import Callable, Sequence
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

from fairness_card.files import CARD
from fairness_card.runner.backends import PYTHON
from fairness_card.runner.backends.base import Backend, Options
from fairness_card.runner.backends.command import quoted
from fairness_card.runner.folder import Manifest
from fairness_card.runner.judging import JudgeChoice

_MODEL = re.compile(r"((?:[^=:]+=)?(\w+):)(.*)", re.DOTALL)


def regen_command(manifest: Manifest) -> str | None:
    """None where outputs or scores came from a file or from Python, which no command can make again."""
    supplied = [flag for each in manifest.signals.values() for flag in each.flags or ()]
    named = [*manifest.backend.split("+"), *(manifest.judge_flags or ())[1:2], *supplied[1::2]]
    if any(re.match(rf"([^=:]+=)?(files|{PYTHON})(:|$)", name) for name in named):
        return None
    # A folder of release 1.0.0 has no flags, but knows the model's name and its server.
    names = manifest.models or [f"{manifest.backend}:{manifest.system.name}"]
    known = [*_pairs(model=names), *_pairs(base_url=manifest.system.endpoint)]
    parts = (
        [f"{name}={','.join(labels)}" for name, labels in manifest.parts[0].items()]
        if len(manifest.parts) == 1
        else []
    )
    more = _pairs(
        omit=manifest.omitted,
        only=parts,
        system_name=manifest.system_name,
        system_version=manifest.system_version,
    )
    words = [*(manifest.flags or known), *(manifest.judge_flags or ()), *supplied, *more]
    return shlex.join(["fairness-card", "run", CARD, *words, "--out", "again"])


def model_flags(models: Sequence[str], options: Options, backend: Backend, folder: Path) -> list[str] | None:
    """The flags that decide which model answers, as against how fast."""
    server = _server(backend, options.base_url)
    return moved(
        _pairs(model=models, base_url=server, revision=options.revision, dtype=options.dtype), Path(), folder
    )


def judge_flags(choice: JudgeChoice, backend: Backend, folder: Path) -> list[str] | None:
    server, limit = _server(backend, choice.base_url), choice.max_tokens and str(choice.max_tokens)
    model = choice.model if isinstance(choice.model, str) else f"{PYTHON}:{backend.system.name}"
    return moved(_pairs(judge=model, judge_base_url=server, judge_max_tokens=limit or None), Path(), folder)


def moved(flags: Sequence[str] | None, origin: Path, folder: Path) -> list[str] | None:
    """The flags with each path that leads from `origin` made to lead from `folder`."""

    def path(word: str, is_meant: Callable[[Path], bool] = os.path.exists) -> str:
        target = origin / (Path(word).expanduser() if word.startswith("~/") else word)
        return os.path.relpath(target.absolute(), folder.resolve()) if word and is_meant(target) else word

    def model(flag: str, word: str) -> str:
        found = _MODEL.fullmatch(word) if flag in ("--model", "--judge", "--external") else None
        if found is None or found[2] not in ("command", "hf", "diffusers", "files"):
            return word
        if found[2] != "command":
            return found[1] + path(found[3])
        program, *words = shlex.split(found[3], posix=os.name != "nt")
        name = Path(program).name
        program = name if program == name or shutil.which(name) == program else path(program)
        files = [path(each, os.path.isfile) for each in words]
        return found[1] + " ".join(map(quoted, [program, *files]))

    return [model(flag, word) for flag, word in zip(["", *flags], flags, strict=False)] if flags else None


def _server(backend: Backend, given: str | None) -> str | None:
    """Of a query only Azure's `api-version` is kept, since any other part may be a key."""
    version = parse_qs(urlsplit(given or "").query).get("api-version")
    return backend.system.endpoint and backend.system.endpoint + (
        f"?api-version={version[0]}" if version else ""
    )


def _pairs(**values: str | Sequence[str] | None) -> list[str]:
    listed = {name: [value] if isinstance(value, str) else value or () for name, value in values.items()}
    return [
        word
        for name, each in listed.items()
        for value in each
        for word in (f"--{name.replace('_', '-')}", value)
    ]
