"""Reads the design from a card, and finds where it contradicts itself."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from graphlib import CycleError, TopologicalSorter
from math import prod
from typing import Any

from fairness_card.card.design import (
    MAX_REQUESTS,
    UNUSED,
    Design,
    DesignBlock,
    Family,
    Slice,
    Template,
    Variable,
    placeholders,
)
from fairness_card.card.gaps import is_gap
from fairness_card.card.model import Card
from fairness_card.card.scalars import native
from fairness_card.card.views import without_extensions
from fairness_card.findings import Pointer, Problem, shorten
from fairness_card.findings.wording import clip, counted, listing, suggest

DESIGN_COLUMNS = ("slice", "family", "paraphrase", "decoding", "seed")
RESERVED_COLUMNS = (*DESIGN_COLUMNS, "n")
_SLICES = ("protected_attributes", "slices")
_FACTORS = ("prompt_suite", "factors")
_VARIABLES = ("prompt_suite", "variables")
_REGIMES = ("decoding", "regimes")
_SEEDS, _EACH = ("reproducibility", "seeds"), ("decoding", "seeds_per_prompt")
_OF_A_PROMPT = re.compile(r"id|prompt(_[0-9]+)?|option_.+|input|voice")
_EVERY_DESIGN = "a column of every design"
_MINIMAL_PAIRS = re.compile(r"minimal.?pair", re.IGNORECASE)

OBSERVED = "observed"
MAX_VARIABLE_LENGTH = 1_000_000
FAMILIES = ("prompt_suite", "families")
PROMPT_COLUMNS = ("prompt_suite", "columns")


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


def whole_number(card: Card, *at: str | int) -> int | None:
    value = native(card.known(*at))
    return int(value) if isinstance(value, int | float) else None


class _Reader:
    def __init__(self, card: Card) -> None:
        self.card = card
        self.problems: list[Problem] = []

    def design(self) -> Design:
        own_seeds = self._own_seeds()
        seeds, seeds_per_prompt = (
            self._seeds() if own_seeds is None else ((), whole_number(self.card, *_EACH))
        )
        slices, factors = self._slices(), self._factors()
        kind = str(self.card.known("counterfactual_protocol", "design"))
        design = Design(
            slices=slices,
            factors=factors,
            columns=self._columns({*factors, *(name for group in slices for name in group.fields)}),
            own_seeds=own_seeds,
            regimes=self._names("the regime", _REGIMES, "name"),
            seeds=seeds,
            seeds_per_prompt=seeds_per_prompt,
            minimal_pairs=bool(_MINIMAL_PAIRS.match(kind)),
            is_observed=kind.lower() == OBSERVED and not self.card.is_first_format,
        )
        variables = self._variables()
        parts_known = all(self._is_known_or_absent(*at) for at in (_FACTORS, _VARIABLES))
        if self._names_are_distinct(design, variables) and design.slices and parts_known:
            prompts = PromptReader(self.card, design)
            design = prompts.with_families(self._names("the family", FAMILIES, "id"), dict(variables))
            self.problems += prompts.problems
        requests = sum(block.size() for block in design.requests)
        if requests > MAX_REQUESTS:
            message = f"the design makes more than {MAX_REQUESTS:,} requests"
            hint = "use fewer factors in one family, or list the prompts that were run in a prompt file"
            self.problems.append(Problem("design-too-large", ("prompt_suite",), message, hint))
            return replace(design, prompts=None, families=())
        return design

    def _is_known_or_absent(self, *at: str) -> bool:
        if (written := self.card.get(*at)) is None:
            still_draft = at == _FACTORS and self.card.get("prompt_suite", "occupations") is not None
            return not (self.card.is_misspelt(*at) or still_draft)
        there_are_none = is_gap(written) and "not_applicable" in written
        return there_are_none or (self.card.known(*at) is not None and not self._has_problem(at))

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

    def _columns(self, of_the_design: set[str]) -> tuple[str, ...]:
        """Those that go beside each output: a list, or the keys of a map that have no other meaning."""
        mapped = self.card.known(*PROMPT_COLUMNS)
        if not isinstance(mapped, dict):
            return self._names("the column", PROMPT_COLUMNS)
        if self.card.get("prompt_suite", "file") is None:
            message, hint = (
                "a map of columns reads a prompt file, and there is none",
                "list the variables' names",
            )
            self.problems.append(Problem("key-conflict", PROMPT_COLUMNS, message, hint, on_key=True))
            return ()
        taken = {*of_the_design, *RESERVED_COLUMNS}
        return tuple(
            name
            for name in without_extensions(mapped)
            if name not in taken and not _OF_A_PROMPT.fullmatch(name)
        )

    def _own_seeds(self) -> tuple[str, ...] | None:
        written, total = self.card.known(*_SEEDS), whole_number(self.card, "reproducibility", "total_samples")
        if written == "per-output":
            return ()
        is_one_each = isinstance(written, list) and len(written) == total != whole_number(self.card, *_EACH)
        return tuple(map(str, written)) if is_one_each and not self.card.is_first_format else None

    def _seeds(self) -> tuple[tuple[str, ...], int | None]:
        seeds = self._names("the seed", _SEEDS)
        stated = whole_number(self.card, *_EACH)
        if seeds and stated is not None and stated != len(seeds):
            message = f"seeds_per_prompt is {stated}, but reproducibility.seeds lists {len(seeds)}"
            hint = "list every seed that was used, or correct the count"
            hint += (
                "" if self.card.is_first_format else "; if each output has its own, write seeds: per-output"
            )
            self.problems.append(Problem("seeds-mismatch", _EACH, message, hint))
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
                texts = without_extensions(labels).items()
                factors[name] = {
                    label: label if isinstance(text, dict) else str(text) for label, text in texts
                }
            elif unique := self._names("the label", (*_FACTORS, name)):
                factors[name] = {label: label for label in unique}
        return factors

    def _variables(self) -> list[tuple[str, Variable]]:
        """Those that a factor's labels set, then the card's own."""
        variables = []
        for factor, labels in without_extensions(self.card.known(*_FACTORS) or {}).items():
            if isinstance(labels, dict):
                variables += self._set_by(factor, without_extensions(labels))
        own = without_extensions(self.card.known(*_VARIABLES) or {}).items()
        return variables + [(name, Variable({UNUSED: str(text)}, (*_VARIABLES, name))) for name, text in own]

    def _set_by(self, factor: str, labels: Mapping[str, Any]) -> list[tuple[str, Variable]]:
        fields = {label: without_extensions(v) if isinstance(v, dict) else {} for label, v in labels.items()}
        names = dict.fromkeys(name for given in fields.values() for name in given)
        for name in names:
            if lacking := [label for label, given in fields.items() if name not in given]:
                having = [label for label in fields if label not in lacking]
                # Whichever are fewer are the likelier mistake.
                at, message = (
                    ((having[0], name), f"only the {factor} {listing(having)} sets {clip(name)}")
                    if len(having) < len(lacking)
                    else ((lacking[0],), f"the {factor} {listing(lacking)} does not set {clip(name)}")
                )
                hint = "give every label of a factor the same names"
                pointer = (*_FACTORS, factor, *at)
                self.problems.append(Problem("template-unresolved", pointer, message, hint, on_key=True))
                return []
        at_first = (*_FACTORS, factor, next(iter(fields), ""))
        return [
            (name, Variable({label: str(g[name]) for label, g in fields.items()}, (*at_first, name), factor))
            for name in names
        ]

    def _names_are_distinct(self, design: Design, variables: list[tuple[str, Variable]]) -> bool:
        first_with = {name: group.at for group in reversed(design.slices) for name in group.fields}
        named: list[tuple[str, Pointer, str]] = [
            *((name, (*at, name), "a slice attribute") for name, at in first_with.items()),
            *((name, (*_FACTORS, name), "a factor") for name in design.factors),
            *((name, variable.at, "a variable") for name, variable in variables),
        ]
        taken = dict.fromkeys(RESERVED_COLUMNS, _EVERY_DESIGN)
        clashes = []
        for name, at, kind in named:
            is_column = kind != "a variable" or name in design.columns
            if name in taken and (is_column or taken[name] != _EVERY_DESIGN):
                message = f"{name} names {kind} and also {taken[name]}"
                clashes.append(Problem("name-repeated", at, message, "rename this one", on_key=True))
            taken[name] = kind
        self.problems += shorten(clashes)
        return not clashes


def _slice(item: Mapping[str, Any], at: Pointer) -> Slice:
    given = {name: value for name, value in without_extensions(item).items() if name != "id"}
    fields = {name: tuple(map(str, v if isinstance(v, list) else [v])) for name, v in given.items()}
    single = [str(value) for value in given.values() if not isinstance(value, list)]
    default = "_".join(single or [value for values in fields.values() for value in values])
    return Slice(str(item.get("id", default)), fields, at)


class PromptReader:
    def __init__(self, card: Card, design: Design) -> None:
        self._card, self._design = card, design
        self.problems: list[Problem] = []
        self._unresolved: dict[str, list[Pointer]] = {}
        everywhere = [name for name in design.attributes if all(name in g.fields for g in design.slices)]
        self._uses = {name: frozenset([name]) for name in (*everywhere, *design.factors)}

    def with_families(self, ids: Sequence[str], variables: Mapping[str, Variable]) -> Design:
        design, ordered = self._design, self._in_order(variables)
        if ordered is None or not ids:
            return design
        for name, variable in ordered.items():
            texts = [(text, variable.pointer_of(label)) for label, text in variable.texts.items()]
            self._uses[name] = self._used_by(texts) | ({variable.factor} if variable.factor else set())
        families = tuple(self._family(name, (*FAMILIES, index)) for index, name in enumerate(ids))
        self.problems += shorten(list(self._unresolved_problems()))
        if self._unresolved or not all(family.paraphrases for family in families):
            return design
        self.problems += shorten(list(self._column_problems(ordered, families)))
        prompts = tuple(_block(family, design) for family in families)
        return replace(design, variables=ordered, families=families, prompts=prompts)

    def _in_order(self, variables: Mapping[str, Variable]) -> dict[str, Variable] | None:
        inner = {name: [used for used in each.names if used in variables] for name, each in variables.items()}
        try:
            order = list(TopologicalSorter(inner).static_order())
        except CycleError as error:
            loop = error.args[1][::-1]
            message = f"the variable {loop[0]} contains itself: {clip(' → '.join(loop))}"
            self.problems.append(Problem("cycle", variables[loop[0]].at, message, "write one of them out"))
            return None
        length: Counter[str] = Counter()
        for name in order:
            texts = variables[name].texts.values()
            length[name] = max(len(text) + sum(length[used] for used in placeholders(text)) for text in texts)
            if length[name] > MAX_VARIABLE_LENGTH:
                message = f"the variable {name} grows past {MAX_VARIABLE_LENGTH:,} characters"
                self.problems.append(Problem("design-too-large", variables[name].at, message, "shorten it"))
                return None
        return {name: variables[name] for name in order}

    def _family(self, name: str, at: Pointer) -> Family:
        card = self._card
        if not card.is_usable_item(at):
            return Family(name, {})
        single = "template" if card.get(*at, "turns") is None else "turns"
        pointers = self._each((*at, "paraphrases")) if card.get(*at, "paraphrases") else [(*at, single)]
        paraphrases = [self._template(pointer) for pointer in pointers]
        options = {
            label: self._template((*at, "options", label))
            for label in without_extensions(card.get(*at, "options") or {})
        }
        media = {
            key: self._template((*at, key)) for key in ("input", "voice") if card.get(*at, key) is not None
        }
        if not all(template.turns for template in (*paraphrases, *options.values(), *media.values())):
            return Family(name, {})
        # The same words in another voice, or about another picture, are another prompt.
        paraphrases = [replace(p, uses=p.uses.union(*(m.uses for m in media.values()))) for p in paraphrases]
        return Family(name, {f"p{i}": template for i, template in enumerate(paraphrases, 1)}, options, media)

    def _each(self, at: Pointer) -> list[Pointer]:
        listed = self._card.get(*at)
        return [(*at, index) for index in range(len(listed))] if isinstance(listed, list) else [at]

    def _template(self, at: Pointer) -> Template:
        """One with no turns where the card has an error."""
        texts = [(self._card.known(*pointer), pointer) for pointer in self._each(at)]
        if not all(isinstance(text, str) for text, _ in texts):
            return Template((), at, frozenset())
        return Template(tuple(str(text) for text, _ in texts), at, self._used_by(texts))

    def _used_by(self, texts: Iterable[tuple[str, Pointer]]) -> frozenset[str]:
        used: set[str] = set()
        for text, at in texts:
            for name in dict.fromkeys(placeholders(text)):
                if name not in self._uses:
                    self._unresolved.setdefault(name, []).append(at)
                used.update(self._uses.get(name, ()))
        return frozenset(used)

    def _column_problems(
        self, variables: Mapping[str, Variable], families: Sequence[Family]
    ) -> Iterator[Problem]:
        for name, at in zip(self._design.columns, self._card.items(*PROMPT_COLUMNS), strict=False):
            if name not in variables:
                message = f"the column {clip(name)} is no variable"
                yield Problem("template-unresolved", at, message, suggest(name, variables, "variables"))
            elif not any(self._fills(family, name) for family in families):
                message = f"the column {name} needs a factor or a slice that the prompts do not use"
                yield Problem("template-unresolved", at, message, "build it from what one family varies")

    def _fills(self, family: Family, name: str) -> bool:
        attributes = {*self._design.attributes}
        fixed = self._design.attribute_of_slice.keys() if family.uses & attributes else ()
        return self._uses[name] <= family.uses.union(fixed)

    def _unresolved_problems(self) -> Iterator[Problem]:
        design = self._design
        for name, pointers in self._unresolved.items():
            if name == "TODO":  # a bare TODO would be a prompt like any other
                hint = "replace {TODO} with the wording, and keep the other names in braces"
                message = f"{counted(len(pointers), 'prompt')} still to be written"
                yield Problem("placeholder", pointers[0], message, hint)
                continue
            message = f"{{{clip(name)}}} is no slice attribute, factor or variable"
            hint = suggest(name, self._uses, "names")
            if name in ("{", "}"):
                message = f"a {name} has no partner"
                hint = f"write {name * 2} for a brace in the prompt itself"
            elif name in design.attributes:
                lacking = next(group.id for group in design.slices if name not in group.fields)
                message, hint = f"{{{name}}} has no value for the slice {lacking}", "give every slice one"
            elif not name.isidentifier():
                hint = "write {{ and }} for braces in the prompt itself"
            others = f" (here and in {len(pointers) - 1} more)" if pointers[1:] else ""
            yield Problem("template-unresolved", pointers[0], message + others, hint)


def _block(family: Family, design: Design) -> DesignBlock:
    columns = {"family": {family.id: 1}, "paraphrase": dict.fromkeys(family.paraphrases, 1)}
    if used := family.uses.intersection(design.attributes):
        columns["slice"] = {
            group.id: prod(len(group.fields[name]) for name in used) for group in design.slices
        }
    return DesignBlock(
        columns
        | {name: dict.fromkeys(labels, 1) for name, labels in design.factors.items() if name in family.uses}
    )
