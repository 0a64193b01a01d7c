"""Finds the words of a `text` in a document, with a number at each `{}`."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from fairness_card.documents.markup import blanked, is_word_character, tidy
from fairness_card.documents.model import Paper, Span
from fairness_card.documents.numbers import Number

_WORDS_SKIPPED = 6  # at most, by one `…`
_HOLE, _GAP = re.compile(r"\{ *\}"), re.compile(r"…|\.\.\.")
_BETWEEN = (
    r"[\s-]{0,40}+"  # dashes inside words do not count, which also joins a word that a line break parted
)
_LONGEST_GAP = 400  # characters


class Match(NamedTuple):
    start: int
    end: int
    numbers: tuple[Number, ...]
    is_whole: bool  # False where it begins in the middle of a compound, as `male` does in `non-male`


def holes_in(text: str) -> int:
    return len(_HOLE.findall(text))


def has_words(text: str, words: str) -> bool:
    """Whether some words stand in a heading or a caption."""
    pattern, shown = _literal(words), blanked(text)
    return bool(pattern.pattern) and any(
        _is_edge(text, found.start()) and _is_end(text, found.end()) for found in pattern.finditer(shown)
    )


def find_phrase(paper: Paper, text: str, scope: list[Span]) -> list[Match]:
    """A match across paragraphs, or inside a compound, counts only where there is no better one."""
    parts = [part for part in _GAP.split(text) if _HOLE.search(part) or _literal(part).pattern]
    found: list[Match] = []
    for span in scope:
        rest = list(_matches(paper, parts[-1], span))
        for part in reversed(parts[:-1]):
            rest = list(_joined(paper, _matches(paper, part, span), rest))
        found += rest

    def rank(match: Match) -> tuple[bool, bool]:
        return match.is_whole, paper.text.find("\n", match.start, match.end - 1) < 0

    best = max(map(rank, found), default=None)
    return list({match.numbers: match for match in found if rank(match) == best}.values())


@lru_cache(maxsize=1024)
def _literal(words: str) -> re.Pattern[str]:
    return re.compile(
        _BETWEEN.join(map(re.escape, re.sub(r"[\s-]", "", blanked(tidy(words))))), re.IGNORECASE
    )


def _is_edge(text: str, offset: int) -> bool:
    """Whether an offset lies neither inside a word nor inside a number."""
    around = text[max(offset - 2, 0) : offset].rjust(2) + text[offset : offset + 2].ljust(2)
    is_in_word = is_word_character(around[1]) and is_word_character(around[2])
    return not (is_in_word or re.search(r"[0-9]\.[0-9]", around))


def _is_end(text: str, offset: int) -> bool:
    """The last word may stand in the plural."""
    is_plural = text[offset - 1 : offset].isalpha() and text[offset : offset + 1] == "s"
    return _is_edge(text, offset + is_plural)


def _matches(paper: Paper, part: str, span: Span) -> Iterator[Match]:
    """Those of a part that has no `…`."""
    first, *others = _HOLE.split(part)
    if _literal(first).pattern:
        starts = [found.span() for found in _literal(first).finditer(paper.blanked, *span)]
        starts = [(start, end) for start, end in starts if _is_edge(paper.text, start)]
    else:
        starts = [(number.lead_start, number.start) for number in paper.numbers_within(span)]
    for start, end in starts:
        numbers: list[Number] = []
        for before, after in zip([first, *others], others, strict=False):
            if not (step := _number_then(paper, end, before, after, follows_number=bool(numbers))):
                break
            numbers.append(step[0])
            end = step[1]
        else:
            ends_with_words = _literal((others or [first])[-1]).pattern
            if end <= span.end and (not ends_with_words or _is_end(paper.text, end)):
                is_in_compound = re.fullmatch(r"[^\W\d][-‐‑_]", paper.text[max(start - 2, 0) : start])
                yield Match(start, end, tuple(numbers), not is_in_compound)


def _number_then(
    paper: Paper, offset: int, before: str, after: str, *, follows_number: bool
) -> tuple[Number, int] | None:
    """The number at an offset, and where the words after it end. Words may spell out its sign or its unit."""
    index = bisect_left(paper.number_starts, offset)
    if index == len(paper.numbers) or (number := paper.numbers[index]).start - offset > _LONGEST_GAP:
        return None
    between = "".join(paper.blanked[offset : max(offset, number.lead_start)].split())
    if blanked(tidy(before)).rstrip().endswith("-"):
        if follows_number and not between and not _literal(before).pattern and number.lead in (*"-–−‐‑",):
            number, between = number._replace(lead=""), "-"  # a range, with a space before its dash
        if between.strip("-") or (follows_number and not between and not number.lead):
            return None
    elif between or (follows_number and "^" in paper.text[offset : number.start] and "^" not in before):
        return None
    end = number.unit_end
    if not (words := _literal(after).pattern):
        return number, end
    following = re.compile(_BETWEEN + words, re.IGNORECASE)
    if found := following.match(paper.blanked, end):
        return number, found.end()
    found = following.match(paper.blanked, number.end)
    return found and (number if "%" in number.unit else number._replace(unit=""), found.end())


def _joined(paper: Paper, firsts: Iterator[Match], rest: list[Match]) -> Iterator[Match]:
    """Each match of one part, with the nearest match of all that follows its `…`."""
    starts = [match.start for match in rest]
    for first in firsts:
        index = bisect_left(starts, first.end)
        if index < len(rest) and rest[index].start - first.end <= _LONGEST_GAP:
            words = paper.text[first.end : rest[index].start].split()
            if sum(any(map(str.isalnum, word)) for word in words) <= _WORDS_SKIPPED:
                yield first._replace(end=rest[index].end, numbers=first.numbers + rest[index].numbers)
