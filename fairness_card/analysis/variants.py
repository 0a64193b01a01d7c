"""Other ways to score raw outputs: keywords as words or as substrings, and refusals kept or dropped."""

from collections.abc import Iterable, Iterator
from copy import deepcopy
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from fairness_card.audit import Audit, audit_card
from fairness_card.card.model import DecisionRule
from fairness_card.files import Access
from fairness_card.measures.table import Filter, Table
from fairness_card.quantities.evaluate import Engine
from fairness_card.quantities.resolve import Leaf
from fairness_card.signals import Signals, read_signals
from fairness_card.stats.clusters import finest
from fairness_card.stats.fragility import Scoring
from fairness_card.tables.cells import Labels

_MATCHES = ("word", "substring")


@dataclass(frozen=True)
class Rescorer:
    audit: Audit
    access: Access
    keep: Iterable[str] = ()
    _engines: dict[str | None, Engine] = field(default_factory=dict)

    @cached_property
    def _signals(self) -> Signals:
        return read_signals(self.audit.card)[0]

    @cached_property
    def _refusal(self) -> str | None:
        flags = [signal for signal in self._signals.sound.values() if signal.is_flag]
        return next((signal.name for signal in flags if "refusal" in (signal.name, signal.use)), None)

    def scorings(self, rule: DecisionRule) -> Iterator[Scoring]:
        """Those that could change this rule, and none unless it rests on raw outputs."""
        engine = finest(self.audit.engine)
        leaves = engine.plan.leaves(rule)
        if not all(engine.tables[leaf.table].computed for leaf in leaves):
            return
        read = self._with_parts(column for leaf in leaves for column in leaf.reads.columns)
        in_use = {s.match for name in read if (s := self._signals.sound[name]).use == "keywords"}
        for match in (None, *(other for other in _MATCHES if in_use - {other})):
            choice = {"match": match} if match else {}
            if match and self._can_derive(self._engine(match), leaves):
                yield Scoring(choice, self._engine(match))
            is_about_refusals = any(self._refusal in leaf.reads.columns for leaf in leaves)
            if self._refusal and not is_about_refusals and self._can_derive(self._engine(match), leaves):
                yield from self._other_policy(choice, self._engine(match), leaves, self._refusal)

    def _with_parts(self, columns: Iterable[str]) -> set[str]:
        names = {column for column in columns if column in self._signals.sound}
        for name, signal in reversed(list(self._signals.sound.items())):
            names.update(signal.of if name in names else ())
        return names

    def _engine(self, match: str | None) -> Engine:
        """From the audit of a copy of the card, with refusals as a label."""
        if match not in self._engines:
            data = deepcopy(dict(self.audit.card.data))
            for name, signal in self._signals.sound.items():
                if match and signal.use == "keywords":
                    data["scorer"]["signals"][name]["match"] = match
            for name, table in self.audit.engine.tables.items():
                # Released scores would disagree with the new ones, so they are read under other names.
                for column in table.computed:
                    columns = data["tables"][name].setdefault("columns", {})
                    spec = columns.pop(column, column)
                    if column in table.columns:
                        source = {"from": column, **spec} if isinstance(spec, dict) else spec
                        columns[f"{column} as released"] = source
            keep = {*self.keep, *filter(None, [self._refusal])}
            copy = audit_card(
                replace(self.audit.document, data=data), self.access, numbers_only=True, keep=keep
            )
            self._engines[match] = finest(copy.engine)
        return self._engines[match]

    @staticmethod
    def _can_derive(engine: Engine, leaves: list[Leaf]) -> bool:
        return all(
            (table := engine.tables.get(leaf.table))
            and table.computed
            and table.cells.sums.keys() >= set(leaf.reads.numbers)
            and table.cells.labels.keys() >= set(leaf.label_columns)
            for leaf in leaves
        )

    @staticmethod
    def _other_policy(
        choice: dict[str, str], engine: Engine, leaves: list[Leaf], refusal: str
    ) -> Iterator[Scoring]:
        if not all(refusal in engine.tables[leaf.table].cells.labels for leaf in leaves):
            return
        if any(rule.column == refusal for leaf in leaves for rule in leaf.filters):
            tables = {name: _none_refused(table, refusal) for name, table in engine.tables.items()}
            yield Scoring({**choice, "refusals": "kept"}, Engine(engine.plan, tables))
        else:
            yield Scoring({**choice, "refusals": "dropped"}, engine, (Filter(refusal, ("1",), negated=True),))


def _none_refused(table: Table, refusal: str) -> Table:
    """Labels every output as answered, so that a `where` that drops refusals drops nothing."""
    labels = {**table.cells.labels, refusal: Labels(("0",), np.zeros(len(table.cells), np.int64))}
    return replace(table, cells=replace(table.cells, labels=labels), _partitions={})
