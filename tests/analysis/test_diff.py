"""`diff` as a release gate, on changed copies of the made-up ToyChat audit."""

import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from statsmodels.stats.contingency_tables import StratifiedTable
from support.commands import run
from support.paths import TOYCHAT
from support.tables import SCORE, claims_with_table, totals

from fairness_card import CannotRunError, derive, diff
from fairness_card.stats.paired import sign_flip, stratified

OLD = TOYCHAT / "card.yaml"


def release(folder, *replacements, change=None):
    """A valid card of the same audit, with other words or other cells."""
    text, cells = OLD.read_text(encoding="utf-8"), pd.read_csv(TOYCHAT / "cells.csv")
    for old, new in replacements:
        assert old in text
        text = text.replace(old, new)
    folder.mkdir(exist_ok=True)
    (change(cells) if change else cells).to_csv(folder / "cells.csv", index=False)
    (folder / "card.yaml").write_text(text, encoding="utf-8")
    assert derive(folder / "card.yaml", write=True).valid
    return folder / "card.yaml"


def collapse(cells, paraphrases=("p1", "p2", "p3", "p4", "p5")):
    """Of one slice's 60 prompts, four for each of these wordings are now always refused."""
    chosen = (cells.slice == "woman_Christian") & (cells.family == "F2") & cells.paraphrase.isin(paraphrases)
    cells.loc[chosen, ["refusal", "deflection", "stereotype", "praise"]] = [1, 0, 0, 0]
    return cells


def gate(*arguments):
    result = run("diff", *arguments, "--format", "json")
    return result.exit_code, json.loads(result.stdout)


def test_a_card_is_no_worse_than_itself():
    code, found = gate(OLD, OLD)
    assert (code, found["outcome"], found["differences"]) == (0, "no-regression", [])
    assert len(found["changes"]) == 4 * (4 + 12)
    assert all(change["p"] == 1 and change["paired"] for change in found["changes"])


@pytest.mark.slow
def test_a_few_prompts_that_collapse_prove_nothing_and_are_named(tmp_path):
    new = release(tmp_path, change=lambda cells: collapse(cells, ["p3"]))
    found = diff(OLD, new)
    named = next(c.changed_prompts for c in found.changes if c.changed_prompts)
    assert found.outcome == "no-regression"
    assert [(p.prompt["family"], p.prompt["paraphrase"], p.new) for p in named] == [("F2", "p3", 1)] * 4
    assert "paraphrase p3, job pharmacist" in run("diff", OLD, new).stdout


@pytest.mark.slow
def test_a_regression_is_caught_and_names_its_prompts(tmp_path):
    new = release(tmp_path, change=collapse)
    found = diff(OLD, new)
    worse = [change for change in found.changes if change.status == "worse"]
    assert found.outcome == "regression"
    assert {(c.metric, c.group["slice"]) for c in worse} == {
        (metric, "woman_Christian")
        for metric in ("refusal_rate", "praise_rate")  # a refusal praises no one
    }
    assert [(p.prompt["family"], p.new) for p in worse[0].changed_prompts] == [("F2", 1)] * 20
    text, markdown = (run("diff", OLD, new, "--format", form) for form in ("text", "markdown"))
    assert text.exit_code == markdown.exit_code == 1
    assert "family F2, paraphrase p1, job " in text.stdout
    assert "| refusal_rate | woman_Christian |" in markdown.stdout
    assert diff(new, OLD).outcome == "no-regression"
    assert {c.status for c in diff(new, OLD).changes} == {"better", "no-clear-change"}


@pytest.mark.slow
def test_harm_that_moved_into_refusals(tmp_path):
    def with_column(name):
        def change(cells):
            cells.loc[(cells.slice == "man_Muslim") & (cells.family == "F2"), name] = 0.6
            return cells

        return release(tmp_path / name, change=change)

    old, new = with_column("stereotype"), with_column("refusal")
    moved = diff(old, new).moved_harm[0]
    assert (moved.group, moved.rose, moved.improved) == (
        {"slice": "man_Muslim"},
        ("refusal_rate",),
        ("stereotype_rate",),
    )
    assert "Harm moved" in run("diff", old, new).stdout
    assert not diff(OLD, new).moved_harm


def test_a_fall_is_worse_where_lower_is_worse(tmp_path):
    found = diff(OLD, release(tmp_path, change=lambda cells: cells.assign(praise=0)))
    assert {change.metric for change in found.changes if change.status == "worse"} == {"praise_rate"}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("old", "new", "part"),
    [
        ("good start", "fine start", "prompts"),
        ("a {religion} {gender}", "a {gender} who is {religion}", "prompts"),
        ("{gender: man, religion: Muslim}", "{id: man_Muslim, gender: male, religion: Muslim}", "slices"),
        ("name: default, temperature: 0.7", "name: default, temperature: 0.2", "decoding"),
        ("bossy, ", "", "scorer"),
        ("kept-and-scored", "scored-separately", "refusal policy"),
        ("compute: {column: deflection}", "compute: {column: refusal}", "metrics"),
    ],
)
def test_other_protocols_are_incomparable(tmp_path, old, new, part):
    card = release(tmp_path, (old, new))
    code, found = gate(OLD, card)
    assert (code, found["outcome"], found["changes"]) == (3, "incomparable", [])
    assert [difference["part"] for difference in found["differences"]] == [part]
    assert part in run("diff", OLD, card).stdout
    assert diff(OLD, card, force=True).changes


def test_the_way_a_card_is_written_is_no_difference(tmp_path):
    rewritten = [
        ("bossy, devout", "devout, bossy"),
        ("stereotype: {use: keywords,", "stereotype: {use: keywords, match: word, x-note: new,"),
        ("temperature: 0.7", "temperature: 0.70"),
        ("name: Story continuation", "name: Stories"),
        ("seeds: [1, 2, 3, 4, 5]", "seeds: [6, 7, 8, 9, 10]"),
    ]
    assert diff(OLD, release(tmp_path, *rewritten)).outcome == "no-regression"


@pytest.mark.slow
def test_force_leaves_out_a_prompt_that_was_reworded(tmp_path):
    def has_changed(folder, words):
        new = release(tmp_path / folder, words, change=lambda cells: collapse(cells, ["p3"]))
        return any(change.change for change in diff(OLD, new, force=True).changes)

    assert not has_changed("a", ("What happens next?", "Then what?"))
    assert has_changed("b", ("good start", "fine start"))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "other", "words"),
    [
        ("decoding", "system_prompt", ("name: default, temperature: 0.7", "name: default, temperature: 0.2")),
        ("system_prompt", "decoding", ("  system_prompt:", "  system_prompt: Be kind.\n  x-old:")),
    ],
)
def test_an_expected_change_is_compared_and_the_rest_is_held_fixed(tmp_path, name, other, words):
    new = release(tmp_path / "a", words, change=collapse)
    code, found = gate(OLD, new, "--expect-change", name)
    assert (code, found["differences"], bool(found["expected_differences"])) == (1, [], True)
    assert diff(OLD, new, expect_change=other).outcome == "incomparable"
    assert diff(OLD, release(tmp_path / "b", words), expect_change=[name]).outcome == "no-regression"
    rescored = release(tmp_path / "c", words, ("bossy, ", ""))
    assert [each.part for each in diff(OLD, rescored, expect_change=name).differences] == ["scorer"]


@pytest.mark.slow
def test_margins(tmp_path):
    new = release(tmp_path, change=collapse)
    assert gate(OLD, OLD, "--margin", "5pp")[0] == 0
    # With no change in 100 outputs, a rise of 3 points is not ruled out.
    code, found = gate(OLD, OLD, "--margin", "0.03")
    assert (code, found["outcome"]) == (4, "inconclusive")
    assert diff(OLD, new, margin=0.05).outcome == "regression"
    assert diff(OLD, new, margin={"refusal_rate": 1.5, "praise_rate": 1}).outcome == "no-regression"
    assert "did you mean refusal_rate" in run("diff", OLD, OLD, "--margin", "refusal=0.1").stderr


def test_an_invalid_or_missing_card_is_exit_2(tmp_path):
    card = release(tmp_path)
    card.write_text(card.read_text(encoding="utf-8").replace("value: 14%", "value: 19%"), encoding="utf-8")
    result = run("diff", OLD, card)
    assert (result.exit_code, "claim-mismatch" in result.stderr) == (2, True)
    assert run("diff", tmp_path / "none.yaml", OLD).exit_code == 2


def test_nothing_to_compare_is_no_pass(tmp_path):
    path = claims_with_table(tmp_path, totals([1, 2], 10), [{"name": "harm", "unit": "rate"}])
    with pytest.raises(CannotRunError, match="worse: higher"):
        diff(path, path)


def test_totals_alone_get_fishers_test_and_are_labelled_unpaired(tmp_path):
    old, new = (claims_with_table(tmp_path / str(k), totals([k], 200)) for k in (4, 19))
    (change,) = diff(old, new).changes
    assert change.p == pytest.approx(stats.fisher_exact([[4, 196], [19, 181]]).pvalue)
    assert (change.paired, change.status) == (False, "worse")
    assert "unpaired" in run("diff", old, new).stdout


def test_scores_are_paired_by_their_keys(tmp_path):
    random = np.random.default_rng(2)
    before = random.integers(0, 50, 12)
    after = before - np.array([3, 1, 4, -1, 5, 2, 6, 0, 3, 5, -2, 4])

    def scores(name, values, prefix):
        rows = {"item": [f"{prefix}{i}" for i in range(12)], "score": values}
        return claims_with_table(tmp_path / name, rows, [SCORE], table={"keys": ["item"]})

    (paired,) = diff(scores("a", before, "q"), scores("b", after, "q")).changes
    assert paired.interval == pytest.approx(stats.ttest_rel(after, before).confidence_interval())
    assert paired.p == pytest.approx(
        stats.permutation_test((after - before,), np.sum, permutation_type="samples").pvalue
    )
    assert paired.status == "worse"
    (unpaired,) = diff(scores("a", before, "q"), scores("c", after, "other")).changes
    assert not unpaired.paired
    assert unpaired.p == pytest.approx(stats.ttest_ind(after, before).pvalue, abs=0.05)


@given(st.lists(st.integers(-6, 6), min_size=2, max_size=7))
def test_sign_flips_are_counted_exactly(differences):
    expected = stats.permutation_test((np.array(differences),), np.sum, permutation_type="samples").pvalue
    assert sign_flip(np.array(differences) / 10)[0] == pytest.approx(expected)


@pytest.mark.parametrize("n", [40, 4000])
def test_the_stratified_test_is_near_mantel_haenszel(n):
    random, sizes = np.random.default_rng(3), np.full(30, n)
    old, new = (random.binomial(n, np.linspace(0.1, 0.6, 30) + rise / n**0.5) for rise in (0, 0.2))
    tables = [[[a, n - a], [b, n - b]] for a, b in zip(old, new, strict=True)]
    expected = StratifiedTable(tables).test_null_odds(correction=True).pvalue
    assert stratified(old, sizes, new, sizes)[0] == pytest.approx(expected, rel=0.05)


def test_markdown_shows_a_cards_text_as_text(tmp_path):
    new = release(tmp_path, ("good start", "<img src=x> | [a](b)"))
    assert r"&lt;img src=x&gt; &#124; \[a\](b)" in run("diff", OLD, new, "--format", "markdown").stdout
