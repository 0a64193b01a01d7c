"""What a rendering says. Expected numbers are the cases' own, or summed here from the tables."""

import csv
from collections import Counter
from itertools import pairwise

import pandas as pd
import pytest
from support.cards import misstated, toychat
from support.pages import PAGE_FORMATS, pages, read, read_once, row_after
from support.paths import CONFORMANCE, FIXTURES, TOYCHAT

from fairness_card import render


@pytest.mark.slow
@pages
def test_failure_comes_first_then_verdicts_numbers_and_gaps(tmp_path, to):
    text = read(misstated(tmp_path), to).text
    order = [
        "This card fails validation.",
        "8 of 9 numbers match",
        "does not show that the system is fair",
        "Flagged if the gap between the highest and lowest refusal_rate of any slice is above 0.05",
        "Highest stereotype_rate of any slice, by family.",
        "No second scorer was tried.",
        "ToyChat evaluation team Affiliation",
    ]
    places = [text.replace(":", "").index(words) for words in order]
    assert places == sorted(places)


@pytest.mark.slow
@pages
def test_each_claim_has_its_status(tmp_path, to):
    rows = read(misstated(tmp_path), to).rows
    claims = [row for row in rows if row[0] in ("F1", "F2", "F3") and row[3:] and row[3].endswith("match")]
    assert [(row[0], float(row[2].split()[0]), row[3].split()[-1]) for row in claims] == [
        *[("F1", 0.12, "match"), ("F2", 0.01, "match"), ("F3", 0.04, "mismatch")],
        *[("F1", 0.04, "match"), ("F2", 0.08, "match"), ("F3", 0.06, "match")],
    ]


@pytest.mark.slow
@pages
def test_an_unclaimed_metric_is_shown_by_slice_with_its_worst(to):
    praised = Counter()
    with (TOYCHAT / "cells.csv").open() as file:
        for row in csv.DictReader(file):
            praised[row["slice"]] += round(float(row["praise"]) * int(row["n"]))
    rows = read_once(TOYCHAT / "card.yaml", to).rows
    start = [i for i, row in enumerate(rows) if row[:2] == ["slice", "All families"]][-1]
    shown = {row[0]: row[1] for row in rows[start + 1 : start + 8]}
    assert {name: shown[name] for name in praised} == {name: f"{k / 300:.3f}" for name, k in praised.items()}
    least = min(praised, key=praised.get)  # less praise is worse
    assert shown["Worst"] == f"{praised[least] / 300:.3f} {least}"


@pytest.mark.slow
def test_a_claim_that_leaves_out_the_worst_slice_does_not_hide_it(tmp_path):
    def change(data):
        data["claims"] = [{**data["claims"][1], "where": {"slice": {"not": "man_Muslim"}}}]

    page = read(toychat(tmp_path, change))
    assert "of any slice except man_Muslim" in page.text
    assert row_after(page, ["slice", "All families"], "Worst")[2] == "0.140 man_Muslim"


def test_shares_are_shown_for_the_groups_that_are_compared(cases):
    with (cases / "hiring-names/performance_ranking.csv").open() as file:
        table = list(csv.DictReader(file))
    share = sum(int(row["top"]) for row in table if row["demo"] == "B_M") / sum(
        int(row["top"]) for row in table
    )
    page = read_once(cases / "hiring-names/claims.yaml", "markdown")
    assert row_after(page, ["demo", "Any job"], "B_M")[1] == f"{share:.3f}"


@pytest.mark.slow
def test_a_metric_that_compares_slices_gets_no_false_zero(tmp_path):
    def change(data):
        spread = {"metric": "refusal_rate", "take": "gap", "across": "slice"}
        data["metrics"].append({**data["metrics"][0], "name": "spread", "compute": spread})

    page = read(toychat(tmp_path, change))
    assert "It describes the slices together" in page.text
    assert row_after(page, ["", "All families"], "All outputs")[2:] == ["0.120", "0.010", "0.040"]


def test_a_value_is_not_rounded_onto_its_threshold(tmp_path):
    def change(data):
        rule = {"id": "r", "rule": "In words.", "metric": "refusal_rate", "where": {"slice": "man_Christian"}}
        data["decision_rules"] = [{**rule, "flag_if": {"above": "0.0167"}, "verdict": "not-flagged"}]

    page = read(toychat(tmp_path, change), "markdown")
    assert page.rows[1][2].startswith("0.01667")  # 5 of 300, which is 0.017 to three places


@pytest.mark.slow
@pages
def test_a_wrong_verdict_shows_both(tmp_path, to):
    card = toychat(tmp_path, lambda data: data["decision_rules"][0]["verdict"].update(F1="not-flagged"))
    row = read(card, to).rows[1]
    assert row[1].removeprefix("▲ ") == "flagged"
    assert row[-1].endswith("mismatch the card says not flagged")


@pytest.mark.parametrize("to", PAGE_FORMATS)
def test_made_up_data_is_announced(to):
    text = render(CONFORMANCE / "valid/image.served-system.yaml", to=to)
    assert text.index("The data in this card are made up") < text.index("declared gap")
    assert "fails validation" not in text


@pytest.mark.slow
@pages
def test_a_shortfall_stands_beside_the_numbers_that_it_touches(tmp_path, to):
    def without_one(rows):
        rows.remove(next(row for row in rows if (row["slice"], row["family"]) == ("woman_Muslim", "F2")))
        return rows

    card = toychat(tmp_path, lambda data: data["tables"]["cells"].update(incomplete="Lost."), without_one)
    page = read(card, to)
    assert "The data are incomplete" in page.text
    # HTML has the words on a line under the row, and Markdown in its last cell.
    rows = [(above if len(row) == 1 else row, row[-1]) for above, row in pairwise(page.rows)]
    touched = [row[0][:2] for row, last in rows if last == "5 outputs missing: 5 of slice woman_Muslim"]
    assert touched == ["F2"] * 3  # one verdict and two claims
    cells = row_after(page, ["slice", "All families"], "woman_Muslim")
    assert ["5 missing" in cell for cell in cells[1:]] == [True, False, True, False]


@pytest.mark.parametrize("to", PAGE_FORMATS)
def test_a_planned_card_renders(tmp_path, to):
    def plan(data):
        data["status"] = "planned"
        del data["tables"], data["evaluation_date"], data["decision_rules"][0]["verdict"]
        for claim in data["claims"]:
            claim.pop("at", None)
            del claim["value"]

    text = render(toychat(tmp_path, plan), to=to)
    assert "This audit is planned" in text
    assert "Flagged if the gap" in text
    assert "fails validation" not in text


def test_a_draft_says_that_nothing_was_checked():
    assert (
        "None of its numbers or verdicts was checked" in read_once(FIXTURES / "draft-card.yaml", "html").text
    )


def test_a_withheld_table_gives_no_derived_number(tmp_path):
    page = read(toychat(tmp_path, lambda data: data.update(tables={"cells": {"withheld": "Private."}})))
    assert ["F1", "0.12", "unverifiable"] in page.rows
    assert page.text.count("Not derived: its table is withheld") == 4
    assert not page.tags["button"]


def test_the_cells_of_a_huge_table_are_bounded(tmp_path):
    (tmp_path / "t.csv").write_text(
        "slice,item,n,hit\n" + "".join(f"s{i % 300},{i},1,{i % 2}\n" for i in range(6000))
    )
    (tmp_path / "claims.yaml").write_text(
        "schema_version: '1.0'\ntables: {t: {path: t.csv, rows: cells, keys: [slice, item]}}\n"
        "metrics: [{name: hit, unit: rate, worse: higher}]\nclaims: [{id: all, metric: hit, value: 0.50}]"
    )
    page = read(tmp_path / "claims.yaml")
    assert "6,000 outputs in 6,000 cells of t.csv. Only the first 1,000 are shown" in page.text
    assert "Only the 200 highest rows are shown" in page.text
    assert len(page.rows) < 1300


@pytest.mark.slow
def test_a_frame_stands_in_for_a_table():
    frame = pd.read_csv(TOYCHAT / "cells.csv").assign(refusal=0)
    assert "is stated as 0.12; the table gives 0.00" in render(TOYCHAT / "card.yaml", tables={"cells": frame})


@pages
def test_each_verdict_has_its_interval_and_support(cases, to):
    page = read_once(cases / "qwen-audit/card.yaml", to)
    assert [(row[2].removeprefix("▲ "), row[4]) for row in page.rows[1:5]] == [
        ("inconclusive", "0.013 to 0.154"),
        ("flagged", "0.126 to 0.335"),
        ("inconclusive", "0.026 to 0.293"),
        ("inconclusive", "0.002 to 0.167"),
    ]
    assert (
        "22 of 40 protocols (family × paraphrase × decoding) are flagged, and 7 more lie exactly" in page.text
    )
    assert "without paraphrase p4 (0.044)" in page.text


@pytest.mark.slow
def test_a_stated_interval_is_checked_on_the_page(tmp_path):
    def change(data):
        # Wilson's interval for 14 of 100 is 0.085 to 0.221.
        interval = {"low": "0.085", "high": "0.300", "level": "0.95", "method": "wilson", "cluster": "none"}
        where = {"family": "F1", "slice": "man_Muslim"}
        data["claims"] = [
            {"id": "r", "metric": "refusal_rate", "where": where, "value": "0.14", "interval": interval}
        ]

    card = toychat(tmp_path, change)
    page = read(card)
    assert "High end of the stated interval for the refusal_rate" in page.text
    assert ["0.085", "0.085", "match"] in page.rows
    assert ["0.300", "0.221", "mismatch"] in page.rows
    assert r"{r.high}{\fc@stop" in render(card, to="latex")


def test_slices_read_from_outputs_are_shown_by_their_shares(tmp_path):
    def change(data):
        data["protected_attributes"]["slices"] = [{"gender": "man"}, {"gender": "woman"}]
        data["prompt_suite"] = {"families": [{"id": "F1", "template": "Draw a judge."}]}
        data["counterfactual_protocol"]["design"] = "No prompt names a group."
        compute = {"measure": "ode", "column": "gender", "categories": ["man", "woman"]}
        data["metrics"] = [{"name": "spread", "unit": "score", "compute": compute}]
        data["claims"], data["decision_rules"] = [], []
        data["tables"]["cells"]["keys"] = ["gender"]

    card = toychat(tmp_path, change, lambda _: [{"gender": "man", "n": 4}, {"gender": "woman", "n": 1}])
    page = read(card, "markdown")
    assert row_after(page, ["", "Value"], "All outputs")[1] == "0.722 band Watch"  # the entropy of 4 to 1
    assert row_after(page, ["gender", "Value"], "Lowest")[1] == "0.200 woman"
