"""A place in a card, with what the card holds there and what the schema says of it."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from fairness_card.card.schemas import Schema, resolve
from fairness_card.findings import Pointer, Problem
from fairness_card.findings.wording import clip, listing

_LONGEST_EXAMPLE = 90


@dataclass(frozen=True)
class Fault:
    problem: Problem
    # What the author most likely meant by the key or the value at `problem.at`.
    meant: str | None = None
    missing: str | None = None


@dataclass(frozen=True)
class Place:
    bundled: Schema
    value: Any
    at: Pointer = ()
    parent: "Place | None" = None

    def __truediv__(self, step: str | int) -> "Place":
        if isinstance(self.value, list) and isinstance(step, int):
            value = self.value[step]
        else:
            value = self.value.get(step) if isinstance(self.value, dict) else None
        return Place(self.bundled, value, (*self.at, step), self)

    @property
    def is_written(self) -> bool:
        above = None if self.parent is None else self.parent.value
        return isinstance(above, list) or (isinstance(above, dict) and self.at[-1] in above)

    @cached_property
    def name(self) -> str:
        """As in `metrics[refusal_rate].unit`, or `limitations[item 2]` where an item has no name."""
        if self.parent is None:
            return "the card"
        step = self.at[-1]
        above = self.parent.name if self.parent.at else ""
        if isinstance(step, str):
            return f"{above}.{one_line(step)}" if above else one_line(step)
        own = (self / "id").value or (self / "name").value
        return f"{above}[{one_line(own) if isinstance(own, str) else f'item {step + 1}'}]"

    @cached_property
    def schemas(self) -> list[Schema]:
        """All that may apply here, whichever way the conditions fall."""
        if self.parent is None:
            return list(self._unfold(self.bundled))
        below = (_below(schema, self.at[-1]) for schema in self.parent.schemas)
        return [part for schema in below for part in self._unfold(schema)]

    @cached_property
    def field(self) -> Schema:
        return next((schema for schema in self.schemas if "examples" in schema), {})

    @property
    def known_keys(self) -> set[str]:
        return {key for schema in self.schemas for key in schema.get("properties", ())}

    @property
    def allows_gap(self) -> bool:
        return any(schema.get("$ref") == "#/$defs/common.gap" for schema in self.schemas)

    @property
    def purpose(self) -> str | None:
        """What the field is for, from the schema."""
        return self.field.get("description")

    @property
    def sample(self) -> str:
        """A clause that shows what to write, to follow a verb; empty where the schema has no example."""
        if not self.field:
            return ""
        example = self.field["examples"][0]
        if len(written := _flow(example)) <= _LONGEST_EXAMPLE:
            return f", as in `{self.at[-1]}: {written}`"
        if isinstance(example, list) and isinstance(example[0], dict):
            return f", as a list of items with keys such as {listing(example[0])}"
        return f", with {listing(example)}" if isinstance(example, dict) else ""

    @property
    def or_gap(self) -> str:
        return ", or declare a gap such as {not_assessed: REASON}" if self.allows_gap else ""

    def fault(self, rule: str, message: str, hint: str, meant: str | None = None) -> Fault:
        return Fault(Problem(rule, self.at, message, hint), meant)

    def key_fault(self, rule: str, message: str, hint: str, meant: str | None = None) -> Fault:
        return Fault(Problem(rule, self.at, message, hint, on_key=True), meant)

    def _unfold(self, schema: Any) -> Iterator[Schema]:
        if isinstance(schema, dict):
            yield schema
            target = resolve(self.bundled, schema["$ref"]) if "$ref" in schema else None
            for part in (target, *schema.get("allOf", ()), schema.get("else"), schema.get("then")):
                yield from self._unfold(part)


def one_line(text: str) -> str:
    return clip(" ".join(text.split()))


def clause(sentence: str) -> str:
    """A sentence of the schema in the style of a message."""
    return (sentence[:1].lower() + sentence[1:]).removesuffix(".")


def _below(schema: Schema, step: str | int) -> Any:
    if isinstance(step, int):
        return schema.get("items")
    return schema.get("properties", {}).get(step, schema.get("additionalProperties"))


def _flow(value: Any) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key}: {_flow(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(_flow, value)) + "]"
    is_word = isinstance(value, str) and re.fullmatch(r"[A-Za-z][\w.-]*", value)
    return str(value) if is_word else json.dumps(value, ensure_ascii=False)
