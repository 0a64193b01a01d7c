import shlex
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from fairness_card.cli.options import MODALITY, PATH, PROFILE
from fairness_card.cli.writing import column_roles, errors_reported, from_table, report_written, signal_option

if TYPE_CHECKING:
    from fairness_card.authoring.swaps import Pair

_PAIRS_SHOWN = 20


@click.command("init", short_help="Start a card: blank, or from results, a suite or your own prompts.")
@click.argument("card", type=PATH, default="card.yaml")
@click.option("--modality", type=MODALITY, help="What the system produces.  [default: text]")
@click.option("--profile", type=PROFILE, help="A study, or a product in service.  [default: academic-audit]")
@click.option("--suite", metavar="NAME", help="Copy a planned card that is ready to run.")
@click.option(
    "--prompts", type=PATH, metavar="FILE", help="Plan an audit of the prompts in a table or .txt file."
)
@click.option(
    "--swap",
    metavar="LIST",
    help="Make minimal pairs of them. LIST is gender, names, religion, age, or a CSV file of your own words.",
)
@signal_option
@from_table(
    "Propose the table entry, slices, metrics and claims from a results table.",
    "; for --prompts, prompt or slice",
)
def command(card: Path, columns: tuple[str, ...], **options: Any) -> None:
    """Write CARD (by default card.yaml) with a comment on each field to fill in.

    The schema is written beside it, so that an editor with YAML support completes keys offline.
    """
    from fairness_card.authoring.init import init
    from fairness_card.card.parse import Document

    with errors_reported(Document(options["data"] or options["prompts"] or card)):
        result = init(card, columns=column_roles(columns), **options)
    name = shlex.quote(str(card))
    steps = [
        "replace each TODO, except the results and totals that the next step fills in",
        f"fairness-card derive {name} --write --pin",
        f"fairness-card validate {name}",
    ]
    if options["suite"] or options["prompts"]:
        steps = [
            f"read the plan; fill in the declared gaps and TODOs that `fairness-card validate {name}` lists",
            f"fairness-card run {name} --model BACKEND:NAME --out run/",
        ]
    if result.pairs:
        after = f"after correcting one in {card.stem}.prompts.jsonl: fairness-card derive {name} --pin"
        steps.insert(0, f"read the pairs; {after}")
    report_written(str(card), result.notes, steps, shown=list(_pair_lines(result.pairs)))


def _pair_lines(pairs: Sequence["Pair"]) -> Iterator[str]:
    """Shows every pair that is in doubt, and the first of the others."""
    shown = [pair for number, pair in enumerate(pairs) if pair.doubts or number < _PAIRS_SHOWN]
    for pair in shown:
        yield f"line {pair.line}" + (f"  (check: {'; '.join(pair.doubts)})" if pair.doubts else "")
        width = max(map(len, pair.prompts))
        yield from (f"  {group:{width}}  {' '.join(text.split())}" for group, text in pair.prompts.items())
    if more := len(pairs) - len(shown):
        yield f"and {more:,} more, in the prompt file"
