"""The whole-table tests say yes only to what is right, by a plain count over the rows."""

import json
from collections import Counter
from itertools import product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.running import PLANNED

from fairness_card.card.model import Card
from fairness_card.card.parse import parse
from fairness_card.card.read_design import read_design
from fairness_card.evidence.coverage import complete_cell_count
from fairness_card.evidence.rollup import cells_to_compare
from fairness_card.tables.cells import Cells, Labels, Sums

DESIGN = read_design(Card(parse(json.dumps(PLANNED))[0].data(), ()))[0]
GRAIN = ("slice", "job")
# A row is its two labels, its outputs, those with a value, and their sum in tenths.
RIGHT = [(age, job, 4, 4, 10) for age, job in product(("old", "young"), ("cook", "pilot"))]
SMALL = st.integers(0, 4)
ROW = st.tuples(
    st.sampled_from(["old", "young", ""]), st.sampled_from(["cook", "pilot"]), SMALL, SMALL, SMALL
)


@st.composite
def tables(draw):
    """The right rows, perhaps each in two halves, with perhaps a number moved, a row added or one lost."""
    rows = RIGHT if draw(st.booleans()) else [(age, job, 2, 2, 5) for age, job, *_ in RIGHT * 2]
    rows = list(map(list, draw(st.permutations(rows))))
    if column := draw(st.sampled_from([None, None, 2, 3, 4])):
        rows[0][column] += 1
        rows[1][column] -= 1
    return rows[draw(st.sampled_from([0, 0, 1])) :] + draw(st.lists(ROW, max_size=1))


def cells_of(rows, scale=1):
    *texts, n, present, totals = zip(*rows, strict=True)
    labels = {}
    for name, column in zip(GRAIN, texts, strict=True):
        names = tuple(dict.fromkeys(column))
        labels[name] = Labels(names, np.array([names.index(label) for label in column]))
    sums = {"x": Sums(np.array(totals, object) * scale, 10 * scale, np.array(present))}
    return Cells(np.array(n), labels, sums, np.arange(len(n)), list)


def added(rows, column):
    sums = Counter()
    for row in rows:
        sums[row[0], row[1]] += row[column]
    return dict(sums)


@settings(max_examples=200)
@given(tables())
def test_a_table_is_whole_only_with_the_designs_outputs_in_every_cell(rows):
    assert complete_cell_count(cells_of(rows), GRAIN, DESIGN) == (
        4 if added(rows, 2) == added(RIGHT, 2) else 0
    )


@pytest.mark.slow
@settings(max_examples=200)
@given(tables())
def test_exactly_the_groups_whose_outputs_or_sums_differ_are_in_doubt(rows):
    def in_doubt(table):
        pairs = [(added(rows, column), added(RIGHT, column)) for column in (2, 3, 4)]
        return [i for i, row in enumerate(table) if any(a.get(row[:2]) != b.get(row[:2]) for a, b in pairs)]

    rows = list(map(tuple, rows))
    right, other = cells_of(RIGHT, 100), cells_of(rows)
    assert list(map(list, cells_to_compare(right, other, GRAIN))) == [in_doubt(RIGHT), in_doubt(rows)]
    assert list(map(list, cells_to_compare(other, right, GRAIN))) == [in_doubt(rows), in_doubt(RIGHT)]
