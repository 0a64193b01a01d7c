"""Whether the tables have the columns and labels that a quantity names."""

from collections.abc import Iterator

from fairness_card.card.edit import key_text
from fairness_card.card.labels import Spellings
from fairness_card.card.views import Quantity
from fairness_card.evidence.shortfall import Shortfall
from fairness_card.findings import Pointer, Problem
from fairness_card.findings.wording import clip, closest, listing, suggest
from fairness_card.measures.general import absent_labels
from fairness_card.measures.table import Filter, Table
from fairness_card.quantities.evaluate import Engine, unpicked
from fairness_card.quantities.tree import Leaf, Node
from fairness_card.tables.arrays import group
from fairness_card.tables.headers import suggest_column
from fairness_card.tables.lineage import AS_IT_IS
from fairness_card.tables.notation import is_missing, number_in, numbers_in

MAX_ZERO_SHARES = 100_000


def is_unreadable(leaf: Leaf, table: Table) -> bool:
    return not table.unreadable.isdisjoint(leaf.columns)


def is_computable(quantity: Quantity, per: tuple[str, ...], engine: Engine) -> bool:
    """Whether these tables can give a quantity that the card does not claim, and that is only tried."""
    for leaf in engine.plan.leaves(quantity, per=per):
        table = engine.tables.get(leaf.table)
        if table is None or is_unreadable(leaf, table) or unmet(leaf, table):
            return False
        if ungrouped_share(leaf, ()) or too_many_shares(leaf, table, ()):
            return False
    return True


def unmet(leaf: Leaf, table: Table, shortfall: Shortfall | None = None) -> list[Problem]:
    """The errors that stop a leaf from being computed on its table, and warnings about its labels."""
    problems = list(_missing_columns(leaf, table))
    if leaf.measure.needs_samples and leaf.reads.per_output and table.entry.rows == "cells":
        message = f"a {leaf.compute.measure} needs a row for each output, and {table.file} holds cells"
        hint = "release the samples, or mark the claim `asserted`"
        problems.append(Problem("measure-misused", (*leaf.at, "compute", "measure"), message, hint))
    excluded = Spellings(leaf.compute.exclude)
    if both := [label for label in leaf.compute.of if excluded.find(label) is not None]:
        message = f"{leaf.metric.name} both counts and excludes {clip(both[0])}, so it is never counted"
        at = (*leaf.at, "compute", "exclude")
        problems.append(Problem("measure-misused", at, message, "take it out of `of` or of `exclude`"))
    return [
        *problems,
        *_means_as_labels(leaf, table),
        *_unknown_labels(leaf, table, shortfall),
        *_not_numbers(leaf, table),
    ]


def _means_as_labels(leaf: Leaf, table: Table) -> Iterator[Problem]:
    """A test that counts labels would take each cell's rate for a label that all of its outputs have."""
    if table.entry.rows != "cells" or leaf.compute.measure != "test":
        return
    keys = (*table.entry.keys, table.entry.counts and table.entry.counts.into)
    for column in {leaf.compute.column, leaf.compute.against}.intersection(table.cells.labels).difference(
        keys
    ):
        numbers = set(
            numbers_in([label for label in table.cells.labels[column].names if not is_missing(label)])
        )
        if None not in numbers and (numbers - {0, 1} or table.entry.columns.get(column, AS_IT_IS).total):
            message = f"this test counts labels, and in a table of cells {column} holds means or totals"
            hint = "`calculate` the two counts, and list them under `counts`; or make it a key"
            yield Problem("measure-misused", (*leaf.at, "compute", "column"), message, hint)


def _not_numbers(leaf: Leaf, table: Table) -> Iterator[Problem]:
    """Bounds in a `where` would pass over a cell that holds no number."""
    for rule in (rule for rule in leaf.filters if rule.bounds and rule.column in table.cells.labels):
        labels = table.cells.labels[rule.column].names
        words = (x for x, number in zip(labels, numbers_in(labels), strict=True) if x and number is None)
        if word := next((x for x in words if not is_missing(x)), None):
            message = (
                f"this compares {rule.column} with a number, and a row has the {rule.column} {clip(word)}"
            )
            hint = "give it a number under `columns`, or `filter` such rows out"
            yield Problem("table-not-a-number", rule.at, message, hint, on_key=True)


def unpicked_report(leaf: Leaf, at: Pointer) -> list[Problem]:
    return [Problem("measure-misused", (*at, "report"), *cause)] if (cause := unpicked(leaf)) else []


def idle_picks(tree: Node) -> Iterator[Problem]:
    """A `report` or a `term` with nothing to pick from would be passed over, and another number checked."""
    for term in tree.terms(nested=True):
        leaves = term.leaves()
        for key, has in (
            ("report", any(x.measure.reports for x in leaves)),
            ("term", any(x.compute.model for x in leaves)),
        ):
            if key in term.own_picks and not has:
                message = (
                    f"{clip(term.name)} is no {'test or ' * (key == 'report')}regression, so it has no {key}"
                )
                at = (*term.at, key if term.offset is None else "formula")
                yield Problem("measure-misused", at, message, "remove it", offset=term.offset)


def ungrouped_share(leaf: Leaf, at: Pointer) -> list[Problem]:
    shared = leaf.compute.shared_column
    if shared is None or shared in dict(leaf.grouping):
        return []
    message = f"{leaf.metric.name} is the share of each {shared}, but this does not say of which"
    hint = f"put {shared} in `per` or `across`, or give the metric an `of`"
    return [Problem("measure-misused", (*at, "metric"), message, hint)]


def too_many_shares(leaf: Leaf, table: Table, at: Pointer) -> list[Problem]:
    """Refuses a claim with too many shares of zero, whose number can grow as the square of the rows."""
    cells, columns = table.cells, dict(leaf.grouping)
    shared = leaf.compute.shared_column
    if shared not in columns or not cells.labels.keys() >= columns.keys():
        return []
    others = [cells.labels[column].codes for column in columns if column != shared]
    shares = len(group(others, len(cells))[1]) * len(cells.labels[shared].names)
    if shares <= len(cells) + MAX_ZERO_SHARES:
        return []
    message = f"{leaf.metric.name} has {shares:,} shares here, and at most {MAX_ZERO_SHARES:,} may be 0"
    return [Problem("table-too-large", at, message, "group by fewer columns, or name the labels with `of`")]


def _missing_columns(leaf: Leaf, table: Table) -> Iterator[Problem]:
    key_of = {
        getattr(leaf.compute, key): key
        for key in leaf.compute.model_fields_set
        if isinstance(getattr(leaf.compute, key), str) and key != "measure"
    }
    key_of |= {
        c: key for key in ("between", "columns", "predictors", "cluster") for c in getattr(leaf.compute, key)
    }
    named: list[tuple[str, Pointer, bool]] = [(rule.column, rule.at, True) for rule in leaf.filters]
    named += [(column, at, False) for column, at in leaf.grouping]
    for column in leaf.reads.columns:
        key = ("name",) if column == leaf.metric.name else ("compute", key_of.get(column, "measure"))
        named.append((column, (*leaf.at, *key), False))
    for column, at, on_key in named:
        if column not in {*table.cells.labels, *table.cells.sums, *table.unreadable}:
            hint = f"{suggest_column(column, table.columns)} (`columns` can give a header another name)"
            yield Problem(
                "column-unknown", at, f"{table.file} has no column {clip(column)}", hint, on_key=on_key
            )


def _unknown_labels(leaf: Leaf, table: Table, shortfall: Shortfall | None) -> Iterator[Problem]:
    labels = table.cells.labels
    for rule in leaf.filters:
        for label in rule.labels if rule.column in labels else ():
            if not _can_select(table, rule, label) and not (
                shortfall and shortfall.explains(rule.column, label)
            ):
                yield _unknown(table, rule.column, label, rule.at)
    compared: dict[str, dict[str, tuple[str, ...]]] = {
        "between": leaf.compute.between,
        "reference": {c: (x,) for c, x in leaf.compute.reference.items()},
    }
    for key, column, label in ((k, c, x) for k, named in compared.items() for c in named for x in named[c]):
        if column in labels and table.find_label(column, label) is None:
            yield _unknown(table, column, label, (*leaf.at, "compute", key, column))
    yield from _counted_labels(leaf, table)


def _counted_labels(leaf: Leaf, table: Table) -> Iterator[Problem]:
    column, labels = leaf.compute.column, table.cells.labels
    if column not in leaf.reads.labels or column not in labels:
        return
    may_be_absent = leaf.compute.measure in ("share", "test") and not table.entry.is_first_format
    if may_be_absent:
        yield from absent_labels(table, leaf.compute, (*leaf.at, "compute"))
    for label in (
        () if leaf.compute.target or may_be_absent else leaf.compute.of
    ):  # a target declares its labels
        if table.find_label(column, label) is None:
            entry = f"{{{key_text(column)}: {{labels: {{{key_text(label)}: {key_text(label)}}}}}}}"
            is_stored = column in table.columns and column not in table.computed
            truly_none = f"; if no output has it, declare it with columns: {entry}" if is_stored else ""
            yield _unknown(table, column, label, (*leaf.at, "compute", "of"), truly_none)
    chosen = {table.find_label(column, label) for label in leaf.compute.of}
    numbers = {number_in(label) for label in leaf.compute.of} - {None}
    if alike := [x for x in labels[column].names if numbers and x not in chosen and number_in(x) in numbers]:
        message = (
            f"{leaf.metric.name} counts {listing(leaf.compute.of)} in {column}, and not {listing(alike)}"
        )
        yield Problem(
            "outputs-dropped", (*leaf.at, "compute", "of"), message, "list each spelling under `of`"
        )
    counted = [name for name in labels[column].names if name not in (*leaf.compute.exclude, *leaf.compute.of)]
    for label in leaf.compute.exclude:
        if table.find_label(column, label) is None and (meant := closest(label, counted)):
            message = f"no row has the {column} {clip(label)}, so excluding it does nothing"
            yield Problem(
                "exclude-unused", (*leaf.at, "compute", "exclude"), message, f"did you mean {meant}?"
            )


def _can_select(table: Table, rule: Filter, label: str) -> bool:
    """No row need have a slice that was looked for in outputs, or a declared label that is left out."""
    found = table.find_label(rule.column, label)
    occurs = found in table.cells.labels[rule.column].code_of
    return occurs or found in table.expected.get(rule.column, ()) or (rule.negated and found is not None)


def _unknown(table: Table, column: str, label: str, at: Pointer, more: str = "") -> Problem:
    hint = suggest(label, filter(None, table.cells.labels[column].names), "labels")
    message = f"no row of {table.file} has the {column} {clip(label)}"
    return Problem("label-unknown", at, message, hint if hint.endswith("?") else hint + more)
