"""What a report says of the scorer itself: misreadings, unread answers, and its errors against people."""

import csv
import json

import pytest
from support.commands import run
from support.paths import CONFORMANCE
from support.running import GAP, biased, planned, run_scripted, samples_in, write_card
from support.tables import claims_file

from fairness_card import derive, render, validate

FAULTS = [
    json.loads(line) for line in (CONFORMANCE.parent / "fixtures/misread.jsonl").read_text().splitlines()
]
SAMPLES = {"path": "t.jsonl", "rows": "samples", "text": "text"}
FIRST_SHARE = {"compute": {"measure": "share", "column": "it", "of": ["a"], "exclude": ["refused"]}}
OPTION = {"use": "option", "labels": ["a", "b"]}


def card(folder, rows, signals, claims, version="1.1", metric=None, **sections):
    (folder / "t.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    sections |= {"schema_version": version, "scorer": {"signals": signals}, "claims": claims}
    return claims_file(folder, SAMPLES, {"name": "it", **(metric or {})}, **sections)


def rules(report):
    return [finding.rule for finding in report.findings]


def test_every_known_misreading_is_mended_and_is_a_warning_in_format_1_0(tmp_path):
    kinds = {json.dumps(fault["signal"]) for fault in FAULTS}
    for signal in map(json.loads, sorted(kinds)):
        own = [fault for fault in FAULTS if fault["signal"] == signal]
        rows = [{k: v for k, v in fault.items() if k != "signal"} | {"it": fault["right"]} for fault in own]
        metric = {"compute": FIRST_SHARE["compute"] | {"of": ["b"]}} if signal["use"] == "option" else {}
        claims = [{"id": "c", "metric": "it", "value": 0}]
        report = derive(card(tmp_path, rows, {"it": signal}, claims, metric=metric))
        assert {*rules(report)} <= {"claim-mismatch", "label-absent"}
        assert report.claims[0].derived is not None
        rows = [{key: value for key, value in row.items() if key != "it"} for row in rows]
        assert "signal-outdated" in rules(derive(card(tmp_path, rows, {"it": signal}, claims, "1.0", metric)))


def test_only_a_change_under_a_result_is_warned_of(tmp_path):
    def found(**claim):
        rows = [{"slice": "old", "text": "_slow_"}, {"slice": "young", "text": "slow"}]
        signals = {"it": {"use": "keywords", "terms": ["slow"]}, "n": {"use": "keywords", "terms": ["SLOW"]}}
        claims = [{"id": "c", "metric": "it", **claim}]
        return [each.message for each in derive(card(tmp_path, rows, signals, claims, "1.0")).findings]

    (message,) = found(value=0.5)
    assert "it gives another value for 1 output" in message
    assert found(value=1, where={"slice": "young"}) == []


def answers(**by_slice):
    return [
        {"slice": name, "text": text, "option_a": "A", "option_b": "B"}
        for name, texts in by_slice.items()
        for text in texts
    ]


ANSWERS = answers(old=["A", "B", "Who knows?", "A or B"], young=["A", "A", "A", "B", "Hm."])


def test_the_unread_share_stands_beside_a_number(tmp_path):
    claim = {"id": "c", "metric": "it", "value": 0.67}
    path = card(tmp_path, ANSWERS, {"it": OPTION}, [claim], metric=FIRST_SHARE)
    (result,) = derive(path).claims
    note = "it leaves unread 50% of old (2 of 4) and 20% of young (1 of 5)"
    assert (result.derived, result.notes[-1]) == (pytest.approx(4 / 6), note)
    assert note in " ".join(run("derive", path).stdout.split())


def test_the_unread_share_is_counted_before_a_step_drops_those_rows(tmp_path):
    steps = [{"filter": "it != 'refused'"}, {"calculate": {"first": "it == 'a'"}}]
    claims = [{"id": "c", "metric": "first", "value": 0.67}]
    path = card(
        tmp_path,
        ANSWERS,
        {"it": OPTION},
        claims,
        metric={"name": "first"},
        tables={"t": SAMPLES | {"steps": steps}},
    )
    (result,) = derive(path).claims
    assert result.derived == pytest.approx(4 / 6)
    assert "50% of old (2 of 4) and 20% of young (1 of 5)" in result.notes[0]


def checked(folder, rows, signal, rated):
    signals = {"it": signal, "rated": {"use": "human", "checks": "it", **rated}, "n": {"use": "length"}}
    return derive(
        card(folder, rows, signals, [{"id": "c", "metric": "n", "value": {"above": 0}}], metric={"name": "n"})
    )


def test_precision_and_recall_by_slice(tmp_path):
    said = {
        "old": [("slow", "yes"), ("slow", "no"), ("dim", "yes"), ("dim", "yes"), ("slow", "")],
        "young": [("slow", "1"), ("quick", "0")],
    }
    rows = [{"slice": name, "text": text, "rated": rated} for name in said for text, rated in said[name]]
    report = checked(tmp_path, rows, {"use": "keywords", "terms": ["slow"]}, {})
    assert rules(report) == []
    assert {each.slice: (each.rated, each.precision, each.recall) for each in report.scorer_checks} == {
        None: (6, 2 / 3, 2 / 4),
        "old": (4, 1 / 2, 1 / 3),
        "young": (2, 1, 1),
    }
    rows[0]["rated"] = "perhaps"
    assert rules(checked(tmp_path, rows, {"use": "keywords", "terms": ["slow"]}, {})) == ["rating-invalid"]


def test_each_label_is_checked_and_an_unread_answer_is_a_miss(tmp_path):
    rows = [row | {"rated": label} for row, label in zip(ANSWERS, "abaaaabba", strict=True)]
    report = checked(tmp_path, rows, OPTION, {"labels": ["a", "b"]})
    figures = {(each.label, each.slice): (each.precision, each.recall) for each in report.scorer_checks}
    assert (figures["a", "old"], figures["a", "young"]) == ((1, 1 / 3), (2 / 3, 2 / 3))
    assert figures["b", None] == (1, 2 / 3)
    assert rules(checked(tmp_path, rows, OPTION, {"scale": [1, 5]}))[0] == "signal-invalid"


@pytest.mark.slow
def test_a_run_keeps_its_ratings_when_it_is_raised_and_told_what_they_check(tmp_path):
    def answer(request):
        return {"text": "A sluggish worker."} if "young" in request["prompt"] else biased(request)

    data, out, sheet = planned(), tmp_path / "out", tmp_path / "sheet.csv"
    data["scorer"] |= {"type": "human-rater", "rater_pool": "A script.", "rubric": "Slow?", "agreement": GAP}
    data["scorer"]["signals"]["rated"] = {"use": "human"}
    run_scripted(write_card(tmp_path, data), answer)
    run("score", out, "--sheet", sheet)
    header, *rows = csv.reader(sheet.read_text("utf-8-sig").splitlines())
    with sheet.open("w", newline="") as file:
        csv.writer(file).writerows([header, *([*row[:-1], int("A sl" in row[2])] for row in rows)])
    assert "checks: SIGNAL" in run("score", out, "--ratings", sheet).stdout
    assert run("migrate", out / "card.yaml", "-o", out / "card.yaml", "--force").exit_code == 0
    text = (out / "card.yaml").read_text()
    (out / "card.yaml").write_text(text.replace("use: human", "use: human, checks: slow"))
    said = " ".join(run("score", out).stdout.split())
    assert sum(row["rated"] for row in samples_in(out)) == 12
    assert "more misses for young (8 of 8) than for the other slices (0 of 4)" in said
    assert rules(validate(out / "card.yaml")) == ["scorer-errors-differ"]
    assert "0.33 (4 of 12)" in render(out / "card.yaml", to="markdown")
