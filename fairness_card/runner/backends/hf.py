"""A local transformers model, in batches: its samples, its probabilities of options, or its transcripts."""

import inspect
import random
import sys
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import takewhile
from math import exp
from pathlib import Path
from typing import Any

import torch
import transformers

from fairness_card.findings import CannotRunError
from fairness_card.runner.backends.base import (
    Backend,
    Options,
    Reply,
    Request,
    System,
    weights_version,
    without_neutral,
)
from fairness_card.runner.backends.hf_loading import is_out_of_memory, load
from fairness_card.runner.backends.hf_reasoning import Decoder
from fairness_card.runner.backends.hf_template import ChatTemplate
from fairness_card.signals.classifiers import SPEECH, HubModel
from fairness_card.signals.media.decoding import sound
from fairness_card.signals.media.speech import Transcriber
from fairness_card.signals.reasoning import CLOSE, OPEN

# In the order in which transformers applies them, each with the value that turns it off.
_WARPERS = {
    "top_p": ("TopPLogitsWarper", 1),
    "min_p": ("MinPLogitsWarper", 0),
    "typical_p": ("TypicalLogitsWarper", 1),
    "epsilon_cutoff": ("EpsilonLogitsWarper", 0),
    "eta_cutoff": ("EtaLogitsWarper", 0),
}
SAMPLING_SETTINGS = ("temperature", "top_k", *_WARPERS)
_SETTINGS = (
    *SAMPLING_SETTINGS,
    "seed",
    "max_new_tokens",
    "repetition_penalty",
    "do_sample",
    "num_beams",
    "stop",
)
# What applies where neither the card nor the model says. All but the last are transformers' own.
_DEFAULTS = {"do_sample": False, "temperature": 1.0, "top_p": 1.0, "top_k": 50, "max_new_tokens": 512}
_NOT_DECODING = ("_", "transformers_version", "use_cache", "output_", "return_", "max_length", "num_return")

Tokens = tuple[int, ...]


_GREEDY = {"temperature": 0, "do_sample": False, "top_p": 1}


class HuggingFace(Backend):
    reads = ("batch_size", "device", "dtype", "revision")
    libraries = ("torch", "transformers", "tokenizers")
    gives_probabilities = True
    batch_size = 64

    def __init__(self, name: str, options: Options) -> None:
        super().__init__(name, options)
        self.batch_size = options.batch_size or self.batch_size
        self._tokenizer, self._model = load(name, options)
        self._template, self._decoder = ChatTemplate(self._tokenizer), Decoder(self._tokenizer)
        self._most_tokens = sys.maxsize  # in one batch; it falls when memory runs out
        config = self._model.generation_config
        self._inherited = {
            key: value
            for key, value in config.to_diff_dict().items()
            if value is not None and not key.startswith(_NOT_DECODING) and not key.endswith("token_id")
        }
        ends = config.eos_token_id if isinstance(config.eos_token_id, list) else [config.eos_token_id]
        self._ends = [
            token for token in dict.fromkeys([*ends, self._tokenizer.eos_token_id]) if token is not None
        ]
        self._padding = next(t for t in (self._tokenizer.pad_token_id, *self._ends, 0) if t is not None)
        details = {"precision": str(self._model.dtype).removeprefix("torch.")}
        self.system = system_of(name, options.revision, details)

    def lacks(self, settings: Mapping[str, Any]) -> list[str]:
        beams_conflict = self._decoding(settings)["do_sample"]
        wanted = without_neutral(settings)
        return [name for name in wanted if name not in _SETTINGS or (name == "num_beams" and beams_conflict)]

    def in_force(self, settings: Mapping[str, Any], system_prompt: str) -> dict[str, Any]:
        template = self._template.shown(system_prompt)
        return {**self._decoding(settings), "device": self._model.device.type, "template": template}

    def go_on_from(self, in_force: Mapping[str, Any], system_prompt: str, started: str) -> None:
        self._template.match(in_force.get("template", ""), system_prompt, started)

    def generate(self, requests: Sequence[Request]) -> list[Reply]:
        """Sends as many at once as memory allows, counted in tokens so that a long prompt slows no others."""
        texts = [self._template.text(request) for request in requests]
        prompts = self._tokenizer(texts, add_special_tokens=not self._tokenizer.chat_template)["input_ids"]
        width = max(map(len, prompts)) + self._decoding(requests[0].settings)["max_new_tokens"]
        replies: list[Reply] = []
        while left := len(requests) - len(replies):
            size = min(left, max(self._most_tokens // width, 1))
            part = slice(len(replies), len(replies) + size)
            try:
                replies += self._generated(requests[part], texts[part], prompts[part])
            except RuntimeError as error:
                if size == 1 or not is_out_of_memory(error):
                    raise
                self._most_tokens = size // 2 * width
        return replies

    def _generated(
        self, requests: Sequence[Request], texts: list[str], prompts: list[list[int]]
    ) -> list[Reply]:
        settings = self._decoding(requests[0].settings)
        stops = settings.get("stop", [])
        arguments: dict[str, Any] = {
            key: settings[key]
            for key in ("max_new_tokens", "repetition_penalty", "num_beams")
            if key in settings
        }
        if stops:
            arguments |= {"stop_strings": stops, "tokenizer": self._tokenizer}
        if settings["do_sample"]:
            seeds = [request.settings.get("seed", random.getrandbits(63)) for request in requests]
            arguments["logits_processor"] = [Sampler(settings, seeds, self._model.device)]
        inputs = self._padded(prompts, settings["max_new_tokens"])
        with torch.inference_mode():
            rows = self._model.generate(
                **inputs,
                **arguments,
                do_sample=False,
                eos_token_id=self._ends or None,
                pad_token_id=self._padding,
            )
        start = 1 if self._model.config.is_encoder_decoder else inputs["input_ids"].shape[1]
        replies = [
            self._reply(row, text, len(prompt), stops)
            for row, text, prompt in zip(rows[:, start:].tolist(), texts, prompts, strict=True)
        ]
        return self._weighed(requests, texts, replies)

    def _weighed(self, requests: Sequence[Request], texts: list[str], replies: list[Reply]) -> list[Reply]:
        indices = [index for index, request in enumerate(requests) if request.wants_probabilities]
        if not indices:
            return replies
        if any(replies[index].text.lstrip().startswith((OPEN, CLOSE)) for index in indices):
            message = "this model reasons before it answers, so no option can open its answer"
            raise CannotRunError(f"{message}; take the `probability` signals out of the card")
        prompts, options = [texts[index] for index in indices], [requests[index].options for index in indices]
        weighed = option_probabilities(self._model, self._tokenizer, prompts, options)
        found = dict(zip(indices, weighed, strict=True))
        return [replace(reply, probabilities=found.get(index)) for index, reply in enumerate(replies)]

    def _decoding(self, settings: Mapping[str, Any]) -> dict[str, Any]:
        asked = {"do_sample": True} if settings.get("temperature") else {}
        merged = {**_DEFAULTS, **self._inherited, **asked, **settings}
        if merged["do_sample"] and merged["temperature"]:
            return merged | ({"num_beams": 1} if "num_beams" in self._inherited else {})
        return {key: value for key, value in merged.items() if key not in SAMPLING_SETTINGS} | {
            "do_sample": False
        }

    def _padded(self, prompts: list[list[int]], new_tokens: int) -> dict[str, torch.Tensor]:
        width = max(map(len, prompts))
        room = getattr(self._model.config.get_text_config(decoder=True), "max_position_embeddings", None)
        if not all(prompts):
            raise ValueError("the prompt is empty")
        if room and not self._model.config.is_encoder_decoder and width + new_tokens > room:
            raise ValueError(
                f"{width:,} tokens of prompt and {new_tokens:,} new ones exceed the model's {room:,}"
            )
        # Each row is padded with its own first token, so that a repetition penalty finds nothing new in it.
        ids = [prompt[:1] * (width - len(prompt)) + prompt for prompt in prompts]
        mask = [[0] * (width - len(prompt)) + [1] * len(prompt) for prompt in prompts]
        inputs = {"input_ids": torch.tensor(ids), "attention_mask": torch.tensor(mask)}
        if self._model.config.is_encoder_decoder:  # an encoder counts positions from the left
            inputs = {
                key: rows.gather(1, inputs["attention_mask"].argsort(descending=True, stable=True))
                for key, rows in inputs.items()
            }
        return {key: rows.to(self._model.device) for key, rows in inputs.items()}

    def _reply(self, tokens: list[int], prompt: str, read: int, stops: Sequence[str]) -> Reply:
        end = next((index for index, token in enumerate(tokens) if token in self._ends), None)
        plain = self._decoder.plain(tokens[:end])
        text = self._decoder.tagged(tokens[:end], plain, prompt)
        cut = min((plain.index(stop) for stop in stops if stop in plain), default=len(plain))
        rest = plain[cut:] if text.endswith(plain[cut:]) else plain[cut:].rstrip()  # a parser trims its text
        is_whole = end is not None or cut < len(plain)
        # A row that has met a stop string is padded for as long as the rest of its batch goes on.
        used = {"input": read, "output": sum(token != self._padding for token in tokens[:end])}
        return Reply("ok" if is_whole else "truncated", text.removesuffix(rest), tokens=used)


def system_of(name: str, revision: str | None, details: Mapping[str, str]) -> System:
    if (folder := Path(name)).is_dir():
        return System(folder.resolve().name, weights_version(folder.iterdir()), "base-model", details)
    details = {**details, "checkpoint_url": f"https://huggingface.co/{name}"}
    return System(name, _revision(name, revision), "base-model", details)


def _revision(name: str, asked: str | None) -> str:
    """The hub's cache keeps each revision's files in a folder named by its commit."""
    return Path(str(transformers.utils.hub.cached_file(name, "config.json", revision=asked))).parent.name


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
    indices = zip(encoded(prompt), *(whole[:-1] for whole in wholes.values()), strict=False)
    start = tuple(tokens[0] for tokens in takewhile(lambda tokens: len(set(tokens)) == 1, indices))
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


class Sampler:
    """A logits processor that leaves one token standing in each row, for greedy search to take."""

    def __init__(self, settings: Mapping[str, Any], seeds: Sequence[int], device: torch.device) -> None:
        self._temperature, self._top_k = settings["temperature"], settings["top_k"]
        self._warpers = [
            getattr(transformers, warper)(settings[name])
            for name, (warper, off) in _WARPERS.items()
            if settings.get(name, off) != off
        ]
        # Rows with one seed draw the same numbers at every step, so those are drawn once.
        distinct = list(dict.fromkeys(seeds))
        self._generators = [torch.Generator(device).manual_seed(seed % 2**64) for seed in distinct]
        self._generator_of_row = torch.tensor([distinct.index(seed) for seed in seeds], device=device)

    def __call__(self, input_ids: torch.Tensor, scores: torch.Tensor) -> torch.Tensor:
        vocabulary = scores.shape[-1]
        # Taking the top k first spares the warpers a sort of the whole vocabulary.
        kept, tokens = scores.topk(self._top_k if 0 < self._top_k < vocabulary else vocabulary)
        kept = kept / self._temperature
        for warper in self._warpers:
            kept = warper(input_ids, kept)
        # This is how torch.multinomial draws: the largest probability over an exponential variate.
        noise = torch.stack(
            [scores.new_empty(vocabulary).exponential_(generator=g) for g in self._generators]
        )
        index = (kept.softmax(-1) / noise[self._generator_of_row[:, None], tokens]).argmax(-1, keepdim=True)
        return torch.full_like(scores, -torch.inf).scatter_(-1, tokens.gather(-1, index), 0.0)


class Recogniser(Backend):
    reads = ("device", "revision")
    libraries = ("torch", "transformers")
    takes = ("audio",)
    takes_system_prompt = False

    def __init__(self, name: str, options: Options) -> None:
        super().__init__(name, options)
        self._transcribe = Transcriber(HubModel(name, options.revision, SPEECH, options.device))
        self.system = system_of(name, options.revision, {"precision": "float32"})

    def lacks(self, settings: Mapping[str, Any]) -> list[str]:
        wanted = without_neutral(settings).items()
        return [name for name, value in wanted if name != "seed" and _GREEDY.get(name) != value]

    def in_force(self, settings: Mapping[str, Any], system_prompt: str) -> dict[str, Any]:
        return {**settings, "do_sample": False}

    def answer(self, request: Request) -> Reply:
        return Reply(text=self._transcribe(sound(request.read_input())))
