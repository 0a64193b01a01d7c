"""Each claimed number beside the derived one."""

from collections.abc import Iterator
from fractions import Fraction

from fairness_card.analysis.results import AnalyzedClaim
from fairness_card.analysis.words import interval_words
from fairness_card.card.scalars import parse_stated
from fairness_card.card.views import Claim
from fairness_card.derivation.matching import brief, written_like
from fairness_card.derivation.outcomes import Derived, Outcome, is_rate
from fairness_card.findings.wording import listing
from fairness_card.rendering.blocks import Block, Box, Code, Line, Note, Paragraph, Section
from fairness_card.rendering.parts.results import (
    Row,
    derived_line,
    no_interval,
    result_tables,
    sentence,
    span_of,
    stated_text,
    status_line,
)
from fairness_card.rendering.parts.sources import Sources
from fairness_card.rendering.parts.words import flat
from fairness_card.rendering.scale import Scale

_NARROW_LABELS = 10  # characters


def claims(sources: Sources) -> Iterator[Block]:
    audit = sources.audit
    placed = [(derived, "") for derived in audit.claims] + [
        (derived, f"{end} end of the stated interval for the ")
        for interval in audit.intervals
        for end, derived in interval.ends.items()
    ]
    placed.sort(key=lambda pair: pair[0].entry.at)
    if placed:
        blocks = [_claim(derived, sources, before) for derived, before in placed]
        yield Section(["Claimed numbers"], [Box("claims", blocks)], "numbers", "numbers")


def _claim(derived: Derived, sources: Sources, before: str) -> Block:
    claim = derived.entry.view
    analysed = [sources.claim(derived, outcome) for outcome in derived.outcomes]
    values = [outcome.value.exact for outcome in derived.outcomes if outcome.value]
    scale = Scale.of(values, intervals=filter(None, map(span_of, analysed)))

    def row(outcome: Outcome) -> Row:
        def like_stated(number: Fraction) -> str:
            stated = parse_stated(outcome.written)
            if stated is None or claim is None:
                return brief(number)
            return written_like(number, stated, is_rate(claim, sources.audit.engine.plan))

        attained = listing(" × ".join(labels) for labels in outcome.attained_by)
        wrong_at = [Note(f"at {flat(outcome.wrong_at.written)}", warns=True)] if outcome.wrong_at else []
        return {
            "Stated": [stated_text(outcome), *wrong_at] if outcome.written is not None else [],
            "Derived": [
                *derived_line(outcome, derived, sources, like_stated),
                *([Note(f"at {attained}")] if attained else []),
            ],
            "Status": status_line(outcome, sources),
            sources.interval_name: _interval(outcome, sources.claim(derived, outcome), scale),
        }

    blocks = [sentence(derived, sources, before), *result_tables(derived, row, "claim", {})]
    if isinstance(claim, Claim) and claim.asserted:
        blocks.append(Paragraph([f"Asserted, not derived: {claim.asserted}"], quiet=True))
    labels = max((len("   ".join(outcome.group.values())) for outcome in derived.outcomes), default=0)
    kind = "claim wide" if labels > _NARROW_LABELS else "claim"
    return Section([Code(derived.entry.name or "(no id)")], [*blocks, *no_interval(derived, analysed)], kind)


def _interval(outcome: Outcome, row: AnalyzedClaim | None, scale: Scale) -> Line:
    if not (row and row.interval and outcome.value) or row.method == "fixed":
        return []
    span, stated = span_of(row), parse_stated(outcome.written)
    if span is None:
        return [interval_words(row.interval)]
    words = interval_words(row.interval)
    if stated and stated.suffix:
        places = max(stated.decimals - 2, 1)
        words = " to ".join(f"{float(end) * 100:.{places}f}" for end in span) + stated.suffix
    return [words, scale.bar(outcome.value.exact, interval=span)]
