"""One HTML file, with nothing to fetch. Plots are inline SVG, coloured by the style sheet."""

import re
from base64 import b64encode
from collections.abc import Iterable, Sequence
from hashlib import sha256
from pathlib import Path
from typing import assert_never

from markupsafe import Markup, escape

from fairness_card.rendering import blocks as b
from fairness_card.rendering.blocks import LAST_WORDS, Bar, Curve, Timeline, visible

_STYLE = Path(__file__).with_name("card.css")
_POLICY = (
    "default-src 'none'; style-src 'unsafe-inline'; img-src data:; media-src data:; "
    "base-uri 'none'; form-action 'none'"
)
_FRAME = Markup("""<!DOCTYPE html>
<!-- {first} -->
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="{policy}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<link rel="icon" href="data:,">
<title>{title}</title>
<style>
{style}</style>
</head>
<body>
{body}</body>
</html>
<!-- {last} -->
""")
# A CI service obeys these in a job's log, and a page on standard output goes there.
_CI_COMMAND = re.compile(r"^[^\S\n]*+:(?=:)|#(?=#\[|#vso\[)", re.MULTILINE)
_ON_OWN_LINE = {"aside", "dd", "details", "div", "dl", "h1", "header", "li", "p", "section", "table", "tr"}

_HEIGHT, _MARGIN, _ROW = 170, 10, 14  # pixels
_LABEL = 24  # characters


def write(page: b.Page, more: str = "", script: str = "") -> str:
    """`more` is markup that follows the page's blocks. The one `script` is all that the page may run."""
    allowed = (
        f"; script-src 'sha256-{b64encode(sha256(script.encode()).digest()).decode()}'" if script else ""
    )
    anchors = [block.anchor for block in page.blocks if isinstance(block, b.Section) and block.anchor]
    links = [tag("a", anchor.capitalize(), href=f"#{anchor}") for anchor in anchors]
    header = tag(
        "header",
        tag("nav", *links, aria_label="Contents"),
        tag("h1", tag("span", page.kicker, class_="kicker"), " ", page.subject),
        tag("p", _line(page.byline), class_="quiet"),
    )
    panels = [_panel(name, panel) for name, panel in page.panels.items()]
    text = str(
        _FRAME.format(
            first=page.first_words,
            policy=Markup(_POLICY + allowed),
            title=visible(page.title),
            style=Markup(_STYLE.read_text(encoding="utf-8")),
            body=header
            + tag("main", markup(page.blocks, 2), more, *panels)
            + (tag("script", Markup(script)) if script else ""),
            last=LAST_WORDS,
        )
    )
    return _CI_COMMAND.sub(lambda found: f"{found[0][:-1]}&#{ord(found[0][-1])};", text)


def tag(name: str, *children: str, **attributes: str | None) -> Markup:
    """Children that are not `Markup` already are escaped, and so are all attributes."""
    written = "".join(
        f' {key.strip("_").replace("_", "-")}="{escape(visible(value))}"'
        for key, value in attributes.items()
        if value is not None
    )
    end = "\n" if name in _ON_OWN_LINE else ""
    return Markup(f"<{name}{written}>{_joined(children)}</{name}>{end}")


def _joined(parts: Iterable[str]) -> Markup:
    return Markup("".join(part if isinstance(part, Markup) else escape(visible(part)) for part in parts))


def _panel(name: str, panel: b.Panel) -> Markup:
    close = tag("button", "Close", type="button", popovertarget=name, popovertargetaction="hide")
    top = tag("div", tag("h2", panel.title, id=f"{name}-title"), close, class_="panel-top")
    body = markup(panel.blocks, 3)
    return tag("div", top, body, id=name, popover="", role="dialog", aria_labelledby=f"{name}-title")


def markup(blocks: Iterable[b.Block], level: int) -> Markup:
    return _joined(_block(block, level) for block in blocks)


def _block(block: b.Block, level: int) -> Markup:  # noqa: C901 (a case for each block)
    match block:
        case b.Paragraph():
            return tag("p", _line(block.line), class_="quiet" if block.quiet else None)
        case b.Items():
            entries = [
                tag("li", _item(item, level), class_="record" if item.blocks else None)
                for item in block.items
            ]
            return tag("ul", *entries)
        case b.Fields():
            return tag(
                "dl",
                *(_field(*field, level) for field in block.fields),
                class_="run-in" if block.run_in else None,
            )
        case b.TableBlock():
            return _table(block)
        case b.Section():
            title = tag(f"h{level}", _line(block.title))
            body = tag("div", markup(block.blocks, level + 1))
            return tag("section", title, body, class_=block.kind, id=block.anchor)
        case b.Box():
            return tag("div", markup(block.blocks, level), class_=f"{block.kind} {block.tone}")
        case b.Fold():
            return tag("details", tag("summary", block.summary), markup(block.blocks, level))
        case b.Gallery():
            figures = tag("div", *map(_exhibit, block.exhibits), class_="gallery")
            return tag("p", block.words, class_="quiet") + figures
        case b.Curve():
            return curve(block)
        case b.Timeline():
            return timeline(block)
        case b.Counters():
            counts = [tag("li", tag("strong", _inline(count)), " ", words) for count, words in block.counts]
            return tag("ul", *counts, class_="tally")
        case _:
            assert_never(block)


def _exhibit(exhibit: b.Exhibit) -> Markup:
    kind, source = (
        exhibit.mime.partition("/")[0],
        f"data:{exhibit.mime};base64,{b64encode(exhibit.content).decode()}",
    )
    shown = '<img src="{1}" alt="An output">' if kind == "image" else '<{0} src="{1}" controls></{0}>'
    facts = (tag("small", tag("strong", name), " ", text) for name, text in exhibit.facts)
    return tag("figure", Markup(shown).format(kind, source), tag("figcaption", *facts), class_=kind)


def _item(item: b.Item, level: int) -> Markup:
    return (tag("p", _line(item.line)) if item.line else Markup()) + markup(item.blocks, level)


def _field(label: b.Line, item: b.Item, level: int) -> Markup:
    return tag(
        "div", tag("dt", _line(label)), tag("dd", _item(item, level)), class_="nests" if item.blocks else None
    )


def _table(table: b.TableBlock) -> Markup:
    def cell(line: b.Line, column: int) -> Markup:
        if column < table.labels:
            return tag("th", _line(line), scope="row")
        # On a phone, a rule's row becomes a block, and each cell carries its own heading.
        heading = "".join(map(str, table.head[column])) if table.kind == "rule" else None
        plotted = "plotted" if any(isinstance(part, b.Bar) for part in line) else None
        return tag("td", _line(line), class_=plotted, data_heading=heading)

    def row(lines: Sequence[b.Line]) -> Markup:
        return tag("tr", *(cell(line, column) for column, line in enumerate(lines)))

    def remark(index: int) -> Markup:
        if index not in table.remarks:
            return Markup()
        return tag(
            "tr", tag("td", _line(table.remarks[index]), colspan=str(len(table.head))), class_="remark"
        )

    head = (tag("th", _line(line), scope="col") if any(line) else tag("td") for line in table.head)
    parts = [
        tag("thead", tag("tr", *head)),
        tag("tbody", *(row(r) + remark(i) for i, r in enumerate(table.rows))),
    ]
    parts += [tag("tfoot", *map(row, table.foot))] if table.foot else []
    return tag("div", tag("table", *parts, class_=table.kind, aria_label=table.caption), class_="scrolls")


def _line(line: b.Line) -> Markup:
    return _joined(map(_inline, line))


def _inline(part: b.Inline) -> str:  # noqa: C901 (a case for each part)
    match part:
        case str() | b.Legend():
            return part if isinstance(part, str) else part.text
        case b.Code():
            return tag("code", part.text)
        case b.Strong():
            return tag("strong", part.text)
        case b.Marked():
            return tag("mark", part.text, title=", ".join(part.signals))
        case b.Note():
            breakable = Markup("_<wbr>").join(visible(part.text).split("_"))
            return tag("small", breakable, class_="warns" if part.warns else None)
        case b.Badge():
            return tag("span", part.text, class_=f"badge {part.tone}")
        case b.Link():
            return tag("a", part.text, href=part.url, rel="noreferrer")
        case b.Jump():
            return tag("a", part.text, href=f"#{part.anchor}")
        case b.Bar():
            return bar(part)
        case b.Reveal():
            return tag(
                "button",
                part.text or part.offer,
                type="button",
                popovertarget=part.panel,
                title="Show what is behind this number" if part.text else None,
                class_="number" if part.text else None,
            )
        case _:
            assert_never(part)


def bar(mark: Bar) -> Markup:
    start, end = sorted((mark.zero, mark.value))
    shapes = [
        '<rect class="track" y="25%" width="100%" height="50%"/>',
        f'<rect class="{"stressed" if mark.stressed else "value"}" x="{_at(start)}" y="25%" '
        f'width="{_at(end - start)}" height="50%"/>',
        *([_upright("zero", mark.zero, 10)] if mark.zero else []),
        *(_upright("threshold", threshold, -15) for threshold in mark.thresholds),
    ]
    if mark.interval:
        low, high = mark.interval
        shapes.append(f'<line class="interval" x1="{_at(low)}" x2="{_at(high)}" y1="50%" y2="50%"/>')
        shapes += [_upright("interval", low, 30), _upright("interval", high, 30)]
    if mark.words:
        return Markup(
            f'<svg class="bar" role="img"><title>{_safe(mark.words)}</title>{"".join(shapes)}</svg>'
        )
    # The numbers stand beside it as text, so a screen reader has no use for it.
    return Markup(f'<svg class="bar" aria-hidden="true">{"".join(shapes)}</svg>')


def _upright(kind: str, position: float, inset: int) -> str:
    x = _at(position)
    return f'<line class="{kind}" x1="{x}" x2="{x}" y1="{inset}%" y2="{100 - inset}%"/>'


def _at(position: float) -> str:
    return f"{position * 100:.1f}%"


def curve(plot: Curve) -> Markup:
    """The points in order, and under each a mark for every choice that it stands for."""
    step = 1 / len(plot.points)
    size = min(4.5, max(1.5, 200 * step))

    marks, labels = [], []
    for position, text in plot.thresholds:
        marks.append(_level("threshold", _y(position)))
        labels.append(_label(f"threshold {text}", _y(position), "named"))
    for position, text in plot.ticks:
        marks.append(_level("gridline", _y(position)))
        if all(abs(position - other) * _HEIGHT > _ROW for other, _ in plot.thresholds):
            labels.append(_label(text, _y(position)))
    for i, point in enumerate(plot.points):
        x, kind = _at((i + 0.5) * step), "dot flagged" if point.flagged else "dot"
        marks.append(
            f'<line class="gridline" x1="{x}" x2="{x}" y1="{_y(plot.zero)}" y2="{_y(point.position)}"/>'
        )
        dot = f'class="{kind}" cx="{x}" cy="{_y(point.position)}" r="{size:.1f}"'
        marks.append(f"<circle {dot}><title>{_safe(point.words)}</title></circle>")
    down = _MARGIN + _HEIGHT
    for group in plot.choices:
        down += _ROW // 2
        for text, chosen in group:
            down += _ROW
            labels.append(_label(text, down))
            marks.append(_level("gridline", down))
            marks += [
                f'<rect class="{"stressed" if plot.points[i].flagged else "value"}" y="{down - 4}" '
                f'x="{(i + 0.2) * step * 100:.2f}%" width="{step * 60:.2f}%" height="8"/>'
                for i in chosen
            ]
    height = down + _MARGIN
    return Markup(
        f'<div class="curve" role="img" aria-label="{_safe(plot.words)}">'
        f'<svg height="{height}">{"".join(labels)}</svg><svg height="{height}">{"".join(marks)}</svg></div>\n'
        f'<p class="quiet">{_safe(plot.legend)}</p>\n'
    )


def timeline(plot: Timeline) -> Markup:
    """A line for each series, with a whisker at each release. The series stand a little apart."""
    step, marks = 1 / len(plot.releases), [_level("gridline", _y(position)) for position, _ in plot.ticks]
    for index, series in enumerate(plot.series):
        shift, shapes, last = (index - (len(plot.series) - 1) / 2) * min(step / 5, 0.015), [], None
        for i, point in enumerate(series.points):
            x = _at((i + 0.5) * step + shift)
            if point and last:
                shapes.append(f'<line class="trend" {last} x2="{x}" y2="{_y(point.value)}"/>')
            if point and point.interval:
                low, high = map(_y, point.interval)
                shapes.append(f'<line x1="{x}" x2="{x}" y1="{low}" y2="{high}"/>')
            if point:
                title = f"<title>{_safe(point.words)}</title>"
                shapes.append(f'<circle cx="{x}" cy="{_y(point.value)}" r="4">{title}</circle>')
            last = point and f'x1="{x}" y1="{_y(point.value)}"'
        marks.append(f'<g class="series-{index}">{"".join(shapes)}</g>')
    labels, height = (
        "".join(_label(text, _y(position)) for position, text in plot.ticks),
        _HEIGHT + 2 * _MARGIN,
    )
    drawn = Markup(f'<svg height="{height}">{labels}</svg><svg height="{height}">{"".join(marks)}</svg>')
    releases = tag("div", *(tag("span", _line(line)) for line in plot.releases), class_="releases")
    keys = (tag("span", each.name, class_=f"key series-{i}") for i, each in enumerate(plot.series))
    figure = tag("div", drawn, releases, class_="curve timeline", role="img", aria_label=plot.words)
    return tag("p", plot.words, *keys, class_="quiet") + figure


def _y(position: float) -> str:
    return f"{_MARGIN + (1 - position) * _HEIGHT:.1f}"


def _level(kind: str, at: float | str) -> str:
    return f'<line class="{kind}" x1="0" x2="100%" y1="{at}" y2="{at}"/>'


def _label(text: str, y: float | str, kind: str = "") -> str:
    # The end of a long label tells most: it is the choice, not the name of its column.
    short = text if len(text) <= _LABEL else f"…{text[1 - _LABEL :]}"
    return f'<text class="{kind}" x="100%" y="{y}">{_safe(short)}</text>'


def _safe(text: str) -> str:
    return str(escape(visible(text)))
