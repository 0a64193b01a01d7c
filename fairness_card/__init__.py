"""Fairness Cards: check the disclosures of an audit and re-derive its numbers.

The names in `__all__` are public. Every module below this one is private.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from fairness_card.analysis.analyze import analyze
    from fairness_card.analysis.diff import diff
    from fairness_card.analysis.report_models import Analysis, Comparison
    from fairness_card.analysis.standings import Standings
    from fairness_card.api import compare, derive, explain, export, outputs, schema, validate
    from fairness_card.authoring.init import InitResult, init
    from fairness_card.browsing.records import OutputList
    from fairness_card.findings import CannotRunError, Finding, Rule
    from fairness_card.rendering.render import render
    from fairness_card.report import ClaimResult, Report, VerdictResult
    from fairness_card.runner.backends import Backend, Reply, Request, System
    from fairness_card.runner.finish import RunResult
    from fairness_card.runner.run import run
    from fairness_card.runner.score import score

__all__ = [
    "Analysis",
    "Backend",
    "CannotRunError",
    "ClaimResult",
    "Comparison",
    "Finding",
    "InitResult",
    "OutputList",
    "Reply",
    "Report",
    "Request",
    "Rule",
    "RunResult",
    "Standings",
    "System",
    "VerdictResult",
    "analyze",
    "compare",
    "derive",
    "diff",
    "explain",
    "export",
    "init",
    "outputs",
    "render",
    "run",
    "schema",
    "score",
    "validate",
]

# Each name is imported on first use, so that `--help` is instant and validating never loads the runner.
_HOMES = {
    "Analysis": "analysis.report_models",
    "Backend": "runner.backends",
    "CannotRunError": "findings",
    "ClaimResult": "report",
    "Comparison": "analysis.report_models",
    "Finding": "findings",
    "InitResult": "authoring.init",
    "OutputList": "browsing.records",
    "Reply": "runner.backends",
    "Report": "report",
    "Request": "runner.backends",
    "Rule": "findings",
    "RunResult": "runner.finish",
    "Standings": "analysis.standings",
    "System": "runner.backends",
    "VerdictResult": "report",
    "analyze": "analysis.analyze",
    "compare": "api",
    "derive": "api",
    "diff": "analysis.diff",
    "explain": "api",
    "export": "api",
    "init": "authoring.init",
    "outputs": "api",
    "render": "rendering.render",
    "run": "runner.run",
    "schema": "api",
    "score": "runner.score",
    "validate": "api",
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        if name not in _HOMES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
