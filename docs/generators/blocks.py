"""Pieces of Markdown."""

from collections.abc import Iterable, Sequence
from html import escape


def table(headers: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    return "\n".join("| " + " | ".join(row) + " |" for row in (headers, ["---"] * len(headers), *rows))


def prose(text: str) -> str:
    """Plain words for Markdown, which keeps any `code` in them."""
    parts = " ".join(text.split()).split("`")
    parts[::2] = [escape(part, quote=False).replace("|", "&#124;").replace("*", "\\*") for part in parts[::2]]
    return "`".join(parts)


def code(words: Iterable[str]) -> str:
    return ", ".join(f"`{word}`" for word in words)


def link(path: str, text: str) -> str:
    return f'<a href="{path}">{text}</a>'
