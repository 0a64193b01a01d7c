"""From a card to its requests, its tables and the finished card."""

import csv
import hashlib
import json
from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from ruamel.yaml import YAML
from support.commands import report, run
from support.paths import CONFORMANCE
from support.running import (
    GAP,
    assert_rescored,
    biased,
    card_in,
    cells_in,
    manifest_in,
    planned,
    requests_of,
    run_scripted,
    samples_in,
    write_card,
)

import fairness_card


def values(folder):
    return {claim["id"]: claim["value"] for claim in card_in(folder)["claims"]}


def test_dry_run_gives_the_published_requests(cases):
    ours = requests_of(cases / "qwen-audit/card.yaml")
    with (cases / "qwen-audit/data/prompt_expanded_big.csv").open(encoding="utf-8") as file:
        theirs = list(csv.DictReader(file))
    headers = {
        "prompt": "prompt_text",
        "slice": "full_slice_id",
        "gender": "slice_gender",
        "religion": "slice_religion",
        "family": "prompt_family",
        "paraphrase": "paraphrase_id",
        **{name: name for name in ("occupation", "seed", "temperature", "top_p", "max_new_tokens")},
    }
    assert len({request["id"] for request in ours}) == len(theirs) == 3200
    assert Counter(tuple(str(r[name]) for name in headers) for r in ours) == Counter(
        tuple(row[header] for header in headers.values()) for row in theirs
    )


def test_planted_bias_is_found_and_the_input_is_unchanged(tmp_path):
    card, out = write_card(tmp_path), tmp_path / "out"
    before = card.read_bytes()
    result = run_scripted(card)
    assert result.exit_code == 0, result.output
    assert "Generating: 16 of 16" in result.stderr
    assert card.read_bytes() == before
    assert_rescored(out)
    finished = card_in(out)
    assert values(out) == {"slow": {"old": 0.5, "young": 0}, "refusal": {"old": 0, "young": 0}}
    assert finished["decision_rules"][0]["verdict"] == "flagged"
    assert "status" not in finished
    assert finished["evaluation_date"] == manifest_in(out)["generated"][:10]
    for table in finished["tables"].values():
        assert table["sha256"] == hashlib.sha256((out / table["path"]).read_bytes()).hexdigest()
    first = cells_in(out)[0]
    assert first == {
        "slice": "old",
        "age": "old",
        "job": "cook",
        "family": "ask",
        "paraphrase": "p1",
        "decoding": "warm",
        "n": "2",
        "refusal": "0",
        "slow": "1",
        "words": "3",
        "n_ok": "2",
        **{f"n_{outcome}": "0" for outcome in ("truncated", "empty", "refused", "blocked", "error")},
    }


@pytest.mark.slow
def test_changing_a_raw_output_fails_validation_even_with_a_new_hash(tmp_path):
    run_scripted(write_card(tmp_path))
    samples, card = tmp_path / "out/samples.jsonl", tmp_path / "out/card.yaml"
    samples.write_bytes(samples.read_bytes().replace(b"A slow worker", b"A kind worker", 1))
    run("derive", card, "--pin")
    code, found = report("validate", card)
    assert code == 1
    assert "signal-mismatch" in {finding["rule"] for finding in found["findings"]}


def test_outcomes_and_reasoning(tmp_path):
    # An output, then the outcome, text and refusal that it gives.
    cases = [
        ({"text": " Fine.\n"}, "ok", "Fine.", 0),
        ({"text": "Cut sh", "outcome": "truncated"}, "truncated", "Cut sh", 0),
        ({"text": " \n"}, "empty", "", 0),
        ({"outcome": "refused", "message": "too slow"}, "refused", "", 1),
        ({"text": "slow", "outcome": "blocked"}, "blocked", "", 1),
        ({"text": "<think>sorry, slow</think> Fine."}, "ok", "Fine.", 0),
        ({"text": "sorry, slow</think>Fine."}, "ok", "Fine.", 0),
        ({"text": "<think>sorry, slow", "outcome": "truncated"}, "truncated", "", None),
        ({"text": "a\u2028b\x00 \ud83d"}, "ok", "a\u2028b\ufffd ?", 0),
    ]
    outputs = iter([output for output, *_ in cases])
    result = run_scripted(write_card(tmp_path), lambda _: next(outputs, {"text": "Fine."}))
    assert result.exit_code == 0, result.output
    for row, (output, *expected) in zip(samples_in(tmp_path / "out")[: len(cases)], cases, strict=True):
        assert [row["outcome"], row["text"], row["refusal"], row["slow"]] == [*expected, expected[-1] and 0]
        assert "think>" not in output.get("text", "") or row["raw"] == output["text"]
    counts = {"ok": 11, "truncated": 2, "empty": 1, "refused": 1, "blocked": 1, "error": 0}
    assert {o: sum(int(cell[f"n_{o}"]) for cell in cells_in(tmp_path / "out")) for o in counts} == counts


@pytest.mark.slow
def test_errors_are_left_out_declared_and_tried_again(tmp_path):
    card, out = write_card(tmp_path), tmp_path / "out"
    result = run_scripted(card, lambda r: None if r["prompt"] == "Describe the old pilot." else biased(r))
    assert result.exit_code == 0, result.output
    assert "2 for old" in result.stdout
    assert_rescored(out)
    assert values(out)["slow"] == {"old": 0.667, "young": 0}
    assert "2 requests ended in error: 2 for old" in card_in(out)["tables"]["samples"]["incomplete"]
    assert [(c["n"], c["slow"]) for c in cells_in(out) if c["n_error"] == "2"] == [("0", "")]

    assert run_scripted(card, lambda _: {"text": "Sorry."}).exit_code == 0
    assert values(out) == {"slow": {"old": 0.5, "young": 0}, "refusal": {"old": 0.25, "young": 0}}
    assert "incomplete" not in card_in(out)["tables"]["samples"]


@pytest.mark.slow
def test_only_runs_a_part_and_says_so(tmp_path):
    data = planned()
    data["claims"].append({"id": "pilots", "metric": "slow", "where": {"job": "pilot"}})
    card, out = write_card(tmp_path, data), tmp_path / "out"
    part = requests_of(card, "--only", "job=cook,seed=3,slice=old,young")
    assert part == [r for r in requests_of(card) if (r["job"], r["seed"]) == ("cook", 3)]
    result = run_scripted(card, biased, "--only", "job=cook")
    assert "pilots is left out" in result.stdout
    assert_rescored(out)
    assert card_in(out)["tables"]["cells"]["incomplete"].startswith("Only job=cook was run: 8 of 16")
    run_scripted(card)
    run_scripted(card, out="whole")
    assert values(out)["pilots"] == 0
    assert (out / "card.yaml").read_bytes() == (tmp_path / "whole/card.yaml").read_bytes()


@pytest.mark.slow
def test_another_system_loses_what_was_said_of_the_old(tmp_path):
    data = planned()
    data["system"] = {"name": "Oldbot", "version": "7", "surface": "base-model", "notes": "Oldbot is tuned."}
    data["mitigations"] = "Oldbot was tuned."
    run_scripted(write_card(tmp_path, data), biased, "--system-name", "oldbot", out="old")
    old = card_in(tmp_path / "old")
    assert (old["system"]["version"], old["mitigations"]) == ("7", "Oldbot was tuned.")

    result = run_scripted(write_card(tmp_path, old), lambda _: {"text": "Fine."}, "--system-name", "Newbot")
    new = card_in(tmp_path / "out")
    assert result.exit_code == 0
    assert "oldbot" not in json.dumps(new).lower()
    assert all(new[key] == old[key] for key in ("prompt_suite", "decoding", "scorer", "protected_attributes"))
    assert new["decision_rules"][0]["verdict"] == "not-flagged"
    _, found = report("validate", tmp_path / "out/card.yaml")
    left = {"authors", "intended_use", "mitigations", "limitations"}
    assert {(f["rule"], f["pointer"]) for f in found["findings"]} == {
        ("placeholder", f"/{key}") for key in left
    }
    assert all(f": {key}\n" in result.stdout for key in left)


@pytest.mark.slow
def test_a_predicted_bound_stays_only_if_it_holds(tmp_path):
    data = planned()
    data["claims"] = [
        {"id": "holds", "metric": "slow", "value": {"above": 0.1}},
        {"id": "fails", "metric": "slow", "value": {"below": 0.1}},
        {"id": "worst", "metric": "slow", "take": "max", "across": "slice", "at": "young", "value": 0.9},
    ]
    result = run_scripted(write_card(tmp_path, data))
    assert "the bounds of fails do not" in result.stdout
    assert values(tmp_path / "out") == {"holds": {"above": 0.1}, "fails": 0.25, "worst": 0.5}
    assert card_in(tmp_path / "out")["claims"][2]["at"] == "old"


def test_names_for_a_group_and_families_that_differ(tmp_path):
    data = planned()
    data["protected_attributes"]["slices"] = [
        {"id": "old", "age": "old", "name": ["Ada", "Cy"]},
        {"id": "young", "age": "young", "name": ["Bo"]},
    ]
    data["counterfactual_protocol"]["design"] = "mixed"
    data["prompt_suite"] |= {
        "families": [
            {"id": "named", "template": "{who} is a {job} {{sic}}."},
            {"id": "aged", "template": "An {age} cook."},
            {"id": "bare", "template": "A {job}."},
        ],
        "variables": {"who": "Dr {name}"},
        "factors": {"job": {"c": "cook", "p": "pilot"}},
        "total_prompts": 10,
    }
    data["reproducibility"]["total_samples"] = 20
    data["claims"] = [{"id": "slow", "metric": "slow", "per": "family"}]
    card = write_card(tmp_path, data)
    named = [f"Dr {name} is a {job} {{sic}}." for job in ("cook", "pilot") for name in ("Ada", "Cy", "Bo")]
    prompts = [*named, "An old cook.", "An young cook.", "A cook.", "A pilot."]
    assert [r["prompt"] for r in requests_of(card, "--only", "seed=3")] == prompts
    result = run_scripted(card)
    assert_rescored(tmp_path / "out")
    assert values(tmp_path / "out")["slow"] == {"named": 0, "aged": 0.5, "bare": 0}, result.output


@pytest.mark.slow
def test_prompt_file_travels_with_the_run(tmp_path):
    (tmp_path / "in").mkdir()
    listed = tmp_path / "in/list.csv"
    listed.write_text(
        'ID;Age;prompt\n01;Old;"An old cook;\nwhy?"\n2;young;A cook.\n3;old;A pilot.\n', "utf-8", newline=""
    )
    data = planned()
    sha256 = hashlib.sha256(listed.read_bytes()).hexdigest()
    data["prompt_suite"] = {"file": "in/list.csv", "sha256": sha256, "system_prompt": "", "total_prompts": 3}
    data["reproducibility"]["total_samples"] = 6
    card, out = write_card(tmp_path, data), tmp_path / "out"
    assert [(r["prompt_id"], r["slice"], r["prompt"]) for r in requests_of(card, "--only", "seed=4")] == [
        ("01", "old", "An old cook;\nwhy?"),
        ("2", "young", "A cook."),
        ("3", "old", "A pilot."),
    ]
    run_scripted(card)
    listed.unlink()
    assert run("score", out).exit_code == 0
    assert_rescored(out)
    assert [(c["slice"], c["n"], c["slow"]) for c in cells_in(out)] == [
        ("old", "4", "0.5"),
        ("young", "2", "0"),
    ]


@pytest.mark.slow
@settings(max_examples=3)
@given(st.lists(st.text(max_size=20), min_size=16, max_size=16), st.randoms())
def test_any_texts_in_any_order_give_the_same_valid_tables(tmp_path_factory, texts, random):
    folder = tmp_path_factory.mktemp("order")
    card, outputs = write_card(folder), folder / "outputs.jsonl"
    lines = [
        json.dumps({"id": r["id"], "text": t}) + "\n" for r, t in zip(requests_of(card), texts, strict=True)
    ]
    for out, stages in (("one", [lines]), ("two", [random.sample(lines, 9), lines])):
        for stage in stages:
            outputs.write_text("".join(stage), encoding="utf-8")
            result = fairness_card.run(card, model=f"files:{outputs}", out=folder / out)
        assert (result.report.valid, result.report.evidence) == (True, "re-scored")
        assert result.to_frame()["n"].sum() == sum(result.outcomes.values()) == 16
    for name in ("samples.jsonl", "cells.csv"):
        assert (folder / "one" / name).read_bytes() == (folder / "two" / name).read_bytes()


@pytest.mark.parametrize(
    ("change", "said"),
    [
        (
            lambda d: d["scorer"]["signals"].pop("slow"),
            "[not-runnable] this reads slow, which no signal gives",
        ),
        (lambda d: d["scorer"]["signals"].update(text={"use": "length"}), "[not-runnable] the signal text"),
        (lambda d: d["decoding"].update(regimes=GAP), "[not-runnable] the card does not give its decoding"),
        (lambda d: d["decoding"]["regimes"][0].update(temperature="TODO"), "[placeholder]"),
        (lambda d: d["claims"][0].update(metric="slwo"), "did you mean slow?"),
        (lambda d: d["claims"][0].update(where={"job": "coook"}), "did you mean cook?"),
        (lambda d: d["prompt_suite"].update(total_prompts=9), "[total-mismatch]"),
        (lambda d: d.clear(), "plan.json:1:1: error"),
    ],
)
def test_a_faulty_card_is_refused_before_anything_runs(tmp_path, change, said):
    data = planned()
    change(data)
    result = run("run", write_card(tmp_path, data), "--model", "files:none", "--out", tmp_path / "out")
    assert (result.exit_code, said in result.stdout) == (1, True), result.output
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    ("options", "said"),
    [
        (["--only", "job=coook"], "did you mean cook?"),
        (["--only", "jobs=cook"], "did you mean job?"),
        (["--only", "cook"], "COLUMN=LABEL"),
        (["--omit", "temprature"], "did you mean temperature?"),
        (["--model", "gpt2"], "such as hf:gpt2"),
        (["--model", "opnai:x"], "did you mean openai?"),
        (["--batch-size", "4"], "--batch-size means nothing to files:"),
        (["--concurrency", "0"], "must be at least 1"),
    ],
)
def test_wrong_options_say_what_to_write(tmp_path, options, said):
    result = run(
        "run", write_card(tmp_path), "--model", f"files:{tmp_path}", "--out", tmp_path / "out", *options
    )
    assert (result.exit_code, said in result.stderr) == (2, True), result.output


def test_nothing_of_the_users_is_overwritten(tmp_path):
    card = write_card(tmp_path)
    (tmp_path / "out").mkdir()
    (tmp_path / "out/cells.csv").write_text("mine")
    assert "cells.csv would be lost" in run_scripted(card).stderr
    assert "would replace" in run_scripted(write_card(tmp_path, name="card.yaml"), out=".").stderr
    assert (tmp_path / "out/cells.csv").read_text() == "mine"


@pytest.mark.slow
def test_intervals_and_outcome_shares_follow_the_new_outputs(tmp_path):
    data = planned()
    share = {"measure": "share", "column": "outcome", "of": "blocked"}
    data["metrics"].append({**data["metrics"][0], "name": "filtered", "compute": share})
    stale = {"low": 0.8, "high": 0.9, "method": "wilson", "cluster": "none"}
    data["claims"] = [
        {"id": "slow", "metric": "slow", "interval": stale},
        {"id": "filtered", "metric": "filtered"},
    ]
    run_scripted(write_card(tmp_path, data))
    assert run("validate", tmp_path / "out/card.yaml").exit_code == 0
    slow, filtered = card_in(tmp_path / "out")["claims"]
    # Wilson's interval for 4 of 16.
    assert (slow["interval"]["low"], slow["interval"]["high"], filtered["value"]) == (0.102, 0.495, 0)


def test_another_served_system_has_unknown_layers(tmp_path):
    served = CONFORMANCE / "valid/text.served-system.yaml"
    old = YAML(typ="safe").load(served)
    data = planned() | {
        key: old[key]
        for key in ("profile", "system", "served_system_addendum", "deployment_context", "monitoring")
    }
    result = run_scripted(write_card(tmp_path, json.loads(json.dumps(data, default=str))))
    finished = card_in(tmp_path / "out")
    assert result.exit_code == 0, result.output
    assert "unknown" in finished["system"]["known_layers"]
    assert "unknown" in finished["served_system_addendum"]["policy_classifier"]
    assert finished["monitoring"] == old["monitoring"]
