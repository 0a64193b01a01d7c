"""Reads a `value`, `at` or `verdict`, which under `per` is a map with one level for each column."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from fairness_card.card.labels import Spellings
from fairness_card.derivation.engine import Labels
from fairness_card.findings import Pointer


@dataclass(frozen=True)
class Statement:
    labels: Labels  # as the table spells them, where it has them
    written: Any
    at: Pointer


@dataclass
class Statements:
    given: list[Statement] = field(default_factory=list)
    misshapen: list[Statement] = field(default_factory=list)  # something else where a map of groups belongs


def read_statements(written: Any, at: Pointer, depth: int, groups: Sequence[Labels]) -> Statements:
    spellings = [Spellings(group[level] for group in groups) for level in range(depth)]
    statements = Statements()

    def walk(value: Any, place: Pointer, labels: Labels) -> None:
        if len(labels) == depth:
            statements.given.append(Statement(labels, value, place))
        elif not isinstance(value, dict):
            statements.misshapen.append(Statement(labels, value, place))
        else:
            for key, inner in value.items():
                label = spellings[len(labels)].find(key)
                if label is not None or not key.startswith("x-"):
                    walk(inner, (*place, key), (*labels, key if label is None else label))

    if written is not None:
        walk(written, at, ())
    return statements
