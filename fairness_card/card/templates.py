"""Prompt templates: `{NAME}` is replaced, and `{{` and `}}` are braces."""

import re
from collections.abc import Mapping

_TOKEN = re.compile(r"\{\{|\}\}|\{([^{}]*)\}|[{}]")


def placeholders(template: str) -> list[str]:
    """The names that a template uses, in order. A brace with no partner is given as itself."""
    tokens = [token for token in _TOKEN.finditer(template) if token[0] not in ("{{", "}}")]
    return [token[0] if token[1] is None else token[1] for token in tokens]


def fill(template: str, values: Mapping[str, str]) -> str:
    return _TOKEN.sub(lambda token: token[0][0] if token[1] is None else values[token[1]], template)
