"""A card's file: its data, and the line and column of everything in it."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from fairness_card.card.encoding import detect_encoding
from fairness_card.card.parse import Node, parse
from fairness_card.findings import CannotRunError, Finding, Pointer, Problem, ProblemError, json_pointer

MAX_BYTES = 2 * 2**20


@dataclass(frozen=True)
class Document:
    path: Path
    text: str = ""
    encoding: str = "utf-8"
    root: Node | None = None  # None where the file does not parse
    data: Any = None
    problems: tuple[Problem, ...] = ()

    def place(self, problem: Problem) -> Finding:
        line, column = (problem.line or 1, problem.column)
        if problem.file is None and problem.line is None:
            line, column = self._position(problem.at, problem.on_key)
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
        )

    def _position(self, at: Pointer, on_key: bool) -> tuple[int, int]:
        node, key = self.root, None
        if node is None:
            return 1, 1
        for step in at:
            if (child := node.child(step)) is None:
                break
            node, key = child, node.keys.get(str(step))
        # An empty value has no place of its own, and a section starts on the line after its name.
        starts_below = node.value is None or not (isinstance(node.value, str) or node.style)
        shown = key if key is not None and (on_key or starts_below) else node
        return shown.line, shown.column


def load_document(path: Path) -> Document:
    try:
        if path.is_dir():
            raise CannotRunError(f"{path} is a folder; name the card in it, such as {path / 'card.yaml'}")
        if not path.is_file():
            raise CannotRunError(f"{path} is not a file" if path.exists() else f"there is no file {path}")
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
    encoding, guessed = detect_encoding(content + b"\n")
    hint = "save it as UTF-8"
    try:
        text = content.decode(encoding)
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        message = "the file is not text in UTF-8, UTF-16 or Windows-1252"
        raise ProblemError(Problem("syntax", (), message, hint, line=line)) from error
    guess = Problem("encoding-guessed", (), f"the file is not UTF-8, and was read as {encoding}", hint)
    return text, encoding, (guess,) if guessed else ()
