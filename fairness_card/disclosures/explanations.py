"""Explains a schema error in the author's terms: a missing or unknown key, or a wrong value."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from fairness_card.card.format import FIRST, Format, Schema, resolve
from fairness_card.card.gaps import GAP_KINDS, is_gap
from fairness_card.card.scalars import Plain
from fairness_card.card.stated import BOUND_SIGNS
from fairness_card.findings import Pointer, Problem
from fairness_card.findings.wording import WRITE_FILLS_IT, clip, closest, listing

_QUOTE_COMMAS = "inside braces a comma ends a text, so put the whole text in quotes"
_LONGEST_EXAMPLE = 90

_GAP_KEYS = (*GAP_KINDS, "surrogate")
_DRAFT_ONLY: dict[Pointer, str] = {
    ("prompt_suite", "occupations"): "make it a factor: `factors: {occupation: [...]}`",
    ("example_result",): "state its numbers under claims, where they are checked against a table",
}

_TYPES = {
    "string": "text",
    "number": "a number",
    "integer": "a whole number",
    "boolean": "true or false",
    "array": "a list",
    "object": "a map of keys",
}
_LIMITS = {"minimum": "at least", "maximum": "at most", "exclusiveMinimum": "above"}
_NOT_FINITE = re.compile(r"[-+]?\.?(nan|inf|infinity)", re.IGNORECASE)
_DAY_AND_MONTH = re.compile(r"([0-9]{1,2})[-./]([0-9]{1,2})[-./]([0-9]{4}|[0-9]{2})")


@dataclass(frozen=True)
class Explanation:
    problem: Problem
    # What the author most likely meant by the key or the value at `problem.at`.
    meant: str | None = None
    missing: str | None = None


@dataclass(frozen=True)
class CardValue:
    """A value in a card, with what the schema says of it."""

    format: Format
    bundled: Schema
    value: Any
    at: Pointer = ()
    parent: "CardValue | None" = None

    def __truediv__(self, step: str | int) -> "CardValue":
        if isinstance(self.value, list) and isinstance(step, int):
            value = self.value[step]
        else:
            value = self.value.get(step) if isinstance(self.value, dict) else None
        return CardValue(self.format, self.bundled, value, (*self.at, step), self)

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
        return ", or write a declared gap such as {not_assessed: REASON}" if self.allows_gap else ""

    def explain(self, rule: str, message: str, hint: str, meant: str | None = None) -> Explanation:
        return Explanation(Problem(rule, self.at, message, hint), meant)

    def explain_key(self, rule: str, message: str, hint: str, meant: str | None = None) -> Explanation:
        return Explanation(Problem(rule, self.at, message, hint, on_key=True), meant)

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


def missing(node: CardValue, keys: Sequence[str], why: str | None = None) -> Explanation:
    """The section has none of `keys`, and any one of them would do."""
    first = node / keys[0]
    message = f"{node.name} lacks {listing(keys, 'or')}" + (f": {clause(why)}" if why else "")
    hint = f"add {'it' if len(keys) == 1 else 'one of them'}{first.sample}{first.or_gap}"
    return Explanation(Problem("key-missing", node.at, message, hint, detail=first.purpose), missing=keys[0])


def unknown_keys(node: CardValue, schema: Schema) -> Iterator[Explanation]:
    known = list(schema["properties"])
    unused = [key for key in known if key not in node.value]
    for key in node.value:
        if key in known or key.startswith("x-"):
            continue
        meant = None
        if (*node.at, key) in _DRAFT_ONLY:
            hint = f"it belongs to the draft format; {_DRAFT_ONLY[(*node.at, key)]}"
        elif meant := closest(key, unused):
            hint = f"did you mean {meant}?"
        elif node.value[key] is None and " " in key:
            hint = _QUOTE_COMMAS
        elif set(known) == set(_GAP_KEYS) and key in node.known_keys:
            kind = next(kind for kind in GAP_KINDS if kind in node.value)
            yield conflict(node, kind, "A declared gap replaces a whole section, or one key's value.")
            continue
        elif key in GAP_KINDS:
            hint = "a declared gap cannot stand here"
        else:
            others = f"; the keys still free here are {listing(unused)}" if unused else ""
            hint = f"remove it, or start its name with x- to keep it{others}"
        yield _unknown(node, key, hint, meant)


def conflict(node: CardValue, key: str, why: str) -> Explanation:
    message = f"{one_line(key)} does not go with the rest of {node.name}: {clause(why)}"
    return (node / key).explain_key("key-conflict", message, "remove it, or change the key that rules it out")


def uncovered_aspect(card: CardValue, aspect: str) -> Explanation | None:
    metrics = (card / "metrics").value
    aspects = [(card / "metrics" / index / "aspect") for index in range(len(metrics))]
    # A metric whose aspect cannot be read has a finding of its own, and may be the one that is sought.
    if not aspects or any(node.value not in node.field["enum"] for node in aspects):
        return None
    message = f"no metric has the aspect {aspect}, which this card's modality requires"
    hint = f"add such a metric, or say why there is none: `aspects_not_measured: {{{aspect}: REASON}}`"
    return (card / "metrics").explain("aspect-uncovered", message, hint)


def invalid_gap(node: CardValue) -> Explanation | None:
    """A gap that is barred or misspelt here, which is then the cause of whatever else is wrong within."""
    if not isinstance(node.value, dict) or not node.at:
        return None
    keys = [key for key in node.value if not key.startswith("x-")]
    if not 0 < len(keys) <= 2 or not all(isinstance(node.value[key], str) for key in keys):
        return None
    if is_gap(node.value):
        if not set(keys) <= set(_GAP_KEYS) or not node.known_keys.isdisjoint(set(keys) & set(GAP_KINDS)):
            return None
        hint = f"a card means nothing without it, so disclose it{node.sample}"
        if node.at[0] == "tables":
            hint = "list each table by name; one that is not released has `withheld: REASON` for its path"
        elif node.at[0] == "claims":
            hint = "state the number, with `asserted: REASON` if it cannot be derived"
        return node.explain("gap-not-allowed", f"{node.name} cannot be a declared gap", hint)
    meant = {key: closest(key, _GAP_KEYS) for key in keys}
    if not all(meant.values()) or not node.allows_gap:
        return None
    misspelt = (key for key in keys if meant[key] in GAP_KINDS)
    return next((_unknown(node, key, f"did you mean {meant[key]}?", meant[key]) for key in misspelt), None)


def _unknown(node: CardValue, key: str, hint: str, meant: str | None) -> Explanation:
    return (node / key).explain_key(
        "key-unknown", f"{one_line(key)} is not a key of {node.name}", hint, meant
    )


def unfilled(node: CardValue) -> Explanation | None:
    """For a value that the schema rejects: whether that is because nothing has been written yet."""
    value = node.value
    if value is None or value in ([], {}) or (isinstance(value, str) and not value.strip()):
        hint = f"fill it in{node.sample}{node.or_gap}"
        if value is None and isinstance(node.at[-1], int):
            hint = "fill it in or remove it; if the word null is meant, put it in quotes"
        elif value is None and re.search(r"[ ()'\[\]]", str(node.at[-1])):
            hint = _QUOTE_COMMAS
        return node.explain("disclosure-empty", f"{node.name} is empty", hint)
    # YAML reads an unquoted `[TODO]` as a list, and `TODO: words` as a map.
    if isinstance(value, list | dict) and len(value) == 1:
        value = next(iter(value))
    if isinstance(value, str) and node.format.is_placeholder(value):
        message = f"{node.name} is still a placeholder: {one_line(value)}"
        hint = f"write what belongs there{node.sample}{node.or_gap}"
        if node.at[0] in ("claims", "decision_rules") and node.at[-1] in ("value", "verdict"):
            hint = f"{WRITE_FILLS_IT}, once the errors in its table are fixed; or {hint}"
        return node.explain("placeholder", message, hint)
    return None


def invalid(node: CardValue, keyword: str, schema: Schema) -> Explanation:
    """The value fails `keyword` of `schema`."""
    demand = schema[keyword]
    if keyword == "type":
        return _wrong_type(node, demand if isinstance(demand, list) else [demand])
    if keyword in ("enum", "const"):
        return _not_a_choice(
            node, list(dict.fromkeys(map(str, demand))) if keyword == "enum" else [demand], schema
        )
    if keyword == "format" and demand == "date":
        return _bad_date(node)
    if keyword == "format":
        return _needs(node, "a web address", "write it in full, from https:// on, with no spaces")
    if keyword in _LIMITS:
        return _needs(node, f"{_LIMITS[keyword]} {demand}", f"correct it{node.sample}")
    if keyword == "minItems":
        message = f"{node.name} lists only {len(node.value)}, and needs at least {demand}"
        return node.explain("value-invalid", message, f"add to it{node.sample}")
    if keyword == "maxItems":
        return node.explain("card-too-large", f"{node.name} lists more than {demand}", "shorten it")
    return _wrong_form(node, schema)


def _wrong_form(node: CardValue, schema: Schema) -> Explanation:
    if schema is node.bundled["$defs"].get("common.number"):
        return _not_a_number(node, "write it like 0.230, 23% or 6.0 pp")
    if schema is node.bundled["$defs"].get("common.as_printed"):
        return _not_a_number(node, "write it like 0.230, 23%, 6.0 pp, 2.3e-6 or < .001")
    if schema is node.bundled["$defs"].get("common.reason"):
        return _needs(node, "a reason", "say why in words, or remove the key if it does not apply")
    if schema is node.bundled["$defs"].get("common.sha256"):
        return _needs(node, "a SHA-256 hash", "give the 64 hexadecimal digits that `sha256sum FILE` prints")
    return _needs(node, "in the form that the standard gives it", f"correct it{node.sample}")


def _needs(node: CardValue, what: str, hint: str, meant: str | None = None) -> Explanation:
    message = f"{node.name} must be {what}, but is {_shown(node.value)}"
    return node.explain("value-invalid", message, hint, meant)


def _shown(value: Any) -> str:
    if isinstance(value, dict | list):
        return _TYPES["object" if isinstance(value, dict) else "array"]
    return one_line(value) if isinstance(value, Plain) else f'"{one_line(str(value))}"'


def _wrong_type(node: CardValue, types: list[str]) -> Explanation:
    value, hint = node.value, f"correct it{node.sample}{node.or_gap}"
    if isinstance(value, str) and any(getattr(Plain(value), f"is_{kind}", False) for kind in types):
        hint = "remove the quotes"
    elif isinstance(value, str) and types == ["number"]:
        return _not_a_number(node, hint)
    elif isinstance(value, dict) and len(value) == 1 and "string" in types:
        hint = "put the text in quotes if it has a colon or starts with a brace"
    return _needs(node, listing([_TYPES[kind] for kind in types], "or"), hint)


def _not_a_number(node: CardValue, hint: str) -> Explanation:
    if _NOT_FINITE.fullmatch(node.value):
        if node.at[0] == "claims":
            hint = "where the quantity has no value, as with a ratio of zeros, write undefined"
        return _needs(node, "a finite number", hint)
    if re.fullmatch(r"[-+]?[0-9]+,[0-9,.]+ ?(%|pp)?", node.value):
        hint = "use a point for decimals, and no separator for thousands"
    elif node.at[0] == "claims" and closest(node.value, ["undefined"]):
        hint = "did you mean undefined?"
    elif node.at[0] == "claims" and node.value.startswith(BOUND_SIGNS) and node.format is FIRST:
        hint = "write a bound with above, at_least, below or at_most, as in {below: 0.05}"
    return _needs(node, "a number", hint)


def _not_a_choice(node: CardValue, choices: list[str], schema: Schema) -> Explanation:
    meant = closest(node.value, choices) if isinstance(node.value, str) else None
    hint = (
        f"did you mean {meant}?" if meant else f"write {'one of ' * (len(choices) > 1)}{', '.join(choices)}"
    )
    if "description" in schema and "examples" not in schema:
        hint = f"{clause(schema['description'])}; change one or the other"
    message = f"{node.name} cannot be {_shown(node.value)}"
    return node.explain("value-invalid", message, hint, meant)


def _bad_date(node: CardValue) -> Explanation:
    explanation, hint = "is not a date", "write it as YYYY-MM-DD, the ISO form"
    if re.fullmatch(r"[0-9]{4}-[0-9]{2}-[0-9]{2}", node.value):
        explanation, hint = "is no day of the calendar", "check it; the order is year, month, day"
    elif found := _DAY_AND_MONTH.fullmatch(node.value):
        first, second = int(found[1]), int(found[2])
        is_ambiguous = first != second and max(first, second) <= 12
        explanation = (
            "is ambiguous: the day or the month may come first" if is_ambiguous else "is not in ISO form"
        )
    return node.explain("date-invalid", f"{node.name} {_shown(node.value)} {explanation}", hint)
