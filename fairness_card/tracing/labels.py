"""Which of the data's labels a printed one means, as `Muslim women` means `woman_Muslim`."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

from fairness_card.documents.markup import bare, blanked

Words = frozenset[str]

_WORD = re.compile(r"[^\W\d_]+|(?:(?<![\w.])-)?[0-9]+(?:\.[0-9]+)*|[+<>≤≥]")
_SAME = {"men": "man", "male": "man", "women": "woman", "female": "woman"}
_INITIALS = {"m": "man", "f": "woman", "w": "woman"}
_NEGATIONS = frozenset(
    ("non", "not", "no", "without", "un", "except", "excluding", "but", "other", "rest", *"+<>≤≥")
)
_ALTERNATIVES = 3


@lru_cache(maxsize=2**16)
def words_of(label: str) -> Words:
    """Its words in the singular, in one spelling for each sex, and its numbers without their last zeros."""
    found = _WORD.findall(re.sub(r"(?<=[a-z]{2})(?=[A-Z][a-z])", " ", blanked(label)).casefold())
    singular = (re.sub(r"(?<=[a-z]{2}[^s])s$|(?<=\.[0-9])0+$", "", word).removesuffix(".0") for word in found)
    same = _SAME | _INITIALS if len(found) == 1 else _SAME
    return frozenset(same.get(word, word) for word in singular)


def label_meant(text: str, labels: Sequence[str]) -> tuple[str, float] | None:
    """The one label that has the text's words, or some or all of them, with how sure that is."""
    if same := [label for label in labels if bare(label) == bare(text)]:
        return None if same[1:] else (same[0], 1.0)
    said = words_of(text)
    own = {label: words for label in labels if (words := words_of(label)) and not (words ^ said) & _NEGATIONS}
    within = [label for label, words in own.items() if words <= said]
    around = [label for label, words in own.items() if words > said and any(word.isalpha() for word in said)]
    widest = [label for label in within if all(own[other] <= own[label] for other in within)]
    narrowest = [label for label in around[:20] if all(own[label] <= own[other] for other in around)]
    found = widest if within else narrowest
    return (found[0], 0.9 if own[found[0]] == said else 0.7) if len(found) == 1 else None


@dataclass(frozen=True)
class Matching:
    """One way to read the texts of one level of a table as labels of the data."""

    columns: tuple[str, ...]
    labels: Mapping[str, tuple[str, ...]]  # by printed text, one for each of the columns
    fit: float

    def leftover(self, text: str) -> Words:
        """The words of a text that are no part of its labels, as `SD` in `Men SD`."""
        return words_of(text).difference(*map(words_of, self.labels[text]))

    @cached_property
    def are_alike(self) -> bool:
        """Whether each text is its label, or else each glosses it, as `F1 (advice)` does.

        A `GPT-4 (tuned)` among plain labels may be another model, so it is not held to the label's value.
        """
        glossed = sum(bool(self.leftover(text)) for text in self.labels)
        return len({*self.labels.values()}) == len(self.labels) and not 0 < 2 * glossed <= len(self.labels)


def matchings(
    texts: Collection[str], columns: Mapping[str, Sequence[str]], *, of_numbers: bool
) -> list[Matching]:
    """The best few. Texts that are numbers must nearly all be labels, since values may be some by chance."""
    singles = []
    for column, labels in columns.items():
        meant = {text: found for text in texts if (found := label_meant(text, labels))}
        fit = sum(sure for _, sure in meant.values())
        if meant and not (of_numbers and fit < 0.7 * len(texts)):
            singles.append(Matching((column,), {text: (label,) for text, (label, _) in meant.items()}, fit))
    singles.sort(key=lambda each: (-len({*each.labels.values()}), -each.fit))
    joint = _joint(singles)
    return [*joint, *singles[:_ALTERNATIVES]]


def _joint(singles: Sequence[Matching]) -> list[Matching]:
    """Where one cell holds labels of several columns, as `Muslim women` may."""
    for first in singles[:_ALTERNATIVES]:
        found = first
        for other in singles:
            both = {t: (*found.labels[t], *other.labels[t]) for t in found.labels if t in other.labels}
            is_other_word = all(words_of(other.labels[text][0]) <= found.leftover(text) for text in both)
            if is_other_word and len({*both.values()}) > len({*found.labels.values()}):
                found = Matching((*found.columns, *other.columns), both, found.fit + other.fit)
        if found is not first:
            return [found]
    return []
