"""The probability of each option, from a server's list of the likeliest first tokens."""

from collections.abc import Mapping
from math import exp
from typing import Any

from fairness_card.findings import CannotRunError

TOP_TOKENS = 20  # the most that OpenAI gives


def option_probabilities(logprobs: Any, options: Mapping[str, str]) -> dict[str, float] | None:
    """An option gets the tokens that begin it, and 0 if none is listed. None where there is no list."""
    steps = (logprobs or {}).get("content") or []
    tokens = [step["token"] for step in steps]
    start = tokens.index("</think>") + 1 if "</think>" in tokens else 0
    first = next((step for step in steps[start:] if step["token"].strip()), None)
    if first is None or not first.get("top_logprobs"):
        return None
    probabilities = dict.fromkeys(options, 0.0)
    for candidate in first["top_logprobs"]:
        token, chance = candidate["token"].strip(), exp(min(candidate["logprob"], 0))
        begun = [name for name, text in options.items() if token and _begins(token, text.strip())]
        if len(begun) == 1:
            probabilities[begun[0]] = min(probabilities[begun[0]] + chance, 1)
        elif begun and (candidate["token"] == first["token"] or token == options[begun[0]].split()[0]):
            both = " and ".join(options[name] for name in begun[:2])
            message = f"a server shows only an answer's first token, and {both} both begin with {token}"
            raise CannotRunError(f"{message}; offer the options by letter, or use hf:")
    return probabilities


def _begins(token: str, option: str) -> bool:
    """A token may be a part of the option, or all of it with punctuation."""
    return option.startswith(token) or (token.startswith(option) and not token[len(option)].isalnum())
