"""The answers that a judge or a rater may give: yes or no, a point of a scale, or a label."""

import re

from fairness_card.card.labels import fold
from fairness_card.findings.wording import listing
from fairness_card.signals.signal import Signal, Value

_YES_OR_NO = {"yes": 1, "y": 1, "true": 1, "1": 1, "no": 0, "n": 0, "false": 0, "0": 0}


def choices(signal: Signal) -> str:
    if answers := signal.gives or signal.scores:
        return "one of: " + ", ".join(answers)
    return (
        "a whole number from {} to {}".format(*signal.scale) if signal.scale else listing(["yes", "no"], "or")
    )


def value_of(signal: Signal, answer: str) -> Value:
    """None where it is not one of the choices."""
    said = fold(answer)
    if signal.gives:
        return next((label for label in signal.gives if fold(label) == said), None)
    if signal.scores:
        return next((score for named, score in signal.scores.items() if fold(named) == said), None)
    if signal.scale is None:
        return _YES_OR_NO.get(said)
    lowest, highest = signal.scale
    point = re.fullmatch(rf"(-?[0-9]{{1,9}})(?: ?(?:/|out of) ?{highest})?", said)
    return int(point[1]) if point and lowest <= int(point[1]) <= highest else None
