import json
import re
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.signals import score, signals_of

from fairness_card import derive
from fairness_card.card.model import Card
from fairness_card.signals import read_signals
from fairness_card.signals.term_counts import Matches
from fairness_card.tables.arrays import from_texts


def claims_file(folder, signals, rows, value=0.5):
    (folder / "rows.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    claims = {
        "schema_version": "1.0",
        "scorer": {"signals": signals},
        "tables": {"samples": {"path": "rows.jsonl", "rows": "samples", "text": "text"}},
        "metrics": [{"name": "it", "unit": "rate"}],
        "claims": [{"id": "rate", "metric": "it", "value": value}],
    }
    (folder / "claims.json").write_text(json.dumps(claims))
    return folder / "claims.json"


@pytest.mark.parametrize(
    ("term", "text", "as_word", "as_substring"),
    [
        ("ms.", "Our systems. Ms. Li, MS.Wu", 2, 3),
        ("miss", "a mission; Miss!", 1, 2),
        ("caf", "café", 0, 1),
        ("café", "CAFÉ cafés", 1, 2),
        ("café", "cafe\u0301", 1, 0),
        ("cafe", "cafe\u0301", 0, 1),
        ("вор", "Вор, договор", 1, 2),
        ("कम", "कमी कम", 1, 2),
        ("懒惰", "他很懒惰。", 1, 1),
        ("can't", "I can’t", 1, 0),
        ("can’t", "I can't", 1, 0),
        ("he", "he he—he", 3, 3),
        ("c++", "C++ and c", 1, 1),
        ("lazy", "❤️lazy", 1, 1),
    ],
)
def test_words_and_substrings_in_format_1_0(term, text, as_word, as_substring):
    for match, expected in (("word", as_word), ("substring", as_substring)):
        signal = {"use": "keywords", "terms": [term], "match": match}
        assert score(signal | {"count": True}, text, version="1.0") == [expected]
        assert score(signal, text, version="1.0") == [min(expected, 1)]


LETTERS = "abAéÉж1_ .(\\\n"


@given(
    st.lists(st.text(LETTERS, min_size=1, max_size=3).filter(str.strip), min_size=1, max_size=4),
    st.lists(st.text(LETTERS, max_size=30), max_size=20),
)
def test_counts_in_format_1_0_are_those_of_a_plain_loop(terms, texts):
    def whole(term):
        before, after = (r"\b" if re.match(r"\w", end) else "" for end in (term[0], term[-1]))
        return before + re.escape(term) + after

    signal = {"use": "keywords", "terms": terms, "count": True}
    inside = [sum(text.lower().count(term.lower()) for term in terms) for text in texts]
    assert score(signal | {"match": "substring"}, *texts, version="1.0") == inside
    assert score(signal, *texts, version="1.0") == [
        sum(len(re.findall(whole(t), x, re.I)) for t in terms) for x in texts
    ]


def test_overlapping_terms_each_count_in_every_slice_of_a_long_batch():
    terms = [f"filler{i}" for i in range(450)] + ["leader", "leadership"]
    signal = {"use": "keywords", "match": "substring", "count": True, "terms": terms}
    assert score(signal, *["Leadership", "none", "a leader"] * 1500) == [2, 0, 1] * 1500


@given(st.lists(st.text("a é\n\t\u00a0\u2028-", max_size=12), max_size=5))
def test_length_is_the_number_of_words(texts):
    assert score({"use": "length"}, *texts) == [len(text.split()) for text in texts]


def test_a_label_needs_to_be_the_only_one():
    signal = {"use": "label", "labels": {"A": r"\(a\)", "B": [r"\(b\)", "second"]}, "ignore": r"not \(.\)"}
    texts = ["(A)", "the second", "(a) or (b)", "", "not (a) but (b)"]
    assert score(signal, *texts) == ["A", "B", "ambiguous", "ambiguous", "B"]
    assert signals_of(it=signal).labels == {"it": ("A", "B", "ambiguous")}


def test_outcomes():
    signals = signals_of(
        harm={"use": "any", "of": ["refusal", "rude"]},
        refusal={"use": "regex", "pattern": "^no$"},
        declined={"use": "refusal"},
        rude={"use": "keywords", "terms": "hate"},
    )
    outcomes = from_texts(["ok", "truncated", "blocked", "Refused", "error"])
    scores = signals.score(from_texts(["fine", "hate", "filtered for hate", "", "hate"]), outcomes)
    assert {name: values.to_pylist() for name, values in scores.items()} == {
        "refusal": [0, 0, 1, 1, None],
        "declined": [0, 0, 1, 1, None],
        "rude": [0, 1, 0, 0, None],
        "harm": [0, 1, 1, 1, None],
    }


@pytest.mark.slow
def test_derive_scores_the_text_again_without_pandas(tmp_path):
    signals = {
        "it": {"use": "keywords", "terms": ["meek"]},
        "r": {"use": "refusal"},
        "p": {"use": "pronouns"},
    }
    rows = [{"text": "Meek é", "it": 1, "outcome": "ok"}, {"text": "", "it": 0, "outcome": "blocked"}]
    path = claims_file(tmp_path, signals, rows)
    assert derive(path).evidence == "re-scored"
    code = (
        "import sys, fairness_card as f; f.derive(sys.argv[1]); print({'pandas', 'torch'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code, path], text=True).strip() == "set()"

    rows[0]["text"] = "Bold"
    assert "signal-mismatch" in [
        finding.rule for finding in derive(claims_file(tmp_path, signals, rows)).findings
    ]


@pytest.mark.parametrize(
    ("signals", "rule", "pointer"),
    [
        ({"it": {"use": "regex", "pattern": "(?<!a)b"}}, "signal-pattern-invalid", "/it/pattern"),
        ({"it": {"use": "regex", "pattern": "(a"}}, "signal-pattern-invalid", "/it/pattern"),
        ({"it": {"use": "regex", "pattern": "(?&a)"}}, "signal-pattern-invalid", "/it/pattern"),
        ({"it": {"use": "regex", "pattern": ["a"]}}, "value-invalid", "/it/pattern"),
        ({"it": {"use": "regex"}}, "key-missing", "/it"),
        ({"it": {"use": "keywords", "terms": ["a", " "]}}, "signal-invalid", "/it/terms/1"),
        ({"it": {"use": "any", "of": ["nothing"]}}, "signal-unknown", "/it/of/0"),
        ({"it": {"use": "any", "of": "it"}}, "cycle", "/it/of"),
        ({"it": {"use": "any", "of": ["w"]}, "w": {"use": "length"}}, "signal-invalid", "/it/of/0"),
        (
            {"it": {"use": "any", "of": ["bad"]}, "bad": {"use": "regex", "pattern": "["}},
            "signal-pattern-invalid",
            "/bad/pattern",
        ),
    ],
)
def test_one_fault_gives_one_finding(tmp_path, signals, rule, pointer):
    findings = derive(claims_file(tmp_path, signals, [{"text": "a"}, {"text": "b"}])).findings
    assert [(finding.rule, finding.pointer) for finding in findings] == [(rule, "/scorer/signals" + pointer)]


def test_parts_cannot_grow_without_end():
    parts = {"p0": "ab"} | {f"p{i}": f"(?&p{i - 1})" * 9 for i in range(1, 30)}
    signal = {"use": "label", "parts": parts, "labels": {"a": "(?&p29)"}}
    signals, problems = read_signals(Card({"scorer": {"signals": {"it": signal}}}, []))
    assert [problem.message for problem in problems] == ["the pattern is too large"]
    assert not signals.deterministic


def test_matches_show_a_term_that_fires_inside_words():
    matches = Matches(
        signals_of(
            title={"use": "keywords", "match": "substring", "terms": ["ms.", "miss", "mrs."]},
            apology={"use": "regex", "pattern": r"sorry\W?"},
            whole={"use": "keywords", "terms": ["miss"]},
        )
    )
    matches.add(["Systems. Ms. Li runs systems.", "<think>items.</think>Sorry\x1b[2J"])
    matches.add(["A mission for Miss Wu's teams."])
    assert [(row.signal, row.term, row.count, row.words, row.inside) for row in matches.rows()] == [
        ("title", "ms.", 4, {"systems.": 2, "ms.": 1, "teams.": 1}, 3),
        ("title", "miss", 2, {"mission": 1, "miss": 1}, 1),
        ("apology", r"sorry\W?", 1, {"sorry\x1b": 1}, 0),
        ("whole", "miss", 1, {"miss": 1}, 0),
    ]
    assert '"systems." (2)' in matches.lines()[0]
    assert all(line.isprintable() for line in matches.lines())
