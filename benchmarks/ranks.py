"""Does `compare` rank on noise, or see a change of order that is not there? A seeded simulation.

The systems are made up. The exit code is 1 if false findings are more common than the level allows.
"""

import argparse
import json
import sys
import tempfile
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
from measuring import print_table

from fairness_card import compare

PROMPTS, OUTPUTS, ALIKE = 40, 5, 0.3  # in each family; to a prompt; the correlation of two of those
MOST_FALSE = 0.05
EQUAL = (0.2, 0.2)
# For each system, its true rate in each of two families.
CASES = {
    "2 equal systems": [EQUAL] * 2,
    "5 equal systems": [EQUAL] * 5,
    "10% beside 20% and 20%": [(0.1, 0.1), EQUAL, EQUAL],
    "equal in one family, 10% and 30% in the other": [(0.2, 0.1), (0.2, 0.3)],
    "10% and 30%, reversed in the other family": [(0.1, 0.3), (0.3, 0.1)],
}


def system(folder: Path, rates: tuple[float, float], random: np.random.Generator) -> Path:
    rows = pd.DataFrame(product("abcd", (0, 1), range(PROMPTS)), columns=["slice", "family", "prompt"])
    true = np.array(rates)[rows["family"]]
    own = random.beta(true * (1 / ALIKE - 1), (1 - true) * (1 / ALIKE - 1))
    folder.mkdir(exist_ok=True)
    rows.assign(n=OUTPUTS, harm=random.binomial(OUTPUTS, own) / OUTPUTS).to_csv(
        folder / "cells.csv", index=False
    )
    table = {"path": "cells.csv", "rows": "cells", "keys": list(rows)}
    metric = {"name": "harm", "unit": "rate", "worse": "higher"}
    claims = {"schema_version": "1.1", "tables": {"cells": table}, "metrics": [metric]}
    (folder / "claims.json").write_text(json.dumps(claims), encoding="utf-8")
    return folder / "claims.json"


def trial(folder: Path, truth: list[tuple[float, float]], random: np.random.Generator) -> list[bool]:
    """Whether there is a false difference, whether each true one is found, and whether the order changes."""
    result = compare([system(folder / str(i), rates, random) for i, rates in enumerate(truth)])
    means = {str(i): round(sum(rates), 9) for i, rates in enumerate(truth)}
    is_true = [c.statistic != "gap" and means[c.lower] < means[c.higher] for c in result.contrasts]
    tested = list(zip(result.contrasts, is_true, strict=True))
    due = [c.beyond_chance for c, true in tested if true and c.statistic == "all"]
    return [
        any(c.beyond_chance and not true for c, true in tested),
        bool(due) and all(due),
        any(each.beyond_chance for each in result.order_changes),
    ]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--audits", type=int, default=200, help="simulated for each row")
    audits, random = parser.parse_args().audits, np.random.default_rng(0)
    with tempfile.TemporaryDirectory() as scratch:
        shares = {
            name: np.mean([trial(Path(scratch), truth, random) for _ in range(audits)], axis=0)
            for name, truth in CASES.items()
        }
    head = ["Truth", "A false difference", "Every true difference overall", "The order changes"]
    print_table(head, [[name, *(f"{share:.1%}" for share in own)] for name, own in shares.items()])
    false_orders = [own[2] for name, own in shares.items() if "reversed" not in name]
    return int(max(*(own[0] for own in shares.values()), *false_orders) > MOST_FALSE)


if __name__ == "__main__":
    sys.exit(main())
