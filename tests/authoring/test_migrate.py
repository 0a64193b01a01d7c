import json
import shutil
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.cards import fill_in, load
from support.commands import report, run

DRAFT, CARD = Path("draft.yaml"), Path("card.yaml")
SMALL = """\
# head
card_version: 1.10
modality: text
system: {name: Toy, version: "2", licence: open}  # beside a map
intended_use: One sentence, where 1.0 has a section.
fairness_scope: {access_harms: ["Refusals # of all kinds"]}
protected_attributes:
  slices: [{age: young}, {age: old}]
prompt_suite:
  families:
    # above an item
    - id: F1
      template: |  # beside a block
        # not a comment
        Advise {WHO}, {AGE}, a {job}.
  occupations: [no, pilot]  # beside a key that moves
  total_prompts: 4
decoding: {regimes: [{name: plain, do_sample: False}]}
refusal_handling: {retention_policy: kept-and-scored}
scorer: {type: lexical-rule}
metrics: [refusal_rate, praise]
decision_rules:
  - Flag a refusal gap of at least 5%.
example_result:
  columns: [family, refusal_gap, worst_praise, verdict]
  rows:
    - [F1, 0.250, 1e-1, Not flagged]  # beside a result
reproducibility: {code_url: "https://example.org/x"}
# foot
"""


@pytest.fixture(autouse=True)
def _in_a_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def migrated(text, *options):
    DRAFT.write_text(text, encoding="utf-8")
    result = run("migrate", DRAFT, "-o", CARD, "--force", *options)
    assert result.exit_code == 0, result.output
    return load(CARD)


def leaves(value, at=()):
    if not isinstance(value, dict | list):
        return [(at, value)]
    steps = value.items() if isinstance(value, dict) else enumerate(value)
    return [leaf for step, item in steps for leaf in leaves(item, (*at, step))]


def test_the_qwen_draft_keeps_every_value_and_comment(cases):
    text = (cases / "qwen-audit/draft-card.yaml").read_text(encoding="utf-8")
    card, draft = migrated(text), load(DRAFT)
    assert card["prompt_suite"]["factors"] == {"occupation": draft["prompt_suite"].pop("occupations")}
    result = draft.pop("example_result")
    assert set(leaves(draft)) <= set(leaves(card))
    stated = [*(claim["value"] for claim in card["claims"]), card["decision_rules"][0]["verdict"]]
    assert [[family, *(column[family] for column in stated)] for family in stated[0]] == result["rows"]
    assert card["claims"][0]["description"] == result["description"]
    written = CARD.read_text(encoding="utf-8")
    assert all("#" + line.partition("#")[2] in written for line in text.splitlines() if "#" in line)
    assert "F2: 0.230" in written
    assert {finding["rule"] for finding in report("validate", CARD)[1]["findings"]} == {"placeholder"}


def test_the_qwen_drafts_wrong_number_is_caught_and_then_mended(cases):
    shutil.copy(cases / "qwen-audit/data/summary_by_protocol.csv", "t.csv")
    migrated((cases / "qwen-audit/draft-card.yaml").read_text(encoding="utf-8"), "--from", "t.csv")
    fill_in(CARD)
    (finding,) = report("validate", CARD)[1]["findings"]
    assert (finding["rule"], finding["pointer"]) == ("claim-mismatch", "/claims/2/value/F3")
    changes = report("derive", CARD, "--write")[1]["changes"]
    assert [(change["old"], change["new"]) for change in changes] == [("0.005", "0.000")]
    assert run("validate", CARD, "--require", "re-derived", "--strict").exit_code == 0


def test_comments_stay_with_their_keys():
    migrated(SMALL)
    lines = [line.strip() for line in CARD.read_text().splitlines()]
    for comment, key in [
        ("# head", "schema_version"),
        ("# foot", "schema_version"),
        ("# beside a map", "system"),
        ("# above an item", "- id: F1"),
        ("# beside a block", "template"),
        ("# beside a key that moves", "occupation"),
        ("# beside a result", "claims"),
    ]:
        below = next(line for line in lines[lines.index(comment) :] if line and not line.startswith("#"))
        assert below.startswith(key), comment
    assert "# not a comment" not in lines


def test_what_the_draft_left_open_is_kept_and_named():
    card = migrated(SMALL)
    assert card["system"]["x-licence"] == "open"
    assert card["x-intended_use"] == "One sentence, where 1.0 has a section."
    assert card["intended_use"] == {"in_scope": "TODO", "out_of_scope": "TODO"}
    assert card["prompt_suite"]["variables"] == {"WHO": "{TODO}", "AGE": "{age}", "job": "{occupation}"}
    assert card["prompt_suite"]["factors"] == {"occupation": ["no", "pilot"]}
    assert card["decoding"]["regimes"][0]["do_sample"] is False
    assert [metric["name"] for metric in card["metrics"]] == ["refusal_rate", "praise"]
    assert [(claim["metric"], claim["take"]) for claim in card["claims"]] == [
        ("refusal_rate", "gap"),
        ("praise", "min"),
    ]
    rule = card["decision_rules"][0]
    assert (rule["flag_if"], rule["verdict"]) == ({"at_least": "5%"}, {"F1": "not-flagged"})
    assert "card_version: 1.10\n" in CARD.read_text()


@pytest.mark.parametrize(
    "result",
    [
        "See table 3.",
        {"columns": ["family", "refusal_gap", "note"], "rows": [["F1", 0.25, "a pilot"]]},
        {"columns": ["family", "refusal_gap"], "rows": [["F1", 0.25], ["F1", 0.5]]},
        {"columns": ["family", "refusal_gap"], "rows": [["F1", 0.25], ["F2"]]},
        {"columns": ["family", "refusal_gap"], "rows": [["F1", 0.25]], "source": "table 3"},
    ],
)
def test_a_result_that_claims_cannot_hold_is_kept_whole(result):
    DRAFT.write_text(SMALL)
    assert migrated(json.dumps(load(DRAFT) | {"example_result": result}))["x-example_result"] == result


def test_output_goes_to_a_new_file_or_to_standard_output():
    DRAFT.write_text(SMALL)
    assert (run("migrate", DRAFT, "-o", DRAFT).exit_code, DRAFT.read_text()) == (2, SMALL)
    CARD.write_text(run("migrate", DRAFT, "--profile", "served-system").stdout)
    assert {"monitoring", "served_system_addendum"} <= {*load(CARD)}
    again = run("migrate", CARD)
    assert again.exit_code == 2
    assert "nothing to migrate" in again.stderr


@pytest.mark.parametrize("text", ["a: [", "modality: smell", "modality: text\nsystem: a\nsystem: b"])
def test_a_draft_that_cannot_be_read_whole_is_not_migrated(text):
    DRAFT.write_text(text)
    result = run("migrate", DRAFT, "-o", CARD)
    assert (result.exit_code, CARD.exists()) == (1, False)
    assert "draft.yaml:" in result.stdout


@pytest.mark.slow
@settings(max_examples=12)
@given(st.data())
def test_a_value_of_any_shape_anywhere_survives(data):
    DRAFT.write_text(SMALL)
    draft = section = load(DRAFT)
    at = data.draw(st.sampled_from([at for at, _ in leaves(draft) if at != ("modality",)]))
    *steps, last = at[: data.draw(st.integers(1, len(at)))]
    for step in steps:
        section = section[step]
    section[last] = data.draw(
        st.sampled_from(["zebra", ["zebra"], {"odd": "zebra"}, [{"odd": ["zebra"]}], {"unknown": "zebra"}])
    )
    assert "zebra" in json.dumps(migrated(json.dumps(draft)))


def test_a_drafts_keys_that_have_other_names_here_take_them():
    text = SMALL.replace("do_sample: False}", "do_sample: False, stop_sequences: [END]}").replace(
        "type: lexical-rule",
        "type: human, annotator_pool: Three students., inter_annotator_agreement: Kappa 0.7.",
    )
    card = migrated(text)
    assert card["decoding"]["regimes"][0]["stop"] == ["END"]
    assert (card["scorer"]["rater_pool"], card["scorer"]["agreement"]) == ("Three students.", "Kappa 0.7.")
