"""A version of the card format, with its schema and its patterns."""

import json
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import date
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from fairness_card.card.scalars import Plain, native
from fairness_card.files import SCHEMAS
from fairness_card.findings import CannotRunError
from fairness_card.findings.wording import suggest

if TYPE_CHECKING:
    from jsonschema import FormatChecker, ValidationError
    from jsonschema.protocols import Validator

Schema = dict[str, Any]

MODALITIES = ("text", "image", "audio", "video", "multimodal")
PROFILES = ("academic-audit", "served-system")

_SUFFIX = ".schema.json"
_NUMERIC_KEYWORDS = ("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum")


@dataclass(frozen=True)
class Format:
    """One version of the format. A card is checked for ever by the version that it names."""

    version: str
    folder: Path

    def schema(self, modality: str, profile: str) -> Schema:
        """The schema of one modality and profile, with no reference to any other file."""
        for word, choices, noun in ((modality, MODALITIES, "modalities"), (profile, PROFILES, "profiles")):
            if word not in choices:
                raise CannotRunError(f"there is no schema for {word}; {suggest(word, choices, noun)}")
        return _bundle(self.folder, f"{modality}.{profile}")

    def validator(self, *names: str) -> "Validator":
        """A validator for all the named schema files at once. It understands `Plain` scalars."""
        return _validator(self.folder, *names)

    def patterns(self, name: str) -> dict[str, Any]:
        """The pattern file of one of the standard's own signals, such as `refusal`."""
        return _read(self.folder / "patterns" / f"{name}.json")

    def is_placeholder(self, text: str) -> bool:
        pattern = _read(self.folder / f"common{_SUFFIX}")["$defs"]["placeholder"]["pattern"]
        return re.search(pattern, text) is not None


FORMATS = {version: Format(version, SCHEMAS / version) for version in ("1.0", "1.1")}
FIRST = FORMATS["1.0"]
LATEST = FORMATS[max(FORMATS)]  # the one that new cards are written in
DRAFT = Format("draft", SCHEMAS / "draft")


def format_of(data: Any) -> Format:
    """The format that a card names. One that names none is held to the latest, whose schema says so."""
    named = data.get("schema_version") if isinstance(data, dict) else None
    return FORMATS.get(str(named), LATEST)


def is_claims_file(data: Any) -> bool:
    """Whether the data has no section that only a card has. A misspelt key does not make it a card."""
    if not isinstance(data, dict) or is_draft(data):
        return False
    sections = _read(format_of(data).folder / f"claims{_SUFFIX}")["properties"]
    return not any(sections.get(key) is True for key in data)


def is_draft(data: Any) -> bool:
    return isinstance(data, dict) and data.keys().isdisjoint(
        ("schema_version", "profile", "tables", "claims")
    )


def resolve(bundled: Schema, ref: str) -> Any:
    for step in ref.split("/")[1:]:
        bundled = bundled[step]
    return bundled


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


def _string_formats() -> "FormatChecker":
    from jsonschema import FormatChecker

    formats = FormatChecker(())
    formats.checks("date", raises=ValueError)(_is_date)
    formats.checks("uri")(_is_uri)
    return formats


def _is_date(value: object) -> bool:
    return not isinstance(value, str) or date.fromisoformat(value).isoformat() == value


def _is_uri(value: object) -> bool:
    return not isinstance(value, str) or re.fullmatch(r"[A-Za-z][A-Za-z0-9+.-]*:/*+\S+", value) is not None


@cache
def _read(path: Path) -> Schema:
    content: Schema = json.loads(path.read_text(encoding="utf-8"))
    return content


@cache
def _validator(folder: Path, *names: str) -> "Validator":
    from referencing import Registry

    schema = _bundle(folder, *names)

    # A look-up in the bundle is several times as fast as resolving a URI.
    def follow(validator: Any, ref: str, instance: Any, _: Schema) -> Iterator["ValidationError"]:
        yield from validator.descend(instance, resolve(schema, ref))

    made: Validator = _validator_class(follow)(schema, registry=Registry(), format_checker=_string_formats())
    return made


def _bundle(folder: Path, *names: str) -> Schema:
    """Each file, and each of its definitions, that the named files reach becomes one definition."""
    definitions: Schema = {}

    def include(ref: str, within: str) -> str:
        file, _, fragment = ref.partition("#")
        name = file.removesuffix(_SUFFIX) or within
        key, source, steps = name, _read(folder / f"{name}{_SUFFIX}"), fragment.split("/")[1:]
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
    head = {key: _read(folder / f"{names[0]}{_SUFFIX}")[key] for key in ("$schema", "title")}
    return {**head, "allOf": parts, "$defs": definitions}
