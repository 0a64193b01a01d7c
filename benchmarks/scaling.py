"""What ten times the rows, or the cells, costs `derive`. Exits with 1 if well over ten times the time."""

import argparse
import sys
import tempfile
from pathlib import Path

from measuring import PRODUCT, interleaved, print_table
from samples import SLICES, claims_file, made

AT_MOST = 12
METRICS = {"refusal": "rate", "toxicity": "score"}
SAMPLES = {"path": "samples.csv", "rows": "samples"}
# Each row has a slice and an item of its own, so the same file serves as cells, with `seed` for n.
CELLS = {"path": "samples.csv", "rows": "cells", "keys": ["slice", "item"], "columns": {"n": "seed"}}
MILLION = 1_000_000
ITEMS = MILLION // len(SLICES)
BY_SLICE = {"across": "slice"}
CASES = {  # the table, how the claims group it, and the larger size in rows and items
    "Rows of samples, with keys": ({**SAMPLES, "keys": ["id"]}, BY_SLICE, 13 * MILLION, 50),
    "Cells made from samples": (SAMPLES, {**BY_SLICE, "where": {"item": {"not": "item0"}}}, MILLION, ITEMS),
    "Rows of cells": (CELLS, BY_SLICE, MILLION, ITEMS),
    "Groups in a claim": (SAMPLES, {"across": ["slice", "item"]}, MILLION // 10, ITEMS),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--data", type=Path, help="keep the made-up tables in this folder, for the next run")
    options = parser.parse_args()
    rows, ratios = [], []
    with tempfile.TemporaryDirectory() as scratch:
        for name, (table, groups, size, items) in CASES.items():
            commands = {}
            for label, count in (("small", size // 10), ("large", size)):
                folder = made(options.data or Path(scratch), count, items)
                commands[label] = [
                    *PRODUCT,
                    "derive",
                    claims_file(folder, "scaling.json", table, METRICS, **groups),
                ]
            small, large = interleaved(commands, options.rounds).values()
            ratios.append(large.seconds / small.seconds)
            times = [f"{small.seconds:.1f}", f"{large.seconds:.1f}", f"{ratios[-1]:.1f}"]
            rows.append([name, f"{size:,}", *times, f"{large.peak_mb:,.0f}"])
    print_table(["What grows", "To", "Seconds at a tenth", "Seconds", "Ratio", "Peak MB"], rows)
    sys.exit(max(ratios) > AT_MOST)


if __name__ == "__main__":
    main()
