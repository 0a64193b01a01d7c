"""The fields of a log's samples: which could make a slice, and which ones the user means."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from fairness_card.card.labels import fold
from fairness_card.findings import CannotRunError
from fairness_card.findings.wording import listing, suggest

MOST_LABELS = 500
_LONGEST_LABEL = 200
_MOST_FIELDS = 2000
_DEEPEST = 8
_SHOWN = 30


def leaves(value: Any, name: str = "", depth: int = 0) -> Iterator[tuple[str, Any]]:
    """Nested maps as `a.b`."""
    if not isinstance(value, dict):
        yield name, value
    elif depth < _DEEPEST:
        for key, inner in value.items():
            yield from leaves(inner, f"{name}.{key}" if name else key, depth + 1)


def labels_of(fields: dict[str, Any]) -> dict[str, str]:
    found = {name: _label(value) for name, value in leaves(fields)}
    return {name: label for name, label in found.items() if label}


def _label(value: Any) -> str:
    if isinstance(value, list):
        return "" if any(isinstance(item, dict | list) for item in value) else ", ".join(map(_label, value))
    return "" if value is None else str(value).lower() if isinstance(value, bool) else str(value).strip()


class Fields:
    """The labels of each field, by their folded spelling. A field with too many or too long ones has None."""

    def __init__(self) -> None:
        self.labels: dict[str, dict[str, str] | None] = {}
        self._filled: Counter[str] = Counter()
        self.samples = 0

    def add(self, labels: dict[str, str]) -> None:
        self.samples += 1
        for name, label in labels.items():
            if name not in self.labels and len(self.labels) >= _MOST_FIELDS:
                continue
            self._filled[name] += 1
            if (known := self.labels.setdefault(name, {})) is not None:
                known.setdefault(fold(label[:_LONGEST_LABEL]), label)
                if len(known) > MOST_LABELS or len(label) > _LONGEST_LABEL:
                    self.labels[name] = None

    def find(self, wanted: str) -> str:
        """By its whole name, or by an ending that only one field has."""
        found = [wanted] if wanted in self.labels else [n for n in self.labels if n.endswith(f".{wanted}")]
        if not found:
            endings = [name.rpartition(".")[2] for name in self.labels]
            raise CannotRunError(f"no sample has a field {wanted}; {suggest(wanted, endings, 'fields')}")
        # promptfoo copies a variable into the metadata.
        if any(self.labels[name] != self.labels[found[0]] for name in found) or found[2:]:
            raise CannotRunError(f"{wanted} could be {listing(found, 'or')}; give the whole name")
        if self.labels[found[0]] is None:
            raise CannotRunError(
                f"{found[0]} holds long texts or more than {MOST_LABELS} values, so it names no groups"
            )
        return found[0]

    def spelt(self, name: str, label: str) -> str | None:
        """As the log first spells it, since the validator takes `Woman` and `woman` for one label."""
        return (self.labels[name] or {}).get(fold(label))

    def values(self, name: str) -> list[str]:
        return list((self.labels.get(name) or {}).values())

    def candidates(self, but: str | None) -> list[str]:
        names = [name for name in self.labels if self.values(name)[1:] and name != but and "._" not in name]
        names.sort(key=lambda name: ("." not in name, len(self.values(name))))
        width = max(map(len, names[:_SHOWN]), default=0)
        lines = [f"  {name:{width}}  {self._words(name)}" for name in names[:_SHOWN]]
        return lines + ([f"  and {len(names) - _SHOWN:,} more"] if names[_SHOWN:] else [])

    def _words(self, name: str) -> str:
        values = self.values(name)
        shown = ", ".join(value if len(value) < 25 else f"{value[:23]}…" for value in values[:4])
        words = f"{len(values)} values: {shown}{', …' * bool(values[4:])}"
        filled = self._filled[name]
        return words if filled == self.samples else f"{words} (in {filled:,} of {self.samples:,} samples)"
