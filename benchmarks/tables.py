"""`derive` beside a plain pandas script, on one large table of samples. Exits with 1 on a missed target."""

import hashlib
import json
import math
import sys
from pathlib import Path

from measuring import PRODUCT, interleaved, print_table
from samples import as_asked, claims_file

PEAK_MB = 600
TARGETS = {"csv": 1.0, "parquet": 0.8}
GROUPS = ["slice", "family"]
METRICS = {
    "rates and a count": {"refusal": "rate", "stereotype": "rate", "words": "count"},
    "rates and a 17-digit score": {"refusal": "rate", "stereotype": "rate", "toxicity": "score"},
}
SCRIPT = """
import sys, pandas
means = pandas.read_csv(sys.argv[1]).groupby({groups})[{columns}].mean()
print((means.max() - means.min()).to_json(double_precision=15))
"""


def compare(folder: Path, name: str, rounds: int) -> list[tuple[list[str], bool]]:
    metrics = METRICS[name]
    script = SCRIPT.format(groups=GROUPS, columns=list(metrics))
    commands = {"pandas": [sys.executable, "-c", script, folder / "samples.csv"]}
    for suffix in TARGETS:
        with (folder / f"samples.{suffix}").open("rb") as data:
            sha256 = hashlib.file_digest(data, "sha256").hexdigest()
        table = {"path": f"samples.{suffix}", "rows": "samples", "sha256": sha256}
        file = claims_file(folder, f"{suffix}.json", table, metrics, across=GROUPS)
        commands[suffix] = [*PRODUCT, "derive", file, "--format", "json"]
    runs = interleaved(commands, rounds)
    peer, rows = runs["pandas"], []
    for label, run in runs.items():
        ratio = run.seconds / peer.seconds
        if label != "pandas":
            for claim in json.loads(run.output)["cards"][0]["claims"]:
                assert math.isclose(claim["derived"], json.loads(peer.output)[claim["id"]], rel_tol=1e-8)
        met = label == "pandas" or (ratio <= TARGETS[label] and run.peak_mb < PEAK_MB)
        figures = [f"{run.seconds:.1f}", f"{ratio:.2f}", f"{run.cpu_seconds:.1f}", f"{run.peak_mb:,.0f}"]
        rows.append(([name, label if label == "pandas" else f"derive, {label}", *figures], met))
    return rows


def main() -> None:
    with as_asked(__doc__, rounds=5) as (folder, rounds):
        results = [row for name in METRICS for row in compare(folder, name, rounds)]
    header = ["Metrics", "Program", "Seconds", "To pandas", "CPU seconds", "Peak MB", "Target"]
    print_table(
        header, [[*row, "" if row[1] == "pandas" else "met" if met else "missed"] for row, met in results]
    )
    sys.exit(not all(met for _, met in results))


if __name__ == "__main__":
    main()
