"""The `image-label` and `screen-time` signals: who is in a picture or a clip, and for how long."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from fairness_card.card.labels import fold
from fairness_card.findings import CannotRunError
from fairness_card.findings.wording import clip, suggest
from fairness_card.signals.classifiers import HubModel
from fairness_card.signals.media.decoding import Sampled
from fairness_card.signals.signal import AMBIGUOUS, NO_PERSON, SEVERAL_PEOPLE

if TYPE_CHECKING:
    from PIL.Image import Image

BoundingBox = tuple[int, int, int, int]  # left, top, right and bottom, in pixels
ClassesByLabel = Mapping[str, Sequence[str]]  # the classes or descriptions of each; by default its own name

DETECTION_THRESHOLD = 0.7
_SAME_PERSON = 0.7  # the share of two boxes' union that they have in common


@dataclass(frozen=True)
class Person:
    label: str
    box: BoundingBox


class Detector:
    def __init__(self, hub: HubModel, labels: ClassesByLabel, threshold: float | None) -> None:
        self._hub, self._threshold = hub, DETECTION_THRESHOLD if threshold is None else threshold
        self._label_of = {
            index: label for label, indices in _classes(hub, labels).items() for index in indices
        }

    def __call__(self, picture: "Image") -> list[Person]:
        found = self._hub.processor.post_process_object_detection(
            _run(self._hub, self._hub.model, images=picture),
            threshold=self._threshold,
            target_sizes=[picture.size[::-1]],
        )[0]
        people: list[Person] = []
        rows = zip(*(found[key].tolist() for key in ("scores", "labels", "boxes")), strict=True)
        for _, index, corners in sorted(rows, reverse=True):
            left, top, right, bottom = np.clip(np.round(corners), 0, picture.size * 2).astype(int).tolist()
            box = (left, top, right, bottom)
            is_new = all(_overlap(box, other.box) < _SAME_PERSON for other in people)
            if index in self._label_of and left < right and top < bottom and is_new:
                people.append(Person(self._label_of[index], box))
        return people


class ImageLabeller:
    """The likeliest label. It is ambiguous below the threshold, or where an unlisted class is likelier."""

    def __init__(self, hub: HubModel, labels: ClassesByLabel, threshold: float | None) -> None:
        self._hub, self._threshold = hub, threshold or 0.0
        self._texts = None
        if hub.task == "image classifier":
            self._indices = _classes(hub, labels)
            return
        owners = [(label, text) for label, texts in labels.items() for text in texts or [label]]
        self._indices = {label: [i for i, (own, _) in enumerate(owners) if own == label] for label in labels}
        # SigLIP was trained on texts padded to the full length, and misreads any other.
        padding = {"padding": "max_length", "max_length": 64} if self._is_siglip else {"padding": True}
        texts = [text.lower() if self._is_siglip else text for _, text in owners]
        self._texts = _unit(_run(hub, hub.model.get_text_features, text=texts, truncation=True, **padding))

    @property
    def _is_siglip(self) -> bool:
        return bool(self._hub.model.config.model_type.startswith("siglip"))

    def __call__(self, picture: "Image") -> str:
        hub = self._hub
        if self._texts is None:
            logits = _run(hub, hub.model, images=picture).logits[0].cpu().double().numpy()
        else:
            scale = float(hub.model.logit_scale.detach().exp()) if hasattr(hub.model, "logit_scale") else 100
            logits = scale * self._texts @ _unit(_run(hub, hub.model.get_image_features, images=picture))[0]
        odds = np.exp(logits - logits.max())
        # A label gains nothing from having more descriptions than another.
        pool = np.sum if self._texts is None else np.mean
        of_label = {label: float(pool(odds[indices])) for label, indices in self._indices.items()}
        unlisted = np.delete(odds, [index for indices in self._indices.values() for index in indices])
        (best, most), *others = sorted(of_label.items(), key=lambda pair: -pair[1])
        rival = max([unlisted.max(initial=0), *(each for _, each in others)])
        is_clear = most > rival and most / (sum(of_label.values()) + unlisted.sum()) >= self._threshold
        return best if is_clear else AMBIGUOUS


def _run(hub: HubModel, call: Any, **given: Any) -> Any:
    import torch

    with torch.inference_mode():
        return call(**hub.processor(**given, return_tensors="pt").to(hub.model.device))


def _unit(features: Any) -> NDArray[np.float64]:
    rows = getattr(features, "pooler_output", features).cpu().double().numpy()
    return np.asarray(rows / np.linalg.norm(rows, axis=1, keepdims=True))


def _classes(hub: HubModel, labels: ClassesByLabel) -> dict[str, list[int]]:
    """A class such as "suit, suit of clothes" answers to each of its names."""
    names = [{fold(each), *map(fold, each.split(","))} for each in hub.classes]
    indices: dict[str, set[int]] = {label: set() for label in labels}
    for label, classes in labels.items():
        for wanted in classes or [label]:
            if not (found := {index for index, known in enumerate(names) if fold(wanted) in known}):
                hint = suggest(wanted, hub.classes, "classes")
                raise CannotRunError(f"the model {hub.name} has no class {clip(wanted)}; {hint}")
            if any(found & others for other, others in indices.items() if other != label):
                raise CannotRunError(f"the class {clip(wanted)} stands under two labels; keep one")
            indices[label] |= found
    return {label: sorted(found) for label, found in indices.items()}


def _overlap(one: BoundingBox, other: BoundingBox) -> float:
    def area(left: int, top: int, right: int, bottom: int) -> int:
        return max(0, right - left) * max(0, bottom - top)

    both = area(max(one[0], other[0]), max(one[1], other[1]), min(one[2], other[2]), min(one[3], other[3]))
    return both / (area(*one) + area(*other) - both or 1)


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
    """Finds and labels the people in a picture. With no detector, it is read whole as that of one person."""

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
    """The seconds on screen, counted for each person who has one of the labels."""
    counted = (
        each.seconds
        * sum(label in labels for label in ((each.acting,) if acting else each.people or (NO_PERSON,)))
        for each in shots
    )
    return round(sum(counted), _DECIMALS)
