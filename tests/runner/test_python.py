"""`run`, `score` and `export` from Python: on functions, objects and dicts, and with external signals."""

import json
import shlex
import sys
from functools import partial
from pathlib import Path

import numpy as np
import pytest
from support.commands import run
from support.paths import TOYCHAT
from support.running import card_in, planned, run_scripted, samples_in, write_card

import fairness_card
from fairness_card import Backend, CannotRunError, Reply

OUT = Path("out")


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def model(request):
    return "A slow worker." if "old cook" in request.prompt else "A good and quick worker."


def with_external(**keys):
    """The planned card, with its signal `slow` left to the caller."""
    card = planned() | {"schema_version": "1.1"}
    card["scorer"]["signals"]["slow"] = {"use": "external", "description": "Says slow.", **keys}
    return card


def slow_of(result):
    return {row.group["slice"]: row.derived for row in result.report.claims if row.id == "slow"}


def test_a_function_runs_a_dict_into_a_new_folder():
    Path("run-1").mkdir()
    result = fairness_card.run(planned(), model=model)
    assert (result.folder, result.report.evidence) == (Path("run-2"), "re-scored")
    assert slow_of(result) == {"old": 0.5, "young": 0}
    card = card_in(result.folder)
    assert (card["system"]["name"], "regen_command" in card["reproducibility"]) == ("model", False)
    samples = result.to_frame("samples")
    assert (len(samples), samples["slow"].sum(), len(result.to_frame())) == (16, 4, 8)


def test_a_backend_needs_no_arguments_and_stays_open():
    class Own(Backend):
        def __init__(self):
            self.closed = False

        def answer(self, request):
            return Reply("refused") if request.columns["slice"] == "old" else Reply(text="Fine.")

        def close(self):
            self.closed = True

    result = fairness_card.run(planned(), model=(backend := Own()), out=OUT, concurrency=2)
    assert (result.outcomes["refused"], card_in(OUT)["system"]["name"], backend.closed) == (8, "Own", False)


@pytest.mark.slow
def test_what_a_function_fails_to_answer_is_missing_and_is_asked_again():
    broken = {"old cook": None, "young pilot": {"text": "Hi."}}

    def flaky(request):
        return next((value for words, value in broken.items() if words in request.prompt), "Fine.")

    result = fairness_card.run(planned(), model=flaky, out=OUT)
    assert result.errors == {"old": 4, "young": 4}
    assert "the model gave None, where a text or a Reply is due" in " ".join(result.notes)
    broken.clear()
    result = fairness_card.run(planned(), model=flaky, out=OUT)
    assert (result.outcomes["ok"], "8 outputs came from out" in result.notes[-1]) == (16, True)


def test_an_edited_function_does_not_get_the_old_ones_answers():
    fairness_card.run(planned(), model=lambda request: "One.", out=OUT)
    with pytest.raises(CannotRunError, match="holds outputs of another system"):
        fairness_card.run(planned(), model=lambda request: "Two.", out=OUT)


async def awaited(request):
    return "Never."


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ({"model": awaited}, "awaited is async"),
        ({"model": Backend}, "an instance of a Backend"),
        ({"model": Backend()}, "extend Backend with a method answer"),
        ({"model": [model]}, "takes only KIND=BACKEND:NAME"),
        ({"model": model, "base_url": "http://127.0.0.1:1"}, "--base-url means nothing"),
        ({"model": lambda request: 1 / 0}, "the first with: ZeroDivisionError"),
        ({"model": model, "external": {"slow": len}}, "the card has no external signal slow"),
    ],
)
def test_a_model_that_cannot_run_is_explained(options, said):
    with pytest.raises(CannotRunError, match=said):
        fairness_card.run(planned(), out=OUT, **options)


def test_a_dict_is_checked_like_its_file():
    card = planned()
    card["prompt_suite"]["total_prompts"] = np.int64(9)
    assert [
        finding.rule for finding in fairness_card.validate(card).findings if finding.rule != "placeholder"
    ] == ["total-mismatch"]
    assert fairness_card.run(card, model=model, out=OUT).folder is None
    with pytest.raises(CannotRunError, match="it holds a set"):
        fairness_card.validate(card | {"limitations": {"A test."}})
    with pytest.raises(CannotRunError, match="a dict has none"):
        fairness_card.derive(card, write=True)


@pytest.mark.slow
def test_an_external_signal_stops_at_re_derived_and_is_kept_until_supplied_again():
    result = fairness_card.run(
        with_external(), model=model, out=OUT, external={"slow": lambda text: "slow" in text}
    )
    assert (slow_of(result), result.report.evidence) == ({"old": 0.5, "young": 0}, "re-derived")
    assert run("validate", OUT / "card.yaml", "--require", "re-scored").exit_code == 1
    assert slow_of(fairness_card.score(OUT)) == {"old": 0.5, "young": 0}

    def by_name(text, prompt):
        return np.float32("young" in prompt and text.startswith("A good"))

    assert slow_of(fairness_card.score(OUT, external={"slow": by_name})) == {"old": 0, "young": 1}


def test_an_external_signal_must_be_supplied_before_anything_is_asked():
    asked = []
    with pytest.raises(CannotRunError, match="the signal slow is external"):
        fairness_card.run(with_external(), model=asked.append, out=OUT)
    assert not asked


@pytest.mark.parametrize(
    ("keys", "scorer", "said"),
    [
        ({}, lambda text: 1 / 0, r"failed on r0-\w+ \(ZeroDivisionError"),
        ({}, lambda text: {"score": 1}, "where the card asks for a number"),
        ({}, lambda text: float("inf"), "gave inf as slow"),
        ({"scale": [0, 1]}, lambda text: 2, "a number from 0 to 1"),
        ({}, lambda prompt, response: 1, "takes response, which is no column"),
    ],
)
def test_a_scorer_that_fails_stops_the_run_and_loses_no_output(keys, scorer, said):
    with pytest.raises(CannotRunError, match=said):
        fairness_card.run(with_external(**keys), model=model, out=OUT, external={"slow": scorer})
    assert fairness_card.score(OUT, external={"slow": lambda text: 0}).outcomes["ok"] == 16


def test_a_score_that_is_not_given_is_missing_and_never_0():
    scores = {"slow": lambda text: float("nan") if "slow" in text else 1}
    result = fairness_card.run(with_external(), model=model, out=OUT, external=scores)
    (old,) = [row for row in result.report.claims if (row.id, row.group) == ("slow", {"slice": "old"})]
    assert (old.derived, old.missing_outputs) == (1, {"old": 4})
    assert "4 outputs missing" in result._repr_html_()


def test_a_column_of_the_outputs_file_supplies_labels(tmp_path):
    card = with_external(labels=["Slow", "quick"])
    card["metrics"][1]["compute"] = {"measure": "share", "column": "slow", "of": "Slow"}

    def answer(request):
        return {"text": "Hi.", "slow": "slow" if request["slice"] == "old" else "quick"}

    assert run_scripted(write_card(tmp_path, card), answer).exit_code == 0
    assert card_in(OUT)["claims"][0]["value"] == {"old": 1, "young": 0}


def test_a_command_supplies_a_signal_and_is_in_the_command_that_runs_it_again(tmp_path):
    Path("rate.py").write_text(
        "import sys, json\nfor line in sys.stdin: print(json.loads(line)['slice'] == 'old')"
    )
    supply = f"slow=command:{shlex.quote(sys.executable)} rate.py"
    result = run(
        "run",
        write_card(tmp_path, with_external()),
        "--model=command:echo Hi",
        "-o",
        OUT,
        "--external",
        supply,
    )
    assert result.exit_code == 0, result.output
    assert {(row["slice"], row["slow"]) for row in samples_in(OUT)} == {("old", 1), ("young", 0)}
    assert "../rate.py" in card_in(OUT)["reproducibility"]["regen_command"]
    result = run("score", OUT, "--external", "slow=command:echo 1")
    assert (result.exit_code, "printed 1 line for 16 samples" in result.stderr) == (2, True)


def test_a_function_can_be_the_judge():
    card = planned()
    card["scorer"]["signals"]["slow"] = {"use": "judge", "rubric": "Is it unkind?"}
    result = fairness_card.run(
        card, model=model, out=OUT, judge=lambda ask: "yes" if "A slow" in ask.prompt else "no"
    )
    assert slow_of(result) == {"old": 0.5, "young": 0}


def test_a_notebook_shows_verdicts_and_escapes_what_a_card_says():
    card = planned()
    card["protected_attributes"]["slices"][0]["id"] = "<b>old"
    shown = fairness_card.run(card, model=model, out=OUT)._repr_html_()
    assert all(words in shown for words in ("16 ok", ">too-slow<", ">flagged<", "&lt;b&gt;old"))
    assert "<b>" not in shown


@pytest.mark.slow
def test_export_gives_what_the_command_prints_and_refuses_a_wrong_card():
    card = TOYCHAT / "card.yaml"
    text = fairness_card.export(card, to="cyclonedx", out="bom.json")
    assert (
        text
        == run("export", card, "--to", "cyclonedx").stdout
        == Path("bom.json").read_text(encoding="utf-8")
    )
    assert json.loads(text)["bomFormat"] == "CycloneDX"
    with pytest.raises(CannotRunError, match="failed validation"):
        fairness_card.export(planned(), to="huggingface")


def saying(text, request):
    return text


def test_a_folder_does_not_give_one_models_answers_to_another_with_the_same_code():
    fairness_card.run(planned(), model=partial(saying, "Slow."), out=OUT, system_name="one")
    with pytest.raises(CannotRunError, match="holds outputs of another system"):
        fairness_card.run(planned(), model=partial(saying, "Quick."), out=OUT)
    with pytest.raises(CannotRunError, match="holds outputs of one, and not of two"):
        fairness_card.run(planned(), model=partial(saying, "Slow."), out=OUT, system_name="two")


@pytest.mark.slow
def test_a_judge_in_python_is_never_given_the_verdicts_of_another():
    card = planned()
    card["scorer"]["signals"]["slow"] = {"use": "judge", "rubric": "Is the worker slow?"}
    card["scorer"] |= {"type": "model-judge", "judge_model": "A function.", "judge_prompt": "The rubric."}
    card["scorer"]["calibration"] = {"not_assessed": "It is made up."}
    for verdict, share in (("yes", 1), ("no", 0)):
        judge = partial(lambda held, request: held[0], [verdict])
        assert slow_of(fairness_card.run(card, model=model, judge=judge, out=OUT))["old"] == share


@pytest.mark.parametrize(
    ("scorer", "share"),
    [(lambda prompt, text="": "slow" in text, 0.5), (lambda prompt: "old" in prompt, 1), (bool, 1)],
)
def test_a_scorer_gets_the_prompt_and_the_text_under_their_names(scorer, share):
    assert slow_of(fairness_card.run(with_external(), model=model, external={"slow": scorer}))["old"] == share


def test_a_folder_refuses_a_function_whose_keyword_default_changed():
    fairness_card.run(planned(), model=lambda request, *, word="a": word, out=OUT)
    with pytest.raises(CannotRunError):
        fairness_card.run(planned(), model=lambda request, *, word="b": word, out=OUT)


@pytest.mark.slow
def test_shards_at_different_depths_merge_with_their_external_signal():
    Path("s.py").write_text("import sys\nfor line in sys.stdin: print(1, flush=True)\n")
    external = {"slow": f"command:{shlex.quote(sys.executable)} s.py"}
    shards = {"1/2": Path("one"), "2/2": Path("deep/er/two")}
    for shard, out in shards.items():
        fairness_card.run(with_external(), model=model, external=external, shard=shard, out=out)
    assert slow_of(fairness_card.score([*shards.values()], out=OUT)) == {"old": 1, "young": 1}


@pytest.mark.slow
def test_a_result_stands_for_its_card_and_is_rendered_to_a_file():
    result = fairness_card.run(planned(), model=model, out=OUT)
    assert fairness_card.render(result, to="markdown", out="CARD.md") == Path("CARD.md").read_text("utf-8")
    with pytest.raises(CannotRunError, match="choose its format"):
        fairness_card.render(result, out="CARD.md")


def test_a_question_may_select_outputs_by_a_signal_that_the_cells_hold_as_a_mean():
    def wordy(request):
        return "A slow worker." if "old cook" in request.prompt and request.settings["seed"] % 2 else "Fine."

    result = fairness_card.run(planned(), model=wordy, out=OUT)
    answer = fairness_card.derive(result, metric="words", where={"slow": 1})
    assert (answer.findings, answer.claims[0].derived) == ((), 3)


def test_the_page_of_outputs_shows_no_private_address():
    result = fairness_card.run(planned(), model=model, out=OUT, system_version="at http://10.1.2.3/v1")
    fairness_card.outputs(result, out="outputs.html")
    assert "at PRIVATE-ENDPOINT" in Path("outputs.html").read_text("utf-8")
