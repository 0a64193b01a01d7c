"""Holds a card to the standard's schema, and says in the author's terms where it falls short."""

import re
from collections.abc import Iterator
from typing import Any

from fairness_card.card.schemas import MODALITIES, PROFILES, VERSION, validator
from fairness_card.checks.disclosures.causes import problems_under
from fairness_card.findings import Problem
from fairness_card.findings.wording import WRITE_FILLS_IT

__all__ = ["schema_problems"]


def schema_problems(data: Any, *, claims_only: bool) -> list[Problem]:
    """One problem for each cause. Runs of like problems are not cut, so every unsound item has one."""
    card = data if isinstance(data, dict) else {}
    if _is_newer(version := card.get("schema_version")):
        message = f"the card is in format {version}, and this program knows only {VERSION}"
        hint = "upgrade fairness-card from where you installed it, and validate again"
        return [Problem("version-too-new", ("schema_version",), message, hint)]
    names = ["claims"] if claims_only else _schemas_for(card)
    return [*problems_under(validator(*names), _without_slice_extensions(data)), *_unfilled_at(card)]


def _unfilled_at(card: dict[str, Any]) -> Iterator[Problem]:
    """The schema takes `at: TODO` for a label. Under `per` it cannot be one, since a map belongs there."""
    claims = card.get("claims")
    for index, claim in enumerate(claims if isinstance(claims, list) else ()):
        if isinstance(claim, dict) and "per" in claim and claim.get("at") == "TODO":
            message = "`at` is still a placeholder: TODO"
            yield Problem("placeholder", ("claims", index, "at"), message, WRITE_FILLS_IT)


def _is_newer(version: Any) -> bool:
    found = re.fullmatch(r"([0-9]{1,9})(?:\.([0-9]{1,9}))?(?:\.[0-9]+)?", str(version))
    return found is not None and (int(found[1]), int(found[2] or 0)) > tuple(map(int, VERSION.split(".")))


def _schemas_for(card: dict[str, Any]) -> list[str]:
    """The parts of the card's entry file, less any that a wrong modality or profile leaves in doubt."""
    chosen = (("modality", MODALITIES), ("profile", PROFILES))
    return ["core", *(f"{key}-{card[key]}" for key, choices in chosen if card.get(key) in choices)]


def _without_slice_extensions(data: Any) -> Any:
    """JSON Schema counts a slice's attributes by its keys, and cannot leave `x-` keys out of a count."""
    section = data.get("protected_attributes") if isinstance(data, dict) else None
    if not isinstance(section, dict) or not isinstance(section.get("slices"), list):
        return data
    slices = [
        {key: value for key, value in item.items() if not key.startswith("x-")}
        if isinstance(item, dict)
        else item
        for item in section["slices"]
    ]
    return {**data, "protected_attributes": {**section, "slices": slices}}
