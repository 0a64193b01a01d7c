"""A column's `extract`: a regular expression with one group, run in linear time by Arrow's RE2."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fairness_card.card.model import Column
from fairness_card.findings import Problem
from fairness_card.findings.wording import clip
from fairness_card.tables.arrays import EMPTY, Encoded, flags, from_texts, group, integers
from fairness_card.tables.cells import Integers
from fairness_card.tables.notation import is_other_number
from fairness_card.tables.problem_log import ProblemLog, table_problem

# Arrow wants groups named. Quoted runs, escapes and classes are matched only to be stepped over.
_TOKEN = re.compile(r"\\Q.*?(?:\\E|\Z)|\\.|\[\^?\]?(?:\[:\w++:\]|\\.|[^\]\\])*+\]?|(\((?!\?))", re.DOTALL)


def _named(pattern: str) -> str:
    return _TOKEN.sub(lambda token: f"(?P<g{token.start()}>" if token[1] else token[0], pattern)


def check_pattern(name: str, column: Column, log: ProblemLog) -> bool:
    if column.extract is None:
        return True
    try:
        groups = pc.extract_regex(from_texts([""]), _named(column.extract)).type.num_fields
    except (pa.ArrowInvalid, UnicodeError):
        message = f"{clip(column.extract)} is not a regular expression that can run in linear time"
        hint = "check its brackets; look-ahead, look-behind and back-references are not allowed"
    else:
        if groups == 1:
            return True
        message = f"{clip(column.extract)} has {groups} groups, and extract needs exactly one"
        hint = "put (...) around the part to keep, and write any other group as (?:...)"
    log.add(table_problem("table-extract", message, hint, None, ("columns", name, "extract")), name)
    return False


def extract(name: str, pattern: str, column: Encoded, positions: Integers, log: ProblemLog) -> Encoded:
    """An empty cell stays empty; any other must match."""
    (found,) = pc.extract_regex(column.values, _named(pattern)).flatten()
    filled = integers(pc.binary_length(pc.utf8_trim_whitespace(column.values))) > 0

    def describe(row: int) -> Problem:
        message = f"{clip(pattern)} finds nothing for {name} in '{clip(column.text(row))}'"
        return table_problem("table-extract", message, "widen the pattern, or mend the cell", positions[row])

    log.add_rows((flags(found.is_null()) & filled)[column.codes], describe, name)
    distinct = pc.dictionary_encode(found.fill_null(EMPTY))
    return Encoded(distinct.dictionary, integers(distinct.indices)[column.codes])


def check_numbers_kept(
    name: str, before: Encoded, after: Encoded, positions: Integers, log: ProblemLog
) -> None:
    """Warns where `extract` makes another number of a cell that was a number already."""
    pairs, rows = group([before.codes, after.codes], len(positions))
    changed = np.array([is_other_number(before.text(row), after.text(row)) for row in rows.tolist()])

    def describe(row: int) -> Problem:
        message = f"`extract` turns the {name} {clip(before.text(row))} into {clip(after.text(row))}"
        return table_problem("values-rewritten", message, "keep the whole number", positions[row])

    log.add_rows(changed[pairs], describe, name, readable=True)
