"""A table's design columns hold only labels that the card declares."""

from dataclasses import replace

import numpy as np

from fairness_card.card.design import UNUSED, Design
from fairness_card.checks.places import row_problems
from fairness_card.derivation.slices import relabelled, with_slice_columns
from fairness_card.findings import Problem
from fairness_card.findings.wording import clip, suggest
from fairness_card.measures.table import Table, split

# Ways to write, in a design column, that a prompt does not use it.
_BLANKS = ("-", "–", "na", "n/a", "nan", "none", "null")
# What a reader of outputs says where it finds none of the slices.
NO_SLICE = ("unspecified", "ambiguous", "no person", "several people")


def is_optional(column: str, design: Design) -> bool:
    """Whether some of the design's prompts use a column and others do not, or a gap hides which do."""
    if column in design.attribute_of_slice:
        column = "slice"
    uses = {column in block.columns for block in design.requests}
    return len(uses) > 1 or (column in design.factors and not design.families and uses == {False})


def with_blanks_unified(table: Table, design: Design) -> Table:
    labels = dict(table.cells.labels)
    for name, declared in design.labels.items():
        if name in labels and is_optional(name, design):
            blanks = {x for x in labels[name].names if x.casefold() in _BLANKS and x not in declared}
            labels[name] = relabelled(
                labels[name], [UNUSED if x in blanks else x for x in labels[name].names]
            )
    cells = with_slice_columns(replace(table.cells, labels=labels), design)
    return replace(table, cells=cells, _partitions={})


def undeclared_labels(table: Table, design: Design, no_slice: set[str]) -> list[Problem]:
    """`no_slice` are the labels that an output may get in place of a slice, where its prompt names none."""
    problems: list[Problem] = []
    for name, declared in design.labels.items():
        if name not in table.cells.labels or name not in table.columns:
            continue
        of_slices = name == "slice" or name in design.attributes
        from_outputs = of_slices and not design.names_groups
        allowed = {*declared, UNUSED}
        if from_outputs or (of_slices and is_optional("slice", design)):
            allowed |= no_slice
        column = table.cells.labels[name]
        codes, first_cells = np.unique(column.codes, return_index=True)
        found = zip(first_cells.tolist(), (column.names[code] for code in codes.tolist()), strict=True)

        def words(label: str, name: str = name) -> tuple[str, str]:
            offer = suggest(label, design.labels[name], "declared ones")
            return (
                f"the card declares no {name} {clip(label)}",
                f"{offer} (`labels` in `columns` renames values)",
            )

        rule = "output-label-undeclared" if from_outputs else "label-undeclared"
        problems += row_problems(rule, table, [(cell, x) for cell, x in found if x not in allowed], words)
    return problems


def wrong_attributes(table: Table, design: Design) -> list[Problem]:
    own = {*table.columns} & {*table.cells.labels}
    faults = []
    for name in design.attributes:
        if not {"slice", name} <= own:
            continue
        values = {group.id: group.fields.get(name, ()) for group in design.slices}
        pairs = split(table.cells, np.arange(len(table.cells)), ("slice", name))
        for (group, value), index in pairs.items():
            if value != UNUSED and group in values and value not in values[group]:
                faults.append((int(index[0]), f"the slice {group} does not have the {name} {clip(value)}"))
    return row_problems(
        "label-undeclared", table, faults, lambda text: (text, "correct one of the two columns")
    )
