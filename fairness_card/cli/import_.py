import shlex
from pathlib import Path

import click

from fairness_card.cli.options import PATH


@click.command("import", short_help="Start a card from another tool's log or scenario file.")
@click.argument("file", type=PATH)
@click.option(
    "--slice", "slices", metavar="FIELD", multiple=True, help="A field that makes the slice. Repeat for each."
)
@click.option("--family", metavar="FIELD", help="A field that parts the prompts into families.")
@click.option(
    "--only",
    metavar="FIELD=VALUE",
    multiple=True,
    help="Take only these samples: one provider or filter, say.",
)
@click.option(
    "-o",
    "--out",
    type=PATH,
    metavar="DIR",
    default=".",
    help="The folder to write.  [default: the current one]",
)
@click.option("--force", is_flag=True, help="Replace the files if they exist.")
def command(
    file: Path, slices: tuple[str, ...], family: str | None, only: tuple[str, ...], out: Path, force: bool
) -> None:
    """Turn FILE into tables and a card.

    FILE is an Inspect AI log, the samples of lm-evaluation-harness, promptfoo's results, a FAIRBench
    scenario file, or the CSV file of SynthBias. Without --slice, the fields of a log that could make the
    slice are listed.
    """
    from fairness_card.cli.output import complain, printable
    from fairness_card.cli.writing import report_written
    from fairness_card.files import CARD
    from fairness_card.interop.importing import import_file
    from fairness_card.interop.log import LogError
    from fairness_card.interop.log_tables import ImportChoice

    conditions = dict(condition.partition("=")[::2] for condition in only)
    if not all(name and value for name, value in conditions.items()) or len(conditions) < len(only):
        raise click.UsageError("write --only FIELD=VALUE, and name each field once")
    fields = tuple(name.strip() for given in slices for name in given.split(",") if name.strip())
    try:
        imported = import_file(file, out, ImportChoice(fields, family, conditions), force=force)
    except LogError as error:
        complain(error)
        raise SystemExit(1) from error
    for line in imported.summary:
        click.echo(printable(line))
    card = shlex.quote(str(out / CARD))
    steps = [f"replace each TODO that `fairness-card validate {card}` lists"]
    steps += [f"after a change to a rule or a claim: fairness-card derive {card} --write"]
    if imported.is_planned:
        steps = ["read the plan, and fill in its declared gaps", "run it: see `fairness-card run --help`"]
    report_written(", ".join(map(str, imported.files)), imported.notes, steps)
