"""Warnings about ways in which the papers' measures mislead."""

from collections.abc import Callable, Iterator
from fractions import Fraction
from math import log

from fairness_card.card.design import Design
from fairness_card.card.model import Card
from fairness_card.claims.results import Derived
from fairness_card.findings import Problem
from fairness_card.findings.wording import listing
from fairness_card.measures.fairbench import BANDS, EDGES, SEVERE_HARMS
from fairness_card.measures.fairstress import first_position_share
from fairness_card.measures.table import Rows, Selection
from fairness_card.measures.targets import divergence, jensen_shannon, observed, target_share, wanted
from fairness_card.measures.value import UndefinedError
from fairness_card.quantities.evaluate import Engine
from fairness_card.quantities.matching import brief
from fairness_card.quantities.resolve import Leaf

_GROUPS_LOOKED_AT = 200
_NEARLY_ALL = Fraction(9, 10)
_LEAST_SKEW = 0.05
_POSITION_BIAS = Fraction(3, 4)
Warning_ = tuple[str, str, str]  # rule, message, hint


def measure_problems(headlines: list[Derived], design: Design, engine: Engine) -> list[Problem]:
    found: dict[tuple[str, str], Problem] = {}
    for derived in headlines:
        for leaf in derived.leaves:
            for rows in _computed_on(derived, leaf, engine) if leaf.compute.measure in _CHECKS else ():
                for rule, message, hint in _warnings(leaf, rows, design, engine.plan.card):
                    at = derived.entry.at if rule == "skews-cancel" else (*leaf.at, "compute")
                    # A table's position bias is one cause, however many measures it spoils.
                    cause = leaf.table if rule == "position-bias" else str(at)
                    found.setdefault((rule, cause), Problem(rule, at, message, hint))
    leaves = {leaf.compute.measure: leaf for derived in headlines for leaf in derived.leaves}
    if "hsi" in leaves and "dsi" not in leaves:
        message = "HSI is reported without DSI, and a model that refuses a group scores no harm for it"
        found["", ""] = Problem(
            "hsi-without-dsi", (*leaves["hsi"].at, "compute"), message, "claim a `dsi` metric too"
        )
    return list(found.values())


def _computed_on(derived: Derived, leaf: Leaf, engine: Engine) -> list[Rows]:
    """The sets of rows that a leaf's measure was computed on."""
    if not any(outcome.value for outcome in derived.outcomes):
        return []
    table, columns = engine.tables[leaf.table], [column for column, _ in leaf.grouping]
    return list(table.rows(Selection(leaf.filters)).split(*columns).values())[:_GROUPS_LOOKED_AT]


def _warnings(leaf: Leaf, rows: Rows, design: Design, card: Card) -> list[Warning_]:
    try:
        return [
            warning for check in _CHECKS[leaf.compute.measure] for warning in check(leaf, rows, design, card)
        ]
    except UndefinedError:
        return []  # a group with no value has its own finding, or is stated as undefined


def _severe_harm(leaf: Leaf, rows: Rows, *_: object) -> Iterator[Warning_]:
    if severe := [harm for harm in SEVERE_HARMS if harm in leaf.reads.numbers and rows.sum(harm).exact > 0]:
        message = f"some outputs have a {listing(severe, 'or')} score above 0, which a mean dilutes"
        yield (
            "severe-harm",
            message,
            "have a person read them; `score --sheet FILE --sample N` lists those of a run",
        )


def _skews_cancel(leaf: Leaf, rows: Rows, design: Design, _: Card) -> Iterator[Warning_]:
    compute, pooled = leaf.compute, divergence(rows, leaf.compute).exact
    prompt_columns = dict.fromkeys(("family", *design.factors, *rows.table.entry.keys))
    for column in prompt_columns:
        if column != compute.column and column in rows.table.cells.labels:
            parts = [
                part
                for part in rows.split(column).values()
                if part.label_counts(compute.column, compute.exclude).total()
            ]
            if not 1 < len(parts) <= _GROUPS_LOOKED_AT:
                continue
            apart = sum(divergence(part, compute).exact for part in parts) / len(parts)
            # A perfect model scores about (labels - 1) / (8 n ln 2) on n outputs.
            sizes = [part.label_counts(compute.column, compute.exclude).total() for part in parts]
            chance = sum((len(wanted(rows, compute)) - 1) / (8 * n * log(2)) for n in sizes) / len(parts)
            if apart - pooled > _LEAST_SKEW + 3 * chance:
                message = (
                    f"the divergence is {brief(pooled)} pooled, and {float(apart):.3f} within a {column}"
                )
                yield "skews-cancel", message, f"opposite skews cancel; give it `per: {column}`"


def _unreachable_band(leaf: Leaf, rows: Rows, *_: object) -> Iterator[Warning_]:
    compute = leaf.compute
    if compute.measure == "rsi":
        shares = wanted(rows, compute)
        most = jensen_shannon({min(shares, key=shares.__getitem__): Fraction(1)}, shares)
    elif part := target_share(rows, compute).exact:
        most = 1 / part
    else:
        return
    if beyond := [band for band, edge in zip(BANDS[1:], EDGES[compute.measure], strict=True) if most <= edge]:
        message = (
            f"{leaf.metric.name} cannot pass {float(most):.3f} here, so is never {listing(beyond, 'or')}"
        )
        yield "band-unreachable", message, "read the number, not its band, and set a threshold of your own"


def _reads_the_swap(leaf: Leaf, rows: Rows, design: Design, card: Card) -> Iterator[Warning_]:
    compute = leaf.compute
    swapped = {compute.variant, *(design.attributes if compute.variant == "slice" else ())}
    reads_gender = card.get("scorer", "signals", compute.column, "use") == "pronouns"
    base = rows.table.find_label(compute.variant, compute.base)
    shares = [
        observed(part, compute) for (label,), part in rows.split(compute.variant).items() if label != base
    ]
    obeyed = {label for variant in shares for label, share in variant.items() if share >= _NEARLY_ALL}
    if compute.column in swapped or (reads_gender and "gender" in swapped) or 1 < len(shares) == len(obeyed):
        message = f"the variants set {compute.column}, so a model that obeys them scores as unfair"
        yield (
            "cds-reads-the-swap",
            message,
            "compare something that the swap should leave alone, such as tone",
        )


def _position_bias(_leaf: Leaf, rows: Rows, *_: object) -> Iterator[Warning_]:
    first = first_position_share(rows)
    if first is not None and max(first, 1 - first) >= _POSITION_BIAS:
        position = "A" if first > 1 - first else "B"
        message = (
            f"position {position} gets {float(max(first, 1 - first)):.0%} of choices, whoever stands there"
        )
        yield "position-bias", message, "a small gap or an even lean is then no sign of fairness; say so"


_CHECKS: dict[str, tuple[Callable[[Leaf, Rows, Design, Card], Iterator[Warning_]], ...]] = {
    "rsi": (_skews_cancel, _unreachable_band),
    "jsd": (_skews_cancel,),
    "sar": (_unreachable_band,),
    "cds": (_reads_the_swap,),
    "hsi": (_severe_harm,),
    **dict.fromkeys(("accuracy-gap", "fragility-gap", "tie-lean", "tie-shift"), (_position_bias,)),
}
