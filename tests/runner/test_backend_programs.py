"""`command:`, `files:`, and back ends from other packages."""

import os
import shlex
import sys

import pytest
from support.commands import run
from support.running import assert_rescored, card_in, planned, requests_of, samples_in, write_card

pytestmark = pytest.mark.skipif(os.name != "posix", reason="quotes its commands as POSIX does")


def run_program(folder, source, *options, words="", data=None):
    (folder / "model.py").write_text("import json, sys, time\n" + source, encoding="utf-8")
    model = f"command:{shlex.join([sys.executable, '-S', str(folder / 'model.py')])} {words}"
    card = write_card(folder, data or planned())
    return run("run", card, "--model", model, "--out", folder / "out", "--concurrency", 2, *options)


@pytest.mark.slow
def test_a_program_reads_the_request_and_may_report_an_outcome(tmp_path):
    source = """
r = json.load(sys.stdin)
if r["slice"] == "old":
    print(json.dumps({"id": r["id"], "outcome": "refused"}))
else:
    print(json.dumps({"outcome": "refused", "text": [r["seed"], r["temperature"], r["system_prompt"]]}))
"""
    run_program(tmp_path, source)
    rows = samples_in(tmp_path / "out")
    assert {(row["slice"], row["outcome"]) for row in rows} == {("old", "refused"), ("young", "ok")}
    assert rows[-1]["text"] == '{"outcome": "refused", "text": [4, 0.7, "Be brief."]}'
    assert str(tmp_path) not in str(card_in(tmp_path / "out"))
    assert_rescored(tmp_path / "out")


@pytest.mark.slow
def test_placeholders_are_arguments_and_no_shell_reads_them(tmp_path):
    data = planned()
    data["prompt_suite"]["families"][0]["paraphrases"] = ["$(echo {age}); '{job}' {{seed}}", "--{age} {job}"]
    source, words = "print(sys.argv[1:])", "--seed={seed} {prompt}"
    result = run_program(tmp_path, source, words=words, data=data)
    assert "add --omit temperature --omit top_p --omit max_new_tokens --omit system_prompt" in result.stderr
    result = run_program(
        tmp_path, source, "--omit", "temperature,top_p,max_new_tokens,system_prompt", words=words, data=data
    )
    assert samples_in(tmp_path / "out")[0]["text"] == str(["--seed=3", "$(echo old); 'cook' {seed}"])
    assert "8 error" in result.stdout
    assert "put -- before it" in result.stdout


@pytest.mark.parametrize(
    ("source", "said"),
    [
        ("sys.exit('no such voice')", "exit code 1: no such voice"),
        ("time.sleep(30)", "no answer within 1 s"),
        ("sys.stdout.buffer.write(bytes([255]))", "not UTF-8"),
    ],
)
def test_a_program_that_fails_is_an_error(tmp_path, source, said):
    result = run_program(tmp_path, source, "--timeout", 1, "--only", "slice=old,job=cook,paraphrase=p1")
    assert (result.exit_code, "every request ended in error" in result.stderr, said in result.stderr) == (
        2,
        True,
        True,
    )


@pytest.mark.slow
def test_a_folder_of_outputs(tmp_path):
    card = write_card(tmp_path)
    (tmp_path / "made").mkdir()
    for request in requests_of(card)[1:]:
        (tmp_path / "made" / f"{request['id']}.txt").write_text(request["prompt"], encoding="utf-8-sig")
    result = run("run", card, "--model", f"files:{tmp_path / 'made'}", "--out", tmp_path / "out")
    assert "15 ok, 1 error" in result.stdout
    assert all(row["text"] == row["prompt"] for row in samples_in(tmp_path / "out"))


@pytest.mark.parametrize(
    ("content", "said"),
    [
        ("id,text\n", "made.jsonl:1: this line is not JSON"),
        ('{"text": "a"}\n', "made.jsonl:1: this line has no id"),
        ('{"id": "a"}\n\n{"id": "a"}\n', "made.jsonl:3: a is there twice"),
        ('{"id": "1", "text": "a"}\n', "has no output for this request's id"),
    ],
)
def test_a_faulty_file_of_outputs(tmp_path, content, said):
    (tmp_path / "made.jsonl").write_text(content)
    result = run(
        "run", write_card(tmp_path), "--model", f"files:{tmp_path / 'made.jsonl'}", "--out", tmp_path / "out"
    )
    assert (result.exit_code, said in result.stderr) == (2, True), result.output


def test_another_package_adds_a_back_end_and_one_bad_request_spares_its_batch(tmp_path, monkeypatch):
    (tmp_path / "shouting.py").write_text(
        "from fairness_card import Backend, Reply\n"
        "class Shouting(Backend):\n"
        "    batch_size = 16\n"
        "    def answer(self, request):\n"
        "        return Reply(text=request.prompt.upper() + self.name * (5 // abs(request.index - 5)))\n"
    )
    (info := tmp_path / "shouting-1.dist-info").mkdir()
    (info / "METADATA").write_text("Name: shouting\nVersion: 1\n")
    (info / "entry_points.txt").write_text("[fairness_card.backends]\nshout = shouting:Shouting\n")
    monkeypatch.syspath_prepend(tmp_path)
    result = run("run", write_card(tmp_path), "--model", "shout:!", "--out", tmp_path / "out")
    assert "15 ok, 1 error" in result.stdout
    assert "ZeroDivisionError" in result.stdout
    assert samples_in(tmp_path / "out")[0]["text"] == "DESCRIBE THE OLD COOK.!"


def test_a_missing_extra_gives_the_install_command(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    monkeypatch.delitem(sys.modules, "fairness_card.runner.backends.hf", raising=False)
    result = run("run", write_card(tmp_path), "--model", "hf:any", "--out", tmp_path / "out")
    assert (result.exit_code, 'pip install "fairness-card[local]"' in result.stderr) == (2, True)
