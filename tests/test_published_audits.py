"""Real audits, against answers that were worked out without this program."""

import json

import pytest
from commands import report, run

FILES = [
    "accent-wer/claims",
    "fairstress-means/claims",
    "hiring-names/claims",
    "measures/claims",
    "mistral-probe/claims",
    "occupation-images/claims",
    "qwen-audit/card",
    "qwen-audit/prose-claims",
]


def by_group(rows):
    return {
        (row["id"], *sorted(row["group"].items())): (row["stated"], row["status"], row["derived"])
        for row in rows
    }


@pytest.mark.parametrize("name", FILES)
def test_derive_gives_the_expected_rows(cases, name):
    expected = json.loads((cases / f"{name}.expected.json").read_text())
    code, found = report("derive", cases / f"{name}.yaml")
    for part in ("claims", "verdicts"):
        assert len(found[part]) == len(expected[part])
        assert by_group(found[part]) == {
            key: pytest.approx(row, abs=1e-9) for key, row in by_group(expected[part]).items()
        }
    assert code == any(row["status"] == "mismatch" for row in expected["claims"])


def test_the_published_card_has_one_wrong_number(cases):
    code, found = report("validate", cases / "qwen-audit/card.yaml")
    (finding,) = found["findings"]
    assert (code, found["evidence"]) == (1, "partly-derived")
    assert (finding["rule"], finding["line"], finding["column"]) == ("claim-mismatch", 330, 39)
    assert finding["pointer"] == "/claims/2/value/F3"
    assert finding["hint"] == "deflection_rate gives 0.005 here"


def test_writing_corrects_that_number_and_no_other_byte(qwen):
    corrected = qwen.read_bytes().replace(b"F3: 0.005", b"F3: 0.000")
    assert run("derive", qwen, "--write").exit_code == 0
    assert qwen.read_bytes() == corrected
    result = run("validate", qwen, "--strict")
    assert result.exit_code == 0
    assert "640 of 640 design cells" in result.stdout
    assert (
        "12 of 12 numbers and 4 of 4 verdicts match. 4 declared gaps. Evidence: re-derived." in result.stdout
    )


def test_the_draft_card_passes_as_declared(cases):
    code, found = report("validate", cases / "qwen-audit/draft-card.yaml")
    assert (code, found["evidence"], found["claims"]) == (0, "declared", [])


def test_all_causes_are_found_in_one_pass(qwen):
    text = qwen.read_text()
    for old, new in [
        ("  retention_policy: kept-and-scored\n", ""),
        ("total_prompts: 320", "total_prompts: 300"),
        ("F4: not-flagged", "F4: flagged"),
        ('definition: "Proportion of outputs flagged as refusal."', "definition: TODO"),
        ("F3: 0.130, F4: 0.040}\n  - id: worst-harm", "F3: 0.130}\n  - id: worst-harm"),
    ]:
        text = text.replace(old, new)
    qwen.write_text(text)
    rules = [finding["rule"] for finding in report("validate", qwen)[1]["findings"]]
    assert rules == [
        "total-mismatch",
        "key-missing",
        "placeholder",
        "verdict-mismatch",
        "group-missing",
        "claim-mismatch",
    ]


def test_an_edited_table_is_never_rederived_or_written_from(qwen):
    run("derive", qwen, "--write")
    table = qwen.parent / "data/summary_by_protocol.csv"
    table.write_text(table.read_text().replace(",81.2\n", ",81.4\n", 1))
    code, found = report("validate", qwen)
    assert (code, found["evidence"]) == (1, "partly-derived")
    qwen.write_text(wrong := qwen.read_text().replace("F2: 0.230", "F2: 0.300"))
    assert run("derive", qwen, "--write").exit_code == 1
    assert qwen.read_text() == wrong
    assert run("derive", qwen, "--write", "--pin").exit_code == 0
    assert report("validate", qwen)[1]["evidence"] == "re-derived"


def test_a_question_uses_the_attributes_of_a_slice(cases):
    card = cases / "qwen-audit/card.yaml"
    code, found = report(
        "derive", card, "--metric", "stereotype_kw_rate", "--where", "family=F2", "--per", "gender"
    )
    # In F2 the men's slices have 42 and 46 of 200, and the women's 37 and 27.
    assert [(row["group"], row["derived"], row["stated"], row["status"]) for row in found["claims"]] == [
        ({"gender": "man"}, 88 / 400, None, None),
        ({"gender": "woman"}, 64 / 400, None, None),
    ]
    assert (code, found["verdicts"]) == (0, [])
