"""From `--model` to a back end. Several models may share a design, each making one kind of output."""

import re
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, closing
from dataclasses import replace
from typing import Any

from fairness_card.findings import CannotRunError
from fairness_card.findings.wording import listing, require
from fairness_card.runner.backends import (
    PYTHON,
    Backend,
    Options,
    OwnModel,
    check_options,
    find_backend,
    open_backend,
    own_backend,
)
from fairness_card.runner.backends.base import Reply, Request, System, tokens_of
from fairness_card.runner.backends.files import Files
from fairness_card.runner.media_files import Medium
from fairness_card.runner.preflight import SECTION_OF
from fairness_card.signals.outcomes import Outcome

_FILES_HELD = 8  # a batch's files are all in memory at once
_OF_KIND = re.compile(r"(?:(text|image|audio|video)=)?(.*)", re.DOTALL)

_VISUAL = ("steps", "guidance", "size", "seed")
_SETTINGS = {"image": _VISUAL, "video": (*_VISUAL, "length", "frame_rate"), "audio": ("seed",)}
_GRAVEST_FIRST: tuple[Outcome, ...] = ("error", "blocked", "refused", "truncated", "ok", "empty")


def open_models(
    stack: ExitStack, models: Sequence[str] | OwnModel, options: Options, medium: Medium
) -> tuple[str, Backend]:
    """The back end, after the words that name it. Each of several models is given as KIND=BACKEND:NAME."""
    if kinds := {*medium.files, *medium.inputs}:
        require("a run with media", "PIL", *(["av"] if kinds != {"image"} else []))
    if not isinstance(models, Sequence):
        word = "files" if isinstance(models, Files) else PYTHON
        return word, _able(own_backend(models, options), word, medium.outputs, medium)
    if not all(isinstance(model, str) for model in models):
        raise CannotRunError(
            "a list of models takes only KIND=BACKEND:NAME; let one function make every kind"
        )
    named = {found[1] or "": found[2] for model in models if (found := _OF_KIND.fullmatch(model))}
    word = "+".join(model.partition(":")[0] for model in named.values())
    if len(named) == 1 and tuple(named) in (("",), medium.outputs):
        task = "recognition" if medium.is_recognition else "+".join(medium.outputs)
        backend = stack.enter_context(closing(open_backend(named.popitem()[1], options, task)))
        return word, _able(backend, word, medium.outputs, medium)
    if named.keys() != set(medium.outputs):
        raise CannotRunError(f"this card's system makes {listing(medium.outputs)}; {_cure(medium.outputs)}")
    classes = {kind: find_backend(model, kind) for kind, model in named.items()}
    check_options(options, [each for each, _ in classes.values()], word)
    parts = {}
    for kind, (each, name) in classes.items():
        own = Options(**{key: getattr(options, key) for key in options.given() if key in each.reads})
        prefix = named[kind].partition(":")[0]
        parts[kind] = prefix, _able(stack.enter_context(closing(each(name, own))), prefix, (kind,), medium)
    return word, Several(parts)


def _able(backend: Backend, word: str, outputs: Sequence[str], medium: Medium) -> Backend:
    if lacking := [kind for kind in outputs if kind not in backend.makes]:
        raise CannotRunError(
            f"{word}:{backend.system.name} makes no {listing(lacking, 'or')}; {_cure(outputs)}"
        )
    wanted = [*medium.inputs, *(["voice"] if medium.has_voices and "audio" in outputs else [])]
    if unsent := [each for each in wanted if each not in backend.takes]:
        name = "voice" if unsent == ["voice"] else "input"
        cure = f"add {{{name}}} to the command" if word == "command" else "choose another back end"
        raise CannotRunError(f"{word}: would not be sent each prompt's {name}; {cure}")
    if medium.files:
        backend.batch_size = min(backend.batch_size, _FILES_HELD)
    return backend


def _cure(outputs: Sequence[str]) -> str:
    if len(outputs) == 1:
        return f"give one --model that makes {outputs[0]}"
    return "give one for each, as in " + " ".join(f"--model {kind}=BACKEND:NAME" for kind in outputs)


class Several(Backend):
    """One back end made of several models. A block or an error in any of them is that of the request."""

    def __init__(self, parts: Mapping[str, tuple[str, Backend]]) -> None:
        super().__init__("several", Options())
        self._parts = {kind: backend for kind, (_, backend) in parts.items()}
        backends = self._parts.values()
        self.libraries = tuple(dict.fromkeys(name for backend in backends for name in backend.libraries))
        self.takes_system_prompt = "text" in parts and self._parts["text"].takes_system_prompt
        self.batch_size = min(backend.batch_size for backend in backends)
        self.concurrency = min(backend.concurrency for backend in backends)
        self.models = [f"{kind}={prefix}:{backend.system.name}" for kind, (prefix, backend) in parts.items()]
        systems = [backend.system for backend in backends]
        surfaces = {system.surface for system in systems}
        self.system = System(
            " + ".join(system.name for system in systems),
            " + ".join(system.version or "as served" for system in systems),
            "served-system" if "served-system" in surfaces else None if None in surfaces else "base-model",
            endpoint=next(filter(None, (system.endpoint for system in systems)), None),
        )

    def lacks(self, settings: Mapping[str, Any]) -> list[str]:
        shares = {kind: _share(kind, settings) for kind in self._parts}
        lacking = [name for kind, workload in shares.items() for name in self._parts[kind].lacks(workload)]
        return lacking + [
            name for name in settings if not any(name in workload for workload in shares.values())
        ]

    def in_force(self, settings: Mapping[str, Any], system_prompt: str) -> dict[str, Any]:
        each = (part.in_force(_share(kind, settings), system_prompt) for kind, part in self._parts.items())
        return {name: value for in_force in each for name, value in in_force.items()}

    def go_on_from(self, in_force: Mapping[str, Any], system_prompt: str, started: str) -> None:
        for part in self._parts.values():
            part.go_on_from(in_force, system_prompt, started)

    def generate(self, requests: Sequence[Request]) -> list[Reply]:
        replies = []
        for kind, part in self._parts.items():
            replies.append(part.generate([_for(kind, request) for request in requests]))
            self.renamed |= part.renamed
        return [_joined(dict(zip(self._parts, each, strict=True))) for each in zip(*replies, strict=True)]

    def stop(self) -> None:
        for part in self._parts.values():
            part.stop()


def _share(kind: str, settings: Mapping[str, Any]) -> dict[str, Any]:
    own = _SETTINGS.get(kind, [name for name in settings if name not in SECTION_OF])
    return {name: value for name, value in settings.items() if name in own}


def _for(kind: str, request: Request) -> Request:
    return replace(
        request,
        outputs=(kind,),
        settings=_share(kind, request.settings),
        system_prompt=request.system_prompt if kind == "text" else "",
        voice=request.voice if kind == "audio" else "",
    )


def _joined(replies: Mapping[str, Reply]) -> Reply:
    kind = min(replies, key=lambda each: _GRAVEST_FIRST.index(replies[each].outcome))
    return Reply(
        replies[kind].outcome,
        replies["text"].text if "text" in replies else "",
        replies[kind].message and f"{kind}: {replies[kind].message}",
        " + ".join(filter(None, (reply.served_by for reply in replies.values()))),
        media={kind: content for reply in replies.values() for kind, content in reply.media.items()},
        rewritten_prompt=" ".join(filter(None, (reply.rewritten_prompt for reply in replies.values()))),
        finish_reason=replies["text"].finish_reason if "text" in replies else "",
        tokens=tokens_of(reply.tokens for reply in replies.values()),
    )
