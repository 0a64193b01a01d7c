"""Options that several commands share, and the progress bar that is shown while a large table is read."""

import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import click

from fairness_card.cli.output import printable

if TYPE_CHECKING:
    from rich.progress import Progress

F = TypeVar("F", bound=Callable[..., Any])

PATH = click.Path(path_type=Path, readable=False)
MODALITY = click.Choice(["text", "image", "audio", "video", "multimodal"], case_sensitive=False)
PROFILE = click.Choice(["academic-audit", "served-system"], case_sensitive=False)

_LARGE = 20 * 2**20


def named_values(values: Sequence[str], form: str) -> dict[str, str]:
    """The values of a repeated option that is written as NAME=VALUE."""
    named = {name.strip(): value for name, _, value in (each.partition("=") for each in values)}
    if not all(name and value for name, value in named.items()) or len(named) < len(values):
        raise click.UsageError(f"write it as {form}, and give each name once")
    return named


def table_access(command: F) -> F:
    root = click.option(
        "--root",
        type=PATH,
        metavar="DIR",
        help="Allow files anywhere in DIR, not only in the card's folder.",
    )
    fetch = click.option(
        "--fetch", is_flag=True, callback=_with_progress, help="Download files that have a url and a sha256."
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
        help="The columns of a cluster. By default the scenario or prompt; none assumes independence.",
    )
    return level(cluster(command))


def _conditions(_: click.Context, __: click.Parameter, given: tuple[str, ...]) -> dict[str, Any]:
    where: dict[str, Any] = {}
    for condition in given:
        left, equals, label = condition.partition("=")
        column, negated = left.removesuffix("!"), left.endswith("!")
        entry = where.setdefault(column, {"not": []} if negated else [])
        if not (column and equals) or isinstance(entry, dict) != negated:
            raise click.BadParameter(
                f"write COLUMN=LABEL or COLUMN!=LABEL, one kind for each column: {condition!r}"
            )
        (entry["not"] if negated else entry).append(label)
    return where


sheet_option = click.option("--sheet", metavar="NAME", help="The sheet of TABLE, in a workbook with several.")
where_option = click.option(
    "--where",
    metavar="COLUMN=LABEL",
    multiple=True,
    callback=_conditions,
    help="Keep these rows; COLUMN!=LABEL drops them. Repeat it for more labels or columns.",
)
expect_change_option = click.option(
    "--expect-change",
    type=click.Choice(["system_prompt", "decoding", "prompts"]),
    multiple=True,
    help="Allow this part of the protocol to differ; prompts is the prompt file, as of a log. Repeatable.",
)


class _Bar:
    def __init__(self) -> None:
        self._progress: Progress | None = None

    def update(self, file: str, read: int, size: int) -> None:
        if read >= size:
            self.close()
        elif size >= _LARGE:
            progress = self._progress = self._progress or _start(Path(file).name, size)
            progress.update(progress.task_ids[0], completed=read)

    def close(self) -> None:
        if self._progress is not None:
            self._progress.stop()
            self._progress = None


def _start(name: str, size: int) -> "Progress":
    from rich.console import Console
    from rich.markup import escape
    from rich.progress import Progress

    progress = Progress(console=Console(stderr=True), transient=True, redirect_stdout=False)
    progress.add_task(escape(f"Reading {printable(name)}"), total=size)
    progress.start()
    return progress


@contextmanager
def show_reading() -> Iterator[None]:
    from fairness_card.audit import reading_progress

    bar = _Bar()
    token = reading_progress.set(bar.update)
    try:
        yield
    finally:
        reading_progress.reset(token)
        bar.close()
