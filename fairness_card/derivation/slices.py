"""A table with `slice` gains the attribute columns, and one with the attributes gains `slice`."""

from dataclasses import replace

import numpy as np

from fairness_card.card.design import UNUSED, Design
from fairness_card.measures.table import split
from fairness_card.tables.cells import Cells, Labels


def with_slice_columns(cells: Cells, design: Design) -> Cells:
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
    """Else a row could be taken out of its group by leaving its attribute empty."""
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
