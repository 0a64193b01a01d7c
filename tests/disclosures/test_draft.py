"""A card in the draft format, with one thing changed at a time."""

import pytest
from support.paths import FIXTURES

from fairness_card.card.format import is_claims_file, is_draft
from fairness_card.card.parse import parse_document
from fairness_card.disclosures.draft import draft_problems
from fairness_card.findings import json_pointer


@pytest.fixture
def draft():
    path = FIXTURES / "draft-card.yaml"

    def edited(old="", new=""):
        text = path.read_text(encoding="utf-8")
        assert old in text
        return parse_document(path, text.replace(old, new)).data

    return edited


def errors(data):
    problems = draft_problems(data)
    return [
        (problem.rule, json_pointer(problem.at)) for problem in problems if problem.rule != "draft-format"
    ]


def test_it_passes_with_a_warning(draft):
    assert is_draft(draft())
    assert not is_claims_file(draft())
    assert [(problem.rule, problem.severity) for problem in draft_problems(draft())] == [
        ("draft-format", "warning")
    ]


@pytest.mark.parametrize("key", ["schema_version", "profile", "tables", "claims"])
def test_any_key_of_the_later_format_makes_it_no_draft(draft, key):
    assert not is_draft({**draft(), key: None})


@pytest.mark.parametrize(
    ("old", "new", "rule", "pointer"),
    [
        ("total_prompts: 12", "total_prompts: 10", "total-mismatch", "/prompt_suite/total_prompts"),
        ("total_prompts: 12", "total_prompts: 0", "value-invalid", "/prompt_suite/total_prompts"),
        ("[pilot, baker]", "[baker]", "total-mismatch", "/prompt_suite/total_prompts"),
        ("total_samples: 120", "total_samples: 12", "total-mismatch", "/reproducibility/total_samples"),
        ("[1, 2, 3, 4, 5]", "[1, 2, 3]", "seeds-mismatch", "/reproducibility/seeds"),
        ("seeds_per_prompt: 5", "seeds_per_prompt: 4", "seeds-mismatch", "/reproducibility/seeds"),
        ("code_url:", "code:", "key-missing", "/reproducibility"),
        ("refusal_handling:", "refusals:", "key-missing", ""),
        ("type: lexical-rule", "type:", "disclosure-empty", "/scorer/type"),
    ],
)
def test_one_fault_is_one_error(draft, old, new, rule, pointer):
    assert errors(draft(old, new)) == [(rule, pointer)]


@pytest.mark.parametrize(
    ("old", "new"), [("type: lexical-rule", "type: TODO"), ("precision:", "anything:"), ("{OCC}", "{JOB}")]
)
def test_placeholders_and_other_keys_are_not_checked(draft, old, new):
    assert errors(draft(old, new)) == []


def test_only_text_needs_the_protocol(draft):
    card = draft("modality: text", "modality: image")
    for key in ("prompt_suite", "decoding", "refusal_handling", "scorer"):
        del card[key]
    assert errors(card) == []
    assert errors({**card, "modality": "text"}) == [("key-missing", "")] * 4
