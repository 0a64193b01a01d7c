import shlex
from pathlib import Path
from typing import Any

import click

from fairness_card.cli.options import PATH, PROFILE
from fairness_card.cli.writing import errors_reported, from_table, given_table, report_written


@click.command("migrate", short_help="Turn a card in the draft format into format 1.0.")
@click.argument("card", type=PATH)
@click.option("-o", "--out", type=PATH, metavar="FILE", help="Write to FILE, not to standard output.")
@click.option(
    "--profile", type=PROFILE, default="academic-audit", show_default=True, help="The new card's profile."
)
@from_table("Match a results table to the draft's design and metrics.")
def command(card: Path, out: Path | None, profile: str, force: bool, **source: Any) -> None:
    """Write the draft CARD in format 1.0. Every value and comment is kept, and what is new is a TODO.

    The numbers of example_result become claims, to be checked against a table.
    """
    from fairness_card.authoring.migrate import migrated
    from fairness_card.authoring.outline import write_card
    from fairness_card.card.parse import load_document

    table, draft = given_table(out, **source), load_document(card)
    with errors_reported(draft):
        outline, text = migrated(draft, profile, out or card, table)
    if out:
        write_card(out, text, outline.data["modality"], profile, force=force)
    else:
        click.echo(text.encode(), nl=False)
    steps = [
        "replace each TODO" + ("" if table else "; `migrate --from TABLE` would fill in the table's entry"),
        f"fairness-card validate {shlex.quote(str(out or 'CARD'))}",
        "look into any mismatch before `derive --write` replaces a number that you have published",
    ]
    report_written(str(out or "the card to standard output"), outline.notes, steps, err=out is None)
