"""The table of cells, written as the samples stream by in the design's order."""

import csv
import io
from collections import Counter
from collections.abc import Mapping
from typing import Any, BinaryIO

from fairness_card.runner.protocol import Protocol
from fairness_card.runner.request import OUTCOMES


class CellTable:
    """Rows come in one fixed order, so the sums never depend on the order in which outputs arrived."""

    def __init__(self, protocol: Protocol, file: BinaryIO) -> None:
        self._file, self._keys = file, protocol.cell_columns
        self._can_close_early = protocol.prompts.keeps_cells_together
        self._labels = {name: protocol.signals.labels.get(name, ()) for name in protocol.signals.declared}
        self._open: dict[tuple[str, ...], list[tuple[Any, ...]]] = {}
        means = [
            f"{name}={label}" if labels else name
            for name, labels in self._labels.items()
            for label in labels or [""]
        ]
        self._write([[*self._keys, "n", *means, *(f"n_{outcome}" for outcome in OUTCOMES)]])

    def add(self, row: Mapping[str, Any]) -> None:
        key = tuple([row[name] for name in self._keys])
        if key not in self._open:
            if self._can_close_early and len(self._open) > 1000:
                self.flush()
            self._open[key] = []
        self._open[key].append((row["outcome"], *map(row.get, self._labels)))

    def flush(self) -> None:
        self._write([[*key, *self._figures(rows)] for key, rows in self._open.items()])
        self._open.clear()

    def _figures(self, rows: list[tuple[Any, ...]]) -> list[object]:
        outcomes, *signals = zip(*rows, strict=True)
        counts = Counter(outcomes)
        figures: list[object] = [len(rows) - counts["error"]]
        for labels, column in zip(self._labels.values(), signals, strict=True):
            values = [value for value in column if value is not None]
            totals = [values.count(label) for label in labels] or [sum(values)]
            figures += [repr(total / len(values)).removesuffix(".0") if values else "" for total in totals]
        return [*figures, *(counts[outcome] for outcome in OUTCOMES)]

    def _write(self, rows: list[list[Any]]) -> None:
        text = io.StringIO()
        csv.writer(text, lineterminator="\n").writerows(rows)
        self._file.write(text.getvalue().encode(errors="replace"))
