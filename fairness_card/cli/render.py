from pathlib import Path

import click

from fairness_card.cli.options import PATH, table_access
from fairness_card.cli.output import tell


@click.command("render", short_help="Write a card as HTML, Markdown or LaTeX.")
@click.argument("card", type=PATH)
@click.option(
    "--format",
    "--to",
    "to",
    type=click.Choice(["html", "markdown", "latex"]),
    help="The format. By default that of FILE's suffix, or html.",
)
@click.option("-o", "--out", type=PATH, metavar="FILE", help="Write to FILE, not to standard output.")
@click.option("--check", is_flag=True, help="Write nothing, and fail if FILE is out of date.")
@click.option("--force", is_flag=True, help="Replace FILE even if it is not an earlier rendering.")
@click.option(
    "--outputs", is_flag=True, help="Link each number to a few of its outputs, which publishes them."
)
@table_access
def command(
    card: Path,
    to: str | None,
    out: Path | None,
    check: bool,
    force: bool,
    outputs: bool,
    root: Path | None,
    fetch: bool,
) -> None:
    """Write CARD as a page: its checked verdicts and numbers, its declared gaps and its disclosures.

    A card that fails validation is written too. It says so at the top, and the exit code is 1.
    """
    from fairness_card.findings.wording import counted
    from fairness_card.rendering.render import format_of_file, is_current, rendered, save_page

    if check and out is None:
        raise click.UsageError("--check needs the file to check, as -o FILE")
    text, report = rendered(
        card,
        to or format_of_file(out, cure="choose a format with --format"),
        None,
        root,
        fetch,
        outputs=outputs,
    )
    is_stale = False
    if out is None:
        click.echo(text.encode(), nl=False)
    elif not check:
        save_page(text, out, [card], "render", force=force)
        tell(f"wrote {out}")
    elif is_stale := not is_current(text, out):
        tell(f"{out} is {'out of date' if out.exists() else 'missing'}; render it without --check")
    else:
        tell(f"{out} is up to date")
    if not report.valid:
        errors = counted(sum(finding.severity == "error" for finding in report.findings), "error")
        tell(f"{card} has {errors}, and its page says so; see `fairness-card validate {card}`")
    raise SystemExit(1 if is_stale or not report.valid else 0)
