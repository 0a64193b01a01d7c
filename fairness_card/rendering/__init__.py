"""A card as a page. `parts` say what is on it, in `blocks`; `writers` spell the blocks in each format."""

from fairness_card.rendering.rendered import Format, render

__all__ = ["Format", "render"]
