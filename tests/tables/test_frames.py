"""Any frame that Arrow can read stands in for a table's file."""

import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from support.paths import TOYCHAT

from fairness_card import CannotRunError, validate

CELLS = TOYCHAT / "cells.csv"
FRAMES = {
    "pandas": lambda: pd.read_csv(CELLS),
    "polars": lambda: pl.read_csv(CELLS),
    "polars, in categories and chunks": lambda: pl.concat(
        pl.read_csv(CELLS, schema_overrides={"slice": pl.Categorical}).iter_slices(100), rechunk=False
    ),
    "arrow": lambda: pa.Table.from_pylist(pd.read_csv(CELLS).to_dict("records")),
    "arrow stream": lambda: FRAMES["arrow"]().to_reader(50),
}


@pytest.mark.parametrize("kind", FRAMES)
def test_a_frame_gives_the_results_of_the_file(kind):
    report = validate(TOYCHAT / "card.yaml", tables={"cells": FRAMES[kind]()})
    assert (report.findings, report.claims) == ((), validate(TOYCHAT / "card.yaml").claims)


def test_a_finding_gives_the_number_of_the_row():
    frame = pl.read_csv(CELLS)
    frame[6, "refusal"] = 1.4
    (finding,) = validate(TOYCHAT / "card.yaml", tables={"cells": frame}).findings
    assert (finding.rule, finding.file, finding.line) == ("table-rate-range", "<DataFrame cells>", 7)


@pytest.mark.parametrize("table", [[{"n": 1}], pl.LazyFrame({"n": [1]}), pl.Series([1])])
def test_what_is_no_frame_is_refused(table):
    with pytest.raises(CannotRunError, match=type(table).__name__):
        validate(TOYCHAT / "card.yaml", tables={"cells": table})
