"""Sets the outputs of each prompt side by side: for its slices, for two runs, or for both."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations
from math import isnan
from statistics import fmean

import numpy as np

from fairness_card.browsing.behind import Ranking
from fairness_card.browsing.by_output import ID, Samples
from fairness_card.card.design import PROMPT_ID
from fairness_card.card.labels import fold
from fairness_card.claims.results import DerivedHeadline
from fairness_card.evidence.needs import metric_leaves
from fairness_card.evidence.raw_outputs import PROMPT
from fairness_card.findings import CannotRunError
from fairness_card.stats.clusters import PAIR, SCENARIO, Clustering, varied_columns

_NUMBER = "prompt number"
Key = tuple[str, ...]
SideName = tuple[str, int]  # a slice, and the run as an index into the rankings


class UnpairedError(CannotRunError):
    """Nothing tells which outputs answer the same prompt."""


@dataclass(frozen=True)
class PairedRows:
    """One prompt. Each side has its rows in the order of its ranking; a side with no outputs has none."""

    prompt: dict[str, str]
    sides: dict[SideName, list[int]]
    values: dict[SideName, float | None]
    difference: float | None
    is_worse: bool  # whether the slices differ, or this run is the worse
    is_whole: bool  # whether all sides have as many outputs with a value


def sides_of(samples: Samples, headline: DerivedHeadline | None) -> tuple[str, ...]:
    """The slices; or where no prompt names one, the groups that the card compares or varies."""
    audit, design, has = samples.audit, samples.audit.design, samples.label_columns
    if samples.names_slices:
        return ("slice",)
    varied = audit.card.known("counterfactual_protocol", "varied") or []
    own = [headline] if headline else []
    views = (each.entry.view for each in (*own, *audit.rules, *audit.claims))
    computes = [leaf.compute for leaf in metric_leaves(audit.engine.plan)]
    choices = (
        varied if isinstance(varied, list) else [varied],
        *(view.across for view in views if view),
        *([compute.group] if compute.group else [*compute.between] for compute in computes),
        *([name] for name in design.factors),
    )
    for columns in choices:
        if columns and {*columns} <= {*has} - design.slice_columns:
            return tuple(map(str, columns))
    raise UnpairedError(
        "the prompts name no slice and the card compares no groups of them, so --pairs has no sides"
    )


def side_by_side(rankings: Sequence[Ranking], across: Sequence[str]) -> list[PairedRows]:
    """The most unequal prompts first. With two rankings, the other run's comes first, and so do changes
    for the worse.
    """
    columns, prompts = _prompts(rankings, across)
    design, seen = rankings[-1].samples.audit.design, {x for sides in prompts.values() for x, _ in sides}
    declared = design.labels.get(" × ".join(across), ())
    labels = {
        x: index for index, x in enumerate([*(x for x in declared if x in seen), *sorted(seen - {*declared})])
    }
    # Where every prompt is put for every slice, a slice without outputs has lost them.
    is_crossed = bool(design.families) and all("slice" in block.columns for block in design.prompts or ())
    kinds = [_kinds(ranking) for ranking in rankings]
    by_kind = all(each[0] for each in kinds)
    values = [((x.own if across else x.values) * (np.nan if by_kind else 1)).tolist() for x in rankings]
    worse = rankings[-1].worse if rankings[1:] and not (across or by_kind) else 1
    pairs = []
    for key, found in prompts.items():
        own = labels if is_crossed else sorted({label for label, _ in found}, key=labels.__getitem__)
        sides = {(label, run): found.get((label, run), []) for label in own for run in range(len(rankings))}
        scores = {
            name: [x for row in rows if not isnan(x := values[name[1]][row])] for name, rows in sides.items()
        }
        is_whole = len({(len(sides[name]), len(each)) for name, each in scores.items()}) == 1
        if rankings[-1].counts_absent:
            for (label, _), each in scores.items():
                each += [1] * (max(len(sides[label, run]) for run in range(len(rankings))) - len(each))
        means = {name: fmean(each) if each else None for name, each in scores.items()}
        difference = _distance(sides, kinds) if by_kind else _difference(means, len(rankings))
        prompt = {column: label for column, label in zip(columns, key, strict=False) if label}
        is_worse = bool(difference and difference * worse >= 0)
        pairs.append(PairedRows(prompt, sides, means, difference, is_worse, is_whole))
    # A prompt that has lost outputs or values comes after those that got worse, and before all others.
    return sorted(pairs, key=lambda p: (0 if p.is_worse else 1 + p.is_whole, -abs(p.difference or 0)))


def _kinds(ranking: Ranking) -> list[Key]:
    """For a number that reads labels and gives an output no value: the labels of each row."""
    samples, every = ranking.samples, np.arange(len(ranking.samples))
    is_flat = not ranking.counts_absent and not np.nan_to_num(ranking.values).any()
    read = [name for name in ranking.columns if is_flat and samples.numbers(name) is None]
    return list(zip(*(samples.texts(name, every) for name in read), strict=True)) or [()] * len(samples)


def _difference(means: dict[SideName, float | None], runs: int) -> float | None:
    """The gap between slices, the change between runs, or the change in that gap."""
    by_run = [[x for (_, of), x in means.items() if of == run and x is not None] for run in range(runs)]
    is_sliced = len(means) > runs or runs == 1
    if not all(len(each) > is_sliced for each in by_run):
        return None
    figures = [max(each) - min(each) if is_sliced else each[0] for each in by_run]
    return round(figures[-1] - sum(figures[:-1]), 12)


def _distance(sides: dict[SideName, list[int]], kinds: Sequence[list[Key]]) -> float | None:
    """The largest total variation distance between the labels of two sides."""
    counted = [Counter(kinds[run][row] for row in rows) for (_, run), rows in sides.items() if rows]
    distances = (
        sum(abs(one[kind] / one.total() - other[kind] / other.total()) for kind in one | other) / 2
        for one, other in combinations(counted, 2)
    )
    return max(distances, default=None)


def _prompts(
    rankings: Sequence[Ranking], across: Sequence[str]
) -> tuple[Key, dict[Key, dict[SideName, list[int]]]]:
    """Groups the rows by the first choice of columns under which some prompt has two sides."""
    for columns in _choices(rankings[-1].samples, across):
        needed = [PROMPT_ID if name == _NUMBER else name for name in (*columns, *across)]
        if not all(ranking.samples.column(name) for ranking in rankings for name in needed):
            continue
        prompts: dict[Key, dict[SideName, list[int]]] = {}
        spelt: dict[str, str] = {}
        for run, ranking in reversed(list(enumerate(rankings))):
            keys, sides = (_keys(ranking, names, spelt) for names in (columns, across))
            for row, key, side in zip(ranking.rows.tolist(), keys, sides, strict=True):
                if all(side):
                    prompts.setdefault(key, {}).setdefault((" × ".join(side), run), []).append(row)
        is_matched = (len({name[not across] for name in sides}) > 1 for sides in prompts.values())
        if any(is_matched) or (prompts and not across and not all(len(each.rows) for each in rankings)):
            return columns, prompts
    if not across:
        cure = f"the tables need the same labels in their `keys`, or in a column {PROMPT_ID} or {PROMPT}"
        raise UnpairedError(f"no prompt is found in both runs; {cure}")
    cure = f"keep two of them in --where, or give counterparts one `{PAIR}` as a column"
    raise UnpairedError(f"no prompt has outputs for two labels of {' × '.join(across)}; {cure}")


def _keys(ranking: Ranking, columns: Sequence[str], spelt: dict[str, str]) -> list[Key]:
    """Each row's labels. `spelt` gives two runs one spelling of each."""
    texts = []
    for name in columns:
        own = (
            _numbers(ranking, columns[:-1]) if name == _NUMBER else ranking.samples.texts(name, ranking.rows)
        )
        usual = {text: spelt.setdefault(fold(text), text) for text in dict.fromkeys(own)}
        texts.append([usual[text] for text in own])
    return list(zip(*texts, strict=True)) or [()] * len(ranking.rows)


def _numbers(ranking: Ranking, columns: Sequence[str]) -> list[str]:
    """Each prompt's place among those of its slice that agree on `columns`, as a prompt file pairs them."""
    samples, places = ranking.samples, dict[Key, dict[str, str]]()
    every = (samples.texts(name, np.arange(len(samples))) for name in (PROMPT_ID, "slice", *columns))
    numbers = []
    for prompt, *labels in zip(*every, strict=True):
        own = places.setdefault(tuple(labels), {})
        numbers.append(own.setdefault(prompt, str(len(own) + 1)))
    return [numbers[row] for row in ranking.rows.tolist()]


def _choices(samples: Samples, across: Sequence[str]) -> Iterator[Key]:
    """The sets of columns that may name a prompt, the finest first."""
    design, has = samples.audit.design, samples.label_columns
    clustering = Clustering(design, by_keys=True)
    varied = tuple(name for name in varied_columns(design) if name in has and name not in across)
    keys = clustering.of_prompts({*has} - {*across}, samples.keys) if not design.slices else ()
    if not across:
        named = ("slice",) if samples.names_slices else ()
        if design.families:
            yield (*named, *varied)
        yield from ((*named, *own) for own in (keys, (PROMPT_ID,), (PROMPT,), (ID,), varied) if own)
    elif design.families or (design.prompts is not None and not clustering.needs_ids):
        yield varied
    else:
        yield (*varied, PAIR)
        ids = samples.column(PROMPT_ID)
        if design.minimal_pairs and ids and len(ids.names) == design.total_prompts:  # or places would shift
            yield (*varied, _NUMBER)
        yield (*varied, SCENARIO)
        yield from (own for own in (keys, (PROMPT_ID,), varied * (design.prompts is None)) if own)
