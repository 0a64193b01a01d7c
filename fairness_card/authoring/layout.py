"""Gives a surveyed table's columns their parts in a card, and writes the card's entry for the table."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from keyword import iskeyword
from math import prod
from pathlib import Path
from typing import Any

from fairness_card.authoring import vocabulary
from fairness_card.authoring.outline import GivenTable, Outline
from fairness_card.authoring.survey import Survey
from fairness_card.card.read_design import DESIGN_COLUMNS, RESERVED_COLUMNS
from fairness_card.files import path_from
from fairness_card.findings.wording import counted, listing
from fairness_card.tables.notation import are_equal

_MOST_OUTCOMES = 12
_READ_WORDS = {"perceived", "apparent", "predicted", "detected", "depicted", "annotated", "estimated"}
_EVEN = 0.7  # the smallest group of a design, over the largest, after some outputs were lost


@dataclass
class Layout:
    """Which of a table's columns are the design's, under the names that the card gives them."""

    survey: Survey
    headers: dict[str, str] = field(default_factory=dict)
    renames: dict[str, dict[str, str]] = field(default_factory=dict)
    keys: list[str] = field(default_factory=list)
    attributes: list[str] = field(default_factory=list)
    factors: list[str] = field(default_factory=list)
    outcomes: list[str] = field(default_factory=list)
    numbers: list[str] = field(default_factory=list)
    system: str | None = None
    slice_is_doubtful: bool = False
    groups_are_read: bool = False  # from the outputs, and not named in the prompts
    has_own_seeds: bool = False  # each output has one

    @property
    def counted_attribute(self) -> str | None:
        return vocabulary.attribute_of(self.survey.counts)

    @property
    def table(self) -> str:
        return "cells" if self.survey.is_cells else "samples"

    def labels(self, name: str) -> list[str]:
        return self.survey.labels(self.headers[name]) if name in self.headers else []

    def add(self, header: str, name: str | None = None) -> str:
        if name is None:
            name = vocabulary.tidy_name(header)
            while name in self.headers or name in (*RESERVED_COLUMNS, "id"):
                name += "_"
        self.headers[name] = header
        return name


def lay_out(survey: Survey, known: dict[str, str] | None = None, *, shows_people: bool = False) -> Layout:
    """Names a surveyed table's columns. `known` gives the card's name for headers that need no guess.

    Where the outputs `shows_people`, as pictures do, a column of labels may have been read from them.
    """
    layout, known = Layout(survey), known or {}
    roles = {header: role for header, role in survey.roles.items() if header not in known}
    for header, name in known.items():
        layout.keys.append(layout.add(header, name))
    for header, role in roles.items():
        if role is None and vocabulary.attribute_of(survey.labels(header)):
            roles[header] = "attribute"
    if not ({"slice", "attribute"} & {*roles.values(), *known.values()} or survey.counts or known):
        free = [header for header, role in roles.items() if role is None and survey.labels(header)[1:]]
        roles |= dict.fromkeys(free[:1], "slice")
        layout.slice_is_doubtful = bool(free)
    if not survey.is_cells:
        _find_own_seeds(layout, roles)
    if shows_people and not survey.is_cells:
        _find_read_labels(layout, roles)
    # The design's own columns go first, so that a column that only restates one of them is no key.
    for header in sorted(
        roles, key=lambda header: (roles[header] not in DESIGN_COLUMNS, roles[header] == "id")
    ):
        _place(layout, header, roles[header])
    layout.numbers = [layout.add(header) for header in survey.numbers]
    # With nothing else measured, the groups are what was looked for in the outputs.
    layout.groups_are_read |= not (layout.numbers or layout.outcomes or survey.text)
    if "paraphrase" in layout.headers:
        labels = layout.labels("paraphrase")
        numbered = [f"p{number}" for number in range(1, len(labels) + 1)]
        if {label.casefold() for label in labels} != set(numbered):
            in_order = sorted(labels, key=lambda label: (len(label), label))
            layout.renames["paraphrase"] = dict(zip(in_order, numbered, strict=True))
    return layout


def _sizes(survey: Survey, *headers: str) -> list[int]:
    """The outputs of each combination of labels, with 0 for one that no row has."""
    sizes = survey.sizes_by(headers)
    is_crossed = len(sizes) >= prod(len(survey.combinations([header])) for header in headers)
    return sizes if is_crossed else [*sizes, 0]


def _find_own_seeds(layout: Layout, roles: dict[str, str | None]) -> None:
    for header in [header for header, role in roles.items() if role == "seed"]:
        sizes = _sizes(layout.survey, header)
        if sum(sizes) < 1.1 * len(sizes):  # a few random seeds may be the same
            layout.has_own_seeds = True
            del roles[header]


def _find_read_labels(layout: Layout, roles: dict[str, str | None]) -> None:
    """A design asks for each of its labels about as often. What outputs show is seldom so even."""
    survey, free = layout.survey, [header for header, role in roles.items() if role is None]
    asked = [header for header, role in roles.items() if role == "family"][:1] or free[:1]

    def is_read(header: str) -> bool:
        sizes = _sizes(survey, *asked, header) if roles[header] else _sizes(survey, header)
        return not _READ_WORDS.isdisjoint(vocabulary.words(header)) or min(sizes) < _EVEN * max(sizes)

    groups = [
        header
        for header, role in roles.items()
        if role in ("attribute", "slice") and header not in survey.given
    ]
    layout.groups_are_read = any(map(is_read, groups))
    for header in (
        header for header in free if header not in asked and len(survey.labels(header)) <= _MOST_OUTCOMES
    ):
        restates = len(survey.combinations([*asked, header])) == len(survey.combinations(asked))
        roles[header] = "outcome" if is_read(header) and not restates else None


def _place(layout: Layout, header: str, role: str | None) -> None:
    survey, labels = layout.survey, layout.survey.labels(header)
    keys = [layout.headers[name] for name in layout.keys]
    adds_rows = len(survey.combinations([*keys, header])) > len(survey.combinations(keys))
    if role in DESIGN_COLUMNS and role not in layout.headers:
        layout.keys.append(layout.add(header, role))
    elif role == "attribute":
        layout.attributes.append(layout.add(header))
        layout.keys += layout.attributes[-1:] if adds_rows else []
    elif role == "system" and layout.system is None:
        layout.system = layout.add(header)
        layout.keys += [layout.system] if adds_rows else []
    elif role == "outcome" and len(labels) <= _MOST_OUTCOMES:
        layout.outcomes.append(layout.add(header))
        layout.keys += layout.outcomes[-1:] if survey.is_cells else []
    elif adds_rows and role != "outcome":
        layout.factors.append(layout.add(header))
        layout.keys.append(layout.factors[-1])
    else:
        survey.left_out.append(header)


def put_table(outline: Outline, layout: Layout, given: GivenTable, card: Path) -> None:
    survey, table, sheet = layout.survey, given.path, given.sheet
    entry: dict[str, Any] = {"path": path_from(card.parent, table), "rows": layout.table} | (
        {"sheet": sheet} if sheet else {}
    )
    columns = {name: _column(layout, name, header) for name, header in layout.headers.items()}
    columns = {name: how for name, how in (columns | {"n": survey.n or "n"}).items() if how != name}
    systems = layout.labels(layout.system) if layout.system else []
    optional = {
        "keys": layout.keys if survey.is_cells else None,
        "columns": columns,
        "steps": [{"filter": _one_system(layout.system, systems)}] if layout.system and systems[1:] else None,
        "counts": survey.counts and {"into": layout.counted_attribute, "from": survey.counts},
        "text": survey.text if not survey.is_cells else None,
    }
    outline.put(("tables",), {layout.table: entry | {key: value for key, value in optional.items() if value}})
    at = ("tables", layout.table)
    outline.note(at, _row_words(survey))
    renamed = [name for name in DESIGN_COLUMNS if layout.headers.get(name, name) != name]
    if renamed:
        outline.note(at, listing(f"{layout.headers[name]} is the column {name}" for name in renamed))
    if layout.slice_is_doubtful:
        cure = "if that is wrong, start again with --column slice=HEADER"
        outline.note(at, f"no header names a group, so the first column of labels is the slice; {cure}")
    for name, labels in layout.renames.items():
        outline.note(
            at, f"in {layout.headers[name]}, {listing(f'{old} is {new}' for old, new in labels.items())}"
        )
    meanings = {"scale": "percentages", "decimals": "rounded rates", "total": "counts out of n, not means"}
    for key, meaning in meanings.items():
        if headers := [header for header, how in survey.rates.items() if key in how]:
            outline.note(at, f"read as {meaning}: {listing(headers)}")
    if survey.left_out:
        outline.note(at, "; ".join([f"not used: {listing(survey.left_out)}", *survey.errors[:3]]))
    if systems[1:]:
        outline.note(
            at,
            f"the file holds {len(systems)} systems, and a card describes one: its filter keeps {systems[0]}",
        )
    if not table.resolve().is_relative_to(card.parent.resolve()):
        outline.note(
            at, "the table is outside the card's folder: move it in, or add --root DIR to each command"
        )


def _one_system(column: str, systems: Sequence[str]) -> str:
    name, label = (
        column if column.isidentifier() and not iskeyword(column) else f"col('{column}')",
        systems[0],
    )
    if any(are_equal(label, other) for other in systems[1:]):  # as numbers, the versions 4.1 and 4.10 are one
        name, label = f"concat('v', {name})", f"v{label}"
    return f'{name} == "{label}"' if "'" in label else f"{name} == '{label}'"


def _column(layout: Layout, name: str, header: str) -> str | dict[str, Any]:
    how = layout.survey.rates.get(header, {}) | (
        {"labels": layout.renames[name]} if name in layout.renames else {}
    )
    return ({} if header == name else {"from": header}) | how if how else header


def _row_words(survey: Survey) -> str:
    outputs = counted(sum(survey.sizes), "output")
    if survey.counts:
        return f"{listing(survey.counts)} count the outputs that show each group, {outputs} in all"
    if survey.n:
        return f"a row holds the means of several outputs, which {survey.n} counts: {outputs} in all"
    words = f"a row is one output, since no column counts them: {outputs} in all"
    if max(survey.sizes) == 1 and not survey.text:
        words += "; if rows are means, name their count with --column n=HEADER, or add such a column"
    return words
