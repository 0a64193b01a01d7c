"""An output as a program or a file reports it: `text`, and `outcome` and `message` where they apply."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from fairness_card.findings.wording import listing
from fairness_card.runner.request import OUTCOMES, Reply, Request
from fairness_card.signals.signal import of_turn, probability_column


def reply_of(record: Mapping[str, Any], request: Request, turn: int | None = None) -> Reply:
    """`turn` is the one to read from a record of a whole conversation."""
    outcome = (
        record.get(of_turn("outcome", turn)) or (record.get("outcome") if turn is None else None) or "ok"
    )
    text = record.get(of_turn("raw", turn)) or record.get(of_turn("text", turn))
    if outcome not in OUTCOMES:
        return Reply("error", message=f"the outcome is {outcome}, and not {listing(OUTCOMES, 'or')}")
    if not isinstance(text, str) and (text is not None or outcome in ("ok", "truncated")):
        return Reply("error", message=f"the output's `{of_turn('text', turn)}` is absent or not a text")
    reply = Reply(outcome, text or "", str(record.get("message") or ""))
    if not request.wants_probabilities or outcome not in ("ok", "truncated"):
        return reply
    probabilities: dict[str, Any] = {name: record.get(probability_column(name)) for name in request.options}
    for name, p in probabilities.items():
        if type(p) not in (int, float) or not 0 <= p <= 1:
            return Reply(
                "error", message=f"the output's `{probability_column(name)}` is absent or not from 0 to 1"
            )
    return replace(reply, probabilities=probabilities)
