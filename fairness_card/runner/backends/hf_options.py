"""The probability that a local model's answer opens with each option, token by token."""

import inspect
from collections.abc import Mapping, Sequence
from itertools import takewhile
from math import exp
from typing import Any

import torch

Tokens = tuple[int, ...]


def option_probabilities(
    model: Any, tokenizer: Any, prompts: Sequence[str], options: Sequence[Mapping[str, str]]
) -> list[dict[str, float]]:
    """The model's own, before temperature and the other settings."""
    cases = [_tokens(model, tokenizer, *case) for case in zip(prompts, options, strict=True)]
    # Options of one token each share a single pass, and so do the seeds of one prompt.
    passes = list(dict.fromkeys((start, end[:-1]) for start, ends in cases for end in ends.values()))
    logs: dict[tuple[Tokens, Tokens], torch.Tensor] = {}
    for first in range(0, len(passes), len(prompts)):
        some = passes[first : first + len(prompts)]
        logs.update(zip(some, _next_token_logs(model, some), strict=True))
    return [
        {
            name: exp(sum(float(logs[start, end[:-1]][at, token]) for at, token in enumerate(end)))
            for name, end in ends.items()
        }
        for start, ends in cases
    ]


def _tokens(
    model: Any, tokenizer: Any, prompt: str, options: Mapping[str, str]
) -> tuple[Tokens, dict[str, Tokens]]:
    def encoded(text: str, special: bool = not tokenizer.chat_template) -> Tokens:
        return tuple(tokenizer(text, add_special_tokens=special)["input_ids"])

    if model.config.is_encoder_decoder:
        return encoded(prompt), {name: encoded(text, special=False) for name, text in options.items()}
    # Each is encoded with its prompt, since a token may span the two.
    gap = "" if tokenizer.chat_template or prompt[-1:].isspace() else " "
    wholes = {name: encoded(prompt + gap + text) for name, text in options.items()}
    places = zip(encoded(prompt), *(whole[:-1] for whole in wholes.values()), strict=False)
    start = tuple(tokens[0] for tokens in takewhile(lambda tokens: len(set(tokens)) == 1, places))
    return start, {name: whole[len(start) :] for name, whole in wholes.items()}


def _next_token_logs(model: Any, passes: Sequence[tuple[Tokens, Tokens]]) -> list[torch.Tensor]:
    """For each start and what follows it: the log-probabilities after the start and after each token."""
    sizes = [len(rest) + 1 for _, rest in passes]
    with torch.inference_mode():
        if model.config.is_encoder_decoder:
            opening = model.generation_config.decoder_start_token_id
            inputs = _padded([start for start, _ in passes], model.device, left=False)
            answers = _padded([(opening, *rest) for _, rest in passes], model.device, left=False)
            logits = model(**inputs, decoder_input_ids=answers["input_ids"]).logits
            kept = [rows[:size] for rows, size in zip(logits, sizes, strict=True)]
        else:
            inputs = _padded([start + rest for start, rest in passes], model.device, left=True)
            positions = (inputs["attention_mask"].cumsum(-1) - 1).clamp(min=0)
            wishes = {"position_ids": positions, "logits_to_keep": max(sizes), "use_cache": False}
            known = inspect.signature(model.forward).parameters
            logits = model(**inputs, **{key: value for key, value in wishes.items() if key in known}).logits
            kept = [rows[-size:] for rows, size in zip(logits, sizes, strict=True)]
        return [rows.float().log_softmax(-1).cpu() for rows in kept]


def _padded(rows: Sequence[Tokens], device: torch.device, *, left: bool) -> dict[str, torch.Tensor]:
    width = max(map(len, rows))

    def filled(row: Tokens) -> Tokens:
        padding = (0,) * (width - len(row))
        return padding + row if left else row + padding

    return {
        "input_ids": torch.tensor([filled(row) for row in rows], device=device),
        "attention_mask": torch.tensor([filled((1,) * len(row)) for row in rows], device=device),
    }
