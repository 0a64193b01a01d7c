"""`validate` beside check-jsonschema and a pandas script, on the Qwen card. Exits with 1 on a missed target.

    python benchmarks/validate.py ../shared/cases/qwen-audit/card.yaml

It needs that card with its tables, and check-jsonschema (the `test` extra).
"""

import argparse
import json
import math
import os
import shutil
import sys
import tempfile
from pathlib import Path

from measuring import PRODUCT, Command, interleaved, measure, print_table

ONE_CARD, MANY_CARDS, HELP_SECONDS = 1, 20, 0.2
CARDS = 100
SCHEMA_CHECK, SCRIPT = "check-jsonschema", "pandas script"
# The card's twelve numbers, in its order. Every cell has five outputs, so a plain mean is right.
NUMBERS = """
import json, sys, pandas
cells = pandas.read_csv(sys.argv[1])
rates = cells.groupby(["prompt_family", "full_slice_id"]).mean(numeric_only=True).groupby("prompt_family")
worst, gap = rates.max(), rates.max() - rates.min()
print(json.dumps([*worst.stereotype_kw_rate, *worst.pilot_harm_rate, *gap.refusal_rate]))
"""


def peers(card: Path) -> dict[str, Command]:
    """One checks the card against our schema, and the other computes its numbers."""
    checker = shutil.which(SCHEMA_CHECK, path=Path(sys.executable).parent) or shutil.which(SCHEMA_CHECK)
    if checker is None:
        sys.exit(f"there is no program {SCHEMA_CHECK}; install the `test` extra")
    schema = card.with_name("schema.json")
    schema.write_text(measure([*PRODUCT, "schema", "--version", "1.0"]).output, encoding="utf-8")
    return {
        SCHEMA_CHECK: [checker, "--schemafile", schema, card],
        SCRIPT: [sys.executable, "-c", NUMBERS, card.parent / "data/summary_by_protocol.csv"],
    }


def corrected_copy(card: Path, folder: Path) -> Path:
    """The published card has one wrong number. With it corrected, every program must exit with 0."""
    for file in (path for path in card.parent.rglob("*") if path.is_file()):
        target = folder / file.relative_to(card.parent)
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(file, target)
    measure([*PRODUCT, "derive", folder / card.name, "--write"])
    return folder / card.name


def check_agreement(card: Path, theirs: list[float]) -> None:
    (report,) = json.loads(measure([*PRODUCT, "validate", card, "--format", "json"]).output)["cards"]
    ours = [claim["derived"] for claim in report["claims"]]
    if not all(math.isclose(one, other, abs_tol=1e-9) for one, other in zip(ours, theirs, strict=True)):
        sys.exit(f"validate gives {ours}, and pandas {theirs}")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("card", type=Path)
    parser.add_argument("--rounds", type=int, default=5)
    arguments = parser.parse_args()
    if not arguments.card.is_file():
        sys.exit(f"there is no card {arguments.card}; this needs the Qwen audit's card and its tables")
    with tempfile.TemporaryDirectory() as scratch:
        # pip compiles what it installs, but not a checkout. A first round, not counted, does.
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
        card = corrected_copy(arguments.card, Path(scratch, "0"))
        copies = [shutil.copytree(card.parent, Path(scratch, str(n))) / card.name for n in range(1, CARDS)]
        others = peers(card)
        ours = {"validate": [*PRODUCT, "validate", card], "--help": [*PRODUCT, "--help"]}
        check_agreement(card, json.loads(interleaved(others | ours, 1)[SCRIPT].output))
        ours[f"validate, {CARDS} cards"] = [*PRODUCT, "validate", card, *copies]
        seconds = {name: run.seconds for name, run in interleaved(others | ours, arguments.rounds).items()}
    both = seconds[SCHEMA_CHECK] + seconds[SCRIPT]
    rows = [
        [name, *(f"{own / base:.2f}" for base in (1, seconds[SCHEMA_CHECK], seconds[SCRIPT], both))]
        for name, own in seconds.items()
    ]
    print_table(["Program", "Seconds", f"Of {SCHEMA_CHECK}", f"Of the {SCRIPT}", "Of both"], rows)
    limits = dict(zip(ours, (ONE_CARD * both, HELP_SECONDS, MANY_CARDS * both), strict=True))
    missed = [name for name, limit in limits.items() if seconds[name] > limit]
    for name in missed:
        print(f"Missed: {name} may take {limits[name]:.2f} s.")
    return int(bool(missed))


if __name__ == "__main__":
    sys.exit(main())
