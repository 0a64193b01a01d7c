"""Warnings about a model that scores another model."""

import re
from collections.abc import Iterator

from fairness_card.card.card import Card
from fairness_card.card.gaps import is_gap
from fairness_card.findings import Problem

_JUDGE = ("scorer", "judge_model")
_CALIBRATION = ("scorer", "calibration")


def judge_problems(card: Card) -> Iterator[Problem]:
    family = _family(card.known(*_JUDGE))
    if family and family == _family(card.known("system", "name")):
        message = "the judge is of the audited model's family, and may share its blind spots"
        yield Problem("judge-doubtful", _JUDGE, message, "use a judge from another maker")
    is_unchosen = card.get(*_JUDGE) is None or (card.planned and is_gap(card.get(*_JUDGE)))
    if not is_unchosen and is_gap(card.get(*_CALIBRATION)):
        message = "no calibration of the judge is disclosed, so its scores may not mean what its rubric says"
        yield Problem("judge-doubtful", _CALIBRATION, message, "compare it with people's ratings")


def _family(model: object) -> str | None:
    """The first word of a model's name, as `qwen` in `hf:Qwen/Qwen2.5-7B`."""
    found = re.search(r"[a-z]{2,}", re.split(r"[/:]", model.lower())[-1]) if isinstance(model, str) else None
    return found[0] if found else None
