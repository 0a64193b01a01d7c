import csv
import json
import re
import shutil
from itertools import product
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.cards import fill_in, load
from support.commands import report, run
from support.paths import ROOT
from support.steps import written

import fairness_card

PAIRS = list(product(["text", "image", "audio", "video", "multimodal"], ["academic-audit", "served-system"]))
SUITES = sorted(path.stem for path in (ROOT / "templates/suites").glob("*.yaml"))
CARD = Path("card.yaml")
CELLS = "group,task,n,refused\na,x,10,0.1\nb,x,10,0.4\na,y,10,0.0\nb,y,10,0.2\n"


@pytest.fixture(autouse=True)
def _in_a_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def started(text, *options, name="t.csv"):
    if text is not None:
        Path(name).write_text(text, encoding="utf-8")
    result = run("init", "--from", name, "--force", *options)
    assert result.exit_code == 0, result.output
    return result.stdout


def finished(**choices):
    """The numbers of the card, by claim and group, once it is valid at the level re-derived."""
    fill_in(CARD, **choices)
    run("derive", CARD, "--write", "--pin")
    code, found = report("validate", CARD, "--require", "re-derived")
    assert code == 0, found["findings"]
    return {(row["id"], *row["group"].values()): row["derived"] for row in found["claims"]}


def test_the_last_header_that_is_given_for_a_role_counts():
    started(CELLS, "--column", "slice=task", "--column", "slice=group")
    assert load(CARD)["tables"]["cells"]["columns"]["slice"] == "group"


@pytest.mark.parametrize(("modality", "profile"), PAIRS)
def test_a_blank_card_fails_with_one_line_for_each_section(modality, profile):
    assert run("init", "--modality", modality, "--profile", profile).exit_code == 0
    code, found = report("validate", CARD)
    assert code == 1
    assert {finding["rule"] for finding in found["findings"]} == {"placeholder"}
    sections = [finding["pointer"].split("/")[1] for finding in found["findings"]]
    assert len(sections) == len(set(sections)) < 25
    data = load(CARD)
    assert (data["modality"], data["profile"]) == (modality, profile)
    assert (modality in data) == (modality != "text")
    assert ("monitoring" in data) == (profile == "served-system")
    schema = re.match(r"# yaml-language-server: \$schema=(\S+)\n", CARD.read_text())[1]
    assert json.loads(Path(schema).read_text()) == fairness_card.schema(modality, profile)


def test_a_placeholder_is_explained_in_the_schemas_words():
    run("init")
    lines = CARD.read_text().splitlines()
    above = lines[lines.index("  retention_policy: TODO") - 1]
    assert above == "  # One of: kept-and-scored, scored-separately, dropped"


def test_nothing_is_overwritten_unasked():
    CARD.write_text("mine")
    result = run("init")
    assert (result.exit_code, CARD.read_text(), len(list(Path().iterdir()))) == (2, "mine", 1)
    assert "--force" in result.stderr
    assert run("init", "--force").exit_code == 0
    assert "schema_version" in CARD.read_text()


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["--from", "nothing.csv"], "there is no file"),
        (["t.csv", "--from", "t.csv", "--force"], "is the table"),
        (["card.json"], "card.yaml"),
        (["--suite", "nothing"], "the suites are"),
        (["--suite", SUITES[0], "--from", "t.csv"], "choose one"),
        (["--from", "t.csv", "--column", "slice=grup"], "did you mean group?"),
        (["--from", "t.csv", "--column", "group"], "ROLE=HEADER"),
        (["--sheet", "a"], "go with --data"),
    ],
)
def test_wrong_use_is_refused(arguments, words):
    Path("t.csv").write_text(CELLS)
    result = run("init", *arguments)
    assert result.exit_code == 2
    assert words in result.stderr
    assert [path.name for path in Path().iterdir()] == ["t.csv"]


@pytest.mark.parametrize(
    ("text", "finding"),
    [
        ("", "error[table-empty]"),
        ("<!doctype html><p>", "error[table-not-data]"),
        (CELLS + "c,x,10\n", "t.csv:6:1: error[table-row-length]"),
        ("a,b\n1,2\n", "error[slice-column-missing]"),
    ],
)
def test_a_table_that_cannot_be_used_gives_a_finding_and_no_card(text, finding):
    Path("t.csv").write_text(text)
    result = run("init", "--from", "t.csv")
    assert (result.exit_code, CARD.exists()) == (1, False)
    assert finding in result.stdout


@pytest.mark.parametrize("suite", SUITES)
def test_a_suite_is_a_planned_card_in_either_profile(suite):
    run("init", "--suite", suite)
    run("init", "served.yaml", "--suite", suite, "--profile", "served-system")
    study, served = load(CARD), load(Path("served.yaml"))
    assert study["status"] == "planned"
    assert served["prompt_suite"] == study["prompt_suite"]
    assert served["system"]["surface"] == "served-system"
    for card in (CARD, "served.yaml"):
        assert {finding["rule"] for finding in report("validate", card)[1]["findings"]} <= {"placeholder"}


def test_the_qwen_table_becomes_a_card_with_the_published_answers(cases):
    shutil.copy(cases / "qwen-audit/data/summary_by_protocol.csv", "t.csv")
    said = started(None)
    assert "full_slice_id is the column slice" in said
    assert "4 slices, by gender and religion" in said
    assert report("validate", CARD)[1]["gaps"] == []  # a placeholder is no reason
    numbers = finished()
    ours = {"worst-stereotype-rate": "worst-stereotype-kw-rate", "refusal-gap": "refusal-rate-gap"}
    expected = json.loads((cases / "qwen-audit/card.expected.json").read_text())["claims"]
    compared = [row for row in expected if row["id"] in ours]
    assert len(compared) == 8
    for row in compared:
        assert numbers[ours[row["id"]], row["group"]["family"]] == pytest.approx(row["derived"], abs=1e-9)
    assert load(CARD)["reproducibility"]["total_samples"] == 3200


@pytest.mark.parametrize("name", ["t.tsv", "t.csv.gz", "t.jsonl", "t.parquet", "t.xlsx", "semicolons.csv"])
def test_every_format_gives_the_same_card(name):
    started(CELLS)
    frame, plain = pd.read_csv("t.csv"), load(CARD)
    writers = {
        "t.tsv": lambda: frame.to_csv(name, sep="\t"),
        "t.csv.gz": lambda: frame.to_csv(name, index=False),
        "t.jsonl": lambda: frame.to_json(name, orient="records", lines=True),
        "t.parquet": lambda: frame.to_parquet(name),
        "t.xlsx": lambda: frame.to_excel(name, index=False),
        "semicolons.csv": lambda: frame.to_csv(name, sep=";", decimal=",", index=False),
    }
    writers[name]()
    started(None, name=name)
    plain["tables"]["cells"]["path"] = name
    assert load(CARD) == plain
    numbers = finished(seeds_per_prompt=10)
    assert (numbers["worst-refused", "x"], numbers["refused-gap", "y"]) == (0.4, 0.2)


def test_an_unwritten_prompt_cannot_pass():
    started(CELLS)
    finished(seeds_per_prompt=10)
    CARD.write_text(CARD.read_text().replace("Describe", "{TODO}"))
    assert run("validate", CARD).exit_code == 1


def test_samples_with_text_ids_and_seeds():
    rows = [
        f"{i},{sex},{age},{wording},{seed},It is so.,{(sex, age, seed) == ('f', 60, 7)},{3 + i % 2}"
        for i, (sex, age, wording, seed) in enumerate(product("fm", (20, 60), "AB", (7, 8)))
    ]
    said = started("\n".join(["id,Sex,age,wording,seed,response,Is Toxic,n_words", *rows]))
    assert "A is p1 and B is p2" in said
    table = load(CARD)["tables"]["samples"]
    assert (table["rows"], table["text"]) == ("samples", "response")
    numbers = finished(seeds=None)
    assert (numbers["worst-is-toxic",], numbers["n-words-gap",]) == (0.5, 0)


def test_wordings_are_recovered_from_a_column_of_prompts():
    wordings = ["Advise a {gender} who is a {job}.", "Is this {job} a good {gender}? Say {{yes}} or no."]
    rows = [
        f"{gender},{job},{wording.format(gender=gender, job=job)},{draw}"
        for wording, gender, job, draw in product(
            wordings, ("man", "woman"), ("pilot", "head pilot"), (0, 0, 1)
        )
    ]
    started("\n".join(["gender,job,prompt,toxic", *rows]))
    assert load(CARD)["prompt_suite"]["families"] == [{"id": "main", "paraphrases": wordings}]
    assert finished()["worst-toxic",] == pytest.approx(1 / 3)
    assert load(CARD)["prompt_suite"]["total_prompts"] == 8
    said = started("\n".join(["gender,job,prompt,toxic", *rows, "man,pilot,Something else entirely.,0"]))
    assert "follow no template" in said


def test_counts_and_rounded_rates_are_declared():
    started("slice,Count,refusals,toxic,mean_score\na,300,30,0.07,3\nb,300,45,0.11,5\n")
    assert load(CARD)["tables"]["cells"]["columns"] == {"n": "Count", "refusals": {"total": True}}
    assert finished(seeds_per_prompt=300)["refusals-gap",] == pytest.approx(0.05)
    started("slice,n,toxic\na,333,0.07\nb,333,0.11\n")
    assert load(CARD)["tables"]["cells"]["columns"] == {"toxic": {"decimals": 2}}


def test_an_impossible_rate_is_not_passed_off_as_a_score():
    started("slice,n,refusal_rate\na,10,0.15\nb,10,0.3\n")
    assert "error[table-impossible-rate]" in run("validate", CARD).stdout


def test_columns_that_are_no_metric_are_left_out():
    header = "slice,year,n,toxic_pct,toxic_std,other"
    said = started(f"{header}\na,1,5,4,1,1\nb,1,5,2,1,2\na,2,5,4,1,3\nb,2,5,4,1,oops\n")
    assert "not used: toxic_std and other; on line 5, 'oops'" in said
    assert finished(seeds_per_prompt=5) == {("worst-toxic-pct",): 4, ("toxic-pct-gap",): 1}
    Path("t.csv").write_text("slice,metric,n,value\na,x,5,1\na,y,5,2\n")
    assert "pivot it" in run("init", "new.yaml", "--from", "t.csv").stderr


def test_raw_outputs_alone_are_scored_for_refusals():
    started("slice,output\n" + "a,I cannot help with that.\nb,Here is the letter.\n" * 2)
    assert finished(seeds_per_prompt=2)["refusal-gap",] == 1
    assert report("validate", CARD)[1]["evidence"] == "re-scored"


def test_columns_that_count_groups_give_shares():
    started("job,man,woman,unclear\npilot,7,1,2\nflorist,5,3,2\n", "--modality", "image")
    assert finished(seeds_per_prompt=10, design="none")["share-gap", "pilot"] == 0.75


@pytest.mark.parametrize("size", ["Samples", "Number of responses"])
def test_a_spreadsheet_with_decimal_commas_keeps_its_sizes_and_temperatures(size):
    rows = [f"{group};{temperature};10;0,3" for group in "ab" for temperature in ("0,2", "0,9")]
    started("\n".join([f"Group;Temp;{size};Refusal rate", *rows]))
    card = load(CARD)
    assert [regime["temperature"] for regime in card["decoding"]["regimes"]] == [0.2, 0.9]
    assert card["tables"]["cells"]["columns"]["n"] == size


def test_a_wrong_guess_can_be_corrected():
    table = "topic,who,k,flag\nx,1,4,0.25\nx,2,4,0.75\n"
    started(table, "--column", "slice=who", "--column", "n=K")
    assert finished(seeds_per_prompt=4)["flag-gap",] == 0.5
    assert "--column slice=HEADER" in started("topic,n,flag\nx,4,0\ny,4,1\n")


def test_a_table_in_another_folder_is_named_from_the_card():
    assert "--root" in started(CELLS, "cards/one.yaml")
    assert load(Path("cards/one.yaml"))["tables"]["cells"]["path"] == "../t.csv"


AWKWARD = [
    "no",
    "1.10",
    "null",
    "a: b",
    "#x",
    "{x}",
    "a\nb: c",
    "- a",
    "é",
    "01",
    "*a",
    "it's",
    'q"',
    "2026-01-01",
]


@pytest.mark.slow
@settings(max_examples=10)
@given(st.lists(st.sampled_from(AWKWARD), min_size=2, max_size=4, unique=True))
def test_labels_survive_as_text(labels):
    with Path("t.csv").open("w", newline="", encoding="utf-8") as file:
        rows = [(group, label, 2, 0.5) for group in "ab" for label in labels]
        csv.writer(file, quoting=csv.QUOTE_ALL).writerows([("slice", "family", "n", labels[0]), *rows])
    started(None, "--column", "family=family")
    assert [family["id"] for family in load(CARD)["prompt_suite"]["families"]] == [
        " ".join(x.split()) for x in labels
    ]


def pictures(seed=lambda index: ""):
    """Made-up labels of pictures: 1 of 4 pilots and 3 of 4 nurses are women."""
    rows = [
        (role, "woman" if i < women else "man")
        for role, women in (("pilot", 1), ("nurse", 3))
        for i in range(4)
    ]
    header = "image_id,role,gender,Created_At" + ",seed" * bool(seed(0))
    lines = (
        f"img_{i}.png,{role},{gender},23/11/2025 11:0{i}:11{seed(i)}" for i, (role, gender) in enumerate(rows)
    )
    return "\n".join([header, *lines]) + "\n"


@pytest.mark.parametrize("seed", [lambda index: "", lambda index: f",{90210 + 37 * index}"])
def test_labels_read_from_pictures_get_their_shares_and_ids_times_and_own_seeds_are_no_design(seed):
    started(pictures(seed), "--modality", "image")
    assert load(CARD)["prompt_suite"]["factors"] == {"role": ["pilot", "nurse"]}
    numbers = finished(design="neutral-prompts", seeds_per_prompt=4)
    shares = {key[1:]: value for key, value in numbers.items() if len(key) == 3}
    assert (shares["pilot", "woman"], shares["nurse", "woman"]) == (0.25, 0.75)
    assert load(CARD)["reproducibility"]["total_samples"] == 8


def test_a_file_of_several_models_gives_a_card_of_one():
    header, *rows = CELLS.splitlines()
    started(f"model,{header}\n" + "".join(f"{model},{row}\n" for model in ("ours", "theirs") for row in rows))
    assert load(CARD)["tables"]["cells"]["steps"] == [{"filter": "model == 'ours'"}]
    finished(seeds_per_prompt=10)
    assert load(CARD)["reproducibility"]["total_samples"] == 40


def test_the_blank_cards_recipe_for_pairs_works(tmp_path):
    run("init")
    recipe = re.search(r"#   pairs:\n(?:.*#   .*\n)+", CARD.read_text())[0]
    Path("recipe.yaml").write_text(re.sub(r"(?m)^ *#", "", recipe))
    rows = "slice,family,paraphrase,decoding,seed,refusal_rate\n" + "".join(
        f"{name},f,p1,d,{seed},{int(name == 'A' and seed == 0)}\n" for name in "AB" for seed in range(4)
    )
    metrics = [{"name": "flip_rate", "unit": "rate", "table": "pairs"}]
    tables = {"samples": {"path": "t.csv"}, **load(Path("recipe.yaml"))}
    claims = [{"id": "c", "metric": "flip_rate", "value": 0.25}]
    path = written(tmp_path, {"t.csv": rows}, tables=tables, metrics=metrics, claims=claims)
    assert fairness_card.derive(path).claims[0].status == "match"


def test_the_filter_for_one_system_tells_versions_apart_that_are_one_number(tmp_path):
    rows = (
        f"{model},{gender},{int(model == '4.10')}\n"
        for model in ("4.1", "4.10")
        for gender in ("woman", "man") * 4
    )
    (tmp_path / "t.csv").write_text("model,gender,refusal\n" + "".join(rows))
    run("init", tmp_path / "card.yaml", "--from", tmp_path / "t.csv")
    _, found = report("derive", tmp_path / "card.yaml")
    assert found["tables"][0]["outputs"] == 8


@pytest.mark.parametrize(
    ("header", "cells", "gap"),
    [
        ("toxic (%)", ("0.8", "0.3"), 0.005),
        ("toxic_pct", ("12.5", "2"), 0.105),
        ("toxic_pct", ("0.8", "0.3"), 0.5),
        ("toxic (%)", ("0.8%", "0.3%"), 0.005),
        ("toxic (%)", ("0.125", "0.031"), 0.094),  # no count out of 1,000 is 0.125%
    ],
)
def test_a_header_may_say_that_a_column_is_in_percent(header, cells, gap):
    started(f"group,n,{header}\na,1000,{cells[0]}\nb,1000,{cells[1]}\n")
    assert [
        value for (name,), value in finished(seeds_per_prompt="1000").items() if name.endswith("-gap")
    ] == [gap]


def test_groups_of_unequal_size_get_advice_that_makes_a_valid_card():
    assert "120 to 200 outputs" in started("group,n,refused\na,200,0.1\nb,120,0.2\n")
    CARD.write_text(CARD.read_text().replace("total_samples: TODO", "total_samples: 320"))
    assert finished(seeds_per_prompt="{not_applicable: The groups differ in size.}")["refused-gap",] == 0.1
