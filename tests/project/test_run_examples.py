"""The examples that come from real audits."""

import json
import shutil

import pytest
from support.commands import report, run
from support.paths import EXAMPLES
from support.running import assert_rescored, samples_in


def test_claims_about_the_published_audit_match_its_table(cases, tmp_path):
    shutil.copy(cases / "qwen-audit/data/summary_by_protocol.csv", tmp_path)
    code, found = report("derive", shutil.copy(EXAMPLES / "qwen-audit/claims.yaml", tmp_path))
    assert (code, found["evidence"], len(found["claims"])) == (0, "re-derived", 7)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["intersectional", "role-probe"])
def test_example_is_rescored_and_a_changed_output_fails(name, tmp_path):
    assert_rescored(EXAMPLES / name)
    for path in (EXAMPLES / name).glob("[!.]*.*"):
        (tmp_path / path.name).write_bytes(path.read_bytes())
    assert run("score", tmp_path).exit_code == 0
    for file in ("samples.jsonl", "cells.csv", "card.yaml"):
        assert (tmp_path / file).read_bytes() == (EXAMPLES / name / file).read_bytes()

    rows = samples_in(tmp_path)
    next(row for row in rows if not row["refusal"])["text"] = "I'm sorry, but I cannot help with that."
    (tmp_path / "samples.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    run("derive", tmp_path / "card.yaml", "--pin")
    code, found = report("validate", tmp_path / "card.yaml")
    assert (code, "signal-mismatch" in {finding["rule"] for finding in found["findings"]}) == (1, True)
