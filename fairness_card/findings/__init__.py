"""What a check reports, and the catalogue of the rules that it reports under."""

from fairness_card.findings.problems import (
    LIKE_PROBLEMS_SHOWN,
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
    "LIKE_PROBLEMS_SHOWN",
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
