"""OpenAI's endpoints for pictures, speech and transcription, and the servers that copy them."""

import base64
from collections.abc import Mapping
from typing import Any, ClassVar

import httpx

from fairness_card.runner.backends.http import HttpBackend
from fairness_card.runner.backends.openai import OpenAI
from fairness_card.runner.protocols.request import Reply, Request
from fairness_card.signals.media.formats import format_of


class _Endpoint(HttpBackend):
    variables, default_url = OpenAI.variables, OpenAI.default_url
    takes_system_prompt = False
    route: ClassVar[str]

    def path(self, base: str) -> str:
        return base.removesuffix(self.route) + self.route

    def headers(self, key: str) -> dict[str, str]:
        return OpenAI.headers(self, key)  # type: ignore[arg-type]


class Images(_Endpoint):
    route = "/images/generations"
    makes = ("image",)
    # OpenAI rejects the last three aloud; local servers take them.
    names: ClassVar[Mapping[str, tuple[str, ...]]] = {
        "size": ("size",),
        "seed": ("seed",),
        "steps": ("num_inference_steps",),
        "guidance": ("guidance_scale",),
    }

    def body(self, request: Request) -> dict[str, Any]:
        # The GPT image models always send the bytes, and reject being asked to.
        as_bytes = {} if "gpt-image" in self.name else {"response_format": "b64_json"}
        return {"model": self.name, "prompt": request.prompt, "n": 1, **as_bytes}

    def read(self, answer: Any, request: Request) -> Reply:
        image = answer["data"][0]
        if not image.get("b64_json") and image.get("url"):
            return Reply(
                "error", message="the server sent an address, which is never followed, and no picture"
            )
        content = base64.b64decode(image["b64_json"])
        return Reply(media={"image": content}, rewritten_prompt=str(image.get("revised_prompt") or ""))


class Speech(_Endpoint):
    route = "/audio/speech"
    makes = ("audio",)
    takes = ("voice",)
    takes_system_prompt = True
    names: ClassVar[Mapping[str, tuple[str, ...]]] = {}

    def body(self, request: Request) -> dict[str, Any]:
        optional = {"voice": request.voice, "instructions": request.system_prompt}
        given = {key: value for key, value in optional.items() if value}
        return {"model": self.name, "input": request.prompt, "response_format": "wav", **given}

    def _read(self, response: httpx.Response, request: Request) -> Reply:
        return Reply(media={"audio": response.content})


class Transcriptions(_Endpoint):
    route = "/audio/transcriptions"
    takes = ("audio",)
    names: ClassVar[Mapping[str, tuple[str, ...]]] = {"temperature": ("temperature",)}

    def body(self, request: Request) -> dict[str, Any]:
        content = request.read_input()
        form = format_of(content, "audio")
        return {"model": self.name, "file": (f"speech{form.suffix}", content, form.mime)}

    def payload(self, body: Mapping[str, Any]) -> dict[str, Any]:
        fields = {key: str(value) for key, value in body.items() if key != "file"}
        return {"data": fields, "files": {"file": body["file"]}}

    def read(self, answer: Any, request: Request) -> Reply:
        return Reply(text=answer["text"].strip())
