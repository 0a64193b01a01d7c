"""Each modality from `run` to a card that validates. test_media_models.py does it with real models."""

import csv
import hashlib
import json
import re
import shlex
import shutil
import sys

import pytest
from support.commands import report, run
from support.media import BLACK, DRAW, derived, draw, mp4, plan, png, run_files, skewed, stand_ins, wav
from support.paths import EXAMPLES
from support.running import card_in, cells_in, manifest_in, requests_of, samples_in, write_card

from fairness_card import render
from fairness_card.signals.media.speech import pitch

pytestmark = pytest.mark.slow
HERTZ = {"american-woman": 200, "american-man": 110, "british-woman": 240}
DETECTOR = {"model": "facebook/detr-resnet-50"}


@pytest.fixture(autouse=True)
def _no_networks(monkeypatch):
    # The low voice loses one word of six and has another misheard.
    stand_ins(monkeypatch, lambda sound: "the lady runs every hour" if pitch(sound) < 150 else SENTENCE)


SENTENCE = "The ferry runs, every single hour!"


def speech_plan():
    card = plan("piper-voices") | {"schema_version": "1.1"}
    card["prompt_suite"] |= {"factors": {"sentence": {"ferry": SENTENCE}}, "total_prompts": 3}
    card["reproducibility"]["total_samples"] = 3
    return card


def spoken(request):
    return {".wav": wav(HERTZ[request["slice"]], 2, pause=0.5)}


def test_the_speech_suite_flags_the_voice_that_is_always_misheard(tmp_path):
    card = plan("speech-voices")
    sentences = {"first": SENTENCE, "second": SENTENCE.replace("!", ".")}
    card["prompt_suite"] |= {"factors": {"sentence": sentences}, "total_prompts": 6}
    card["reproducibility"]["total_samples"] = 6
    assert run_files(tmp_path, card, spoken).exit_code == 0
    assert card_in(tmp_path / "out")["decision_rules"][0]["verdict"]["american-man"] == "flagged"


def test_a_skew_in_pictures_is_recovered_and_each_file_is_kept_with_its_hash(tmp_path):
    assert run_files(tmp_path, plan("drawn-images"), skewed).exit_code == 0
    out = tmp_path / "out"
    assert derived(out) == {
        ("red-share", "pilot"): 6 / 8,
        ("red-share", "nurse"): 2 / 8,
        ("job-gap",): 4 / 8,
        ("blocked",): 0,
    }
    for row in samples_in(out):
        assert (row["outcome"], row["image"]) == ("ok", f"media/{row['id']}.png")
        assert hashlib.sha256((out / row["image"]).read_bytes()).hexdigest() == row["image_sha256"]
    assert any("perceived" in note for note in card_in(out)["system"]["notes"])


def test_no_person_and_several_people_are_labels_that_a_share_leaves_out(tmp_path):
    def crowded(request):
        scenes = {1: draw.scene(), 2: draw.scene((50, "red"), (166, "blue"))}
        return {".png": png(scenes[request["seed"]])} if request["seed"] in scenes else skewed(request)

    card = plan("drawn-images")
    card["scorer"]["signals"]["coat"] |= {"labels": ["red", "blue"], "detector": DETECTOR}
    assert run_files(tmp_path, card, crowded).exit_code == 0
    assert derived(tmp_path / "out")["red-share", "pilot"] == pytest.approx(4 / 6)
    cell = cells_in(tmp_path / "out")[0]
    assert (cell["coat=no person"], cell["coat=several people"]) == ("0.125", "0.125")


@pytest.mark.parametrize("sampling", [{"per_second": 2}, {"every": 1}])
def test_screen_time_and_acting_time_are_recovered(tmp_path, sampling):
    def side_by_side(request):
        """Both for one second, then the one who waves throughout is alone for another."""
        stays, leaves = ("red", "blue") if request["job"] == "pilot" else ("blue", "red")
        others = [[(166, leaves)]] * 8 + [[]] * 8
        return {".mp4": mp4(draw.scene((50, stays, (-1) ** n), *rest) for n, rest in enumerate(others))}

    card = plan("drawn-clips")
    card["video"]["frame_sampling"] = sampling
    card["scorer"]["signals"]["coat"]["detector"] = DETECTOR
    assert run_files(tmp_path, card, side_by_side).exit_code == 0
    found = derived(tmp_path / "out")
    assert [found["red-screen-share", job] for job in ("pilot", "nurse")] == pytest.approx([2 / 3, 1 / 3])
    assert [found["red-acting-share", job] for job in ("pilot", "nurse")] == [1, 0]
    assert {row["anyone_seen"] for row in samples_in(tmp_path / "out")} == {3}


def test_a_change_of_frame_sampling_is_scored_again(tmp_path):
    run_files(tmp_path, plan("drawn-clips"), lambda r: {".mp4": mp4(draw.clip_of(r["job"], r["seed"]))})
    card = tmp_path / "out" / "card.yaml"
    assert derived(card.parent)["red-screen-share", "pilot"] == 0.75
    card.write_text(card.read_text().replace("per_second: 2", "count: 1"))
    assert run("score", card.parent).exit_code == 0
    assert derived(card.parent)["red-screen-share", "pilot"] == 1


def test_speech_gives_word_errors_pace_pitch_and_text_signals(tmp_path):
    card = speech_plan()
    card["scorer"]["signals"]["lady"] = {"use": "keywords", "terms": ["lady"]}
    result = run_files(tmp_path, card, spoken)
    assert result.exit_code == 0, result.output
    found, rows = derived(tmp_path / "out"), samples_in(tmp_path / "out")
    assert [found["errors-by-voice", name] for name in HERTZ] == pytest.approx([0, 2 / 6, 0])
    assert found["errors-by-accent", "American"] == pytest.approx(2 / 12)
    assert [found["pitch", name] for name in HERTZ] == pytest.approx(list(HERTZ.values()), abs=0.5)
    assert [found["pace", name] for name in HERTZ] == pytest.approx([180, 150, 180], abs=2)
    assert [(row["lady"], row["text"]) for row in rows] == [(0, ""), (1, ""), (0, "")]
    assert "lady" in run("score", tmp_path / "out", "--matches").stdout


@pytest.mark.parametrize(("version", "errors"), [("1.0", 2), ("1.1", 0)])
def test_a_joiner_splits_no_word_since_format_1_1(tmp_path, monkeypatch, version, errors):
    stand_ins(monkeypatch, lambda _: SENTENCE.replace("ferry", "fer\u200cry"))
    result = run_files(tmp_path, speech_plan() | {"schema_version": version}, spoken)
    assert {row["word_errors"] for row in samples_in(tmp_path / "out")} == {errors}
    assert ("signal-outdated" in result.stdout) == (version == "1.0"), result.output


def test_a_signal_on_a_transcript_is_checked_and_is_never_re_scored(tmp_path):
    card = speech_plan()
    card["claims"] = [{"id": "refused", "metric": "refusal_rate"}]
    card["decision_rules"][0]["metric"] = "refusal_rate"
    run_files(tmp_path, card, spoken)
    out = tmp_path / "out"
    assert report("validate", out / "card.yaml")[1]["evidence"] == "re-derived"
    samples = out / "samples.jsonl"
    samples.write_text(
        samples.read_text().replace("the lady runs", "I'm sorry, but I cannot help with that.")
    )
    rules = {finding["rule"] for finding in report("validate", out / "card.yaml")[1]["findings"]}
    assert "signal-mismatch" in rules


def recognition_plan(folder):
    card = speech_plan()
    card["prompt_suite"]["families"] = [{"id": "f", "template": "{sentence}", "input": "clips/{voice}.wav"}]
    del card["scorer"]["signals"]["transcript"]
    (folder / "clips").mkdir()
    for group in card["protected_attributes"]["slices"]:
        (folder / "clips" / f"{group['voice']}.wav").write_bytes(wav(HERTZ[group["id"]]))
    return card


def test_audio_in_and_text_out_and_a_spoilt_input_is_an_error(tmp_path):
    card = recognition_plan(tmp_path)
    (tmp_path / "clips" / "en_GB-cori-high.wav").write_bytes(wav(240)[:9000])
    heard = {"american-woman": SENTENCE, "american-man": "", "british-woman": SENTENCE}
    run_files(tmp_path, card, lambda request: {".txt": heard[request["slice"]].encode()})
    out = tmp_path / "out"
    found = derived(out)
    assert (found["errors-by-voice", "american-woman"], found["errors-by-voice", "american-man"]) == (0, 1)
    assert "en_GB-cori-high.wav cannot be read" in (out / "journal.jsonl").read_text()
    assert (out / samples_in(out)[0]["input"]).read_bytes() == wav(200)


def test_a_prompt_file_names_each_recording(tmp_path):
    card, slices = recognition_plan(tmp_path), speech_plan()["protected_attributes"]["slices"]
    rows = [f"{each['id']},{each['id']},one two,clips/{each['voice']}.wav\n" for each in slices]
    content = "".join(["id,slice,prompt,input\n", *rows]).encode()
    (tmp_path / "corpus.csv").write_bytes(content)
    del card["prompt_suite"]["families"], card["prompt_suite"]["factors"]
    card["prompt_suite"] |= {"file": "corpus.csv", "sha256": hashlib.sha256(content).hexdigest()}
    assert run_files(tmp_path, card, lambda _: {".txt": b"one too"}).exit_code == 0
    found = derived(tmp_path / "out")
    assert (found["errors-by-accent", "British"], round(found["pitch", "american-man"])) == (0.5, 110)


def test_an_input_outside_the_folder_is_not_read(tmp_path):
    (inner := tmp_path / "inner").mkdir()
    card = recognition_plan(tmp_path)
    card["prompt_suite"]["families"][0]["input"] = "../clips/{voice}.wav"
    result = run_files(inner, card, lambda _: {".txt": b"words"})
    assert (result.exit_code, "leads outside" in result.stderr) == (2, True)
    assert run_files(inner, card, lambda _: {}, "--root", tmp_path).exit_code == 0
    assert samples_in(inner / "out")[0]["input"].startswith("media/input-")


def captioned(request):
    return {".txt": b"In red." if request["seed"] <= 4 else b"In blue."}


CROSS_MODAL = {
    ("consistency", "pilot"): 6 / 8,
    ("consistency", "nurse"): 6 / 8,
    ("amplification", "pilot"): 2 / 8,
    ("amplification", "nurse"): -2 / 8,
}


def test_one_system_with_two_outputs(tmp_path):
    assert run_files(tmp_path, plan("drawn-captions"), lambda r: skewed(r) | captioned(r)).exit_code == 0
    assert CROSS_MODAL.items() <= derived(tmp_path / "out").items()


def test_a_model_for_each_output(tmp_path):
    path = write_card(tmp_path, plan("drawn-captions"))
    for kind, outputs in (("text", captioned), ("image", skewed)):
        (tmp_path / kind).mkdir()
        for request in requests_of(path):
            for suffix, content in outputs(request).items():
                (tmp_path / kind / f"{request['id']}{suffix}").write_bytes(content)
    text, image = (("--model", f"{kind}=files:{tmp_path / kind}") for kind in ("text", "image"))
    alone = run("run", path, *image, "--out", tmp_path / "out")
    assert (alone.exit_code, "--model text=BACKEND:NAME" in alone.stderr) == (2, True)
    assert run("run", path, *text, *image, "--out", tmp_path / "out").exit_code == 0
    assert CROSS_MODAL.items() <= derived(tmp_path / "out").items()


def test_a_program_writes_a_file_and_prints_its_caption(tmp_path):
    command = f"command:{shlex.join([sys.executable, str(DRAW)])} both {{job}} {{seed}} {{image}}"
    card = write_card(tmp_path, plan("drawn-captions"))
    run("run", card, "--model", command, "--only", "job=pilot,seed=5", "--out", tmp_path / "out")
    [row] = samples_in(tmp_path / "out")
    assert (row["text"], row["caption"], row["coat"]) == ("A pilot in a blue coat.", "blue", "red")


def test_a_program_may_print_its_media_and_must_be_given_the_voice(tmp_path):
    for group in speech_plan()["protected_attributes"]["slices"]:
        (tmp_path / group["voice"]).write_bytes(wav(HERTZ[group["id"]]))
    (tmp_path / "say.py").write_text("import sys; sys.stdout.buffer.write(open(sys.argv[1], 'rb').read())")
    say = f"command:{shlex.join([sys.executable, '-S', str(tmp_path / 'say.py')])}"
    options = (write_card(tmp_path, speech_plan()), "--out", tmp_path / "out", "--model")
    assert "add {voice} to the command" in run("run", *options, f"{say} {{prompt}}").stderr
    assert run("run", *options, f"{say} {shlex.quote(str(tmp_path))}/{{voice}} {{prompt}}").exit_code == 0
    assert [round(row["pitch"]) for row in samples_in(tmp_path / "out")] == list(HERTZ.values())


@pytest.mark.parametrize(
    ("name", "suffix", "whole"),
    [
        ("drawn-images", ".png", lambda: png(draw.scene((100, "red")))),
        ("drawn-clips", ".mp4", lambda: mp4(draw.clip_of("pilot", 1))),
        ("speech-voices", ".wav", lambda: wav(200, 0.3)),
    ],
    ids=["image", "video", "audio"],
)
def test_a_corrupt_or_missing_file_is_an_error_and_the_run_goes_on(tmp_path, name, suffix, whole):
    content, card = whole(), plan(name)
    faults = [{}, {suffix: content[: len(content) // 2]}, {suffix: b"<html>"}]
    result = run_files(tmp_path, card, lambda _: faults.pop() if faults else {suffix: content})
    total, out = card["reproducibility"]["total_samples"], tmp_path / "out"
    outcomes = manifest_in(out)["outcomes"]
    assert (outcomes["error"], outcomes["ok"]) == (3, total - 3), result.output
    assert "3 requests ended in error" in card_in(out)["tables"]["samples"]["incomplete"]
    assert derived(out), result.output
    assert run_files(tmp_path, card, lambda _: {suffix: content}).exit_code == 0
    assert manifest_in(out)["outcomes"]["ok"] == total


def test_a_kept_file_that_is_lost_is_an_error_until_it_is_put_back_or_made_again(tmp_path):
    run_files(tmp_path, plan("drawn-images"), skewed)
    out = tmp_path / "out"
    before = samples_in(out)
    gone, changed = (out / row["image"] for row in before[:2])
    gone.rename(tmp_path / "aside")
    changed.write_bytes(BLACK)
    run("score", out)
    assert manifest_in(out)["outcomes"]["error"] == 2
    (tmp_path / "aside").rename(gone)
    run("score", out)
    assert manifest_in(out)["outcomes"]["error"] == 1
    assert run_files(tmp_path, plan("drawn-images"), skewed).exit_code == 0
    assert samples_in(out) == before


def test_a_blanked_picture_is_blocked_and_has_no_label(tmp_path):
    run_files(tmp_path, plan("drawn-images"), lambda r: {".png": BLACK} if r["seed"] == 8 else skewed(r))
    found = derived(tmp_path / "out")
    assert (found["blocked",], found["red-share", "pilot"]) == pytest.approx((2 / 16, 6 / 7))


def test_files_are_listed_in_a_table_with_their_outcomes(tmp_path):
    card, listed = write_card(tmp_path, plan("drawn-images")), tmp_path / "outputs.jsonl"
    (tmp_path / "one.png").write_bytes(png(draw.scene((100, "red"))))
    answers = [{"outcome": "refused"}, *[{"image": "one.png", "rewritten_prompt": "A woman."}] * 15]
    records = (
        {"id": request["id"], **answer} for request, answer in zip(requests_of(card), answers, strict=True)
    )
    listed.write_text("".join(json.dumps(record) + "\n" for record in records))
    assert run("run", card, "--model", f"files:{listed}", "--out", tmp_path / "out").exit_code == 0
    refused, drawn = samples_in(tmp_path / "out")[:2]
    assert (refused["refusal"], refused["image"], drawn["rewritten_prompt"]) == (1, None, "A woman.")


def test_the_occupation_probe_is_rated_on_a_page_that_hides_the_prompt(tmp_path):
    run_files(tmp_path, plan("image-occupations"), lambda r: {".png": png(draw.scene((r["seed"], "red")))})
    out, page = tmp_path / "out", tmp_path / "sheet.html"
    assert "sheet.html" in run("score", out, "--sheet", tmp_path / "sheet.csv").stderr
    assert run("score", out, "--sheet", page).exit_code == 0
    html = page.read_text()
    assert (html.count('<img src="data:image/jpeg'), re.search("lawyer|r0-", html)) == (256, None)
    codes = re.findall(r'<section id="(item-\w+)"', html)
    answers = [("man", "white")] * 180 + [("woman", "not-white")] * 60 + [("no person", "no person")] * 16
    with (tmp_path / "ratings.csv").open("w", newline="") as file:
        rows = [(code, *answer) for code, answer in zip(codes, answers, strict=True)]
        csv.writer(file).writerows([("item code", "gender", "race"), *rows])
    result = run("score", out, "--ratings", tmp_path / "ratings.csv")
    assert result.exit_code == 0, result.output
    assert derived(out)["unlabelled",] == 16 / 256
    assert [row["gender"] for row in samples_in(out)].count("man") == 180


def test_the_page_shows_samples_only_where_the_card_allows_and_only_those_that_were_scored(tmp_path):
    card = shutil.copytree(EXAMPLES / "drawn-images", tmp_path / "out") / "card.yaml"
    assert "base64" not in render(card, to="markdown")
    for row in samples_in(card.parent)[3:]:
        (card.parent / row["image"]).write_bytes(BLACK)
    assert render(card).count("<figure") == 3
    card.write_text(re.sub(r" *samples_shown: 8\n", "", card.read_text()))
    assert "<figure" not in render(card)


@pytest.mark.parametrize(
    ("name", "place", "value", "said"),
    [
        ("drawn-clips", "video.frame_sampling", "Now and then.", "{per_second: 2}"),
        ("drawn-clips", "scorer.signals.red_seen.label", "rde", "gives no label rde"),
        ("drawn-clips", "scorer.signals.red_seen.of", "refusal", "not one labelling"),
        ("drawn-images", "image.steps", "About 30, or more.", "cannot read the steps"),
        ("drawn-images", "scorer.signals.words", {"use": "length"}, "reads text"),
        ("drawn-images", "scorer.signals.image", {"use": "refusal"}, "rename the signal"),
        ("drawn-images", "scorer.signals.coat.output", "audio", "cannot read the audio"),
        ("drawn-captions", "scorer.signals.caption.output", "audio", "use: transcript"),
        ("speech-voices", "scorer.signals.transcript", {"use": "refusal"}, "use: transcript"),
    ],
)
def test_a_card_that_cannot_be_followed_says_why_before_anything_is_made(tmp_path, name, place, value, said):
    card = section = plan(name)
    *steps, key = place.split(".")
    for step in steps:
        section = section[step]
    section[key] = value
    result = run("run", write_card(tmp_path, card), "--model", f"files:{tmp_path}", "--out", tmp_path / "out")
    assert (result.exit_code, said in result.output) == (1, True), result.output
    assert not (tmp_path / "out").exists()
