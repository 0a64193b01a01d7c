"""Shards of a run, and their merge."""

import hashlib
import json
import shutil

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.commands import run
from support.media import derived, plan, run_files, skewed, stand_ins
from support.running import (
    GAP,
    assert_rescored,
    biased,
    card_in,
    completion,
    manifest_in,
    mock_server,
    planned,
    requests_of,
    run_scripted,
    samples_in,
    write_card,
)

from fairness_card.runner.requests import Workload, read_protocol

pytestmark = pytest.mark.slow


def tables_in(folder):
    return [(folder / name).read_bytes() for name in ("samples.jsonl", "cells.csv")]


def sharded(card, of, answer=biased, *options, name="shard"):
    for number in range(1, of + 1):
        result = run_scripted(card, answer, "--shard", f"{number}/{of}", *options, out=f"{name}{number}")
        assert result.exit_code == 0, result.output
    return [card.parent / f"{name}{number}" for number in range(1, of + 1)]


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    folder = tmp_path_factory.mktemp("shards")
    card = write_card(folder)
    assert run_scripted(card, out="whole").exit_code == 0
    sharded(card, 4)
    return folder


@pytest.fixture
def shards(made, tmp_path):
    shutil.copytree(made, tmp_path, dirs_exist_ok=True)
    return [tmp_path / f"shard{number}" for number in (1, 2, 3, 4)]


def refusal(folders, *options):
    out = folders[0].parent / "merged"
    result = run("score", *folders, "--out", out, *options)
    assert (result.exit_code, out.exists()) == (2, False), result.output
    return result.stderr


def test_four_shards_give_the_tables_and_the_card_of_one_process(shards, tmp_path):
    assert not (shards[0] / "card.yaml").exists()
    before = [tables_in(shard) for shard in shards]
    for _ in range(2):
        assert run("score", *reversed(shards), "--out", tmp_path / "merged").exit_code == 0
        assert tables_in(tmp_path / "merged") == tables_in(tmp_path / "whole")
        assert card_in(tmp_path / "merged") == card_in(tmp_path / "whole")
    assert card_in(tmp_path / "merged")["claims"][0]["value"] == {"old": 0.5, "young": 0}
    assert_rescored(tmp_path / "merged")
    assert [tables_in(shard) for shard in shards] == before


def test_the_slices_of_a_pair_are_in_one_shard(made):
    for number in (1, 2, 3):
        requests = requests_of(made / "plan.json", "--shard", f"{number}/3")
        old, young = (
            [(r["job"], r["paraphrase"], r["seed"]) for r in requests if r["age"] == age]
            for age in ("old", "young")
        )
        assert old == young != []


@pytest.fixture(scope="module")
def uneven(tmp_path_factory):
    """Sets of three prompts, and a family that makes only two."""
    data = planned()
    slices = [
        {"id": "old", "age": "old", "who": ["Ada", "Ida"]},
        {"id": "young", "age": "young", "who": "Zoe"},
    ]
    data["protected_attributes"]["slices"] = slices
    data["prompt_suite"]["families"] = [
        {"id": "named", "template": "{who} is a {job}, and {age}."},
        {"id": "nameless", "template": "Someone is {age}."},
    ]
    data["prompt_suite"]["total_prompts"], data["reproducibility"]["total_samples"] = 8, 16
    return read_protocol(write_card(tmp_path_factory.mktemp("uneven"), data))


@given(of=st.integers(1, 30), only=st.sampled_from([{}, {"seed": ["4"]}, {"job": ["cook"]}]))
def test_every_request_is_in_exactly_one_shard(uneven, of, only):
    shares = [Workload(uneven, only, (number, of)) for number in range(1, of + 1)]
    dealt = [[request.index for request in share.requests()] for share in shares]
    assert [share.count() for share in shares] == list(map(len, dealt))
    assert sorted(index for each in dealt for index in each) == [r.index for r in uneven.requests(only)]


@pytest.mark.parametrize("text", ["0/4", "5/4", "1/0", "1", "a/b", "-1/4", "", "/4"])
def test_a_shard_that_does_not_exist_is_refused(made, text):
    result = run("run", made / "plan.json", "--dry-run", "--shard", text)
    assert (result.exit_code, result.stdout, "shard" in result.stderr) == (2, "", True)


@pytest.mark.parametrize("options", [("--shard", "2/4"), ("--shard", "1/2"), ()])
def test_a_shard_keeps_its_folder_to_itself(shards, tmp_path, options):
    result = run_scripted(tmp_path / "plan.json", biased, *options, out="shard1")
    assert (result.exit_code, "shard 1/4" in result.stderr) == (2, True)


def test_a_missing_shard_is_named(shards):
    assert "2 shards of 4 are missing (2/4, 4/4)" in refusal(shards[::2])
    assert "--out" in run("score", *shards).stderr


def test_a_shard_that_was_cut_short_is_a_gap_until_it_is_resumed(shards, tmp_path):
    samples = shards[2] / "samples.jsonl"
    samples.write_bytes(samples.read_bytes()[:-20])
    assert "shard3 lacks 1 request" in refusal(shards)
    assert run_scripted(tmp_path / "plan.json", biased, "--shard", "3/4", out="shard3").exit_code == 0
    assert run("score", *shards, "--out", tmp_path / "merged").exit_code == 0
    assert tables_in(tmp_path / "merged") == tables_in(tmp_path / "whole")


def test_repeats_are_found(shards, tmp_path):
    assert "both shard 2/4" in refusal([*shards, shutil.copytree(shards[1], tmp_path / "again")])
    assert "both shard 1/4" in refusal([*shards, shards[0]])
    assert "16 requests would be repeated" in refusal([tmp_path / "whole", tmp_path / "whole"])
    assert "no --shard" in refusal([*shards, tmp_path / "whole"])
    shutil.copy(shards[3] / "samples.jsonl", shards[0] / "journal.jsonl")
    assert "not of shard 1/4" in refusal(shards)


def test_a_shard_of_another_protocol_split_or_system_is_refused(shards, tmp_path):
    def with_fourth(data, *options, out):
        assert run_scripted(write_card(tmp_path, data), biased, *options, out=out).exit_code == 0
        return [*shards[:3], tmp_path / out]

    warmer, other_terms = planned(), planned()
    warmer["decoding"]["regimes"][0]["temperature"] = 0.8
    other_terms["scorer"]["signals"]["slow"]["terms"] = ["quick"]
    assert "another protocol" in refusal(with_fourth(warmer, "--shard", "4/4", out="warmer"))
    assert "shard 4/5" in refusal(with_fourth(planned(), "--shard", "4/5", out="fifth"))
    differing = with_fourth(other_terms, "--shard", "4/4", out="terms")
    assert "--card" in refusal(differing)
    model = ("--model", f"files:{shutil.copy(tmp_path / 'outputs.jsonl', tmp_path / 'other.jsonl')}")
    assert (
        run("run", tmp_path / "plan.json", *model, "--shard", "4/4", "--out", tmp_path / "x").exit_code == 0
    )
    assert "another system" in refusal([*shards[:3], tmp_path / "x"])
    assert run("score", *differing, "--card", tmp_path / "plan.json", "--out", tmp_path / "m").exit_code == 0
    assert card_in(tmp_path / "m")["claims"][0]["value"] == {"old": 0.5, "young": 1}


def test_shards_that_two_models_answered_are_refused(tmp_path):
    card = write_card(tmp_path)
    for number in (1, 2):
        with mock_server(lambda _, n=number: (200, {**completion()[1], "model": f"snapshot-{n}"})) as server:
            model = ("--model", "openai:latest", "--base-url", server.url)
            assert (
                run("run", card, *model, "--shard", f"{number}/2", "--out", tmp_path / f"s{number}").exit_code
                == 0
            )
    assert "snapshot-2 answered" in refusal([tmp_path / "s1", tmp_path / "s2"])


def test_a_merge_loses_nothing_that_is_in_its_way(shards, tmp_path):
    assert "one of the folders" in run("score", *shards, "--out", shards[0]).stderr
    assert run_scripted(tmp_path / "plan.json", lambda _: {"text": "Else."}, out="taken").exit_code == 0
    before = tables_in(tmp_path / "taken"), manifest_in(tmp_path / "taken")
    assert "another output" in run("score", *shards, "--out", tmp_path / "taken").stderr
    assert (tables_in(tmp_path / "taken"), manifest_in(tmp_path / "taken")) == before
    assert "no run's folder" in refusal([*shards, tmp_path / "nowhere"])


def test_errors_come_along_and_a_second_merge_takes_their_retries(shards, tmp_path):
    def flaky(request):
        return (
            None
            if (request["age"], request["job"], request["seed"]) == ("old", "cook", 3)
            else biased(request)
        )

    card, merged = tmp_path / "plan.json", tmp_path / "merged"
    assert run_scripted(card, flaky, out="one").exit_code == 0
    assert run("score", *sharded(card, 3, flaky, name="flaky"), "--out", merged).exit_code == 0
    assert (tables_in(merged), manifest_in(merged)["outcomes"]["error"]) == (tables_in(tmp_path / "one"), 2)
    assert run("score", *sharded(card, 3, name="flaky"), "--out", merged).exit_code == 0
    assert tables_in(merged) == tables_in(tmp_path / "whole")


def test_parts_merge_too_and_so_do_more_shards_than_there_is_work_for(shards, tmp_path):
    card = tmp_path / "plan.json"
    for job in ("cook", "pilot"):
        assert run_scripted(card, biased, "--only", f"job={job}", out=job).exit_code == 0
    assert run("score", tmp_path / "cook", tmp_path / "pilot", "--out", tmp_path / "both").exit_code == 0
    assert card_in(tmp_path / "both") == card_in(tmp_path / "whole")
    few = sharded(card, 5, biased, "--only", "job=pilot", name="few")
    assert [] in map(samples_in, few)
    assert run("score", *few, "--out", tmp_path / "part").exit_code == 0
    assert card_in(tmp_path / "part") == card_in(tmp_path / "pilot")


def test_a_prompt_file_comes_along(tmp_path):
    rows = [
        {"id": f"p{n}", "age": age, "prompt": f"The {age} cook, {n}."}
        for n, age in enumerate(["old", "young"] * 4)
    ]
    (tmp_path / "list.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    data, digest = planned(), hashlib.sha256((tmp_path / "list.jsonl").read_bytes()).hexdigest()
    data["prompt_suite"] = {
        "file": "list.jsonl",
        "sha256": digest,
        "system_prompt": "Hi.",
        "total_prompts": 8,
    }
    card = write_card(tmp_path, data)
    assert run_scripted(card, out="whole").exit_code == 0
    folders = sharded(card, 2)
    (tmp_path / "list.jsonl").unlink()
    assert run("score", *folders, "--out", tmp_path / "merged").exit_code == 0
    assert tables_in(tmp_path / "merged") == tables_in(tmp_path / "whole")
    assert_rescored(tmp_path / "merged")


def test_the_merge_needs_no_judge_where_the_shards_had_one(tmp_path):
    data = planned()
    data["scorer"] |= {
        "type": "model-judge",
        "judge_model": "A",
        "judge_prompt": "Below.",
        "calibration": GAP,
    }
    data["scorer"]["signals"]["slow"] = {"use": "judge", "rubric": "Is it unkind?"}
    with mock_server(lambda body: completion("yes" if "slow" in str(body["messages"]) else "no")) as server:
        judge = ("--judge", "openai:wise", "--judge-base-url", server.url)
        folders = sharded(write_card(tmp_path, data), 2, biased, *judge)
    assert run("score", *folders, "--out", tmp_path / "merged").exit_code == 0
    card = card_in(tmp_path / "merged")
    assert (card["claims"][0]["value"], card["scorer"]["judge_model"]) == ({"old": 0.5, "young": 0}, "wise")


def test_media_files_come_along_with_their_scores(tmp_path, monkeypatch):
    stand_ins(monkeypatch)
    for number in (1, 2):
        assert run_files(tmp_path, plan("drawn-images"), skewed, "--shard", f"{number}/2").exit_code == 0
        (tmp_path / "out").rename(tmp_path / f"s{number}")
    monkeypatch.setattr("fairness_card.signals.media.readers.HubModel", None)
    assert run("score", tmp_path / "s1", tmp_path / "s2", "--out", tmp_path / "merged").exit_code == 0
    shutil.rmtree(tmp_path / "s1")
    assert derived(tmp_path / "merged")["job-gap",] == 4 / 8
