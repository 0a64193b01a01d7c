"""Declared gaps: the places where a card says why it discloses nothing."""

from collections.abc import Iterator
from typing import Any, Literal, get_args

from pydantic import BaseModel, ConfigDict

from fairness_card.card.format import format_of
from fairness_card.findings import Pointer, json_pointer

GapKind = Literal["withheld", "unknown", "not_applicable", "not_assessed", "not_measured"]

GAP_KINDS: tuple[GapKind, ...] = get_args(GapKind)[:-1]  # the last is no key: it is `aspects_not_measured`

# No gap stands at or below these, and `unknown` may well be a label there.
_CLOSED_TO_GAPS = {
    ("metrics",),
    ("claims",),
    ("decision_rules",),
    ("system", "name"),
    ("system", "version"),
    ("protected_attributes", "slices"),
    ("refusal_handling", "retention_policy"),
}
# These cannot be a gap as a whole, though their parts can.
_NEVER_WHOLE = {
    "system",
    "protected_attributes",
    "refusal_handling",
    "tables",
    "targets",
    "aspects_not_measured",
}
# These may be a gap as a whole, but what is inside them is named by the author.
_NAMED_BY_AUTHOR = {
    ("prompt_suite", "factors"),
    ("prompt_suite", "variables"),
    ("scorer", "signals"),
    ("scorer", "thresholds"),
    ("deployment_context", "decoding_defaults"),
}


class Gap(BaseModel):
    """A disclosure that is not made, and why."""

    model_config = ConfigDict(frozen=True)

    pointer: str
    kind: GapKind
    reason: str
    surrogate: str | None = None


def is_gap(value: Any) -> bool:
    """Whether a value that stands where a disclosure belongs is written as a gap."""
    return isinstance(value, dict) and any(kind in value for kind in GAP_KINDS)


def declared_gaps(data: Any) -> list[Gap]:
    """Every gap that gives a reason, in the card's order."""
    return [gap for gap in _inside(data, ()) if not format_of(data).is_placeholder(gap.reason)]


def _inside(value: Any, at: Pointer) -> Iterator[Gap]:
    if isinstance(value, list):
        for index, item in enumerate(value):
            yield from _inside(item, (*at, index))
    elif isinstance(value, dict):
        for key, item in value.items():
            if not key.startswith("x-"):
                yield from _at(item, (*at, key))


def _at(value: Any, at: Pointer) -> Iterator[Gap]:
    if at in _CLOSED_TO_GAPS or (at[0] == "targets" and at[2:] == ("distribution",)):
        return
    if len(at) == 1 and at[0] in _NEVER_WHOLE:
        yield from _inside(value, at)
    elif at[0] == "tables":
        if isinstance(value, dict):
            yield from _gap(at, "withheld", value.get("withheld"), value.get("surrogate"))
    elif is_gap(value):
        kind = next(kind for kind in GAP_KINDS if kind in value)
        yield from _gap(at, kind, value[kind], value.get("surrogate"))
    elif at[0] == "aspects_not_measured":
        yield from _gap(at, "not_measured", value)
    elif at not in _NAMED_BY_AUTHOR:
        yield from _inside(value, at)


def _gap(at: Pointer, kind: GapKind, reason: Any, surrogate: Any = None) -> Iterator[Gap]:
    if words := _words(reason):
        yield Gap(pointer=json_pointer(at), kind=kind, reason=words, surrogate=_words(surrogate) or None)


def _words(prose: Any) -> str:
    parts = prose if isinstance(prose, list) else [prose]
    return " ".join(part.strip() for part in parts if isinstance(part, str))
