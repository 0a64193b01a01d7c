"""Parses a card's YAML or JSON text into a `Document`, which knows the line and column of every value."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML, events
from ruamel.yaml.error import MarkedYAMLError, YAMLError
from ruamel.yaml.reader import ReaderError

from fairness_card.card.scalars import Plain
from fairness_card.files import check_is_file, encoding_of, is_guessed
from fairness_card.findings import CannotRunError, Finding, Pointer, Problem, ProblemError, json_pointer

_QUOTE_IT = "put the whole text in quotes"
_LINE_BREAK = re.compile(r"\r\n|\r|\n")
_TEXT_AFTER_BRACKET = re.compile(r"(?:^\s*-|:)\s+(?:\{[^{}]*\}|\[[^][]*\])\s*[^\s,#\]}]")

# What the parser was doing or found, and what that means. The first that fits is used.
_CAUSES = (
    ("escape", "a backslash in double quotes starts an escape", "use single quotes, or double the backslash"),
    ("quoted scalar", "a quote is opened and never closed", "close the quote"),
    (
        "flow mapping",
        "a map in { } lacks a comma or its closing }",
        "add it, and quote text that holds , : or { }",
    ),
    (
        "flow sequence",
        "a list in [ ] lacks a comma or its closing ]",
        "add it, and quote text that holds , : or { }",
    ),
    ("flow node", "a bracket is not closed, or a value is missing", "close the bracket, or give the value"),
    ("mapping values", "a colon stands where no key can start", f"check the indentation, or {_QUOTE_IT}"),
    (
        "simple key",
        "this line is neither `key: value` nor part of a text",
        "add the colon, or indent the line",
    ),
    ("cannot start any token", "a value starts with a sign that YAML reserves", _QUOTE_IT),
    (
        "block scalar",
        "a text block starts with | or > and then a new line",
        f"move the text down, or {_QUOTE_IT}",
    ),
    ("block", "this does not line up with the lines above it", f"check the indentation, or {_QUOTE_IT}"),
)
_SHOWN_WHERE_IT_OPENS = ("quoted scalar", "simple key")


# What comes along when a card is pasted from elsewhere. The parser stumbles only some lines later.
_PASTED = (
    (re.compile(r"```"), "a Markdown code fence stands here", "delete the lines that start with ```"),
    (re.compile(r"\s*(?://|/\*)"), "a comment in a card starts with #", "delete it, or start it with #"),
    (
        re.compile(r" *(?:\xa0|[-\w]+:?\xa0)"),
        "a no-break space stands here",
        "type a plain space in its place",
    ),
)

MAX_DEPTH = 64
MAX_NODES = 100_000  # after aliases are expanded
_CHARACTERS_PER_NODE = 64  # long text counts as several nodes, so that aliases cannot multiply it
_NULLS = ("", "~", "null", "Null", "NULL")
_YAML_TAG = "tag:yaml.org,2002:"
_TYPE_TAGS = {_YAML_TAG + name for name in ("str", "int", "float", "bool", "null", "timestamp", "map", "seq")}

MAX_BYTES = 2 * 2**20


def _stray_line(text: str, last: int) -> Problem | None:
    lines = _LINE_BREAK.split(text)
    for number in range(max(0, last - 2), last + 1):
        for pattern, message, hint in _PASTED:
            if pattern.match(lines[number][:200]):
                return Problem("syntax", (), message, hint, line=number + 1)
    return None


def syntax_problem(error: Exception, text: str) -> Problem:
    if isinstance(error, ReaderError):
        before = _LINE_BREAK.split(text[: error.position])
        message = f"the control character U+{ord(text[error.position]):04X} cannot stand in a card"
        hint = "remove it, and check that this is a text file"
        return Problem("syntax", (), message, hint, line=len(before), column=len(before[-1]) + 1)
    if not isinstance(error, MarkedYAMLError) or error.problem_mark is None:
        hint = "check its backslash escapes and any % directive"
        return Problem("syntax", (), "the file cannot be read as YAML or JSON", hint)
    mark = error.problem_mark
    line = _LINE_BREAK.split(text)[mark.line]
    said = f"{error.context} {error.problem}"
    cause, message, hint = next(
        (entry for entry in _CAUSES if entry[0] in said),
        ("", "this cannot be read as YAML or JSON", f"check the line's punctuation, or {_QUOTE_IT}"),
    )
    if stray := _stray_line(text, mark.line):
        return stray
    if "\t" in line[: mark.column + 1]:
        message, hint = "a tab stands here, and YAML takes only spaces", "replace each tab with spaces"
    elif cause in _SHOWN_WHERE_IT_OPENS:
        mark = error.context_mark or mark
    elif cause in ("block", "mapping values") and _TEXT_AFTER_BRACKET.search(line[:1000]):
        message, hint = "text that starts with { or [ is read as a map or a list", _QUOTE_IT
    return Problem("syntax", (), message, hint, line=mark.line + 1, column=mark.column + 1)


@dataclass
class YamlNode:
    value: "str | list[YamlNode] | dict[str, YamlNode] | None"
    line: int
    column: int
    start: int  # offsets into the text, anchor and tag included
    end: int
    style: str = ""  # a scalar's quote or block sign; "flow" for a bracketed collection
    keys: "dict[str, YamlNode]" = field(default_factory=dict)
    anchored: bool = False  # so it may stand in several places
    size: int = 1
    height: int = 1

    def child(self, step: str | int) -> "YamlNode | None":
        if isinstance(self.value, list) and isinstance(step, int):
            return self.value[step] if step < len(self.value) else None
        return self.value.get(str(step)) if isinstance(self.value, dict) else None

    def data(self) -> Any:
        if isinstance(self.value, dict):
            return {key: node.data() for key, node in self.value.items()}
        if isinstance(self.value, list):
            return [node.data() for node in self.value]
        return self.value


def parse(text: str) -> tuple[YamlNode, list[Problem]]:
    """The root node, and the errors that did not stop the reading."""
    try:
        builder = _Builder(iter(YAML(typ="safe", pure=True).parse(text)))
        return builder.document(), builder.problems
    except (YAMLError, ValueError, OverflowError, AssertionError) as error:
        # The parser raises the last three for an escape past U+10FFFF and for an unknown %YAML version.
        raise ProblemError(syntax_problem(error, text)) from error


def _problem_at(rule: str, node: YamlNode, message: str, hint: str, at: Pointer = ()) -> Problem:
    return Problem(rule, at, message, hint, line=node.line, column=node.column)


def _node_at(event: Any) -> YamlNode:
    start = event.start_mark
    return YamlNode(None, start.line + 1, start.column + 1, start.index, event.end_mark.index)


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
        self._anchors: dict[str, YamlNode] = {}
        self._expanded = 0

    def document(self) -> YamlNode:
        roots: list[YamlNode] = []
        for event in self._events:
            if isinstance(event, events.DocumentStartEvent):
                root = self._value(next(self._events), ())
                if root.value is not None and roots:
                    hint = "keep one card in a file: remove the --- line, or move what follows it"
                    raise ProblemError(
                        _problem_at("syntax", _node_at(event), "a second document starts here", hint)
                    )
                if root.value is not None:
                    roots.append(root)
        if not roots:
            hint = "start a card with `fairness-card init`"
            raise ProblemError(Problem("syntax", (), "the file is empty", hint))
        return roots[0]

    def _value(self, event: Any, at: Pointer) -> YamlNode:
        node = self._node(event, at)
        if isinstance(node.value, Plain) and node.value in _NULLS:
            return replace(node, value=None)
        return node

    def _node(self, event: Any, at: Pointer) -> YamlNode:
        node = _node_at(event)
        if isinstance(event, events.AliasEvent):
            return self._alias(event.anchor, node, at)
        if event.tag not in (None, "!") and event.tag not in _TYPE_TAGS:
            hint = "remove the tag, or put the text in quotes; a card holds only plain data"
            raise ProblemError(
                _problem_at("syntax", node, f"the tag {event.tag} has no meaning in a card", hint)
            )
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

    def _alias(self, anchor: str, used_at: YamlNode, at: Pointer) -> YamlNode:
        if anchor not in self._anchors:
            hint = f"write &{anchor} on an earlier, finished value, or put text that starts with * in quotes"
            raise ProblemError(_problem_at("syntax", used_at, f"*{anchor} refers to nothing above it", hint))
        self._spend(self._anchors[anchor], used_at, at)
        return self._anchors[anchor]

    def _spend(self, node: YamlNode, used_at: YamlNode, at: Pointer) -> None:
        self._expanded += node.size
        if len(at) + node.height > MAX_DEPTH:
            message = f"the card is nested more than {MAX_DEPTH} levels deep"
            raise ProblemError(_problem_at("card-too-large", used_at, message, "flatten it"))
        if self._expanded > MAX_NODES:
            message = f"the card holds more than {MAX_NODES:,} values, counting each use of an alias"
            hint = "use fewer aliases, and move a large suite into a prompt file"
            raise ProblemError(_problem_at("card-too-large", used_at, message, hint))

    def _children(self, parent: YamlNode) -> Iterator[Any]:
        for event in self._events:
            if isinstance(event, events.CollectionEndEvent):
                if parent.style == "flow":
                    parent.end = event.end_mark.index
                return
            yield event

    def _adopt(self, parent: YamlNode, event: Any, at: Pointer) -> YamlNode:
        child = self._value(event, at)
        parent.height = max(parent.height, child.height + 1)
        parent.end = event.end_mark.index if isinstance(event, events.AliasEvent) else child.end
        return child

    def _fill_list(self, node: YamlNode, at: Pointer) -> None:
        node.value = [self._adopt(node, event, (*at, i)) for i, event in enumerate(self._children(node))]

    def _fill_map(self, node: YamlNode, at: Pointer) -> None:
        values: dict[str, YamlNode] = {}
        merges: list[tuple[YamlNode, YamlNode]] = []
        for event in self._children(node):
            key = self._node(event, (*at, ""))
            if not isinstance(key.value, str):
                hint = "put text that starts with { or [ in quotes"
                raise ProblemError(
                    _problem_at("syntax", key, "a list or a map stands where a key belongs", hint)
                )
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


def _repeated(name: str, first: YamlNode, second: YamlNode, at: Pointer) -> Problem:
    message = f"the key {name} is written twice, on line {first.line} and line {second.line}"
    if name == "<<":
        return _problem_at("key-repeated", second, message, "merge several maps with <<: [*a, *b]", at)
    return _problem_at("key-repeated", second, message, "keep one, or join the two", (*at, name))


def _merge(values: dict[str, YamlNode], keys: dict[str, YamlNode], sign: YamlNode, merged: YamlNode) -> None:
    for source in merged.value if isinstance(merged.value, list) else [merged]:
        if not isinstance(source.value, dict):
            hint = "write <<: *name, where &name stands on a map"
            raise ProblemError(_problem_at("syntax", sign, "only maps can be merged with <<", hint))
        for name, value in source.value.items():
            if name not in values:
                values[name], keys[name] = replace(value, anchored=True), source.keys[name]


@dataclass(frozen=True)
class Document:
    path: Path
    text: str = ""
    encoding: str = "utf-8"
    root: YamlNode | None = None  # None where the file does not parse
    data: Any = None
    problems: tuple[Problem, ...] = ()

    def finding(self, problem: Problem) -> Finding:
        line, column = (problem.line or 1, problem.column)
        if problem.file is None and problem.line is None:
            line, column = self._position(problem)
        return Finding(
            rule=problem.rule,
            severity=problem.severity,
            message=problem.message,
            hint=problem.hint,
            detail=problem.detail,
            file=problem.file or str(self.path),
            line=line,
            column=column,
            pointer=json_pointer(problem.at),
            page=problem.page,
        )

    def _position(self, problem: Problem) -> tuple[int, int]:
        node, key = self.root, None
        if node is None:
            return 1, 1
        for step in problem.at:
            if (child := node.child(step)) is None:
                break
            node, key = child, node.keys.get(str(step))
        if problem.offset is not None and isinstance(node.value, str):
            return self._within(node, node.value[: problem.offset + 1])
        # An empty value has no place of its own, and a section starts on the line after its name.
        starts_below = node.value is None or not (isinstance(node.value, str) or node.style)
        shown = key if key is not None and (problem.on_key or starts_below) else node
        return shown.line, shown.column

    def _within(self, node: YamlNode, start: str) -> tuple[int, int]:
        """Where the `start` of a text ends, however YAML has folded or quoted it."""
        at = node.start - 1
        if node.style:
            at = self.text.find("\n" if node.style in "|>" else node.style, node.start)
        for character in "".join(start.split()):
            at = max(at, self.text.find(character, at + 1, node.end))
        *above, last = _LINE_BREAK.split(self.text[node.start : max(at, node.start)])
        return node.line + len(above), len(last) + (1 if above else node.column)


def load_document(path: Path) -> Document:
    try:
        if path.is_dir():
            raise CannotRunError(f"{path} is a folder; name the card in it, such as {path / 'card.yaml'}")
        check_is_file(path)
        with path.open("rb") as file:
            content = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise CannotRunError(f"cannot read {path}: {error.strerror}") from error
    try:
        text, encoding, problems = _decode(content)
    except ProblemError as error:
        return Document(path, problems=(error.problem,))
    return parse_document(path, text, encoding, problems)


def parse_document(
    path: Path, text: str, encoding: str = "utf-8", problems: tuple[Problem, ...] = ()
) -> Document:
    """The document that `path` would be if it held `text`."""
    # JSON may be indented with tabs, which YAML forbids; it has none inside its strings.
    is_json = text.lstrip().startswith("{")
    try:
        root, repeated = parse(text.replace("\t", " ") if is_json else text)
    except ProblemError as error:
        return Document(path, text, encoding, problems=(*problems, error.problem))
    if not isinstance(root.value, dict):
        message = "the file holds a list or a text, where a card is a map of keys"
        hint = "check that this is the card and not a table; `fairness-card init` starts one"
        return Document(path, text, encoding, problems=(*problems, Problem("syntax", (), message, hint)))
    return Document(path, text, encoding, root, root.data(), (*problems, *repeated))


def _decode(content: bytes) -> tuple[str, str, tuple[Problem, ...]]:
    if len(content) > MAX_BYTES:
        message = f"the file is larger than {MAX_BYTES // 2**20} MB"
        raise ProblemError(Problem("card-too-large", (), message, "move a large suite into a prompt file"))
    encoding = encoding_of(content)
    hint = "save it as UTF-8"
    try:
        text = content.decode(encoding)
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        message = "the file is not text in UTF-8, UTF-16 or Windows-1252"
        raise ProblemError(Problem("syntax", (), message, hint, line=line)) from error
    guess = Problem("encoding-guessed", (), f"the file is not UTF-8, and was read as {encoding}", hint)
    return text, encoding, (guess,) if is_guessed(encoding) else ()
