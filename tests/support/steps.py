"""Claims files in format 1.1 over made-up tables, and random tables to hold them to pandas with."""

import json
import math

import pandas as pd
import pytest
from hypothesis import strategies as st

import fairness_card

GROUPS = ["a", "b", "c"]
_NUMBERS = st.none() | st.integers(-3, 6) | st.integers(-300, 600).map(lambda number: number / 100)
_WORDS = st.sampled_from([None, "red", "Red fox", "blue", "a red  hen"])


def frames(least=4, most=24):
    """Tables with an id, a group, two columns of numbers and one of words. The last three have holes."""
    row = st.tuples(st.sampled_from(GROUPS), _NUMBERS, _NUMBERS, _WORDS)
    rows = st.lists(row, min_size=least, max_size=most)
    return rows.map(_frame)


def _frame(rows):
    frame = pd.DataFrame(rows, columns=["group", "x", "y", "word"]).astype(
        {"x": float, "y": float, "word": object}
    )
    return frame.assign(id=[f"r{index}" for index in range(len(frame))])


def written(folder, files, **sections):
    """The path of a claims file beside `files`, each a text or a frame. A lone file is the table `t`."""
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        text = content.to_csv(index=False) if isinstance(content, pd.DataFrame) else content
        (folder / name).write_text(text, encoding="utf-8")
    path = folder / "claims.json"
    path.write_text(json.dumps({"schema_version": "1.1", **sections}, indent=1), encoding="utf-8")
    return path


def derived(folder, table, compute, *, steps=(), claim=(), unit="score", entry=(), **sections):
    """The report on one claim about the metric `m` of one table. Any value meets its bound."""
    own = {"path": "t.csv", **({"steps": list(steps)} if steps else {}), **dict(entry)}
    metrics = [{"name": "m", "unit": unit, "compute": compute}, *sections.pop("metrics", ())]
    claims = [{"id": "c", "metric": "m", **dict(claim)}]
    status = {} if {"value", "interval"} & claims[0].keys() else {"status": "planned"}
    files = table if isinstance(table, dict) else {"t.csv": table}
    tables = {"t": own, **sections.pop("tables", {})}
    return fairness_card.derive(
        written(folder, files, tables=tables, metrics=metrics, claims=claims, **status, **sections)
    )


def column(folder, table, steps, name, per="id", **options):
    """A column after some steps, by the labels of `per`. A missing value is None."""
    options["entry"] = {"incomplete": "Some values are made up to be missing.", **options.get("entry", {})}
    report = derived(folder, table, {"column": name}, steps=steps, claim={"per": per}, **options)
    assert report.valid, report.findings
    return {"/".join(row.group.values()): row.derived for row in report.claims}


def like(series):
    """What `column` must give for a pandas series."""
    keys = ("/".join(key) if isinstance(key, tuple) else key for key in series.index)
    values = (None if pd.isna(value) or math.isinf(value) else float(value) for value in series)
    return near(dict(zip(keys, values, strict=True)))


def near(expected, rel=1e-9):
    return {
        key: None if value is None else pytest.approx(value, rel=rel, abs=1e-12)
        for key, value in expected.items()
    }


def errors(report):
    return [finding.rule for finding in report.findings if finding.severity == "error"]
