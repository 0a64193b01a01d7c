"""Writing to the terminal. Text from a card or a model stays text."""

import json
import os
import re
from collections.abc import Iterator, Sequence
from typing import Any

import click

# Control characters, line separators and direction overrides could forge or hide lines of a report.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069]")
_CI_COMMAND = re.compile(r"^(\s*:)(?=:)|(#)(?=#\[|#vso\[)")

ROWS_SHOWN = 24


def printable(text: str) -> str:
    visible = _UNPRINTABLE.sub(lambda found: found[0].encode("unicode_escape").decode(), text)
    return _CI_COMMAND.sub(lambda found: found[0] + " ", visible)


def styled(text: str, **style: Any) -> str:
    """click drops the colour again where the output is no terminal."""
    return printable(text) if os.environ.get("NO_COLOR") else click.style(printable(text), **style)


def tell(message: str) -> None:
    click.echo(printable(message), err=True)


def echo_json(data: object) -> None:
    click.echo(json.dumps(data, indent=2, allow_nan=False))


def complain(error: Exception) -> None:
    from fairness_card.findings import CannotRunError

    message = str(error)
    if not isinstance(error, CannotRunError):
        advice = "this is a fault in fairness-card; set FAIRNESS_CARD_TRACEBACK=1 to see where"
        message = f"{type(error).__name__}: {message} ({advice})"
    lines = "\n".join(map(printable, message.split("\n")))
    click.echo(f"{styled('error', fg='red', bold=True)}: {lines}", err=True)


def echo_blocks(blocks: Sequence[Sequence[str]]) -> None:
    """Prints blocks of lines, each of which has its heading first."""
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
