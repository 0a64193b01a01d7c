"""Plain text, in which an empty line ends a paragraph."""

import re
from itertools import groupby

from fairness_card.documents.builder import Builder
from fairness_card.documents.model import Text

_RULE = re.compile(r"\s*([=~*#-])\1{2,}\s*")
_BANNER = re.compile(r"\s*(?:(#+) |([=*-])\2+ .*\2\2\s*$)")
_TITLE = re.compile(r"\s*((?:[0-9]+\.)*[0-9]+\.? +)?[A-Z][^.,;=0-9]{2,60}\s*")


def read_plain(source: Text, out: Builder) -> None:
    """A heading is underlined, marked with `#` or `===`, or a short title that stands alone."""
    lines = source.lines()
    texts = ["", *(text for text, _ in lines), ""]
    for (text, place), above, below in zip(lines, texts, texts[2:], strict=False):
        level = _level(text, above, below) if len(text) < 200 and not _RULE.fullmatch(text) else None
        if level or not text.strip():
            out.end_paragraph()
        start = out.size
        out.write(text, place)
        if level:
            out.heading(level, start)


def _level(text: str, above: str, below: str) -> int | None:
    if banner := _BANNER.match(text):
        return len(banner[1]) if banner[1] else 1 + (banner[2] != "=")
    if text.strip().casefold() == "abstract":  # in a PDF's text, no empty line need set it apart
        return 3
    if above.strip() and not _RULE.fullmatch(above):
        return None
    if text.strip() and (rule := _RULE.fullmatch(below)):
        return 1 + (rule[1] != "=")
    title = None if below.strip() else _TITLE.fullmatch(text)
    return (len(re.findall("[0-9]+", title[1])) if title[1] else 3) if title else None


def read_paragraphs(source: Text, out: Builder) -> None:
    """For a program's output, which has no headings."""
    for _, lines in groupby(source.lines(), lambda line: not line[0].strip()):
        for text, place in lines:
            out.write(text, place)
        out.end_paragraph()
