"""Cuts a printed table into series: the cells that may show one quantity, each for another group."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import islice, product
from typing import Any, NamedTuple

from fairness_card.card.edit import one_or_list
from fairness_card.card.labels import Spellings
from fairness_card.card.stated import AS_PRINTED
from fairness_card.card.views import Printed
from fairness_card.documents.found import Found
from fairness_card.documents.grid import LabelledTable, Labels, TablePanel
from fairness_card.documents.locate import locate
from fairness_card.measures.table import Table
from fairness_card.tracing.labels import Matching, Words, matchings

_READINGS = 12  # of the rows, and of the columns
_NUMBERS_IN_A_CELL = 3
_LABEL_COLUMNS = 3  # the first few columns may hold labels that are numbers
_TEXTS = 600  # of one level that are looked for among the labels


@dataclass(frozen=True)
class Selector:
    """Some rows or some columns, which differ only in their labels for `per`."""

    positions: tuple[int, ...]
    per: tuple[str, ...] = ()
    fixed: tuple[str, ...] = ()  # the cells that they all have, and that tell them from others
    where: Mapping[str, str] = field(default_factory=dict)  # for a single one, the labels that it names
    passed_over: Mapping[str, str] = field(default_factory=dict)  # the same, where they are no `where`
    labels: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    words: str = ""  # that they share, and that may name the quantity
    differ_in_words: bool = False  # beyond their labels, as `Men's score` and `Women's rate` do


@dataclass(frozen=True)
class Series:
    table: str  # of the data
    rows: Selector
    columns: Selector
    printed: dict[str, Any]  # but for the document and the table
    cells: Sequence[Found]
    title: str
    above: str  # the end of the paragraph above its table
    lines_apart: Sequence[frozenset[int]]  # the offsets in each row or column that has words of its own

    @property
    def per(self) -> tuple[str, ...]:
        return self.rows.per + self.columns.per

    @property
    def where(self) -> dict[str, str]:
        return {**self.rows.where, **self.columns.where}

    @property
    def words(self) -> str:
        return f"{self.rows.words} {self.columns.words}".strip()

    @cached_property
    def offsets(self) -> frozenset[int]:
        return frozenset(cell.offset for cell in self.cells)


class Selectors(NamedTuple):
    grouped: list[Selector]
    single: list[Selector]


class Cutter:
    """The series of one panel of a printed table, for one table of the data."""

    def __init__(
        self,
        grid: LabelledTable,
        panel: TablePanel,
        table: Table,
        groupings: Mapping[str, Sequence[str]],
    ) -> None:
        self.grid, self.table, self.groupings = grid, table, groupings
        own = {*panel.rows}
        cells = [cell for cell in grid.value_cells() if cell[0] in own]
        rows, columns = (sorted({cell[side] for cell in cells}) for side in (0, 1))
        last = max(columns, default=0)
        stub = [c for c in range(last) if not grid.value_columns[c] or c < _LABEL_COLUMNS]
        levels = {0: False} | {c + 1: grid.value_columns[c] for c in stub}
        self.rows = self._sides(grid.row_labels, rows, levels)
        self.columns = self._sides(
            panel.column_labels, columns, dict.fromkeys(range(len(panel.column_labels[0])), False)
        )

    def series(self, rows: Sequence[Selector], columns: Sequence[Selector]) -> Iterator[Series]:
        for own_rows, own_columns in product(rows, columns):
            named = [*own_rows.per, *own_rows.where, *own_columns.per, *own_columns.where]
            counts = {len(self.grid.numbers(r, c)) for r in own_rows.positions for c in own_columns.positions}
            for number in (
                range(1, min(max(counts), _NUMBERS_IN_A_CELL) + 1) if len({*named}) == len(named) else ()
            ):
                if found := self._located(own_rows, own_columns, number if max(counts) > 1 else None):
                    yield found

    def _located(self, rows: Selector, columns: Selector, number: int | None) -> Series | None:
        """Its cells are those that the claim's own `printed` will find, or it is no series."""
        per, labels = rows.per + columns.per, {**rows.labels, **columns.labels}
        keys = {"rows": rows.per, "row": rows.fixed, "columns": columns.per, "column": columns.fixed}
        printed: dict[str, Any] = {key: one_or_list(value) for key, value in keys.items() if value}
        printed |= {"number": number} if number else {}
        printed |= {"labels": {text: one_or_list(own) for text, own in labels.items()}} if labels else {}
        groups = [group for group in self.table.partition((), per) if "" not in group]
        view = Printed.model_validate({"in": "", **printed})
        located = locate(self.grid.paper, view, per, groups, self.grid)
        meant = {n.start for r in rows.positions for c in columns.positions for n in self.grid.numbers(r, c)}
        if located.problems or not meant.issuperset(found.offset for found in located.found):
            return None
        cells = [found for found in located.found if AS_PRINTED.number(found.text)]
        title = self.grid.paper.title_of(self.grid.table)
        lines = [[(r, c) for r in rows.positions] for c in columns.positions if columns.differ_in_words]
        lines += [[(r, c) for c in columns.positions] for r in rows.positions if rows.differ_in_words]
        apart = [frozenset(n.start for cell in line for n in self.grid.numbers(*cell)) for line in lines]
        return (
            Series(
                self.table.name,
                rows,
                columns,
                printed,
                cells,
                title,
                self.grid.paper.words_above(self.grid.table)[-200:],
                apart,
            )
            if cells
            else None
        )

    def _sides(self, labels: Labels, positions: list[int], levels: Mapping[int, bool]) -> Selectors:
        """`levels` says of each level that may hold labels whether it holds numbers."""
        options = {}
        for level, of_numbers in levels.items():
            texts = [*islice(dict.fromkeys(filter(None, (labels[p][level] for p in positions))), _TEXTS)]
            found = matchings(texts, self.groupings, of_numbers=of_numbers)
            # A column of numbers may be values after all, but the first is a label if nothing else is.
            if found or (texts and (not of_numbers or level == 1)):
                options[level] = [*found, None] if of_numbers or not found else found
        grouped: list[Selector] = []
        single: list[Selector] = []
        for chosen in islice(product(*options.values()), 4 * _READINGS):
            reading = _without_repeats(dict(zip(options, chosen, strict=True)))
            of_labels = {
                level: each for level, each in reading.items() if each or level == 1 or not levels[level]
            }
            grouped += [side for side in self._grouped(labels, positions, of_labels) if side not in grouped]
            single += _single(labels, positions, reading, levels) if not single else []
        return Selectors(grouped[: 4 * _READINGS], single)

    def _grouped(
        self, labels: Labels, positions: list[int], reading: Mapping[int, Matching | None]
    ) -> Iterator[Selector]:
        """Those with labels at the same levels go together. Other levels part them only if need be."""
        alike: dict[tuple[object, ...], list[int]] = {}
        for position in positions:
            alike.setdefault(
                tuple(_kind(labels[position][level], each) for level, each in reading.items()), []
            ).append(position)
        for own in alike.values():
            first = labels[own[0]]
            matched = {level: each for level, each in reading.items() if each and first[level] in each.labels}
            apart = [level for level, each in reading.items() if each and level not in matched]
            for level in (level for level, each in reading.items() if each is None):
                if _distinct(labels, own, [*matched, *apart, level]) > _distinct(
                    labels, own, [*matched, *apart]
                ):
                    apart.append(level)
            parts: dict[tuple[str, ...], list[int]] = {}
            for position in own if matched else ():
                parts.setdefault(tuple(labels[position][level] for level in apart), []).append(position)
            for fixed, part in parts.items():
                if part[1:]:
                    yield self._side(labels, part, matched, tuple(filter(None, fixed)))

    def _side(
        self, labels: Labels, part: list[int], matched: Mapping[int, Matching], fixed: tuple[str, ...]
    ) -> Selector:
        spelt = {
            labels[p][level]: (each, each.labels[labels[p][level]])
            for level, each in matched.items()
            for p in part
        }
        leftovers = {
            frozenset().union(*(each.leftover(labels[p][level]) for level, each in matched.items()))
            for p in part
        }
        shared = [
            text
            for level, text in enumerate(labels[part[0]])
            if level not in matched and all(labels[p][level] == text for p in part)
        ]
        return Selector(
            tuple(part),
            tuple(column for each in matched.values() for column in each.columns),
            fixed,
            labels={
                text: own
                for text, (each, own) in spelt.items()
                if own[1:] or Spellings(self.groupings[each.columns[0]]).find(text) != own[0]
            },
            words=" ".join([*shared, *sorted(frozenset.intersection(*leftovers))]).strip(),
            differ_in_words=len(leftovers) > 1,
        )


def _kind(text: str, matching: Matching | None) -> Words | bool:
    """Texts of one kind go together. Where `Men` and `Men SD` both stand, their other words part them."""
    if matching is None or text not in matching.labels:
        return False
    return True if matching.are_alike else matching.leftover(text)


def _distinct(labels: Labels, positions: Sequence[int], levels: Sequence[int]) -> int:
    return len({tuple(labels[position][level] for level in levels) for position in positions})


def _without_repeats(reading: Mapping[int, Matching | None]) -> dict[int, Matching | None]:
    """One column of the data has its labels at only one level: that which fits it best."""
    kept, used = dict.fromkeys(reading), set[str]()
    for level, each in sorted(
        ((level, each) for level, each in reading.items() if each), key=lambda pair: -pair[1].fit
    ):
        if used.isdisjoint(each.columns):
            kept[level] = each
            used.update(each.columns)
    return kept


def _single(
    labels: Labels,
    positions: list[int],
    reading: Mapping[int, Matching | None],
    of_numbers: Mapping[int, bool],
) -> Iterator[Selector]:
    """Each row or column alone: with the labels that it names as a `where`, and also without."""
    levels = [level for level in reading if not of_numbers[level] or reading[level]] or [*reading][:1]
    for position in positions:
        texts = {level: text for level in levels if (text := labels[position][level])}
        side = Selector(
            (position,), fixed=tuple(dict.fromkeys(texts.values())), words=" ".join(texts.values())
        )
        where = {
            column: label
            for level, text in texts.items()
            if (each := reading[level]) and text in each.labels
            for column, label in zip(each.columns, each.labels[text], strict=True)
        }
        yield from [replace(side, where=where)] if where else []
        yield replace(side, passed_over=where)
