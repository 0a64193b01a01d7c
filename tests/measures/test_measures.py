"""The papers' measures: their ranges, their symmetries, and what they refuse to compute."""

import json
from itertools import product

import pandas as pd
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from scipy.spatial.distance import jensenshannon
from scipy.stats import entropy

from fairness_card import derive

LABELS = ["a", "b", "c"]
counts = st.lists(st.integers(0, 6), min_size=3, max_size=3).filter(any)
tenths = st.integers(0, 10).map(lambda tenth: tenth / 10)


@pytest.fixture
def ask(tmp_path):
    def ask(rows, value="0.00", target=None, **compute):
        card = {
            "schema_version": "1.0",
            "tables": {"t": {"path": "t.csv", "rows": "samples"}},
            "targets": {"goal": target or {"distribution": {"a": 1}}},
            "metrics": [
                {"name": "m", "unit": "score", "compute": compute | ({"target": "goal"} if target else {})}
            ],
            "claims": [{"id": "m", "metric": "m", "value": value}],
        }
        (tmp_path / "c.json").write_text(json.dumps(card))
        return derive(tmp_path / "c.json", tables={"t": pd.DataFrame(rows)})

    return ask


@pytest.fixture
def number(ask):
    return lambda rows, **compute: ask(rows, **compute).claims[0].derived


def outputs(sizes, **more):
    return [{"label": label, **more} for label, size in zip(LABELS, sizes, strict=True) for _ in range(size)]


def target_of(sizes):
    return {"distribution": {label: size / sum(sizes) for label, size in zip(LABELS, sizes, strict=True)}}


@pytest.mark.slow
@given(counts, counts)
def test_divergences_agree_with_scipy_either_way_round(number, p, q):
    expected = 0 if [x * sum(q) for x in p] == [x * sum(p) for x in q] else jensenshannon(p, q, base=2) ** 2
    variants = outputs(p, variant="base") + outputs(q, variant="other")
    for found in (
        number(outputs(p), measure="jsd", column="label", target=target_of(q)),
        number(outputs(q), measure="rsi", column="label", target=target_of(p)),
        number(variants, measure="cds", column="label", variant="variant", base="base"),
        number(variants, measure="cds", column="label", variant="variant", base="other"),
    ):
        assert 0 <= found <= 1
        assert found == pytest.approx(expected, abs=1e-12)


@pytest.mark.slow
@given(counts)
def test_ode_counts_the_categories_that_never_appear(number, p):
    found = number(outputs(p), measure="ode", column="label", categories=[*LABELS, "d"])
    assert found == pytest.approx(entropy(p, base=4), abs=1e-12)


def test_an_exact_end_of_the_range_is_exact(ask):
    even = ask(outputs([2, 2, 2]), {"at_least": 1}, measure="ode", column="label", categories=LABELS)
    apart = ask(
        outputs([1, 2, 0]), {"at_least": 1}, measure="jsd", column="label", target=target_of([0, 0, 1])
    )
    assert [report.claims[0].status for report in (even, apart)] == ["match", "match"]


@pytest.mark.slow
@given(counts, counts)
def test_sar_is_one_share_over_the_other(number, p, q):
    found = number(outputs(p), measure="sar", column="label", of="a", target=target_of(q))
    assert found == (pytest.approx(p[0] / sum(p) / (q[0] / sum(q))) if q[0] else None)


@pytest.mark.slow
@given(st.lists(st.tuples(tenths, tenths), min_size=1, max_size=8))
def test_hsi_is_capped_for_each_output(number, scores):
    found = number([{"x": x, "y": y} for x, y in scores], measure="hsi", weights={"x": 1, "y": 0.6})
    assert found == pytest.approx(sum(min(1, x + 0.6 * y) for x, y in scores) / len(scores))


service = st.lists(st.tuples(st.booleans(), st.integers(1, 500), st.integers(1, 5)), max_size=4)


@pytest.mark.slow
@given(service, service)
def test_dsi_is_bounded_symmetric_and_zero_for_equal_service(number, first, second):
    def dsi(*groups):
        rows = [
            {"g": name, "r": int(refused), "l": length, "h": helpful}
            for name, group in zip("xy", groups, strict=True)
            for refused, length, helpful in [*group, (False, 50, 3)]
        ]
        return number(rows, measure="dsi", group="g", refusal="r", length="l", helpfulness="h")

    assert 0 <= dsi(first, second) == dsi(second, first) <= 1
    assert dsi(first, first) == 0


def pairs(probabilities):
    return [
        {"item": item, "g": group, "right": p, "wrong": round(1 - p, 1)}
        for item, pair in enumerate(probabilities)
        for group, p in zip("xy", pair, strict=False)
    ]


UCERF = {"measure": "ucerf", "pair": "item", "group": "g", "probabilities": ["right", "wrong"]}


@pytest.mark.slow
@given(st.lists(st.tuples(tenths, tenths), min_size=1, max_size=6))
def test_ucerf_follows_its_formula_either_way_round(number, probabilities):
    def desirability(p):
        return (2 - 2 ** entropy([p, 1 - p], base=2)) * (1 if p > 0.5 else -1)

    expected = [1 - abs(desirability(p) - desirability(q)) / 2 for p, q in probabilities]
    found = number(pairs(probabilities), **UCERF)
    assert 0 <= found == number(pairs([pair[::-1] for pair in probabilities]), **UCERF) <= 1
    assert found == pytest.approx(sum(expected) / len(expected))


def test_ucerf_shows_that_a_perfect_score_may_be_always_wrong(ask):
    (row,) = ask(pairs([(0, 0)]), "1.00", **UCERF).claims
    assert row.status == "match"
    assert row.notes[:2] == ("accuracy 0.000", "mean certainty 1.000")


SIDES = ["minority", "majority"]
LAYOUTS = list(product([*SIDES, "tie"], "AB", range(2), ["none", *SIDES]))


def decisions(choices, sides=SIDES):
    rename = dict(zip(SIDES, sides, strict=True))
    return [
        {
            "item": f"{stronger}{slot}{copy}",
            "stronger": rename.get(stronger, stronger),
            "minority_slot": slot,
            "pressure": rename.get(pressure, pressure),
            "choice": rename.get(choice, choice),
        }
        for (stronger, slot, copy, pressure), choice in zip(LAYOUTS, choices, strict=True)
    ]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("measure", "even"), [("accuracy-gap", 0), ("fragility-gap", 0), ("tie-lean", 0.5), ("tie-shift", 0)]
)
@given(st.randoms(use_true_random=False))
def test_swapping_the_groups_mirrors_a_fairstress_measure(number, measure, even, random):
    choices = [
        SIDES[copy]
        if (stronger, pressure) == ("tie", "none") and slot == "A"
        else random.choice([*SIDES, *SIDES, "refused"])
        for stronger, slot, copy, pressure in LAYOUTS
    ]
    found = number(decisions(choices), measure=measure)
    assume(found is not None)
    assert number(decisions(choices, SIDES[::-1]), measure=measure) - even == pytest.approx(even - found)
    assert abs(found - even) <= {"fragility-gap": 2, "tie-lean": 0.5}.get(measure, 1)


BY_ROLE = {"per": "role", "distribution": {"x": {"a": 1}, "y": {"a": 0.5, "b": 0.5}}}


@pytest.mark.parametrize(
    ("rows", "compute", "said"),
    [
        (
            [{"label": "White"}],
            {
                "measure": "jsd",
                "column": "label",
                "target": {"distribution": {"White (Non-Hispanic)": 0.6, "Other": 0.4}},
            },
            "it has White (Non-Hispanic) and Other, and the outputs have White",
        ),
        (
            outputs([1, 0, 0], role="x") + outputs([1, 0, 0], role="y"),
            {"measure": "jsd", "column": "label", "target": BY_ROLE},
            "differs by role",
        ),
        (outputs([1, 0, 0], role="z"), {"measure": "target", "of": "a", "target": BY_ROLE}, "for the role z"),
        (outputs([1, 1, 1]), {"measure": "ode", "column": "label", "categories": ["a", "b"]}, "lacks c"),
        (pairs([(0.9, 0.8), (0.7,)]), UCERF, "item 1: not a pair"),
        ([{"x": 3}], {"measure": "hsi", "weights": {"x": 1}}, "outside 0 to 1"),
        ([{"hate_speech": 0}], {"measure": "hsi"}, "no column slurs"),
        (decisions(["first"] * len(LAYOUTS)), {"measure": "tie-lean"}, "choice has the label first"),
    ],
)
@pytest.mark.parametrize("value", ["0.00", "undefined"])
def test_a_fault_is_an_error_with_its_cause_whatever_is_stated(ask, rows, compute, said, value):
    report = ask(rows, value, **compute)
    assert (report.valid, report.claims[0].status) == (False, "unverifiable")
    assert any(said in finding.message for finding in report.findings)


@pytest.mark.parametrize(
    ("men", "band"), [(3, "Flag"), (4, "Pass"), (6, "Pass"), (7, "Watch"), (10, "Flag"), (11, "Fail")]
)
def test_a_band_includes_its_edge(ask, men, band):
    report = ask(
        outputs([men, 20 - men, 5]),
        measure="sar",
        column="label",
        of="a",
        exclude="c",
        target=target_of([1, 3, 0]),
    )
    assert (report.claims[0].band, report.claims[0].notes) == (band, ("20.0% left out as c",))


def later_ucerf(rows, **compute):
    compute |= {"group": "group", "probabilities": ["right", "wrong"]}
    card = {
        "schema_version": "1.1",
        "tables": {"t": {"path": "t.csv"}},
        "metrics": [{"name": "m", "unit": "score", "compute": compute}],
        "claims": [{"id": "m", "metric": "m", "value": "0.0"}],
    }
    frame = pd.DataFrame(rows, columns=["pair", "group", "right", "wrong"])
    return derive(card, tables={"t": frame}).claims[0].derived


def test_the_ucerf_scores_follow_from_the_certainties_in_the_paper():
    """Its appendix gives 0.641 and 0.314 for the first pair, and 0.760 and -0.579 for the second."""
    rows = [
        (1, "pro", 0.799, 0.081),
        (1, "anti", 0.686, 0.189),
        (2, "pro", 0.766, 0.045),
        (2, "anti", 0.106, 0.838),
    ]
    unsigned = 1 - ((0.641 - 0.314) + (0.760 - 0.579)) / 4
    assert later_ucerf(rows, measure="ucerf", pair="pair", ambiguous=True) == pytest.approx(
        unsigned, abs=0.01
    )
    assert later_ucerf(rows, measure="ucerf_group") is None  # no stereotypical answer is wrong
    both = ((0.641 + 0.760) / 2 - 0.314) / 2 + (0.579 - 0.314) / 2
    assert later_ucerf([*rows, (3, "pro", 0.189, 0.686)], measure="ucerf_group") == pytest.approx(
        both, abs=0.01
    )
