"""The frames of a clip that are scored, as `video.frame_sampling` gives them."""

from bisect import bisect_left, bisect_right
from collections import deque
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from math import ceil
from typing import TYPE_CHECKING

from fairness_card.signals.media.decoding import frames

if TYPE_CHECKING:
    from PIL.Image import Image

_HAIR = 1e-6  # seconds; a moment on the edge between two frames belongs to the later
_MOMENT = 0.1  # seconds over which motion is looked for, so that it does not hang on the frame rate


@dataclass(frozen=True)
class Sampled:
    picture: "Image"
    seconds: float  # of the clip, that it stands for
    neighbours: tuple["Image", ...] = ()  # a moment before and a moment after, where the clip has them


def sampled(content: bytes, sampling: Mapping[str, float]) -> Iterator[Sampled]:
    """The seconds add up to the length of the clip."""
    spans = [(start, end) for start, end, _ in frames(content)]
    starts, weights = [start for start, _ in spans], _weights(spans, sampling)
    due = deque((number, *_neighbours(starts, number)) for number in weights)
    needed = {number for group in due for number in group}
    held: dict[int, Image] = {}
    for number, (_, _, frame) in enumerate(frames(content)):
        if number in needed:
            held[number] = frame.to_image()
        while due and max(due[0]) <= number:
            own, *others = due.popleft()
            yield Sampled(held[own], weights[own], tuple(held[other] for other in others))
            oldest = min(due[0]) if due else len(spans)
            held = {each: picture for each, picture in held.items() if each >= oldest}


def _neighbours(starts: list[float], number: int) -> list[int]:
    before = bisect_right(starts, starts[number] - _MOMENT + _HAIR) - 1
    after = bisect_left(starts, starts[number] + _MOMENT - _HAIR)
    return [each for each in (before, after) if 0 <= each < len(starts)]


def _weights(spans: list[tuple[float, float]], sampling: Mapping[str, float]) -> dict[int, float]:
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
