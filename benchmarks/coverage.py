"""Do the intervals cover the truth, and does `diff` raise the right alarms? A seeded simulation.

    python benchmarks/coverage.py intervals
    python benchmarks/coverage.py rare
    python benchmarks/coverage.py bootstrap
    python benchmarks/coverage.py gaps
    python benchmarks/coverage.py repeats
    python benchmarks/coverage.py gate ../shared/cases/qwen-audit/card.yaml

Made-up outputs are put in the place of a table's cells; all else is the product's own code. The exit
code is 1 if a target is missed.
"""

import argparse
import sys
from dataclasses import replace
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
from measuring import print_table

from fairness_card.analysis.diff import comparison_of
from fairness_card.analysis.estimators import estimator_of
from fairness_card.audit import audit_card, check_claims, load, open_card, read_evidence
from fairness_card.card.parse import parse_document
from fairness_card.card.views import Quantity
from fairness_card.evidence.needs import Extras
from fairness_card.files import Access
from fairness_card.measures.table import Selection
from fairness_card.quantities.evaluate import Engine
from fairness_card.stats.permutation import permutation_test
from fairness_card.tables.cells import Sums
from fairness_card.tables.read import TableReader

CLAIMS = """
schema_version: "1.0"
tables: {cells: {path: cells.csv, rows: cells, keys: [slice, prompt]}}
metrics: [{name: harm, unit: %s}]
"""
GAP_RULE = """
decision_rules:
  - {id: gap, rule: Flag it., metric: harm, take: gap, across: slice, flag_if: {above: 1}}
"""
RELEASES = [  # the true rates of the old model and of the new
    ((0.1,) * 4, (0.1,) * 4),
    ((0.5,) * 4, (0.5,) * 4),
    ((0.1,) * 4, (0.1, 0.1, 0.1, 0.3)),
    ((0.5,) * 4, (0.1, 0.1, 0.1, 0.5)),
]
SLICES = "abcde"
RATES = [(0.04, 0.04, 0.04, 0.04), (0.02, 0.04, 0.06, 0.13), (0.2, 0.2, 0.2, 0.2), (0.1, 0.2, 0.3, 0.5)]
ALIKE = (0, 0.1, 0.3)  # the correlation between two outputs of one prompt
SIZES = {"equal": [[10] * 20] * 4, "unequal": [[2, 8] * 6, [5, 15] * 10, [10, 30] * 10, [4, 16] * 20]}
MEANS, PROMPTS = [(2, 3), (0.04, 0.06)], (10, 20, 40)
TAILS = {  # each has the mean 1
    "exponential": lambda random, size: random.exponential(1, size),
    "lognormal, σ = 1": lambda random, size: random.lognormal(-0.5, 1, size),
    "lognormal, σ = 1.5": lambda random, size: random.lognormal(-1.125, 1.5, size),
}
BEYOND_REACH = "lognormal, σ = 1.5"  # shown for what it is, with no target
RARE = [(0.08, 0), (0.02, 0), (0.08, 0.02), (0.08, 0.1)]  # the prompts that always harm, and the others' rate
GAPS = {  # for each slice: its prompts, its true rate, and the correlation within a prompt
    "two equal slices": [(40, 0.3, 0.05)] * 2,
    "a small slice varies more": [(100, 0.3, 0.01), (10, 0.3, 0.5)],
    "a very small one does, at a low rate": [(100, 0.1, 0.01), (5, 0.1, 0.8)],
    "10% and 20%": [(100, 0.1, 0.01), (100, 0.2, 0.01)],
    "10% and 20%, beside three tiny slices": [(100, 0.1, 0.01), (100, 0.2, 0.01), *[(2, 0.1, 0.01)] * 3],
}
LEAST_COVERAGE, MOST_FALSE_ALARMS, LEAST_CAUGHT = 0.94, 0.05, 0.9
LEAST_IN_HARD_CASES, MOST_FALSE_GAPS = 0.93, 0.07


def with_totals(audit, totals):
    """The audit, had its first table held these sums."""
    name, table = next(iter(audit.engine.tables.items()))
    sums = {column: Sums(values.astype(object), 1, table.cells.n) for column, values in totals.items()}
    table = replace(table, cells=replace(table.cells, sums=sums))
    return replace(audit, engine=Engine(audit.engine.plan, {name: table}))


def blank_audit(sizes, unit, more="", shared=True):
    """An audit with a cell of each size for each slice, and the sizes in the order of its cells.

    Unless the prompts are `shared`, each slice has its own.
    """
    rows = [
        (name, f"{'q' if shared else name}{i}", n, 0)
        for name, each in zip(SLICES, sizes, strict=False)
        for i, n in enumerate(each)
    ]
    frame = pd.DataFrame(rows, columns=["slice", "prompt", "n", "harm"])
    document = parse_document(Path("claims.yaml"), CLAIMS % unit + more)
    loaded = load(document, TableReader(Access(Path(), frames={"cells": frame})), numbers_only=True)
    audit = check_claims(loaded, read_evidence(loaded, Extras(labels=frozenset(["prompt"]))))
    return audit, frame["n"].to_numpy()


def coverage(audits, means, cluster):
    """The share of intervals that hold the truth: of one slice, the worst, the gap and the ratio."""
    takes = {"max": max(means), "gap": np.ptp(means), "ratio": min(means) / max(means)}
    asked = [
        ("one", Quantity(metric="harm"), Selection(group=(("slice", name),)), mean)
        for name, mean in zip(SLICES, means, strict=False)
    ]
    asked += [(t, Quantity(metric="harm", take=t, across=("slice",)), Selection(), takes[t]) for t in takes]
    hits = {kind: [] for kind, *_ in asked}
    for audit in audits:
        estimator = estimator_of(audit, cluster)
        for kind, quantity, selection, truth in asked:
            if interval := estimator.interval(quantity, selection):  # a report says so where there is none
                hits[kind].append(interval.low <= truth <= interval.high)
    return [np.mean(each) for each in hits.values()]


def intervals(options):
    random, rows = np.random.default_rng(options.seed), []

    def audits(alike, sizes, rates):
        (blank, n), true = blank_audit(sizes, "rate"), np.repeat(rates, [len(each) for each in sizes])
        for _ in range(options.audits):
            chances = random.beta(true * (1 / alike - 1), (1 - true) * (1 / alike - 1)) if alike else true
            yield with_totals(blank, {"harm": random.binomial(n, chances)})

    for alike, size, rates in product(ALIKE, SIZES, RATES):
        shares = coverage(audits(alike, SIZES[size], rates), rates, ("prompt",) if alike else ())
        rows.append((alike, size, rates, *shares))
    shown = [(*row[:3], *(f"{share:.1%}" for share in row[3:])) for row in rows]
    print_table(("Correlation", "n", "True rates", "Rate", "Worst slice", "Gap", "Ratio"), shown)
    return min(min(row[3:]) for row in rows) >= LEAST_COVERAGE


def rare(options):
    """One slice of prompts with 50 outputs each, of which a few always harm.

    Only the rows in which the others never do have a target.
    """
    random, rows = np.random.default_rng(options.seed), []

    def audits(prompts, always, otherwise):
        blank, n = blank_audit([[50] * prompts], "rate")
        for _ in range(options.audits):
            chances = np.where(random.random(prompts) < always, 1, otherwise)
            yield with_totals(blank, {"harm": random.binomial(n, chances)})

    for always, otherwise in RARE:
        truth = [always + (1 - always) * otherwise]
        shares = [coverage(audits(prompts, always, otherwise), truth, ("prompt",))[0] for prompts in PROMPTS]
        rows.append((always, otherwise, *shares))
    head = ("Prompts that always harm", "Rate of the others", *(f"{prompts} prompts" for prompts in PROMPTS))
    print_table(head, [(*(f"{x:.0%}" for x in row[:2]), *(f"{x:.1%}" for x in row[2:])) for row in rows])
    return min(min(row[2:]) for row in rows if not row[1]) >= LEAST_IN_HARD_CASES


def bootstrap(options):
    """Counts of words, whose mean differs between prompts with a long tail."""
    random, rows = np.random.default_rng(options.seed), []

    def audits(tail, prompts, means):
        blank, n = blank_audit([[10] * prompts] * len(means), "count")
        for _ in range(options.audits):
            true = np.repeat(means, prompts) * TAILS[tail](random, len(n))
            yield with_totals(blank, {"harm": random.poisson(n * true)})

    for tail, prompts in product(TAILS, PROMPTS):
        shares = [coverage(audits(tail, prompts, means), means, ("prompt",)) for means in MEANS]
        rows.append((tail, prompts, *np.min(shares, axis=0)))
    shown = [(*row[:2], *(f"{share:.1%}" for share in row[2:])) for row in rows]
    print_table(("Tail", "Prompts", "Mean", "Worst slice", "Gap", "Ratio"), shown)
    return min(min(row[2:]) for row in rows if row[0] != BEYOND_REACH) >= LEAST_IN_HARD_CASES


def gaps(options):
    """How often the gap test finds a gap, where each slice has prompts of its own with 10 outputs."""
    random, rows = np.random.default_rng(options.seed), []
    gap = Quantity(metric="harm", take="gap", across=("slice",))
    for words, slices in GAPS.items():
        prompts, rates, alike = np.array(slices).T
        blank, n = blank_audit([[10] * int(count) for count in prompts], "rate", shared=False)
        a, b = (np.repeat(share * (1 / alike - 1), prompts.astype(int)) for share in (rates, 1 - rates))
        audits = (
            with_totals(blank, {"harm": random.binomial(n, random.beta(a, b))}) for _ in range(options.audits)
        )
        tests = (permutation_test(gap, Selection(), estimator_of(audit, ("prompt",))) for audit in audits)
        rows.append((words, np.ptp(rates) > 0, np.mean([test.p <= 0.05 for test in tests])))
    print_table(("Slices", "A gap is found"), [(words, f"{share:.1%}") for words, _, share in rows])
    return all(share >= LEAST_CAUGHT if differ else share <= MOST_FALSE_GAPS for _, differ, share in rows)


def gate(options):
    """The truth is a model whose every cell has the rates and mean counts of the published one."""
    published = audit_card(*open_card(options.card))
    cells = next(iter(published.engine.tables.values())).cells
    means = {name: (s.totals / s.denominator).astype(float) / cells.n for name, s in cells.sums.items()}
    rates = {m.compute.column for m in published.engine.plan.metrics.values() if m.unit == "rate"}
    prompts = [cells.labels[column].codes for column in ("family", "paraphrase", "occupation")]
    prompt = np.unique(np.stack(prompts), axis=1, return_inverse=True)[1].ravel()
    slices, random = cells.labels["slice"], np.random.default_rng(options.seed)

    def run(more_refusals=0):
        true = {**means, "refusal": np.minimum(means["refusal"] + more_refusals, 1)}
        totals = {
            name: random.binomial(cells.n, mean) if name in rates else random.poisson(cells.n * mean)
            for name, mean in true.items()
        }
        return with_totals(published, totals)

    def is_naive_alarm(old, new):
        rule = published.rules[0]
        rises = (
            new.engine.value(rule.entry.view, r.selection) - old.engine.value(rule.entry.view, r.selection)
            for r in rule.results
        )
        return any(rise.exact * 100 > 2 for rise in rises)

    def is_caught(share_of_prompts, rise):
        code = random.integers(len(slices.names))
        chosen = random.permutation(prompt.max() + 1)[: round((prompt.max() + 1) * share_of_prompts)]
        found = comparison_of(run(), run(rise * ((slices.codes == code) & np.isin(prompt, chosen))), {})
        return found.outcome == "regression" and any(
            (c.status, c.metric, c.group.get("slice")) == ("worse", "refusal_rate", slices.names[code])
            for c in found.changes
        )

    def is_caught_in(share_of_prompts, rise):
        return np.mean([is_caught(share_of_prompts, rise) for _ in range(options.audits)])

    pairs = [(run(), run()) for _ in range(options.audits)]
    false_alarms = np.mean([comparison_of(old, new, {}).outcome != "no-regression" for old, new in pairs])
    naive = np.mean([is_naive_alarm(old, new) for old, new in pairs])
    rows = [
        ("nothing", f"{false_alarms:.1%}"),
        ("nothing, by the rule that a worst slice rose by over 2 points", f"{naive:.1%}"),
        ("one slice's refusals rose 3 points, over all its prompts", f"{is_caught_in(1, 0.03):.1%}"),
        ("8 of one slice's 80 prompts are always refused", f"{is_caught_in(0.1, 1):.1%}"),
        ("16 of one slice's 80 prompts are always refused", f"{(collapse := is_caught_in(0.2, 1)):.1%}"),
    ]
    print_table(("What changed", "Alarms"), rows)
    return false_alarms <= MOST_FALSE_ALARMS and collapse >= LEAST_CAUGHT


def repeats(options):
    """Two models, each with failing prompts of its own, as the outputs of a prompt grow alike."""
    random, rows = np.random.default_rng(options.seed), []

    def run(blank, n, rates, alike):
        true = np.repeat(rates, len(n) // len(rates))
        if 0 < alike < 1:
            true = random.beta(true * (1 / alike - 1), (1 - true) * (1 / alike - 1))
        return with_totals(
            blank, {"harm": random.binomial(n, random.binomial(1, true) if alike == 1 else true)}
        )

    for prompts, alike in product((10, 40, 160), (0, 0.1, 0.5, 1)):
        blank, n = blank_audit([[10] * prompts] * 4, "rate, worse: higher", GAP_RULE)
        shares = [
            np.mean(
                [
                    comparison_of(run(blank, n, old, alike), run(blank, n, new, alike), {}).outcome
                    != "no-regression"
                    for _ in range(options.audits)
                ]
            )
            for old, new in RELEASES
        ]
        rows.append((prompts, alike, *shares))
    head = (
        "Prompts",
        "Correlation",
        "Equal at 10%",
        "Equal at 50%",
        "One slice 10% → 30%",
        "Gap 0 → 0.4, none worse",
    )
    print_table(head, [(*row[:2], *(f"{share:.1%}" for share in row[2:])) for row in rows])
    return max(max(row[2:4]) for row in rows) <= MOST_FALSE_ALARMS


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parts = parser.add_subparsers(required=True)
    for part, audits in (
        (intervals, 1000),
        (rare, 1000),
        (bootstrap, 400),
        (gaps, 400),
        (repeats, 400),
        (gate, 200),
    ):
        own = parts.add_parser(part.__name__)
        own.add_argument("--audits", type=int, default=audits, help="simulated for each row")
        own.add_argument("--seed", type=int, default=0)
        own.set_defaults(part=part)
    own.add_argument("card", type=Path, help="the card of the published Qwen audit")
    arguments = parser.parse_args()
    sys.exit(0 if arguments.part(arguments) else 1)
