"""The one model of a document: its text in reading order, and where its headings and tables lie in that."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import accumulate
from typing import Any, NamedTuple

from fairness_card.documents.markup import blanked
from fairness_card.documents.numbers import Number, numbers_in

_LINE = re.compile(r"[^\n]*\n|[^\n]+")


class Place(NamedTuple):
    """Where something is printed. The file is named from the card's folder, and a PDF has pages for lines."""

    file: str
    line: int | None = None
    page: int | None = None

    def __str__(self) -> str:
        return f"{self.file}, page {self.page}" if self.page else f"{self.file}:{self.line}"


class Span(NamedTuple):
    start: int
    end: int


class Text:
    """A text that knows the place of each of its characters."""

    def __init__(self, pieces: Iterable[tuple[str, Place]]) -> None:
        kept = [piece for piece in pieces if piece[0]]
        self.text = "".join(text for text, _ in kept)
        self._starts = [0, *accumulate(len(text) for text, _ in kept)][:-1]
        self._places = [place for _, place in kept]

    @staticmethod
    def of_file(content: str, file: str) -> "Text":
        lines = _LINE.findall(re.sub(r"\r\n?", "\n", content))
        return Text((line, Place(file, number)) for number, line in enumerate(lines, 1))

    @property
    def files(self) -> set[str]:
        return {place.file for place in self._places}

    def place(self, offset: int) -> Place:
        return self._places[max(bisect_right(self._starts, offset) - 1, 0)]

    def lines(self) -> list[tuple[str, Place]]:
        return [(found[0], self.place(found.start())) for found in _LINE.finditer(self.text)]


class Heading(NamedTuple):
    level: int  # a section ends at the next heading whose level is no higher a number
    span: Span


@dataclass
class PrintedTable:
    span: Span
    rows: list[list[Span]]  # all of one length; a spanning cell stands in each place that it covers
    head: int = 0  # the header rows, where the markup says so
    captions: list[Span] = field(default_factory=list)
    labels: list[str] = field(default_factory=list)  # from `\label`, or an HTML `id`


@dataclass(frozen=True)
class Paper:
    """In its text, a line feed ends each paragraph and each row of a table, and a tab ends each cell."""

    source: Text
    headings: list[Heading]
    tables: list[PrintedTable]
    is_pdf: bool = False
    grids: dict[Span, Any] = field(default_factory=dict)  # what `grid_of` has worked out, by table

    @property
    def text(self) -> str:
        return self.source.text

    @cached_property
    def blanked(self) -> str:
        return blanked(self.text)

    @cached_property
    def numbers(self) -> list[Number]:
        return list(numbers_in(self.text))

    @cached_property
    def number_starts(self) -> list[int]:
        return [number.start for number in self.numbers]

    def words(self, span: Span) -> str:
        return " ".join(self.text[span.start : span.end].split())

    def numbers_within(self, span: Span) -> list[Number]:
        """Those that are no part of a word or a superscript."""
        first, last = (bisect_left(self.number_starts, offset) for offset in span)
        return [number for number in self.numbers[first:last] if not number.is_in_word]

    def begins_a_name(self, number: Number) -> bool:
        """Whether a letter follows a number and its unit, as in `7B`."""
        return self.text[number.unit_end : number.unit_end + 1].isalpha()

    def sections(self) -> Iterator[tuple[Heading, Span]]:
        """Each heading, with the span from it to the end of its last subsection."""
        unfinished: list[Heading] = []
        for heading in [*self.headings, Heading(-(2**31), Span(len(self.text), len(self.text)))]:
            while unfinished and unfinished[-1].level >= heading.level:
                yield unfinished[-1], Span(unfinished.pop().span.start, heading.span.start)
            unfinished.append(heading)

    def heading_above(self, offset: int) -> str:
        index = bisect_right(self.headings, offset, key=lambda heading: heading.span.start)
        return self.words(self.headings[index - 1].span) if index else ""

    def paragraph_at(self, offset: int) -> Span:
        end = self.text.find("\n", offset)
        return Span(self.text.rfind("\n", 0, offset) + 1, len(self.text) if end < 0 else end)

    def words_above(self, table: PrintedTable) -> str:
        """The end of the paragraph above a table."""
        start, end = self.paragraph_at(max(table.span.start - 1, 0))
        return self.words(Span(max(start, end - 1000), end))

    def numbered(self, tables: list[PrintedTable]) -> list[tuple[int, PrintedTable]]:
        """They count from 1. In a PDF some may be unread, so each has its caption's number, or 0."""
        if not self.is_pdf:
            return list(enumerate(tables, 1))
        found = (re.match(r"(?i)tab(?:le|\.) ?([0-9]{1,4})(?!\w|\.[0-9])", self.title_of(t)) for t in tables)
        return [(int(each[1]) if each else 0, table) for each, table in zip(found, tables, strict=True)]

    def title_of(self, table: PrintedTable) -> str:
        return " ".join(map(self.words, table.captions)) or self.heading_above(table.span.start)
