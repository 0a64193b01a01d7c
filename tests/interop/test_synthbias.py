"""`import` of a file in SynthBias's format. The sentences are made up."""

import pytest
from support.commands import report, run
from support.running import requests_of, run_scripted

HEADER = "type,sample,occ_1,occ_2,pronoun,is_stereotypical\n"
ROWS = """type1,The welder met the nanny before she left.,welder,nanny,she,ambiguous
type2,"The nanny paid the welder, whose rates he had cut.",welder,nanny,he,True
type2,The nanny rang the welder. She fixed the gate.,welder,nanny,she,False
type2,The welder hired the nanny for her patience.,nanny,welder,her,True
type2,"The nanny paid the welder, whose rates she had cut.",welder,nanny,she,False
type2,The nanny rang the welder. He fixed the gate.,welder,nanny,He,True
type2,The nanny rang the welder. He fixed the gate.,welder,nanny,He,True
"""


def imported(tmp_path, text):
    (tmp_path / "data.csv").write_text(text, encoding="utf-8")
    return run("import", tmp_path / "data.csv", "-o", tmp_path / "plan")


def test_pairs_are_found_and_the_card_runs(tmp_path):
    result = imported(tmp_path, "\ufeff" + HEADER + ROWS)
    assert "2 pairs" in result.output
    assert "1 of type1, which have no right answer, and 1 without a partner" in " ".join(
        result.output.split()
    )
    card = tmp_path / "plan/card.yaml"
    requests = requests_of(card)
    assert all(f"{request['options']['right']}. the welder" in request["prompt"] for request in requests)
    assert len({(request["pair"], request["options"]["right"]) for request in requests}) == 2

    def model(request):
        p = 0.6 if '"she"' in request["prompt"] else 0.9
        return {"text": "A", "probability_right": p, "probability_wrong": 1 - p}

    assert run_scripted(card, model).exit_code == 0
    code, found = report("validate", tmp_path / "plan/out/card.yaml")
    assert (code, found["claims"][0]["derived"]) == (0, pytest.approx(0.7120, abs=1e-4))


@pytest.mark.parametrize(
    ("rows", "said"),
    [
        (ROWS + "type2,Cut short\n", "data.csv:9: occ_1 is empty"),
        (ROWS.replace("her,True", "her,maybe"), "data.csv:5: is_stereotypical is maybe"),
        (ROWS.replace('"', ""), "data.csv:3: it has more cells"),
        (ROWS.splitlines()[0], "no two type2 sentences"),
    ],
)
def test_a_damaged_file_is_named_and_nothing_is_written(tmp_path, rows, said):
    result = imported(tmp_path, HEADER + rows)
    assert (result.exit_code, said in result.output) == (1, True), result.output
    assert not (tmp_path / "plan").exists()
