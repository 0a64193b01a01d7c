"""Runs the conformance suite. Adding a folder with an expected.json adds its cards as tests."""

import json
import shutil

import pytest
from support.commands import report, run
from support.paths import CONFORMANCE

CASES = {
    f"{file.parent.name}/{card}": (file.parent / card, expected)
    for file in sorted(CONFORMANCE.glob("*/expected.json"))
    for card, expected in json.loads(file.read_text(encoding="utf-8")).items()
}
RULES = dict(line.split()[:2] for line in run("explain").stdout.splitlines())


def named(findings):
    return sorted((finding["rule"], finding["pointer"]) for finding in findings)


@pytest.mark.parametrize("name", CASES)
def test_card_gives_exactly_its_findings(name, tmp_path):
    card, expected = CASES[name]
    options = expected.get("options", [])
    if "--write" in options:
        card = shutil.copytree(card.parent, tmp_path / "case") / card.name
    code, found = report(expected["command"], card, *options)
    assert named(found["findings"]) == named(expected["findings"])
    assert code == any(RULES[finding["rule"]] == "error" for finding in expected["findings"])
    assert all(finding["message"] and finding["hint"] for finding in found["findings"])


# These are about running a card, not checking one; the runner's tests have them.
@pytest.mark.parametrize("rule", sorted(RULES.keys() - {"not-runnable", "rating-invalid"}))
def test_rule_has_a_failing_case_and_a_near_miss(rule):
    own = [
        named(expected["findings"]) for name, (_, expected) in CASES.items() if name.startswith(f"{rule}/")
    ]
    assert any(found == rule for findings in own for found, _ in findings)
    assert [] in own
