"""The top of the page, and the sections on declared gaps, findings and tables."""

import os
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from fairness_card.analysis.report_models import Analysis
from fairness_card.audit import Audit
from fairness_card.card.format import is_draft
from fairness_card.evidence.scorer_errors import CHECK_HEADERS, check_tables
from fairness_card.evidence.shortfall import lacking_words
from fairness_card.findings import Finding
from fairness_card.findings.wording import counted, listing
from fairness_card.rendering.blocks import (
    Badge,
    Block,
    Box,
    Code,
    Counters,
    Fields,
    Inline,
    Item,
    Items,
    Jump,
    Line,
    Note,
    Paragraph,
    Section,
    Strong,
    TableBlock,
    Tone,
)
from fairness_card.rendering.formatting import flat
from fairness_card.rendering.parts.disclosures import gap_line, pointer_words
from fairness_card.report import Report, TableSummary, outcome_words

_LEVELS = {
    "declared": "no number was confirmed",
    "partly-derived": "not every result was confirmed",
    "re-derived": "every result follows from the tables",
    "re-scored": "every result follows from the raw outputs",
}
_CAVEAT = (
    "A Fairness Card shows how an audit was done, and whether its numbers follow from its tables. "
    "It does not show that the system is fair."
)


def card_subject(audit: Audit) -> str:
    return _text(audit.card.get("system", "name")).strip() or audit.document.path.name


def byline(audit: Audit) -> Line:
    card = audit.card
    authors = [_text(card.get(*at, "name")) for at in card.items("authors")]
    facts = [
        ("Version: {}", _text(card.get("system", "version"))),
        ("{}", _text(card.get("modality"))),
        ("{}", _text(card.get("system", "surface")).replace("-", " ")),
        ("evaluated {}", _text(card.get("evaluation_date"))),
        ("card by {}", listing(filter(None, authors))),
    ]
    return [" · ".join(form.format(fact) for form, fact in facts if fact)]


def notices(audit: Audit, report: Report) -> Iterator[Block]:
    errors = [finding for finding in report.findings if finding.severity == "error"]
    if errors:
        first = without_folder(errors[0].message, audit)
        count = f" {counted(len(errors), 'error')}{', the first' if errors[1:] else ''}: {first}. "
        yield notice("bad", "This card fails validation.", count, Jump("See the findings.", "findings"))
    yield from made_up_notice(audit)
    if audit.card.planned:
        yield notice("plain", "This audit is planned.", " The card states its protocol ahead of the results.")
    if audit.design.is_observed:
        words = " Groups may have asked for different things, so a gap may not be the model's doing."
        yield notice("unsure", "The prompts were observed, not designed.", words)
    if is_draft(audit.document.data):
        words = " None of its numbers or verdicts was checked against a table."
        yield notice("unsure", "This card is in the draft format.", words)
    for table in report.tables:
        if table.missing_outputs:
            words = f" The table {table.name} has {lacking_words(Counter(table.missing_outputs))}."
            yield notice("unsure", "The data are incomplete.", words)


def made_up_notice(audit: Audit) -> Iterator[Block]:
    if audit.card.is_made_up:
        yield notice("unsure", "The data in this card are made up.", f" {flat(audit.card.get('made_up'))}")


def cautions(audit: Audit, report: Report) -> list[str]:
    return [
        *([] if report.valid else ["the card fails validation"]),
        *(["the data of the card are made up"] if audit.card.is_made_up else []),
    ]


def tally(report: Analysis) -> Iterator[Block]:
    counts: list[tuple[Inline, str]] = []
    decided = [row for row in report.verdicts if row.derived]
    if decided:
        flagged = sum(row.derived == "flagged" for row in decided)
        matching = sum(row.status == "match" for row in report.verdicts)
        words = f"{matching:,} of {counted(len(report.verdicts), 'verdict')} match"
        if unsure := sum(row.support == "inconclusive" for row in report.verdicts):
            words += f"; {unsure:,} inconclusive"
        counts.append((Jump(f"{flagged:,} of {len(decided):,} flagged", "verdicts"), words))
    stated = Counter(row.status for row in report.claims if row.status)
    if stated:
        others = [f"{n:,} {status}" for status, n in stated.items() if status != "match"]
        headline = f"{stated['match']:,} of {counted(stated.total(), 'number')} match"
        counts.append((Jump(headline, "numbers"), ", ".join(others) or "each was derived from a table"))
    kinds = Counter(gap.kind.replace("_", " ") for gap in report.gaps)
    words = ", ".join(f"{n:,} {kind}" for kind, n in kinds.items()) or "the card lists none"
    counts.append((Jump(counted(len(report.gaps), "declared gap"), "gaps"), words))
    counts.append((f"Evidence: {report.evidence}", _LEVELS[report.evidence]))
    yield Counters(counts)
    warnings = sum(finding.severity == "warning" for finding in report.findings)
    checked: Line = []
    if report.valid and warnings:
        checked = [" Validation found no errors and ", Jump(counted(warnings, "warning"), "findings"), "."]
    elif report.valid:
        checked = [" Validation found no errors."]
    yield Paragraph([_CAVEAT, *checked], quiet=True)
    if outcomes := outcome_words(report.tables):
        yield Paragraph([f"Requests without a whole answer: {'; '.join(outcomes)}."], quiet=True)


def notice(tone: Tone, headline: str, *line: Inline) -> Block:
    return Box("notice", [Paragraph([Strong(headline), *line])], tone)


def _text(value: Any) -> str:
    return str(value) if isinstance(value, str) else ""


def without_folder(text: str, audit: Audit) -> str:
    """A page is published, so it names files from the card's folder and not from the author's disk."""
    folder = audit.document.path.parent
    if folder == folder.parent:
        return text
    return text.replace(f"{folder}{os.sep}", "")


def gaps(report: Report) -> Iterator[Block]:
    fields = [
        ([pointer_words(gap.pointer)], Item(gap_line(gap.kind, gap.reason, gap.surrogate)))
        for gap in report.gaps
    ]
    body = Fields(fields) if fields else Paragraph(["The card declares none."], quiet=True)
    yield Section(["Declared gaps"], [body], "gaps", "gaps")


def findings(audit: Audit, report: Report) -> Iterator[Block]:
    if report.findings:
        ordered = sorted(report.findings, key=lambda finding: finding.severity != "error")
        yield Section(["Findings"], [Items([_finding(f, audit) for f in ordered])], "findings", "findings")


def _finding(finding: Finding, audit: Audit) -> Item:
    place = f"page {finding.page}" if finding.page else f"line {finding.line}"
    file = (
        os.path.relpath(finding.file, audit.document.path.parent)
        if Path(finding.file).is_absolute()
        else finding.file
    )
    location = f"{file}, {place}, rule {finding.rule}"
    notes = [*filter(None, [finding.detail]), f"hint: {finding.hint}", location]
    return Item(
        [
            Badge(finding.severity, "bad" if finding.severity == "error" else "unsure"),
            f" {without_folder(finding.message, audit)}",
            *(Note(without_folder(note, audit)) for note in notes),
        ]
    )


def scorer_checks(report: Report) -> Iterator[Block]:
    blocks: list[Block] = []
    for title, rows in check_tables(report.scorer_checks):
        body: list[list[Line]] = [[[cell] for cell in row] for row in rows]
        grid = TableBlock([[header] for header in CHECK_HEADERS], body, title, labels=1, kind="grid")
        blocks += [Paragraph([f"The signal {title}:"]), grid]
    if blocks:
        yield Section(["The scorer against people"], blocks, "scorer", "scorer-checks")


def tables(audit: Audit, report: Report) -> Iterator[Block]:
    read = {table.name: table for table in report.tables}
    fields = []
    for name, entry in audit.card.tables.items():
        line: list[Inline] = ["Could not be read."]
        if name in read:
            line = _contents(read[name], entry.view.incomplete if entry.view else None)
        elif entry.view and entry.view.withheld:
            line = ["Withheld."]
        elif audit.card.planned:
            line = ["Not made yet."]
        fields.append(([Code(name)], Item(line)))
    if fields:
        yield Section(["Tables read"], [Fields(fields)], "read", "tables")


def _contents(table: TableSummary, incomplete: str | None) -> list[Inline]:
    words = counted(table.outputs, "output")
    if table.grain and table.design_cells_expected is not None:
        words += f" in {table.design_cells:,} of {table.design_cells_expected:,} design cells"
        words += f" ({' × '.join(table.grain)})"
    if not table.missing_outputs:
        return [words]
    return [words, Note(f"{lacking_words(Counter(table.missing_outputs))}. {incomplete or ''}", warns=True)]
