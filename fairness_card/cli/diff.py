from pathlib import Path
from typing import Any

import click

from fairness_card.cli.options import (
    PATH,
    expect_change_option,
    output_format,
    statistics_options,
    table_access,
)

_EXIT_CODES = {"no-regression": 0, "regression": 1, "incomparable": 3, "inconclusive": 4}


def _margins(_: click.Context, __: click.Parameter, given: tuple[str, ...]) -> dict[str, float]:
    from fairness_card.analysis.diff import parse_margin

    return {name or "*": parse_margin(number) for name, _equals, number in (x.rpartition("=") for x in given)}


@click.command("diff", short_help="Say whether a new audit is comparable with an old one, and worse.")
@click.argument("old", type=PATH)
@click.argument("new", type=PATH)
@click.option(
    "--margin",
    metavar="[METRIC=]NUMBER",
    multiple=True,
    callback=_margins,
    help="Pass only if each metric is shown to be worse by no more than this, in its own unit. Repeatable.",
)
@click.option("--force", is_flag=True, help="Compare what is shared though the protocols differ.")
@expect_change_option
@statistics_options
@output_format("text", "json", "markdown")
@table_access
def command(old: Path, new: Path, form: str, **options: Any) -> None:
    """Compare the audit NEW with OLD: first the protocols, then each metric by slice, prompt by prompt.

    Exit codes: 0 no regression, 1 regression, 2 a card is invalid or unreadable, 3 the protocols differ,
    4 evidence is lost, or there is too little to tell.
    """
    from fairness_card import diff
    from fairness_card.cli.print_comparison import print_comparison

    comparison = diff(old, new, **options)
    print_comparison(comparison, form)
    raise SystemExit(_EXIT_CODES[comparison.outcome])
