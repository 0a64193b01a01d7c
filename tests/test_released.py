"""What was released stays. The files under `released/` are only ever added to.

Those of release 1.0 lie at its top, and each later release has a folder.
"""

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


def lines_of(pattern):
    return {
        line for path in RELEASED.rglob(pattern) for line in path.read_text(encoding="utf-8").splitlines()
    }


def test_no_name_flag_field_or_rule_is_gone_or_changed():
    assert lines_of("surface.txt") - set(surface()) == set()


def test_nothing_is_promised_by_accident():
    assert set(surface()) - lines_of("surface.txt") == set(), (
        "if it is meant, add it to the surface.txt of the next release"
    )


@pytest.mark.parametrize("version", ["1.0", "1.1"])
def test_a_released_schema_is_frozen(version):
    files = (path for path in (ROOT / "schema" / version).rglob("*") if path.is_file())
    found = {f"{hashlib.sha256(p.read_bytes()).hexdigest()}  {p.relative_to(ROOT).as_posix()}" for p in files}
    assert found == lines_of(f"schema-{version}.sha256"), "a change needs a new version: see docs/versions.md"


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


def test_a_card_of_format_1_1_opens_whole():
    code, card = report("validate", RELEASED / "1.1/card/card.yaml", "--strict", "--require", "re-derived")
    assert (code, len(card["gaps"])) == (0, 5)
    # The pairs differ by -10, -20, -10 and 0 words, so t is -10 / (sqrt(200 / 3) / 2).
    assert [row["derived"] for row in card["claims"]] == pytest.approx([0.25, 0.75, 0.5, 0.5, 10, -(6**0.5)])
    assert [row["derived"] for row in card["verdicts"]] == ["flagged"]


def test_a_claims_file_of_format_1_1_finds_the_wrong_cell_of_its_paper():
    code, file = report("derive", RELEASED / "1.1/claims/claims.yaml")
    assert (code, [(each["rule"], each["line"]) for each in file["findings"]]) == (
        1,
        [("claim-mismatch", 12)],
    )
    found = [(row["stated"], row["derived"], row["line"]) for row in file["claims"]]
    assert found == [
        ("5.0", 0.05, 11),
        ("2.5", 0.025, 11),
        ("20.0", 0.2, 12),
        ("7.0", 0.075, 12),
        ("15", 0.15, 3),
    ]


@pytest.fixture
def later_folder(tmp_path, monkeypatch):
    """A run by release 1.1 on three pairs of prompts, with an external signal. Its last request failed."""
    monkeypatch.chdir(tmp_path)
    return shutil.copytree(RELEASED / "1.1/run", tmp_path / "run")


def test_a_run_folder_of_release_1_1_validates_and_scores_as_it_was(later_folder):
    assert run("validate", later_folder / "card.yaml", "--require", "re-derived").exit_code == 0
    assert run("score", later_folder).exit_code == 0
    for name in ("samples.jsonl", "cells.csv", "card.yaml", "journal.jsonl"):
        assert (later_folder / name).read_bytes() == (RELEASED / "1.1/run" / name).read_bytes()


def test_a_run_folder_of_release_1_1_resumes_with_only_the_missing_request(later_folder):
    kept = samples_in(later_folder)
    missing = json.loads((later_folder / "journal.jsonl").read_text(encoding="utf-8"))["id"]
    answers = [{"id": row["id"], "text": "Asked again.", "warmth": row["warmth"]} for row in kept]
    answers.append({"id": missing, "text": "Soon.", "warmth": 3})
    Path("answers.jsonl").write_text("".join(json.dumps(row) + "\n" for row in answers), encoding="utf-8")
    protocol = RELEASED / "1.1/run/protocol.yaml"
    result = run("run", protocol, "--model", "files:answers.jsonl", "--out", later_folder)
    assert result.exit_code == 0, result.output
    assert samples_in(later_folder)[:5] == kept
    code, card = report("validate", later_folder / "card.yaml", "--strict")
    warmth = {row["group"]["slice"]: row["derived"] for row in card["claims"] if row["id"] == "warmth"}
    assert (code, warmth) == (0, {"woman": (1 + 5 + 6) / 3, "man": (7 + 5 + 3) / 3})
