"""A table against the design: only declared labels, every combination, and the right `n` in each."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from fairness_card.card.design import UNUSED, Design
from fairness_card.card.views import TableEntry
from fairness_card.checks.places import cell_words, row_problems
from fairness_card.derivation.engine import EVERYTHING, Labels
from fairness_card.derivation.shortfall import by_slice, lacking_words
from fairness_card.derivation.slices import relabelled, with_slice_columns
from fairness_card.findings import Problem
from fairness_card.findings.wording import clip, counted, suggest
from fairness_card.measures.table import Table, split
from fairness_card.tables import cells as columns

# Ways to write, in a design column, that a prompt does not use it.
_BLANKS = ("-", "–", "na", "n/a", "nan", "none", "null")
# What a reader of outputs says where it finds none of the slices.
_NO_SLICE = ("unspecified", "ambiguous", "no person", "several people")
_MOST_CELLS_LISTED = 1_000_000  # beyond those that the table itself has
DECLARE_IT = "or say why under the table's `incomplete`"


@dataclass
class Coverage:
    table: Table
    problems: list[Problem] = field(default_factory=list)
    grain: tuple[str, ...] = ()
    cells: tuple[int, int] | None = None  # the design cells that it has, and that there are
    absent: Table | None = None
    is_usable: bool = True
    has_surplus: bool = False


def check_coverage(table: Table, design: Design, total_samples: int | None, excluded: set[str]) -> Coverage:
    """`total_samples` is what the table must account for; `excluded` are labels that metrics leave out."""
    used = {name for block in design.requests for name in block.columns}
    grain = tuple(name for name in design.labels if name in used and name in table.cells.labels)
    coverage = Coverage(_with_blanks_unified(table, design, grain), grain=grain)
    coverage.problems = undeclared_labels(coverage.table, design, excluded) or _wrong_attributes(
        table, design
    )
    coverage.is_usable = not any(problem.is_error for problem in coverage.problems)
    if not coverage.is_usable:
        return coverage
    has = int(table.cells.n.sum())
    if design.most_cells(grain) <= len(table.cells) + _MOST_CELLS_LISTED and (grain or total_samples):
        _compare_cells(coverage, design)
    elif design.total_samples is not None and grain:
        total_samples = design.total_samples
    each_n_was_checked = design.total_samples is not None and coverage.cells is not None
    if total_samples is not None and has != total_samples and not (each_n_was_checked or coverage.absent):
        _compare_total(coverage, design, has, total_samples)
    return coverage


def _with_blanks_unified(table: Table, design: Design, grain: Sequence[str]) -> Table:
    labels = dict(table.cells.labels)
    for name in grain:
        if any(name not in block.columns for block in design.requests):
            blanks = [
                x for x in labels[name].names if x.casefold() in _BLANKS and x not in design.labels[name]
            ]
            labels[name] = relabelled(
                labels[name], [UNUSED if x in blanks else x for x in labels[name].names]
            )
    return replace(table, cells=replace(table.cells, labels=labels), _partitions={})


def undeclared_labels(table: Table, design: Design, excluded: set[str]) -> list[Problem]:
    problems: list[Problem] = []
    of_slices = ("slice", *design.attributes)
    own = [name for name in design.labels if name in table.cells.labels and name in table.columns]
    for name in own:
        from_outputs = name in of_slices and not design.names_groups
        allowed = {*design.labels[name], UNUSED, *((*_NO_SLICE, *excluded) if from_outputs else ())}
        column = table.cells.labels[name]
        codes, first_cells = np.unique(column.codes, return_index=True)
        found = zip(first_cells.tolist(), (column.names[code] for code in codes.tolist()), strict=True)

        def words(label: str, name: str = name) -> tuple[str, str]:
            hint = (
                suggest(label, design.labels[name], "declared ones")
                + " (`labels` in `columns` renames values)"
            )
            return f"the card declares no {name} {clip(label)}", hint

        rule = "output-label-undeclared" if from_outputs else "label-undeclared"
        problems += row_problems(rule, table, [(cell, x) for cell, x in found if x not in allowed], words)
    return problems


def _wrong_attributes(table: Table, design: Design) -> list[Problem]:
    faults = []
    for name in design.attributes:
        if {"slice", name} <= {*table.columns} & {*table.cells.labels}:
            values = {group.id: group.fields.get(name, (UNUSED,)) for group in design.slices}
            for (group, value), index in split(
                table.cells, np.arange(len(table.cells)), ("slice", name)
            ).items():
                if value != UNUSED and value not in values.get(group, (value,)):
                    faults.append(
                        (int(index[0]), f"the slice {group} does not have the {name} {clip(value)}")
                    )
    return row_problems(
        "label-undeclared", table, faults, lambda text: (text, "correct one of the two columns")
    )


def _compare_cells(coverage: Coverage, design: Design) -> None:
    table, grain = coverage.table, coverage.grain
    expected = design.cells(grain)
    knows_n = design.total_samples is not None
    found: Counter[Labels] = Counter()
    first_cell: dict[Labels, int] = {}
    for labels, index in split(table.cells, np.arange(len(table.cells)), grain).items():
        cell = labels if labels in expected else _without_output_slice(labels, grain, expected)
        found[cell] += int(table.cells.n[index].sum())
        first_cell.setdefault(cell, int(index[0]))
    coverage.cells = (sum(1 for cell in expected if found[cell]), len(expected))

    def surplus_words(cell: Labels) -> tuple[str, str]:
        given = f"the design gives {expected[cell]:,}" if cell in expected else "the design has no such cell"
        hint = "correct the table, or declare the prompts, regimes and seeds that were really run"
        return f"{cell_words(grain, cell)} has {counted(found[cell], 'output')}; {given}", hint

    surplus = [cell for cell, n in found.items() if n > expected[cell] and (knows_n or cell not in expected)]
    short = [cell for cell, n in expected.items() if found[cell] < (n if knows_n else 1)]
    coverage.problems += row_problems(
        "n-mismatch", table, [(first_cell[c], c) for c in surplus], surplus_words
    )
    coverage.has_surplus = bool(surplus)
    if short or surplus:
        coverage.absent = _absent({c: abs(expected[c] - found[c]) for c in short + surplus}, grain, design)
    # Outputs under a wrong label are too many in one cell and too few in another, for the one cause.
    if short and table.entry.incomplete is None and not (surplus and found.total() == expected.total()):
        lacking = _absent({cell: expected[cell] - found[cell] for cell in short}, grain, design)
        cell = short[0]
        has = f"{found[cell]:,} of its {counted(expected[cell], 'output')}" if found[cell] else "no outputs"
        others = f" (and {counted(len(short) - 1, 'more cell')} fall short)" if short[1:] else ""
        line = (
            table.cells.lines_of([int(table.cells.first_row[first_cell[cell]])])[0]
            if cell in first_cell
            else None
        )
        coverage.problems.append(
            Problem(
                "outputs-missing",
                ("tables", table.name),
                f"the table {table.name} has {has} for {cell_words(grain, cell)}{others}",
                f"add the missing outputs, {DECLARE_IT}",
                lacking_words(by_slice(lacking, lacking.cells.n, EVERYTHING, frozenset()))
                if knows_n
                else None,
                file=table.file if line else None,
                line=line,
            )
        )


def _without_output_slice(labels: Labels, grain: Sequence[str], expected: Mapping[Labels, int]) -> Labels:
    """In a family that names no group, a row's slice was read from its output."""
    unnamed = tuple(UNUSED if name == "slice" else label for name, label in zip(grain, labels, strict=True))
    return unnamed if unnamed in expected else labels


def _compare_total(coverage: Coverage, design: Design, has: int, total: int) -> None:
    table = coverage.table
    coverage.absent = _absent({(): abs(total - has)}, (), design)
    coverage.has_surplus = has > total
    message = f"the table {table.name} has {counted(has, 'output')}, and total_samples is {total:,}"
    if coverage.has_surplus:
        coverage.problems.append(
            Problem("n-mismatch", ("tables", table.name), message, "correct one of the two")
        )
    elif table.entry.incomplete is None:
        hint = f"add the missing outputs, {DECLARE_IT}"
        coverage.problems.append(Problem("outputs-missing", ("tables", table.name), message, hint))


def _absent(outputs: Mapping[Labels, int], grain: Sequence[str], design: Design) -> Table:
    rows = np.arange(len(outputs))
    labels = {}
    for place, name in enumerate(grain):
        names = [cell[place] for cell in outputs]
        labels[name] = relabelled(columns.Labels(tuple(names), rows), names)
    cells = columns.Cells(np.array(list(outputs.values()), np.int64), labels, {}, rows, list)
    return Table("", "", TableEntry(), with_slice_columns(cells, design))
