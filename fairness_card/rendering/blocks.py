"""What a page is made of. Every `str` here is plain text: only a writer makes markup."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import ClassVar, Literal

Tone = Literal["good", "bad", "flag", "unsure", "gap", "plain"]

# The first and last lines of every rendering have these, so that one can be told from a person's file.
_FIRST_WORDS = {
    "render": "Written by fairness-card render. Change the card and render it again; edits here are lost.",
    "outputs": "Written by fairness-card outputs. Run that again to change it; edits here are lost.",
    "compare": "Written by fairness-card compare. Run that again to change it; edits here are lost.",
}
_KICKERS = {"render": "Fairness Card", "outputs": "Outputs", "compare": "Comparison"}
LAST_WORDS = "End of the Fairness Card."

# These show nothing, or turn the text around them, so they could make a card say what it does not.
_HIDDEN = re.compile(
    "[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
)


@dataclass(frozen=True)
class Code:
    text: str


@dataclass(frozen=True)
class Strong:
    text: str


@dataclass(frozen=True)
class Marked:
    """Words of an output that some signals matched."""

    text: str
    signals: Sequence[str]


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
    words: str = ""  # what it shows that the text beside it does not


@dataclass(frozen=True)
class Legend:
    """Words about the bars of a grid, which only HTML has room to draw."""

    text: str


@dataclass(frozen=True)
class Reveal:
    """Opens the panel of that name. A format with no panels shows the `text` and leaves out the `offer`."""

    text: str
    panel: str
    offer: str = ""


Inline = str | Code | Strong | Marked | Note | Badge | Link | Jump | Bar | Legend | Reveal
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
    run_in: bool = False  # all are short, and share a line


@dataclass(frozen=True)
class TableBlock:
    head: Sequence[Line]
    rows: Sequence[Sequence[Line]]
    caption: str  # its name, for a screen reader
    foot: Sequence[Sequence[Line]] = ()
    labels: int = 1  # the columns at the left that name a row
    kind: str = "plain"
    remarks: Mapping[int, Line] = field(default_factory=dict)  # by row: what must be read with it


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
class Counters:
    """A few headline counts, each with a word of explanation."""

    counts: Sequence[tuple[Inline, str]]


@dataclass(frozen=True)
class Point:
    position: float
    flagged: bool
    words: str


@dataclass(frozen=True)
class Curve:
    """Values in rising order. Positions run from 0 to 1."""

    points: Sequence[Point]
    zero: float
    ticks: Sequence[tuple[float, str]]
    thresholds: Sequence[tuple[float, str]]
    choices: Sequence[Sequence[tuple[str, Sequence[int]]]]  # groups of labels, each with its points
    words: str
    legend: str


@dataclass(frozen=True)
class TrendLine:
    name: str
    points: Sequence[Bar | None]  # one for each release, with its value and its interval


@dataclass(frozen=True)
class Timeline:
    """Some numbers over the releases of one system. A table beside it has them as text."""

    releases: Sequence[Line]
    series: Sequence[TrendLine]
    ticks: Sequence[tuple[float, str]]
    words: str


@dataclass(frozen=True)
class Exhibit:
    mime: str
    content: bytes
    facts: Sequence[tuple[str, str]]  # from its row


@dataclass(frozen=True)
class Gallery:
    ELSEWHERE: ClassVar = "The HTML rendering of this card shows samples."  # for a format that holds no files

    words: str
    exhibits: Sequence[Exhibit]


Block = Paragraph | Items | Fields | TableBlock | Section | Box | Fold | Counters | Curve | Timeline | Gallery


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
    panels: dict[str, Panel] = field(default_factory=dict)
    citables: Sequence[Citable] = ()
    cautions: Sequence[str] = ()  # what whoever quotes any number should know
    command: str = "render"  # that writes it

    @property
    def kicker(self) -> str:
        return _KICKERS[self.command]

    @property
    def title(self) -> str:
        return f"{self.kicker}: {self.subject}"

    @property
    def first_words(self) -> str:
        return _FIRST_WORDS[self.command]


def visible(text: str) -> str:
    return _HIDDEN.sub(lambda found: f"[U+{ord(found[0]):04X}]", text.replace("\r\n", "\n"))


def is_rendering(text: str, command: str) -> bool:
    lines = text.strip().splitlines()
    return any(_FIRST_WORDS[command] in line for line in lines[:2]) and LAST_WORDS in lines[-1]
