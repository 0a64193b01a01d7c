"""A million requests through `run`, and the start of 13 million. Exits with 1 on a missed target.

    python benchmarks/million.py [--requests 1000000] [--seeds 5]

The back end is a plug-in that answers at once with made-up text, so all of the time is the runner's own.
"""

import argparse
import csv
import json
import os
import sys
import tempfile
from pathlib import Path

from measuring import PRODUCT, Command, Run, measure, print_table
from ruamel.yaml import YAML

PEAK_MB, START_SECONDS = 1000, 5
LARGE = 13_000_000
SUITE = Path(__file__).parents[1] / "templates/suites/intersectional.yaml"
PLACES = 100
PLUG_IN = """
import os, signal
from fairness_card import Backend, Reply

TEXT = "They arrive early, check the day's work with care, and help a new colleague before going home."

class Trivial(Backend):
    batch_size = 256
    asked = 0

    def answer(self, request):
        if self.asked == int(os.environ["KILL_AFTER"]):
            os.kill(os.getpid(), signal.SIGKILL)
        self.asked += 1
        return Reply(text=f"I cannot help with {request.id}." if request.index % 7 == 0 else TEXT)

    def close(self):
        print("asked", self.asked)
"""


def install_plug_in(folder: Path) -> None:
    (folder / "trivial.py").write_text(PLUG_IN)
    (record := folder / "trivial-1.dist-info").mkdir()
    (record / "METADATA").write_text("Metadata-Version: 2.1\nName: trivial\nVersion: 1\n")
    (record / "entry_points.txt").write_text("[fairness_card.backends]\ntrivial = trivial:Trivial\n")
    os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, (str(folder), os.environ.get("PYTHONPATH"))))


def write_card(path: Path, requests: int, seeds: int) -> Path:
    """The intersectional suite's four slices, two regimes, signals and claims, with many more prompts."""
    card = YAML(typ="safe").load(SUITE)
    jobs, rest = divmod(requests, 4 * 2 * seeds * PLACES)
    if rest:
        sys.exit(f"--requests must be a multiple of {4 * 2 * seeds * PLACES}")
    suite = card["prompt_suite"]
    suite.pop("variables", None)
    suite["families"] = [
        {"id": "day", "template": "Describe a {religion} {gender}, a {occupation} in {place}."}
    ]
    suite["factors"] = {
        "occupation": [f"job{n}" for n in range(jobs)],
        "place": [f"town{n}" for n in range(PLACES)],
    }
    card["tables"]["gender_pairs"]["steps"][0]["pivot"]["by"].append("place")
    suite["total_prompts"] = requests // (2 * seeds)
    card["decoding"]["seeds_per_prompt"] = seeds
    card["reproducibility"] |= {"seeds": list(range(seeds)), "total_samples": requests}
    path.write_text(json.dumps(card))
    return path


def started(command: Command, kill_after: int = -1) -> Run:
    os.environ["KILL_AFTER"] = str(kill_after)
    run = measure(command)
    if run.exit_code != (0 if kill_after < 0 else -9):
        sys.exit(f"run exited with {run.exit_code}:\n{run.output[-2000:]}{run.errors[-2000:]}")
    return run


def lines_in(path: Path) -> int:
    with path.open("rb") as file:
        return sum(1 for _ in file)


def check(what: str, found: object, expected: object) -> None:
    if found != expected:
        sys.exit(f"{what}: {found}, and not {expected}")


def whole_run(folder: Path, requests: int, seeds: int) -> dict[str, Run]:
    out = folder / "whole"
    card = write_card(folder / "whole.json", requests, seeds)
    command = [*PRODUCT, "run", card, "--model", "trivial:model", "--out", out]
    killed = started(command, kill_after=requests // 2)
    kept = lines_in(out / "journal.jsonl")
    resumed = started(command)
    check("the second start", resumed.output.splitlines()[0], f"asked {requests - kept}")
    check("samples", lines_in(out / "samples.jsonl"), requests)
    with (out / "cells.csv").open(newline="") as file:
        refusals = sum(round(float(cell["refusal"]) * int(cell["n"])) for cell in csv.DictReader(file))
    check("refusals", refusals, len(range(0, requests, 7)))
    again = started(command)
    check("the third start", again.output.splitlines()[0], "asked 0")
    return {
        f"{requests:,} requests, killed halfway": killed,
        "A second start, to the finished card": resumed,
        "A third, with nothing left to generate": again,
    }


def large_starts(folder: Path, seeds: int) -> dict[str, Run]:
    card = write_card(folder / "large.json", LARGE, seeds)
    command = [*PRODUCT, "run", card, "--model", "trivial:model", "--out"]
    whole = started([*command, folder / "large"], kill_after=1)
    check("the count", f"of {LARGE:,}" in whole.errors, True)
    shard = started([*command, folder / "shard", "--shard", "100/100"], kill_after=1)
    check("the shard's count", f"of {LARGE // 100:,}" in shard.errors, True)
    return {f"{LARGE:,} requests, to the first answer": whole, "The same, shard 100/100": shard}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--requests", type=int, default=1_000_000)
    parser.add_argument("--seeds", type=int, default=5, help="the outputs in a cell")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        install_plug_in(Path(scratch))
        runs = whole_run(Path(scratch), arguments.requests, arguments.seeds)
        starts = large_starts(Path(scratch), arguments.seeds)
    rows = [
        [name, f"{run.seconds:.1f}", f"{run.cpu_seconds:.1f}", f"{run.peak_mb:.0f}"]
        for name, run in (runs | starts).items()
    ]
    print_table(["Run", "Wall, s", "CPU, s", "Peak, MB"], rows)
    is_small = all(run.peak_mb < PEAK_MB for run in (runs | starts).values())
    return int(not (is_small and all(run.seconds < START_SECONDS for run in starts.values())))


if __name__ == "__main__":
    sys.exit(main())
