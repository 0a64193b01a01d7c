"""Settings that a server ignores in silence. The mocks answer with the marks of the real ones."""

import pytest
from support.commands import run
from support.running import assert_rescored, card_in, completion, mock_server, planned, samples_in, write_card

# What each adds to the body, and to the headers.
LLAMA_CPP = {}, {"Server": "llama.cpp"}
PROXIED_LLAMA_CPP = {"timings": {"prompt_n": 7, "predicted_n": 2}}, {"Server": "nginx"}
OLLAMA = {"system_fingerprint": "fp_ollama"}, {}
LM_STUDIO = {"stats": {}, "system_fingerprint": "mock-2026"}, {}
OTHER = {"system_fingerprint": "fp_44709d6fcb"}, {}


@pytest.fixture
def ask(tmp_path, monkeypatch):
    monkeypatch.delenv("OPENAI_API_KEY", raising=False)

    def ask(marks, settings, *options):
        def respond(body):
            effort = body.get("chat_template_kwargs", {}).get("reasoning_effort")
            return 200, completion(f"{body.get('repeat_penalty')} {effort}")[1] | marks[0], marks[1]

        card = planned()
        card["decoding"]["regimes"][0] |= settings
        with mock_server(respond) as server:
            where = ("--base-url", server.url, "--out", tmp_path / "out")
            result = run("run", write_card(tmp_path, card), "--model", "openai:mock", *where, *options)
        return result, [call["body"] for call in server.calls]

    return ask


@pytest.mark.slow
@pytest.mark.parametrize("marks", [LLAMA_CPP, PROXIED_LLAMA_CPP, LM_STUDIO])
def test_no_answer_is_kept_that_was_made_without_the_penalty(ask, tmp_path, marks):
    result, _ = ask(marks, {"repetition_penalty": 1.3, "top_k": 20})
    assert result.exit_code == 0, result.output
    assert {row["text"] for row in samples_in(tmp_path / "out")} == {"1.3 None"}
    notes = card_in(tmp_path / "out")["system"]["notes"]
    assert "The setting repetition_penalty was sent as repeat_penalty." in notes
    assert_rescored(tmp_path / "out")


@pytest.mark.slow
def test_the_effort_reaches_the_template_of_llama_cpp_for_one_more_request(ask, tmp_path):
    _, bodies = ask(LLAMA_CPP, {"reasoning_effort": "low"}, "--concurrency", 1)
    assert {row["text"] for row in samples_in(tmp_path / "out")} == {"None low"}
    assert [body["reasoning_effort"] for body in bodies] == ["low"] * 17


@pytest.mark.slow
@pytest.mark.parametrize(
    ("marks", "settings"),
    [
        (OLLAMA, {"top_k": 20, "min_p": 0.1, "repetition_penalty": 1.3}),
        (LM_STUDIO, {"reasoning_effort": "low"}),
    ],
)
def test_a_setting_with_no_name_there_is_refused_and_the_cure_works(ask, marks, settings):
    result, _ = ask(marks, settings)
    assert (result.exit_code, "ignores" in result.stderr) == (2, True)
    assert all(f"--omit {name}" in result.stderr for name in settings)
    assert ask(marks, settings, "--omit", ",".join(settings))[0].exit_code == 0


@pytest.mark.slow
def test_another_server_gets_each_request_once_and_as_named(ask):
    settings = {"top_k": 20, "min_p": 0.1, "repetition_penalty": 1.3, "reasoning_effort": "low"}
    result, bodies = ask(OTHER, settings)
    assert (result.exit_code, len(bodies)) == (0, 16)
    assert all(body.items() >= settings.items() and "repeat_penalty" not in body for body in bodies)
