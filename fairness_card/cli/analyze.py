from pathlib import Path
from typing import Any

import click

from fairness_card.cli.options import PATH, output_format, statistics_options, table_access


@click.command("analyze", short_help="Show intervals, and which protocol choices change each verdict.")
@click.argument("file", type=PATH)
@statistics_options
@click.option(
    "--difference",
    type=float,
    metavar="NUMBER",
    help="Say how many prompts it takes to detect this difference in a rate (0.1 for a planned card).",
)
@output_format("text", "json")
@table_access
def command(file: Path, form: str, **options: Any) -> None:
    """Give confidence intervals for FILE, a card or a claims file, and say how fragile each verdict is.

    For a card that has not been run yet, say what its sample will be able to show. The exit code is 1 if
    FILE has errors, whatever the verdicts are.
    """
    from fairness_card import analyze
    from fairness_card.cli.print_analysis import print_analysis

    analysis = analyze(file, **options)
    print_analysis(analysis, form)
    raise SystemExit(0 if analysis.valid else 1)
