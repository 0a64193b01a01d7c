"""What `init` and `migrate` share."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import click

from fairness_card.cli.options import PATH, F, named_values, sheet_option
from fairness_card.cli.output import printable

if TYPE_CHECKING:
    from fairness_card.authoring.outline import GivenTable
    from fairness_card.card.parse import Document

_ROLES = ("slice", "family", "paraphrase", "decoding", "seed", "n")


def from_table(purpose: str, more_roles: str = "") -> Callable[[F], F]:
    table = click.option("--data", "--from", "data", type=PATH, metavar="TABLE", help=purpose)
    column = click.option(
        "--column",
        "columns",
        metavar="ROLE=HEADER",
        multiple=True,
        help=f"Correct a guess about TABLE. ROLE is one of {', '.join(_ROLES)}{more_roles}.",
    )
    force = click.option("--force", is_flag=True, help="Replace the card if it exists.")
    return lambda command: table(sheet_option(column(force(command))))


def _definitions(_: click.Context, __: click.Parameter, values: tuple[str, ...]) -> dict[str, str]:
    return named_values(values, "NAME=DEFINITION")


signal_option = click.option(
    "--signal",
    "signals",
    multiple=True,
    callback=_definitions,
    metavar="NAME=DEFINITION",
    help="Compare the groups on this too: a signal, as {use: keywords, terms: [sorry]}, or in words what an "
    "external one means.",
)


def column_roles(columns: Sequence[str]) -> dict[str, str]:
    """The headers by role. Of a role that is given twice, the last counts."""
    return dict(column.partition("=")[::2] for column in columns)


def given_table(
    card: Path | None, data: Path | None, sheet: str | None, columns: Sequence[str]
) -> "GivenTable | None":
    from fairness_card.authoring.outline import GivenTable
    from fairness_card.authoring.own_table import check_roles

    if data is None:
        if sheet or columns:
            raise click.UsageError("--sheet and --column go with --data")
        return None
    if card is not None and card.resolve() == data.resolve():
        raise click.UsageError(f"{card} is the table; give the card another name")
    check_roles(roles := column_roles(columns), _ROLES)
    return GivenTable(data, sheet, roles)


@contextmanager
def errors_reported(document: "Document", form: str = "text") -> Iterator[None]:
    """An error in the input is shown as a finding, and ends the command with exit code 1."""
    from fairness_card.findings import ProblemError

    try:
        yield
    except ProblemError as error:
        from fairness_card.audit import Audit
        from fairness_card.cli.print_report import finding_lines, print_reports
        from fairness_card.report import report_of

        if form == "text":
            click.echo("\n".join(finding_lines(document.finding(error.problem))))
        else:
            print_reports([report_of(Audit(document, [error.problem]))], form)
        raise SystemExit(1) from error


def report_written(
    card: str,
    notes: Sequence[str],
    steps: Sequence[str],
    *,
    err: bool = False,
    shown: Sequence[str] = (),
    lead: str = "Check what was guessed:",
) -> None:
    lines = [f"Wrote {card}.", *(["", *shown] if shown else [])]
    if notes:
        lines += ["", lead, *(f"  - {note}" for note in notes)]
    lines += ["", "Next:", *(f"  {number}. {step}" for number, step in enumerate(steps, 1))]
    click.echo("\n".join(map(printable, lines)), err=err)
