import json
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from fairness_card.cli.options import PATH
from fairness_card.cli.running import external_option, finish, judge_options, reporting_errors, show_progress

if TYPE_CHECKING:
    from fairness_card.runner.requests import Workload


def _part(_: click.Context, __: click.Parameter, values: tuple[str, ...]) -> dict[str, list[str]]:
    """After a comma, a label alone belongs to the column before it."""
    part: dict[str, list[str]] = {}
    for value in values:
        if "=" not in value.partition(",")[0]:
            raise click.BadParameter("write it as COLUMN=LABEL, such as family=story")
        column = ""
        for item in value.split(","):
            column, label = item.split("=", 1) if "=" in item else (column, item)
            part.setdefault(column.strip(), []).append(label.strip())
    return part


@click.command("run", short_help="Run a card on a model, and write the finished card.")
@click.argument("card", type=PATH)
@click.option(
    "--model",
    multiple=True,
    metavar="BACKEND:NAME",
    help="BACKEND is hf, openai, anthropic, diffusers, command or files. "
    "For several outputs, one KIND=BACKEND:NAME for each.",
)
@click.option("-o", "--out", type=PATH, metavar="DIR", help="The run's folder. The same command resumes it.")
@click.option(
    "--dry-run", is_flag=True, help="Print the requests as JSON Lines and sum up their cost; send none."
)
@click.option(
    "--only", multiple=True, callback=_part, metavar="COLUMN=LABEL,…", help="Run a part of the design."
)
@click.option("--shard", metavar="I/N", help="Run the Ith of N shares, from 1/N to N/N; `score` merges them.")
@click.option("--scheduler", metavar="ADDRESS", help="Generate and score on this Dask scheduler's workers.")
@click.option("--omit", multiple=True, metavar="SETTING", help="Run without a setting; the card will say so.")
@click.option(
    "--system-name", metavar="NAME", help="What the card calls the system, if not the model's name."
)
@click.option("--system-version", metavar="VERSION", help="Its version, where the back end cannot tell.")
@external_option
@judge_options
@click.option("--base-url", metavar="URL", help="openai, anthropic: the server, if not the provider's own.")
@click.option(
    "--concurrency", type=int, metavar="N", help="Requests in flight: 8 for an API, 1 for a command."
)
@click.option("--retries", type=int, metavar="N", help="openai, anthropic: more tries for a request (6).")
@click.option("--timeout", type=float, metavar="SECONDS", help="How long one answer may take (600).")
@click.option("--batch-size", type=int, metavar="N", help="hf: the most requests generated together (64).")
@click.option(
    "--device",
    metavar="DEVICE",
    help="hf, diffusers: cpu, cuda, cuda:1 or mps; a GPU if there is one, and for hf all.",
)
@click.option(
    "--dtype", type=click.Choice(["float32", "bfloat16", "float16"]), help="hf, diffusers: float32 on a CPU."
)
@click.option("--revision", metavar="REVISION", help="hf, diffusers: a branch, tag or commit of the model.")
@click.option("--root", type=PATH, metavar="DIR", help="Allow a prompt file and inputs anywhere in DIR.")
def command(card: Path, model: tuple[str, ...], out: Path | None, dry_run: bool, **options: Any) -> None:
    """Send the card's requests to a model, score the answers, and write the tables and the finished card.

    CARD is not changed. Keys come from OPENAI_API_KEY and ANTHROPIC_API_KEY, and are never written.
    """
    from fairness_card.runner import run as running

    options["omit"] = [name.strip() for value in options["omit"] for name in value.split(",")]
    if dry_run:
        with reporting_errors(to_errors=True):
            workload = running.dry_run(card, *(options[key] for key in ("only", "shard", "omit", "root")))
            _print(workload, options["judge_max_tokens"])
        return
    if not model or out is None:
        raise click.UsageError("give --model BACKEND:NAME and --out DIR, or --dry-run")
    with show_progress() as progress:
        result = running.run(card, model=model, out=out, progress=progress, **options)
    finish(result)


def _print(workload: "Workload", judge_limit: int | None) -> None:
    from fairness_card.runner.cost import Cost

    cost = Cost(workload.protocol.signals, judge_limit)
    for request in workload.requests():
        cost.add(request)
        sys.stdout.write(json.dumps(request.record()) + "\n")
    sys.stdout.flush()
    click.echo("\n".join(cost.lines()), err=True)  # so that the output stays JSON Lines
