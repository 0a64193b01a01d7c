"""Runs every benchmark, one after another: `python benchmarks [NAME...]`.

The exit code is 1 if one misses its target, or lacks something that it needs.
"""

import argparse
import subprocess
import sys
import time
from pathlib import Path

from measuring import print_table

HERE = Path(__file__).parent
HELPERS = ("__main__", "measuring", "samples", "scripted")


def commands(cases: Path) -> dict[str, list[list[str | Path]]]:
    """By script, the arguments of each of its runs. A script that is not named here runs once, with none."""
    card = cases / "qwen-audit/card.yaml"
    scripts = [path.stem for path in sorted(HERE.glob("*.py")) if path.stem not in HELPERS]
    return {name: [[]] for name in scripts} | {
        "coverage": [["intervals"], ["rare"], ["bootstrap"], ["gaps"], ["repeats"], ["gate", card]],
        "rubric": [["--cases", cases]],
        "validate": [[card]],
    }


def main() -> int:
    parser = argparse.ArgumentParser("python benchmarks", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help="only these")
    parser.add_argument("--cases", type=Path, default=HERE.resolve().parents[1] / "shared/cases")
    arguments = parser.parse_args()
    known = commands(arguments.cases)
    if unknown := [name for name in arguments.names if name not in known]:
        parser.error(f"there is no benchmark {unknown[0]}; choose from {', '.join(known)}")
    rows = []
    for name in arguments.names or known:
        print(f"\n## {name}\n", flush=True)
        start = time.perf_counter()
        codes = [
            subprocess.run([sys.executable, HERE / f"{name}.py", *each]).returncode for each in known[name]
        ]
        rows.append([name, "FAILED" if any(codes) else "met", f"{time.perf_counter() - start:.0f}"])
    print("\n## All\n")
    print_table(["Benchmark", "Targets", "Took, s"], rows)
    return int(any(row[1] != "met" for row in rows))


if __name__ == "__main__":
    sys.exit(main())
