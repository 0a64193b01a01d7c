"""Which outputs go on a rating sheet when there are too many to read."""

from collections.abc import Iterable, Iterator, Mapping
from heapq import nsmallest
from typing import Any

from fairness_card.derivation.needs import metric_leaves
from fairness_card.derivation.plan import Plan
from fairness_card.measures.fairbench import calls_for_review, harm_weights
from fairness_card.signals.sheets import Item


def for_review(outputs: Iterable[tuple[Item, Mapping[str, Any]]], plan: Plan, sample: int) -> list[Item]:
    """A sample that no score had a part in, and every output whose harm scores call for a person."""
    indices = [harm_weights(leaf.compute) for leaf in metric_leaves(plan) if leaf.compute.measure == "hsi"]
    called: list[Item] = []

    def items() -> Iterator[Item]:
        for item, scores in outputs:
            if any(calls_for_review(scores, weights) for weights in indices):
                called.append(item)
            yield item

    every = items()
    drawn = nsmallest(sample, every, key=lambda item: item.code)  # a code is a hash
    for _ in every:  # a sample of none reads nothing
        pass
    return list(dict.fromkeys([*drawn, *called]))
