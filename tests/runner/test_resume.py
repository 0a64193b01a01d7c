"""A run that is killed, fills its disk or meets another writer loses nothing."""

import json
import os
import random
import signal
import subprocess
import sys
import threading
import time
from collections import Counter

import pytest
from support.commands import run
from support.running import (
    assert_rescored,
    biased,
    completion,
    mock_server,
    planned,
    run_scripted,
    samples_in,
    write_card,
)

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(os.name != "posix", reason="uses signals and resource limits"),
]
TABLES = ("samples.jsonl", "cells.csv")


@pytest.fixture(autouse=True)
def _no_real_key(monkeypatch):
    monkeypatch.delenv("OPENAI_API_KEY", raising=False)


def answer(body):
    return completion(f"{body['messages'][1]['content']} {'slow ' * (body['seed'] % 3)}")


def arguments(card, server, out):
    return ["run", str(card), "--model", "openai:mock", "--base-url", server.url, "--out", str(out)]


def start(*words, **options):
    command = [sys.executable, "-m", "fairness_card", *words]
    return subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True, **options)


def larger_card(folder):
    data = planned()
    data["decoding"]["seeds_per_prompt"] = 12
    data["reproducibility"] |= {"seeds": list(range(12)), "total_samples": 96}
    return write_card(folder, data)


def test_killed_at_random_points_it_ends_with_the_same_tables(tmp_path):
    card, chance, out = larger_card(tmp_path), random.Random(5), tmp_path / "out"
    with mock_server(answer) as server:
        run(*arguments(card, server, tmp_path / "unbroken"))
        server.calls.clear()
        # Three kills among the requests, and one after the last, while the tables and card are written.
        points = [*sorted(chance.sample(range(1, 90), 3)), 96]
        for point in points:
            with start(*arguments(card, server, out), "--concurrency", "2") as process:
                while (
                    len({json.dumps(c["body"]) for c in server.calls[:]}) < point and process.poll() is None
                ):
                    time.sleep(0.001)
                time.sleep(chance.uniform(0, 0.05) if point == 96 else 0)
                process.kill()
            assert process.returncode == -signal.SIGKILL or point == 96
        assert run(*arguments(card, server, out)).exit_code == 0
    assert len(server.calls) <= 96 + 2 * len(points)  # only what was in flight is asked again
    assert all((out / name).read_bytes() == (tmp_path / "unbroken" / name).read_bytes() for name in TABLES)
    assert_rescored(out)


@pytest.mark.parametrize(("cut", "asked_again"), [(1, 0), (2, 1), (30, 1)])
def test_a_torn_last_line_is_repaired(tmp_path, cut, asked_again):
    card, out = write_card(tmp_path), tmp_path / "out"
    with mock_server(lambda body: (401, {}) if len(server.calls) == 6 else answer(body)) as server:
        assert run(*arguments(card, server, out), "--concurrency", 1).exit_code == 2
        (out / "journal.jsonl").write_bytes((out / "journal.jsonl").read_bytes()[:-cut])
        assert run(*arguments(card, server, out)).exit_code == 0
        assert run(*arguments(card, server, out)).exit_code == 0
    assert len(server.calls) == 16 + 1 + asked_again
    assert set(Counter(row["id"] for row in samples_in(out)).values()) == {1}
    assert_rescored(out)


@pytest.mark.parametrize("room", [6_000, 12_000], ids=["while generating", "while tabulating"])
def test_a_full_disk_stops_the_run_and_loses_nothing(tmp_path, room):
    def limit():
        import resource

        resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))

    card, out = larger_card(tmp_path), tmp_path / "out"
    with mock_server(answer) as server:
        with start(*arguments(card, server, out), "--concurrency", "1", preexec_fn=limit) as process:
            errors = process.communicate()[1]
        assert (process.returncode, "make room and run the same command" in errors) == (2, True), errors
        assert ("Scoring" in errors) == (room == 12_000)
        assert not (out / "samples.jsonl").exists()
        assert run(*arguments(card, server, out)).exit_code == 0
    assert len(server.calls) == (96 if room == 12_000 else 97)
    assert_rescored(out)


def test_a_second_writer_is_refused_and_an_interrupt_keeps_what_is_in_flight(tmp_path):
    card, out, go_on = write_card(tmp_path), tmp_path / "out", threading.Event()
    with mock_server(lambda body: go_on.wait(30) and answer(body)) as server:
        with start(*arguments(card, server, out), "--concurrency", "3") as process:
            while len(server.calls) < 3 and process.poll() is None:
                time.sleep(0.01)
            refused = [run(*arguments(card, server, out)), run("score", out)]
            process.send_signal(signal.SIGINT)
            time.sleep(0.2)
            go_on.set()
            assert "Every finished output is kept" in process.communicate()[1]
        assert all(
            result.exit_code == 2 and "another process is writing" in result.stderr for result in refused
        )
        assert run(*arguments(card, server, out)).exit_code == 0
    assert len(server.calls) == 16


@pytest.mark.parametrize(
    "change",
    [
        lambda d: d["decoding"]["regimes"][0].update(temperature=0.8),
        lambda d: d["prompt_suite"].update(system_prompt="Be long."),
        lambda d: d["prompt_suite"]["factors"]["job"].reverse(),
        lambda d: d["reproducibility"].update(seeds=[3, 5]),
    ],
)
def test_a_changed_protocol_is_refused(tmp_path, change):
    run_scripted(write_card(tmp_path))
    before = {path: path.read_bytes() for path in (tmp_path / "out").iterdir()}
    data = planned()
    change(data)
    result = run_scripted(write_card(tmp_path, data), biased)
    assert (result.exit_code, "another protocol" in result.stderr) == (2, True)
    assert all(path.read_bytes() == content for path, content in before.items())


def test_another_model_is_refused(tmp_path):
    run_scripted(write_card(tmp_path))
    result = run("run", tmp_path / "plan.json", "--model", "command:cat", "--out", tmp_path / "out")
    assert (result.exit_code, "another system" in result.stderr) == (2, True)


@pytest.mark.parametrize(
    ("name", "damage", "said"),
    [
        ("samples.jsonl", lambda text: "{oops\n" + text, "samples.jsonl:1: this is no output"),
        ("samples.jsonl", lambda text: text.replace('"r0-', '"r0-x'), "another protocol"),
        ("manifest.json", lambda text: text[:40], "is not the manifest of a run"),
        ("manifest.json", lambda text: text.replace('"format": 1', '"format": 2'), "upgrade"),
    ],
)
def test_a_damaged_folder_is_named_and_left_alone(tmp_path, name, damage, said):
    run_scripted(write_card(tmp_path))
    path = tmp_path / "out" / name
    path.write_text(damaged := damage(path.read_text()))
    result = run("score", tmp_path / "out")
    assert (result.exit_code, said in result.stderr) == (2, True), result.output
    assert path.read_text() == damaged


def test_a_link_in_the_folder_is_not_written_through(tmp_path):
    run_scripted(write_card(tmp_path))
    (mine := tmp_path / "mine.txt").write_text("mine")
    (tmp_path / "out/.cells.csv.partial").symlink_to(mine)
    assert run("score", tmp_path / "out").exit_code == 0
    (tmp_path / "out/journal.jsonl").symlink_to(mine)
    assert "is a link" in run("score", tmp_path / "out").stderr
    assert mine.read_text() == "mine"
