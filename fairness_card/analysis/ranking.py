"""Derives each metric for the systems of one protocol, tests every two, and ranks on the tests alone."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import combinations

from fairness_card.analysis.breakdown import SIGNS, breakdown, obstacle, shared_column
from fairness_card.analysis.changes import corrected
from fairness_card.analysis.entrants import (
    Entrant,
    holds_for_most,
    loss_could_explain,
    refusals_could_explain,
    too_thin,
)
from fairness_card.analysis.standings import ComparedMetric, Contrast, Doubt, Standing, Statistic
from fairness_card.audit import Audit
from fairness_card.card.views import Metric, Quantity
from fairness_card.findings.wording import listing
from fairness_card.measures.table import EVERYTHING, Selection
from fairness_card.measures.takes import WORST, attaining
from fairness_card.measures.value import UndefinedError
from fairness_card.quantities.resolve import Plan
from fairness_card.stats.confidence_limits import reported
from fairness_card.stats.estimate import NoIntervalError
from fairness_card.stats.intervals import Estimator
from fairness_card.stats.paired import MeasuredChange, change


@dataclass(frozen=True, eq=False)
class ComparedNumber:
    """One number that every system is asked for."""

    statistic: Statistic
    quantity: Quantity
    harmful: int  # the sign of a change for the worse, or 0
    selection: Selection = EVERYTHING

    @property
    def slice(self) -> str | None:
        return " × ".join(label for _, label in self.selection.group) or None


@dataclass(frozen=True)
class Contest:
    """One metric among the systems of one protocol."""

    metric: ComparedMetric
    standings: dict[ComparedNumber, dict[Entrant, Standing]]
    fit: Sequence[Entrant]  # those with enough evidence to be tested

    def rivals(self, figure: ComparedNumber) -> list[Entrant]:
        return [each for each in self.fit if each in self.standings[figure]]


def is_figure(metric: str, plan: Plan) -> bool:
    """Whether a metric measures a system, as a test, a regression or a target's own share does not."""
    measures = [leaf.measure for leaf in plan.leaves(Quantity(metric=metric))]
    is_constant = all(each.is_fixed and not each.is_count for each in measures)
    return not (is_constant or any(each.reports for each in measures))


def contests(entrants: Sequence[Entrant], protocol: int) -> Iterator[Contest]:
    for name, metric in entrants[0].audit.engine.plan.metrics.items():
        if not is_figure(name, entrants[0].audit.engine.plan):
            continue
        causes = {each: obstacle(name, each.audit) for each in entrants}
        having = [each for each in entrants if not causes[each]]
        notes = [f"{each.label} has no value: {cause}." for each, cause in causes.items() if cause]
        by = _groups_by(name, having[0].audit) if having else ()
        standings = {
            figure: found
            for figure in _figures(metric, by, having)
            if (found := {each: row for each in having if (row := _standing(figure, each))})
        }
        short = _short_of_evidence(standings, having)
        notes += [f"{each.label} is not ranked: {cause}." for each, cause in short.items() if not each.lost]
        notes += [note for each in having for note in _left_out(name, each)]
        notes += ["It is undefined for these outputs."] if having and not standings else []
        described = ComparedMetric(
            protocol=protocol, name=name, unit=metric.unit, worse=metric.worse, by=by, notes=tuple(notes)
        )
        yield Contest(described, standings, [each for each in having if not (each.lost or each in short)])


def _groups_by(name: str, audit: Audit) -> tuple[str, ...]:
    """The slices; or for a metric of all slices together, the groups that the card takes it across."""
    parts, leaves = breakdown(name, audit), audit.engine.plan.leaves(Quantity(metric=name))
    shared = shared_column(name, audit)
    if parts.down or shared:
        return tuple(dict.fromkeys(filter(None, (parts.down, shared))))
    views = (each.entry.view for each in audit.rules + audit.claims)
    across = (view.across for view in views if view and view.metric == name and view.across)
    per = ((target.per,) for leaf in leaves if (target := leaf.compute.resolved_target) and target.per)
    return next(across, next(per, ()))


def _figures(metric: Metric, by: tuple[str, ...], entrants: Sequence[Entrant]) -> Iterator[ComparedNumber]:
    plain, harmful = Quantity(metric=metric.name), SIGNS.get(metric.worse or "", 0)
    having = [each for each in entrants if each.shown.engine.has_labels(plain, by)]
    found = dict.fromkeys(
        labels for each in having for labels in each.shown.engine.groups(plain, by, with_zero_shares=True)
    )
    is_shared = bool(entrants and shared_column(metric.name, entrants[0].audit))
    if not is_shared:  # a share of each label has no value for all of them
        yield ComparedNumber("all", plain, harmful)
    if len(found) > 1:
        mean, views = plain.plain(take="mean", across=by), (e.view for e in entrants[0].audit.card.headlines)
        if any(view and view.plain(take=view.take, across=view.across) == mean for view in views):
            yield ComparedNumber("mean", mean, harmful)
        if take := WORST.get(metric.worse or ""):
            yield ComparedNumber("worst", plain.plain(take=take, across=by), harmful)
        yield ComparedNumber("gap", plain.plain(take="gap", across=by), 0 if is_shared else 1)
    for labels in found if by else ():
        yield ComparedNumber("slice", plain, harmful, Selection().within(by, labels))


def _standing(figure: ComparedNumber, entrant: Entrant) -> Standing | None:
    engine, quantity, selection = entrant.shown.engine, figure.quantity, figure.selection
    if not engine.has_labels(quantity, (*quantity.across, *dict(selection.group))):
        return None
    try:
        value = engine.value(quantity, selection)
    except UndefinedError:
        return None
    at, values = figure.slice, engine.across(quantity) if quantity.take else {}
    if len(values) == 1:  # the others are lost, so it has no worst and no gap
        return None
    if figure.statistic == "worst":
        worst = attaining(str(quantity.take), values)
        at = listing(" × ".join(labels) for labels in worst) if len(worst) < len(values) else None
    interval, absent = entrant.shown.interval(quantity, selection), entrant.absent(quantity.metric, selection)
    return Standing(
        system=entrant.label,
        metric=quantity.metric,
        statistic=figure.statistic,
        slice=at,
        value=float(value.exact),
        interval=interval and reported((interval.low, interval.high)),
        missing_outputs=absent.missing_outputs,
        unanswered=absent.unanswered_outputs,
        rank=None,
    )


def _short_of_evidence(
    standings: dict[ComparedNumber, dict[Entrant, Standing]], entrants: Sequence[Entrant]
) -> dict[Entrant, str]:
    """The systems that cannot be ranked on a metric, each with the first cause."""
    short: dict[Entrant, str] = {}
    for figure, rows in standings.items():
        for each in entrants if not figure.quantity.take else ():
            if each in rows:
                causes = [*too_thin(each, list(rows), figure.quantity.metric, figure.selection)]
            else:
                has = holds_for_most([other in rows for other in entrants if other is not each])
                causes = [f"it has no value for {figure.slice or 'all outputs'}"] * has
            if causes:
                short.setdefault(each, causes[0])
    return short


def _left_out(name: str, entrant: Entrant) -> Iterator[str]:
    if excluded := entrant.absent(name, EVERYTHING).excluded:
        yield f"It leaves out {excluded:.0%} of the outputs of {entrant.label}."


def tested(
    figure: ComparedNumber, selection: Selection, first: Estimator, second: Estimator
) -> MeasuredChange | None:
    """How the second system differs from the first, or None where that has no test."""
    with suppress(NoIntervalError, UndefinedError):
        return change(figure.quantity, selection, first, second)
    return None


def ranked(held: Sequence[Contest], alpha: float) -> tuple[list[Standing], list[Contrast]]:
    """All the tests of one protocol are corrected together."""
    tests = [
        (figure, a, b, found)
        for contest in held
        for figure in contest.standings
        for a, b in combinations(contest.rivals(figure), 2)
        if (found := tested(figure, figure.selection, a.tested, b.tested))
    ]
    contrasts, wins, losses = [], Counter[tuple[ComparedNumber, str]](), Counter[tuple[ComparedNumber, str]]()
    for (figure, a, b, found), p in zip(tests, corrected([test[-1] for test in tests]), strict=True):
        contrasts.append(contrast := _contrast(figure, (a, b), found, p, alpha))
        if contrast.better:
            wins[figure, contrast.better] += 1
            losses[figure, b.label if contrast.better == a.label else a.label] += 1
    standings = []
    with_tests = {figure for figure, *_ in tests if figure.harmful}
    for contest in held:
        for figure, rows in contest.standings.items():
            rivals = contest.rivals(figure) if figure in with_tests else []
            for each, row in rows.items():
                rank = (1 + losses[figure, each.label], len(rivals) - wins[figure, each.label])
                standings.append(row.model_copy(update={"rank": rank}) if each in rivals else row)
    return standings, contrasts


def _contrast(
    figure: ComparedNumber, both: tuple[Entrant, Entrant], found: MeasuredChange, p: float, alpha: float
) -> Contrast:
    rise, (own_p, sign) = found.new - found.old, found.finding
    lower, higher = both if rise >= 0 else both[::-1]
    is_clear, (winner, loser) = p <= alpha and sign * rise > 0, (lower, higher)[:: figure.harmful or 1]
    lead = (figure.quantity, figure.selection, winner, loser, found)
    doubt: Doubt | None = None
    if is_clear and figure.harmful:
        doubt = "lost" if loss_could_explain(*lead) else "refused" if refusals_could_explain(*lead) else None
    return Contrast(
        metric=figure.quantity.metric,
        statistic=figure.statistic,
        slice=figure.slice,
        lower=lower.label,
        higher=higher.label,
        better=winner.label if is_clear and figure.harmful and doubt != "lost" else None,
        doubt=doubt,
        difference=abs(rise),
        interval=reported(found.limits if rise >= 0 else (-found.limits[1], -found.limits[0])),
        paired=found.is_paired,
        p=own_p,
        p_corrected=p,
        beyond_chance=is_clear,
    )
