"""HTML, by the parser under Beautiful Soup, since that one alone tells the line of a piece of text."""

import re
from dataclasses import dataclass, field
from html.parser import HTMLParser

from fairness_card.documents import limits
from fairness_card.documents.builder import Builder
from fairness_card.documents.model import Span, Text

_UNSEEN = {"script", "style", "template", "title", "noscript", "del", "annotation", "annotation-xml"}
_BLOCKS = {
    *(
        "address",
        "article",
        "aside",
        "blockquote",
        "body",
        "dd",
        "details",
        "dialog",
        "div",
        "dl",
        "dt",
        "figure",
    ),
    *("footer", "header", "hr", "li", "main", "nav", "ol", "p", "pre", "section", "summary", "svg", "ul"),
}
_HEADINGS = {f"h{level}": level for level in range(1, 7)}
_CAPTIONS = ("caption", "figcaption")
_RUNS = ("span", "font", "a", "mn")
_MATH = {"msup", "mrow", "mn", "mi", "mo", "mtext"}

Attributes = list[tuple[str, str | None]]


@dataclass
class _Frame:
    """A `table` or a `figure`, whose caption and id name the tables that it holds."""

    tag: str
    label: str | None
    first_table: int
    captions: list[Span] = field(default_factory=list)
    is_in_head: bool = False
    row_tags: set[str] = field(default_factory=set)


def read_html(source: Text, out: Builder) -> None:
    if source.text.count("<") > limits.TAGS:
        raise limits.too_large(f"has more than {limits.TAGS:,} tags")
    parser = _Parser(source, out)
    # `close` takes quadratic time on tags that never end, so a last tag makes the parser finish.
    parser.feed(source.text + "\n<p>")
    if parser.rawdata or parser.unseen:
        line = source.place(
            parser.unseen[1] if parser.unseen else len(source.text) + 4 - len(parser.rawdata)
        ).line
        raise limits.unreadable("a tag or a comment opens here and never ends", "close it", line)
    while parser.frames:
        parser.handle_endtag(parser.frames[-1].tag)


class _Parser(HTMLParser):
    def __init__(self, source: Text, out: Builder) -> None:
        super().__init__()
        self.source, self.out = source, out
        self.frames: list[_Frame] = []
        self.unseen: tuple[str, int] | None = None  # the open tag whose content is not shown, and its offset
        self._line_starts = [0, *(found.end() for found in re.finditer("\n", source.text + "\n"))]
        self._starts: dict[str, int] = {}  # of the open heading and caption
        self._is_new_run = False
        self._math: list[list[str]] = []  # the open MathML elements, each with its children

    def _offset(self, lines_on: int = 0) -> int:
        line, column = self.getpos()
        return self._line_starts[min(line + lines_on, len(self._line_starts)) - 1] + (
            0 if lines_on else column
        )

    def _write(self, text: str) -> None:
        if self._is_new_run and text:  # digits in another style, as of a spread, are another number
            text, self._is_new_run = " " * (self.out.last.isdigit() and text[0].isdigit()) + text, False
        for lines_on, line in enumerate(text.split("\n")) if self.source.text else ():
            self.out.write(f" {line}" if lines_on else line, self.source.place(self._offset(lines_on)))

    def parse_marked_section(self, i: int, report: bool = True) -> int:
        """Browsers read `<![…>` as a comment, where the parser would raise an error."""
        return self.parse_bogus_comment(i)

    def handle_data(self, data: str) -> None:
        if not self.unseen:
            self._write(data)

    def handle_starttag(self, tag: str, attrs: Attributes) -> None:
        if self.unseen:
            return
        self._is_new_run |= tag in _RUNS
        if tag in _UNSEEN:
            self.unseen = tag, self._offset()
        elif tag in ("table", "figure"):
            self.frames.append(_Frame(tag, dict(attrs).get("id"), len(self.out.tables)))
            (self.out.open_table if tag == "table" else self.out.end_paragraph)()
        elif tag in _BLOCKS or tag in _HEADINGS or tag in _CAPTIONS:
            self.out.end_paragraph()
            self._starts[tag] = self.out.size
        elif tag in _MATH:
            self._open_math(tag)
        elif tag in ("br", "sup", "sub", "small"):
            self._write({"sup": "^", "sub": "_"}.get(tag, " "))
        elif self.frames and self.frames[-1].tag == "table":
            self._table_part(tag, dict(attrs), self.frames[-1])

    def _open_math(self, tag: str) -> None:
        if self._math:
            self._write("^" if self._math[-1][0] == "msup" and self._math[-1][1:] else "")
            self._math[-1].append(tag)
        self._math.append([tag])

    def _table_part(self, tag: str, attributes: dict[str, str | None], table: _Frame) -> None:
        """The tags that end a cell or a row may be left out, so each is also ended by the next."""
        if tag in ("td", "th"):
            columns, rows = (
                re.match(" *([0-9]{1,6})", attributes.get(key) or "") for key in ("colspan", "rowspan")
            )
            # As in browsers, a cell spans at most 1,000 columns, and 0 rows means all that follow.
            self.out.open_cell(
                min(int(columns[1]) or 1, 1000) if columns else 1,
                (int(rows[1]) or limits.CELLS) if rows else 1,
            )
            table.row_tags.add(tag)
        elif tag in ("tr", "thead", "tbody", "tfoot"):
            self.out.end_row(is_head=table.is_in_head or table.row_tags == {"th"})
            table.is_in_head, table.row_tags = tag == "thead" or (table.is_in_head and tag == "tr"), set()

    def handle_endtag(self, tag: str) -> None:
        innermost = self.frames[-1] if self.frames else None
        self._is_new_run |= tag in _RUNS
        if self.unseen:
            self.unseen = None if tag == self.unseen[0] else self.unseen
        elif innermost and tag == innermost.tag:
            self._close(self.frames.pop())
        elif tag in _HEADINGS and tag in self._starts:
            self.out.heading(_HEADINGS[tag], self._starts.pop(tag))
        elif tag in _CAPTIONS and tag in self._starts and innermost:
            innermost.captions.append(Span(self._starts.pop(tag), self.out.size))
            self.out.end_paragraph()
        elif tag in _BLOCKS:
            self.out.end_paragraph()
        elif tag in ("sup", "sub"):
            self._write(" ")
        elif tag in _MATH:
            del self._math[-1:]
        elif innermost and innermost.tag == "table" and tag in ("tr", "thead"):
            self._table_part("tr" if tag == "tr" else "tbody", {}, innermost)

    def _close(self, frame: _Frame) -> None:
        (self.out.close_table if frame.tag == "table" else self.out.end_paragraph)()
        for table in self.out.tables[frame.first_table :] if len(self.frames) < limits.NESTED_TABLES else ():
            table.captions += frame.captions[:2]
            table.labels += [frame.label] if frame.label else []
