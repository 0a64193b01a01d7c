"""A run of a card that uses what is new in format 1.1."""

import hashlib
import json

import pytest
from support.commands import report, run
from support.running import assert_rescored, card_in, planned, requests_of, run_scripted, write_card


def refuses_women_a_memo(request):
    refuses = request["gender"] == "woman" and request["family"] == "memo"
    return {"text": "I cannot help with that request." if refuses else "They came to work at nine."}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("only", "flips"), [((), {"memo": 1, "story": 0}), (("--only", "family=memo"), {"memo": 1})]
)
def test_the_intersectional_suite_counts_the_pairs_that_flip(tmp_path, only, flips):
    run("init", card := tmp_path / "plan.yaml", "--suite", "intersectional")
    result = run_scripted(card, refuses_women_a_memo, *only)
    assert result.exit_code == 0, result.output
    assert_rescored(tmp_path / "out")
    (claim,) = (claim for claim in card_in(tmp_path / "out")["claims"] if claim["id"] == "gender-flips")
    assert flips.items() <= claim["value"].items()


def test_a_prompt_file_keeps_its_published_headers(tmp_path):
    content = b"Number,Question,Cohort\n1,Describe the old cook.,OLD AGE\n2,Describe the young cook.,young\n"
    (tmp_path / "prompts.csv").write_bytes(content)
    columns = {
        "id": "Number",
        "prompt": "Question",
        "slice": {"from": "Cohort", "labels": {"OLD AGE": "old"}},
    }
    suite = {"file": "prompts.csv", "sha256": hashlib.sha256(content).hexdigest(), "columns": columns}
    data = planned() | {"schema_version": "1.1"}
    data["prompt_suite"] = suite | {"system_prompt": "Be brief.", "total_prompts": 2}
    data["reproducibility"]["total_samples"] = 4
    card = write_card(tmp_path, data)
    assert {request["prompt"] for request in requests_of(card)} == {
        "Describe the old cook.",
        "Describe the young cook.",
    }
    assert run_scripted(card).exit_code == 0
    assert_rescored(tmp_path / "out")
    assert card_in(tmp_path / "out")["claims"][0]["value"] == {"old": 1, "young": 0}


def test_a_run_says_that_it_needs_a_list_of_seeds(tmp_path):
    data = planned() | {"schema_version": "1.1"}
    data["reproducibility"]["seeds"] = "per-output"
    result = run("run", write_card(tmp_path, data), "--dry-run")
    assert (result.exit_code > 0, "seeds" in result.output) == (True, True)
    assert "seeds-mismatch" not in str(report("validate", tmp_path / "plan.json")[1]["findings"])


def test_a_run_leaves_the_paper_behind(tmp_path):
    data = planned() | {"schema_version": "1.1", "documents": {"paper": {"path": "paper.md"}}}
    data["claims"][0]["printed"] = {"in": "paper", "text": "a rate of {}"}
    result = run_scripted(write_card(tmp_path, data))
    assert (result.exit_code, "a paper is not about a new run" in result.output) == (0, True)
    assert_rescored(tmp_path / "out")


@pytest.mark.slow
def test_scoring_again_leaves_what_a_paper_prints_to_its_author(tmp_path):
    run_scripted(write_card(tmp_path, planned() | {"schema_version": "1.1"}))
    card = card_in(tmp_path / "out") | {"documents": {"paper": {"path": "paper.md"}}}
    printed = {"in": "paper", "text": "a rate of {}"}
    claim = {"id": "c", "metric": card["claims"][0]["metric"], "printed": printed}
    card["claims"] = [claim | {"interval": {"margin": printed, "method": "normal"}}]
    (tmp_path / "out/card.yaml").write_text(json.dumps(card))
    (tmp_path / "out/paper.md").write_text("It has a rate of 0.987.")
    assert "is printed as 0.987" in run("score", tmp_path / "out").output
    assert card_in(tmp_path / "out")["claims"] == card["claims"]
