"""An analysis for a reader who is no statistician."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby

import click

from fairness_card.analysis.report_models import (
    Analysis,
    AnalyzedClaim,
    AnalyzedVerdict,
    GapTest,
    Outlook,
    ProtocolVerdict,
    SampleSize,
    Stretch,
    fair_words,
    interval_words,
    number,
    p_words,
    protocol_words,
    rounded_up,
    support_words,
    too_few_words,
)
from fairness_card.cli.output import ROWS_SHOWN, aligned, cut, echo_blocks, styled
from fairness_card.cli.print_report import finding_lines, print_reports, steps_once
from fairness_card.findings.wording import counted, listing
from fairness_card.stats.power import POWER

_PLOT_WIDTH = 60
_HEIGHTS = "▁▂▃▄▅▆▇█"


def print_analysis(analysis: Analysis, form: str) -> None:
    if form == "json":
        print_reports([analysis], form)
        return
    echo_blocks(_blocks(analysis))
    if findings := [line for finding in analysis.findings for line in finding_lines(finding)]:
        click.echo("\n".join([*findings, ""]))
    click.echo(styled(_summary(analysis), bold=True))


def _blocks(analysis: Analysis) -> list[list[str]]:
    verdicts = [row for row in analysis.verdicts if row.value is not None or not analysis.planned]
    claims = [row for row in analysis.claims if row.no_interval or row.interval]
    claims = [row for row in claims if row.derived is not None or row.stated is not None]
    first_with: dict[tuple[str, ...], str] = {}
    blocks = []
    for rule in (list(rows) for _, rows in groupby(verdicts, lambda row: row.id)):
        blocks.append([*_rule(rule, analysis.level), *steps_once(rule[0], first_with)])
    for claim in (list(rows) for _, rows in groupby(claims, lambda row: row.id)):
        blocks.append([*_claim(claim), *steps_once(claim[0], first_with)])
    blocks += [list(_gaps(analysis)), *(list(_outlook(outlook)) for outlook in analysis.planned)]
    blocks.append(list(_sample_sizes(analysis.sample_sizes)))
    return [block for block in (*blocks, list(_assumptions(analysis))) if block]


def _rule(rows: Sequence[AnalyzedVerdict], level: float) -> Iterator[str]:
    yield f"Rule {rows[0].id}: {rows[0].description}"
    table = [("", "value", f"{level * 100:g}% interval", "verdict", "support")]
    table += [(_label(r), _value(r.value), _interval(r), r.derived or "none", support_words(r)) for r in rows]
    causes = {row.no_interval for row in rows}
    common = causes.pop() if len(causes) == 1 and rows[1:] else None
    yield from cut(list(aligned([(*line[:2], line[3]) for line in table] if common else table)))
    if common:
        yield f"  No interval: {common}."
    yield from cut(list(aligned([(_label(row), _baselines(row)) for row in rows if _baselines(row)])))
    yield from _notes(rows)
    fragile = [row for row in rows if row.changed_by]
    for row in fragile[:ROWS_SHOWN]:
        yield f"  {_label(row) or 'It'} would be {row.changed_by[0].verdict} under any of these:"
        for _, alike in groupby(row.changed_by, lambda protocol: (*protocol.choice,)):
            yield f"    {_choices(list(alike))}"
    if steady := [row for row in rows if row.choices_tried and not row.changed_by]:
        which = listing(map(_label, steady)) or "it"
        yield f"  No single choice of {listing(steady[0].choices_tried, 'or')} changes {which}."
    yield from _protocols(rows)


def _choices(protocols: Sequence[ProtocolVerdict]) -> str:
    words = [
        f"{protocol_words(p)} ({number(p.value)})"
        for p in sorted(protocols, key=lambda p: p.how != "without")
    ]
    return "; ".join([*words[:3], *([f"and {len(words) - 3} more"] if words[3:] else [])])


def _protocols(rows: Sequence[AnalyzedVerdict]) -> Iterator[str]:
    protocols = sorted((protocol for row in rows for protocol in row.protocols), key=lambda p: p.value)
    if len(protocols) < 2:
        return
    columns = dict.fromkeys([*rows[0].group, *(column for p in protocols for column in p.choice)])
    flagged = sum(p.verdict == "flagged" for p in protocols)
    on_it = sum(p.on_threshold and p.verdict != "flagged" for p in protocols)
    more = f", and {on_it:,} more sit exactly on the threshold" if on_it else ""
    more += too_few_words(protocols)
    yield f"  {flagged:,} of {len(protocols):,} protocols ({' × '.join(columns)}) flag{more}:"
    width, low, high = min(len(protocols), _PLOT_WIDTH), protocols[0].value, protocols[-1].value
    shown = [protocols[round(i * (len(protocols) - 1) / (width - 1))] for i in range(width)]
    bars = [
        "".join(_HEIGHTS[round((p.value - low) / ((high - low) or 1) * (len(_HEIGHTS) - 1))] for p in run)
        for _, run in groupby(shown, lambda protocol: protocol.verdict == "flagged")
    ]
    mark = "|" if bars[1:] and not any(protocol.too_few for protocol in protocols) else ""
    yield f"    {number(low)} {mark.join(bars)} {number(high)}" + (mark and "   (| is the threshold)")


def _claim(rows: Sequence[AnalyzedClaim]) -> Iterator[str]:
    yield f"Claim {rows[0].id}: {rows[0].description}"
    causes = {row.no_interval for row in rows}
    common = causes.pop() if len(causes) == 1 else None
    table = [
        (
            _label(row),
            _value(row.derived),
            "not an estimate" if row.method == "fixed" else _interval(row),
            f"no interval: {row.no_interval}" if row.no_interval not in (None, common) else "",
            f"stated as {row.stated}" if row.status == "mismatch" else "",
            _baselines(row),
        )
        for row in rows
    ]
    yield from cut([line for line in aligned(table) if line])
    if common:
        yield f"  No interval: {common}."
    yield from _notes(rows)


def _notes(rows: Sequence[AnalyzedClaim | AnalyzedVerdict]) -> Iterator[str]:
    notes = [(_label(row), "; ".join(row.notes)) for row in rows if row.notes]
    yield from cut(list(aligned(notes)))


def _baselines(row: AnalyzedClaim | AnalyzedVerdict) -> str:
    words = list(filter(None, [fair_words(row)]))
    if row.equal_target is not None:
        verdict = row.equal_target_verdict if isinstance(row, AnalyzedVerdict) else None
        words.append(
            f"against equal shares, {number(row.equal_target)}" + (f" ({verdict})" if verdict else "")
        )
    return "; ".join(words)


def _gaps(analysis: Analysis) -> Iterator[str]:
    if analysis.gap_tests:
        tests = counted(len(analysis.gap_tests), "test")
        yield f"Do the groups differ by more than chance? (allowing for {tests})"
    for description, alike in groupby(analysis.gap_tests, lambda test: test.description):
        table = [
            (
                " ".join(test.group.values()),
                f"{number(test.gap)}, where chance gives {number(test.expected)}",
                _answer(test),
                f"({p_words(test.p_corrected)}"
                + f"; alone, {p_words(test.p)}" * (test.p < min(0.1, test.p_corrected))
                + ")",
            )
            for test in alike
        ]
        yield f"  {description}"
        yield from cut(list(aligned(table, "    ")))


def _answer(test: GapTest) -> str:
    if not test.beyond_chance:
        return "not shown"
    return "yes" if test.gap > test.expected else "yes, among the larger groups"


def _outlook(outlook: Outlook) -> Iterator[str]:
    yield f"Planned rule {outlook.id}: {outlook.description}"
    if outlook.outputs is None:
        yield f"  What it can detect is not known: {outlook.no_interval}."
        return
    groups = listing(" ".join(group.values()) for group in outlook.groups if group)
    prompts = f" from {counted(outlook.prompts, 'prompt')}" if outlook.prompts else ""
    each = f"In {groups}, each" if groups else "Each"
    yield f"  {each} rate will rest on {counted(outlook.outputs, 'output')}{prompts}."
    cases = {
        "If a prompt's outputs vary freely": outlook.at_best,
        "If a prompt always gives the same": outlook.at_worst,
    }
    for case, parts in (
        cases.items() if outlook.at_worst else [("If outputs are independent", outlook.at_best)]
    ):
        yield f"  {case}:"
        yield from _stretches(parts)
    if outlook.others_at is not None:
        yield f"  This takes the rates that it is compared with to be {outlook.others_at:g}."


def _sample_sizes(sizes: Sequence[SampleSize]) -> Iterator[str]:
    if not sizes:
        return
    yield (
        f"Prompts that it takes to see a difference of {sizes[0].difference:g} in a rate, "
        f"in {POWER:.0%} of runs (the card has {sizes[0].planned:,}):"
    )
    table = [("", "if a prompt's outputs vary freely", "if they are always the same")]
    table += [(listing(s.ids), f"{rounded_up(s.at_best):,}", f"{rounded_up(s.at_worst):,}") for s in sizes]
    yield from cut(list(aligned(table)))
    yield "  These are for rates near a half, the hardest case; rates near 0.1 take about a third as many."


def _stretches(parts: Sequence[Stretch]) -> Iterator[str]:
    meaning = {"flagged": "is flagged beyond doubt", "not-flagged": "is cleared beyond doubt"}
    for part in parts:
        results = interval_words((part.low, part.high)) if part.low < part.high else number(part.low)
        yield f"    a result of {results} {meaning.get(part.support, 'is inconclusive')}"
    for support, words in meaning.items():
        if all(part.support != support for part in parts):
            yield f"    no result {words}: that takes more prompts"


def _assumptions(analysis: Analysis) -> Iterator[str]:
    rows: list[AnalyzedClaim | AnalyzedVerdict] = [*analysis.claims, *analysis.verdicts]
    kinds = Counter(row.cluster for row in rows if row.interval and row.method != "fixed")
    if kinds:
        yield f"Each interval holds the true value with {analysis.level * 100:g}% confidence."
    for columns, count in kinds.items():
        which = "They" if len(kinds) == 1 else f"{count:,} of them"
        if columns:
            yield f"  {which} are clustered by {' × '.join(columns)}, since outputs of one are alike."
        else:
            yield f"  {which} take outputs as independent: too narrow if several share a prompt (--cluster)."
    if any(row.more_needed or row.more_clusters for row in analysis.verdicts):
        yield "  A larger sample, in each group, settles a verdict only if the values stay as they are."


def _summary(analysis: Analysis) -> str:
    supports = Counter(row.support for row in analysis.verdicts if row.value is not None and row.interval)
    intervals = sum(row.interval is not None for row in analysis.claims)
    sentences = []
    if judged := supports.total():
        firm = supports["flagged"] + supports["not-flagged"]
        holds = "holds" if 1 in (firm, judged) else "hold"
        sentences.append(f"{firm:,} of {counted(judged, 'verdict')} {holds} over the whole interval.")
    if fragile := sum(bool(row.changed_by) for row in analysis.verdicts):
        sentences.append(f"{fragile:,} would change with one choice of protocol.")
    if analysis.planned:
        sentences.append("It has not been run yet.")
    elif not judged:
        sentences.append(
            f"{counted(intervals, 'interval')}." if intervals else "No number here allows an interval."
        )
    if errors := sum(finding.severity == "error" for finding in analysis.findings):
        went_on = "; the figures above are those of the tables" if judged or intervals else ""
        sentences.append(f"The file has {counted(errors, 'error')}{went_on}.")
    return f"{analysis.path}: {' '.join(sentences)}"


def _label(row: AnalyzedClaim | AnalyzedVerdict) -> str:
    return " ".join(row.group.values())


def _value(value: float | None) -> str:
    if value is None:
        return ""
    return f"{value:.2g}" if 0 < abs(value) <= 1e-6 else number(value)  # such as a p-value


def _interval(row: AnalyzedClaim | AnalyzedVerdict) -> str:
    return interval_words(row.interval) if row.interval and row.method != "fixed" else ""
