"""Keeps a table's steps from hiding outputs: words each step, and finds what they dropped or made up."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence, Set

from fairness_card.card.design import Design
from fairness_card.card.lineage import TableGraph
from fairness_card.card.read_design import RESERVED_COLUMNS
from fairness_card.card.views import Compute, StepEntry, TableEntry
from fairness_card.evidence.coverage import DECLARE_IT
from fairness_card.evidence.shortfall import lacking_words
from fairness_card.findings import Pointer, Problem
from fairness_card.findings.wording import clip, counted, listing
from fairness_card.measures import MEASURES
from fairness_card.measures.table import Table
from fairness_card.quantities.tree import Leaf
from fairness_card.tables.lineage import HEADERS, ROWS, Drop
from fairness_card.tables.read import Reading

_BY_SIZE = ("mean", "sum", "count", "share", "ratio")


def constant_columns(name: str, reading: Reading, leaves: Sequence[Leaf]) -> dict[str, Problem]:
    """The measured columns of a table that rest on no column of a file, each with its error."""
    problems = {}
    for leaf in (leaf for leaf in leaves if leaf.table == name):
        for column in leaf.reads.columns:
            if (
                column in reading.origins
                and not reading.origins[column].reads
                and column not in leaf.compute.between
            ):
                message = f"{leaf.metric.name} measures {clip(column)}, which reads no column of a file"
                hint = "work it out from the outputs; a number that is only typed in is `asserted`"
                problems[column] = Problem("column-constant", leaf.at, message, hint)
    return problems


def typed_sizes(table: Table, reading: Reading) -> Iterator[Problem]:
    """An `n` that is only typed in would meet the design however many outputs there were."""
    if table.entry.rows == "cells" and "n" in reading.origins and not reading.origins["n"].reads:
        message = f"the n of {table.name} reads no column of a file, so it could hide missing outputs"
        hint = "release it in the file, or count the rows in an `aggregate`"
        yield Problem("column-constant", ("tables", table.name, "steps"), message, hint, on_key=True)


def cells_as_samples(name: str, graph: TableGraph, leaves: Sequence[Leaf]) -> Iterator[Problem]:
    """Warns where each cell of a source counts as one output, only because `rows` was left out."""
    source = _source_of_cells(name, graph)
    if source and any(leaf.compute.weight is None and leaf.compute.measure in _BY_SIZE for leaf in leaves):
        message = f"each row of {name} counts as one output, though in {source} it stands for n of them"
        hint = "give it `rows: cells` and its keys; or `rows: samples`, if each row is meant to count once"
        yield Problem("cells-unweighted", ("tables", name, "from"), message, hint, on_key=True)


def _source_of_cells(name: str, graph: TableGraph) -> str | None:
    entry = graph.entries[name]
    for source in () if entry.is_summed or "rows" in entry.model_fields_set else entry.sources:
        above = graph.entries[source]
        if found := (
            source if above.rows == "cells" and not above.counts else _source_of_cells(source, graph)
        ):
            return found
    return None


def drop_problems(
    name: str, reading: Reading, graph: TableGraph, design: Design, leaves: Sequence[Leaf], kept: Set[str]
) -> Iterator[Problem]:
    """Finds the steps that lose a slice or outputs. `kept` has the columns of refusals that a card keeps."""
    origins = reading.origins
    measured = {
        read for leaf in leaves for c in leaf.reads.numbers if c in origins for read in origins[c].reads
    }
    measured -= {"slice", *design.labels}
    for drop in (drop for drop in reading.drops if drop.dropped.total()):
        table = str(drop.at[1])
        if graph.entries[table].sources:
            yield from _lost_in_analysis(drop, table, kept)
        elif design.slices and drop.at[-1] == "filter" and (scores := sorted(drop.reads & measured)):
            message = f"this filter picks the outputs of {table} by {listing(scores)}, which is measured"
            yield Problem(
                "outputs-dropped", drop.at, message, "pick them by what was asked, such as the model"
            )
        elif design.slices and table in (name, *graph.sources(name)):
            yield from _unscored(drop, graph.entries[table])


def _lost_in_analysis(drop: Drop, table: str, kept: Set[str]) -> Iterator[Problem]:
    if gone := [label for label in +drop.dropped if label and not drop.kept[label]]:
        message = f"this step drops every row of the slice {listing(gone)} from {table}"
        hint = "keep some rows of each slice, so that the result is about all"
        yield Problem("outputs-dropped", drop.at, message, hint)
    elif refusals := sorted(drop.reads & kept):
        message = f"this step drops rows by {listing(refusals)}, and the card says that refusals are kept"
        hint = "remove it; or, if refusals are reported apart, write retention_policy: scored-separately"
        yield Problem("outputs-dropped", drop.at, message, hint)


def _unscored(drop: Drop, entry: TableEntry) -> Iterator[Problem]:
    """An `aggregate` would let outputs with no value count towards the design, and towards no number."""
    aggregate = entry.steps[int(drop.at[3])].aggregate
    if aggregate and not aggregate.keep_rows:
        message = f"this step skips rows with no value, which leaves {lacking_words(+drop.dropped)}"
        if entry.incomplete:
            yield Problem("outputs-dropped", drop.at, message, "let `n` count only the rows that have one")
        else:
            yield Problem("outputs-missing", drop.at, message, f"fill them in, {DECLARE_IT}")


def dropped_rows(tables: Sequence[str], readings: Mapping[str, Reading], graph: TableGraph) -> Counter[str]:
    """By slice, the rows that steps dropped on the way from a file's table to these."""
    return sum((drop.dropped for drop in own_drops(tables, readings, graph)), Counter())


def own_drops(tables: Sequence[str], readings: Mapping[str, Reading], graph: TableGraph) -> list[Drop]:
    """What steps dropped, but for those that pick the audit's rows out of a file."""
    drops = _drops(tables, readings).values()
    return [drop for drop in drops if graph.entries[str(drop.at[1])].sources or drop.at[-1] == "aggregate"]


def _drops(tables: Sequence[str], readings: Mapping[str, Reading]) -> dict[Pointer, Drop]:
    return {drop.at[:4]: drop for name in tables if name in readings for drop in readings[name].drops}


def step_lines(tables: Sequence[str], readings: Mapping[str, Reading], graph: TableGraph) -> list[str]:
    """A line for each step of these tables and of those that they use, with the rows that it dropped."""
    lines, drops = [], _drops(tables, readings)
    for name in graph.with_uses(tables):
        entry = graph.entries.get(name) or TableEntry()
        lines += [f"{name}: from {' and '.join(entry.sources)}"] if entry.sources else []
        lines += [f"{name}: {column} is in percent" for column, how in entry.columns.items() if how.scale]
        for index, step in enumerate(entry.steps):
            drop = drops.get(("tables", name, "steps", index))
            lines += [f"{name}: {words}{_drop_words(drop) if drop else ''}" for words in step_words(step)]
    return lines


def _drop_words(drop: Drop) -> str:
    if not (count := drop.dropped.total()):
        return ""
    slices = ", ".join(f"{rows:,} of slice {name}" for name, rows in drop.dropped.items() if name and rows)
    verb = "skips a missing value in" if drop.at[-1] == "aggregate" else "drops"
    return f" ({verb} {count:,} of {counted(count + drop.kept.total(), 'row')}{slices and f': {slices}'})"


def step_words(step: StepEntry) -> Iterator[str]:
    if step.filter is not None:
        yield " ".join(["filter", *step.filter.split()])
    yield from (
        " ".join(["calculate", name, "=", *formula.split()])
        for name, formula in (step.calculate or {}).items()
    )
    if unpivot := step.unpivot:
        which = ", ".join(unpivot.columns) or f"the columns like {unpivot.match}"
        yield f"unpivot {which} into {', '.join(unpivot.names)} and {unpivot.values}"
    if pivot := step.pivot:
        values = ", ".join(pivot.value_columns)
        yield f"pivot {values} into a column for each {pivot.names}, by {', '.join(pivot.by)}"
    if join := step.join:
        by = ", ".join(
            ours if ours == theirs else f"{ours} = {theirs}" for ours, theirs in join.pairs.items()
        )
        yield f"join {join.table} by {by}" + (
            "" if join.unmatched == "error" else f"; unmatched rows are {join.unmatched}"
        )
    if aggregate := step.aggregate:
        columns = "; ".join(
            f"{name} = {_measure_words(compute)}" for name, compute in aggregate.columns.items()
        )
        by = f" by {', '.join(aggregate.by)}" if aggregate.by else ""
        yield f"aggregate{by}{', keeping the rows' if aggregate.keep_rows else ''}: {columns}"


def _measure_words(compute: Compute) -> str:
    if compute.measure == "count":
        return "number of rows" + (f" with a {compute.column}" if compute.column else "")
    measure = MEASURES[compute.measure]
    is_sound = compute.model_fields_set >= {*measure.keys} and not measure.fault(compute)
    return measure.words(compute) if is_sound else compute.measure


def design_columns(reading: Reading, design: Design) -> frozenset[str]:
    """The columns that steps worked out from a prompt's labels alone, which say nothing of its output."""
    read_from_outputs = () if design.names_groups else ("slice", *design.attributes)
    given = {*design.labels, *design.columns}.difference(read_from_outputs)
    return frozenset(
        name for name, origin in reading.origins.items() if origin.reads and origin.reads <= given
    )


def rescored_columns(
    reading: Reading, scored: frozenset[str], graph: TableGraph, design: Design
) -> frozenset[str]:
    """The columns that follow from raw outputs alone, given those that were `scored` from them."""
    known = {*scored, *design.labels, *design.columns, *RESERVED_COLUMNS, HEADERS, ROWS}
    if any(graph.entries[str(drop.at[1])].sources and not drop.reads <= known for drop in reading.drops):
        return frozenset()  # a stored score chose the rows
    return frozenset(
        name for name, origin in reading.origins.items() if origin.reads & scored and origin.reads <= known
    )
