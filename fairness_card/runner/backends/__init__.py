"""Back ends, found by the word before the colon. Each is imported only when it is asked for."""

from importlib import import_module
from importlib.metadata import entry_points

from fairness_card.findings import CannotRunError
from fairness_card.findings.wording import suggest
from fairness_card.runner.backends.base import Backend, Options, System
from fairness_card.runner.request import Reply, Request

__all__ = ["Backend", "Options", "Reply", "Request", "System", "open_backend"]

ENTRY_POINT = "fairness_card.backends"
# The class, and the extra that brings what its module imports.
_BUILT_IN = {
    "hf": ("HuggingFace", "local"),
    "openai": ("OpenAI", "api"),
    "anthropic": ("Anthropic", "api"),
    "command": ("Command", None),
    "files": ("Files", None),
}


def open_backend(model: str, options: Options) -> Backend:
    kind, colon, name = model.partition(":")
    if not colon or not name.strip():
        example = f"hf:{model}" if model and not colon else "hf:HuggingFaceTB/SmolLM2-135M-Instruct"
        raise CannotRunError(f"name the model as BACKEND:NAME, such as {example}")
    backend = _find(kind)
    if unread := [key for key in options.given() if key not in backend.reads]:
        raise CannotRunError(f"--{unread[0].replace('_', '-')} means nothing to {kind}:; leave it out")
    return backend(name, options)


def _find(kind: str) -> type[Backend]:
    if kind in _BUILT_IN:
        name, extra = _BUILT_IN[kind]
        try:
            built_in: type[Backend] = getattr(import_module(f"{__name__}.{kind}"), name)
        except ModuleNotFoundError as error:
            install = f'pip install ".[{extra}]" in the fairness-card checkout'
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
