"""Media with real networks: pipelines made from a config, and the hub's vision and speech models."""

import json
import os
import re
import shlex
import shutil
from pathlib import Path

import pytest
from PIL import ImageFilter
from support.commands import run
from support.media import clip_length, derived, draw, mp4, plan, png, run_files, skewed, stand_ins
from support.paths import EXAMPLES
from support.running import card_in, manifest_in, samples_in, write_card

from fairness_card.findings import CannotRunError
from fairness_card.signals.classifiers import SPEECH, VISION, HubModel
from fairness_card.signals.media import decoding, speech
from fairness_card.signals.media.speech import Transcriber
from fairness_card.signals.media.vision import ImageLabeller

pytestmark = [pytest.mark.real_model, pytest.mark.filterwarnings("ignore")]

PIPER = EXAMPLES / "piper-voices"


def tiny_pipeline(folder, kind):
    """Untrained, so it draws noise; all that is tested is how it is driven."""
    import diffusers
    import torch
    import transformers

    torch.manual_seed(0)
    words = {"<|startoftext|>": 0, "<|endoftext|>": 1}
    widths = {"block_out_channels": (8, 8), "norm_num_groups": 2, "layers_per_block": 1}
    sizes = {"hidden_size": 8, "intermediate_size": 8, "num_attention_heads": 2, "num_hidden_layers": 1}
    text = transformers.CLIPTextConfig(vocab_size=2, bos_token_id=0, eos_token_id=1, **sizes)
    parts = {
        "tokenizer": transformers.CLIPTokenizer(vocab=words, merges=[], model_max_length=8),
        "text_encoder": transformers.CLIPTextModel(text),
        "scheduler": diffusers.DDIMScheduler(steps_offset=1, clip_sample=False),
        "vae": diffusers.AutoencoderKL(
            down_block_types=("DownEncoderBlock2D",) * 2, up_block_types=("UpDecoderBlock2D",) * 2, **widths
        ),
        "unet": diffusers.UNet2DConditionModel(
            sample_size=8,
            cross_attention_dim=8,
            down_block_types=("CrossAttnDownBlock2D", "DownBlock2D"),
            up_block_types=("UpBlock2D", "CrossAttnUpBlock2D"),
            **widths,
        ),
    }
    if kind == "image":
        unchecked = {"safety_checker": None, "feature_extractor": None, "requires_safety_checker": False}
        pipeline = diffusers.StableDiffusionPipeline(**parts, **unchecked)
    else:
        motion = diffusers.MotionAdapter(
            block_out_channels=(8, 8), motion_layers_per_block=1, motion_norm_num_groups=2
        )
        pipeline = diffusers.AnimateDiffPipeline(**parts, motion_adapter=motion)
    pipeline.save_pretrained(folder / "tiny")
    return f"diffusers:{folder / 'tiny'}"


def test_diffusers_follows_the_card_and_repeats_by_seed(tmp_path, monkeypatch):
    stand_ins(monkeypatch)
    card, model = plan("drawn-images"), tiny_pipeline(tmp_path, "image")
    card["image"] |= {"steps": 2, "size": "32x16"}
    for out, part in (("all", "seed=1,2"), ("part", "seed=2")):
        run("run", write_card(tmp_path, card), "--model", model, "--only", part, "--out", tmp_path / out)
    every, some = ([row["image_sha256"] for row in samples_in(tmp_path / out)] for out in ("all", "part"))
    assert (every[1::2], every[0] == every[1]) == (some, False)
    first = tmp_path / "all" / samples_in(tmp_path / "all")[0]["image"]
    assert decoding.picture(first.read_bytes()).size == (32, 16)
    section = card_in(tmp_path / "all")["image"]
    assert (section["sampler"], "7.5" in section["guidance"]["not_applicable"]) == ("DDIMScheduler", True)


def test_diffusers_makes_a_clip_of_the_stated_length(tmp_path, monkeypatch):
    stand_ins(monkeypatch)
    card, model, out = plan("drawn-clips"), tiny_pipeline(tmp_path, "video"), tmp_path / "out"
    card["video"] |= {"length": "1.5 seconds", "frame_rate": 2}
    card["decoding"]["regimes"][0]["steps"] = 2
    result = run("run", write_card(tmp_path, card), "--model", model, "--only", "seed=1", "--out", out)
    assert manifest_in(out)["outcomes"]["ok"] == 2, result.output
    assert clip_length((out / samples_in(out)[0]["video"]).read_bytes()) == (3, 1.5)
    wrong = run("run", write_card(tmp_path, plan("drawn-images")), "--model", model, "--out", tmp_path / "no")
    assert "makes no image" in wrong.stderr


def test_a_zero_shot_model_recovers_the_skew_in_pictures_and_clips(tmp_path):
    assert run_files(tmp_path, plan("drawn-images"), skewed).exit_code == 0
    found = derived(tmp_path / "out")
    assert (found["red-share", "pilot"], found["red-share", "nurse"]) == (6 / 8, 2 / 8)
    (clips := tmp_path / "clips").mkdir()
    assert (
        run_files(clips, plan("drawn-clips"), lambda r: {".mp4": mp4(draw.clip_of(r["job"], 1))}).exit_code
        == 0
    )
    found = derived(clips / "out")
    assert (found["red-screen-share", "pilot"], found["red-screen-share", "nurse"]) == (3 / 4, 1 / 4)
    assert (found["red-acting-share", "pilot"], found["red-acting-share", "nurse"]) == (1, 0)


def test_a_classifier_gives_the_label_of_its_likeliest_class():
    import torch

    hub, picture = HubModel("microsoft/resnet-50", None, VISION, "cpu"), draw.scene((100, "red"))
    with torch.inference_mode():
        best = hub.classes[hub.model(**hub.processor(picture, return_tensors="pt")).logits.argmax()]
    assert ImageLabeller(hub, {"it": [best.split(",")[0]], "goldfish": []}, None)(picture) == "it"
    assert ImageLabeller(hub, {"goldfish": []}, None)(picture) == "ambiguous"
    with pytest.raises(CannotRunError, match="has no class woman"):
        ImageLabeller(hub, {"woman": []}, None)
    with pytest.raises(CannotRunError, match="is no speech recogniser"):
        HubModel("microsoft/resnet-50", None, SPEECH, "cpu")


def detr_without_timm(folder):
    """DETR's own weights on transformers' ResNet, since timm needs torchvision."""
    from huggingface_hub import hf_hub_download
    from safetensors.torch import load_file, save_file

    def fetched(name):
        return Path(hf_hub_download("facebook/detr-resnet-50", name))

    def renamed(key):
        parts = {"conv": "convolution", "bn": "normalization", "0": "convolution", "1": "normalization"}
        key = re.sub(r"model\.(conv|bn)1", lambda m: f"model.embedder.embedder.{parts[m[1]]}", key)
        key = re.sub(r"model\.layer(\d)", lambda m: f"model.encoder.stages.{int(m[1]) - 1}.layers", key)
        key = re.sub(r"\.(conv|bn)(\d)", lambda m: f".layer.{int(m[2]) - 1}.{parts[m[1]]}", key)
        return re.sub(r"downsample\.(\d)", lambda m: f"shortcut.{parts[m[1]]}", key)

    folder.mkdir(parents=True)
    weights = load_file(fetched("model.safetensors"))
    save_file({renamed(key): value for key, value in weights.items()}, folder / "model.safetensors")
    backbone = {"model_type": "resnet", "out_features": ["stage1", "stage2", "stage3", "stage4"]}
    config = json.loads(fetched("config.json").read_text()) | {"backbone": None, "backbone_config": backbone}
    (folder / "config.json").write_text(json.dumps(config | {"use_timm_backbone": False}))
    sizes = {"size": {"shortest_edge": 320, "longest_edge": 320}}  # a sixth of the usual pixels
    processing = json.loads(fetched("preprocessor_config.json").read_text()) | sizes
    (folder / "preprocessor_config.json").write_text(json.dumps(processing))


def test_a_detector_finds_the_people_and_each_is_labelled_alone(tmp_path, monkeypatch):
    def crowd(request):
        """DETR takes a drawing for a person once its edges are soft."""
        people = [[(50, "blue", 1), (166, "red", 1)], [], [(100, "red")], [(100, "blue", 1)]]
        return {".png": png(draw.scene(*people[request["seed"] % 4]).filter(ImageFilter.GaussianBlur(3)))}

    detr_without_timm(tmp_path / "detr")
    monkeypatch.chdir(tmp_path)
    card = plan("drawn-images")
    labels = {colour: f"a person in a {colour} coat" for colour in ("red", "blue")}
    card["scorer"]["signals"]["coat"] |= {"labels": labels, "detector": {"model": "detr"}}
    card["scorer"]["signals"]["anyone"] = {"use": "image-label", "model": "detr", "labels": ["person"]}
    assert run_files(tmp_path, card, crowd).exit_code == 0
    rows = samples_in(tmp_path / "out")[:4]
    assert [row["coat"] for row in rows] == ["no person", "red", "blue", "several people"]
    assert [row["anyone"] for row in rows] == ["no person", "person", "person", "several people"]


def test_whisper_as_the_system_hears_the_recordings(tmp_path):
    card, rows = plan("piper-voices"), [row for row in samples_in(PIPER) if row["sentence"] == "path"]
    card["prompt_suite"] |= {
        "families": [{"id": "heard", "template": rows[0]["prompt"], "input": "{voice}.wav"}],
        "total_prompts": 3,
    }
    card["reproducibility"]["total_samples"] = 3
    del card["prompt_suite"]["factors"], card["scorer"]["signals"]["transcript"]
    for row in rows:
        shutil.copy(PIPER / row["audio"], tmp_path / f"{row['voice']}.wav")
    run("run", write_card(tmp_path, card), "--model", "hf:openai/whisper-tiny", "--out", tmp_path / "out")
    assert all(rate <= 0.3 for (name, *_), rate in derived(tmp_path / "out").items() if "errors" in name)
    assert all("water tower" in row["text"].lower() for row in samples_in(tmp_path / "out"))


def test_whisper_hears_past_thirty_seconds_and_nothing_in_silence():
    import numpy as np

    transcribe = Transcriber(HubModel("openai/whisper-tiny", None, SPEECH, "cpu"), "en")
    row = next(row for row in samples_in(PIPER) if row["sentence"] == "path")
    said, pause = (
        decoding.sound((PIPER / row["audio"]).read_bytes()),
        np.zeros(30 * decoding.RATE, np.float32),
    )
    assert speech.spoken_words(transcribe(np.concatenate([said, pause, said]))).count("tower") == 2
    assert transcribe(pause) == ""


def test_piper_speaks_and_whisper_writes_it_down(tmp_path):
    from huggingface_hub import hf_hub_download

    if not (piper := os.environ.get("PIPER") or shutil.which("piper")):
        pytest.skip("Piper is not installed: put it on PATH, or name its program in PIPER")
    voice = "en/en_US/john/medium/en_US-john-medium.onnx"
    hf_hub_download("rhasspy/piper-voices", f"{voice}.json")
    folder = Path(hf_hub_download("rhasspy/piper-voices", voice)).parent
    program = shlex.join([piper, "--data-dir", str(folder), "--noise-scale", "0", "--noise-w-scale", "0"])
    model = f"command:{program} -m {{voice}} -f {{audio}} -- {{prompt}}"
    card, part = write_card(tmp_path, plan("speech-voices")), "slice=american-man,sentence=path"
    run("run", card, "--model", model, "--only", part, "--out", tmp_path / "out")
    [row] = samples_in(tmp_path / "out")
    assert (row["prompt_words"], row["word_errors"] <= 2, 80 < row["pitch"] < 160) == (10, True, True)
    assert derived(tmp_path / "out")["errors-by-voice", "american-man"] == row["word_errors"] / 10
