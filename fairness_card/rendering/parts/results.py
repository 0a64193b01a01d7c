"""The verdicts and the claimed numbers, each with its status."""

from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction

from fairness_card.card.scalars import parse_stated
from fairness_card.card.views import Claim, DecisionRule
from fairness_card.checks.audit import Audit
from fairness_card.derivation.matching import brief, parse_bounds, written_like
from fairness_card.derivation.outcomes import UNDEFINED, Derived, Outcome, is_rate
from fairness_card.derivation.sentences import headline_sentence
from fairness_card.derivation.shortfall import lacking_words
from fairness_card.findings.wording import listing
from fairness_card.rendering.blocks import (
    Badge,
    Block,
    Box,
    Code,
    Fold,
    Inline,
    Line,
    Note,
    Paragraph,
    Section,
    Table,
    Tone,
)
from fairness_card.rendering.parts.behind import Panels
from fairness_card.rendering.parts.disclosures import capital, flat
from fairness_card.rendering.scale import Scale

_ROWS_OPEN = 12  # of one claim or rule; further rows are folded unless they need attention
_TONES: dict[str, Tone] = {"match": "good", "mismatch": "bad", "asserted": "unsure", "unverifiable": "unsure"}
Row = dict[str, Line]  # by the heading of its column


def results(audit: Audit, panels: Panels) -> Iterator[Block]:
    computed = {derived.entry.at for derived in audit.rules}
    rules: list[Block] = [_rule(derived, audit, panels) for derived in audit.rules]
    for at in audit.card.items("decision_rules"):
        if at not in computed:
            words = flat(audit.card.get(*at, "rule") or audit.card.get(*at))
            rules.append(Paragraph([f"A rule in words only, with no verdict: “{words.strip()}”"], quiet=True))
    if rules:
        yield Section(["Verdicts"], rules, "verdicts", "verdicts")
    if audit.claims:
        claims = [_claim(derived, audit, panels) for derived in audit.claims]
        yield Section(["Claimed numbers"], [Box("claims", claims)], "numbers", "numbers")


def thresholds(rule: DecisionRule) -> list[Fraction]:
    bounds = parse_bounds(rule.flag_if)
    return [limit.value for limit in bounds.limits.values()] if bounds else []


def stated_text(outcome: Outcome) -> str:
    if outcome.written is None:
        return ""
    if parse_bounds(outcome.written) or outcome.written == "not-flagged":
        return str(outcome.stated).replace("at_", "at ").replace("not-", "not ")
    return flat(outcome.written)


def _rule(derived: Derived, audit: Audit, panels: Panels) -> Block:
    rule = derived.entry.view
    values = [outcome.value.exact for outcome in derived.outcomes if outcome.value]
    scale = Scale.of(values, thresholds(rule) if isinstance(rule, DecisionRule) else ())

    def row(outcome: Outcome) -> Row:
        verdict = outcome.verdict.replace("-", " ") if outcome.verdict else stated_text(outcome)
        disputed = [Note(f"the card says {stated_text(outcome)}")] if outcome.status == "mismatch" else []
        value = outcome.value
        return {
            "Verdict": [Badge(verdict, "flag" if verdict == "flagged" else "plain")] if verdict else [],
            "Value": _derived(outcome, derived, panels, scale.text),
            "Against the threshold": [scale.bar(value.exact, stressed=outcome.verdict == "flagged")]
            if value
            else [],
            "Status": [*_status(outcome, audit), *disputed],
        }

    words = audit.card.get(*derived.entry.at, "rule")
    quoted = [Paragraph([f"In the card's words: “{flat(words).strip()}”"], quiet=True)] if words else []
    return _result(derived, audit, row, "rule", quoted)


def _claim(derived: Derived, audit: Audit, panels: Panels) -> Block:
    claim = derived.entry.view

    def row(outcome: Outcome) -> Row:
        def like_stated(number: Fraction) -> str:
            stated = parse_stated(outcome.written)
            if stated is None or claim is None:
                return brief(number)
            return written_like(number, stated, is_rate(claim, audit.engine.plan))

        attained = listing(" × ".join(labels) for labels in outcome.attained_by)
        wrong_at = [Note(f"at {flat(outcome.wrong_at.written)}", warns=True)] if outcome.wrong_at else []
        return {
            "Stated": [stated_text(outcome), *wrong_at] if outcome.written is not None else [],
            "Derived": [
                *_derived(outcome, derived, panels, like_stated),
                *([Note(f"at {attained}")] if attained else []),
            ],
            "Status": _status(outcome, audit),
        }

    reason = claim.asserted if isinstance(claim, Claim) else None
    asserted = [Paragraph([f"Asserted, not derived: {reason}"], quiet=True)] if reason else []
    return _result(derived, audit, row, "claim", asserted)


def _result(
    derived: Derived, audit: Audit, row: Callable[[Outcome], Row], kind: str, after: Sequence[Block]
) -> Block:
    name, view = derived.entry.name or "(no id)", derived.entry.view
    sentence = (
        headline_sentence(view, audit.engine.plan) if view else "an error leaves open what this computes"
    )
    per = view.per if view else ()
    rows = [(outcome, row(outcome)) for outcome in derived.outcomes]
    columns = [column for column in rows[0][1] if any(cells[column] for _, cells in rows)]
    names = _family_names(audit) if kind == "rule" else {}

    def table(chosen: list[tuple[Outcome, Row]]) -> Table:
        body = [[*_labels(o, per, names), *(cells[column] for column in columns)] for o, cells in chosen]
        return Table([[column] for column in (*per, *columns)], body, name, labels=len(per), kind=kind)

    shown = [pair for i, pair in enumerate(rows) if i < _ROWS_OPEN or _needs_attention(pair[0])]
    rest = [pair for pair in rows[_ROWS_OPEN:] if not _needs_attention(pair[0])]
    folded = [Fold(f"{len(rest):,} more", [table(rest)])] if rest else []
    lead = Paragraph([f"{sentence if view and sentence.startswith(view.metric) else capital(sentence)}."])
    return Section([Code(name)], [lead, table(shown), *folded, *after], kind)


def _needs_attention(outcome: Outcome) -> bool:
    return (
        outcome.status in ("mismatch", "unverifiable")
        or outcome.verdict == "flagged"
        or bool(outcome.lacking)
    )


def _labels(outcome: Outcome, per: Sequence[str], family_names: dict[str, str]) -> Iterator[Line]:
    for column in per:
        label = outcome.group.get(column, "")
        name = family_names.get(label) if column == "family" else None
        yield [f"{label} · {name}" if name else label]


def _family_names(audit: Audit) -> dict[str, str]:
    card = audit.card
    named = [(card.get(*at, "id"), card.get(*at, "name")) for at in card.items("prompt_suite", "families")]
    return {key: name for key, name in named if isinstance(key, str) and isinstance(name, str)}


def _derived(
    outcome: Outcome, derived: Derived, panels: Panels, text: Callable[[Fraction], str]
) -> list[Inline]:
    """The number from the tables, with all that a reader should know beside it."""
    line: list[Inline] = []
    if value := outcome.value:
        line.append(panels.behind(text(value.exact), outcome, derived))
        if value.has_slack:
            line.append(Note(f"{brief(value.low)} to {brief(value.high)} before the table was rounded"))
    elif outcome.undefined:
        line += [UNDEFINED, Note(str(outcome.undefined))]
    if outcome.lacking:
        line.append(Note(lacking_words(outcome.lacking), warns=True))
    return line


def _status(outcome: Outcome, audit: Audit) -> list[Inline]:
    if outcome.status:
        return [Badge(outcome.status, _TONES[outcome.status])]
    return [Badge("planned" if audit.card.planned else "not stated", "plain")]
