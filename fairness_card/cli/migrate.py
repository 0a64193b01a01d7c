import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from fairness_card.cli.options import PATH, PROFILE
from fairness_card.cli.writing import errors_reported, from_table, given_table, report_written

if TYPE_CHECKING:
    from fairness_card.card.parse import Document


@click.command("migrate", short_help="Bring a draft or an older card up to the latest format.")
@click.argument("card", type=PATH)
@click.option("-o", "--out", type=PATH, metavar="FILE", help="Write to FILE, not to standard output.")
@click.option(
    "--profile",
    type=PROFILE,
    default="academic-audit",
    show_default=True,
    help="For a draft, the new card's profile.",
)
@click.option(
    "--root", type=PATH, metavar="DIR", help="Allow tables anywhere in DIR, not only in the card's folder."
)
@from_table("Match a results table to the draft's design and metrics.")
def command(
    card: Path, out: Path | None, profile: str, root: Path | None, force: bool, **source: Any
) -> None:
    """Write CARD in the latest format. Every value and comment is kept.

    For a card or a claims file of an earlier version, it says whether any score would change. In a draft,
    what is new is a TODO, and the numbers of example_result become claims.
    """
    from fairness_card.authoring.migrate import migrated
    from fairness_card.authoring.outline import write_card
    from fairness_card.card.format import is_draft
    from fairness_card.card.parse import load_document
    from fairness_card.findings import ProblemError

    table, document = given_table(out, **source), load_document(card)
    with errors_reported(document):
        if error := next((problem for problem in document.problems if problem.is_error), None):
            raise ProblemError(error)
        if not is_draft(document.data):
            if table:
                raise click.UsageError(f"{card} is no draft, and names its own tables; leave out --data")
            _raise_version(document, out, root, force)
            return
        outline, text = migrated(document, profile, out or card, table)
    if out:
        write_card(out, text, outline.data["modality"], profile, force=force)
    else:
        click.echo(text.encode(), nl=False)
    steps = [
        "replace each TODO" + ("" if table else "; `migrate --data TABLE` would fill in the table's entry"),
        f"fairness-card validate {shlex.quote(str(out or 'CARD'))}",
        "look into any mismatch before `derive --write` replaces a number that you have published",
    ]
    report_written(str(out or "the card to standard output"), outline.notes, steps, err=out is None)


def _raise_version(document: "Document", out: Path | None, root: Path | None, force: bool) -> None:
    from fairness_card.authoring.raise_version import raised
    from fairness_card.card.format import is_claims_file
    from fairness_card.files import Access, write_whole

    new, notes = raised(document, Access(document.path.parent, root))
    if out:
        write_whole(out, new.text.encode(), overwrite=force)
    else:
        click.echo(new.text.encode(), nl=False)
    is_moved = out and out.parent.resolve() != document.path.parent.resolve()
    steps = ["keep it beside its tables, since their paths start from the card"] if is_moved else []
    check = "derive" if is_claims_file(new.data) else "validate"
    steps.append(f"fairness-card {check} {shlex.quote(str(out or 'CARD'))}")
    report_written(
        str(out or "the card to standard output"), notes, steps, err=out is None, lead="What changes:"
    )
