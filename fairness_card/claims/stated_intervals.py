"""Checks the interval that a claim states. Each of its two ends is a number like any other."""

from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from math import isfinite

from fairness_card.card.design import PROMPT_ID, Design
from fairness_card.card.model import Card, Entry
from fairness_card.card.stated import EXACT, IN_DOUBLES
from fairness_card.card.views import Claim, printed_within
from fairness_card.claims.interval_method import CLOSED_FORM, TEXTBOOK, IntervalMethod
from fairness_card.claims.mismatches import too_close_to_call
from fairness_card.claims.results import (
    ROUNDED_Z,
    SIMULATED,
    DerivedHeadline,
    PrintedNumbers,
    Result,
    Statements,
    may_be_partial,
    read_statements,
    status_of,
)
from fairness_card.evidence.load import Evidence
from fairness_card.evidence.needs import Extras
from fairness_card.findings import Pointer, Problem, shorten
from fairness_card.findings.wording import WRITE_FILLS_IT, clip, closest, listing, suggest
from fairness_card.measures.value import UndefinedError, Value, brief
from fairness_card.quantities.describe import group_words
from fairness_card.quantities.evaluate import Engine
from fairness_card.quantities.matching import matches, written_like
from fairness_card.quantities.resolve import Plan
from fairness_card.stats.clusters import SCENARIO, finest
from fairness_card.stats.estimate import NoIntervalError
from fairness_card.stats.intervals import Interval

_REWRITE = "blank `low` and `high`, and run `fairness-card derive --write`"

ENDS, MARGIN = ("low", "high"), "margin"
_SETTINGS = ("method", "level", "cluster", "draws")


def interval_parts(keys: Container[str]) -> list[str]:
    """The numbers of an interval with these keys: its two ends, or its margin, or all three."""
    return [key for key in (*ENDS, MARGIN) if key in keys] if MARGIN in keys else list(ENDS)


def with_interval_columns(extras: Extras, plan: Plan) -> Extras:
    """Adds the columns that stated intervals need: their clusters, and single scores for a bootstrap."""
    card, labels, scores = plan.card, set[str](), set[str]()
    for entry in (entry for entry in card.claims if "interval" in _keys(card, entry.at)):
        at = (*entry.at, "interval")
        labels.update([PROMPT_ID, SCENARIO, *(IntervalMethod.read(card, at).cluster or ())])
        is_blank = None in (card.known(*at, "low"), card.known(*at, "high"))
        if (is_blank or not card.is_first_format) and entry.view and plan.is_resolved(entry.view):
            scores.update(*(leaf.reads.numbers for leaf in plan.leaves(entry.view) if not leaf.is_proportion))
    return replace(extras, labels=extras.labels | labels, score_labels=extras.score_labels | scores)


@dataclass
class StatedInterval:
    derived: DerivedHeadline  # of the claim
    claim: Claim
    request: IntervalMethod
    ends: dict[str, DerivedHeadline] = field(default_factory=dict)  # named ID.low, ID.high and ID.margin
    problems: list[Problem] = field(default_factory=list)
    printed: dict[str, PrintedNumbers] = field(default_factory=dict)  # the ends that a document gives
    widths: dict[tuple[str, ...], float] = field(default_factory=dict)  # as derived, by group

    @property
    def at(self) -> Pointer:
        return (*self.derived.entry.at, "interval")

    def parts(self, card: Card) -> list[str]:
        return interval_parts(_keys(card, self.at))

    def statements(self, card: Card, part: str, groups: Sequence[tuple[str, ...]]) -> Statements:
        if part in self.printed:
            return Statements(self.printed[part].statements)
        return read_statements(card.get(*self.at, part), (*self.at, part), len(self.claim.per), groups)

    def wanted(self, card: Card) -> list[Result]:
        """The claim's results that it is for. Since format 1.1, a claims file may give it for only some."""
        every = self.derived.one_for_each_group
        if not may_be_partial(card):
            return every
        groups = [result.labels for result in every]
        parts = [part for part in self.parts(card) if card.known(*self.at, part) is not None]
        given = {s.labels for part in parts for s in self.statements(card, part, groups).given}
        given = given or {result.labels for result in self.derived.results} or {*groups}
        return [result for result in every if result.labels in given]

    def count(self, *statuses: str) -> int:
        return sum(result.status in statuses for _, result in self.results())

    def results(self) -> Iterator[tuple[str, Result]]:
        return ((end, result) for end, derived in self.ends.items() for result in derived.results)


def stated_intervals(
    claims: list[DerivedHeadline], design: Design, engine: Engine, evidence: Evidence
) -> list[StatedInterval]:
    card = engine.plan.card
    return [
        _checked(derived, claim, design, engine, evidence)
        for derived in claims
        if isinstance(claim := derived.entry.view, Claim) and "interval" in _keys(card, derived.entry.at)
    ]


def _keys(card: Card, at: Pointer) -> tuple[str, ...]:
    return tuple(item) if isinstance(item := card.get(*at), dict) else ()


def _checked(
    derived: DerivedHeadline, claim: Claim, design: Design, engine: Engine, evidence: Evidence
) -> StatedInterval:
    card, at = engine.plan.card, (*derived.entry.at, "interval")
    blank = StatedInterval(derived, claim, IntervalMethod.read(card, at))
    for part in () if card.is_first_format else blank.parts(card):
        if within := printed_within(card.get(*at, part), (*at, part)):
            from fairness_card.claims.printed import printed_numbers

            real = [r.labels for r in derived.one_for_each_group if r.group and not r.is_stray]
            groups = real if derived.is_derivable and real else None
            blank.printed[part] = printed_numbers(card, within, claim.per, groups, evidence.documents)
    stated = _as_requested(blank, blank.request, design, engine)
    may_be_ours = not card.is_first_format and blank.request.method in (None, "combined", "bootstrap")
    if may_be_ours and stated.count("mismatch", "asserted"):
        # `derive --write` writes the intervals of `analyze`, and in format 1.0 called some `bootstrap`.
        ours = _as_requested(
            blank, replace(blank.request, is_textbook=False, as_analyzed=True), design, engine
        )
        if all(result.status == "match" for _, result in ours.results()):
            return ours
    if stated.count("mismatch") and card.get(*at, "cluster") is None:
        # A card that does not speak of clusters most likely assumed none, which is no wrong number.
        other = _as_requested(blank, replace(blank.request, cluster=()), design, engine)
        if other.count("mismatch") < stated.count("mismatch"):
            message = f"the interval of {claim.id} takes outputs as independent, and does not say so"
            hint = f"add `cluster: none`; or {_REWRITE}"
            other.problems.append(Problem("interval-unclustered", at, message, hint, on_key=True))
            return other
    return stated


def _as_requested(
    blank: StatedInterval, request: IntervalMethod, design: Design, engine: Engine
) -> StatedInterval:
    """A method's own ends are no wrong number, though `analyze` widens them for what a sample missed."""
    widened = _judged(blank, request, design, engine)
    if request.is_textbook or not widened.count("mismatch"):
        return widened
    plain = _judged(blank, replace(request, allows_for_unseen=False), design, engine)
    if plain.count("mismatch") >= widened.count("mismatch"):
        return widened
    narrow = [group for group, width in plain.widths.items() if 2 * width < widened.widths.get(group, 0)]
    if narrow:
        name = blank.claim.id + group_words(zip(blank.claim.per, narrow[0], strict=True))
        message = f"the interval of {name} is less than half as wide as so few clusters call for"
        plain.problems.append(Problem("interval-too-narrow", blank.at, message, _REWRITE, on_key=True))
    return plain


def _judged(blank: StatedInterval, request: IntervalMethod, design: Design, engine: Engine) -> StatedInterval:
    stated, card = replace(blank, request=request, ends={}, problems=[]), engine.plan.card
    stated.problems += _setting_problems(stated, engine)
    is_usable = not any(p.is_error for p in stated.problems) and not any(
        card.has_error(*stated.at, key) for key in _SETTINGS
    )
    intervals: dict[tuple[str, ...], Interval | None] = {}  # None where it can only be asserted
    is_inferred = any(leaf.measure.reports for leaf in stated.derived.leaves)
    for result in stated.wanted(card) if is_usable else ():
        labels = result.labels
        is_checked = not is_inferred and request.may_be_checked(stated.derived.leaves)
        if stated.claim.asserted or (result.value and not is_checked):
            intervals[labels] = None
        elif result.value:
            try:
                found = request.interval(stated.claim, result.selection, engine, design)
                intervals[labels] = found if request.checks(found) else None
            except (NoIntervalError, UndefinedError) as error:
                intervals[labels] = None
                stated.problems.append(
                    _unchecked(stated, str(error), "name that method, or leave `method` out")
                )
    stated.widths = {labels: found.high - found.low for labels, found in intervals.items() if found}
    for end in stated.parts(card):
        stated.ends[end] = _end(stated, end, intervals, engine)
    is_silent = not (card.is_first_format or stated.claim.asserted or stated.problems)
    if is_silent and is_inferred:
        hint = "claim its ends apart, with `report: low` and `report: high`"
        stated.problems.append(_unchecked(stated, "it is of a test or a regression", hint))
    elif is_silent and stated.count("asserted"):
        cause = (
            f"{clip(request.method)} is no method that can be checked"
            if request.method
            else "it names no method"
        )
        stated.problems.append(
            _unchecked(stated, cause, f"the methods are {listing((*CLOSED_FORM, *TEXTBOOK))}")
        )
    impossible = shorten(list(_impossible(stated)))
    is_one_cause = request.is_textbook and any(problem.is_error for problem in impossible)
    stated.problems += ([] if is_one_cause else shorten(list(_mismatches(stated)))) + impossible
    return stated


def _unchecked(stated: StatedInterval, cause: str, hint: str) -> Problem:
    message = f"the interval of {stated.claim.id} is not checked: {cause}"
    return Problem("interval-unchecked", (*stated.at, "method"), message, hint)


def _setting_problems(stated: StatedInterval, engine: Engine) -> Iterator[Problem]:
    request, name, leaves = stated.request, stated.claim.id, stated.derived.leaves
    if request.level is None:
        message = f"the interval of {name} has a level that is not at least 0.5 and below 1"
        yield Problem("interval-invalid", (*stated.at, "level"), message, "write 0.95 or 95%")
    if request.method in CLOSED_FORM and leaves and not any(leaf.is_proportion for leaf in leaves):
        message = f"{request.method} is a method for counted rates, and {name} is no such rate"
        hint = "name the method that was used, such as bootstrap"
        yield Problem("interval-invalid", (*stated.at, "method"), message, hint)
    elif (
        request.method not in CLOSED_FORM
        and not request.is_textbook
        and (meant := closest(request.method or "", CLOSED_FORM))
    ):
        yield _unchecked(stated, f"there is no closed form named {request.method}", f"did you mean {meant}?")
    tables = finest(engine).tables
    for table in {leaf.table: tables[leaf.table] for leaf in leaves if leaf.table in tables}.values():
        for column in request.cluster or ():
            if column not in {*table.cells.labels, *table.unreadable}:
                message = f"{table.file} has no column {clip(column)}"
                hint = suggest(column, ("none", *table.columns), "choices")
                yield Problem("column-unknown", (*stated.at, "cluster"), message, hint)


def _end(
    stated: StatedInterval, end: str, intervals: dict[tuple[str, ...], Interval | None], engine: Engine
) -> DerivedHeadline:
    claim, card, at = stated.claim, engine.plan.card, (*stated.at, end)
    ends = DerivedHeadline(
        Entry(f"{claim.id}.{end}", stated.derived.entry.at, claim),
        leaves=stated.derived.leaves,
        steps=stated.derived.steps,
        dropped=stated.derived.dropped,
        printed=stated.printed.get(end),
    )
    notation = replace(
        stated.derived.every_result[0].notation, precision=EXACT if card.is_first_format else IN_DOUBLES
    )
    real = (o for o in stated.derived.every_result if not o.is_stray and len(o.group) == len(claim.per))
    groups = {result.labels: result for result in real}
    statements = stated.statements(card, end, list(groups))
    misshapen = statements.misshapen + [s for s in statements.given if isinstance(s.written, dict)]
    for statement in (s for s in misshapen if not card.has_error(*s.at)):
        shape = f"a map with a number for each {' and '.join(claim.per)}" if claim.per else "one number"
        message = f"the {end_words(end)} of {claim.id} must be {shape}"
        stated.problems.append(Problem("result-shape", statement.at, message, "give it the shape of `value`"))
    for statement in statements.given:
        own, group = groups.get(statement.labels), dict(zip(claim.per, statement.labels, strict=True))
        result = Result(group, statement.at, statement.written, notation=notation)
        result.place = ends.printed.places[statement.at] if ends.printed else None
        result.status = "asserted" if intervals.get(statement.labels, ...) is None else "unverifiable"
        if (
            own
            and own.value
            and (found := intervals.get(statement.labels))
            and (value := part_of(found, end))
        ):
            rounding = (own.confirmable or own.value) - Value.of(own.value.exact)
            result.value, result.lacking = value if end == MARGIN else value + rounding, own.lacking
            result.notes = [SIMULATED] if found.room and found.method == "bootstrap" else []
            result.notes += [ROUNDED_Z] if found.method == "normal" and not rounding.has_slack else []
            result.status = status_of(result.number_agrees(stated.derived.is_rate))
        ends.results.append(result)
    if ends.printed and not ends.printed.is_whole:
        ends.results.append(Result({}, at, status="unverifiable"))
    elif not misshapen and card.known(*at) is not None:
        stated.problems += _group_problems(stated, end, ends.results, list(intervals), list(groups))
    return ends


def part_of(interval: Interval, part: str) -> Value | None:
    """An end or the margin, with the room that the method leaves; None where it is infinite."""
    if part == MARGIN:
        low, high = (part_of(interval, end) for end in ENDS)
        return (high - low) * Value.of(Fraction(1, 2)) if low and high else None
    if not isfinite(end := getattr(interval, part)):
        return None
    return Value(*map(Fraction, (end, *(interval.room[ENDS.index(part)] if interval.room else (end, end)))))


def end_words(part: str) -> str:
    return part if part == MARGIN else f"{part} end"


def _group_problems(
    stated: StatedInterval,
    end: str,
    results: list[Result],
    needed: list[tuple[str, ...]],
    known: list[tuple[str, ...]],
) -> list[Problem]:
    name, per = f"the {end_words(end)} of {stated.claim.id}", " and ".join(stated.claim.per)
    given = {result.labels: result.at for result in results}
    left_out = [" ".join(labels) for labels in needed if labels not in given]
    strays = {
        " ".join(labels): at
        for labels, at in given.items()
        if labels not in known and (needed or stated.derived.unstated)
    }
    problems = [
        Problem(
            "group-unknown",
            at,
            f"{name} gives {clip(stray)}, which is no {per} in its selection",
            suggest(stray, left_out or map(" ".join, known), "groups"),
            on_key=True,
        )
        for stray, at in strays.items()
    ]
    if len(left_out) > len(strays):
        message = f"{name} leaves out {per} {listing(left_out)}"
        problems.append(
            Problem("group-missing", (*stated.at, end), message, f"state every group; {WRITE_FILLS_IT}")
        )
    return shorten(problems)


def _mismatches(stated: StatedInterval) -> Iterator[Problem]:
    request = stated.request
    how = "prompts, if any" if request.cluster is None else " and ".join(request.cluster) or "none"
    for end, result in stated.results():
        name = f"the {end_words(end)} of {stated.claim.id}{group_words(result.group.items())}"
        if result.status == "unverifiable" and result.value and result.bounds:
            yield too_close_to_call(name, result, result.value, result.bounds)
        elif result.status == "mismatch" and result.value:
            exact, number = result.value.exact, result.number
            given = written_like(exact, number, stated.derived.is_rate) if number else brief(exact)
            hint = f"check the method, the level and the cluster, or write {given}"
            if stated.claim.take in ("max", "min", "gap"):
                hint += "; the interval allows for every group that was compared"
            yield Problem(
                "interval-mismatch",
                result.at,
                f"{name} is {result.verb} as {result.stated}; the table gives {given}",
                hint,
                f"method: {request.method or 'the default'}; level: {request.level:g}; clusters: {how}",
            )


def _impossible(stated: StatedInterval) -> Iterator[Problem]:
    """Even an interval that cannot be derived runs upwards, and holds its value."""
    doubted = ("asserted", "mismatch") if stated.request.is_textbook else ("asserted",)

    ends = [
        {o.labels: o for o in stated.ends[end].results if o.status in doubted} if end in stated.ends else {}
        for end in ENDS
    ]
    for own in stated.derived.one_for_each_group:
        results = [end.get(own.labels) for end in ends]
        low, high = (result.number if result else None for result in results)
        name, number = stated.claim.id + group_words(own.group.items()), own.number
        value = own.confirmable or (number and Value.of(number.value))
        if results[0] and low and high and low.value > high.value:
            message = f"the interval of {name} runs from {low.text} down to {high.text}"
            yield Problem("interval-invalid", results[0].at, message, "swap `low` and `high`")
            continue
        for end, result, limit, side in zip(ENDS, results, (low, high), (1, -1), strict=True):
            if not (result and limit and value) or matches(limit, value, False):
                continue
            if (beyond := side * (limit.value - value.exact)) > 0:
                message = (
                    f"{name} is {brief(value.exact)}, outside its interval, whose {end} end is {limit.text}"
                )
                # Resampling is biased for an extreme or a divergence, so such an interval can just miss it.
                is_biased = stated.claim.take not in (None, "mean") or not all(
                    leaf.is_additive for leaf in stated.derived.leaves
                )
                is_near = is_biased and low and high and beyond < (high.value - low.value) / 2
                rule = (
                    "interval-unchecked"
                    if is_near and "boot" in (stated.request.method or "")
                    else "interval-invalid"
                )
                yield Problem(rule, result.at, message, "give the interval of this number, in the same unit")
