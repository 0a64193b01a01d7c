"""What is plainly right in a table, found without a Python object for each of its cells.

These only save a check its work. It looks at each cell that they leave, and says what is wrong.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fairness_card.card.design import UNUSED, Block, Design
from fairness_card.derivation.matching import RELATIVE_FLOOR
from fairness_card.tables.arrays import group
from fairness_card.tables.cells import Cells, Integers

_MOST_BLOCKS = 200  # each costs a pass over the cells, and a prompt file can have one for every row


def whole_cells(cells: Cells, grain: Sequence[str], design: Design) -> int:
    """The number of design cells, if the table has exactly the design's outputs in each; else 0."""
    if len(design.requests) > _MOST_BLOCKS:
        return 0
    total = sum(block.size() for block in design.requests)
    if design.total_samples is None or not total or total != int(cells.n.sum()):
        return 0
    numbers, first = group([cells.labels[name].codes for name in grain], len(cells))
    expected = np.zeros(len(first), np.int64)
    for block in design.requests:
        others = {name: labels for name, labels in block.columns.items() if name not in grain}
        requests = np.full(len(first), Block(others, block.repeats).size(), np.int64)
        for name in grain:
            weights, labels = block.columns.get(name, {UNUSED: 1}), cells.labels[name]
            requests *= np.array([weights.get(label, 0) for label in labels.names])[labels.codes[first]]
        expected += requests
    # The totals are equal, so if these cells have their due, none is left for a cell that is absent.
    return len(first) if expected.all() and (expected == _added(cells.n, numbers, len(first))).all() else 0


def doubtful_cells(coarse: Cells, fine: Cells, shared: Sequence[str]) -> tuple[Integers, Integers]:
    """Of each table, the cells of every group whose outputs or sums differ by more than a float's error."""
    codes = []
    for name in shared:
        ours, theirs = coarse.labels[name], fine.labels[name]
        as_theirs = np.array([theirs.code_of.get(label, -1) for label in ours.names], np.int64)
        codes.append(np.concatenate([as_theirs[ours.codes], theirs.codes]))
    numbers, first = group(codes, len(coarse) + len(fine))
    del codes
    of_coarse, of_fine = numbers[: len(coarse)], numbers[len(coarse) :]

    def both(in_coarse: NDArray[Any], in_fine: NDArray[Any]) -> tuple[NDArray[Any], NDArray[Any]]:
        return _added(in_coarse, of_coarse, len(first)), _added(in_fine, of_fine, len(first))

    differs = np.not_equal(*both(coarse.n, fine.n))
    for side in (of_coarse, of_fine):
        differs |= np.bincount(side, minlength=len(first)) == 0
    for column in coarse.sums.keys() & fine.sums.keys():
        written, rolled_up = coarse.sums[column], fine.sums[column]
        differs |= np.not_equal(*both(written.present, rolled_up.present))
        stated, found = both(written.totals, rolled_up.totals)
        stated *= rolled_up.denominator
        found *= written.denominator
        differs |= abs(stated - found) * RELATIVE_FLOOR.denominator > abs(stated)
    return np.flatnonzero(differs[of_coarse]), np.flatnonzero(differs[of_fine])


def _added(values: NDArray[Any], groups: Integers, count: int) -> NDArray[Any]:
    sums = np.zeros(count, values.dtype)
    np.add.at(sums, groups, values)
    return sums
