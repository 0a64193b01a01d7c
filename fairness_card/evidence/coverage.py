"""A table against the design: only declared labels, every combination, and the right `n` in each."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from math import prod

import numpy as np

from fairness_card.card.design import UNUSED, Design, DesignBlock
from fairness_card.card.labels import Spellings
from fairness_card.card.model import Card
from fairness_card.card.read_design import FAMILIES, whole_number
from fairness_card.card.views import TableEntry
from fairness_card.disclosures.design_checks import TOTAL_PROMPTS, TOTAL_SAMPLES
from fairness_card.evidence.design_labels import (
    NO_SLICE,
    is_optional,
    relabelled,
    undeclared_labels,
    unlisted_seeds,
    with_blanks_unified,
    with_slice_columns,
    wrong_attributes,
)
from fairness_card.evidence.shortfall import by_slice, lacking_words
from fairness_card.findings import Problem, shorten
from fairness_card.findings.wording import counted, listing
from fairness_card.measures.table import EVERYTHING, Group, Table, cell_words, row_problems, split
from fairness_card.tables.arrays import group
from fairness_card.tables.cells import Cells, Labels
from fairness_card.tables.numbers import summed

_MOST_CELLS_LISTED = 1_000_000  # beyond those that the table itself has
DECLARE_IT = "or say why under the table's `incomplete`"
_ADD_THEM = f"add the missing outputs, {DECLARE_IT}"

_MOST_REGIMES = 1000


@dataclass
class Coverage:
    table: Table
    problems: list[Problem] = field(default_factory=list)
    grain: tuple[str, ...] = ()
    cells: tuple[int, int] | None = None  # the design cells that it has, and that there are
    absent: Table | None = None  # the outputs that each design cell lacks; an empty label could be any
    surplus: Table | None = None  # those that each has too many
    optional: frozenset[str] = frozenset()  # the design columns that only some prompts use
    uneven: Problem | None = None
    is_usable: bool = True


def check_coverage(table: Table, design: Design, total: int | None, excluded: set[str]) -> Coverage:
    """Holds a table to the design, and to a `total` of outputs. Metrics leave out the `excluded` labels."""
    table = with_blanks_unified(table, design)
    used = {name for block in design.requests for name in block.columns}
    grain = tuple(name for name in design.labels if name in used and name in table.cells.labels)
    problems = undeclared_labels(table, design, {*NO_SLICE, *excluded}) or wrong_attributes(table, design)
    problems = problems or unlisted_seeds(table, design)
    optional = frozenset(name for name in design.labels if is_optional(name, design))
    coverage = Coverage(table, problems, grain, optional=optional)
    if any(problem.is_error for problem in problems):
        return replace(coverage, is_usable=False)
    out_by: Counter[Group] = Counter()
    if design.most_cells(grain) <= len(table.cells) + _MOST_CELLS_LISTED and (grain or total):
        out_by = _compare_cells(coverage, design)
    elif grain:
        total = total or design.total_samples
    if design.total_samples is None:
        _require_factor_labels(coverage, design, out_by)
    each_n_was_checked = design.total_samples is not None and coverage.cells is not None
    if total is not None and not each_n_was_checked:
        _compare_total(coverage, total, out_by)
    if coverage.uneven and not out_by and table.failed is None:  # else the cause has its own finding
        coverage.problems.append(coverage.uneven)
    coverage.absent, coverage.surplus = (
        _as_table(x, grain, design) if x else None for x in (+out_by, -out_by)
    )
    return coverage


def _compare_cells(coverage: Coverage, design: Design) -> Counter[Group]:
    """Returns the outputs that each cell lacks, below 0 for a surplus. One of unknown size needs one."""
    table, grain = coverage.table, coverage.grain
    if cells := complete_cell_count(table.cells, grain, design):
        coverage.cells = (cells, cells)
        return Counter()
    expected, knows_n = design.cells(grain), design.total_samples is not None
    found: Counter[Group] = Counter()
    first_cell: dict[Group, int] = {}
    for labels, index in split(table.cells, np.arange(len(table.cells)), grain).items():
        cell = labels if labels in expected else _design_cell(labels, grain, expected, design)
        found[cell] += int(table.cells.n[index].sum())
        first_cell.setdefault(cell, int(index[0]))
    coverage.cells = (sum(1 for cell in expected if found[cell]), len(expected))
    surplus = Counter({c: n for c, n in (found - expected).items() if knows_n or c not in expected})
    short = Counter({c: n for c, n in (expected - found).items() if knows_n or not found[c]})

    def too_many(cell: Group) -> tuple[str, str]:
        given = f"the design gives {expected[cell]:,}" if cell in expected else "the design has no such cell"
        hint = "correct the table, or declare the prompts, regimes and seeds that were really run"
        return f"{cell_words(grain, cell)} has {counted(found[cell], 'output')}; {given}", hint

    def too_few(cell: Group) -> tuple[str, str]:
        has = f"{found[cell]:,} of its {counted(expected[cell], 'output')}" if found[cell] else "no outputs"
        others = f" (and {counted(len(short) - 1, 'more cell')} short)" if len(short) > 1 else ""
        return f"the table {table.name} has {has} for {cell_words(grain, cell)}{others}", _ADD_THEM

    crowded = row_problems("n-mismatch", table, [(first_cell[c], c) for c in surplus], too_many)
    # Too many outputs in every cell have one cause, which is in the design.
    coverage.problems += shorten(crowded[:1], len(surplus)) if surplus.keys() == expected.keys() else crowded
    # Outputs under a wrong label are too many in one cell and too few in another, for the one cause.
    if short and table.entry.incomplete is None and surplus.total() != short.total():
        cell, lacking = next(iter(short)), _as_table(short, grain, design)
        problem = Problem("outputs-missing", ("tables", table.name), *too_few(cell))
        if cell in first_cell:
            (problem,) = row_problems("outputs-missing", table, [(first_cell[cell], cell)], too_few)
        detail = lacking_words(by_slice(lacking, lacking.cells.n, EVERYTHING, frozenset()))
        coverage.problems.append(replace(problem, detail=detail if knows_n else None))
    coverage.uneven = None if knows_n else next(_uneven(table, grain, expected, found, design), None)
    short.subtract(surplus)
    return short


def _uneven(
    table: Table, grain: Sequence[str], expected: Counter[Group], found: Counter[Group], design: Design
) -> Iterator[Problem]:
    """Warns where one prompt has more outputs for one slice than for another, in a design of unknown size."""
    has_lists = len(design.attribute_of_slice) < len(design.attributes)
    if "slice" not in grain or (has_lists and not design.families):
        return
    index, by_prompt = grain.index("slice"), dict[Group, dict[Group, Fraction]]()
    for cell, size in expected.items():
        by_prompt.setdefault(cell[:index] + cell[index + 1 :], {})[cell] = Fraction(found[cell], size)
    for sizes in by_prompt.values():
        least, most = (pick(sizes, key=sizes.__getitem__) for pick in (min, max))
        if sizes[least] != sizes[most]:
            message = (
                f"{table.name} has {counted(found[least], 'output')} for {cell_words(grain, least)}, "
                f"and {found[most]:,} for slice {most[index]}; declared gaps hide how many there should be"
            )
            hint = "unless the sizes differ by design, declare the lost outputs under `incomplete`"
            yield Problem("n-uneven", ("tables", table.name), message, hint)
            return


def _design_cell(labels: Group, grain: Sequence[str], expected: Counter[Group], design: Design) -> Group:
    """A row may give a name that its prompt does not use, or a slice that was read from its output."""
    for unused in (design.attributes, ("slice", *design.attributes)):
        cell = tuple(UNUSED if name in unused else label for name, label in zip(grain, labels, strict=True))
        if cell in expected:
            return cell
    return labels


def _require_factor_labels(coverage: Coverage, design: Design, out_by: Counter[Group]) -> None:
    """Requires every label of a factor in a table that has some, when its prompts are not disclosed."""
    table = coverage.table
    for name, declared in design.factors.items():
        if name in coverage.grain or name not in table.cells.labels:
            continue
        found = +table.rows(EVERYTHING).label_counts(name)
        if found and (lacking := [label for label in declared if label not in found]):
            out_by[(UNUSED,) * len(coverage.grain)] += len(lacking)
            if table.entry.incomplete is None and not any(p.is_error for p in coverage.problems):
                message = f"the table {table.name} has no outputs for {name} {listing(lacking)}"
                coverage.problems.append(
                    Problem("outputs-missing", ("tables", table.name), message, _ADD_THEM)
                )


def _compare_total(coverage: Coverage, total: int, out_by: Counter[Group]) -> None:
    """Adds to `out_by` the outputs that cannot be traced to a design cell."""
    table = coverage.table
    has, at = int(table.cells.n.sum()), ("tables", table.name)
    if has > total:
        out_by[(UNUSED,) * len(coverage.grain)] = total - has
    elif (untraced := total - has - (+out_by).total()) > 0:
        out_by[(UNUSED,) * len(coverage.grain)] += untraced
    if any(problem.is_error for problem in coverage.problems):
        return
    message = f"the table {table.name} has {counted(has, 'output')}, and total_samples is {total:,}"
    if has > total:
        coverage.problems.append(Problem("n-mismatch", at, message, "correct one of the two"))
    elif has < total and table.entry.incomplete is None:
        coverage.problems.append(Problem("outputs-missing", at, message, _ADD_THEM))


def _as_table(outputs: Mapping[Group, int], grain: Sequence[str], design: Design) -> Table:
    rows = np.arange(len(outputs))
    labels = {}
    for index, name in enumerate(grain):
        names = [cell[index] for cell in outputs]
        labels[name] = relabelled(Labels(tuple(names), rows), names)
    cells = Cells(np.array(list(outputs.values()), np.int64), labels, {}, rows)
    return Table("", "", TableEntry(), with_slice_columns(cells, design))


_MOST_BLOCKS = 200  # each costs a pass over the cells, and a prompt file can have one for every row


def complete_cell_count(cells: Cells, grain: Sequence[str], design: Design) -> int:
    """The number of design cells, if the table has exactly the design's outputs in each; else 0."""
    if len(design.requests) > _MOST_BLOCKS:
        return 0
    total = sum(block.size() for block in design.requests)
    if design.total_samples is None or not total or total != int(cells.n.sum()):
        return 0
    numbers, first = group([cells.labels[name].codes for name in grain], len(cells))
    expected = np.zeros(len(first), np.int64)
    for block in design.requests:
        others = {name: labels for name, labels in block.columns.items() if name not in grain}
        requests = np.full(len(first), DesignBlock(others, block.repeats).size(), np.int64)
        for name in grain:
            weights, labels = block.columns.get(name, {UNUSED: 1}), cells.labels[name]
            requests *= np.array([weights.get(label, 0) for label in labels.names])[labels.codes[first]]
        expected += requests
    # The totals are equal, so if these cells have their due, none is left for a cell that is absent.
    return len(first) if expected.all() and (expected == summed(cells.n, numbers, len(first))).all() else 0


def expected_total(card: Card, design: Design) -> int | None:
    """`total_samples`: as the design makes it, else as stated, else from the stated `total_prompts`."""
    prompts = whole_number(card, *TOTAL_PROMPTS) or 0
    from_parts = prompts * len(design.regimes) * (design.seeds_per_prompt or 0)
    return design.total_samples or whole_number(card, *TOTAL_SAMPLES) or from_parts or None


def expected_design(card: Card, design: Design, table: Table) -> Design:
    """The design that one table is held to, with what a declared gap leaves unknown taken from the table."""
    if design.prompts is None:
        return _outline(card, design, table)
    return _by_name(design if design.regimes else _with_regimes(card, design, table), table)


def _with_regimes(card: Card, design: Design, table: Table) -> Design:
    """Infers the number of decoding regimes from the total, where the card declares a gap for them."""
    has, in_each = int(table.cells.n.sum()), (design.total_prompts or 0) * (design.seeds_per_prompt or 0)
    total = whole_number(card, *TOTAL_SAMPLES) or has
    count = -(-total // in_each) if in_each else 0
    if not 0 < count <= _MOST_REGIMES or has > total:
        return design
    named = table.cells.labels.get("decoding")
    regimes = tuple(map(str, range(count))) if named is None else named.names
    return replace(design, regimes=regimes) if len(regimes) == count else design


def _outline(card: Card, design: Design, table: Table) -> Design:
    """A design of only the declared families and slices, for prompts that cannot be counted."""
    slices = {}
    if design.slices and (design.minimal_pairs or _varies_slices(card, design, table)):
        slices = {"slice": dict.fromkeys(design.labels["slice"], 1)}
    ids = [card.known(*at, "id") for at in card.items(*FAMILIES)]
    are_known = ids and all(isinstance(name, str) for name in ids) and len(set(ids)) == len(ids)
    families = {"family": dict.fromkeys(map(str, ids), 1)} if are_known else {}
    return replace(design, prompts=(DesignBlock(families | slices),), seeds_per_prompt=None)


def _varies_slices(card: Card, design: Design, table: Table) -> bool:
    """Whether `varied` names an attribute, and no row shows that some prompts name no group."""
    varied = card.known("counterfactual_protocol", "varied")
    attributes = Spellings(design.attributes)
    if not any(attributes.find(str(name)) for name in (varied if isinstance(varied, list) else [varied])):
        return False
    found = table.cells.labels.get("slice")
    return found is None or {*found.names} <= {*design.labels["slice"]}


def _by_name(design: Design, table: Table) -> Design:
    """Where a table tells apart the entries of a slice's list, each entry is a design cell of its own."""
    labels = table.cells.labels
    lists = [name for name in design.attributes if name not in design.attribute_of_slice]
    told_apart = [name for name in lists if name in labels and any(labels[name].names)]
    if not told_apart or not design.families or not design.prompts:
        return design
    blocks = []
    for family, block in zip(design.families, design.prompts, strict=True):
        used = [name for name in told_apart if name in family.uses]
        if not used:
            blocks.append(block)
            continue
        for slice_ in design.slices:
            entries = {name: Counter(slice_.fields[name]) for name in used}
            each = block.columns["slice"][slice_.id] // prod(len(slice_.fields[name]) for name in used)
            blocks.append(DesignBlock({**block.columns, "slice": {slice_.id: each}, **entries}))
    return replace(design, prompts=tuple(blocks))
