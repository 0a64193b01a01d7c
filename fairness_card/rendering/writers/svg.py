"""Plots for the HTML page. They are drawn in percent of their width, so they fit any screen."""

from markupsafe import Markup

from fairness_card.rendering.blocks import Bar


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
    # The numbers stand beside it as text, so a screen reader has no use for it.
    return Markup(f'<svg class="bar" aria-hidden="true">{"".join(shapes)}</svg>')


def _upright(kind: str, position: float, inset: int) -> str:
    x = _at(position)
    return f'<line class="{kind}" x1="{x}" x2="{x}" y1="{inset}%" y2="{100 - inset}%"/>'


def _at(position: float) -> str:
    return f"{position * 100:.1f}%"
