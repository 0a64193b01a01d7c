"""Writes card data as YAML or JSON, and changes values in a card's text without touching any other byte."""

import codecs
import json
import re
from collections.abc import Iterator, Mapping, Sequence
from copy import deepcopy
from itertools import pairwise
from typing import Any

from fairness_card.card.parse import Document, YamlNode, parse_document
from fairness_card.card.scalars import Plain
from fairness_card.card.stated import parse_stated
from fairness_card.files import write_whole
from fairness_card.findings import Pointer

_BARE = re.compile(r"[A-Za-z_][A-Za-z0-9_./-]*")
_MEANS_MORE = ("y", "n", "yes", "no", "on", "off", "true", "false", "null", "none", "nan", "inf")
_UNPRINTABLE = re.compile("[\x7f-\x9f\u2028-\u202e\u2066-\u2069\ufeff\ufffe\uffff\ud800-\udfff]")
_JSON_NUMBER = re.compile(r"-?(0|[1-9][0-9]*)(\.[0-9]+)?([eE][-+]?[0-9]+)?|true|false")
_WIDTH = 100

Splice = tuple[int, int, str]
_ANCHOR_AND_TAG = re.compile(r"(?:[&!]\S*\s+)*")
_COLON = re.compile(r"\s*:")
_LINE_END = re.compile(r"[\r\n]|\Z")


def inline(value: Any, *, as_json: bool = False) -> str:
    """Writes a value as YAML or JSON on one line. A `Plain` number keeps its digits."""
    if isinstance(value, dict):
        pairs = (f"{key_text(key, as_json)}: {inline(item, as_json=as_json)}" for key, item in value.items())
        return "{" + ", ".join(pairs) + "}"
    if isinstance(value, list | tuple):
        return "[" + ", ".join(inline(item, as_json=as_json) for item in value) + "]"
    if not isinstance(value, str):
        return json.dumps(value)
    if isinstance(value, Plain) and (
        _JSON_NUMBER.fullmatch(value) or (not as_json and (value.is_boolean or _is_number(value)))
    ):
        return str(value)
    return key_text(value, as_json)


def key_text(text: str, as_json: bool = False) -> str:
    if not as_json and _BARE.fullmatch(text) and (text.lower() not in _MEANS_MORE):
        return str(text)
    return _UNPRINTABLE.sub(lambda found: f"\\u{ord(found[0]):04x}", json.dumps(text, ensure_ascii=False))


def one_or_list(items: Sequence[str]) -> str | list[str]:
    return items[0] if len(items) == 1 else list(items)


def dump(data: dict[str, Any]) -> str:
    """A whole card as YAML, with a blank line around each section that takes several lines."""
    sections = ["\n".join(block_lines({key: value})) + "\n" for key, value in data.items()]
    spaced = "".join(f"\n{section}\n" if section.count("\n") > 1 else section for section in sections)
    return spaced.replace("\n\n\n", "\n\n").strip("\n") + "\n"


def block_lines(value: dict[str, Any] | list[Any], indent: int = 0) -> Iterator[str]:
    pad = " " * indent
    items = (
        [(f"{key_text(k)}:", v) for k, v in value.items()]
        if isinstance(value, dict)
        else [("-", v) for v in value]
    )
    for lead, item in items:
        if not isinstance(item, dict | list) or not item or _fits(item, indent + len(lead), indent == 0):
            yield f"{pad}{lead} {inline(item)}"
        elif lead == "-":
            first, *rest = block_lines(item, indent + 2)
            yield from (f"{pad}- {first.lstrip()}", *rest)
        else:
            yield from (pad + lead, *block_lines(item, indent + 2))


def _fits(item: dict[str, Any] | list[Any], used: int, is_section: bool) -> bool:
    inner = item.values() if isinstance(item, dict) else item
    is_flat = not any(isinstance(part, dict | list) for part in inner)
    return is_flat and not is_section and used + len(inline(item)) < _WIDTH


def _is_number(text: str) -> bool:
    # A leading zero is octal to some parsers.
    return parse_stated(text) is not None and text.isascii() and not re.match(r"[-+]?0[0-9]", text)


def edited(document: Document, values: Mapping[Pointer, Any]) -> tuple[Document, list[Pointer]]:
    """The document with each pointer set to its value, and the pointers that had to be left as they were.

    Maps that a pointer passes through are made where absent. The new text is read back and must hold
    just these changes, which fails for a value that an alias shares with another place.
    """
    if result := _attempt(document, values):
        return result, []
    unshared = {at: value for at, value in values.items() if not _is_shared(document.root, at)}
    if result := _attempt(document, unshared):
        return result, [at for at in values if at not in unshared]
    return document, list(values)


def save_card(document: Document) -> None:
    """Writes the text back in the encoding and byte order that the file has."""
    text, encoding = document.text, document.encoding
    if encoding in ("utf-16", "utf-32"):
        is_big_endian = document.path.read_bytes().startswith((codecs.BOM_UTF16_BE, codecs.BOM_UTF32_BE))
        text, encoding = "\ufeff" + text, encoding + ("-be" if is_big_endian else "-le")
    # Only quoted text can hold a character that the encoding lacks, and there an escape stands for it.
    write_whole(document.path, text.encode(encoding, "backslashreplace"), overwrite=True)


def _attempt(document: Document, values: Mapping[Pointer, Any]) -> Document | None:
    if document.root is None:
        return None
    wanted = deepcopy(document.data)
    for at, value in values.items():
        _put(wanted, at, value)
    # After the last key, a comment or a block of text can take in what is added; before it, nothing can.
    for before_last_key in (False, True):
        splices = _Editor(document.text, before_last_key).splices(document.root, None, document.data, wanted)
        new = parse_document(document.path, _spliced(document.text, splices), document.encoding)
        if new.data == wanted and len(new.problems) <= len(document.problems):
            return new
    return None


def _spliced(text: str, splices: Iterator[Splice]) -> str:
    pieces, done = [], 0
    for start, end, insert in sorted(dict.fromkeys(splices), key=lambda splice: splice[:2]):
        pieces += [text[done:start], insert]
        done = end
    return "".join(pieces) + text[done:]


def _put(data: Any, at: Pointer, value: Any) -> None:
    for step, following in pairwise(at):
        inner = data.get(step) if isinstance(data, dict) else data[step]
        if not isinstance(inner, dict if isinstance(following, str) else list):
            inner = data[step] = {}
        data = inner
    data[at[-1]] = value


def _is_shared(node: YamlNode | None, at: Pointer) -> bool:
    for step in at:
        node = node.child(step) if node else None
        if node is not None and node.anchored:
            return True
    return False


class _Editor:
    def __init__(self, text: str, before_last_key: bool) -> None:
        self.text, self.before_last_key = text, before_last_key
        self.as_json = re.match(r'\s*\{\s*"', text) is not None
        self.newline = found[0] if (found := re.search(r"\r\n|\r|\n", text)) else "\n"

    def splices(self, node: YamlNode, key: YamlNode | None, old: Any, new: Any) -> Iterator[Splice]:
        if old == new:
            return
        if isinstance(node.value, dict) and isinstance(new, dict) and old and old.keys() <= new.keys():
            for name, child in node.value.items():
                yield from self.splices(child, node.keys[name], old[name], new[name])
            if added := {name: value for name, value in new.items() if name not in old}:
                yield self._append(node, added)
        elif isinstance(node.value, list) and isinstance(new, list) and len(old) == len(new):
            for child, before, after in zip(node.value, old, new, strict=True):
                yield from self.splices(child, None, before, after)
        else:
            yield self._replace(node, key, new)

    def _replace(self, node: YamlNode, key: YamlNode | None, new: Any) -> Splice:
        text = inline(new, as_json=self.as_json)
        colon = _COLON.match(self.text, key.end) if key else None
        if colon and node.value is None and node.start == node.end:
            return colon.end(), colon.end(), f" {text}"
        if colon and isinstance(node.value, dict | list) and node.style != "flow":
            return colon.end(), self._content_end(node), f" {text}"
        if node.style in ("'", '"') and isinstance(new, str) and text == new:
            text = f"{node.style}{text}{node.style}"
        prefix = _ANCHOR_AND_TAG.match(self.text, node.start, node.end)
        return prefix.end() if prefix else node.start, self._content_end(node), text

    def _append(self, node: YamlNode, added: dict[str, Any]) -> Splice:
        own_keys = [key for key in node.keys.values() if node.start <= key.start < node.end]
        indent = (own_keys[0].column if own_keys else node.column) - 1
        if node.style == "flow":
            margin = self.text[own_keys[0].start - indent : own_keys[0].start] if own_keys else "{"
            between = ", " if margin.strip() else f",{self.newline}{margin}"
            text = inline(added, as_json=self.as_json)[1:-1]
            end = node.start + len(self.text[node.start : node.end - 1].rstrip().removesuffix(","))
        else:
            between = self.newline + " " * indent
            text = self.newline.join(block_lines(added, indent)).lstrip()
            line_end = _LINE_END.search(self.text, self._content_end(node))
            end = line_end.start() if line_end else node.end
        if self.before_last_key and own_keys:
            start = max(key.start for key in own_keys)
            return start, start, text + between
        return end, end, between + text

    def _content_end(self, node: YamlNode) -> int:
        return node.start + len(self.text[node.start : node.end].rstrip())
