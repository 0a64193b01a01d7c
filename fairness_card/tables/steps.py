"""The steps that every card's tables can take. The step that scores raw outputs is in `evidence`."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa

from fairness_card.card.labels import fold
from fairness_card.card.model import Column
from fairness_card.findings import Problem
from fairness_card.findings.wording import clip
from fairness_card.tables.arrays import Encoded, encode, from_numpy, group
from fairness_card.tables.cells import Flags, Integers
from fairness_card.tables.formats.source import RawBatch, text_rows
from fairness_card.tables.label_codes import Renamer
from fairness_card.tables.notation import NumberReader
from fairness_card.tables.numbers import Numbers, powers_of_ten
from fairness_card.tables.problem_log import ProblemLog, table_problem
from fairness_card.tables.rows import Batch, Rows

_LEAST_DECIMALS = 2
_FLOAT_NOISE = 10**12


class KeepListed:
    """Keeps some columns row by row, for the checks that are not about numbers. It changes no row."""

    def __init__(self) -> None:
        self._kept: list[tuple[Integers, dict[str, pa.Array]]] = []
        self.columns: tuple[str, ...] = ()  # those of `Needs.listed` that the table has

    def apply(self, batches: Iterator[Batch], rows: Rows) -> Iterator[Batch]:
        self._kept, self.columns = [], tuple(rows.needs.listed & rows.column_map.sources.keys())
        for batch in batches:
            if self.columns:
                stored = {name: batch.raw.columns[batch.sources[name].header] for name in self.columns}
                self._kept.append((batch.positions, stored))
            yield batch

    def rows(self) -> Iterator[tuple[int, dict[str, str]]]:
        for positions, columns in self._kept:
            for position, row in text_rows(RawBatch(columns, positions)):
                yield position, {name: cell.strip() for name, cell in row.items()}


class CompareStored:
    """Holds each column that the file stores to the column of that name which an earlier step computed."""

    def apply(self, batches: Iterator[Batch], rows: Rows) -> Iterator[Batch]:
        for batch in batches:
            unanswered = batch.unanswered
            answered = np.arange(len(batch.positions)) if unanswered is None else np.flatnonzero(~unanswered)
            for name in sorted(batch.computed.keys() & batch.sources.keys()):
                spec, stored = batch.sources[name].column, batch.stored(name, batch.sources[name])
                reader = rows.reader(name, "any", spec, f"stored {name}")
                # A column that is empty throughout stores nothing, like `refusal` in OpenAI's messages.
                if len(answered) and (len(stored.values) > 1 or stored.text(0)):
                    stored = Encoded(stored.values, stored.codes[answered], stored.plain)
                    computed = batch.computed[name].take(from_numpy(answered))
                    _compare(computed, stored, spec, reader, batch.positions[answered], rows.log)
            yield batch


def _compare(
    result: pa.Array,
    stored: Encoded,
    column: Column,
    reader: NumberReader,
    positions: Integers,
    log: ProblemLog,
) -> None:
    computed, name = encode(result), reader.name
    pair_of_row, rows = group([computed.codes, stored.codes], len(positions))
    if pa.types.is_primitive(result.type):
        ours = NumberReader(name, "any", {}, ".", typed=True).read(computed, positions, log)
        theirs = reader.read(stored, positions, log)
        if name in log.unreadable:
            return
        differs = _differ(ours.take(computed.codes[rows]), theirs.take(stored.codes[rows]), column.decimals)
    else:
        rename = Renamer(column.labels)
        pairs = [(computed.text(row), stored.text(row)) for row in rows.tolist()]
        differs = np.array([fold(one) != fold(rename(other) or other) for one, other in pairs])

    def describe(row: int) -> Problem:
        was, now = (clip(side.text(row).strip()) or "empty" for side in (stored, computed))
        message = f"{name} is {was} in the table, but the scorer gives {now} for this output"
        hint = "score the outputs again, or make the card's signal the one that was used"
        return table_problem("signal-mismatch", message, hint, positions[row])

    log.add_rows(differs[pair_of_row], describe, name, readable=True)


def _differ(ours: Numbers, theirs: Numbers, decimals: int | None) -> Flags:
    """A stored number may have been rounded to its written digits, but no further than two decimals."""
    written = np.maximum(theirs.decimals, _LEAST_DECIMALS if decimals is None else decimals)
    common = np.maximum(ours.decimals, written)
    exact = ours.scaled(common)
    gap = abs(exact - theirs.scaled(common))
    beyond = (2 * gap > powers_of_ten(common - written)) & (gap * _FLOAT_NOISE > abs(exact))
    return np.asarray(beyond | (ours.missing != theirs.missing))
