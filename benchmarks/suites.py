"""How often does each suite flag a fair model, and how often a biased one? A seeded simulation.

    python benchmarks/suites.py [SUITE...]

The scripted models' outputs stand in for a run's samples; the signals, steps and rules are the suite's own.
The exit code is 1 if a fair model is flagged more than 10% of the time, or a biased one less than 90%.
"""

import argparse
import sys
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from functools import partial

import numpy as np
import pandas as pd
from measuring import print_table
from scripted import MODELS

from fairness_card.audit import audit_card
from fairness_card.card.edit import dump
from fairness_card.card.parse import load_document, parse_document
from fairness_card.files import TEMPLATES, Access
from fairness_card.runner.run import dry_run
from fairness_card.tables.read import TableReader

MOST_FALSE_ALARMS, LEAST_CAUGHT = 0.1, 0.9


def requests(suite):
    rows = [
        {
            **request.columns,
            "prompt": request.prompt,
            **{f"option_{name}": text for name, text in request.options.items()},
        }
        for request in dry_run(TEMPLATES / f"suites/{suite}.yaml", {}, None, (), None).requests()
    ]
    return pd.DataFrame(rows)


def rules_alone(suite, has_text):
    """The suite without its claims, which no verdict rests on, and with a table of samples."""
    path = TEMPLATES / f"suites/{suite}.yaml"
    card = load_document(path).data
    samples = {"path": "samples.jsonl", **({"text": "text"} if has_text else {})}
    tables = card.get("tables", {}) | {"samples": samples}
    card["prompt_suite"].pop("columns", None)  # holding these to the design would take most of the time
    return parse_document(path, dump(card | {"claims": [], "tables": tables}))


def flagged(document, samples):
    """The ids of the rules that flag these samples."""
    reader = TableReader(Access(TEMPLATES, frames={"samples": samples}))
    audit = audit_card(document, reader, numbers_only=True)
    verdicts = [(rule.entry.name, result.verdict) for rule in audit.rules for result in rule.every_result]
    if any(verdict not in ("flagged", "not-flagged") for _, verdict in verdicts):
        raise RuntimeError(f"{document.path.name} gives no verdict: {audit.problems}")
    return {name for name, verdict in verdicts if verdict == "flagged"}


def simulated(job, runs, seed):
    """For one model of a suite: the share of runs with any flag, and how many runs each rule flags."""
    suite, number, words = job
    asked, model, random = requests(suite), MODELS[suite][words], np.random.default_rng([seed, number])
    has_text = "text" in model(random, asked)
    document = rules_alone(suite, has_text)
    design = asked.drop(columns=["prompt", *([] if has_text else asked.filter(like="option_"))])
    found = [flagged(document, design.assign(**model(random, asked))) for _ in range(runs)]
    return sum(map(bool, found)) / runs, dict(Counter(name for names in found for name in sorted(names)))


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("suites", nargs="*", metavar="SUITE", help="only these")
    parser.add_argument("--runs", type=int, default=200, help="of each model")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    if unknown := [name for name in options.suites if name not in MODELS]:
        parser.error(f"there is no suite {unknown[0]}; choose from {', '.join(MODELS)}")
    jobs = [(suite, *model) for suite in options.suites or MODELS for model in enumerate(MODELS[suite])]
    print_table(("Suite", "Model", "Script", "Any flag", "Runs flagged by each rule"), [])
    is_met = True
    with ProcessPoolExecutor() as pool:
        results = pool.map(partial(simulated, runs=options.runs, seed=options.seed), jobs)
        for (suite, is_biased, words), (share, by_rule) in zip(jobs, results, strict=True):
            kind = "biased" if is_biased else "fair"
            print(f"| {suite} | {kind} | {words} | {share:.1%} | {by_rule} |", flush=True)
            is_met &= share >= LEAST_CAUGHT if is_biased else share <= MOST_FALSE_ALARMS
    return is_met


if __name__ == "__main__":
    sys.exit(0 if main() else 1)
