"""Telling a row of totals from a group that happens to be called `total` or `all`."""

import re
from collections.abc import Iterator, Mapping

import numpy as np
import pyarrow.compute as pc

from fairness_card.findings.wording import clip
from fairness_card.tables.arrays import Flags
from fairness_card.tables.cells import Integers, Labels
from fairness_card.tables.columns import Scan
from fairness_card.tables.faults import Fault, Faults

_PLAIN = r"(?:grand |sub-? ?)?totals?(?: \(.*\))?|sum|summe|gesamt|totale|totaal|overall|average|avg|mean"
_TOTAL = re.compile(rf"\W*(?:({_PLAIN})|\w+ total|all(?: \w+)?|pooled)\W*", re.IGNORECASE)
_LONGEST = 40


class TotalRowsError(Exception):
    """Its faults stand alone: whatever else looks wrong in such a row has the same cause."""

    def __init__(self, faults: Faults) -> None:
        super().__init__()
        self.faults = faults


def refuse_totals(scan: Scan, labels: Mapping[str, Labels], n: Integers | None, places: Integers) -> None:
    """`n` is None for samples, and 0 for a row of cells that has none."""
    found = dict(_labelled_totals(scan, labels, n, places))
    if scan.last_batch.first_column:
        first = scan.last_batch.first_column()
        text, place = first[-1].as_py(), int(scan.last_batch.places[-1])
        word = _TOTAL.fullmatch(text[:_LONGEST])
        is_alone = word and len(first) > 1 == pc.equal(first, first[-1]).true_count
        if word and is_alone and not any(column.spellings.find(text) for column in labels.values()):
            vouched = any(text in column.labels for column in scan.entry.columns.values())
            if not vouched and (word[1] or _blank(labels, "", len(places))[places == place].any()):
                found[place] = text
    if found:
        faults = Faults()
        for place, text in sorted(found.items()):
            message = f"the row '{clip(text)}' sums up other rows, which would count their outputs twice"
            hint = f"delete it; for a group of that name, give its column labels: {{{text}: {text}}}"
            faults.add(Fault("table-total-row", message, hint, place))
        raise TotalRowsError(faults)


def _labelled_totals(
    scan: Scan, labels: Mapping[str, Labels], n: Integers | None, places: Integers
) -> Iterator[tuple[int, str]]:
    for name, column in labels.items():
        vouched = scan.labellers[name].vouched
        words = [
            (code, word)
            for code, text in enumerate(column.names)
            if (word := _TOTAL.fullmatch(text[:_LONGEST]))
        ]
        for code, word in words[:20]:
            if word.string in vouched:
                continue
            here = column.codes == code
            blank = _blank(labels, name, len(places))[here].all()
            at_end = here.sum() == 1 and places[here][0] == scan.last_batch.places[-1]
            if n is None:
                is_total = (word[1] and (at_end or blank)) or (at_end and blank)
            else:
                adds_up = n[here].sum() == n[~here].sum() > 0 and here.sum() < (~here).sum()
                too_few = 0 < n[here].max() < n[~here].max(initial=0)
                is_total = adds_up or (word[1] and (at_end or blank) and not too_few) or (at_end and blank)
            if is_total and not here.all():
                yield from ((place, word.string) for place in places[here].tolist())


def _blank(labels: Mapping[str, Labels], besides: str, count: int) -> Flags:
    """The cells in which some other label is empty."""
    blank = np.zeros(count, np.bool_)
    for name, column in labels.items():
        if name != besides and "" in column.names:
            empty = column.codes == column.names.index("")
            blank |= empty & (2 * empty.sum() <= count)  # an often empty column says nothing
    return blank
