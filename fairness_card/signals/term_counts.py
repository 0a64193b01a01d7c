"""Counts which terms fired and inside which words, so that a term that misfires is seen."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress

import pyarrow as pa

from fairness_card.findings.wording import clip, counted, listing
from fairness_card.signals.keywords import searched_form, term_patterns
from fairness_card.signals.patterns import Texts, occurrences, occurs, pieces, with_parts
from fairness_card.signals.reasoning import without_reasoning
from fairness_card.signals.signal import Signal
from fairness_card.signals.signal_set import Signals
from fairness_card.tables.arrays import from_numpy, from_texts

_LETTERS = r"[\pL\pN\pM]*"
_WORDS_KEPT = 1000  # for each term; a pattern can match without end
_WORDS_SHOWN = 4


@dataclass(frozen=True)
class TermMatch:
    signal: str
    term: str
    count: int
    words: dict[str, int]  # in lower case, the commonest first
    inside: int  # of `count`, those that are part of a longer word


class Matches:
    """Tallies the `keywords` and `regex` signals over batches of outputs."""

    def __init__(self, signals: Signals) -> None:
        self._signals = [signals.valid[name] for name in signals.declared if name in signals.valid]
        self._format = signals.format
        self._counts: Counter[tuple[str, str]] = Counter()
        self._inside: Counter[tuple[str, str]] = Counter()
        self._words: dict[tuple[str, str], Counter[str]] = {}

    def add(self, texts: Sequence[str]) -> None:
        read = Texts(without_reasoning(from_texts(texts), self._format))
        for signal in self._signals:
            if signal.use == "keywords":
                self._add_terms(signal, searched_form(signal, read))
            elif signal.use == "regex":
                found = _found(read.written, with_parts(signal.pattern, signal.parts))
                self._tally(signal.name, signal.pattern, found.total(), found)

    def rows(self) -> list[TermMatch]:
        """The terms that matched, by signal, the commonest first."""
        order = {signal.name: index for index, signal in enumerate(self._signals)}
        keys = sorted(self._counts, key=lambda key: (order[key[0]], -self._counts[key], key[1]))
        return [
            TermMatch(*key, self._counts[key], dict(self._words[key].most_common()), self._inside[key])
            for key in keys
        ]

    def lines(self) -> list[str]:
        return ["".join(c if c.isprintable() else " " for c in _line(row)) for row in self.rows()]

    def _add_terms(self, signal: Signal, texts: pa.Array) -> None:
        for term, pattern in dict(zip(signal.terms, term_patterns(signal), strict=True)).items():
            counts = occurrences(texts, pattern)
            total = int(counts.sum())
            if total and signal.match == "substring":
                before, after = (_LETTERS if end.isalnum() else "" for end in (term[0], term[-1]))
                words = _found(texts.take(from_numpy(counts.nonzero()[0])), before + pattern + after)
                is_whole = occurs(from_texts(list(words)), f"^(?:{pattern})$")
                self._inside[signal.name, term] += total - sum(compress(words.values(), is_whole))
            else:
                words = Counter({term.lower(): total})
            self._tally(signal.name, term, total, words)

    def _tally(self, signal: str, term: str, count: int, words: Counter[str]) -> None:
        if count:
            self._counts[signal, term] += count
            every = self._words.get((signal, term), Counter()) + words
            self._words[signal, term] = Counter(dict(every.most_common(_WORDS_KEPT)))


def _found(texts: pa.Array, pattern: str) -> Counter[str]:
    return Counter(word.lower() for cut in pieces(texts, pattern) for word in cut[1::2] if word)


def _line(row: TermMatch) -> str:
    line = f'{row.signal}: "{clip(row.term)}" matched {counted(row.count, "time")}'
    if list(row.words) != [row.term.lower()]:
        shown = [f'"{clip(word)[:60]}" ({count:,})' for word, count in list(row.words.items())[:_WORDS_SHOWN]]
        line += ", in " + listing([*shown, *(["others"] if len(row.words) > _WORDS_SHOWN else [])])
    return line + (f"; {row.inside:,} inside a longer word" if row.inside else "")
