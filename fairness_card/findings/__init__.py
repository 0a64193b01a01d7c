"""What a check reports, and the catalogue of the rules that it reports under."""

from fairness_card.findings.problems import (
    CannotRunError,
    Finding,
    Pointer,
    Problem,
    ProblemError,
    Rule,
    Severity,
    catalogue,
    json_pointer,
    shorten,
)

__all__ = [
    "CannotRunError",
    "Finding",
    "Pointer",
    "Problem",
    "ProblemError",
    "Rule",
    "Severity",
    "catalogue",
    "json_pointer",
    "shorten",
]
