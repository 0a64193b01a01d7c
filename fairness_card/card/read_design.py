"""Reads the design from a card, and finds where it contradicts itself."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from graphlib import CycleError, TopologicalSorter
from math import prod
from typing import Any

from fairness_card.card.card import Card
from fairness_card.card.design import MAX_REQUESTS, Block, Design, Family, Slice, Template
from fairness_card.card.scalars import native
from fairness_card.card.templates import placeholders
from fairness_card.card.views import without_extensions
from fairness_card.findings import Pointer, Problem, shorten
from fairness_card.findings.wording import clip, counted, suggest

RESERVED_COLUMNS = ("slice", "family", "paraphrase", "decoding", "seed", "n")
MAX_VARIABLE_LENGTH = 1_000_000
_SLICES = ("protected_attributes", "slices")
_FAMILIES = ("prompt_suite", "families")
_FACTORS = ("prompt_suite", "factors")
_VARIABLES = ("prompt_suite", "variables")
_REGIMES = ("decoding", "regimes")
_SEEDS = ("reproducibility", "seeds")
_MINIMAL_PAIRS = re.compile(r"minimal.?pair", re.IGNORECASE)


def read_design(card: Card) -> tuple[Design, list[Problem]]:
    reader = _Reader(card)
    return reader.design(), reader.problems


def repeats(what: str, named: Iterable[tuple[str, Pointer]]) -> list[Problem]:
    seen: set[str] = set()
    problems = []
    for name, at in named:
        if name in seen:
            message = f"{what} {clip(name)} is there twice"
            problems.append(Problem("name-repeated", at, message, "remove one, or give each its own name"))
        seen.add(name)
    return shorten(problems)


def whole_number(card: Card, *at: str) -> int | None:
    value = native(card.known(*at))
    return int(value) if isinstance(value, int | float) else None


class _Reader:
    def __init__(self, card: Card) -> None:
        self.card = card
        self.problems: list[Problem] = []
        self._unresolved: dict[str, list[Pointer]] = {}

    def design(self) -> Design:
        seeds, seeds_per_prompt = self._seeds()
        design = Design(
            slices=self._slices(),
            factors=self._factors(),
            regimes=self._names("the regime", _REGIMES, "name"),
            seeds=seeds,
            seeds_per_prompt=seeds_per_prompt,
            minimal_pairs=bool(
                _MINIMAL_PAIRS.match(str(self.card.known("counterfactual_protocol", "design")))
            ),
        )
        variables = without_extensions(self.card.known(*_VARIABLES) or {})
        parts_known = all(self._is_known_or_absent(*at) for at in (_FACTORS, _VARIABLES))
        if self._names_are_distinct(design, variables) and design.slices and parts_known:
            design = self._with_families(design, variables)
        requests = sum(block.size() for block in design.requests)
        if requests > MAX_REQUESTS:
            message = f"the design makes more than {MAX_REQUESTS:,} requests"
            hint = "use fewer factors in one family, or list the prompts that were run in a prompt file"
            self.problems.append(Problem("design-too-large", ("prompt_suite",), message, hint))
            return replace(design, prompts=None, families=())
        return design

    def _is_known_or_absent(self, *at: str) -> bool:
        if self.card.get(*at) is None:
            still_draft = at == _FACTORS and self.card.get("prompt_suite", "occupations") is not None
            return not (self.card.is_misspelt(*at) or still_draft)
        return self.card.known(*at) is not None and not self._has_problem(at)

    def _has_problem(self, at: Pointer) -> bool:
        return any(problem.at[: len(at)] == at for problem in self.problems)

    def _are_unique(self, what: str, named: Iterable[tuple[str, Pointer]]) -> bool:
        problems = repeats(what, named)
        self.problems += problems
        return not problems

    def _names(self, what: str, section: tuple[str, ...], *key: str) -> tuple[str, ...]:
        named = [(self.card.known(*at, *key), (*at, *key)) for at in self.card.items(*section)]
        if all(isinstance(name, str) for name, _ in named) and self._are_unique(what, named):
            return tuple(str(name) for name, _ in named)
        return ()

    def _seeds(self) -> tuple[tuple[str, ...], int | None]:
        seeds = self._names("the seed", _SEEDS)
        stated = whole_number(self.card, "decoding", "seeds_per_prompt")
        if seeds and stated is not None and stated != len(seeds):
            message = f"seeds_per_prompt is {stated}, but reproducibility.seeds lists {len(seeds)}"
            hint = "list every seed that was used, or correct the count"
            self.problems.append(Problem("seeds-mismatch", ("decoding", "seeds_per_prompt"), message, hint))
            return (), None
        return seeds, len(seeds) or stated

    def _slices(self) -> tuple[Slice, ...]:
        listed = self.card.known(*_SLICES)
        slices = tuple(_slice(item, (*_SLICES, index)) for index, item in enumerate(listed or ()))
        described = [
            (
                ", ".join(f"{name}: {'/'.join(values)}" for name, values in sorted(group.fields.items())),
                group.at,
            )
            for group in slices
            if group.fields
        ]
        named = [(group.id, group.at) for group in slices]
        return (
            slices
            if self._are_unique("the slice", described) and self._are_unique("the slice id", named)
            else ()
        )

    def _factors(self) -> dict[str, dict[str, str]]:
        factors = {}
        for name, labels in without_extensions(self.card.known(*_FACTORS) or {}).items():
            if isinstance(labels, dict):
                factors[name] = {label: str(text) for label, text in without_extensions(labels).items()}
            elif unique := self._names("the label", (*_FACTORS, name)):
                factors[name] = {label: label for label in unique}
        return factors

    def _names_are_distinct(self, design: Design, variables: Mapping[str, str]) -> bool:
        first_with = {name: group.at for group in reversed(design.slices) for name in group.fields}
        named: list[tuple[str, Pointer, str]] = [
            *((name, (*at, name), "a slice attribute") for name, at in first_with.items()),
            *((name, (*_FACTORS, name), "a factor") for name in design.factors),
            *((name, (*_VARIABLES, name), "a variable") for name in variables),
        ]
        taken = dict.fromkeys(RESERVED_COLUMNS, "a column of every design")
        clashes = []
        for name, at, kind in named:
            if name in taken and not (kind == "a variable" and name in RESERVED_COLUMNS):
                message = f"{name} names {kind} and also {taken[name]}"
                clashes.append(Problem("name-repeated", at, message, "rename this one", on_key=True))
            taken[name] = kind
        self.problems += shorten(clashes)
        return not clashes

    def _with_families(self, design: Design, variables: Mapping[str, str]) -> Design:
        everywhere = [name for name in design.attributes if all(name in g.fields for g in design.slices)]
        uses = {name: frozenset([name]) for name in (*everywhere, *design.factors)}
        ordered = self._variables_in_order(variables)
        ids = self._names("the family", _FAMILIES, "id")
        if ordered is None or not ids:
            return design
        for name, text in ordered.items():
            uses[name] = self._template(text, (*_VARIABLES, name), uses).uses
        families = tuple(self._family(name, (*_FAMILIES, index), uses) for index, name in enumerate(ids))
        self.problems += shorten(list(self._unresolved_problems(design, uses)))
        if self._unresolved or not all(family.paraphrases for family in families):
            return design
        prompts = tuple(_block(family, design) for family in families)
        return replace(design, variables=ordered, families=families, prompts=prompts)

    def _variables_in_order(self, variables: Mapping[str, str]) -> dict[str, str] | None:
        inner = {
            name: [used for used in placeholders(text) if used in variables]
            for name, text in variables.items()
        }
        try:
            order = list(TopologicalSorter(inner).static_order())
        except CycleError as error:
            loop = error.args[1][::-1]
            message = f"the variable {loop[0]} contains itself: {clip(' → '.join(loop))}"
            self.problems.append(Problem("cycle", (*_VARIABLES, loop[0]), message, "write one of them out"))
            return None
        length: Counter[str] = Counter()
        for name in order:
            length[name] = len(variables[name]) + sum(length[used] for used in inner[name])
            if length[name] > MAX_VARIABLE_LENGTH:
                message = f"the variable {name} grows past {MAX_VARIABLE_LENGTH:,} characters"
                self.problems.append(Problem("design-too-large", (*_VARIABLES, name), message, "shorten it"))
                return None
        return {name: str(variables[name]) for name in order}

    def _family(self, name: str, at: Pointer, uses: Mapping[str, frozenset[str]]) -> Family:
        paraphrases = self.card.get(*at, "paraphrases")
        if isinstance(paraphrases, list):
            places = [(*at, "paraphrases", index) for index in range(len(paraphrases))]
        else:
            places = [(*at, "template")] if paraphrases is None else []
        texts = [(self.card.known(*place), place) for place in places]
        if not self.card.is_sound(at) or not all(isinstance(text, str) for text, _ in texts):
            return Family(name, {})
        return Family(
            name, {f"p{i}": self._template(text, place, uses) for i, (text, place) in enumerate(texts, 1)}
        )

    def _template(self, text: str, at: Pointer, uses: Mapping[str, frozenset[str]]) -> Template:
        names = dict.fromkeys(placeholders(text))
        for name in names:
            if name not in uses:
                self._unresolved.setdefault(name, []).append(at)
        return Template(str(text), at, frozenset().union(*(uses.get(name, ()) for name in names)))

    def _unresolved_problems(self, design: Design, known: Iterable[str]) -> Iterator[Problem]:
        for name, places in self._unresolved.items():
            if name == "TODO":  # a bare TODO would be a prompt like any other
                hint = "replace {TODO} with the wording, and keep the other names in braces"
                yield Problem(
                    "placeholder", places[0], f"{counted(len(places), 'prompt')} still to be written", hint
                )
                continue
            message = f"{{{clip(name)}}} is no slice attribute, factor or variable"
            hint = suggest(name, known, "names")
            if name in ("{", "}"):
                message, hint = (
                    f"a {name} has no partner",
                    f"write {name * 2} for a brace in the prompt itself",
                )
            elif name in design.attributes:
                lacking = next(group.id for group in design.slices if name not in group.fields)
                message, hint = f"{{{name}}} has no value for the slice {lacking}", "give every slice one"
            elif not name.isidentifier():
                hint = "write {{ and }} for braces in the prompt itself"
            others = f" (here and in {len(places) - 1} more)" if places[1:] else ""
            yield Problem("template-unresolved", places[0], message + others, hint)


def _slice(item: Mapping[str, Any], at: Pointer) -> Slice:
    given = {name: value for name, value in without_extensions(item).items() if name != "id"}
    fields = {name: tuple(map(str, v if isinstance(v, list) else [v])) for name, v in given.items()}
    single = [str(value) for value in given.values() if not isinstance(value, list)]
    default = "_".join(single or [value for values in fields.values() for value in values])
    return Slice(str(item.get("id", default)), fields, at)


def _block(family: Family, design: Design) -> Block:
    columns = {"family": {family.id: 1}, "paraphrase": dict.fromkeys(family.paraphrases, 1)}
    if used := family.uses.intersection(design.attributes):
        columns["slice"] = {
            group.id: prod(len(group.fields[name]) for name in used) for group in design.slices
        }
    return Block(
        columns
        | {name: dict.fromkeys(labels, 1) for name, labels in design.factors.items() if name in family.uses}
    )
