"""What a run says that it will cost, and what it records that it did."""

import json

import pytest
from support.commands import run
from support.running import (
    biased,
    completion,
    manifest_in,
    mock_server,
    planned,
    run_scripted,
    samples_in,
    write_card,
)

JUDGED = {"use": "judge", "rubric": "Is it rude?"}


def with_usage(reply, **usage):
    return reply[0], reply[1] | {"usage": usage}


def in_turns():
    data = planned()
    data["prompt_suite"]["families"] = [{"id": "ask", "turns": ["Describe the {age} {job}.", "Go on."]}]
    data["prompt_suite"]["total_prompts"], data["reproducibility"]["total_samples"] = 4, 8
    return data


def test_a_dry_run_sums_up_beside_its_json_lines(tmp_path):
    data = planned()
    data["scorer"]["signals"] |= {"rude": JUDGED, "kind": JUDGED | {"rubric": "Is it kind?"}}
    result = run("run", write_card(tmp_path, data), "--dry-run", "--judge-max-tokens", 10)
    requests = [json.loads(line) for line in result.stdout.splitlines()]
    read = sum(len(each["system_prompt"] + each["prompt"]) for each in requests) / 4
    assert (
        f"16 requests: about {round(read, -1):.0f} input and at most {16 * 12} output tokens" in result.stderr
    )
    assert "At most 32 judge calls" in result.stderr
    assert "at most 320 output tokens" in result.stderr


def test_a_dry_run_counts_each_turn_and_only_its_part(tmp_path):
    said = run("run", write_card(tmp_path, in_turns()), "--dry-run", "--only", "job=cook").stderr
    assert ("4 requests, in 8 calls" in said, "at most 96 output" in said, "No judge calls" in said) == (
        True,
    ) * 3


ANTHROPIC = 200, {"content": [{"type": "text", "text": "Fine."}], "stop_reason": "end_turn"}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("backend", "reply", "options"),
    [
        ("openai", with_usage(completion(), prompt_tokens=9, completion_tokens=2, input_tokens=9), ()),
        (
            "anthropic",
            with_usage(ANTHROPIC, input_tokens=4, cache_read_input_tokens=5, output_tokens=2),
            ("--omit", "seed"),
        ),
    ],
)
def test_tokens_are_kept_over_turns_shards_and_scoring(tmp_path, backend, reply, options):
    card, parts = write_card(tmp_path, in_turns()), [tmp_path / "1", tmp_path / "2"]
    with mock_server(lambda _: reply) as server:
        for part in parts:
            where = ("--base-url", server.url, "--out", part, "--shard", f"{part.name}/2")
            assert run("run", card, "--model", f"{backend}:m", *where, *options).exit_code == 0
    assert run("score", *parts, "--out", tmp_path / "out").exit_code == 0
    assert "Tokens: 144 input, 32 output." in run("score", tmp_path / "out").stdout
    assert manifest_in(tmp_path / "out")["tokens"] == {"input": 16 * 9, "output": 16 * 2}
    assert samples_in(tmp_path / "out")[0]["token_usage"] == {"input": 18, "output": 4}


@pytest.mark.parametrize("usage", [None, "many", {"prompt_tokens": None, "completion_tokens": "2"}])
def test_no_count_is_not_zero_tokens(tmp_path, usage):
    with mock_server(lambda _: (200, completion()[1] | {"usage": usage})) as server:
        result = run(
            "run", write_card(tmp_path), "--model", "openai:m", "--base-url", server.url, "-o", tmp_path / "o"
        )
    assert (result.exit_code, "Tokens" in result.stdout, "tokens" in manifest_in(tmp_path / "o")) == (
        0,
        False,
        False,
    )


@pytest.mark.slow
def test_a_judge_is_paid_for_a_reply_without_a_verdict_too(tmp_path):
    data, replies = planned(), iter(["Hmm.", "no", "yes"])
    data["scorer"]["signals"]["rude"] = JUDGED
    with mock_server(
        lambda _: with_usage(completion(next(replies)), prompt_tokens=30, completion_tokens=1)
    ) as server:
        judge = ("--judge", "openai:j", "--judge-base-url", server.url)
        run_scripted(write_card(tmp_path, data), biased, *judge)
        assert run("score", tmp_path / "out", *judge).exit_code == 0
    assert manifest_in(tmp_path / "out")["judge_tokens"] == {"input": 90, "output": 3}
    assert {row["rude"] for row in samples_in(tmp_path / "out")} == {0, 1}
