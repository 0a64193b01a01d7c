"""Clusters of outputs, such as the repeats of one prompt, and the design effect that they have on a rate."""

from collections.abc import Iterable, Sequence, Set
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from fairness_card.card.design import PROMPT_ID, Design
from fairness_card.card.format import is_claims_file
from fairness_card.evidence.needs import finer_tables, metric_leaves
from fairness_card.evidence.raw_outputs import PROMPT
from fairness_card.measures.measure import Tally
from fairness_card.measures.table import Selected, Table
from fairness_card.quantities.evaluate import Engine
from fairness_card.quantities.tree import Leaf
from fairness_card.stats.confidence_limits import Limits, t_quantile, z_quantile
from fairness_card.tables.cells import Cells, Integers

SCENARIO, PAIR = "scenario", "pair"
FEW_EVENTS = 5
_NOT_PROMPTS = (
    "slice",
    "decoding",
    "seed",
    "repeat",
    "rep",
    "repetition",
    "run",
    "trial",
    "epoch",
    "sample",
    "draw",
)

ClusterColumns = tuple[str, ...]
ClusterOption = str | Sequence[str] | None


def chosen_columns(cluster: ClusterOption, data: object) -> ClusterColumns | None:
    """Parses a choice of clusters: None is the default, and `none` gives no columns.

    In a claims file, which has no design, `prompt` can only be a column.
    """
    given = [cluster] if isinstance(cluster, str) else cluster or ()
    names = tuple(dict.fromkeys(name.strip() for part in given for name in part.split(",") if name.strip()))
    if not names or (names == ("prompt",) and not is_claims_file(data)):
        return None
    return () if names == ("none",) else names


@dataclass(frozen=True)
class Clustering:
    design: Design
    chosen: ClusterColumns | None = None  # the user's columns; none at all assumes independence
    by_keys: bool = False  # whether, with no design, a table's own columns say which rows share a prompt

    def columns(self, leaf: Leaf, table: Table) -> ClusterColumns:
        """The columns that name a cluster in a leaf's table."""
        return self.columns_among(leaf, table.cells.labels.keys(), table.entry.keys)

    def columns_among(self, leaf: Leaf, labels: Set[str], keys: Sequence[str]) -> ClusterColumns:
        """The same for a table that has these label columns and these keys."""
        if self.chosen is not None:
            return self.chosen if self.chosen and set(self.chosen) <= labels else leaf.paired_by
        if SCENARIO in labels:
            return (SCENARIO,)
        return leaf.paired_by or self.of_prompts(labels, keys, leaf.reads.labels)

    def of_prompts(
        self, labels: Set[str], keys: Sequence[str], measured: Sequence[str] = ()
    ) -> ClusterColumns:
        """Of a table's label columns, those that tell its prompts apart."""
        if self.design.slices or not self.by_keys:
            return self._prompt(labels)
        named = [column for column in (PROMPT_ID, PROMPT) if column in labels][:1]
        keys = [key for key in keys if key in labels and key not in (*_NOT_PROMPTS, *measured)]
        if named and not set(named) & set(keys):
            return tuple(named)
        return tuple(key for key in keys if not (named and key == "id"))

    def prompts_in_one(self, leaf: Leaf, rows: Selected, columns: ClusterColumns) -> float | None:
        """The prompts in one cluster of one group, on average; None where the table does not tell."""
        cells = rows.table.cells
        own = self.of_prompts(cells.labels.keys(), rows.table.entry.keys)
        own = own or tuple(column for column in (PROMPT_ID, PROMPT) if column in cells.labels)[:1]
        if not own:
            return None
        clusters = (*columns, *(column for column, _ in leaf.grouping))
        prompts = (
            *clusters,
            *own,
            *(["slice"] if "slice" in cells.labels and self.design.names_groups else []),
        )
        many, few = (int(numbered(cells, each, rows.index).max()) + 1 for each in (prompts, clusters))
        return many / few

    @cached_property
    def needs_ids(self) -> bool:
        """Whether a prompt file has prompts for one slice that only their ids tell apart."""
        columns = ("slice", *varied_columns(self.design))
        kinds = {
            tuple(tuple(block.columns.get(c, ())) for c in columns) for block in self.design.prompts or ()
        }
        return not self.design.families and len(kinds) < (self.design.total_prompts or 0)

    def _prompt(self, has: Set[str]) -> ClusterColumns:
        design = self.design
        is_listed = not design.families and design.prompts is not None
        if PROMPT_ID in has and self.needs_ids:
            return (PROMPT_ID,)
        named = varied_columns(design)
        present = tuple(column for column in named if column in has)
        # A few families are too coarse to stand for the prompts that the table has pooled.
        return present if present != ("family",) or (present == named and not is_listed) else ()


def varied_columns(design: Design) -> ClusterColumns:
    """What tells prompts apart. The wordings for different slices count as one prompt."""
    columns = ("family", "paraphrase", *design.factors)
    return tuple(column for column in columns if len(design.labels.get(column, ())) > 1)


def counted_columns(leaf: Leaf) -> set[str]:
    """The label columns that the measure itself counts or compares, as against one that picks its target."""
    target = leaf.compute.resolved_target
    return set(leaf.reads.labels) - {target.per if target else None}


def numbered(cells: Cells, columns: Iterable[str], index: Integers) -> Integers:
    """For each cell of `index`, a number from 0 up that it shares with those of the same labels."""
    numbers, possible = np.zeros(len(index), np.int64), 1
    for labels in (cells.labels[column] for column in columns):
        if possible * len(labels.names) > 2**62:
            numbers, possible = np.unique(numbers, return_inverse=True)[1], len(index)
        numbers, possible = numbers * len(labels.names) + labels.codes[index], possible * len(labels.names)
    return np.unique(numbers, return_inverse=True)[1]


def label_rows(cells: Cells, columns: Sequence[str], index: Integers) -> list[tuple[str, ...]]:
    names = [[cells.labels[c].names[code] for code in cells.labels[c].codes[index].tolist()] for c in columns]
    return list(zip(*names, strict=True)) if columns else [()] * len(index)


def finest(engine: Engine) -> Engine:
    """The same metrics over the finest tables that theirs summarise, which tell more prompts apart."""
    tables = dict(engine.tables)
    weighted = {leaf.table for leaf in metric_leaves(engine.plan) if leaf.compute.weight}
    for name, table in engine.tables.items():
        for other in () if name in weighted else finer_tables(engine.plan.card, name):
            finer = engine.tables.get(other)
            if finer is not None and _has_columns_of(finer.cells, table.cells):
                tables[name] = finer
    return Engine(engine.plan, tables)


def _has_columns_of(finer: Cells, coarser: Cells) -> bool:
    return coarser.sums.keys() <= finer.sums.keys() and coarser.labels.keys() <= finer.labels.keys()


@dataclass(frozen=True)
class Spread:
    """How a proportion varies between clusters, beside how it would if outputs were independent."""

    outputs: float
    clusters: int | None = None  # None where outputs are taken as independent
    variance: float = 0
    binomial: float = 0
    telling: int = 0  # the clusters that have an event, or if fewer, those that have an output without

    @staticmethod
    def of(counts: Tally, table: Table, columns: Sequence[str]) -> "Spread":
        if not columns:
            return Spread(float(counts.bottom.sum()))
        events, sizes = counts.summed(numbered(table.cells, columns, counts.index))
        outputs, clusters = float(sizes.sum()), len(sizes)
        if clusters < 2:
            return Spread(outputs)
        rate = events.sum() / outputs
        variance = clusters / (clusters - 1) * ((events - rate * sizes) ** 2).sum() / outputs**2
        telling = min(np.count_nonzero(events), np.count_nonzero(events < sizes))
        return Spread(outputs, clusters, float(variance), float(rate * (1 - rate) / outputs), int(telling))

    def worth(self, least_effect: float, tail: float, scale: float = 1) -> float:
        """The effective sample size of `scale` times this sample, at a design effect of `least_effect` or
        more.
        """
        if self.clusters is None:
            return self.outputs * scale
        effect = max(least_effect, design_effect([self]))
        few_clusters = z_quantile(tail) / t_quantile(tail, self.clusters * scale - 1)
        return self.outputs * scale / effect * few_clusters**2

    def widened(self, limits: Limits, tail: float, scale: float = 1, *, is_rare: bool) -> Limits:
        """Limits that allow for clusters with nothing but events, or with none, that the sample missed.

        Rare events cannot show how they cluster, so the limit is at least that of as many clusters with no
        event. Any others keep to the rule of three.
        """
        if self.clusters is None:
            return limits
        like_these = (tail if is_rare else 2 * tail) ** (1 / (self.clusters * scale))
        return min(limits[0], like_these), max(limits[1], 1 - like_these)

    def is_rare_among(self, peers: Sequence["Spread"]) -> bool:
        """Whether it has no event, or few of its peers' clusters have one; or the same of other outputs."""
        return not self.telling or sum(spread.telling for spread in peers or [self]) < FEW_EVENTS


def design_effect(spreads: Sequence[Spread]) -> float:
    binomial = sum(spread.binomial for spread in spreads)
    return max(1.0, sum(spread.variance for spread in spreads) / binomial) if binomial > 0 else 1.0
