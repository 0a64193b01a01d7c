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
from fairness_card.cli.output import tell


@click.command("compare", short_help="Put systems or releases side by side.")
@click.argument("cards", metavar="CARD...", nargs=-1, required=True, type=PATH)
@click.option("-o", "--out", type=PATH, metavar="FILE", help="Write a page, which ends in .html or .md.")
@click.option("--force", is_flag=True, help="Replace FILE even if it is not an earlier comparison.")
@expect_change_option
@statistics_options
@output_format("text", "json", "markdown", "html")
@table_access
def command(cards: tuple[Path, ...], form: str, **options: Any) -> None:
    """Show each metric of every CARD by slice, with its worst slice and its gap.

    Cards that share a protocol are ranked where they differ significantly. Other cards are shown but not
    ranked. This is not a gate: the exit code is 0 whatever the ranks are, and 2 if a card is invalid.
    """
    from fairness_card import compare
    from fairness_card.cli.print_page import page_lines
    from fairness_card.cli.print_report import print_json
    from fairness_card.rendering.standings_page import standings_page
    from fairness_card.rendering.writers import WRITERS

    standings = compare(cards, **options)
    if options["out"]:
        tell(f"wrote {options['out']}")
    if form == "json":
        print_json(standings)
    elif options["out"]:
        return
    elif form == "text":
        click.echo("\n".join(page_lines(standings_page(standings))))
    else:
        click.echo(WRITERS[form](standings_page(standings)).encode(), nl=False)
