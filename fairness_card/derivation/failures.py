"""Requests that ended in an error are in a table of raw outputs, and are no outputs."""

from dataclasses import replace

import numpy as np

from fairness_card.signals.signals import OUTCOME
from fairness_card.tables.cells import Cells, Integers, Sums

OUTCOMES = ("ok", "truncated", "empty", "refused", "blocked", "error")


def without_failures(cells: Cells) -> tuple[Cells, Integers | None]:
    """The cells with no outputs where the outcome is `error`, and the requests that this took from each."""
    outcomes = cells.labels.get(OUTCOME)
    error = outcomes.spellings.find("error") if outcomes else None
    if outcomes is None or error is None:
        return cells, None
    kept = (outcomes.codes != outcomes.code_of[error]).astype(np.int64)

    def cleared(sums: Sums) -> Sums:
        least, most = (None if bound is None else bound * kept for bound in (sums.least, sums.most))
        return replace(sums, totals=sums.totals * kept, present=sums.present * kept, least=least, most=most)

    sums = {name: cleared(column) for name, column in cells.sums.items()}
    return replace(cells, n=cells.n * kept, sums=sums), cells.n * (1 - kept)
