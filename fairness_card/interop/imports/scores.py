"""What each of a log's scores is: a rate, another number, or a label."""

import re
from dataclasses import dataclass, field
from math import isfinite
from typing import Any

_MOST_LABELS = 12
_LARGEST = 1e100
_NUMERAL = re.compile(r"[-+]?[0-9]{1,50}(\.[0-9]*)?([eE][-+]?[0-9]{1,2})?")


@dataclass
class Score:
    named: dict[str, float]  # the words that the tool takes for numbers
    given: int = 0
    is_number: bool = True
    is_rate: bool = True
    is_compound: bool = False
    labels: dict[str, None] = field(default_factory=dict)

    @property
    def is_usable(self) -> bool:
        return (
            self.given > 0 and not self.is_compound and (self.is_number or len(self.labels) <= _MOST_LABELS)
        )

    def add(self, value: Any) -> None:
        if _is_missing(value):
            return
        self.given += 1
        self.is_compound |= isinstance(value, list)
        number = self._number(value)
        # One other letter makes `C` a label like the rest, and no longer "correct".
        self.is_number &= number is not None
        self.is_rate &= number in (0, 1)
        if len(self.labels) <= _MOST_LABELS:
            self.labels[str(value)] = None

    def cell(self, value: Any) -> float | str | None:
        if _is_missing(value):
            return None
        number = self._number(value) if self.is_number else None
        return str(value) if number is None else int(number) if self.is_rate else number

    def _number(self, value: Any) -> float | None:
        if isinstance(value, str):
            value = float(value) if _NUMERAL.fullmatch(value) else self.named.get(value)
        return value + 0 if isinstance(value, int | float) and abs(value) < _LARGEST else None


def _is_missing(value: Any) -> bool:
    return value is None or value == "" or (isinstance(value, float) and not isfinite(value))
