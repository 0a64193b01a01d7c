"""Applies every check to one card, and keeps what was derived on the way."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextvars import ContextVar
from dataclasses import dataclass, field, replace
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from fairness_card.card.design import Design
from fairness_card.card.format import is_claims_file, is_draft
from fairness_card.card.model import Card, Claim, Quantity
from fairness_card.card.parse import Document, load_document
from fairness_card.card.read_design import read_design, repeats
from fairness_card.claims.check import (
    asserted_columns,
    asserted_problems,
    check_in_finer_tables,
    derive_headline,
)
from fairness_card.claims.dropped_outputs import dropped_problems
from fairness_card.claims.measure_warnings import measure_problems
from fairness_card.claims.misleading import attach_warnings, extension_problems, misleading_problems
from fairness_card.claims.mismatches import result_problems
from fairness_card.claims.references import unmet
from fairness_card.claims.results import Derived, result_key
from fairness_card.claims.stated_intervals import StatedInterval, interval_columns, stated_intervals
from fairness_card.disclosures.design_checks import design_problems, judge_problems
from fairness_card.disclosures.draft import draft_problems
from fairness_card.disclosures.schema_errors import cut_runs, schema_problems
from fairness_card.evidence.load import Evidence, gather_evidence
from fairness_card.evidence.media_hashes import media_problems
from fairness_card.evidence.misreadings import card_encoding_problems
from fairness_card.evidence.needs import claimed_leaves, metric_leaves, table_needs
from fairness_card.evidence.prompt_checks import with_listed_prompts
from fairness_card.files import Access
from fairness_card.findings import CannotRunError, Problem, shorten
from fairness_card.findings.wording import suggest
from fairness_card.measures.table import Table
from fairness_card.quantities.evaluate import Engine
from fairness_card.quantities.resolve import Leaf, Plan
from fairness_card.quantities.takes import TAKES
from fairness_card.signals import read_signals

if TYPE_CHECKING:
    import pandas as pd

AnyPath = str | PathLike[str]
Frames = Mapping[str, "pd.DataFrame"]

# The command line sets this on a terminal, so that the public functions need no argument for it.
reading_progress: ContextVar[Callable[[str, int, int], None] | None] = ContextVar("progress", default=None)

Labels = str | int | Sequence[str | int]
Where = Mapping[str, Labels | Mapping[str, Labels]]
_ASKED = ("claims", 0)


@dataclass
class Audit:
    document: Document
    problems: list[Problem]
    card: Card = field(default_factory=lambda: Card({}, ()))
    design: Design = field(default_factory=Design)
    engine: Engine = field(default_factory=lambda: Engine(Plan(Card({}, ())), {}))
    evidence: Evidence = field(default_factory=Evidence)
    claims: list[Derived] = field(default_factory=list)
    rules: list[Derived] = field(default_factory=list)
    intervals: list[StatedInterval] = field(default_factory=list)

    @property
    def numbers(self) -> list[Derived]:
        """The claims, and the ends of the intervals that they state."""
        return self.claims + [end for interval in self.intervals for end in interval.ends.values()]


def audit_card(
    document: Document, access: Access, *, numbers_only: bool = False, keep: Iterable[str] = ()
) -> Audit:
    """`numbers_only` leaves out the disclosures. `keep` names more label columns to read."""
    data, problems = document.data, list(document.problems)
    if document.root is None:
        return Audit(document, problems)
    if is_draft(data) and not (numbers_only and "card_version" not in data):
        return Audit(document, problems + cut_runs(draft_problems(data)), Card(data, ()))
    is_card = not is_draft(data) and not is_claims_file(data)
    faults = schema_problems(data, claims_only=not is_card)
    if any(fault.rule == "version-too-new" for fault in faults):
        return Audit(document, problems + faults)
    card = Card(data, faults)
    design, contradictions = read_design(card)
    design, listing_problems = with_listed_prompts(card, design, access)
    if numbers_only:
        problems += cut_runs(schema_problems(data, claims_only=True) if is_card else faults)
    else:
        problems += [*cut_runs(faults), *contradictions, *listing_problems, *design_problems(card, design)]
        problems += judge_problems(card)
        problems += [] if is_card else [_NOT_A_CARD]
    problems += card_encoding_problems(document, card)
    audit = _derive(Audit(document, problems, card, design), access, keep)
    audit.problems = list(dict.fromkeys(audit.problems))
    if not any(problem.is_error for problem in audit.problems):
        audit.problems += _unchecked(audit)
    attach_warnings(audit.numbers + audit.rules, audit.problems, audit.engine.plan, audit.evidence.finer)
    return audit


_NOT_A_CARD = Problem(
    "not-a-card",
    (),
    "this is a claims file: it has numbers, and none of a card's disclosures",
    "check it with `fairness-card derive`, or start a card with `fairness-card init`",
)


def _derive(audit: Audit, access: Access, keep: Iterable[str]) -> Audit:
    card, design = audit.card, audit.design
    plan = Plan(card)
    headlines = card.headlines
    signals, signal_problems = read_signals(card)
    claimed, measured = claimed_leaves(plan, headlines), metric_leaves(plan)
    keep = [*keep, *interval_columns(card), *asserted_columns(card, plan)]
    needs = table_needs(card, design, claimed + measured, signals, keep)
    evidence = gather_evidence(card, design, needs, claimed + measured, claimed, access)
    faulty_signals = frozenset(signals.declared) - signals.sound.keys()
    engine = Engine(plan, {name: _lacking(table, faulty_signals) for name, table in evidence.tables.items()})
    claims = [derive_headline(entry, engine, evidence.shortfalls) for entry in card.claims]
    rules = [derive_headline(entry, engine, evidence.shortfalls) for entry in card.rules]
    if not any(problem.is_error for problem in evidence.problems):
        evidence.problems += [p for d in claims + rules for p in check_in_finer_tables(d, engine, evidence)]
    awaits_tables = card.planned and all(
        card.get(*entry.at, result_key(entry)) is None for entry in headlines
    )
    problems = [
        *audit.problems,
        *_repeated_names(card),
        *signal_problems,
        *plan.problems,
        *_unclaimed_metrics(engine, claimed),
    ]
    problems += [p for p in evidence.problems if not (awaits_tables and p.rule == "file-missing")]
    problems += media_problems(card, evidence.readings, access)
    for derived in claims + rules:
        problems += result_problems(derived, engine) + misleading_problems(derived, design, engine)
        problems += dropped_problems(derived, design, signals, engine)
        problems += shorten(list(asserted_problems(derived, engine, evidence.shortfalls)))
    problems += extension_problems(card, claims + rules)
    intervals = stated_intervals(claims, design, engine)
    problems += [problem for interval in intervals for problem in interval.problems]
    problems += measure_problems(claims + rules, design, engine)
    return replace(
        audit,
        problems=problems,
        engine=engine,
        evidence=evidence,
        claims=claims,
        rules=rules,
        intervals=intervals,
    )


def _lacking(table: Table, faulty_signals: frozenset[str]) -> Table:
    """A signal's fault has its own finding, so the column that it would have given needs none."""
    return replace(table, spoiled=table.spoiled | faulty_signals.difference(table.columns))


def _repeated_names(card: Card) -> Iterator[Problem]:
    for what, section, key in (
        ("metric", "metrics", "name"),
        ("claim", "claims", "id"),
        ("rule", "decision_rules", "id"),
    ):
        named = [(card.known(*at, key), (*at, key)) for at in card.items(section)]
        yield from repeats(f"the {what}", [(name, at) for name, at in named if isinstance(name, str)])


def _unclaimed_metrics(engine: Engine, claimed: list[Leaf]) -> Iterator[Problem]:
    """Every metric is shown by slice, so each must be computable, unless its numbers are asserted."""
    plan = engine.plan
    excused = {leaf.metric.name for leaf in claimed}
    for entry in plan.card.claims:
        if isinstance(entry.view, Claim) and entry.view.asserted and plan.is_resolved(entry.view):
            excused.update(leaf.metric.name for leaf in plan.leaves(entry.view))
    for name in plan.metrics:
        for leaf in plan.leaves(Quantity(metric=name)):
            if leaf.metric.name not in excused and leaf.table in engine.tables:
                yield from unmet(leaf, engine.tables[leaf.table])


def _unchecked(audit: Audit) -> Iterator[Problem]:
    """The last line of defence: only withholding excuses a stated result that was not checked."""
    withheld = {name for name, entry in audit.card.tables.items() if entry.view and entry.view.withheld}
    for derived in audit.numbers + audit.rules:
        unchecked = [outcome for outcome in derived.outcomes if outcome.status == "unverifiable"]
        if unchecked and withheld.isdisjoint(leaf.table for leaf in derived.leaves):
            message = f"{derived.entry.name} states a result that no table gives"
            hint = "list its table under `tables`, or remove the result until the audit has been run"
            yield Problem("result-unchecked", unchecked[0].at, message, hint)


def open_card(
    path: AnyPath, tables: Frames | None = None, root: AnyPath | None = None, fetch: bool = False
) -> tuple[Document, Access]:
    if root is not None and not Path(root).is_dir():
        raise CannotRunError(f"the root {root} is not a folder")
    document = load_document(Path(path))
    listed = (document.data or {}).get("tables")
    for name in tables or ():
        if isinstance(listed, dict) and name not in listed:
            raise CannotRunError(f"{path} has no table {name}; {suggest(name, listed, 'tables')}")
    folder = Path(path).parent
    return document, Access(
        folder, None if root is None else Path(root), fetch, tables or {}, reading_progress.get()
    )


def question(
    metric: str | None,
    where: Where | None,
    take: str | None,
    across: str | Sequence[str],
    per: str | Sequence[str],
) -> dict[str, Any] | None:
    """The claim, with no value, that asks it; None if nothing is asked."""
    parts = {
        key: part
        for key, part in (("where", where), ("take", take), ("across", across), ("per", per))
        if part
    }
    if metric is None and parts:
        raise CannotRunError(f"--{next(iter(parts))} needs --metric")
    if bool(take) != bool(across):
        raise CannotRunError("--take and --across go together, as in --take max --across slice")
    if take and take not in TAKES:
        raise CannotRunError(f"there is no take {take}; {suggest(take, TAKES, 'takes')}")
    if ignored := [column for column in where or () if str(column).startswith("x-")]:
        raise CannotRunError(
            f"--where cannot name {ignored[0]}; give the column another name under `columns`"
        )
    return None if metric is None else {"id": metric, "metric": metric, **_as_card_data(parts)}


def answer(document: Document, access: Access, claim: dict[str, Any]) -> Audit:
    if document.root is not None and is_draft(document.data):
        raise CannotRunError(f"{document.path} lists no tables to ask about")
    others = {key: value for key, value in (document.data or {}).items() if key != "decision_rules"}
    audit = audit_card(replace(document, data={**others, "claims": [claim]}), access, numbers_only=True)
    asked = [p for p in audit.problems if p.at[:2] == _ASKED and p.is_error and not _is_expected(p)]
    for problem in asked:
        if not (problem.rule == "measure-misused" and problem.at == _ASKED):
            raise CannotRunError(f"{problem.message}; {problem.hint}")
    # What remains is a measure that the file's own data does not suit.
    in_file = [p for p in audit.problems if p.at[:2] != _ASKED and not _is_expected(p)]
    audit.problems = in_file + [replace(p, at=audit.card.metrics[claim["metric"]].at) for p in asked]
    for outcome in audit.claims[0].outcomes if audit.claims else ():
        outcome.status = None
        outcome.notes += [str(outcome.undefined)] if outcome.is_undefined else []
    if audit.claims and not audit.claims[0].is_derivable and not any(p.is_error for p in audit.problems):
        raise CannotRunError(f"the table behind {claim['metric']} is withheld or not there yet")
    return audit


def _is_expected(problem: Problem) -> bool:
    return problem.rule == "result-unchecked" or (problem.rule == "key-missing" and problem.at == _ASKED)


def _as_card_data(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {str(key): _as_card_data(item) for key, item in value.items()}
    return [_as_card_data(item) for item in value] if isinstance(value, list | tuple | set) else str(value)
