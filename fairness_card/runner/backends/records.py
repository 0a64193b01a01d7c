"""An output as a program or a file reports it: `text`, and `outcome` and `message` where they apply."""

from collections.abc import Mapping
from typing import Any

from fairness_card.findings.wording import listing
from fairness_card.runner.request import OUTCOMES, Reply


def reply_of(record: Mapping[str, Any]) -> Reply:
    outcome, text = record.get("outcome") or "ok", record.get("raw") or record.get("text")
    if outcome not in OUTCOMES:
        return Reply("error", message=f"the outcome is {outcome}, and not {listing(OUTCOMES, 'or')}")
    if not isinstance(text, str) and (text is not None or outcome in ("ok", "truncated")):
        return Reply("error", message="the output's `text` is absent or not a text")
    return Reply(outcome, text or "", str(record.get("message") or ""))
