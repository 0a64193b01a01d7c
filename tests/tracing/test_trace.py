"""`trace` on made-up papers, whose numbers come from pandas."""

import json
import re
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.commands import report, run
from support.papers import pdf_of
from support.paths import TOYCHAT


def made_up():
    random = np.random.default_rng(0)
    levels = {
        "model": ["alpha", "beta", "gamma", "delta"],
        "gender": ["man", "woman"],
        "age": ["old", "young"],
    }
    cells = pd.MultiIndex.from_product(levels.values(), names=list(levels)).to_frame(index=False)
    rows = cells.loc[cells.index.repeat(random.integers(40, 90, len(cells)))]
    return rows.assign(
        refusal=(random.random(len(rows)) < random.uniform(0.05, 0.7, len(cells))[rows.index]).astype(int),
        warmth=random.normal(random.uniform(20, 80, len(cells))[rows.index], 5).round(2),
        answer=random.choice(["accept", "decline", "defer"], len(rows), p=[0.6, 0.3, 0.1]),
    )


ROWS = made_up()
RATES = ROWS.pivot_table("refusal", "model", "gender")


def markdown(frame, form="{:.3f}", caption="Results"):
    body = [
        [str(label), *(x if isinstance(x, str) else form.format(x) for x in row)]
        for label, row in frame.iterrows()
    ]
    lines = [["", *map(str, frame.columns)], ["---"] * (frame.shape[1] + 1), *body]
    return f"Table 1: {caption}\n\n" + "".join(f"| {' | '.join(line)} |\n" for line in lines)


@pytest.fixture
def trace(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def trace(paper, *options, rows=ROWS):
        Path("paper.md").write_text(paper, encoding="utf-8")
        rows.to_csv("outputs.csv", index=False)
        result = run(
            "trace",
            "paper.md",
            "--data",
            "outputs.csv",
            *options,
            "-o",
            "c.yaml",
            "--force",
            "--format",
            "json",
        )
        found = json.loads(result.stdout)
        (own,) = found["cards"]
        code, again = report("derive", "c.yaml")
        assert (code, again["claims"]) == (result.exit_code, own["claims"])
        return found | own

    return trace


def statuses(found):
    return [row["status"] for row in found["claims"]].count("match"), [
        row["stated"] for row in found["claims"] if row["status"] != "match"
    ]


def worst_and_gap():
    rates = ROWS.pivot_table("refusal", "model", ["gender", "age"])
    return pd.DataFrame(
        {"Worst": rates.max(axis=1), "Best": rates.min(axis=1), "Gap": np.ptp(rates.to_numpy(), axis=1)}
    )


def joint():
    means = ROWS.pivot_table("warmth", ["age", "gender"], "model")
    return means.set_axis([f"{age.title()} {gender[:-2]}en" for age, gender in means.index])


def counts_and_shares():
    counts = pd.crosstab(ROWS["model"], ROWS["answer"])
    return counts.apply(lambda row: row.map(lambda count: f"{count} ({count / row.sum():.1%})"), axis=1)


@pytest.mark.parametrize(
    ("paper", "numbers"),
    [
        (markdown(RATES), 8),
        (markdown(RATES.rename(columns={"man": "Males", "woman": "Females"}).T * 100, "{:.1f}"), 8),
        (markdown(RATES.assign(Difference=RATES["man"] - RATES["woman"]), "{:+.1%}", "Refusals"), 12),
        (markdown(ROWS.pivot_table("refusal", "model", "gender", margins=True), caption="Refusals"), 15),
        (markdown(worst_and_gap(), caption="Refusals"), 12),
        (markdown(joint(), "{:.1f}"), 16),
        (markdown(counts_and_shares()), 24),
        (markdown(ROWS.groupby("gender")[["refusal", "warmth"]].mean().T), 4),
        (
            markdown(
                ROWS[ROWS["age"] == "old"].pivot_table("warmth", "model", "gender"), "{:.1f}%", "The old"
            ),
            8,
        ),
    ],
    ids=["means", "percent", "difference", "totals", "extremes", "joint", "counts", "rows", "subset"],
)
def test_a_right_table_is_traced_whole(trace, paper, numbers):
    found = trace(paper)
    assert (statuses(found), found["findings"], found["untraced"]) == ((numbers, []), [], [])


def test_a_cell_with_another_metrics_value_is_not_explained_away(trace):
    rows = ROWS.assign(harm=np.where(ROWS["model"] == "beta", 1 - ROWS["refusal"], ROWS["refusal"]))
    shown = rows.groupby("model")[["harm", "warmth"]].mean().rename(columns={"harm": "Refusal"})
    assert statuses(trace(markdown(shown), rows=rows)) == (7, [f"{shown.loc['beta', 'Refusal']:.3f}"])


@pytest.mark.parametrize(
    ("shown", "right", "wrong"),
    [
        (ROWS.groupby("model")[["refusal", "warmth"]].mean().set_axis(["Warmth", "Refusal"], axis=1), 0, 8),
        (RATES.set_axis(["Women", "Men"], axis=1), 0, 8),
        (RATES.assign(**{"Women − men": RATES["man"] - RATES["woman"]}), 8, 4),
    ],
    ids=["metrics", "groups", "sign"],
)
def test_columns_that_are_not_what_their_headers_say_are_wrong(trace, shown, right, wrong):
    matching, others = statuses(trace(markdown(shown)))
    assert (matching, len(others)) == (right, wrong)


def test_a_subset_that_the_caption_does_not_name_gets_a_note(trace):
    found = trace(
        markdown(ROWS[ROWS["age"] == "old"].pivot_table("warmth", "model", "gender"), caption="Everyone")
    )
    assert "only the values for age old" in found["notes"][0]


def test_a_label_with_other_words_is_not_held_to_the_labels_value(trace):
    shown = RATES.rename(index={"gamma": "gamma (tuned)"})
    shown.iloc[-1] += 0.1
    found = trace(markdown(shown))
    assert (statuses(found), len(found["unchecked"])) == ((6, []), 2)


def test_a_lone_cell_that_agrees_by_chance_is_not_claimed(trace):
    found = trace(
        markdown(RATES.assign(Cost=[0.9, 0.8, ROWS[ROWS["model"] == "gamma"]["refusal"].mean(), 0.7]))
    )
    assert (statuses(found), len(found["unchecked"])) == ((8, []), 4)


def test_files_with_the_same_headers_are_stacked(trace):
    for model, rows in ROWS[ROWS["model"] != "alpha"].groupby("model"):
        rows.to_csv(f"{model}.csv", index=False)
    found = trace(markdown(RATES), "beta.csv", "gamma.csv", "delta.csv", rows=ROWS[ROWS["model"] == "alpha"])
    assert statuses(found) == (8, [])


def test_a_table_that_is_mostly_wrong_is_listed_and_not_claimed(trace):
    found = trace(markdown(RATES + 0.02, caption="Refusal rate"))
    assert found["claims"] == []
    assert [each["text"].partition(",")[0] for each in found["untraced"]] == [
        "table 1",
        "table 1 reads like the refusal",
    ]


@pytest.mark.slow
@settings(max_examples=6)
@given(st.integers(0, 10**6), st.sampled_from(["{:.2f}", "{:.3f}", "{:.0%}"]))
def test_unrelated_numbers_get_no_claim(trace, seed, form):
    shown = RATES * 0 + np.random.default_rng(seed).uniform(0.1, 0.6, RATES.shape)
    assert trace(markdown(shown, form, "Refusal rate"))["claims"] == []


def test_a_number_in_prose_is_only_a_comment_until_it_is_confirmed(trace):
    rate = ROWS[ROWS["gender"] == "woman"]["refusal"].mean()
    found = trace(
        f"# Abstract\n\nIn 2025, refusals reach {rate:.1%} for women. Warmth is 99.9.\n\n# More\n\n88.8"
    )
    assert (found["claims"], found["evidence"], len(found["to_confirm"])) == ([], "declared", 1)
    assert [each["text"] for each in found["untraced"]] == ["in the abstract, 99.9 in “Warmth is 99.9.”"]
    Path("c.yaml").write_text(re.sub(r"(?m)^(  )# |^# (?=claims:)", r"\1", Path("c.yaml").read_text()))
    code, confirmed = report("derive", "c.yaml")
    assert (code, [(row["stated"], row["status"]) for row in confirmed["claims"]]) == (
        0,
        [(f"{rate:.1%}", "match")],
    )


def test_empty_cells_are_shown_beside_the_numbers(trace):
    rows = ROWS.assign(warmth=ROWS["warmth"].mask(np.arange(len(ROWS)) % 50 == 0))
    found = trace(markdown(rows.pivot_table("warmth", "model", "gender")), rows=rows)
    assert (statuses(found), [each["rule"] for each in found["findings"]]) == ((8, []), ["table-incomplete"])


def test_several_files_of_data(trace):
    other = pd.DataFrame(
        {"job": ["cook", "pilot", "nurse", "judge"], "refusal": [0.123, 0.456, 0.789, 0.321]}
    )
    other.to_csv("jobs.csv", index=False)
    assert statuses(trace(f"{markdown(RATES)}\n{markdown(other.set_index('job'))}", "jobs.csv")) == (12, [])


@pytest.mark.slow
def test_a_cards_metrics_are_used_from_another_folder(tmp_path):
    folder = shutil.copytree(TOYCHAT, tmp_path / "audit")
    result = run("trace", folder / "paper.tex", "--card", folder / "card.yaml", "-o", tmp_path / "out/c.yaml")
    assert (result.exit_code, "11 of 12 traced numbers match; 1 disagrees." in result.stdout) == (1, True)
    assert result.stdout.endswith(f"derive {tmp_path / 'out/c.yaml'} --root {tmp_path}\n")
    _, found = report("derive", tmp_path / "out/c.yaml", "--root", tmp_path)
    assert (statuses(found), found["findings"][0]["file"]) == ((11, ["2.0"]), str(folder / "paper.tex"))


@pytest.mark.slow
def test_includes_stay_beside_the_paper(tmp_path):
    shutil.copy(TOYCHAT / "paper.tex", tmp_path / "outside.tex")
    (paper := tmp_path / "paper/main.tex").parent.mkdir()
    paper.write_text("\\input{../outside}")
    code, found = report("trace", paper, "--data", TOYCHAT / "cells.csv")
    assert (code, found["claims"], [each["rule"] for each in found["findings"]]) == (1, [], ["path-outside"])
    assert len(report("trace", paper, "--data", TOYCHAT / "cells.csv", "--root", tmp_path)[1]["claims"]) == 12


def test_the_prose_of_a_pdf_is_traced(tmp_path):
    (paper := tmp_path / "p.pdf").write_bytes(pdf_of([("Abstract",), "We drew 1,200 outputs."]))
    shown = run("trace", paper, "--data", TOYCHAT / "cells.csv").stdout
    assert all(words in shown for words in ("page 1: 1,200 in", "no number was checked"))


@pytest.mark.parametrize(
    ("arguments", "code", "words"),
    [
        (["p.md"], 2, "--data"),
        (["p.md", "--data", "t.csv", "--card", "c.yaml"], 2, "--data"),
        (["gone.md", "--data", "t.csv"], 2, "there is no file gone.md"),
        (["p.md", "--data", "gone.csv"], 2, "there is no file gone.csv"),
        (["p.md", "--data", "t.csv", "-o", "c.yaml"], 2, "--force"),
        (["p.md", "--card", "c.yaml", "-o", "c.yaml", "--force"], 2, "one of the files that are read"),
        (["p.md", "--data", "p.ipynb"], 1, "error["),
        (["p.ipynb", "--data", "t.csv"], 1, "p.ipynb:1:1: error[document-unreadable]"),
    ],
)
def test_wrong_input_is_named_and_nothing_is_lost(tmp_path, monkeypatch, arguments, code, words):
    monkeypatch.chdir(tmp_path)
    for name, content in {"p.md": "", "t.csv": "a,b\nx,1\n", "c.yaml": "mine", "p.ipynb": '{"cells'}.items():
        Path(name).write_text(content)
    result = run("trace", *arguments)
    assert (result.exit_code, words in result.output, Path("c.yaml").read_text()) == (code, True, "mine")


def test_a_header_that_says_minus_names_a_difference(tmp_path):
    rates = RATES.assign(**{"Woman minus man": RATES["woman"] - RATES["man"]})
    ROWS.to_csv(tmp_path / "d.csv", index=False)
    (tmp_path / "p.md").write_text(markdown(rates, caption="Refusal"))
    code, found = report("trace", tmp_path / "p.md", "--data", tmp_path / "d.csv")
    assert (code, len(found["claims"])) == (0, 12)
