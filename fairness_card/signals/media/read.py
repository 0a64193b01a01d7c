"""What a signal takes from the rest of its card: the output that it reads, and the frames."""

from collections.abc import Iterator, Mapping
from typing import Any

from fairness_card.card.card import Card
from fairness_card.card.media import frame_sampling, outputs_of
from fairness_card.findings import Pointer, Problem
from fairness_card.findings.wording import clip, listing, suggest
from fairness_card.signals.signal import Signal

_NO_WORDS = ("any", "probability", "image-label", "screen-time", "transcript", "human", "embedding")


def placed(card: Card, signal: Signal, others: Mapping[str, Signal]) -> Signal:
    outputs, update = outputs_of(card), dict[str, Any]()
    if signal.use == "image-label":
        output = signal.output or ("video" if "video" in outputs and "image" not in outputs else "image")
        update = {"output": output, "frames": frame_sampling(card) if output == "video" else {}}
    elif signal.use not in _NO_WORDS:
        by_default = (
            "audio" if "text" not in outputs or (signal.use == "speech" and "audio" in outputs) else ""
        )
        transcripts = (name for name, other in others.items() if other.use == "transcript")
        if (signal.output or by_default) == "audio" and not signal.turn:
            update = {"heard": next(transcripts, "")}
    return signal.model_copy(update=update) if update else signal


def media_problems(
    card: Card, signal: Signal, others: Mapping[str, Signal], declared: tuple[str, ...], at: Pointer
) -> Iterator[Problem]:
    name, output = signal.name, card.get(*at, "output")
    readable = ("image", "video") if signal.use == "image-label" else ("text", "audio")
    has_transcript = any(card.get(*at[:-1], other, "use") == "transcript" for other in declared)
    if output and output not in readable:
        message = f"{name} cannot read the {output}"
        yield Problem("signal-invalid", (*at, "output"), message, f"it reads {listing(readable, 'or')}")
    elif output == "audio" and not has_transcript:
        message, hint = (
            f"{name} reads speech, and nothing writes it down",
            "add a signal with use: transcript",
        )
        yield Problem("signal-invalid", (*at, "output"), message, hint)
    if signal.use == "screen-time":
        yield from _source_problems(signal, others, declared, at)


def _source_problems(
    signal: Signal, others: Mapping[str, Signal], declared: tuple[str, ...], at: Pointer
) -> Iterator[Problem]:
    source = others.get(signal.of[0])
    if signal.of[0] not in declared:
        message = f"{signal.name} reads {clip(signal.of[0])}, which is no signal"
        yield Problem("signal-unknown", (*at, "of"), message, suggest(signal.of[0], declared, "signals"))
    elif source and (source.output != "video" or source.use != "image-label" or signal.of[1:]):
        message = f"{signal.name} reads {listing(signal.of)}, which is not one labelling of a clip's frames"
        yield Problem(
            "signal-invalid", (*at, "of"), message, "name one image-label signal that reads the video"
        )
    elif source and signal.label is not None and signal.label not in source.gives:
        message = f"{source.name} gives no label {clip(signal.label)}"
        yield Problem(
            "signal-invalid", (*at, "label"), message, suggest(signal.label, source.gives, "labels")
        )
