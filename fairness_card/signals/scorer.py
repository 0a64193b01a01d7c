"""Every signal of a card, those that need a model included."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Protocol

import pyarrow as pa

from fairness_card.findings import CannotRunError
from fairness_card.signals.classifiers import Classifier, Embedding, TextModel
from fairness_card.signals.judge import Ask, Judge, reason_in, verdict_in
from fairness_card.signals.media.readers import MediaReaders
from fairness_card.signals.outcomes import DECLINED
from fairness_card.signals.reasoning import without_reasoning
from fairness_card.signals.signal import (
    DETERMINISTIC,
    OF_MEDIA,
    Outputs,
    Reader,
    Signal,
    SignalValue,
    reason_column,
)
from fairness_card.signals.signal_set import Signals
from fairness_card.tables.arrays import from_texts

ScoringJob = tuple[Outputs, Mapping[str, Sequence[SignalValue]]]  # with the values that are known already
Scores = dict[str, list[SignalValue]]


class AnyScorer(Protocol):
    """What tabulating needs of a scorer, whether its models are in this process or on a cluster."""

    models: dict[str, dict[str, str | None]]
    needs_counterparts: bool

    def score_each(self, chunks: Iterable[ScoringJob]) -> Iterator[tuple[ScoringJob, Scores]]: ...


class Scorer:
    """Loads its models when it is made, so that a wrong name is found before anything is generated."""

    def __init__(
        self,
        signals: Signals,
        judge: Ask | None = None,
        device: str | None = None,
        known: Collection[str] = (),
        supplied: Mapping[str, Reader] | None = None,
    ) -> None:
        """`known` signals come with each batch, and `supplied` has a reader for each other external one."""
        self._signals, self._supplied = signals, supplied or {}
        self._hub: dict[tuple[str, str, str | None], TextModel] = {}
        self.models: dict[str, dict[str, str | None]] = {}
        self._media = MediaReaders(signals.valid, device)
        self._readers = {
            name: self._reader(signal, judge, device)
            for name, signal in signals.valid.items()
            if signal.use not in (*DETERMINISTIC, "human") and name not in known
        }
        self.models |= self._media.models
        self.needs_counterparts = any(signals.valid[name].use == "embedding" for name in self._readers)

    def score_each(self, chunks: Iterable[ScoringJob]) -> Iterator[tuple[ScoringJob, Scores]]:
        return ((chunk, self.score(*chunk)) for chunk in chunks)

    def score(
        self, outputs: Outputs, given: Mapping[str, Sequence[SignalValue]] | None = None
    ) -> dict[str, list[SignalValue]]:
        """Gives every signal's values, with None after an error, an unclear verdict or no rating.

        The reasons that a judge gave for its verdicts come first, under the name of their column.
        """
        scored: dict[str, pa.Array] = {}
        reasons: Scores = {}
        heard: dict[str, Outputs] = {}
        for name, signal in sorted(self._signals.valid.items(), key=lambda each: each[1].use != "transcript"):
            values: Sequence[SignalValue] = [None] * len(outputs.texts)
            if given and name in given:
                values = given[name]
            elif name in self._readers:
                values = self._read(signal, heard.get(signal.heard) or outputs.of_turn(signal.turn))
                if signal.use == "judge":
                    replies = [str(reply or "") for reply in values]
                    values = [verdict_in(signal, reply) for reply in replies]
                    pairs = zip(replies, values, strict=True)
                    said = [None if value is None else reason_in(signal, reply) for reply, value in pairs]
                    reasons |= {reason_column(name): [*said]} if any(said) else {}
                values = [_against(signal.threshold, value) for value in values]
            if signal.use == "transcript":
                heard[name] = outputs.heard(values)
            scored[name] = pa.array(values, None if any(v is not None for v in values) else pa.int64())
        columns = {name: from_texts(outputs.column(name)) for name in self._signals.reads if outputs.rows}
        columns |= {name: from_texts(list(each.texts)) for name, each in heard.items()}
        scores = self._signals.score(_texts(outputs), from_texts(outputs.outcomes), scored, columns)
        return reasons | {name: scores[name].to_pylist() for name in self._signals.declared if name in scores}

    def _read(self, signal: Signal, outputs: Outputs) -> list[SignalValue]:
        rows = [row for row, outcome in enumerate(outputs.outcomes) if outcome != "error"]
        answers = without_reasoning(_texts(outputs), signal.format).to_pylist()
        scored = replace(outputs, texts=answers).take(rows)
        read = dict(zip(rows, self._readers[signal.name](scored) if rows else (), strict=True))
        return [read.get(row) for row in range(len(outputs.texts))]

    def _reader(self, signal: Signal, judge: Ask | None, device: str | None) -> Reader:
        if signal.use == "judge":
            if judge is None:
                raise CannotRunError(
                    f"the signal {signal.name} needs a judge: name one with --judge BACKEND:NAME"
                )
            return Judge(signal, judge)
        if signal.use == "external":
            return self._supplied[signal.name]
        if signal.use in OF_MEDIA:
            return self._media.reader(signal)
        key = (signal.use, signal.model, signal.revision)
        if key not in self._hub:
            self._hub[key] = TextModel(signal, device)
        model = self._hub[key]
        self.models[signal.name] = {"model": model.hub.name, "revision": model.hub.revision}
        return Classifier(signal, model) if signal.use == "classifier" else Embedding(model)


def _texts(outputs: Outputs) -> pa.Array:
    pairs = zip(outputs.texts, outputs.outcomes, strict=True)
    return from_texts(["" if outcome in DECLINED else text or "" for text, outcome in pairs])


def _against(threshold: float | None, value: SignalValue) -> SignalValue:
    return int(value >= threshold) if threshold is not None and isinstance(value, int | float) else value
