from pathlib import Path

import click

from fairness_card.cli.options import PATH, table_access
from fairness_card.cli.output import tell


@click.command("export", short_help="Put a card into a Hugging Face model card or a CycloneDX file.")
@click.argument("card", type=PATH)
@click.option(
    "--format",
    "--to",
    "to",
    type=click.Choice(["huggingface", "cyclonedx"]),
    required=True,
    help="The format.",
)
@click.option("-o", "--out", type=PATH, metavar="FILE", help="Write to FILE, not to standard output.")
@click.option(
    "--force",
    is_flag=True,
    help="Export a card that fails validation, marked so; replace a FILE that is no earlier export.",
)
@table_access
def command(card: Path, to: str, out: Path | None, force: bool, root: Path | None, fetch: bool) -> None:
    """Export CARD with the numbers that its tables give, and their intervals.

    In a model card that exists, only one result under model-index and one marked section change.
    The exit code is 1 for a card that fails validation, with or without --force.
    """
    from fairness_card.interop.export import exported, save_export
    from fairness_card.interop.figures import CheckedCard

    checked = CheckedCard(card, root, fetch)
    if refusal := checked.refusal(force=force):
        tell(refusal)
        raise SystemExit(1)
    if out is None:
        click.echo(exported(checked, to, None).encode(), nl=False)
    else:
        _, has_changed = save_export(checked, to, out, force=force)
        tell(f"wrote {out}" if has_changed else f"{out} is up to date")
    if checked.errors:
        tell(f"{checked.failure}, and the export says so; see `fairness-card validate {card}`")
        raise SystemExit(1)
