"""Runs the command line in this process."""

import json

from click.testing import CliRunner

from fairness_card.cli import main


def run(*arguments, **options):
    return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False, **options)


def report(*arguments):
    """The exit code, and the JSON report of the one card."""
    result = run(*arguments, "--format", "json")
    (card,) = json.loads(result.stdout)["cards"]
    return result.exit_code, card
