"""Back ends, found by the word before the colon. Each is imported only when it is asked for."""

from collections.abc import Sequence
from importlib import import_module
from importlib.metadata import entry_points

from fairness_card.findings import CannotRunError
from fairness_card.findings.wording import clip, install_command, suggest
from fairness_card.runner.backends.base import Backend, Options, Reply, Request, System
from fairness_card.runner.backends.function import Function, ModelFunction

__all__ = ["Backend", "Options", "Reply", "Request", "System", "open_backend"]

OwnModel = Backend | ModelFunction  # one that a caller in Python has made

PYTHON = "python"  # stands in a run's manifest where the word before the colon would
ENTRY_POINT = "fairness_card.backends"
# The class, and the extra that brings what its module imports.
_BUILT_IN = {
    "hf": ("HuggingFace", "local"),
    "openai": ("OpenAI", "api"),
    "anthropic": ("Anthropic", "api"),
    "diffusers": ("Diffusers", "media"),
    "command": ("Command", None),
    "files": ("Files", None),
}
# Where another class serves the same word.
_FOR_MEDIA = {
    ("openai", "image"): "Images",
    ("openai", "audio"): "Speech",
    ("openai", "recognition"): "Transcriptions",
    ("hf", "recognition"): "Recogniser",
}


def open_backend(model: str, options: Options, task: str = "text") -> Backend:
    """Opens the back end that `model` names. `task` is the kind of output wanted, or `recognition`."""
    backend, name = find_backend(model, task)
    check_options(options, [backend], model.partition(":")[0])
    return backend(name, options)


def own_backend(model: OwnModel, options: Options) -> Backend:
    """The back end for a caller's function or object. It stays the caller's, so nothing closes it."""
    if isinstance(model, type) or not (isinstance(model, Backend) or callable(model)):
        raise CannotRunError(
            f"the model is {clip(repr(model))}; give BACKEND:NAME, a function, or an instance of a Backend"
        )
    check_options(options, [Function], PYTHON)
    backend = model if isinstance(model, Backend) else Function(model)
    backend.concurrency = options.concurrency or backend.concurrency
    return backend


def check_options(options: Options, backends: Sequence[type[Backend]], kind: str) -> None:
    if unread := [key for key in options.given() if not any(key in each.reads for each in backends)]:
        raise CannotRunError(f"--{unread[0].replace('_', '-')} means nothing to {kind}:; leave it out")


def find_backend(model: str, task: str) -> tuple[type[Backend], str]:
    kind, colon, name = model.partition(":")
    if not colon or not name.strip():
        example = f"hf:{model}" if model and not colon else "hf:HuggingFaceTB/SmolLM2-135M-Instruct"
        raise CannotRunError(f"name the model as BACKEND:NAME, such as {example}")
    return _find(kind, task), name


def _find(kind: str, task: str) -> type[Backend]:
    if kind in _BUILT_IN:
        name, extra = _BUILT_IN[kind]
        name = _FOR_MEDIA.get((kind, task), name)
        try:
            built_in: type[Backend] = getattr(import_module(f"{__name__}.{kind}"), name)
        except ModuleNotFoundError as error:
            install = install_command(extra or "")
            raise CannotRunError(f"{kind}: needs {error.name}; run {install}") from error
        return built_in
    plugins = entry_points(group=ENTRY_POINT)
    if kind not in plugins.names:
        hint = suggest(kind, [*_BUILT_IN, *sorted(plugins.names)], "back ends")
        raise CannotRunError(f"there is no back end {kind}; {hint}")
    try:
        found: type[Backend] = plugins[kind].load()
    except (ImportError, AttributeError) as error:
        raise CannotRunError(f"the back end {kind} is installed, but does not load: {error}") from error
    return found
