from pathlib import Path
from typing import Any

import click

from fairness_card.cli.options import PATH, output_format, table_access, where_option
from fairness_card.cli.output import tell


def _columns(_: click.Context, __: click.Parameter, given: tuple[str, ...]) -> list[str]:
    return [column.strip() for columns in given for column in columns.split(",")]


@click.command("derive", short_help="Show stated beside derived numbers, or ask a new question.")
@click.argument("file", type=PATH)
@click.option("--write", is_flag=True, help="Put derived values, verdicts and missing totals into FILE.")
@click.option("--pin", is_flag=True, help="Put the hash of each table and document into FILE.")
@click.option(
    "--metric",
    metavar="NAME",
    help="Ask for this metric, in place of the file's claims. "
    "For a test, write NAME.REPORT; for a coefficient, NAME.TERM.REPORT.",
)
@where_option
@click.option(
    "--take", metavar="HOW", help="max, min, gap, ratio, mean, median or sd, of the groups of --across."
)
@click.option("--across", metavar="COLUMNS", multiple=True, callback=_columns, help="The groups for --take.")
@click.option(
    "--per", metavar="COLUMNS", multiple=True, callback=_columns, help="Give a number for each group."
)
@output_format("text", "json")
@table_access
def command(file: Path, form: str, **options: Any) -> None:
    """Derive the numbers and verdicts of FILE, a card or a claims file, from its tables."""
    from fairness_card import derive
    from fairness_card.cli.print_report import print_reports

    report = derive(file, **options)
    print_reports([report], form)
    if form == "text" and options["write"]:
        tell("`derive` checks only the numbers; `fairness-card validate` checks a card's disclosures too")
    raise SystemExit(0 if report.valid else 1)
