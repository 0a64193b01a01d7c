from pathlib import Path
from typing import Any

import click

from fairness_card.cli.options import PATH
from fairness_card.cli.output import printable
from fairness_card.cli.running import external_option, finish, judge_options, reporting_errors, show_progress


@click.command("score", short_help="Score a run again; merge shards; write and read rating sheets.")
@click.argument("folders", metavar="DIR...", nargs=-1, required=True, type=PATH)
@click.option("-o", "--out", type=PATH, metavar="DIR", help="Merge the shards into this folder.")
@click.option("--card", type=PATH, metavar="CARD", help="Score by this card, which makes the same requests.")
@click.option("--matches", is_flag=True, help="Only show which terms matched, and in what words.")
@click.option(
    "--sheet",
    type=PATH,
    metavar="FILE",
    help="Only write a rating sheet for the `human` signals: CSV, or HTML, which shows media.",
)
@click.option(
    "--sample",
    type=click.IntRange(min=0),
    metavar="N",
    help="Put only N outputs on the sheet, and all whose harm scores are severe or near a band's edge.",
)
@click.option("--force", is_flag=True, help="Let --sheet replace a file.")
@click.option(
    "--ratings", type=PATH, multiple=True, metavar="FILE", help="A filled sheet; one for each rater."
)
@external_option
@judge_options
def command(
    folders: tuple[Path, ...],
    out: Path | None,
    card: Path | None,
    matches: bool,
    sheet: Path | None,
    sample: int | None,
    force: bool,
    **scoring: Any,
) -> None:
    """Score the outputs in DIR again, and bring its tables and its card up to date.

    The signals, metrics and claims are those of DIR/card.yaml, which you may edit first.
    With --out, several folders are merged, if together they hold each request of one run exactly once.
    """
    from fairness_card.runner import score

    if (matches or sheet) and any(scoring.values()):
        raise click.UsageError(
            "--matches and --sheet score nothing, so they go without --ratings, --external and --judge"
        )
    if sample is not None and not sheet:
        raise click.UsageError("--sample goes with --sheet")
    if out and (matches or sheet):
        raise click.UsageError("merge first, and then give the merged folder to --matches or --sheet")
    folder, *others = folders
    if others and not out:
        raise click.UsageError("to merge these folders, name a new one with --out DIR")
    with reporting_errors():
        if matches:
            click.echo(
                "\n".join(map(printable, score.matched_terms(folder, card))) or "No term or pattern matched."
            )
        if sheet:
            outputs = score.write_rating_sheet(folder, sheet, card, overwrite=force, sample=sample)
            click.echo(
                printable(f"{sheet} has {outputs:,} outputs. Read each rater's copy back with --ratings.")
            )
        if not (matches or sheet):
            with show_progress() as progress:
                result = score.score(folders, out=out, card=card, progress=progress, **scoring)
            finish(result)
