"""Rounded columns and roll-ups: as much room as rounding can explain, and no more."""

import json
import statistics
from fractions import Fraction
from itertools import product

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fairness_card import derive

ACROSS = {"across": "slice"}
FIRST, SECOND, THIRD = ({"metric": "s", "where": {"slice": name}} for name in "abc")
# Each is at its least and its most where every cell is at one end of its rounding.
AT_CORNERS = [
    ({"take": "max", **ACROSS}, max),
    ({"take": "min", **ACROSS}, min),
    ({"take": "mean", **ACROSS}, statistics.mean),
    ({"take": "median", **ACROSS}, statistics.median),
    ({**FIRST, "minus": SECOND}, lambda v: v[0] - v[1]),
    ({**FIRST, "minus": SECOND, "over": THIRD}, lambda v: (v[0] - v[1]) / v[2]),
]
OTHERS = [
    ({"take": "gap", **ACROSS}, lambda v: max(v) - min(v)),
    ({"take": "ratio", **ACROSS}, lambda v: min(v) / max(v)),
    ({"take": "sd", **ACROSS}, statistics.stdev),
]


def derived(folder, tables, claims, metric=None):
    """`tables` gives each table's text and further keys."""
    entries = {}
    for name, (text, keys) in tables.items():
        (folder / f"{name}.csv").write_text(text)
        entries[name] = {"path": f"{name}.csv", "rows": "cells", "keys": ["slice"], **keys}
    card = {
        "schema_version": "1.0",
        "tables": entries,
        "metrics": [{"name": "s", "unit": "score", **(metric or {})}],
        "claims": [{"id": f"c{i}", "metric": "s", **claim} for i, claim in enumerate(claims)],
    }
    (folder / "claims.json").write_text(json.dumps(card))
    return derive(folder / "claims.json")


def rounded(scores):
    rows = "".join(f"{name},1,{score}\n" for name, score in zip("abc", scores, strict=True))
    return {"t": ("slice,n,s\n" + rows, {"columns": {"s": {"decimals": 0}}})}


@pytest.mark.slow
@settings(max_examples=15)
@given(st.lists(st.integers(-40, 40).filter(lambda score: abs(score) > 10), min_size=3, max_size=3))
def test_whatever_the_cells_were_before_rounding_matches(tmp_path, scores):
    corners = list(product(*((score - Fraction(1, 2), score + Fraction(1, 2)) for score in scores)))
    claims, expected = [], []
    for quantity, compute in AT_CORNERS + OTHERS:
        least, most = (float(pick(map(compute, corners))) for pick in (min, max))
        stated = {least: "match", most: "match"}
        if (quantity, compute) in AT_CORNERS:
            stated |= {least - 0.001: "mismatch", most + 0.001: "mismatch"}
        elif quantity["take"] == "gap" or (quantity["take"] == "ratio" and min(scores) > 0):
            stated[max(most, 0 if quantity["take"] == "gap" else 1) + 0.001] = "mismatch"
        claims += [{**quantity, "value": f"{value:.6f}"} for value in stated]
        expected += stated.values()
    assert [row.status for row in derived(tmp_path, rounded(scores), claims).claims] == expected


def test_one_group_has_no_gap_however_rounded(tmp_path):
    claim = {"where": {"slice": "a"}, "take": "gap", **ACROSS, "value": "0.50"}
    assert derived(tmp_path, rounded([1, 2, 3]), [claim]).claims[0].status == "mismatch"


@pytest.mark.parametrize(("take", "scores"), [("max", [23, 22, 21]), ("min", [21, 22, 23])])
def test_at_may_name_a_group_that_could_tie(tmp_path, take, scores):
    claims = [{"take": take, **ACROSS, "value": scores[0], "at": at} for at in ("a", "b", "c", ["a", "b"])]
    statuses = [row.status for row in derived(tmp_path, rounded(scores), claims).claims]
    assert statuses == ["match", "match", "mismatch", "mismatch"]


FINE = "slice,job,n,s,w\na,x,1,1.0,3\na,y,3,2.0,1\n"  # a mean of 1.75, a sum of 7, and 1.25 weighted by w
ROUNDED = {"columns": {"s": {"decimals": 0}}}
WEIGHTED = {"compute": {"weight": "w"}}


@pytest.mark.parametrize(
    ("row", "summary", "fine", "metric", "agrees"),
    [
        *((f"{s},4", {}, {}, None, True) for s in ("1.75", "1.8", "1.7", "2")),
        *((f"{s},4", {}, {}, None, False) for s in ("1.74", "1.76", "1.9", "1.6", "0", "")),
        ("7,4", {"columns": {"s": {"total": True}}}, {}, None, True),
        ("1.75,4", {"columns": {"s": {"total": True}}}, {}, None, False),
        *((f"{s},4", {"columns": {"s": "s"}}, ROUNDED, None, True) for s in ("1.25", "2.25")),
        *((f"{s},4", {"columns": {"s": "s"}}, ROUNDED, None, False) for s in ("1.24", "2.26")),
        *((f"{s},4", {"columns": {"s": {"decimals": 1}}}, {}, None, True) for s in ("1.7", "1.8")),
        ("2,4", {"columns": {"s": {"decimals": 1}}}, {}, None, False),
        ("1.25,4", {}, {}, WEIGHTED, True),
        ("1.75,4", {}, {}, WEIGHTED, False),
        ("1.25,2", {}, {}, WEIGHTED, False),
    ],
)
def test_a_summary_is_held_to_its_digits_on_both_sides(tmp_path, row, summary, fine, metric, agrees):
    tables = {
        "fine": (FINE, {"keys": ["slice", "job"], **fine}),
        "summary": (f"slice,n,s,w\na,4,{row}\n", {"summarises": "fine", **summary}),
    }
    report = derived(tmp_path, tables, [{"value": "1.25" if metric else "1.75"}], metric)
    assert [finding.rule for finding in report.findings] == ([] if agrees else ["rollup-mismatch"])


@pytest.mark.parametrize(("value", "rules"), [("2.00", ["claim-mismatch"]), ("1.75", [])])
def test_a_finer_table_outweighs_the_rounding_that_its_summary_declares(tmp_path, value, rules):
    tables = {
        "summary": ("slice,n,s\na,4,2\n", {"summarises": "fine", **ROUNDED}),
        "fine": (FINE, {"keys": ["slice", "job"]}),
    }
    report = derived(tmp_path, tables, [{"value": value}])
    assert ([finding.rule for finding in report.findings], report.claims[0].derived) == (rules, 1.75)
    assert all(finding.detail == "from summary.csv and fine.csv" for finding in report.findings)


@pytest.mark.parametrize(
    ("scores", "decimals", "value", "rules"),
    [
        ((0, 1, 1), 0, "0.00", ["too-close-to-call"]),
        ((0, 0, 0), 0, "0.00", ["rounding-coarse"]),
        ((2, 3, 4), 0, "2.4", ["too-close-to-call"]),
        ((2, 3, 4), 0, "2", []),
        ((0.1, 0.3, 0.5), 1, "0.31", ["rounding-coarse"]),
        ((320, 330, 340), 0, "20.4", []),
        ((0.12, 0.13, 0.13), 2, "0.004", []),
    ],
)
def test_a_wide_range_confirms_nothing(tmp_path, scores, decimals, value, rules):
    tables = {"t": (rounded(scores)["t"][0], {"columns": {"s": {"decimals": decimals}}})}
    report = derived(tmp_path, tables, [{"take": "gap", **ACROSS, "value": value}])
    assert [finding.rule for finding in report.findings] == rules
    gap, unit = max(scores) - min(scores), 10**-decimals
    assert report.claims[0].range == pytest.approx((max(gap - unit, 0), gap + unit))
