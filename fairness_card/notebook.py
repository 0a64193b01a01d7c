"""The plain HTML in which a notebook shows a result. Every text is escaped."""

from collections.abc import Sequence
from html import escape

_ROWS_SHOWN = 60
# The class keeps a notebook from typesetting what stands between two dollar signs.
_AS_TEXT = 'class="tex2jax_ignore mathjax_ignore" style="text-align: left"'


def paragraphs(*texts: str) -> str:
    return "".join(f"<p {_AS_TEXT}>{escape(text)}</p>" for text in texts)


def table(headers: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    """A table without its empty columns, or nothing if it has no rows."""
    filled = [index for index in range(len(headers)) if any(row[index] for row in rows)]

    def line(tag: str, cells: Sequence[str]) -> str:
        return f"<tr>{''.join(f'<{tag} {_AS_TEXT}>{escape(cells[index])}</{tag}>' for index in filled)}</tr>"

    body, more = "".join(line("td", row) for row in rows[:_ROWS_SHOWN]), len(rows) - _ROWS_SHOWN
    rest = paragraphs(f"{more:,} more rows are not shown.") if more > 0 else ""
    return f"<table><thead>{line('th', headers)}</thead><tbody>{body}</tbody></table>{rest}" if rows else ""
