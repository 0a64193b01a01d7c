"""What a page is made of. Every `str` here is plain text: only a writer makes markup."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

Tone = Literal["good", "bad", "flag", "unsure", "plain"]


@dataclass(frozen=True)
class Code:
    text: str


@dataclass(frozen=True)
class Strong:
    text: str


@dataclass(frozen=True)
class Note:
    """Small print under a label or a number."""

    text: str
    warns: bool = False


@dataclass(frozen=True)
class Badge:
    text: str
    tone: Tone


@dataclass(frozen=True)
class Link:
    text: str
    url: str  # http(s) or mailto


@dataclass(frozen=True)
class Jump:
    text: str
    anchor: str


@dataclass(frozen=True)
class Bar:
    """A value on an axis. Positions run from 0 to 1; the numbers themselves stand beside it as text."""

    zero: float
    value: float
    thresholds: tuple[float, ...] = ()
    interval: tuple[float, float] | None = None
    stressed: bool = False


@dataclass(frozen=True)
class Reveal:
    """Text that opens the panel of that name, in a format that has panels."""

    text: str
    panel: str


Inline = str | Code | Strong | Note | Badge | Link | Jump | Bar | Reveal
Line = Sequence[Inline]


@dataclass(frozen=True)
class Paragraph:
    line: Line
    quiet: bool = False


@dataclass(frozen=True)
class Item:
    line: Line
    blocks: Sequence["Block"] = ()


@dataclass(frozen=True)
class Items:
    items: Sequence[Item]


@dataclass(frozen=True)
class Fields:
    """Labelled values."""

    fields: Sequence[tuple[Line, Item]]


@dataclass(frozen=True)
class Table:
    head: Sequence[Line]
    rows: Sequence[Sequence[Line]]
    caption: str  # its name, for a screen reader
    foot: Sequence[Sequence[Line]] = ()
    labels: int = 1  # the columns at the left that name a row
    kind: str = "plain"


@dataclass(frozen=True)
class Section:
    title: Line
    blocks: Sequence["Block"]
    kind: str = "plain"
    anchor: str | None = None


@dataclass(frozen=True)
class Box:
    """Blocks that belong together. A `notice` stands out in every format; other kinds are for layout."""

    kind: str
    blocks: Sequence["Block"]
    tone: Tone = "plain"


@dataclass(frozen=True)
class Fold:
    """Closed until it is clicked, where the format allows. It is always printed."""

    summary: str
    blocks: Sequence["Block"]


@dataclass(frozen=True)
class Tally:
    """A few headline counts, each with what it counts and a word of explanation."""

    counts: Sequence[tuple[Inline, str]]


Block = Paragraph | Items | Fields | Table | Section | Box | Fold | Tally


@dataclass(frozen=True)
class Panel:
    title: str
    blocks: Sequence[Block]


@dataclass(frozen=True)
class Citable:
    """A number or verdict that a paper can quote."""

    kind: Literal["number", "verdict"]
    key: tuple[str, ...]  # the id, then the labels of its group
    text: str
    error: str | None = None  # why it must not be quoted
    warning: str | None = None


@dataclass(frozen=True)
class Page:
    subject: str
    byline: Line
    blocks: Sequence[Block]
    panels: dict[str, Panel]
    citables: Sequence[Citable]
    cautions: Sequence[str]  # what whoever quotes any number should know

    @property
    def title(self) -> str:
        return f"Fairness Card: {self.subject}"
