"""The rule catalogue: one TOML file per area under `rules/`."""

import tomllib
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Literal

Severity = Literal["error", "warning"]


@dataclass(frozen=True)
class Rule:
    """What a finding means, with a piece of a card `before` and `after` it is mended."""

    name: str
    area: str
    severity: Severity
    summary: str
    explanation: str
    before: str
    after: str


@cache
def catalogue() -> dict[str, Rule]:
    return {
        name: Rule(name=name, area=file.stem, **fields)
        for file in sorted((Path(__file__).parent / "rules").glob("*.toml"))
        for name, fields in tomllib.loads(file.read_text(encoding="utf-8")).items()
    }
