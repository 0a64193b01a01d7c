"""OpenAI's chat completions, and the servers that copy them."""

from base64 import b64encode
from collections.abc import Mapping
from typing import Any, ClassVar

from fairness_card.runner.backends.base import with_reasoning
from fairness_card.runner.backends.http import HttpBackend
from fairness_card.runner.backends.logprobs import TOP_TOKENS, option_probabilities
from fairness_card.runner.protocols.request import Reply, Request
from fairness_card.signals.media.formats import format_of

_AS_NAMED = ("temperature", "top_p", "frequency_penalty", "presence_penalty", "stop", "reasoning_effort")
_OF_OTHER_SERVERS = ("top_k", "min_p", "repetition_penalty")


class OpenAI(HttpBackend):
    gives_probabilities = True
    takes = ("image", "audio")
    variables = "OPENAI"
    default_url = "https://api.openai.com/v1"
    # The older name goes first: OpenAI rejects it aloud, where other servers may ignore the newer one.
    names: ClassVar[Mapping[str, tuple[str, ...]]] = {
        "max_new_tokens": ("max_tokens", "max_completion_tokens"),
        "seed": ("seed", "random_seed"),
        **{name: (name,) for name in (*_AS_NAMED, *_OF_OTHER_SERVERS)},
    }

    def path(self, base: str) -> str:
        return base.removesuffix("/chat/completions") + "/chat/completions"

    def headers(self, key: str) -> dict[str, str]:
        if key and "/openai/deployments/" in self.url.path:  # Azure's older form of address
            return {"api-key": key}
        return {"Authorization": f"Bearer {key}"} if key else {}

    def body(self, request: Request) -> dict[str, Any]:
        logprobs = {"logprobs": True, "top_logprobs": TOP_TOKENS} if request.wants_probabilities else {}
        return {"model": self.name, "messages": _messages(request), "stream": False, **logprobs}

    def read(self, answer: Any, request: Request) -> Reply:
        choice = answer["choices"][0]
        finish, served_by = choice.get("finish_reason"), str(answer.get("model") or "")
        if finish == "content_filter":
            return Reply("blocked", message="finish_reason is content_filter", served_by=served_by)
        if finish in ("error", "abort"):
            return Reply("error", message=f"finish_reason is {finish}")
        message = choice["message"]
        text = _text(message.get("content"))
        if (message.get("refusal") and not text.strip()) or finish == "refusal":
            return Reply("refused", message=str(message.get("refusal") or text), served_by=served_by)
        reasoning = message.get("reasoning_content") or message.get("reasoning")
        raw = with_reasoning(reasoning if isinstance(reasoning, str) else "", text)
        wanted = request.wants_probabilities
        return Reply(
            "truncated" if finish in ("length", "model_length") else "ok",
            raw,
            served_by=served_by,
            probabilities=option_probabilities(choice.get("logprobs"), request.options) if wanted else None,
        )


def _messages(request: Request) -> list[dict[str, Any]]:
    """A file goes with the first thing that the user says."""
    messages: list[dict[str, Any]] = list(request.messages())
    if request.input_file:
        content = request.read_input()
        form, data = format_of(content, request.input_kind), b64encode(content).decode()
        part = (
            {"type": "image_url", "image_url": {"url": f"data:{form.mime};base64,{data}"}}
            if request.input_kind == "image"
            else {"type": "input_audio", "input_audio": {"data": data, "format": form.suffix[1:]}}
        )
        first = next(message for message in messages if message["role"] == "user")
        first["content"] = [part, {"type": "text", "text": first["content"]}]
    return messages


def _text(content: Any) -> str:
    """Mistral sends a list of parts when a model reasons."""
    if content is None or isinstance(content, str):
        return content or ""
    return "".join(with_reasoning(_text(part.get("thinking")), part.get("text", "")) for part in content)
