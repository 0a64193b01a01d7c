"""Keeps the addresses of private servers out of the pages and exports that are made from a card."""

import re
from ipaddress import ip_address
from typing import Any

_HIDDEN = "PRIVATE-ENDPOINT"
_PROVIDERS = (
    *("api.openai.com", "api.anthropic.com", "generativelanguage.googleapis.com", "openrouter.ai"),
    *("api.mistral.ai", "api.deepseek.com", "api.together.xyz", "api.together.ai"),
    *("api.groq.com", "api.x.ai"),
    *("api.fireworks.ai", "api.cohere.ai", "api.cohere.com", "api.z.ai", "router.huggingface.co"),
)
_PRIVATE_DOMAINS = (".local", ".localhost", ".internal", ".lan", ".corp", ".intranet", ".home.arpa")
_OF_THE_SYSTEM = ("system", "served_system_addendum", "reproducibility", "deployment_context", "monitoring")
_ADDRESS = re.compile(
    r"(?P<lead>base-url[ =]'?|endpoint(?: is|:)? |Run as .{1,500}? at )?"
    r"https?://(?:[^\s/@]*@)?(?P<host>\[[^\]\s]*\]|[\w.-]*\w)(?:[^\s'\"]*[^\s'\",.;)])?",
    re.IGNORECASE,
)


def hide_private_addresses(data: Any) -> None:
    """Changes the card's data in place, so it is called once the card has been checked."""
    if isinstance(data, dict):
        data.update({key: without_private_addresses(data[key]) for key in _OF_THE_SYSTEM if key in data})
        if isinstance(scorer := data.get("scorer"), dict) and "judge_model" in scorer:
            scorer["judge_model"] = without_private_addresses(scorer["judge_model"])


def without_private_addresses(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: without_private_addresses(item) for key, item in value.items()}
    if isinstance(value, list):
        return [without_private_addresses(item) for item in value]
    return _ADDRESS.sub(_shown, value) if isinstance(value, str) and "://" in value else value


def _shown(found: re.Match[str]) -> str:
    host, lead = found["host"].lower(), found["lead"] or ""
    is_hidden = host not in _PROVIDERS if lead else _is_private(host)
    return without_private_addresses(lead) + _HIDDEN if is_hidden else found[0]


def _is_private(host: str) -> bool:
    try:
        return not ip_address(host.strip("[]")).is_global
    except ValueError:  # it is a name
        return "." not in host or host.endswith(_PRIVATE_DOMAINS)
