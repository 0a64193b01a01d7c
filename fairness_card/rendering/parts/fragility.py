"""How much each verdict can bear: what would settle it, what would change it, and all its protocols."""

from collections import Counter
from collections.abc import Iterator, Sequence
from fractions import Fraction

from fairness_card.analysis.report_models import (
    AnalyzedVerdict,
    ProtocolVerdict,
    group_name,
    number,
    protocol_words,
    support_words,
    too_few_words,
)
from fairness_card.claims.results import DerivedHeadline
from fairness_card.findings.wording import listing
from fairness_card.measures.value import brief
from fairness_card.rendering.blocks import (
    Block,
    Code,
    Curve,
    Fields,
    Fold,
    Inline,
    Item,
    Line,
    Note,
    Paragraph,
    Point,
    Section,
    TableBlock,
)
from fairness_card.rendering.formatting import Scale, as_written, capital
from fairness_card.rendering.parts.results import thresholds, verdict_badge
from fairness_card.rendering.parts.sources import Sources

_MOST_POINTS = 200
_MOST_CHOICE_ROWS = 24
_ROWS_OPEN = 12
_CHANGES_NAMED = 6


def protocols(sources: Sources) -> Iterator[Block]:
    blocks = list(_assumptions(sources))
    for derived in sources.audit.rules:
        rows = [row for o in derived.results if o.value and (row := sources.verdict(derived, o))]
        fields = [([group_name(row.group)], Item(_bearing(row))) for row in rows]
        rest = fields[_ROWS_OPEN:]
        folded = [Fold(f"{len(rest):,} more", [Fields(rest)])] if rest else []
        if rows:
            parts = [*_curve(derived, rows, sources), Fields(fields[:_ROWS_OPEN]), *folded]
            blocks.append(Section([Code(derived.entry.name)], parts, "bearing"))
    if blocks:
        yield Section(["Uncertainty and fragility"], blocks, "protocols", "uncertainty")


def _assumptions(sources: Sources) -> Iterator[Block]:
    rows = (*sources.analysis.claims, *sources.analysis.verdicts)
    kinds = Counter(row.cluster for row in rows if row.interval and row.method != "fixed")
    if not kinds:
        return
    words = [f"The {sources.interval_name}s are worked out from the tables, and are no claims of the card."]
    for columns, count in kinds.items():
        which = "They" if len(kinds) == 1 else f"{count:,} of them"
        if columns:
            words.append(
                f"{which} are clustered by {' × '.join(columns)}: outputs that share these count for less."
            )
        else:
            words.append(f"{which} take outputs as independent, and are too narrow if some share a prompt.")
    if any(row.support for row in sources.analysis.verdicts):
        words.append(
            "A verdict's support is inconclusive when its interval lies on both sides of the threshold."
        )
    yield Paragraph([" ".join(words)], quiet=True)


def _bearing(row: AnalyzedVerdict) -> Line:
    line: list[Inline] = [f"{capital(support_words(row).replace('not-', 'not '))}."]
    if row.changed_by:
        ordered = sorted(row.changed_by, key=lambda protocol: protocol.how != "without")
        changes = [f"{protocol_words(p)} ({number(p.value)})" for p in ordered[:_CHANGES_NAMED]]
        changes += [f"and {len(ordered) - _CHANGES_NAMED} more"] if ordered[_CHANGES_NAMED:] else []
        other = str(ordered[0].verdict).replace("-", " ")
        line.append(Note(f"Each of these makes it {other}: {'; '.join(changes)}."))
    elif row.choices_tried:
        line.append(Note(f"No single choice of {listing(row.choices_tried, 'or')} changes it."))
    return line


def _curve(derived: DerivedHeadline, rows: Sequence[AnalyzedVerdict], sources: Sources) -> Iterator[Block]:
    every = sorted(
        (({**r.group, **p.choice}, p) for r in rows for p in r.protocols), key=lambda x: x[1].value
    )
    if not any(row.protocols[1:] for row in rows):
        return
    columns = list(dict.fromkeys(column for choice, _ in every for column in choice))
    flagged = sum(protocol.verdict == "flagged" for _, protocol in every)
    on_it = sum(protocol.on_threshold and protocol.verdict != "flagged" for _, protocol in every)
    words = f"{flagged:,} of {len(every):,} protocols ({' × '.join(columns)}) are flagged"
    words += f", and {on_it:,} more lie exactly on the threshold" if on_it else ""
    words += f"{too_few_words([protocol for _, protocol in every])}."
    count = min(len(every), _MOST_POINTS)
    shown = [every[round(i * (len(every) - 1) / (count - 1))] for i in range(count)]
    scale = Scale.of([as_written(protocol.value) for _, protocol in shown], thresholds(derived.entry.view))
    thinned = f" {count} of them are drawn, at even steps." if count < len(every) else ""
    listed = _listed(shown, columns, scale)
    title = f"{count:,} of the {len(every):,} protocols of {derived.entry.name}"
    yield Paragraph([f"{words} ", sources.panels.add(title, [listed], "List them")])
    yield Curve(
        [
            Point(
                scale.position(as_written(p.value)),
                p.verdict == "flagged",
                f"{group_name(choice)}: {number(p.value)}",
            )
            for choice, p in shown
        ],
        scale.position(Fraction(0)),
        scale.ticks,
        [(scale.position(mark), brief(mark)) for mark in scale.thresholds],
        _choices([choice for choice, _ in shown], columns),
        words,
        f"A dot is the rule's value under one protocol alone, and is filled if flagged.{thinned}",
    )


def _listed(
    shown: Sequence[tuple[dict[str, str], ProtocolVerdict]], columns: Sequence[str], scale: Scale
) -> TableBlock:
    body: list[list[Line]] = [
        [
            *([choice.get(c, "as in the card")] for c in columns),
            [scale.text(as_written(p.value))],
            verdict_badge(p.verdict),
        ]
        for choice, p in shown
    ]
    return TableBlock(
        [[c] for c in (*columns, "Value", "Verdict")], body, "Protocols", labels=0, kind="cells"
    )


def _choices(choices: Sequence[dict[str, str]], columns: Sequence[str]) -> list[list[tuple[str, list[int]]]]:
    """For each column that has room, each of its labels with the points that have it."""
    groups, room = [], _MOST_CHOICE_ROWS
    for column in columns:
        labels = sorted({choice[column] for choice in choices if column in choice})
        if len(labels) <= room:
            room -= len(labels)
            groups.append(
                [(f"{column} {x}", [i for i, c in enumerate(choices) if c.get(column) == x]) for x in labels]
            )
    return groups
