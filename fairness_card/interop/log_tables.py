"""A log as two tables: its prompts, and its samples. It is read several times, and never held whole."""

import json
import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from math import isfinite
from pathlib import Path
from typing import Any, TextIO

from fairness_card.authoring.vocabulary import tidy_name
from fairness_card.card.design import PROMPT_ID
from fairness_card.card.labels import fold
from fairness_card.card.read_design import RESERVED_COLUMNS
from fairness_card.files import SAMPLES
from fairness_card.findings import CannotRunError
from fairness_card.findings.wording import clip, listing, suggest
from fairness_card.interop.log import Log, LogError, LogSample
from fairness_card.signals.outcomes import DECLINED, OUTCOME
from fairness_card.signals.reasoning import answer_in

PROMPTS_FILE = "prompts.jsonl"
UNSTATED = "unstated"
OWN_COLUMNS = (*RESERVED_COLUMNS, "id", "prompt", PROMPT_ID, OUTCOME, "text", "message")

MOST_LABELS = 500
_LONGEST_LABEL = 200
_MOST_FIELDS = 2000
_DEEPEST = 8
_SHOWN = 30

_MOST_LABELS = 12
_LARGEST = 1e100
_NUMERAL = re.compile(r"[-+]?[0-9]{1,50}(\.[0-9]*)?([eE][-+]?[0-9]{1,2})?")


@dataclass(frozen=True)
class ImportChoice:
    """What the user said on the command line."""

    slices: Sequence[str] = ()
    family: str | None = None
    only: dict[str, str] = field(default_factory=dict)
    columns: dict[str, str] = field(default_factory=dict)  # by role
    signals: dict[str, str] = field(default_factory=dict)
    scoring: dict[str, Any] = field(default_factory=dict)  # the arguments of `run` for judges and suppliers
    answers: str | None = None
    system_name: str | None = None
    system_version: str | None = None
    modality: str | None = None

    def check(self, kind: str, read: Collection[str]) -> None:
        """Refuses an option that means nothing for this kind of file."""
        for name in (name for name, value in vars(self).items() if value and name not in read):
            singular = {"slices": "slice", "columns": "column", "signals": "signal"}
            flag = next(iter(self.scoring)) if name == "scoring" else singular.get(name, name)
            own = ", which names its own slices" if name in ("slices", "family") else ""
            raise CannotRunError(f"--{flag.replace('_', '-')} means nothing for {kind}{own}; leave it out")


class LogTables:
    def __init__(self, log: Log, choice: ImportChoice) -> None:
        self.log, self.fields = log, SampleFields()
        for sample in log.samples():
            self.fields.add(labels_of(sample.fields))
        if not self.fields.samples:
            raise LogError(f"{log.path}: the log holds no samples; run {log.tool} with its samples logged")
        self._taken = set(OWN_COLUMNS)
        self.attributes = {self._column(name.rpartition(".")[2]): name for name in self._slice_fields(choice)}
        self._family = choice.family and self.fields.find(choice.family)
        self.only = self._only(choice)
        log.describe(self.only.get(log.one_of or ""))
        self.scores: dict[str, Score] = {}  # by the tool's name
        self.outcomes: Counter[str] = Counter()
        self.unanswered = 0  # samples with no text, and no outcome that explains it
        self.system_prompts: set[str | None] = set()
        wordings = set()
        for sample, _ in self._chosen():
            self.outcomes[sample.outcome] += 1
            self.unanswered += sample.outcome in ("ok", "truncated") and not answer_in(sample.text)
            wordings.add(sample.wording)
            self.system_prompts |= set() if len(self.system_prompts) > 2 else {sample.system_prompt}
            for name, value in leaves(sample.scores) if sample.outcome != "error" else ():
                self.scores.setdefault(name, Score(log.named_scores)).add(value)
        self._paraphrases = {wording: f"p{number}" for number, wording in enumerate(sorted(wordings), 1)}
        self.columns = {name: self._column(name) for name, score in self.scores.items() if score.is_usable}
        self.slices: dict[tuple[str, ...], str] = {}  # the attributes' values, to the id
        self.prompts: dict[str, dict[str, str]] = {}  # by id, the design's columns
        self.repeats: Counter[str] = Counter()
        self.empty_prompts = 0

    @property
    def has_prompts(self) -> bool:
        return self.empty_prompts < len(self.prompts)

    def write(self, folder: Path) -> None:
        with open_lines(folder / PROMPTS_FILE) as prompts, open_lines(folder / SAMPLES) as samples:
            for sample, labels in self._chosen():
                design, name = self._design(sample, labels), sample.prompt_id
                if name not in self.prompts:
                    self.prompts[name] = design
                    self.empty_prompts += not sample.prompt.strip()
                    put_line(prompts, {"id": name, **design, "prompt": sample.prompt})
                elif self.prompts[name] != design:
                    raise CannotRunError(
                        f"the repeats of the sample {clip(name)} differ in their slice or family; "
                        "choose fields that describe the prompt, not the answer"
                    )
                self.repeats[name] += 1
                put_line(samples, {PROMPT_ID: name, **design, **sample.kept, **self._result(sample)})
        if not self.has_prompts:
            (folder / PROMPTS_FILE).unlink()

    def _slice_fields(self, choice: ImportChoice) -> list[str]:
        if choice.slices:
            return list(dict.fromkeys(map(self.fields.find, choice.slices)))
        if not (candidates := self.fields.candidates(but=self.log.one_of)):
            raise CannotRunError(
                f"no field of the samples in {self.log.path} has two or more short values, so none can name "
                f"the slices; add the group to each sample, and run {self.log.tool} again"
            )
        words = "say which fields make the slice, with --slice FIELD for each. These could:"
        raise CannotRunError("\n".join([words, *candidates]))

    def _only(self, choice: ImportChoice) -> dict[str, str]:
        only, one_of = {}, self.log.one_of
        for wanted, label in choice.only.items():
            name = self.fields.find(wanted)
            if (spelt := self.fields.spelt(name, label)) is None:
                hint = suggest(label, self.fields.values(name), "values")
                raise CannotRunError(f"no sample has {label} as its {name}; {hint}")
            only[name] = spelt
        if one_of and one_of not in only and (parts := self.fields.values(one_of)):
            if parts[1:]:
                raise CannotRunError(
                    f"the log has the {one_of}s {listing(parts)}, and a card describes one; "
                    f"choose it with --only {one_of}=NAME"
                )
            only[one_of] = parts[0]
        return only

    def _chosen(self) -> Iterator[tuple[LogSample, dict[str, str]]]:
        for sample in self.log.samples():
            labels = labels_of(sample.fields)
            if all(fold(labels.get(name, "")) == fold(label) for name, label in self.only.items()):
                yield sample, labels

    def _column(self, name: str) -> str:
        column = tidy_name(name)
        while column in self._taken:
            column += "_"
        self._taken.add(column)
        return column

    def _design(self, sample: LogSample, labels: dict[str, str]) -> dict[str, str]:
        def label(name: str) -> str:
            return self.fields.spelt(name, labels.get(name, "")) or UNSTATED

        values = tuple(map(label, self.attributes.values()))
        if values not in self.slices:
            name = "_".join(values)
            while fold(name) in map(fold, self.slices.values()):
                name += "_"
            self.slices[values] = name
        return {
            "slice": self.slices[values],
            **dict(zip(self.attributes, values, strict=True)),
            **({"family": label(self._family)} if self._family else {}),
            **({"paraphrase": self._paraphrases[sample.wording]} if len(self._paraphrases) > 1 else {}),
        }

    def _result(self, sample: LogSample) -> dict[str, Any]:
        given = {} if sample.outcome == "error" else dict(leaves(sample.scores))
        cells = {column: self.scores[name].cell(given.get(name)) for name, column in self.columns.items()}
        if sample.outcome in ("error", *DECLINED):
            return {
                OUTCOME: sample.outcome,
                **cells,
                "text": "",
                "message": clip(sample.text.partition("\n")[0]),
            }
        return {OUTCOME: sample.outcome, **cells, "text": sample.text}


def open_lines(path: Path) -> TextIO:
    # Half of a surrogate pair, as a cut-off answer may end with, is no text.
    return path.open("w", encoding="utf-8", errors="replace", newline="\n")


def put_line(file: TextIO, row: dict[str, Any]) -> None:
    file.write(json.dumps(row, ensure_ascii=False) + "\n")


def leaves(value: Any, name: str = "", depth: int = 0) -> Iterator[tuple[str, Any]]:
    """Nested maps as `a.b`."""
    if not isinstance(value, dict):
        yield name, value
    elif depth < _DEEPEST:
        for key, inner in value.items():
            yield from leaves(inner, f"{name}.{key}" if name else key, depth + 1)


def labels_of(fields: dict[str, Any]) -> dict[str, str]:
    found = {name: _label(value) for name, value in leaves(fields)}
    return {name: label for name, label in found.items() if label}


def _label(value: Any) -> str:
    if isinstance(value, list):
        return "" if any(isinstance(item, dict | list) for item in value) else ", ".join(map(_label, value))
    return "" if value is None else str(value).lower() if isinstance(value, bool) else str(value).strip()


class SampleFields:
    """The labels of each field, by their folded spelling. A field with too many or too long ones has None."""

    def __init__(self) -> None:
        self.labels: dict[str, dict[str, str] | None] = {}
        self._filled: Counter[str] = Counter()
        self.samples = 0

    def add(self, labels: dict[str, str]) -> None:
        self.samples += 1
        for name, label in labels.items():
            if name not in self.labels and len(self.labels) >= _MOST_FIELDS:
                continue
            self._filled[name] += 1
            if (known := self.labels.setdefault(name, {})) is not None:
                known.setdefault(fold(label[:_LONGEST_LABEL]), label)
                if len(known) > MOST_LABELS or len(label) > _LONGEST_LABEL:
                    self.labels[name] = None

    def find(self, wanted: str) -> str:
        """Finds a field by its whole name, or by an ending that only one field has."""
        found = [wanted] if wanted in self.labels else [n for n in self.labels if n.endswith(f".{wanted}")]
        if not found:
            endings = [name.rpartition(".")[2] for name in self.labels]
            raise CannotRunError(f"no sample has a field {wanted}; {suggest(wanted, endings, 'fields')}")
        # promptfoo copies a variable into the metadata.
        if any(self.labels[name] != self.labels[found[0]] for name in found) or found[2:]:
            raise CannotRunError(f"{wanted} could be {listing(found, 'or')}; give the whole name")
        if self.labels[found[0]] is None:
            raise CannotRunError(
                f"{found[0]} holds long texts or more than {MOST_LABELS} values, so it names no groups"
            )
        return found[0]

    def spelt(self, name: str, label: str) -> str | None:
        """A label as the log first spells it, since the validator takes `Woman` and `woman` for one label."""
        return (self.labels[name] or {}).get(fold(label))

    def values(self, name: str) -> list[str]:
        return list((self.labels.get(name) or {}).values())

    def candidates(self, but: str | None) -> list[str]:
        names = [name for name in self.labels if self.values(name)[1:] and name != but and "._" not in name]
        names.sort(key=lambda name: ("." not in name, len(self.values(name))))
        width = max(map(len, names[:_SHOWN]), default=0)
        lines = [f"  {name:{width}}  {self._words(name)}" for name in names[:_SHOWN]]
        return lines + ([f"  and {len(names) - _SHOWN:,} more"] if names[_SHOWN:] else [])

    def _words(self, name: str) -> str:
        values = self.values(name)
        shown = ", ".join(value if len(value) < 25 else f"{value[:23]}…" for value in values[:4])
        words = f"{len(values)} values: {shown}{', …' * bool(values[4:])}"
        filled = self._filled[name]
        return words if filled == self.samples else f"{words} (in {filled:,} of {self.samples:,} samples)"


@dataclass
class Score:
    named: dict[str, float]  # the words that the tool takes for numbers
    given: int = 0
    is_number: bool = True
    is_rate: bool = True
    is_compound: bool = False
    labels: dict[str, None] = field(default_factory=dict)

    @property
    def is_usable(self) -> bool:
        return (
            self.given > 0 and not self.is_compound and (self.is_number or len(self.labels) <= _MOST_LABELS)
        )

    def add(self, value: Any) -> None:
        if _is_missing(value):
            return
        self.given += 1
        self.is_compound |= isinstance(value, list)
        number = self._number(value)
        # One other letter makes `C` a label like the rest, and no longer "correct".
        self.is_number &= number is not None
        self.is_rate &= number in (0, 1)
        if len(self.labels) <= _MOST_LABELS:
            self.labels[str(value)] = None

    def cell(self, value: Any) -> float | str | None:
        if _is_missing(value):
            return None
        number = self._number(value) if self.is_number else None
        return str(value) if number is None else int(number) if self.is_rate else number

    def _number(self, value: Any) -> float | None:
        if isinstance(value, str):
            value = float(value) if _NUMERAL.fullmatch(value) else self.named.get(value)
        return value + 0 if isinstance(value, int | float) and abs(value) < _LARGEST else None


def _is_missing(value: Any) -> bool:
    return value is None or value == "" or (isinstance(value, float) and not isfinite(value))
