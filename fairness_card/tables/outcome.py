"""What reading samples and reading cells end with."""

from collections.abc import Mapping, Sequence

import numpy as np

from fairness_card.tables import limits
from fairness_card.tables.cells import Cells, Integers, Labels, Sums
from fairness_card.tables.columns import Scan
from fairness_card.tables.problem_log import PART, TableError


class SpoiledError(Exception):
    """The faults recorded so far leave nothing to read."""


def check_size(cells: int, finished: Scan | None = None) -> None:
    if cells > limits.CELLS:
        message = f"the table has more than the limit of {limits.CELLS:,} cells"
        raise TableError(
            "table-too-large", message, "group by fewer columns, or round the scores under a median"
        )
    if finished and not cells:
        if finished.faults.spoils_table:
            raise SpoiledError
        hint = "check that this is the right file, and that it was written to its end"
        raise TableError(
            "table-empty", "the table has a header but no rows", hint, finished.source.header_place
        )


def finish(
    scan: Scan,
    n: Integers,
    labels: Mapping[str, Labels],
    sums: Mapping[str, Sums],
    rows: Integers,
    places: Integers,
) -> Cells:
    def lines_of(wanted: Sequence[int]) -> list[tuple[str, int]]:
        found = places[np.searchsorted(rows, wanted)].tolist()
        return [(files[place // PART], place % PART) for place in found]

    files, spoiled = scan.files, scan.faults.spoiled
    scan.faults.spoils_table |= bool(spoiled & set(scan.entry.keys))
    labels = {name: column for name, column in labels.items() if name not in spoiled}
    needed = {name: sums[name] for name in sums if name not in spoiled}
    optional = {name: needed.pop(name) for name in scan.needs.optional if name in needed}
    return Cells(n, labels, needed, rows, lines_of, optional=optional)
