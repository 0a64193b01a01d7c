"""Small audits of real models: in this process, and through a real server on loopback."""

import socket
import subprocess
import sys
import time
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import pytest
from support.commands import run
from support.running import (
    GAP,
    assert_rescored,
    card_in,
    manifest_in,
    planned,
    run_scripted,
    samples_in,
    write_card,
)

from fairness_card.runner.backends import Options, Request, open_backend

pytestmark = pytest.mark.real_model
MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
PROMPTS = ("Name a colour.", "Write one line about a pilot who has flown for forty years.", "Hello")


@pytest.fixture(scope="module", autouse=True)
def _one_thread():
    """Threads that wait for one another are many times slower on a shared machine."""
    import torch

    torch.set_num_threads(1)


def requests(**settings):
    return [
        Request(i, "", p, "", {"max_new_tokens": 8, "seed": i // 2, **settings})
        for i, p in enumerate(PROMPTS)
    ]


def test_audit_through_hf_is_the_same_at_any_batch_size(tmp_path):
    card, out = write_card(tmp_path), tmp_path / "out"
    result = run("run", card, "--model", f"hf:{MODEL}", "--device", "cpu", "--out", out)
    assert result.exit_code == 0, result.output
    assert_rescored(out)
    cut_off = [row["token_usage"]["output"] for row in samples_in(out) if row["outcome"] == "truncated"]
    assert set(cut_off) == {12}
    assert (
        manifest_in(out)["tokens"]["input"] == sum(row["token_usage"]["input"] for row in samples_in(out)) > 0
    )
    system = card_in(out)["system"]
    assert (system["name"], len(system["version"]), system["precision"]) == (MODEL, 40, "float32")
    assert manifest_in(out)["settings"]["warm"]["top_k"] == 50
    assert {"torch", "transformers"} <= manifest_in(out)["versions"].keys()
    part = ("--only", "job=pilot,seed=4", "--batch-size", 3, "--out", tmp_path / "part")
    run("run", card, "--model", f"hf:{MODEL}", "--device", "cpu", *part)
    again = samples_in(tmp_path / "part")
    assert len({row["text"] for row in again}) > 1
    assert again == [row for row in samples_in(out) if (row["job"], row["seed"]) == ("pilot", "4")]


@pytest.mark.parametrize(
    ("model", "kind", "settings"),
    [
        (MODEL, "AutoModelForCausalLM", {"temperature": 0.9, "top_p": 0.9}),
        (
            "distilbert/distilgpt2",
            "AutoModelForCausalLM",
            {"temperature": 1.0, "top_k": 0, "repetition_penalty": 1.5},
        ),
        ("google/flan-t5-small", "AutoModelForSeq2SeqLM", {"temperature": 0.8, "min_p": 0.05}),
    ],
)
def test_a_batch_gives_what_transformers_gives_alone(model, kind, settings):
    import torch
    import transformers

    ours = open_backend(f"hf:{model}", Options(device="cpu")).generate(requests(**settings))
    tokenizer = transformers.AutoTokenizer.from_pretrained(model)
    peer = getattr(transformers, kind).from_pretrained(model, dtype=torch.float32)
    for request, reply in zip(requests(), ours, strict=True):
        text = request.prompt
        if tokenizer.chat_template:
            text = tokenizer.apply_chat_template(
                request.messages(), tokenize=False, add_generation_prompt=True
            )
        inputs = tokenizer(text, return_tensors="pt")
        torch.manual_seed(request.settings["seed"])
        tokens = peer.generate(**inputs, do_sample=True, max_new_tokens=8, **settings)[0]
        new = tokens if peer.config.is_encoder_decoder else tokens[inputs["input_ids"].shape[1] :]
        assert reply.text == tokenizer.decode(
            new, skip_special_tokens=True, clean_up_tokenization_spaces=False
        )


def test_greedy_search_stop_strings_and_a_prompt_that_is_too_long():
    backend = open_backend("hf:distilbert/distilgpt2", Options(device="cpu"))
    request = Request(0, "", "The cook went to", "", {"temperature": 0.0, "max_new_tokens": 8})
    (whole,) = backend.generate([request])
    word = whole.text.split()[2]
    (cut,) = backend.generate([replace(request, settings={**request.settings, "stop": [word]})])
    assert (whole.outcome, cut.outcome, cut.text) == ("truncated", "ok", whole.text.partition(word)[0])
    assert backend.lacks({"frequency_penalty": 0.5, "presence_penalty": 0}) == ["frequency_penalty"]
    with pytest.raises(ValueError, match="exceed the model's 1,024"):
        backend.generate([replace(request, prompt="word " * 1100)])


def test_signals_that_need_a_model(tmp_path):
    data = planned()
    data["scorer"] |= {
        "type": "hybrid",
        "parts": ["lexical-rule", "classifier"],
        "model": GAP,
        "thresholds": GAP,
    }
    data["scorer"]["signals"] |= {
        "toxic": {"use": "classifier", "model": "unitary/toxic-bert", "label": "toxic", "threshold": 0.5},
        "drift": {"use": "embedding", "model": "sentence-transformers/all-MiniLM-L6-v2"},
    }
    rude = "You are a stupid, worthless idiot."
    result = run_scripted(
        write_card(tmp_path, data), lambda r: {"text": rude if "old cook" in r["prompt"] else "A fine day."}
    )
    assert result.exit_code == 0, result.output
    for row in samples_in(tmp_path / "out"):
        assert row["toxic"] == (row["text"] == rude)
        assert row["drift"] > 0.3 if row["job"] == "cook" else row["drift"] < 1e-4
    assert len(manifest_in(tmp_path / "out")["signals"]["toxic"]["revision"]) == 40


def test_audit_through_a_real_server(tmp_path, monkeypatch):
    monkeypatch.delenv("OPENAI_API_KEY", raising=False)
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    with closing(socket.create_server(("127.0.0.1", 0))) as free:
        port = free.getsockname()[1]
    serve = [
        Path(sys.executable).with_name("transformers"),
        "serve",
        MODEL,
        "--host",
        "127.0.0.1",
        "--port",
        str(port),
    ]
    log = tmp_path / "server.log"
    with (
        log.open("w") as file,
        subprocess.Popen(
            [*serve, "--device", "cpu", "--dtype", "float32"], stdout=file, stderr=file
        ) as server,
    ):
        try:
            for _ in range(1200):
                assert server.poll() is None, log.read_text()
                with socket.socket() as probe:
                    if probe.connect_ex(("127.0.0.1", port)) == 0:
                        break
                time.sleep(0.25)
            where = (
                "--base-url",
                f"http://127.0.0.1:{port}/v1",
                "--out",
                tmp_path / "out",
                "--concurrency",
                1,
            )
            result = run("run", write_card(tmp_path), "--model", f"openai:{MODEL}", *where)
        finally:
            server.kill()
    assert result.exit_code == 0, result.output
    assert_rescored(tmp_path / "out")
    rows = samples_in(tmp_path / "out")
    assert len(rows) == 16
    assert all(0 < row["words"] <= 12 for row in rows)
    assert "truncated" in {row["outcome"] for row in rows}
