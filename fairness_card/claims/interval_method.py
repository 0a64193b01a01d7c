"""Reads which method a card names for an interval, and computes the interval by that method."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from fairness_card.card.design import Design
from fairness_card.card.model import Card
from fairness_card.card.read_design import whole_number
from fairness_card.card.stated import as_level, parse_stated
from fairness_card.card.views import Claim
from fairness_card.findings import Pointer
from fairness_card.measures.table import Selection
from fairness_card.quantities.evaluate import Engine
from fairness_card.quantities.tree import Leaf
from fairness_card.stats.clusters import ClusterColumns, Clustering, chosen_columns, finest
from fairness_card.stats.estimate import NoIntervalError
from fairness_card.stats.intervals import Estimator, Interval
from fairness_card.stats.textbook import of_a_mean, percentile

# Each name that a card may give, and the methods that answer to it: Newcombe's is made of Wilson limits.
CLOSED_FORM = {
    "wilson": ("wilson", "newcombe", "fixed"),
    "clopper-pearson": ("clopper-pearson", "fixed"),
    "newcombe": ("newcombe", "fixed"),
}
TEXTBOOK = ("t", "normal", "bootstrap")  # checked since format 1.1
_OTHER_NAMES = {
    "student-t": "t",
    "wald": "normal",
    "percentile-bootstrap": "bootstrap",
    "bootstrap-percentile": "bootstrap",
}
_USUAL_DRAWS = 1000
_FILLER = ("exact", "score", "hybrid", "interval", "ci", "s")


@dataclass(frozen=True)
class IntervalMethod:
    method: str | None
    level: float | None  # None where what is written is no level
    cluster: ClusterColumns | None
    draws: int = _USUAL_DRAWS
    is_textbook: bool = False
    as_analyzed: bool = False  # held to what `analyze` gives, whichever method that uses
    allows_for_unseen: bool = True

    @staticmethod
    def read(card: Card, at: Pointer) -> "IntervalMethod":
        method, level, cluster = (card.known(*at, key) for key in ("method", "level", "cluster"))
        words = [word for word in re.findall(r"\w+", str(method or "").casefold()) if word not in _FILLER]
        number = parse_stated(level)
        fraction = as_level(number.value) if number else 0.95
        name = "-".join(words) or (str(method) if method else None)
        name = name if card.is_first_format else _OTHER_NAMES.get(name or "", name)
        draws, is_textbook = (
            whole_number(card, *at, "draws") or _USUAL_DRAWS,
            name in TEXTBOOK and not card.is_first_format,
        )
        return IntervalMethod(name, fraction, chosen_columns(cluster, card.data), draws, is_textbook)

    def may_be_checked(self, leaves: Sequence[Leaf]) -> bool:
        is_closed_form = self.method in (None, *CLOSED_FORM) and any(leaf.is_proportion for leaf in leaves)
        return is_closed_form or self.is_textbook or self.as_analyzed

    def checks(self, found: Interval) -> bool:
        return found.method in (*CLOSED_FORM, "fixed") or self.is_textbook or self.as_analyzed

    def interval(self, claim: Claim, selection: Selection, engine: Engine, design: Design) -> Interval:
        clustering = Clustering(design, self.cluster)
        estimator = Estimator(finest(engine), clustering, self.level or 0.95, self.allows_for_unseen)
        if claim.adjust:
            raise NoIntervalError("it is a corrected p-value")
        if self.is_textbook and self.method == "bootstrap":
            return percentile(engine.plan.tree(claim), selection, estimator, self.draws)
        if self.is_textbook:
            return of_a_mean(engine.plan.tree(claim), selection, estimator, str(self.method))
        formula = self.method if self.method in ("wilson", "clopper-pearson") else None
        interval = estimator.interval_of(estimator.estimate(claim, selection, formula))
        if self.method and interval.method not in CLOSED_FORM.get(self.method, (self.method,)):
            raise NoIntervalError(f"the method for this number is {interval.method}")
        return interval
