"""Finds where a table's `columns`, or a guessed encoding, changes what its values mean."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from fairness_card.card.design import Design
from fairness_card.card.labels import Spellings, fold
from fairness_card.card.model import Card
from fairness_card.card.parse import Document
from fairness_card.card.views import Column
from fairness_card.findings import Problem, shorten
from fairness_card.findings.wording import clip
from fairness_card.measures.table import Table
from fairness_card.quantities.tree import Leaf
from fairness_card.signals.outcomes import DECLINED, FINISH_REASONS, OUTCOME, meaning_of
from fairness_card.tables.notation import is_missing, is_other_number, number_in
from fairness_card.tables.read import Reading

_HINT = "let `labels` only spell values as the card does; if the file is wrong, correct the file"

_WESTERN = frozenset(bytes(range(256)).decode("cp1252", "ignore"))
_MOJIBAKE = re.compile(r"(?<![A-Za-z])[À-ÿ]{4,}(?![A-Za-z])")  # no language writes such a word
_SIGNALS = ("scorer", "signals")


def relabelling_problems(card: Card, design: Design, table: Table) -> list[Problem]:
    entry, problems = card.tables[table.name].view, []
    columns = entry.columns if entry else {}
    plain = {name for name, column in columns.items() if not (column.labels or column.extract)}
    for name, column in columns.items():
        at = ("tables", table.name, "columns", name)
        problems += [
            Problem("values-rewritten", (*at, "labels", old), f"`labels` turns the {name} {change}", _HINT)
            for old, change in _rewritten(name, column, table)
        ]
        other = column.header or name
        if (
            not design.slices
            and fold(name) < fold(other)
            and other in columns
            and fold(columns[other].header or "") == fold(name)
        ):
            message = f"`columns` swaps the headers {clip(name)} and {clip(other)}"
            problems.append(
                Problem("values-rewritten", at, message, "if the file is wrong, correct the file")
            )
        elif (
            other != name
            and other in design.labels
            and name not in design.labels
            and name in plain & table.cells.labels.keys()
        ):
            message = f"`columns` gives the design's column {other} the second name {clip(name)}"
            problems.append(
                Problem("values-rewritten", at, message, f"remove it, and write {other} in its place")
            )
    return shorten(problems)


def _rewritten(name: str, column: Column, table: Table) -> Iterator[tuple[str, str]]:
    """Each key of `labels` that was a number or a label in its own right, and is made another."""
    declared = Spellings(table.own_labels.get(name, ()))
    targets = Spellings(new for old, new in column.labels.items() if fold(old) != fold(new))
    is_number = name not in table.cells.labels or name in table.cells.sums
    for old, new in column.labels.items():
        if old == new or (fold(old) == fold(new) and declared.find(old) == declared.find(new)):
            continue
        if number_in(old) is not None or is_missing(old):
            changes = is_other_number(old, new) or (is_number and is_missing(new) and not is_missing(old))
        else:  # a filter or an error that becomes an answer
            is_ending = name.startswith(OUTCOME) or name in FINISH_REASONS
            changes = (
                is_ending
                and meaning_of(old) in (*DECLINED, "error")
                and fold(new) not in (*DECLINED, "error")
            )
        is_swapped = targets.find(old) is not None and number_in(old) is None
        if changes or is_swapped or declared.find(old) is not None:
            yield old, f"{clip(old) or '(empty)'} into {clip(new) or '(empty)'}"


def encoding_problem(card: Card, name: str, reading: Reading, leaves: Sequence[Leaf]) -> Problem | None:
    guess = next((p for p in reading.problems if p.rule == "encoding-guessed" and "1252" in p.message), None)
    if guess is None:
        return None
    sought = [
        card.get("tables", name, "columns"),
        card.get("protected_attributes", "slices"),
        card.get("prompt_suite", "factors"),
        [[*leaf.compute.of, *leaf.compute.exclude, *(f.labels for f in leaf.filters)] for leaf in leaves],
        _searched_for(card) if card.get("tables", name, "text") else [],
    ]
    for text in _texts(sought):
        if any(char.isalpha() and char not in _WESTERN for char in text):
            message = f"the file is not UTF-8, and Windows-1252 cannot hold the card's {clip(text)}"
            return replace(guess, rule="encoding-wrong", message=message)
    return None


def card_encoding_problems(document: Document, card: Card) -> Iterator[Problem]:
    for text in _texts(_searched_for(card)) if document.encoding == "cp1252" else ():
        if _MOJIBAKE.search(text):
            message = f"the file is not UTF-8, and read as Windows-1252 it has the term {clip(text)}"
            yield Problem("encoding-wrong", _SIGNALS, message, "save it as UTF-8")
            return


def _searched_for(card: Card) -> list[Any]:
    signals = card.get(*_SIGNALS)
    keys = ("terms", "pattern", "labels", "parts", "ignore")
    return [
        card.get(*_SIGNALS, name, key)
        for name in (signals if isinstance(signals, dict) else ())
        for key in keys
    ]


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list | tuple):
        for part in (*value, *value.values()) if isinstance(value, dict) else value:
            yield from _texts(part)
