"""A progress bar on standard error while a large table is read."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from fairness_card.cli.output import printable

if TYPE_CHECKING:
    from rich.progress import Progress

_LARGE = 20 * 2**20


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
    from fairness_card.checks.opening import reading_progress

    bar = _Bar()
    token = reading_progress.set(bar.update)
    try:
        yield
    finally:
        reading_progress.reset(token)
        bar.close()
