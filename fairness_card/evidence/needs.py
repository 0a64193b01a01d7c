"""Which columns of each table a card has a use for."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import partial

from fairness_card.card.design import PROMPT_ID, Design
from fairness_card.card.model import Card, HeadlineEntry
from fairness_card.card.views import Claim, Column, Quantity, TableEntry
from fairness_card.evidence.raw_outputs import PROMPT, RawOutputs
from fairness_card.evidence.shortfall import COUNT_COLUMNS
from fairness_card.measures.table import Selected
from fairness_card.quantities.resolve import Plan
from fairness_card.quantities.tree import Leaf
from fairness_card.signals import Signals
from fairness_card.signals.outcomes import FINISH_REASONS, OUTCOME
from fairness_card.signals.signal import option_column
from fairness_card.tables.headers import Needs, is_cells, names_wanted

# Renderings and hints group by these, in a claims file too.
_USUAL_COLUMNS = ("slice", "family")


@dataclass(frozen=True)
class Extras:
    """What a command needs of the tables beyond what the card's results do, so that one pass serves both."""

    labels: frozenset[str] = frozenset()
    sample_labels: frozenset[str] = frozenset()  # not in a released table of cells, where they may be means
    score_labels: frozenset[str] = frozenset()  # see `Needs.score_labels`
    # Whether a leaf's numbers are score labels too, in a table with this entry and these label columns.
    needs_single_outputs: Callable[[Leaf, TableEntry, frozenset[str]], bool] = lambda leaf, entry, labels: (
        False
    )
    variants: Mapping[str, Signals] = field(default_factory=dict)  # other ways to score raw outputs
    details: frozenset[str] = frozenset()  # of raw outputs; see `Needs.details`
    beside_media: frozenset[str] = frozenset()  # columns to list with each media file
    shown: frozenset[str] = frozenset()  # see `Needs.shown`


def hash_column(column: str) -> str:
    return f"{column}_sha256"


def media_columns(entry: TableEntry) -> list[str]:
    """Each column of media files, and then that of their hashes."""
    return [name for column in entry.media for name in (column, hash_column(column))]


def claimed_leaves(plan: Plan, headlines: Iterable[HeadlineEntry]) -> list[Leaf]:
    return [
        leaf
        for entry in headlines
        if (headline := entry.view) and plan.is_resolved(headline)
        if not (isinstance(headline, Claim) and headline.asserted)
        for leaf in plan.leaves(headline, entry.at, headline.per)
    ]


def metric_leaves(plan: Plan) -> list[Leaf]:
    return [leaf for name in plan.metrics for leaf in plan.leaves(Quantity(metric=name))]


def rested_on(leaves: Iterable[Leaf], plan: Plan) -> list[str]:
    """The tables of these leaves, and those that they are made from or join."""
    return plan.tables.with_uses(dict.fromkeys(leaf.table for leaf in leaves))


def is_withheld(leaves: Iterable[Leaf], plan: Plan) -> bool:
    views = (plan.card.tables[name].view for name in rested_on(leaves, plan) if name in plan.card.tables)
    return any(view and view.withheld for view in views)


def slices_of(rows: Selected, leaves: Iterable[Leaf], signal: str) -> dict[str, Selected]:
    """The rows of each slice by its name: from `slice`, or else from the groups that the leaves compare."""
    compared = (tuple(column for column, _ in leaf.grouping if column != signal) for leaf in leaves)
    choices = (("slice",) if signal != "slice" else (), *compared)
    columns = next((each for each in choices if each and rows.table.cells.labels.keys() >= {*each}), ())
    return {" × ".join(labels): some for labels, some in rows.split(*columns).items()}


def finer_tables(card: Card, name: str) -> list[str]:
    """The table that this one summarises, the one that that summarises, and so on."""
    chain = [name]
    while name in card.tables and (entry := card.tables[chain[-1]].view) and entry.summarises in card.tables:
        if entry.summarises in chain:
            break
        chain.append(entry.summarises)
    return chain[1:]


def table_needs(
    plan: Plan,
    design: Design,
    leaves: list[Leaf],
    signals: Signals,
    extras: Extras,
) -> dict[str, tuple[Needs, RawOutputs | None]]:
    """For each table, its columns to read and the step that scores it. A summary shares its table's needs."""
    card, looked_up = plan.card, {other for entry in plan.tables.entries.values() for other in entry.uses}
    entries = {name: entry.view for name, entry in card.tables.items() if entry.view is not None}
    chains = {name: finer_tables(card, name) for name in entries}
    finest = {name: (name, *chain)[-1] for name, chain in chains.items()}
    everywhere = {
        *design.labels,
        *_USUAL_COLUMNS,
        *extras.labels,
        *(["seed"] if design.own_seeds is not None else []),
    }
    declared = {
        name: tuple(dict.fromkeys((*design.labels.get(name, ()), *signals.labels.get(name, ()))))
        for name in (*design.labels, *signals.labels)
    }
    used = frozenset(column for leaf in leaves for column in leaf.columns)
    scores = {name for name, signal in signals.valid.items() if not signal.gives}
    scores.update(*(leaf.reads.numbers for leaf in metric_leaves(plan)))
    needs = {}
    for name, entry in entries.items():
        related = [other for other in entries if finest[other] == finest[name]]
        shared = [leaf for leaf in leaves if leaf.table in related]
        # What a finer table is filtered by may be a score, of which a summary holds only the means.
        means = scores.difference(entry.keys) if is_cells(entry) else set()
        labels = everywhere.union(
            *({*x.label_columns} - (means if x.table in chains[name] else set()) for x in shared)
        )
        labels.update(*(entries[other].keys for other in related if name in chains[other]))
        labels.update(extras.sample_labels if entry.sources or not is_cells(entry) else ())
        text = entry.text if entry.rows == "samples" else None
        own = [leaf for leaf in leaves if leaf.table == name]
        coarser = [leaf for leaf in shared if name in chains[leaf.table]]
        labels |= {OUTCOME} if text else set()
        labels.update(*((rated.name, rated.checks) for rated in signals.checking if entry.rows == "samples"))
        numbers = {column for leaf in shared for column in leaf.reads.numbers}

        # Checks compare this table with the card's others, count its outcomes, and look for dropped refusals.
        others = (leaf for leaf in leaves if leaf.table not in related and not entry.sources)
        apart = [leaf for leaf in others if not plan.tables.sources(leaf.table)]
        counts = [column for column in COUNT_COLUMNS if entry.rows == "cells" and column not in numbers]
        refusals = signals.refusals if any(leaf.filters or leaf.compute.weight for leaf in own) else ()
        taken = {*labels, *numbers, "n", *entry.keys}
        more_labels = {column for leaf in apart for column in leaf.label_columns} - taken
        more_numbers = {*counts, *refusals}.union(*(leaf.reads.numbers for leaf in apart)) - taken

        outputs = (
            RawOutputs(entry, text, signals, used, design, card.get("modality") != "text", extras.variants)
            if text
            else None
        )
        guarded = (
            {*design.labels, *numbers, PROMPT, OUTCOME, *filter(None, [text])} if design.slices else set()
        )
        inherited = _inherited([entries[other] for other in chains[name] if other in entries])
        media = media_columns(entry)
        wanted = Needs(
            labels=frozenset(labels | more_labels),
            score_labels_given=partial(_score_labels, extras, own + coarser, entry),
            score_labels=extras.score_labels & numbers,
            listed=frozenset(
                [*media, *extras.beside_media, entry.text or "text"]
                if media and extras.beside_media
                else media
            ),
            numbers=frozenset(numbers | more_numbers),
            optional=frozenset(more_labels | more_numbers),
            verbatim=_verbatim(entry, design, signals, labels | numbers),
            guarded=frozenset(guarded).union(outputs.guarded if outputs else ()),
            rates=frozenset(leaf.compute.column for leaf in own + coarser if leaf.counts_events),
            per_output=frozenset(column for leaf in own + coarser for column in _per_output(leaf, entry)),
            declared=declared,
            may_have_totals=name in looked_up and not shared and not design.slices,
            n=len(related) > 1 or bool(design.slices) or any(leaf.compute.weight is None for leaf in own),
            inherited=dict.fromkeys(counts, Column(total=True)) | inherited,
        )
        if outputs:
            wanted = replace(
                wanted,
                computed=outputs.names,
                step_inputs=outputs.reads,
                outputs=outputs.texts,
                details=extras.details,
            )
        needs[name] = _with_shown(wanted, entry, extras.shown), outputs
    return needs


def _with_shown(needs: Needs, entry: TableEntry, shown: frozenset[str]) -> Needs:
    """A fault in a column that is read only to be displayed is no finding."""
    if not shown or is_cells(entry):
        return needs
    return replace(needs, shown=shown, optional=needs.optional | shown.difference(names_wanted(entry, needs)))


def _verbatim(entry: TableEntry, design: Design, signals: Signals, read: set[str]) -> frozenset[str]:
    """What a table of samples says about each request, to be held to the design and to its outcome."""
    names = {*FINISH_REASONS} if entry.text else set()
    if design.slices:
        options = (name for name in signals.reads if name.startswith(option_column("")))
        names |= {PROMPT, PROMPT_ID, *design.columns, *options} | ({OUTCOME} - read)
    return frozenset(names - design.labels.keys() if entry.rows == "samples" else ())


def as_read(entry: TableEntry, needs: Needs) -> TableEntry:
    return entry.model_copy(update={"columns": {**needs.inherited, **entry.columns}})


def _score_labels(
    extras: Extras, leaves: list[Leaf], entry: TableEntry, labels: frozenset[str]
) -> frozenset[str]:
    chosen = (leaf.reads.numbers for leaf in leaves if extras.needs_single_outputs(leaf, entry, labels))
    return frozenset().union(*chosen)


def _per_output(leaf: Leaf, entry: TableEntry) -> tuple[str, ...]:
    """With values missing, a measure of several columns must see which outputs have them all."""
    reads = leaf.reads
    return reads.numbers if entry.incomplete and len(reads.numbers) > 1 else reads.per_output


def _inherited(finer: list[TableEntry]) -> dict[str, Column]:
    return {name: column for entry in reversed(finer) for name, column in entry.columns.items()}
