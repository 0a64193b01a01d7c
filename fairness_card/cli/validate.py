from pathlib import Path
from typing import Any

import click

from fairness_card.cli import CANNOT_RUN
from fairness_card.cli.options import PATH, output_format, table_access
from fairness_card.cli.output import complain


@click.command("validate", short_help="Check cards: disclosures, tables, numbers and verdicts.")
@click.argument("cards", metavar="CARD...", nargs=-1, required=True, type=PATH)
@click.option(
    "--require", type=click.Choice(["re-derived", "re-scored"]), help="The least evidence level that passes."
)
@click.option("--strict", is_flag=True, help="Fail on warnings too.")
@output_format("text", "json", "github", "sarif")
@table_access
def command(cards: tuple[Path, ...], form: str, **options: Any) -> None:
    """Check each card's disclosures and design, and derive every number and verdict from its tables.

    A card that passes discloses its audit in full. That does not mean that the model is fair.
    """
    from fairness_card import CannotRunError, validate
    from fairness_card.cli.print_report import print_reports

    reports = []
    for card in cards:
        try:
            reports.append(validate(card, **options))
        except CannotRunError as error:
            complain(error)
    print_reports(reports, form)
    if len(reports) < len(cards):
        raise SystemExit(CANNOT_RUN)
    raise SystemExit(0 if all(report.valid for report in reports) else 1)
