"""Faults in one value: empty, a placeholder, or not what its field takes."""

import re
from typing import Any

from fairness_card.card.gaps import is_placeholder
from fairness_card.card.scalars import Plain
from fairness_card.card.schemas import Schema
from fairness_card.checks.disclosures.place import Fault, Place, clause, one_line
from fairness_card.findings.wording import closest, listing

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


def unfilled(place: Place) -> Fault | None:
    """For a value that the schema rejects: whether that is because nothing has been written yet."""
    value = place.value
    if value is None or value in ([], {}) or (isinstance(value, str) and not value.strip()):
        hint = f"fill it in{place.sample}{place.or_gap}"
        if value is None and isinstance(place.at[-1], int):
            hint = "fill it in or remove it; if the word null is meant, put it in quotes"
        return place.fault("disclosure-empty", f"{place.name} is empty", hint)
    # YAML reads an unquoted `[TODO]` as a list, and `TODO: words` as a map.
    if isinstance(value, list | dict) and len(value) == 1:
        value = next(iter(value))
    if isinstance(value, str) and is_placeholder(value):
        message = f"{place.name} is still a placeholder: {one_line(value)}"
        return place.fault("placeholder", message, f"write what belongs there{place.sample}{place.or_gap}")
    return None


def invalid(place: Place, keyword: str, schema: Schema) -> Fault:
    """The value fails `keyword` of `schema`."""
    demand = schema[keyword]
    if keyword == "type":
        return _wrong_type(place, demand if isinstance(demand, list) else [demand])
    if keyword in ("enum", "const"):
        return _not_a_choice(place, demand if keyword == "enum" else [demand], schema)
    if keyword == "format" and demand == "date":
        return _bad_date(place)
    if keyword == "format":
        return _needs(place, "a web address", "write it in full, from https:// on, with no spaces")
    if keyword in _LIMITS:
        return _needs(place, f"{_LIMITS[keyword]} {demand}", f"correct it{place.sample}")
    if keyword == "minItems":
        message = f"{place.name} lists only {len(place.value)}, and needs at least {demand}"
        return place.fault("value-invalid", message, f"add to it{place.sample}")
    if schema is place.bundled["$defs"].get("common.number"):
        return _not_a_number(place, "write it like 0.230, 23% or 6.0 pp")
    if schema is place.bundled["$defs"].get("common.reason"):
        return _needs(place, "a reason", "say why in words, or remove the key if it does not apply")
    if schema is place.bundled["$defs"].get("common.sha256"):
        return _needs(place, "a SHA-256 hash", "give the 64 hexadecimal digits that `sha256sum FILE` prints")
    return _needs(place, "in the form that the standard gives it", f"correct it{place.sample}")


def _needs(place: Place, what: str, hint: str, meant: str | None = None) -> Fault:
    message = f"{place.name} must be {what}, but is {_shown(place.value)}"
    return place.fault("value-invalid", message, hint, meant)


def _shown(value: Any) -> str:
    if isinstance(value, dict | list):
        return _TYPES["object" if isinstance(value, dict) else "array"]
    return one_line(value) if isinstance(value, Plain) else f'"{one_line(str(value))}"'


def _wrong_type(place: Place, types: list[str]) -> Fault:
    value, hint = place.value, f"correct it{place.sample}{place.or_gap}"
    if isinstance(value, str) and any(getattr(Plain(value), f"is_{kind}", False) for kind in types):
        hint = "remove the quotes"
    elif isinstance(value, str) and types == ["number"]:
        return _not_a_number(place, hint)
    elif isinstance(value, dict) and len(value) == 1 and "string" in types:
        hint = "put the text in quotes if it has a colon or starts with a brace"
    return _needs(place, listing([_TYPES[kind] for kind in types], "or"), hint)


def _not_a_number(place: Place, hint: str) -> Fault:
    if _NOT_FINITE.fullmatch(place.value):
        if place.at[0] == "claims":
            hint = "where the quantity has no value, as with a ratio of zeros, write undefined"
        return _needs(place, "a finite number", hint)
    if re.fullmatch(r"[-+]?[0-9]+,[0-9,.]+ ?(%|pp)?", place.value):
        hint = "use a point for decimals, and no separator for thousands"
    elif place.at[0] == "claims" and closest(place.value, ["undefined"]):
        hint = "did you mean undefined?"
    elif place.at[0] == "claims" and place.value.startswith(("<", ">", "≤", "≥")):
        hint = "write a bound with above, at_least, below or at_most, as in {below: 0.05}"
    return _needs(place, "a number", hint)


def _not_a_choice(place: Place, choices: list[str], schema: Schema) -> Fault:
    meant = closest(place.value, choices) if isinstance(place.value, str) else None
    hint = (
        f"did you mean {meant}?" if meant else f"write {'one of ' * (len(choices) > 1)}{', '.join(choices)}"
    )
    if "description" in schema and "examples" not in schema:
        hint = f"{clause(schema['description'])}; change one or the other"
    message = f"{place.name} cannot be {_shown(place.value)}"
    return place.fault("value-invalid", message, hint, meant)


def _bad_date(place: Place) -> Fault:
    fault, hint = "is not a date", "write it as YYYY-MM-DD, the ISO form"
    if re.fullmatch(r"[0-9]{4}-[0-9]{2}-[0-9]{2}", place.value):
        fault, hint = "is no day of the calendar", "check it; the order is year, month, day"
    elif found := _DAY_AND_MONTH.fullmatch(place.value):
        first, second = int(found[1]), int(found[2])
        is_ambiguous = first != second and max(first, second) <= 12
        fault = "is ambiguous: the day or the month may come first" if is_ambiguous else "is not in ISO form"
    return place.fault("date-invalid", f"{place.name} {_shown(place.value)} {fault}", hint)
