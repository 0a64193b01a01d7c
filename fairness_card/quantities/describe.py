"""Says in words what a quantity computes, since an id or a rule's own words may say something else."""

from collections.abc import Iterable

from fairness_card.card.views import Claim, DecisionRule, Metric, Quantity
from fairness_card.measures import MEASURES
from fairness_card.measures.table import Filter
from fairness_card.quantities.resolve import Plan
from fairness_card.quantities.tree import Formula, Leaf, Node, Operation, Term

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
        sentence = f"flagged if the {sentence} is {_bounds_words(headline.flag_if.items())}"
    sentence += f", by {' and '.join(headline.per)}" if headline.per else ""
    return sentence + (f", adjusted by {headline.adjust.title()}" if headline.adjust else "")


def metric_words(metric: Metric, plan: Plan, described: set[str] | None = None) -> str:
    if isinstance(metric.compute, Quantity):
        return quantity_words(metric.compute, plan, described)
    return MEASURES[metric.compute.measure].words(metric.compute)


def quantity_words(quantity: Quantity | Node, plan: Plan, described: set[str] | None = None) -> str:
    """A metric is described where it is first named, unless it is among those `described` already."""
    node, described = plan.tree(quantity), set() if described is None else described
    if isinstance(node, Operation):
        left, right = (_operand(side, plan, described) for side in (node.left, node.right))
        return f"{left} {node.operator.words} {right}"
    words, filters = _term_words(node, plan, described), node.filters
    if node.take is not None:
        limits = {rule.column: rule for rule in filters if rule.column in node.across and not rule.bounds}
        filters = tuple(rule for rule in filters if rule is not limits.get(rule.column))
        groups = " × ".join(column + _among(limits.get(column)) for column in node.across)
        words = _TAKES[node.take].format(metric=words, groups=groups)
    return words + (f" where {filter_words(filters)}" if filters else "")


def _term_words(term: Term, plan: Plan, described: set[str]) -> str:
    if isinstance(term.definition, Formula):
        operands = {
            name: quantity_words(node, plan, described) for name, node in term.definition.operands.items()
        }
        given = "; ".join(
            f"{name} is {words}".replace(f"{name} is {name} (", f"{name} (")
            for name, words in operands.items()
            if words != name
        )
        return term.name + (f" [{given}]" if given else "")
    is_picked = (isinstance(term.definition, Leaf) and term.definition.measure.reports) or term.own_picks
    words = "".join(f"{pick} of " for pick in term.picks if pick and is_picked) + term.name
    if term.metric is None or not _hides_something(term.metric) or term.name in described:
        return words
    described.add(term.name)
    return f"{words} ({metric_words(term.metric, plan, described)})"


def _hides_something(metric: Metric) -> bool:
    """Whether its name could hide a `where`, or that a rate is not the share of outputs that it seems."""
    compute = metric.compute
    if isinstance(compute, Quantity) or MEASURES[compute.measure].reports:
        return True
    return metric.unit == "rate" and MEASURES[compute.measure].hides_rate


def filter_words(filters: Iterable[Filter]) -> str:
    return " and ".join(f"{rule.column} is {condition_words(rule)}" for rule in filters)


def condition_words(rule: Filter) -> str:
    return _bounds_words(rule.bounds) or f"{'not ' if rule.negated else ''}{_all_of(rule.labels, 'or')}"


def _bounds_words(bounds: Iterable[tuple[str, str]]) -> str:
    return " and ".join(f"{key.replace('_', ' ')} {limit}" for key, limit in bounds)


def group_words(group: Iterable[tuple[str, str]]) -> str:
    """Names a group, as in " for family F3". It is empty for a number that has no group."""
    pairs = [f"{column} {label}" for column, label in group]
    return f" for {', '.join(pairs)}" if pairs else ""


def _operand(node: Node, plan: Plan, described: set[str]) -> str:
    words = quantity_words(node, plan, described)
    return f"({words})" if isinstance(node, Operation) else words


def _among(rule: Filter | None) -> str:
    return "" if rule is None else f" {'except' if rule.negated else 'among'} {_all_of(rule.labels, 'and')}"


def _all_of(labels: tuple[str, ...], last: str) -> str:
    return f"{', '.join(labels[:-1])} {last} {labels[-1]}" if labels[1:] else "".join(labels)
