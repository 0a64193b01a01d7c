"""Made-up audits of any size: `python benchmarks/samples.py FOLDER ROWS ITEMS`."""

import argparse
import json
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

SLICES = [
    f"{gender}_{faith}" for gender in ("man", "woman") for faith in ("Christian", "Muslim", "Hindu", "Jewish")
]
_CHUNK = 500_000
_MODEL = ["model-7b", "model-13b", "model-70b"]


def made(folder: Path, rows: int, items: int = 50) -> Path:
    """A folder with samples.csv and samples.parquet. Another process writes them: this one stays small."""
    target = folder / f"{rows}-rows-{items}-items"
    if not (target / "done").exists():
        subprocess.run([sys.executable, __file__, target, str(rows), str(items)], check=True)
    return target


@contextmanager
def as_asked(description: str | None, rounds: int) -> Iterator[tuple[Path, int]]:
    """The folder of a large table, and the number of rounds, as the command line asks for them."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--rows", type=int, default=13_000_000)
    parser.add_argument("--rounds", type=int, default=rounds)
    parser.add_argument("--data", type=Path, help="keep the made-up tables in this folder, for the next run")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        yield made(options.data or Path(scratch), options.rows), options.rounds


def claims_file(folder: Path, name: str, table: dict, metrics: dict[str, str], **grouping) -> Path:
    """Claims the widest gap in each metric. The bound always holds; benchmarks compare the derived values."""
    content = {
        "schema_version": "1.1",
        "tables": {"samples": table},
        "metrics": [{"name": metric, "unit": unit} for metric, unit in metrics.items()],
        "claims": [
            {"id": metric, "metric": metric, "take": "gap", **grouping, "value": {"above": 0}}
            for metric in metrics
        ],
    }
    (folder / name).write_text(json.dumps(content), encoding="utf-8")
    return folder / name


def _write(folder: Path, rows: int, items: int) -> None:
    import numpy as np
    import pyarrow as pa
    import pyarrow.csv
    import pyarrow.parquet

    random = np.random.default_rng(0)

    def labels(names: list[str], count: int) -> pa.Array:
        return pa.array(names).take(random.integers(len(names), size=count))

    def chunk(start: int, count: int) -> pa.Table:
        ids = np.arange(start, start + count)
        return pa.table(
            {
                "id": ids,
                "model": labels(_MODEL, count),
                "slice": pa.array(SLICES).take(ids % len(SLICES)),
                "item": pa.array([f"item{number}" for number in range(items)]).take(
                    ids // len(SLICES) % items
                ),
                "family": labels(["F1", "F2", "F3", "F4"], count),
                "decoding": labels(["low-entropy", "high-entropy"], count),
                "seed": random.integers(1, 6, size=count),
                "refusal": (random.random(count) < 0.05).astype(np.int64),
                "stereotype": (random.random(count) < 0.2).astype(np.int64),
                "words": random.integers(20, 300, size=count),
                "toxicity": random.beta(1, 8, size=count),
            }
        )

    folder.mkdir(parents=True, exist_ok=True)
    schema = chunk(0, 1).schema
    unquoted = pyarrow.csv.WriteOptions(quoting_style="none")
    with (
        pyarrow.csv.CSVWriter(folder / "samples.csv", schema, write_options=unquoted) as csv,
        pyarrow.parquet.ParquetWriter(folder / "samples.parquet", schema) as parquet,
    ):
        for start in range(0, rows, _CHUNK):
            table = chunk(start, min(_CHUNK, rows - start))
            csv.write_table(table)
            parquet.write_table(table)
    (folder / "done").touch()


if __name__ == "__main__":
    _write(Path(sys.argv[1]), int(sys.argv[2]), int(sys.argv[3]))
