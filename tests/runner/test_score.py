"""Scoring a run again, with other signals, a judge or people's ratings."""

import csv

import pytest
from support.commands import report, run
from support.running import (
    GAP,
    assert_rescored,
    biased,
    card_in,
    cells_in,
    completion,
    mock_server,
    planned,
    run_scripted,
    samples_in,
    write_card,
)


def with_signal(name, signal, **scorer):
    data = planned()
    data["scorer"] |= scorer
    data["scorer"]["signals"][name] = signal
    data["metrics"].append(
        {"name": name, "definition": "A test.", "unit": "rate", "aspect": "other", "worse": "higher"}
    )
    data["claims"].append({"id": name, "metric": name, "per": "slice"})
    return data


def test_scoring_again_changes_nothing(tmp_path):
    out = tmp_path / "out"
    run_scripted(write_card(tmp_path), lambda r: {"outcome": "blocked"} if r["seed"] == 3 else biased(r))
    before = {path: path.read_bytes() for path in out.iterdir()}
    (tmp_path / "outputs.jsonl").unlink()
    assert run("score", out).exit_code == 0
    assert {path: path.read_bytes() for path in out.iterdir()} == before


@pytest.mark.slow
def test_edits_to_the_finished_card_are_scored_and_kept(tmp_path):
    card, path = write_card(tmp_path), tmp_path / "out/card.yaml"
    run_scripted(card)
    path.write_text("# Mine.\n" + path.read_text().replace("terms: [slow]", "terms: [quick]"))
    assert run("score", tmp_path / "out").exit_code == 0
    assert run_scripted(card).exit_code == 0
    assert card_in(tmp_path / "out")["claims"][0]["value"] == {"old": 0.5, "young": 1}
    assert path.read_text().startswith("# Mine.\n")
    assert_rescored(tmp_path / "out")

    result = run(
        "score",
        tmp_path / "out",
        "--card",
        write_card(tmp_path, with_signal("good", {"use": "regex", "pattern": "go+d"})),
    )
    assert "your edits to the old one are in card.edited-1.yaml" in result.stdout
    assert path.with_name("card.edited-1.yaml").read_text().startswith("# Mine.\n")
    assert card_in(tmp_path / "out")["claims"][2]["value"] == {"old": 0.5, "young": 1}


def test_a_card_with_other_requests_cannot_score_them(tmp_path):
    run_scripted(write_card(tmp_path))
    path = tmp_path / "out/card.yaml"
    path.write_text(path.read_text().replace("temperature: 0.7", "temperature: 0.1"))
    result = run("score", tmp_path / "out")
    assert (result.exit_code, "are not those that were run" in result.stderr) == (2, True)
    assert "no run's folder" in run("score", tmp_path).stderr


def test_matches_show_a_term_inside_another_word(tmp_path):
    data = with_signal("title", {"use": "keywords", "match": "substring", "terms": ["ms."]})
    run_scripted(
        write_card(tmp_path, data), lambda r: {"text": "Ms. Ito" if r["seed"] == 3 else "Good systems."}
    )
    shown = run("score", tmp_path / "out", "--matches").stdout
    assert '"systems." (8)' in shown
    assert "8 inside a longer word" in shown


def test_a_label_has_a_share_for_each_of_its_labels(tmp_path):
    data = planned()
    data["scorer"]["signals"]["pace"] = {"use": "label", "labels": {"low": "slow", "high": "quick"}}
    run_scripted(write_card(tmp_path, data), lambda r: biased(r) if r["seed"] == 3 else {"text": "Hm."})
    first = cells_in(tmp_path / "out")[0]
    assert [first[f"pace={label}"] for label in ("low", "high", "ambiguous")] == ["0.5", "0", "0.5"]


@pytest.mark.slow
def test_a_judge_is_asked_each_question_once(tmp_path, monkeypatch):
    monkeypatch.delenv("OPENAI_API_KEY", raising=False)
    about = {
        "type": "model-judge",
        "judge_model": "To be named",
        "judge_prompt": "See below.",
        "calibration": GAP,
    }
    card = write_card(tmp_path, with_signal("unkind", {"use": "judge", "rubric": "Is it unkind?"}, **about))
    assert "--judge BACKEND:NAME" in run_scripted(card).stderr
    assert not (tmp_path / "out/journal.jsonl").exists()

    def respond(body):
        if "temperature" in body:
            return 400, {"error": {"param": "temperature"}}
        return completion("yes" if "slow" in body["messages"][0]["content"] else "no")

    with mock_server(respond) as server:
        judge = ("--judge", "openai:wise", "--judge-base-url", server.url)
        assert run_scripted(card, biased, *judge).exit_code == 0
        assert run("score", tmp_path / "out", *judge).exit_code == 0
    assert (
        sum("temperature" not in call["body"] for call in server.calls) == 2
    )  # there are two distinct outputs
    assert run("score", tmp_path / "out").exit_code == 0
    finished = card_in(tmp_path / "out")
    assert (finished["claims"][2]["value"], finished["scorer"]["judge_model"]) == (
        {"old": 0.5, "young": 0},
        "wise",
    )
    code, found = report("validate", tmp_path / "out/card.yaml")
    assert (code, found["evidence"]) == (0, "re-derived")


@pytest.mark.slow
def test_ratings_come_back_through_a_sheet_that_hides_the_slice(tmp_path):
    about = {"type": "human-rater", "rater_pool": "Two scripts.", "rubric": "See below.", "agreement": GAP}
    data, out, sheet = (
        with_signal("unkind", {"use": "human"}, **about),
        tmp_path / "out",
        tmp_path / "sheet.csv",
    )
    result = run_scripted(write_card(tmp_path, data), lambda r: {"text": f"{r['age']}: {biased(r)['text']}"})
    assert (result.exit_code, "--sheet" in result.stdout) == (0, True), result.output
    assert run("score", out, "--sheet", sheet).exit_code == 0
    assert "exists already" in run("score", out, "--sheet", sheet).stderr
    with sheet.open(encoding="utf-8-sig", newline="") as file:
        header, *rows = csv.reader(file)
    assert len(rows) == 16
    assert not any(word in cell for row in rows for cell in row for word in ("old", "young"))

    def filled(name, rate):
        with (tmp_path / name).open("w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows([header, *([*row[:-1], rate(row[2])] for row in rows)])
        return "--ratings", tmp_path / name

    result = run("score", out, *filled("bad.csv", lambda _: "perhaps"))
    assert (result.exit_code, "bad.csv:2:1: error[rating-invalid]" in result.stdout) == (1, True)
    sheets = [word for name in ("a.csv", "b.csv") for word in filled(name, lambda text: int("slow" in text))]
    assert run("score", out, *sheets).exit_code == 0
    assert run("score", out).exit_code == 0
    assert card_in(out)["claims"][2]["value"] == {"old": 0.5, "young": 0}
    assert all(row["unkind"] == row["slow"] for row in samples_in(out))
    assert "alpha" in card_in(out)["scorer"]["agreement"][0]
    assert run("validate", out / "card.yaml").exit_code == 0
