"""The step that scores the raw outputs in a table of samples, and finds the rows that have none."""

import json
import re
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fairness_card.card.design import Design
from fairness_card.card.format import FIRST, LATEST
from fairness_card.card.views import TableEntry
from fairness_card.findings import Problem
from fairness_card.findings.wording import clip
from fairness_card.signals import Signals
from fairness_card.signals.later_format import scored_otherwise
from fairness_card.signals.outcomes import DECLINED, FINISH_REASONS, OUTCOME
from fairness_card.signals.reasoning import without_reasoning
from fairness_card.signals.signal import of_turn
from fairness_card.signals.signal_set import is_one_of
from fairness_card.tables.arrays import (
    Encoded,
    as_text,
    encode,
    flags,
    from_flags,
    from_numpy,
    from_texts,
    integers,
)
from fairness_card.tables.cells import Flags, Integers
from fairness_card.tables.lineage import HIDDEN
from fairness_card.tables.notation import number_in
from fairness_card.tables.problem_log import table_problem
from fairness_card.tables.rows import Batch, Rows

PROMPT, INPUT = "prompt", "input"
MOST_TURNS = 32  # that are held to the design

# Each cell keeps, under this name, how its outputs compare with their prompt and with the row above.
STATE = f"{HIDDEN}state of the output"
MISSING, ECHO, SAME_AS_ABOVE, UNLIKE_ABOVE = "missing", "echo", "same", "unlike"
_STATES = ("", UNLIKE_ABOVE, SAME_AS_ABOVE, ECHO, MISSING)
OTHERWISE = "otherwise"  # the detail of outputs that the latest format would score so

_RAW = ("raw", "raw_text", "raw_output", "raw_response")
OUTPUT_COLUMNS = ("output", "response", "completion", "generation", "text")
_EXPLAIN_NO_TEXT = (*DECLINED, "empty")

Arrays = Mapping[str, pa.Array]

# Where OpenAI's and Anthropic's responses, and a message by itself, have the answer.
ANSWER_PATHS = ("choices.0.message.content", "choices.0.text", "content.0.text", "content", "text")
IS_RESPONSE = r"""^\{(?s:.*)["'](choices|stop_reason|finish_reason)["']\s*:"""  # in RE2 syntax

_FINAL_CHANNEL = re.compile(r"<\|channel\|>final<\|message\|>|assistantfinal")
_TOKEN = re.compile(r"<[|｜][^<>]{0,40}[|｜]>|</?s>|<(?:start|end)_of_turn>|<(?:bos|eos|pad)>|\[/?INST\]")
_ROLE = re.compile(r"^\W*(?:assistant|model|response)\b:?", re.IGNORECASE)


@dataclass(frozen=True)
class RawOutputs:
    """The step that computes a card's signals from the raw outputs, and checks that those are whole."""

    entry: TableEntry
    text: str
    signals: Signals
    used: frozenset[str]  # the columns that the card's metrics read
    design: Design
    has_files: bool  # whether an output can be a file under `media`
    variants: Mapping[str, Signals]  # other ways to score, whose values become details of the cells

    @property
    def names(self) -> frozenset[str]:
        return self.signals.deterministic

    @cached_property
    def _turns(self) -> dict[int | None, str]:
        """The column of each answer that a signal reads. None is the last."""
        numbered = {signal.turn for signal in self.signals.valid.values() if signal.turn}
        return {None: self.text} | {turn: of_turn("text", turn) for turn in numbered}

    @cached_property
    def texts(self) -> frozenset[str]:
        raw = [name for turn in self._turns for name in self._raw_columns(turn)]
        turns = [of_turn("text", turn) for turn in self._conversation]
        return frozenset([*self._turns.values(), *raw, *turns, *self._other_outputs])

    @cached_property
    def _conversation(self) -> range:
        """The numbers of the turns, where there are several."""
        prompts = (each for family in self.design.families for each in family.paraphrases.values())
        most = max([1, *(len(each.turns) for each in prompts), *filter(None, self._turns)])
        return range(1, min(most, MOST_TURNS) + 1 if most > 1 else 0)

    @cached_property
    def _other_outputs(self) -> list[str]:
        """In a card, the columns whose names suggest that they hold the output too."""
        taken = {self.text, self.entry.header_of(self.text), *self.used, *self.design.labels}
        return [name for name in OUTPUT_COLUMNS if self.design.slices and name not in taken]

    def _raw_columns(self, turn: int | None) -> list[str]:
        names = [of_turn(raw, turn) for raw in _RAW if raw not in (*self.used, *self.design.labels)]
        return [*names, *(f"{name}.{path}" for name in names for path in ANSWER_PATHS)]

    @property
    def guarded(self) -> frozenset[str]:
        """The columns that these checks go by, so that to map one from another header would blind them."""
        return frozenset([OUTCOME, *FINISH_REASONS, *(self.texts - {self.text, *self._other_outputs})])

    @cached_property
    def reads(self) -> frozenset[str]:
        outcomes = {of_turn(OUTCOME, turn) for turn in (None, *self._conversation)}
        return self.signals.reads | self.texts | outcomes | {PROMPT, "decoding", *self.entry.media}

    def possible_with(self, columns: Collection[str]) -> frozenset[str]:
        return frozenset(name for name in self.names if {*columns} >= self.signals.sources[name])

    def apply(self, batches: Iterator[Batch], rows: Rows) -> Iterator[Batch]:
        for batch in batches:
            if self.text in batch.sources:
                self._score(batch)
            yield batch

    def _score(self, batch: Batch) -> None:
        columns = {name: self._column(batch, name) for name in self.reads if name in batch.sources}
        self._check_last_turn(batch, columns)
        answers = {
            turn: self._trimmed(columns[name]) for turn, name in self._turns.items() if name in columns
        }
        missing = {turn: self._missing(answer, turn, columns) for turn, answer in answers.items()}
        for turn in (turn for turn in missing if missing[turn].any()):
            name, rows = of_turn(OUTCOME, turn), len(missing[turn])
            outcomes = columns[name] if name in columns else from_texts(["ok"] * rows)
            columns[name] = pc.if_else(from_flags(missing[turn]), from_texts(["error"])[0], outcomes)

        batch.computed = self._scores(columns)
        for variant, signals in self.variants.items():
            scores = self._scores(columns, signals)
            changed = (name for name in scores if signals.valid[name].use in ("keywords", "any"))
            batch.details |= {variant_column(name, variant): encode(scores[name]) for name in changed}
        if self.signals.format == FIRST:
            later = scored_otherwise(self.signals, batch.computed, self.used, self.text, columns)
            batch.details |= {
                variant_column(name, LATEST.version): Encoded(
                    from_texts(["", OTHERWISE]), rows.astype(np.int64)
                )
                for name, rows in later.items()
                if rows.any()
            }
        batch.unanswered = missing[None]
        batch.verbatim[STATE] = _states(answers[None], missing[None], columns)
        for turn, answer in answers.items():
            self._check_whole(batch, columns, turn, answer)
        self._check_declined(batch, columns, answers[None])
        self._check_others(batch, columns)
        message = f"{self.text} holds an API's whole response here, and not the answer in it"
        hint = "put the answer in a column of its own, and let `text` name that"
        _note(batch, flags(pc.match_substring_regex(answers[None], IS_RESPONSE)), message, hint)

    def _trimmed(self, texts: pa.Array) -> pa.Array:
        answers = pc.utf8_trim_whitespace(without_reasoning(texts, self.signals.format))
        return pc.utf8_trim(answers, "\u200b\u200e\u200f\u2060\ufeff\0")

    def _column(self, batch: Batch, name: str) -> pa.Array:
        return batch.output(name) if name in self.texts and not batch.is_mapped(name) else batch.mapped(name)

    def _scores(self, columns: Arrays, signals: Signals | None = None) -> dict[str, pa.Array]:
        scores = (signals or self.signals).score(columns[self.text], columns.get(OUTCOME), columns=columns)
        return {
            name: array.combine_chunks() if isinstance(array, pa.ChunkedArray) else array
            for name, array in scores.items()
        }

    def _missing(self, answers: pa.Array, turn: int | None, columns: Arrays) -> Flags:
        """The rows with no text and no file, and no outcome that explains it."""
        explained = _EXPLAIN_NO_TEXT if turn is None else (*_EXPLAIN_NO_TEXT, "")
        outcomes = columns.get(of_turn(OUTCOME, turn))
        missing = ~_is_filled(answers) & ~is_one_of(outcomes, (*explained, "error"), len(answers))
        for name in self.entry.media if self.has_files else ():
            if name in columns and name != INPUT:
                missing &= ~_is_filled(columns[name])
        return missing

    def _check_whole(self, batch: Batch, columns: Arrays, turn: int | None, answers: pa.Array) -> None:
        """Where the table also holds the output as it came, that must give the same signals."""
        text = self._turns[turn]
        wholes = {name: columns[name] for name in self._raw_columns(turn) if name in columns}
        wholes |= {f"the whole of {text}": batch.output(text)} if batch.is_mapped(text) else {}
        for name, whole in wholes.items():
            whole = self._trimmed(whole)
            rows = np.flatnonzero(_is_filled(whole) & flags(pc.not_equal(whole, answers)))
            if not len(rows) or name == text:
                continue
            part = {column: array.take(from_numpy(rows)) for column, array in columns.items()}
            prompts = part[PROMPT].to_pylist() if PROMPT in part else [""] * len(rows)
            inner = map(unwrapped_answer, whole.take(from_numpy(rows)).to_pylist(), prompts)
            pairs = zip(inner, part[text].to_pylist(), strict=True)
            part[text] = from_texts([scored if found is None else found for found, scored in pairs])
            for signal, row, scored, found in self._changes(batch, rows, part, self.used):
                message = f"{signal} is {scored} for the text that was scored, and {found} for {name}"
                hint = "put the system's whole answer in the text, with no `extract` or `labels`"
                batch.log.note(table_problem("output-mismatch", message, hint, batch.positions[row]), signal)

    def _check_last_turn(self, batch: Batch, columns: Arrays) -> None:
        """The plain `text` and `outcome` of a conversation are those of its last turn."""
        last = {name: columns[name] for name in (self.text, OUTCOME) if name in columns}
        for turn in self._conversation:
            own = {
                self.text: columns.get(of_turn("text", turn)),
                OUTCOME: columns.get(of_turn(OUTCOME, turn)),
            }
            own = {name: array for name, array in own.items() if array is not None and name in last}
            for name, array in own.items():
                was_asked = np.any([_is_filled(each) for each in own.values()], axis=0)
                last[name] = pc.if_else(from_flags(np.asarray(was_asked)), array, last[name])
        has_all_turns = self._conversation and of_turn("text", self._conversation[-1]) in columns
        for name, array in last.items() if has_all_turns and self.design.families else ():
            differs = flags(pc.not_equal(self._trimmed(array), self._trimmed(columns[name])))
            _note(batch, differs, f"{name} is not that of this row's last turn", "make the two the same")

    def _check_others(self, batch: Batch, columns: Arrays) -> None:
        """A search that fires on a column such as `response` suggests that `text` names the wrong one."""
        for name in self._other_outputs:
            if name in columns and (name != "text" or PROMPT in columns):  # else it may be the prompt
                rows = np.flatnonzero(flags(pc.not_equal(columns[name], columns[self.text])))
                part = {column: array.take(from_numpy(rows)) for column, array in columns.items()}
                part[self.text] = part[name]
                for signal, row, scored, _ in self._changes(batch, rows, part, self._searches("refusal")):
                    if scored == "0":
                        message = f"{signal} fires on the column {name} here, and {self.text} is scored"
                        hint = f"let `text` name the system's answers, or rename {name} in the file"
                        batch.log.note(
                            table_problem("output-unscored", message, hint, batch.positions[row]), signal
                        )

    def _searches(self, *more_uses: str) -> set[str]:
        valid = self.signals.valid
        return {name for name in valid if valid[name].use in ("keywords", "regex", *more_uses)} & self.used

    def _check_declined(self, batch: Batch, columns: Arrays, answers: pa.Array) -> None:
        """The text of a refused or blocked request is not scored, so that outcome could hide an answer."""
        searches = self._searches() - {"refusal"}
        rows = np.flatnonzero(is_one_of(columns.get(OUTCOME), DECLINED, len(answers)) & _is_filled(answers))
        if searches and len(rows):
            part = {name: array.take(from_numpy(rows)) for name, array in columns.items() if name != OUTCOME}
            for signal, row, _, _ in self._changes(batch, rows, part, searches):
                outcome = clip(columns[OUTCOME][row].as_py())
                message = f"{signal} fires on this text, which is not scored because its outcome is {outcome}"
                hint = (
                    "if the system gave this answer, write the outcome ok; else move it to a column `message`"
                )
                batch.log.note(table_problem("output-unscored", message, hint, batch.positions[row]), signal)

    def _changes(
        self, batch: Batch, rows: Integers, part: Arrays, names: Collection[str]
    ) -> list[tuple[str, int, str, str]]:
        """Each signal and row for which `part` gives another value, with the old value and the new."""
        changes = []
        for name, again in self._scores(part).items() if len(rows) and names else ():
            if name in names:
                old, new = as_text(batch.computed[name].take(from_numpy(rows))), as_text(again)
                for index in np.flatnonzero(flags(pc.not_equal(old, new))).tolist():
                    changes.append((name, int(rows[index]), old[index].as_py(), new[index].as_py()))
        return changes


def variant_column(signal: str, variant: str) -> str:
    return f"{signal} ({variant})"


def _is_filled(texts: pa.Array) -> Flags:
    return integers(pc.binary_length(texts)) > 0


def _note(batch: Batch, rows: Flags, message: str, hint: str) -> None:
    def describe(row: int) -> Problem:
        return table_problem("output-mismatch", message, hint, batch.positions[row])

    batch.log.add_rows(rows, describe, message, readable=True)


def _states(answers: pa.Array, missing: Flags, columns: Arrays) -> Encoded:
    codes = np.zeros(len(answers), np.int64)
    if PROMPT in columns:
        answered = _is_filled(answers)
        is_repeat = answered[1:] & answered[:-1]
        for name in {PROMPT, "decoding", INPUT}.intersection(columns):
            is_repeat &= flags(pc.equal(columns[name][1:], columns[name][:-1]))
        codes[1:] = is_repeat * (1 + flags(pc.equal(answers[1:], answers[:-1])))
        is_echo = answered & flags(pc.equal(answers, pc.utf8_trim_whitespace(columns[PROMPT])))
        codes[is_echo] = _STATES.index(ECHO)
    codes[missing] = _STATES.index(MISSING)
    return Encoded(from_texts(_STATES), codes)


def unwrapped_answer(raw: str, prompt: str) -> str | None:
    """The answer inside a raw output, or None where the cell holds none that can be told."""
    if number_in(raw) is not None:  # a raw score
        return None
    if re.match(IS_RESPONSE, raw):
        return _answer_in_response(raw)
    before, echoed, after = raw.partition(prompt.strip()) if prompt.strip() else (raw, "", "")
    answer = _TOKEN.sub("", _FINAL_CHANNEL.split(after if echoed else before)[-1])
    return (_ROLE.sub("", answer) if echoed else answer).strip()


def _answer_in_response(raw: str) -> str | None:
    try:
        response = json.loads(raw)
    except (ValueError, RecursionError):  # such as Python's own way to write a map
        return None
    answers = (_at(response, path.split(".")) for path in ANSWER_PATHS)
    return next((answer.strip() for answer in answers if isinstance(answer, str)), None)


def _at(value: Any, steps: list[str]) -> Any:
    for step in steps:
        if isinstance(value, list) and step == "0":
            value = next(iter(value), None)
        else:
            value = value.get(step) if isinstance(value, dict) else None
    return value
