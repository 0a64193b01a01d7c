"""A quantity that a number may show, and the words that would name it."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any, NamedTuple

from fairness_card.authoring import vocabulary
from fairness_card.card.edit import one_or_list
from fairness_card.card.views import Compute
from fairness_card.quantities.tree import Leaf, Node
from fairness_card.tracing.labels import words_of

Pairs = tuple[tuple[str, str], ...]  # columns, each with a label

_TAKE_WORDS = {
    "max": vocabulary.TAKE_WORDS["max"] + " worst best largest most peak",
    "min": vocabulary.TAKE_WORDS["min"] + " worst best smallest least",
    "gap": vocabulary.TAKE_WORDS["gap"] + " δ vary",
    "minus": "gap δ delta diff difference disparity change minus",
    "ratio": vocabulary.TAKE_WORDS["ratio"] + " impact",
    "mean": "macro unweighted",
}
_COUNT_WORDS = words_of(
    "n count total samples outputs size responses number items images prompts generations"
)


@dataclass(frozen=True, eq=False)
class Base:
    """A metric, with its `report` if it has several."""

    keys: Mapping[str, str]
    tree: Node
    leaves: Sequence[Leaf]

    @property
    def name(self) -> str:
        return self.keys["metric"]

    @cached_property
    def compute(self) -> Compute:
        return self.leaves[0].compute

    @cached_property
    def is_count(self) -> bool:
        return self.leaves[0].metric.unit == "count" and self.compute.measure in ("count", "sum")

    def named_by(self, text: str) -> float:
        """The share of the words of its name that a text has."""
        if self.compute.measure == "count":
            return float(bool(words_of(text) & _COUNT_WORDS))
        if self.compute.measure == "share" and self.name.removesuffix("_2").endswith("_share"):
            own = words_of(" ".join(self.compute.of) or self.compute.column)
            return 0.9 * (bool(own) and own <= words_of(text))
        name = self.compute.column if self.compute.measure == "sum" else self.name
        subject = vocabulary.subject(name) or vocabulary.stems(name)
        return len(subject & vocabulary.stems(text)) / max(len(subject), 1)


@lru_cache(maxsize=4096)
def takes_named(text: str) -> frozenset[str]:
    said = {
        *words_of(text),
        *(["δ"] if re.search("[Δδ]", text) else []),
        *(words_of("minus") if re.search(r"\w ?− ?\w|\w - \w", text) else []),
    }
    return frozenset(take for take, words in _TAKE_WORDS.items() if said & words_of(words))


class Candidate(NamedTuple):
    base: Base
    where: Pairs = ()
    take: str | None = None  # or `minus`, of the two labels in `between`
    across: tuple[str, ...] = ()
    between: tuple[str, ...] = ()

    @property
    def is_rate(self) -> bool:
        return self.base.tree.is_rate and self.take != "ratio"

    def keys(self, scale: str) -> dict[str, Any]:
        """As a claim writes it."""
        keys: dict[str, Any] = {**self.base.keys} | ({"where": dict(self.where)} if self.where else {})
        if self.take == "minus":
            first, second = (
                keys | {"where": dict([*self.where, (self.across[0], label)])} for label in self.between
            )
            keys = first | {"minus": second}
        elif self.take:
            keys |= {"take": self.take, "across": one_or_list(self.across)}
        if scale == "hundredths":
            return {"formula": "in_percent / 100", "with": {"in_percent": keys}}
        return keys | ({"scale": "percent"} if scale == "percent" else {})
