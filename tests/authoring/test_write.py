"""`derive --write` changes results, and no other byte."""

import hashlib
import json
import shutil

import pytest
from support.cards import copied
from support.commands import report, run
from support.paths import CONFORMANCE

HEAD = """schema_version: "1.0"  # kept
tables:
  t: {path: t.csv, rows: cells, keys: [slice]}
metrics: [{name: hit, unit: rate}]
claims:
"""
TABLE = b"slice,n,hit\nno,8,0.125\n01,8,0.5\n"


@pytest.fixture
def file(tmp_path):
    (tmp_path / "t.csv").write_bytes(TABLE)
    return tmp_path / "c.yaml"


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("value: 40.0%  # why", "value: 31.3%  # why"),
        ("value: 9.00 pp", "value: 31.25 pp"),
        ("value: 0.9", "value: 0.31"),
        ('value: "0.900"', 'value: "0.313"'),
        ("value: TODO", "value: 0.313"),
        (
            "take: min\n    across: slice\n    at: TODO\n    value: 0.125",
            'take: min\n    across: slice\n    at: "no"\n    value: 0.125',
        ),
        ("per: slice\n    value: TODO", 'per: slice\n    value: {"no": 0.125, "01": 0.500}'),
        ("value: undefined", "value: 0.313"),
        (
            "take: sd\n    across: slice\n    where: {slice: no}",
            "take: sd\n    across: slice\n    where: {slice: no}\n    value: undefined",
        ),
        ("value:   # later", "value: 0.313   # later"),
        ("description: |\n      Text.", "description: |\n      Text.\n    value: 0.313"),
        ("per: slice", 'per: slice\n    value: {"no": 0.125, "01": 0.500}'),
        ("per: slice\n    value: {no: 12.5%, }", 'per: slice\n    value: {no: 12.5%, "01": 50.0%, }'),
        (
            "per: slice\n    value:\n      no: 0.3  # x",
            'per: slice\n    value:\n      no: 0.13  # x\n      "01": 0.5',
        ),
        (
            "take: max\n    across: slice\n    value: 0.50\n    at: no",
            'take: max\n    across: slice\n    value: 0.50\n    at: "01"',
        ),
    ],
)
@pytest.mark.parametrize(
    ("encoding", "newline"), [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r\n")]
)
def test_only_the_result_changes(file, before, after, encoding, newline):
    def content(result):
        return f"{HEAD}  - id: c\n    metric: hit\n    {result}\n\n# the end é\n".replace(
            "\n", newline
        ).encode(encoding)

    file.write_bytes(content(before))
    result = run("derive", file, "--write")
    assert file.read_bytes() == content(after)
    assert (result.exit_code, "wrote /claims/0/" in result.stdout) == (0, True)


@pytest.mark.parametrize(
    "claim",
    [
        "value: {below: 0.1}",
        "where: {slice: maybe}, value: 0.9",
        "wher: {slice: no}, value: 0.125",
        "value: 0.9, value: 0.8",
        "take: sd, across: slice, where: {slice: no}, value: 0.1",
    ],
)
def test_what_cannot_be_derived_is_left(file, claim):
    file.write_text(text := f"{HEAD}  - {{id: c, metric: hit, {claim}}}\n")
    assert run("derive", file, "--write").exit_code == 1
    assert file.read_text() == text


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("  - {id: c, metric: hit  # why\n    }", "  - {id: c, value: 0.313, metric: hit  # why\n    }"),
        (
            "  - id: c\n    metric: hit\n    description: |\n      No line end.",
            "  - id: c\n    metric: hit\n    value: 0.313\n    description: |\n      No line end.",
        ),
    ],
)
def test_a_new_key_goes_earlier_where_the_end_would_swallow_it(file, before, after):
    file.write_text(HEAD + before)
    assert (run("derive", file, "--write").exit_code, file.read_text()) == (0, HEAD + after)


def test_a_score_gets_the_digits_that_spare_it_a_warning(file):
    file.write_text(
        HEAD.replace("rate", "score") + "  - {id: c, metric: hit, where: {slice: no}, value: 7}\n"
    )
    assert "warning" not in run("derive", file, "--write").stdout
    assert "value: 0.13}" in file.read_text()


def test_a_verdict_that_cannot_be_derived_is_left(file):
    rule = (
        "{rule: Flag., id: r, metric: hit, where: {slice: no}, take: sd, across: slice, flag_if: {above: 0.1}"
    )
    text = HEAD.replace("claims:", f"decision_rules:\n  - {rule}, verdict: flagged}}")
    file.write_text(text)
    assert (run("derive", file, "--write").exit_code, file.read_text()) == (1, text)


@pytest.mark.parametrize("indent", [None, 2, "\t"])
def test_json_keeps_its_layout(file, indent):
    def text(**result):
        card = {
            "schema_version": "1.0",
            "tables": {"t": {"path": "t.csv", "rows": "cells", "keys": ["slice"]}},
            "metrics": [{"name": "hit", "unit": "rate"}],
            "claims": [{"id": "c", "metric": "hit", **result}],
        }
        return json.dumps(card, indent=indent)

    file = file.with_suffix(".json")
    file.write_text(text())
    assert (run("derive", file, "--write").exit_code, file.read_text()) == (0, text(value=0.313))


def test_only_pin_writes_a_hash(file):
    file.write_text(f"{HEAD}  - {{id: c, metric: hit}}\n")
    run("derive", file, "--write")
    assert "sha256" not in file.read_text()
    assert run("derive", file, "--write", "--pin").exit_code == 0
    assert hashlib.sha256(TABLE).hexdigest() in file.read_text()


def test_missing_totals_and_verdicts_are_filled_in(tmp_path):
    card = shutil.copytree(CONFORMANCE / "n-mismatch", tmp_path / "case") / "pass.yaml"
    whole = card.read_text()
    blanked = whole.replace("  total_prompts: 4\n", "").replace("total_samples: 16", "total_samples: TODO")
    card.write_text(blanked.replace(", verdict: not-flagged", ""))
    assert run("derive", card, "--write").exit_code == 0
    assert card.read_text() == whole
    card.write_text(wrong := whole.replace("total_samples: 16", "total_samples: 17"))
    run("derive", card, "--write")
    assert card.read_text() == wrong  # a total that is stated is the author's word on the design


@pytest.mark.slow
def test_an_edited_table_is_never_rederived_or_written_from(tmp_path):
    card = copied("toychat", tmp_path)
    assert run("derive", card, "--pin").exit_code == 0
    table = card.with_name("cells.csv")
    table.write_text(table.read_text().replace(",0.2\n", ",0.4\n", 1))
    code, found = report("validate", card)
    assert (code, found["evidence"]) == (1, "partly-derived")
    card.write_text(wrong := card.read_text().replace("F2: 0.08", "F2: 0.30"))
    assert run("derive", card, "--write").exit_code == 1
    assert card.read_text() == wrong
    assert run("derive", card, "--write", "--pin").exit_code == 0
    assert report("validate", card)[1]["evidence"] == "re-derived"
