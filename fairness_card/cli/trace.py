import shlex
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import click

from fairness_card.cli.options import PATH, output_format, sheet_option, table_access
from fairness_card.cli.output import cut, echo_json, printable, styled
from fairness_card.cli.writing import errors_reported

if TYPE_CHECKING:
    from fairness_card.tracing.trace import Remark, Trace


@click.command("trace", short_help="Check a paper's numbers against its data, without a card.")
@click.argument("paper", type=PATH)
@click.argument("more", type=PATH, nargs=-1, metavar="")
@click.option(
    "--data",
    type=PATH,
    metavar="TABLE…",
    multiple=True,
    help="The files of results behind the paper's numbers.",
)
@sheet_option
@click.option(
    "--card", type=PATH, metavar="CARD", help="In place of --data: use this card's tables and metrics."
)
@click.option("-o", "--out", type=PATH, metavar="FILE", help="Write the claims to FILE, for `derive`.")
@click.option("--force", is_flag=True, help="Replace FILE if it exists.")
@output_format("text", "json", "github", "sarif")
@table_access
def command(
    paper: Path,
    more: tuple[Path, ...],
    data: tuple[Path, ...],
    sheet: str | None,
    card: Path | None,
    out: Path | None,
    force: bool,
    form: str,
    root: Path | None,
    fetch: bool,
) -> None:
    """Work out which quantity each table of PAPER shows, and check its cells.

    PAPER is LaTeX, Markdown, HTML, a notebook, a table file, plain text or a PDF. A claim is proposed only
    where more cells agree than chance explains, and the cells that then disagree are errors.
    """
    from fairness_card.card.parse import Document, load_document
    from fairness_card.files import write_whole
    from fairness_card.tracing.data import from_card, from_files
    from fairness_card.tracing.trace import trace

    if bool(data) == bool(card) or (card and (more or sheet)):
        raise click.UsageError("give the paper's tables with --data, or a card with --card")
    _check_output(out, [paper, *data, *more, *filter(None, [card])], force=force)
    with errors_reported(load_document(card) if card else Document(data[0]), form):
        source = from_card(card, root, fetch) if card else from_files([*data, *more], sheet)
    with errors_reported(Document(paper), form):
        found = trace(paper, source, out or paper, root)
    if out:
        write_whole(out, found.text.encode(), overwrite=force)
    _print(found, paper, out, form)
    raise SystemExit(0 if found.report.valid else 1)


def _check_output(out: Path | None, inputs: Sequence[Path], *, force: bool) -> None:
    """Before the search, so that none is made in vain."""
    from fairness_card.findings import CannotRunError

    if out and out.exists() and any(each.exists() and out.samefile(each) for each in inputs):
        raise CannotRunError(f"{out} is one of the files that are read; choose another name")
    if out and out.suffix.lower() not in (".yaml", ".yml"):
        raise CannotRunError(f"the claims are written as YAML, with comments; name the file {out.stem}.yaml")
    if out and out.exists() and not force:
        raise CannotRunError(f"{out} exists already; choose another name, or add --force to replace it")


def _print(found: "Trace", paper: Path, out: Path | None, form: str) -> None:
    from fairness_card.cli.print_report import JSON_VERSION, github_lines, print_reports, text_lines

    report = found.report
    if form == "json":
        remarks = {
            key: [each.model_dump() for each in getattr(found, key)] for key in ("to_confirm", "untraced")
        }
        echo_json(
            {
                "version": JSON_VERSION,
                "cards": [report.model_dump(mode="json")],
                **remarks,
                "notes": found.notes,
            }
        )
    elif form == "sarif":
        print_reports([report], form)
    else:
        *lines, _ = (github_lines if form == "github" else text_lines)(report)
        click.echo("\n".join([*lines, *_remark_lines(found), *_closing_lines(found, paper, out)]))


def _remark_lines(found: "Trace") -> Iterator[str]:
    from fairness_card.documents.model import Place

    def line(remark: "Remark") -> str:
        return f"  {Place(remark.file, remark.line, remark.page)}: {remark.text}"

    for heading, lines in (
        ("To confirm, since one number may agree by chance:", [*map(line, found.to_confirm)]),
        ("Not traced, and so not checked:", [*map(line, found.untraced)]),
        ("Notes:", [f"  {note}" for note in found.notes]),
    ):
        yield from [styled(heading, bold=True), *map(printable, cut(lines)), ""] if lines else []


def _closing_lines(found: "Trace", paper: Path, out: Path | None) -> Iterator[str]:
    from fairness_card.findings.wording import counted

    claims, report = found.report.claims, found.report
    matching, wrong = (sum(row.status == status for row in claims) for status in ("match", "mismatch"))
    errors = sum(f.severity == "error" and f.rule != "claim-mismatch" for f in report.findings)
    parts = [
        f"{matching:,} of {counted(len(claims), 'traced number')} match"
        if claims
        else "no number was checked"
    ]
    parts += [f"{wrong:,} {'disagree' if wrong > 1 else 'disagrees'}"] * bool(wrong)
    parts += [counted(errors, "other error")] * bool(errors)
    parts += [f"{len(report.unchecked):,} more in the same tables unchecked"] * bool(report.unchecked)
    yield styled(f"{paper}: {'; '.join(parts)}.", bold=True)
    if out:
        again = ["fairness-card", "derive", str(out), *(["--root", str(found.root)] if found.root else [])]
        yield printable(f"Wrote {out}. Read its claims, add your own, and run: {shlex.join(again)}")
