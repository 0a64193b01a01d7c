"""One writer for each format. Each knows the blocks and nothing of cards."""

from collections.abc import Callable

from fairness_card.rendering.blocks import Page
from fairness_card.rendering.writers import html, latex, markdown

WRITERS: dict[str, Callable[[Page], str]] = {
    "html": html.write,
    "markdown": markdown.write,
    "latex": latex.write,
}
