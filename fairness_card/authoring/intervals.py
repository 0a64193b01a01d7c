"""`derive --write` for a claim that has an `interval`: its ends, and how they were found."""

from collections.abc import Iterator
from fractions import Fraction
from math import isfinite
from typing import Any

from fairness_card.authoring.blanks import fresh_number, is_blank
from fairness_card.card.scalars import Plain, parse_stated
from fairness_card.card.schemas import is_claims_file
from fairness_card.checks.audit import Audit
from fairness_card.checks.intervals import ENDS, StatedInterval
from fairness_card.derivation.matching import written_like
from fairness_card.derivation.outcomes import is_rate
from fairness_card.findings import Pointer
from fairness_card.measures.value import UndefinedError


def interval_values(stated: StatedInterval, audit: Audit) -> Iterator[tuple[Pointer, Any]]:
    """Ends that are blank or wrong. Those of a method that cannot be checked stay as the author has them."""
    from fairness_card.stats.estimate import NoIntervalError

    card, rate = audit.card, is_rate(stated.claim, audit.engine.plan)
    if any(p.rule in ("interval-invalid", "column-unknown", "result-shape") for p in stated.problems):
        return

    given = {(end, *outcome.group.values()): outcome for end, outcome in stated.outcomes()}
    values: dict[Pointer, Any] = {}
    used = []
    for own in (outcome for outcome in stated.derived.outcomes if outcome.value):
        try:
            used.append(stated.request.interval(stated.claim, own.selection, audit.engine, audit.design))
        except (NoIntervalError, UndefinedError):
            continue  # the end stays blank, which has its own finding
        for end in (end for end in ENDS if isfinite(getattr(used[-1], end))):
            exact, old = Fraction(getattr(used[-1], end)), given.get((end, *own.group.values()))
            at = old.at if old else (*stated.at, end, *own.group.values())
            like = parse_stated(old and old.written)
            if old and like and old.status == "mismatch":
                values[at] = Plain(written_like(exact, like, rate))
            elif is_blank(card, at):
                model = parse_stated(own.written)
                in_percent = model is not None and model.suffix and model.decimals > 2
                values[at] = Plain(
                    written_like(exact, model, rate) if model and in_percent else fresh_number(exact, rate)
                )
    if values:
        columns = next((list(interval.cluster) for interval in used if interval.cluster), None)
        cluster = "none" if columns is None else columns if is_claims_file(card.data) else "prompt"
        method = next((interval.method for interval in used if interval.method != "fixed"), "wilson")
        settings = {"level": Plain("0.95"), "method": method, "cluster": cluster}
        values |= {
            (*stated.at, key): value for key, value in settings.items() if is_blank(card, (*stated.at, key))
        }
    yield from values.items()
