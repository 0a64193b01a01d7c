"""A caller's function as a back end."""

from collections.abc import Callable, Iterator
from functools import partial
from inspect import iscoroutinefunction, unwrap
from types import CodeType
from typing import Any

from fairness_card.files import digest
from fairness_card.findings import CannotRunError
from fairness_card.runner.backends.base import Backend, Reply, Request, System
from fairness_card.signals.media.decoding import MEDIA_KINDS

ModelFunction = Callable[[Request], str | Reply]


class Function(Backend):
    """Its version is a digest of its code, so an edited function cannot resume the old one's run."""

    gives_probabilities = True
    makes = ("text", *MEDIA_KINDS)
    takes = ("voice", *MEDIA_KINDS)

    def __init__(self, function: ModelFunction) -> None:
        super().__init__(name_of(function))
        self._function = function
        self.system = System(self.name, version_of(function))

    def answer(self, request: Request) -> Reply:
        given = self._function(request)
        return Reply(text=given) if isinstance(given, str) else given


def name_of(function: Callable[..., Any]) -> str:
    """What a card calls a function. One that must be awaited is refused."""
    inner = _inner(function)
    name = str(getattr(inner, "__name__", type(inner).__name__))
    if iscoroutinefunction(function) or iscoroutinefunction(type(function).__call__):
        raise CannotRunError(f"{name} is async; give a plain function, and `concurrency` for several at once")
    return name


def version_of(function: Callable[..., Any]) -> str | None:
    """A digest of a function's code, and of the texts and numbers that are bound to its parameters."""
    inner = _inner(function)
    if not (code := getattr(inner, "__code__", None) or getattr(type(inner).__call__, "__code__", None)):
        return None
    bound: list[tuple[object, object]] = [*enumerate(getattr(inner, "__defaults__", None) or ())]
    bound += (getattr(inner, "__kwdefaults__", None) or {}).items()
    bound += [*enumerate(function.args), *function.keywords.items()] if isinstance(function, partial) else []
    plain = (pair for pair in bound if isinstance(pair[1], str | int | float))
    return f"code {digest(repr([*_parts(code), *plain]))[:12]}"


def _inner(function: Callable[..., Any]) -> Callable[..., Any]:
    inner: Callable[..., Any] = unwrap(function.func if isinstance(function, partial) else function)
    return inner


def _parts(code: CodeType) -> Iterator[object]:
    """What a function does, without the file and the lines where it stands."""
    yield code.co_code, code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _parts(constant)
        else:
            yield sorted(map(repr, constant)) if isinstance(constant, frozenset) else constant
