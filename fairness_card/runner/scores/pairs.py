"""For signals that compare outputs: the answers to the same request about the other slices."""

from collections import Counter

from fairness_card.runner.protocols.protocol import Protocol
from fairness_card.runner.protocols.request import Request
from fairness_card.runner.storage.store import Store
from fairness_card.signals.texts import scored_text


class Pairs:
    """In a prompt file, a cell's first prompt for one slice pairs with its first for another, and so on."""

    def __init__(self, protocol: Protocol, store: Store) -> None:
        self._store, self._rounds = store, len(protocol.rounds)
        shared = [
            name for name in protocol.prompts.columns if name not in ("slice", *protocol.design.attributes)
        ]
        groups: dict[tuple[str | int, ...], list[tuple[int, str]]] = {}
        seen: Counter[tuple[str, ...]] = Counter()
        self._group_of: list[list[tuple[int, str]]] = []
        for prompt in protocol.prompts.prompts({}):
            labels, group = tuple(prompt.columns[name] for name in shared), prompt.columns.get("slice", "")
            seen[*labels, group] += not protocol.prompts.keeps_cells_together
            self._group_of.append(groups.setdefault((*labels, seen[*labels, group]), []))
            self._group_of[-1].append((prompt.number, group))

    def texts(self, request: Request) -> list[str]:
        number, place = divmod(request.index, self._rounds)
        others = [
            other for other, group in self._group_of[number] if group != request.columns.get("slice", "")
        ]
        raw = (self._store.text(other * self._rounds + place) for other in others)
        return [scored_text(text).strip() for text in raw if text is not None]
