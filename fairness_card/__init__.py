"""Fairness Cards: check the disclosures of an audit and re-derive its numbers.

The names in `__all__` are public. Every module below this one is private.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from fairness_card.api import derive, explain, schema, validate
    from fairness_card.checks.report import ClaimResult, Report, VerdictResult
    from fairness_card.findings import CannotRunError, Finding

__all__ = [
    "CannotRunError",
    "ClaimResult",
    "Finding",
    "Report",
    "VerdictResult",
    "derive",
    "explain",
    "schema",
    "validate",
]

# Each name is imported on first use, so that `--help` is instant and validating never loads the runner.
_HOMES = {
    "CannotRunError": "findings",
    "ClaimResult": "checks.report",
    "Finding": "findings",
    "Report": "checks.report",
    "VerdictResult": "checks.report",
    "derive": "api",
    "explain": "api",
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
