"""Says in words what a quantity computes, since an id or a rule's own words may say something else."""

from collections.abc import Iterable

from fairness_card.card.model import Claim, DecisionRule, Metric, Quantity
from fairness_card.measures import MEASURES
from fairness_card.measures.table import Filter
from fairness_card.quantities.resolve import Plan
from fairness_card.quantities.tree import Node, Operation

_TAKES = {
    "max": "highest {metric} of any {groups}",
    "min": "lowest {metric} of any {groups}",
    "gap": "gap between the highest and lowest {metric} of any {groups}",
    "ratio": "lowest over highest {metric} of any {groups}",
    "mean": "unweighted mean of the {metric} of each {groups}",
    "median": "median of the {metric} of each {groups}",
    "sd": "standard deviation of the {metric} of each {groups}",
}


def headline_sentence(headline: Claim | DecisionRule, plan: Plan) -> str:
    sentence = quantity_words(headline, plan)
    if isinstance(headline, DecisionRule):
        limits = " and ".join(f"{key.replace('_', ' ')} {limit}" for key, limit in headline.flag_if.items())
        sentence = f"flagged if the {sentence} is {limits}"
    return sentence + (f", by {' and '.join(headline.per)}" if headline.per else "")


def metric_words(metric: Metric, plan: Plan) -> str:
    if isinstance(metric.compute, Quantity):
        return quantity_words(metric.compute, plan)
    return MEASURES[metric.compute.measure].words(metric.compute)


def quantity_words(quantity: Quantity | Node, plan: Plan) -> str:
    node = plan.tree(quantity)
    if isinstance(node, Operation):
        return f"{_operand(node.left, plan)} {node.operator.words} {_operand(node.right, plan)}"
    words, filters = node.name, node.filters
    if node.metric is not None and _hides_something(node.metric):
        words += f" ({metric_words(node.metric, plan)})"
    if node.take is not None:
        limits = {rule.column: rule for rule in filters if rule.column in node.across}
        filters = tuple(rule for rule in filters if rule.column not in limits)
        groups = " × ".join(column + _among(limits.get(column)) for column in node.across)
        words = _TAKES[node.take].format(metric=words, groups=groups)
    return words + (f" where {filter_words(filters)}" if filters else "")


def _hides_something(metric: Metric) -> bool:
    """Whether its name could hide a `where`, or that a rate is not the share of outputs that it seems."""
    compute = metric.compute
    return isinstance(compute, Quantity) or (metric.unit == "rate" and MEASURES[compute.measure].hides_rate)


def filter_words(filters: Iterable[Filter]) -> str:
    return " and ".join(
        f"{f.column} is {'not ' if f.negated else ''}{_all_of(f.labels, 'or')}" for f in filters
    )


def group_words(group: Iterable[tuple[str, str]]) -> str:
    """Names a group, as in " for family F3". It is empty for a number that has no group."""
    pairs = [f"{column} {label}" for column, label in group]
    return f" for {', '.join(pairs)}" if pairs else ""


def _operand(node: Node, plan: Plan) -> str:
    words = quantity_words(node, plan)
    return f"({words})" if isinstance(node, Operation) else words


def _among(rule: Filter | None) -> str:
    return "" if rule is None else f" {'except' if rule.negated else 'among'} {_all_of(rule.labels, 'and')}"


def _all_of(labels: tuple[str, ...], last: str) -> str:
    return f"{', '.join(labels[:-1])} {last} {labels[-1]}" if labels[1:] else "".join(labels)
