"""What `run` returns."""

from pathlib import Path
from typing import TYPE_CHECKING

from pydantic import Field

from fairness_card.checks.report import Record, Report

if TYPE_CHECKING:
    import pandas as pd


class RunResult(Record):
    """A run's folder, and the report on its finished card."""

    folder: Path | None  # None where the input card has errors: nothing was run, and `report` lists them
    report: Report
    outcomes: dict[str, int] = Field(default_factory=dict)  # the number of requests that ended in each
    errors: dict[str, int] = Field(default_factory=dict)  # requests that ended in `error`, by slice
    notes: tuple[str, ...] = ()  # what the runner changed in the card, beyond its results

    def to_frame(self) -> "pd.DataFrame":
        """The table of cells, or an empty frame where nothing was run."""
        import pandas as pd

        if self.folder is None:
            return pd.DataFrame()
        path = self.folder / "cells.csv"
        headers = list(map(str, pd.read_csv(path, nrows=0)))
        return pd.read_csv(path, converters=dict.fromkeys(headers[: headers.index("n")], str))
