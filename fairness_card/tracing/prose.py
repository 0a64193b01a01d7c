"""Guesses the quantity of each number in running text. One number may agree by chance, so none is a claim."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice, product
from typing import NamedTuple

from fairness_card.card.stated import AS_PRINTED
from fairness_card.documents.model import Paper, Span
from fairness_card.documents.numbers import Number
from fairness_card.documents.phrases import find_phrase
from fairness_card.tracing.candidates import Base, Candidate, Pairs, takes_named
from fairness_card.tracing.printed_values import PrintedValue, scales_for
from fairness_card.tracing.search import OutOfBudgetError, Search
from fairness_card.tracing.trial import Fit

_ABSTRACT = re.compile(r"[\W\d]*(?:abstract|(?:executive )?summary|tl;?dr)\W*", re.IGNORECASE)
_SENTENCE_END = re.compile(r"(?<!\bvs)(?<!\be\.g)(?<!\bi\.e)[.!?] (?=[^a-z0-9])")
_NO_RESULT = re.compile(
    r"(?:\b(?:table|tab|figure|fig|section|sec|appendix|equation|eq|version|v)s?\.?|§|\[) ?$", re.IGNORECASE
)
_PERCENT = re.compile(r"(?: ?(?:[-–]|to|and) ?[0-9.]+)? ?(?:%|per ?cent|points?\b|pp\b)")
_NUMBERS = 300  # that are looked at, the abstract's first
_SUBSETS = 24
_REACH = 300  # characters on each side of a number, within its sentence


class Guess(NamedTuple):
    number: Number
    candidate: Candidate
    scale: str
    text: str  # for `printed`


@dataclass
class TracedProse:
    guesses: list[Guess] = field(default_factory=list)
    untraced: list[Number] = field(default_factory=list)  # of the abstract
    has_abstract: bool = False
    is_cut_short: bool = False


def trace_prose(paper: Paper, search: Search, fits: Sequence[Fit]) -> TracedProse:
    sections = sorted(
        span for heading, span in paper.sections() if _ABSTRACT.fullmatch(paper.words(heading.span))
    )
    abstract = sections[0] if sections else Span(0, 0)
    traced = TracedProse(has_abstract=bool(sections))
    numbers = sorted(_in_prose(paper), key=lambda number: not abstract.start <= number.start < abstract.end)
    for index, number in enumerate(numbers):
        guess = None
        try:
            if index < _NUMBERS and not traced.is_cut_short and _may_be_a_result(paper, number):
                guess = _guess(paper, number, search, fits)
        except OutOfBudgetError:
            traced.is_cut_short = True
        if guess:
            traced.guesses.append(guess)
        elif abstract.start <= number.start < abstract.end:
            traced.untraced.append(number)
    return traced


def _in_prose(paper: Paper) -> Iterator[Number]:
    """All but those in tables and headings, years, and the numbers of figures and references."""
    apart = sorted([*(table.span for table in paper.tables), *(heading.span for heading in paper.headings)])
    start = 0
    for span in [*apart, Span(len(paper.text), len(paper.text))]:
        for number in paper.numbers_within(Span(start, span.start)):
            is_name = paper.begins_a_name(number)
            is_count_of_parts = number.text.isdigit() and _NO_RESULT.search(
                paper.text, max(number.start - 12, 0), number.start
            )
            if not (is_name or is_count_of_parts or re.fullmatch(r"(?:19|20)[0-9]{2}", number.text)):
                yield number
        start = max(start, span.end)


def _says_percent(paper: Paper, number: Number) -> bool:
    return bool(_PERCENT.match(paper.text, number.end))


def _may_be_a_result(paper: Paper, number: Number) -> bool:
    """Small whole numbers would agree with something nearly always, unless they are points or percent."""
    if re.fullmatch(r"0?\.(?:1|0[15]|001)", number.digits):  # the usual levels of a test
        return False
    before, after = (
        paper.text[max(number.lead_start - 2, 0) : number.lead_start],
        paper.text[number.unit_end : number.unit_end + 2],
    )
    if re.fullmatch("[0-9%] ", before) or re.fullmatch(" [0-9]", after):  # a row of a table that was not read
        return False
    is_small = number.text.isdigit() and len(number.text) < 3 and not _says_percent(paper, number)
    return not is_small and AS_PRINTED.number(number.text) is not None


def _guess(paper: Paper, number: Number, search: Search, fits: Sequence[Fit]) -> Guess | None:
    """Only a metric that the sentence names, or that a table shows, is tried, in the groups that it names."""
    sentence, printed = paper.words(_sentence(paper, number)), PrintedValue(number.text)
    naming = {base: base.named_by(sentence) for base in search.bases}
    shown = {fit.candidate.base for fit in fits if not fit.candidate.base.is_count}
    may_be_unnamed = printed.digits > 1 and not any(naming[base] for base in shown)
    bases = [base for base in search.bases if naming[base] or (base in shown and may_be_unnamed)]
    bases += [
        b for b in search.bases if b.compute.measure == "count" and not naming[b] and printed.digits > 2
    ]
    takes, nearby = takes_named(sentence), takes_named(" ".join(around(paper, number, 8)))
    agreeing = [
        (candidate, scale)
        for candidate in (_candidates(bases, sentence, search, fits, takes) if printed.number else ())
        for scale in scales_for([printed], candidate)
        if (scale != "percent" or _says_percent(paper, number))
        and printed.agrees(search.value(candidate, ()), scale, candidate.is_rate)
    ]
    if not agreeing or not (text := _phrase(paper, number)):
        return None
    best = max(
        agreeing,
        key=lambda pair: (
            naming[pair[0].base],
            pair[0].take in nearby,
            pair[0].take is None,
            -len(pair[0].across),
            -len(pair[0].where),
        ),
    )
    return Guess(number, *best, text)


def _candidates(
    bases: Sequence[Base], sentence: str, search: Search, fits: Sequence[Fit], takes: frozenset[str]
) -> Iterator[Candidate]:
    for table in dict.fromkeys(base.leaves[0].table for base in bases):
        named = search.labels_named(table, sentence)
        choices = product(
            *([None, *((column, label) for label in labels[:4])] for column, labels in named.items())
        )
        subsets: list[Pairs] = sorted((tuple(filter(None, each)) for each in islice(choices, 1000)), key=len)
        for where in subsets[:_SUBSETS]:
            for each in search.candidates(table, (), where, (), bases):
                if each.take is None or each.take in takes:
                    yield each
    # The worst cell of a table, or the gap between its cells.
    for fit in (
        fit for fit in fits if fit.candidate.base in bases and not fit.candidate.take and fit.series.per[1:]
    ):
        if not fit.candidate.base.compute.shared_column:
            yield from (
                fit.candidate._replace(take=take, across=fit.series.per)
                for take in ("max", "min", "gap")
                if take in takes
            )


def _sentence(paper: Paper, number: Number) -> Span:
    start, end = max(number.start - _REACH, 0), number.end + _REACH
    start = max(start, paper.text.rfind("\n", start, number.start) + 1)
    end = min(end, len(paper.text) if (found := paper.text.find("\n", number.end, end)) < 0 else found)
    before = [each.end() for each in _SENTENCE_END.finditer(paper.text, start, number.start + 1)]
    after = _SENTENCE_END.search(paper.text, number.end, end)
    return Span(before[-1] if before else start, after.start() if after else end)


def around(paper: Paper, number: Number, words: int) -> tuple[str, str]:
    """So many words before a number and half as many after it, within its sentence."""
    start, end = _sentence(paper, number)
    before = paper.text[start : max(number.lead_start, start)]
    after = paper.text[number.unit_end : end]
    return "".join(re.findall(r"\S+\s*", before)[-words:]), "".join(
        re.findall(r"\s*\S+", after)[: words // 2]
    )


def _phrase(paper: Paper, number: Number) -> str | None:
    """The fewest words that find this number and no other. Where it is repeated, each place is found."""
    for words in (4, 8, 16):
        text = "{}".join(part.replace("...", " ").replace("…", " ") for part in around(paper, number, words))
        found = [match.numbers[0] for match in find_phrase(paper, text, [Span(0, len(paper.text))])]
        if number in found and all(each.text == number.text for each in found):
            return text
    return None
