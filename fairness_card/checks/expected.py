"""What the design expects of one table. A gap hides sizes, and excuses nothing that the card still says."""

from collections import Counter
from dataclasses import replace
from math import prod

from fairness_card.card.card import Card
from fairness_card.card.design import Block, Design
from fairness_card.card.labels import Spellings
from fairness_card.card.read_design import whole_number
from fairness_card.card.read_prompts import FAMILIES
from fairness_card.checks.totals import TOTAL_PROMPTS, TOTAL_SAMPLES
from fairness_card.measures.table import Table

_MOST_REGIMES = 1000


def expected_total(card: Card, design: Design) -> int | None:
    """`total_samples`: as the design makes it, else as stated, else from the stated `total_prompts`."""
    prompts = whole_number(card, *TOTAL_PROMPTS) or 0
    from_parts = prompts * len(design.regimes) * (design.seeds_per_prompt or 0)
    return design.total_samples or whole_number(card, *TOTAL_SAMPLES) or from_parts or None


def expected_design(card: Card, design: Design, table: Table) -> Design:
    if design.prompts is None:
        return _outline(card, design, table)
    return _by_name(design if design.regimes else _with_regimes(card, design, table), table)


def _with_regimes(card: Card, design: Design, table: Table) -> Design:
    """However many regimes a gap hides, each prompt had them all; the total tells how many."""
    has, in_each = int(table.cells.n.sum()), (design.total_prompts or 0) * (design.seeds_per_prompt or 0)
    total = whole_number(card, *TOTAL_SAMPLES) or has
    count = -(-total // in_each) if in_each else 0
    if not 0 < count <= _MOST_REGIMES or has > total:
        return design
    named = table.cells.labels.get("decoding")
    regimes = tuple(map(str, range(count))) if named is None else named.names
    return replace(design, regimes=regimes) if len(regimes) == count else design


def _outline(card: Card, design: Design, table: Table) -> Design:
    """Prompts that cannot be counted still belong to the declared families and slices."""
    slices = {}
    if design.slices and (design.minimal_pairs or _varies_slices(card, design, table)):
        slices = {"slice": dict.fromkeys(design.labels["slice"], 1)}
    ids = [card.known(*at, "id") for at in card.items(*FAMILIES)]
    are_known = ids and all(isinstance(name, str) for name in ids) and len(set(ids)) == len(ids)
    families = {"family": dict.fromkeys(map(str, ids), 1)} if are_known else {}
    return replace(design, prompts=(Block(families | slices),), seeds_per_prompt=None)


def _varies_slices(card: Card, design: Design, table: Table) -> bool:
    """Whether `varied` names an attribute, and no row shows that some prompts name no group."""
    varied = card.known("counterfactual_protocol", "varied")
    attributes = Spellings(design.attributes)
    if not any(attributes.find(str(name)) for name in (varied if isinstance(varied, list) else [varied])):
        return False
    found = table.cells.labels.get("slice")
    return found is None or {*found.names} <= {*design.labels["slice"]}


def _by_name(design: Design, table: Table) -> Design:
    """Where a table tells apart the entries of a slice's list, each entry is a design cell of its own."""
    labels = table.cells.labels
    lists = [name for name in design.attributes if name not in design.attribute_of_slice]
    told_apart = [name for name in lists if name in labels and any(labels[name].names)]
    if not told_apart or not design.families or not design.prompts:
        return design
    blocks = []
    for family, block in zip(design.families, design.prompts, strict=True):
        used = [name for name in told_apart if name in family.uses]
        if not used:
            blocks.append(block)
            continue
        for group in design.slices:
            entries = {name: Counter(group.fields[name]) for name in used}
            each = block.columns["slice"][group.id] // prod(len(group.fields[name]) for name in used)
            blocks.append(Block({**block.columns, "slice": {group.id: each}, **entries}))
    return replace(design, prompts=tuple(blocks))
