"""What the card leaves out, what the validator found, and the tables that it read."""

import os
from collections import Counter
from collections.abc import Iterator

from fairness_card.checks.audit import Audit
from fairness_card.checks.report import Report, TableSummary
from fairness_card.derivation.shortfall import lacking_words
from fairness_card.findings import Finding
from fairness_card.findings.wording import counted
from fairness_card.rendering.blocks import (
    Badge,
    Block,
    Code,
    Fields,
    Inline,
    Item,
    Items,
    Note,
    Paragraph,
    Section,
)
from fairness_card.rendering.parts.disclosures import gap_line, place_words


def without_folder(text: str, audit: Audit) -> str:
    """A page is published, so it names files from the card's folder and not from the author's disk."""
    folder = audit.document.path.parent
    if folder == folder.parent:
        return text
    return text.replace(f"{folder}{os.sep}", "")


def gaps(report: Report) -> Iterator[Block]:
    fields = [
        ([place_words(gap.pointer)], Item(gap_line(gap.kind, gap.reason, gap.surrogate)))
        for gap in report.gaps
    ]
    body = Fields(fields) if fields else Paragraph(["The card declares none."], quiet=True)
    yield Section(["Declared gaps"], [body], "gaps", "gaps")


def findings(audit: Audit, report: Report) -> Iterator[Block]:
    if report.findings:
        ordered = sorted(report.findings, key=lambda finding: finding.severity != "error")
        yield Section(["Findings"], [Items([_finding(f, audit) for f in ordered])], "findings", "findings")


def _finding(finding: Finding, audit: Audit) -> Item:
    place = f"{finding.file}, line {finding.line}, rule {finding.rule}"
    notes = [*filter(None, [finding.detail]), f"hint: {finding.hint}", place]
    return Item(
        [
            Badge(finding.severity, "bad" if finding.severity == "error" else "unsure"),
            f" {without_folder(finding.message, audit)}",
            *(Note(without_folder(note, audit)) for note in notes),
        ]
    )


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
