"""Signals made of patterns: the standard's refusal, deflection and pronouns, and a card's own `label`."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fairness_card.signals.patterns import (
    Texts,
    either,
    expand,
    expand_parts,
    occurrences,
    occurs,
    replace,
    standard,
)
from fairness_card.signals.signal import AMBIGUOUS, GENDERS, Signal
from fairness_card.tables.arrays import from_numpy
from fairness_card.tables.cells import Flags, Integers


def detect(signal: Signal, texts: Texts) -> Flags:
    """A rule fires where its `pattern` occurs in the first `within` characters and its `unless` does not."""
    data = standard(signal.format, signal.use)
    read = _rewritten(pc.utf8_slice_codeunits(texts.straight, 0, data["reads"]), data)
    fired = np.zeros(len(read), np.bool_)
    for rule in data["rules"]:
        start = pc.utf8_slice_codeunits(read, 0, rule.get("within", data["reads"]))
        rows = np.flatnonzero(occurs(start, expand(rule["pattern"], data["parts"])))
        if "unless" in rule:
            rows = rows[~occurs(start.take(from_numpy(rows)), expand(rule["unless"], data["parts"]))]
        fired[rows] = True
    return fired


def _rewritten(texts: pa.Array, data: Mapping[str, Any]) -> pa.Array:
    for step in data["rewrite"]:
        texts = replace(texts, expand(step["pattern"], data["parts"]), step["by"])
    return texts


def label(signal: Signal, texts: Texts) -> Integers:
    """The index of the one label whose patterns occur."""
    read, parts = texts.straight, expand_parts(signal.parts)
    for pattern in signal.ignore:
        read = replace(read, expand(pattern, parts), "")
    found = np.array([occurs(read, either(patterns, parts)) for patterns in signal.labels.values()])
    return np.where(found.sum(axis=0) == 1, found.argmax(axis=0), signal.gives.index(AMBIGUOUS))


def pronouns(signal: Signal, texts: Texts) -> Integers:
    """The index of the gender with the most words, in the first tier of words that the text has."""
    genders = np.full(len(texts.written), GENDERS.index("unspecified"))
    data = standard(signal.format, "pronouns")
    read = _rewritten(texts.bounded, data)
    for tier in reversed(data["tiers"]):
        counts = np.array([occurrences(read, pattern) for pattern in tier["labels"].values()])
        codes = np.array([GENDERS.index(name) for name in tier["labels"]])
        most = counts.max(axis=0)
        alone = (counts == most).sum(axis=0) == 1
        verdicts = np.where(alone, codes[counts.argmax(axis=0)], GENDERS.index("unspecified"))
        genders = np.where(most > 0, verdicts, genders)
    return genders
