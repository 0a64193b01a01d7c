"""The interval that a claim asks for, by the method, level and clusters that it names."""

import re
from dataclasses import dataclass, replace
from typing import Any

from fairness_card.card.design import Design
from fairness_card.card.scalars import parse_stated
from fairness_card.card.views import Claim
from fairness_card.derivation.engine import Engine
from fairness_card.measures.selection import Selection
from fairness_card.stats.clusters import Clustering, Columns, chosen_columns, finest
from fairness_card.stats.estimate import NoIntervalError
from fairness_card.stats.estimator import Estimator, Interval
from fairness_card.stats.limits import as_level

# Each name that a card may give, and the methods that answer to it: Newcombe's is made of Wilson limits.
CLOSED_FORM = {
    "wilson": ("wilson", "newcombe", "fixed"),
    "clopper-pearson": ("clopper-pearson", "fixed"),
    "newcombe": ("newcombe", "fixed"),
}
_FILLER = ("exact", "score", "hybrid", "interval", "ci", "s")


@dataclass(frozen=True)
class Request:
    method: str | None
    level: float | None  # None where what is written is no level
    cluster: Columns | None

    @staticmethod
    def read(method: Any, level: Any, cluster: Any) -> "Request":
        words = [word for word in re.findall(r"\w+", str(method or "").casefold()) if word not in _FILLER]
        number = parse_stated(level)
        fraction = (
            0.95 if number is None else as_level(float(number.value) if abs(number.value) < 100 else (0))
        )
        return Request(
            "-".join(words) or (str(method) if method else None), fraction, chosen_columns(cluster)
        )

    def independent(self) -> "Request":
        return replace(self, cluster=())

    def interval(self, claim: Claim, selection: Selection, engine: Engine, design: Design) -> Interval:
        estimator = Estimator(finest(engine), Clustering(design, self.cluster), self.level or 0.95)
        formula = self.method if self.method in ("wilson", "clopper-pearson") else None
        interval = estimator.interval_of(estimator.estimate(claim, selection, formula))
        if self.method and interval.method not in CLOSED_FORM.get(self.method, (self.method,)):
            raise NoIntervalError(f"the method for this number is {interval.method}")
        return interval
