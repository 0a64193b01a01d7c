"""A median and a weighted mean beside a plain mean, of distinct scores. Exits with 1 on a missed target."""

import argparse
import json
import math
import sys
import tempfile
from pathlib import Path

from measuring import PRODUCT, interleaved, measure, print_table
from samples import made

TARGET = 2
COMPUTES = {"mean": {}, "median": {"measure": "median"}, "weighted mean": {"weight": "weight"}}
# It adds weights that all differ, and prints the answers.
PREPARE = """
import json, sys, numpy, pandas
rows = pandas.read_csv(sys.argv[1], usecols=["slice", "toxicity"], float_precision="round_trip")
rows["weight"] = numpy.random.default_rng(0).uniform(1, 2, len(rows))
rows.to_csv(sys.argv[2], index=False)
scores = rows.toxicity
print(json.dumps([scores.mean(), scores.median(), numpy.average(scores, weights=rows.weight)]))
"""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=200_000)
    parser.add_argument("--rounds", type=int, default=7)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder, commands = made(Path(scratch), options.rows), {}
        expected = json.loads(
            measure([sys.executable, "-c", PREPARE, folder / "samples.csv", folder / "t.csv"]).output
        )
        for name, compute in COMPUTES.items():
            content = {
                "schema_version": "1.0",
                "tables": {"samples": {"path": "t.csv", "rows": "samples"}},
                "metrics": [{"name": "m", "unit": "score", "compute": {"column": "toxicity", **compute}}],
                "claims": [{"id": "c", "metric": "m", "value": {"above": 0}}],
            }
            (folder / f"{name}.json").write_text(json.dumps(content), encoding="utf-8")
            commands[name] = [*PRODUCT, "derive", folder / f"{name}.json", "--format", "json"]
        runs = interleaved(commands, options.rounds)
    for run, value in zip(runs.values(), expected, strict=True):
        assert math.isclose(json.loads(run.output)["cards"][0]["claims"][0]["derived"], value, rel_tol=1e-9)
    ratios = {name: run.seconds / runs["mean"].seconds for name, run in runs.items()}
    rows = [[name, f"{run.seconds:.2f}", f"{ratios[name]:.2f}"] for name, run in runs.items()]
    print_table(["Measure", "Seconds", "To the mean"], rows)
    sys.exit(max(ratios.values()) > TARGET)


if __name__ == "__main__":
    main()
