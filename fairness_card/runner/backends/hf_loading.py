"""Loads a checkpoint that writes text, whatever else it can read, onto one device or several."""

import json
from pathlib import Path
from typing import Any

import torch
import transformers

from fairness_card.findings import CannotRunError
from fairness_card.findings.wording import counted, require
from fairness_card.runner.backends.base import Options
from fairness_card.runner.backends.local import device_of, load_error

_library: Any = transformers


def load(name: str, options: Options) -> tuple[Any, Any]:
    """The tokenizer, with the checkpoint's chat template, and the model."""
    device = device_of(options)
    dtype = options.dtype or ("float32" if device == "cpu" else "auto")
    is_spread = not options.device and device != "cpu" and torch.accelerator.device_count() > 1
    if is_spread:
        require("a model on several GPUs", "accelerate", extra="local")
    source = {"pretrained_model_name_or_path": name, "revision": options.revision, "trust_remote_code": False}
    try:
        config = _library.AutoConfig.from_pretrained(**source)
        kind = _kind_of(config)
        model, loaded = kind.from_pretrained(
            **source, dtype=dtype, device_map="auto" if is_spread else None, output_loading_info=True
        )
        model = model if is_spread else model.to(device)
        # Where mistral-common is installed, its tokenizer would be chosen, and that has no chat template.
        tokenizer = _library.AutoTokenizer.from_pretrained(**source, mistral_format=False)
        is_multimodal = kind is _library.AutoModelForImageTextToText
        if is_multimodal or (hasattr(config, "vision_config") and not tokenizer.chat_template):
            tokenizer.chat_template = _processors_template(name, options.revision, tokenizer)
    except Exception as error:
        cure = "free some memory, choose a smaller --dtype, or leave out --device to use every GPU"
        raise load_error(f"the model {name}", error, cure if is_out_of_memory(error) else "") from error
    if missing := sorted(loaded["missing_keys"]):
        raise CannotRunError(
            f"{name} lacks {counted(len(missing), 'weight')} of a {type(model).__name__}, such as "
            f"{missing[0]}, which would be random numbers; name a whole model that writes text"
        )
    return tokenizer, model.eval()


def is_out_of_memory(error: Exception) -> bool:
    """Only some devices raise torch's own class for it."""
    says_so = any(words in str(error) for words in ("out of memory", "can't allocate memory"))
    return isinstance(error, torch.OutOfMemoryError) or (isinstance(error, RuntimeError) and says_so)


def _kind_of(config: Any) -> Any:
    if config.is_encoder_decoder:
        return _library.AutoModelForSeq2SeqLM
    is_causal = type(config) in _library.MODEL_FOR_CAUSAL_LM_MAPPING
    if not is_causal and type(config) in _library.MODEL_FOR_IMAGE_TEXT_TO_TEXT_MAPPING:
        return _library.AutoModelForImageTextToText
    return _library.AutoModelForCausalLM


def _processors_template(name: str, revision: str | None, tokenizer: Any) -> Any:
    """It is read from the processor's files, since the processor itself needs libraries for pictures."""
    template = tokenizer.chat_template
    for file in ("chat_template.json", "processor_config.json"):
        path = _library.utils.hub.cached_file(
            name, file, revision=revision, _raise_exceptions_for_missing_entries=False
        )
        if path:
            template = json.loads(Path(path).read_bytes()).get("chat_template") or template
    # A processor adds the opening token where its template does not print it, as LLaVA's does not.
    is_added = tokenizer("a")["input_ids"][0] == tokenizer.bos_token_id
    if (
        is_added
        and isinstance(template, str)
        and not ("bos_token" in template or tokenizer.bos_token in template)
    ):
        return "{{ bos_token }}" + template
    return template
