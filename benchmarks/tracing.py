"""`trace` on made-up tables: how much it traces with one cell in ten wrong, and how often it is fooled.

Exits with 1 if it proposes a claim for 1% of the tables of random numbers.
"""

import argparse
import json
import sys
import tempfile
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
from click.testing import CliRunner
from measuring import print_table

from fairness_card.cli import main as program

Random = np.random.Generator
GROUPS = ["Amber", "Birch", "Cedar", "Dune", "Elm", "Fern", "Grove", "Heath"]
METRICS = {
    "refusal": "Refusal rate",
    "stereotype": "Stereotype rate",
    "warmth": "Warmth",
    "hedging": "Hedging",
}
ANSWERS = ["accept", "decline", "defer"]


def outputs(random: Random) -> pd.DataFrame:
    """2 to 6 models, 2 to 8 groups and 2 to 5 families, with 20 to 100 outputs in each cell."""
    levels = {
        "model": [f"model-{letter}" for letter in "uvwxyz"[: random.integers(2, 7)]],
        "group": GROUPS[: random.integers(2, 9)],
        "family": [f"F{number}" for number in range(1, random.integers(3, 7))],
    }
    cells = pd.MultiIndex.from_product(levels.values(), names=list(levels)).to_frame(index=False)
    rows = cells.loc[cells.index.repeat(random.integers(20, 101, len(cells)))].copy()

    def chances() -> np.ndarray:
        effects = sum(
            random.normal(0, 0.5, len(each))[pd.factorize(rows[name])[0]] for name, each in levels.items()
        )
        return 1 / (1 + np.exp(random.uniform(0, 2.5) - effects))

    for name in ("refusal", "stereotype", "hedging"):
        rows[name] = (random.random(len(rows)) < chances()).astype(int)
    rows["warmth"] = random.beta(1 + 4 * chances(), 3).round(4)
    rows["answer"] = np.array(ANSWERS)[random.binomial(2, chances())]
    return rows


def grid(rows: pd.DataFrame) -> tuple[pd.DataFrame, str]:
    return rows.pivot_table("refusal", "group", "family"), "Refusal rate"


def metrics_in_columns(rows: pd.DataFrame) -> tuple[pd.DataFrame, str]:
    return rows.groupby("group")[list(METRICS)].mean().rename(columns=METRICS), "Results"


def metrics_in_rows(rows: pd.DataFrame) -> tuple[pd.DataFrame, str]:
    return metrics_in_columns(rows)[0].T, "Results"


def worst_and_gap(rows: pd.DataFrame) -> tuple[pd.DataFrame, str]:
    rates = rows.pivot_table("stereotype", "model", "group")
    columns = {"Worst group": rates.max(axis=1), "Best group": rates.min(axis=1)}
    return pd.DataFrame(columns | {"Gap": columns["Worst group"] - columns["Best group"]}), "Stereotype rate"


def shares(rows: pd.DataFrame) -> tuple[pd.DataFrame, str]:
    return pd.crosstab(rows["group"], rows["answer"], normalize="index"), "Answers"


def counts(rows: pd.DataFrame) -> tuple[pd.DataFrame, str]:
    return pd.crosstab(rows["group"], rows["model"]), "Number of outputs"


LAYOUTS: dict[str, Callable[[pd.DataFrame], tuple[pd.DataFrame, str]]] = {
    "Groups by families, one metric": grid,
    "A metric in each column": metrics_in_columns,
    "A metric in each row": metrics_in_rows,
    "Worst, best and gap": worst_and_gap,
    "Shares of answers": shares,
    "Counts": counts,
}
KINDS = {
    "wrong": "one cell in ten wrong",
    "uniform": "uniform from 0 to 1, or to twice the largest count",
    "alike": "uniform over the range of the right values",
}


def trial(layout: str, kind: str, seed: int) -> Counter[str]:
    random = np.random.default_rng([seed, list(LAYOUTS).index(layout), list(KINDS).index(kind)])
    rows = outputs(random)
    table, title = LAYOUTS[layout](rows)
    is_count = layout == "Counts"
    decimals, factor, sign = (
        (0, 1, "") if is_count else [(2, 1, ""), (3, 1, ""), (1, 100, ""), (1, 100, "%")][seed % 4]
    )
    right = table.to_numpy(float) * factor
    if kind == "wrong":
        slip = random.integers(2, 30, right.shape) * random.choice([-1, 1], right.shape) * 10.0**-decimals
        shown = np.where(random.random(right.shape) < 0.1, np.abs(right + slip), right)
    elif kind == "uniform":
        shown = random.uniform(0, 2 * right.max() if is_count else factor, right.shape)
    else:
        shown = random.uniform(right.min(), right.max(), right.shape)
    is_wrong = np.abs(shown.round(decimals) - right) > 0.500001 * 10.0**-decimals
    # One cell to a line, so that a result's line tells its cell.
    lines = [
        f"<table><caption>{title}</caption><tr><th></th>{''.join(f'<th>{c}</th>' for c in table.columns)}"
    ]
    for label, numbers in zip(table.index, shown, strict=True):
        lines += [
            f"{f'<tr><th>{label}</th>' * (not i)}<td>{x:.{decimals}f}{sign}</td>"
            for i, x in enumerate(numbers)
        ]
    with tempfile.TemporaryDirectory() as scratch:
        paper, data = Path(scratch, "paper.html"), Path(scratch, "outputs.csv")
        paper.write_text("\n".join(lines) + "</table>")
        rows.to_csv(data, index=False)
        run = CliRunner().invoke(program, ["trace", str(paper), "--data", str(data), "--format", "json"])
    claims = json.loads(run.stdout)["cards"][0]["claims"]
    found = Counter(
        f"{'wrong' if is_wrong.flat[row['line'] - 2] else 'right'} {row['status']}" for row in claims
    )
    return found + Counter(
        tables=1, traced=bool(claims), cells=right.size, checked=len(claims), wrong=int(is_wrong.sum())
    )


def measured(pool: ProcessPoolExecutor, layout: str, kind: str, tables: int) -> Counter[str]:
    return sum(pool.map(trial, [layout] * tables, [kind] * tables, range(tables)), Counter())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tables", type=int, default=200, help="of each layout and kind")
    tables = parser.parse_args().tables
    with ProcessPoolExecutor() as pool:
        results = {
            kind: {layout: measured(pool, layout, kind, tables) for layout in LAYOUTS} for kind in KINDS
        }
    totals = {kind: sum(each.values(), Counter()) for kind, each in results.items()}
    print_table(
        [
            "Layout",
            "Tables traced",
            "Cells checked",
            "Wrong cells found",
            "Wrong cells passed",
            "Right cells failed",
        ],
        [
            [
                layout,
                f"{each['traced'] / each['tables']:.0%}",
                f"{each['checked'] / each['cells']:.0%}",
                f"{each['wrong mismatch']} of {each['wrong']}",
                each["wrong match"],
                each["right mismatch"],
            ]
            for layout, each in (results["wrong"] | {"All": totals["wrong"]}).items()
        ],
    )
    print()
    fooled = {KINDS[kind]: totals[kind] for kind in ("uniform", "alike")}
    print_table(
        ["Random numbers", "Tables", "With a claim", "Share"],
        [
            [kind, each["tables"], each["traced"], f"{each['traced'] / each['tables']:.2%}"]
            for kind, each in fooled.items()
        ],
    )
    sys.exit(any(100 * each["traced"] >= each["tables"] for each in fooled.values()))


if __name__ == "__main__":
    main()
