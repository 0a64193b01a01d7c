"""A version of the card format, with its schema and its patterns."""

import json
import re
from collections.abc import Callable, Iterator
from datetime import date
from functools import cache
from typing import TYPE_CHECKING, Any

from fairness_card.card.scalars import Plain, native
from fairness_card.files import SCHEMAS
from fairness_card.findings import CannotRunError
from fairness_card.findings.wording import suggest

if TYPE_CHECKING:
    from jsonschema import FormatChecker, ValidationError
    from jsonschema.protocols import Validator

Schema = dict[str, Any]

VERSION = "1.0"
MODALITIES = ("text", "image", "audio", "video", "multimodal")
PROFILES = ("academic-audit", "served-system")

_SUFFIX = ".schema.json"
_NUMERIC_KEYWORDS = ("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum")


def is_draft(data: Any) -> bool:
    return isinstance(data, dict) and data.keys().isdisjoint(
        ("schema_version", "profile", "tables", "claims")
    )


def is_claims_file(data: Any) -> bool:
    """Whether 1.0 data has no section that only a card has. A misspelt key does not make it a card."""
    if not isinstance(data, dict) or is_draft(data):
        return False
    sections = _read(VERSION, "claims")["properties"]
    return not any(sections.get(key) is True for key in data)


def bundle(modality: str, profile: str) -> Schema:
    """The schema of one modality and profile, with no reference to any other file."""
    for word, choices, noun in ((modality, MODALITIES, "modalities"), (profile, PROFILES, "profiles")):
        if word not in choices:
            raise CannotRunError(f"there is no schema for {word}; {suggest(word, choices, noun)}")
    return _bundle(VERSION, f"{modality}.{profile}")


@cache
def validator(*names: str, version: str = VERSION) -> "Validator":
    """A validator for all the named schema files at once. It understands `Plain` scalars."""
    from referencing import Registry

    schema = _bundle(version, *names)

    # A look-up in the bundle is several times as fast as resolving a URI.
    def follow(validator: Any, ref: str, instance: Any, _: Schema) -> Iterator["ValidationError"]:
        yield from validator.descend(instance, resolve(schema, ref))

    made: Validator = _validator_class(follow)(schema, registry=Registry(), format_checker=_formats())
    return made


def resolve(bundled: Schema, ref: str) -> Any:
    for step in ref.split("/")[1:]:
        bundled = bundled[step]
    return bundled


@cache
def _read(version: str, name: str) -> Schema:
    schema: Schema = json.loads((SCHEMAS / version / f"{name}{_SUFFIX}").read_text(encoding="utf-8"))
    return schema


def _bundle(version: str, *names: str) -> Schema:
    """Each file, and each of its definitions, that the named files reach becomes one definition."""
    definitions: Schema = {}

    def include(ref: str, within: str) -> str:
        file, _, fragment = ref.partition("#")
        name = file.removesuffix(_SUFFIX) or within
        key, source, steps = name, _read(version, name), fragment.split("/")[1:]
        if steps[:1] == ["$defs"]:
            key, source, steps = f"{name}.{steps[1]}", source["$defs"][steps[1]], steps[2:]
        if key not in definitions:
            definitions[key] = {}  # some definitions refer to themselves
            definitions[key] = copy({k: v for k, v in source.items() if k not in ("$schema", "$defs")}, name)
        return "/".join(["#/$defs", key, *steps])

    def copy(value: Any, within: str) -> Any:
        if isinstance(value, dict):
            return {k: include(v, within) if k == "$ref" else copy(v, within) for k, v in value.items()}
        return [copy(item, within) for item in value] if isinstance(value, list) else value

    parts = [{"$ref": include(name + _SUFFIX, name)} for name in names]
    head = {key: _read(version, names[0])[key] for key in ("$schema", "title")}
    return {**head, "allOf": parts, "$defs": definitions}


def _validator_class(follow: Callable[..., Any]) -> Any:
    from jsonschema import Draft202012Validator as Standard
    from jsonschema.validators import extend

    def also_plain(kind: str) -> Callable[[Any, Any], bool]:
        def check(_: Any, value: Any) -> bool:
            if isinstance(value, Plain):
                return bool(getattr(value, f"is_{kind}"))
            return bool(Standard.TYPE_CHECKER.is_type(value, kind))

        return check

    def on_native(keyword: str) -> Callable[..., Any]:
        check: Callable[..., Any] = Standard.VALIDATORS[keyword]
        return lambda validator, limit, value, schema: check(validator, limit, native(value), schema)

    types = {kind: also_plain(kind) for kind in ("number", "integer", "boolean")}
    keywords = {"$ref": follow} | {keyword: on_native(keyword) for keyword in _NUMERIC_KEYWORDS}
    return extend(Standard, keywords, type_checker=Standard.TYPE_CHECKER.redefine_many(types))  # type: ignore[no-untyped-call]


def _formats() -> "FormatChecker":
    from jsonschema import FormatChecker

    formats = FormatChecker(())
    formats.checks("date", raises=ValueError)(_is_date)
    formats.checks("uri")(_is_uri)
    return formats


def _is_date(value: object) -> bool:
    return not isinstance(value, str) or date.fromisoformat(value).isoformat() == value


def _is_uri(value: object) -> bool:
    return not isinstance(value, str) or re.fullmatch(r"[A-Za-z][A-Za-z0-9+.-]*:/*+\S+", value) is not None
