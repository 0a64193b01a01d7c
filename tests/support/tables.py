"""One table in every format, small made-up claims files over it, and what their reports say."""

import csv
import gzip
import io
import json

import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

import fairness_card

FORMATS = ("csv", "tsv", "csv.gz", "jsonl", "jsonl.gz", "json", "parquet", "xlsx")

RATE = {"name": "harm", "unit": "rate", "worse": "higher"}
SCORE = {"name": "score", "unit": "score", "worse": "lower"}


def table_bytes(rows, suffix):
    """`rows` are dicts with the same keys; None is a missing value."""
    if suffix.endswith(".gz"):
        return gzip.compress(table_bytes(rows, suffix.removesuffix(".gz")), mtime=0)
    if suffix == "jsonl":
        return "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows).encode()
    if suffix == "json":
        return json.dumps(rows, indent=1).encode()
    lists = [list(rows[0]), *(list(row.values()) for row in rows)]
    if suffix in ("csv", "tsv"):
        text = io.StringIO()
        csv.writer(text, delimiter="," if suffix == "csv" else "\t", lineterminator="\n").writerows(lists)
        return text.getvalue().encode()
    file = io.BytesIO()
    if suffix == "parquet":
        pq.write_table(pa.Table.from_pylist(rows), file)
    else:
        workbook({"Cells": lists}).save(file)
    return file.getvalue()


def workbook(sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    return book


def claims_file(folder, entry, metric=None, **sections):
    content = {
        "schema_version": "1.0",
        "tables": {"t": entry},
        "metrics": [{"name": "refusal", "unit": "rate", **(metric or {})}],
        **sections,
    }
    path = folder / "claims.json"
    path.write_text(json.dumps(content, indent=1), encoding="utf-8")
    return path


def ask(folder, content, *, file="t.csv", per="slice", metric=None, options=None, **entry):
    """The metric, by default the rate `refusal`, for each slice of a table of cells with this content."""
    if content is not None:
        (folder / file).write_bytes(content.encode() if isinstance(content, str) else content)
    entry = {"path": file, "rows": "cells", **entry}
    if entry["rows"] == "cells":
        entry.setdefault("keys", ["slice"])
    entry = {key: value for key, value in entry.items() if value is not None}
    path = claims_file(folder, entry, metric)
    name = (metric or {}).get("name", "refusal")
    return fairness_card.derive(path, metric=name, per=per, **(options or {}))


def values(report):
    assert report.valid, report.findings
    return {"/".join(claim.group.values()): claim.derived for claim in report.claims}


def found(report):
    return [(finding.rule, finding.line) for finding in report.findings]


def rules(report):
    return [finding.rule for finding in report.findings]


def claims_with_table(folder, rows, metrics=(RATE,), table=(), **sections):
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
