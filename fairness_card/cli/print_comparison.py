"""A comparison as text for a terminal, and as Markdown to publish."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import click

from fairness_card.analysis.protocol_differences import EXPECTABLE, is_change_of
from fairness_card.analysis.report_models import (
    Comparison,
    MetricChange,
    Side,
    difference_line,
    differing_parts,
    group_name,
    interval_words,
    number,
    p_words,
)
from fairness_card.card.addresses import without_private_addresses
from fairness_card.cli.output import aligned, cut, echo_blocks, printable, styled
from fairness_card.cli.print_report import print_json
from fairness_card.findings.wording import counted, listing
from fairness_card.rendering.writers.markdown import escaped

_PROMPTS_SHOWN, _COMMANDS_SHOWN = 10, 5
_SEE = "To see the outputs"


@dataclass(frozen=True)
class _Section:
    title: str
    lines: Sequence[str] = ()
    table: Sequence[Sequence[str]] = ()  # its first row is the header


def print_comparison(comparison: Comparison, form: str) -> None:
    if form == "json":
        print_json(comparison)
    elif form == "markdown":
        click.echo("\n".join(map(printable, _markdown(comparison))))
    else:
        commands = [[_SEE, *(f"  {line}" for line in _commands(comparison))]] if comparison.commands else []
        echo_blocks([*map(_block, _sections(comparison)), *commands])
        click.echo(styled(_summary(comparison), bold=True))


def _commands(comparison: Comparison) -> Sequence[str]:
    return comparison.commands[:_COMMANDS_SHOWN]


def _block(section: _Section) -> list[str]:
    return [section.title, *cut([*aligned(section.table), *(f"  {line}" for line in section.lines)])]


def _markdown(comparison: Comparison) -> Iterator[str]:
    yield from ("# Fairness delta", "", f"**{escaped(_summary(comparison))}**", "")
    yield from (
        f"- {label}: {escaped(_side(side))}"
        for label, side in (("Old", comparison.old), ("New", comparison.new))
    )
    by_slice = [change for change in comparison.changes if change.group.keys() <= {"slice"}]
    every = [_Section("Every metric by slice", table=_table(by_slice, comparison.level))] if by_slice else []
    for section in (*_sections(comparison), *every):
        yield from ("", f"## {section.title}", "")
        for index, row in enumerate(section.table):
            yield f"| {' | '.join(map(escaped, row))} |"
            yield from [f"|{'---|' * len(row)}"] if index == 0 else []
        yield from [""] if section.table and section.lines else []
        yield from (f"- {escaped(line)}" for line in section.lines)
    if comparison.commands:
        # An indented block holds any text as it is.
        yield from ("", f"## {_SEE}", "", *(f"    {line}" for line in _commands(comparison)))
    if comparison.changes:
        yield ""
        yield "Each p allows for all the comparisons made. A delta does not say that either system is fair."


def _summary(comparison: Comparison) -> str:
    changes = comparison.changes
    total = counted(len(_every(comparison)), "comparison")
    forced = " The protocols differ, so a change may not be the model's." * bool(comparison.differences)
    if any(is_change_of("prompts", each) for each in comparison.expected_differences):
        forced = forced or " The prompts differ, so a change may not be the model's."
    if comparison.outcome == "incomparable":
        parts = differing_parts(comparison.differences)
        cure = (
            "Nothing that they share can be compared."
            if comparison.notes
            else "--force compares what they share."
        )
        if [(each.part, each.key) for each in comparison.differences] == [EXPECTABLE["prompts"]]:
            cure += " For two production logs, add --expect-change prompts."
        return f"Incomparable: the protocols differ in {parts}. {cure}"
    if comparison.outcome == "regression":
        return f"Regression: worse beyond chance in {len(_worse(_every(comparison))):,} of {total}.{forced}"
    if comparison.lost:
        return f"Inconclusive: nothing is shown to be worse, but {comparison.lost[0]}.{forced}"
    if comparison.outcome == "inconclusive":
        total = counted(len(changes), "comparison")
        unsure = sum(change.within_margin is False for change in changes)
        cause = (
            f"{unsure:,} of {total} may be worse by more than the margin"
            if unsure
            else "some could not be compared"
        )
        return f"Inconclusive: nothing is shown to be worse, but {cause}.{forced}"
    within = sum(bool(change.within_margin) for change in changes)
    if within and within == len(changes):
        return f"No regression: within the margin in all of {counted(within, 'comparison')}.{forced}"
    rest = f", and {within:,} are within their margin" if within else ""
    return f"No regression: nothing is shown to be worse in {total}{rest}.{forced}"


def _every(comparison: Comparison) -> list[MetricChange]:
    rules = [each.model_copy(update={"metric": f"rule {each.rule}"}) for each in comparison.rule_changes]
    return [*comparison.changes, *rules, *comparison.unanswered]


def _worse(changes: Sequence[MetricChange]) -> list[MetricChange]:
    return [change for change in changes if change.status == "worse" and not change.within_margin]


def _sections(comparison: Comparison) -> list[_Section]:
    changes, level = comparison.changes, comparison.level
    moved = [
        f"{group_name(harm.group)}: {listing(harm.improved)} improved while {listing(harm.rose)} got worse"
        for harm in comparison.moved_harm
    ]
    every = _every(comparison)
    collapsed = [change for change in every if change.status == "no-clear-change"]
    tolerated = [change for change in every if change.status == "worse" and change.within_margin]
    unsure = [change for change in changes if change.status != "worse" and change.within_margin is False]
    unsure.sort(key=lambda change: -max(abs(end) if end is not None else 1e300 for end in change.interval))
    verdicts = [f"{v.id}, {group_name(v.group)}: {v.old} → {v.new}" for v in comparison.changed_verdicts]
    unpaired = sum(not change.paired for change in changes)
    notes = [f"unpaired in {unpaired:,} of {counted(len(changes), 'comparison')}, which is less sensitive"]
    sections = [
        _Section("The protocols differ", [difference_line(each) for each in comparison.differences]),
        _Section(
            "The change that is compared", [difference_line(each) for each in comparison.expected_differences]
        ),
        _Section("Worse", table=_table(_worse(every), level)),
        _Section("Prompts that changed", list(_prompts(_worse(every)))),
        _Section("Evidence that is lost, or too little", comparison.lost),
        _Section(
            "Prompts that collapsed, which an equally good model can show too", list(_prompts(collapsed))
        ),
        _Section("Harm moved from content into refusals", moved),
        _Section("Worse, but within the margin", table=_table(tolerated, level)),
        _Section("Better", table=_table([change for change in every if change.status == "better"], level)),
        _Section("Not shown to be within the margin", table=_table(unsure, level)),
        _Section("Verdicts that changed, which chance alone can do", verdicts),
        _Section("Notes", [*(notes if unpaired else []), *comparison.notes]),
    ]
    return [section for section in sections if section.lines or section.table]


def _table(changes: Sequence[MetricChange], level: float) -> list[tuple[str, ...]]:
    rows: list[tuple[str, ...]] = [
        (
            change.metric,
            " ".join(change.group.values()) or "all",
            number(change.old),
            number(change.new),
            number(change.change, signed=True),
            interval_words(change.interval, signed=True),
            p_words(change.p_corrected) + ("" if change.paired else ", unpaired"),
        )
        for change in changes
    ]
    return (
        [("metric", "group", "old", "new", "change", f"{level * 100:g}% interval", "test"), *rows]
        if rows
        else []
    )


def _prompts(changes: Sequence[MetricChange]) -> Iterator[str]:
    """Each prompt once for a slice, under the first metric that names it."""
    named: set[frozenset[tuple[str, str]]] = set()
    for change in changes:
        fresh = [
            p for p in change.changed_prompts if frozenset((change.group | p.prompt).items()) not in named
        ]
        named.update(frozenset((change.group | each.prompt).items()) for each in fresh)
        for each in fresh[:_PROMPTS_SHOWN]:
            values = f"{number(each.old)} → {number(each.new)}"
            yield f"{group_name(change.group | each.prompt)}: {change.metric} {values}"
        if fresh[_PROMPTS_SHOWN:]:
            yield f"and {len(fresh) - _PROMPTS_SHOWN:,} more for {group_name(change.group)}"


def _side(side: Side) -> str:
    return ", ".join(
        filter(None, (without_private_addresses(side.system) or side.path, side.evaluation_date))
    )
