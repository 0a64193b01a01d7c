"""Each rule's verdicts, with their support, against the threshold."""

from collections.abc import Iterator
from fractions import Fraction

from fairness_card.analysis.words import interval_words
from fairness_card.card.card import Card
from fairness_card.card.views import DecisionRule
from fairness_card.derivation.matching import parse_bounds
from fairness_card.derivation.outcomes import Derived, Outcome
from fairness_card.rendering.blocks import Badge, Block, Code, Line, Note, Paragraph, Section, Tone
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

_TONES: dict[str, Tone] = {"flagged": "flag", "inconclusive": "unsure"}


def verdicts(sources: Sources) -> Iterator[Block]:
    audit = sources.audit
    blocks = [_rule(derived, sources) for derived in audit.rules]
    computed = {derived.entry.at for derived in audit.rules}
    for at in audit.card.items("decision_rules"):
        if at not in computed:
            words = flat(audit.card.get(*at, "rule") or audit.card.get(*at)).strip()
            blocks.append(Paragraph([f"A rule in words only, with no verdict: “{words}”"], quiet=True))
    if blocks:
        yield Section(["Verdicts"], blocks, "verdicts", "verdicts")


def thresholds(rule: object) -> list[Fraction]:
    bounds = parse_bounds(rule.flag_if) if isinstance(rule, DecisionRule) else None
    return [limit.value for limit in bounds.limits.values()] if bounds else []


def verdict_badge(verdict: str | None) -> Line:
    return [Badge(verdict.replace("not-", "not "), _TONES.get(verdict, "plain"))] if verdict else []


def _rule(derived: Derived, sources: Sources) -> Block:
    analysed = [sources.verdict(derived, outcome) for outcome in derived.outcomes]
    values = [outcome.value.exact for outcome in derived.outcomes if outcome.value]
    scale = Scale.of(values, thresholds(derived.entry.view), filter(None, map(span_of, analysed)))

    def row(outcome: Outcome) -> Row:
        value, more = outcome.value, sources.verdict(derived, outcome)
        disputed = [Note(f"the card says {stated_text(outcome)}")] if outcome.status == "mismatch" else []
        bar = value and scale.bar(value.exact, interval=span_of(more), stressed=outcome.verdict == "flagged")
        return {
            "Verdict": verdict_badge(outcome.verdict or stated_text(outcome)),
            "Support": verdict_badge(more.support if more else None),
            "Value": derived_line(outcome, derived, sources, scale.text),
            sources.interval_name: [interval_words(more.interval)] if more and more.interval else [],
            "Against the threshold": [bar] if bar else [],
            "Status": [*status_line(outcome, sources), *disputed],
        }

    card = sources.audit.card
    blocks = [sentence(derived, sources), *result_tables(derived, row, "rule", _family_names(card))]
    if words := card.get(*derived.entry.at, "rule"):
        blocks.append(Paragraph([f"In the card's words: “{flat(words).strip()}”"], quiet=True))
    return Section(
        [Code(derived.entry.name or "(no id)")], [*blocks, *no_interval(derived, analysed)], "rule"
    )


def _family_names(card: Card) -> dict[str, str]:
    named = [(card.get(*at, "id"), card.get(*at, "name")) for at in card.items("prompt_suite", "families")]
    return {key: name for key, name in named if isinstance(key, str) and isinstance(name, str)}
