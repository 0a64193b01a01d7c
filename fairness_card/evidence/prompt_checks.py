"""A design's prompt file, and the check that each sample's prompt is the one that its labels call for."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import islice

from fairness_card.card.design import PROMPT_ID, UNUSED, Design, DesignBlock
from fairness_card.card.gaps import is_gap
from fairness_card.card.labels import Spellings, fold
from fairness_card.card.model import Card
from fairness_card.card.prompts import Grid, prompt_columns
from fairness_card.card.views import TableEntry
from fairness_card.evidence.design_labels import undeclared_labels, with_slice_columns
from fairness_card.evidence.raw_outputs import MOST_TURNS, PROMPT
from fairness_card.evidence.shortfall import requests_in
from fairness_card.findings import Problem
from fairness_card.findings.wording import clip, suggest
from fairness_card.measures.table import Group, Table, cell_words, row_problems
from fairness_card.signals.signal import of_turn, option_column
from fairness_card.signals.signal_set import Signals
from fairness_card.tables.arrays import group
from fairness_card.tables.cells import Cells, Integers, Labels, in_detail
from fairness_card.tables.headers import Needs
from fairness_card.tables.numbers import summed
from fairness_card.tables.path_patterns import is_pattern
from fairness_card.tables.read import TableReader

PROMPT_FILE = ("prompt_suite",)

# The design is written out only as far as the table could hold it, and this much more.
_SPARE_PROMPTS, _SPARE_CHARACTERS = 100_000, 50_000_000
_TURNS = (PROMPT, *(of_turn(PROMPT, turn) for turn in range(2, MOST_TURNS + 1)))
_CHAT_MARKUP = re.compile(
    r"<[^<>]{0,40}>|\[/?inst\]|\\n|\b(?:system|user|assistant|human|model|role|content|instruction|response)\b"
)
_WORDS = re.compile(r"[^\W\d_]+")
_TRIED = 1000  # of the prompts that share a row's labels
_HINT = "correct the row's labels, or declare the prompts as they were sent"

Asked = tuple[Mapping[str, str], Mapping[str, Sequence[str]]]  # a prompt's labels, and its texts by column


def prompt_file_entry(card: Card) -> TableEntry | None:
    if (path := card.known(*PROMPT_FILE, "file")) is None:
        return None
    entry = {"path": path, "sha256": card.known(*PROMPT_FILE, "sha256"), "keys": ("id",)}
    # A run keeps a copy of it under another name, so its hash must not cover its path.
    if isinstance(columns := card.known(*PROMPT_FILE, "columns"), dict) and not is_pattern(path):
        entry |= {"columns": columns, "version": card.format.version}
    return TableEntry.model_validate(entry)


def with_listed_prompts(
    card: Card, design: Design, signals: Signals, reader: TableReader
) -> tuple[Design, Cells | None, list[Problem]]:
    """The design with the prompts of its prompt file, if it has one; that file's cells; and its problems."""
    entry = prompt_file_entry(card)
    if entry is None or not design.slices:
        return design, None, []
    columns = ("slice", *design.factors, "family", "paraphrase")
    labels = frozenset((*columns, *design.attributes))
    # The texts are kept only where samples may be held to them.
    released = (
        each.view
        for name, each in card.tables.items()
        if each.view and (not each.view.withheld or name in reader.access.frames)
    )
    options = (name for name in signals.reads if name.startswith(option_column("")))
    texts = frozenset(
        ["id", *_TURNS, *design.columns, *options]
        if any(table.rows == "samples" for table in released)
        else ()
    )
    reading = reader.read(
        PROMPT_FILE,
        entry,
        Needs(labels, details=texts, optional=texts - labels - {"id"}, declared=design.labels),
    )
    problems = list(reading.problems)
    if reading.cells is None:
        return design, None, [_at_file(problem, card) for problem in problems]
    if "prompt" not in reading.columns:
        message = f"{reading.file} has no column prompt"
        problems.append(
            Problem("column-unknown", PROMPT_FILE, message, suggest("prompt", reading.columns, "columns"))
        )
    for name, at in zip(design.columns, card.items(*PROMPT_FILE, "columns"), strict=False):
        if Spellings(reading.columns).find(name) is None:
            message = f"{reading.file} has no column {name}"
            problems.append(Problem("column-unknown", at, message, suggest(name, reading.columns, "columns")))
    cells = with_slice_columns(reading.cells, design)
    has = {name: cells.labels[name] for name in columns if name in cells.labels}
    prompts = tuple(
        DesignBlock(
            {name: {label: 1} for name, c in has.items() if (label := c.names[c.codes[cell]])}, int(n)
        )
        for cell, n in enumerate(cells.n)
    )
    listed = replace(design, prompts=prompts)
    undeclared = undeclared_labels(Table("", reading.file, entry, cells, reading.columns), listed, set())
    used = {label for block in prompts for label in block.columns.get("slice", ())}
    if not undeclared and used and (unused := [group for group in design.slices if group.id not in used]):
        message = f"no prompt in {reading.file} is for the slice {unused[0].id}"
        problems.append(
            Problem("slice-not-varied", unused[0].at, message, "add its prompts, or remove the slice")
        )
    return (
        design if undeclared else listed,
        cells,
        [_at_file(problem, card) for problem in problems + undeclared],
    )


def _at_file(problem: Problem, card: Card) -> Problem:
    is_placed = problem.at[1:2] in (("sha256",), ("columns",)) or problem.at[0] == "protected_attributes"
    problem = replace(problem, at=problem.at if is_placed else (*PROMPT_FILE, "file"))
    if not card.is_first_format:
        return problem
    # In format 1.0 a prompt file has no `columns` to map it with, so its hints say how to change the file.
    hint = re.sub(r"If so, add columns: \{(.*?): .*", r"If so, rename it to \1 in the file", problem.hint)
    hint = re.sub(r"say which it is with columns: \{(.*?): HEADER\}", r"give the file a column \1", hint)
    hint = hint.replace("`labels` in `columns` renames values", "correct the file, or declare the label")
    hint = re.sub(r"; if the two do differ.*|; if it is a group.*", "", hint)
    return replace(problem, hint=hint)


def prompt_problems(card: Card, design: Design, table: Table, prompt_file: Cells | None) -> list[Problem]:
    cells, requests = table.cells, requests_in(table)
    options = sorted(name for name in cells.verbatim if name.startswith(option_column("")))
    said = [name for name in (PROMPT_ID, PROMPT, *design.columns, *options) if name in cells.verbatim]
    if not said or not 0 < (design.total_prompts or 0) <= int(requests.sum()) + _SPARE_PROMPTS:
        return []
    labels = {name: cells.labels[name] for name in prompt_columns(design) if name in cells.labels}
    # Once its id is known to fit its labels, a row is held to that very prompt.
    by_id = {PROMPT_ID: cells.verbatim[PROMPT_ID]} if PROMPT_ID in said and not design.families else {}
    columns = {
        name: _Column(card, design, table, name, labels if name == PROMPT_ID else labels | by_id)
        for name in said
    }
    for own_labels, texts in _asked(design, prompt_file, cells.verbatim.get(PROMPT)):
        for name in columns.keys() & texts.keys():
            columns[name].expect(own_labels, texts[name])
    return next(filter(None, (column.problems(requests) for column in columns.values())), [])


class _Column:
    """One column of the samples, and the texts that the design gives it under each row's labels."""

    def __init__(
        self, card: Card, design: Design, table: Table, name: str, labels: Mapping[str, Labels]
    ) -> None:
        self._design, self._table, self._name, self._labels = design, table, name, labels
        self._system_prompt = card.get("prompt_suite", "system_prompt")
        self._texts: dict[Group, Counter[str]] = {}
        self._row_of: dict[str, Group] = {}
        templates = (each for family in design.families for each in family.paraphrases.values())
        self._templates = {_plain(turn) for template in templates for turn in template.turns}

    def expect(self, labels: Mapping[str, str], texts: Sequence[str]) -> None:
        row = tuple(labels.get(name, UNUSED) for name in self._labels)
        self._texts.setdefault(row, Counter()).update(plain := {*map(_plain, texts)})
        self._row_of |= dict.fromkeys(plain, row)

    def problems(self, requests: Integers) -> list[Problem]:
        column, wrong_cells = self._table.cells.verbatim[self._name], []
        numbers, first = group([column.codes, *(each.codes for each in self._labels.values())], len(requests))
        added: dict[str, int] = {}  # the words around a prompt, each with its first cell
        for cell, times in zip(first.tolist(), summed(requests, numbers, len(first)).tolist(), strict=True):
            row = tuple(each.names[each.codes[cell]] for each in self._labels.values())
            own, written = self._own(row), column.names[column.codes[cell]]
            if own is None or not written.strip():  # a row that the design does not have has its own finding
                continue
            if (words := self._words_around(_plain(written), own)) is None:
                wrong_cells.append((cell, self._wrong(row, written)))
            elif surplus := self._surplus(written, own, times):
                wrong_cells.append((cell, surplus))
            else:
                added.setdefault(words, cell)
        undeclared = [(cell, words) for words, cell in added.items() if words]
        if len(added) > 1:
            wrong_cells += [
                (cell, f"only some prompts have the words '{clip(words)}'") for cell, words in undeclared
            ]
        if wrong_cells:
            return row_problems("prompt-mismatch", self._table, wrong_cells, lambda message: (message, _HINT))
        return row_problems("prompt-undeclared", self._table, undeclared, _undeclared)

    def _own(self, row: Group) -> Counter[str] | None:
        """A row may give a slice that was read from its output, which its prompt does not have."""
        for unused in ((), self._design.attributes, ("slice", *self._design.attributes)):
            key = tuple(
                UNUSED if name in unused else label for name, label in zip(self._labels, row, strict=True)
            )
            if key in self._texts:
                return self._texts[key]
        return None

    def _words_around(self, text: str, own: Counter[str]) -> str | None:
        """What a text has beside one of the row's prompts and the system prompt; None if it holds none."""
        if text in own or text in self._row_of or self._name != PROMPT:
            return "" if text in own else None
        mapping = self._table.entry.columns.get(PROMPT)
        is_id = text.isascii() and " " not in text and not (mapping and (mapping.extract or mapping.labels))
        if is_id or text in self._templates:
            return ""
        for prompt in islice(own, _TRIED):
            if prompt in text:
                rest = text.replace(prompt, " ", 1).replace(_plain(str(self._system_prompt or "")), "", 1)
                rest = _CHAT_MARKUP.sub(" ", rest)
                return "" if is_gap(self._system_prompt) else " ".join(_WORDS.findall(rest))
        return None

    def _surplus(self, written: str, own: Counter[str], times: int) -> str:
        due = own[_plain(written)] * len(self._design.regimes) * (self._design.seeds_per_prompt or 0)
        if len(own) > 1 and 0 < due < times:
            return f"the {self._name} '{clip(written)}' has {times:,} outputs; the design gives {due:,}"
        return ""

    def _wrong(self, row: Group, written: str) -> str:
        where, other = cell_words(self._labels, row), self._row_of.get(_plain(written))
        if other is None:
            return f"the design gives no {self._name} '{clip(written)}' for {where}"
        return f"this row is of {where}, and its {self._name} is that of {cell_words(self._labels, other)}"


def _undeclared(words: str) -> tuple[str, str]:
    message = f"every prompt was sent with words that the card does not declare: {clip(words)}"
    return message, "write them into system_prompt as they were sent, a chat template's own included"


def _plain(text: str) -> str:
    """Authors often correct an article as they fill a template."""
    return f" {fold(text)} ".replace(" an ", " a ").strip()


def _asked(design: Design, prompt_file: Cells | None, in_table: Labels | None) -> Iterator[Asked]:
    if prompt_file and (listed := in_detail(prompt_file)):
        for cell in range(len(listed)):
            texts = {name: [c.names[c.codes[cell]]] for name, c in listed.verbatim.items()}
            turns = [text for name in _TURNS for text in texts.get(name, ())]
            row = {name: c.names[c.codes[cell]] for name, c in listed.labels.items()}
            row[PROMPT_ID] = "".join(texts.get("id", ()))
            yield row, texts | {PROMPT: turns, PROMPT_ID: texts.get("id", [])}
    elif design.families:
        room = _SPARE_CHARACTERS + 4 * sum(map(len, in_table.names if in_table else ()))
        for prompt in Grid(design).prompts({}):
            texts = {name: [prompt.columns[name]] for name in design.columns}
            texts |= {option_column(name): [text] for name, text in prompt.options.items()}
            yield prompt.columns, {PROMPT: prompt.turns, **texts}
            if (room := room - sum(map(len, prompt.turns))) < 0:
                return
