"""A file audited with the columns that its statistics need, and the options that both commands take."""

from fairness_card.audit import Audit, audit_card
from fairness_card.card.design import PROMPT_ID
from fairness_card.card.format import is_claims_file
from fairness_card.card.model import Card
from fairness_card.card.parse import Document
from fairness_card.evidence.needs import metric_leaves
from fairness_card.evidence.raw_outputs import PROMPT
from fairness_card.files import Access
from fairness_card.findings import CannotRunError
from fairness_card.findings.wording import suggest
from fairness_card.stats.clusters import SCENARIO, Clustering, Columns, finest, is_proportion
from fairness_card.stats.confidence_limits import as_level
from fairness_card.stats.intervals import Estimator


def checked_level(level: float) -> float:
    if (fraction := as_level(level)) is None:
        raise CannotRunError(f"the level must be at least 0.5 and below 1, such as 0.95; it is {level:g}")
    return fraction


def estimator_of(audit: Audit, cluster: Columns | None = None, level: float = 0.95) -> Estimator:
    return Estimator(finest(audit.engine), Clustering(audit.design, cluster), level)


def audit_for_statistics(
    document: Document, access: Access, cluster: Columns | None, *, pairing: bool = False
) -> tuple[Audit, set[str]]:
    """The audit, and the further columns that were read for it. `pairing` keeps a claims file's keys."""
    is_claims = is_claims_file(document.data)
    keep = {SCENARIO, PROMPT_ID, *(cluster or ())}
    if is_claims:
        entries = [entry.view for entry in Card(document.data, ()).tables.values() if entry.view]
        keep |= {"paraphrase", "decoding", "seed", *([PROMPT] if pairing else [])}
        keep |= {key for entry in entries if pairing or entry.rows == "cells" for key in entry.keys}
    audit = audit_card(document, access, numbers_only=is_claims, keep=keep)
    _check_columns(audit, cluster or ())
    if pooled := _pooled_scores(audit, cluster):
        keep |= pooled
        audit = audit_card(document, access, numbers_only=is_claims, keep=keep)
    return audit, keep


def _check_columns(audit: Audit, cluster: Columns) -> None:
    tables = finest(audit.engine).tables.values()
    if tables and not any(table.cells.labels.keys() >= set(cluster) for table in tables):
        known = dict.fromkeys(name for table in tables for name in (*table.cells.labels, *table.columns))
        lacking = next((name for name in cluster if name not in known), None)
        cure = suggest(lacking, known, "columns") if lacking else "name columns of one table"
        raise CannotRunError(
            f"no table of {audit.document.path} has {lacking or ' and '.join(cluster)} to cluster by; {cure}"
        )


def _pooled_scores(audit: Audit, cluster: Columns | None) -> set[str]:
    """Columns of samples that were summed as they were read, where single outputs must be drawn."""
    estimator, pooled = estimator_of(audit, cluster), set[str]()
    claimed = [leaf for derived in audit.claims + audit.rules for leaf in derived.leaves]
    for leaf in claimed + metric_leaves(audit.engine.plan):
        table = estimator.engine.tables.get(leaf.table)
        if table is None or table.entry.rows == "cells" or is_proportion(leaf) or (table.cells.n <= 1).all():
            continue
        if set(estimator.clustering.columns(leaf, table)) <= set(leaf.label_columns):
            pooled.update(leaf.reads.numbers)
    return pooled
