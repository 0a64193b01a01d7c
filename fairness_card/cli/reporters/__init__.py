"""Results as text, JSON, Markdown, GitHub annotations and SARIF."""

from collections.abc import Sequence

import click

from fairness_card.checks.report import Report
from fairness_card.cli.output import echo_json
from fairness_card.cli.reporters.ci import github_lines, sarif_log
from fairness_card.cli.reporters.text import text_lines

JSON_VERSION = 1


def print_reports(reports: Sequence[Report], form: str) -> None:
    if form == "json":
        echo_json({"version": JSON_VERSION, "cards": [report.model_dump(mode="json") for report in reports]})
    elif form == "sarif":
        echo_json(sarif_log(reports))
    elif reports:
        lines = github_lines if form == "github" else text_lines
        click.echo("\n\n".join("\n".join(lines(report)) for report in reports))
