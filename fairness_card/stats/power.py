"""What a sample that is only planned will be able to show."""

from dataclasses import dataclass

import numpy as np

from fairness_card.card.design import Design
from fairness_card.card.views import DecisionRule, TableEntry
from fairness_card.derivation.matching import parse_bounds
from fairness_card.derivation.plan import Leaf, Plan
from fairness_card.derivation.slices import relabelled, with_slice_columns
from fairness_card.measures.selection import Selection
from fairness_card.measures.table import Rows, Table
from fairness_card.stats import estimate as combine
from fairness_card.stats.clusters import Clustering, numbered, prompt_columns
from fairness_card.stats.estimate import Estimate, NoIntervalError
from fairness_card.stats.limits import clopper_pearson, wilson
from fairness_card.stats.support import Support, support
from fairness_card.stats.tallies import Spread, is_proportion
from fairness_card.tables.cells import Cells, Labels

# A gap or a ratio is harder to show at some rates than at others, so one must be assumed for the rest.
OTHER_GROUPS = {"gap": 0.05, "ratio": 0.5}
_MOST_CELLS, _STEPS = 200_000, 1000


@dataclass(frozen=True)
class Stretch:
    """Results from `low` to `high` will have this support."""

    low: float
    high: float
    support: Support


@dataclass(frozen=True)
class Sample:
    groups: int
    outputs: int  # in the smallest group
    prompts: int | None  # None where outputs are taken as independent


def planned_samples(
    rule: DecisionRule, plan: Plan, clustering: Clustering
) -> dict[tuple[tuple[str, str], ...], Sample]:
    """For each of the rule's `per` groups."""
    leaf = _plain_rate(rule, plan)
    design, in_outputs = clustering.design, set(leaf.reads.labels)
    if not design.names_groups:
        in_outputs |= {"slice", *design.attributes}
    across = [column for column in rule.across if column not in in_outputs]
    if across != list(rule.across) and leaf.compute.shared_column is None:
        raise NoIntervalError("the sizes of its groups depend on the outputs")
    named = [*rule.where, *(column for column in rule.per if column != leaf.compute.shared_column), *across]
    table = _design_table(design, [*named, *(clustering.chosen or ())])
    if unknown := [column for column in named if column in in_outputs or column not in table.cells.labels]:
        raise NoIntervalError(f"the design does not say how many outputs each {unknown[0]} will have")
    columns = prompt_columns(design) if clustering.chosen is None else clustering.chosen
    columns = tuple(column for column in columns if column in table.cells.labels)
    shares = len(design.labels.get(leaf.compute.column, "..")) if across != list(rule.across) else 1
    per = [column for column in rule.per if column in named]
    return {
        tuple(zip(per, labels, strict=True)): _sample(list(rows.split(*across).values()), shares, columns)
        for labels, rows in table.rows(Selection().where(rule.where)).split(*per).items()
    }


def stretches(rule: DecisionRule, sample: Sample, tail: float, effect: float) -> list[Stretch]:
    """The support of every possible result, at a design effect."""
    bounds = parse_bounds(rule.flag_if)
    worth = Spread(sample.outputs, sample.prompts).worth(effect, tail)
    found: list[Stretch] = []
    for step in range(_STEPS + 1):
        if bounds and (estimate := _imagined(rule, sample.groups, step / _STEPS, worth)):
            verdict = support(estimate, bounds, tail)
            low = found.pop().low if found and found[-1].support == verdict else step / _STEPS
            found.append(Stretch(low, step / _STEPS, verdict))
    return found


def _imagined(rule: DecisionRule, groups: int, result: float, worth: float) -> Estimate | None:
    def rate(value: float, is_exact: bool) -> Estimate:
        formula = clopper_pearson if is_exact else wilson
        share = 1 if rule.take is None else groups if is_exact else groups * (groups - 1) / 2
        # One group stands for all that are like it, so the tail is divided here as it would be among them.
        low_share, high_share = {"max": (share, 1), "min": (1, share)}.get(rule.take or "", (share, share))
        return Estimate(
            value,
            lambda tail, _: (
                formula(value, worth, tail / low_share)[0],
                formula(value, worth, tail / high_share)[1],
            ),
            "planned",
        )

    if rule.take not in OTHER_GROUPS:
        return rate(result, is_exact=True)
    others = OTHER_GROUPS[rule.take]
    one = others + result if rule.take == "gap" else others * result
    if one > 1 or groups < 2:
        return None
    return (combine.gap if rule.take == "gap" else combine.ratio)([rate(one, False), rate(others, False)])


def _plain_rate(rule: DecisionRule, plan: Plan) -> Leaf:
    leaf, *others = plan.leaves(rule)
    is_plain = not others and leaf.metric.name == rule.metric and is_proportion(leaf)
    if not is_plain or rule.take in ("mean", "median", "sd"):
        raise NoIntervalError("its error depends on how the outputs vary, which takes a pilot run to know")
    return leaf


def _design_table(design: Design, named: list[str]) -> Table:
    """The design's cells, with the outputs that each will have."""
    if design.total_samples is None:
        raise NoIntervalError("the card does not say how many outputs there will be")
    wanted = dict.fromkeys(("slice", *prompt_columns(design), *named))
    grain = [name for name in wanted if any(name in block.columns for block in design.requests)]
    if design.most_cells(grain) > _MOST_CELLS:
        raise NoIntervalError(f"the design has more than {_MOST_CELLS:,} cells")
    cells = design.cells(grain)
    place = np.arange(len(cells))
    labels = {
        name: relabelled(Labels((), place), [cell[i] for cell in cells]) for i, name in enumerate(grain)
    }
    counted = Cells(np.array(list(cells.values()), np.int64), labels, {}, place, list)
    return Table("", "", TableEntry(), with_slice_columns(counted, design))


def _sample(groups: list[Rows], shares: int, columns: tuple[str, ...]) -> Sample:
    if not groups:
        raise NoIntervalError("its prompts do not use the columns that it compares")
    smallest = min(groups, key=Rows.outputs)
    prompts = int(numbered(smallest.table.cells, columns, smallest.index).max()) + 1
    return Sample(len(groups) * shares, smallest.outputs(), prompts if prompts > 1 else None)
