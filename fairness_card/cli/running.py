"""What `run` and `score` share: their progress, and how they end."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, NoReturn

import click

from fairness_card.cli.options import F, named_values
from fairness_card.cli.output import printable, styled

if TYPE_CHECKING:
    from fairness_card.runner.finish import RunResult

INTERRUPTED = 130


def judge_options(command: F) -> F:
    judge = click.option("--judge", metavar="BACKEND:NAME", help="The model that answers `judge` signals.")
    server = click.option("--judge-base-url", metavar="URL", help="The judge's server.")
    limit = click.option(
        "--judge-max-tokens", type=int, metavar="N", help="The longest reply of the judge (256)."
    )
    return judge(server(limit(command)))


def _suppliers(_: click.Context, __: click.Parameter, values: tuple[str, ...]) -> dict[str, str]:
    return named_values(values, "NAME=command:PROGRAM or NAME=files:FILE")


external_option = click.option(
    "--external",
    multiple=True,
    callback=_suppliers,
    metavar="NAME=SOURCE",
    help="Supply an external signal. SOURCE is command:PROGRAM or files:FILE.",
)


class _Progress:
    """One line that is rewritten on a terminal, and a line now and then in a log."""

    def __init__(self) -> None:
        self._is_terminal = sys.stderr.isatty()
        self._stage, self._first, self._start, self._shown, self._width = "", 0, 0.0, 0.0, 0

    def __call__(self, stage: str, done: int, total: int) -> None:
        now = time.monotonic()
        if stage != self._stage:
            self.end_line()
            self._stage, self._first, self._start = stage, done, now
        elif done < total and now - self._shown < (0.2 if self._is_terminal else 10):
            return
        line = f"{stage}: {done:,} of {total:,}"
        if done > self._first and now > self._start:
            rate = (done - self._first) / (now - self._start)
            pace = f"{rate:,.1f} a second" if rate >= 1 else f"{rate * 60:.1f} a minute"
            line += f", {pace}, {_duration((total - done) / rate)} left" if done < total else f", {pace}"
        self._shown = now
        if self._is_terminal:
            line, self._width = "\r" + line.ljust(self._width), len(line)
        click.echo(line, err=True, nl=not self._is_terminal)

    def end_line(self) -> None:
        if self._width:
            click.echo(err=True)
            self._width = 0


def _duration(seconds: float) -> str:
    minutes, rest = divmod(round(seconds), 60)
    if minutes >= 60:
        return f"{minutes // 60} h {minutes % 60} min"
    return f"{minutes} min {rest} s" if minutes else f"{rest} s"


@contextmanager
def show_progress(*, keeps_outputs: bool = True) -> Iterator[Callable[[str, int, int], None]]:
    progress = _Progress()
    try:
        yield progress
    except KeyboardInterrupt:
        progress.end_line()
        kept = "Every finished output is kept, and the same command goes on from here."
        click.echo(f"Stopped. {kept if keeps_outputs else 'Nothing was written.'}", err=True)
        raise SystemExit(INTERRUPTED) from None
    finally:
        progress.end_line()


@contextmanager
def reporting_errors(*, to_errors: bool = False) -> Iterator[None]:
    from fairness_card.runner.finish import RunResult
    from fairness_card.runner.preflight import InvalidInputError

    try:
        yield
    except InvalidInputError as error:
        finish(RunResult(folder=None, report=error.report), to_errors=to_errors)


def finish(result: "RunResult", *, to_errors: bool = False) -> NoReturn:
    """Placeholders are no failure of the run: they are what it leaves for a person."""
    from fairness_card.cli.print_report import text_lines
    from fairness_card.files import CARD
    from fairness_card.report import summary

    if result.folder and not (result.folder / CARD).exists():  # a shard
        click.echo("\n".join(map(printable, _account(result))))
        raise SystemExit(0)
    report = result.report
    left = [finding for finding in report.findings if finding.rule == "placeholder"] if result.folder else []
    others = tuple(finding for finding in report.findings if finding not in left)
    *body, _ = text_lines(report.model_copy(update={"findings": others, "gaps": ()}))
    lines = [*body, *map(printable, _account(result))]
    if left:
        lines.append("Left for you to fill in, before the card is valid:")
        lines += [printable(f"  {f.file}:{f.line}: {f.pointer[1:].replace('/', '.')}") for f in left]
    click.echo("\n".join([*lines, styled(summary(report), bold=True)]), err=to_errors)
    raise SystemExit(int(any(finding.severity == "error" for finding in others)))


def _account(result: "RunResult") -> Iterator[str]:
    from fairness_card.runner.finish import flagged_line, outcomes_line

    if result.outcomes:
        yield outcomes_line(result.outcomes)
    for name, tokens in (("Tokens", result.tokens), ("The judge's tokens", result.judge_tokens)):
        if tokens:
            yield f"{name}: {', '.join(f'{n:,} {kind}' for kind, n in tokens.items())}."
    if by_slice := ", ".join(f"{n:,} for {group}" for group, n in result.errors.items() if group):
        yield f"Errors, which are left out of n: {by_slice}."
    yield from (f"note: {note}" for note in result.notes)
    yield from flagged_line(result.report)
