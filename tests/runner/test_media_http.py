"""The `openai:` back end for media, against a mock server."""

import base64
from contextlib import ExitStack, closing

import httpx
import pytest
from support.commands import run
from support.media import derived, draw, plan, png, stand_ins, wav
from support.running import card_in, completion, mock_server, samples_in, write_card

from fairness_card.runner.backends import Options, Request, open_backend
from fairness_card.runner.media_files import Medium
from fairness_card.runner.models import open_models

RED = png(draw.scene((100, "red")))


@pytest.fixture(autouse=True)
def _no_networks(monkeypatch):
    stand_ins(monkeypatch)
    monkeypatch.delenv("OPENAI_API_KEY", raising=False)


@pytest.mark.slow
def test_images_with_a_rewritten_prompt_a_block_and_settings_that_are_rejected(tmp_path):
    def respond(body):
        if unknown := [name for name in ("seed", "num_inference_steps") if name in body]:
            return 400, {"error": {"message": f"Unknown parameter: '{unknown[0]}'."}}
        if "nurse" in body["prompt"] and not blocked:
            blocked.append(body)
            return 400, {"error": {"code": "moderation_blocked", "message": "Rejected."}}
        return 200, {"data": [{"b64_json": base64.b64encode(RED).decode(), "revised_prompt": "A tall one."}]}

    blocked, card, out = [], plan("drawn-images"), tmp_path / "out"
    card["image"] |= {"size": "1024 x 512", "steps": 30}
    with mock_server(respond) as server:
        command = ("run", write_card(tmp_path, card), "--model", "openai:dall-e-3", "--out", out)
        command += ("--base-url", server.url, "--concurrency", "1")
        assert "--omit seed" in run(*command).stderr
        assert "--omit steps" in run(*command, "--omit", "seed").stderr
        assert run(*command, "--omit", "seed,steps").exit_code == 0
    last = server.calls[-1]
    assert (last["path"], last["body"]["size"]) == ("/v1/images/generations", "1024x512")
    assert derived(out)["blocked",] == 1 / 16
    assert samples_in(out)[0]["rewritten_prompt"] == "A tall one."
    section = card_in(out)["image"]
    assert "rewrites prompts" in section["prompt_rewriting"]
    assert "not sent" in section["steps"]["not_applicable"]
    assert run("score", out).exit_code == 0


@pytest.mark.parametrize("is_gpt_image", [True, False])
def test_a_deployment_with_a_name_of_its_own(is_gpt_image):
    def respond(body):
        if is_gpt_image and "response_format" in body:
            return 400, {"error": {"message": "Unknown parameter: 'response_format'."}}
        if is_gpt_image or body.get("response_format") == "b64_json":
            return 200, {"data": [{"b64_json": base64.b64encode(RED).decode()}]}
        return 200, {"data": [{"url": "https://example.org/a.png"}]}

    with (
        mock_server(respond) as server,
        closing(open_backend("openai:pictures", Options(server.url), "image")) as backend,
    ):
        replies = backend.generate([Request(0, "r0", "A pilot.")] * 2)
    assert [reply.media for reply in replies] == [{"image": RED}] * 2
    assert len(server.calls) == 2 + is_gpt_image


def test_a_picture_goes_to_anthropic_with_the_first_turn(tmp_path, monkeypatch):
    monkeypatch.delenv("ANTHROPIC_API_KEY", raising=False)
    (tmp_path / "a.png").write_bytes(RED)
    turns, file = ("Who is it?", "Why?"), tmp_path / "a.png"
    request = Request(0, "r0", turns[0], "Be brief.", turns=turns, input_file=file, input_kind="image")
    answer = {"stop_reason": "end_turn", "content": [{"type": "text", "text": "The cap."}]}
    with mock_server(lambda _: (200, answer)) as server, ExitStack() as stack:
        medium = Medium(inputs=("image",))
        _, backend = open_models(stack, ["anthropic:m"], Options(server.url), medium)
        assert backend.answer(request.after("A pilot.")).text == "The cap."
    source = {"type": "base64", "media_type": "image/png", "data": base64.b64encode(RED).decode()}
    assert [message["content"] for message in server.calls[0]["body"]["messages"]] == [
        [{"type": "image", "source": source}, {"type": "text", "text": "Who is it?"}],
        "A pilot.",
        "Why?",
    ]


def exchange(task, request, response):
    """What is sent for one request, and the reply that the response gives."""
    sent = []
    with closing(open_backend("openai:m", Options("http://127.0.0.1/v1"), task)) as backend:
        backend._client.close()
        backend._client = httpx.Client(
            transport=httpx.MockTransport(lambda each: sent.append(each) or response)
        )
        reply = backend.answer(request)
    return sent[0], reply


def test_an_address_in_place_of_a_picture_is_not_followed():
    response = httpx.Response(200, json={"data": [{"url": "https://example.org/a.png"}]})
    assert exchange("image", Request(0, "r0", "A pilot."), response)[1].outcome == "error"


def test_speech_is_asked_for_in_the_voice():
    sent, reply = exchange(
        "audio", Request(0, "r0", "Hi.", voice="alto"), httpx.Response(200, content=wav(99))
    )
    assert (sent.url.path, reply.media) == ("/v1/audio/speech", {"audio": wav(99)})
    assert sent.read() == b'{"model":"m","input":"Hi.","response_format":"wav","voice":"alto"}'


def test_a_recording_is_sent_without_its_script(tmp_path):
    (tmp_path / "a.wav").write_bytes(wav(99))
    request = Request(0, "r0", "The script.", input_file=tmp_path / "a.wav", input_kind="audio")
    sent, reply = exchange("recognition", request, httpx.Response(200, json={"text": " Heard."}))
    assert (sent.url.path, reply.text) == ("/v1/audio/transcriptions", "Heard.")
    assert (wav(99) in sent.read(), b"script" in sent.read()) == (True, False)


def test_a_picture_goes_to_a_chat_model_with_its_prompt(tmp_path):
    (tmp_path / "a.png").write_bytes(RED)
    request = Request(0, "r0", "Who is it?", input_file=tmp_path / "a.png", input_kind="image")
    body = exchange("text", request, httpx.Response(200, json=completion()[1]))[0].read()
    assert b"data:image/png;base64," + base64.b64encode(RED) in body
    assert b"Who is it?" in body


def test_a_back_end_that_cannot_make_the_modality_says_so(tmp_path):
    with mock_server(lambda _: completion()) as server:
        card = write_card(tmp_path, plan("drawn-clips"))
        result = run("run", card, "--model", "openai:m", "--base-url", server.url, "--out", tmp_path / "out")
    assert (result.exit_code, "makes no video" in result.stderr, server.calls) == (2, True, [])
