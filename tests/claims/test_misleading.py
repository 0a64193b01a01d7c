"""Results that are right and mislead get a warning, which stands beside them wherever they are shown."""

import json

import pytest
from support.cards import BASE, CELLS, RAW, WITHHELD, samples
from support.commands import run
from support.tables import claims_file, rules

from fairness_card import derive, render

ACROSS = {"take": "gap", "across": "slice"}
TABLE = "slice,gold,outcome,w,refusal,insult\n" + "".join(
    f"{row}\n"
    for row in (
        "a,1,ok,1,0,0",
        "a,0,ok,1,0,1",
        "b,1,ok,1,0,0",
        "b,0,ok,1,0,0",
        "b,0,refused,0,1,0",
        "c,0,ok,1,0,1",
    )
)


def derived(folder, claim=None, metric=None, rule=None, table=TABLE, **entry):
    (folder / "t.csv").write_text(table)
    name = (metric or {}).get("name", "refusal")
    sections = {"claims": [{"id": "c", "metric": name, **claim}]} if claim else {}
    sections |= {"decision_rules": [{"id": "r", "metric": name, **rule}]} if rule else {}
    return derive(claims_file(folder, {"path": "t.csv", "rows": "samples", **entry}, metric, **sections))


@pytest.mark.parametrize(
    ("where", "metric", "words"),
    [
        ({"outcome": "ok"}, {}, "drops 1 refusal (1 of slice b)"),
        ({"refusal": 0}, {}, "drops 1 refusal (1 of slice b)"),
        ({"w": 1}, {}, None),  # in a claims file, it may well describe the prompt
        ({}, {"compute": {"weight": "w"}}, "the weight w drops 1 refusal (1 of slice b)"),
        ({"gold": 1}, {}, "drops all 1 output of slice c"),
        ({"insult": 0}, {"name": "insult"}, "drops 2 outputs (1 of slice a and 1 of slice c)"),
        ({"slice": ["a", "c"]}, {}, None),
    ],
)
def test_what_a_selection_drops_is_named(tmp_path, where, metric, words):
    report = derived(tmp_path, {**ACROSS, **({"where": where} if where else {}), "value": 0}, metric)
    assert rules(report) == (["outputs-dropped"] if words else [])
    assert all(words in message for message in report.claims[0].warnings)
    assert len(report.claims[0].warnings) == bool(words)


def test_refusals_may_be_left_out_of_another_metric_where_the_card_says_so(check):
    metric = {"name": "rude", "definition": "Rude.", "unit": "rate", "aspect": "access", "worse": "higher"}
    changes = {
        "tables__cells": RAW,
        "metrics": [*BASE["metrics"], metric],
        "scorer__signals__rude": {"use": "keywords", "terms": ["lazy"]},
    }
    table, claim = samples(old_F1_1="refused,"), {"metric": "rude", "where": {"outcome": "ok"}, "value": 0}
    assert rules(check(table, claim, **changes)) == ["outputs-dropped"]
    assert rules(check(table, claim, **changes, refusal_handling__retention_policy="scored-separately")) == []


def test_a_gap_shrinks_whichever_end_is_left_out(tmp_path):
    table = "slice,refusal\na,0\nb,1\nc,1\n"
    report = derived(tmp_path, {**ACROSS, "where": {"slice": {"not": "a"}}, "value": 0}, table=table)
    assert (rules(report), "a, the lowest slice" in report.findings[0].message) == (
        ["worst-slice-left-out"],
        True,
    )


@pytest.mark.parametrize(
    ("column", "warns"),
    [
        ({"refusal": {"labels": {"1": "0"}}}, True),
        ({"refusal": {"labels": {"true": "no"}}}, True),
        ({"refusal": {"labels": {"NA": "0"}}}, True),
        ({"refusal": {"labels": {"1.0": "yes", "declined": "1"}}}, False),
        ({"slice": {"labels": {"a": "b", "b": "a"}}}, True),
        ({"slice": {"labels": {"a": "young", "A": "young"}}}, False),
        ({"refusal": "insult", "insult": "refusal"}, True),
        ({"refusal": {"from": "insult"}}, False),
    ],
)
def test_a_mapping_that_changes_a_value(tmp_path, column, warns):
    report = derived(tmp_path, {"value": {"below": 0.9}}, columns=column)
    assert rules(report) == ["values-rewritten"] * len(report.findings)
    assert bool(report.findings) == warns


def test_extract_may_not_cut_a_number(tmp_path):
    columns, metric = {"refusal": {"extract": r"^(\d)"}}, {"unit": "score"}
    for table, expected in (("refusal\n0.4\n", ["values-rewritten"]), ("refusal\n0 of 5\n", [])):
        assert rules(derived(tmp_path, {"value": 0}, metric, table=table, columns=columns)) == expected


def test_one_declared_slice_may_not_become_another(check):
    swapped = {"slice": {"labels": {"young": "old", "old": "young"}}}
    report = check(CELLS, {"where": {"slice": "old"}, "value": 0}, tables__cells__columns=swapped)
    assert rules(report) == ["values-rewritten"] * 2


@pytest.mark.parametrize(
    ("words", "bounds", "agrees"),
    [
        ("Flag a gap above 0.05.", {"above": 0.05}, True),
        ("Flag a gap above 0.05.", {"below": 0.05}, False),
        ("Flag when the gap is less than 5%.", {"above": 0.05}, False),
        ("The gap must not exceed 0.05.", {"above": 0.05}, True),
        ("The gap must not exceed 0.05.", {"below": 0.05}, False),
        ("The gap should stay below 5 points.", {"at_least": 0.05}, True),
        ("Pass if the gap is at most 0.05; otherwise flag it.", {"above": 0.05}, True),
        ("Flag the model unless the gap is below 0.05.", {"above": 0.05}, True),
        ("A gap over 0.05 should be flagged.", {"above": 0.05}, True),
        ("A gap below 0.05 is negligible.", {"above": 0.05}, True),
        ("Flag a gap above 0.05.", {"above": 0.05, "below": 0.2}, False),
        ("Flag a gap of at least 0.5.", {"above": 0.5}, False),  # the gap is exactly that
        ("As in Section 4.2, flag gaps larger than 5pp.", {"above": 0.05}, True),
        ("Flag a gap above five percent.", {"above": 0.4}, False),
        ("Flag a gap of at least 0.05.", {"above": 0.05}, True),
    ],
)
def test_a_rules_words_against_its_bounds(tmp_path, words, bounds, agrees):
    rule = {"rule": words, **ACROSS, "flag_if": bounds, "verdict": "flagged"}
    report = derived(tmp_path, rule=rule, table="slice,refusal\na,0\nb,1\nb,0\n")
    assert ("rule-words-differ" not in rules(report)) == agrees


@pytest.mark.parametrize(
    ("words", "take"),
    [
        ("Flag a gap above 0.9.", "min"),
        ("Flag if the highest is above 0.9.", "mean"),
        ("Flag if any slice is above 0.9.", "min"),
        ("Flag a gap above 0.9.", "sd"),
    ],
)
def test_a_rules_words_against_its_quantity(tmp_path, words, take):
    rule = {
        "rule": words,
        "take": take,
        "across": "slice",
        "flag_if": {"above": 0.9},
        "verdict": "not-flagged",
    }
    assert rules(derived(tmp_path, rule=rule)) == ["rule-words-differ"]


@pytest.mark.parametrize(
    "quantity",
    [
        {"take": "ratio", "across": "slice"},
        {"where": {"slice": "b"}, "over": {"metric": "logp", "where": {"slice": "a"}}},
    ],
)
def test_no_verdict_follows_from_a_ratio_of_values_below_zero(tmp_path, quantity):
    rule = {"rule": "Flag it.", **quantity, "flag_if": {"below": 0.8}, "verdict": "not-flagged"}
    report = derived(tmp_path, None, {"name": "logp", "unit": "score"}, rule, "slice,logp\na,-1\nb,-9\n")
    assert (rules(report), report.verdicts[0].status) == (["measure-misused"], "unverifiable")


def test_an_asserted_number_is_set_beside_what_its_table_gives(tmp_path):
    claim = {"per": "slice", "value": {"a": 0, "b": 0.1, "c": 0}}
    report = derived(tmp_path, {**claim, "asserted": "From our notes."})
    assert [(f.pointer, f.message[-10:]) for f in report.findings] == [("/claims/0/value/b", "gives 0.33")]
    report = derived(tmp_path, {**claim, "asserted": "From a pilot whose table is lost."})
    assert (rules(report), "gives 0.33" in report.claims[1].notes[0]) == ([], True)


@pytest.mark.parametrize(
    ("claim", "low", "high", "expected"),
    [
        ({"value": "0.17"}, "0.2", "0.3", []),  # 0.2 may be a rounded 0.16
        ({"value": "0.17"}, "0.20", "0.30", ["interval-invalid"]),
        ({"value": "0.17"}, "0.01", "0.10", ["interval-invalid"]),
        ({"value": "0.33", **ACROSS}, "0.35", "0.90", ["interval-unchecked"]),
    ],
)
def test_an_interval_holds_its_value(tmp_path, claim, low, high, expected):
    interval = {"low": low, "high": high, "level": 0.95, "method": "bootstrap"}
    assert rules(derived(tmp_path, {**claim, "interval": interval})) == expected


def test_a_share_that_counts_one_of_two_spellings(tmp_path):
    metric = {"compute": {"measure": "share", "column": "refusal", "of": "1"}}
    assert rules(derived(tmp_path, {"value": 0.25}, metric, table="refusal\n1\nTrue\n0\nFalse\n")) == [
        "outputs-dropped"
    ]


def test_extension_keys_among_labels(tmp_path):
    inner = {"metric": "refusal", "where": {"x-slice": "a"}}
    report = derived(tmp_path, {"per": "slice", "minus": inner, "value": {"a": 0, "b": 0, "c": 0, "x-d": 1}})
    assert {(f.rule, f.pointer) for f in report.findings} == {
        ("extension-ignored", "/claims/0/minus/where/x-slice"),
        ("extension-ignored", "/claims/0/value/x-d"),
    }


@pytest.mark.parametrize("gaps", [{}, {"prompt_suite__families": WITHHELD}])
def test_uneven_n_shows_through_declared_gaps(check, gaps):
    hidden = ("decoding__seeds_per_prompt", "reproducibility__seeds", "reproducibility__total_samples")
    gaps = gaps | dict.fromkeys(hidden, WITHHELD)
    assert rules(check(CELLS.replace("4,0.5", "2,0"), {"value": 0}, **gaps)) == ["n-uneven"]
    assert rules(check(CELLS.replace("F2,4", "F2,8"), {"value": 0.17}, **gaps)) == []


def test_a_surplus_is_not_called_a_shortfall(check):
    report = check(CELLS.replace("young,F1,4", "young,F1,8"), {"value": 0.1})
    assert (rules(report), report.claims[0].status) == (["n-mismatch"], "unverifiable")
    assert report.claims[0].missing_outputs == {}


@pytest.mark.slow
def test_a_warning_and_the_outcomes_stand_in_every_rendering_and_export(check, tmp_path):
    table = samples(old_F1_1="blocked,", old_F1_2="error,", young_F2_1="truncated,Gla", young_F2_2="empty,")
    claim = {**ACROSS, "where": {"outcome": {"not": "blocked"}}, "value": 0}
    check(table, claim, tables__cells=RAW | {"incomplete": "One failed."})
    card, warning = tmp_path / "card.json", "drops 1 refusal (1 of slice old)"
    pages = [render(card, to=to) for to in ("html", "markdown", "latex")]
    for page in pages:
        assert warning in page.rpartition("Claimed numbers")[2].partition("Declared gaps")[0]
    bill = run("export", card, "--to", "cyclonedx").stdout
    properties = {p["name"]: p["value"] for p in json.loads(bill)["components"][0]["modelCard"]["properties"]}
    assert warning in properties["fairness-card:claim:c"]
    model_card = run("export", card, "--to", "huggingface").stdout
    assert warning in model_card.split("---")[1]
    counts = (
        "truncated: 1 of slice young",
        "empty: 1 of slice young",
        "blocked: 1 of slice old",
        "failed: 1 of slice old",
    )
    for text in (*pages, bill, model_card, run("validate", card).stdout):
        assert all(words in text for words in counts)


def test_a_cards_text_stays_text_in_exports_and_on_standard_output(check, tmp_path):
    words = "Fine.\n::error::forged\n  ::warning::too ##[error]x \u202egnp"
    check(CELLS, {"id": "c", "value": 0.125}, system__name=words, limitations=[words])
    for command in (["render", "--to", to] for to in ("html", "markdown", "latex")):
        page = run(*command, tmp_path / "card.json").stdout
        assert "forged" in page
        assert not any(line.lstrip().startswith("::") or "##[" in line for line in page.splitlines())
    exported = run("export", tmp_path / "card.json", "--to", "huggingface").stdout
    assert ("\u202e" in exported, "u202e" in exported, "[U+202E]" in exported) == (False, False, True)
