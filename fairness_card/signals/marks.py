"""Finds the words of an output that a signal matched.

A signal reads a text after it was normalised and rewritten, so each match is traced back through that.
"""

import re
import unicodedata
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate, chain

import pyarrow as pa

from fairness_card.signals.keywords import TERMS_AT_ONCE, searched_form, term_patterns
from fairness_card.signals.patterns import Texts, either, expand, expand_parts, pieces, standard, with_parts
from fairness_card.signals.signal import Signal
from fairness_card.tables.arrays import from_texts

MARKED = ("keywords", "regex", "label", "pronouns", "refusal", "deflection")
Span = tuple[int, int]  # in characters

# A form leaves ASCII as it is, and treats a Korean word as a whole.
_RUN = re.compile(r"[\x00-\x7f]+(?=[\x00-\x7f])|[\u1100-\u11ff\uac00-\ud7af]+|.", re.DOTALL)


@dataclass(frozen=True)
class _Rewritten:
    """A text that was made from another, piece for piece."""

    text: str
    source: "_Rewritten | None" = None
    before: Sequence[str] = ()
    after: Sequence[str] = ()

    def changed(self, before: Sequence[str], after: Sequence[str]) -> "_Rewritten":
        return self if before == after else _Rewritten("".join(after), self, before, after)

    def in_original(self, spans: list[Span]) -> list[Span]:
        """A span that ends inside a changed piece grows to hold all of that piece."""
        if self.source is None or not spans:
            return spans
        old, new = ([0, *accumulate(map(len, side))] for side in (self.before, self.after))

        def back(position: int, piece: int, *, is_end: bool) -> int:
            is_kept = self.before[piece] == self.after[piece]
            return old[piece] + position - new[piece] if is_kept else old[piece + is_end]

        return self.source.in_original(
            [
                (
                    back(start, bisect_right(new, start) - 1, is_end=False),
                    back(end, bisect_left(new, end) - 1, is_end=True),
                )
                for start, end in spans
            ]
        )


def matched_spans(signal: Signal, texts: Sequence[str], value: str) -> list[list[Span]]:
    """For answers to which a signal gave this `value`, where in each it matched."""
    read = _as_read(signal, [_Rewritten(text) for text in texts])
    found: list[list[Span]] = [[] for _ in texts]
    for pattern, reach in _patterns(signal, value):
        cuts = pieces(from_texts([each.text[:reach] for each in read]), pattern)
        for spans, each, cut in zip(found, read, cuts, strict=True):
            ends = [min(end, len(each.text)) for end in accumulate(map(len, cut))]
            spans += [(start, end) for start, end in zip(ends[::2], ends[1::2], strict=False) if start < end]
    return [each.in_original(spans) for each, spans in zip(read, found, strict=True)]


def _as_read(signal: Signal, texts: list[_Rewritten]) -> list[_Rewritten]:
    if signal.use == "keywords":
        return _in_form(texts, lambda written: searched_form(signal, written))
    if signal.use == "regex":
        return texts
    texts = _in_form(texts, lambda written: written.bounded if signal.use == "pronouns" else written.straight)
    if signal.use == "label":
        rewrites = [(with_parts(pattern, signal.parts), "") for pattern in signal.ignore]
    else:
        data = standard(signal.format, signal.use)
        rewrites = [(expand(step["pattern"], data["parts"]), step["by"]) for step in data["rewrite"]]
    for pattern, by in rewrites:
        written = from_texts([each.text for each in texts])
        cuts = zip(texts, pieces(written, pattern), pieces(written, pattern, by), strict=True)
        texts = [each.changed(before, after) for each, before, after in cuts]
    return texts


def _in_form(texts: list[_Rewritten], form: Callable[[Texts], pa.Array]) -> list[_Rewritten]:
    cuts = [[] if each.text.isascii() else _runs(each.text) for each in texts]
    distinct = list(dict.fromkeys(chain.from_iterable(cuts)))
    formed = dict(zip(distinct, form(Texts(from_texts(distinct))).to_pylist(), strict=True))
    return [each.changed(cut, [formed[run] for run in cut]) for each, cut in zip(texts, cuts, strict=True)]


def _runs(text: str) -> list[str]:
    """Cuts a text where that does not change its form, so an accent stays with its letter."""
    runs: list[list[str]] = []
    for run in _RUN.findall(text):
        if runs and unicodedata.category(unicodedata.normalize("NFKD", run[0])[0]).startswith("M"):
            runs[-1].append(run)
        else:
            runs.append([run])
    return ["".join(run) for run in runs]


def _patterns(signal: Signal, value: str) -> Iterator[tuple[str, int | None]]:
    """Each pattern, with how many characters of a text it reads."""
    if signal.use == "keywords":
        terms = sorted(term_patterns(signal), key=len, reverse=True)  # or "leader" would cut "leadership"
        for start in range(0, len(terms), TERMS_AT_ONCE):
            yield "|".join(terms[start : start + TERMS_AT_ONCE]), None
    elif signal.use == "regex":
        yield with_parts(signal.pattern, signal.parts), None
    elif signal.use == "label":
        if value in signal.labels:
            yield either(signal.labels[value], expand_parts(signal.parts)), None
    else:
        data = standard(signal.format, signal.use)
        yield from (
            (tier["labels"][value], None) for tier in data.get("tiers", ()) if value in tier["labels"]
        )
        for rule in data.get("rules", ()):
            yield expand(rule["pattern"], data["parts"]), rule.get("within", data["reads"])
