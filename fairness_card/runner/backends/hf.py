"""A local transformers model, in batches."""

import hashlib
import random
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import torch
import transformers
from jinja2 import TemplateError

from fairness_card.findings import CannotRunError
from fairness_card.runner.backends.base import Backend, Options, SettingError, System, without_neutral
from fairness_card.runner.backends.hf_options import option_probabilities
from fairness_card.runner.backends.sampling import SAMPLING_SETTINGS, Sampler
from fairness_card.runner.protocols.request import Reply, Request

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


class HuggingFace(Backend):
    reads = ("batch_size", "device", "dtype", "revision")
    libraries = ("torch", "transformers", "tokenizers")
    gives_probabilities = True
    batch_size = 64

    def __init__(self, name: str, options: Options) -> None:
        super().__init__(name, options)
        self.batch_size = options.batch_size or self.batch_size
        device = options.device or str(torch.accelerator.current_accelerator(check_available=True) or "cpu")
        dtype = options.dtype or ("float32" if device == "cpu" else "auto")
        self._tokenizer, self._model = _load(name, options.revision, device, dtype)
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
        wrapped = self._text(Request(0, "", "{prompt}", system_prompt))
        return {**self._decoding(settings), "device": self._model.device.type, "template": wrapped}

    def generate(self, requests: Sequence[Request]) -> list[Reply]:
        settings = self._decoding(requests[0].settings)
        texts = [self._text(request) for request in requests]
        prompts = self._tokenizer(texts, add_special_tokens=not self._tokenizer.chat_template)["input_ids"]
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
            self._reply(row, text, stops) for row, text in zip(rows[:, start:].tolist(), texts, strict=True)
        ]
        return self._weighed(requests, texts, replies)

    def _weighed(self, requests: Sequence[Request], texts: list[str], replies: list[Reply]) -> list[Reply]:
        places = [place for place, request in enumerate(requests) if request.wants_probabilities]
        if not places:
            return replies
        if texts[places[0]].rstrip().endswith("<think>"):
            message = "this model reasons before it answers, so no option can open its answer"
            raise CannotRunError(f"{message}; take the `probability` signals out of the card")
        prompts, options = [texts[place] for place in places], [requests[place].options for place in places]
        weighed = option_probabilities(self._model, self._tokenizer, prompts, options)
        found = dict(zip(places, weighed, strict=True))
        return [replace(reply, probabilities=found.get(place)) for place, reply in enumerate(replies)]

    def _decoding(self, settings: Mapping[str, Any]) -> dict[str, Any]:
        asked = {"do_sample": True} if settings.get("temperature") else {}
        merged = {**_DEFAULTS, **self._inherited, **asked, **settings}
        if merged["do_sample"] and merged["temperature"]:
            return merged | ({"num_beams": 1} if "num_beams" in self._inherited else {})
        return {key: value for key, value in merged.items() if key not in SAMPLING_SETTINGS} | {
            "do_sample": False
        }

    def _text(self, request: Request) -> str:
        messages = request.messages()
        if not self._tokenizer.chat_template:
            return "\n\n".join(message["content"] for message in messages)
        try:
            return str(
                self._tokenizer.apply_chat_template(messages, tokenize=False, add_generation_prompt=True)
            )
        except TemplateError as error:
            why = f"the model's chat template rejects the request ({error})"
            raise (
                SettingError(["system_prompt"], why) if request.system_prompt else CannotRunError(why)
            ) from error

    def _padded(self, prompts: list[list[int]], new_tokens: int) -> dict[str, torch.Tensor]:
        width = max(map(len, prompts))
        room = getattr(self._model.config, "max_position_embeddings", None)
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

    def _reply(self, tokens: list[int], prompt: str, stops: Sequence[str]) -> Reply:
        end = next((place for place, token in enumerate(tokens) if token in self._ends), None)
        text = self._tokenizer.decode(
            tokens[:end], skip_special_tokens=True, clean_up_tokenization_spaces=False
        )
        cut = min((text.index(stop) for stop in stops if stop in text), default=None)
        opened = "<think>" if prompt.rstrip().endswith("<think>") else ""
        return Reply("truncated" if end is None and cut is None else "ok", opened + text[:cut])


def _load(name: str, revision: str | None, device: str, dtype: str) -> tuple[Any, Any]:
    source = {"pretrained_model_name_or_path": name, "revision": revision, "trust_remote_code": False}
    library: Any = transformers
    try:
        config = library.AutoConfig.from_pretrained(**source)
        kind = library.AutoModelForSeq2SeqLM if config.is_encoder_decoder else library.AutoModelForCausalLM
        model = kind.from_pretrained(**source, dtype=dtype).to(device).eval()
        return library.AutoTokenizer.from_pretrained(**source), model
    except Exception as error:
        reason = (str(error).strip() or type(error).__name__).splitlines()[0][:300]
        cure = "check the name or folder, the device, and HF_TOKEN for a gated model"
        raise CannotRunError(f"cannot load the model {name}: {reason}; {cure}") from error


def system_of(name: str, revision: str | None, details: Mapping[str, str]) -> System:
    if (folder := Path(name)).is_dir():
        return System(folder.resolve().name, _digest(folder), "base-model", details)
    details = {**details, "checkpoint_url": f"https://huggingface.co/{name}"}
    return System(name, _revision(name, revision), "base-model", details)


def _revision(name: str, asked: str | None) -> str:
    """The hub's cache keeps each revision's files in a folder named by its commit."""
    return Path(str(transformers.utils.hub.cached_file(name, "config.json", revision=asked))).parent.name


def _digest(folder: Path) -> str:
    digest = hashlib.sha256()
    for path in sorted(path for path in folder.iterdir() if path.suffix in (".safetensors", ".bin")):
        with path.open("rb") as file:
            digest.update(hashlib.file_digest(file, "sha256").digest())
    return f"weights {digest.hexdigest()[:16]}"
