"""A table's design columns hold only declared labels, and `slice` and its attributes give each other."""

from collections import Counter
from dataclasses import replace

import numpy as np

from fairness_card.card.design import UNUSED, Design
from fairness_card.card.labels import fold
from fairness_card.findings import Problem
from fairness_card.findings.wording import clip, suggest
from fairness_card.measures.table import EVERYTHING, Table, row_problems, split
from fairness_card.tables.cells import Cells, Labels

# Ways to write, in a design column, that a prompt does not use it.
_BLANKS = ("-", "–", "na", "n/a", "nan", "none", "null")
# What a reader of outputs says where it finds none of the slices.
NO_SLICE = ("unspecified", "ambiguous", "no person", "several people")


def with_slice_columns(cells: Cells, design: Design) -> Cells:
    """Gives a table with `slice` the attribute columns, and one with the attributes `slice`."""
    labels = dict(cells.labels)
    if "slice" not in labels and (identified := _slices_from_attributes(cells, design)):
        labels["slice"] = identified
    if "slice" in labels:
        for name, value_of in design.attribute_of_slice.items():
            if name in labels:
                labels[name] = _with_blanks_filled(labels[name], labels["slice"], value_of)
            else:
                # A label such as `unspecified`, read from an output, is the same for every attribute.
                values = [value_of.get(label, label) for label in labels["slice"].names]
                labels[name] = relabelled(labels["slice"], values)
    return replace(cells, labels=labels)


def relabelled(column: Labels, new_names: list[str]) -> Labels:
    code_of = {name: code for code, name in enumerate(dict.fromkeys(new_names))}
    return Labels(tuple(code_of), np.array([code_of[name] for name in new_names], np.int64)[column.codes])


def _with_blanks_filled(column: Labels, slices: Labels, value_of: dict[str, str]) -> Labels:
    """Fills an empty attribute from the row's slice, so that a blank cannot take a row out of its group."""
    if UNUSED not in column.code_of:
        return column
    names = [*column.names, *(value_of.get(label, UNUSED) for label in slices.names)]
    codes = np.where(column.codes == column.code_of[UNUSED], len(column.names) + slices.codes, column.codes)
    used, codes = np.unique(codes, return_inverse=True)
    found = [names[code] for code in used.tolist()]
    return relabelled(Labels(tuple(found), codes), found)


def _slices_from_attributes(cells: Cells, design: Design) -> Labels | None:
    present = [name for name in design.attribute_of_slice if name in cells.labels]
    id_of = {
        tuple(design.attribute_of_slice[name][group.id] for name in present): group.id
        for group in design.slices
    }
    if not present or len(id_of) < len(design.slices):
        return None
    groups = split(cells, np.arange(len(cells)), present)
    codes = np.zeros(len(cells), np.int64)
    for code, index in enumerate(groups.values()):
        codes[index] = code
    names = [id_of.get(values, "_".join(values) if any(values) else UNUSED) for values in groups]
    return relabelled(Labels(tuple(names), codes), names)


def is_optional(column: str, design: Design) -> bool:
    """Whether only some of the design's prompts use a column, or may, since they are not disclosed."""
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
    """Finds labels that the card does not declare. An output that portrays no slice may have `no_slice`."""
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
    wrong_cells = []
    for name in design.attributes:
        if not {"slice", name} <= own:
            continue
        values = {group.id: group.fields.get(name, ()) for group in design.slices}
        pairs = split(table.cells, np.arange(len(table.cells)), ("slice", name))
        for (group, value), index in pairs.items():
            if value != UNUSED and group in values and value not in values[group]:
                wrong_cells.append(
                    (int(index[0]), f"the slice {group} does not have the {name} {clip(value)}")
                )
    return row_problems(
        "label-undeclared", table, wrong_cells, lambda text: (text, "correct one of the two columns")
    )


def unlisted_seeds(table: Table, design: Design) -> list[Problem]:
    """Where each output has its own seed, no seed may have more outputs than the card allows it."""
    if design.own_seeds is None or "seed" not in table.cells.labels:
        return []
    if not design.own_seeds:
        return _repeated_seeds(table, design)
    listed, rows = Counter(map(fold, design.own_seeds)), table.rows(EVERYTHING).split("seed")
    wrong_cells = [
        (
            int(each.index[0]),
            f"the seed {clip(seed)} has more outputs than the card lists it for",
        )
        for (seed,), each in rows.items()
        if each.outputs() > listed[fold(seed)]
    ]
    return row_problems("seeds-mismatch", table, wrong_cells, lambda text: (text, "correct one of the two"))


def _repeated_seeds(table: Table, design: Design) -> list[Problem]:
    """Random seeds can meet by chance, but hardly within one prompt."""
    columns = [column for column in (*design.labels, "seed") if column in table.cells.labels]
    groups = split(table.cells, table.rows(EVERYTHING).labelled("seed").index, columns)
    repeated = [
        (int(cells[0]), labels[-1]) for labels, cells in groups.items() if table.cells.n[cells].sum() > 1
    ]
    hint = "delete the copies; if outputs do share seeds, list them under `seeds`"
    return row_problems(
        "seeds-mismatch",
        table,
        repeated,
        lambda seed: (f"this prompt has the seed {clip(seed)} several times", hint),
    )
