"""Derives each claim and rule, and decides whether what the card states holds."""

import re
from collections.abc import Iterator, Mapping, Sequence
from fractions import Fraction
from typing import Any

import numpy as np

from fairness_card.card.labels import Spellings
from fairness_card.card.model import Card, Claim, DecisionRule, Entry, HeadlineEntry
from fairness_card.card.scalars import parse_stated
from fairness_card.claims.references import is_spoiled, too_many_shares, ungrouped_share, unmet
from fairness_card.claims.results import UNDEFINED, Derived, Outcome, Status, read_statements, result_key
from fairness_card.evidence.load import Evidence
from fairness_card.evidence.shortfall import Shortfall
from fairness_card.findings import Pointer, Problem, shorten
from fairness_card.findings.wording import listing
from fairness_card.measures.table import Table
from fairness_card.measures.value import UndefinedError, Value
from fairness_card.quantities.describe import group_words
from fairness_card.quantities.evaluate import EmptySelectionError, Engine, Labels, band_of, notes_on
from fairness_card.quantities.matching import brief, matches, parse_bounds, written_like
from fairness_card.quantities.resolve import Leaf, Plan, grouping, is_rate
from fairness_card.quantities.takes import attaining

NARROW = Fraction(1, 20)  # more than a difference of two gaps in rates with two decimals can span

# A reason that names a table which the card does not have is about other outputs than the card's.
_OF_ANOTHER_TABLE = re.compile(
    r"\bwhose\b[^.]{0,40}\b(?:tables?|outputs|data)\b[^.]{0,20}"
    r"\b(?:lost|withheld|not (?:released|kept|published))\b",
    re.IGNORECASE,
)


def derive_headline(entry: HeadlineEntry, engine: Engine, shortfalls: Mapping[str, Shortfall]) -> Derived:
    derived, headline = Derived(entry), entry.view
    at = (*entry.at, result_key(entry))
    if headline is None:
        derived.outcomes = [Outcome({}, at, engine.plan.card.get(*at), "unverifiable")]
        return derived
    asserted = isinstance(headline, Claim) and headline.asserted is not None
    if not asserted and engine.plan.is_resolved(headline):
        _resolve(derived, headline, engine, shortfalls)
    _list_outcomes(derived, headline, engine, at)
    one_digit = derived.is_derivable and reads_one_digit(derived.leaves, engine)
    for outcome in derived.outcomes:
        if derived.is_derivable:
            _derive(outcome, headline, derived.leaves, engine, shortfalls)
            outcome.is_vague = one_digit and outcome.value is not None and outcome.value.has_slack
        if outcome.written is not None:
            outcome.status = "asserted" if asserted else _status(outcome, headline, engine.plan)
    if isinstance(headline, Claim) and derived.is_derivable and headline.take in ("max", "min"):
        _judge_at(derived, headline, engine)
    return derived


def _resolve(
    derived: Derived, headline: Claim | DecisionRule, engine: Engine, shortfalls: Mapping[str, Shortfall]
) -> None:
    at = derived.entry.at
    derived.leaves = engine.plan.leaves(headline, at, grouping(headline.per, (*at, "per")))
    readable = True
    for leaf in derived.leaves:
        table = engine.tables.get(leaf.table)
        derived.problems += ungrouped_share(leaf, at)
        derived.problems += [] if table is None else unmet(leaf, table, shortfalls[leaf.table])
        derived.problems += [] if table is None else too_many_shares(leaf, table, at)
        readable = readable and table is not None and not is_spoiled(leaf, table)
    derived.is_derivable = readable and not any(problem.is_error for problem in derived.problems)


def _list_outcomes(derived: Derived, headline: Claim | DecisionRule, engine: Engine, at: Pointer) -> None:
    per = headline.per
    required: list[Labels] = [] if per else [()]
    allowed = required
    if per and derived.is_derivable:
        required = engine.groups(headline, per)
        allowed = engine.groups(headline, per, with_zero_shares=True)
    statements = read_statements(engine.plan.card.get(*at), at, len(per), allowed)
    derived.misshapen = statements.misshapen
    known = set(allowed)
    for statement in statements.given:
        outcome = Outcome(dict(zip(per, statement.labels, strict=True)), statement.at, statement.written)
        outcome.is_stray = derived.is_derivable and statement.labels not in known
        derived.outcomes.append(outcome)
    given = {statement.labels for statement in statements.given}
    left_out = [labels for labels in required if labels not in given]
    derived.outcomes += [Outcome(dict(zip(per, labels, strict=True)), (*at, *labels)) for labels in left_out]
    if not derived.outcomes or (per and derived.is_derivable and not required):
        derived.outcomes = [Outcome({}, at, status="unverifiable" if statements.given else None)]


def _derive(
    outcome: Outcome,
    headline: Claim | DecisionRule,
    leaves: list[Leaf],
    engine: Engine,
    shortfalls: Mapping[str, Shortfall],
) -> None:
    selection, excused = outcome.selection, True
    for leaf in leaves:
        lacking = shortfalls[leaf.table].touching(leaf, selection.group)
        outcome.lacking |= lacking
        excused = excused and (shortfalls[leaf.table].excused or not lacking)
        excused = excused and not shortfalls[leaf.table].is_crowded(leaf, selection.group)
    if not excused:
        outcome.is_stray = False  # the shortfall is the cause, and has its own finding
    elif len(outcome.group) < len(headline.per):
        outcome.undefined = EmptySelectionError(selection.where(headline.where))
    elif not outcome.is_stray:
        try:
            outcome.value = engine.value(headline, selection)
        except UndefinedError as error:
            outcome.undefined = error
        else:
            outcome.band = band_of(headline, outcome.value, engine)
            outcome.notes = notes_on(headline, selection, engine)
    bounds = parse_bounds(headline.flag_if) if isinstance(headline, DecisionRule) else None
    if bounds and outcome.value and (flagged := bounds.hold_for(outcome.value)) is not None:
        outcome.verdict = "flagged" if flagged else "not-flagged"


def _status(outcome: Outcome, headline: Claim | DecisionRule, plan: Plan) -> Status:
    agrees: bool | None = None
    if isinstance(headline, DecisionRule):
        if outcome.verdict and outcome.written in ("flagged", "not-flagged"):
            agrees = outcome.written == outcome.verdict
    elif outcome.value is None:
        agrees = True if outcome.is_undefined and outcome.written == UNDEFINED else None
    elif outcome.written == UNDEFINED:
        agrees = False
    elif bounds := parse_bounds(outcome.written):
        agrees = bounds.hold_for(outcome.value)
    elif stated := parse_stated(outcome.written):
        agrees = matches(stated, outcome.value, rate := is_rate(headline, plan))
        if agrees and not matches(stated, outcome.confirmable or outcome.value, rate):
            agrees = None
    return "unverifiable" if agrees is None else "match" if agrees else "mismatch"


def _judge_at(derived: Derived, claim: Claim, engine: Engine) -> None:
    outcomes = {tuple(outcome.group.values()): outcome for outcome in derived.outcomes}
    statements = read_statements(claim.at, (*derived.entry.at, "at"), len(claim.per), list(outcomes))
    derived.misshapen += statements.misshapen
    for statement in statements.given:
        outcome = outcomes.get(statement.labels)
        if outcome is None:
            derived.stray_at.append(statement)
        elif outcome.value and claim.take and not engine.plan.card.is_faulty(*statement.at):
            values = engine.across(claim, outcome.selection)
            if outcome.is_vague:
                values = {labels: Value.of(value.exact) for labels, value in values.items()}
            outcome.attained_by = attaining(claim.take, values)
            if _named_group(statement.written, list(values)) not in outcome.attained_by:
                outcome.wrong_at, outcome.is_right_but_for_at = statement, outcome.status == "match"
                outcome.status = "mismatch" if outcome.is_right_but_for_at else outcome.status


def _named_group(written: Any, groups: list[Labels]) -> tuple[str | None, ...]:
    named = written if isinstance(written, list) else [written]
    if len(named) != len(groups[0]) or not all(isinstance(label, str) for label in named):
        return ()
    return tuple(Spellings(group[level] for group in groups).find(label) for level, label in enumerate(named))


def reads_one_digit(leaves: Sequence[Leaf], engine: Engine) -> bool:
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


def check_in_finer_tables(derived: Derived, engine: Engine, evidence: Evidence) -> list[Problem]:
    """Also marks each result with the outputs that only the finer table shows to be missing."""
    finest = _finest_tables(derived, evidence) if derived.is_derivable else {}
    if not finest:
        return []
    tables = {
        **engine.tables,
        **{name: engine.tables[finer].with_optional() for name, finer in finest.items()},
    }
    shortfalls = evidence.shortfalls | {name: evidence.shortfalls[finer] for name, finer in finest.items()}
    again = derive_headline(derived.entry, Engine(engine.plan, tables), shortfalls)
    in_finer = {outcome.at: outcome for outcome in again.outcomes}
    problems = []
    for outcome in derived.outcomes:
        other = in_finer.get(outcome.at)
        if other is None or other.value is None or outcome.value is None:
            continue
        outcome.lacking |= other.lacking
        if outcome.value.has_slack:  # the finer table knows what the summary rounded away
            vars(outcome).update(vars(other), lacking=outcome.lacking, finer=tuple(finest.values()))
        elif (outcome.status, other.status) == ("match", "mismatch"):
            name = derived.entry.name + group_words(outcome.group.items())
            message = (
                f"{name} is {brief(outcome.value.exact)} in the summary {listing(finest)}; "
                f"{listing(finest.values())} gives {brief(other.value.exact)}"
            )
            hint = f"state what {listing(finest.values())} gives, and let the metric read that table"
            problems.append(Problem("rollup-mismatch", outcome.at, message, hint))
    return shorten(problems)


def _finest_tables(derived: Derived, evidence: Evidence) -> dict[str, str]:
    """For each summary under a result: the finest table below it that has the columns needed."""
    finest = {}
    for name in dict.fromkeys(leaf.table for leaf in derived.leaves):
        needed = {column for leaf in derived.leaves if leaf.table == name for column in leaf.columns}
        for finer in evidence.finer.get(name, ()):
            if finer in evidence.tables and evidence.tables[finer].with_optional().has_columns(needed):
                finest[name] = finer
    return finest


def asserted_columns(card: Card, plan: Plan) -> list[str]:
    """The label columns that asserted claims select or group by."""
    claims = [entry.view for entry in card.claims if entry.view and entry.view.asserted]
    return [
        column
        for claim in filter(plan.is_resolved, claims)
        for leaf in plan.leaves(claim, per=grouping(claim.per, ()))
        for column in leaf.label_columns
    ]


def asserted_problems(
    derived: Derived, engine: Engine, shortfalls: Mapping[str, Shortfall]
) -> Iterator[Problem]:
    """Also notes, beside each number that its table contradicts, what the table gives."""
    claim = derived.entry.view
    if not isinstance(claim, Claim) or claim.asserted is None:
        return
    entry = Entry(derived.entry.name, derived.entry.at, claim.model_copy(update={"asserted": None}))
    checked, stated = derive_headline(entry, engine, shortfalls), {o.at: o for o in derived.outcomes}
    tables = listing(dict.fromkeys(leaf.table for leaf in checked.leaves))
    for outcome in checked.outcomes:
        if outcome.value is None or outcome.status not in ("mismatch", "unverifiable"):
            continue
        number, exact = parse_stated(outcome.written), outcome.value.exact
        given = written_like(exact, number, is_rate(claim, engine.plan)) if number else brief(exact)
        given += f", at {' × '.join(outcome.attained_by[0])}" if outcome.wrong_at else ""
        if _OF_ANOTHER_TABLE.search(claim.asserted):
            stated[outcome.at].notes.append(f"the table {tables} gives {given} for its own outputs")
            continue
        name = claim.id + group_words(outcome.group.items())
        message = f"{name} is asserted to be {outcome.stated}; the table {tables} gives {given}"
        hint = f"write {given} and remove `asserted`; if it is of other outputs, see `fairness-card explain`"
        yield Problem("asserted-contradicted", outcome.at, message, hint)
