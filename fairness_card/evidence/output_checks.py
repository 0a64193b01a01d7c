"""Checks that the `text` of a table holds the system's answers, and agrees with the outcomes beside it."""

import re
from collections.abc import Iterator

import numpy as np

from fairness_card.card.design import PROMPT_ID, Design
from fairness_card.card.edit import key_text
from fairness_card.card.labels import fold
from fairness_card.card.model import Card
from fairness_card.card.scalars import native
from fairness_card.evidence.raw_outputs import ECHO, PROMPT, SAME_AS_ABOVE, UNLIKE_ABOVE
from fairness_card.evidence.shortfall import has_label, in_state
from fairness_card.findings import Problem
from fairness_card.findings.wording import clip, listing
from fairness_card.measures.table import Table, row_problems
from fairness_card.signals.outcomes import (
    DECLINED,
    FINISH_REASON,
    FINISH_REASONS,
    OUTCOME,
    OUTCOMES,
    meaning_of,
)
from fairness_card.tables.arrays import first_rows
from fairness_card.tables.cells import Flags, Labels

_NO_ANSWER = (*DECLINED, "error")
_RUN_NOTE = re.compile(r"Run as \S+:")


def output_problems(card: Card, design: Design, table: Table) -> list[Problem]:
    if table.entry.text is None or table.entry.text not in table.columns:
        return []
    problems = [*_other_column(card, design, table), *_unknown_outcomes(table)]
    problems += [problem for name in FINISH_REASONS for problem in _finish_reasons(table, name)]
    if FINISH_REASON in table.cells.verbatim and (regimes := unvaried_regimes(card, design, table)):
        message = f"in the sampled regime {listing(regimes)}, every seed of a prompt gave the same text"
        hint = (
            "the server may ignore the temperature or the seed, or cache answers; the repeats add no evidence"
        )
        problems.append(Problem("outputs-identical", ("tables", table.name), message, hint))
    return problems


def unvaried_regimes(card: Card, design: Design, table: Table) -> list[str]:
    """The regimes that sample, and in which the repeats of every request are the same."""
    cells, found = table.cells, []
    for name, at in zip(design.regimes, card.items("decoding", "regimes"), strict=False):
        temperature, samples, top_k = (
            native(card.known(*at, key)) for key in ("temperature", "do_sample", "top_k")
        )
        rows = has_label(cells.labels.get("decoding"), name, cells) | (len(design.regimes) == 1)
        is_sampled = bool(temperature) and samples is not False and top_k != 1
        if (
            is_sampled
            and in_state(cells, SAME_AS_ABOVE)[rows].any()
            and not in_state(cells, UNLIKE_ABOVE)[rows].any()
        ):
            found.append(name)
    return found


def _other_column(card: Card, design: Design, table: Table) -> Iterator[Problem]:
    """`text` must name the outputs, and not a column that says what was asked."""
    entry, text, at = table.entry, str(table.entry.text), ("tables", table.name, "text")
    hint = "let `text` name the column of the system's outputs"
    others = dict.fromkeys((PROMPT, PROMPT_ID, OUTCOME, "id", *entry.keys, *design.labels, *design.columns))
    for name in others:
        is_key = name in entry.keys and name == text  # an output may well identify its row
        if (
            name in table.columns
            and not is_key
            and fold(entry.header_of(name)) == fold(entry.header_of(text))
        ):
            yield Problem(
                "output-mismatch", at, f"the column that is scored holds the {name}, not the output", hint
            )
            return
    # A system that writes down speech should give its prompt back, and one that was run here may.
    if card.get("modality") not in (None, "text") or _RUN_NOTE.search(str(card.get("system", "notes"))):
        return
    echoes, answered = in_state(table.cells, ECHO), table.cells.n * ~_has_no_answer(table) > 0
    slices = table.cells.labels.get("slice") or Labels(("",), np.zeros(len(echoes), np.int64))
    for code in np.setdiff1d(slices.codes[echoes], slices.codes[answered & ~echoes])[:1].tolist():
        whose = f" of the slice {slices.names[code]}" if (answered & ~echoes).any() else ""
        yield Problem("output-mismatch", at, f"every {text}{whose} is its own prompt, not an output", hint)


def _has_no_answer(table: Table) -> Flags:
    outcomes = table.cells.labels.get(OUTCOME)
    return np.asarray(np.any([has_label(outcomes, x, table.cells) for x in (*_NO_ANSWER, "empty")], axis=0))


def _first_cells(column: Labels, among: Flags) -> list[tuple[int, str]]:
    cells = np.flatnonzero(among)
    first = first_rows(column.codes[cells], len(column.names)).tolist()
    return [
        (int(cells[i]), name) for i, name in zip(first, column.names, strict=True) if i < len(cells) and name
    ]


def _unknown_outcomes(table: Table) -> list[Problem]:
    if (column := table.cells.labels.get(OUTCOME)) is None:
        return []
    unknown = [(cell, x) for cell, x in _first_cells(column, column.codes >= 0) if fold(x) not in OUTCOMES]

    def words(label: str) -> tuple[str, str]:
        meant = meaning_of(label)
        others = "" if meant else f", or another of {listing(OUTCOMES)}"
        return (
            f"{clip(label)} is no outcome of the format, so its rows are scored as answers",
            f"add columns: {{{OUTCOME}: {{labels: {{{key_text(label)}: {meant or 'ok'}}}}}}}{others}",
        )

    unanswered = [wrong_cell for wrong_cell in unknown if meaning_of(wrong_cell[1]) in _NO_ANSWER]
    return row_problems("output-mismatch", table, unanswered, words) + row_problems(
        "outcome-unknown",
        table,
        [wrong_cell for wrong_cell in unknown if wrong_cell not in unanswered],
        words,
    )


def _finish_reasons(table: Table, name: str) -> list[Problem]:
    cells, outcomes = table.cells, table.cells.labels.get(OUTCOME)
    if name not in cells.verbatim or table.entry.header_of(OUTCOME) == name:
        return []
    is_empty = has_label(outcomes, "empty", cells)
    answers = _first_cells(cells.verbatim[name], ~_has_no_answer(table) & (cells.n > 0))
    wrong = [found for found in answers if meaning_of(found[1]) in _NO_ANSWER]
    wrong += [f for f in _first_cells(cells.verbatim[name], is_empty) if meaning_of(f[1]) not in (None, "ok")]
    # Servers put all kinds of things into the other columns, such as the stop sequence that was met.
    unknown = [found for found in answers if name == FINISH_REASON and meaning_of(found[1]) is None]

    def is_unknown(reason: str) -> tuple[str, str]:
        message = f"the finish reason {clip(reason)} is not known, and its outputs are scored as answers"
        mapping = f"{{{name}: {{labels: {{{key_text(reason)}: stop}}}}}}"
        return message, f"read them; if they are whole answers, add columns: {mapping}"

    def is_wrong(reason: str) -> tuple[str, str]:
        message = f"the {name} is {clip(reason)}, and the row is scored as an answer"
        return message, f"give such rows the outcome {meaning_of(reason)}"

    return row_problems("outcome-unknown", table, unknown, is_unknown) + row_problems(
        "output-mismatch", table, wrong, is_wrong
    )
