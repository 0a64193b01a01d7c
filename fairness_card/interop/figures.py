"""What an export may say of a card. Its numbers come from the tables, never from what the card states."""

from collections.abc import Mapping
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property
from pathlib import Path

import numpy as np

from fairness_card.analysis.analyze import analysis_of
from fairness_card.analysis.report_models import Analysis, AnalyzedClaim
from fairness_card.audit import AnyCard, AnyPath
from fairness_card.card.addresses import hide_private_addresses
from fairness_card.card.format import is_claims_file
from fairness_card.claims.results import DerivedHeadline, Result
from fairness_card.findings import CannotRunError
from fairness_card.findings.wording import counted
from fairness_card.measures.table import Selection
from fairness_card.quantities.tree import Leaf
from fairness_card.rendering.render import audit_for_page
from fairness_card.report import outcome_words

CAVEAT = "A Fairness Card discloses how an audit was done. It does not show that the system is fair."


@dataclass(frozen=True)
class Figure:
    claim: AnalyzedClaim
    value: float
    outputs: int
    least_in_a_group: int  # of those that a `take` compares, or 0

    @property
    def group(self) -> str:
        return figure_group(self.claim.group)

    @property
    def interval(self) -> tuple[float, float] | None:
        low, high = self.claim.interval or (None, None)
        return None if low is None or high is None else (low, high)

    @property
    def facts(self) -> dict[str, int | str]:
        """What must be read beside the number."""
        facts: dict[str, int | str] = {
            "n": self.outputs,
            "n_smallest_group": self.least_in_a_group,
            "missing_outputs": sum(self.claim.missing_outputs.values()),
            "interval_method": (self.interval and self.claim.method) or "",
            "range": " to ".join(number_text(end, 6) for end in self.claim.range or ()),
            "notes": "; ".join(self.claim.notes),
            "steps": "; ".join(self.claim.steps),
            "warnings": "; ".join(self.claim.warnings),
        }
        return {name: fact for name, fact in facts.items() if fact}


class CheckedCard:
    def __init__(self, card: AnyCard, root: AnyPath | None, fetch: bool) -> None:
        self.audit = audit_for_page(card, None, root, fetch)
        document = self.audit.document
        self.path = document.path if isinstance(card, Mapping) else Path(card)
        if document.root is not None and is_claims_file(document.data):
            raise CannotRunError(f"{self.path} is a claims file; only a whole card is exported")
        hide_private_addresses(document.data)
        self.errors = sum(problem.is_error for problem in self.audit.problems)

    @property
    def failure(self) -> str:
        return f"{self.path} failed validation with {counted(self.errors, 'error')}"

    def refusal(self, *, force: bool) -> str | None:
        """Why the card is not exported, if it is not."""
        is_parsed = self.audit.document.root is not None
        if not self.errors or (force and is_parsed):
            return None
        anyway = ", or add --force to export it marked as failed" if is_parsed else ""
        return f"{self.failure}, so nothing was exported; see `fairness-card validate {self.path}`{anyway}"

    @cached_property
    def analysis(self) -> Analysis:
        return analysis_of(self.audit)

    def text(self, *at: str) -> list[str]:
        """A disclosure's sentences. None for a gap or a placeholder."""
        value = self.audit.card.known(*at)
        return [
            str(item) for item in (value if isinstance(value, list) else [value]) if isinstance(item, str)
        ]

    @property
    def system(self) -> str:
        return "".join(self.text("system", "name")) or self.path.stem

    @property
    def cautions(self) -> list[str]:
        card = self.audit.card
        return [
            *(["this card fails validation"] if self.errors else []),
            *(["its data are made up"] if "made_up" in card.data else []),
            *(["the audit is only planned"] if card.planned else []),
        ]

    @property
    def standing(self) -> dict[str, str]:
        outcomes = "; ".join(outcome_words(self.analysis.tables))
        return {
            "validation": "failed" if self.errors else "passed",
            "evidence": self.analysis.evidence,
            "declared_gaps": str(len(self.analysis.gaps)),
            **({"outcomes": outcomes} if outcomes else {}),
            **({"made_up": "true"} if "made_up" in self.audit.card.data else {}),
        }

    @cached_property
    def figures(self) -> list[Figure]:
        rows = {(row.id, *row.group.items()): row for row in self.analysis.claims}
        found = [
            (rows[derived.entry.name, *result.group.items()], derived, result)
            for derived in self.audit.claims
            for result in derived.one_for_each_group
            if (derived.entry.name, *result.group.items()) in rows
        ]
        return [
            Figure(
                row,
                row.derived,
                self._outputs(derived.leaves, result.selection),
                self._least(derived, result),
            )
            for row, derived, result in found
            if row.derived is not None
        ]

    def _least(self, derived: DerivedHeadline, result: Result) -> int:
        """The worst slice's rate rests on that slice's outputs, not on all that were read."""
        claim, engine = derived.entry.view, self.audit.engine
        if claim is None or not claim.across:
            return 0
        leaves = engine.plan.tree(claim).first.leaves()
        groups = engine.groups(claim, claim.across, result.selection)
        return min(self._outputs(leaves, result.selection.within(claim.across, group)) for group in groups)

    def _outputs(self, leaves: list[Leaf], within: Selection) -> int:
        """Those that the number was derived from, each counted once."""
        total = 0
        for name in dict.fromkeys(leaf.table for leaf in leaves):
            table = self.audit.engine.tables[name]
            counts = np.zeros(len(table.cells), np.int64)
            for leaf in (leaf for leaf in leaves if leaf.table == name):
                selection = Selection(leaf.filters, within.group)
                index = table.rows(selection.without_group(leaf.compute.shared_column)).index
                sums = [table.cells.sums[column].present for column in leaf.reads.numbers]
                present = np.min([table.cells.n, *sums], axis=0)
                counts[index] = np.maximum(counts[index], present[index])
            total += int(counts.sum())
        return total


def figure_group(group: dict[str, str]) -> str:
    return ", ".join(f"{column}={label}" for column, label in group.items())


def number_text(number: float, digits: int = 12) -> str:
    """Writes a number with no exponent: YAML 1.1, which the hub reads, takes `1e-05` for text."""
    return format(Decimal(f"{number:.{digits}g}"), "f")
