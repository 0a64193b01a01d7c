"""Words the findings about stated numbers and verdicts, with the likely mistake behind a wrong one."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

from fairness_card.card.model import Card, Claim, Compute, DecisionRule, Quantity
from fairness_card.card.scalars import Stated, parse_stated
from fairness_card.claims.references import is_spoiled, too_many_shares, ungrouped_share, unmet
from fairness_card.claims.results import UNDEFINED, Derived, Outcome, result_key
from fairness_card.findings import Problem, shorten
from fairness_card.findings.problems import LIKE_PROBLEMS_SHOWN
from fairness_card.findings.wording import WRITE_FILLS_IT, clip, closest, counted, listing, suggest
from fairness_card.measures.table import Rows, Selection
from fairness_card.measures.value import IllPosedError, TooRoundedError, UndefinedError, Value
from fairness_card.quantities.describe import filter_words, group_words
from fairness_card.quantities.evaluate import EmptySelectionError, Engine
from fairness_card.quantities.matching import BOUND_KEYS, brief, matches, parse_bounds, written_like
from fairness_card.quantities.resolve import grouping, is_rate

_GROUPS_TRIED = 1000
_GROUPS_SHOWN = 6
Candidate = tuple[str, Value | None]


def result_problems(derived: Derived, engine: Engine) -> list[Problem]:
    headline = derived.entry.view
    if headline is None:
        return []
    problems = [*derived.problems, *_shapes(derived, headline, engine), *_groups(derived, headline, engine)]
    wrong = [outcome for outcome in derived.outcomes if outcome.status == "mismatch"]
    shown = [_mismatch(outcome, derived, headline, engine) for outcome in islice(wrong, LIKE_PROBLEMS_SHOWN)]
    undecided = [
        problem for outcome in derived.outcomes for problem in _undecided(outcome, derived, headline)
    ]
    return problems + shorten(shown, len(wrong)) + shorten(list(dict.fromkeys(undecided)))


def _name(derived: Derived, outcome: Outcome) -> str:
    return derived.entry.name + group_words(outcome.group.items())


def _shapes(derived: Derived, headline: Claim | DecisionRule, engine: Engine) -> Iterator[Problem]:
    card, at = engine.plan.card, derived.entry.at
    for statement in derived.misshapen:
        if not card.is_faulty(*statement.at):
            column = headline.per[len(statement.labels)]
            message = (
                f"{derived.entry.name} is per {column}, so this must be a map with an entry for each {column}"
            )
            yield Problem(
                "result-shape", statement.at, message, f"give each {column}, or take it out of `per`"
            )
    for outcome in derived.outcomes:
        is_bounds = isinstance(headline, Claim) and parse_bounds(outcome.written)
        if isinstance(outcome.written, dict) and not is_bounds and not card.is_faulty(*outcome.at):
            meant = [
                match
                for key in outcome.written
                if key not in BOUND_KEYS and (match := closest(key, BOUND_KEYS))
            ]
            hint = f"name the column of these groups in `per`; the bounds are {listing(BOUND_KEYS)}"
            message = f"{_name(derived, outcome)} takes one {result_key(derived.entry)}, and this is a map"
            yield Problem("result-shape", outcome.at, message, f"did you mean {meant[0]}?" if meant else hint)
        elif _is_unreadable(outcome, headline, card):
            # The schema lets a key that starts with x- hold anything, and here it is a group's label.
            message = f"{_name(derived, outcome)} cannot be {clip(str(outcome.written))}"
            yield Problem("result-shape", outcome.at, message, f"remove it, and {WRITE_FILLS_IT}")
    if isinstance(headline, Claim) and headline.at is not None and headline.take not in ("max", "min"):
        message = f"`at` names the group with the max or min, and {derived.entry.name} takes neither"
        yield Problem(
            "result-shape", (*at, "at"), message, "remove it, or select the group with `where`", on_key=True
        )


def _is_unreadable(outcome: Outcome, headline: Claim | DecisionRule, card: Card) -> bool:
    written = outcome.written
    if written is None or card.is_faulty(*outcome.at) or not any(str(s).startswith("x-") for s in outcome.at):
        return False
    if isinstance(headline, DecisionRule):
        return written not in ("flagged", "not-flagged")
    return not (written == UNDEFINED or parse_stated(written) or parse_bounds(written))


def _groups(derived: Derived, headline: Claim | DecisionRule, engine: Engine) -> list[Problem]:
    at = (*derived.entry.at, result_key(derived.entry))
    real = [" ".join(outcome.group.values()) for outcome in derived.outcomes if not outcome.is_stray]
    left_out = {
        " ".join(outcome.group.values()): outcome
        for outcome in derived.outcomes
        if outcome.group and outcome.written is None and not engine.plan.card.is_faulty(*outcome.at)
        if not isinstance(outcome.undefined, IllPosedError)  # nothing could be stated for it
    }
    strays = [(o.at, " ".join(o.group.values())) for o in derived.outcomes if o.is_stray]
    problems = []
    for place, name in [*strays, *((s.at, " ".join(s.labels)) for s in derived.stray_at)][
        : LIKE_PROBLEMS_SHOWN + 1
    ]:
        meant = closest(name, left_out) or (
            next(iter(left_out)) if len(left_out) == len(strays) == 1 else None
        )
        left_out.pop(meant or "", None)
        message = (
            f"{derived.entry.name} gives {name}, which is no {' and '.join(headline.per)} in its selection"
        )
        hint = f"did you mean {meant}?" if meant else suggest(name, real, "groups")
        problems.append(Problem("group-unknown", place, message, hint, on_key=True))
    problems = shorten(problems, len(strays) + len(derived.stray_at))
    if left_out and engine.plan.card.known(*at) is not None and not derived.misshapen:
        message = f"{derived.entry.name} leaves out {' and '.join(headline.per)} {listing(left_out)}"
        first = next(iter(left_out.values()))
        detail = (
            f"the table gives {first.verdict or brief(first.value.exact)} for {next(iter(left_out))}"
            if first.value
            else None
        )
        problems.append(
            Problem("group-missing", at, message, f"every group must be stated; {WRITE_FILLS_IT}", detail)
        )
    return problems


def _mismatch(outcome: Outcome, derived: Derived, headline: Claim | DecisionRule, engine: Engine) -> Problem:
    name, value = _name(derived, outcome), outcome.value or Value.of(0)
    source = source_words(headline, outcome, derived, engine)
    if isinstance(headline, DecisionRule):
        how, bounds = "is" if outcome.verdict == "flagged" else "is not", parse_bounds(headline.flag_if)
        message = (
            f"{name} is stated as {outcome.written}; the table gives {brief(value.exact, bounds)}, "
            f"which {how} {str(bounds).replace('_', ' ')}"
        )
        return Problem("verdict-mismatch", outcome.at, message, f"write {outcome.verdict}", source)
    attained = listing([" × ".join(labels) for labels in outcome.attained_by])
    if outcome.wrong_at is not None and outcome.is_right_but_for_at:
        message = f"{name} has its {headline.take} at {attained}, not at the group stated"
        hint = (
            f"give a label for each of {listing(headline.across)}"
            if headline.across[1:]
            else "name that group"
        )
        return Problem("at-mismatch", outcome.wrong_at.at, message, hint, source)
    stated = parse_stated(outcome.written)
    given = brief(value.exact, parse_bounds(outcome.written))
    # The digits of a number on another scale, such as percent, would round too much away.
    rate = is_rate(headline, engine.plan)
    like = (stated and rate and as_percent(stated, outcome, rate)) or stated
    if like and (like.suffix or not 0 < abs(value.exact) * 10 < abs(like.value)):
        given = written_like(value.exact, like, rate)
    slip = stated and likely_slip(stated, outcome, derived, headline, engine)
    message = f"{name} is stated as {outcome.stated}; the table gives {given}"
    message += f", and at {attained}" if outcome.wrong_at else ""
    return Problem(
        "claim-mismatch",
        outcome.at,
        message,
        slip or f"check the claim and the table, or write {given}",
        source,
    )


def _undecided(outcome: Outcome, derived: Derived, headline: Claim | DecisionRule) -> Iterator[Problem]:
    name = _name(derived, outcome)
    if isinstance(outcome.undefined, EmptySelectionError):
        selection = outcome.undefined.selection
        wanted = f" where {filter_words(selection.filters)}" if selection.filters else ""
        at = (*derived.entry.at, "where") if headline.where else derived.entry.at
        unlabelled = outcome.undefined.unlabelled
        none = (f"none with a {listing(unlabelled)}" if unlabelled else "none") + group_words(selection.group)
        message = f"{derived.entry.name} selects no rows: there is {none}{wanted}"
        yield Problem("selection-empty", at, message, outcome.undefined.hint)
    elif isinstance(outcome.undefined, TooRoundedError):
        message = f"{name} may have no value: {outcome.undefined}"
        yield Problem("too-close-to-call", outcome.at, message, outcome.undefined.hint)
    elif isinstance(outcome.undefined, IllPosedError):
        at = derived.entry.at
        yield Problem(
            "measure-misused", at, f"in {derived.entry.name}, {outcome.undefined}", outcome.undefined.hint
        )
    elif outcome.undefined is not None and outcome.status == "unverifiable":
        hint = "write `undefined`, or" if isinstance(headline, Claim) else "no verdict follows;"
        message = f"{name} has no value: {outcome.undefined}"
        yield Problem("value-undefined", outcome.at, message, f"{hint} leave the group out with `where`")
    elif (value := outcome.value) and outcome.status == "unverifiable" and value.has_slack:
        bounds = parse_bounds(headline.flag_if if isinstance(headline, DecisionRule) else outcome.written)
        low, high = brief(value.low), brief(value.high)
        if outcome.is_vague and (stated := parse_stated(outcome.written)):
            given = written_like(value.exact, stated, False)
            message = (
                f"{name} is stated as {stated.text}; the table gives {given}, and a match within its "
                f"rounding, from {low} to {high}, would confirm nothing"
            )
            hint = f"write {given}; or release more digits, which may give the number stated"
            yield Problem("too-close-to-call", outcome.at, message, hint)
        elif bounds and bounds.hold_for(value) is None:
            message = f"{name} lies between {low} and {high}, so may or may not be {bounds}"
            yield Problem("too-close-to-call", outcome.at, message, "release counts, or more decimals")


def likely_slip(
    stated: Stated, outcome: Outcome, derived: Derived, claim: Claim, engine: Engine
) -> str | None:
    percent = as_percent(stated, outcome, rate := is_rate(claim, engine.plan))
    if percent and outcome.value and matches(percent, outcome.value, rate):
        return f"{stated.text} is the value in percent; write {percent.text}"
    for words, value in () if outcome.finer else _candidates(stated, outcome, derived, claim, engine):
        if value is not None and matches(stated, value, rate):
            return words
    return None


def as_percent(stated: Stated, outcome: Outcome, rate: bool) -> Stated | None:
    """The stated number with the percent sign that it lacks, if it then matches or is no rate without."""
    percent = None if stated.suffix else parse_stated(f"{stated.text.strip()}%")
    if percent is None or outcome.value is None or not outcome.value.exact:
        return None
    return (
        percent if matches(percent, outcome.value, rate) or (rate and 1 < abs(stated.value) <= 100) else None
    )


def _candidates(
    stated: Stated, outcome: Outcome, derived: Derived, claim: Claim, engine: Engine
) -> Iterator[Candidate]:
    def changed(**changes: object) -> Value | None:
        return _try(claim.model_copy(update=changes), outcome.selection, engine)

    gives = f"gives {stated.text}"
    for name, metric in engine.plan.metrics.items():
        if name != claim.metric and metric.unit == engine.plan.metrics[claim.metric].unit:
            yield f"{name} {gives} here", changed(metric=name)
    for other in islice(derived.outcomes, _GROUPS_TRIED):
        yield f"{stated.text} is the value{group_words(other.group.items())}", other.value
    if claim.take is not None:
        yield (
            f"the pooled value, over every {' and '.join(claim.across)}, {gives}",
            changed(take=None, across=()),
        )
    if claim.take is not None and not claim.operands():
        for labels, value in islice(engine.across(claim, outcome.selection).items(), _GROUPS_TRIED):
            yield f"{stated.text} is the value{group_words(zip(claim.across, labels, strict=True))}", value
    table = engine.tables[derived.leaves[0].table]
    groupings = (
        [table.entry.keys, *((column,) for column in table.cells.labels)] if claim.take is None else []
    )
    for across in filter(None, groupings):
        words = f"the unweighted mean over {' × '.join(across)} {gives}; groups count by their size"
        yield words, changed(take="mean", across=across)
    yield from _other_scales(stated, outcome.value or Value.of(0))


def _other_scales(stated: Stated, value: Value) -> Iterator[Candidate]:
    if stated.suffix:
        words = f"the table is in these units already; drop the {stated.suffix.strip()}"
        yield words, value.over(Value.of(100), "")
    yield "the sign is the other way round", value * Value.of(-1)


def _try(quantity: Claim, selection: Selection, engine: Engine) -> Value | None:
    """None for a guess that these tables cannot answer."""
    for leaf in engine.plan.leaves(quantity, per=grouping(quantity.per, ())):
        table = engine.tables.get(leaf.table)
        if table is None or is_spoiled(leaf, table) or unmet(leaf, table):
            return None
        if ungrouped_share(leaf, ()) or too_many_shares(leaf, table, ()):
            return None
    try:
        return engine.value(quantity, selection)
    except UndefinedError:
        return None


def source_words(quantity: Quantity, outcome: Outcome, derived: Derived, engine: Engine) -> str:
    """Such as "from cells.csv: 0 of 200 outputs in each of 4 slices"."""
    leaf = derived.leaves[0]
    table = engine.tables[leaf.table]
    names = dict.fromkeys([*(each.table for each in derived.leaves), *outcome.finer])
    source = f"from {listing(engine.tables[name].entry.path or engine.tables[name].file for name in names)}"
    if (
        outcome.finer
        or len(derived.leaves) > 1
        or not isinstance(engine.plan.metrics[quantity.metric].compute, Compute)
    ):
        return source
    selection = replace(outcome.selection, filters=leaf.filters)

    def amount(rows: Rows, value: Value) -> str:
        if leaf.counts_events:
            column = leaf.compute.column
            return f"{brief(rows.sum(column).exact)} of {counted(rows.outputs(column), 'output')}"
        return brief(value.exact)

    if quantity.take is None:
        rows = table.rows(selection)
        size = amount(rows, Value.of(0)) if leaf.counts_events else counted(rows.outputs(), "output")
        return f"{source}: {size}"
    values = engine.across(quantity, outcome.selection)
    ranked = sorted(values, key=lambda labels: values[labels].exact, reverse=quantity.take != "min")
    shown = ranked if len(ranked) <= _GROUPS_SHOWN else [ranked[0], ranked[-1]]
    amounts = {
        " × ".join(g): amount(table.rows(selection.within(quantity.across, g)), values[g]) for g in shown
    }
    groups = counted(len(ranked), quantity.across[0] if quantity.across == ("slice",) else "group")
    if len(set(amounts.values())) == 1 and len(shown) == len(ranked) > 1:
        return f"{source}: {next(iter(amounts.values()))} in each of {groups}"
    listed = ", ".join(f"{text} for {name}" for name, text in amounts.items())
    return f"{source}: {listed}" + ("" if shown is ranked else f", at the two ends of {groups}")
