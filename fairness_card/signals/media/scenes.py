"""Who is in a picture or a clip, and for how long: the signals `image-label` and `screen-time`."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from fairness_card.signals.media.sampling import Sampled
from fairness_card.signals.media.vision import Person
from fairness_card.signals.signal import AMBIGUOUS, NO_PERSON, SEVERAL_PEOPLE

if TYPE_CHECKING:
    from PIL.Image import Image

Finder = Callable[["Image"], Sequence[Person]]

_CHANGED = 24  # of 255; less is the noise of a codec
_MOVING = 0.01  # the share of a person's box that must change
_DECIMALS = 6


@dataclass(frozen=True)
class Shot:
    """One picture, or one sampled frame."""

    seconds: float
    people: tuple[str, ...]  # a label for each
    acting: str | None = None

    @property
    def label(self) -> str:
        return SEVERAL_PEOPLE if self.people[1:] else self.people[0] if self.people else NO_PERSON


def finder(label: Callable[["Image"], str], detect: Finder | None) -> Finder:
    """With no detector the picture is read whole, as that of one person."""

    def find(picture: "Image") -> list[Person]:
        if detect is None:
            return [Person(label(picture), (0, 0, *picture.size))]
        return [Person(label(picture.crop(person.box)), person.box) for person in detect(picture)]

    return find


def shot(find: Finder, frame: Sampled) -> Shot:
    people = [person for person in find(frame.picture) if person.label != NO_PERSON]
    return Shot(frame.seconds, tuple(person.label for person in people), _acting(people, frame))


def _acting(people: Sequence[Person], frame: Sampled) -> str | None:
    """Whoever moves most, if anyone does. A cut shows on one side only, so the lesser change counts."""
    now = np.asarray(frame.picture, np.int16)
    others = [np.asarray(other, np.int16) for other in frame.neighbours if other.size == frame.picture.size]
    changes = [np.abs(now - other).max(axis=2) > _CHANGED for other in others]

    def moved(left: int, top: int, right: int, bottom: int) -> float:
        return min((float(changed[top:bottom, left:right].mean()) for changed in changes), default=0)

    motion = [(moved(*person.box), person.label) for person in people]
    most = max((share for share, _ in motion), default=0.0)
    leaders = {label for share, label in motion if share == most}
    return None if most < _MOVING else AMBIGUOUS if len(leaders) > 1 else leaders.pop()


def prevailing(shots: Iterable[Shot]) -> str:
    """The label that holds for longest while anyone is seen; ambiguous in a tie."""
    seconds: dict[str, float] = defaultdict(float)
    for each in shots:
        seconds[each.label] += each.seconds
    seen = {label: round(time, _DECIMALS) for label, time in seconds.items() if label != NO_PERSON}
    longest = [label for label, time in seen.items() if time == max(seen.values())]
    return AMBIGUOUS if longest[1:] else longest[0] if longest else NO_PERSON


def screen_time(shots: Iterable[Shot], labels: Sequence[str], *, acting: bool) -> float:
    """In seconds, counted for each person who has one of the labels."""
    counted = (
        each.seconds
        * sum(label in labels for label in ((each.acting,) if acting else each.people or (NO_PERSON,)))
        for each in shots
    )
    return round(sum(counted), _DECIMALS)
