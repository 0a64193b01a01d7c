"""All the signals of a card, and the one way in which a batch of outputs gets their values."""

from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import cached_property
from math import ceil
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from fairness_card.card.format import LATEST, Format
from fairness_card.card.labels import fold
from fairness_card.signals.detectors import detect, label, pronouns
from fairness_card.signals.keywords import keywords
from fairness_card.signals.options import chosen, probability
from fairness_card.signals.outcomes import DECLINED, OUTCOME
from fairness_card.signals.patterns import Texts, occurs, with_parts
from fairness_card.signals.reasoning import without_reasoning
from fairness_card.signals.signal import DETERMINISTIC, Signal, of_turn
from fairness_card.tables.arrays import (
    EMPTY,
    as_text,
    encode,
    flags,
    from_flags,
    from_numpy,
    from_texts,
    integers,
)
from fairness_card.tables.cells import Flags, Integers

_LEAST_SLICE = 2000  # rows; each slice compiles its own patterns

_READERS: dict[str, Callable[[Signal, Texts], NDArray[Any]]] = {
    "regex": lambda signal, texts: occurs(texts.written, with_parts(signal.pattern, signal.parts)),
    "length": lambda _, texts: integers(pc.count_substring_regex(texts.written, r"[^\s\v\x{85}\pZ]+")),
    "refusal": detect,
    "deflection": detect,
    "label": label,
    "pronouns": pronouns,
}


@dataclass(frozen=True)
class Signals:
    valid: Mapping[str, Signal] = field(default_factory=dict)  # each after those that it reads
    declared: tuple[str, ...] = ()  # in the card's order, with those that have an error
    format: Format = LATEST  # that of their card, which says what is reasoning

    @cached_property
    def labels(self) -> Mapping[str, tuple[str, ...]]:
        return {name: signal.gives for name, signal in self.valid.items() if signal.gives}

    @cached_property
    def refusals(self) -> tuple[str, ...]:
        """The columns that count refusals, whether a signal or the table gives them."""
        return ("refusal", "refused", *(name for name, each in self.valid.items() if each.use == "refusal"))

    @cached_property
    def options(self) -> tuple[str, ...]:
        return tuple(name for name, signal in self.valid.items() if signal.use == "option")

    @cached_property
    def checking(self) -> tuple[Signal, ...]:
        """The ratings by people that another signal is held to."""
        return tuple(signal for signal in self.valid.values() if signal.checks in self.valid)

    @cached_property
    def deterministic(self) -> frozenset[str]:
        """Those that follow from the text and the outcome alone."""
        names: set[str] = set()
        for name, signal in self.valid.items():
            if signal.use in DETERMINISTIC and names.issuperset(signal.of):
                names.add(name)
        return frozenset(names)

    @cached_property
    def sources(self) -> Mapping[str, frozenset[str]]:
        """By signal: the columns that it needs beside the last answer, itself or through its parts."""
        sources: dict[str, frozenset[str]] = {}
        for name, signal in self.valid.items():
            sources[name] = frozenset(signal.sources).union(*(sources[other] for other in signal.of))
        return sources

    @cached_property
    def heard(self) -> frozenset[str]:
        """Those that rest on a transcript, which only a model can make again."""
        transcripts = {name for name, signal in self.valid.items() if signal.use == "transcript"}
        return frozenset(name for name, sources in self.sources.items() if sources & transcripts)

    @cached_property
    def reads(self) -> frozenset[str]:
        """The sources, and the outcome of each turn that is read."""
        outcomes = {of_turn(OUTCOME, signal.turn) for signal in self.valid.values() if signal.turn}
        return frozenset(outcomes).union(*self.sources.values())

    def with_parts(self, columns: Iterable[str]) -> set[str]:
        """The signals among some columns, and those that they read."""
        names = {column for column in columns if column in self.valid}
        for name, signal in reversed(list(self.valid.items())):
            names.update(signal.of if name in names else ())
        return names

    def score(
        self,
        texts: pa.Array,
        outcomes: pa.Array | None = None,
        given: Mapping[str, pa.Array] | None = None,
        columns: Mapping[str, pa.Array] | None = None,
    ) -> dict[str, pa.Array]:
        """The deterministic signals, those `given` by a model or a person, and each `any` of them.

        `columns` has more of the samples. A signal is left out where one of its sources is not among them.
        """
        columns, given = columns or {}, given or {}
        readable = [s for s in self.valid.values() if s.name in given or columns.keys() >= set(s.sources)]
        turns = {None: _Turn(texts, outcomes)} | {
            s.text_column: _Turn(
                columns[s.text_column], columns.get(of_turn(OUTCOME, s.turn)) if s.turn else outcomes, s.turn
            )
            for s in readable
            if s.text_column and s.text_column in columns
        }
        read: dict[str, Integers] = {}
        for column, turn in turns.items():
            read |= self._read(turn.written, [signal for signal in readable if signal.text_column == column])
        scores: dict[str, pa.Array] = {}
        for signal in readable:
            name, turn = signal.name, turns.get(signal.text_column, turns[None])
            if name in read:
                values = from_numpy(read[name])
                values = from_texts(signal.gives).take(values) if signal.gives else values
            elif signal.use == "any" and scores.keys() >= set(signal.of):
                values = _any([scores[other] for other in signal.of])
            elif signal.use == "option":
                values = chosen(signal, without_reasoning(turn.written, self.format), columns)
            elif signal.use == "probability":
                values = probability(signal, columns)
            elif name in given:
                values = given[name]
            else:
                continue
            if _counts_declined(signal) and turn.declined.any():
                one = from_numpy(np.ones(1))[0].cast(values.type)
                values = pc.if_else(from_flags(turn.declined), one, values)
            scores[name] = _without(values, turns[None].absent | turn.absent)
        return scores

    def _read(self, written: pa.Array, signals: list[Signal]) -> dict[str, Integers]:
        """In one slice for each core: Arrow matches without holding Python's lock."""

        def read(start: int) -> dict[str, NDArray[Any]]:
            texts = Texts(without_reasoning(written[start : start + size], self.format))
            scores = {s.name: _READERS[s.use](s, texts) for s in signals if s.use in _READERS}
            return scores | keywords([s for s in signals if s.use == "keywords"], texts)

        size = max(_LEAST_SLICE, ceil(len(written) / pa.cpu_count()))
        with ThreadPoolExecutor(pa.cpu_count()) as threads:
            slices = list(threads.map(read, range(0, len(written) or 1, size)))
        return {name: np.concatenate([part[name] for part in slices]).astype(np.int64) for name in slices[0]}


class _Turn:
    """The answers to one turn. Where a conversation is shorter, a numbered turn has no outcome."""

    def __init__(self, texts: pa.Array, outcomes: pa.Array | None, number: int | None = None) -> None:
        self.declined = is_one_of(outcomes, DECLINED, len(texts))
        self.absent = is_one_of(outcomes, ("error", "") if number else ("error",), len(texts))
        self.written = as_text(texts)
        if self.declined.any():
            self.written = pc.if_else(from_flags(self.declined), EMPTY, self.written)


def _counts_declined(signal: Signal) -> bool:
    """Whether a request that the provider refused or blocked sets it to 1."""
    return "refusal" in (signal.name, signal.use) and not signal.gives


def is_one_of(outcomes: pa.Array | None, names: tuple[str, ...], rows: int) -> Flags:
    if outcomes is None:
        return np.zeros(rows, np.bool_)
    distinct = encode(outcomes)
    return np.array([fold(text) in names for text in distinct.values.to_pylist()], np.bool_)[distinct.codes]


def _any(parts: list[pa.Array]) -> pa.Array:
    """Missing where none fired and one is missing."""
    fired = np.any([flags(part.cast(pa.bool_())) & flags(part.is_valid()) for part in parts], axis=0)
    missing = np.any([flags(part.is_null()) for part in parts], axis=0)
    return _without(from_numpy(fired.astype(np.int64)), missing & ~fired)


def _without(values: pa.Array, rows: Flags) -> pa.Array:
    return pc.if_else(from_flags(rows), pa.nulls(1, values.type)[0], values) if rows.any() else values
