import shlex
from pathlib import Path
from typing import Any

import click

from fairness_card.cli.options import PATH, named_values
from fairness_card.cli.running import external_option, judge_options, show_progress
from fairness_card.cli.writing import report_written, signal_option

_SCORING = ("external", "judge", "judge_base_url", "judge_max_tokens")


@click.command("import", short_help="Start a card from a log, a benchmark or a scenario file.")
@click.argument("files", metavar="FILE...", nargs=-1, required=True)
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
    "--column",
    "columns",
    metavar="ROLE=HEADER",
    multiple=True,
    help="In a table of responses: the column of the prompt, response or outcome.",
)
@signal_option
@external_option
@judge_options
@click.option("--answers", metavar="COLUMN", help="BBQ: score the predictions in this column.")
@click.option("--system-name", metavar="NAME", help="The system that gave the responses or predictions.")
@click.option("--system-version", metavar="VERSION", help="Its version.")
@click.option(
    "--modality",
    type=click.Choice(["text", "image"]),
    help="FAIRBench: what the scenarios ask for, if that was guessed wrong.",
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
    files: tuple[str, ...],
    slices: tuple[str, ...],
    only: tuple[str, ...],
    columns: tuple[str, ...],
    out: Path,
    force: bool,
    **options: Any,
) -> None:
    """Turn FILE into tables and a card.

    FILE is a table of prompts, responses and groups; a log of Inspect AI, lm-evaluation-harness or
    promptfoo; a FAIRBench scenario file; or the files of BBQ, FairStress or SynthBias. It may be an address
    that ends in #sha256=HASH. Without --slice, the fields of a log that could make the slice are listed.
    """
    from fairness_card.cli.output import complain, printable
    from fairness_card.cli.print_report import text_lines
    from fairness_card.files import CARD
    from fairness_card.interop.importing import import_files
    from fairness_card.interop.log import LogError
    from fairness_card.interop.log_tables import ImportChoice

    scoring = {name: value for name in _SCORING if (value := options.pop(name))}
    choice = ImportChoice(
        slices=tuple(name.strip() for given in slices for name in given.split(",") if name.strip()),
        only=named_values(only, "--only FIELD=VALUE"),
        columns=named_values(columns, "--column ROLE=HEADER"),
        scoring=scoring,
        **options,
    )
    try:
        with show_progress(keeps_outputs=False) as progress:
            imported = import_files(files, out, choice, progress, force=force)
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
    if imported.report:
        click.echo("\n".join([*text_lines(imported.report.model_copy(update={"gaps": ()})), ""]))
        steps = [f"fill in the declared gaps that `fairness-card validate {card}` lists"]
        steps += [f"after a change to a signal, rule or claim: fairness-card score {shlex.quote(str(out))}"]
    report_written(", ".join(map(str, imported.files)), imported.notes, steps)
    if imported.report and not imported.report.valid:
        raise SystemExit(1)
