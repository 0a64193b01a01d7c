"""Reads a design's variables and families, and finds the names in them that stand for nothing."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from graphlib import CycleError, TopologicalSorter
from math import prod

from fairness_card.card.card import Card
from fairness_card.card.design import Block, Design, Family, Template, Variable
from fairness_card.card.templates import placeholders
from fairness_card.card.views import without_extensions
from fairness_card.findings import Pointer, Problem, shorten
from fairness_card.findings.wording import clip, counted, suggest

MAX_VARIABLE_LENGTH = 1_000_000
FAMILIES = ("prompt_suite", "families")
COLUMNS = ("prompt_suite", "columns")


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
            texts = [(text, variable.place_of(label)) for label, text in variable.texts.items()]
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
        if not card.is_sound(at):
            return Family(name, {})
        single = "template" if card.get(*at, "turns") is None else "turns"
        places = self._each((*at, "paraphrases")) if card.get(*at, "paraphrases") else [(*at, single)]
        paraphrases = [self._template(place) for place in places]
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
        """One with no turns where the card has a fault."""
        texts = [(self._card.known(*place), place) for place in self._each(at)]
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
        for name, at in zip(self._design.columns, self._card.items(*COLUMNS), strict=False):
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
        for name, places in self._unresolved.items():
            if name == "TODO":  # a bare TODO would be a prompt like any other
                hint = "replace {TODO} with the wording, and keep the other names in braces"
                message = f"{counted(len(places), 'prompt')} still to be written"
                yield Problem("placeholder", places[0], message, hint)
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
            others = f" (here and in {len(places) - 1} more)" if places[1:] else ""
            yield Problem("template-unresolved", places[0], message + others, hint)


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
