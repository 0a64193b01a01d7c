"""`compare`: sorts cards by protocol, names their systems, and has those of each protocol ranked."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

from fairness_card.analysis.entrants import Entrant, holds_for_most
from fairness_card.analysis.estimators import (
    audit_to_compare,
    checked_level,
    estimator_of,
    pairing_estimator,
    system_facts,
)
from fairness_card.analysis.lost_outputs import fewer_answers, missing_outputs
from fairness_card.analysis.order_changes import order_changes
from fairness_card.analysis.protocol_differences import differences, expected_changes, unexpected
from fairness_card.analysis.ranking import contests, is_figure, ranked
from fairness_card.analysis.standings import ComparedSystem, Standings
from fairness_card.audit import AnyCard, AnyPath, Audit, open_card
from fairness_card.card.addresses import without_private_addresses
from fairness_card.card.format import is_claims_file
from fairness_card.files import CARD
from fairness_card.findings.wording import listing
from fairness_card.stats.clusters import ClusterColumns, ClusterOption, chosen_columns, finest

_HASH = re.compile(r"\b([0-9a-f]{12})[0-9a-f]{20,}\b")  # its start is enough


def standings_of(
    cards: Sequence[AnyCard],
    level: float,
    cluster: ClusterOption,
    expect_change: str | Sequence[str],
    root: AnyPath | None,
    fetch: bool,
) -> Standings:
    expected, level = expected_changes(expect_change), checked_level(level)
    opened = [open_card(card, None, root, fetch) for card in cards]
    columns = chosen_columns(cluster, opened[0][0].data)
    audits = [audit_to_compare(document, reader, columns) for document, reader in opened]
    labels, groups = _labels(audits), _by_protocol(audits, expected)
    fields = [_entrants([(labels[i], audits[i]) for i in group], columns, level) for group in groups]
    held = [list(contests(entrants, protocol)) for protocol, entrants in enumerate(fields, 1)]
    results = [ranked(each, 1 - level) for each in held]
    orders = [order_changes(each, 1 - level) for each in held]
    return Standings(
        level=level,
        systems=tuple(
            _system(each, protocol, fields[0][0].audit)
            for protocol, entrants in enumerate(fields, 1)
            for each in entrants
        ),
        metrics=tuple(contest.metric for each in held for contest in each),
        standings=tuple(row for rows, _ in results for row in rows),
        contrasts=tuple(row for _, rows in results for row in rows),
        order_changes=tuple(row for rows, _ in orders for row in rows),
        choices_tried=tuple(dict.fromkeys(choice for _, tried in orders for choice in tried)),
        notes=tuple(_notes(fields, expected)),
    )


def _facts(audit: Audit) -> tuple[str | None, ...]:
    return tuple(map(without_private_addresses, system_facts(audit)))


def _labels(audits: Sequence[Audit]) -> list[str]:
    """Each system's name, and then its version, its date, its file and its place, until no two are alike."""
    parts, files = [], {audit.document.path.name for audit in audits}
    for place, audit in enumerate(audits, 1):
        name, version, date = _facts(audit)
        path = audit.document.path.resolve()
        file = (
            (path.parent.name + f"/{path.name}" * (path.name != CARD and len(files) > 1))
            if path.is_file()
            else None
        )
        short = version and _HASH.sub(r"\1", version)
        parts.append([name or file or "card", short, date, file if name else None, f"#{place}"])
    labels = [str(own[0]) for own in parts]
    for index in range(1, len(parts[0])):
        kinds = Counter(
            label for label, _ in {(label, own[index]) for label, own in zip(labels, parts, strict=True)}
        )
        labels = [
            f"{label} {own[index]}" if kinds[label] > 1 and own[index] else label
            for label, own in zip(labels, parts, strict=True)
        ]
    return labels


def _by_protocol(audits: Sequence[Audit], expected: Sequence[str]) -> list[list[int]]:
    """The largest group first. In each, the releases of one system stand together, by date."""
    groups: list[list[int]] = []
    for index, audit in enumerate(audits):
        alike = (each for each in groups if not unexpected(differences(audits[each[0]], audit), expected))
        if (group := next(alike, None)) is None:
            groups.append(group := [])
        group.append(index)
    names, _, dates = zip(*map(_facts, audits), strict=True)
    for group in groups:
        group.sort(key=lambda i: (names.index(names[i]) if names[i] else i, dates[i] or ""))
    return sorted(groups, key=len, reverse=True)


def _entrants(
    named: Sequence[tuple[str, Audit]], cluster: ClusterColumns | None, level: float
) -> list[Entrant]:
    sides = [
        (audit, pairing_estimator(finest(audit.engine), audit.design, cluster, level)) for _, audit in named
    ]
    entrants = []
    for (label, audit), (_, own) in zip(named, sides, strict=True):
        lost = [
            [*missing_outputs(other, audit, "it"), *fewer_answers(theirs, own, audit.signals)]
            for other, theirs in sides
            if other is not audit
        ]
        shown = estimator_of(audit, cluster, level)
        most = next(filter(None, lost)) if holds_for_most(lost) else []
        entrants.append(Entrant(label, audit, shown, own, tuple(most)))
    return entrants


def _system(entrant: Entrant, protocol: int, first: Audit) -> ComparedSystem:
    audit = entrant.audit
    name, version, date = _facts(audit)
    return ComparedSystem(
        label=entrant.label,
        path=str(audit.document.path),
        name=name,
        version=version,
        evaluation_date=date,
        made_up=audit.card.is_made_up,
        protocol=protocol,
        differences=tuple(differences(first, audit)),
        lost=entrant.lost,
    )


def _notes(fields: Sequence[Sequence[Entrant]], expected: Sequence[str]) -> Iterator[str]:
    together = [each for entrants in fields if entrants[1:] for each in entrants]
    if undisclosed := [each.label for each in together if is_claims_file(each.audit.document.data)]:
        yield f"A claims file discloses no protocol, so those of {listing(undisclosed)} may differ unseen."
    if expected:
        yield f"The {listing(expected)} may differ within a protocol, and counts as part of each system."
    plan = fields[0][0].audit.engine.plan
    if left_out := [name for name in plan.metrics if not is_figure(name, plan)]:
        yield f"Tests, regressions and constants are not compared: {listing(left_out)}."
