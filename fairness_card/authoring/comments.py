"""Comments by the place that they belong to: read from one YAML text, and written into another."""

import re
import textwrap
from bisect import bisect_left
from collections.abc import Iterator
from typing import Any

from fairness_card.card.document import Document
from fairness_card.card.dump import inline, key_text
from fairness_card.card.parse import Node
from fairness_card.findings import Pointer

Comments = dict[Pointer, list[str]]  # lines without their `#`; those at () head the file

WIDTH = 100
_COMMENT = re.compile(r"(?<!\S)#([^\r\n]*)")
_FOLDABLE = re.compile(r"\S+(?: \S+)+")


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


def _walk(node: Node, at: Pointer, key: Node | None) -> Iterator[tuple[Pointer, Node, Node | None]]:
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
