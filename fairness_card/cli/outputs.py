from pathlib import Path
from typing import Any

import click

from fairness_card.cli.options import PATH, output_format, table_access, where_option
from fairness_card.cli.output import tell

_OUTPUTS_SHOWN, _PAIRS_SHOWN = 10, 5


@click.command("outputs", short_help="Show the outputs behind a number, or side by side.")
@click.argument("card", type=PATH)
@click.option("--metric", metavar="NAME", help="The outputs behind this metric.")
@click.option("--claim", metavar="ID", help="The outputs behind this claim.")
@click.option("--rule", metavar="ID", help="The outputs behind this decision rule.")
@where_option
@click.option("--pairs", is_flag=True, help="Set each prompt's outputs for all slices side by side.")
@click.option("--against", type=PATH, metavar="OTHER", help="Set them beside those of the card OTHER.")
@click.option(
    "--limit",
    type=int,
    metavar="N",
    help=f"Show the first N. By default all; in text, {_OUTPUTS_SHOWN} outputs or {_PAIRS_SHOWN} prompts.",
)
@click.option("-o", "--out", type=PATH, metavar="FILE", help="Write an HTML page with filters and a search.")
@click.option("--force", is_flag=True, help="Replace FILE even if it is not an earlier page of outputs.")
@output_format("text", "json")
@table_access
def command(card: Path, form: str, limit: int | None, **options: Any) -> None:
    """Show the outputs of CARD, those that count first, with the words that matched and a judge's reasons.

    A card that fails validation is shown too. It says so, and the exit code is 1.
    """
    from fairness_card import outputs
    from fairness_card.cli.print_outputs import print_outputs
    from fairness_card.findings import place_of

    if limit is None and form == "text" and not options["out"]:
        limit = _PAIRS_SHOWN if options["pairs"] or options["against"] else _OUTPUTS_SHOWN
    found = outputs(card, limit=limit, **options)
    if options["out"]:
        tell(f"wrote {options['out']}")
    if form == "json" or not options["out"]:
        print_outputs(found, form)
    for error in found.findings[:1]:
        tell(f"the card fails validation; the first error is at {place_of(error)}: {error.message}")
    raise SystemExit(0 if found.valid else 1)
