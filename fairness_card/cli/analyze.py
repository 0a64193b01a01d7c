from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click

from fairness_card.cli.options import PATH, F, output_format, table_access
from fairness_card.cli.output import echo_json, printable, styled


def statistics_options(command: F) -> F:
    level = click.option("--level", type=float, default=0.95, show_default=True, help="The confidence level.")
    cluster = click.option(
        "--cluster",
        metavar="COLUMNS",
        multiple=True,
        help="Which outputs belong together. The default is the prompt; none assumes independence.",
    )
    return level(cluster(command))


def echo_blocks(blocks: Sequence[Sequence[str]]) -> None:
    for heading, *lines in blocks:
        click.echo("\n".join([styled(heading, bold=True), *map(printable, lines), ""]))


@click.command("analyze", short_help="Show intervals, and which protocol choices change each verdict.")
@click.argument("file", type=PATH)
@statistics_options
@output_format("text", "json")
@table_access
def command(file: Path, form: str, **options: Any) -> None:
    """Say how much the numbers and verdicts of FILE, a card or a claims file, can bear.

    For a card that has not been run yet, say what its sample will be able to show. The exit code is 1 if
    FILE has errors, whatever the verdicts are.
    """
    from fairness_card.analysis.analysis_text import analysis_blocks, summary
    from fairness_card.analysis.analyze import analyze
    from fairness_card.cli.reporters import JSON_VERSION
    from fairness_card.cli.reporters.text import finding_lines

    analysis = analyze(file, **options)
    if form == "json":
        echo_json({"version": JSON_VERSION, "cards": [analysis.model_dump(mode="json")]})
    else:
        echo_blocks(analysis_blocks(analysis))
        if findings := [line for finding in analysis.findings for line in finding_lines(finding)]:
            click.echo("\n".join([*findings, ""]))
        click.echo(styled(summary(analysis), bold=True))
    raise SystemExit(0 if analysis.valid else 1)
