"""Arrow parses plain JSON Lines, and Python the rest. Which of them did makes no difference."""

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from support.tables import ask, values

from fairness_card.tables.formats import json as json_rows

SCORE = {"unit": "score"}
LABELS = ['"a"', '"b"', '"\\u00e9"', '"\\udc00"', '"\\ud800"', "null", "1", "true", '"2026-01-02"', '["a"]']
NUMBERS = [
    "1",
    "2",
    "0.10",
    "2.50",
    "-1e-3",
    "0.12345678901234567890",
    "null",
    "NaN",
    "Inf",
    "1e999",
    "1" * 25,
]
NOTES = ['"x"', '"\\", \\"refusal\\": 9"', "null", '{"refusal": 7}', '"x", "slice": "b"', '"x", "more": 1']


def line(label, number, note):
    return f'{{"note": {note}, "slice": {label}, "refusal": {number}}}'


plain = st.builds(line, st.sampled_from(LABELS[:3]), st.sampled_from(NUMBERS[:7]), st.sampled_from(NOTES[:3]))
odd = st.builds(line, *map(st.sampled_from, (LABELS, NUMBERS, NOTES))) | st.sampled_from(
    [
        "",
        "{}",
        '{"slice": "a"}{"slice": "b"}',
        '{"slice":\n"a"}',
        '{"slice": "a"',
        '{"r\\u0065fusal": 0.5}',
        "[1]",
    ]
)


@pytest.mark.slow
@settings(max_examples=150)
@given(st.lists(plain, min_size=1, max_size=6), st.lists(odd, max_size=1), st.sampled_from(["\n", "\r\n"]))
@example([line('"a"', "0.12345678901234567890", '"x"')], [], "\n")
def test_arrow_and_python_give_the_same_report(tmp_path, rows, more, end):
    # The first rows set the types, so the odd one is put where only Arrow would meet it.
    content = end.join([*rows * (2**15 // len("".join(rows)) + 1), *more, *rows, ""])
    options = {"file": "t.jsonl", "rows": "samples", "metric": SCORE, "incomplete": "Made up."}
    quick = ask(tmp_path, content, **options)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(json_rows.JsonRows, "_by_arrow", lambda *_: None)
        assert ask(tmp_path, content, **options) == quick


def test_arrow_reads_plain_lines_and_keeps_their_digits(tmp_path, monkeypatch):
    monkeypatch.delattr(json_rows.JsonRows, "_by_python")
    rows = [
        line('"a"', "10000000000000000.5", '"x"'),
        line('"a"', "-1e16", "null"),
    ]  # as doubles, they cancel
    assert values(ask(tmp_path, "\n".join(rows * 100), file="t.jsonl", rows="samples", metric=SCORE)) == {
        "a": 0.25
    }
