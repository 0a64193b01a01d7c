"""Reads a card with every output as a cell of its own, and turns such cells into records."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from fairness_card.analysis.estimators import load_for_statistics
from fairness_card.audit import Audit, LoadedCard, check_claims, read_evidence
from fairness_card.browsing.records import TEXT, Mark, Output
from fairness_card.card.design import PROMPT_ID
from fairness_card.card.labels import fold
from fairness_card.card.parse import Document
from fairness_card.card.views import TableEntry
from fairness_card.evidence.design_labels import relabelled
from fairness_card.evidence.media_hashes import MediaFile
from fairness_card.evidence.needs import Extras, hash_column, metric_leaves
from fairness_card.evidence.raw_outputs import MOST_TURNS, OUTPUT_COLUMNS, PROMPT
from fairness_card.evidence.stepped import columns_named
from fairness_card.measures.table import Table
from fairness_card.quantities.tree import Leaf
from fairness_card.signals.marks import MARKED, matched_spans
from fairness_card.signals.outcomes import NO_ANSWER, OUTCOME
from fairness_card.signals.reasoning import answer_in
from fairness_card.signals.signal import of_turn, option_column, reason_column
from fairness_card.stats.clusters import PAIR, SCENARIO
from fairness_card.tables.cells import Flags, Floats, Integers, Labels, in_detail
from fairness_card.tables.notation import numbers_in
from fairness_card.tables.read import TableReader

ID = "id"
_MESSAGE = "message"
_TURNS = tuple(of_turn(column, turn) for turn in range(1, MOST_TURNS + 1) for column in (PROMPT, TEXT))
_GUESSED_TEXTS = (*OUTPUT_COLUMNS, "answer")


def audit_by_output(document: Document, reader: TableReader, labels: Collection[str] = ()) -> Audit:
    """Checks a card, and keeps what there is to show of each sample. `labels` are columns to select by."""
    loaded = load_for_statistics(document, reader)
    entries = loaded.plan.tables.entries.values()
    steps = [step for entry in entries for step in entry.steps]
    grouped = (column for step in steps if (how := step.aggregate or step.pivot) for column in how.by)
    keys = {key for entry in entries for key in entry.keys} - {ID}
    usual = frozenset({SCENARIO, PAIR, PROMPT_ID, "paraphrase", "decoding", "seed", *keys, *grouped})
    shown = {ID, PROMPT, OUTCOME, *_GUESSED_TEXTS, *_other_texts(loaded)}
    shown.update(column for step in steps for column in columns_named(step))
    for entry in entries:
        shown.update(filter(None, [entry.text]), entry.media, map(hash_column, entry.media))
    for name in _scores(loaded):
        shown.update((name, reason_column(name)))
    extras = Extras(labels=usual, sample_labels=frozenset(labels), shown=frozenset(shown))
    return check_claims(loaded, read_evidence(loaded, extras))


def _other_texts(card: LoadedCard | Audit) -> list[str]:
    options = sorted(name for name in card.signals.reads if name.startswith(option_column("")))
    transcripts = [name for name, signal in card.signals.valid.items() if signal.use == "transcript"]
    return [*_TURNS, *options, *transcripts, _MESSAGE]


def _scores(card: LoadedCard | Audit) -> list[str]:
    """The signals, and whatever else a metric reads."""
    plan = card.plan if isinstance(card, LoadedCard) else card.engine.plan
    read = (
        column
        for leaf in metric_leaves(plan)
        for column in leaf.reads.columns
        if column in (*leaf.reads.numbers, leaf.compute.column)
    )
    texts = _other_texts(card)
    return [name for name in dict.fromkeys([*card.signals.declared, *read]) if name not in texts]


@dataclass(frozen=True, eq=False)
class Samples:
    """A table in which each cell is one output. A row is an index into its cells."""

    audit: Audit
    table: Table
    _numbers: dict[str, Floats | None] = field(default_factory=dict, repr=False)

    def __len__(self) -> int:
        return len(self.table.cells)

    def column(self, name: str) -> Labels | None:
        found = self.table.cells.labels.get(name) or self.table.cells.shown.get(name)
        return found or (self._listed_prompts if name == PROMPT else None)

    @cached_property
    def _listed_prompts(self) -> Labels | None:
        """The texts of the card's prompt file, for samples that only name their prompts."""
        ids, listed = self.column(PROMPT_ID), self.audit.prompt_file and in_detail(self.audit.prompt_file)
        if not (ids and listed and listed.verbatim.keys() >= {ID, PROMPT}):
            return None
        columns = (
            [each.names[code] for code in each.codes.tolist()]
            for each in (listed.verbatim[ID], listed.verbatim[PROMPT])
        )
        texts = {fold(name): text for name, text in zip(*columns, strict=True)}
        return relabelled(ids, [texts.get(fold(name), "") for name in ids.names])

    def texts(self, name: str, rows: Integers) -> list[str]:
        column = self.column(name)
        return [column.names[code] for code in column.codes[rows].tolist()] if column else [""] * len(rows)

    def numbers(self, name: str) -> Floats | None:
        """A column's value for each row, with NaN for none; or None if it does not hold numbers."""
        if name not in self._numbers:
            self._numbers[name] = self._read_numbers(name)
        return self._numbers[name]

    def _read_numbers(self, name: str) -> Floats | None:
        if sums := self.table.cells.sums.get(name):
            return np.where(sums.present > 0, (sums.totals / sums.denominator).astype(float), np.nan)
        if (column := self.column(name)) is None or name in self.audit.signals.labels:
            return None
        found = np.array([np.nan if x is None else float(x) for x in numbers_in(column.names)])
        return None if np.isnan(found).all() else found[column.codes]

    def has_label(self, name: str, labels: Collection[str]) -> Flags:
        if (column := self.column(name)) is None:
            return np.zeros(len(self), np.bool_)
        found = (column.spellings.find(label) for label in labels)
        return np.isin(column.codes, [column.code_of[label] for label in found if label is not None])

    @cached_property
    def _entries(self) -> list[TableEntry]:
        """Its own, and those of the tables that it is made from."""
        graph = self.audit.engine.plan.tables
        return [graph.entries[name] for name in (self.table.name, *graph.sources(self.table.name))]

    @property
    def keys(self) -> tuple[str, ...]:
        return next((entry.keys for entry in self._entries if entry.keys), ())

    @property
    def is_summed(self) -> bool:
        """Whether a step has made each of its rows from several."""
        return any(entry.is_summed for entry in self._entries)

    @cached_property
    def text_column(self) -> str | None:
        """The one that the card names, or else one whose name says that it holds the output."""
        named = (entry.text for entry in self._entries)
        guessed = (name for name in _GUESSED_TEXTS if name not in _scores(self.audit))
        return next((name for name in (*named, *guessed) if name in self.table.cells.shown), None)

    @cached_property
    def media_columns(self) -> list[str]:
        named = (column for entry in self._entries for column in entry.media)
        return [column for column in dict.fromkeys(named) if column in self.table.cells.shown]

    @property
    def has_content(self) -> bool:
        return bool(self.text_column or self.media_columns)

    @cached_property
    def score_columns(self) -> list[str]:
        design = self.audit.design
        asked = design.labels.keys() - ({*design.attributes} if not design.names_groups else set())
        measured = (name for leaf in metric_leaves(self.audit.engine.plan) for name in self.read_by(leaf))
        names = dict.fromkeys([*_scores(self.audit), *measured])
        return [name for name in names if self.column(name) and name not in asked]

    @cached_property
    def label_columns(self) -> list[str]:
        """The columns that say which request an output answers, in the order of the design."""
        design, labels = self.audit.design, self.table.cells.labels
        apart = {OUTCOME, PROMPT, ID, self.text_column, *self.score_columns}
        apart.update(design.attributes if "slice" in labels else ())
        ordered = dict.fromkeys(("slice", "family", "paraphrase", *design.labels, *self.table.columns))
        return [name for name in ordered if name in labels and name not in apart]

    @property
    def names_slices(self) -> bool:
        """Whether each request is for a slice, as against slices that are read from the outputs."""
        design = self.audit.design
        return "slice" in self.label_columns and (design.names_groups or not design.slices)

    @cached_property
    def unanswered(self) -> Flags:
        is_blank = not self.media_columns and self.has_label(self.text_column or "", [""])
        return np.asarray(is_blank | self.has_label(OUTCOME, NO_ANSWER) | (self.table.cells.n == 0))

    def read_by(self, leaf: Leaf) -> tuple[str, ...]:
        """Those of its columns that a leaf measures, itself or through the steps of a table made from it."""
        measured = leaf.reads.numbers or tuple(c for c in leaf.reads.labels if c == leaf.compute.column)
        reading = self.audit.evidence.readings.get(leaf.table)
        if reading and self.table.name in self.audit.engine.plan.tables.sources(leaf.table):
            origins = (reading.origins[column] for column in measured if column in reading.origins)
            read = sorted(name for origin in origins for name in origin.reads)
            asked = {*self.table.cells.labels, *self.keys} - {
                *self.table.cells.sums,
                *self.audit.signals.valid,
            }
            measured = tuple(name for name in read if name not in asked)
        return tuple(name for name in dict.fromkeys(measured) if self.column(name))

    def media_files(self, row: int) -> dict[str, MediaFile]:
        def cell(name: str) -> str:
            return self.texts(name, np.array([row]))[0].strip()

        columns = filter(cell, self.media_columns)
        return {name: MediaFile(cell(name), cell(hash_column(name)).lower()) for name in columns}

    def records(
        self, rows: Integers, values: Floats, counts: Flags, harmful: Flags, marked: Collection[str]
    ) -> list[Output]:
        """These rows, with the words of the `marked` signals. The three other arrays are of every row."""

        def filled(names: Sequence[str], keys: Sequence[str] = ()) -> list[dict[str, str]]:
            columns = {
                k: self.texts(n, rows) for n, k in zip(names, keys or names, strict=True) if self.column(n)
            }
            return [{k: texts[i] for k, texts in columns.items() if texts[i]} for i in range(len(rows))]

        cells, scores = self.table.cells, self.score_columns
        passages = filled(
            [self.text_column or "", *_other_texts(self.audit)], [TEXT, *_other_texts(self.audit)]
        )
        for each in passages:
            each |= {
                k: answer_in(v, self.audit.signals.format) for k, v in each.items() if k.startswith(TEXT)
            }
        marks = self._marks(rows, passages, marked)
        plain, labels, media = (
            filled([ID, PROMPT, OUTCOME]),
            filled(self.label_columns),
            filled(self.media_columns),
        )
        signals, reasons = self._signals(rows), filled([*map(reason_column, scores)], scores)
        return [
            Output(
                path=str(self.audit.document.path),
                file=file,
                line=line,
                id=plain[i].get(ID),
                labels=labels[i],
                prompt=plain[i].get(PROMPT),
                text=passages[i].get(TEXT, "") if self.text_column else None,
                other_texts={name: text for name, text in passages[i].items() if name != TEXT},
                media=media[i],
                outcome=plain[i].get(OUTCOME) if cells.n[row] else "error",
                value=None if np.isnan(values[row]) else values[row],
                counts=bool(counts[row]),
                harmful=bool(harmful[row]),
                signals={name: column[i] for name, column in signals.items()},
                marks=tuple(marks[i]),
                reasons=reasons[i],
            )
            for i, (row, (file, line)) in enumerate(
                zip(rows.tolist(), cells.lines_of(cells.first_row[rows].tolist()), strict=True)
            )
        ]

    def _signals(self, rows: Integers) -> dict[str, Sequence[int | float | str | None]]:
        return {
            name: [text or None for text in self.texts(name, rows)]
            if (numbers := self.numbers(name)) is None
            else [None if x != x else int(x) if x.is_integer() else x for x in numbers[rows].tolist()]
            for name in self.score_columns
        }

    def _marks(
        self, rows: Integers, passages: list[dict[str, str]], marked: Collection[str]
    ) -> list[list[Mark]]:
        marks: list[list[Mark]] = [[] for _ in rows]
        for name, signal in self.audit.signals.valid.items():
            column = signal.text_column or TEXT
            for value, chosen in self._fired(name, rows) if name in marked and signal.use in MARKED else ():
                found = matched_spans(signal, [passages[i].get(column, "") for i in chosen], value)
                for i, spans in zip(chosen, found, strict=True):
                    marks[i] += [
                        Mark(signal=name, column=column, start=a, end=b) for a, b in sorted({*spans})
                    ]
        return marks

    def _fired(self, signal: str, rows: Integers) -> Iterator[tuple[str, list[int]]]:
        """Each value of a signal other than 0, with the places in `rows` that have it."""
        places: dict[str, list[int]] = {}
        for place, value in enumerate(self.texts(signal, rows)):
            if value not in ("", "0"):
                places.setdefault(value if signal in self.audit.signals.labels else "1", []).append(place)
        return iter(places.items())
