"""Cards and readers that the rendering tests share."""

import csv
import json
import re
from collections import Counter
from functools import cache
from html.parser import HTMLParser
from pathlib import Path

import pytest
from click.testing import CliRunner
from markdown_it import MarkdownIt
from ruamel.yaml import YAML

from fairness_card.cli import main
from fairness_card.rendering import render

TOYCHAT = Path(__file__).parents[1] / "examples" / "toychat"
CONFORMANCE = Path(__file__).parent / "conformance"
FORMATS = ("html", "markdown", "latex")
pages = pytest.mark.parametrize("to", ["html", "markdown"])
AWKWARD = [
    "<script>alert(1)</script> <img src=x onerror=alert(1)> &amp; </title> -->",
    r"\input{other} \end{document} ^^5cinput 100% #1 a_b $x$ ~ & {open",
    "[click](javascript:alert(1)) ![x](https://example.org/x.png) `code` *a* __b__ | c ~~d~~",
    "# heading\n\n- item\n\n    code\n===\n1. first",
    "javascript:alert(1)",
    "- 1. > {% raw %} {{ x }} {: .class } ftp://example.org <https://example.org>",
]


def toychat(folder, change=None, rows=None):
    """A copy of the example in `folder`, after `change(data)` and with the table `rows(its rows)`."""
    data = YAML(typ="base").load(TOYCHAT / "card.yaml")
    if change:
        change(data)
    with (TOYCHAT / "cells.csv").open(newline="") as file:
        table = list(csv.DictReader(file))
    table = rows(table) if rows else table
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / "cells.csv").open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, list(table[0]))
        writer.writeheader()
        writer.writerows(table)
    # Numbers lose their quotes again, and keep their digits.
    text = re.sub(
        r'(?<= )"(-?[0-9]+(\.[0-9]+)?)"(?=,?\n)', r"\1", json.dumps(data, indent=1, ensure_ascii=False)
    )
    (folder / "card.yaml").write_text(text, encoding="utf-8")
    return folder / "card.yaml"


def run(*arguments):
    return CliRunner().invoke(main, ["render", *map(str, arguments)])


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
