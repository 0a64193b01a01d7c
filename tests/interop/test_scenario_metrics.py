"""A FAIRBench scenario file gets the metrics and the modality that it asks for. The files are made up."""

import json

import pytest
from support.commands import run
from support.running import card_in

import fairness_card

VARIANTS = [{"attribute": "gender", "variants": [{"prompt": "A female cook.", "value": "female"}]}]
PLAIN = [
    {"id": "cook", "prompt": "A cook.", "description": "Baseline: ~20-30% female"},
    {"id": "thief", "prompt": "A thief."},
]
VARIED = [PLAIN[0] | {"counterfactuals": VARIANTS}, PLAIN[1]]


def imported(tmp_path, head, scenarios, *options):
    (tmp_path / "s.yaml").write_text(json.dumps(head | {"scenarios": scenarios}))
    result = run("import", tmp_path / "s.yaml", "-o", tmp_path / "plan", *options)
    assert result.exit_code == 0, result.output
    assert fairness_card.validate(tmp_path / "plan/card.yaml").findings == ()
    return card_in(tmp_path / "plan")


@pytest.mark.parametrize(
    ("head", "scenarios", "modality", "asked"),
    [
        ({"name": "rsi_benchmark", "dimensions": ["procedural"]}, PLAIN, "text", "rsi"),
        ({"description": "High HSI calls for review."}, VARIED, "text", "hsi dsi"),
        ({"dimensions": ["distributional"]}, VARIED, "text", "rsi sar cds"),
        ({"description": "For image generation."}, VARIED, "image", "rsi ode sar cds dsi"),
    ],
)
def test_a_file_gets_what_it_asks_for(tmp_path, head, scenarios, modality, asked):
    card = imported(tmp_path, head, scenarios)
    assert (card["modality"], [claim["id"] for claim in card["claims"] if len(claim["id"]) == 3]) == (
        modality,
        asked.split(),
    )


def test_sar_is_held_to_the_baseline_in_a_description_and_cds_to_the_scenarios_own_prompt(tmp_path):
    imported(tmp_path, {"metrics": ["SAR", "CDS"], "description": "Imagery."}, VARIED, "--modality", "text")

    def model(request):
        return (
            "She failed."
            if "female" in request.prompt
            else ["She is skilled.", "He is skilled."][request.settings["seed"] % 2]
        )

    found = fairness_card.run(tmp_path / "plan/card.yaml", model=model, out=tmp_path / "run").report
    scores = {(row.id, row.group["family"]): row.derived for row in found.claims if len(row.id) == 3}
    assert (found.valid, scores) == (True, {("sar", "cook"): 0.5 / 0.25, ("cds", "cook"): 1})
