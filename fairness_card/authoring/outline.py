"""A card that is being written: what is known, placeholders for the rest, and comments that help."""

import json
import re
import textwrap
from bisect import bisect_left
from collections.abc import Iterator
from copy import deepcopy
from dataclasses import dataclass, field
from functools import cache, reduce
from pathlib import Path
from typing import Any

from fairness_card.card.edit import inline, key_text
from fairness_card.card.format import LATEST
from fairness_card.card.parse import Document, YamlNode, load_document
from fairness_card.disclosures.explanations import CardValue
from fairness_card.files import TEMPLATES, write_whole
from fairness_card.findings import CannotRunError, Pointer

TODO = "TODO"
UNWRITTEN = "{TODO}"  # a prompt may say anything, TODO included, but a name in braces must resolve

_HOW_TO_FINISH = [
    "`fairness-card validate` lists what is left to fill in.",
    "Where you cannot disclose something, declare a gap in its place:",
    "  {not_assessed: REASON}, {not_applicable: REASON}, {unknown: REASON}",
    "  or {withheld: REASON, surrogate: WHAT STANDS IN}",
]
_DERIVED = ("value", "verdict", "total_prompts", "total_samples")
_FIRST = ("schema_version", "profile", "modality")

Comments = dict[Pointer, list[str]]  # lines without their `#`; those at () head the file

WIDTH = 100
_COMMENT = re.compile(r"(?<!\S)#([^\r\n]*)")
_FOLDABLE = re.compile(r"\S+(?: \S+)+")


@dataclass(frozen=True)
class GivenTable:
    """`--data`, and what the author has said about it."""

    path: Path
    sheet: str | None
    roles: dict[str, str]  # a design column or `n`, to its header


@dataclass
class Outline:
    data: dict[str, Any] = field(default_factory=dict)
    comments: Comments = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)  # for the author: what was guessed, moved or left out

    @property
    def pair(self) -> str:
        return f"{self.data['modality']}.{self.data['profile']}"

    @property
    def named_metrics(self) -> list[dict[str, Any]]:
        """A draft's other entries may have any shape."""
        return [m for m in self.data["metrics"] if isinstance(m, dict) and isinstance(m.get("name"), str)]

    def note(self, at: Pointer, words: str) -> None:
        """Said on the terminal, and again in the card where it applies."""
        self.notes.append(words)
        self.comments.setdefault(at, []).extend(wrapped(f"Check: {words}.", 2 * len(at) + 2))

    def put(self, at: Pointer, value: Any) -> None:
        """A template's comments on a place go when the place gets its value."""
        self.comments = {node: lines for node, lines in self.comments.items() if node[: len(at)] != at}
        self.parent(at)[at[-1]] = value

    def parent(self, at: Pointer) -> Any:
        """The map or list that holds a place. Maps on the way are made where absent."""
        value: Any = self.data
        for step in at[:-1]:
            value = value[step] if isinstance(step, int) else value.setdefault(step, {})
        return value


def metric_entry(
    name: str, definition: str, unit: str, aspect: str, worse: str = "neither"
) -> dict[str, Any]:
    return {"name": name, "definition": definition, "unit": unit, "aspect": aspect, "worse": worse}


def template(modality: str, profile: str) -> Outline:
    outline = Outline()
    for part in ("core", f"modality/{modality}", f"profile/{profile}"):
        _merge(outline, _part(part))
    for output in outline.data.get("multimodal", {}).get("outputs", ()):
        known = {metric["aspect"] for metric in outline.data["metrics"]}
        metrics = deepcopy(_part(f"modality/{output}").data["metrics"])
        outline.data["metrics"] += [metric for metric in metrics if metric["aspect"] not in known]
    outline.comments["metrics",] = [
        "Give each metric the name of its column in your table. To leave an aspect out, delete its",
        "metric and give the reason under aspects_not_measured.",
    ]
    return outline


def _merge(outline: Outline, part: Outline) -> None:
    for key, value in deepcopy(part.data).items():
        outline.data[key] = outline.data[key] | value if key in outline.data else value
    outline.comments |= deepcopy(part.comments)


@cache
def _part(name: str) -> Outline:
    return bundled(TEMPLATES / f"{name}.yaml")


def bundled(path: Path) -> Outline:
    """A card that comes with the program, with its comments."""
    document = load_document(path)
    return Outline(document.data, comments_of(document))


def completed_text(outline: Outline) -> str:
    """The card's YAML, with a placeholder and the schema's description for each key that it lacks."""
    filled = Outline(deepcopy(outline.data))
    data, starters = filled.data, template(outline.data["modality"], outline.data["profile"]).data
    checker = LATEST.validator(outline.pair)
    schema: Any = checker.schema
    while lacking := dict.fromkeys(at for error in checker.iter_errors(data) for at in _lacking(error)):
        for at in lacking:
            node = reduce(
                CardValue.__truediv__, at, CardValue(LATEST, schema, starters if len(at) == 1 else {})
            )
            filled.put(at, node.value or _blank(node))
    card = CardValue(LATEST, schema, data)
    comments: Comments = {(): [*_HOW_TO_FINISH, *([""] if () in outline.comments else [])]}
    comments |= _help(card, set())
    for at, lines in outline.comments.items():
        comments.setdefault(at, []).extend(lines)
    return commented(_in_order(card), comments)


def _lacking(error: Any) -> Iterator[Pointer]:
    at, demand = tuple(error.absolute_path), error.validator_value
    if error.validator == "anyOf" and "title" in error.schema:
        reasons = error.instance.get("aspects_not_measured")
        if reasons is None or isinstance(reasons, dict):
            yield ("aspects_not_measured", *([] if reasons is None else [error.schema["title"]]))
    elif error.validator == "anyOf":
        yield from ((*at, key) for key in demand[0].get("required", ()))
    elif error.validator == "required":
        yield from ((*at, key) for key in demand if key not in error.instance)


def _blank(node: CardValue) -> Any:
    shapes = [schema for schema in node.schemas if "type" in schema]
    if node.at == ("aspects_not_measured",) or any(s["type"] == "object" and "required" in s for s in shapes):
        return {}
    # Where any text is legal, a bare TODO would pass for the real thing.
    return [TODO] if {"type": "string"} in shapes else TODO


def _children(node: CardValue) -> list[CardValue]:
    value = node.value
    steps = range(len(value)) if isinstance(value, list) else value if isinstance(value, dict) else ()
    return [node / step for step in steps]


def _in_order(node: CardValue) -> Any:
    """Keys in the order of the standard, each unknown one after the key that it followed."""
    if not isinstance(node.value, dict):
        return [_in_order(item) for item in _children(node)] if isinstance(node.value, list) else node.value
    fields = max((list(schema.get("properties", ())) for schema in node.schemas), key=len, default=[])
    order = [*([] if node.at else _FIRST), *fields]
    ranks, rank = {}, -1
    for key in node.value:
        ranks[key] = rank = order.index(key) if key in order else rank
    return {key: _in_order(node / key) for key in sorted(node.value, key=ranks.__getitem__)}


def _help(section: CardValue, explained: set[Pointer]) -> Comments:
    """For each unfinished section, and for each placeholder the first time that its field turns up."""
    comments: Comments = {}
    for node in _children(section):
        field_at = tuple(step for step in node.at if isinstance(step, str))
        is_open = node.value in (TODO, [TODO])
        is_unfinished = len(node.at) == 1 and TODO in inline(node.value)
        if node.purpose and field_at not in explained and (is_open or is_unfinished):
            explained.add(field_at)
            parts = [node.purpose, *([_sample(node)] if is_open else [])]
            comments[node.at] = [line for part in parts for line in wrapped(part, 2 * len(node.at) + 2)]
        comments |= _help(node, explained)
    return comments


def _sample(node: CardValue) -> str:
    if node.at[-1] in _DERIVED:
        return "`fairness-card derive --write` fills it in."
    if choices := next((schema["enum"] for schema in node.schemas if "enum" in schema), None):
        return f"One of: {', '.join(choices)}"
    brackets = ", without the brackets" if node.value == [TODO] else ""
    return f"Example{brackets}: {inline(node.field['examples'][0])}"


def write_card(path: Path, text: str, modality: str, profile: str, *, force: bool) -> None:
    """Writes the card, and beside it the schema that its first line shows to an editor."""
    if path.suffix.lower() == ".json":
        raise CannotRunError(
            f"the card is written as YAML, with comments; name it {path.with_suffix('.yaml')}"
        )
    schema = path.with_name(f"fairness-card.{modality}.{profile}.schema.json")
    content = json.dumps(LATEST.schema(modality, profile), indent=1).encode() + b"\n"
    if schema.is_file() and schema.read_bytes() != content:  # an older card beside this one may use it
        schema = path.with_name(f"fairness-card.{LATEST.version}.{modality}.{profile}.schema.json")
    write_whole(path, f"# yaml-language-server: $schema=./{schema.name}\n{text}".encode(), overwrite=force)
    if force or not schema.exists():
        write_whole(schema, content, overwrite=force)


def comments_of(document: Document) -> Comments:
    """A comment belongs to the first key or item on its own line, or else to the next one."""
    if document.root is None:
        return {}
    text, outside = document.text, list(document.text)
    starts: dict[int, Pointer] = {}
    for at, node, key in _walk(document.root, (), None):
        if at:
            starts.setdefault((key or node).start, at)
        for scalar in (part for part in (node, key) if part and isinstance(part.value, str)):
            start = scalar.start
            if scalar.style in ("|", ">"):  # its first line may end in a comment
                start = max(start, text.find("\n", start, scalar.end))
            outside[start : scalar.end] = re.sub(r"[^\r\n]", "_", text[start : scalar.end])
    offsets = sorted(starts)
    comments: Comments = {}
    for found in _COMMENT.finditer("".join(outside)):
        index = bisect_left(offsets, text.rfind("\n", 0, found.start()) + 1)
        heads_file = bool(offsets) and found.start() < offsets[0]
        at = () if heads_file or index == len(offsets) else starts[offsets[index]]
        comments.setdefault(at, []).append(found[1].removeprefix(" ").rstrip())
    return comments


def _walk(
    node: YamlNode, at: Pointer, key: YamlNode | None
) -> Iterator[tuple[Pointer, YamlNode, YamlNode | None]]:
    yield at, node, key
    if isinstance(node.value, dict):
        for name, child in node.value.items():
            yield from _walk(child, (*at, name), node.keys[name])
    elif isinstance(node.value, list):
        for index, child in enumerate(node.value):
            yield from _walk(child, (*at, index), None)


def commented(data: dict[str, Any], comments: Comments) -> str:
    """The card as YAML. A comment whose place is gone moves to the nearest place above it."""
    placed: Comments = {}
    for at, lines in comments.items():
        placed.setdefault(_nearest(data, at), []).extend(lines)
    writer = _Writer(placed)
    sections = [writer.comment((), 0), *(list(writer.lines({key: data[key]}, (), 0)) for key in data)]
    text = "".join(
        "\n".join(lines).join("\n\n") if lines[1:] else lines[0] + "\n" for lines in sections if lines
    )
    return text.replace("\n\n\n", "\n\n").strip("\n") + "\n"


def _nearest(value: Any, at: Pointer) -> Pointer:
    for depth, step in enumerate(at):
        steps = range(len(value)) if isinstance(value, list) else value if isinstance(value, dict) else ()
        if step not in steps:
            return at[:depth]
        value = value[step]
    return at


class _Writer:
    def __init__(self, comments: Comments) -> None:
        self.comments = comments
        self.holds_comments = {at[:depth] for at in comments for depth in range(len(at))}

    def comment(self, at: Pointer, indent: int) -> list[str]:
        # Names from a table end up in comments, where a line break would start a key.
        lines = ("".join(c if c.isprintable() else " " for c in line) for line in self.comments.get(at, ()))
        return [f"{' ' * indent}# {line}".rstrip() for line in lines]

    def lines(self, value: dict[str, Any] | list[Any], at: Pointer, indent: int) -> Iterator[str]:
        pad = " " * indent
        for step, item in value.items() if isinstance(value, dict) else enumerate(value):
            here, lead = (*at, step), "-" if isinstance(step, int) else f"{key_text(step)}:"
            yield from self.comment(here, indent)
            line = f"{pad}{lead} {inline(item)}"
            if (
                len(line) > WIDTH
                and isinstance(item, str)
                and item.isprintable()
                and _FOLDABLE.fullmatch(item)
            ):
                yield from (f"{pad}{lead} >-", *(f"{pad}  {part}" for part in wrapped(item, indent + 2)))
            elif not isinstance(item, dict | list) or not item or self._fits(item, here, line):
                yield line
            elif lead == "-":
                inner = list(self.lines(item, here, indent + 2))
                first = next(index for index, line in enumerate(inner) if not line.lstrip().startswith("#"))
                yield from (line[2:] for line in inner[:first])
                yield from (f"{pad}- {inner[first].lstrip()}", *inner[first + 1 :])
            else:
                yield from (pad + lead, *self.lines(item, here, indent + 2))

    def _fits(self, item: dict[str, Any] | list[Any], at: Pointer, line: str) -> bool:
        inner = list(item.values() if isinstance(item, dict) else item)
        is_flat = not any(isinstance(part, dict | list) or " " in str(part) for part in inner)
        # Prose that is typed over a placeholder between braces would end at its first comma.
        is_flat = is_flat and not (isinstance(item, dict) and "TODO" in inner)
        return is_flat and len(at) > 1 and at not in self.holds_comments and len(line) <= WIDTH


def wrapped(text: str, indent: int) -> list[str]:
    return textwrap.wrap(text, max(40, WIDTH - indent), break_long_words=False, break_on_hyphens=False)
