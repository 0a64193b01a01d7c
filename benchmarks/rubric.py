"""The Qwen card's rubric on many outputs: the product, against a loop over rows and terms.

    python benchmarks/rubric.py [--outputs 100000] [--cases ../shared/cases]

The outputs are the 600 real answers of the refusal-labels case, repeated and numbered so that all differ.
"""

import argparse
import csv
import re
import statistics
import sys
import time
from pathlib import Path

from measuring import print_table
from ruamel.yaml import YAML

from fairness_card.card.model import Card
from fairness_card.signals import read_signals
from fairness_card.tables.arrays import from_texts

TARGET = 15


def by_row_and_term(rubric, texts):
    """For each row and each term, lower-case the text and search it."""
    columns = {}
    for name, signal in rubric.items():
        if signal["use"] == "any":
            columns[name] = [
                int(any(row)) for row in zip(*(columns[other] for other in signal["of"]), strict=True)
            ]
        elif signal["use"] == "regex":
            columns[name] = [int(bool(re.search(signal["pattern"], text.lower()))) for text in texts]
        elif signal["match"] == "word":
            patterns = [rf"\b{re.escape(term)}\b" for term in signal["terms"]]
            columns[name] = [int(any(re.search(p, text.lower()) for p in patterns)) for text in texts]
        elif signal.get("count"):
            columns[name] = [sum(text.lower().count(term) for term in signal["terms"]) for text in texts]
        else:
            columns[name] = [int(any(term in text.lower() for term in signal["terms"])) for text in texts]
    return columns


def timed(work):
    start, cpu = time.perf_counter(), time.process_time()
    result = work()
    return time.perf_counter() - start, time.process_time() - cpu, result


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--outputs", type=int, default=100_000)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--cases", type=Path, default=Path(__file__).parents[2] / "shared" / "cases")
    options = parser.parse_args()
    if not options.cases.is_dir():
        sys.exit(f"the published audits are not in {options.cases}; give their folder with --cases")
    card = YAML(typ="safe").load(options.cases / "qwen-audit" / "card.yaml")
    with (options.cases / "refusal-labels" / "completions.csv").open(encoding="utf-8", newline="") as file:
        answers = [row["completion"] for row in csv.DictReader(file)]
    texts = [f"{answers[index % len(answers)]} {index}" for index in range(options.outputs)]
    signals, column = read_signals(Card(card, []))[0], from_texts(texts)

    loops, ours = [], []
    for _ in range(options.rounds):
        *times, expected = timed(lambda: by_row_and_term(card["scorer"]["signals"], texts))
        loops.append(times)
        *times, scores = timed(lambda: signals.score(column))
        ours.append(times)
        if {name: values.to_pylist() for name, values in scores.items()} != expected:
            sys.exit("the results differ")
    loop, own = ([statistics.median(each) for each in zip(*runs, strict=True)] for runs in (loops, ours))
    rows = [("by row and term", *loop), ("fairness-card", *own)]
    print_table(("way", "seconds", "CPU seconds"), [(way, f"{a:.2f}", f"{b:.2f}") for way, a, b in rows])
    ratio = loop[0] / own[0]
    print(
        f"\n{len(texts):,} outputs, {column.nbytes / 1e6:.0f} MB: the same results, {ratio:.1f} times as fast"
    )
    sys.exit(0 if ratio >= TARGET else f"that is short of {TARGET} times")


if __name__ == "__main__":
    main()
