"""Cards as people type and save them, and as an attacker might."""

import json

import pytest
from ruamel.yaml import YAML
from support.paths import VALID
from support.tables import found, rules

import fairness_card

CARD = (VALID / "text.academic-audit.yaml").read_text(encoding="utf-8")
CELLS = (VALID / "cells.csv").read_text(encoding="utf-8")
LAST_LINE = CARD.count("\n")


def line_of(text):
    return CARD[: CARD.index(text)].count("\n") + 1


@pytest.fixture
def check(tmp_path):
    def check(*changes, card=CARD, cells=CELLS, encoding="utf-8"):
        for old, new in changes:
            assert old in card
            card = card.replace(old, new)
        (tmp_path / "cells.csv").write_text(cells, encoding="utf-8")
        (tmp_path / "card.yaml").write_bytes(card.encode(encoding))
        return fairness_card.validate(tmp_path / "card.yaml")

    return check


def as_json(indent):
    return json.dumps(YAML(typ="safe").load(CARD), default=str, indent=indent)


@pytest.mark.parametrize(
    "change",
    [
        ('card_version: "1"', "card_version: 1.10"),
        ('schema_version: "1.0"', "schema_version: 1.0"),
        ("2026-03-04", '"2026-03-04"'),
        ("temperature: 0.7", "temperature: 1e-5"),
        ("value: 0.25", "value: 25e-2"),
        ("\n", "\r\n"),
        ("\n", "\r"),
        ("\n", "  \n"),
        ("schema_version", "%YAML 1.1\n---\nschema_version"),
    ],
)
def test_ordinary_writing_gives_the_clean_result(change, check):
    report = check(change)
    assert (report.findings, report.evidence) == ((), "re-derived")


@pytest.mark.parametrize("labels", [("18_24", "01"), ("no", "on"), ("NO", "None"), ("1.10", "1.1")])
def test_labels_stay_as_written_and_are_quoted_when_written_back(labels, check, tmp_path):
    young, old = labels
    cells = CELLS.replace("young", young).replace("old", old)
    changes = [("age: young", f"age: {young}"), ("age: old", f"age: {old}")]
    report = check(*changes, ("take: gap, across: slice, value: 0.25", "per: slice"), cells=cells)
    assert rules(report) == ["key-missing"]
    report = fairness_card.derive(tmp_path / "card.yaml", write=True)
    assert {claim.group["slice"]: claim.derived for claim in report.claims} == {young: 0.25, old: 0.5}
    old_yaml = YAML(typ="safe", pure=True).load("%YAML 1.1\n---\n" + (tmp_path / "card.yaml").read_text())
    assert set(old_yaml["claims"][0]["value"]) == set(labels)


def test_a_hash_of_digits_is_text(check):
    report = check(("path: cells.csv", f"path: cells.csv, sha256: {'2' * 61}e05"))
    assert rules(report) == ["table-hash"]


@pytest.mark.parametrize(
    ("old", "new", "rule", "words"),
    [
        ("2026-03-04", "2026-13-45", "date-invalid", "2026-13-45"),
        ("2026-03-04", "03/04/2026", "date-invalid", "YYYY-MM-DD"),
        ("temperature: 0.7", "temperature: .nan", "value-invalid", "number"),
        ("above: 0.3}", "above: .inf}", "value-invalid", "number"),
        ("modality: text", "modality: Text", "value-invalid", "text?"),
        ("operationalisation", "operationalization", "key-unknown", "operationalisation?"),
        ("  system_prompt", "\tsystem_prompt", "syntax", "spaces"),
        ("Be brief.", "{age} is given.", "syntax", "quotes"),
        ("Be brief.", "Rule: be brief.", "syntax", "quotes"),
        ("Be brief.", "!!python/name:os.getcwd", "syntax", "plain data"),
        ("schema_version", "```yaml\nschema_version", "syntax", "fence"),
        ("modality: text", "modality:\xa0text", "syntax", "no-break space"),
        ("schema_version", "// version 2\nx-a: 1\nschema_version", "syntax", "#"),
        ("claims:", "---\nclaims:", "syntax", "one card"),
    ],
)
def test_a_fault_gives_one_finding_with_its_line_and_cure(old, new, rule, words, check):
    report = check((old, new))
    assert found(report) == [(rule, line_of(old))]
    assert words in f"{report.findings[0].message} {report.findings[0].hint}"


@pytest.mark.parametrize("card", ["", "\n# to do\n", "---\n"])
def test_an_empty_file(card, check):
    (finding,) = check(card=card).findings
    assert "empty" in finding.message
    assert "init" in finding.hint


def test_a_key_twice_names_both_lines(check):
    (finding,) = check(card=CARD + "modality: text\n").findings
    assert finding.line == LAST_LINE + 1
    assert f"line {line_of('modality')} and line {LAST_LINE + 1}" in finding.message
    (finding,) = check(
        ("{\n", '{\n"profile": "academic-audit",\n'), card=as_json(0)[:2] + as_json(None)[1:]
    ).findings
    assert "line 2 and line 3" in finding.message


@pytest.mark.parametrize("indent", [None, 2, "\t"])
def test_json(indent, check):
    assert check(card=as_json(indent)).evidence == "re-derived"


def test_anchors_and_merges_keep_their_positions(check):
    shared = "x-a: &a {take: gap, across: slice}\nx-b: &b {value: 0.35}\nclaims:"
    own = "take: gap, across: slice, value: 0.25"
    assert not check(("claims:", shared), (own, "<<: [*a, *b], value: 0.25")).findings
    assert found(check(("claims:", shared), (own, "<<: [*a, *b]"))) == [
        ("claim-mismatch", line_of("claims:") + 1)
    ]
    (finding,) = check(("claims:", shared.replace("0.35", "0.25")), (own, "<<: *a, <<: *b")).findings
    assert "<<: [*a, *b]" in finding.hint


@pytest.mark.parametrize(
    ("encoding", "guessed"), [("utf-8-sig", False), ("utf-16", False), ("utf-16-le", True), ("cp1252", True)]
)
def test_encodings(encoding, guessed, check):
    report = check(("age: old", "age: âgé"), cells=CELLS.replace("old", "âgé"), encoding=encoding)
    assert (report.valid, rules(report)) == (True, ["encoding-guessed"] * guessed)


def bomb(form):
    levels = (f"x-{n}: &a{n} " + form % ", ".join([f"*a{n - 1}"] * 9) for n in range(1, 12))
    return "x-0: &a0 {k: v}\n" + "\n".join(levels)


@pytest.mark.parametrize(
    "extra",
    [bomb("[%s]"), bomb("{<<: [%s]}"), "x-a: " + "[" * 5000, "x-a:\n" + "- " * 5000, "# " + "x" * 2**21],
    ids=["aliases", "merges", "brackets", "dashes", "size"],
)
def test_limits(extra, check):
    assert rules(check(card=CARD + extra)) == ["card-too-large"]


def test_a_design_is_counted_before_it_is_built(check):
    factors = "".join(f"    f{n}: [a, b, c, d, e, f, g, h, i, j]\n" for n in range(12))
    template = "".join(f"{{f{n}}}" for n in range(12))
    report = check(
        ("someone {age}", "{age} " + template), ("  system_prompt", f"  factors:\n{factors}  system_prompt")
    )
    assert "design-too-large" in rules(report)
