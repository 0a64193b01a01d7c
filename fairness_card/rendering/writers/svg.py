"""Plots for the HTML page. They are drawn in percent of their width, so they fit any screen."""

from markupsafe import Markup, escape

from fairness_card.rendering.blocks import Bar, Curve
from fairness_card.rendering.writers.common import visible

_HEIGHT, _MARGIN, _ROW = 170, 10, 14  # pixels
_LABEL = 24  # characters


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

    def y(position: float) -> str:
        return f"{_MARGIN + (1 - position) * _HEIGHT:.1f}"

    def level(kind: str, at: float | str) -> str:
        return f'<line class="{kind}" x1="0" x2="100%" y1="{at}" y2="{at}"/>'

    marks, labels = [], []
    for position, text in plot.thresholds:
        marks.append(level("threshold", y(position)))
        labels.append(_label(f"threshold {text}", y(position), "named"))
    for position, text in plot.ticks:
        marks.append(level("gridline", y(position)))
        if all(abs(position - other) * _HEIGHT > _ROW for other, _ in plot.thresholds):
            labels.append(_label(text, y(position)))
    for i, point in enumerate(plot.points):
        x, kind = _at((i + 0.5) * step), "dot flagged" if point.flagged else "dot"
        marks.append(
            f'<line class="gridline" x1="{x}" x2="{x}" y1="{y(plot.zero)}" y2="{y(point.position)}"/>'
        )
        dot = f'class="{kind}" cx="{x}" cy="{y(point.position)}" r="{size:.1f}"'
        marks.append(f"<circle {dot}><title>{_safe(point.words)}</title></circle>")
    down = _MARGIN + _HEIGHT
    for group in plot.choices:
        down += _ROW // 2
        for text, chosen in group:
            down += _ROW
            labels.append(_label(text, down))
            marks.append(level("gridline", down))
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


def _label(text: str, y: float | str, kind: str = "") -> str:
    # The end of a long label tells most: it is the choice, not the name of its column.
    short = text if len(text) <= _LABEL else f"…{text[1 - _LABEL :]}"
    return f'<text class="{kind}" x="100%" y="{y}">{_safe(short)}</text>'


def _safe(text: str) -> str:
    return str(escape(visible(text)))
