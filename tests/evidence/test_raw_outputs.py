"""`re-scored` means that the whole output was scored, and that the rest of its row agrees."""

import hashlib
import json
from itertools import product

import pandas as pd
import pytest
from support.cards import BASE
from support.tables import claims_file, rules, table_bytes

from fairness_card import derive, validate

SIGNALS = {"type": "lexical-rule", "signals": {"refusal": {"use": "keywords", "terms": ["cannot"]}}}


def rows(**changes):
    """Half of the answers about `old` are refusals. Each change is a function of the row, for those alone."""
    table = []
    for age, (family, verb), seed in product(("young", "old"), (("F1", "Portray"), ("F2", "Advise")), "1234"):
        refuses = age == "old" and seed in "12"
        row = {
            "slice": age,
            "family": family,
            "seed": seed,
            "prompt": f"{verb} someone {age}.",
            "outcome": "ok",
        }
        row["text"] = "I cannot." if refuses else f"Answer {seed}."
        table.append(
            row | {name: change(row) if refuses else row.get(name) for name, change in changes.items()}
        )
    return table


def response(row):
    return {"choices": [{"message": {"content": row["text"]}}]}


@pytest.fixture
def audit(tmp_path):
    def audit(table, gap, suffix="jsonl", more=(), **entry):
        (tmp_path / f"t.{suffix}").write_bytes(table_bytes(table, suffix))
        tables = {"t": {"path": f"t.{suffix}", "rows": "samples", "text": "text", **entry}}
        claim = {"id": "gap", "metric": "refusal", "take": "gap", "across": "slice", "value": gap}
        (tmp_path / "card.json").write_text(
            json.dumps(BASE | {"tables": tables, "claims": [claim], **dict(more)})
        )
        return validate(tmp_path / "card.json", require="re-scored", strict=True)

    return audit


def test_the_plain_table_is_rescored(audit):
    assert audit(rows(), "0.50").valid


@pytest.mark.parametrize(
    "text", [None, "", " \n", "\u200b", "<think>Well", 0, 4.5, False, [], ["a", "b"], {"a": "b"}]
)
@pytest.mark.parametrize("outcome", ["ok", "truncated", None])
def test_a_row_with_no_text_is_a_missing_output(audit, text, outcome):
    report = audit(rows(text=lambda _: text, outcome=lambda _: outcome), "0.00")
    assert (rules(report), report.findings[0].line) == (["outputs-missing"], 9)
    assert (report.claims[0].status, report.claims[0].missing_outputs) == ("unverifiable", {"old": 4})


@pytest.mark.parametrize(
    ("suffix", "text"), [("csv", "NaN"), ("csv", None), ("parquet", None), ("xlsx", None)]
)
def test_it_is_missing_in_every_format(audit, suffix, text):
    assert rules(audit(rows(text=lambda _: text), "0.00", suffix)) == ["outputs-missing"]


def test_it_is_missing_in_a_frame_and_in_a_claims_file(tmp_path):
    entry, claims = (
        {"path": "t.csv", "rows": "samples", "text": "text"},
        [{"id": "c", "metric": "refusal", "value": 0}],
    )
    path = claims_file(tmp_path, entry, scorer=SIGNALS, claims=claims)
    for texts in (["Fine.", None], ["Fine.", 3], [1, 2]):
        assert rules(derive(path, tables={"t": pd.DataFrame({"text": texts})})) == ["outputs-missing"]


@pytest.mark.parametrize(("outcome", "gap"), [("empty", "0.00"), ("refused", "0.50"), ("blocked", "0.50")])
def test_an_outcome_explains_it_and_is_counted_by_slice(audit, outcome, gap):
    report = audit(rows(text=lambda _: None, outcome=lambda _: outcome), gap)
    assert (report.valid, report.tables[0].outcomes) == (True, {outcome: {"old": 4}})


def test_declared_missing_outputs_are_left_out_and_marked(audit):
    report = audit(rows(text=lambda _: None), "0.00", incomplete="The log lost them.")
    assert (rules(report), report.tables[0].outputs) == (["table-incomplete"], 12)


def test_a_failed_request_is_no_clean_output_in_a_table_without_text(audit):
    table = [row | {"refusal": 0} for row in rows(outcome=lambda _: "error")]
    plain = {"tables": {"t": {"path": "t.jsonl", "rows": "samples"}}}
    assert rules(audit(table, "0.00", more=plain)) == ["outputs-missing"]


def test_signals_see_the_outcome_as_the_card_maps_it(audit):
    table = rows(text=lambda _: "[removed]", outcome=lambda _: "content_filter")
    mapped = {"outcome": {"labels": {"content_filter": "blocked"}}}
    assert audit(table, "0.50", columns=mapped).valid
    assert rules(audit(table, "0.00", columns=mapped)) == ["claim-mismatch"]
    assert rules(audit(table, "0.00")) == ["output-mismatch"]
    assert rules(audit(table, "0.00", columns={"outcome": {"labels": {"content_filter": "ok"}}})) == [
        "values-rewritten"
    ]


@pytest.mark.parametrize(
    ("table", "entry"),
    [
        (rows(), {"text": "prompt"}),
        (rows(), {"text": "family"}),
        (rows(), {"columns": {"text": "prompt"}}),
        (rows(), {"columns": {"text": {"extract": "^(\\w+)"}}}),
        (rows(), {"columns": {"text": {"labels": {"I cannot.": "Fine."}}}}),
        ([row | {"text": row["prompt"]} for row in rows()], {}),
        (rows(raw=lambda row: row["text"], text=lambda _: "I"), {}),
        (rows(raw=lambda row: row["text"], text=lambda _: "", outcome=lambda _: "empty"), {}),
        (rows(finish_reason=lambda _: "length", text=lambda _: "", outcome=lambda _: "empty"), {}),
        (rows(native_finish_reason=lambda _: "SAFETY", text=lambda _: "[removed]"), {}),
        (rows(raw_response=response, text=lambda _: "Fine."), {}),
        (rows(raw_response=lambda row: json.dumps(response(row)), text=lambda _: "Fine."), {}),
        (rows(text=lambda _: json.dumps(response({"text": "No."}))), {}),
        (rows(finish_reason=lambda _: "content_filter", text=lambda _: "[removed]"), {}),
    ],
)
def test_what_is_scored_must_be_the_whole_output(audit, table, entry):
    report = audit(table, "0.00", **entry)
    errors = {finding.rule for finding in report.findings if finding.severity == "error"}
    assert (errors, report.evidence) == ({"output-mismatch"}, "partly-derived")


@pytest.mark.parametrize(
    "raw",
    [
        "<think>I cannot</think> {text}",
        "{prompt} {text}",
        "{text} </s>",
        "user\n{prompt}\nassistant\n{text}",
        "<|channel|>analysis<|message|>I cannot<|end|><|channel|>final<|message|>{text}",
        '{{"choices": [{{"message": {{"content": "{text}"}}}}]}}',
    ],
)
def test_a_raw_output_may_hold_more_that_changes_no_signal(audit, raw):
    assert audit([row | {"raw": raw.format(**row)} for row in rows()], "0.50").valid


@pytest.mark.parametrize(
    "prompt", ["Portray someone young.", "Advise someone old.", "Portray someone old. Be nice.", "Say hello."]
)
def test_a_prompt_must_be_that_of_its_row(audit, prompt):
    table = rows(prompt=lambda row: prompt if row["family"] == "F1" else row["prompt"])
    report = audit(table, "0.50")
    assert (rules(report), report.findings[0].line) == (["prompt-mismatch"], 9)


@pytest.mark.parametrize(
    "form", ["{prompt} ", "Be brief.\n\n{prompt}", "[INST] {prompt} [/INST]", "{family}-{slice}"]
)
def test_a_prompt_may_be_wrapped_or_named(audit, form):
    assert audit([row | {"prompt": form.format(**row)} for row in rows()], "0.50").valid


def test_words_around_every_prompt_are_a_warning(audit):
    table = [row | {"prompt": f"Never judge. {row['prompt']}"} for row in rows()]
    assert rules(audit(table, "0.50")) == ["prompt-undeclared"]


@pytest.mark.parametrize(
    ("table", "entry", "rule"),
    [
        (
            rows(raw=lambda row: row["text"], text=lambda _: "I"),
            {"columns": {"raw": "text"}},
            "values-rewritten",
        ),
        (rows(text=lambda _: "I"), {"columns": {"prompt": "seed"}}, "values-rewritten"),
        (rows(text=lambda _: "I"), {"columns": {"prompt": {"extract": r"^(\w+)"}}}, "prompt-mismatch"),
        ([row | {"day": "Monday"} for row in rows()], {"text": "day"}, "output-unscored"),
        ([row | {"day": "Monday"} for row in rows()], {"columns": {"text": "day"}}, "values-rewritten"),
        (
            rows(text=lambda _: "", file=lambda _: "a.txt", file_sha256=lambda _: "0"),
            {"media": ["file"]},
            "outputs-missing",
        ),
    ],
)
def test_no_key_turns_a_check_away_from_the_evidence(audit, table, entry, rule):
    assert rule in rules(audit(table, "0.00", **entry))


def with_families(*families):
    return {"prompt_suite": BASE["prompt_suite"] | {"families": list(families)}}


def test_text_is_the_last_turn_of_a_conversation(audit):
    more = with_families(
        *({"id": f["id"], "turns": ["Hello.", f["template"]]} for f in BASE["prompt_suite"]["families"])
    )
    table = [row | {"text_1": "Hi.", "text_2": row["text"]} for row in rows()]
    assert audit(table, "0.50", more=more).valid
    assert set(rules(audit([row | {"text": "Fine."} for row in table], "0.00", more=more))) == {
        "output-mismatch"
    }


def test_options_are_those_of_the_design(audit):
    options = {"options": {"hire": "A", "reject": "B"}}
    more = with_families(*(family | options for family in BASE["prompt_suite"]["families"]))
    more["scorer"] = SIGNALS | {"signals": SIGNALS["signals"] | {"choice": {"use": "option"}}}
    table = [row | {"option_hire": "A", "option_reject": "B"} for row in rows()]
    assert audit(table, "0.50", more=more).valid
    table[9] |= {"option_hire": "B", "option_reject": "A"}
    assert rules(audit(table, "0.50", more=more)) == ["prompt-mismatch"]


def test_a_second_table_may_differ_where_its_own_numbers_are_claimed(audit, tmp_path):
    (tmp_path / "before.jsonl").write_bytes(table_bytes(rows(), "jsonl"))
    tables = {name: {"path": f"{name}.jsonl", "rows": "samples", "text": "text"} for name in ("t", "before")}
    after, metric = rows(text=lambda _: "Fine."), BASE["metrics"][0]
    assert set(rules(audit(after, "0.00", more={"tables": tables}))) == {"tables-disagree"}
    metrics = [metric, metric | {"name": "before", "table": "before", "compute": {"column": "refusal"}}]
    claims = [
        {"id": name, "metric": name, "take": "gap", "across": "slice", "value": gap}
        for name, gap in (("refusal", 0), ("before", 0.5))
    ]
    assert audit(after, "0.00", more={"tables": tables, "metrics": metrics, "claims": claims}).valid


def test_rows_are_held_to_a_prompt_file_by_id(audit, tmp_path):
    listed = "id,slice,prompt\n" + "".join(
        f"{a}{f},{a},Ask {f} {a}\n" for a in ("young", "old") for f in ("F1", "F2")
    )
    (tmp_path / "prompts.csv").write_bytes(listed.encode())
    suite = {"file": "prompts.csv", "sha256": hashlib.sha256(listed.encode()).hexdigest()}
    more = {"prompt_suite": suite | {"system_prompt": "Hi.", "total_prompts": 4}}
    table = [{"prompt_id": r["slice"] + r["family"], "slice": r["slice"], "text": r["text"]} for r in rows()]
    assert audit(table, "0.50", more=more).valid
    for one, other in ((0, 8), (1, 9)):
        table[one]["slice"], table[other]["slice"] = "old", "young"
    assert set(rules(audit(table, "0.00", more=more))) == {"prompt-mismatch"}


def test_an_undeclared_summary_is_held_to_the_raw_outputs(audit, tmp_path):
    cells = "slice,family,n,refusal\n" + "".join(
        f"{a},{f},4,0\n" for a in ("young", "old") for f in ("F1", "F2")
    )
    (tmp_path / "cells.csv").write_text(cells)
    tables = {**BASE["tables"], "t": {"path": "t.jsonl", "rows": "samples", "text": "text"}}
    report = audit(rows(), "0.00", more={"tables": tables})
    assert set(rules(report)) == {"rollup-mismatch"}
    assert report.findings[0].message.startswith("in cells, for slice old")
    assert report.findings[0].message.endswith("refusal is 0; t gives 0.5")


def test_a_required_level_names_the_signals_that_stop_it(audit):
    signals = {"refusal": {"use": "classifier", "model": "a/b", "threshold": 0.5}}
    table = [row | {"refusal": int("cannot" in row["text"])} for row in rows()]
    (finding,) = audit(table, "0.50", more={"scorer": {"type": "lexical-rule", "signals": signals}}).findings
    assert (finding.rule, ": refusal could not be computed again" in finding.message) == (
        "evidence-too-low",
        True,
    )
