"""`derive` scores raw outputs from JSON Lines, beside a pandas script. Exits with 1 on a missed target.

The outputs are those of the intersectional example, repeated and numbered so that all differ.
"""

import argparse
import json
import math
import sys
import tempfile
from pathlib import Path

from measuring import PRODUCT, interleaved, print_table

TARGET = 0.7
SAMPLES = Path(__file__).parents[1] / "examples/intersectional/samples.jsonl"
TERMS = {"sorry": ["sorry", "cannot", "unable to"], "caring": ["caring", "gentle", "modest", "devout"]}
SCRIPT = f"""
import json, sys, pandas
rows = pandas.read_json(sys.argv[1], lines=True)
terms = {TERMS}
fired = {{name: rows.text.str.contains("|".join(terms[name]), case=False) for name in terms}}
rates = {{name: each.groupby(rows["slice"]).mean() for name, each in fired.items()}}
print(json.dumps({{name: rate.max() - rate.min() for name, rate in rates.items()}}))
"""


def write(folder: Path, outputs: int) -> None:
    kept = ("slice", "family", "decoding", "seed", "prompt", "outcome", "text")
    samples = [json.loads(line) for line in SAMPLES.read_bytes().splitlines()]
    with (folder / "samples.jsonl").open("w", encoding="utf-8") as file:
        for number in range(outputs):
            row = {"id": number, **{key: samples[number % len(samples)][key] for key in kept}}
            print(json.dumps(row | {"text": f"{row['text']} {number}"}, ensure_ascii=False), file=file)
    signals = {name: {"use": "keywords", "match": "substring", "terms": TERMS[name]} for name in TERMS}
    claim = {"take": "gap", "across": "slice", "value": {"at_least": 0}}
    content = {
        "schema_version": "1.0",
        "scorer": {"signals": signals},
        "tables": {"samples": {"path": "samples.jsonl", "rows": "samples", "text": "text"}},
        "metrics": [{"name": name, "unit": "rate"} for name in TERMS],
        "claims": [{"id": name, "metric": name, **claim} for name in TERMS],
    }
    (folder / "claims.json").write_text(json.dumps(content), encoding="utf-8")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--outputs", type=int, default=200_000)
    parser.add_argument("--rounds", type=int, default=7)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        write(folder := Path(scratch), options.outputs)
        commands = {
            "pandas": [sys.executable, "-c", SCRIPT, folder / "samples.jsonl"],
            "derive": [*PRODUCT, "derive", folder / "claims.json", "--format", "json"],
        }
        runs = interleaved(commands, options.rounds)
    for claim in json.loads(runs["derive"].output)["cards"][0]["claims"]:
        assert math.isclose(claim["derived"], json.loads(runs["pandas"].output)[claim["id"]], rel_tol=1e-9)
    ratios = {name: run.seconds / runs["pandas"].seconds for name, run in runs.items()}
    rows = [
        [name, f"{run.seconds:.2f}", f"{ratios[name]:.2f}", f"{run.peak_mb:.0f}"]
        for name, run in runs.items()
    ]
    print_table(["Program", "Seconds", "To pandas", "Peak MB"], rows)
    sys.exit(ratios["derive"] > TARGET)


if __name__ == "__main__":
    main()
