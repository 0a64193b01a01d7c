"""What goes into a card's system and comes out of it, and whether the signals can read that."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import Any

from fairness_card.card.card import Card
from fairness_card.card.media import SAMPLING, inputs_of, outputs_of
from fairness_card.card.scalars import native
from fairness_card.findings import Problem
from fairness_card.signals import Signal, Signals
from fairness_card.signals.media.formats import KINDS
from fairness_card.signals.media.speech import NEED_WORDS

# The keys of a modality's section that are sent to the model, where they are plain numbers.
SECTION_OF = {
    "steps": "image",
    "guidance": "image",
    "size": "image",
    "length": "video",
    "frame_rate": "video",
}
_FORMS = {
    "steps": r"([1-9]\d{0,5})",
    "guidance": r"(\d+(?:\.\d+)?)",
    "size": r"([1-9]\d{0,4})(?: ?[x×] ?([1-9]\d{0,4}))?(?: ?(?:px|pixels))?",
    "length": r"(\d{1,5}(?:\.\d+)?)(?: ?(?:s|seconds?))?",
    "frame_rate": r"([1-9]\d{0,3}(?:\.\d+)?)(?: ?fps)?",
}


@dataclass(frozen=True)
class Medium:
    outputs: tuple[str, ...] = ("text",)
    inputs: tuple[str, ...] = ()  # the kinds that a prompt's `input` may be; none where no prompt has one
    has_voices: bool = False
    is_recognition: bool = False  # a recording is sent alone, and the prompt is what is said in it

    @property
    def files(self) -> tuple[str, ...]:
        return tuple(kind for kind in self.outputs if kind in KINDS)


def medium_of(card: Card, keys: Collection[str]) -> Medium:
    """`keys` are those of `input` and `voice` that some prompt has."""
    outputs, listed, has_inputs = outputs_of(card), inputs_of(card), "input" in keys
    if has_inputs and (card.get("modality") == "audio" or (listed, outputs) == (("audio",), ("text",))):
        return Medium(("text",), ("audio",), is_recognition=True)
    inputs = tuple(kind for kind in listed if kind in KINDS) or KINDS
    return Medium(outputs, inputs if has_inputs else (), "voice" in keys and "audio" in outputs)


def section_settings(card: Card, medium: Medium) -> dict[str, Any]:
    stated = {name: card.known(kind, name) for name, kind in SECTION_OF.items() if kind in medium.outputs}
    found = {name: re.fullmatch(_FORMS[name], str(text), re.ASCII) for name, text in stated.items()}
    return {name: _setting(name, each) for name, each in found.items() if each}


def _setting(name: str, found: re.Match[str]) -> Any:
    if name == "size":
        return f"{found[1]}x{found[2] or found[1]}"
    return int(found[1]) if name == "steps" else float(found[1])


def unreadable(card: Card, signals: Signals, medium: Medium) -> Iterator[Problem]:
    for name, signal in signals.sound.items():
        at = ("scorer", "signals", name)
        if lacking := _lacking(signal, medium):
            is_heard = lacking == "text" and "audio" in medium.outputs
            hint = (
                "add a signal with use: transcript" if is_heard else "remove the signal, or change `modality`"
            )
            message = f"{name} reads {lacking}, and this card's system gives none"
            yield Problem("not-runnable", at, message, hint, on_key=True)
        elif signal.use == "image-label" and signal.output == "video" and not signal.frames:
            hint = "write it as {per_second: 2}, {every: 12} or {count: 8}"
            yield Problem("not-runnable", SAMPLING, "a run cannot follow a frame sampling in words", hint)
    for name, kind in SECTION_OF.items():
        # Words pass as a disclosure, but a number in them would be printed on the card and never sent.
        stated = card.known(kind, name) if kind in medium.outputs else None
        if re.search(r"\d", str(native(stated))) and name not in section_settings(card, medium):
            hint = (
                "write the value alone, such as 30, 7.5 or 512x512, or declare a gap to leave it to the model"
            )
            yield Problem("not-runnable", (kind, name), f"a run cannot read the {name} to send", hint)


def _lacking(signal: Signal, medium: Medium) -> str | None:
    if signal.use in ("image-label", "transcript"):
        kind = signal.output or "audio"
        return None if kind in medium.outputs else kind
    if signal.use == "speech" and "audio" not in (*medium.outputs, *medium.inputs):
        return "audio"
    if signal.use in ("any", "human", "screen-time") or "refusal" in (signal.use, signal.name):
        return None  # a block sets the refusal signal, words or no words
    reads_words = signal.use != "speech" or signal.measure in NEED_WORDS
    is_spoken = signal.use == "speech" and "audio" in medium.outputs and signal.output != "text"
    return (
        "text" if reads_words and not signal.heard and (is_spoken or "text" not in medium.outputs) else None
    )
