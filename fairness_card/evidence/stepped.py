"""Reads the tables that have `steps` or `from`, and those that they use, each file as seldom as it can."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache
from itertools import takewhile

from fairness_card.card.design import Design
from fairness_card.card.labels import fold
from fairness_card.card.lineage import TableGraph
from fairness_card.card.views import Column, StepEntry, TableEntry
from fairness_card.evidence.coverage import DECLARE_IT
from fairness_card.evidence.raw_outputs import MISSING, STATE, RawOutputs
from fairness_card.findings import Pointer, ProblemError
from fairness_card.formulas.parse import FormulaError, names, parse
from fairness_card.signals import Signals
from fairness_card.signals.outcomes import OUTCOME
from fairness_card.signals.signal import NO_CHOICE
from fairness_card.steps.aggregate import aggregated, columns_read
from fairness_card.steps.inputs import Answered, Kept, Mapped, Stack, Tallied
from fairness_card.steps.join import JoinStep
from fairness_card.steps.reshaping import PivotStep, UnpivotStep, header_labels, match_fault
from fairness_card.steps.row_formulas import CalculateStep, FilterStep
from fairness_card.steps.stage import Scope, Stage, StepError, is_visible, read_stage
from fairness_card.tables import limits
from fairness_card.tables.formats.source import Hints, Source
from fairness_card.tables.headers import Needs, hints_for
from fairness_card.tables.lineage import AS_IT_IS
from fairness_card.tables.problem_log import located
from fairness_card.tables.read import Opened, Reading, TableReader, read_source

_FAILURES = {STATE: MISSING, OUTCOME: "error"}


class SteppedTables:
    def __init__(
        self,
        graph: TableGraph,
        needs: Mapping[str, tuple[Needs, RawOutputs | None]],
        design: Design,
        signals: Signals,
        reader: TableReader,
    ) -> None:
        self._options = signals.options
        self._graph, self._needs, self._design, self._reader = graph, needs, design, reader
        ids: dict[tuple[str, ...], str] = {(fold(each.id),): each.id for each in design.slices}
        by_attributes = design.attribute_of_slice
        ids |= {
            tuple(fold(values[each.id]) for values in by_attributes.values()): each.id
            for each in design.slices
        }
        self._scope = Scope([], tuple(by_attributes), ids, design.labels)
        self._opened: dict[str, Opened] = {}
        self._stages: dict[str, tuple[Mapped, Stage]] = {}

    def read(self, name: str) -> Reading:
        entry, (needs, outputs), at = self._graph.entries[name], self._needs[name], ("tables", name)
        try:
            if entry.steps or entry.sources:
                reading = self._read_stage(name)
            else:
                source, files, _ = self._open(name)
                reading = read_source(source, entry, needs, [outputs] if outputs else [], files, at)
        except StepError as error:
            reading = Reading("", None, error.problems)
        if (opened := self._opened.get(name)) is None:
            return replace(reading, file=f"the table {name}")
        return replace(
            reading, file=opened.files.name if opened.files else opened.names[0], files=opened.files
        )

    def _read_stage(self, name: str) -> Reading:
        entry, (needs, _) = self._graph.entries[name], self._needs[name]
        mapped, stage = self._stage(name)
        # What `columns` says of digits, totals and labels stays with a column on its way through the steps.
        columns = {header: origin.spec for header, origin in stage.origins.items() if origin.spec != AS_IT_IS}
        columns |= {
            h: Column(total=True)
            for h, c in entry.columns.items()
            if c.total and h in stage.origins and h not in columns
        }
        after = entry.model_copy(update={"columns": columns | mapped.late})
        kept = needs.verbatim | {STATE}.intersection(stage.headers)
        needs = replace(
            needs,
            verbatim=kept,
            computed=frozenset(),
            step_inputs=frozenset(),
            details=frozenset(),
            listed=frozenset(),
        )
        reading, stages = read_stage(stage, after, needs, ("tables", name)), stage.all_above()
        origins = {
            name: stage.origins[header]
            for name in reading.columns
            if (header := stage.header(after.header_of(name)))
        }
        return replace(
            reading,
            problems=(*(note for each in stages for note in each.notes), *reading.problems),
            columns=tuple(filter(is_visible, reading.columns)),
            listed=mapped.listed,
            origins={
                name: replace(origin, spec=after.columns.get(name, AS_IT_IS))
                for name, origin in origins.items()
            },
            drops=tuple(each.drop for each in stages if each.drop),
            unread=tuple(each.tally for each in stages if isinstance(each, Tallied)),
        )

    def _stage(self, name: str) -> tuple[Mapped, Stage]:
        """A table's rows before its steps, and after them."""
        if name not in self._stages:
            entry, mapped = self._graph.entries[name], self._mapped(name)
            stage: Stage = mapped
            options = [each for each in self._options if entry.rows == "samples" and not entry.sources]
            picking = len([*takewhile(lambda step: _picks_rows(step, options), entry.steps)])
            for index, step in enumerate([*entry.steps, None]):
                for option in filter(stage.header, options if index == picking else ()):
                    stage = Tallied(stage, option, NO_CHOICE)
                if step:
                    stage = self._step(name, stage, step, ("tables", name, "steps", index, step.key))
            self._stages[name] = mapped, stage
        return self._stages[name]

    def _step(self, name: str, above: Stage, step: StepEntry, at: Pointer) -> Stage:
        if step.filter is not None:
            return FilterStep(above, step.filter, at)
        if step.calculate is not None:
            return CalculateStep(above, step.calculate, at)
        if step.unpivot:
            return UnpivotStep(above, step.unpivot, at)
        if step.join:
            return JoinStep(above, self._outputs_of(step.join.table), step.join, at)
        # A failed request would vanish in a group, so it is reported here.
        is_excused = any(self._graph.entries[each].incomplete for each in (name, *self._graph.uses(name)))
        complaint = None if is_excused else ("this request has no output", f"run it again, {DECLARE_IT}")
        if self._has_outcomes(name) or (self._design.slices and OUTCOME not in self._needs[name][0].labels):
            above = Answered(above, _FAILURES, complaint)
        if step.pivot:
            return PivotStep(above, step.pivot, at)
        assert step.aggregate
        return aggregated(above, step.aggregate, at)

    def _has_outcomes(self, name: str) -> bool:
        needs, outputs = self._needs[name]
        return bool(outputs) or OUTCOME in needs.verbatim

    def _outputs_of(self, name: str) -> Stage:
        """A table as another one sees it: its outputs, with the attributes that their slices have."""
        mapped, stage = self._stage(name)
        stage = Answered(stage, _FAILURES, None) if self._has_outcomes(name) else stage
        slices = stage.header("slice")
        columns = {
            column: spec for column, spec in mapped.late.items() if stage.header(spec.header or column)
        }
        for attribute, labels in self._design.attribute_of_slice.items():
            if slices and stage.header(attribute) is None:
                columns.setdefault(attribute, Column(header=slices, labels=labels, extract="(?s)(.*)"))
        return (
            Mapped(stage, TableEntry(columns=columns), Needs(), [], [], ("tables", name), self._scope)
            if columns
            else stage
        )

    def _mapped(self, name: str) -> Mapped:
        entry, (needs, outputs), at = self._graph.entries[name], self._needs[name], ("tables", name)
        source: Source
        if not entry.sources or name in self._reader.access.frames:
            source, files, _ = self._open(name)
        elif isinstance(entry.made_from, str):
            source, files = self._outputs_of(entry.made_from), []
        else:
            source, files = (
                Stack({each: self._outputs_of(each) for each in entry.sources}, (*at, "from"), self._scope),
                [],
            )
        scoring = Needs(
            listed=needs.listed, computed=needs.computed, step_inputs=needs.step_inputs, guarded=needs.guarded
        )
        mapped = Mapped(source, entry, scoring, [outputs] if outputs else [], files, at, self._scope)
        if outputs:
            mapped.find(outputs.text, (*at, "text"))
            mapped.add_scores(
                [*outputs.possible_with([*mapped.headers, *filter(mapped.header, outputs.reads)]), STATE]
            )
        return mapped

    def _open(self, name: str) -> Opened:
        if name not in self._opened:
            entry, at, hints = self._graph.entries[name], ("tables", name), self._hints(name)
            source, names, files = self._reader.open(at, entry, hints)
            passes = sum(name in self._graph.uses(other) for other in self._graph.entries)
            passes += any(step.aggregate and step.aggregate.keep_rows for step in entry.steps)
            is_small = (
                files is not None and sum(p.stat().st_size for p in files.parts.values()) <= limits.KEPT_BYTES
            )
            try:
                self._opened[name] = Opened(Kept(source, hints, is_small and passes > 0), names, files)
            except ProblemError as error:
                raise StepError(located(error.problem, at, names)) from error
            if not source.headers:
                raise StepError(*read_source(source, entry, Needs(), [], names, at).problems)
        return self._opened[name]

    def _hints(self, name: str) -> Hints:
        """Every header that the table, or one that rests on it, may ask for."""
        entries = self._graph.entries
        users = [other for other in entries if name in (other, *self._graph.uses(other))]
        steps = [step for user in users for step in entries[user].steps]
        asked = {fold(column) for step in steps for column in columns_named(step)}
        asked = asked.union(map(fold, self._options))
        asked = asked.union(*(hints_for(entries[user], self._needs[user][0]).headers for user in users))
        asked |= {column.removeprefix(f"{fold(name)}.") for column in asked}
        patterns = [
            s.unpivot.match
            for s in steps
            if s.unpivot and s.unpivot.match and not match_fault(s.unpivot.match)
        ]
        unpivots = cache(lambda header: any(header_labels(pattern, [header]) for pattern in patterns))
        own = hints_for(entries[name], self._needs[name][0])
        required = frozenset() if entries[name].steps else own.required
        return replace(
            own, headers=frozenset(asked), required=required, unpivots=unpivots if patterns else None
        )


def _picks_rows(step: StepEntry, options: Sequence[str]) -> bool:
    """Whether a step picks the audit's rows out of a file, whatever their answers chose."""
    return step.filter is not None and {*map(fold, options)}.isdisjoint(map(fold, columns_named(step)))


def columns_named(step: StepEntry) -> Iterator[str]:
    for text in step.formulas.values():
        with suppress(FormulaError):  # the step itself reports it
            yield from [name.text for name in names(parse(text))]
    if step.unpivot:
        yield from step.unpivot.columns
    if pivot := step.pivot:
        yield from (*pivot.by, pivot.names, *pivot.value_columns)
    if step.join:
        yield from (*step.join.pairs, *step.join.pairs.values())
    if step.aggregate:
        yield from step.aggregate.by
        yield from (
            column for compute in step.aggregate.columns.values() for column in columns_read(compute).columns
        )
