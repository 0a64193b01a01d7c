"""A Hugging Face model card: derived numbers under `model-index`, and the rendered card as a section.

Every other byte of the README stays as it was.
"""

import re
from copy import deepcopy
from pathlib import Path
from typing import Any

from fairness_card.card.edit import block_lines, edited
from fairness_card.card.parse import Document, YamlNode, parse_document
from fairness_card.card.scalars import Plain
from fairness_card.findings import CannotRunError
from fairness_card.interop.figures import CheckedCard, Figure, number_text
from fairness_card.rendering.blocks import visible
from fairness_card.rendering.render import laid_out
from fairness_card.rendering.writers import WRITERS

_TASKS = {
    "text": "text-generation",
    "image": "text-to-image",
    "audio": "text-to-speech",
    "video": "text-to-video",
    "multimodal": "any-to-any",
}
_NOTICE = "<!-- Written by fairness-card export. Edits between the two markers are lost at the next one. -->"

DATASET_TYPE = "fairness-card"  # tells our result from the README's others
START, END = "<!-- fairness-card:start -->", "<!-- fairness-card:end -->"
_INDEX = "model-index"
_OPENING = re.compile(r"\s*---[ \t]*\r?\n")
_CLOSING = re.compile(r"^---[ \t]*(?:\r?\n|\Z)", re.MULTILINE)
_FENCE = re.compile(r" {0,3}(`{3,}(?=[^`]*$)|~{3,})(.*)")
Metadata = dict[str, Any]


def model_card(checked: CheckedCard, path: Path, earlier: str) -> str:
    readme = Readme(path, earlier)
    readme.put_result(visible(checked.system), _shown(_result(checked, readme.metadata.get("pipeline_tag"))))
    page = WRITERS["markdown"](laid_out(checked.audit)[0])
    # The writer escapes `#` and `<` in a card's text, so these match only its own headings and comments.
    page = re.sub(r"^<!--.*-->$", "", page, flags=re.MULTILINE)
    page = re.sub(r"^(?=#{1,5} )", "#", page, flags=re.MULTILINE)
    readme.put_section(f"{_NOTICE}\n\n{page.strip()}")
    return readme.text


def _shown(data: Any) -> Any:
    """The hub shows these texts, so they hold no character that hides or turns others."""
    if isinstance(data, dict | list):
        return [*map(_shown, data)] if isinstance(data, list) else {key: _shown(v) for key, v in data.items()}
    return visible(data) if isinstance(data, str) and not isinstance(data, Plain) else data


def _result(checked: CheckedCard, pipeline: Any) -> dict[str, Any] | None:
    if not checked.figures:
        return None
    task = _TASKS.get("".join(checked.text("modality")), "other")
    # The hub shows this name beside each number, and none of the `args`.
    name = "; ".join(["Fairness Card audit", *checked.cautions])
    return {
        "task": {"type": pipeline if isinstance(pipeline, str) else task},
        "dataset": {"type": DATASET_TYPE, "name": name, "args": checked.standing},
        "metrics": [_metric(figure, checked.analysis.level) for figure in checked.figures],
    }


def _metric(figure: Figure, level: float) -> dict[str, Any]:
    args = {name: Plain(fact) if isinstance(fact, int) else fact for name, fact in figure.facts.items()}
    if figure.interval:
        ends = zip(
            ("interval_low", "interval_high", "interval_level"), (*figure.interval, level), strict=True
        )
        args |= {name: Plain(number_text(end, 6)) for name, end in ends}
    return {
        "type": figure.claim.id,
        "name": figure.claim.description + (f" ({figure.group})" if figure.group else ""),
        **({"config": figure.group} if figure.group else {}),
        "value": Plain(number_text(figure.value)),
        **({"args": args} if args else {}),
    }


class Readme:
    def __init__(self, path: Path, text: str) -> None:
        self._path = path
        self._newline = "\r\n" if text.partition("\n")[0].endswith("\r") else "\n"
        self._bom = "\ufeff" if text.startswith("\ufeff") else ""
        text = text.removeprefix(self._bom)
        opening = _OPENING.match(text)
        closing = opening and _CLOSING.search(text, opening.end())
        self._opening = self._closing = self._yaml = ""
        self._body = text
        if opening and closing:
            self._opening, self._closing = opening[0], closing[0]
            self._yaml, self._body = text[opening.end() : closing.start()], text[closing.end() :]

    @property
    def text(self) -> str:
        return self._bom + self._opening + self._yaml + self._closing + self._body

    @property
    def metadata(self) -> Metadata:
        return self._parsed(self._yaml).data or {}

    def put_result(self, model: str, result: Metadata | None) -> None:
        """Takes out the result of an earlier export, and puts this one in its place."""
        document, wanted = self._parsed(self._yaml), self.metadata
        index = wanted[_INDEX] = deepcopy(wanted.get(_INDEX)) or [{"name": model}]
        if not (isinstance(index, list) and isinstance(index[0], dict)):
            raise CannotRunError(f"in {self._path}, model-index is not a list of models; fix or delete it")
        old = index[0].get("results") or []
        if not isinstance(old, list):
            raise CannotRunError(f"in {self._path}, the results of model-index are not a list; fix them")
        offset = next((number for number, item in enumerate(old) if _is_ours(item)), len(old))
        new = index[0]["results"] = [*old[:offset], *([result] if result else []), *old[offset + 1 :]]
        if new == old:
            return
        if not self._opening:
            self._opening = self._closing = f"---{self._newline}"
        text = self._spliced(document, index, offset, result)
        if text is None or parse_document(self._path, text).data != wanted:
            changed, left = edited(document, {(_INDEX,): index})
            if left:
                raise CannotRunError(f"in {self._path}, model-index has aliases; write it out in full")
            text = changed.text
        self._yaml = text

    def put_section(self, markdown: str) -> None:
        newline, lines = self._newline, re.findall(r"[^\n]*\n|[^\n]+", self._body)
        section = f"{START}\n{markdown.strip()}\n\n{END}".replace("\n", newline)
        marks, fence = _marks(lines)
        if [mark for _, mark in marks] == [START, END]:
            (start, _), (end, _) = marks
            after = lines[end].partition(END)[2] + "".join(lines[end + 1 :])
            self._body = "".join(lines[:start]) + section + after
        elif marks:
            raise CannotRunError(
                f"{self._path} must have one line {START} and then one line {END}, or neither; fix them"
            )
        elif fence:
            raise CannotRunError(f"{self._path} ends inside a code block; close it with {fence}")
        else:
            is_open = self.text.removeprefix(self._bom) and not self.text.endswith("\n")
            self._body += newline * (2 if is_open else 1 if self.text else 0) + section + newline

    def _parsed(self, text: str) -> Document:
        if not re.search(r"^\s*[^\s#]", text, re.MULTILINE):
            return Document(self._path, text)
        document = parse_document(self._path, text)
        if error := next((problem for problem in document.problems if problem.is_error), None):
            line = document.finding(error).line + self._opening.count("\n")
            words = f"{error.message}; {error.hint}" if error.line else "it is not a map of keys"
            raise CannotRunError(f"{self._path}:{line}: the metadata cannot be read: {words}")
        return document

    def _spliced(
        self, document: Document, index: list[Any], offset: int, result: Metadata | None
    ) -> str | None:
        """None where the list of results is not written as a block."""
        text, node = self._yaml, document.root
        if _INDEX not in (document.data or {}):
            return text + self._lines({_INDEX: index}, node.column - 1 if node else 0)
        for step in (_INDEX, 0, "results"):
            node = node and node.child(step)
        if node is None or not isinstance(node.value, list) or node.style:
            return None
        item = node.value[min(offset, len(node.value) - 1)]
        dash = text.rfind("-", 0, item.start)
        start, end = text.rfind("\n", 0, dash) + 1, text.find("\n", _last_offset(item) - 1) + 1
        lines = self._lines([result], dash - start) if result else ""
        return text[: start if offset < len(node.value) else end] + lines + text[end:]

    def _lines(self, value: Metadata | list[Any], indent: int) -> str:
        return "".join(line + self._newline for line in block_lines(value, indent))


def _is_ours(result: Any) -> bool:
    dataset = result.get("dataset") if isinstance(result, dict) else None
    return isinstance(dataset, dict) and dataset.get("type") == DATASET_TYPE


def _last_offset(node: YamlNode) -> int:
    """Where a node's own text ends, before any comment that follows it."""
    if isinstance(node.value, dict | list) and not node.style:
        inner = [*node.value.values(), *node.keys.values()] if isinstance(node.value, dict) else node.value
        return max(map(_last_offset, inner))
    return node.end


def _marks(lines: list[str]) -> tuple[list[tuple[int, str]], str]:
    """The markers outside code blocks, and the fence of a block that is never closed."""
    marks, fence = [], ""
    for number, line in enumerate(lines):
        found = _FENCE.match(line)
        if found and not fence:
            fence = found[1]
        elif found and found[1].startswith(fence) and not found[2].strip():
            fence = ""
        elif not fence and line.rstrip() in (START, END):
            marks.append((number, line.rstrip()))
    return marks, fence
