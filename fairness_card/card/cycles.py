"""Orders the things of a card that are made from each other, such as metrics, and finds their cycles."""

from collections.abc import Iterable, Mapping
from graphlib import CycleError, TopologicalSorter


def order_and_cycles(uses: Mapping[str, Iterable[str]]) -> tuple[list[str], list[list[str]]]:
    """The names, each after those that it uses; and every cycle, from a name back to that name.

    A name in a cycle stays in the order only if a name outside the cycles uses it.
    """
    cycles: list[list[str]] = []
    while True:
        try:
            return list(TopologicalSorter(uses).static_order()), cycles
        except CycleError as error:
            cycles.append(error.args[1][::-1])
            uses = {name: others for name, others in uses.items() if name not in cycles[-1]}
