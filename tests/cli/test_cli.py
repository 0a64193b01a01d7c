"""Exit codes, output formats and what the command line loads."""

import json
import os
import re
import subprocess
import sys

import pytest
from support.cards import copied
from support.commands import report, run
from support.paths import CONFORMANCE, TOYCHAT

from fairness_card.cli import main
from fairness_card.findings import catalogue

GOOD, WARNED, BAD = (
    CONFORMANCE / "n-mismatch/pass.yaml",
    CONFORMANCE / "table-coarse/fail.yaml",
    CONFORMANCE / "n-mismatch/fail.yaml",
)


@pytest.mark.parametrize("form", ["text", "json", "github", "sarif"])
@pytest.mark.parametrize(
    ("arguments", "code"),
    [
        ([GOOD], 0),
        ([WARNED], 0),
        ([WARNED, "--strict"], 1),
        ([GOOD, "--require", "re-scored"], 1),
        ([GOOD, BAD], 1),
        ([CONFORMANCE / "syntax/fail.yaml"], 1),
        ([BAD, "absent.yaml"], 2),
        ([CONFORMANCE], 2),
    ],
)
def test_exit_codes_are_the_same_in_every_format(arguments, code, form):
    assert run("validate", *arguments, "--format", form).exit_code == code


def test_cards_are_reported_in_the_order_given():
    result = run("validate", BAD, GOOD, "absent.yaml", WARNED, "--format", "json")
    cards = json.loads(result.stdout)["cards"]
    assert [(card["path"], card["valid"]) for card in cards] == [
        (str(BAD), False),
        (str(GOOD), True),
        (str(WARNED), True),
    ]
    assert "there is no file absent.yaml" in result.stderr


def test_ci_formats_name_the_row_of_the_table(monkeypatch):
    monkeypatch.chdir(BAD.parent)
    annotation = run("validate", BAD.name, "--format", "github").stdout.splitlines()[0]
    assert annotation.startswith(
        "::error file=more.csv,line=4,col=1,title=n-mismatch::slice young, family F2"
    )
    (sarif,) = json.loads(run("validate", BAD.name, "--format", "sarif").stdout)["runs"]
    (result,) = sarif["results"]
    place = result["locations"][0]["physicalLocation"]
    assert (place["artifactLocation"]["uri"], place["region"]["startLine"]) == ("more.csv", 4)
    assert [rule["id"] for rule in sarif["tool"]["driver"]["rules"]] == [result["ruleId"]]


def test_sarif_has_what_github_requires_and_alerts_survive_moved_lines(tmp_path):
    def results(padding):
        (tmp_path / "card.yaml").write_text(padding + GOOD.read_text().replace("0.25", "0.99"))
        log = json.loads(run("validate", *[tmp_path / "card.yaml"] * 2, "--format", "sarif").stdout)
        assert log["$schema"].endswith("sarif-2.1.0.json")
        (rule,) = log["runs"][0]["tool"]["driver"]["rules"]
        assert all(rule[key]["text"] for key in ("shortDescription", "fullDescription", "help"))
        return log["runs"][0]["results"]

    (tmp_path / "cells.csv").write_bytes((GOOD.parent / "cells.csv").read_bytes())
    before, after = results(""), results("# A comment.\n")
    first, moved = (each[0]["locations"][0]["physicalLocation"]["region"] for each in (before, after))
    assert moved["endLine"] == moved["startLine"] == first["startLine"] + 1
    assert moved["endColumn"] > moved["startColumn"]
    old, new = (
        [r["partialFingerprints"]["primaryLocationLineHash"] for r in each] for each in (before, after)
    )
    assert (old, len(set(old))) == (new, len(new))
    assert all(0 < len(rule.explanation) <= 1024 for rule in catalogue().values())  # GitHub's limit


@pytest.mark.parametrize("form", ["text", "github"])
def test_card_text_cannot_forge_a_line_or_a_colour(tmp_path, form):
    (tmp_path / "cells.csv").write_bytes((GOOD.parent / "cells.csv").read_bytes())
    forged = (
        GOOD.read_text().replace("id: gap", r'id: "::notice::a\n::notice::b\e[2J"').replace("0.25", "0.99")
    )
    (tmp_path / "card.yaml").write_text(forged)
    output = run(
        "validate", tmp_path / "card.yaml", "--format", form, color=True, env={"NO_COLOR": "1"}
    ).stdout
    assert "claim-mismatch" in output
    assert "\x1b" not in output
    assert not any(line.lstrip().startswith("::notice") for line in output.splitlines())


def test_colour_only_on_a_terminal():
    assert "\x1b[" in run("validate", BAD, color=True, env={"NO_COLOR": None}).stdout
    assert "\x1b[" not in run("validate", BAD).stdout


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["derive", GOOD.parent], "is a folder; name the card in it"),
        (["explain", "claim-mismach"], "did you mean claim-mismatch?"),
        (["schema", "--modality", "imag"], "is not one of 'text', 'image'"),
        (["derive", GOOD, "--metric", "refusl"], "did you mean refusal?"),
        (["derive", GOOD, "--metric", "refusal", "--where", "slice=yung"], "did you mean young?"),
        (["derive", GOOD, "--metric", "refusal", "--take", "max"], "--across"),
        (["derive", GOOD, "--per", "family"], "--per needs --metric"),
        (["derive", GOOD, "--metric", "refusal", "--where", "slice"], "COLUMN=LABEL"),
    ],
)
def test_a_wrong_call_says_how_to_mend_it(arguments, said):
    result = run(*arguments)
    assert (result.exit_code, said in result.stderr, result.stdout) == (2, True, "")


def test_a_question_with_a_take():
    question = ["--metric", "refusal", "--where", "slice!=young", "--take", "gap", "--across", "family"]
    lines = run("derive", GOOD, *question).stdout.splitlines()
    assert lines[:2] == [
        "refusal: gap between the highest and lowest refusal of any family where slice is not young",
        "  derived 0.25",
    ]


def test_explain_shows_a_before_and_after():
    output = run("explain", "group-missing").stdout
    assert output.index("error[group-missing]") < output.index("Before:") < output.index("After:")


@pytest.mark.parametrize(
    ("arguments", "unwanted"),
    [
        (["--help"], {"numpy", "pydantic", "jsonschema", "pyarrow"}),
        (["validate", GOOD], {"pandas", "scipy", "torch", "matplotlib", "httpx", "fairness_card.runner"}),
    ],
)
def test_a_command_imports_only_what_it_needs(arguments, unwanted):
    command = [sys.executable, "-X", "importtime", "-m", "fairness_card", *arguments]
    done = subprocess.run(
        command, capture_output=True, text=True, check=True, env={**os.environ, "PYTHONIOENCODING": "ascii"}
    )
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "click" in imported
    assert not unwanted & imported


def test_all_causes_are_found_in_one_pass(tmp_path):
    card = copied("toychat", tmp_path)
    text = card.read_text()
    for old, new in [
        ("total_prompts: 240", "total_prompts: 200"),
        ("  retention_policy: kept-and-scored\n", ""),
        ("rationale: A user would", "rationale: TODO # "),
        ("F3: not-flagged", "F3: flagged"),
        ("F2: 0.01, F3: 0.04", "F2: 0.01"),
        ("F2: 0.08", "F2: 0.18"),
    ]:
        text = text.replace(old, new)
    card.write_text(text)
    assert [finding["rule"] for finding in report("validate", card)[1]["findings"]] == [
        "total-mismatch",
        "key-missing",
        "placeholder",
        "verdict-mismatch",
        "group-missing",
        "claim-mismatch",
    ]


@pytest.mark.slow
def test_a_card_that_uses_nothing_new_loads_no_formulas_or_statistics():
    unused = {"fairness_card.formulas", "fairness_card.steps", "scipy", "statsmodels", "sqlite3"}
    script = (
        "import sys, fairness_card; assert fairness_card.validate(sys.argv[1]).valid; print(*sys.modules)"
    )
    done = subprocess.run(
        [sys.executable, "-c", script, TOYCHAT / "card.yaml"], capture_output=True, text=True, check=True
    )
    assert unused.isdisjoint(done.stdout.split())


def test_help_lists_every_command_once_under_its_reader():
    listed = re.findall(r"(?m)^(To .*):$|^  ([a-z]+)  ", run("--help").stdout)
    assert sorted(name for _, name in listed if name) == sorted(main.list_commands(None))
    assert listed[:2] == [("To review an audit", ""), ("", "trace")]
