"""Gives a card the run's tables, and has its values and verdicts derived from them."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from fairness_card.authoring.fill import filled
from fairness_card.card.document import Document, parse_document
from fairness_card.card.dump import dump
from fairness_card.card.edit import edited
from fairness_card.card.gaps import is_gap
from fairness_card.checks.audit import Audit
from fairness_card.findings.wording import counted, listing
from fairness_card.runner.folder import CARD, CELLS, SAMPLES, Manifest
from fairness_card.runner.protocol import Protocol
from fairness_card.runner.restating import Data
from fairness_card.runner.tabulation import Tally
from fairness_card.tables.request import Access

_BOUNDS = ("above", "at_least", "below", "at_most")
_BLANK = "TODO"


def finished(
    folder: Path, data: Data, protocol: Protocol, manifest: Manifest, tally: Tally, layout: Document | None
) -> tuple[Document, list[str]]:
    """`layout` is a card whose comments and layout are kept where that can be done."""
    data = _with_tables(data, protocol, manifest, tally)
    _date(data, manifest)
    _record_scorers(data, protocol, manifest)
    for metric in data["metrics"]:
        metric.pop("table", None)
    for section, key in (("claims", "value"), ("decision_rules", "verdict")):
        for item in data[section]:
            if "metric" in item and "asserted" not in item:
                _blank(item, key)
    audit = _filled(folder, data)
    is_partial = {} not in manifest.parts
    if notes := _give_up(data, audit, is_partial):
        audit = _filled(folder, data)
    document = audit.document
    if layout is not None and layout.data.keys() <= document.data.keys():
        in_place, left = edited(layout, {(key,): value for key, value in document.data.items()})
        document = document if left else replace(in_place, encoding="utf-8")
    return document, notes


def _filled(folder: Path, data: Data) -> Audit:
    return filled(parse_document(folder / CARD, dump(data)), Access(folder))[0]


def _with_tables(data: Data, protocol: Protocol, manifest: Manifest, tally: Tally) -> Data:
    reasons = _shortfall(manifest, tally)
    incomplete = {"incomplete": " ".join(reasons)} if reasons else {}
    keys = [name for name in protocol.cell_columns if name not in protocol.design.attribute_of_slice]
    samples = {"rows": "samples", "keys": ["id"], "text": "text", **incomplete}
    cells = {"rows": "cells", "keys": keys, "summarises": "samples", **incomplete}
    tables = {
        "samples": {"path": SAMPLES, "sha256": manifest.sha256[SAMPLES], **samples},
        "cells": {"path": CELLS, "sha256": manifest.sha256[CELLS], **cells},
    }
    order = list(data)
    for key, before in (("evaluation_date", "authors"), ("tables", "claims")):
        if key not in order:
            order.insert(order.index(before), key)
    return {key: tables if key == "tables" else data.get(key) for key in order}


def _shortfall(manifest: Manifest, tally: Tally) -> list[str]:
    reasons = []
    if not_run := manifest.requests - tally.outcomes.total():
        parts = [
            ",".join(f"{name}={'/'.join(labels)}" for name, labels in part.items()) for part in manifest.parts
        ]
        why = f"Only {listing(parts)} was run" if all(parts) else "The run is unfinished"
        reasons.append(f"{why}: {not_run:,} of {counted(manifest.requests, 'request')} were not made.")
    if tally.errors:
        by_slice = listing(f"{count:,} for {group}" for group, count in tally.errors.items() if group)
        reasons.append(
            f"{counted(tally.errors.total(), 'request')} ended in error{by_slice and f': {by_slice}'}."
        )
    return reasons + [
        f"{name} has no value for {counted(n, 'output')}." for name, n in tally.blanks.items() if n
    ]


def _date(data: Data, manifest: Manifest) -> None:
    first, last = manifest.started[:10], manifest.generated[:10]
    data["evaluation_date"] = last
    if isinstance(addendum := data.get("served_system_addendum"), dict) and not is_gap(addendum):
        addendum["evaluation_dates"] = last if first == last else f"{first} to {last}"


def _record_scorers(data: Data, protocol: Protocol, manifest: Manifest) -> None:
    agreements = []
    for name, signal in protocol.signals.sound.items():
        scoring = manifest.signals[name]
        if signal.use == "judge" and scoring.model:
            data["scorer"]["judge_model"] = ", ".join(filter(None, (scoring.model, scoring.revision)))
        elif signal.use == "human":
            agreements.append(f"{name}: {scoring.agreement}" if scoring.agreement else None)
    if agreements:
        pending = {"not_assessed": "The ratings of this run's outputs have not been read yet."}
        data["scorer"]["agreement"] = list(filter(None, agreements)) or pending


def _blank(item: Data, key: str, *, keep_bounds: bool = True) -> None:
    """A bound is its author's prediction, and stays if it holds."""
    if not (keep_bounds and _has_bounds(item.get(key))):
        item[key] = _BLANK
    if "at" in item:
        item["at"] = _BLANK


def _has_bounds(value: Any) -> bool:
    return isinstance(value, dict) and any(
        key in _BOUNDS or _has_bounds(inner) for key, inner in value.items()
    )


def _give_up(data: Data, audit: Audit, is_partial: bool) -> list[str]:
    """Blanks the bounds that failed, and drops what a partial run has no outputs for."""
    notes = []
    for derived in reversed(audit.claims + audit.rules):
        section, place = str(derived.entry.at[0]), int(derived.entry.at[1])
        item, statuses = data[section][place], {outcome.status for outcome in derived.outcomes}
        if "asserted" in item or statuses == {"match"}:
            continue
        if _has_bounds(item.get("value")):
            _blank(item, "value", keep_bounds=False)
            notes.append(
                f"the bounds of {derived.entry.name} do not all hold here, so it now states its values"
            )
        if (
            is_partial
            and not statuses & {"match", "mismatch"}
            and sum("metric" in x for x in data[section]) > 1
        ):
            del data[section][place]
            notes.append(f"{derived.entry.name} is left out, since the part that ran has no outputs for it")
    return notes[::-1]
