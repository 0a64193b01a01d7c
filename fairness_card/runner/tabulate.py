"""Scores the stored outputs, a chunk at a time, and writes the tables of samples and of cells."""

import csv
import io
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import Any, BinaryIO, cast

from fairness_card.files import SAMPLES, replacing
from fairness_card.runner.backends.base import Request, tokens_of
from fairness_card.runner.folder import CELLS
from fairness_card.runner.generate import Progress
from fairness_card.runner.media_files import REWRITTEN, files_of, path_columns
from fairness_card.runner.requests import Protocol
from fairness_card.runner.store import TOKEN_USAGE, JournalEntry, Store, is_unanswered, line_of, sample_row
from fairness_card.signals.outcomes import OUTCOMES
from fairness_card.signals.reasoning import answer_in
from fairness_card.signals.scorer import AnyScorer, ScoringJob
from fairness_card.signals.signal import Outputs, SignalValue, reason_column

_CHUNK = 2048
_PATTERN_CHUNK = 8192  # each chunk compiles the patterns again
_MEDIA_CHUNK = 16  # a file takes a model so long that progress would seem to stall

_CELLS_HELD = 1000


@dataclass
class RunCounts:
    outcomes: Counter[str] = field(default_factory=Counter)
    errors: Counter[str] = field(default_factory=Counter)  # by slice
    unanswered: Counter[str] = field(default_factory=Counter)  # cut off before any text, by slice
    blanks: Counter[str] = field(default_factory=Counter)  # outputs with no value, by signal
    tokens: Counter[str] = field(default_factory=Counter)  # input and output
    first_error: str = ""
    rewritten: int = 0  # prompts


def stored_outputs(protocol: Protocol, store: Store) -> Iterator[tuple[Request, JournalEntry]]:
    """Each request that has an outcome, in the design's order."""
    for request in protocol.requests(wanted=store.has):
        yield request, store.get(request)


def tabulate(
    folder: Path,
    protocol: Protocol,
    store: Store,
    scorer: AnyScorer,
    kept: Sequence[str],
    rated: Mapping[str, Mapping[str, SignalValue]],
    progress: Progress,
) -> RunCounts:
    """Writes the samples and the cells. `kept` signals keep their stored values, and `rated` has new ones."""
    run_counts, total, outputs = RunCounts(), store.done(), stored_outputs(protocol, store)
    pairs = Pairs(protocol, store) if scorer.needs_counterparts else None
    has_files = bool(path_columns(protocol.medium))

    is_plain = protocol.signals.deterministic == protocol.signals.valid.keys()
    size = _MEDIA_CHUNK if has_files else _PATTERN_CHUNK if is_plain else _CHUNK

    def chunks() -> Iterator[ScoringJob]:
        while chunk := list(islice(outputs, size)):
            rows = [sample_row(*output, protocol.signals.format) for output in chunk]
            _add_reasons(rows, {c: [stored.get(c) for _, stored in chunk] for c in map(reason_column, kept)})
            texts, prompts = ([row[key] for row in rows] for key in ("text", "prompt"))
            outcomes = ["error" if is_unanswered(row) else row["outcome"] for row in rows]
            counterparts = [pairs.texts(request) for request, _ in chunk] if pairs else []
            given = {name: [stored.get(name) for _, stored in chunk] for name in kept}
            given |= {name: [values.get(row["id"]) for row in rows] for name, values in rated.items()}
            files = [files_of(folder, row) for row in rows] if has_files else []
            yield Outputs(texts, outcomes, prompts, counterparts, files, rows), given

    with replacing(folder / SAMPLES) as samples, replacing(folder / CELLS) as cells_file:
        cells = CellTable(protocol, cells_file)
        progress("Scoring", 0, total)
        for (batch, _), scores in scorer.score_each(chunks()):
            rows, outcomes = cast("Sequence[JournalEntry]", batch.rows), batch.outcomes
            run_counts.rewritten += sum(REWRITTEN in row for row in rows) if has_files else 0
            _add_reasons(rows, {c: scores.pop(c) for c in list(scores) if c not in protocol.signals.valid})
            for name, values in scores.items():
                run_counts.blanks[name] += values.count(None) - outcomes.count("error")
                for row, value in zip(rows, values, strict=True):
                    row[name] = value
            for row in rows:
                cells.add(row)
                if row["outcome"] == "error":
                    run_counts.errors[row.get("slice", "")] += 1
                    run_counts.first_error = run_counts.first_error or row.get("message", "")
                elif is_unanswered(row):
                    run_counts.unanswered[row.get("slice", "")] += 1
            samples.writelines(line_of(row) for row in rows if row["outcome"] != "error")
            run_counts.tokens.update(tokens_of(row[TOKEN_USAGE] for row in rows if TOKEN_USAGE in row))
            run_counts.outcomes.update(row["outcome"] for row in rows)
            progress("Scoring", run_counts.outcomes.total() - run_counts.outcomes["error"], total)
        cells.flush()
        store.release()
    store.settle()
    return run_counts


def _add_reasons(rows: Sequence[JournalEntry], columns: Mapping[str, Sequence[SignalValue]]) -> None:
    for column, reasons in columns.items():
        for row, reason in zip(rows, reasons, strict=True):
            if reason:
                row.setdefault(column, reason)


class _Cell:
    __slots__ = ("missing", "outcomes", "totals", "unanswered")

    def __init__(self, means: int) -> None:
        self.outcomes = dict.fromkeys(OUTCOMES, 0)
        self.totals: list[float] = [0] * means
        self.missing = [0] * means
        self.unanswered = 0

    def figures(self) -> list[object]:
        requests = sum(self.outcomes.values())
        means = [
            repr(total / (requests - missing)).removesuffix(".0") if missing < requests else ""
            for total, missing in zip(self.totals, self.missing, strict=True)
        ]
        return [requests - self.outcomes["error"] - self.unanswered, *means, *self.outcomes.values()]


class CellTable:
    """Rows come in one fixed order, so the sums never depend on the order in which outputs arrived."""

    def __init__(self, protocol: Protocol, file: BinaryIO) -> None:
        self._file, self._keys = file, protocol.cell_columns
        self._closes_early = protocol.prompts.keeps_cells_together
        signals = protocol.signals
        # A signal that gives labels has one mean for each: its share.
        self._means = [
            (name, label)
            for name in signals.declared
            if signals.valid[name].use != "transcript"
            for label in signals.labels.get(name, [None])
        ]
        self._open: dict[tuple[str, ...], _Cell] = {}
        headers = [name if label is None else f"{name}={label}" for name, label in self._means]
        self._write([[*self._keys, "n", *headers, *(f"n_{outcome}" for outcome in OUTCOMES)]])

    def add(self, row: Mapping[str, Any]) -> None:
        key = tuple([row[name] for name in self._keys])
        if (cell := self._open.get(key)) is None:
            if self._closes_early and len(self._open) >= _CELLS_HELD:
                self.flush()
            cell = self._open[key] = _Cell(len(self._means))
        cell.outcomes[row["outcome"]] += 1
        cell.unanswered += is_unanswered(row)
        for index, (name, label) in enumerate(self._means):
            if (value := row[name]) is None:
                cell.missing[index] += 1
            else:
                cell.totals[index] += value if label is None else value == label

    def flush(self) -> None:
        self._write([*key, *cell.figures()] for key, cell in self._open.items())
        self._open.clear()

    def _write(self, rows: Iterable[list[Any]]) -> None:
        text = io.StringIO()
        csv.writer(text, lineterminator="\n").writerows(rows)
        self._file.write(text.getvalue().encode(errors="replace"))


class Pairs:
    """Finds an output's counterparts for the other slices. In a prompt file, prompts pair by their order."""

    def __init__(self, protocol: Protocol, store: Store) -> None:
        self._store, self._rounds, self._format = store, len(protocol.rounds), protocol.signals.format
        shared = [name for name in protocol.prompts.columns if name not in protocol.design.slice_columns]
        groups: dict[tuple[str | int, ...], list[tuple[int, str]]] = {}
        seen: Counter[tuple[str, ...]] = Counter()
        self._group_of: list[list[tuple[int, str]]] = []
        for prompt in protocol.prompts.prompts({}):
            labels, group = tuple(prompt.columns[name] for name in shared), prompt.columns.get("slice", "")
            seen[*labels, group] += not protocol.prompts.keeps_cells_together
            self._group_of.append(groups.setdefault((*labels, seen[*labels, group]), []))
            self._group_of[-1].append((prompt.number, group))

    def texts(self, request: Request) -> list[str]:
        number, index = divmod(request.index, self._rounds)
        others = [
            other for other, group in self._group_of[number] if group != request.columns.get("slice", "")
        ]
        raw = (self._store.text(other * self._rounds + index) for other in others)
        return [answer_in(text, self._format) for text in raw if text is not None]
