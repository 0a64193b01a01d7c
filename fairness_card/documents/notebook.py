"""A Jupyter notebook's text cells and outputs, at their lines in its JSON. Its code is not read."""

import json
from collections.abc import Iterator
from json.decoder import scanstring  # type: ignore[attr-defined]
from json.scanner import py_make_scanner  # type: ignore[attr-defined]
from typing import Any

from fairness_card.documents import limits
from fairness_card.documents.builder import Builder
from fairness_card.documents.html import read_html
from fairness_card.documents.markdown import read_markdown
from fairness_card.documents.model import Text
from fairness_card.documents.plain import read_paragraphs

# An output may come in several forms. The first of these is the one that Jupyter shows.
_READERS = {
    "text/html": read_html,
    "text/markdown": read_markdown,
    "text/latex": read_paragraphs,
    "text/plain": read_paragraphs,
}
_SAVE_AGAIN = "open it in Jupyter, and save it again"


class _Located(str):
    offset = 0


def read_notebook(source: Text, out: Builder) -> None:
    if source.text.count(",") > 4 * limits.TAGS:
        raise limits.too_large(
            f"has more than {4 * limits.TAGS:,} values", "clear the outputs that are plots"
        )
    for form, content in _shown(_parsed(source)):
        strings = content if isinstance(content, list) else [content]
        if not all(isinstance(each, _Located) for each in strings):
            raise limits.unreadable("a cell or an output of the notebook holds no text", _SAVE_AGAIN)
        _READERS[form](Text((each, source.place(each.offset)) for each in strings), out)
        out.end_paragraph()


def _parsed(source: Text) -> Any:
    def located(text: str, start: int, strict: bool) -> tuple[str, int]:
        value, end = scanstring(text, start, strict)
        string = _Located(value.encode(errors="replace").decode())
        string.offset = start
        return string, end

    decoder: Any = json.JSONDecoder()
    decoder.parse_string = located
    decoder.scan_once = py_make_scanner(decoder)  # the one in C would not call `located`
    try:
        return decoder.decode(source.text)
    except (ValueError, RecursionError) as error:
        line = getattr(error, "lineno", None)
        raise limits.unreadable("the notebook is not valid JSON", _SAVE_AGAIN, line) from error


def _shown(notebook: Any) -> Iterator[tuple[str, Any]]:
    for cell in _maps(notebook.get("cells") if isinstance(notebook, dict) else None):
        if cell.get("cell_type") == "markdown":
            yield "text/markdown", cell.get("source")
        for output in _maps(cell.get("outputs", [])):
            (data,) = _maps([output.get("data", {"text/plain": output.get("text", [])})])
            yield from [(form, data[form]) for form in _READERS if form in data][:1]


def _maps(items: Any) -> list[dict[str, Any]]:
    if not isinstance(items, list) or not all(isinstance(item, dict) for item in items):
        raise limits.unreadable("the file is not a notebook in format 4", _SAVE_AGAIN)
    return items
