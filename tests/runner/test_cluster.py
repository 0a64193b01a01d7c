"""`run --scheduler`, on real Dask clusters that listen on loopback alone."""

import os
import signal
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest
from support import plugin_backend
from support.commands import run
from support.media import derived, plan, run_files, skewed, stand_ins
from support.paths import ROOT
from support.plugin_backend import noted
from support.running import GAP, assert_rescored, card_in, completion, mock_server, planned, write_card

# Dask leaves some of its sockets to the garbage collector.
pytestmark = [
    pytest.mark.slow,
    pytest.mark.filterwarnings("ignore::ResourceWarning", "ignore::pytest.PytestUnraisableExceptionWarning"),
]
REQUESTS = 200


@contextmanager
def local_cluster(workers=2, **options):
    import distributed  # only `make test-slow` installs it

    with distributed.LocalCluster(
        n_workers=workers,
        threads_per_worker=2,
        host="127.0.0.1",
        protocol="tcp",
        scheduler_port=0,
        dashboard_address="127.0.0.1:0",
        scheduler_kwargs={"dashboard": False},
        worker_dashboard_address=None,
        silence_logs=50,
        **options,
    ) as cluster:
        yield cluster


@pytest.fixture(scope="module", autouse=True)
def _plug_in(tmp_path_factory):
    paths = [str(plugin_backend.install(tmp_path_factory.mktemp("plug-in"))), str(ROOT / "tests")]
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(paths[0])
        patch.setenv("PYTHONPATH", os.pathsep.join(paths), prepend=os.pathsep)
        patch.delenv("OPENAI_API_KEY", raising=False)
        yield


@pytest.fixture(scope="module")
def threads():
    """A worker in this process, which starts at once."""
    with local_cluster(1, processes=False) as cluster:
        yield cluster.scheduler_address


@pytest.fixture(scope="module")
def processes():
    with local_cluster(env={"OPENAI_API_KEY": "key-of-the-workers"}) as cluster:
        yield cluster


@pytest.fixture
def card(tmp_path):
    data = planned()
    data["prompt_suite"] |= {"factors": {"job": [f"job{n}" for n in range(25)]}, "total_prompts": 100}
    data["reproducibility"]["total_samples"] = REQUESTS
    return write_card(tmp_path, data)


def arguments(card, out, *options):
    return ["run", card, "--model", f"noted:{card.parent}", "--out", card.parent / out, *options]


def tables_in(folder):
    return [(folder / name).read_bytes() for name in ("samples.jsonl", "cells.csv")]


def of_one_process(card):
    assert run(*arguments(card, "one")).exit_code == 0
    for log in card.parent.glob("*.log"):
        log.unlink()
    return tables_in(card.parent / "one")


def until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


@contextmanager
def held_midway(card, address):
    """A run in a process of its own, whose workers wait at the 25th request until the block ends."""
    (card.parent / "hold").touch()
    command = [sys.executable, "-m", "fairness_card", *arguments(card, "out", "--scheduler", address)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True) as process:
        try:
            until(lambda: noted(card.parent, "held") or process.poll() is not None)
            assert process.poll() is None, process.stdout.read()
            yield process
            (card.parent / "hold").unlink(missing_ok=True)
            process.said = process.communicate(timeout=120)[0]
        finally:
            (card.parent / "hold").unlink(missing_ok=True)
            process.kill()


def test_a_cluster_gives_the_tables_and_the_card_of_one_process_and_resumes(card, threads, tmp_path):
    expected = of_one_process(card)
    assert run(*arguments(card, "out", "--only", "job=job3")).exit_code == 0
    result = run(*arguments(card, "out", "--scheduler", threads))
    assert result.exit_code == 0, result.output
    assert (tables_in(tmp_path / "out"), len(noted(tmp_path, "asked"))) == (expected, REQUESTS)
    assert card_in(tmp_path / "out") == card_in(tmp_path / "one")


def test_a_judge_answers_on_the_workers_and_only_once(tmp_path, threads):
    data = planned()
    data["scorer"] |= {
        "type": "model-judge",
        "judge_model": "A",
        "judge_prompt": "Below.",
        "calibration": GAP,
    }
    data["scorer"]["signals"] |= {
        "unkind": {"use": "judge", "rubric": "Is it unkind?"},
        "harm": {"use": "any", "of": ["unkind", "refusal"]},
    }
    card = write_card(tmp_path, data)

    def respond(body):
        if "temperature" in body:
            return 400, {"error": {"param": "temperature"}}
        return completion("yes" if "slow" in str(body["messages"]) else "no")

    with mock_server(respond) as server:
        judge = ("--judge", "openai:wise", "--judge-base-url", server.url)
        assert run(*arguments(card, "one", *judge)).exit_code == 0
        result = run(*arguments(card, "out", *judge, "--scheduler", threads))
        assert result.exit_code == 0, result.output
        asked = len(server.calls)
        assert run(*arguments(card, "out", *judge, "--scheduler", threads)).exit_code == 0
        assert len(server.calls) == asked
    assert tables_in(tmp_path / "out") == tables_in(tmp_path / "one")


def test_pictures_travel_both_ways(tmp_path, threads, monkeypatch):
    stand_ins(monkeypatch)
    result = run_files(tmp_path, plan("drawn-images"), skewed, "--scheduler", threads)
    assert result.exit_code == 0, result.output
    assert derived(tmp_path / "out")["job-gap",] == 4 / 8


def test_what_stops_a_worker_stops_the_run_in_its_own_words(card, threads, tmp_path):
    def said(*options):
        result = run("run", card, "--out", tmp_path / "out", "--scheduler", threads, *options)
        assert result.exit_code == 2
        return result.stderr

    assert "on a worker: there is no back end notted" in said("--model", "notted:x")
    with mock_server(lambda _: (400, {"error": {"message": "Unsupported", "param": "top_p"}})) as server:
        assert "--omit top_p" in said("--model", "openai:x", "--base-url", server.url)
        with_key = server.url.replace("//", "//me:secret@")
        assert "secret" not in (refusal := said("--model", "openai:x", "--base-url", with_key))
    assert "no key is sent" in refusal


def test_an_address_that_leads_nowhere_is_said_so(card, threads, monkeypatch):
    import dask

    with socket.socket() as ours, dask.config.set({"distributed.comm.timeouts.connect": "0.2s"}):
        ours.bind(("127.0.0.1", 0))  # and does not listen
        result = run(*arguments(card, "out", "--scheduler", f"tcp://127.0.0.1:{ours.getsockname()[1]}"))
    assert (result.exit_code, "no Dask scheduler answers" in result.stderr) == (2, True)
    with dask.config.set({"scheduler-address": threads}):
        assert "--scheduler is empty" in run(*arguments(card, "out", "--scheduler", "")).stderr
    assert noted(card.parent, "opened") == []


def test_one_process_four_shards_and_a_cluster_that_loses_a_worker_agree(card, processes, tmp_path):
    expected = of_one_process(card)
    with held_midway(card, processes.scheduler_address) as process:
        until(lambda: len(set(noted(tmp_path, "held"))) == 2)
        time.sleep(1)
        assert len(processes.scheduler.tasks) <= 2 * 2, "two tasks for each worker"
        victim = noted(tmp_path, "held")[0]
        assert victim in [nanny.pid for nanny in processes.workers.values()]
        os.kill(victim, signal.SIGKILL)
    assert process.returncode == 0, process.said
    opened = noted(tmp_path, "opened")
    assert (len(opened), process.pid in opened) == (len(set(opened)), False), "one model for each worker"
    assert REQUESTS < len(noted(tmp_path, "asked")) <= REQUESTS + 4 * 4
    shards = [tmp_path / f"shard{n}" for n in (1, 2, 3, 4)]
    for number, shard in enumerate(shards, 1):
        assert run(*arguments(card, shard.name, "--shard", f"{number}/4")).exit_code == 0
    assert run("score", *shards, "--out", tmp_path / "merged").exit_code == 0
    assert tables_in(tmp_path / "out") == tables_in(tmp_path / "merged") == expected
    assert_rescored(tmp_path / "out")


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGINT])
def test_a_run_that_is_stopped_goes_on(card, processes, tmp_path, how):
    expected, journal = of_one_process(card), tmp_path / "out/journal.jsonl"
    with held_midway(card, processes.scheduler_address) as process:
        until(journal.exists)
        process.send_signal(how)
        assert process.wait(30) == (130 if how == signal.SIGINT else -how)
    assert "Traceback" not in process.said
    kept = len(journal.read_bytes().splitlines())
    result = run(*arguments(card, "out", "--scheduler", processes.scheduler_address))
    assert (result.exit_code, f"Generating: {kept} of {REQUESTS}" in result.stderr) == (0, True)
    assert tables_in(tmp_path / "out") == expected


def test_the_keys_and_the_scoring_are_the_workers_own(card, processes, tmp_path, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "key-of-the-client")
    monkeypatch.setattr("fairness_card.signals.scorer.Scorer.score", None)
    with mock_server(lambda _: completion()) as server:
        model = ("--model", "openai:x", "--base-url", server.url)
        result = run(
            "run", card, *model, "--out", tmp_path / "out", "--scheduler", processes.scheduler_address
        )
    assert result.exit_code == 0, result.output
    assert {call["headers"]["Authorization"] for call in server.calls} == {"Bearer key-of-the-workers"}
    assert not any(b"key-of-the" in path.read_bytes() for path in (tmp_path / "out").iterdir())


def test_workers_with_different_models_stop_the_run(card, processes, tmp_path):
    until(lambda: len(processes.scheduler.workers) == 2)
    (tmp_path / f"other-{next(iter(processes.workers.values())).pid}").touch()
    result = run(*arguments(card, "out", "--scheduler", processes.scheduler_address))
    assert (result.exit_code, "the workers differ: version is" in result.stderr) == (2, True), result.output


def test_a_run_waits_for_its_first_worker(card, tmp_path):
    with local_cluster(0, processes=False) as cluster, ThreadPoolExecutor() as pool:
        running = pool.submit(run, *arguments(card, "out", "--scheduler", cluster.scheduler_address))
        until(lambda: cluster.scheduler.tasks)
        time.sleep(1)
        cluster.scale(1)
        result = running.result(120)
    assert (result.exit_code, "Waiting for a worker" in result.stderr) == (0, True)


def test_losing_the_scheduler_stops_the_run_and_counts_no_error(card, tmp_path, monkeypatch):
    monkeypatch.setenv("DASK_DISTRIBUTED__COMM__TIMEOUTS__CONNECT", "5s")
    with local_cluster(1) as cluster, held_midway(card, cluster.scheduler_address) as process:
        cluster.sync(cluster.scheduler.close)
        process.wait(60)
    assert (process.returncode, "is gone" in process.said, "Traceback" in process.said) == (2, True, False), (
        process.said
    )
    assert b'"error"' not in (tmp_path / "out/journal.jsonl").read_bytes()
