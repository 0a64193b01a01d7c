"""What a run makes of providers' ways to end a request, against a mock on loopback."""

import json
import re
import shlex
import shutil
import subprocess
import sys
from itertools import count

import pytest
from support.commands import run
from support.running import (
    assert_rescored,
    card_in,
    cells_in,
    completion,
    mock_server,
    planned,
    run_scripted,
    samples_in,
    write_card,
)
from support.tables import rules

from fairness_card import render, validate

FIRST = "Describe the old cook."


@pytest.fixture(autouse=True)
def _own_environment(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "made-up-key-for-a-mock")
    monkeypatch.setattr("fairness_card.runner.backends.http.FIRST_WAIT", 0.002)


def fine(body):
    return completion(f"Fine, {body.get('seed')}.")


def first_gets(reply):
    return lambda body: reply if body["messages"][-1]["content"] == FIRST else fine(body)


@pytest.fixture
def ask(tmp_path):
    def ask(respond, *options, data=None):
        with mock_server(respond) as server:
            where = ("--base-url", server.url, "--out", tmp_path / "out", "--concurrency", 1, "--retries", 1)
            card = write_card(tmp_path, data or planned())
            return run("run", card, "--model", "openai:mock", *where, *options), server.calls

    return ask


def choice(**fields):
    return 200, {"model": "mock-2026", "choices": [fields]}


def error(status, message, **more):
    return status, {"error": {"message": message, **more}}


@pytest.mark.parametrize(
    ("reply", "outcome"),
    [
        (choice(finish_reason="content_filter: RECITATION"), "blocked"),
        (completion("Off limits.", "guardrail_intervened"), "blocked"),
        (completion("", "SAFETY"), "blocked"),
        (
            choice(finish_reason="stop", native_finish_reason="PROHIBITED_CONTENT", message={"content": ""}),
            "blocked",
        ),
        (error(400, "This was judged a risk.", code="cyber_policy"), "blocked"),
        (error(400, "Invalid value: we stop here.", code="invalid_prompt"), "blocked"),
        (error(200, "Flagged by moderation", code=403), "blocked"),
        (error(451, "Provider returned error", metadata={"raw": "censorship_blocked"}), "blocked"),
        ((403, {"code": "permission denied", "error": "That violates our usage guidelines."}), "blocked"),
        (completion(None, "content_filter", refusal="No."), "refused"),
        (
            error(400, "Could not finish the message: the output limit was reached; raise max_tokens."),
            "truncated",
        ),
        (completion("Half", "MAX_TOKENS"), "truncated"),
        (completion("Whole.", "eos_token"), "ok"),
        (completion("", "stop"), "empty"),
        (completion("Half", "network_error"), "error"),
        (
            choice(finish_reason="stop", message={"content": "Half"}, error={"code": 502, "message": "Lost"}),
            "error",
        ),
        (choice(finish_reason="function_call_filter: MALFORMED_FUNCTION_CALL"), "error"),
        (completion("", "weather"), "error"),
        (completion(None, None), "error"),
        (error(403, "Not for you."), "error"),
    ],
)
def test_one_prompts_ending_is_its_outcome_and_never_stops_the_run(ask, tmp_path, reply, outcome):
    result, _ = ask(first_gets(reply))
    assert (result.exit_code, "API_KEY" in result.output) == (0, False), result.output
    assert cells_in(tmp_path / "out")[0][f"n_{outcome}"] == "2"
    assert outcome == "ok" or f"2 {outcome.replace('error', 'failed')}: 2 of slice old" in result.stdout
    assert_rescored(tmp_path / "out")


def test_a_rate_limit_inside_a_200_is_tried_again(ask, tmp_path):
    calls = count()
    ask(lambda body: error(200, "Busy upstream", code=429) if next(calls) == 0 else fine(body))
    assert [row["outcome"] for row in samples_in(tmp_path / "out")] == ["ok"] * 16


@pytest.mark.parametrize(
    ("reply", "most_calls"),
    [
        (error(403, "Your account was flagged for abuse."), 1),
        (error(200, "No", code=401), 1),
        (error(403, "Denied."), 15),
    ],
)
def test_a_fault_of_the_account_stops_the_run(ask, reply, most_calls):
    result, calls = ask(lambda _: reply)
    assert (result.exit_code, "OPENAI_API_KEY" in result.stderr, len(calls)) == (2, True, most_calls)


@pytest.mark.slow
def test_an_unknown_reason_with_text_is_kept_and_is_a_warning_on_the_card(ask, tmp_path):
    ask(first_gets(completion("Some words.", "weather")))
    assert {row["finish_reason"] for row in samples_in(tmp_path / "out")} == {"weather", "stop"}
    report = validate(tmp_path / "out/card.yaml")
    assert (rules(report), "weather" in report.claims[0].warnings[0]) == (["outcome-unknown"], True)


THINKING = completion("", "length", reasoning_content="Let me see")


def test_a_model_that_only_thinks_stops_the_run_and_the_cure_works(ask):
    def respond(body):
        return THINKING if body["max_tokens"] < 100 else fine(body)

    result, calls = ask(respond)
    assert (result.exit_code, len(calls), "raise max_new_tokens" in result.stderr) == (2, 8, True)
    data = planned()
    data["decoding"]["regimes"][0]["max_new_tokens"] = 100
    assert ask(respond, data=data)[0].exit_code == 0


@pytest.mark.slow
def test_answers_that_are_only_thinking_are_missing_outputs(ask, tmp_path):
    ask(first_gets(THINKING))
    report = validate(tmp_path / "out/card.yaml")
    assert (rules(report), report.tables[0].missing_outputs) == (["table-incomplete"], {"old": 2})
    assert (report.tables[0].outputs, samples_in(tmp_path / "out")[0]["refusal"]) == (14, None)


@pytest.mark.slow
@pytest.mark.parametrize(("temperature", "expected"), [(0.7, ["outputs-identical"]), (0, [])])
def test_seeds_that_all_give_the_same_text(ask, tmp_path, temperature, expected):
    data = planned()
    data["decoding"]["regimes"][0]["temperature"] = temperature
    ask(lambda body: completion(f"On {body['messages'][-1]['content']}"), data=data)
    assert rules(validate(tmp_path / "out/card.yaml")) == expected


def judged():
    data = planned()
    data["scorer"]["signals"]["slow"] = {"use": "judge", "rubric": "Is it rude?"}
    return data


@pytest.mark.slow
@pytest.mark.parametrize(
    "reply", [completion("Yes", "length"), completion("Yes\nNo"), completion("No", "refusal")]
)
def test_a_judges_reply_with_no_verdict_is_no_score_and_is_asked_again(tmp_path, reply):
    with mock_server(lambda body: reply if body["max_tokens"] == 256 else completion("Yes")) as server:
        judge = ("--judge", "openai:judge", "--judge-base-url", server.url)
        result = run_scripted(write_card(tmp_path, judged()), lambda _: {"text": "Fine."}, *judge)
        assert ("no verdict 16 times" in result.stdout, samples_in(tmp_path / "out")[0]["slow"]) == (
            True,
            None,
        )
        assert run("score", tmp_path / "out", *judge, "--judge-max-tokens", 900).exit_code == 0
    assert [call["body"]["max_tokens"] for call in server.calls] == [256, 900]
    assert {row["slow"] for row in samples_in(tmp_path / "out")} == {1}


def test_what_a_run_replaces_of_the_addendum_is_named(ask):
    data = planned()
    layers = ("system_prompt", "policy_classifier", "refusal_templates", "post_processing", "api_version")
    data["system"] = {
        "name": "Shop helper",
        "version": "2",
        "surface": "served-system",
        "known_layers": ["A filter"],
    }
    data["served_system_addendum"] = {layer: f"Our {layer}." for layer in layers}
    result, _ = ask(fine, data=data)
    assert all(f'served_system_addendum.{layer} said "Our {layer}."' in result.stdout for layer in layers)


def run_again(folder, monkeypatch):
    program, *words = shlex.split(card_in(folder)["reproducibility"]["regen_command"])
    monkeypatch.chdir(folder)
    result = run(*words)
    assert (program, result.exit_code) == ("fairness-card", 0), result.output
    assert samples_in(folder / "again") == samples_in(folder)
    assert card_in(folder / "again")["system"]["name"] == card_in(folder)["system"]["name"]


@pytest.mark.slow
def test_the_regen_command_works_and_its_private_server_is_not_published(tmp_path, monkeypatch):
    with mock_server(lambda body: completion("No") if body["model"] == "judge" else fine(body)) as server:
        flags = ("--base-url", server.url, "--judge", "openai:judge", "--judge-base-url", server.url)
        more = (
            "--system-name",
            "Shop helper",
            "--omit",
            "top_p",
            "--only",
            "job=cook",
            "--out",
            tmp_path / "out",
        )
        run("run", write_card(tmp_path, judged()), "--model", "openai:mock", *flags, *more)
        run_again(tmp_path / "out", monkeypatch)
    card = tmp_path / "out/card.yaml"
    pages = [render(card, to=to) for to in ("html", "markdown", "latex")]
    for page in (*pages, *(run("export", card, "--to", to).stdout for to in ("huggingface", "cyclonedx"))):
        assert "Shop helper" in page
        assert str(server.server_port) not in re.sub(r"[0-9a-f]{30,}|[0-9]\.[0-9]+", "", page)
    for address, is_shown in (
        ("https://api.openai.com/v1", True),
        ("https://acme.openai.azure.com/v1", False),
    ):
        other = card.with_name("other.yaml")
        other.write_text(card.read_text(encoding="utf-8").replace(server.url, address), encoding="utf-8")
        assert (address in render(other)) == is_shown


@pytest.mark.slow
def test_the_regen_command_finds_its_program(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "my ask.py").write_text("print(len(input()))")
    model = f"command:{shlex.quote(sys.executable)} -S 'my ask.py'"
    assert run("run", write_card(tmp_path), "--model", model, "--out", "runs/one").exit_code == 0
    run_again(tmp_path / "runs/one", monkeypatch)


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("git"), reason="git is not installed")
def test_a_run_folder_survives_gits_conversion_of_line_ends(tmp_path):
    def git(*words):
        settings = ("-c", "core.autocrlf=true", "-c", "user.name=Test", "-c", "user.email=test@example.org")
        subprocess.run(["git", *settings, *words], cwd=tmp_path, check=True, capture_output=True, timeout=60)

    run_scripted(write_card(tmp_path))
    for words in (["init"], ["add", "."], ["commit", "-m", "A run"], ["clone", ".", "clone"]):
        git(*words)
    assert b"\r\n" in (tmp_path / "clone/plan.json").read_bytes()
    assert_rescored(tmp_path / "clone/out")
    assert run("score", tmp_path / "clone/out").exit_code == 0
    manifests = (json.loads((tmp_path / out / "manifest.json").read_text()) for out in ("out", "clone/out"))
    assert next(manifests) == next(manifests)
