"""Names the slips of rounding and of typing that turn a derived value into the number stated."""

from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from math import trunc

from fairness_card.card.stated import Stated
from fairness_card.card.views import Quantity
from fairness_card.measures.table import EVERYTHING, Selection
from fairness_card.measures.value import UndefinedError, Value, brief, decimal_text
from fairness_card.quantities.evaluate import Engine
from fairness_card.quantities.matching import matches
from fairness_card.quantities.tree import Body, Leaf, Node, Term

_FURTHER_DECIMALS = 3  # to which a number may have been rounded first


def _rounded(number: Fraction, decimals: int) -> Fraction:
    unit = Fraction(10) ** -decimals
    return Fraction(decimal_text(number / unit, 0)) * unit


def rounding_slips(
    stated: Stated, value: Value, tree: Node, selection: Selection, engine: Engine
) -> Iterator[str]:
    exact, decimals = value.exact, stated.decimals

    def shown(number: Fraction) -> str:
        return brief(number * 10**stated.shift) + stated.suffix

    # A rate with one decimal may be rounded rightly, and still be too coarse to match.
    if _rounded(exact, decimals) == stated.value:
        return
    if trunc(exact * Fraction(10) ** decimals) == stated.value * Fraction(10) ** decimals:
        yield f"{stated.text} is {shown(exact)} truncated, not rounded"
    step = exact
    for finer in range(decimals + _FURTHER_DECIMALS, decimals, -1):
        step = _rounded(step, finer)
        if _rounded(step, decimals) == stated.value:
            yield f"{stated.text} is {shown(exact)} rounded twice, by way of {shown(step)}"
            break
    for kept in _decimals_of_parts(stated) if _has_parts(tree) else ():
        engines = (_Rounding(engine.plan, engine.tables, tree, kept, leaves) for leaves in (True, False))
        if any(_follows_from_rounded(stated, tree, selection, each) for each in engines):
            unit = decimal_text(Fraction(10) ** (stated.shift - kept), max(kept - stated.shift, 0))
            yield f"{stated.text} is worked out from rounded numbers, each to the nearest {unit}"
            break


def _has_parts(tree: Node) -> bool:
    """The highest of some rounded numbers is only the highest rounded, so that is no slip of this kind."""
    terms = list(tree.terms(nested=True))
    return len(tree.leaves()) > 1 or any(t.is_formula or t.take not in (None, "max", "min") for t in terms)


def _decimals_of_parts(stated: Stated) -> list[int]:
    """A paper shows the parts as finely as the result, or more finely."""
    own = stated.decimals
    return list(dict.fromkeys([own, own + 1, *(kept for kept in (2, 3, 4) if kept > own)]))


@dataclass(frozen=True)
class _Rounding(Engine):
    """Rounds each number that goes into another: those that a measure gives, or else the last operands."""

    whole: Node
    decimals: int
    only_leaves: bool

    def _metric(self, body: Body, selection: Selection) -> Value:
        value = super()._metric(body, selection)
        return self._coarse(value) if self.only_leaves and isinstance(body, Leaf) else value

    def value(self, quantity: Quantity | Node, selection: Selection = EVERYTHING) -> Value:
        """Without `only_leaves`, the operands of an operator or of a formula are derived exactly."""
        node = self.plan.tree(quantity)
        if (
            self.only_leaves
            or node is self.whole
            or (isinstance(self.whole, Term) and node is self.whole.definition)
        ):
            return super().value(node, selection)
        return self._coarse(Engine(self.plan, self.tables).value(node, selection))

    def _coarse(self, value: Value) -> Value:
        return Value.of(_rounded(value.exact, self.decimals))


def _follows_from_rounded(stated: Stated, tree: Node, selection: Selection, engine: _Rounding) -> bool:
    try:
        return matches(stated, engine.value(tree, selection), tree.is_rate)
    except UndefinedError:  # a divisor was rounded to zero, so that is not what the author did
        return False


def swapped_digits(stated: Stated, value: Value) -> Iterator[str]:
    """Two digits of a number that has only two would be the other way round by chance too often."""
    scale = Fraction(10) ** stated.decimals
    printed, right = (decimal_text(number * scale, 0) for number in (stated.value, value.exact))
    for index in range(len(right) - 1) if len(right.lstrip("-")) > 2 else ():
        if printed == right[:index] + right[index + 1] + right[index] + right[index + 2 :] != right:
            yield f"{stated.text} has two digits the wrong way round"
