"""Each verdict and claimed number beside the derived one, and which of them a paper may quote."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from fractions import Fraction

from fairness_card.analysis.report_models import AnalyzedClaim, Uncertain, interval_words
from fairness_card.audit import Audit
from fairness_card.card.model import Card
from fairness_card.card.stated import parse_bounds
from fairness_card.card.views import Claim, DecisionRule
from fairness_card.claims.results import ROUNDED_Z, SIMULATED, UNDEFINED, DerivedHeadline, Result
from fairness_card.claims.stated_intervals import end_words
from fairness_card.evidence.needs import is_withheld
from fairness_card.evidence.shortfall import lacking_words
from fairness_card.findings.wording import listing
from fairness_card.measures.value import brief
from fairness_card.quantities.describe import headline_sentence
from fairness_card.quantities.matching import written_like
from fairness_card.rendering.blocks import (
    Badge,
    Block,
    Box,
    Citable,
    Code,
    Fold,
    Inline,
    Item,
    Items,
    Line,
    Note,
    Paragraph,
    Section,
    TableBlock,
    Tone,
)
from fairness_card.rendering.formatting import Extent, Scale, capital, flat
from fairness_card.rendering.parts.sources import Sources

_ROWS_OPEN = 12  # of one claim or rule; further rows are folded unless they need attention
_STATUS_TONES: dict[str, Tone] = {
    "match": "good",
    "mismatch": "bad",
    "asserted": "unsure",
    "unverifiable": "unsure",
}
ResultRow = dict[str, Line]  # by the heading of its column

_VERDICT_TONES: dict[str, Tone] = {"flagged": "flag", "inconclusive": "unsure"}

_NARROW_LABELS = 10  # characters


def sentence(derived: DerivedHeadline, sources: Sources, before: str = "") -> Block:
    view = derived.entry.view
    if view is None:
        return Paragraph(["An error leaves open what this computes."])
    words = before + headline_sentence(view, sources.audit.engine.plan)
    starts_with_name = words.startswith((view.name, f"{view.report} "))
    return Paragraph([f"{words if starts_with_name else capital(words)}."])


def result_tables(
    derived: DerivedHeadline, row: Callable[[Result], ResultRow], kind: str, family_names: Mapping[str, str]
) -> Iterator[Block]:
    """Columns that no row fills are left out."""
    per = derived.entry.view.per if derived.entry.view else ()
    rows = [(result, row(result)) for result in derived.results]
    columns = [column for _, first in rows[:1] for column in first if any(cells[column] for _, cells in rows)]

    warnings = [result.warnings for result in derived.results]
    shared = [text for text in warnings[0] if all(text in own for own in warnings)] if warnings[1:] else []

    def table(chosen: list[tuple[Result, ResultRow]]) -> TableBlock:
        body = [[*_labels(o, per, family_names), *(cells[c] for c in columns)] for o, cells in chosen]
        head = [[column] for column in (*per, *columns)]
        remarks = {i: line for i, (result, _) in enumerate(chosen) if (line := _remarks(result, shared))}
        return TableBlock(head, body, derived.entry.name, labels=len(per), kind=kind, remarks=remarks)

    if rows:
        yield table([pair for i, pair in enumerate(rows) if i < _ROWS_OPEN or _needs_attention(pair[0])])
    if shared:
        yield Paragraph(warning_notes(shared))
    if rest := [pair for pair in rows[_ROWS_OPEN:] if not _needs_attention(pair[0])]:
        yield Fold(f"{len(rest):,} more", [table(rest)])
    yield from step_blocks(derived.steps)


def step_blocks(lines: Sequence[str]) -> Iterator[Block]:
    if lines:
        yield Paragraph(["The steps behind it:"], quiet=True)
        yield Items([Item([line]) for line in lines])


def stated_text(result: Result) -> str:
    if result.written is None:
        return ""
    if result.bounds or result.written == "not-flagged":
        return str(result.stated).replace("at_", "at ").replace("not-", "not ")
    return flat(result.written)


def derived_line(
    result: Result, derived: DerivedHeadline, sources: Sources, text: Callable[[Fraction], str]
) -> list[Inline]:
    if result.value is None:
        return [UNDEFINED] if result.undefined else []
    band = [Note(f"band {result.band}")] if result.band else []
    return [sources.panels.behind(text(result.value.exact), result, derived), *band]


def warning_notes(messages: Iterable[str]) -> list[Inline]:
    return [Note(f"Warning: {message}", warns=True) for message in messages]


def _remarks(result: Result, shared: Sequence[str]) -> Line:
    """All that a reader should know beside the number, but for the warnings that every row shares."""
    notes = [str(result.undefined)] if result.undefined else []
    if (value := result.value) and value.has_slack and ROUNDED_Z not in result.notes:
        cause = "it is simulated" if result.is_simulated else "the table is rounded"
        notes.append(f"{cause}, so it lies from {brief(value.low)} to {brief(value.high)}")
    notes += [note for note in result.notes if note != SIMULATED]
    lacking = [Note(lacking_words(result.lacking), warns=True)] if result.lacking else []
    own = warning_notes(text for text in result.warnings if text not in shared)
    return [*lacking, *own, *([Note("; ".join(notes))] if notes else [])]


def status_line(result: Result, sources: Sources) -> list[Inline]:
    if result.status:
        return [Badge(result.status, _STATUS_TONES[result.status])]
    return [Badge("planned" if sources.audit.card.planned else "not stated", "plain")]


def span_of(row: Uncertain | None) -> Extent | None:
    """The interval to draw. One with no limit at an end is only written."""
    if row is None or row.interval is None or row.method == "fixed":
        return None
    low, high = row.interval
    return None if low is None or high is None else (Fraction(low), Fraction(high))


def no_interval(derived: DerivedHeadline, rows: Sequence[Uncertain | None]) -> Iterator[Block]:
    pairs = zip(derived.results, rows, strict=True)
    for reason in dict.fromkeys(row.no_interval for o, row in pairs if o.value and row and row.no_interval):
        yield Paragraph([f"No interval where {reason}."], quiet=True)


def _needs_attention(result: Result) -> bool:
    is_doubtful = result.status in ("mismatch", "unverifiable") or bool(result.lacking)
    return is_doubtful or result.verdict == "flagged"


def _labels(result: Result, per: Sequence[str], family_names: Mapping[str, str]) -> Iterator[Line]:
    for column in per:
        label = result.group.get(column, "")
        name = family_names.get(label) if column == "family" else None
        yield [f"{label} · {name}" if name else label]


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
    return [Badge(verdict.replace("not-", "not "), _VERDICT_TONES.get(verdict, "plain"))] if verdict else []


def _rule(derived: DerivedHeadline, sources: Sources) -> Block:
    analysed = [sources.verdict(derived, result) for result in derived.results]
    values = [result.value.exact for result in derived.results if result.value]
    scale = Scale.of(values, thresholds(derived.entry.view), filter(None, map(span_of, analysed)))

    def row(result: Result) -> ResultRow:
        value, more = result.value, sources.verdict(derived, result)
        disputed = [Note(f"the card says {stated_text(result)}")] if result.status == "mismatch" else []
        bar = value and scale.bar(value.exact, interval=span_of(more), stressed=result.verdict == "flagged")
        return {
            "Verdict": verdict_badge(result.verdict or stated_text(result)),
            "Support": verdict_badge(more.support if more else None),
            "Value": derived_line(result, derived, sources, scale.text),
            sources.interval_name: [interval_words(more.interval)] if more and more.interval else [],
            "Against the threshold": [bar] if bar else [],
            "Status": [*status_line(result, sources), *disputed],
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


def claims(sources: Sources) -> Iterator[Block]:
    audit = sources.audit
    placed = [(derived, "") for derived in audit.claims if derived.results] + [
        (derived, f"{end_words(end)} of the stated interval for the ")
        for interval in audit.intervals
        for end, derived in interval.ends.items()
    ]
    placed.sort(key=lambda pair: pair[0].entry.at)
    if placed:
        blocks = [_claim(derived, sources, before) for derived, before in placed]
        yield Section(["Claimed numbers"], [Box("claims", blocks)], "numbers", "numbers")


def _claim(derived: DerivedHeadline, sources: Sources, before: str) -> Block:
    claim = derived.entry.view
    analysed = [sources.claim(derived, result) for result in derived.results]
    values = [result.value.exact for result in derived.results if result.value]
    scale = Scale.of(values, intervals=filter(None, map(span_of, analysed)))

    def row(result: Result) -> ResultRow:
        def like_stated(number: Fraction) -> str:
            stated = result.number
            if stated is None or claim is None:
                return f"{brief(number * 100)}%" if result.notation.in_percent else brief(number)
            return written_like(number, stated, sources.audit.engine.plan.tree(claim).is_rate)

        attained = listing(" × ".join(labels) for labels in result.attained_by)
        wrong_at = [Note(f"at {flat(result.wrong_at.written)}", warns=True)] if result.wrong_at else []
        return {
            "Stated": [stated_text(result), *wrong_at] if result.written is not None else [],
            "Printed in": [str(result.place)] if result.place else [],
            "Derived": [
                *derived_line(result, derived, sources, like_stated),
                *([Note(f"at {attained}")] if attained else []),
            ],
            "Status": status_line(result, sources),
            sources.interval_name: _interval(result, sources.claim(derived, result), scale),
        }

    blocks = [sentence(derived, sources, before), *result_tables(derived, row, "claim", {})]
    if isinstance(claim, Claim) and claim.asserted:
        blocks.append(Paragraph([f"Asserted, not derived: {claim.asserted}"], quiet=True))
    labels = max((len("   ".join(result.group.values())) for result in derived.results), default=0)
    kind = "claim wide" if labels > _NARROW_LABELS or derived.printed else "claim"
    return Section([Code(derived.entry.name or "(no id)")], [*blocks, *no_interval(derived, analysed)], kind)


def _interval(result: Result, row: AnalyzedClaim | None, scale: Scale) -> Line:
    if not (row and row.interval and result.value) or row.method == "fixed":
        return []
    span, stated = span_of(row), result.number
    if span is None:
        return [interval_words(row.interval)]
    words = interval_words(row.interval)
    if stated and stated.shift:
        decimals = max(stated.decimals - 2, 1)
        words = " to ".join(f"{float(end) * 100:.{decimals}f}" for end in span) + stated.suffix
    elif result.notation.in_percent:
        words = " to ".join(f"{float(end) * 100:.1f}" for end in span) + "%"
    return [words, scale.bar(result.value.exact, interval=span)]


def citables(audit: Audit) -> Iterator[Citable]:
    """A number that stands in several places is quoted once, and only if it is right in all of them."""
    for derived in audit.numbers + audit.rules:
        by_group: dict[tuple[str, ...], list[Result]] = {}
        for result in derived.results:
            by_group.setdefault(result.labels, []).append(result)
        for alike in by_group.values() if derived.printed else ([result] for result in derived.results):
            result = next((each for each in alike if each.status != "match"), alike[0])
            yield Citable(
                "number" if derived.entry.at[0] == "claims" else "verdict",
                (derived.entry.name, *result.group.values()),
                stated_text(result),
                _error(result, derived, audit),
                _warning(result),
            )


def _error(result: Result, derived: DerivedHeadline, audit: Audit) -> str | None:
    if result.status is None:
        return "has no value in the card yet"
    if result.status == "mismatch":
        return "does not match its table"
    if result.status == "unverifiable" and not is_withheld(derived.leaves, audit.engine.plan):
        return "could not be checked against its table"
    # A wrong hash, say, or a summary that its finer table contradicts.
    if result.status == "match" and any(problem.is_error for problem in audit.evidence.problems):
        return "matches, but the tables of the card have errors"
    return None


def _warning(result: Result) -> str | None:
    words = [f"has a warning: {message}" for message in result.warnings]
    if result.status == "asserted":
        words.insert(0, "is asserted, and was not checked")
    elif result.status == "unverifiable":
        words.insert(0, "rests on a withheld table, and was not checked")
    elif result.lacking:
        words.insert(0, f"is derived with {lacking_words(result.lacking)}")
    return "; it ".join(words) or None
