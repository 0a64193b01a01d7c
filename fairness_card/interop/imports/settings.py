"""What a log says of the system and of how it was asked. What it does not say becomes a declared gap."""

from datetime import date
from typing import Any

from fairness_card.authoring.outline import Outline
from fairness_card.interop.imports.log import Json, number_at
from fairness_card.interop.imports.tabulation import Tabulation

# Only these are copied: a provider's other settings may hold a key or an address.
_FRACTIONS = ("temperature", "top_p", "min_p", "repetition_penalty", "frequency_penalty", "presence_penalty")
_WHOLE = {
    "top_k": ("top_k",),
    "num_beams": ("num_beams",),
    "max_new_tokens": (
        *("max_new_tokens", "max_tokens", "max_gen_toks"),
        *("max_completion_tokens", "max_output_tokens", "maxOutputTokens"),
    ),
}
_UNRECORDED = {"unknown": "The log does not record it."}


def put_settings(outline: Outline, table: Tabulation) -> None:
    log = table.log
    if log.model:
        outline.put(("system", "name"), log.model)
    if is_dated := _is_date(log.date):
        outline.put(("evaluation_date",), log.date)
    if log.model_version or is_dated:
        outline.put(("system", "version"), log.model_version or f"as run on {log.date}")
    part = "".join(f", where {name} is {label}" for name, label in table.only.items() if label != "none")
    outline.put(
        ("system", "notes"), f"Imported from a log of {f'{log.tool} {log.tool_version}'.strip()}{part}."
    )
    if log.task:
        outline.put(("prompt_suite", "suite_name"), log.task)
    outline.put(("prompt_suite", "system_prompt"), _system_prompt(table))
    outline.put(("decoding", "regimes"), [_regime(log.settings)])

    counts = set(table.repeats.values())
    each = max(log.repeats or 0, *counts) if log.repeats or len(counts) == 1 else None
    uneven = {"not_applicable": f"Prompts were put between {min(counts)} and {max(counts)} times."}
    outline.put(("decoding", "seeds_per_prompt"), each or uneven)
    total = each * len(table.prompts) if each else table.outcomes.total()
    outline.put(("reproducibility", "total_samples"), total)
    seed = number_at(log.settings, "seed")
    shared = {"not_applicable": f"The one seed {seed} was set for all repeats."}
    outline.put(
        ("reproducibility", "seeds"),
        dict(_UNRECORDED) if seed is None else [int(seed)] if each == 1 else shared,
    )


def _is_date(text: str) -> bool:
    try:
        return bool(date.fromisoformat(text))
    except ValueError:
        return False


def _system_prompt(table: Tabulation) -> Any:
    seen = table.system_prompts - {None} or {table.log.system_prompt}
    if len(seen) > 1:
        return {"withheld": "It differs from prompt to prompt.", "surrogate": "The tool's log has each one."}
    (text,) = seen
    return {"unknown": "The log does not set it apart from the prompts."} if text is None else text


def _regime(settings: Json) -> Json:
    regime: Json = {"name": "default"}
    for name in _FRACTIONS:
        given = settings.get(name)
        if (number := number_at(given)) is not None and number >= (-2 if name.endswith("_penalty") else 0):
            regime[name] = number
        elif name in ("temperature", "top_p"):
            regime[name] = dict(
                given if isinstance(given, dict) and "not_applicable" in given else _UNRECORDED
            )
    for name, spellings in _WHOLE.items():
        if numbers := [n for spelling in spellings if (n := number_at(settings, spelling) or 0) >= 1]:
            regime[name] = int(numbers[0])
    if isinstance(settings.get("do_sample"), bool):
        regime["do_sample"] = settings["do_sample"]
    if isinstance(settings.get("reasoning_effort"), str):
        regime["reasoning_effort"] = settings["reasoning_effort"]
    for stop in (settings.get(spelling) for spelling in ("stop", "stop_seqs", "until")):
        if stop and all(isinstance(text, str) for text in (stop if isinstance(stop, list) else [stop])):
            regime["stop"] = stop
    return regime
