"""What a card says of the modalities that go in and come out."""

from typing import Any

from fairness_card.card.card import Card
from fairness_card.card.scalars import native

SAMPLING = ("video", "frame_sampling")


def outputs_of(card: Card) -> tuple[str, ...]:
    modality = str(card.known("modality") or "text")
    return _names(card.known("multimodal", "outputs")) if modality == "multimodal" else (modality,)


def inputs_of(card: Card) -> tuple[str, ...]:
    """Only a multimodal card lists them."""
    return _names(card.known("multimodal", "inputs")) if card.get("modality") == "multimodal" else ()


def frame_sampling(card: Card) -> dict[str, float]:
    """Empty where it is given in words."""
    stated = card.known(*SAMPLING)
    ways = ("every", "per_second", "count") if isinstance(stated, dict) else ()
    return {way: float(native(stated[way])) for way in ways if way in stated}


def _names(value: Any) -> tuple[str, ...]:
    return tuple(dict.fromkeys(map(str, value if isinstance(value, list) else [value] if value else [])))
