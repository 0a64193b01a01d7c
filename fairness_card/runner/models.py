"""From `--model` to a back end that can make what the card asks for."""

import re
from collections.abc import Sequence
from contextlib import ExitStack, closing

from fairness_card.findings import CannotRunError
from fairness_card.findings.wording import listing
from fairness_card.runner.backends import Backend, Options, check_options, find_backend, open_backend
from fairness_card.runner.backends.several import Several
from fairness_card.runner.protocols.medium import Medium
from fairness_card.signals.media.formats import require

_FILES_HELD = 8  # a batch's files are all in memory at once
_OF_KIND = re.compile(r"(?:(text|image|audio|video)=)?(.*)", re.DOTALL)


def open_models(
    stack: ExitStack, models: Sequence[str], options: Options, medium: Medium
) -> tuple[str, Backend]:
    """The back end, after the words that name it. Each of several models is given as KIND=BACKEND:NAME."""
    if kinds := {*medium.files, *medium.inputs}:
        require("a run with media", "PIL", *(["av"] if kinds != {"image"} else []))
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
