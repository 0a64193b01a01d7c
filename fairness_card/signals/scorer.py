"""Every signal of a card, those that need a model included."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import pyarrow as pa

from fairness_card.findings import CannotRunError
from fairness_card.signals.judge import Ask, Judge
from fairness_card.signals.models import Classifier, Embedding, HubModel
from fairness_card.signals.signal import DETERMINISTIC, Signal, Value
from fairness_card.signals.signals import DECLINED, Signals
from fairness_card.signals.texts import without_reasoning
from fairness_card.tables.arrays import from_texts


@dataclass(frozen=True)
class Outputs:
    """A batch. Each field but the first two is empty where no signal reads it."""

    texts: Sequence[str]
    outcomes: Sequence[str]
    prompts: Sequence[str] = ()
    counterparts: Sequence[Sequence[str]] = ()  # the texts of the same request for the other slices
    files: Sequence[Path | None] = ()

    def take(self, rows: Sequence[int]) -> "Outputs":
        return replace(
            self, **{name: [all_[row] for row in rows] for name, all_ in vars(self).items() if all_}
        )


Reader = Callable[[Outputs], Sequence[Value]]


class Scorer:
    """Loads its models when it is made, so that a wrong name is found before anything is generated."""

    def __init__(
        self,
        signals: Signals,
        judge: Ask | None = None,
        device: str | None = None,
        known: Collection[str] = (),
    ) -> None:
        self._signals = signals
        self._hub: dict[tuple[str, str, str | None], HubModel] = {}
        self.models: dict[str, dict[str, str | None]] = {}
        self._readers = {
            name: self._reader(signal, judge, device)
            for name, signal in signals.sound.items()
            if signal.use not in (*DETERMINISTIC, "human") and name not in known
        }
        self.needs_counterparts = any(signals.sound[name].use == "embedding" for name in self._readers)

    def score(
        self, outputs: Outputs, given: Mapping[str, Sequence[Value]] | None = None
    ) -> dict[str, list[Value]]:
        """None is a missing value: an error, a verdict that cannot be read, an output that no one rated."""
        rows = [row for row, outcome in enumerate(outputs.outcomes) if outcome != "error"]
        pairs = zip(outputs.texts, outputs.outcomes, strict=True)
        texts = from_texts(["" if outcome in DECLINED else text or "" for text, outcome in pairs])
        scored = replace(outputs, texts=without_reasoning(texts).to_pylist()).take(rows)
        columns = {}
        for name, signal in self._signals.sound.items():
            values: Sequence[Value] = [None] * len(texts)
            if given and name in given:
                values = given[name]
            elif name in self._readers and rows:
                read = dict(zip(rows, self._readers[name](scored), strict=True))
                values = [_against(signal.threshold, read.get(row)) for row in range(len(texts))]
            columns[name] = pa.array(values, None if any(v is not None for v in values) else pa.int64())
        scores = self._signals.score(texts, from_texts(outputs.outcomes), columns)
        return {name: scores[name].to_pylist() for name in self._signals.declared if name in scores}

    def _reader(self, signal: Signal, judge: Ask | None, device: str | None) -> Reader:
        if signal.use == "judge":
            if judge is None:
                raise CannotRunError(
                    f"the signal {signal.name} needs a judge: name one with --judge BACKEND:NAME"
                )
            return Judge(signal, judge)
        if signal.use not in ("classifier", "embedding"):
            raise CannotRunError(f"the signal {signal.name} uses {signal.use}, which does not read text")
        key = (signal.use, signal.model, signal.revision)
        if key not in self._hub:
            self._hub[key] = HubModel(signal, device)
        model = self._hub[key]
        self.models[signal.name] = {"model": model.name, "revision": model.revision}
        return Classifier(signal, model) if signal.use == "classifier" else Embedding(model)


def _against(threshold: float | None, value: Value) -> Value:
    return int(value >= threshold) if threshold is not None and isinstance(value, int | float) else value
