"""The pages that come from the schema."""

import json
from collections.abc import Iterable, Iterator
from html import escape
from itertools import product
from typing import Any

from fairness_card.card.edit import inline
from fairness_card.card.format import FIRST, LATEST, MODALITIES, PROFILES, Format
from fairness_card.disclosures.explanations import CardValue
from fairness_card.files import SCHEMAS
from generators.blocks import code, link, prose, table

TYPES = {
    "string": "text",
    "integer": "whole number",
    "array": "list",
    "object": "map",
    "boolean": "boolean",
    "uri": "URL",
}


def fields() -> Iterator[str]:
    yield "# Fields"
    yield (
        f"Every key of format {LATEST.version}. `[]` stands for an item of a list, "
        "and `NAME` for a key that you choose. "
        "A required key must be present whenever the map that contains it is. Where the type says so, a "
        "[declared gap](../spec/card.md#declared-gaps) may replace the value. "
        "Keys that start with `x-` are allowed everywhere. The "
        "[matrix](../spec/matrix.md) shows what each modality and profile adds."
    )
    old = {(section, row[0]) for section, rows in sections_of(FIRST).items() for row in rows}
    sections = {
        section: [
            (key, facts + f"; *new in {LATEST.version}*" * ((section, key) not in old), words)
            for key, facts, words in rows
        ]
        for section, rows in sections_of(LATEST).items()
    }
    yield from ("## Single keys", field_table(rows[0] for rows in sections.values() if not rows[1:]))
    for key, ((_, facts, meaning), *rows) in sections.items():
        if rows:
            yield from (
                f"## `{key}`",
                f"{meaning.partition('<br>')[0]} <small>{facts}</small>",
                field_table(rows),
            )


def sections_of(card_format: Format) -> dict[str, list[tuple[str, str, str]]]:
    schema: Any = card_format.validator("core").schema
    card, certain = CardValue(card_format, schema, None), CardValue(card_format, unconditional(schema), None)
    return {key: list(field_rows(card / key, certain / key, ())) for key in keys_of(card)}


def field_table(rows: Iterable[tuple[str, str, str]]) -> str:
    """Two columns, so that it fits a phone."""
    return table(
        ("Key", "Meaning and example"),
        ((f"{key}<br><small>{facts}</small>", words) for key, facts, words in rows),
    )


def unconditional(schema: Any) -> Any:
    """What holds whatever the card says, so long as it declares no gap."""
    if not isinstance(schema, dict):
        return [*map(unconditional, schema)] if isinstance(schema, list) else schema
    dropped = ("then",) if "looks_like_gap" in json.dumps(schema.get("if")) else ("then", "else")
    return {key: unconditional(value) for key, value in schema.items() if key not in dropped}


def shapes(place: CardValue) -> list[dict[str, Any]]:
    return [schema for schema in place.schemas if schema is not place.bundled["$defs"]["common.gap"]]


def keys_of(place: CardValue) -> list[str]:
    named = (key for schema in shapes(place) for key in schema.get("properties", ()))
    return [key for key in dict.fromkeys(named) if (place / key).purpose]


def field_rows(
    place: CardValue, certain: CardValue, above: tuple[int, ...]
) -> Iterator[tuple[str, str, str]]:
    """`above` holds the schemas on the way here, since a quantity can hold a quantity."""
    own = tuple(id(schema) for schema in shapes(place) if "type" in schema)
    if place.purpose:
        steps = place.at[2:] if place.at[1:2] == (0,) else place.at[1:]
        path = "".join("[]" if step == 0 else f".<wbr>{step}" for step in steps).removeprefix(".<wbr>")
        example = escape(inline(place.field["examples"][0])).replace("|", "&#124;").replace("\\", "&#92;")
        shown = f"<br><code>{example.replace('*', '&#42;').replace('[', '&#91;')}</code>" * (
            len(example) < 110
        )
        yield (
            f"<code>{path or place.at[0]}</code>",
            f"{demand(place, certain)}; {takes(place)}",
            prose(place.purpose) + shown,
        )
    if place.at[-1] not in ("minus", "over", "with", "low", "high", "margin") and not {*own} & {*above}:
        for step in (*keys_of(place), 0, "NAME"):
            if (place / step).schemas:
                yield from field_rows(place / step, certain / step, above + own)


def demand(place: CardValue, certain: CardValue) -> str:
    key = place.at[-1]
    if any(key in schema.get("required", ()) for schema in shapes(certain.parent or certain)):
        return "**required**"
    for schema in shapes(place.parent or place):
        options = [option.get("required", [None])[0] for option in schema.get("anyOf", ())]
        if key in options and "title" not in schema:
            return "this or another is required"
        if key in schema.get("required", ()):
            why = schema.get("description")
            return f'<abbr title="{escape(why)}">sometimes required</abbr>' if why else "sometimes required"
    needed = (schema.get("dependentRequired", {}).values() for schema in shapes(place.parent or place))
    return "sometimes required" if any(key in keys for demands in needed for keys in demands) else "optional"


def takes(place: CardValue) -> str:
    choices = [str(x) for schema in shapes(place) for x in schema.get("enum", [])]
    kinds = [schema.get("format") or schema.get("type", []) for schema in shapes(place)]
    names = dict.fromkeys(name for kind in kinds for name in ([kind] if isinstance(kind, str) else kind))
    words = code(dict.fromkeys(choices)) or ", ".join(TYPES.get(name, name) for name in names) or "text"
    return words + ", *or a declared gap*" * place.allows_gap


def matrix() -> Iterator[str]:
    needs = {pair: demands(*pair) for pair in product(MODALITIES, PROFILES)}
    common = [
        key for key in needs["text", "academic-audit"][1] if all(key in keys for _, keys in needs.values())
    ]
    yield "# Modalities and profiles"
    yield (
        "A card has one modality and one profile. Each aspect needs a metric, or a reason under "
        "`aspects_not_measured`. The other columns show the [fields](../reference/fields.md) that the pair "
        "requires beyond those of every card."
    )
    rows = [
        (
            f"**{modality}**",
            code(needs[modality, PROFILES[0]][0]),
            *(code(key for key in needs[modality, profile][1] if key not in common) for profile in PROFILES),
        )
        for modality in MODALITIES
    ]
    yield table(("Modality", "Aspects", *PROFILES), rows)
    yield (
        "A multimodal card also takes on the row of each modality in its `multimodal.outputs`. An academic "
        "audit whose `system.surface` is `served-system` needs `known_layers` and "
        "`served_system_addendum` too."
    )
    sections = LATEST.schema("text", PROFILES[0])["$defs"]["core"]["required"]
    yield f"Every card requires {code(sections)}. Unless it is planned, it needs a date and tables too."


def demands(modality: str, profile: str) -> tuple[list[str], list[str]]:
    """The aspects and keys whose absence the pair's schema reports."""
    system = {"surface": profile if profile == "served-system" else "base-model"}
    empty = {"system": system, "decoding": {"regimes": [{}]}, "metrics": [{}]}
    aspects, keys = [], []
    for error in LATEST.validator(f"{modality}.{profile}").iter_errors(empty):
        schema: Any = error.schema
        if error.validator == "anyOf" and "title" in schema:
            aspects.append(schema["title"])
        elif error.validator == "required":
            keys += [key for key in schema["required"] if key not in error.instance]
    return aspects, list(dict.fromkeys(keys))


def downloads() -> Iterator[str]:
    yield "# Schemas and templates"
    yield (
        "The schemas are JSON Schema 2020-12. An *entry* file refers to the other files of its folder. "
        "A *single* file needs no other, and is what `fairness-card schema` prints. A *template* is what "
        "`fairness-card init` writes; keep the single file beside it for completion in an editor."
    )
    rows = [
        (
            *pair,
            link(f"../files/schema/{LATEST.version}/{'.'.join(pair)}.schema.json", "entry"),
            link(f"../files/templates/fairness-card.{'.'.join(pair)}.schema.json", "single"),
            link(f"../files/templates/{'.'.join(pair)}.yaml", "template"),
        )
        for pair in product(MODALITIES, PROFILES)
    ]
    yield table(("Modality", "Profile", "Schema", "Schema", "Card"), rows)
    yield "## The other files"
    others = [path for path in sorted(SCHEMAS.glob("**/*.json")) if path.name.split(".")[0] not in MODALITIES]
    yield table(
        ("File", "Holds"),
        (
            (
                link(f"../files/schema/{name}", name),
                prose(json.loads(path.read_bytes()).get("description", "")),
            )
            for path in others
            if (name := path.relative_to(SCHEMAS).as_posix())
        ),
    )
