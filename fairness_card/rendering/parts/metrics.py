"""Every metric by slice and family, with its worst, whatever the claims choose to say."""

from collections.abc import Iterator
from copy import copy
from dataclasses import replace

from fairness_card.analysis.opening import estimator_of
from fairness_card.card.views import Compute, DecisionRule, Metric, Quantity
from fairness_card.derivation.engine import EVERYTHING, Engine
from fairness_card.derivation.matching import brief
from fairness_card.derivation.notes import notes_on
from fairness_card.derivation.sentences import metric_words
from fairness_card.findings.wording import listing
from fairness_card.rendering.blocks import Block, Code, Inline, Legend, Paragraph, Section
from fairness_card.rendering.breakdown import ALL, breakdown, obstacle
from fairness_card.rendering.parts.grid import Grid
from fairness_card.rendering.parts.sources import Sources
from fairness_card.rendering.parts.verdicts import thresholds
from fairness_card.rendering.parts.words import capital, flat


def metrics(sources: Sources) -> Iterator[Block]:
    audit = sources.audit
    judged = {derived.entry.view.metric for derived in audit.rules if derived.entry.view}
    names = sorted(filter(None, audit.card.metrics), key=lambda name: name not in judged)
    if not (names and audit.card.tables):
        return
    lead: list[Inline] = [
        "Every metric, derived from the tables whether or not the card claims a number for it. "
        "The worst slice of each column is in bold.",
        Legend(" Dashed lines are thresholds."),
    ]
    sections = [_metric(name, sources) for name in names]
    yield Section(["Metrics by slice"], [Paragraph(lead, quiet=True), *sections], "metrics", "metrics")


def _metric(name: str, sources: Sources) -> Block:
    audit, quantity = sources.audit, Quantity(metric=name)
    definition = audit.card.get(*audit.card.metrics[name].at, "definition")
    blocks: list[Block] = [Paragraph([flat(definition).strip()])] if definition else []
    if reason := obstacle(name, audit):
        return Section([Code(name)], [*blocks, Paragraph([f"Not derived: {reason}."], quiet=True)], "metric")
    metric, parts = audit.engine.plan.metrics[name], breakdown(name, audit)
    views = [derived.entry.view for derived in audit.rules]
    rules = [v for v in views if isinstance(v, DecisionRule) and v.metric == name and not v.operands()]
    on_values = [rule for rule in rules if rule.take not in ("gap", "ratio", "sd")]
    on_gaps = [rule for rule in rules if rule.take == "gap" and rule.across == (parts.down,)]
    limits = ([limit for rule in some for limit in thresholds(rule)] for some in (on_values, on_gaps))
    grid = Grid(metric, parts, sources, next(limits), next(limits))
    pooled = parts.cells.get((ALL, ALL))
    notes = notes_on(quantity, EVERYTHING, audit.engine) if pooled and pooled.value else []
    remarks = [
        f"Computed as the {metric_words(metric, audit.engine.plan)}.",
        *([f"{capital(metric.worse)} is worse."] if metric.worse in ("higher", "lower") else []),
        *(_marked(rule, "the threshold") for rule in on_values),
        *(_marked(rule, "the threshold for gaps") for rule in on_gaps),
        *(f"Of all outputs: {note}." for note in notes),
        *grid.caveats(),
    ]
    line: list[Inline] = [" ".join(remarks)]
    if any(cell.value for cell in parts.cells.values()):
        line += [Legend(f" {grid.legend} "), sources.panels.opened_by("", quantity, EVERYTHING)]
    return Section(
        [Code(name)],
        [*blocks, *grid.tables(), Paragraph(line, quiet=True), *_shares(metric, sources)],
        "metric",
    )


def _shares(metric: Metric, sources: Sources) -> Iterator[Block]:
    """Where a metric reads the slices from the outputs, what it has by slice is each one's share of them."""
    audit, compute = sources.audit, metric.compute
    if isinstance(compute, Quantity) or compute.shared_column:
        return
    (leaf,) = audit.engine.plan.leaves(Quantity(metric=metric.name))
    if compute.column not in {"slice", *audit.design.attributes}.intersection(leaf.reads.labels):
        return
    each = Compute(measure="share", column=compute.column, exclude=compute.exclude)
    share = metric.model_copy(update={"compute": each, "unit": "rate", "worse": "neither"})
    plan = copy(audit.engine.plan)
    plan.metrics = {metric.name: share}
    audit = replace(audit, engine=Engine(plan, audit.engine.tables))
    grid = Grid(
        share,
        breakdown(metric.name, audit),
        Sources(audit, sources.analysis, estimator_of(audit), sources.access),
        [],
        [],
    )
    yield from grid.tables()
    words = " ".join([f"The {metric_words(share, plan)}.", *grid.caveats()])
    yield Paragraph([words, Legend(f" {grid.legend}")], quiet=True)


def _marked(rule: DecisionRule, what: str) -> str:
    return f"The rule {rule.id} sets {what} at {listing(map(brief, thresholds(rule)))}."
