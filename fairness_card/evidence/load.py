"""Reads a card's tables, and holds each to the design and to the table that it summarises."""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import permutations
from typing import TYPE_CHECKING

import numpy as np

from fairness_card.card.design import Design
from fairness_card.card.lineage import TableGraph
from fairness_card.card.model import Card
from fairness_card.card.views import TableEntry
from fairness_card.evidence.coverage import (
    DECLARE_IT,
    Coverage,
    check_coverage,
    expected_design,
    expected_total,
)
from fairness_card.evidence.design_labels import with_slice_columns
from fairness_card.evidence.media_hashes import media_problems
from fairness_card.evidence.misreadings import encoding_problem, relabelling_problems
from fairness_card.evidence.needs import (
    Extras,
    as_read,
    claimed_leaves,
    finer_tables,
    metric_leaves,
    table_needs,
)
from fairness_card.evidence.outdated_signals import outdated_problems
from fairness_card.evidence.output_checks import output_problems
from fairness_card.evidence.prompt_checks import prompt_problems
from fairness_card.evidence.raw_outputs import MISSING, RawOutputs
from fairness_card.evidence.rollup import check_rollup, disagreements
from fairness_card.evidence.scorer_errors import ScorerCheck, scorer_checks
from fairness_card.evidence.shortfall import Shortfall, by_slice, in_state, lacking_words, without_failures
from fairness_card.evidence.step_checks import (
    cells_as_samples,
    constant_columns,
    design_columns,
    drop_problems,
    rescored_columns,
    typed_sizes,
)
from fairness_card.files import Access, locate
from fairness_card.findings import Problem, ProblemError
from fairness_card.findings.wording import counted, suggest
from fairness_card.measures.table import EVERYTHING, Table, row_problems
from fairness_card.quantities.resolve import Plan
from fairness_card.quantities.tree import Leaf
from fairness_card.signals.outcomes import OUTCOME, OUTCOMES
from fairness_card.signals.signal_set import Signals
from fairness_card.tables.cells import Cells, Integers
from fairness_card.tables.headers import Needs
from fairness_card.tables.lineage import AS_IT_IS
from fairness_card.tables.read import Reading, TableReader

if TYPE_CHECKING:
    from fairness_card.documents.read import DocumentReading


@dataclass
class Evidence:
    """The tables of one card."""

    readings: dict[str, Reading] = field(default_factory=dict)
    tables: dict[str, Table] = field(default_factory=dict)  # those that numbers can be derived from
    coverage: dict[str, Coverage] = field(default_factory=dict)
    shortfalls: dict[str, Shortfall] = field(default_factory=dict)
    lacking: dict[str, Counter[str]] = field(default_factory=dict)  # by table, then by slice
    finer: dict[str, list[str]] = field(default_factory=dict)  # by summary, declared or not; the finest last
    scorer_checks: list[ScorerCheck] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)
    media_problems: list[Problem] = field(default_factory=list)  # no number rests on a media file
    documents: Mapping[str, "DocumentReading"] = field(default_factory=dict)

    @property
    def document_problems(self) -> list[Problem]:
        return [problem for reading in self.documents.values() for problem in reading.problems]

    @property
    def holds(self) -> bool:
        return not any(problem.is_error for problem in self.problems)

    def errors_in(self, table: str) -> list[Problem]:
        return [p for p in self.problems if p.is_error and p.at[:2] == ("tables", table)]


def load_evidence(
    plan: Plan,
    design: Design,
    signals: Signals,
    prompt_file: Cells | None,
    reader: TableReader,
    extras: Extras,
) -> Evidence:
    """Reads every table of a card, and checks its coverage, its roll-up, its outputs and its media."""
    card = plan.card
    claimed = claimed_leaves(plan, card.headlines)  # the uses of tables under a claim or a rule
    leaves = claimed + metric_leaves(plan)
    evidence = _read_all(
        plan, design, signals, table_needs(plan, design, leaves, signals, extras), leaves, reader
    )
    read, graph = dict(evidence.tables), plan.tables
    apart = _not_of_the_design(graph, leaves)
    excluded = {label for leaf in leaves for label in leaf.compute.exclude}
    kept = {*signals.refusals, OUTCOME} if design.slices and card.keeps_refusals else set()
    for name in _finest_first(read, card, graph):
        finer = evidence.finer[name] = finer_tables(card, name)
        table = _inheriting_incomplete(
            read[name], [card.tables[other].view for other in (*finer, *graph.uses(name))]
        )
        own, expected = _resting_on(name, claimed, card), expected_design(card, design, table)
        analysed = [leaf for leaf in claimed if name in graph.sources(leaf.table)]
        total, is_held = (
            expected_total(card, design) if own or analysed else None,
            design.slices and name not in apart,
        )
        coverage = check_coverage(table, expected, total, excluded) if is_held else Coverage(table)
        source = next((other for other in finer if other in evidence.coverage), None)
        if source is not None:
            coverage.problems = _as_summary(coverage, source, _resting_on(finer[-1], leaves, card), evidence)
        coverage.problems += typed_sizes(table, evidence.readings[name]) if is_held else ()
        evidence.coverage[name] = coverage
        evidence.problems += coverage.problems
        if not coverage.is_usable or not evidence.tables.keys() >= {*graph.uses(name)}:
            del evidence.tables[name]
            continue
        above = tuple(
            evidence.shortfalls[other] for other in graph.entries[name].uses if other in evidence.shortfalls
        )
        evidence.tables[name], evidence.shortfalls[name] = (
            coverage.table,
            _shortfall(coverage, design, above, own),
        )
        if source is None or not (coverage.problems or evidence.errors_in(source)):
            _report_shortfall(evidence, name, own)
        if name not in apart and (analysed or any(leaf.table == name for leaf in own)):
            evidence.problems += _too_coarse(coverage.table, expected)
        if measuring := [leaf for leaf in claimed if leaf.table == name]:
            evidence.problems += drop_problems(name, evidence.readings[name], graph, design, measuring, kept)
            evidence.problems += cells_as_samples(name, graph, measuring)
    evidence.problems += _unknown_finer_tables(card)
    for name, table in evidence.tables.items():
        evidence.problems += output_problems(card, design, table)
        evidence.problems += [] if name in apart else prompt_problems(card, design, table, prompt_file)
        evidence.problems += relabelling_problems(card, design, table)
    _compare_apart(card, design, claimed, evidence, apart)
    evidence.scorer_checks, of_scorers = scorer_checks(signals, evidence.tables, claimed)
    evidence.problems += [*of_scorers, *outdated_problems(signals, claimed, evidence.tables, evidence.finer)]
    evidence.media_problems += media_problems(card, evidence.readings, reader.access)
    # An invalid signal has its own finding, so the column that it would have given needs none.
    invalid = frozenset(signals.declared) - signals.valid.keys()
    for name, table in evidence.tables.items():
        constants = constant_columns(name, evidence.readings[name], leaves)
        evidence.problems += constants.values()
        unreadable = table.unreadable | invalid.difference(table.columns) | constants.keys()
        evidence.tables[name] = replace(table, unreadable=unreadable)
    return evidence


def _not_of_the_design(graph: TableGraph, leaves: Sequence[Leaf]) -> set[str]:
    """The analyses of other tables, and the tables that rows are only looked up in."""
    measured = {name for leaf in leaves for name in (leaf.table, *graph.sources(leaf.table))}
    used = {other for entry in graph.entries.values() for other in entry.uses}
    return {name for name, entry in graph.entries.items() if entry.sources} | (used - measured)


def _finest_first(names: Collection[str], card: Card, graph: TableGraph) -> list[str]:
    """Each table after those that it rests on, and otherwise after those that it summarises."""
    by_size = sorted(names, key=lambda name: len(finer_tables(card, name)))
    return [name for name in graph.with_uses(by_size) if name in names]


def _read_all(
    plan: Plan,
    design: Design,
    signals: Signals,
    needs: Mapping[str, tuple[Needs, RawOutputs | None]],
    leaves: Sequence[Leaf],
    reader: TableReader,
) -> Evidence:
    evidence, access, card, graph = Evidence(), reader.access, plan.card, plan.tables
    with_steps = {
        each for name, e in graph.entries.items() if e.steps or e.sources for each in (name, *e.uses)
    }
    if with_steps:  # few cards have any, and formulas take a while to import
        from fairness_card.evidence.stepped import SteppedTables

        stepped = SteppedTables(graph, needs, design, signals, reader)
    for name, entry in graph.entries.items():
        if not evidence.tables.keys() >= {*entry.uses}:
            continue  # what it rests on is withheld, or has a finding
        if entry.withheld is None or name in access.frames:
            own, outputs = needs[name]
            by = partial(stepped.read, name) if name in with_steps else None
            evidence.readings[name] = reader.read(
                ("tables", name), entry, own, [outputs] if outputs else [], by=by
            )
            _add_table(evidence, name, graph, own, outputs, design)
            if misread := encoding_problem(
                card, name, evidence.readings[name], _resting_on(name, leaves, card)
            ):
                evidence.problems = [p for p in evidence.problems if p.at[:2] != ("tables", name)] + [misread]
                evidence.tables.pop(name, None)
        elif _is_there(entry, access):
            # Reading it could put private rows on a page, and to pass it would leave its numbers unchecked.
            message = f"the table {name} is said to be withheld, but its file is here"
            hint = "remove `withheld` to have its numbers checked, or remove `path`"
            evidence.problems.append(Problem("key-conflict", ("tables", name, "withheld"), message, hint))
    evidence.problems = [problem for problem in evidence.problems if not _is_echo(problem, card, evidence)]
    return evidence


def _compare_apart(
    card: Card, design: Design, claimed: Sequence[Leaf], evidence: Evidence, others: set[str]
) -> None:
    """Two tables of the same outputs must agree, whether or not one says that it summarises the other."""
    valid = {
        name: table
        for name, table in evidence.tables.items()
        if not (evidence.errors_in(name) or name in others)
    }
    for name, other in permutations(valid, 2):
        uses = [leaf for leaf in claimed if leaf.table == name]
        # Two tables that are both claimed from are meant to differ, as before and after a mitigation.
        shown = [
            leaf
            for leaf in claimed
            if leaf.table == other and (not design.slices or _is_by_slice(leaf, design))
        ]
        taken = {column for leaf in shown for column in leaf.reads.columns}
        if not uses or other in finer_tables(card, name) or name in finer_tables(card, other):
            continue
        measured = {column for leaf in uses for column in leaf.reads.columns} - taken
        is_raw = bool(design.slices and valid[other].computed & measured and not valid[name].computed)
        if is_raw:
            evidence.finer[name] = [*evidence.finer[name], other]
        rule = "rollup-mismatch" if is_raw else "tables-disagree"
        evidence.problems += disagreements(
            rule, valid[name], valid[other], measured, uses, of_one_design=bool(design.slices)
        )


def _is_by_slice(leaf: Leaf, design: Design) -> bool:
    return not leaf.filters and not design.slice_columns.isdisjoint(leaf.label_columns)


def _is_there(entry: TableEntry, access: Access) -> bool:
    try:
        return bool(entry.path and locate(entry.path, access, (), folder=True))
    except ProblemError:
        return False  # as it should be, for a table that is withheld


def _add_table(
    evidence: Evidence, name: str, graph: TableGraph, needs: Needs, outputs: RawOutputs | None, design: Design
) -> None:
    reading, entry = evidence.readings[name], graph.entries[name]
    if reading.origins:  # the steps have seen to its text, and its columns may be another table's
        specs = {column: origin.spec for column, origin in reading.origins.items() if origin.spec != AS_IT_IS}
        entry = entry.model_copy(
            update={"columns": specs, "text": entry.text if entry.text in reading.columns else None}
        )
    fractions = [problem for problem in reading.problems if problem.rule == "table-impossible-rate"]
    if fractions and entry.rows == "samples" and "n" in reading.columns:
        # Cells were taken for samples. The hint says so, and every other finding would follow from it.
        evidence.problems.append(min(fractions, key=lambda problem: problem.line or 0))
        return
    evidence.problems += reading.problems
    if reading.cells is None:
        return
    has_outcomes = entry.text or OUTCOME in reading.cells.verbatim
    cells, failed = without_failures(reading.cells) if has_outcomes else (reading.cells, None)
    has_text = entry.text is not None and entry.text in reading.columns
    if entry.text and not has_text:
        message, hint = (
            f"{reading.file} has no column {entry.text}",
            suggest(entry.text, reading.columns, "columns"),
        )
        evidence.problems.append(Problem("column-unknown", ("tables", name, "text"), message, hint))
    rescored = outputs.possible_with(reading.columns) if outputs else frozenset()
    computed = rescored if has_text else frozenset()
    if reading.origins:
        rescored, texts = frozenset(), (graph.entries[each].text for each in (name, *graph.uses(name)))
        above = (evidence.tables[each].computed for each in graph.uses(name))
        scored = frozenset(filter(None, texts)).union(outputs.names if outputs else (), *above)
        computed = rescored_columns(reading, scored, graph, design)
    renamed = {column: tuple(spec.labels.values()) for column, spec in entry.columns.items() if spec.labels}
    own_labels = {**needs.declared, **({OUTCOME: OUTCOMES} if has_outcomes else {})}
    looked_for = () if design.names_groups else ("slice", *design.attribute_of_slice)
    evidence.tables[name] = Table(
        name,
        reading.file,
        as_read(entry, needs),
        with_slice_columns(cells, design),
        reading.columns,
        reading.unreadable if has_text else reading.unreadable | rescored.difference(reading.columns),
        failed=failed,
        computed=computed,
        of_design=design_columns(reading, design),
        declared=renamed | own_labels,
        own_labels=own_labels,
        expected={column: design.labels[column] for column in looked_for if column in design.labels},
    )


def _is_echo(problem: Problem, card: Card, evidence: Evidence) -> bool:
    """Whether a summary's missing header repeats its finer table's, which one `columns` entry would mend."""
    if problem.rule != "table-header-missing":
        return False
    said = [p for finer in finer_tables(card, str(problem.at[1])) for p in evidence.errors_in(finer)]
    is_loop = any(problem.at[1] in finer_tables(card, str(p.at[1])) for p in said)
    return not is_loop and any((p.message, p.hint) == (problem.message, problem.hint) for p in said)


def _inheriting_incomplete(table: Table, finer: Sequence[TableEntry | None]) -> Table:
    reason = next((entry.incomplete for entry in (table.entry, *finer) if entry and entry.incomplete), None)
    return replace(table, entry=table.entry.model_copy(update={"incomplete": reason}))


def _resting_on(name: str, leaves: Sequence[Leaf], card: Card) -> list[Leaf]:
    return [leaf for leaf in leaves if name in (leaf.table, *finer_tables(card, leaf.table))]


def _as_summary(coverage: Coverage, finer: str, leaves: Sequence[Leaf], evidence: Evidence) -> list[Problem]:
    """The problems of a summary: its differences from the finer table, which answers for the design."""
    errors = evidence.errors_in(finer)
    if not coverage.is_usable:
        said = {problem.message for problem in errors}
        return [problem for problem in coverage.problems if problem.message not in said]
    if finer not in evidence.tables:
        return []
    is_whole = not any(problem.rule in ("outputs-missing", "n-mismatch") for problem in errors)
    differences = check_rollup(coverage.table, evidence.tables[finer], leaves, fine_is_whole=is_whole)
    return differences or [problem for problem in coverage.problems if problem.is_error and not errors]


def _shortfall(
    coverage: Coverage, design: Design, above: tuple[Shortfall, ...], claimed: Sequence[Leaf]
) -> Shortfall:
    of_slices = design.attributes if "slice" in coverage.grain else ()
    may_be_blank = frozenset({*coverage.grain, *of_slices, *coverage.optional.intersection(design.factors)})
    may_be_blank = may_be_blank.union(*(each.may_be_blank for each in above))
    excused = coverage.table.entry.incomplete is not None and coverage.surplus is None
    excused = excused and all(each.excused or not each.lacking(()) for each in above)
    optional = coverage.optional.union(*(each.optional for each in above))
    bounded = frozenset(rule.column for leaf in claimed for rule in leaf.filters if rule.bounds)
    return Shortfall(
        coverage.table, excused, coverage.absent, may_be_blank, optional, coverage.surplus, above, bounded
    )


def _report_shortfall(evidence: Evidence, name: str, claimed: Sequence[Leaf]) -> None:
    """Reports failed requests, empty cells and a declared shortfall. `check_coverage` reports the rest."""
    shortfall, at = evidence.shortfalls[name], ("tables", name)
    table = shortfall.table
    columns = list(dict.fromkeys(column for leaf in claimed for column in leaf.columns))
    if table.entry.incomplete is None:
        if table.failed is not None and table.failed.sum() >= shortfall.counted_absent:
            # The rows themselves say more than the counts of the design do.
            said = [p for p in evidence.errors_in(name) if p.rule == "outputs-missing"]
            evidence.problems = [p for p in evidence.problems if p not in said] + _failed_rows(
                table, table.failed
            )
        evidence.problems += [problem for column in columns for problem in _empty_cells(shortfall, column)]
    elif shortfall.excused and (lacking := shortfall.lacking(columns)):
        evidence.lacking[name] = lacking
        if claimed:
            message = f"the table {name} is declared incomplete, with {lacking_words(lacking)}"
            hint = "numbers that this touches are derived from the outputs that are there, and marked"
            evidence.problems.append(Problem("table-incomplete", at, message, hint))


def _failed_rows(table: Table, failed: Integers) -> list[Problem]:
    missing, problems = in_state(table.cells, MISSING), []
    no_text = f"{table.entry.text} holds no answer here, and the row's outcome does not explain that"
    give_it = f"give the text; or the outcome empty, refused or blocked if it was so; {DECLARE_IT}"
    for rows, cause, hint in (
        (failed * missing, no_text, give_it),
        (failed * ~missing, "this request ended in an error", f"run again, {DECLARE_IT}"),
    ):
        wrong_cells = [(int(rows.nonzero()[0][0]), (cause, hint))] if rows.any() else []
        detail = lacking_words(by_slice(table, rows, EVERYTHING, frozenset()))
        problems += [
            replace(p, detail=detail)
            for p in row_problems("outputs-missing", table, wrong_cells, lambda x: x)
        ]
    return problems


def _empty_cells(shortfall: Shortfall, column: str) -> list[Problem]:
    empty = shortfall.empty_outputs(column)
    cells = np.flatnonzero(empty)
    if not len(cells):
        return []
    table = shortfall.table
    is_exact = table.entry.rows == "cells" or column not in table.cells.sums
    first = int(cells[np.argmin(table.cells.first_row[cells])])
    where = "here" if is_exact or empty[first] == table.cells.n[first] else "here or further down"
    message = f"{column} is empty {where}, for {counted(int(empty.sum()), 'output')} in all"
    is_analysis = table.entry.steps or table.entry.sources
    hint = f"fill it in, {'`filter` such rows out, ' if is_analysis else ''}{DECLARE_IT}"
    return row_problems("outputs-missing", table, [(first, message)], lambda text: (text, hint))


def _too_coarse(table: Table, design: Design) -> Iterator[Problem]:
    at, has = ("tables", table.name), {*table.cells.labels, *table.unreadable}
    if design.names_groups and design.slices and "slice" not in has:
        hint = "name the column that holds it, as in `columns: {slice: HEADER}`"
        yield Problem(
            "slice-column-missing", at, f"the prompts name groups, and {table.name} has no slice column", hint
        )
    elif len(design.labels.get("family", ())) > 1 and "family" not in has:
        message = (
            f"the table {table.name} pools the prompt families, so a verdict that differs by family is hidden"
        )
        yield Problem("table-coarse", at, message, "release a row for each slice and family at least")


def _unknown_finer_tables(card: Card) -> Iterator[Problem]:
    for name, entry in card.tables.items():
        finer, at = entry.view and entry.view.summarises, (*entry.at, "summarises")
        last = card.tables[(name, *finer_tables(card, name))[-1]].view
        if finer and finer not in card.tables:
            yield Problem(
                "reference-unknown", at, f"there is no table {finer}", suggest(finer, card.tables, "tables")
            )
        elif last and last.summarises == name and name == min([name, *finer_tables(card, name)]):
            yield Problem(
                "cycle", at, f"the table {name} summarises itself", "the finest table summarises nothing"
            )
