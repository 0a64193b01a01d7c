"""Audits a file with the further columns that its statistics need, and makes its estimator."""

from dataclasses import replace
from functools import partial

from fairness_card.audit import Audit, LoadedCard, check_claims, load, read_evidence
from fairness_card.card.design import PROMPT_ID, Design
from fairness_card.card.format import is_claims_file
from fairness_card.card.parse import Document
from fairness_card.card.stated import as_level
from fairness_card.card.views import TableEntry
from fairness_card.evidence.needs import Extras
from fairness_card.evidence.raw_outputs import PROMPT
from fairness_card.findings import CannotRunError, Finding, place_of
from fairness_card.findings.wording import counted, suggest
from fairness_card.quantities.evaluate import Engine
from fairness_card.quantities.tree import Leaf
from fairness_card.stats.clusters import PAIR, SCENARIO, ClusterColumns, Clustering, finest
from fairness_card.stats.intervals import Estimator
from fairness_card.tables.read import TableReader


def checked_level(level: float) -> float:
    if (fraction := as_level(level)) is None:
        raise CannotRunError(f"the level must be at least 0.5 and below 1, such as 0.95; it is {level:g}")
    return fraction


def estimator_of(audit: Audit, cluster: ClusterColumns | None = None, level: float = 0.95) -> Estimator:
    return Estimator(finest(audit.engine), Clustering(audit.design, cluster), level)


def pairing_estimator(
    engine: Engine, design: Design, cluster: ClusterColumns | None, level: float
) -> Estimator:
    """For one side of a comparison. What two audits both missed cancels in their difference."""
    return Estimator(
        engine,
        Clustering(design, cluster, by_keys=True),
        level,
        allows_for_unseen=False,
        bounds_constants=True,
    )


def audit_for_statistics(
    loaded: LoadedCard, cluster: ClusterColumns | None, extras: Extras | None = None, *, pairing: bool = False
) -> Audit:
    """The last two stages of an audit. `pairing` keeps the columns that match a claims file's rows."""
    labels = {SCENARIO, PROMPT_ID, *(cluster or ()), *({PAIR} & {*loaded.design.columns} if pairing else ())}
    if is_claims_file(loaded.document.data):
        entries = [entry.view for entry in loaded.plan.card.tables.values() if entry.view]
        labels |= {"paraphrase", "decoding", "seed", *([PROMPT] if pairing or cluster else [])}
        labels |= {key for entry in entries if pairing or entry.rows == "cells" for key in entry.keys}
    needs_single_outputs = partial(_needs_single_outputs, Clustering(loaded.design, cluster))
    extras = replace(extras or Extras(), labels=frozenset(labels), needs_single_outputs=needs_single_outputs)
    audit = check_claims(loaded, read_evidence(loaded, extras))
    _check_columns(audit, cluster or ())
    return audit


def audit_to_compare(document: Document, reader: TableReader, cluster: ClusterColumns | None) -> Audit:
    """Raises `CannotRunError` unless the file is valid and has a table."""
    audit = audit_for_statistics(load_for_statistics(document, reader), cluster, pairing=True)
    if errors := audit.errors:
        has = f"{document.path} has {counted(len(errors), 'error')}"
        raise CannotRunError(f"{has}, and only valid cards are compared{error_lines(errors[0])}")
    if not audit.engine.tables:
        cure = "run it first" if audit.card.planned else "a comparison needs the tables of each card"
        raise CannotRunError(f"{document.path} has no table that can be read; {cure}")
    return audit


def system_facts(audit: Audit) -> list[str | None]:
    """The system's name and version, and the date of the audit."""
    found = (
        audit.card.known(*at) for at in (("system", "name"), ("system", "version"), ("evaluation_date",))
    )
    return [" ".join(each.split()) if isinstance(each, str) else None for each in found]


def error_lines(error: Finding) -> str:
    """A finding as the end of a message."""
    return f"\n  {place_of(error)}: error[{error.rule}] {error.message}\n  hint: {error.hint}"


def load_for_statistics(document: Document, reader: TableReader) -> LoadedCard:
    """A claims file is let pass without the disclosures that it lacks."""
    return load(document, reader, numbers_only=is_claims_file(document.data))


def _needs_single_outputs(
    clustering: Clustering, leaf: Leaf, entry: TableEntry, labels: frozenset[str]
) -> bool:
    """Whether a score has no clusters inside its groups for a bootstrap to draw, or must be shuffled."""
    of_slices = {"slice", *clustering.design.attribute_of_slice}  # a table with one of them gains the others
    clusters = clustering.columns_among(
        leaf, labels | of_slices if labels & of_slices else labels, entry.keys
    )
    return bool(leaf.measure.compares) or (
        not leaf.is_proportion and set(clusters) <= set(leaf.label_columns)
    )


def _check_columns(audit: Audit, cluster: ClusterColumns) -> None:
    tables = finest(audit.engine).tables.values()
    if tables and not any(table.cells.labels.keys() >= set(cluster) for table in tables):
        known = dict.fromkeys(name for table in tables for name in (*table.cells.labels, *table.columns))
        lacking = next((name for name in cluster if name not in known), None)
        cure = suggest(lacking, known, "columns") if lacking else "name columns of one table"
        raise CannotRunError(
            f"no table of {audit.document.path} has {lacking or ' and '.join(cluster)} to cluster by; {cure}"
        )
