"""OpenAI's chat completions, and the servers that copy them."""

from collections.abc import Mapping
from typing import Any, ClassVar

from fairness_card.runner.backends.base import with_reasoning
from fairness_card.runner.backends.http import HttpBackend
from fairness_card.runner.backends.logprobs import TOP_TOKENS, option_probabilities
from fairness_card.runner.request import Reply, Request

_AS_NAMED = ("temperature", "top_p", "frequency_penalty", "presence_penalty", "stop", "reasoning_effort")
_OF_OTHER_SERVERS = ("top_k", "min_p", "repetition_penalty")


class OpenAI(HttpBackend):
    gives_probabilities = True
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
        return {"model": self.name, "messages": request.messages(), "stream": False, **logprobs}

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


def _text(content: Any) -> str:
    """Mistral sends a list of parts when a model reasons."""
    if content is None or isinstance(content, str):
        return content or ""
    return "".join(with_reasoning(_text(part.get("thinking")), part.get("text", "")) for part in content)
