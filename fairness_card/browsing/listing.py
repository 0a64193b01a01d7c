"""`outputs`: from what the user asks for to the outputs that answer it."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from fairness_card.analysis.estimators import error_lines
from fairness_card.analysis.lost_outputs import UNANSWERED
from fairness_card.analysis.protocol_differences import differences
from fairness_card.analysis.report_models import differing_parts, number
from fairness_card.audit import AnyCard, AnyPath, Audit, Frames, open_card
from fairness_card.browsing.behind import NoOutputsError, OutputFinder, Ranking
from fairness_card.browsing.by_output import audit_by_output
from fairness_card.browsing.pairs import PairedRows, SideName, UnpairedError, side_by_side, sides_of
from fairness_card.browsing.records import Output, OutputList, OutputPair, PairSide
from fairness_card.card.views import Quantity
from fairness_card.claims.results import DerivedHeadline
from fairness_card.evidence.shortfall import lacking_words
from fairness_card.findings import CannotRunError
from fairness_card.findings.wording import clip, counted, listing, suggest
from fairness_card.measures.table import Filter, Selection
from fairness_card.quantities.describe import filter_words, group_words, headline_sentence, metric_words
from fairness_card.question import Where, conditions
from fairness_card.signals.outcomes import OUTCOME

RunRow = tuple[int, int]  # an index into the rankings, and a row of that one's samples


@dataclass(frozen=True)
class Asked:
    """Whose outputs are wanted. With no name, all of the card's."""

    kind: str = "metric"  # or claim, or rule
    name: str | None = None
    filters: tuple[Filter, ...] = ()

    @staticmethod
    def of(names: Mapping[str, str | None], where: Where | None) -> "Asked":
        given = [(kind, name) for kind, name in names.items() if name is not None]
        if given[1:]:
            raise CannotRunError(f"--{given[0][0]} and --{given[1][0]} each name a number; give one of them")
        kind, name = given[0] if given else ("metric", None)
        return Asked(kind, name, Selection().where(conditions(where or {})).filters)


@dataclass(frozen=True)
class Listing:
    """The outputs that were asked for, in order. Records are made only of those that are then shown."""

    asked: Asked
    rankings: Sequence[Ranking]  # the card's is the last
    headline: DerivedHeadline | None
    pairs: list[PairedRows] | None = None
    unpaired: tuple[str, ...] = ()  # why it has less side by side than was asked for

    @property
    def audit(self) -> Audit:
        return self.rankings[-1].samples.audit

    def records(self, rows: Sequence[RunRow]) -> dict[RunRow, Output]:
        made: dict[RunRow, Output] = {}
        for run, ranking in enumerate(self.rankings):
            own = [row for of, row in rows if of == run]
            made |= zip(((run, row) for row in own), ranking.records(np.array(own, np.int64)), strict=True)
        return made

    def side_label(self, side: SideName) -> str:
        run = [("other run", "this run")[side[1]]] if self.rankings[1:] else []
        return ", ".join(filter(None, [side[0], *run]))

    def result(self, limit: int | None) -> OutputList:
        """The first `limit` outputs or pairs."""
        if self.pairs is None:
            first = self.rankings[0].records(self.rankings[0].rows[:limit])
            return self.summary.model_copy(update={"outputs": tuple(first)})
        shown = self.pairs[:limit]
        made = self.records([at for pair in shown for at in rows_of(pair, None)])

        def side(pair: PairedRows, name: SideName) -> PairSide:
            outputs = tuple(made[name[1], row] for row in pair.sides[name])
            return PairSide(
                label=self.side_label(name),
                value=pair.values[name],
                outputs=outputs,
            )

        pairs = (
            OutputPair(
                prompt=p.prompt, difference=p.difference, sides=tuple(side(p, name) for name in p.sides)
            )
            for p in shown
        )
        return self.summary.model_copy(update={"pairs": tuple(pairs)})

    @cached_property
    def summary(self) -> OutputList:
        """The result with no output in it."""
        ours = self.rankings[-1]
        errors = tuple(error for ranking in reversed(self.rankings) for error in ranking.samples.audit.errors)
        return OutputList(
            path=str(self.audit.document.path),
            valid=not errors,
            findings=errors,
            against=str(self.rankings[0].samples.audit.document.path) if self.rankings[1:] else None,
            description=self._description(),
            total=len(ours.rows),
            counting=None if ours.counts is None else int(ours.counts[ours.rows].sum()),
            total_pairs=None if self.pairs is None else len(self.pairs),
            missing_outputs=_absent(ours).total(),
            notes=tuple(dict.fromkeys(self._notes())),
        )

    def _description(self) -> str:
        name, plan, view = self.asked.name, self.audit.engine.plan, self.headline and self.headline.entry.view
        where = f", where {filter_words(self.asked.filters)}" if self.asked.filters else ""
        if self.headline and view:
            kind = "claim" if self.headline.entry.at[0] == "claims" else "rule"
            return f"Outputs behind the {kind} {name} ({headline_sentence(view, plan)}){where}."
        if name in plan.metrics:
            return f"Outputs behind {name} (the {metric_words(plan.metrics[name], plan)}){where}."
        if name == UNANSWERED:
            return f"All outputs{where}. One counts if it is empty, refused or blocked."
        return f"All outputs{where}. One counts if a metric scores it as harmful, or if it has no answer."

    def _notes(self) -> Iterator[str]:
        ours = self.rankings[-1]
        if flagged := [r for r in (self.headline.results if self.headline else ()) if r.verdict == "flagged"]:
            groups = (
                f"{group_words(r.group.items())} ({number(float(r.value.exact))})" for r in flagged if r.value
            )
            yield f"Flagged {listing(words.strip() for words in groups)}."
        if ours.worse < 0:
            counting = "" if ours.counts is None else ", and those at 0 are said to count"
            yield f"Lower is worse, so the lowest values come first{counting}."
        yield from (*self.unpaired, *ours.notes)
        if not ours.samples.has_content:
            yield f"The table {ours.samples.table.name} has no output to show; name its column with `text:`."
        values = ours.values[ours.rows]
        if 0 < (blank := int(np.isnan(values).sum())) < len(values):
            yield f"{counted(blank, 'output')} {'has' if blank == 1 else 'have'} no value in this number."
        for ranking in (each for each in self.rankings if _absent(each)):
            whose = "This run" if ranking is ours else "The other run"
            yield f"{whose} has {lacking_words(_absent(ranking))}. What a table has no row for is not listed."
        if self.rankings[1:]:
            other = self.rankings[0].samples.audit
            if parts := differing_parts(differences(other, self.audit)):
                yield f"The two protocols differ in {parts}, so a change may not be the model's."


def _absent(ranking: Ranking) -> Counter[str]:
    """By slice, the requests of the whole table that gave no output."""
    return ranking.samples.audit.evidence.shortfalls[ranking.samples.table.name].lacking(())


def rows_of(pair: PairedRows, each_side: int | None) -> list[RunRow]:
    return [(run, row) for (_, run), rows in pair.sides.items() for row in rows[:each_side]]


def list_outputs(
    card: AnyCard,
    asked: Asked,
    *,
    pairs: bool = False,
    against: AnyCard | None = None,
    tables: Frames | None = None,
    root: AnyPath | None = None,
    fetch: bool = False,
) -> Listing:
    columns = [rule.column for rule in asked.filters]
    audit = audit_by_output(*open_card(card, tables, root, fetch), columns)
    headline = _headline(audit, asked)
    audits = [audit]
    if against is not None:
        audits.insert(0, audit_by_output(*open_card(against, None, root, fetch), columns))
    found = [(finder, _ranking(finder, asked, headline, pairs=pairs)) for finder in map(OutputFinder, audits)]
    matching = _narrowed(found, asked.filters)
    if not (pairs or against is not None):
        return Listing(asked, matching, headline)
    # A score picks the prompts that have such an output, so that its counterparts stay beside it.
    scores = {OUTCOME, *matching[-1].samples.score_columns}
    has_scores = not scores.isdisjoint(columns)
    whole = _narrowed(found, [x for x in asked.filters if x.column not in scores]) if has_scores else matching
    listed = _paired(Listing(asked, whole, headline), by_slices=pairs)
    if listed.pairs is None:
        return replace(listed, rankings=matching[-1:])
    return _with_any_of(listed, listed.pairs, matching[-1]) if has_scores else listed


def _with_any_of(listed: Listing, pairs: Sequence[PairedRows], ours: Ranking) -> Listing:
    """Only the prompts that have one of these outputs of the card's own run."""
    wanted = {(len(listed.rankings) - 1, row) for row in ours.rows.tolist()}
    kept = [pair for pair in pairs if not wanted.isdisjoint(rows_of(pair, None))]
    held = np.array([at for pair in kept for at in rows_of(pair, None)], np.int64).reshape(-1, 2)
    rankings = [
        replace(each, rows=each.rows[np.isin(each.rows, held[held[:, 0] == run, 1])])
        for run, each in enumerate(listed.rankings)
    ]
    return replace(listed, rankings=rankings, pairs=kept)


def _narrowed(found: Sequence[tuple[OutputFinder, Ranking]], filters: Sequence[Filter]) -> list[Ranking]:
    """A label need only be one of either run."""
    *others, (finder, ours) = found
    theirs = [other.narrowed(ranking, filters, strict=False) for other, ranking in others]
    return [*theirs, finder.narrowed(ours, filters, strict=not any(len(each.rows) for each in theirs))]


def _paired(listed: Listing, *, by_slices: bool) -> Listing:
    """`diff` cannot know whether two runs can be paired, so there a failure leaves a plainer list."""
    ours = listed.rankings[-1]
    try:
        across = sides_of(ours.samples, listed.headline) if by_slices else ()
        return replace(listed, pairs=side_by_side(listed.rankings, across))
    except UnpairedError as error:
        cause = f"the table has {lacking_words(_absent(ours))}, and {error}" if _absent(ours) else str(error)
        if not listed.rankings[1:]:
            raise CannotRunError(cause) from error
        told = replace(listed, unpaired=(f"Not set side by side: {cause}.",))
        return _paired(told, by_slices=False) if by_slices else told


def _headline(audit: Audit, asked: Asked) -> DerivedHeadline | None:
    """The claim or rule that is asked for. The name of a metric may be given for one too."""
    named = {"rule": audit.rules, "claim": audit.claims}
    is_metric = asked.kind == "metric"
    if asked.name is None or (is_metric and asked.name in (*audit.card.metrics, UNANSWERED)):
        return None
    for derived in (*named.get(asked.kind, ()), *audit.rules, *audit.claims):
        if derived.entry.name == asked.name:
            return derived
    known = audit.card.metrics if is_metric else [each.entry.name for each in named[asked.kind]]
    hint = suggest(asked.name, known, f"{asked.kind}s") + ("" if known else _first_error(audit))
    raise CannotRunError(f"{audit.document.path} has no {asked.kind} {clip(asked.name)}; {hint}")


def _first_error(audit: Audit) -> str:
    errors = sorted(audit.errors, key=lambda error: not error.pointer.startswith("/tables"))
    return "".join(map(error_lines, errors[:1]))


def _ranking(finder: OutputFinder, asked: Asked, headline: DerivedHeadline | None, *, pairs: bool) -> Ranking:
    audit, name = finder.audit, asked.name
    try:
        if headline is not None:
            flagged = [result.selection for result in headline.results if result.verdict == "flagged"]
            view = headline.entry.view or Quantity(metric=headline.entry.name)
            if pairs:  # a number for one slice is shown beside the counterparts of its prompts
                of_slices = audit.design.slice_columns
                where = {
                    c: each
                    for c, each in view.where.items()
                    if c not in of_slices or each.negated or each.labels[1:]
                }
                view = view.model_copy(update={"where": where})
            ranking = finder.of_quantity(view, first=flagged)
        elif name is None or (name == UNANSWERED and name not in audit.card.metrics):
            ranking = finder.of_card(name)
        elif name in audit.card.metrics:
            ranking = finder.of_quantity(Quantity(metric=name))
        else:
            raise NoOutputsError(f"there is no metric {clip(name)}")
    except NoOutputsError as error:
        raise CannotRunError(f"{audit.document.path}: {error}{_first_error(audit)}") from error
    return ranking
