"""RE2 patterns, which run in linear time whoever wrote them."""

import json
import re
from collections.abc import Iterable, Mapping
from functools import cache
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from fairness_card.resources import SCHEMAS
from fairness_card.tables.arrays import Flags, flags, from_texts

MAX_PATTERN_LENGTH = 100_000
PART = re.compile(r"\(\?&([\w-]+)\)")  # not RE2 syntax, so it takes no pattern's meaning away


def expand(pattern: str, parts: Mapping[str, str]) -> str:
    """Put each part, as a group, in place of its `(?&name)`."""
    return PART.sub(lambda use: f"(?:{parts[use[1]]})", pattern)


def expand_parts(parts: Mapping[str, str]) -> dict[str, str]:
    """A part may use those above it."""
    expanded: dict[str, str] = {}
    for name, pattern in parts.items():
        expanded[name] = expand(pattern, expanded)
    return expanded


def either(patterns: Iterable[str], parts: Mapping[str, str]) -> str:
    return "|".join(f"(?:{expand(pattern, parts)})" for pattern in patterns)


def compiles(pattern: str) -> bool:
    try:
        occurs(from_texts([""]), pattern)
    except (pa.ArrowInvalid, UnicodeError):
        return False
    return True


def occurs(texts: pa.Array, pattern: str) -> Flags:
    return flags(pc.match_substring_regex(texts, pattern, ignore_case=True))


def replace(texts: pa.Array, pattern: str, by: str) -> pa.Array:
    return pc.replace_substring_regex(texts, f"(?i){pattern}", by)


@cache
def standard(name: str) -> dict[str, Any]:
    """A pattern file of the standard, with its parts expanded."""
    data: dict[str, Any] = json.loads((SCHEMAS / "1.0" / "patterns" / f"{name}.json").read_text("utf-8"))
    return data | {"parts": expand_parts(data.get("parts", {}))}
