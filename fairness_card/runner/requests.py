"""A card as something to run: its requests, from templates or from a prompt file, and their shards."""

import json
import re
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import count, takewhile
from math import prod
from typing import Any

from fairness_card.audit import AnyCard, AnyPath, Audit, open_card
from fairness_card.card.design import PROMPT_ID, UNUSED, Design
from fairness_card.card.gaps import is_gap
from fairness_card.card.labels import Spellings
from fairness_card.card.model import Card
from fairness_card.card.parse import Document
from fairness_card.card.prompts import Grid, Only, Prompt, is_kept, prompt_columns
from fairness_card.card.scalars import native
from fairness_card.card.views import TableEntry, without_extensions
from fairness_card.evidence.prompt_checks import prompt_file_entry
from fairness_card.files import Access, digest
from fairness_card.findings import CannotRunError
from fairness_card.findings.wording import suggest
from fairness_card.runner.backends.base import Request, request_id
from fairness_card.runner.media_files import Medium
from fairness_card.runner.preflight import audit_as_planned, check_sources, medium_of, section_settings
from fairness_card.runner.store import Store
from fairness_card.signals import Signals
from fairness_card.signals.signal import of_turn, option_column
from fairness_card.tables.locate import find_files
from fairness_card.tables.read import TextTable

Shard = tuple[int, int]  # the Ith, counted from 1, of N


class PromptFile:
    """The validator has read the file already, so its ids, labels and hash are sound."""

    keeps_cells_together = False

    def __init__(self, design: Design, entry: TableEntry, access: Access, *, is_text: bool) -> None:
        self._design = design
        self.files = find_files(entry, access, ("prompt_suite",))
        self._spellings = {name: Spellings(labels) for name, labels in design.labels.items()}
        self._table = TextTable(self.files, ("prompt_suite",), design.labels, ("id", "prompt"), entry)
        headers = Spellings(self._table.headers)
        self.columns = prompt_columns(design)
        later = list(takewhile(headers.find, (of_turn("prompt", turn) for turn in count(2))))
        self._turns, self.most_turns = ["prompt", *later], 1 + len(later)
        prefix = option_column("")
        self.options = [name.removeprefix(prefix) for name in self._table.headers if name.startswith(prefix)]
        self.media = set() if is_text else set(filter(headers.find, ("input", "voice")))
        texts = ("id", *self.media, *self._turns, *map(option_column, self.options), *design.columns)
        known = {name: headers.find(name) for name in (*texts, *design.attributes, *self.columns)}
        self._headers = {name: header for name, header in known.items() if header}
        # An attribute with several names has a column only where the file says which one was used.
        self.columns = [
            name for name in self.columns if name in ("slice", *self._headers, *design.attribute_of_slice)
        ]
        self._slice_of = {
            tuple(
                group.fields.get(name, (UNUSED,))[0]
                for name in design.attribute_of_slice
                if name in self._headers
            ): group.id
            for group in design.slices
        }

    def count(self, only: Only) -> int:
        return sum(1 for _ in self.prompts(only)) if only else self._design.total_prompts or 0

    def prompts(self, only: Only) -> Iterator[Prompt]:
        for number, (_, row) in enumerate(self._table.rows(self._headers)):
            if not row["prompt"].strip():
                raise CannotRunError(
                    f"{self.files.name}: the prompt {row['id']} is empty; fill it in or remove it"
                )
            if is_kept(columns := self._labels(row), only):
                turns = tuple(row[name] for name in self._turns if row[name].strip())
                options = {name: text for name in self.options if (text := row[option_column(name)].strip())}
                yield Prompt(number, turns, columns, options, {key: row[key].strip() for key in self.media})

    def _labels(self, row: dict[str, str]) -> dict[str, str]:
        labels = {name: self._declared(name, row.get(name, UNUSED)) for name in self.columns}
        if "slice" in labels:
            fixed = self._design.attribute_of_slice
            if "slice" not in row:
                labels["slice"] = self._slice_of.get(
                    tuple(labels[name] for name in fixed if name in row), UNUSED
                )
            labels |= {name: value_of.get(labels["slice"], UNUSED) for name, value_of in fixed.items()}
        return {PROMPT_ID: row["id"].strip(), **labels, **{name: row[name] for name in self._design.columns}}

    def _declared(self, column: str, text: str) -> str:
        return (self._spellings[column].find(text) if column in self._spellings else None) or text.strip()


@dataclass(frozen=True)
class Protocol:
    document: Document
    audit: Audit  # of the card without its tables and results
    signals: Signals
    prompts: Grid | PromptFile
    access: Access
    omitted: Collection[str] = ()

    @property
    def card(self) -> Card:
        return self.audit.card

    @property
    def design(self) -> Design:
        return self.audit.design

    @cached_property
    def medium(self) -> Medium:
        return medium_of(self.card, self.prompts.media)

    @cached_property
    def system_prompt(self) -> str:
        stated = self.card.known("prompt_suite", "system_prompt")
        return "" if "system_prompt" in self.omitted else str(stated or "")

    @cached_property
    def regimes(self) -> dict[str, dict[str, Any]]:
        """Each regime's settings. One that the card leaves as a gap is the model's to choose."""
        regimes, shared = {}, section_settings(self.card, self.medium)
        for name, at in zip(self.design.regimes, self.card.items("decoding", "regimes"), strict=True):
            stated = without_extensions(self.card.get(*at))
            left_out = ("name", "description", *self.omitted)
            regimes[name] = {key: v for key, v in shared.items() if key not in left_out} | {
                key: _setting(key, v) for key, v in stated.items() if key not in left_out and not is_gap(v)
            }
        return regimes

    @cached_property
    def seeds(self) -> dict[str, int | None]:
        """Each seed by its label. Where no seeds are sent, the label numbers the repeats."""
        if self.design.seeds and "seed" not in self.omitted:
            return {label: _whole(label) for label in self.design.seeds}
        return dict.fromkeys(map(str, range(1, (self.design.seeds_per_prompt or 1) + 1)))

    @cached_property
    def rounds(self) -> list[tuple[dict[str, str], dict[str, Any]]]:
        """The labels and the settings of each request that a prompt makes."""
        if self.design.is_observed and list(self.seeds.values()) == [None]:  # nothing was repeated
            return [({"decoding": name}, settings) for name, settings in self.regimes.items()]
        return [
            ({"decoding": name, "seed": label}, settings if seed is None else {**settings, "seed": seed})
            for name, settings in self.regimes.items()
            for label, seed in self.seeds.items()
        ]

    @cached_property
    def weighs_options(self) -> bool:
        return any(signal.use == "probability" for signal in self.signals.valid.values())

    @property
    def cell_columns(self) -> list[str]:
        return [*self.prompts.columns, "decoding"]

    @cached_property
    def fingerprint(self) -> str:
        """Equal for two cards that make the same requests, whatever else they say."""
        design = self.design
        suite = [
            [(group.id, list(group.fields.items())) for group in design.slices],
            [(name, list(labels.items())) for name, labels in design.factors.items()],
            [(family.id, [_worded(each.turns) for each in family.templates]) for family in design.families],
            {name: _worded(list(variable.texts.values())) for name, variable in design.variables.items()},
            str(self.card.known("prompt_suite", "sha256") or "").lower(),
            *self.prompts.options,
            *([True] if self.weighs_options else []),
            *([self.medium.outputs, sorted(self.prompts.media)] if self.medium != Medium() else []),
        ]
        return digest(json.dumps([suite, self.system_prompt, self.rounds], sort_keys=True))

    def count(self, only: Only | None = None) -> int:
        return self.prompts.count(only or {}) * sum(is_kept(labels, only or {}) for labels, _ in self.rounds)

    def requests(
        self, only: Only | None = None, wanted: Callable[[int], bool] | None = None
    ) -> Iterator[Request]:
        """The requests in the design's order. `wanted` picks them by index."""
        rounds = [
            (offset, labels, settings, json.dumps([self.system_prompt, labels, settings], sort_keys=True))
            for offset, (labels, settings) in enumerate(self.rounds)
            if is_kept(labels, only or {})
        ]
        for prompt in self.prompts.prompts(only or {}):
            asked = json.dumps([prompt.turns, prompt.options]) if prompt.options else "\0".join(prompt.turns)
            asked += json.dumps(prompt.media, sort_keys=True) if prompt.media else ""
            for offset, labels, settings, described in rounds:
                index = prompt.number * len(self.rounds) + offset
                if wanted and not wanted(index):
                    continue
                yield Request(
                    index,
                    request_id(index, digest(described + asked)),
                    prompt.turns[0],
                    self.system_prompt,
                    settings,
                    {**prompt.columns, **labels},
                    turns=prompt.turns if self.prompts.most_turns > 1 else (),
                    options=prompt.options,
                    weighs_options=self.weighs_options and bool(prompt.options),
                    outputs=self.medium.outputs,
                    voice=prompt.media.get("voice", "") if self.medium.has_voices else "",
                    input=prompt.media.get("input", ""),
                )

    def part(self, only: Mapping[str, str | Collection[str]]) -> dict[str, list[str]]:
        """Checks that `--only` selects some request, and returns it."""
        known = {**self.design.labels, "seed": tuple(self.seeds)}
        columns = [*self.cell_columns, "seed"]
        part = {name: [str(v)] if isinstance(v, str | int) else list(map(str, v)) for name, v in only.items()}
        for name, labels in part.items():
            if name not in columns:
                raise CannotRunError(
                    f"--only: the design has no column {name}; {suggest(name, columns, 'columns')}"
                )
            for label in labels:
                if label not in known[name]:
                    raise CannotRunError(
                        f"--only: there is no {name} {label}; {suggest(label, known[name], 'labels')}"
                    )
        if part and not self.count(part):
            raise CannotRunError("--only leaves no request; no prompt has all of those labels")
        return part


def read_protocol(card: AnyCard, omit: Collection[str] = (), root: AnyPath | None = None) -> Protocol:
    """Reads a card to run. Raises `InvalidInputError` for an error that would invalidate the run."""
    document, reader = open_card(card, root=root)
    audit, access = audit_as_planned(document, reader), reader.access
    prompt_file = prompt_file_entry(audit.card)
    prompts = (
        Grid(audit.design)
        if prompt_file is None
        else PromptFile(audit.design, prompt_file, access, is_text=audit.card.get("modality") == "text")
    )
    signals = audit.signals
    check_sources(audit, signals, prompts.most_turns, prompts.options)
    return Protocol(document, audit, signals, prompts, access, tuple(sorted(set(omit))))


def check_omissions(protocol: Protocol) -> None:
    regimes = [protocol.card.get(*at) for at in protocol.card.items("decoding", "regimes")]
    stated = dict.fromkeys(key for regime in regimes for key in without_extensions(regime))
    known = ["seed", "system_prompt", *(key for key in stated if key not in ("name", "description"))]
    known += section_settings(protocol.card, protocol.medium)
    for name in protocol.omitted:
        if name not in known:
            raise CannotRunError(
                f"--omit: the card has no setting {name}; {suggest(name, known, 'settings')}"
            )


def _worded(texts: Sequence[str]) -> str | Sequence[str]:
    return texts[0] if len(texts) == 1 else texts


def _setting(name: str, value: Any) -> Any:
    if name == "stop":
        return [str(stop) for stop in (value if isinstance(value, list) else [value])]
    if name in ("top_k", "max_new_tokens", "num_beams", "steps"):
        return _whole(value)
    value = native(value)
    return float(value) if type(value) is int else value


def _whole(text: str) -> int:
    return int(text) if text.lstrip("+-").isdigit() else int(float(text))


def parse_shard(text: str | None) -> Shard | None:
    if text is None:
        return None
    found = re.fullmatch(r"\s*([0-9]{1,9})\s*/\s*([0-9]{1,9})\s*", text)
    if not found or not int(found[2]):
        raise CannotRunError(f"--shard is {text or 'empty'}; write it as I/N, such as 2/8")
    number, of = int(found[1]), int(found[2])
    if not 1 <= number <= of:
        raise CannotRunError(f"there is no shard {number}/{of}; they count from 1/{of} to {of}/{of}")
    return number, of


def shard_words(shard: Shard | None) -> str:
    return f"shard {shard[0]}/{shard[1]}" if shard else "a run with no --shard"


@dataclass(frozen=True)
class Workload:
    """The requests that one run is to make: its `--only`, and of those its `--shard`.

    Requests are dealt out in sets of one for each slice. To deal them singly would give each machine
    its own slices, and a difference between machines would then look like a gap between slices.
    """

    protocol: Protocol
    only: Only
    shard: Shard | None

    def holds(self, index: int) -> bool:
        if self.shard is None:
            return True
        rounds = len(self.protocol.rounds)
        dealt = index // (rounds * self._set_size) * rounds + index % rounds
        return dealt % self.shard[1] == self.shard[0] - 1

    def count(self) -> int:
        if self.shard is None:
            return self.protocol.count(self.only)
        if self.only:
            return sum(1 for _ in self.protocol.requests(self.only, self.holds))
        rounds = len(self.protocol.rounds)
        sets, left_over = divmod(self.protocol.count() // rounds, self._set_size)
        whole, begun = (len(range(self.shard[0] - 1, n * rounds, self.shard[1])) for n in (sets, sets + 1))
        return whole * self._set_size + (begun - whole) * left_over

    def requests(self) -> Iterator[Request]:
        return self.protocol.requests(self.only, self.holds)

    def missing_from(self, store: Store) -> Iterator[Request]:
        return self.protocol.requests(self.only, lambda index: self.holds(index) and store.lacks(index))

    @cached_property
    def _set_size(self) -> int:
        """The prompts that differ only in the slice, or in which of its names they use."""
        slices = self.protocol.design.slices
        if isinstance(self.protocol.prompts, PromptFile):
            return len(slices) or 1
        return sum(prod(map(len, group.fields.values())) for group in slices) or 1
