"""Fairness Cards: check the disclosures of an audit and re-derive its numbers.

The names in `__all__` are public. Every module below this one is private.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from fairness_card.analysis.analyze import analyze
    from fairness_card.analysis.comparison import Comparison
    from fairness_card.analysis.diff import diff
    from fairness_card.analysis.results import Analysis
    from fairness_card.api import derive, explain, schema, validate
    from fairness_card.checks.report import ClaimResult, Report, VerdictResult
    from fairness_card.findings import CannotRunError, Finding, Rule
    from fairness_card.rendering import render
    from fairness_card.runner.backends import Backend, Reply, Request, System
    from fairness_card.runner.result import RunResult
    from fairness_card.runner.running import run

__all__ = [
    "Analysis",
    "Backend",
    "CannotRunError",
    "ClaimResult",
    "Comparison",
    "Finding",
    "Reply",
    "Report",
    "Request",
    "Rule",
    "RunResult",
    "System",
    "VerdictResult",
    "analyze",
    "derive",
    "diff",
    "explain",
    "render",
    "run",
    "schema",
    "validate",
]

# Each name is imported on first use, so that `--help` is instant and validating never loads the runner.
_HOMES = {
    "Analysis": "analysis.results",
    "Backend": "runner.backends",
    "CannotRunError": "findings",
    "ClaimResult": "checks.report",
    "Comparison": "analysis.comparison",
    "Finding": "findings",
    "Reply": "runner.backends",
    "Report": "checks.report",
    "Request": "runner.backends",
    "Rule": "findings",
    "RunResult": "runner.result",
    "System": "runner.backends",
    "VerdictResult": "checks.report",
    "analyze": "analysis.analyze",
    "derive": "api",
    "diff": "analysis.diff",
    "explain": "api",
    "render": "rendering",
    "run": "runner.running",
    "schema": "api",
    "validate": "api",
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        if name not in _HOMES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
