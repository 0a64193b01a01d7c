"""Reads rendered pages back, and holds the texts that are hard to render."""

from collections import Counter
from functools import cache
from html.parser import HTMLParser

import pytest
from markdown_it import MarkdownIt

from fairness_card import render

PAGE_FORMATS = ("html", "markdown", "latex")
pages = pytest.mark.parametrize("to", ["html", "markdown"])
AWKWARD = [
    "<script>alert(1)</script> <img src=x onerror=alert(1)> &amp; </title> -->",
    r"\input{other} \end{document} ^^5cinput 100% #1 a_b $x$ ~ & {open",
    "[click](javascript:alert(1)) ![x](https://example.org/x.png) `code` *a* __b__ | c ~~d~~",
    "# heading\n\n- item\n\n    code\n===\n1. first",
    "javascript:alert(1)",
    "- 1. > {% raw %} {{ x }} {: .class } ftp://example.org <https://example.org>",
]


class Read(HTMLParser):
    """The text, tags, links and table rows of an HTML or Markdown page."""

    def __init__(self, source, to="html"):
        super().__init__()
        self.tags, self.links, self.rows, self._text, self._open = Counter(), [], [], [], set()
        if to == "markdown":
            source = MarkdownIt("commonmark").enable(["table", "strikethrough"]).render(source)
        self.feed(source)
        self.text = squeezed("".join(self._text))
        self.rows = [[squeezed(cell) for cell in row] for row in self.rows]

    def handle_starttag(self, tag, attrs):
        self.tags[tag] += 1
        self.links += [value for key, value in attrs if key in ("href", "src") and tag != "link"]
        self._open.add(tag)
        if tag == "tr":
            self.rows.append([])
        elif tag in ("td", "th"):
            self.rows[-1].append("")
        if tag in ("br", "small", "td", "th", "dd"):
            self.handle_data(" ")

    def handle_endtag(self, tag):
        self._open.discard(tag)

    def handle_data(self, data):
        if self._open.isdisjoint({"head", "nav", "svg"}):
            self._text.append(data)
        if self._open & {"td", "th"} and "svg" not in self._open:
            self.rows[-1][-1] += data


def squeezed(text):
    return " ".join(text.split())


def texts_of(value):
    """Every text in a card's data."""
    if isinstance(value, dict | list):
        parts = value.values() if isinstance(value, dict) else value
        return [text for part in parts for text in texts_of(part)]
    return [squeezed(value)]


def read(card, to="html"):
    return Read(render(card, to=to), to)


@cache
def read_once(card, to):
    """For the cards that no test changes."""
    return read(card, to)


def row_after(page, head, first):
    """The row that starts with `first` in the first table whose heading starts with `head`."""
    start = next(i for i, row in enumerate(page.rows) if row[: len(head)] == head)
    return next(row for row in page.rows[start:] if row[0] == first)
