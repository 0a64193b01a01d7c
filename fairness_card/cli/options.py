"""Options that several commands share."""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import click

F = TypeVar("F", bound=Callable[..., Any])

PATH = click.Path(path_type=Path, readable=False)
MODALITY = click.Choice(["text", "image", "audio", "video", "multimodal"], case_sensitive=False)
PROFILE = click.Choice(["academic-audit", "served-system"], case_sensitive=False)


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
    return click.option(
        "--format",
        "form",
        type=click.Choice(formats),
        default=formats[0],
        show_default=True,
        help="The report's format.",
    )


def _with_progress(ctx: click.Context, _: click.Parameter, fetch: bool) -> bool:
    """Every command that reads tables has `--fetch`, so its callback is where their progress is turned on."""
    if sys.stderr.isatty():
        from fairness_card.cli.progress import show_reading

        ctx.with_resource(show_reading())
    return fetch


def statistics_options(command: F) -> F:
    level = click.option(
        "--level", type=float, default=0.95, show_default=True, metavar="NUMBER", help="The confidence level."
    )
    cluster = click.option(
        "--cluster",
        metavar="COLUMNS",
        multiple=True,
        help="Which outputs belong together. The default is the prompt; none assumes independence.",
    )
    return level(cluster(command))
