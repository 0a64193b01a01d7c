"""A LaTeX appendix that uses no package, with a macro for each number. A wrong one stops the compile."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import assert_never
from urllib.parse import quote

from fairness_card.rendering import blocks as b
from fairness_card.rendering.blocks import LAST_WORDS, Citable, Page, visible

_FRAME = Path(__file__).with_name("card.tex")
_WIDEST = 22  # characters; a longer cell wraps
_LEAST_LINE = 72  # a table that needs fewer is not stretched
_BAR = 8
_PLOT_HEIGHT = 90  # points

_ASCII = {char: f"\\{char}" for char in "#$%&_{}"} | {
    "\\": r"\textbackslash{}",
    "^": r"\textasciicircum{}",
    "~": r"\textasciitilde{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    '"': r"\textquotedbl{}",
    "`": r"\textasciigrave{}",
    "'": r"\textquotesingle{}",
    "\t": " ",
    "\n": r"\leavevmode\newline{}",
}
# LaTeX knows these in the T1 encoding and its companion.
_KNOWN = {*map(chr, range(0xA0, 0x17F)), *"ȘșȚț‐‑–—‘’‚“”„†‡•…‰‹›€™←↑→↓"} - {*"ĦħĸĿŀŉŦŧ"}
_SIGNS = (
    "α alpha β beta γ gamma δ delta ε varepsilon ζ zeta η eta θ theta ι iota κ kappa λ lambda μ mu ν nu "
    "ξ xi π pi ρ rho ς varsigma σ sigma τ tau υ upsilon φ varphi χ chi ψ psi ω omega Γ Gamma Δ Delta "
    "Θ Theta Λ Lambda Ξ Xi Π Pi Σ Sigma Υ Upsilon Φ Phi Ψ Psi Ω Omega ≤ leq ≥ geq ≠ neq ≈ approx "
    "∞ infty ∈ in √ surd ✓ surd ∑ Sigma ↔ leftrightarrow ⇒ Rightarrow"
)
_MATHS = {sign: f"\\{name}" for sign, name in re.findall(r"(\S) (\w+)", _SIGNS)}

_NOT_IN_A_KEY = re.compile(r"[^\w .,:+'()<>-]|^ | $|(?<= ) ")
_NOT_IN_A_MESSAGE = re.compile(r"[^A-Za-z0-9 .,:_/-]")


def write(page: b.Page) -> str:
    body = [
        # A title goes to the table of contents too, where this file's font settings do not hold.
        f"\\section[Fairness Card]{{\\raggedright {escaped(' '.join(page.title.split(chr(10))))}}}",
        f"\\fc@layout {_line(page.byline)}\\par",
        *_blocks(page.blocks, 0),
    ]
    top, rest = _FRAME.read_text(encoding="utf-8").split("%MACROS\n")
    middle, end = rest.split("%BODY\n")
    lines = [f"% {page.first_words}", top.rstrip(), *macros(page), middle.rstrip(), *body, end.rstrip()]
    return "\n".join([*lines, f"% {LAST_WORDS}\n"])


def _blocks(blocks: Iterable[b.Block], level: int) -> Iterator[str]:  # noqa: C901 (a case for each block)
    for block in blocks:
        match block:
            case b.Paragraph():
                size = r"\footnotesize " if block.quiet else ""
                yield f"\\par{{{size}{_line(block.line)}\\par}}"
            case b.Items():
                yield r"\fc@in"
                for item in block.items:
                    yield f"\\fc@item{{\\textbullet}}{_line(item.line)}"
                    if not item.line:  # its first field goes beside the bullet
                        yield r"\par\nobreak\vskip-\baselineskip\vskip-\parskip"
                    yield from _blocks(item.blocks, level)
                yield r"\fc@out"
            case b.Fields(run_in=True):
                fields = (f"\\fc@label{{{_line(label)}}}{_line(item.line)}" for label, item in block.fields)
                yield "\\fc@field " + "\\quad\n  ".join(fields)
            case b.Fields():
                for label, item in block.fields:
                    yield f"\\fc@field\\fc@label{{{_line(label)}}}{_line(item.line)}"
                    if item.blocks:
                        yield from (r"\par\nobreak\fc@in", *_blocks(item.blocks, level), r"\fc@out")
            case b.TableBlock():
                yield from _table(block)
            case b.Section():
                command = r"\fc@title" if level else r"\subsection*"
                yield f"{command}{{{_line(block.title)}}}"
                lead = int(bool(block.blocks[1:]) and isinstance(block.blocks[0], b.Paragraph))
                yield from (f"{text}\\nobreak" for text in _blocks(block.blocks[:lead], level + 1))
                yield from _blocks(block.blocks[lead:], level + 1)
            case b.Box() if block.kind == "notice":
                yield from (r"\fc@notice{%", *_blocks(block.blocks, level), "}")
            case b.Box() | b.Fold():
                yield from _blocks(block.blocks, level)
            case b.Curve():
                yield from _curve(block)
            case b.Timeline():
                pass  # its table stands beside it
            case b.Gallery():
                yield f"\\par{{{b.Gallery.ELSEWHERE}\\par}}"
            case b.Counters():
                counts = [f"\\textbf{{{_inline(n)}}} ({escaped(words)})" for n, words in block.counts]
                yield from (r"\fc@in", *(f"\\fc@item{{\\textbullet}}{count}" for count in counts), r"\fc@out")
            case _:
                assert_never(block)


def _table(table: b.TableBlock) -> Iterator[str]:
    """Row by row, so that it breaks across pages and columns."""
    if table.kind == "grid":  # its cells have no room for a bar that could be read
        table = replace(table, rows=_without_bars(table.rows), foot=_without_bars(table.foot))
    words = [[max(str(part).split(), key=len, default="") for part in line] for line in table.head]
    columns = zip(words, *table.rows, *table.foot, strict=True)
    needs = [min(_WIDEST, max(map(_length, column))) + 2 for column in columns]
    characters = max(sum(needs), _LEAST_LINE)
    widths = [need / characters for need in needs]

    def row(cells: Sequence[b.Line], style: str = "") -> str:
        parts = (f"\\fc@cell{{{w:.3f}}}{{{style}{_line(c)}}}" for w, c in zip(widths, cells, strict=True))
        return "\\fc@row{" + "%\n  ".join(parts) + "}"

    thick, thin = (f"\\fc@rule{{{sum(widths):.3f}}}{{{weight}pt}}" for weight in (0.6, 0.3))
    yield from (f"\\fc@table{{{characters}}}{thick}", row(table.head, r"\fc@small "), thin)
    short = len(table.rows) <= 12
    for index, cells in enumerate(table.rows):
        yield row(cells)
        for note in table.remarks.get(index, ()):
            yield f"\\nobreak\\fc@row{{\\fc@cell{{{sum(widths):.3f}}}{{{_inline(note)}}}}}"
        yield r"\nobreak" if short else r"\penalty0"
    if table.foot:
        yield from (thin, *(row(cells) + r"\nobreak" for cells in table.foot))
    yield thick + r"\endgroup\penalty100 \prevdepth0pt"


def _without_bars(rows: Sequence[Sequence[b.Line]]) -> list[list[b.Line]]:
    return [[[part for part in cell if not isinstance(part, b.Bar)] for cell in row] for row in rows]


def _curve(plot: b.Curve) -> Iterator[str]:
    def put(x: float, y: float, what: str) -> str:
        return f"\\fc@put{{{x:.3f}}}{{{y * _PLOT_HEIGHT:.1f}}}{{{what}}}%"

    yield r"\fc@plot{%"
    for y, text in plot.ticks:
        line = r"\hrulefill" if y == plot.zero else r"\rule{3pt}{.4pt}\hfil"
        is_clear = all(abs(y - other) > 0.1 for other, _ in plot.thresholds)
        yield put(0, y, f"\\fc@level{{{escaped(text) if is_clear else ''}}}{{{line}}}")
    yield from (put(0, y, f"\\fc@level{{{escaped(text)}}}{{\\dotfill}}") for y, text in plot.thresholds)
    for i, point in enumerate(plot.points):
        dot = r"\bullet" if point.flagged else r"\circ"
        yield put((i + 0.5) / len(plot.points), point.position, f"\\fc@dot{{{dot}}}")
    yield f"}}{{\\footnotesize {escaped(plot.legend)} The dotted line is the threshold.\\par}}"


def _length(cell: b.Line) -> int:
    parts = [part for part in cell if not isinstance(part, b.Note)]
    lengths = (_BAR if isinstance(p, b.Bar) else len(p if isinstance(p, str) else p.text) for p in parts)
    return max([sum(lengths), *(min(len(p.text), 14) for p in cell if isinstance(p, b.Note))])


def _line(line: b.Line) -> str:
    alone = len(line) == 1
    return "".join(_bar(part, alone) if isinstance(part, b.Bar) else _inline(part) for part in line)


def _inline(part: b.Inline) -> str:
    match part:
        case str():
            return escaped(part)
        case b.Code():
            return f"\\texttt{{{escaped(part.text)}}}"
        case b.Strong() | b.Marked() | b.Badge(tone="bad" | "flag"):
            return f"\\textbf{{{escaped(part.text)}}}"
        case b.Note():
            return f"\\fc@note{{{escaped(part.text)}}}"
        case b.Badge(tone="gap"):
            return f"({escaped(part.text)})"
        case b.Link():
            url = quote(visible(part.url), safe="/:?#@!+,;=%&").replace("~", "%7E")
            target = "".join(f"\\{char}" if char in "%#&" else char for char in url)
            return f"\\href{{{target}}}{{{escaped(part.text)}}}"
        case b.Badge() | b.Jump() | b.Reveal():
            return escaped(part.text)
        case b.Legend():
            return ""
        case b.Bar():
            return _bar(part, True)
        case _:
            assert_never(part)


def _bar(bar: b.Bar, alone: bool) -> str:
    def mark(start: float, width: str, height: float, depth: float) -> str:
        return f"\\fc@mark{{{start:.3f}}}{{{width}}}{{{height}pt}}{{{depth}pt}}"

    def between(start: float, end: float, height: float, depth: float) -> str:
        return mark(min(start, end), f"{abs(end - start):.3f}\\dimen@ii", height, depth)

    marks = [mark(bar.zero, ".3pt", 5, 0)]
    if bar.interval:
        marks += [between(*bar.interval, 2.7, -2.3), mark(bar.value, "2pt", 4.5, -0.5)]
        marks += [mark(end, ".4pt", 4, -1) for end in bar.interval]
    else:
        marks.append(between(bar.zero, bar.value, 4, -1))
    marks += [mark(x, ".6pt", top, 2 - top) for x in bar.thresholds for top in (0, 3.5, 7)]
    return f"\\fc@bar{{{0.95 if alone else 0.4}}}{{{''.join(marks)}}}"


_MATHS |= {
    sign: f"\\mathrm{{{like}}}" for sign, like in zip("οΑΒΕΖΗΙΚΜΝΟΡΤΧ−′", "oABEZHIKMNOPTX-'", strict=True)
}
_COMBINING = "\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0323\u0327\u0328\u0331"
_ACCENTS = dict(zip(_COMBINING, "`'^~=u.\"rHvdckb", strict=True))
_LONG_WORD = 24
_LINE = 200  # TeX reads a line at a time, into a buffer of fixed size


def escaped(text: str) -> str:
    pieces: list[str] = []
    for word in re.split("([ \n])", unicodedata.normalize("NFC", visible(text))):
        since_break = 0
        for char, following in zip(word, word[1:] + " ", strict=False):
            piece = _character(char)
            piece += "{}" if char == following and char in "-," else ""  # else they join into another sign
            since_break = 0 if char in "_-" else since_break + 1  # TeX may break after these anyway
            if following != " " and (
                (len(word) > _LONG_WORD and char in "/|=&") or since_break > _LONG_WORD or "fcchar" in piece
            ):
                piece, since_break = piece + r"\allowbreak{}", 0
            pieces.append(piece)
    lines = ["".join(pieces[start : start + _LINE]) for start in range(0, len(pieces), _LINE)]
    return "%\n{}".join(lines)


def _character(char: str) -> str:
    if char.isascii() or char in _KNOWN:
        return _ASCII.get(char, char)
    if char in _MATHS:
        return f"\\ensuremath{{{_MATHS[char]}}}"
    if unicodedata.category(char) == "Zs":
        return " "
    base, *marks = list(unicodedata.normalize("NFD", char))
    if marks and base.isascii() and base.isalpha() and all(mark in _ACCENTS for mark in marks):
        for mark in marks:
            base = f"\\{_ACCENTS[mark]}{{{base}}}"
        return base
    return f"\\fcchar{{{ord(char):04X}}}{{{char}}}"


def macros(page: Page) -> Iterator[str]:
    uses = Counter((citable.kind, citable.key) for citable in page.citables)
    for citable in page.citables:
        is_repeated = uses[citable.kind, citable.key] > 1
        meaning = _meaning(citable, "is in the card twice" if is_repeated else citable.error)
        yield f"\\fc@define{{{citable.kind}}}{{{key_of(citable.key)}}}{{{meaning}}}%"
    for caution in page.cautions:
        yield f"\\fc@warn{{{_message(page.subject)}: {caution}}}%"


def key_of(parts: Sequence[str]) -> str:
    """Joined by `/`. A character that TeX would act on is spelt as `=` and its code, so no two collide."""
    return "/".join(_NOT_IN_A_KEY.sub(lambda found: f"={ord(found[0]):02X}", part) for part in parts)


def _meaning(citable: Citable, error: str | None) -> str:
    name = f"The {citable.kind} {_message('/'.join(citable.key))}"
    if error:
        return f"\\fc@stop{{{name} {error}}}"
    text = re.sub(r"(?<![^ ])-(?=[0-9.])", lambda _: r"\ensuremath{-}", escaped(citable.text))
    return text + (f"\\fc@warn{{{name} {_message(citable.warning)}}}" if citable.warning else "")


def _message(text: str) -> str:
    return _NOT_IN_A_MESSAGE.sub("?", text)[:200]
