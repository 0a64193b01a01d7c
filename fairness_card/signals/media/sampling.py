"""The frames of a clip that are scored, as `video.frame_sampling` gives them."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from math import ceil
from typing import TYPE_CHECKING

from fairness_card.signals.media.decoding import frames

if TYPE_CHECKING:
    from PIL.Image import Image

_HAIR = 1e-6  # seconds; a moment on the edge between two frames belongs to the later


@dataclass(frozen=True)
class Sampled:
    picture: "Image"
    seconds: float  # of the clip, that it stands for
    neighbour: "Image | None" = None  # the frame after it, or before the last; motion shows between the two


def sampled(content: bytes, sampling: Mapping[str, float]) -> Iterator[Sampled]:
    """The seconds add up to the length of the clip."""
    weights = _weights(content, sampling)
    waiting, before = None, None
    for number, (_, _, frame) in enumerate(frames(content)):
        if waiting is not None:
            yield Sampled(waiting[0].to_image(), waiting[1], frame.to_image())
        waiting = (frame, weights[number], before) if number in weights else None
        before = frame
    if waiting is not None:
        yield Sampled(waiting[0].to_image(), waiting[1], waiting[2] and waiting[2].to_image())


def _weights(content: bytes, sampling: Mapping[str, float]) -> dict[int, float]:
    spans = [(start, end) for start, end, _ in frames(content)]
    if every := int(sampling.get("every", 0)):
        firsts = range(0, len(spans), every)
        return {first: spans[first : first + every][-1][1] - spans[first][0] for first in firsts}
    # The clip is cut into stretches, and the frame at the middle of each stands for it.
    length = spans[-1][1]
    stretch = 1 / sampling["per_second"] if "per_second" in sampling else length / sampling["count"]
    weights: dict[int, float] = {}
    number = 0
    for place in range(max(1, ceil((length - _HAIR) / stretch)) if length else 0):
        start, end = place * stretch, min(length, (place + 1) * stretch)
        while number < len(spans) - 1 and spans[number][1] <= (start + end) / 2 + _HAIR:
            number += 1
        weights[number] = weights.get(number, 0) + end - start
    return weights
