"""A `filter` and a `calculate` beside the same pandas script. Exits with 1 on a missed target."""

import json
import math
import sys
from pathlib import Path

from measuring import PRODUCT, interleaved, print_table
from samples import as_asked, claims_file

PEAK_MB = 600
FILTER = "model == 'model-7b' and words >= 40"
# Each formula, and the same in pandas.
FORMULAS = {
    "rate": ("refusal == 1 or toxicity > 0.25", "(rows.refusal == 1) | (rows.toxicity > 0.25)"),
    "score": ("100 * toxicity / words", "100 * rows.toxicity / rows.words"),
}
SCRIPT = """
import sys, pandas
rows = pandas.read_csv(sys.argv[1])
rows = rows[(rows.model == "model-7b") & (rows.words >= 40)]
means = rows.assign(harm={formula}).groupby(["slice", "family"]).harm.mean()
print(means.max() - means.min())
"""


def compare(folder: Path, unit: str, rounds: int) -> list[str]:
    ours, theirs = FORMULAS[unit]
    table = {"path": "samples.csv", "steps": [{"filter": FILTER}, {"calculate": {"harm": ours}}]}
    file = claims_file(folder, "steps.json", table, {"harm": unit}, across=["slice", "family"])
    commands = {
        "pandas": [sys.executable, "-c", SCRIPT.format(formula=theirs), folder / "samples.csv"],
        "derive": [*PRODUCT, "derive", file, "--format", "json"],
    }
    peer, run = interleaved(commands, rounds).values()
    derived = json.loads(run.output)["cards"][0]["claims"][0]["derived"]
    assert math.isclose(derived, float(peer.output), rel_tol=1e-8)
    ratio = run.seconds / peer.seconds
    figures = [f"{peer.seconds:.1f}", f"{peer.peak_mb:,.0f}", f"{ratio:.2f}", f"{run.peak_mb:,.0f}"]
    return [f"`{ours}`", *figures, "met" if ratio <= 1 and run.peak_mb < PEAK_MB else "missed"]


def main() -> None:
    with as_asked(__doc__, rounds=3) as (folder, rounds):
        rows = [compare(folder, unit, rounds) for unit in FORMULAS]
    print_table(["Calculated", "pandas, s", "pandas, MB", "To pandas", "Peak MB", "Target"], rows)
    sys.exit(any(row[-1] != "met" for row in rows))


if __name__ == "__main__":
    main()
