"""Options that several commands share."""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import click

F = TypeVar("F", bound=Callable[..., Any])

PATH = click.Path(path_type=Path, readable=False)


def table_access(command: F) -> F:
    root = click.option(
        "--root",
        type=PATH,
        metavar="DIR",
        help="Allow tables anywhere in DIR, not only in the card's folder.",
    )
    fetch = click.option(
        "--fetch", is_flag=True, callback=_with_progress, help="Download tables that have a url and a sha256."
    )
    return root(fetch(command))


def output_format(*formats: str) -> Callable[[F], F]:
    return click.option("--format", "form", type=click.Choice(formats), default=formats[0], show_default=True)


def _with_progress(ctx: click.Context, _: click.Parameter, fetch: bool) -> bool:
    """Every command that reads tables has `--fetch`, so its callback is where their progress is turned on."""
    if sys.stderr.isatty():
        from fairness_card.cli.progress import show_reading

        ctx.with_resource(show_reading())
    return fetch
