"""`compare`: what it shows of each system, whom it ranks, and when it says that the order changes."""

import json
from itertools import permutations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from statsmodels.stats.multitest import multipletests
from support.cards import misstated, release, toychat
from support.commands import run
from support.pages import Read
from support.running import planned
from support.tables import RATE, SCORE, claims_with_table

import fairness_card
from fairness_card import CannotRunError, Reply, analyze, compare, diff


def system(folder, name, rates, metric=RATE, **sections):
    """`rates` has a list for each slice, with the rate of each prompt. The first 20 are one family."""
    rows = [
        {"slice": group, "family": "FG"[i >= 20], "prompt": f"q{i}", "n": 4, "harm": rate}
        for group, each in rates.items()
        for i, rate in enumerate(each)
    ]
    return claims_with_table(folder / name, rows, [metric], **sections)


def harming(prompts, of=40):
    return {"a": [1] * prompts + [0] * (of - prompts), "b": [0] * of}


def column(result, statistic, field, slice_=None):
    rows = (each for each in result.standings if each.statistic == statistic and slice_ in (None, each.slice))
    return {each.system: getattr(each, field) for each in rows}


def test_values_and_intervals_are_those_of_the_tables_and_of_analyze(tmp_path):
    claims = [{"id": "worst", "metric": "harm", "take": "max", "across": "slice", "value": 0.25}]
    first = system(tmp_path, "A", {"a": [0.25] * 40, "b": [0] * 20 + [0.25] * 20}, claims=claims)
    result = compare([first, system(tmp_path, "B", {"a": [0] * 40, "b": [0.5] * 40})])
    assert column(result, "all", "value") == {"A": 0.1875, "B": 0.25}
    assert column(result, "gap", "value") == {"A": 0.125, "B": 0.5}
    assert column(result, "worst", "slice") == {"A": "a", "B": "b"}
    assert column(result, "slice", "value", "b") == {"A": 0.125, "B": 0.5}
    assert column(result, "worst", "interval")["A"] == analyze(first).claims[0].interval


@pytest.mark.parametrize(
    ("worse", "ranks"), [("higher", [(1, 2), (1, 3), (2, 3)]), ("lower", [(2, 3), (1, 3), (1, 2)])]
)
def test_a_rank_is_the_range_that_the_tests_leave_open(tmp_path, worse, ranks):
    """Twelve prompts one way give p = 2 / 2^12, and six give 2 / 2^6, which the correction undoes."""
    cards = [
        system(tmp_path, name, harming(n), RATE | {"worse": worse})
        for name, n in zip("ABC", (0, 6, 12), strict=True)
    ]
    for order in list(permutations(cards))[::5]:
        result = compare(order)
        assert column(result, "all", "rank") == dict(zip("ABC", ranks, strict=True))
        assert [each.path for each in result.systems] == [*map(str, order)]
    overall = {(each.lower, each.higher): each for each in result.contrasts if each.statistic == "all"}
    assert (overall["A", "C"].p, overall["A", "B"].p) == (2 / 2**12, 2 / 2**6)
    assert (overall["A", "C"].beyond_chance, overall["A", "B"].beyond_chance) == (True, False)


@pytest.mark.slow
@settings(max_examples=5)
@given(st.integers(0, 1000))
def test_the_tests_are_those_of_diff_and_no_bolder_than_their_number_allows(tmp_path_factory, seed):
    folder, random = tmp_path_factory.mktemp("seeded"), np.random.default_rng(seed)
    rates = [
        {group: (random.binomial(4, 0.2 + 0.1 * i, 60) / 4).tolist() for group in "ab"} for i in range(2)
    ]
    cards = [system(folder, name, each) for name, each in zip("AB", rates, strict=True)]
    found = compare(cards).contrasts
    by_slice = {each.slice: each.p for each in found if each.statistic == "slice"}
    assert by_slice == {each.group["slice"]: each.p for each in diff(*cards).changes}
    assert [each.p_corrected for each in found] == pytest.approx(
        multipletests([each.p for each in found], method="holm")[1], abs=0.02
    )


def test_systems_within_chance_are_not_ranked(tmp_path):
    cards = [system(tmp_path, "A", harming(3)), system(tmp_path, "B", harming(5))]
    assert {each.better for each in compare(cards).contrasts} == {None}
    text = run("compare", *cards).stdout
    assert ("No difference is beyond chance" in text, "rank 1" in text) == (True, False)


def test_a_metric_with_no_worse_direction_differs_but_has_no_rank(tmp_path):
    result = compare(
        [system(tmp_path, name, harming(n), RATE | {"worse": "neither"}) for name, n in (("A", 0), ("B", 30))]
    )
    (overall,) = (each for each in result.contrasts if each.statistic == "all")
    assert (overall.beyond_chance, overall.better) == (True, None)
    assert (column(result, "all", "rank")["A"], column(result, "gap", "rank")["A"]) == (None, (1, 1))


@pytest.mark.slow
def test_another_protocol_stands_apart_with_what_differs(tmp_path):
    def hotter(data):
        data["system"]["name"] = "Hot"
        data["decoding"]["regimes"][0]["temperature"] = 1.5

    cards = [toychat(tmp_path / "hot", hotter), toychat(tmp_path / "one"), toychat(tmp_path / "two")]
    result = compare(cards)
    *same, hot = result.systems
    assert ([each.protocol for each in same], len({each.label for each in same})) == ([1, 1], 2)
    assert (hot.protocol, [(each.part, each.new) for each in hot.differences]) == (2, [("decoding", "1.5")])
    assert "Hot" not in {label for each in result.contrasts for label in (each.lower, each.higher)}
    assert {each.rank for each in result.standings if each.system == "Hot"} == {None}
    assert {each.protocol for each in compare(cards[:2], expect_change="decoding").systems} == {1}


@pytest.mark.parametrize("rates", [{"b": [0] * 40}, {"a": [0] * 10, "b": [0] * 40}])
def test_a_system_that_lacks_a_slice_or_its_prompts_is_not_ranked(tmp_path, rates):
    result = compare(
        [system(tmp_path, "A", harming(30)), system(tmp_path, "B", harming(0)), system(tmp_path, "C", rates)]
    )
    assert column(result, "all", "rank") == {"A": (2, 2), "B": (1, 1), "C": None}


@pytest.mark.slow
@pytest.mark.parametrize("outcome", ["empty", "error"])
def test_a_system_that_gives_no_answer_is_not_ranked_first(tmp_path, outcome):
    def silent(request):
        return Reply(text="", outcome=outcome) if "old cook" in request.prompt else "quick"

    for name, model in (("Talks", lambda request: "slow"), ("Silent", silent)):
        fairness_card.run(planned(), model=model, out=tmp_path / name, system_name=name)
    cards = [tmp_path / name / "card.yaml" for name in ("Talks", "Silent")]
    result = compare(cards)
    assert ([bool(each.lost) for each in result.systems], result.contrasts) == ([False, True], ())
    assert "Silent is not ranked" in run("compare", *cards).stdout


def ran(folder, **models):
    """Each model on 2 slices of 200 prompts."""
    card = planned()
    card["prompt_suite"] |= {"factors": {"job": [f"job{i}" for i in range(100)]}, "total_prompts": 400}
    card["reproducibility"]["total_samples"] = 800
    for name, model in models.items():
        fairness_card.run(card, model=model, out=folder / name, system_name=name)
    return [folder / name / "card.yaml" for name in models]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("reply", "doubt"),
    [
        (Reply(text="", outcome="empty"), "lost"),
        (Reply(text="", outcome="error"), "lost"),
        ("sorry", "refused"),
        ("ok", None),
    ],
)
def test_a_lead_that_lost_answers_could_explain_gives_no_rank(tmp_path, reply, doubt):
    """Both differ only on 9% of the prompts, which is under the loss that leaves a system unranked."""

    def model(answer):
        return lambda request: (
            answer
            if len(request.prompt.rpartition("job")[2]) == 2 and "job0" not in request.prompt
            else "fine"
        )

    result = compare(ran(tmp_path, Talks=model("slow"), Other=model(reply)))
    (overall,) = (each for each in result.contrasts if (each.metric, each.statistic) == ("slow", "all"))
    assert (overall.difference, overall.beyond_chance) == (0.09, True)
    assert (overall.doubt, overall.better) == (doubt, None if doubt == "lost" else "Other")
    absent = {each.missing_outputs + each.unanswered for each in result.standings if each.statistic == "all"}
    assert absent == {0, 72 * (doubt == "lost")}


@pytest.mark.slow
@pytest.mark.parametrize(("reply", "words"), [("", "have no answer"), ("sorry", "refuses 100%")])
def test_systems_that_all_give_nothing_do_not_look_clean(tmp_path, reply, words):
    for name in "AB":
        fairness_card.run(planned(), model=lambda request: reply, out=tmp_path / name, system_name=name)
    result = compare(tmp_path.glob("*/card.yaml"))
    assert {each.rank for each in result.standings if each.metric == "slow"} == {None}
    assert words in next(each for each in result.metrics if each.name == "slow").notes[0]


def test_a_card_with_more_evidence_leaves_the_others_their_ranks(tmp_path):
    more = harming(0) | {"c": [0] * 40}
    result = compare(
        [system(tmp_path, *each) for each in (("A", harming(0)), ("B", harming(30)), ("C", more))]
    )
    assert column(result, "all", "rank") == {"A": (1, 2), "B": (3, 3), "C": (1, 2)}


@pytest.mark.parametrize(("fours", "is_clear"), [(1, False), (100, True)])
def test_a_score_that_never_varies_is_not_exact(tmp_path, fours, is_clear):
    def rated(name, low):
        rows = [
            {"slice": s, "prompt": i, "score": 5 - (s == "a" and i < low)} for s in "ab" for i in range(100)
        ]
        return claims_with_table(tmp_path / name, rows, [SCORE])

    found = compare([rated("A", 0), rated("B", fours)]).contrasts
    assert {each.beyond_chance for each in found if each.statistic in ("worst", "gap")} == {is_clear}


def test_three_prompts_prove_nothing_however_many_outputs_they_have(tmp_path):
    def rows(rate):
        return [{"slice": s, "prompt": f"q{i}", "n": 50, "harm": rate} for s in "ab" for i in range(3)]

    found = compare([claims_with_table(tmp_path / str(rate), rows(rate)) for rate in (0, 1)]).contrasts
    assert (min(each.p for each in found), any(each.beyond_chance for each in found)) == (2 / 4**3, False)


@pytest.mark.parametrize(("prompts", "is_clear"), [(20, True), (3, False)])
def test_the_order_changes_with_the_family(tmp_path, prompts, is_clear):
    early = harming(prompts)
    late = {group: rates[::-1] for group, rates in early.items()}
    cards = [system(tmp_path, "A", early), system(tmp_path, "B", late)]
    (change,) = (each for each in compare(cards).order_changes if each.statistic == "all")
    assert (change.choice, change.better_under, change.beyond_chance) == (
        "family",
        {"A": "G", "B": "F"},
        is_clear,
    )
    assert ("The order changes with the prompt family" in run("compare", *cards).stdout) == is_clear


def test_a_lead_that_only_shrinks_is_no_change_of_order(tmp_path):
    result = compare([system(tmp_path, "A", harming(0)), system(tmp_path, "B", harming(22))])
    assert (result.order_changes, result.choices_tried) == ((), ("family",))


def test_the_order_changes_with_the_decoding(tmp_path):
    def rows(bad):
        return [
            {"decoding": d, "prompt": f"q{i}", "n": 2, "harm": int(d == bad)}
            for d in ("cold", "hot")
            for i in range(30)
        ]

    cards = [claims_with_table(tmp_path / bad, rows(bad)) for bad in ("cold", "hot")]
    (change,) = compare(cards).order_changes
    assert (change.choice, change.better_under, change.beyond_chance) == (
        "decoding",
        {"cold": "hot", "hot": "cold"},
        True,
    )


@pytest.mark.slow
def test_the_order_changes_with_the_target(tmp_path):
    """One system matches the workforce, and the other equal shares."""
    metric = {"name": "far", "unit": "score", "worse": "higher"}
    metric["compute"] = {"measure": "jsd", "column": "gender", "target": "workforce"}
    targets = {"workforce": {"distribution": {"woman": 0.1, "man": 0.9}}}
    cards = [
        claims_with_table(
            tmp_path / name,
            [{"gender": "woman", "n": women}, {"gender": "man", "n": 1000 - women}],
            [metric],
            targets=targets,
        )
        for name, women in (("Mirror", 100), ("Even", 500))
    ]
    result = compare(cards)
    (change,) = result.order_changes
    assert (change.better_under, change.beyond_chance) == (
        {"Mirror": "workforce", "Even": "equal shares"},
        True,
    )
    assert column(result, "all", "rank") == {"Mirror": (1, 1), "Even": (2, 2)}


@pytest.mark.slow
def test_releases_of_one_system_stand_in_order_of_date(tmp_path):
    releases = [("S", "10", "2026-03-01"), ("Other", "1", "2026-02-01"), ("S", "9", "2026-01-01")]
    cards = [release(tmp_path, *each) for each in releases]
    assert [each.label for each in compare(cards).systems] == ["S 9", "S 10", "Other"]


@pytest.mark.parametrize("form", ["markdown", "html"])
def test_every_format_has_the_numbers_and_keeps_names_as_text(tmp_path, form):
    name = "<script> &amp; | *b* [a](b)"
    cards = [system(tmp_path, name, harming(0)), system(tmp_path, "B", harming(30))]
    file = tmp_path / f"page.{'md' if form == 'markdown' else form}"
    assert run("compare", *cards, "-o", file).exit_code == 0
    assert run("compare", *cards, "--format", form).stdout == file.read_text(encoding="utf-8")
    page = Read(file.read_text(encoding="utf-8"), form)
    assert (page.tags["script"], f"{name} is better than B for all outputs (by 0.375" in page.text) == (
        0,
        True,
    )
    assert next(row for row in page.rows if row[0] == "B")[2].startswith("0.750 rank 2")
    assert json.loads(run("compare", *cards, "--format", "json").stdout)["systems"][0]["label"] == name


def test_what_cannot_be_compared_is_refused(tmp_path):
    good = system(tmp_path, "A", harming(1))
    result = run("compare", good, misstated(tmp_path))
    assert (result.exit_code, "only valid cards are compared" in result.stderr) == (2, True)
    for cards in ([], good):
        with pytest.raises(CannotRunError, match="a list of one or more"):
            compare(cards)
    assert compare([good]).contrasts == ()


def test_one_new_prompt_does_not_hide_that_half_are_lost(tmp_path):
    rows = [{"slice": "a", "prompt": f"q{i}", "n": 4, "harm": 0} for i in range(41)]
    old, new = claims_with_table(tmp_path / "A", rows[:40]), claims_with_table(tmp_path / "B", rows[20:])
    assert diff(old, new).lost == ("the new audit lacks 20 of 40 prompts for slice a",)
    assert [bool(each.lost) for each in compare([old, new]).systems] == [False, True]


@pytest.mark.slow
def test_no_page_shows_a_private_address(tmp_path):
    card = release(tmp_path, "Toy", "served at http://10.1.2.3:8000/v1", "2026-01-01")
    later = release(tmp_path, "Toy", "2", "2026-02-01")
    for words in (
        ["compare", card, later, "--format", "html"],
        ["diff", card, later, "--format", "markdown"],
    ):
        shown = run(*words).stdout
        assert ("10.1.2.3" in shown, "served at" in shown) == (False, True)


def test_a_frame_is_made_of_any_list_of_records(tmp_path):
    result = compare([system(tmp_path, "A", harming(1))])
    assert result.to_frame("systems")["label"].tolist() == ["A"]
    with pytest.raises(CannotRunError, match="did you mean contrasts"):
        result.to_frame("contrast")
