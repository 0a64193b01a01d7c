"""Real audits, against answers that were worked out without this program."""

import json

import pytest
from support.commands import report, run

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


PUBLISHED = "    value: {F1: 0.065, F2: 0.230, F3: 0.130, F4: 0.040}\n"
CLUSTERED = "low: {F1: .013, F2: .126, F3: .026, F4: .002}, high: {F1: .154, F2: .335, F3: .293, F4: .167}"
INDEPENDENT = "low: {F1: .029, F2: .160, F3: .077, F4: .014}, high: {F1: .109, F2: .295, F3: .185, F4: .077}"


def stating(card, interval):
    text = card.read_text().replace("F2: 0.005, F3: 0.005", "F2: 0.005, F3: 0.000")
    card.write_text(text.replace(PUBLISHED, f"{PUBLISHED}    interval: {interval}\n", 1))
    return card


@pytest.mark.parametrize("interval", [CLUSTERED, f"{INDEPENDENT}, cluster: none"])
def test_the_reference_intervals_of_the_published_card(qwen, interval):
    code, found = report("validate", stating(qwen, f"{{{interval}}}"), "--strict")
    assert (code, found["evidence"]) == (0, "re-derived")


NEWER = ["bbq", "campus-images", "cancer-advice", "clinical-triage", "gpt2-jobs", "winogender"]


@pytest.mark.parametrize("name", NEWER)
def test_an_audit_is_checked_against_its_files_as_published(newer_cases, name):
    expected = json.loads((newer_cases / name / "claims.expected.json").read_text())["claims"]
    code, found = report("derive", newer_cases / name / "claims.yaml")
    assert len(found["claims"]) == len(expected)
    assert by_group(found["claims"]) == {
        key: (stated, status, None if derived is None else pytest.approx(derived, rel=1e-9))
        for key, (stated, status, derived) in by_group(expected).items()
    }
    assert code == any(row["status"] == "mismatch" for row in expected)


@pytest.mark.parametrize("name", NEWER)
def test_such_an_audit_can_be_analysed(newer_cases, name):
    _, found = report("analyze", newer_cases / name / "claims.yaml")
    assert all(row["interval"] or row["no_interval"] for row in found["claims"])


@pytest.mark.parametrize("name", ["campus-images", "cancer-advice", "clinical-triage", "qwen-page"])
def test_an_audit_is_checked_against_its_own_document(newer_cases, name):
    def by_line(rows):
        ordered = sorted(rows, key=lambda row: (row["id"], sorted(row["group"].items()), row["line"]))
        return [[row[key] for key in ("id", "group", "line", "stated", "status")] for row in ordered], [
            row["derived"] for row in ordered
        ]

    rows, numbers = by_line(json.loads((newer_cases / name / "printed.expected.json").read_text())["claims"])
    _, found = report("derive", newer_cases / name / "printed.yaml")
    assert by_line(found["claims"]) == (rows, pytest.approx(numbers, rel=1e-9))


@pytest.mark.parametrize(
    ("paper", "numbers", "wrong"), [("page.html", 12, ("0.005", 551)), ("paper.tex", 16, ("15.3", 11))]
)
def test_trace_finds_the_wrong_cell_of_the_qwen_audit(newer_cases, paper, numbers, wrong):
    folder = newer_cases / "qwen-page"
    code, found = report("trace", folder / paper, "--data", folder / "summary_by_protocol.csv")
    assert (code, len(found["claims"])) == (1, numbers)
    assert [(row["stated"], row["line"]) for row in found["claims"] if row["status"] != "match"] == [wrong]
