"""Builds the prompts of a design from its templates, one at a time."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from itertools import product
from math import prod

from fairness_card.card.design import UNUSED, Design, Family, Variable, fill, placeholders

Only = Mapping[str, Collection[str]]  # the labels to keep, by column


@dataclass(frozen=True, slots=True)
class Prompt:
    number: int
    turns: tuple[str, ...]
    columns: Mapping[str, str]
    options: Mapping[str, str]
    media: Mapping[str, str]  # its `input` and `voice`, if it has them


def is_kept(columns: Mapping[str, str], only: Only) -> bool:
    return all(columns[name] in labels for name, labels in only.items() if name in columns)


def prompt_columns(design: Design) -> list[str]:
    """The design columns that some prompt has a label in."""
    used = {name for block in design.prompts or () for name in block.columns}
    used.update(design.attributes if "slice" in used else ())
    return [
        name
        for name in ("slice", *design.attributes, *design.factors, "family", "paraphrase")
        if name in used
    ]


class Grid:
    """Prompts from templates. The slice varies fastest, so the prompts that make a pair are neighbours."""

    keeps_cells_together = True

    def __init__(self, design: Design) -> None:
        self._design = design
        self.columns = prompt_columns(design)
        self.most_turns = max(len(t.turns) for family in design.families for t in family.paraphrases.values())
        self.options = list(dict.fromkeys(name for family in design.families for name in family.options))
        self.media = {key for family in design.families for key in family.media}
        self._axes = [self._axes_of(family) for family in design.families]

    def count(self, only: Only) -> int:
        return sum(prod(map(len, axes)) for _, axes in self._selected(only))

    def prompts(self, only: Only) -> Iterator[Prompt]:
        design, blank = self._design, dict.fromkeys(self.columns, UNUSED)
        for family, axes in self._selected(only):
            fixed = () if family.uses.isdisjoint(design.attributes) else design.attribute_of_slice
            variables = self._variables_of(family, {*family.uses, *fixed})
            for steps in product(*axes):
                columns = dict(blank)
                for _, labels in steps:
                    columns.update(labels)
                values = {
                    name: design.factors.get(name, {}).get(label, label)
                    for name, label in columns.items()
                    if name in family.uses or name in fixed
                }
                for name, variable in variables.items():
                    values[name] = fill(variable.texts[columns.get(variable.factor, UNUSED)], values)
                columns |= {name: values.get(name, UNUSED) for name in design.columns}
                turns = tuple(fill(text, values) for text in family.paraphrases[columns["paraphrase"]].turns)
                options = {name: fill(option.turns[0], values) for name, option in family.options.items()}
                media = {key: fill(each.turns[0], values) for key, each in family.media.items()}
                yield Prompt(sum(step for step, _ in steps), turns, columns, options, media)

    def _axes_of(self, family: Family) -> list[list[dict[str, str]]]:
        axes = [[{"paraphrase": name} for name in family.paraphrases]]
        factors = self._design.factors
        axes += [[{name: label} for label in factors[name]] for name in factors if name in family.uses]
        if used := [name for name in self._design.attributes if name in family.uses]:
            fixed = self._design.attribute_of_slice
            axes.append(
                [
                    {
                        "slice": group.id,
                        **{name: fixed[name][group.id] for name in fixed},
                        **dict(zip(used, names, strict=True)),
                    }
                    for group in self._design.slices
                    for names in product(*(group.fields[name] for name in used))
                ]
            )
        unused = {name: UNUSED for name in self.columns if not any(name in axis[0] for axis in axes)}
        return [[{**unused, "family": family.id}], *axes]

    def _selected(self, only: Only) -> Iterator[tuple[Family, list[list[tuple[int, dict[str, str]]]]]]:
        """Each family's axes, where a step on one has what it adds to the prompt's number."""
        first = 0
        for family, axes in zip(self._design.families, self._axes, strict=True):
            strides = [prod(map(len, axes[index + 1 :])) for index in range(len(axes))]
            starts = [first] + [0] * len(axes[1:])
            yield (
                family,
                [
                    [
                        (start + index * stride, labels)
                        for index, labels in enumerate(axis)
                        if is_kept(labels, only)
                    ]
                    for axis, start, stride in zip(axes, starts, strides, strict=True)
                ],
            )
            first += strides[0]

    def _variables_of(self, family: Family, known: set[str]) -> dict[str, Variable]:
        """Those that it or a column uses and that it can fill, each after those inside it."""
        variables = self._design.variables
        needed = {name for each in family.templates for text in each.turns for name in placeholders(text)}
        needed.update(self._design.columns)
        for name in reversed(list(variables)):
            needed.update(variables[name].names if name in needed else ())
        for name, variable in variables.items():
            if name in needed and known.issuperset(filter(None, (variable.factor, *variable.names))):
                known.add(name)
        return {name: variable for name, variable in variables.items() if name in known}
