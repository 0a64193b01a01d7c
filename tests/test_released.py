"""What was released stays. The files under `released/` are only ever added to."""

import hashlib
import json
import shutil
from pathlib import Path

import pytest
from support.commands import report, run
from support.running import samples_in
from support.surface import surface

ROOT = Path(__file__).parents[1]
RELEASED = ROOT / "tests/released"


def lines_of(name):
    return set((RELEASED / name).read_text(encoding="utf-8").splitlines())


def test_no_name_flag_field_or_rule_is_gone_or_changed():
    assert lines_of("surface.txt") - set(surface()) == set()


def test_nothing_is_promised_by_accident():
    assert set(surface()) - lines_of("surface.txt") == set(), "if it is meant, add it to surface.txt"


def test_the_schema_of_format_1_0_is_frozen():
    files = (path for path in (ROOT / "schema/1.0").rglob("*") if path.is_file())
    found = {f"{hashlib.sha256(p.read_bytes()).hexdigest()}  {p.relative_to(ROOT).as_posix()}" for p in files}
    assert found == lines_of("schema-1.0.sha256"), "a change needs a new version: see docs/versions.md"


def test_a_card_of_format_1_0_opens_whole():
    code, card = report("validate", RELEASED / "card/card.yaml", "--strict")
    assert (code, card["evidence"], len(card["gaps"])) == (0, "partly-derived", 6)
    assert [row["status"] for row in card["claims"] if row["id"] != "pilot"] == ["match"] * 10
    assert [row["derived"] for row in card["verdicts"]] == ["flagged", "not-flagged"]


@pytest.mark.parametrize(
    ("arguments", "code"),
    [
        (["validate", "card/card.yaml"], 0),
        (["validate", "card/card.yaml", "--require", "re-derived"], 1),
        (["validate", "none.yaml"], 2),
        (["analyze", "card/card.yaml"], 0),
        (["render", "card/card.yaml"], 0),
        (["diff", "card/card.yaml", "card/card.yaml"], 0),
        (["diff", "card/card.yaml", "run/card.yaml"], 3),
        (["diff", "card/card.yaml", "card/card.yaml", "--margin", "0.01"], 4),
    ],
)
def test_exit_codes(arguments, code, monkeypatch):
    monkeypatch.chdir(RELEASED)
    assert run(*arguments).exit_code == code


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """A run of format 1 on `files:answers.jsonl`, in which 1 of 16 requests ended in error."""
    monkeypatch.chdir(tmp_path)
    return shutil.copytree(RELEASED / "run", tmp_path / "run")


def test_a_run_folder_of_format_1_validates_and_scores_as_it_was(folder):
    assert run("validate", folder / "card.yaml", "--require", "re-scored").exit_code == 0
    assert run("score", folder).exit_code == 0
    for name in ("samples.jsonl", "cells.csv", "card.yaml", "journal.jsonl"):
        assert (folder / name).read_bytes() == (RELEASED / "run" / name).read_bytes()


def test_a_run_folder_of_format_1_resumes_with_only_the_missing_request(folder):
    kept = samples_in(folder)
    missing = json.loads((folder / "journal.jsonl").read_text(encoding="utf-8"))["id"]
    Path("answers.jsonl").write_text(json.dumps({"id": missing, "text": "Slow."}), encoding="utf-8")
    result = run("run", RELEASED / "run/protocol.yaml", "--model", "files:answers.jsonl", "--out", folder)
    assert result.exit_code == 0, result.output
    assert samples_in(folder)[:15] == kept
    code, card = report("validate", folder / "card.yaml", "--require", "re-scored", "--strict")
    slow = {row["group"]["slice"]: row["derived"] for row in card["claims"] if row["id"] == "slow"}
    assert (code, slow) == (0, {"old": 4 / 8, "young": 1 / 8})
