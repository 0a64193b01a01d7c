import shlex
from pathlib import Path
from typing import Any

import click

from fairness_card.cli.options import MODALITY, PATH, PROFILE
from fairness_card.cli.writing import errors_reported, from_table, given_table, report_written


@click.command("init", short_help="Start a card: blank, from a results table, or from a suite.")
@click.argument("card", type=PATH, default="card.yaml")
@click.option("--modality", type=MODALITY, help="What the system produces.  [default: text]")
@click.option("--profile", type=PROFILE, help="A study, or a product in service.  [default: academic-audit]")
@click.option("--suite", metavar="NAME", help="Copy a planned card that is ready to run.")
@from_table("Propose the table entry, slices, metrics and claims from a results table.")
def command(
    card: Path, modality: str | None, profile: str | None, suite: str | None, force: bool, **source: Any
) -> None:
    """Write CARD (by default card.yaml) with a comment on each field to fill in.

    The schema is written beside it, so that an editor with YAML support completes keys offline.
    """
    from fairness_card.authoring.init import copy_suite, start_card
    from fairness_card.card.parse import Document

    name, table = shlex.quote(str(card)), given_table(card, **source)
    if suite and table:
        raise click.UsageError("--suite plans a new audit and --from describes a finished one; choose one")
    if suite:
        copy_suite(card, suite, modality, profile, force=force)
        steps = [
            f"read the plan, and fill in the gaps and any TODO that `fairness-card validate {name}` lists",
            f"fairness-card run {name} --model BACKEND:NAME --out run/",
        ]
        report_written(str(card), [], steps)
        return
    with errors_reported(Document(table.path if table else card)):
        notes = start_card(card, modality or "text", profile or "academic-audit", table, force=force)
    steps = [
        "replace each TODO, except the results and totals that the next step fills in",
        f"fairness-card derive {name} --write --pin",
        f"fairness-card validate {name}",
    ]
    report_written(str(card), notes, steps)
