"""Random tables, against plain arithmetic on the outputs that they stand for."""

import json
import statistics
from decimal import Decimal
from fractions import Fraction
from itertools import product

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fairness_card import derive

SLICES, FAMILIES = "abc", ("f", "g")
TAKES = {
    "max": max,
    "min": min,
    "gap": lambda values: max(values) - min(values),
    "mean": statistics.mean,
    "median": statistics.median,
    "sd": statistics.stdev,
}
cells = st.integers(1, 30).flatmap(lambda n: st.tuples(st.integers(0, n), st.just(n)))
audits = st.fixed_dictionaries(dict.fromkeys(product(SLICES, FAMILIES), cells))


def cell_rows(audit):
    return [f"{s},{f},{n},{k / n!r}" for (s, f), (k, n) in audit.items()]


def sample_rows(audit):
    return [f"{s},{f},1,{int(i < k)}" for (s, f), (k, n) in audit.items() for i in range(n)]


def truth(audit, take, family):
    return Fraction(TAKES[take]([Fraction(*audit[s, family]) for s in SLICES]))


def write(folder, rows, *, table=None, unit="rate", **sections):
    (folder / "t.csv").write_text("\n".join(["slice,family,n,hit", *rows]) + "\n")
    entry = {"path": "t.csv", "rows": "cells", "keys": ["slice", "family"]} if table is None else table
    card = {
        "schema_version": "1.0",
        "tables": {"t": entry},
        "metrics": [{"name": "hit", "unit": unit}],
        **sections,
    }
    (folder / "claims.json").write_text(json.dumps(card))
    return folder / "claims.json"


def by_family(take, **result):
    return {"id": take, "metric": "hit", "take": take, "across": "slice", "per": "family", **result}


def right_claims(audit, places):
    return [
        by_family(take, value={f: f"{float(truth(audit, take, f)):.{places}f}" for f in FAMILIES})
        for take in TAKES
    ]


def errors(report):
    return [(finding.rule, finding.pointer) for finding in report.findings if finding.severity == "error"]


@pytest.mark.slow
@given(audits, st.integers(2, 6), st.randoms(use_true_random=False))
def test_right_numbers_pass_from_cells_or_samples_in_any_order(tmp_path, audit, places, random):
    claims = right_claims(audit, places)
    first = derive(write(tmp_path, cell_rows(audit), claims=claims))
    assert (errors(first), first.evidence) == ([], "re-derived")
    for row in first.claims:
        assert row.derived == pytest.approx(truth(audit, row.id, row.group["family"]), abs=1e-14)
    for rows, table in ((cell_rows(audit), None), (sample_rows(audit), {"path": "t.csv", "rows": "samples"})):
        random.shuffle(rows)
        assert derive(write(tmp_path, rows, table=table, claims=claims)).claims == first.claims


@pytest.mark.slow
@given(
    audits,
    st.integers(2, 6),
    st.integers(0, len(TAKES) - 1),
    st.sampled_from(FAMILIES),
    st.sampled_from([-7, -2, 2, 40]),
)
def test_any_one_changed_number_fails_there(tmp_path, audit, places, index, family, units):
    claims = right_claims(audit, places)
    value = claims[index]["value"]
    value[family] = f"{Decimal(value[family]) + Decimal(units).scaleb(-places):f}"
    report = derive(write(tmp_path, cell_rows(audit), claims=claims))
    assert errors(report) == [("claim-mismatch", f"/claims/{index}/value/{family}")]
    assert (report.valid, report.evidence) == (False, "partly-derived")


@pytest.mark.slow
@given(
    audits,
    st.sampled_from(["above", "at_least", "below", "at_most"]),
    st.integers(0, 10),
    st.sampled_from(FAMILIES),
)
def test_any_one_changed_verdict_fails_there(tmp_path, audit, bound, tenths, family):
    def flagged(family):
        over = truth(audit, "max", family) - Fraction(tenths, 10)
        return {"above": over > 0, "at_least": over >= 0, "below": over < 0, "at_most": over <= 0}[bound]

    for flipped, expected in (
        (None, []),
        (family, [("verdict-mismatch", f"/decision_rules/0/verdict/{family}")]),
    ):
        verdict = {f: "flagged" if flagged(f) != (f == flipped) else "not-flagged" for f in FAMILIES}
        rule = by_family("max", rule="Flag it.", flag_if={bound: tenths / 10}, verdict=verdict)
        assert errors(derive(write(tmp_path, cell_rows(audit), decision_rules=[rule]))) == expected


@pytest.mark.slow
@given(st.fixed_dictionaries(dict.fromkeys(product(SLICES, FAMILIES), st.integers(0, 9999))))
def test_a_number_from_unrounded_data_matches_its_rounded_table(tmp_path, scores):
    audit = {cell: (score, 1000) for cell, score in scores.items()}
    rows = [f"{s},{f},7,{score / 1000:.1f}" for (s, f), score in scores.items()]
    table = {
        "path": "t.csv",
        "rows": "cells",
        "keys": ["slice", "family"],
        "columns": {"hit": {"decimals": 1}},
    }
    claims = right_claims(audit, 6)
    assert errors(derive(write(tmp_path, rows, table=table, unit="score", claims=claims))) == []
    # No take can move by more than twice the half unit that each cell may have lost.
    claims[2]["value"]["f"] = f"{float(truth(audit, 'gap', 'f')) + 0.201:.6f}"
    report = derive(write(tmp_path, rows, table=table, unit="score", claims=claims))
    assert errors(report) == [("claim-mismatch", "/claims/2/value/f")]


@pytest.mark.slow
@given(audits)
def test_what_write_fills_in_passes_and_stays(tmp_path, audit):
    file = write(tmp_path, cell_rows(audit), claims=[by_family(take) for take in TAKES])
    assert derive(file, write=True).evidence == "re-derived"
    for claim in json.loads(file.read_text())["claims"]:
        assert claim["value"] == pytest.approx(
            {f: truth(audit, claim["id"], f) for f in FAMILIES}, abs=5.1e-3
        )
    assert derive(file, write=True).changes == ()
