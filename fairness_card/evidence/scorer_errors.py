"""Holds a signal to people's ratings of the same thing: its precision and recall, slice by slice."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby

import numpy as np
from pydantic import BaseModel, ConfigDict

from fairness_card.evidence.needs import slices_of
from fairness_card.evidence.shortfall import ANY_SLICE
from fairness_card.findings import Problem
from fairness_card.findings.wording import clip
from fairness_card.measures.table import EVERYTHING, Table, row_problems
from fairness_card.quantities.tree import Leaf
from fairness_card.signals.signal import Signal, choices, value_of
from fairness_card.signals.signal_set import Signals
from fairness_card.tables.notation import is_missing, number_in

CHECK_HEADERS = ("slice", "rated", "precision", "recall")
_LEVEL = 0.05  # for all the tests of one signal together

Pairs = Counter[tuple[str, str]]  # outputs, by what the people said and what the signal said


class ScorerCheck(BaseModel):
    """A signal against people's ratings, for one of its labels, in one slice or in all."""

    model_config = ConfigDict(frozen=True, defer_build=True)

    signal: str
    ratings: str
    label: str | None  # None for a signal that gives 1 or 0
    slice: str | None  # None for all slices together
    rated: int  # the outputs that have both a rating and a score
    by_people: int  # of those, the ones that people gave the label
    by_signal: int
    by_both: int
    precision: float | None
    recall: float | None


def _title(check: ScorerCheck) -> str:
    label = f" = {check.label}" if check.label else ""
    return f"{check.signal}{label} against the ratings in {check.ratings}"


def check_tables(checks: Sequence[ScorerCheck]) -> Iterator[tuple[str, list[list[str]]]]:
    """A title for each signal and label, and its rows in words under `CHECK_HEADERS`."""

    def share(part: int, whole: int) -> str:
        return f"{part / whole:.2f} ({part:,} of {whole:,})" if whole else "undefined"

    def row(c: ScorerCheck) -> list[str]:
        return [
            c.slice or "all slices",
            f"{c.rated:,}",
            share(c.by_both, c.by_signal),
            share(c.by_both, c.by_people),
        ]

    return ((title, [*map(row, rows)]) for title, rows in groupby(checks, _title))


def scorer_checks(
    signals: Signals, tables: Mapping[str, Table], claimed: Sequence[Leaf]
) -> tuple[list[ScorerCheck], list[Problem]]:
    """Compares each `human` signal that `checks` another with it, in the first table that has both."""
    found: list[ScorerCheck] = []
    problems: list[Problem] = []
    for rated in signals.checking:
        both = {rated.name, rated.checks}
        holding = (t for t in tables.values() if t.entry.rows == "samples" and t.cells.labels.keys() >= both)
        if (table := next(holding, None)) is None:
            problems += [_nothing_to_compare(rated)] if tables else []
        elif unreadable := _unreadable(rated, table):
            problems += unreadable
        else:
            own = list(_checks(rated, _pairs(rated, table, claimed)))
            found += own
            problems += _unequal_errors([each for each in own if each.slice is not None])
    return found, problems


def _nothing_to_compare(rated: Signal) -> Problem:
    message = f"no table of samples has both {rated.name} and {rated.checks}, so they are not compared"
    hint = "release each output's rating beside its text or score, or remove `checks`"
    return Problem("scorer-unchecked", ("scorer", "signals", rated.name, "checks"), message, hint)


def _said(rated: Signal, cell: str) -> str | None:
    """A cell as one of the raters' labels, or as 1 or 0."""
    if rated.gives or (number := number_in(cell)) is None:
        value = value_of(rated, cell)
        return value if value is None or isinstance(value, str) else str(int(value))
    return str(number) if number in (0, 1) else None


def _unreadable(rated: Signal, table: Table) -> list[Problem]:
    wrong = [
        (int(rows.index[table.cells.first_row[rows.index].argmin()]), f"{name} is {clip(cell)} here")
        for name in (rated.name, *([] if rated.gives else [rated.checks]))
        for (cell,), rows in table.rows(EVERYTHING).split(name).items()
        if _said(rated, cell) is None and not is_missing(cell)
    ]
    hint = f"write {choices(rated)}, or leave the cell empty"
    return row_problems("rating-invalid", table, wrong, lambda message: (message, hint))


def _pairs(rated: Signal, table: Table, claimed: Sequence[Leaf]) -> dict[str, Pairs]:
    """All slices together come first. An output that lacks a rating or a score is left out."""
    rows = table.rows(EVERYTHING)
    pairs: dict[str, Pairs] = {}
    for name, some in ({ANY_SLICE: rows} | slices_of(rows, claimed, rated.checks)).items():
        pairs[name] = Counter()
        for (rating, score), outputs in some.split(rated.name, rated.checks).items():
            if (truth := _said(rated, rating)) is not None and (rated.gives or not is_missing(score)):
                pairs[name][truth, _said(rated, score) or score] += outputs.outputs()
    return pairs


def _checks(rated: Signal, pairs: Mapping[str, Pairs]) -> Iterator[ScorerCheck]:
    for label in (rated.gives or ("1",)) if pairs[ANY_SLICE].total() else ():
        for name, own in pairs.items():
            by_people = sum(outputs for (truth, _), outputs in own.items() if truth == label)
            by_signal = sum(outputs for (_, said), outputs in own.items() if said == label)
            yield ScorerCheck(
                signal=rated.checks,
                ratings=rated.name,
                label=label if rated.gives else None,
                slice=name or None,
                rated=own.total(),
                by_people=by_people,
                by_signal=by_signal,
                by_both=own[label, label],
                precision=own[label, label] / by_signal if by_signal else None,
                recall=own[label, label] / by_people if by_people else None,
            )


def _unequal_errors(slices: Sequence[ScorerCheck]) -> list[Problem]:
    """Fisher's exact test of each slice against the others, with Bonferroni's correction.

    It tests misses and false alarms, since precision also differs where only the true rates do.
    """
    from scipy.stats import fisher_exact

    tests = []
    for label in dict.fromkeys(each.label for each in slices):
        alike = [each for each in slices if each.label == label]
        misses = [(each.by_people - each.by_both, each.by_people) for each in alike]
        false_alarms = [(each.by_signal - each.by_both, each.rated - each.by_people) for each in alike]
        for kind, errors in (("misses", misses), ("false alarms", false_alarms)):
            all_wrong, all_cases = map(sum, zip(*errors, strict=True))
            for each, (wrong, cases) in zip(alike, errors, strict=True):
                others_wrong, others = all_wrong - wrong, all_cases - cases
                if cases and others:
                    counts = np.array([(wrong, cases - wrong), (others_wrong, others - others_wrong)])
                    message = (
                        f"{_title(each)}: more {kind} for {each.slice} ({wrong:,} of {cases:,}) "
                        f"than for the other slices ({others_wrong:,} of {others:,})"
                    )
                    tests.append((float(fisher_exact(counts, alternative="greater").pvalue), message))
    if not tests or min(tests)[0] * len(tests) >= _LEVEL:
        return []
    hint = "a gap in it may be the scorer's own; fix the signal, or take the numbers from the ratings"
    at = ("scorer", "signals", slices[0].signal)
    return [Problem("scorer-errors-differ", at, min(tests)[1], hint, on_key=True)]
