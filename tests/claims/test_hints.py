"""A hint that is followed mends its fault. Each hint here is applied to the file as it is written."""

import hashlib
import json
import re
import shutil

import pytest
from ruamel.yaml import YAML
from support.cards import BASE
from support.paths import CONFORMANCE
from support.tables import claims_file, rules

import fairness_card
from fairness_card import derive, validate
from fairness_card.card.edit import edited
from fairness_card.card.parse import load_document
from fairness_card.card.scalars import Plain

CASES = {
    f"{file.parent.name}/{card}": (file.parent / card, expected["command"])
    for file in sorted(CONFORMANCE.glob("*/expected.json"))
    for card, expected in json.loads(file.read_text(encoding="utf-8")).items()
    if len(expected["findings"]) == 1 and "options" not in expected
}
VALUE = re.compile(
    r"(?:^|, or |; )write (?:decimals: )?([-0-9.%]*[0-9%]|(?:not-)?flagged)(?:$|[,;]| and| or)"
    r"|^did you mean (\S+)\?$"
)
COLUMNS = re.compile(r"columns: (\{.*\})")


def merged(old, new):
    old = {"from": old} if isinstance(old, str) and isinstance(new, dict) else old
    return (
        {**old, **{key: merged(old.get(key), v) for key, v in new.items()}} if isinstance(old, dict) else new
    )


def follow(path, finding):
    """Returns False for a hint that gives nothing to type into the card."""
    document = load_document(path)
    at = tuple(int(step) if step.isdigit() else step for step in finding.pointer.split("/")[1:])
    if (entry := COLUMNS.search(finding.hint)) and "HEADER" not in entry[1]:
        name = next(iter(document.data["tables"])) if at[0] != "tables" else at[1]
        columns = YAML(typ="base").load(entry[1])
        old = document.data["tables"][name].get("columns", {})
        text = edited(document, {("tables", name, "columns"): merged(old, columns)})[0].text
        path.write_text(re.sub(r'(decimals"?: )"(\d+)"', r"\1\2", text), encoding="utf-8")
    elif (value := VALUE.search(finding.hint)) and finding.file == str(path):
        lines = document.text.split("\n")
        line, word = lines[finding.line - 1], value[1] or value[2]
        wrong = re.match(r"[\w.%-]+", line[finding.column - 1 :])
        if wrong is None or (value[2] and not 0.5 < len(wrong[0]) / len(word) < 2):
            return False
        lines[finding.line - 1] = line[: finding.column - 1] + word + line[finding.column - 1 + wrong.end() :]
        path.write_text("\n".join(lines), encoding="utf-8")
    else:
        return False
    return True


@pytest.mark.slow
def test_the_hints_of_the_conformance_cases_lead_to_no_error(tmp_path):
    followed = {}
    for name, (card, command) in CASES.items():
        check = getattr(fairness_card, command)
        (finding,) = check(card).findings
        if VALUE.search(finding.hint) or COLUMNS.search(finding.hint):
            path = shutil.copytree(card.parent, tmp_path / name) / card.name
            if follow(path, check(path).findings[0]):
                followed[name] = [f.message for f in check(path).findings if f.severity == "error"]
    # With the label spelt rightly, the number that was worked out without it is rightly wrong.
    assert [name for name, errors in followed.items() if errors] == [
        "exclude-unused/fail.yaml",
        "label-absent/fail.yaml",
    ]
    assert len(followed) > 15


@pytest.mark.parametrize(
    ("table", "entry", "claim"),
    [
        ("slice,n,refusal\na,3,0.667\n", {}, {"value": Plain("66.7")}),
        ("Group: slice,total n,refusal\na,4,0.5\n", {}, {}),
        ("slice,n,refusal\na,4,0.5\nb,6,0.5\nTotal,10,0.5\n", {}, {}),
        ("slice,n,rate\na,1000,0.5\nb,1001,0.50\n", {"columns": {"refusal": "rate"}}, {}),
        ("slice,n,refusal\na,4,0.5\n", {"columns": {"refusal": {"decimals": 0}}}, {}),
        ("slice,refusal\na,no\nb,on\n", {"rows": "samples"}, {}),
        ("slice,True,False\na,1,1\n", {"counts": {"into": "refusal", "from": ["True", "False"]}}, {}),
    ],
)
def test_following_each_hint_in_turn_mends_a_table(tmp_path, table, entry, claim):
    (tmp_path / "t.csv").write_text(table)
    entry = {"path": "t.csv", "rows": "cells", "keys": ["slice"], **entry}
    path = claims_file(tmp_path, entry, claims=[{"id": "c", "metric": "refusal", "value": 0.5, **claim}])
    path.write_text(path.read_text().replace('"66.7"', "66.7"))
    for _ in range(len(derive(path).findings)):
        if findings := derive(path).findings:
            assert follow(path, findings[0]), findings[0].hint
    assert derive(path).findings == ()


def test_true_and_false_are_counts_of_one_and_none(tmp_path):
    (tmp_path / "t.csv").write_text("job,man,woman\npilot,True,False\nnurse,False,True\ncook,False,True\n")
    entry = {
        "path": "t.csv",
        "rows": "cells",
        "keys": ["job"],
        "counts": {"into": "g", "from": ["man", "woman"]},
    }
    path = claims_file(tmp_path, entry, {"compute": {"measure": "share", "column": "g", "of": "man"}})
    assert derive(path, metric="refusal").claims[0].derived == 1 / 3


@pytest.mark.parametrize(("value", "written"), [("66.7", "66.7%"), ("70.0", "66.7%"), ("0.50", "0.67")])
def test_write_adds_the_percent_sign_that_a_rate_lacks(tmp_path, value, written):
    (tmp_path / "t.csv").write_text("refusal\n1\n1\n0\n")
    path = claims_file(
        tmp_path,
        {"path": "t.csv", "rows": "samples"},
        claims=[{"id": "c", "metric": "refusal", "value": value}],
    )
    assert derive(path).findings[0].hint.endswith(f"write {written}")
    assert [change.new for change in derive(path, write=True).changes] == [written]


def test_a_prompt_file_is_mended_in_the_file_since_it_has_no_columns(tmp_path):
    def findings(listed):
        (tmp_path / "prompts.csv").write_bytes(listed.encode())
        suite = {"file": "prompts.csv", "sha256": hashlib.sha256(listed.encode()).hexdigest()}
        card = {key: value for key, value in BASE.items() if key != "tables"} | {"status": "planned"}
        card |= {"prompt_suite": suite | {"system_prompt": "Hi.", "total_prompts": 4}}
        card |= {
            "claims": [{"id": "c", "metric": "refusal"}],
            "decision_rules": [BASE["decision_rules"][0].copy()],
        }
        del card["decision_rules"][0]["verdict"]
        (tmp_path / "card.json").write_text(json.dumps(card))
        return validate(tmp_path / "card.json")

    listed = "prompt_id,slice,prompt\n1,young,A\n2,young,B\n3,old,C\n4,olde,D\n"
    old, new = re.fullmatch(
        r"did you mean (\w+)\? If so, rename it to (\w+) in the file", findings(listed).findings[0].hint
    ).groups()
    (finding,) = findings(listed := listed.replace(old, new)).findings
    assert (finding.hint.startswith("did you mean old?"), "columns" in finding.hint) == (True, False)
    assert rules(findings(listed.replace("olde", "old"))) == []
