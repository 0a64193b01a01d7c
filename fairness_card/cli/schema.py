import click

from fairness_card.cli.options import MODALITY, PROFILE
from fairness_card.cli.output import echo_json


@click.command("schema", short_help="Print a self-contained JSON Schema.")
@click.option(
    "--modality", type=MODALITY, default="text", show_default=True, help="What the system produces."
)
@click.option(
    "--profile",
    type=PROFILE,
    default="academic-audit",
    show_default=True,
    help="A study, or a product in service.",
)
@click.option(
    "--version", metavar="VERSION", help="The card format's version, such as 1.0. By default, the latest."
)
def command(modality: str, profile: str, version: str | None) -> None:
    """Print the JSON Schema of one modality and profile as one file, for an editor or another validator."""
    from fairness_card import schema

    echo_json(schema(modality, profile, version))
