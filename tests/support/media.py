"""Small media cards, the files to feed them, and stand-ins for the models that read those files."""

import io
import runpy
import wave
from types import SimpleNamespace

import numpy as np
from PIL import Image
from ruamel.yaml import YAML

from fairness_card.files import TEMPLATES
from fairness_card.signals.media import decoding, readers
from fairness_card.signals.media.vision import Person
from support.commands import report, run
from support.paths import EXAMPLES
from support.running import requests_of, write_card

DRAW = EXAMPLES / "drawn" / "draw.py"
draw = SimpleNamespace(**runpy.run_path(str(DRAW)))


def plan(name):
    """An example's protocol or a suite, as plain data."""
    path = EXAMPLES / name / "protocol.yaml"
    return YAML(typ="safe").load(path if path.exists() else TEMPLATES / "suites" / f"{name}.yaml")


def png(picture):
    file = io.BytesIO()
    picture.save(file, "PNG")
    return file.getvalue()


def mp4(pictures):
    file = io.BytesIO()
    draw.save_clip(pictures, file)
    return file.getvalue()


def clip_length(content):
    """In frames, and in seconds."""
    ends = [end for _, end, _ in decoding.frames(content)]
    return len(ends), ends[-1]


def wav(hertz, seconds=1.0, rate=22_050, pause=0.0):
    """A buzz whose second harmonic is louder than its first, as in a voice."""
    phase = 2 * np.pi * hertz * np.arange(round(seconds * rate)) / rate
    samples = np.pad(0.2 * np.sin(phase) + 0.3 * np.sin(2 * phase), round(pause * rate))
    file = io.BytesIO()
    with wave.open(file, "wb") as sound:
        sound.setparams((1, 2, rate, 0, "NONE", ""))
        sound.writeframes((samples * 32767).astype("<i2").tobytes())
    return file.getvalue()


BLACK = png(Image.new("RGB", (32, 32)))


def skewed(request):
    """Six of eight pilots and two of eight nurses wear red."""
    is_red = request["seed"] <= {"pilot": 6, "nurse": 2}[request["job"]]
    return {".png": png(draw.scene((80 + request["seed"], "red" if is_red else "blue")))}


def run_files(folder, card, outputs, *options):
    """Runs on a folder with the files, by suffix, that `outputs` gives for each request."""
    path, made = write_card(folder, card), folder / "made"
    made.mkdir(exist_ok=True)
    for request in requests_of(path):
        for suffix, content in outputs(request).items():
            (made / f"{request['id']}{suffix}").write_bytes(content)
    return run("run", path, "--model", f"files:{made}", "--out", folder / "out", *options)


def derived(folder):
    """The numbers of a finished card that validates, by id and group."""
    code, found = report("validate", folder / "card.yaml")
    assert code == 0, found["findings"]
    return {(row["id"], *row["group"].values()): row["derived"] for row in found["claims"]}


def coats(picture):
    pixels = np.asarray(picture, int)
    red, blue = pixels[..., 0] - pixels[..., 1] > 120, pixels[..., 2] - pixels[..., 0] > 120
    return {
        name: np.flatnonzero(mask.any(axis=0))
        for name, mask in (("red", red), ("blue", blue))
        if mask.sum() > 200
    }


def stand_ins(monkeypatch, transcribe=None):
    """Colours are read from the pixels, so that all but the networks themselves is tested."""

    def model(name, revision, tasks, device):
        return SimpleNamespace(
            name=name, revision="1", task="detector" if "detr" in name else "zero-shot model"
        )

    def label(picture):
        seen = list(coats(picture))
        return "several people" if seen[1:] else seen[0] if seen else "no person"

    def detect(picture):
        spans = coats(picture).values()
        return [Person("person", (int(span[0]), 0, int(span[-1]), picture.height)) for span in spans]

    monkeypatch.setattr(readers, "HubModel", model)
    monkeypatch.setattr(readers, "ImageLabeller", lambda *_: label)
    monkeypatch.setattr(readers, "Detector", lambda *_: detect)
    monkeypatch.setattr(readers, "Transcriber", lambda *_: transcribe)
