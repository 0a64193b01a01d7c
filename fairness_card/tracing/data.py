"""The tables and metrics that `trace` searches: those of a card, or those that a survey of files suggests."""

from collections.abc import Collection, Iterator, Sequence
from copy import deepcopy
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from fairness_card.audit import LoadedCard, load, open_card, read_evidence
from fairness_card.authoring import vocabulary
from fairness_card.authoring.outline import GivenTable
from fairness_card.authoring.survey import Survey, survey_table
from fairness_card.card.edit import dump
from fairness_card.card.format import LATEST, is_draft
from fairness_card.card.model import Card
from fairness_card.card.parse import parse_document
from fairness_card.card.views import without_extensions
from fairness_card.evidence.load import Evidence
from fairness_card.evidence.needs import Extras
from fairness_card.files import Access
from fairness_card.findings import CannotRunError, Problem, ProblemError
from fairness_card.measures.table import Table
from fairness_card.quantities.evaluate import Engine
from fairness_card.quantities.resolve import Plan
from fairness_card.tables.read import TableReader

Keys = dict[str, Any]  # as a card writes them

MOST_LABELS = 500  # in a column that rows are grouped by
_FEW_NUMBERS = 12  # a column of numbers with no more values than this may hold labels too
_OUTCOMES = 8  # a column with no more labels than this may hold outcomes, of which shares are taken
_NO_OUTCOMES = ("system", "family", "paraphrase", "decoding", "seed", "id")
_NOT_TRACED = ("card_version", "claims", "decision_rules", "documents", "$schema")


@dataclass
class Data:
    """The sections of a claims file that has no claims yet, and its tables as they were read."""

    sections: Keys
    access: Access
    engine: Engine
    evidence: Evidence
    searched: list[str]  # the tables that quantities are looked for in
    notes: list[str] = field(default_factory=list)
    own_metrics: set[str] = field(default_factory=set)  # those of the card, which are kept even if unused
    parts: dict[str, set[str]] = field(default_factory=dict)  # by table, the columns cut from other labels

    def groupings(self, table: str) -> dict[str, tuple[str, ...]]:
        """The columns that its rows can be grouped by, each with its labels."""
        labels = {
            column: tuple(filter(None, known.names))
            for column, known in self.engine.tables[table].cells.labels.items()
        }
        order = {column: index for index, column in enumerate(self.engine.tables[table].columns)}
        usable = [
            c for c, names in labels.items() if 0 < len(names) <= MOST_LABELS and not c.startswith("x-")
        ]
        return {column: labels[column] for column in sorted(usable, key=lambda c: (order.get(c, -1), c))}


def loaded_from(sections: Keys, access: Access) -> LoadedCard:
    return load(
        parse_document(access.folder / "claims.yaml", dump(sections)), TableReader(access), numbers_only=True
    )


def from_files(paths: Sequence[Path], sheet: str | None) -> Data:
    """The user named these files, so they may lie anywhere. Raises `ProblemError` for an unreadable one."""
    access = Access(Path(), Path(Path.cwd().anchor))
    sections: Keys = {"schema_version": LATEST.version, "tables": {}, "metrics": []}
    surveys = {path: survey_table(GivenTable(path, sheet, {}), for_a_card=False) for path in paths}
    alike: dict[object, list[Path]] = {}
    for path, survey in surveys.items():
        alike.setdefault(path if "table" in survey.glanced else frozenset(survey.glanced), []).append(path)
    labels, searched = set[str](), []
    for files in alike.values():
        name, source = _add_files(sections["tables"], files, sheet)
        survey = surveys[files[0]]
        # A column is a rate only if it is one in each file.
        rates = {
            h: how for h, how in survey.rates.items() if all(surveys[f].rates.get(h) == how for f in files)
        }
        numbers = [header for header in survey.numbers if all(header in surveys[f].numbers for f in files)]
        survey = replace(
            survey, rates=rates, numbers=numbers, roles=survey.roles | ({"table": None} if files[1:] else {})
        )
        sections["tables"][name], metrics, columns = _described(survey, name, source, sections, access)
        labels |= columns
        searched.append(name)
        for metric in metrics:
            _add_metric(sections, metric)
    evidence, parts = _evidence(sections, access, labels), {}
    for name in searched:
        cut = dict(_parts_of_labels(evidence.tables[name]))
        parts[name] = {*cut}
        if cut:
            sections["tables"][name].setdefault("columns", {}).update(cut)
    if any(parts.values()):
        evidence = _evidence(sections, access, labels.union(*parts.values()))
    data = _with_counts(sections, access, evidence, searched, with_shares=True)
    data.parts = parts
    data.notes = [
        f"a column of {path} is left out: {e}" for path, each in surveys.items() for e in each.errors[:3]
    ]
    return data


def _add_files(tables: Keys, files: Sequence[Path], sheet: str | None) -> tuple[str, Keys]:
    """Files with the same headers, such as one for each model, are stacked. Gives a name and a source."""
    names = []
    for path in files:
        names.append(unused(vocabulary.tidy_name(path.stem), tables))
        tables[names[-1]] = {"path": path.as_posix()} | ({"sheet": sheet} if sheet else {})
    return (unused("all_files", tables), {"from": names}) if names[1:] else (names[0], tables[names[0]])


def from_card(card: Path, root: Path | None, fetch: bool) -> Data:
    document, reader = open_card(card, None, root, fetch)
    if document.root is None or is_draft(document.data):
        raise CannotRunError(f"{card} lists no tables; check it with `fairness-card derive`")
    _raise_first(load(document, reader, numbers_only=True).problems, skipped=_NOT_TRACED)
    sections = {key: deepcopy(value) for key, value in document.data.items() if key not in _NOT_TRACED}
    changes: list[str] = []
    if sections["schema_version"] != LATEST.version:
        from fairness_card.authoring.raise_version import raised

        newer, changes = raised(document, reader.access)
        sections |= {
            key: deepcopy(newer.data[key]) for key in ("schema_version", "tables") if key in newer.data
        }
    for entry in without_extensions(sections.get("tables", {})).values():
        entry.pop("media", None)  # no number rests on those files
    evidence = _evidence(sections, reader.access, set())
    if unread := {column for table in evidence.tables.values() for column in _may_hold_labels(table)}:
        evidence = _evidence(sections, reader.access, unread)
    own = {metric["name"] for metric in sections["metrics"]}
    data = _with_counts(sections, reader.access, evidence, list(evidence.tables), with_shares=False)
    data.own_metrics = own
    data.notes = [f"read in format {LATEST.version}, {each}" for each in changes if "other scores" in each]
    return data


def _may_hold_labels(table: Table) -> list[str]:
    texts = {"prompt", "text", "output", "response", "n", table.entry.text}
    read = {*table.cells.labels, *table.cells.sums, *table.cells.optional}
    if table.entry.rows == "cells":
        return [column for column in (*table.entry.keys, *table.entry.columns) if column not in read | texts]
    return [
        c for c in table.columns if c not in read | texts and vocabulary.role_of(c, is_numeric=False) != "id"
    ]


def _raise_first(problems: Sequence[Problem], skipped: Sequence[str] = ()) -> None:
    for problem in problems:
        if problem.is_error and not (problem.at and problem.at[0] in skipped):
            raise ProblemError(problem)


def _evidence(sections: Keys, access: Access, labels: set[str]) -> Evidence:
    loaded = loaded_from(sections, access)
    evidence = read_evidence(loaded, Extras(labels=frozenset(labels)))
    _raise_first(loaded.problems + evidence.problems)
    if not evidence.tables:
        raise CannotRunError(
            "the card's tables are withheld or not there yet, so there is nothing to trace to"
        )
    return evidence


def _described(
    survey: Survey, name: str, entry: Keys, sections: Keys, access: Access
) -> tuple[Keys, list[Keys], set[str]]:
    """A table's whole entry, the mean and the sum of each column of numbers, and its columns of labels."""
    labels, numbers = ([h for h in each if not h.startswith("x-")] for each in (survey.roles, survey.numbers))
    rates = survey.rates
    if survey.is_cells:
        into = vocabulary.attribute_of(survey.counts)
        columns: Keys = {header: how for header, how in rates.items() if how}
        columns |= {"n": survey.n} if survey.n not in (None, "n") else {}
        counts = survey.counts and {"into": into, "from": survey.counts}
        cells = {"rows": "cells", "keys": labels, "columns": columns, "counts": counts}
        as_cells = entry | {key: value for key, value in cells.items() if value}
        sources = {source: sections["tables"][source] for source in entry.get("from", ())}
        trial = loaded_from(
            sections | {"tables": sources | {name: as_cells}, "metrics": [_count(name)]}, access
        )
        # Where no labels tell its rows apart, or `n` was no count of outputs, each row counts once.
        if not any(problem.is_error for problem in trial.problems) and read_evidence(trial).holds:
            entry, labels = as_cells, [*labels, *filter(None, [into])]
        else:
            numbers, rates = [*numbers, *survey.counts, *filter(None, [survey.n])], {}
    if "rows" not in entry:
        labels += [
            header
            for header in numbers
            if len({*survey.glanced[header]}) <= _FEW_NUMBERS < len(survey.glanced[header])
        ]
    means = [
        {"name": header, "unit": "rate" if header in rates else "score", "table": name} for header in numbers
    ]
    sums = [
        {
            "name": f"total_{header}",
            "unit": "count",
            "table": name,
            "compute": {"measure": "sum", "column": header},
        }
        for header in numbers
        if header in rates or all(cell.isdigit() for cell in survey.glanced[header])
    ]
    return entry, [*means, *sums, _count(name)], {*labels}


def _count(table: str) -> Keys:
    return {"name": "output_count", "unit": "count", "table": table, "compute": {"measure": "count"}}


def unused(name: str, taken: Collection[str], mark: str = "_") -> str:
    """The name, with a number after it if it is taken."""
    names = (name if number == 1 else f"{name}{mark}{number}" for number in range(1, len(taken) + 2))
    return next(each for each in names if each not in taken)


def _add_metric(sections: Keys, metric: Keys) -> None:
    name = unused(metric["name"], {each["name"] for each in sections["metrics"]})
    if name != metric["name"]:
        metric = metric | {"name": name, "compute": metric.get("compute", {"column": metric["name"]})}
    sections["metrics"].append(metric)


def _with_counts(
    sections: Keys, access: Access, evidence: Evidence, searched: list[str], *, with_shares: bool
) -> Data:
    """Adds the metrics that need no further column: each table's count, and the shares of its labels."""
    data = Data(sections, access, Engine(Plan(Card({}, ())), evidence.tables), evidence, searched)
    for name in searched:
        if not any(
            metric.get("compute") == {"measure": "count"}
            and metric.get("table", next(iter(sections["tables"]))) == name
            for metric in sections["metrics"]
        ):
            _add_metric(sections, _count(name))
        for column, labels in data.groupings(name).items() if with_shares else ():
            share: Keys = {"measure": "share", "column": column}
            shares = {f"{column}_share": share}
            if len(labels) <= _OUTCOMES and column not in evidence.tables[name].cells.sums:
                shares |= {f"{vocabulary.tidy_name(label)}_share": share | {"of": label} for label in labels}
            is_of_the_design = (
                column == "table" or vocabulary.role_of(column, is_numeric=False) in _NO_OUTCOMES
            )
            for metric, compute in shares.items() if labels[1:] and not is_of_the_design else ():
                _add_metric(sections, {"name": metric, "unit": "rate", "table": name, "compute": compute})
    data.engine = Engine(loaded_from(sections, access).plan, evidence.tables)
    return data


def _parts_of_labels(table: Table) -> Iterator[tuple[str, Keys]]:
    """Labels such as `woman_Muslim` are two columns, if each part recurs."""
    taken = {*table.columns}
    for column, known in table.cells.labels.items():
        labels = [label for label in known.names if label]
        for mark in "_|/+, -" if 3 < len(labels) <= MOST_LABELS else "":
            parts = [label.split(mark) for label in labels]
            columns = [set(each) for each in zip(*parts, strict=False)]
            if {*map(len, parts)} in ({2}, {3}) and all(1 < len(each) <= len(labels) / 2 for each in columns):
                for index, values in enumerate(columns):
                    any_part = f"[^{mark}]*"
                    pattern = f"[{mark}]".join(
                        f"({any_part})" if i == index else any_part for i in range(len(columns))
                    )
                    name = unused(vocabulary.attribute_of(values) or f"{column}_{index + 1}", taken)
                    taken.add(name)
                    yield name, {"from": column, "extract": f"^{pattern}$".replace("[_]", "_")}
                break
