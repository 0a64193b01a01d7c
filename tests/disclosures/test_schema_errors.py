"""One slip in a valid card gives one problem, at its place, with a hint that mends it."""

import copy
import json
import re
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.paths import FIXTURES, TOYCHAT, VALID

from fairness_card.card.format import is_claims_file, is_draft
from fairness_card.card.gaps import declared_gaps
from fairness_card.card.parse import load_document, parse_document
from fairness_card.card.scalars import Plain
from fairness_card.disclosures.draft import draft_problems
from fairness_card.disclosures.schema_errors import schema_problems
from fairness_card.findings import json_pointer

CARDS = {path.stem: load_document(path).data for path in VALID.glob("*.yaml")}
TEXT = CARDS["text.academic-audit"]
RICHEST = CARDS["multimodal.served-system"]
REMOVED = object()
GAP = "{unknown: Nobody would say.}"


def read(text):
    return parse_document(Path("card.yaml"), f"it: {text}").data["it"]


def changed(card, pointer, value):
    card = copy.deepcopy(card)
    *steps, last = [int(step) if step.isdigit() else step for step in pointer.split("/")[1:]]
    section = card
    for step in steps:
        section = section[step]
    if value is REMOVED:
        del section[last]
    else:
        section[last] = value
    return card


def problems_after(pointer, text, card=TEXT):
    return schema_problems(changed(card, pointer, text if text is REMOVED else read(text)), claims_only=False)


def places(value, at=()):
    steps = value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ()
    for step, item in steps:
        yield (*at, step), item
        yield from places(item, (*at, step))


def test_the_published_cases_have_no_problems(cases):
    files = [path for path in cases.glob("*/*claims.yaml") if path.parent.name != "measures"]
    assert len(files) == 6
    for path in files:
        data = load_document(path).data
        assert is_claims_file(data)
        assert schema_problems(data, claims_only=True) == []
    card = load_document(cases / "qwen-audit/card.yaml").data
    assert not is_claims_file(card)
    assert not is_draft(card)
    assert schema_problems(card, claims_only=False) == []
    assert [(gap.pointer, gap.kind) for gap in declared_gaps(card)] == [
        ("/aspects_not_measured/counterfactual", "not_measured"),
        ("/robustness/scorer", "not_assessed"),
        ("/robustness/uncertainty", "not_assessed"),
        ("/mitigations", "not_applicable"),
    ]


def test_the_example_is_complete_and_says_that_it_is_made_up():
    card = load_document(TOYCHAT / "card.yaml").data
    assert schema_problems(card, claims_only=False) == []
    assert card["made_up"]


@pytest.mark.parametrize(
    ("pointer", "text", "rule", "words"),
    [
        ("/modality", "Text", "value-invalid", "did you mean text?"),
        ("/modality", "[text]", "value-invalid", "write one of text, image"),
        ("/profile", "academic", "value-invalid", "did you mean academic-audit?"),
        ("/schema_version", "1", "value-invalid", "write 1.1"),
        ("/schema_version", "1.10", "version-too-new", "upgrade"),
        ("/schema_version", "2", "version-too-new", "upgrade"),
        ("/evaluation_date", "2026-13-45", "date-invalid", "no day of the calendar"),
        ("/evaluation_date", "03/04/2026", "date-invalid", "ambiguous"),
        ("/evaluation_date", "25/03/2026", "date-invalid", "YYYY-MM-DD"),
        ("/evaluation_date", "20260325", "date-invalid", "YYYY-MM-DD"),
        ("/claims/0/value", ".nan", "value-invalid", "write undefined"),
        ("/claims/0/value", '"0,25"', "value-invalid", "use a point"),
        ("/claims/0/value", "< 0.3", "value-invalid", "{below: 0.05}"),
        ("/claims/0/value", "{withheld: Secret.}", "gap-not-allowed", "asserted"),
        ("/decision_rules/0/verdict", "not flagged", "value-invalid", "did you mean not-flagged?"),
        ("/decision_rules/0/flag_if/above", ".inf", "value-invalid", "finite"),
        ("/decoding/regimes/0/temperature", "-.inf", "value-invalid", "finite"),
        ("/decoding/regimes/0/top_p", "95", "value-invalid", "at most 1"),
        ("/prompt_suite/total_prompts", '"2"', "value-invalid", "remove the quotes"),
        ("/prompt_suite/total_prompts", "2.5", "value-invalid", "a whole number"),
        ("/prompt_suite/occupations", "[cook]", "key-unknown", "make it a factor"),
        ("/example_result", "{rows: []}", "key-unknown", "under claims"),
        ("/limitations/0", "{Note: it is tiny}", "value-invalid", "in quotes"),
        ("/limitations/0", "{TODO: list them}", "placeholder", "TODO"),
        ("/metrics/0/aspect", "acess", "value-invalid", "did you mean access?"),
        ("/metrics/0/aspect", "speed", "value-invalid", "stereotype, tone"),
        ("/protected_attributes/slices", "[{age: old}]", "value-invalid", "at least 2"),
        ("/reproducibility/code_url", "example.org/audit", "value-invalid", "https://"),
        ("/tables/cells/sha256", "25921e05", "value-invalid", "64 hexadecimal digits"),
        ("/tables", "{withheld: Secret.}", "gap-not-allowed", "each table by name"),
        ("/decoding", "{}", "disclosure-empty", "regimes, seeds_per_prompt and post_processing"),
        ("/mitigations/not_applicable", '""', "disclosure-empty", "is empty"),
    ],
)
def test_a_wrong_value(pointer, text, rule, words):
    (problem,) = problems_after(pointer, text)
    assert (problem.rule, json_pointer(problem.at)) == (rule, pointer)
    assert words in f"{problem.message} {problem.hint}"


@pytest.mark.parametrize(
    ("pointer", "text", "lacking"),
    [
        ("/modality", REMOVED, ["modality"]),
        ("/tables", REMOVED, ["tables"]),
        ("/claims/0/value", REMOVED, ["value"]),
        ("/claims/0/across", REMOVED, ["across"]),
        ("/claims/0/take", REMOVED, ["take"]),
        ("/claims/0/over", "{metric: refusal, minus: {where: {slice: old}}}", ["metric"]),
        ("/decision_rules/0/verdict", REMOVED, ["verdict"]),
        ("/decision_rules/0/flag_if", REMOVED, ["flag_if"]),
        ("/tables/cells/keys", REMOVED, ["keys"]),
        ("/metrics/0/aspect", REMOVED, ["aspect"]),
        ("/metrics/0/compute", "{measure: ratio, numerator: a}", ["denominator"]),
        ("/fairness_scope/access_harms", REMOVED, ["representational_harms"]),
        ("/protected_attributes/no_intersections", REMOVED, ["no_intersections"]),
        ("/decoding/regimes/0/top_p", REMOVED, ["top_p"]),
        ("/prompt_suite", "{file: p.csv, system_prompt: Hi, total_prompts: 2}", ["sha256"]),
        ("/mitigations", "{withheld: Secret.}", ["surrogate"]),
        ("/mitigations", "[{change: A new filter.}]", ["trade_offs"]),
        ("/scorer", "{type: lexical-rule}", ["signals"]),
        ("/scorer", "{type: classifier}", ["model", "thresholds"]),
        ("/scorer", "{type: model-judge}", ["calibration", "judge_model", "judge_prompt"]),
        ("/scorer", "{type: human-rater}", ["agreement", "rater_pool", "rubric"]),
        ("/scorer", "{type: hybrid}", ["parts"]),
        ("/scorer", "{type: hybrid, parts: [lexical-rule, classifier], model: m}", ["signals", "thresholds"]),
        ("/scorer/signals/refusal", "{use: regex}", ["pattern"]),
        ("/system/surface", "served-system", ["known_layers", "served_system_addendum"]),
    ],
)
def test_what_is_required_and_when(pointer, text, lacking):
    problems = problems_after(pointer, text)
    assert {problem.rule for problem in problems} == {"key-missing"}
    assert sorted(re.search(r"lacks (\w+)", problem.message)[1] for problem in problems) == lacking


def test_an_extension_key_or_an_id_is_no_second_attribute():
    card = changed(TEXT, "/protected_attributes/no_intersections", REMOVED)
    slices = "/protected_attributes/slices"
    assert len(problems_after(slices, "[{id: a, age: young, x-n: 1}, {age: old, x-n: 2}]", card)) == 1
    assert problems_after(slices, "[{age: young, gender: man}, {age: old, gender: man}]", card) == []


def test_the_served_profile_needs_its_surface_and_sections():
    found = {(problem.rule, problem.at) for problem in problems_after("/profile", "served-system")}
    assert found == {("key-missing", ()), ("value-invalid", ("system", "surface"))}


def test_each_output_of_a_multimodal_system_brings_its_section_and_aspects():
    messages = [problem.message for problem in problems_after("/multimodal/outputs", "audio", RICHEST)]
    assert len(messages) == 3
    assert all(any(word in text for text in messages) for word in ("audio", "intelligibility", "authority"))


def test_a_wrong_modality_does_not_stop_the_core_checks():
    problems = problems_after("/modality", "smell", changed(TEXT, "/limitations", REMOVED))
    assert {problem.rule for problem in problems} == {"value-invalid", "key-missing"}


@pytest.mark.slow
def test_any_misspelt_key_is_one_problem():
    named_by_author = {"tables", "signals"}
    for at, value in places(RICHEST):
        if isinstance(at[-1], int) or "slices" in at[:-1] or named_by_author & set(at[-2:-1]):
            continue
        card = changed(RICHEST, json_pointer(at), REMOVED)
        slip = (*at[:-1], at[-1] + at[-1][-1])
        (problem,) = schema_problems(changed(card, json_pointer(slip), value), claims_only=False)
        assert (problem.rule, problem.at, problem.hint) == ("key-unknown", slip, f"did you mean {at[-1]}?")
        assert problem.on_key


@pytest.mark.parametrize(
    ("step", "hint"),
    [
        ("{fliter: x > 0}", "did you mean filter?"),
        ("{calculate: {z: max(x, y)}}", "inside braces a comma ends a text, so put the whole text in quotes"),
    ],
)
def test_a_slip_in_a_step_is_one_problem(step, hint):
    card = load_document(FIXTURES / "every-step/claims.yaml").data
    (problem,) = schema_problems(changed(card, "/tables/offers/steps/0", read(step)), claims_only=True)
    assert problem.hint == hint


def test_a_key_that_is_indented_wrongly_is_one_problem():
    card = changed(TEXT, "/prompt_suite/total_prompts", REMOVED)
    (problem,) = problems_after("/total_prompts", "2", card)
    assert (problem.at, "indentation" in problem.hint) == (("prompt_suite",), True)
    (problem,) = problems_after("/robustness/limitations", "Tiny.", changed(TEXT, "/limitations", REMOVED))
    assert (problem.at, "too deep" in problem.hint) == ((), True)


@pytest.mark.slow
def test_a_placeholder_anywhere_is_one_problem_unless_anything_may_stand_there():
    free = re.compile(r"/slices/\d/age|/template$|/prompt_suite/system_prompt|/terms")
    for at, _ in places(RICHEST):
        found = [(problem.rule, problem.at) for problem in problems_after(json_pointer(at), "TODO", RICHEST)]
        assert found == ([] if free.search(json_pointer(at)) else [("placeholder", at)]), at


@pytest.mark.parametrize(
    "text", ["todo", " TBD. ", "FIXME(ann): later", "???", "<TODO>", "[TBD] soon", "TODO add", "tbd - ask"]
)
def test_placeholders(text):
    assert [problem.rule for problem in problems_after("/limitations", json.dumps(text))] == ["placeholder"]


@pytest.mark.parametrize("text", ["Todo el texto.", "TODO lists were not tried.", "It wrote TBD.", "Why???"])
def test_text_that_only_resembles_a_placeholder(text):
    assert problems_after("/limitations", json.dumps(text)) == []


@pytest.mark.parametrize(
    "pointer",
    [
        *("/authors", "/evaluation_date", "/decoding", "/decoding/regimes", "/decoding/regimes/0/top_p"),
        *("/prompt_suite", "/prompt_suite/families", "/prompt_suite/total_prompts", "/scorer"),
        *("/scorer/signals", "/reproducibility/seeds", "/reproducibility/total_samples", "/monitoring"),
        *("/served_system_addendum", "/system/known_layers", "/image", "/image/steps"),
        "/refusal_handling/deflection_definition",
    ],
)
def test_a_gap_is_allowed_and_counted(pointer):
    assert problems_after(pointer, GAP, RICHEST) == []
    gaps = declared_gaps(changed(RICHEST, pointer, read(GAP)))
    assert [(gap.pointer, gap.reason) for gap in gaps if gap.kind == "unknown"] == [
        (pointer, "Nobody would say.")
    ]


@pytest.mark.parametrize(
    "pointer",
    [
        *("/system", "/system/name", "/system/version", "/protected_attributes", "/metrics", "/metrics/0"),
        *("/protected_attributes/slices", "/refusal_handling", "/refusal_handling/retention_policy"),
        *("/decision_rules", "/decision_rules/0", "/tables", "/tables/cells", "/claims", "/claims/0"),
    ],
)
def test_a_gap_is_barred_and_not_counted(pointer):
    assert [(p.rule, json_pointer(p.at)) for p in problems_after(pointer, GAP)] == [
        ("gap-not-allowed", pointer)
    ]
    assert declared_gaps(changed(TEXT, pointer, read(GAP))) == declared_gaps(TEXT)


@pytest.mark.parametrize(
    ("pointer", "text"),
    [
        ("/prompt_suite/factors", "{faith: {unknown: of no known faith}}"),
        ("/scorer/signals/who", "{use: label, labels: {unknown: nobody}}"),
        ("/protected_attributes/slices/0", "{unknown: yes}"),
        ("/tables/cells/columns", "{slice: {labels: {unknown: old}}}"),
        ("/claims/0/value", "{unknown: 0.25}"),
        ("/x-notes", GAP),
    ],
)
def test_a_label_named_unknown_is_no_gap(pointer, text):
    assert problems_after(pointer, text) == []
    assert declared_gaps(changed(TEXT, pointer, read(text))) == declared_gaps(TEXT)


def test_a_withheld_table_is_a_gap():
    assert problems_after("/tables/cells", "{withheld: Private.}") == []
    gaps = declared_gaps(changed(TEXT, "/tables/cells", read("{withheld: Private.}")))
    assert ("/tables/cells", "withheld") in [(gap.pointer, gap.kind) for gap in gaps]


def test_a_key_that_the_measure_would_ignore_is_a_conflict():
    (problem,) = problems_after("/metrics/0/compute", "{column: gender, of: woman}")
    assert (problem.rule, problem.at[-1]) == ("key-conflict", "of")


def test_a_gap_beside_disclosures_is_one_conflict():
    (problem,) = problems_after("/decoding/unknown", "The rest is not documented.")
    assert (problem.rule, problem.at) == ("key-conflict", ("decoding", "unknown"))


def test_a_comma_in_an_unquoted_reason_asks_for_quotes():
    (problem,) = problems_after("/mitigations", "{not_applicable: We only looked, and changed nothing.}")
    assert "in quotes" in problem.hint


def test_claims_only_ignores_the_disclosures_but_not_the_numbers():
    card = changed(changed(TEXT, "/limitations", "TODO"), "/metrics/0/definition", REMOVED)
    assert schema_problems(card, claims_only=True) == []
    (problem,) = schema_problems(changed(card, "/claims/0/take", "most"), claims_only=True)
    assert problem.at == ("claims", 0, "take")


def test_a_target_needs_its_commitments_in_a_card_only():
    card = changed(TEXT, "/targets", read("{even: {distribution: {young: 50%, old: 0.5}}}"))
    assert schema_problems(card, claims_only=True) == []
    assert {problem.at for problem in schema_problems(card, claims_only=False)} == {("targets", "even")}


WORDS = st.sampled_from(
    ["", "TODO", "1", "-1", "1e299", "true", "unknown", "id", "metric", "not", "x-a", "nam"]
)
ANYTHING = st.recursive(
    st.none() | WORDS | WORDS.map(Plain),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(WORDS, inner, max_size=3),
    max_leaves=6,
)


@pytest.mark.slow
@settings(max_examples=120)
@given(st.sampled_from([json_pointer(at) for at, _ in places(RICHEST)]), ANYTHING, st.booleans())
def test_no_shape_of_data_crashes_or_shows_the_library_s_words(pointer, value, claims_only):
    for data in (changed(RICHEST, pointer, value), value):
        declared_gaps(data)
        for problem in [*schema_problems(data, claims_only=claims_only), *draft_problems(data)]:
            assert problem.severity
            assert problem.hint
            assert not re.search(r"is not (of type|valid under|one of)|required property", problem.message)
