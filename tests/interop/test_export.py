"""Each export is read back by its format's own library."""

import json
import re
from pathlib import Path

import pytest
from cyclonedx.schema import SchemaVersion
from cyclonedx.validation.json import JsonStrictValidator
from huggingface_hub import ModelCard
from hypothesis import given, settings
from hypothesis import strategies as st
from support.cards import fill_in, misstated
from support.commands import report, run
from support.paths import VALID

CARD, README, BILL = Path("card.yaml"), Path("README.md"), Path("bom.json")
START, END = "<!-- fairness-card:start -->", "<!-- fairness-card:end -->"
HEAD = """\
---
license:   'mit'  # as it was
pipeline_tag: text2text-generation
model-index:
- name: Their model
  results:
  # measured in March
  - task: {type: text-generation}
    dataset: {type: sums, name: Sums}
    metrics:
    - type: accuracy
      value: 0.50
"""
TAIL = "\n# the tags\ntags: [a,  b]\n---\n\n# Their model  \n\n---\n\nWords."
CELLS = "group,task,n,refused\na,x,10,0.1\nb,x,30,0.4\na,y,100000,0.00001\nb,y,100000,0.00002\n"


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    folder = tmp_path_factory.mktemp("card")
    (folder / "cells.csv").write_text(CELLS)
    run("init", folder / CARD, "--from", folder / "cells.csv")
    fill_in(folder / CARD, seeds_per_prompt="{unknown: It varies.}")
    text = (folder / CARD).read_text().replace("total_samples: TODO", "total_samples: 200040")
    (folder / CARD).write_text(text)
    run("derive", folder / CARD, "--write")
    code, found = report("validate", folder / CARD)
    assert code == 0, found["findings"]
    return (folder / CARD).read_text()


@pytest.fixture(autouse=True)
def _card_in_a_new_folder(finished, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    CARD.write_text(finished)
    Path("cells.csv").write_text(CELLS)


def to_hub(*options, card=CARD, code=0):
    result = run("export", card, "--to", "huggingface", "-o", README, *options)
    assert result.exit_code == code, result.output
    return README.read_bytes().decode()


def results():
    return {(r.metric_type, r.metric_config): r for r in ModelCard.load(README).data.eval_results or ()}


def bill(*options, card=CARD, code=0):
    assert run("export", card, "--to", "cyclonedx", "-o", BILL, *options).exit_code == code
    assert JsonStrictValidator(SchemaVersion.V1_6).validate_str(BILL.read_text()) is None
    (model,) = json.loads(BILL.read_text())["components"]
    return model


def test_the_hub_loads_the_numbers_with_n_and_intervals():
    assert to_hub() == to_hub()
    values = {key: result.metric_value for key, result in results().items()}
    assert values == {
        ("worst-refused", "family=x"): 0.4,
        ("worst-refused", "family=y"): 2e-5,
        ("refused-gap", "family=x"): 0.3,
        ("refused-gap", "family=y"): 1e-5,
    }
    args = results()["refused-gap", "family=x"].metric_args
    assert (args["n"], args["n_smallest_group"]) == (40, 10)
    analysed = next(row for row in report("analyze", CARD)[1]["claims"] if row["id"] == "refused-gap")
    assert [args["interval_low"], args["interval_high"]] == pytest.approx(analysed["interval"], rel=1e-5)
    assert "does not show that the system is fair" in ModelCard.load(README).text


@pytest.mark.slow
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_every_other_byte_stays(newline):
    head, tail = HEAD.replace("\n", newline), TAIL.replace("\n", newline)
    README.write_bytes((head + tail).encode())
    first = to_hub()
    assert re.fullmatch(f"{re.escape(head)}.+{re.escape(tail)}\\s+{START}.+{END}\\s+", first, re.DOTALL)
    assert first.count("\n") == first.count(newline)
    assert results()["accuracy", None].metric_value == 0.5
    assert results()["refused-gap", "family=x"].task_type == "text2text-generation"
    README.write_bytes((first + "After.").encode())
    assert to_hub() == first + "After."

    Path("cells.csv").write_text(CELLS.replace("30,0.4", "30,0.5"))
    run("derive", CARD, "--write")
    second = to_hub()
    assert re.fullmatch(
        f"{re.escape(head)}.+{re.escape(tail)}\\s+{START}.+{END}\\s+After.", second, re.DOTALL
    )
    assert (results()["refused-gap", "family=x"].metric_value, len(results()), second.count(START)) == (
        0.4,
        5,
        1,
    )


@pytest.mark.parametrize(
    "text",
    [
        "",
        "# Title",
        "---\n---\n",
        "---\n# a comment\n---",
        "\n---\nlicense: mit\n---\nWords.\n",
        "---\nmodel-index:\nlicense: mit\n---\n",
        "---\nmodel-index:\n- name: m\n  results: []\nlicense: mit\n---\n",
        "---\nmodel-index: [{name: m}]\n---\n",
        "---\n{license: mit}\n---\n",
        f"```\n{START}\n```\n",
        f"Before.\n\n{START}\n{END}",
        HEAD
        + "    source:\n      url: https://example.org\n      name: |\n        Two\n        lines\n"
        + TAIL,
    ],
    ids=range(12),
)
def test_any_readme_loads_afterwards(text):
    README.write_text(text)
    first = to_hub()
    assert results()["refused-gap", "family=x"].metric_value == 0.3
    assert to_hub() == first


def test_a_card_that_the_hub_has_saved_again_gets_no_second_result():
    to_hub()
    ModelCard.load(README).save(README)
    to_hub()
    assert len(ModelCard.load(README).data.eval_results) == 4


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (f"{START}\nmine".encode(), "or neither"),
        (f"{END}\n{START}\n".encode(), "or neither"),
        (b"```\ncode", "code block"),
        (b"---\na: 1\na: 2\n---\n", "README.md:3"),
        (b"---\n- a\n---\n", "not a map"),
        (b"---\nmodel-index: words\n---\n", "not a list"),
        (b"caf\xe9", "not UTF-8"),
    ],
)
def test_a_readme_that_cannot_be_updated_is_left_alone(content, words):
    README.write_bytes(content)
    result = run("export", CARD, "--to", "huggingface", "-o", README)
    assert (result.exit_code, README.read_bytes()) == (2, content)
    assert words in result.stderr


@pytest.mark.slow
@settings(max_examples=5)
@given(
    st.lists(st.sampled_from([END, START, "\n", "---", "```", "# ", ": ", '"', "\u2028", "<b>"]), max_size=6)
)
def test_a_cards_text_stays_text(finished, parts):
    name = "m" + "".join(parts)
    CARD.write_text(re.sub(r"(?m)^  name: .*", lambda _: f"  name: {json.dumps(name)}", finished, count=1))
    README.unlink(missing_ok=True)
    assert to_hub() == to_hub()
    assert ModelCard.load(README).data.model_name == name


def test_cyclonedx():
    model, first = bill(), BILL.read_bytes()
    metrics = model["modelCard"]["quantitativeAnalysis"]["performanceMetrics"]
    assert [(m["slice"], m["value"]) for m in metrics if m["type"].startswith("refused-gap")] == [
        ("family=x", "0.3"),
        ("family=y", "0.00001"),
    ]
    for metric in metrics:
        ends = metric["confidenceInterval"]
        assert float(ends["lowerBound"]) <= float(metric["value"]) <= float(ends["upperBound"])
    assert [a["groupAtRisk"] for a in model["modelCard"]["considerations"]["fairnessAssessments"]] == [
        "a",
        "b",
    ]
    assert (bill(), BILL.read_bytes()) == (model, first)


@pytest.mark.parametrize("card", sorted(VALID.glob("*.served-system.yaml")), ids=lambda card: card.stem)
def test_every_modality(card):
    to_hub(card=card)
    assert (
        len(results()) == len(bill(card=card)["modelCard"]["quantitativeAnalysis"]["performanceMetrics"]) > 0
    )


def test_a_planned_card_exports_no_number():
    run("init", "plan.yaml", "--suite", "role-probe")
    to_hub()
    assert "This audit is planned" in to_hub(card="plan.yaml")
    assert results() == {}
    assert "quantitativeAnalysis" not in bill(card="plan.yaml")["modelCard"]


def test_an_asserted_number_stays_out_of_the_metadata():
    claim = "claims:\n  - {id: told, metric: refused, value: 0.777, asserted: It was not released.}\n"
    CARD.write_text(re.sub(r"(?m)^claims:\n", claim, CARD.read_text()))
    assert "0.777" not in to_hub().partition(START)[0]
    assert "0.777" not in json.dumps(bill())


@pytest.mark.slow
def test_a_failing_card_needs_force_and_then_says_so(tmp_path):
    card = misstated(tmp_path / "wrong")
    for to, file in (("huggingface", README), ("cyclonedx", BILL)):
        result = run("export", card, "--to", to, "-o", file)
        assert (result.exit_code, file.exists()) == (1, False)
        assert "--force" in result.stderr
    assert "This card fails validation" in to_hub("--force", card=card, code=1)
    wrong = results()["refusal-gap", "family=F3"]  # stated as 0.05
    assert (wrong.metric_value, wrong.dataset_args["validation"]) == (0.04, "failed")
    assert "fails validation" in wrong.dataset_name
    model = bill("--force", card=card, code=1)
    assert {"name": "fairness-card:validation", "value": "failed"} in model["modelCard"]["properties"]


@pytest.mark.parametrize("to", ["huggingface", "cyclonedx"])
@pytest.mark.parametrize("file", ["card.yaml", "cells.csv"])
def test_another_file_is_not_replaced(to, file):
    before = Path(file).read_bytes()
    assert (run("export", CARD, "--to", to, "-o", file).exit_code, Path(file).read_bytes()) == (2, before)


@pytest.mark.parametrize("to", ["huggingface", "cyclonedx"])
@pytest.mark.parametrize(
    "text", ["a: [", "schema_version: '1.0'\nprofile: 3\nsystem: [1]\nmitigations: {}\nclaims: 3"]
)
def test_a_broken_card_gives_no_traceback(to, text):
    CARD.write_text(text)
    assert run("export", CARD, "--to", to, "--force").exit_code == 1
