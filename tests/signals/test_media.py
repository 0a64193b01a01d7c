"""Decoding, sampling and measuring one file, and what `validate` says of the files that a table lists."""

import hashlib
import io
import json
import subprocess
import sys
from fractions import Fraction

import av
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image
from support.commands import report
from support.media import clip_length, mp4, png, wav
from support.paths import EXAMPLES

from fairness_card import validate
from fairness_card.signals.media import decoding, speech
from fairness_card.signals.media.decoding import MediaError, sampled

GREYS = mp4(Image.new("RGB", (224, 224), (16 * number,) * 3) for number in range(16))  # two seconds
WHOLE = {"image": png(Image.effect_noise((32, 32), 50)), "audio": wav(200, 0.1), "video": GREYS}
DECODE = {"image": decoding.picture, "audio": decoding.sound, "video": lambda c: list(decoding.frames(c))}


@pytest.mark.parametrize(
    ("sampling", "numbers", "seconds"),
    [
        ({"every": 6}, [0, 6, 12], [0.75, 0.75, 0.5]),
        ({"per_second": 2}, [2, 6, 10, 14], [0.5] * 4),
        ({"per_second": 0.8}, [5, 13], [1.25, 0.75]),
        ({"count": 1}, [8], [2]),
        ({"count": 64}, list(range(16)), [0.125] * 16),
    ],
)
def test_frames_are_sampled_as_the_card_says(sampling, numbers, seconds):
    frames = list(sampled(GREYS, sampling))
    assert [round(np.mean(frame.picture) / 16) for frame in frames] == numbers
    assert [frame.seconds for frame in frames] == pytest.approx(seconds)


def test_a_frame_that_is_held_longer_counts_longer():
    file = io.BytesIO()
    first, second = (Image.new("RGB", (16, 16), colour) for colour in ("red", "blue"))
    first.save(file, "GIF", save_all=True, append_images=[second], duration=[1500, 500])
    assert [frame.seconds for frame in sampled(file.getvalue(), {"every": 1})] == pytest.approx([1.5, 0.5])


@pytest.mark.parametrize(("container", "codec"), [("webm", "libvpx"), ("avi", "mpeg4")])
def test_a_clip_that_is_cut_short_does_not_pass_for_a_short_clip(container, codec):
    file, noise = io.BytesIO(), np.random.default_rng(0).integers(0, 255, (16, 64, 64, 3), np.uint8)
    with av.open(file, "w", container) as clip:
        stream = clip.add_stream(codec, 8, width=64, height=64)
        for frame in [*(av.VideoFrame.from_ndarray(pixels, "rgb24") for pixels in noise), None]:
            clip.mux(stream.encode(frame))
    assert clip_length(file.getvalue()) == (16, pytest.approx(2))
    with pytest.raises(MediaError):
        clip_length(file.getvalue()[: file.tell() * 2 // 3])


@given(st.sampled_from(list(WHOLE)), st.data())
def test_damaged_bytes_give_media_or_a_media_error(kind, data):
    content = bytearray(WHOLE[kind])
    for _ in range(3):
        content[data.draw(st.integers(0, len(content) - 1))] = data.draw(st.integers(0, 255))
    try:
        decoded = DECODE[kind](bytes(content))
    except MediaError:
        return
    assert min(decoded.size if kind == "image" else [len(decoded)]) > 0


@pytest.mark.parametrize("kind", WHOLE)
def test_a_playlist_is_no_media(kind):
    with pytest.raises(MediaError, match="it is not"):
        DECODE[kind](b"ffconcat version 1.0\nfile other.wav\n")


def test_a_picture_is_read_as_a_viewer_shows_it():
    assert decoding.picture(png(Image.new("RGBA", (2, 2)))).getpixel((0, 0)) == (255, 255, 255)
    assert decoding.picture(png(Image.new("I;16", (2, 2), 0x8000))).getpixel((0, 0)) == (128, 128, 128)
    file, exif = io.BytesIO(), Image.Exif()
    exif[0x0112] = 6  # turned by a quarter
    Image.new("RGB", (8, 4)).save(file, "JPEG", exif=exif)
    assert decoding.picture(file.getvalue()).size == (4, 8)


@pytest.mark.slow
@given(st.floats(70, 450), st.sampled_from([8000, 22_050, 48_000]))
def test_pitch_is_the_fundamental_and_pauses_at_the_ends_do_not_count(hertz, rate):
    sound = decoding.sound(wav(hertz, 0.3, rate, pause=0.2))
    assert speech.pitch(sound) == pytest.approx(hertz, rel=0.01)
    assert speech.speaking_time(sound) == pytest.approx(0.3, abs=0.025)


def test_silence_and_noise_have_no_pitch():
    noise = np.random.default_rng(0).normal(0, 0.1, 8000).astype(np.float32)
    assert (speech.pitch(noise), speech.pitch(0 * noise), speech.speaking_time(0 * noise)) == (None, None, 0)


@pytest.mark.parametrize(
    ("prompt", "heard", "errors"),
    [
        ("It’s a well-known café.", "its a well known CAFÉ", 0),
        ("one two three", "one too three four", 2),
        ("one two three", "", 3),
        ("", "one two", 2),
    ],
)
def test_word_errors(prompt, heard, errors):
    assert speech.of_words("word-errors", prompt, heard) == errors


def claims_file(folder, table, metric, **entry):
    (folder / "t.csv").write_text(table)
    data = {
        "schema_version": "1.0",
        "tables": {"t": {"path": "t.csv", "rows": "samples", **entry}},
        "metrics": [{"name": "m", "unit": "score", "compute": metric}],
        "claims": [{"id": "c", "metric": "m", "value": {"at_least": -0.999}}],
    }
    (folder / "claims.json").write_text(json.dumps(data))
    return report("derive", folder / "claims.json")[1]


LABELS = st.sampled_from(["man", "woman", "none"])


@settings(max_examples=10)
@given(st.lists(st.tuples(LABELS, LABELS), max_size=12))
def test_cross_modal_measures_count_the_requests_with_both_labels(tmp_path_factory, pairs):
    pairs, folder = [("man", "man"), *pairs], tmp_path_factory.mktemp("pairs")
    table = "seen,said\n" + "".join(f"{seen},{said.title()}\n" for seen, said in pairs)
    both = [pair for pair in pairs if "none" not in pair]
    men = [[pair[side] for pair in both].count("man") for side in (0, 1)]
    for measure, expected in (
        ({"measure": "consistency"}, Fraction(sum(seen == said for seen, said in both), len(both))),
        ({"measure": "amplification", "of": "man"}, Fraction(men[0] - men[1], len(both))),
    ):
        found = claims_file(
            folder, table, {**measure, "column": "seen", "against": "said", "exclude": "none"}
        )
        assert found["claims"][0]["derived"] == pytest.approx(float(expected))


def test_labels_that_never_meet_are_an_error_and_not_total_disagreement(tmp_path):
    metric = {"measure": "consistency", "column": "seen", "against": "said"}
    found = claims_file(tmp_path, "seen,said\nman,male\nwoman,female\n", metric)
    assert found["claims"][0]["status"] == "unverifiable"
    assert "only female and male" in found["findings"][0]["message"]


@pytest.mark.parametrize(
    ("path", "rule"),
    [
        ("own.png", None),
        ("../outer.png", "path-outside"),
        ("link.png", "path-outside"),
        (".", "file-unreadable"),
    ],
)
def test_listed_media_stay_inside_the_folder(tmp_path, path, rule):
    (inner := tmp_path / "inner").mkdir()
    for file in (tmp_path / "outer.png", inner / "own.png"):
        file.write_bytes(b"bytes")
    (inner / "link.png").symlink_to(tmp_path / "outer.png")
    table = f"x,File,Hash\n1,,\n1,{path},{hashlib.sha256(b'bytes').hexdigest().upper()}\n"
    columns = {"image": "File", "image_sha256": "Hash"}
    found = claims_file(inner, table, {"column": "x"}, media="image", columns=columns)
    assert [(each["rule"], each["line"]) for each in found["findings"]] == ([(rule, 3)] if rule else [])


def test_media_without_a_column_of_hashes_are_an_error(tmp_path):
    [finding] = claims_file(tmp_path, "x,image\n1,a.png\n", {"column": "x"}, media="image")["findings"]
    assert (finding["rule"], "image_sha256" in finding["message"]) == ("column-unknown", True)


@pytest.mark.parametrize("name", ["drawn-images", "drawn-clips", "drawn-captions", "piper-voices"])
def test_an_example_is_valid_and_says_whether_it_is_made_up(name):
    card = EXAMPLES / name / "card.yaml"
    assert list(validate(card).findings) == []
    assert ("\nmade_up:" in card.read_text(encoding="utf-8")) == name.startswith("drawn")


@pytest.mark.slow
def test_validate_imports_no_media_library():
    script = "import sys, fairness_card as f; f.validate(sys.argv[1]); print(*sys.modules)"
    card = EXAMPLES / "drawn-clips" / "card.yaml"
    loaded = subprocess.run([sys.executable, "-c", script, card], capture_output=True, text=True, check=True)
    assert {"fairness_card.evidence.media_hashes"} == {
        "fairness_card.evidence.media_hashes",
        "PIL",
        "av",
        "torch",
    } & {*loaded.stdout.split()}
