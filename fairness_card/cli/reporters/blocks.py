"""Statistics on a terminal: paragraphs under a heading, and columns."""

from collections.abc import Iterator, Sequence

import click

from fairness_card.cli.output import printable, styled

ROWS_SHOWN = 24


def echo_blocks(blocks: Sequence[Sequence[str]]) -> None:
    """Each block has its heading first."""
    for heading, *lines in blocks:
        click.echo("\n".join([styled(heading, bold=True), *map(printable, lines), ""]))


def cut(lines: list[str]) -> list[str]:
    left = len(lines) - ROWS_SHOWN
    return lines if left <= 1 else [*lines[:ROWS_SHOWN], f"  and {left:,} more (--format json has all)"]


def aligned(rows: Sequence[Sequence[str]], indent: str = "  ") -> Iterator[str]:
    widths = [max(len(row[i]) for row in rows) for i in range(len(rows[0]))] if rows else []
    for row in rows:
        cells = (cell.ljust(width) for cell, width in zip(row, widths, strict=True) if width)
        yield (indent + "  ".join(cells)).rstrip()
