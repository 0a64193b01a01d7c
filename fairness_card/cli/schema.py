import click

from fairness_card.cli.output import echo_json


@click.command("schema", short_help="Print a self-contained JSON Schema.")
@click.option(
    "--modality", default="text", show_default=True, help="text, image, audio, video or multimodal."
)
@click.option(
    "--profile", default="academic-audit", show_default=True, help="academic-audit or served-system."
)
def command(modality: str, profile: str) -> None:
    """Print the JSON Schema of one modality and profile as one file, for an editor or another validator."""
    from fairness_card import schema

    echo_json(schema(modality, profile))
