"""Derives each claim and rule from the evidence. `_judge` alone decides a result's verdict and status."""

import operator
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import reduce
from itertools import zip_longest
from typing import Any

import numpy as np

from fairness_card.card.labels import Spellings
from fairness_card.card.model import Card, Entry, HeadlineEntry
from fairness_card.card.stated import EXACT, IN_DOUBLES, Notation, parse_bounds
from fairness_card.card.views import Claim, DecisionRule, TableEntry
from fairness_card.claims.references import (
    idle_picks,
    is_unreadable,
    too_many_shares,
    ungrouped_share,
    unmet,
    unpicked_report,
)
from fairness_card.claims.results import (
    SIMULATED,
    UNDEFINED,
    DerivedHeadline,
    PrintedNumbers,
    Result,
    may_be_partial,
    read_statements,
    result_key,
    status_of,
)
from fairness_card.evidence.load import Evidence
from fairness_card.evidence.needs import rested_on
from fairness_card.evidence.shortfall import Shortfall
from fairness_card.evidence.step_checks import dropped_rows, step_lines
from fairness_card.findings import Problem, shorten
from fairness_card.findings.wording import listing
from fairness_card.measures.table import Group, Selection, Table
from fairness_card.measures.takes import attaining
from fairness_card.measures.value import IllPosedError, UndefinedError, Value, brief
from fairness_card.quantities.adjust import adjusted
from fairness_card.quantities.describe import group_words
from fairness_card.quantities.evaluate import EmptySelectionError, Engine, band_of, notes_on
from fairness_card.quantities.matching import NARROW, VERDICTS, hold_for, verdict_of, written_like
from fairness_card.quantities.resolve import Plan
from fairness_card.quantities.tree import Formula, Leaf, Node, Operation

# A reason that names a table which the card does not have is about other outputs than the card's.
_OF_ANOTHER_TABLE = re.compile(
    r"\bwhose\b[^.]{0,40}\b(?:tables?|outputs|data)\b[^.]{0,20}"
    r"\b(?:lost|withheld|not (?:released|kept|published))\b",
    re.IGNORECASE,
)


def check_headline(entry: HeadlineEntry, engine: Engine, evidence: Evidence) -> DerivedHeadline:
    """A claim or a decision rule, with each result that it states or should state."""
    derived = _derived(entry, engine, evidence)
    if derived.is_derivable and evidence.holds:
        _check_in_finer_tables(derived, engine, evidence)
    tables = list(dict.fromkeys(leaf.table for leaf in derived.leaves))
    derived.steps = step_lines(tables, evidence.readings, engine.plan.tables)
    derived.dropped = dropped_rows(tables, evidence.readings, engine.plan.tables)
    derived.asserted_problems = shorten(list(_contradicted_assertions(derived, engine, evidence)))
    return derived


def _derived(entry: HeadlineEntry, engine: Engine, evidence: Evidence) -> DerivedHeadline:
    headline, at, shortfalls = entry.view, (*entry.at, result_key(entry)), evidence.shortfalls
    if headline is None:
        return DerivedHeadline(entry, [Result({}, at, engine.plan.card.get(*at), "unverifiable")])
    tree = engine.plan.tree(headline, entry.at)
    derived = DerivedHeadline(entry, tree=tree)
    if not _is_asserted(headline) and engine.plan.is_resolved(headline):
        _resolve(derived, headline, engine, shortfalls)
    _list_results(derived, headline, engine, evidence)
    if derived.is_derivable:
        _derive_results(derived, headline, tree, engine, shortfalls)
    if derived.printed:
        _take_printed(derived, derived.printed, headline)
    notation = _notation(headline, derived, engine)
    for result in derived.results:
        result.notation = notation
        _judge(result, headline, tree.is_rate)
    _set_aside_unstated(derived, engine.plan.card)
    return derived


def _derive_results(
    derived: DerivedHeadline,
    headline: Claim | DecisionRule,
    tree: Node,
    engine: Engine,
    shortfalls: Mapping[str, Shortfall],
) -> None:
    one_digit = _reads_one_digit(derived.leaves, engine)
    is_simulated = any(leaf.compute.test == "permutation" for leaf in derived.leaves)
    for result in derived.results:
        if _has_evidence(result, derived.leaves, shortfalls):
            _evaluate(result, headline, tree, engine)
        has_slack = result.value is not None and result.value.has_slack
        result.is_vague = one_digit and has_slack
        result.notes += [SIMULATED] if is_simulated and has_slack else []
    if headline.adjust:
        _adjust(derived.results, headline.adjust)
    if isinstance(headline, Claim) and headline.take in ("max", "min"):
        _find_extremes(derived, headline, engine)


def _notation(headline: Claim | DecisionRule, derived: DerivedHeadline, engine: Engine) -> Notation:
    if engine.plan.card.is_first_format:
        return Notation()
    errors = [EXACT, *(leaf.measure.precision for leaf in derived.leaves)]
    tables = [
        engine.plan.tables.entries.get(name) or TableEntry()
        for name in rested_on(derived.leaves, engine.plan)
    ]
    calculates = any(step.calculate or step.aggregate for table in tables for step in table.steps)
    if calculates or any(term.is_formula for term in engine.plan.tree(headline).terms(nested=True)):
        errors.append(IN_DOUBLES)
    return Notation(True, isinstance(headline, Claim) and headline.scale == "percent", max(errors))


def _adjust(results: Sequence[Result], method: str) -> None:
    """Each corrected p rests on every group's, so a group that could not be derived leaves none."""
    tested = [result for result in results if not (result.is_stray or result.is_undefined)]
    values = [result.value for result in tested if result.value]
    lacking = reduce(operator.or_, (result.lacking for result in tested), Counter[str]())
    try:
        corrected = adjusted(values, method) if len(values) == len(tested) else []
    except IllPosedError as error:
        corrected, tested[0].undefined = [], error
    for result, value in zip_longest(tested, corrected):
        result.value, result.lacking = value, lacking


def _set_aside_unstated(derived: DerivedHeadline, card: Card) -> None:
    at = derived.entry.at
    is_stated = bool(derived.printed or card.known(*at, "interval") is not None) or any(
        each.written is not None for each in derived.results
    )
    if not may_be_partial(card) or not is_stated or derived.misshapen:
        return
    results, derived.results = derived.results, []
    for result in results:
        above = card.get(*result.at[:-1])
        is_written = result.written is not None or (isinstance(above, dict) and result.at[-1] in above)
        # A group that cannot be derived stops the correction of all the others, so it is never passed over.
        matters = isinstance(result.undefined, IllPosedError) and (
            card.get(*at, "adjust") or not result.group
        )
        (derived.results if is_written or matters else derived.unstated).append(result)


def _is_asserted(headline: Claim | DecisionRule) -> bool:
    return isinstance(headline, Claim) and headline.asserted is not None


def _resolve(
    derived: DerivedHeadline,
    headline: Claim | DecisionRule,
    engine: Engine,
    shortfalls: Mapping[str, Shortfall],
) -> None:
    at = derived.entry.at
    derived.leaves = engine.plan.leaves(headline, at, headline.per)
    readable = True
    for leaf in derived.leaves:
        table = engine.tables.get(leaf.table)
        derived.problems += ungrouped_share(leaf, at) + unpicked_report(leaf, at)
        derived.problems += [] if table is None else unmet(leaf, table, shortfalls[leaf.table])
        derived.problems += [] if table is None else too_many_shares(leaf, table, at)
        readable = readable and table is not None and not is_unreadable(leaf, table)
    derived.problems += idle_picks(engine.plan.tree(headline, at))
    derived.is_derivable = readable and not any(problem.is_error for problem in derived.problems)


def _list_results(
    derived: DerivedHeadline, headline: Claim | DecisionRule, engine: Engine, evidence: Evidence
) -> None:
    """One result for each group that is stated, printed or required."""
    per, card, at = headline.per, engine.plan.card, (*derived.entry.at, result_key(derived.entry))
    required: list[Group] = [] if per else [()]
    allowed = required
    if per and derived.is_derivable:
        required = engine.groups(headline, per)
        allowed = engine.groups(headline, per, with_zero_shares=True)
    statements = read_statements(card.get(*at), at, len(per), allowed)
    derived.misshapen = statements.misshapen
    known = set(allowed)
    for statement in statements.given:
        result = Result(dict(zip(per, statement.labels, strict=True)), statement.at, statement.written)
        result.is_stray = derived.is_derivable and statement.labels not in known
        derived.results.append(result)
    given, printed = {statement.labels for statement in statements.given}, []
    if isinstance(headline, Claim) and not card.is_first_format and card.get(*at[:-1], "printed") is not None:
        from fairness_card.claims.printed import printed_numbers

        groups = allowed if derived.is_derivable and allowed else None
        derived.printed = printed_numbers(card, (*at[:-1], "printed"), per, groups, evidence.documents)
        printed = [statement.labels for statement in derived.printed.statements if statement.labels in known]
    left_out = [labels for labels in dict.fromkeys(required + printed) if labels not in given]
    derived.results += [Result(dict(zip(per, labels, strict=True)), (*at, *labels)) for labels in left_out]
    if not derived.results or (per and derived.is_derivable and not required):
        derived.results = [Result({}, at, status="unverifiable" if statements.given else None)]


def _take_printed(derived: DerivedHeadline, printed: PrintedNumbers, claim: Claim | DecisionRule) -> None:
    """Each printed number is a result of its own, beside any that the card states for the same group."""
    by_group = {result.labels: result for result in derived.results}
    copies = []
    for statement in printed.statements:
        group = dict(zip(claim.per, statement.labels, strict=True))
        own = by_group.get(statement.labels) or Result(group, (), is_stray=derived.is_derivable)
        changes = {"at": statement.at, "written": statement.written, "place": printed.places[statement.at]}
        copies.append(replace(own, **changes, notes=[*own.notes], warnings=[], lacking=own.lacking.copy()))
    covered = {statement.labels for statement in printed.statements}
    others = [r for labels, r in by_group.items() if r.written is not None or labels not in covered]
    if not printed.is_whole or not derived.is_derivable:
        derived.unstated = [result for result in others if result.written is None and result.value]
        others = [r for r in others if r.written is not None or isinstance(r.undefined, IllPosedError)]
    if not printed.is_whole:  # so that what could not be read never counts as checked
        is_asserted = _is_asserted(claim) and printed.located and not printed.problems
        copies.append(Result({}, printed.at, status="asserted" if is_asserted else "unverifiable"))
    derived.results = (
        [r for r in others if r.written is not None] + copies + [r for r in others if r.written is None]
    )


def _has_evidence(result: Result, leaves: list[Leaf], shortfalls: Mapping[str, Shortfall]) -> bool:
    """Notes the outputs that a result lacks, and says whether the card's `incomplete` excuses them."""
    group, excused = result.selection.group, True
    for leaf in leaves:
        shortfall = shortfalls[leaf.table]
        lacking = shortfall.touching(leaf, group)
        result.lacking |= lacking
        excused = excused and (shortfall.excused or not lacking) and not shortfall.is_crowded(leaf, group)
    if not excused:
        result.is_stray = False  # the shortfall is the cause, and has its own finding
    return excused


def _evaluate(result: Result, headline: Claim | DecisionRule, tree: Node, engine: Engine) -> None:
    selection = result.selection
    if len(result.group) < len(headline.per):
        result.undefined = EmptySelectionError(selection.where(headline.where))
    elif not result.is_stray:
        try:
            result.value = engine.value(tree, selection)
        except UndefinedError as error:
            result.undefined = error
        else:
            result.band, result.notes = band_of(tree, result.value), notes_on(tree, selection, engine)
            causes = _negative_ratios(tree, selection, engine, divisors=isinstance(headline, DecisionRule))
            result.negative_ratio = next(causes, None)


def _negative_ratios(node: Node, selection: Selection, engine: Engine, *, divisors: bool) -> Iterator[str]:
    """A ratio measures parity only for values above zero: −9 over −1 is 9. A formula says what it means."""
    if isinstance(node, Operation):
        yield from _negative_ratios(node.left, selection, engine, divisors=divisors)
        if divisors and node.operator.is_ratio and (divisor := engine.value(node.right, selection).exact) < 0:
            yield f"divides by {node.right.first.name}, which is {brief(divisor)}"
        yield from _negative_ratios(node.right, selection, engine, divisors=divisors)
        return
    if node.take == "ratio" and (lowest := min(v.exact for v in engine.across(node, selection).values())) < 0:
        yield f"takes a ratio of {node.name}, which is as low as {brief(lowest)}"
    if not isinstance(node.body, Leaf | Formula):
        for labels in engine.groups(node, node.across, selection):
            within = selection.narrowed(node.filters).within(node.across, labels)
            yield from _negative_ratios(node.body, within, engine, divisors=divisors)


def _judge(result: Result, headline: Claim | DecisionRule, is_rate: bool) -> None:
    """Sets a rule's verdict, and the status of what the card states."""
    agrees: bool | None = None
    if isinstance(headline, Claim):
        agrees = result.number_agrees(is_rate)
        result.is_right_but_for_at = bool(agrees and result.wrong_at)
        agrees = False if result.is_right_but_for_at else agrees
    elif result.value and not result.negative_ratio and (bounds := parse_bounds(headline.flag_if)):
        result.verdict = verdict_of(hold_for(bounds, result.value))
        if result.verdict and result.written in VERDICTS:
            agrees = result.written == result.verdict
    if isinstance(headline, DecisionRule) and result.written == UNDEFINED and result.notation.as_printed:
        agrees = False if result.verdict else result.is_undefined or None
    if result.written is not None:
        result.status = "asserted" if _is_asserted(headline) else status_of(agrees)


def _find_extremes(derived: DerivedHeadline, claim: Claim, engine: Engine) -> None:
    """Finds the groups that have each max or min, and whether the claim's `at` names one of them."""
    results = {result.labels: result for result in derived.results}
    statements = read_statements(claim.at, (*derived.entry.at, "at"), len(claim.per), list(results))
    derived.misshapen += statements.misshapen
    for statement in statements.given:
        result = results.get(statement.labels)
        if result is None:
            derived.stray_at.append(statement)
        elif result.value and claim.take and not engine.plan.card.has_error(*statement.at):
            values = engine.across(claim, result.selection)
            if result.is_vague:
                values = {labels: Value.of(value.exact) for labels, value in values.items()}
            result.attained_by = attaining(claim.take, values)
            if _named_group(statement.written, list(values)) not in result.attained_by:
                result.wrong_at = statement


def _named_group(written: Any, groups: list[Group]) -> tuple[str | None, ...]:
    named = written if isinstance(written, list) else [written]
    if len(named) != len(groups[0]) or not all(isinstance(label, str) for label in named):
        return ()
    return tuple(Spellings(group[level] for group in groups).find(label) for level, label in enumerate(named))


def _reads_one_digit(leaves: Sequence[Leaf], engine: Engine) -> bool:
    """Whether a rounded column has one significant digit left: in whole numbers, or for samples in tenths."""
    return any(
        _has_one_digit(engine.tables[leaf.table], name) for leaf in leaves for name in leaf.reads.numbers
    )


def _has_one_digit(table: Table, column: str) -> bool:
    sums = table.cells.sums[column]
    cells = np.flatnonzero(sums.present)
    if sums.least is None or sums.most is None or not len(cells):
        return False
    present = sums.present[cells].astype(object) * sums.denominator
    unit = ((sums.most - sums.least)[cells] / present).max()
    # The roundings of many samples do not all go one way, so their range overstates the doubt.
    is_coarse = unit > (NARROW if table.entry.rows == "samples" else 0.5)
    return bool(is_coarse and (abs(sums.totals[cells]) / present).max() <= 10.5 * unit)


def _check_in_finer_tables(derived: DerivedHeadline, engine: Engine, evidence: Evidence) -> None:
    """A result that is read from a summary must hold in the finer table too, which rounds nothing away."""
    if not (finest := _finest_tables(derived, evidence)):
        return
    tables = {
        **engine.tables,
        **{name: engine.tables[finer].with_optional() for name, finer in finest.items()},
    }
    shortfalls = evidence.shortfalls | {name: evidence.shortfalls[finer] for name, finer in finest.items()}
    again = _derived(derived.entry, Engine(engine.plan, tables), replace(evidence, shortfalls=shortfalls))
    in_finer = {result.at: result for result in again.results}
    problems = []
    for index, result in enumerate(derived.results):
        other = in_finer.get(result.at)
        if other is None or other.value is None or result.value is None:
            continue
        result.lacking |= other.lacking
        if result.value.has_slack:  # the finer table knows what the summary rounded away
            derived.results[index] = replace(other, lacking=result.lacking, finer=tuple(finest.values()))
        elif (result.status, other.status) == ("match", "mismatch"):
            name = derived.entry.name + group_words(result.group.items())
            message = (
                f"{name} is {brief(result.value.exact)} in the summary {listing(finest)}; "
                f"{listing(finest.values())} gives {brief(other.value.exact)}"
            )
            hint = f"state what {listing(finest.values())} gives, and let the metric read that table"
            problems.append(Problem("rollup-mismatch", result.at, message, hint))
    derived.summary_problems = shorten(problems)


def _finest_tables(derived: DerivedHeadline, evidence: Evidence) -> dict[str, str]:
    """For each summary under a result: the finest table below it that has the columns needed."""
    finest = {}
    for name in dict.fromkeys(leaf.table for leaf in derived.leaves):
        needed = {column for leaf in derived.leaves if leaf.table == name for column in leaf.columns}
        for finer in evidence.finer.get(name, ()):
            if finer in evidence.tables and evidence.tables[finer].with_optional().has_columns(needed):
                finest[name] = finer
    return finest


def asserted_columns(plan: Plan) -> list[str]:
    """The label columns that asserted claims select or group by."""
    claims = [entry.view for entry in plan.card.claims if entry.view and entry.view.asserted]
    return [
        column
        for claim in filter(plan.is_resolved, claims)
        for leaf in plan.leaves(claim, per=claim.per)
        for column in leaf.label_columns
    ]


def _contradicted_assertions(
    derived: DerivedHeadline, engine: Engine, evidence: Evidence
) -> Iterator[Problem]:
    """An asserted number is not checked, but what its table gives is never kept from the reader."""
    claim = derived.entry.view
    if not isinstance(claim, Claim) or claim.asserted is None:
        return
    entry = Entry(derived.entry.name, derived.entry.at, claim.model_copy(update={"asserted": None}))
    checked, stated = _derived(entry, engine, evidence), {o.at: o for o in derived.results}
    tables = listing(dict.fromkeys(leaf.table for leaf in checked.leaves))
    for result in checked.results:
        if result.value is None or result.status not in ("mismatch", "unverifiable"):
            continue
        number, exact = result.number, result.value.exact
        given = written_like(exact, number, derived.is_rate) if number else brief(exact)
        given += f", at {' × '.join(result.attained_by[0])}" if result.wrong_at else ""
        if _OF_ANOTHER_TABLE.search(claim.asserted):
            stated.get(result.at, derived.results[0]).notes.append(
                f"the table {tables} gives {given} for its own outputs"
            )
            continue
        name = claim.id + group_words(result.group.items())
        message = f"{name} is asserted to be {result.stated}; the table {tables} gives {given}"
        hint = f"write {given} and remove `asserted`; if it is of other outputs, see `fairness-card explain`"
        yield Problem("asserted-contradicted", result.at, message, hint)
