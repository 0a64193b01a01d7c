"""The three stages that every command shares: `load` a card, `read_evidence`, and `check_claims`."""

from collections.abc import Callable, Iterator, Mapping
from contextvars import ContextVar
from dataclasses import dataclass, field, replace
from datetime import date
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from fairness_card.card.design import Design
from fairness_card.card.edit import dump
from fairness_card.card.format import is_claims_file, is_draft
from fairness_card.card.model import Card, Entry
from fairness_card.card.parse import Document, load_document, parse_document
from fairness_card.card.read_design import read_design, repeats
from fairness_card.card.views import Claim, Quantity
from fairness_card.claims.check import asserted_columns, check_headline
from fairness_card.claims.dropped_outputs import dropped_problems
from fairness_card.claims.misleading import (
    attach_warnings,
    extension_problems,
    measure_problems,
    misleading_problems,
)
from fairness_card.claims.mismatches import result_problems
from fairness_card.claims.references import unmet
from fairness_card.claims.results import DerivedHeadline, Unchecked, result_key
from fairness_card.disclosures.design_checks import design_problems, judge_problems
from fairness_card.disclosures.draft import draft_problems
from fairness_card.disclosures.schema_errors import cut_runs, schema_problems
from fairness_card.evidence.load import Evidence, load_evidence
from fairness_card.evidence.misreadings import card_encoding_problems
from fairness_card.evidence.needs import Extras, claimed_leaves, is_withheld
from fairness_card.evidence.prompt_checks import with_listed_prompts
from fairness_card.evidence.unread_answers import unread_notes
from fairness_card.files import Access
from fairness_card.findings import CannotRunError, Finding, Problem
from fairness_card.findings.wording import suggest
from fairness_card.quantities.evaluate import Engine
from fairness_card.quantities.resolve import Plan
from fairness_card.quantities.tree import Leaf
from fairness_card.signals.parse import read_signals
from fairness_card.signals.signal_set import Signals
from fairness_card.tables.cells import Cells
from fairness_card.tables.read import TableReader

if TYPE_CHECKING:
    from fairness_card.claims.stated_intervals import StatedInterval
    from fairness_card.documents.read import DocumentReading

AnyPath = str | PathLike[str]
AnyCard = AnyPath | Mapping[str, Any]  # its file, or its data, whose paths lead from the current folder
Frames = Mapping[str, object]  # by table name: a pandas DataFrame, or any other that Arrow can read

# The command line sets this on a terminal, so that the public functions need no argument for it.
reading_progress: ContextVar[Callable[[str, int, int], None] | None] = ContextVar("progress", default=None)


@dataclass(frozen=True)
class LoadedCard:
    """All that can be known of a card before its tables are read."""

    document: Document
    reader: TableReader
    problems: list[Problem]
    plan: Plan = field(default_factory=lambda: Plan(Card({}, ())))
    design: Design = field(default_factory=Design)
    signals: Signals = field(default_factory=Signals)
    prompt_file: Cells | None = None
    has_claims: bool = False  # False for a draft, a newer format, and a file that does not parse


@dataclass
class Audit:
    """A card that has been checked, with all that was derived on the way."""

    document: Document
    problems: list[Problem]
    access: Access = field(default_factory=lambda: Access(Path()))
    design: Design = field(default_factory=Design)
    signals: Signals = field(default_factory=Signals)
    engine: Engine = field(default_factory=lambda: Engine(Plan(Card({}, ())), {}))
    evidence: Evidence = field(default_factory=Evidence)
    claims: list[DerivedHeadline] = field(default_factory=list)
    rules: list[DerivedHeadline] = field(default_factory=list)
    intervals: list["StatedInterval"] = field(default_factory=list)
    unread: list[Unchecked] = field(default_factory=list)
    prompt_file: Cells | None = None

    @property
    def card(self) -> Card:
        return self.engine.plan.card

    @property
    def errors(self) -> list[Finding]:
        return [self.document.finding(problem) for problem in self.problems if problem.is_error]

    @property
    def numbers(self) -> list[DerivedHeadline]:
        """The claims, and the ends of the intervals that they state."""
        return self.claims + [end for interval in self.intervals for end in interval.ends.values()]


def open_card(
    card: AnyCard, tables: Frames | None = None, root: AnyPath | None = None, fetch: bool = False
) -> tuple[Document, TableReader]:
    """Parses a card, and makes the one reader that a command has for its tables."""
    if root is not None and not Path(root).is_dir():
        raise CannotRunError(f"the root {root} is not a folder")
    document = _document_of(card) if isinstance(card, Mapping) else load_document(Path(card))
    path, listed = document.path, (document.data or {}).get("tables")
    for name in tables or ():
        if isinstance(listed, dict) and name not in listed:
            raise CannotRunError(f"{path} has no table {name}; {suggest(name, listed, 'tables')}")
    root = None if root is None else Path(root)
    return document, TableReader(Access(path.parent, root, fetch, tables or {}, reading_progress.get()))


def _document_of(card: Mapping[str, Any]) -> Document:
    try:
        return parse_document(Path("<dict>"), dump(_as_data(card)))
    except (TypeError, RecursionError) as error:
        cure = "use only text, numbers, lists and dicts"
        raise CannotRunError(f"this dict cannot be a card: {error}; {cure}") from error


def _as_data(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {str(key): _as_data(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [*map(_as_data, value)]
    if isinstance(value, date | PathLike):
        return str(value)
    if hasattr(value, "tolist"):  # NumPy's and pandas's numbers and arrays
        return _as_data(value.tolist())
    if value is None or isinstance(value, str | int | float):
        return value
    raise TypeError(f"it holds a {type(value).__name__}")


def audit_card(document: Document, reader: TableReader, *, numbers_only: bool = False) -> Audit:
    """All three stages. With a reader that has served this card before, no table is read again."""
    loaded = load(document, reader, numbers_only=numbers_only)
    return check_claims(loaded, read_evidence(loaded))


def load(
    document: Document,
    reader: TableReader,
    *,
    numbers_only: bool = False,
    question: Entry[Claim] | None = None,
) -> LoadedCard:
    """Stage 1 checks the disclosures, unless `numbers_only`, and reads the design, signals and metrics.

    A `question` takes the place of the card's own claims and rules.
    """
    data, problems = document.data, list(document.problems)
    if document.root is None:
        return LoadedCard(document, reader, problems)
    if is_draft(data) and not (numbers_only and "card_version" not in data):
        return LoadedCard(document, reader, problems + cut_runs(draft_problems(data)), Plan(Card(data, ())))
    is_card = not is_draft(data) and not is_claims_file(data)
    errors = schema_problems(data, claims_only=not is_card)
    if any(error.rule == "version-too-new" for error in errors):
        return LoadedCard(document, reader, problems + errors)
    card = Card(data, errors, question)
    signals, signal_problems = read_signals(card)
    design, contradictions = read_design(card)
    design, prompt_file, prompt_problems = with_listed_prompts(card, design, signals, reader)
    if numbers_only:
        problems += cut_runs(
            filter(card.is_in_use, schema_problems(data, claims_only=True) if is_card else errors)
        )
    else:
        problems += [*cut_runs(errors), *contradictions, *prompt_problems, *design_problems(card, design)]
        problems += [*judge_problems(card), *([] if is_card else [_NOT_A_CARD])]
    plan = Plan(card)
    problems += [
        *card_encoding_problems(document, card),
        *_repeated_names(card),
        *signal_problems,
        *plan.problems,
    ]
    return LoadedCard(document, reader, problems, plan, design, signals, prompt_file, has_claims=True)


def read_evidence(
    loaded: LoadedCard, extras: Extras | None = None, documents: Mapping[str, "DocumentReading"] | None = None
) -> Evidence:
    """Stage 2 holds each table to the design and to the others, and reads the documents, unless given."""
    if not loaded.has_claims:
        return Evidence()
    plan, extras = loaded.plan, extras or Extras()
    if plan.card.states_intervals:  # few cards do, and the statistics take a while to import
        from fairness_card.claims.stated_intervals import with_interval_columns

        extras = with_interval_columns(extras, plan)
    extras = replace(extras, labels=extras.labels.union(asserted_columns(plan)))
    evidence = load_evidence(plan, loaded.design, loaded.signals, loaded.prompt_file, loaded.reader, extras)
    if documents is None and plan.card.documents:
        from fairness_card.documents.read import read_document

        listed = [(entry, entry.view) for entry in plan.card.documents.values() if entry.view]
        documents = {
            entry.name: read_document(view, loaded.reader.access, entry.at) for entry, view in listed
        }
    evidence.documents = documents or {}
    return evidence


def check_claims(loaded: LoadedCard, evidence: Evidence) -> Audit:
    """Stage 3 derives every claim, verdict and interval, and compares each with what the card states."""
    card, design, engine = loaded.plan.card, loaded.design, Engine(loaded.plan, evidence.tables)
    audit = Audit(
        loaded.document, list(loaded.problems), loaded.reader.access, design, loaded.signals, engine, evidence
    )
    audit.prompt_file = loaded.prompt_file
    if not loaded.has_claims:
        return audit
    audit.claims = [check_headline(entry, engine, evidence) for entry in card.claims]
    audit.rules = [check_headline(entry, engine, evidence) for entry in card.rules]
    if card.states_intervals:
        from fairness_card.claims.stated_intervals import stated_intervals

        audit.intervals = stated_intervals(audit.claims, design, engine, evidence)
    for derived in audit.numbers + audit.rules:
        for result in (result for result in derived.every_result if result.value):
            result.notes += unread_notes(derived.leaves, result.selection.group, loaded.signals, evidence)
    for derived in audit.rules if design.is_observed else ():
        for result in derived.every_result:
            result.notes.append(_OBSERVED)
    audit.problems = list(dict.fromkeys([*loaded.problems, *_problems(audit)]))
    if not any(problem.is_error for problem in audit.problems):
        audit.problems += _unchecked(audit)
    attach_warnings(audit.numbers + audit.rules, audit.problems, loaded.plan, evidence.finer)
    if printed := [derived.printed for derived in audit.numbers if derived.printed]:
        from fairness_card.claims.printed import shown_in_documents, unread_numbers

        audit.problems = shown_in_documents(audit.problems, printed, audit.access)
        for warning, numbers in unread_numbers(printed, audit.access):
            audit.problems.append(warning)
            audit.unread += numbers
    return audit


def _problems(audit: Audit) -> Iterator[Problem]:
    card, design, engine, headlines = audit.card, audit.design, audit.engine, audit.claims + audit.rules
    awaits_tables = card.planned and all(
        card.get(*entry.at, key) is None for entry in card.headlines for key in (result_key(entry), "printed")
    )
    yield from _unclaimed_metrics(engine, claimed_leaves(engine.plan, card.headlines))
    of_files = audit.evidence.problems + audit.evidence.document_problems
    yield from (p for p in of_files if not (awaits_tables and p.rule == "file-missing"))
    yield from (
        problem for derived in audit.numbers if derived.printed for problem in derived.printed.problems
    )
    yield from (problem for derived in headlines for problem in derived.summary_problems)
    yield from audit.evidence.media_problems
    for derived in headlines:
        yield from result_problems(derived, engine)
        yield from misleading_problems(derived, design, engine)
        yield from dropped_problems(derived, design, audit.signals, engine)
        yield from derived.asserted_problems
    yield from extension_problems(card, headlines)
    yield from (problem for interval in audit.intervals for problem in interval.problems)
    yield from measure_problems(headlines, design, engine)


_OBSERVED = "the prompts were observed and not designed, so a gap may not be the model's doing"
_NOT_A_CARD = Problem(
    "not-a-card",
    (),
    "this is a claims file: it has numbers, and none of a card's disclosures",
    "check it with `fairness-card derive`, or start a card with `fairness-card init`",
)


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
    for derived in audit.numbers + audit.rules:
        unchecked = [result for result in derived.results if result.status == "unverifiable"]
        if unchecked and not is_withheld(derived.leaves, audit.engine.plan):
            message = f"{derived.entry.name} states a result that no table gives"
            hint = "list its table under `tables`, or remove the result until the audit has been run"
            yield Problem("result-unchecked", unchecked[0].at, message, hint)
