"""Writes what `trace` found as a claims file, with what is unsure as comments."""

import os
import re
from collections.abc import Sequence
from copy import deepcopy
from pathlib import Path

from fairness_card.authoring import vocabulary
from fairness_card.card.edit import block_lines, dump, one_or_list
from fairness_card.card.scalars import Plain
from fairness_card.documents.locate import tables_named
from fairness_card.documents.model import Paper
from fairness_card.files import path_from
from fairness_card.tracing.candidates import Candidate
from fairness_card.tracing.data import Data, Keys, unused
from fairness_card.tracing.prose import Guess
from fairness_card.tracing.tables import TracedTable
from fairness_card.tracing.trial import Fit

PAPER = "paper"
_EMPTY_CELLS = "The file has empty cells, which the paper's numbers leave out."
_TOP = "## Proposed by `fairness-card trace`. Check that each claim is the quantity that the paper means."
_ABOVE_COMMENTS = """
## These are not checked, since they may agree by chance or do not agree enough.
## Where one is the quantity meant, remove the `# ` before its lines."""


class ClaimsFile:
    def __init__(
        self, paper: Paper, path: str, data: Data, tables: Sequence[TracedTable], guesses: Sequence[Guess]
    ) -> None:
        self.paper, self.path, self.data = paper, path, data
        self._ids: set[str] = set()
        self._used: list[tuple[Candidate, tuple[str, ...]]] = []  # each with its `per`
        self._claims = [self._of_table(table, fit) for table in tables for fit in table.fits]
        self._comments = [self._of_table(table, fit) for table in tables for fit in table.doubts]
        self._comments += map(self._of_prose, guesses)

    def _lines(
        self, offset: int, lead: str, candidate: Candidate, per: tuple[str, ...], keys: Keys
    ) -> list[str]:
        """A remark with its place, and the claim."""
        words = f"{lead} {candidate.take or ''} {candidate.base.name}"
        name = vocabulary.claim_id(vocabulary.tidy_name(words))
        self._ids.add(name := unused(name, self._ids, "-"))
        self._used.append((candidate, per))
        remark = re.sub(r"[^ -~\w]", "?", str(self.paper.source.place(offset)))
        return [f"  ## {remark}", *block_lines([{"id": name, **keys}], 2)]

    def _of_table(self, table: TracedTable, fit: Fit) -> list[str]:
        series, keys = fit.series, fit.candidate.keys(fit.scale)
        keys |= {"per": one_or_list(series.per)} if series.per else {}
        keys["printed"] = {"in": PAPER, "table": self._name(table), **series.printed}
        return self._lines(min(series.offsets), f"table {table.place}", fit.candidate, series.per, keys)

    def _of_prose(self, guess: Guess) -> list[str]:
        keys = guess.candidate.keys(guess.scale) | {"printed": {"in": PAPER, "text": guess.text}}
        return self._lines(guess.number.start, "text", guess.candidate, (), keys)

    def _name(self, traced: TracedTable) -> str:
        """A label or a title outlives an edit of the paper better than a table's number does."""
        table, paper = traced.grid.table, self.paper
        names = [
            name
            for name in (*table.labels, " ".join(paper.title_of(table).split()[:8]))
            if 0 < len(name) < 100
        ]
        return next(
            (name for name in names if tables_named(paper, paper.tables, name) == [table]),
            Plain(traced.place),
        )

    def text(self, folder: Path | None) -> str:
        """For a file in this folder; or, with none, with the paths as they were given."""
        sections = self._sections()
        if folder is not None:
            self._move(sections, folder.resolve())
        lines = [_TOP, dump(sections), "claims:" if self._claims else "# claims:"]
        lines += [line for claim in self._claims for line in claim]
        lines += [_ABOVE_COMMENTS] if self._comments else []
        lines += ["## Remove it before `claims:` too."] if self._comments and not self._claims else []
        for remark, *claim in self._comments:
            lines += ["", remark, *(f"  # {line[2:]}" for line in claim)]
        return "\n".join(lines) + "\n"

    def _sections(self) -> Keys:
        """Those of the data, less the metrics and columns that no claim or comment uses."""
        data, sections = self.data, deepcopy(self.data.sections)
        used = data.own_metrics | {candidate.base.name for candidate, _ in self._used}
        counts = [metric for metric in sections["metrics"] if metric.get("compute") == {"measure": "count"}]
        sections["metrics"] = [metric for metric in sections["metrics"] if metric["name"] in used] or counts[
            :1
        ]
        columns = {
            c
            for each, per in self._used
            for c in (*per, *each.across, *dict(each.where), each.base.compute.column)
        }
        leaves = [leaf for candidate, _ in self._used for leaf in candidate.base.leaves]
        for name, parts in data.parts.items():
            entry, cells = sections["tables"][name], data.engine.tables[name].cells
            if kept := {
                c: how for c, how in entry.pop("columns", {}).items() if c in columns or c not in parts
            }:
                entry["columns"] = kept
            read = {column for leaf in leaves if leaf.table == name for column in leaf.reads.numbers}
            if any((cells.sums[column].present < cells.n).any() for column in read):
                entry["incomplete"] = _EMPTY_CELLS
        for metric in sections["metrics"] if data.parts and len(sections["tables"]) == 1 else ():
            del metric["table"]
        return {
            "schema_version": sections.pop("schema_version"),
            "documents": {PAPER: {"path": self.path}},
            **sections,
        }

    def _move(self, sections: Keys, folder: Path) -> None:
        old = self.data.access.folder.resolve()
        entries = [(entry, "path") for key in ("documents", "tables") for entry in sections[key].values()]
        for entry, key in [*entries, (sections.get("prompt_suite"), "file")]:
            if isinstance(entry, dict) and isinstance(entry.get(key), str):
                entry[key] = path_from(folder, old / entry[key].replace("\\", "/"))
        for name, reading in self.data.evidence.readings.items():
            if old != folder and reading.files and reading.files.listed:
                sections["tables"][name].pop("sha256", None)  # it covers the paths of the table's parts

    def root_for(self, folder: Path) -> Path | None:
        """The folder that `derive` will need as its root, where its files lie outside `folder`."""
        files = [self.data.access.folder / name for name in (self.path, *self.paper.source.files)]
        files += [
            part
            for each in self.data.evidence.readings.values()
            if each.files
            for part in each.files.parts.values()
        ]
        common = Path(os.path.commonpath([folder.resolve(), *(file.resolve().parent for file in files)]))
        return None if common == folder.resolve() else common
