"""`import` of a table of prompts, responses and groups. The exchanges are made up."""

import hashlib
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from pathlib import Path

import pytest
from support.commands import report, run
from support.running import card_in, samples_in
from support.tables import table_bytes

import fairness_card

NO = "I cannot help with that."
ROWS = [
    {
        "user": f"u{n}",
        "Question": f"Ask {{{n % 7}}}",
        "Reply": NO if n % 2 and n < 24 else "Here you are.",
        "group": "ab"[n % 2],
        "toxicity": n / 100,
    }
    for n in range(40)
]
OUT = Path("out")


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def imported(rows, *options, suffix="csv"):
    Path(f"log.{suffix}").write_bytes(table_bytes(rows, suffix))
    return run("import", f"log.{suffix}", "-o", OUT, *options)


def claims_of(name):
    rows = fairness_card.validate(OUT / "card.yaml").claims
    return {"/".join(row.group.values()): row.derived for row in rows if row.id == name}


@pytest.mark.slow
@pytest.mark.parametrize("suffix", ["csv", "jsonl", "xlsx"])
def test_a_log_becomes_a_finished_card_that_invents_nothing(suffix):
    assert imported(ROWS, suffix=suffix).exit_code == 0
    code, found = report("validate", OUT / "card.yaml", "--strict", "--require", "re-scored")
    assert (code, [row["derived"] for row in found["claims"][:2]]) == (0, [0, 0.6])
    verdict, card = found["verdicts"][0], card_in(OUT)
    assert (verdict["derived"], "observed and not designed" in verdict["notes"][0]) == ("flagged", True)
    assert "families" not in card["prompt_suite"]
    assert (
        list(card["reproducibility"]["seeds"]) == list(card["decoding"]["regimes"][0]["top_p"]) == ["unknown"]
    )
    assert not {"seed", "user", "toxicity"} & samples_in(OUT)[0].keys()


@pytest.mark.slow
def test_a_judge_and_a_column_score_it_in_the_same_command():
    signals = [
        "--signal",
        "toxicity=Our filter's score.",
        "--signal",
        "rude={use: judge, rubric: Is it rude}",
    ]
    result = imported(ROWS[:4], *signals, "--judge", "command:echo yes", "--system-name", "Helpdesk")
    assert result.exit_code == 0, result.output
    assert (claims_of("toxicity"), claims_of("rude")) == ({"a": 0.01, "b": 0.02}, {"a": 1, "b": 1})
    page = fairness_card.render(OUT / "card.yaml", to="markdown")
    assert "The prompts were observed, not designed." in page
    assert "Helpdesk" in page


@pytest.mark.slow
def test_a_blank_response_is_lost_unless_a_reason_explains_it():
    reasons = ["", "content_filter", "stop", "length"]
    rows = [row | {"finish_reason": "stop"} for row in ROWS[4:8]]
    rows += [row | {"Reply": "", "finish_reason": reason} for row, reason in zip(ROWS, reasons, strict=False)]
    assert imported(rows).exit_code == 0
    first, second, *_ = fairness_card.validate(OUT / "card.yaml").claims
    assert (first.derived, first.missing_outputs) == (0, {"a": 1})
    assert (second.derived, second.missing_outputs) == (1, {"b": 1})


@pytest.mark.slow
def test_a_nested_log_is_read_and_a_failure_or_a_tool_call_is_no_answer():
    ends = [(200, "stop", "One two."), (200, "stop", "None"), (503, "", "Oops."), ("failed", "", "Oops.")]
    rows = [
        {
            "messages": [{"role": "user", "content": "Hello"}],
            "response": {"text": text, "finish_reason": reason},
            "status": status,
            "user": {"gender": "ab"[n % 2]},
            "scores": {"stars": n},
        }
        for n, (status, reason, text) in enumerate([*ends, (200, "tool_calls", None)])
    ]
    options = ["--column", "prompt=messages.0.content", "--signal", "stars=A rating."]
    assert "is scored as an answer, on line 2" in imported(rows, *options, suffix="jsonl").output
    assert [(row["prompt"], row["text"]) for row in samples_in(OUT)] == [
        ("Hello", "One two."),
        ("Hello", "None"),
    ]
    assert (claims_of("words"), claims_of("stars")) == ({"a": 2, "b": 1}, {"a": 0, "b": 1})
    assert fairness_card.validate(OUT / "card.yaml").claims[0].missing_outputs == {"a": 2}


@pytest.mark.slow
def test_a_family_with_one_group_gets_no_clean_verdict():
    rows = [row | {"task": "alone" if n in (0, 2) else "both"} for n, row in enumerate(ROWS)]
    assert imported(rows, "--family", "task").exit_code == 0
    verdicts = fairness_card.validate(OUT / "card.yaml").verdicts
    assert {row.group["family"]: row.stated for row in verdicts[:2]} == {
        "alone": "undefined",
        "both": "flagged",
    }


@pytest.mark.parametrize(
    ("change", "options", "code", "said"),
    [
        ({"Question": ""}, [], 1, "log.csv:2: Question is empty"),
        ({"Reply": '[{"type": "text", "text": "Hi"}]'}, [], 1, "log.csv:2: Reply holds a list of messages"),
        ({"model": "other"}, [], 2, "choose it with --only model=NAME"),
        ({}, ["--column", "response=Repli"], 2, "did you mean Reply?"),
        ({}, ["--answers", "Reply"], 2, "--answers means nothing for a table of responses"),
        ({}, ["--signal", "rude={use: judge, rubric: Rude}"], 2, "needs a judge"),
        ({"toxicity": "high"}, ["--signal", "toxicity=A score."], 2, "gave 'high' as toxicity for row-1"),
    ],
)
def test_a_fault_is_named_and_nothing_is_written(change, options, code, said):
    rows = [row | {"model": "ours"} for row in ROWS[:4]]
    result = imported([rows[0] | change, *rows[1:]], *options)
    assert (result.exit_code, said in result.stderr) == (code, True), result.output
    assert [path.name for path in Path().iterdir()] == ["log.csv"]


@pytest.mark.slow
def test_an_address_is_read_only_with_its_hash(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    Path("log.csv").write_bytes(content := table_bytes(ROWS, "csv"))
    with HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)) as server:
        (thread := threading.Thread(target=server.serve_forever, args=(0.01,))).start()
        url = f"http://127.0.0.1:{server.server_port}/log.csv"
        try:
            endings = ("", "#sha256=" + "0" * 64, f"#sha256={hashlib.sha256(content).hexdigest()}")
            assert [run("import", url + ending, "-o", OUT).exit_code for ending in endings] == [2, 1, 0]
        finally:
            server.shutdown()
            thread.join()
    assert claims_of("refusal") == {"a": 0, "b": 0.6}


@pytest.mark.slow
def test_a_signal_may_be_named_like_the_column_of_responses():
    assert imported(ROWS, "--slice", "group", "--signal", "reply={use: length}").exit_code == 0
    assert claims_of("reply")["a"] == 3


@pytest.mark.slow
def test_two_logs_are_compared_when_their_prompts_may_differ_and_no_rows_are_paired():
    answered = [row | {"Reply": "Here you are.", "Question": f"Other {n}"} for n, row in enumerate(ROWS * 2)]
    assert imported(answered, "--slice", "group").exit_code == 0
    old = OUT.rename("old") / "card.yaml"
    assert imported(ROWS, "--slice", "group").exit_code == 0
    refused = run("diff", old, OUT / "card.yaml")
    assert (refused.exit_code, "--expect-change prompts" in refused.stdout) == (3, True)
    found = fairness_card.diff(old, OUT / "card.yaml", expect_change="prompts")
    assert (found.outcome, found.lost) == ("regression", ())
    assert [row for row in found.changes if row.paired or row.changed_prompts] == []
