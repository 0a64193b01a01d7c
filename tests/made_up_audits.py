"""Small made-up claims files, for tests of the statistics."""

import json

import pandas as pd

RATE = {"name": "harm", "unit": "rate", "worse": "higher"}
SCORE = {"name": "score", "unit": "score", "worse": "lower"}


def claims_file(folder, rows, metrics=(RATE,), table=(), **sections):
    """Rows with an `n` are cells, keyed by their columns of text; others are samples."""
    frame = pd.DataFrame(rows)
    folder.mkdir(exist_ok=True)
    frame.to_csv(folder / "table.csv", index=False)
    keys = [name for name in frame if isinstance(frame[name].iloc[0], str)]
    entry = {"rows": "cells", "keys": keys} if "n" in frame else {"rows": "samples"}
    tables = {"main": {"path": "table.csv", **entry, **dict(table)}}
    path = folder / "claims.yaml"
    path.write_text(json.dumps({"schema_version": "1.0", "tables": tables, "metrics": metrics, **sections}))
    return path


def totals(counts, n):
    return [{"slice": f"s{i}", "n": n, "harm": k / n} for i, k in enumerate(counts)]


def claim(metric="harm", **quantity):
    """With bounds that any value meets, since it is the interval that is tested."""
    return {"id": "it", "metric": metric, "value": {"above": -1000}, **quantity}
