"""YAML or JSON text to a tree of nodes that keep their place in the text."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any

from ruamel.yaml import YAML, events
from ruamel.yaml.error import YAMLError

from fairness_card.card.scalars import Plain
from fairness_card.card.syntax import syntax_problem
from fairness_card.findings import Pointer, Problem, ProblemError

MAX_DEPTH = 64
MAX_NODES = 100_000  # after aliases are expanded
_CHARACTERS_PER_NODE = 64  # long text counts as several nodes, so that aliases cannot multiply it
_NULLS = ("", "~", "null", "Null", "NULL")
_YAML_TAG = "tag:yaml.org,2002:"
_TYPE_TAGS = {_YAML_TAG + name for name in ("str", "int", "float", "bool", "null", "timestamp", "map", "seq")}


@dataclass
class Node:
    value: "str | list[Node] | dict[str, Node] | None"
    line: int
    column: int
    start: int  # offsets into the text, anchor and tag included
    end: int
    style: str = ""  # a scalar's quote or block sign; "flow" for a bracketed collection
    keys: "dict[str, Node]" = field(default_factory=dict)
    anchored: bool = False  # so it may stand in several places
    size: int = 1
    height: int = 1

    def child(self, step: str | int) -> "Node | None":
        if isinstance(self.value, list) and isinstance(step, int):
            return self.value[step] if step < len(self.value) else None
        return self.value.get(str(step)) if isinstance(self.value, dict) else None

    def data(self) -> Any:
        if isinstance(self.value, dict):
            return {key: node.data() for key, node in self.value.items()}
        if isinstance(self.value, list):
            return [node.data() for node in self.value]
        return self.value


def parse(text: str) -> tuple[Node, list[Problem]]:
    """The root node, and the faults that did not stop the reading."""
    try:
        builder = _Builder(iter(YAML(typ="safe", pure=True).parse(text)))
        return builder.document(), builder.problems
    except (YAMLError, ValueError, OverflowError, AssertionError) as error:
        # The parser raises the last three for an escape past U+10FFFF and for an unknown %YAML version.
        raise ProblemError(syntax_problem(error, text)) from error


def _fault(rule: str, node: Node, message: str, hint: str, at: Pointer = ()) -> Problem:
    return Problem(rule, at, message, hint, line=node.line, column=node.column)


def _node_at(event: Any) -> Node:
    start = event.start_mark
    return Node(None, start.line + 1, start.column + 1, start.index, event.end_mark.index)


def _scalar(event: Any) -> str | None:
    if event.style is None and event.tag != _YAML_TAG + "str":
        return Plain(event.value)
    # JSON writes a character past U+FFFF as two escapes.
    return str(event.value).encode("utf-16", "surrogatepass").decode("utf-16", "replace")


class _Builder:
    """Builds from the parser's events, so that limits hold before anything large or deep exists."""

    def __init__(self, stream: Iterator[Any]) -> None:
        self.problems: list[Problem] = []
        self._events = stream
        self._anchors: dict[str, Node] = {}
        self._expanded = 0

    def document(self) -> Node:
        roots: list[Node] = []
        for event in self._events:
            if isinstance(event, events.DocumentStartEvent):
                root = self._value(next(self._events), ())
                if root.value is not None and roots:
                    hint = "keep one card in a file: remove the --- line, or move what follows it"
                    raise ProblemError(
                        _fault("syntax", _node_at(event), "a second document starts here", hint)
                    )
                if root.value is not None:
                    roots.append(root)
        if not roots:
            hint = "start a card with `fairness-card init`"
            raise ProblemError(Problem("syntax", (), "the file is empty", hint))
        return roots[0]

    def _value(self, event: Any, at: Pointer) -> Node:
        node = self._node(event, at)
        if isinstance(node.value, Plain) and node.value in _NULLS:
            return replace(node, value=None)
        return node

    def _node(self, event: Any, at: Pointer) -> Node:
        node = _node_at(event)
        if isinstance(event, events.AliasEvent):
            return self._alias(event.anchor, node, at)
        if event.tag not in (None, "!") and event.tag not in _TYPE_TAGS:
            hint = "remove the tag, or put the text in quotes; a card holds only plain data"
            raise ProblemError(_fault("syntax", node, f"the tag {event.tag} has no meaning in a card", hint))
        before = self._expanded
        if isinstance(event, events.ScalarEvent):
            node.value, node.style = _scalar(event), event.style or ""
            node.size += len(event.value) // _CHARACTERS_PER_NODE
            self._spend(node, node, at)
        else:
            self._spend(node, node, at)
            node.style = "flow" if event.flow_style else ""
            fill = self._fill_map if isinstance(event, events.MappingStartEvent) else self._fill_list
            fill(node, at)
            node.size = self._expanded - before
        if event.anchor is not None:
            node.anchored = True
            self._anchors[event.anchor] = node
        return node

    def _alias(self, anchor: str, place: Node, at: Pointer) -> Node:
        if anchor not in self._anchors:
            hint = f"write &{anchor} on an earlier, finished value, or put text that starts with * in quotes"
            raise ProblemError(_fault("syntax", place, f"*{anchor} refers to nothing above it", hint))
        self._spend(self._anchors[anchor], place, at)
        return self._anchors[anchor]

    def _spend(self, node: Node, place: Node, at: Pointer) -> None:
        self._expanded += node.size
        if len(at) + node.height > MAX_DEPTH:
            message = f"the card is nested more than {MAX_DEPTH} levels deep"
            raise ProblemError(_fault("card-too-large", place, message, "flatten it"))
        if self._expanded > MAX_NODES:
            message = f"the card holds more than {MAX_NODES:,} values, counting each use of an alias"
            hint = "use fewer aliases, and move a large suite into a prompt file"
            raise ProblemError(_fault("card-too-large", place, message, hint))

    def _children(self, parent: Node) -> Iterator[Any]:
        for event in self._events:
            if isinstance(event, events.CollectionEndEvent):
                if parent.style == "flow":
                    parent.end = event.end_mark.index
                return
            yield event

    def _adopt(self, parent: Node, event: Any, at: Pointer) -> Node:
        child = self._value(event, at)
        parent.height = max(parent.height, child.height + 1)
        parent.end = event.end_mark.index if isinstance(event, events.AliasEvent) else child.end
        return child

    def _fill_list(self, node: Node, at: Pointer) -> None:
        node.value = [self._adopt(node, event, (*at, i)) for i, event in enumerate(self._children(node))]

    def _fill_map(self, node: Node, at: Pointer) -> None:
        values: dict[str, Node] = {}
        merges: list[tuple[Node, Node]] = []
        for event in self._children(node):
            key = self._node(event, (*at, ""))
            if not isinstance(key.value, str):
                hint = "put text that starts with { or [ in quotes"
                raise ProblemError(_fault("syntax", key, "a list or a map stands where a key belongs", hint))
            name = str(key.value)
            value = self._adopt(node, next(self._events), (*at, name))
            if name == "<<" and isinstance(key.value, Plain):
                if merges:  # still merged, so that its keys are not reported missing as well
                    self.problems.append(_repeated(name, merges[0][0], key, at))
                merges.append((key, value))
            elif name in node.keys:
                self.problems.append(_repeated(name, node.keys[name], key, at))
            else:
                values[name], node.keys[name] = value, key
        for sign, merged in merges:
            _merge(values, node.keys, sign, merged)
        node.value = values


def _repeated(name: str, first: Node, second: Node, at: Pointer) -> Problem:
    message = f"the key {name} is written twice, on line {first.line} and line {second.line}"
    if name == "<<":
        return _fault("key-repeated", second, message, "merge several maps with <<: [*a, *b]", at)
    return _fault("key-repeated", second, message, "keep one, or join the two", (*at, name))


def _merge(values: dict[str, Node], keys: dict[str, Node], sign: Node, merged: Node) -> None:
    for source in merged.value if isinstance(merged.value, list) else [merged]:
        if not isinstance(source.value, dict):
            hint = "write <<: *name, where &name stands on a map"
            raise ProblemError(_fault("syntax", sign, "only maps can be merged with <<", hint))
        for name, value in source.value.items():
            if name not in values:
                values[name], keys[name] = replace(value, anchored=True), source.keys[name]
