"""Words the findings about stated numbers and verdicts."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

from fairness_card.card.model import Card
from fairness_card.card.stated import BOUND_KEYS, Bounds, parse_bounds
from fairness_card.card.views import Claim, Compute, DecisionRule, Quantity
from fairness_card.claims.likely_mistakes import as_percent, likely_mistake, variant_that_matches
from fairness_card.claims.results import UNDEFINED, DerivedHeadline, Result, result_key
from fairness_card.findings import LIKE_PROBLEMS_SHOWN, Problem, shorten
from fairness_card.findings.wording import WRITE_FILLS_IT, clip, closest, counted, listing, suggest
from fairness_card.measures.table import Selected
from fairness_card.measures.value import RELEASE_MORE, IllPosedError, TooRoundedError, Value, brief
from fairness_card.quantities.describe import filter_words, group_words
from fairness_card.quantities.evaluate import EmptySelectionError, Engine
from fairness_card.quantities.matching import VERDICTS, hold_for, written_like

_GROUPS_SHOWN = 6
_PRINTED_SHOWN = 50  # each has a line of its own to annotate, and `--write` corrects none


def result_problems(derived: DerivedHeadline, engine: Engine) -> list[Problem]:
    headline = derived.entry.view
    if headline is None:
        return []
    problems = [*derived.problems, *_shapes(derived, headline, engine), *_groups(derived, headline, engine)]
    wrong = [result for result in derived.results if result.status == "mismatch"]
    most = _PRINTED_SHOWN if derived.printed else LIKE_PROBLEMS_SHOWN
    shown = [_mismatch(result, derived, headline, engine) for result in islice(wrong, most)]
    undecided = [problem for result in derived.results for problem in _undecided(result, derived, headline)]
    return problems + shorten(shown, len(wrong), most) + shorten(list(dict.fromkeys(undecided)))


def _name(derived: DerivedHeadline, result: Result) -> str:
    return derived.entry.name + group_words(result.group.items())


def _shapes(derived: DerivedHeadline, headline: Claim | DecisionRule, engine: Engine) -> Iterator[Problem]:
    card, at = engine.plan.card, derived.entry.at
    for statement in derived.misshapen:
        if not card.has_error(*statement.at):
            column = headline.per[len(statement.labels)]
            message = (
                f"{derived.entry.name} is per {column}, so this must be a map with an entry for each {column}"
            )
            yield Problem(
                "result-shape", statement.at, message, f"give each {column}, or take it out of `per`"
            )
    for result in derived.results:
        is_bounds = isinstance(headline, Claim) and result.bounds
        if isinstance(result.written, dict) and not is_bounds and not card.has_error(*result.at):
            meant = [
                match
                for key in result.written
                if key not in BOUND_KEYS and (match := closest(key, BOUND_KEYS))
            ]
            hint = f"name the column of these groups in `per`; the bounds are {listing(BOUND_KEYS)}"
            message = f"{_name(derived, result)} takes one {result_key(derived.entry)}, and this is a map"
            yield Problem("result-shape", result.at, message, f"did you mean {meant[0]}?" if meant else hint)
        elif _is_unreadable(result, headline, card):
            # The schema lets a key that starts with x- hold anything, and here it is a group's label.
            message = f"{_name(derived, result)} cannot be {clip(str(result.written))}"
            yield Problem("result-shape", result.at, message, f"remove it, and {WRITE_FILLS_IT}")
    if isinstance(headline, Claim) and headline.at is not None and headline.take not in ("max", "min"):
        message = f"`at` names the group with the max or min, and {derived.entry.name} takes neither"
        yield Problem(
            "result-shape", (*at, "at"), message, "remove it, or select the group with `where`", on_key=True
        )


def _is_unreadable(result: Result, headline: Claim | DecisionRule, card: Card) -> bool:
    written = result.written
    if written is None or card.has_error(*result.at) or not any(str(s).startswith("x-") for s in result.at):
        return False
    if isinstance(headline, DecisionRule):
        return written not in VERDICTS and not (written == UNDEFINED and result.notation.as_printed)
    return not (written == UNDEFINED or result.number or result.bounds)


def _groups(derived: DerivedHeadline, headline: Claim | DecisionRule, engine: Engine) -> list[Problem]:
    at = (*derived.entry.at, result_key(derived.entry))
    real = [" ".join(result.group.values()) for result in derived.every_result if not result.is_stray]
    left_out = {
        " ".join(result.group.values()): result
        for result in derived.results
        if result.group and result.written is None and not engine.plan.card.has_error(*result.at)
        if not isinstance(result.undefined, IllPosedError)  # nothing could be stated for it
    }
    strays = [(o.at, " ".join(o.group.values())) for o in derived.results if o.is_stray]
    problems = []
    for pointer, name in [*strays, *((s.at, " ".join(s.labels)) for s in derived.stray_at)][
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
        problems.append(Problem("group-unknown", pointer, message, hint, on_key=True))
    problems = shorten(problems, len(strays) + len(derived.stray_at))
    is_typed = engine.plan.card.known(*at) is not None
    if left_out and (is_typed or derived.printed) and not derived.misshapen:
        at = derived.printed.at if derived.printed and not is_typed else at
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


def _mismatch(
    result: Result, derived: DerivedHeadline, headline: Claim | DecisionRule, engine: Engine
) -> Problem:
    name, value = _name(derived, result), result.value or Value.of(0)
    source = source_words(headline, result, derived, engine)
    if isinstance(headline, DecisionRule):
        how, bounds = "is" if result.verdict == "flagged" else "is not", parse_bounds(headline.flag_if)
        message = (
            f"{name} is stated as {result.written}; the table gives {brief(value.exact, bounds or ())}, "
            f"which {how} {str(bounds).replace('_', ' ')}"
        )
        return Problem("verdict-mismatch", result.at, message, f"write {result.verdict}", source)
    attained = listing([" × ".join(labels) for labels in result.attained_by])
    if result.wrong_at is not None and result.is_right_but_for_at:
        message = f"{name} has its {headline.take} at {attained}, not at the group stated"
        hint = (
            f"give a label for each of {listing(headline.across)}"
            if headline.across[1:]
            else "name that group"
        )
        return Problem("at-mismatch", result.wrong_at.at, message, hint, source)
    stated = result.number
    given = brief(value.exact, result.bounds or ())
    # The digits of a number on another scale, such as percent, would round too much away.
    rate = derived.is_rate
    like = (stated and rate and as_percent(stated, result, rate)) or stated
    if like and (like.shift or like.has_exponent or not 0 < abs(value.exact) * 10 < abs(like.value)):
        given = written_like(value.exact, like, rate)
    mistake = variant_that_matches(result, derived, headline, engine)
    if stated and not mistake:
        mistake = likely_mistake(stated, result, derived, headline, engine)
    message = f"{name} is {result.verb} as {result.stated}; the table gives {given}"
    message += f", and at {attained}" if result.wrong_at else ""
    cure = "correct the document to" if result.place else "write"
    return Problem(
        "claim-mismatch",
        result.at,
        message,
        mistake or f"check the claim and the table, or {cure} {given}",
        source,
    )


def _undecided(result: Result, derived: DerivedHeadline, headline: Claim | DecisionRule) -> Iterator[Problem]:
    name = _name(derived, result)
    if isinstance(result.undefined, EmptySelectionError):
        selection = result.undefined.selection
        wanted = f" where {filter_words(selection.filters)}" if selection.filters else ""
        at = (*derived.entry.at, "where") if headline.where else derived.entry.at
        unlabelled = result.undefined.unlabelled
        none = (f"none with a {listing(unlabelled)}" if unlabelled else "none") + group_words(selection.group)
        message = f"{derived.entry.name} selects no rows: there is {none}{wanted}"
        yield Problem("selection-empty", at, message, result.undefined.hint)
    elif isinstance(result.undefined, TooRoundedError):
        message = f"{name} may have no value: {result.undefined}"
        yield Problem("too-close-to-call", result.at, message, result.undefined.hint)
    elif isinstance(result.undefined, IllPosedError):
        at = derived.entry.at
        yield Problem(
            "measure-misused", at, f"in {derived.entry.name}, {result.undefined}", result.undefined.hint
        )
    elif result.undefined is not None and result.status == "unverifiable":
        hint = (
            "write `undefined`, or"
            if isinstance(headline, Claim) or result.notation.as_printed
            else "no verdict follows;"
        )
        message = f"{name} has no value: {result.undefined}"
        yield Problem("value-undefined", result.at, message, f"{hint} leave the group out with `where`")
    elif (value := result.value) and result.status == "unverifiable" and value.has_slack:
        bounds = parse_bounds(headline.flag_if) if isinstance(headline, DecisionRule) else result.bounds
        low, high = brief(value.low), brief(value.high)
        if result.is_vague and (stated := result.number):
            given = written_like(value.exact, stated, False)
            message = (
                f"{name} is stated as {stated.text}; the table gives {given}, and a match within its "
                f"rounding, from {low} to {high}, would confirm nothing"
            )
            hint = f"write {given}; or release more digits, which may give the number stated"
            yield Problem("too-close-to-call", result.at, message, hint)
        elif bounds and hold_for(bounds, value) is None:
            yield too_close_to_call(name, result, value, bounds)


def too_close_to_call(name: str, result: Result, value: Value, bounds: Bounds) -> Problem:
    message = f"{name} lies between {brief(value.low)} and {brief(value.high)}, so may or may not be {bounds}"
    hint = "state its value, or use more draws" if result.is_simulated else RELEASE_MORE
    return Problem("too-close-to-call", result.at, message, hint)


def source_words(quantity: Quantity, result: Result, derived: DerivedHeadline, engine: Engine) -> str:
    """Says what a result was derived from, as in "from cells.csv: 0 of 200 outputs in each of 4 slices"."""
    leaf = derived.leaves[0]
    table = engine.tables[leaf.table]
    names = dict.fromkeys([*(each.table for each in derived.leaves), *result.finer])
    source = f"from {listing(engine.tables[name].entry.path or engine.tables[name].file for name in names)}"
    if (
        result.finer
        or len(derived.leaves) > 1
        or not isinstance(engine.plan.metric_of(quantity).compute, Compute)
    ):
        return source
    selection = replace(result.selection, filters=leaf.filters)

    def amount(rows: Selected, value: Value) -> str:
        if leaf.counts_events:
            column = leaf.compute.column
            return f"{brief(rows.sum(column).exact)} of {counted(rows.outputs(column), 'output')}"
        return brief(value.exact)

    if quantity.take is None:
        rows = table.rows(selection)
        size = amount(rows, Value.of(0)) if leaf.counts_events else counted(rows.outputs(), "output")
        return f"{source}: {size}"
    values = engine.across(quantity, result.selection)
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
