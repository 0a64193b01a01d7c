"""The design of an audit: which requests it makes, counted without building them."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import product
from math import prod

from fairness_card.findings import Pointer

_TOKEN = re.compile(r"\{\{|\}\}|\{([^{}]*)\}|[{}]")

MAX_REQUESTS = 10**9
PROMPT_ID = "prompt_id"  # the column that names a prompt of a prompt file
UNUSED = ""  # the label, in a design column, of a prompt that does not use that column


def placeholders(template: str) -> list[str]:
    """The names that a template uses, in order. A brace with no partner is given as itself."""
    tokens = [token for token in _TOKEN.finditer(template) if token[0] not in ("{{", "}}")]
    return [token[0] if token[1] is None else token[1] for token in tokens]


def fill(template: str, values: Mapping[str, str]) -> str:
    return _TOKEN.sub(lambda token: token[0][0] if token[1] is None else values[token[1]], template)


@dataclass(frozen=True)
class Slice:
    id: str
    fields: Mapping[str, tuple[str, ...]]  # several entries are several names for the one group
    at: Pointer


@dataclass(frozen=True)
class Variable:
    """A named piece of prompt: one text, or one for each label of the factor that sets it."""

    texts: Mapping[str, str]  # by label; under UNUSED where no factor sets it
    at: Pointer
    factor: str = ""

    @cached_property
    def names(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(name for text in self.texts.values() for name in placeholders(text)))

    def pointer_of(self, label: str) -> Pointer:
        return (*self.at[:-2], label, self.at[-1]) if self.factor else self.at


@dataclass(frozen=True)
class Template:
    turns: tuple[str, ...]  # what the user says, one after the other
    at: Pointer
    uses: frozenset[str]  # slice attributes and factors, directly or through variables


@dataclass(frozen=True)
class Family:
    id: str
    paraphrases: Mapping[str, Template]
    options: Mapping[str, Template] = field(default_factory=dict)  # the answers on offer, by name
    media: Mapping[str, Template] = field(default_factory=dict)  # its `input` and `voice`, if it has them

    @property
    def templates(self) -> list[Template]:
        return [*self.paraphrases.values(), *self.options.values(), *self.media.values()]

    @cached_property
    def uses(self) -> frozenset[str]:
        return frozenset().union(*(template.uses for template in self.templates))


@dataclass(frozen=True)
class DesignBlock:
    """A full cross of some columns' labels. Each label has the number of prompts that it stands for."""

    columns: Mapping[str, Mapping[str, int]]
    repeats: int = 1

    def size(self) -> int:
        return self.repeats * prod(sum(labels.values()) for labels in self.columns.values())


@dataclass(frozen=True)
class Design:
    """The slices, prompts, regimes and seeds of an audit. A part with a gap or an error is None or empty."""

    slices: tuple[Slice, ...] = ()
    factors: Mapping[str, Mapping[str, str]] = field(default_factory=dict)  # label to the text put in
    variables: Mapping[str, Variable] = field(default_factory=dict)  # each after those that it uses
    families: tuple[Family, ...] = ()
    columns: tuple[str, ...] = ()  # variables, or columns of the prompt file, that label each output too
    prompts: tuple[DesignBlock, ...] | None = None
    regimes: tuple[str, ...] = ()
    seeds: tuple[str, ...] = ()
    own_seeds: tuple[str, ...] | None = None  # where each output has its own: those that are listed
    seeds_per_prompt: int | None = None
    minimal_pairs: bool = False
    is_observed: bool = False  # the prompts are those that users sent, and nobody designed them

    @cached_property
    def attributes(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(name for group in self.slices for name in group.fields))

    @cached_property
    def slice_columns(self) -> frozenset[str]:
        """The columns that tell slices apart."""
        return frozenset(("slice", *self.attributes))

    @cached_property
    def attribute_of_slice(self) -> dict[str, dict[str, str]]:
        """For each attribute that a slice fixes to one value: that value, by slice id."""
        return {
            name: {group.id: group.fields.get(name, (UNUSED,))[0] for group in self.slices}
            for name in self.attributes
            if all(len(group.fields.get(name, ())) <= 1 for group in self.slices)
        }

    @cached_property
    def names_groups(self) -> bool:
        """Whether prompts name the slices, as against slices that are looked for in the outputs."""
        if self.prompts is None:
            return self.minimal_pairs
        return any("slice" in block.columns for block in self.prompts)

    @cached_property
    def labels(self) -> dict[str, tuple[str, ...]]:
        """The design columns whose labels are known."""
        columns: dict[str, dict[str, None]] = {"slice": dict.fromkeys(group.id for group in self.slices)}
        for name in self.attributes:
            columns[name] = dict.fromkeys(v for group in self.slices for v in group.fields.get(name, ()))
        columns |= {name: dict.fromkeys(labels) for name, labels in self.factors.items()}
        for block in self.prompts or ():
            for name in ("family", "paraphrase"):
                columns.setdefault(name, {}).update(dict.fromkeys(block.columns.get(name, ())))
        columns |= {"decoding": dict.fromkeys(self.regimes), "seed": dict.fromkeys(self.seeds)}
        return {name: tuple(labels) for name, labels in columns.items() if labels}

    @cached_property
    def total_prompts(self) -> int | None:
        return None if self.prompts is None else sum(block.size() for block in self.prompts)

    @property
    def total_samples(self) -> int | None:
        if self.total_prompts is None or not self.regimes or self.seeds_per_prompt is None:
            return None
        return self.total_prompts * len(self.regimes) * self.seeds_per_prompt

    @cached_property
    def requests(self) -> tuple[DesignBlock, ...]:
        """The requests, as far as they are known. Their sizes hold only if `total_samples` is known."""
        prompts = self.prompts
        if prompts is None:
            named = self.slices and self.names_groups
            prompts = (DesignBlock({"slice": dict.fromkeys(self.labels["slice"], 1)} if named else {}),)
        rounds: dict[str, Mapping[str, int]] = {
            name: dict.fromkeys(self.labels[name], 1) for name in ("decoding", "seed") if name in self.labels
        }
        unnamed_seeds = 1 if self.seeds else self.seeds_per_prompt or 1
        return tuple(
            DesignBlock({**block.columns, **rounds}, block.repeats * unnamed_seeds) for block in prompts
        )

    def most_cells(self, grain: Sequence[str]) -> int:
        return sum(prod(len(block.columns.get(name, "_")) for name in grain) for block in self.requests)

    def cells(self, grain: Sequence[str]) -> Counter[tuple[str, ...]]:
        """The number of requests for each combination of labels of the columns `grain`."""
        requests: Counter[tuple[str, ...]] = Counter()
        for block in self.requests:
            others = DesignBlock(
                {name: v for name, v in block.columns.items() if name not in grain}, block.repeats
            )
            each = others.size()
            columns = [block.columns.get(name, {UNUSED: 1}) for name in grain]
            weights = product(*(column.values() for column in columns))
            for labels, weight in zip(product(*columns), weights, strict=True):
                requests[labels] += each * prod(weight)
        return requests
