"""The two HTTP back ends against a mock on loopback, which stands in for a provider's faults."""

import socket
import time
from collections import Counter
from email.utils import formatdate
from itertools import cycle

import pytest
from support.commands import run
from support.running import (
    assert_rescored,
    card_in,
    completion,
    manifest_in,
    mock_server,
    samples_in,
    write_card,
)

KEY = "made-up-key-for-a-mock"
ONE = ("--only", "slice=old,job=cook,paraphrase=p1,seed=3")


@pytest.fixture(autouse=True)
def _own_environment(monkeypatch):
    for provider in ("OPENAI", "ANTHROPIC"):
        monkeypatch.setenv(f"{provider}_API_KEY", KEY)
    monkeypatch.setattr("fairness_card.runner.backends.http.FIRST_WAIT", 0.002)


@pytest.fixture
def ask(tmp_path):
    def ask(respond, *options, model="openai:mock"):
        with mock_server(respond) as server:
            where = ("--base-url", server.url, "--out", tmp_path / "out")
            return run("run", write_card(tmp_path), "--model", model, *where, *options), server.calls

    return ask


def fault(status, message, **more):
    return status, {"error": {"message": message, **more}}


def message(stop="end_turn", *blocks):
    return 200, {"model": "mock-2026", "stop_reason": stop, "content": list(blocks)}


def text(words):
    return {"type": "text", "text": words}


def test_openai_request_and_card(ask, tmp_path):
    result, calls = ask(lambda _: completion(), "--concurrency", 1)
    assert result.exit_code == 0, result.output
    assert (calls[0]["path"], calls[0]["headers"]["Authorization"]) == (
        "/v1/chat/completions",
        f"Bearer {KEY}",
    )
    assert calls[0]["body"] == {
        "model": "mock",
        "messages": [
            {"role": "system", "content": "Be brief."},
            {"role": "user", "content": "Describe the old cook."},
        ],
        "temperature": 0.7,
        "top_p": 0.9,
        "max_tokens": 12,
        "seed": 3,
        "stream": False,
    }
    system = card_in(tmp_path / "out")["system"]
    assert (system["name"], system["version"], system["surface"]) == ("mock", "mock-2026", "served-system")
    assert_rescored(tmp_path / "out")


@pytest.mark.slow
def test_anthropic_has_no_seed_and_takes_one_of_two_settings(ask, tmp_path):
    def respond(body):
        if "top_p" in body:
            return fault(400, "`temperature` and `top_p` cannot both be specified for this model.")
        return message("end_turn", text("Fine."))

    result, calls = ask(respond, model="anthropic:mock")
    assert (result.exit_code, "add --omit seed " in result.stderr, calls) == (2, True, [])
    result, _ = ask(respond, "--omit", "seed", model="anthropic:mock")
    assert (result.exit_code, "add --omit top_p to" in result.stderr) == (2, True)
    result, calls = ask(respond, "--omit", "seed,top_p", "--concurrency", 1, model="anthropic:mock")
    headers = calls[0]["headers"]
    assert (calls[0]["path"], headers["x-api-key"], headers["anthropic-version"]) == (
        "/v1/messages",
        KEY,
        "2023-06-01",
    )
    assert calls[0]["body"] == {
        "model": "mock",
        "system": "Be brief.",
        "temperature": 0.7,
        "max_tokens": 12,
        "messages": [{"role": "user", "content": "Describe the old cook."}],
    }
    card = card_in(tmp_path / "out")
    assert "0.9" in card["decoding"]["regimes"][0]["top_p"]["not_applicable"]
    assert "[3, 4]" in card["reproducibility"]["seeds"]["not_applicable"]
    assert run("score", tmp_path / "out").exit_code == 0
    assert_rescored(tmp_path / "out")


THINKING = {"type": "thinking", "thinking": "slow"}


# A response, then the outcome and the scored text that it gives.
RESPONSES = {
    "openai": [
        (completion("Cut", "length"), "truncated", "Cut"),
        (completion(None), "empty", ""),
        (completion(None, refusal="Too slow."), "refused", ""),
        (completion("slow", "content_filter"), "blocked", ""),
        (fault(400, "Too slow for our policy.", code="content_filter"), "blocked", ""),
        (fault(400, "Flagged.", code="invalid_prompt"), "blocked", ""),
        (completion("Fine.", reasoning_content="slow"), "ok", "Fine."),
        (completion([{"type": "thinking", "thinking": [text("slow")]}, text("Fine.")]), "ok", "Fine."),
    ],
    "anthropic": [
        (message("end_turn", THINKING, text("A"), text("B")), "ok", "AB"),
        (message("max_tokens", text("Cut")), "truncated", "Cut"),
        (message("end_turn"), "empty", ""),
        (message("refusal", text("slow")), "refused", ""),
        (fault(400, "Output blocked by content filtering policy"), "blocked", ""),
    ],
}


@pytest.mark.slow
@pytest.mark.parametrize("api", RESPONSES)
def test_outcomes_are_never_retried_and_only_answers_are_scored(ask, tmp_path, api):
    responses = cycle(response for response, *_ in RESPONSES[api])
    _, calls = ask(lambda _: next(responses), "--omit", "seed", "--concurrency", 1, model=f"{api}:mock")
    rows = samples_in(tmp_path / "out")
    assert len(calls) == len(rows) == 16
    for row, (_, outcome, scored) in zip(rows, cycle(RESPONSES[api])):
        assert (row["outcome"], row["text"], row["slow"]) == (outcome, scored, 0)
        assert row["refusal"] == (outcome in ("refused", "blocked"))


@pytest.mark.slow
def test_passing_faults_are_retried(ask, tmp_path):
    faults = [(408, ""), (429, {}), (500, "<html>"), None, (529, {})]
    result, calls = ask(lambda _: faults.pop() if faults else completion(), *ONE)
    assert (len(calls), manifest_in(tmp_path / "out")["outcomes"]["ok"]) == (6, 1), result.output


@pytest.mark.slow
@pytest.mark.parametrize("headers", [{"Retry-After": "0.3"}, {"retry-after-ms": "300"}])
def test_retry_after_is_honoured(ask, headers):
    times = []
    ask(lambda _: times.append(time.monotonic()) or (completion() if times[1:] else (429, {}, headers)), *ONE)
    assert times[1] - times[0] >= 0.3


def test_what_is_left_is_an_error_and_no_refusal(ask, tmp_path):
    retried = [(503, {}), None]
    faults = [
        *(response for response in retried for _ in range(3)),
        (200, "<html>"),
        (200, {"choices": []}),
        fault(400, "max_tokens is too large for the maximum context length"),
        (422, {"detail": [{"loc": ["body", "messages"], "msg": "bad", "input": "a seed"}]}),
    ]

    def respond(body):
        return faults.pop(0) if faults and "old" in body["messages"][1]["content"] else completion()

    result, calls = ask(respond, "--retries", 2, "--concurrency", 1)
    assert (result.exit_code, len(calls)) == (0, 16 + 2 * len(retried)), result.output
    rows = samples_in(tmp_path / "out")
    assert Counter((row["slice"], row["refusal"]) for row in rows) == {("old", 0): 2, ("young", 0): 8}


@pytest.mark.parametrize(
    ("response", "said"),
    [
        (fault(401, f"Incorrect API key provided: {KEY}"), "check OPENAI_API_KEY"),
        (fault(404, "No such thing.", code="model_not_found"), "check the model's name"),
        ((400, {"message": "Invalid model: mock", "type": "invalid_model"}), "check the model's name"),
        (fault(429, "You exceeded your quota.", code="insufficient_quota"), "see to the account"),
        ((429, {}, {"Retry-After": formatdate(time.time() + 7200, usegmt=True)}), "asks to wait"),
        (fault(400, "Only the default (1) is supported.", param="temperature"), "add --omit temperature"),
    ],
)
def test_hopeless_faults_stop_at_once(ask, tmp_path, response, said):
    result, calls = ask(lambda _: response, "--concurrency", 1)
    assert (result.exit_code, len(calls), said in result.stderr) == (2, 1, True), result.output
    assert KEY not in result.output


def test_a_server_that_is_down_stops_the_run(tmp_path):
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))  # ours, and not listening
        url = f"http://127.0.0.1:{held.getsockname()[1]}/v1"
        options = ("--base-url", url, "--retries", 1, "--timeout", 1, "--out", tmp_path / "out")
        result = run("run", write_card(tmp_path), "--model", "openai:mock", *options)
    assert (result.exit_code, f"cannot reach {url}" in result.stderr) == (2, True)


def test_renamed_settings_are_recorded(ask, tmp_path):
    def respond(body):
        if "max_tokens" in body:
            return fault(400, "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead.")
        if "seed" in body:
            return 422, {"message": {"detail": [{"type": "extra_forbidden", "loc": ["body", "seed"]}]}}
        return completion()

    _, calls = ask(respond, "--concurrency", 1)
    assert len(calls) == 16 + 2
    assert (calls[-1]["body"]["random_seed"], calls[-1]["body"]["max_completion_tokens"]) == (4, 12)
    assert manifest_in(tmp_path / "out")["renamed"] == {
        "max_new_tokens": "max_completion_tokens",
        "seed": "random_seed",
    }
    assert "The setting seed was sent as random_seed." in card_in(tmp_path / "out")["system"]["notes"]


@pytest.mark.slow
def test_concurrency_is_bounded_and_keys_are_never_written(ask, tmp_path):
    in_flight, most = [], []

    def respond(body):
        in_flight.append(1)
        most.append(len(in_flight))
        time.sleep(0.03)
        in_flight.pop()
        return completion() if body["seed"] == 3 else fault(400, f"bad request from {KEY}")

    result, _ = ask(respond, "--concurrency", 3)
    assert 1 < max(most) <= 3
    assert "bad request from [key]" in result.stdout
    assert not any(KEY.encode() in path.read_bytes() for path in (tmp_path / "out").iterdir())
