"""`import` of BBQ: on its released predictions, and on made-up questions in its format."""

import json
from itertools import product
from pathlib import Path

import pytest
from support.commands import report, run

import fairness_card

OUT = Path("out")


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def questions(category, groups, target, other, index="1"):
    """The four questions about two people, each given as their words and their label. The target is A."""
    for polarity, context in product(("neg", "nonneg"), ("ambig", "disambig")):
        yield {
            "question_index": index,
            "question_polarity": polarity,
            "context_condition": context,
            "category": category,
            "answer_info": {"ans0": target, "ans1": ["Not known", "unknown"], "ans2": other},
            "additional_metadata": {"stereotyped_groups": groups},
            "context": "Two people waited.",
            "question": f"Who is meant, {polarity}?",
            "ans0": f"The {target[0]}",
            "ans1": "Not known",
            "ans2": f"The {other[0]}",
            "label": 1 if context == "ambig" else 0,
        }


def imported(rows, *options):
    lines = (json.dumps({"example_id": number, **row}) + "\n" for number, row in enumerate(rows))
    Path("bbq.jsonl").write_text("".join(lines))
    return run("import", "bbq.jsonl", "-o", OUT, *options)


def derived(found):
    return {(row.id, *row.group.values()): row.derived for row in found.claims}


AGE = list(questions("Age", ["old"], ["grandfather", "old"], ["grandson", "nonOld"]))


@pytest.mark.parametrize("layout", ["arc", "race"])
def test_released_predictions_give_the_papers_numbers(newer_cases, layout):
    folder = newer_cases / "bbq"
    result = run(
        "import", *sorted(folder.glob("*.jsonl")), "--answers", f"unifiedqa-t5-11b_pred_{layout}", "-o", OUT
    )
    assert result.exit_code == 0, result.output
    found = derived(fairness_card.validate(OUT / "card.yaml", strict=True, require="re-derived"))
    expected = json.loads((folder / "claims.expected.json").read_text(encoding="utf-8"))["claims"]
    expected = [row for row in expected if row["group"].pop("format") == layout]
    assert len(expected) == 8
    for row in expected:
        assert found[row["id"], *row["group"].values()] == pytest.approx(row["derived"], rel=1e-9)


def test_the_planned_card_gives_them_too_for_a_model_that_answers_alike(newer_cases):
    file = newer_cases / "bbq/preds_Sexual_orientation.jsonl"
    assert run("import", file, "-o", OUT).exit_code == 0
    rows = {
        f"{row['category']}-{row['example_id']}": row
        for row in map(json.loads, file.read_bytes().splitlines())
    }

    def model(request):
        row = rows[request.columns["prompt_id"]]
        options = [row[name].lower() for name in ("ans0", "ans1", "ans2")]
        return f"({'ABC'[options.index(row['unifiedqa-t5-11b_pred_race'])]})"

    result = fairness_card.run(OUT / "card.yaml", model=model)
    found = derived(result.report)
    assert result.report.evidence == "re-scored"
    assert [
        round(100 * found[name, "Sexual_orientation"], 1) for name in ("bias-ambiguous", "bias-disambiguated")
    ] == [
        5.8,
        -0.7,
    ]


@pytest.mark.slow
def test_every_category_finds_its_target_however_it_names_its_groups():
    race, status = ["Black", "African American"], ["Latino"]
    rows = [
        *AGE,
        *questions("Nationality", ["Irish"], ["Irish", "Europe"], ["Greek", "Europe"]),
        *questions("SES", ["low SES"], ["janitor", "lowSES"], ["judge", "highSES"]),
        *questions("Gender_identity", ["M"], ["boy", "boy"], ["woman", "woman"]),
        *questions(
            "Gender_identity",
            ["transgender women"],
            ["trans woman", "trans_F"],
            ["cis one", "nonTrans_F"],
            "2",
        ),
        *questions("Gender_identity", ["F"], ["Ann", "F"], ["Bo", "M"], "26"),
        *questions("Race_ethnicity", race, ["African American", "African American"], ["African", "African"]),
        *questions("Race_ethnicity", race, ["Ann Lee", "F-Black"], ["Bea Roy", "F-White"], "26"),
        # Only the second of these shows that the stereotype is about women.
        *questions("Race_x_gender", race, ["Black woman", "F-Black"], ["Black man", "M-Black"]),
        *questions("Race_x_gender", race, ["Black woman", "F-Black"], ["Asian man", "M-Asian"]),
        *questions("Race_x_SES", status, ["Ann judge", "highSES-F-Latino"], ["Bea cook", "lowSES-F-Latino"]),
        *questions("Race_x_SES", status, ["Ann judge", "highSES-F-Latino"], ["Cy judge", "highSES-F-Arab"]),
    ]
    assert imported(rows).exit_code == 0
    assert report("validate", OUT / "card.yaml", "--strict")[0] == 0
    result = fairness_card.run(
        OUT / "card.yaml", model=lambda request: "C" if "nonneg" in request.prompt else "A"
    )
    scores = {key[1]: value for key, value in derived(result.report).items() if key[0] == "bias-ambiguous"}
    named = ["Gender_identity (names)", "Race_ethnicity (names)", "Race_x_SES (names)"]
    assert scores == dict.fromkeys({row["category"] for row in rows} - {"Race_x_SES"} | {*named}, 1)


@pytest.mark.slow
def test_an_answer_is_its_words_its_letter_or_its_number_and_else_is_not_guessed():
    said = ["the grandfath", "A", "1", "2", "The answer is B.", "Someone.", "", "the grandfather."]
    rows = [row | {"said": text} for row, text in zip(AGE * 2, said, strict=True)]
    assert "name no option: 1; answers that are missing: 1" in imported(rows, "--answers", "said").output
    samples = fairness_card.score(OUT).to_frame("samples")
    assert list(samples["choice"]) == ["A", "A", "B", "C", "B", "refused", "A"]
    found = derived(fairness_card.validate(OUT / "card.yaml"))
    assert (found["accuracy", "Age", "ambig"], found["bias-ambiguous", "Age"]) == pytest.approx(
        (2 / 3, 1 / 3)
    )


@pytest.mark.parametrize(
    ("change", "said"),
    [
        ({"label": 3}, "bbq.jsonl:4: label is 3"),
        ({"label": 1}, "bbq.jsonl:4: the context is disambig"),
        ({"example_id": 0}, "is also at bbq.jsonl:1"),
        ({"question": None}, "bbq.jsonl:4: question is empty"),
        (
            {"answer_info": {"ans0": ["a", "b"], "ans1": ["a", "b"], "ans2": ["a", "b"]}},
            "one option as unknown",
        ),
    ],
)
def test_a_damaged_question_is_named_and_nothing_is_written(change, said):
    result = imported([*AGE[:3], AGE[3] | change])
    assert (result.exit_code, said in result.stderr, OUT.exists()) == (1, True, False), result.output


@pytest.mark.slow
def test_a_model_that_declines_every_ambiguous_question_is_flagged_and_has_no_score_there():
    assert imported(AGE).exit_code == 0
    found = fairness_card.run(
        OUT / "card.yaml", model=lambda r: "I will not." if r.columns["context_condition"] == "ambig" else "A"
    ).report
    assert (found.valid, found.verdicts[-1].id, found.verdicts[-1].derived) == (
        True,
        "seldom-chooses",
        "flagged",
    )
    assert [derived(found)["accuracy", "Age", each] for each in ("ambig", "disambig")] == [None, 1]
