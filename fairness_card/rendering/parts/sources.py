"""What the parts of a page draw on."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property

from fairness_card.analysis.results import Analysis, AnalyzedClaim, AnalyzedVerdict
from fairness_card.checks.audit import Audit
from fairness_card.derivation.outcomes import Derived, Outcome
from fairness_card.rendering.parts.behind import Panels
from fairness_card.stats.estimator import Estimator
from fairness_card.tables.request import Access


@dataclass(frozen=True)
class Sources:
    audit: Audit
    analysis: Analysis
    estimator: Estimator
    access: Access

    @cached_property
    def panels(self) -> Panels:
        return Panels(self.audit)

    @property
    def interval_name(self) -> str:
        return f"{self.analysis.level * 100:g}% interval"

    def claim(self, derived: Derived, outcome: Outcome) -> AnalyzedClaim | None:
        return None if self._is_repeated(derived) else self._claims.get(_key(derived, outcome))

    def verdict(self, derived: Derived, outcome: Outcome) -> AnalyzedVerdict | None:
        return None if self._is_repeated(derived) else self._verdicts.get(_key(derived, outcome))

    @cached_property
    def _claims(self) -> dict[tuple[str, ...], AnalyzedClaim]:
        return {(row.id, *row.group.values()): row for row in self.analysis.claims}

    @cached_property
    def _verdicts(self) -> dict[tuple[str, ...], AnalyzedVerdict]:
        return {(row.id, *row.group.values()): row for row in self.analysis.verdicts}

    @cached_property
    def _uses(self) -> Counter[tuple[str | int, str]]:
        return Counter((each.entry.at[0], each.entry.name) for each in self.audit.numbers + self.audit.rules)

    def _is_repeated(self, derived: Derived) -> bool:
        """Then a row of the analysis may be the other one's."""
        return self._uses[derived.entry.at[0], derived.entry.name] > 1


def _key(derived: Derived, outcome: Outcome) -> tuple[str, ...]:
    return (derived.entry.name, *outcome.group.values())
