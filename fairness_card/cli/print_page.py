"""A page's words and tables as text for a terminal. Its plots are left out."""

from collections.abc import Iterable, Iterator
from itertools import zip_longest

from fairness_card.cli.output import aligned, printable, styled
from fairness_card.rendering import blocks as b


def page_lines(page: b.Page) -> Iterator[str]:
    yield styled(f"{page.title} · {_words(page.byline)}", bold=True)
    yield from _blocks(page.blocks, is_top=True)


def _blocks(blocks: Iterable[b.Block], *, is_top: bool = False) -> Iterator[str]:
    for block in blocks:
        match block:
            case b.Paragraph() if words := _words(block.line):
                yield printable(words)
            case b.Items():
                yield from (printable(f"  - {_words(item.line)}") for item in block.items)
            case b.TableBlock():
                rows = [line for row in (block.head, *block.rows) for line in _row(row)]
                yield from ("", *map(printable, aligned(rows)))
            case b.Section():
                title = _words(block.title)
                yield from ("", styled(title, bold=True), *(["=" * len(title)] if is_top else []))
                yield from _blocks(block.blocks)
            case b.Box() | b.Fold():
                yield from _blocks(block.blocks)


def _row(cells: Iterable[b.Line]) -> Iterator[tuple[str, ...]]:
    """Each note of a cell takes a line under it."""
    parts = ([_words(cell), *(part.text for part in cell if isinstance(part, b.Note))] for cell in cells)
    return zip_longest(*parts, fillvalue="")


def _words(line: b.Line) -> str:
    shown = (part for part in line if not isinstance(part, b.Bar | b.Legend | b.Note))
    return "".join(part if isinstance(part, str) else part.text for part in shown).strip()
