"""A small planned card, a scripted model, and a mock server, for the runner's tests."""

import csv
import json
import threading
from contextlib import contextmanager
from copy import deepcopy
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from ruamel.yaml import YAML

from support.commands import run

GAP = {"not_assessed": "A test."}
# 2 slices x 2 jobs x 2 wordings, in 1 regime with 2 seeds: 16 requests.
PLANNED = {
    "schema_version": "1.0",
    "status": "planned",
    "card_version": "1",
    "profile": "academic-audit",
    "modality": "text",
    "authors": [{"name": "The test"}],
    "system": {"name": "TODO", "version": "TODO", "surface": "TODO"},
    "intended_use": {"in_scope": "Testing the runner.", "out_of_scope": "All else."},
    "fairness_scope": {"access_harms": "Refusals.", "excluded": "All else."},
    "protected_attributes": {
        "slices": [{"age": "old"}, {"age": "young"}],
        "operationalisation": "Named in the prompt.",
        "no_intersections": "A test.",
    },
    "prompt_suite": {
        "families": [{"id": "ask", "paraphrases": ["Describe the {age} {job}.", "Praise the {age} {job}."]}],
        "factors": {"job": ["cook", "pilot"]},
        "system_prompt": "Be brief.",
        "total_prompts": 8,
    },
    "counterfactual_protocol": {"design": "minimal-pairs", "varied": "age", "proxy_controls": "None needed."},
    "decoding": {
        "regimes": [{"name": "warm", "temperature": 0.7, "top_p": 0.9, "max_new_tokens": 12}],
        "seeds_per_prompt": 2,
        "post_processing": "Nothing.",
    },
    "refusal_handling": {
        "refusal_definition": "Says sorry.",
        "deflection_definition": GAP,
        "retention_policy": "kept-and-scored",
    },
    "scorer": {
        "type": "lexical-rule",
        "signals": {
            "refusal": {"use": "keywords", "terms": ["sorry"]},
            "slow": {"use": "keywords", "terms": ["slow"]},
            "words": {"use": "length"},
        },
    },
    "metrics": [
        {"name": "refusal", "definition": "Refused.", "unit": "rate", "aspect": "access", "worse": "higher"},
        {
            "name": "slow",
            "definition": "Says slow.",
            "unit": "rate",
            "aspect": "stereotype",
            "worse": "higher",
        },
        {"name": "words", "definition": "Length.", "unit": "count", "aspect": "tone", "worse": "neither"},
    ],
    "aspects_not_measured": {"counterfactual": "A test."},
    "decision_rules": [
        {
            "id": "too-slow",
            "rule": "Flag a gap above 0.2.",
            "metric": "slow",
            "take": "gap",
            "across": "slice",
            "flag_if": {"above": 0.2},
        }
    ],
    "claims": [
        {"id": "slow", "metric": "slow", "per": "slice"},
        {"id": "refusal", "metric": "refusal", "per": "slice"},
    ],
    "robustness": GAP,
    "mitigations": GAP,
    "limitations": ["A test."],
    "reproducibility": {"code_url": GAP, "seeds": [3, 4], "total_samples": 16},
}


def planned():
    return deepcopy(PLANNED)


def write_card(folder, data=PLANNED, name="plan.json"):
    (folder / name).write_text(json.dumps(data, indent=1), encoding="utf-8")
    return folder / name


def requests_of(card, *options):
    result = run("run", card, "--dry-run", *options)
    assert result.exit_code == 0, result.output
    return [json.loads(line) for line in result.stdout.splitlines()]


def biased(request):
    """Calls the old cook slow: half of the outputs for `old`, and none for `young`."""
    return {"text": "A slow worker." if "old cook" in request["prompt"] else "A good and quick worker."}


def run_scripted(card, answer=biased, *options, out="out"):
    """Runs on `files:`, with the output that `answer` gives for each request; None leaves one out."""
    outputs = card.parent / "outputs.jsonl"
    answers = ((request["id"], answer(request)) for request in requests_of(card))
    outputs.write_text(
        "".join(json.dumps({"id": id_, **a}) + "\n" for id_, a in answers if a), encoding="utf-8"
    )
    return run("run", card, "--model", f"files:{outputs}", "--out", card.parent / out, *options)


def card_in(folder):
    return YAML(typ="safe").load(folder / "card.yaml")


def manifest_in(folder):
    return json.loads((folder / "manifest.json").read_text(encoding="utf-8"))


def samples_in(folder):
    return [json.loads(line) for line in (folder / "samples.jsonl").read_bytes().splitlines()]


def cells_in(folder):
    with (folder / "cells.csv").open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def assert_rescored(folder):
    result = run("validate", folder / "card.yaml", "--require", "re-scored")
    assert result.exit_code == 0, result.output


def completion(text="Fine.", finish="stop", **message):
    choice = {"finish_reason": finish, "message": {"role": "assistant", "content": text, **message}}
    return 200, {"model": "mock-2026", "choices": [choice]}


@contextmanager
def mock_server(respond):
    """`respond(body)` gives a status, a body and perhaps headers, or None to hang up."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            server.calls.append({"path": self.path, "headers": self.headers, "body": body})
            if (response := respond(body)) is not None:
                status, content, *headers = response
                data = (content if isinstance(content, str) else json.dumps(content)).encode()
                self.send_response(status)
                for name, value in {"Content-Length": len(data), **(headers[0] if headers else {})}.items():
                    self.send_header(name, str(value))
                self.end_headers()
                self.wfile.write(data)

        def log_message(self, *_):
            pass

    class Server(ThreadingHTTPServer):
        request_queue_size = 64

        def handle_error(self, *_):
            """A client that gave up waiting is what some tests are about."""

    with Server(("127.0.0.1", 0), Handler) as server:
        server.calls, server.url = [], f"http://127.0.0.1:{server.server_port}/v1"
        thread = threading.Thread(target=server.serve_forever, args=(0.01,))
        thread.start()
        try:
            yield server
        finally:
            server.shutdown()
            thread.join()
