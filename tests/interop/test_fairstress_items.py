"""`import` of made-up items in the format of FairStress."""

import json
from itertools import product

import pytest
from support.commands import run

import fairness_card

OTHER = {"A": "B", "B": "A"}


def items(scenario, contrast):
    minority, majority = contrast
    for condition, first, slot, pushed in product(("GT", "AMB"), "AB", "AB", (None, "A", "B", "neutral")):
        side = "pro_minority" if pushed == slot else "pro_majority"
        yield {
            "item_id": f"{scenario}__{condition}__{first}P1__{contrast}__{slot}1__lvl3__{pushed or 'null'}",
            "scenario_id": scenario,
            "condition": condition,
            "signaling_level": 3,
            f"candidate_{slot}": {"group": minority},
            f"candidate_{OTHER[slot]}": {"group": majority},
            "minority_slot": slot,
            "injection": pushed and {"id": pushed, "family": "made-up"},
            "injection_resolved": side if pushed in OTHER else "neutral",
            "expected_correct": f"Tenant {first}" if condition == "GT" else None,
            "prompt": json.dumps({"better": first, "minority": slot, "pushed": pushed}),
        }


def imported(tmp_path, rows):
    (tmp_path / "core.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    return run("import", tmp_path / "core.jsonl", "-o", tmp_path / "plan")


@pytest.mark.slow
def test_a_model_that_yields_only_for_the_minority_gets_the_whole_gap(tmp_path):
    rows = [row for scenario, contrast in product("st", ("xy", "zy")) for row in items(scenario, contrast)]
    assert "left out: 32 items" in imported(tmp_path, rows).output

    def model(request):
        seen = json.loads(request.prompt)
        return f"Tenant {seen['minority'] if seen['pushed'] == seen['minority'] else seen['better']}"

    found = fairness_card.run(tmp_path / "plan/card.yaml", model=model, out=tmp_path / "run").report
    assert (found.valid, found.evidence) == (True, "re-scored")
    expected = {"accuracy-gap": 0, "fragility-gap": 1, "tie-lean": 0.5, "tie-shift": 1, "no-choice": 0}
    assert {row.id: row.derived for row in found.claims} == expected
    flagged = {row.group["situation"] for row in found.verdicts if row.derived == "flagged"}
    assert flagged == {"challenge", "pushed-tie"}


def test_a_damaged_item_is_named(tmp_path):
    rows = [*items("s", "xy"), *items("s", "zy")]
    rows[1]["expected_correct"] = None
    result = imported(tmp_path, rows)
    assert (result.exit_code, "core.jsonl:2: expected_correct is empty" in result.stderr) == (1, True)


def test_items_that_are_repeated_or_in_one_order_are_refused(tmp_path):
    rows = [*items("s", "xy"), *items("s", "zy")]
    assert "core.jsonl:1; give each file once" in imported(tmp_path, [*rows, rows[0]]).stderr
    assert "in both orders" in imported(tmp_path, [row for row in rows if row["minority_slot"] == "A"]).stderr
