"""Whether the groups that a card compares differ by more than chance."""

from collections.abc import Hashable
from dataclasses import asdict, dataclass

from fairness_card.analysis.results import GapTest
from fairness_card.card.views import Quantity
from fairness_card.checks.audit import Audit
from fairness_card.derivation.outcomes import Outcome
from fairness_card.derivation.sentences import quantity_words
from fairness_card.measures.selection import Filter
from fairness_card.stats.chance import gap_by_chance
from fairness_card.stats.estimator import Estimator
from fairness_card.stats.limits import holm


@dataclass(frozen=True)
class _Question:
    gap: Quantity
    outcome: Outcome
    ids: list[str]


def gap_tests(audit: Audit, estimator: Estimator) -> tuple[GapTest, ...]:
    asked = ((each, gap_by_chance(each.gap, each.outcome.selection, estimator)) for each in _questions(audit))
    tested = [(question, chance) for question, chance in asked if chance]
    return tuple(
        GapTest(
            ids=tuple(question.ids),
            description=quantity_words(question.gap, audit.engine.plan),
            group=question.outcome.group,
            p_corrected=corrected,
            beyond_chance=corrected <= 2 * estimator.tail,
            **asdict(chance),
        )
        for (question, chance), corrected in zip(
            tested, holm([chance.p for _, chance in tested]), strict=True
        )
    )


def _questions(audit: Audit) -> list[_Question]:
    """One for each set of groups, however many claims and rules compare it, by `where` or by `per`."""
    found: dict[Hashable, _Question] = {}
    for derived in audit.rules + audit.claims:
        view = derived.entry.view
        if view is None or view.take not in ("max", "min", "gap", "ratio"):
            continue
        gap = Quantity(metric=view.metric, where=view.where, take="gap", across=view.across)
        for outcome in (outcome for outcome in derived.outcomes if outcome.value):
            rows = {Filter(column, (label,)) for column, label in outcome.group.items()}
            key = (gap.metric, gap.across, frozenset(rows.union(outcome.selection.where(gap.where).filters)))
            found.setdefault(key, _Question(gap, outcome, [])).ids.append(view.id)
    return list(found.values())
