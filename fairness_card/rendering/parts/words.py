"""A card's data as running text."""

from typing import Any


def flat(value: Any) -> str:
    """Any data, on one line."""

    def inner(part: Any) -> str:
        return flat(part) if is_scalar(part) or not part else f"({flat(part)})"

    if isinstance(value, dict) and value:
        return ", ".join(f"{key}: {inner(part)}" for key, part in value.items())
    if isinstance(value, list) and value:
        return ", ".join(map(inner, value))
    return str(value) if value else "(empty)"


def is_scalar(value: Any) -> bool:
    return not isinstance(value, dict | list)


def capital(text: str) -> str:
    return text[:1].upper() + text[1:]
