"""Reports for CI: GitHub's workflow commands, and SARIF 2.1.0."""

from collections.abc import Iterator, Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Any
from urllib.parse import quote

from fairness_card.checks.report import Report
from fairness_card.cli.output import printable
from fairness_card.cli.reporters.text import summary
from fairness_card.findings import Finding, catalogue

_IN_MESSAGE = str.maketrans({"%": "%25", "\n": "%0A"})
_IN_PROPERTY = str.maketrans({"%": "%25", ":": "%3A", ",": "%2C"})


def github_lines(report: Report) -> Iterator[str]:
    for finding in report.findings:
        file = printable(finding.file).translate(_IN_PROPERTY)
        place = f"file={file},line={finding.line},col={finding.column},title={finding.rule}"
        yield f"::{finding.severity} {place}::{_whole_message(finding).translate(_IN_MESSAGE)}"
    yield printable(summary(report))


def sarif_log(reports: Sequence[Report]) -> dict[str, Any]:
    findings = [finding for report in reports for finding in report.findings]
    rules = [
        {
            "id": rule.name,
            "shortDescription": {"text": rule.summary},
            "help": {"text": rule.explanation},
            "defaultConfiguration": {"level": rule.severity},
        }
        for rule in (catalogue()[name] for name in sorted({finding.rule for finding in findings}))
    ]
    driver = {"name": "fairness-card", "version": version("fairness-card"), "rules": rules}
    run = {
        "tool": {"driver": driver},
        "columnKind": "unicodeCodePoints",
        "results": list(map(_result, findings)),
    }
    return {"version": "2.1.0", "runs": [run]}


def _result(finding: Finding) -> dict[str, Any]:
    path = Path(finding.file)
    location = {
        "artifactLocation": {
            "uri": path.as_uri() if path.is_absolute() else quote(path.as_posix(), errors="replace")
        },
        "region": {"startLine": finding.line, "startColumn": finding.column},
    }
    # SARIF reads [text](target) in a message as a link.
    text = _whole_message(finding).replace("](", "] (")
    return {
        "ruleId": finding.rule,
        "level": finding.severity,
        "message": {"text": text},
        "locations": [{"physicalLocation": location}],
        "properties": {"pointer": finding.pointer},
    }


def _whole_message(finding: Finding) -> str:
    return "\n".join(
        printable(part) for part in (finding.message, finding.detail, f"hint: {finding.hint}") if part
    )
