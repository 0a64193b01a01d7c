"""`validate` beside the tools that it replaces, on the Qwen card. Exits with 1 on a missed target.

    python benchmarks/validate.py ../shared/cases/qwen-audit/card.yaml --frictionless PROGRAM

It needs that card with its tables, check-jsonschema (the `test` extra) and frictionless. Give frictionless an
environment of its own: `python -m venv .venv/peer && .venv/peer/bin/pip install frictionless`.
"""

import argparse
import json
import os
import shutil
import sys
import tempfile
from pathlib import Path

from measuring import PRODUCT, Command, interleaved, measure, print_table
from ruamel.yaml import YAML

ONE_CARD, MANY_CARDS, HELP_SECONDS = 0.6, 8, 0.2
SHAPE_ONLY = "check-jsonschema, draft card"  # the quickest check of any card, which shows our start-up
CARDS = 100
GROUP_BY = """
import sys, pandas
cells = pandas.read_csv(sys.argv[1])
rates = cells.groupby(["full_slice_id", "prompt_family"]).mean(numeric_only=True)
print(rates.max() - rates.min())
"""


def program(name: str, cure: str) -> str:
    found = shutil.which(name, path=Path(sys.executable).parent) or shutil.which(name)
    return str(Path(found).absolute()) if found else sys.exit(f"there is no program {name}; {cure}")


def peers(card: Path, frictionless: str) -> dict[str, Command]:
    """The card's shape, twice (for a modality and for a profile); the table's shape; and its means."""
    checker = program("check-jsonschema", "install the `test` extra")
    data = YAML(typ="safe").load(card)
    table = card.parent / data["tables"]["cells"]["path"]
    schema = card.with_name("schema.json")
    schema.write_text(measure([*PRODUCT, "schema"]).output, encoding="utf-8")
    check = [checker, "--schemafile", schema, card]
    return {
        "check-jsonschema": check,
        "check-jsonschema, again": check,
        "frictionless validate": [frictionless, "validate", "--trusted", table],
        "pandas group-by": [sys.executable, "-c", GROUP_BY, table],
    }


def corrected_copy(card: Path, folder: Path) -> Path:
    """The published card has one wrong number. With it corrected, every program must exit with 0."""
    for file in (path for path in card.parent.rglob("*") if path.is_file()):
        target = folder / file.relative_to(card.parent)
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(file, target)
    measure([*PRODUCT, "derive", folder / card.name, "--write"])
    report = measure([*PRODUCT, "validate", folder / card.name, "--format", "json"])
    if report.exit_code or not json.loads(report.output):
        sys.exit(f"the card does not pass:\n{report.output[-2000:]}{report.errors}")
    return folder / card.name


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("card", type=Path)
    parser.add_argument("--frictionless", default="frictionless", metavar="PROGRAM")
    parser.add_argument("--rounds", type=int, default=5)
    arguments = parser.parse_args()
    if not arguments.card.is_file():
        sys.exit(f"there is no card {arguments.card}; this needs the Qwen audit's card and its tables")
    frictionless = program(arguments.frictionless, "install it, and give its path with --frictionless")
    with tempfile.TemporaryDirectory() as scratch:
        # pip compiles what it installs, but not a checkout. A first round, not counted, does.
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
        card = corrected_copy(arguments.card, Path(scratch, "0"))
        copies = [shutil.copytree(card.parent, Path(scratch, str(n))) / card.name for n in range(1, CARDS)]
        others = peers(card, frictionless)
        ours = {
            "validate": [*PRODUCT, "validate", card],
            "--help": [*PRODUCT, "--help"],
        }
        draft = Path(__file__).parents[1] / "schema/draft/card.schema.json"
        quickest = {SHAPE_ONLY: [*others["check-jsonschema"][:2], draft, card.with_name("draft-card.yaml")]}
        interleaved(others | quickest | ours, 1)
        ours[f"validate, {CARDS} cards"] = [*PRODUCT, "validate", card, *copies]
        runs = interleaved(others | quickest | ours, arguments.rounds)
    wall = sum(runs[name].seconds for name in others)
    cpu = sum(runs[name].cpu_seconds for name in others)
    times = {name: (run.seconds, run.cpu_seconds) for name, run in runs.items()}
    rows = [
        [name, f"{seconds:.2f}", f"{used:.2f}", f"{seconds / wall:.2f}", f"{used / cpu:.2f}"]
        for name, (seconds, used) in {**times, "The four peers together": (wall, cpu)}.items()
    ]
    print_table(["Program", "Wall, s", "CPU, s", "Of the peers' wall", "Of the peers' CPU"], rows)
    for peer in ("check-jsonschema", SHAPE_ONLY):
        print(f"validate takes {runs['validate'].seconds / runs[peer].seconds:.2f} of the time of {peer}.")
    limits = dict(zip(ours, (ONE_CARD * wall, HELP_SECONDS, MANY_CARDS * wall), strict=True))
    missed = [name for name, limit in limits.items() if runs[name].seconds > limit]
    for name in missed:
        print(f"Missed: {name} may take {limits[name]:.2f} s.")
    return int(bool(missed))


if __name__ == "__main__":
    sys.exit(main())
