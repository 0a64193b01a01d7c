"""Prints a report as text, JSON, GitHub annotations or SARIF."""

from collections import Counter
from collections.abc import Iterator, Sequence
from fractions import Fraction
from importlib.metadata import version
from itertools import groupby
from pathlib import Path
from typing import Any
from urllib.parse import quote

import click

from fairness_card.claims.results import ROUNDED_Z, SIMULATED
from fairness_card.cli.output import aligned, echo_json, printable, styled
from fairness_card.evidence.scorer_errors import CHECK_HEADERS, check_tables
from fairness_card.evidence.shortfall import lacking_words
from fairness_card.files import digest
from fairness_card.findings import Finding, catalogue, place_of
from fairness_card.findings.wording import counted
from fairness_card.measures.value import brief
from fairness_card.report import (
    ClaimResult,
    Record,
    Report,
    TableSummary,
    VerdictResult,
    outcome_words,
    summary,
)

JSON_VERSION = 1
_SARIF_SCHEMA = "https://json.schemastore.org/sarif-2.1.0.json"

Results = Sequence[ClaimResult | VerdictResult]
_COLOURS = {
    "error": "red",
    "warning": "yellow",
    "match": "green",
    "mismatch": "red",
    "unverifiable": "yellow",
}
_MATCHES_SHOWN = 24  # of one claim's groups; the rest are counted

_IN_MESSAGE = str.maketrans({"%": "%25", "\n": "%0A"})
_IN_PROPERTY = str.maketrans({"%": "%25", ":": "%3A", ",": "%2C"})


def print_json(result: Record) -> None:
    echo_json({"version": JSON_VERSION, **result.model_dump(mode="json")})


def print_reports(reports: Sequence[Report], form: str) -> None:
    if form == "json":
        echo_json({"version": JSON_VERSION, "cards": [report.model_dump(mode="json") for report in reports]})
    elif form == "sarif":
        echo_json(sarif_log(reports))
    elif reports:
        lines = github_lines if form == "github" else text_lines
        click.echo("\n\n".join("\n".join(lines(report)) for report in reports))


def text_lines(report: Report) -> Iterator[str]:
    blocks = [
        [*_result_lines(report.claims), *_result_lines(report.verdicts)],
        [printable(line) for line in (*map(_table_line, report.tables), *outcome_words(report.tables))],
        list(_check_lines(report)),
        [printable(f"declared gap at {gap.pointer}: {gap.kind.replace('_', ' ')}") for gap in report.gaps],
        [
            printable(f"wrote {c.pointer}: {'' if c.old is None else f'{c.old} → '}{c.new}")
            for c in report.changes
        ],
        list(_all_finding_lines(report.findings)),
    ]
    for block in filter(None, blocks):
        yield from (*block, "")
    yield styled(summary(report), bold=True)


def _all_finding_lines(findings: Sequence[Finding]) -> Iterator[str]:
    """Placeholders in a row get their hint once, after the last, and so read as a to-do list."""
    for _, group in groupby(findings, lambda f: f.hint if f.rule == "placeholder" else f):
        *others, last = group
        for finding in others:
            yield from list(finding_lines(finding))[:-1]
        yield from finding_lines(last)


def finding_lines(finding: Finding) -> Iterator[str]:
    label = styled(f"{finding.severity}[{finding.rule}]", fg=_COLOURS[finding.severity], bold=True)
    yield f"{printable(place_of(finding))}: {label} {printable(finding.message)}"
    if finding.detail:
        yield printable(f"  {finding.detail}")
    yield printable(f"  hint: {finding.hint}")


def steps_once(row: ClaimResult | VerdictResult, first_with: dict[tuple[str, ...], str]) -> Iterator[str]:
    """A number's steps, unless `first_with` knows a number above it that has the same."""
    if row.steps and first_with.setdefault(row.steps, row.id) != row.id:
        dropped = f", which drop {counted(sum(row.dropped_rows.values()), 'row')}" if row.dropped_rows else ""
        yield printable(f"  | the same steps as {first_with[row.steps]}{dropped}")
    else:
        yield from (printable(f"  | {line}") for line in row.steps)


def _result_lines(results: Results) -> Iterator[str]:
    first_with: dict[tuple[str, ...], str] = {}
    for (name, description), group in groupby(results, lambda row: (row.id, row.description)):
        rows = list(group)
        if not description:  # it could not be read, and its findings say why
            continue
        yield f"{styled(name, bold=True)}: {printable(description)}"
        shown = [
            row
            for i, row in enumerate(rows)
            if i < _MATCHES_SHOWN or row.status != "match" or row.missing_outputs
        ]
        cells = [[printable(cell) for cell in _cells(row)] for row in shown]
        widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
        for row, texts in zip(shown, cells, strict=True):
            padded = [text.ljust(width) for text, width in zip(texts, widths, strict=True) if width]
            status = styled(row.status, fg=_COLOURS.get(row.status)) if row.status else ""
            yield f"  {'  '.join(padded)}  {status}".rstrip() + printable(_beside(row))
        if len(shown) < len(rows):
            yield f"  and {len(rows) - len(shown):,} more that match"
        yield from steps_once(rows[0], first_with)


def _beside(row: ClaimResult | VerdictResult) -> str:
    notes = [f"band {row.band}"] if row.band else []
    if row.range and ROUNDED_Z not in row.notes:
        cause = "chance" if SIMULATED in row.notes else "rounding"
        notes.append("{} leaves {} to {}".format(cause, *(brief(Fraction(repr(end))) for end in row.range)))
    notes += [*row.notes, *([lacking_words(Counter(row.missing_outputs))] if row.missing_outputs else [])]
    notes += [f"see {counted(len(row.warnings), 'warning')}"] if row.warnings else []
    return f"  ({'; '.join(notes)})" if notes else ""


def _cells(row: ClaimResult | VerdictResult) -> tuple[str, ...]:
    number = row.value if isinstance(row, VerdictResult) else row.derived
    derived = "" if number is None else brief(Fraction(repr(number)))
    if isinstance(row, VerdictResult) and row.derived:
        derived = f"{row.derived} at {derived}"
    place = ""
    if isinstance(row, ClaimResult) and row.file:
        from fairness_card.documents.model import Place  # few cards have documents

        place = str(Place(row.file, row.line, row.page))
    nothing = "no value" if row.stated is None else ""
    return (
        " / ".join(row.group.values()),
        place,
        "" if row.stated is None else f"{'printed' if place else 'stated'} {row.stated}",
        f"derived {derived}" if derived else nothing,
    )


def _check_lines(report: Report) -> Iterator[str]:
    for title, rows in check_tables(report.scorer_checks):
        yield from map(printable, [title, *aligned([CHECK_HEADERS, *rows])])


def _table_line(table: TableSummary) -> str:
    line = f"table {table.name}: {counted(table.outputs, 'output')}"
    if table.design_cells_expected is None or not table.grain:
        return line
    cells = f"{table.design_cells:,} of {table.design_cells_expected:,} design cells"
    return f"{line} in {cells} ({' × '.join(table.grain)})"


def github_lines(report: Report) -> Iterator[str]:
    for finding in report.findings:
        file = printable(finding.file).translate(_IN_PROPERTY)
        location = f"file={file},line={finding.line},col={finding.column},title={finding.rule}"
        yield f"::{finding.severity} {location}::{_whole_message(finding).translate(_IN_MESSAGE)}"
    yield printable(summary(report))


def sarif_log(reports: Sequence[Report]) -> dict[str, Any]:
    findings = [finding for report in reports for finding in report.findings]
    rules = [
        {
            "id": rule.name,
            "shortDescription": {"text": rule.summary},
            "fullDescription": {"text": rule.explanation},
            "help": {"text": rule.explanation},
            "defaultConfiguration": {"level": rule.severity},
        }
        for rule in (catalogue()[name] for name in sorted({finding.rule for finding in findings}))
    ]
    driver = {"name": "fairness-card", "version": version("fairness-card"), "rules": rules}
    run = {
        "tool": {"driver": driver},
        "columnKind": "unicodeCodePoints",
        "results": list(map(_result, findings, _fingerprints(findings))),
    }
    return {"$schema": _SARIF_SCHEMA, "version": "2.1.0", "runs": [run]}


def _fingerprints(findings: Sequence[Finding]) -> Iterator[str]:
    """Each leaves out the line and the message, so an alert stays the same when lines or numbers move."""
    seen: Counter[str] = Counter()
    for finding in findings:
        key = digest(f"{finding.rule} {Path(finding.file).as_posix()} {finding.pointer}")[:16]
        seen[key] += 1
        yield f"{key}:{seen[key]}"


def _result(finding: Finding, fingerprint: str) -> dict[str, Any]:
    path = Path(finding.file)
    location = {
        "artifactLocation": {
            "uri": path.as_uri() if path.is_absolute() else quote(path.as_posix(), errors="replace")
        },
        "region": {
            "startLine": finding.line,
            "startColumn": finding.column,
            "endLine": finding.line,
            "endColumn": finding.column + 1,  # a finding knows only where it starts
        },
    }
    # SARIF reads [text](target) in a message as a link.
    text = _whole_message(finding).replace("](", "] (")
    return {
        "ruleId": finding.rule,
        "level": finding.severity,
        "message": {"text": text},
        "locations": [{"physicalLocation": location}],
        "partialFingerprints": {"primaryLocationLineHash": fingerprint},
        "properties": {"pointer": finding.pointer},
    }


def _whole_message(finding: Finding) -> str:
    message = f"on page {finding.page}, {finding.message}" if finding.page else finding.message
    return "\n".join(printable(part) for part in (message, finding.detail, f"hint: {finding.hint}") if part)
