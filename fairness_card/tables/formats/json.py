"""JSON Lines, and a JSON array of objects, with nested fields as columns."""

import json
import re
from collections.abc import Generator, Iterator, Sequence
from contextlib import closing
from itertools import islice
from operator import itemgetter
from typing import Any

import numpy as np

from fairness_card.card.labels import fold
from fairness_card.findings.wording import clip
from fairness_card.tables import limits
from fairness_card.tables.arrays import from_texts, unwrapped
from fairness_card.tables.formats.json_syntax import SHAPE_HINT, Number, Row, RowParser, too_deep
from fairness_card.tables.formats.source import Batch, NewHeadersError, Sought, Source
from fairness_card.tables.formats.text import Text
from fairness_card.tables.problem_log import Faults, TableError

_ROWS_AT_ONCE = 200
_CONTAINERS = frozenset([dict, list])


class JsonRows(Source):
    def __init__(self, text: Text, sought: Sought) -> None:
        self._text, self._sought = text, sought
        self._known: dict[str, None] = {}
        self._lists = {header.rpartition(".")[0] for header in sought.headers if "." in header}
        self._lists |= {name[: dot.start()] for name in self._lists for dot in re.finditer(r"\.", name)}
        with closing(self._blocks()) as blocks:
            for rows, _ in blocks:
                self._learn(rows)
                if self.headers and not rows and sought.required <= set(map(fold, self.headers)):
                    break

    def batches(self, wanted: Sequence[str], faults: Faults) -> Iterator[Batch]:
        columns: dict[str, list[Any]] = {header: [] for header in wanted}
        places: list[int] = []
        texts = {header for header in wanted if fold(header) in self._sought.texts}
        with closing(self._blocks()) as blocks:
            for rows, lines in blocks:
                if self._learn(rows):
                    raise NewHeadersError
                places += lines
                for header, cells in columns.items():
                    kinds, other = ((str,), _string) if header in texts else ((str, Number), _text)
                    cells += [cell if type(cell := row.get(header)) in kinds else other(cell) for row in rows]
                if not rows:
                    yield Batch(
                        {header: from_texts(columns[header]) for header in wanted}, np.array(places, np.int64)
                    )
                    columns, places = {header: [] for header in wanted}, []
        self.warnings = self._text.warnings

    def _learn(self, rows: Sequence[Row]) -> bool:
        """Note the keys that are new. True if one of them is sought."""
        if not set().union(*rows).difference(self._known):
            return False
        found = False
        for key in dict.fromkeys(key for row in rows for key in row if key not in self._known):
            sought = fold(key) in self._sought.headers
            if sought or len(self._known) < limits.COLUMNS:
                self._known[key] = None
                found |= sought
        self.headers = tuple(self._known)
        return found

    def _blocks(self) -> Generator[tuple[list[Row], list[int]]]:
        """A few rows at a time, which keeps them in the processor's cache, and none at a block's end."""
        parser, count = RowParser(), 0
        with closing(self._text.blocks()) as blocks:
            for block in blocks:
                parsed = filter(itemgetter(0), parser.rows(block.decode(), final=not block))
                while found := list(islice(parsed, _ROWS_AT_ONCE)):
                    count, last = count + len(found), found[-1][0]
                    yield [self._flat(row, line) for row, line in found], [line for _, line in found]
                yield [], []
        is_sought = self._sought.is_met_by(self.headers)
        if count == 1 and not parser.in_array and not is_sought and _holds_a_table(last):
            raise TableError("table-not-data", "the file is one JSON object, not a list of rows", SHAPE_HINT)

    def _flat(self, row: Row, line: int, prefix: str = "", depth: int = 1) -> Row:
        """Nested fields as `a.b`. A list's items are `a.0` and so on, where the card asks for one."""
        if not prefix and _CONTAINERS.isdisjoint(map(type, row.values())):
            return row
        if depth > limits.NESTING:
            raise too_deep(line)
        flat: Row = {}
        for key, value in row.items():
            name = prefix + key
            if type(value) is list and self._lists and fold(name) in self._lists:
                value = {str(index): item for index, item in enumerate(value)}
            inner = self._flat(value, line, name + ".", depth + 1) if type(value) is dict else {name: value}
            if not flat.keys().isdisjoint(inner):
                message = f"this row has a field {clip(name)} both nested and with a dot in its name"
                raise TableError("table-header-twice", message, "rename or delete one", line)
            flat.update(inner)
        return flat


def _holds_a_table(row: Row) -> bool:
    nested = [value for value in row.values() if type(value) in _CONTAINERS]
    return len(row) == len(nested) > 0 or any(
        type(v) is list and v and type(v[0]) in _CONTAINERS for v in nested
    )


def _text(cell: Any) -> str:
    cell = unwrapped(cell)
    return "" if cell is None else cell if isinstance(cell, str) else json.dumps(cell, ensure_ascii=False)


def _string(cell: Any) -> str:
    return cell if type(cell := unwrapped(cell)) is str else ""
