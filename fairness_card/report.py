"""What `validate` and `derive` return. The fields are those of the JSON report."""

from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING, Literal, get_args

from pydantic import BaseModel, ConfigDict, Field

from fairness_card.audit import Audit
from fairness_card.card.design import Design
from fairness_card.card.gaps import Gap, declared_gaps
from fairness_card.card.read_design import RESERVED_COLUMNS
from fairness_card.claims.results import DerivedHeadline, Result, Status, Unchecked
from fairness_card.evidence.needs import finer_tables
from fairness_card.evidence.scorer_errors import ScorerCheck
from fairness_card.evidence.shortfall import by_slice, lacking_words, outcome_counts
from fairness_card.findings import CannotRunError, Finding, Problem, place_of
from fairness_card.findings.wording import clip, counted, listing, suggest
from fairness_card.measures.table import EVERYTHING, Table
from fairness_card.notebook import paragraphs, table
from fairness_card.quantities.describe import headline_sentence
from fairness_card.quantities.matching import Verdict
from fairness_card.quantities.tree import Leaf
from fairness_card.signals.outcomes import OUTCOME, OUTCOMES

if TYPE_CHECKING:
    import pandas as pd

_LARGEST_FLOAT = 10**308

Level = Literal["declared", "partly-derived", "re-derived", "re-scored"]
LEVELS: tuple[Level, ...] = get_args(Level)
_OF_REQUESTS = ("id", OUTCOME)


class Record(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True)


def frame(result: Record, part: str) -> "pd.DataFrame":
    """One of a result's lists of records, with a row for each."""
    import pandas as pd

    items = {name: get_args(field.annotation)[:1] for name, field in type(result).model_fields.items()}
    kinds = {name: kind for name, own in items.items() for kind in own if hasattr(kind, "model_fields")}
    if part not in kinds:
        raise CannotRunError(f"there is no frame of {part}; {suggest(part, kinds, 'frames')}")
    return pd.DataFrame(
        [row.model_dump() for row in getattr(result, part)], columns=[*kinds[part].model_fields]
    )


class ResultRecord(Record):
    id: str
    group: dict[str, str]
    stated: str | None
    status: Status | None  # None where nothing is stated
    description: str  # made from the quantity, not from the author's words
    missing_outputs: dict[str, int]  # by slice, those that this result lacks
    band: str | None = None  # for a measure that has bands
    notes: tuple[str, ...] = ()  # what must be read beside the number
    warnings: tuple[str, ...] = ()  # the messages of the warnings that bear on it
    range: tuple[float, float] | None = None  # the least and most that rounding or Monte Carlo error allows
    steps: tuple[str, ...] = ()  # in words, every step of the tables that it rests on
    dropped_rows: dict[str, int] = Field(default_factory=dict)  # by slice, those that the steps dropped


class ClaimResult(ResultRecord):
    """One stated number beside the derived one, which is a fraction even if the claim is in percent."""

    derived: float | None
    # Where a document prints it: the file from the card's folder, and its line or, in a PDF, its page.
    file: str | None = None
    line: int | None = None
    page: int | None = None


class VerdictResult(ResultRecord):
    """One stated verdict beside the derived one, and the value that decides it."""

    derived: Verdict | None
    value: float | None


class TableSummary(Record):
    name: str
    file: str
    outputs: int
    grain: tuple[str, ...]  # the design columns that it has
    design_cells: int | None  # those that have outputs, of `design_cells_expected`
    design_cells_expected: int | None
    missing_outputs: dict[str, int]  # by slice, in a table that is declared incomplete
    outcomes: dict[str, dict[str, int]] = Field(default_factory=dict)  # all but `ok`, each by slice


class Change(Record):
    """One value that `derive --write` put into the file."""

    pointer: str
    old: str | None
    new: str


class Report(Record):
    """The result of checking one card. A valid card is a full disclosure, not a fair model."""

    path: str
    valid: bool
    evidence: Level
    findings: tuple[Finding, ...]
    claims: tuple[ClaimResult, ...]
    verdicts: tuple[VerdictResult, ...]
    gaps: tuple[Gap, ...]
    tables: tuple[TableSummary, ...]
    changes: tuple[Change, ...] = ()
    unchecked: tuple[Unchecked, ...] = ()
    scorer_checks: tuple[ScorerCheck, ...] = ()

    def to_frame(self, part: str = "claims") -> "pd.DataFrame":
        """One row for each claim, or for each item of another field, such as `verdicts` or `findings`."""
        return frame(self, part)

    def _repr_html_(self) -> str:
        headers = ["Group", "Verdict", "Value", "Interval", "Check", "Notes"]
        findings = [[f"{f.severity}[{f.rule}]", place_of(f), f.message, f.hint] for f in self.findings]
        return (
            paragraphs(summary(self))
            + table(["Rule", *headers], [*map(_cells, self.verdicts)])
            + table(["Claim", *headers], [*map(_cells, self.claims)])
            + table(["Finding", "Where", "What", "Cure"], findings)
        )


def _cells(row: ClaimResult | VerdictResult) -> list[str]:
    number = row.value if isinstance(row, VerdictResult) else row.derived
    verdict = row.derived if isinstance(row, VerdictResult) else None
    remarks = [*filter(None, [row.band]), *row.notes, *row.warnings]
    remarks += [lacking_words(Counter(row.missing_outputs))] if row.missing_outputs else []
    ends = getattr(row, "interval", None)  # an analysis has one
    return [
        row.id,
        " / ".join(row.group.values()),
        verdict or "",
        f"{number:.4g}" if number is not None else "undefined" if row.status == "match" else "no value",
        " to ".join("no limit" if end is None else f"{end:.3g}" for end in ends or ()),
        "" if row.status in (None, "match") else f"{row.status}: stated as {row.stated}",
        "; ".join(remarks),
    ]


def summary(report: Report) -> str:
    severities = Counter(finding.severity for finding in report.findings)
    found = [counted(severities[kind], kind) for kind in ("error", "warning") if severities[kind]]
    sentences = [", ".join(found if severities["error"] else ["no errors", *found])]
    stated = [[row for row in rows if row.status] for rows in (report.claims, report.verdicts)]
    tallies = [
        f"{sum(row.status == 'match' for row in rows):,} of {counted(len(rows), noun)}"
        for rows, noun in zip(stated, ("number", "verdict"), strict=True)
        if rows
    ]
    if tallies:
        statuses = Counter(row.status for rows in stated for row in rows)
        unchecked = [
            f"{statuses[status]:,} {status}" for status in ("asserted", "unverifiable") if statuses[status]
        ]
        sentences.append("; ".join([f"{' and '.join(tallies)} match", *unchecked]))
    elif not (report.findings or report.claims or report.verdicts or report.gaps):
        sentences.append("It has no claims, so no number was checked")
    if report.unchecked:
        sentences.append(f"{counted(len(report.unchecked), 'other number')} in the same tables unchecked")
    sentences += [
        f"Table {t.name} has {lacking_words(Counter(t.missing_outputs))}"
        for t in report.tables
        if t.missing_outputs
    ]
    if report.gaps:
        sentences.append(counted(len(report.gaps), "declared gap"))
    return f"{report.path}: {'. '.join(sentences)}. Evidence: {report.evidence}."


def report_of(audit: Audit, *, require: Level | None = None, strict: bool = False) -> Report:
    level, problems = evidence_level(audit), list(audit.problems)
    if require and LEVELS.index(level) < LEVELS.index(require) and not any(p.is_error for p in problems):
        problems.append(_too_low(level, require, audit))
    own_file = str(audit.document.path)
    findings = sorted(
        map(audit.document.finding, problems),
        key=lambda f: (f.file != own_file, f.file, f.page or 0, f.line, f.column),
    )
    return Report(
        path=own_file,
        valid=not any(strict or problem.is_error for problem in problems),
        evidence=level,
        findings=tuple(findings),
        claims=tuple(
            ClaimResult.model_validate(
                {**row, "derived": _number(result), **(result.place._asdict() if result.place else {})}
            )
            for derived in audit.numbers
            for row, result in _rows(derived, audit)
        ),
        verdicts=tuple(
            VerdictResult.model_validate({**row, "derived": result.verdict, "value": _number(result)})
            for derived in audit.rules
            for row, result in _rows(derived, audit)
        ),
        gaps=tuple(declared_gaps(audit.card.data)),
        tables=tuple(_summary(name, audit) for name in audit.card.tables if name in audit.evidence.coverage),
        unchecked=tuple(audit.unread),
        scorer_checks=tuple(audit.evidence.scorer_checks),
    )


def _too_low(level: Level, required: Level, audit: Audit) -> Problem:
    message = f"the evidence is {level}, and {required} is required"
    if level != "re-derived":
        results = audit.numbers + audit.rules
        names = [d.entry.name for d in results if any(result.status != "match" for result in d.results)]
        message += f": {listing(names)} could not be derived" if names else ""
        hint = "release the table behind every number, with no claim `asserted` or `withheld`"
        return Problem("evidence-too-low", (), message, hint)
    names, signals = not_rescored(audit), audit.signals
    hint = (
        "release the raw outputs as a table with `text`, and give each of these under the scorer's `signals`"
    )
    if of_models := [
        name for name in names if name in signals.valid.keys() - (signals.deterministic - signals.heard)
    ]:
        hint = f"a model, a person or outside code gave {listing(of_models)}, which is never repeated"
        hint += "; require re-derived"
    message += f": {', '.join(map(clip, names))} could not be computed again from raw outputs"
    return Problem("evidence-too-low", (), message, hint)


def _rows(derived: DerivedHeadline, audit: Audit) -> list[tuple[dict[str, object], Result]]:
    headline = derived.entry.view
    shared = {
        "id": derived.entry.name,
        "description": headline_sentence(headline, audit.engine.plan) if headline else "",
        "steps": derived.steps,
        "dropped_rows": derived.dropped,
    }
    return [
        (
            {
                **shared,
                "group": o.group,
                "stated": o.stated,
                "status": o.status,
                "missing_outputs": o.lacking,
                "band": o.band,
                "notes": o.notes,
                "warnings": o.warnings,
                "range": _range(o),
            },
            o,
        )
        for o in derived.results
    ]


def _number(result: Result) -> float | None:
    value = result.value
    return float(value.exact) if value is not None and abs(value.exact) < _LARGEST_FLOAT else None


def _range(result: Result) -> tuple[float, float] | None:
    value = result.value
    if value is None or not value.has_slack or max(-value.low, value.high) >= _LARGEST_FLOAT:
        return None
    return float(value.low), float(value.high)


def outcome_words(tables: Sequence[TableSummary]) -> list[str]:
    """Words the outcomes, as in "7 truncated: 4 of slice a and 3 of slice b", without counting a summary."""
    words = []
    for outcome in OUTCOMES:
        counts = max(
            (Counter(t.outcomes.get(outcome, {})) for t in tables), key=Counter.total, default=Counter()
        )
        slices = ", ".join(f"{count:,} of slice {name}" for name, count in counts.items() if name)
        if counts:
            words.append(
                f"{counts.total():,} {'failed' if outcome == 'error' else outcome}{slices and f': {slices}'}"
            )
    return words


def _summary(name: str, audit: Audit) -> TableSummary:
    coverage = audit.evidence.coverage[name]
    present, expected = coverage.cells or (None, None)
    return TableSummary(
        name=name,
        file=coverage.table.file,
        outputs=int(coverage.table.cells.n.sum()),
        grain=coverage.grain,
        design_cells=present,
        design_cells_expected=expected,
        missing_outputs=audit.evidence.lacking.get(name, {}),
        outcomes={
            outcome: by_slice(coverage.table, counts, EVERYTHING, frozenset())
            for outcome, counts in outcome_counts(coverage.table).items()
            if counts.any()
        },
    )


def evidence_level(audit: Audit) -> Level:
    if not any(result.status == "match" for derived in audit.numbers for result in derived.results):
        return "declared"
    headlines = audit.numbers + audit.rules
    all_match = all(result.status == "match" for derived in headlines for result in derived.results)
    # Numbers that match a table with the wrong hash, or one that its finer table contradicts, prove little.
    tables_hold = audit.evidence.holds and not any(derived.summary_problems for derived in headlines)
    if not (all_match and tables_hold) or any(p.is_error for p in audit.evidence.document_problems):
        return "partly-derived"
    return "re-derived" if not_rescored(audit) else "re-scored"


def not_rescored(audit: Audit) -> list[str]:
    """The columns under the card's results that were not computed again from raw outputs."""
    heard = audit.signals.heard  # a transcript is a model's reading of the output
    leaves = (leaf for derived in audit.numbers + audit.rules for leaf in derived.leaves)
    return sorted(
        {c for leaf in leaves for c in heard.intersection(leaf.columns) | _stored_only(leaf, audit)}
    )


def _stored_only(leaf: Leaf, audit: Audit) -> set[str]:
    scored = _scored_columns(leaf, audit)
    left = scored or {leaf.metric.name}
    for name in (leaf.table, *finer_tables(audit.card, leaf.table)):
        table = audit.evidence.tables.get(name)
        if table is None or not table.has_columns(leaf.columns):
            break
        if table.computed:
            left = min(scored - _computed_columns(table, audit.design), left, key=len)
    return left


def _scored_columns(leaf: Leaf, audit: Audit) -> set[str]:
    """Those of its columns that say something about an output, as against its prompt."""
    design, signals = audit.design, audit.card.known("scorer", "signals") or {}
    scored = {*leaf.reads.numbers, *(column for column in leaf.label_columns if column in signals)}
    scored |= {*leaf.reads.labels} - {*design.labels, *design.columns}
    if design.slices:  # any column that the design does not give could be a judgement of the output
        table = audit.evidence.tables.get(leaf.table)
        given = {*RESERVED_COLUMNS, *design.labels, *design.columns, *_OF_REQUESTS}
        scored |= {*leaf.label_columns} - given.union(table.of_design if table else ())
    if design.slices and not design.names_groups:
        scored |= design.slice_columns.intersection(leaf.label_columns)
    return scored


def _computed_columns(table: Table, design: Design) -> set[str]:
    """The columns that were computed from raw outputs, with the slice or attributes that follow from them."""
    gained = {*design.attributes} if "slice" in table.computed else set()
    stored = {*design.attributes}.intersection(table.columns) - table.computed
    if table.computed.intersection(design.attributes) and not stored:
        gained.add("slice")
    return {*table.computed, *gained.difference(table.columns)}
