"""`trace`: from a paper and its data to a claims file, which is then checked like any other."""

import os
import re
from collections.abc import Iterator, Sequence
from copy import deepcopy
from dataclasses import dataclass, replace
from pathlib import Path

from fairness_card.audit import check_claims, load, read_evidence
from fairness_card.authoring import vocabulary
from fairness_card.card.edit import block_lines, dump
from fairness_card.card.parse import parse_document
from fairness_card.card.scalars import Plain
from fairness_card.card.views import DocumentEntry, Quantity
from fairness_card.documents.grid import grid_of
from fairness_card.documents.locate import tables_named
from fairness_card.documents.model import Paper, Place
from fairness_card.documents.numbers import Number
from fairness_card.documents.read import DocumentReading, read_document
from fairness_card.files import Access
from fairness_card.findings import CannotRunError, ProblemError
from fairness_card.findings.wording import clip
from fairness_card.quantities.describe import quantity_words
from fairness_card.report import Record, Report, report_of
from fairness_card.tables.read import TableReader
from fairness_card.tracing.data import Data, Keys, for_folder
from fairness_card.tracing.prose import Guess, around, trace_prose
from fairness_card.tracing.search import EVALUATIONS, Candidate, Search
from fairness_card.tracing.series import one_or_list
from fairness_card.tracing.tables import Fit, TracedTable, trace_table

_PAPER = "paper"
_TABLES = 100
_EMPTY_CELLS = "The file has empty cells, which the paper's numbers leave out."


class Remark(Record):
    """Something that was not checked, at its place in the paper."""

    file: str
    line: int | None
    page: int | None
    text: str


@dataclass
class Trace:
    report: Report  # of the claims that were proposed
    text: str  # of the claims file
    to_confirm: list[Remark]
    untraced: list[Remark]
    notes: list[str]
    root: Path | None  # what `derive` will need as --root


def trace(paper_file: Path, data: Data, out: Path, root: Path | None) -> Trace:
    """Nothing is saved. Raises `ProblemError` where the paper cannot be read."""
    path, reading = _read(paper_file, data.access, root)
    paper, search = reading.paper, Search(data)
    if paper is None:
        raise ProblemError(reading.problems[-1])
    grids = [(place, grid_of(paper, table)) for place, table in enumerate(paper.tables, 1)]
    numeric = [(place, grid) for place, grid in grids if len(grid.value_cells()) > 1]
    tables = []
    for index, (place, grid) in enumerate(numeric[:_TABLES]):
        # Each table has its share of what is left, and the prose has one too.
        spare = search.left * (1 - max(1 / (len(numeric[index:_TABLES]) + 1), 0.25))
        search.left -= spare
        tables.append(trace_table(grid, place, search))
        search.left = max(search.left, 0) + spare
    tables += [TracedTable(grid, place, is_cut_short=True) for place, grid in numeric[_TABLES:]]
    prose = trace_prose(paper, search, [fit for table in tables for fit in table.fits])
    writer = _Writer(paper, data, path, tables, prose.guesses)
    # It is checked with the paths that the user gave, so that each finding names its file as they do.
    loaded = load(parse_document(out, writer.text(None)), TableReader(data.access), numbers_only=True)
    report = report_of(check_claims(loaded, read_evidence(loaded, documents={_PAPER: reading})))
    notes = [
        "a PDF has no tables to read, only text; trace the paper's LaTeX or HTML for those"
    ] * paper.is_pdf
    notes += ["no section is headed Abstract or Summary, so untraced numbers in prose are not listed"] * (
        not prose.has_abstract
    )
    if prose.is_cut_short or any(table.is_cut_short for table in tables):
        notes.append(f"the search stopped at its limit of {EVALUATIONS:,} evaluations; --card narrows it")
    notes += [
        f"{writer.place(min(fit.series.offsets))}: “{clip(fit.series.words)}” holds the values of "
        f"{fit.candidate.base.name}, although its words suggest {named}; check that the columns are not mixed up"
        for table in tables
        for fit, named in table.renamed
    ]
    untraced = [*writer.untraced_tables(), *(writer.untraced_number(number) for number in prose.untraced)]
    return Trace(
        report,
        writer.text(out.parent),
        list(writer.to_confirm()),
        untraced,
        notes,
        writer.root_for(out.parent),
    )


def _read(paper: Path, access: Access, root: Path | None) -> tuple[str, DocumentReading]:
    """Its path from the folder of the data's paths, and its reading. Includes stay in its own folder, or the root."""
    if not paper.is_file():
        raise CannotRunError(f"{paper} is not a file" if paper.exists() else f"there is no file {paper}")
    if root is not None and not root.is_dir():
        raise CannotRunError(f"the root {root} is not a folder")
    as_given = access.folder == Path() and not paper.is_symlink()
    path = (paper if as_given else Path(os.path.relpath(paper.resolve(), access.folder.resolve()))).as_posix()
    is_inside = root is not None and paper.resolve().is_relative_to(root.resolve())
    confined = replace(access, root=root if is_inside else paper.resolve().parent)
    reading = read_document(DocumentEntry(path=path), confined, ("documents", _PAPER))
    reading.problems = [
        replace(
            p,
            message=p.message.replace("the folder given by --root", "the paper's folder"),
            hint="allow a wider folder with --root DIR",
        )
        if p.rule == "path-outside" and not is_inside
        else p
        for p in reading.problems
    ]
    return path, reading


class _Writer:
    """Words what was found: as a claims file, and as remarks for the terminal."""

    def __init__(
        self, paper: Paper, data: Data, path: str, tables: Sequence[TracedTable], guesses: Sequence[Guess]
    ) -> None:
        self.paper, self.data, self.path, self.tables, self.guesses = paper, data, path, tables, guesses
        self._ids: set[str] = set()
        self.claims = [(self._about(fit), self._claim(table, fit)) for table in tables for fit in table.fits]
        self.comments = [
            (self._about(fit), self._claim(table, fit)) for table in tables for fit in table.doubts
        ]
        self.comments += [(self._about_guess(guess), self._prose_claim(guess)) for guess in guesses]

    def place(self, offset: int) -> Place:
        return self.paper.source.place(offset)

    def _id(self, *words: object) -> str:
        stem = vocabulary.tidy_name(" ".join(str(word) for word in words if word)).replace("_", "-")
        name = next(
            each
            for n in range(1, len(self._ids) + 2)
            if (each := stem if n == 1 else f"{stem}-{n}") not in self._ids
        )
        self._ids.add(name)
        return name

    def _claim(self, table: TracedTable, fit: Fit) -> Keys:
        candidate, series = fit.candidate, fit.series
        claim = {
            "id": self._id("table", table.place, candidate.take, candidate.base.name),
            **candidate.keys(fit.scale),
        }
        claim |= {"per": one_or_list(series.per)} if series.per else {}
        return claim | {"printed": {"in": _PAPER, "table": self._name(table), **series.printed}}

    def _prose_claim(self, guess: Guess) -> Keys:
        claim = {
            "id": self._id("text", guess.candidate.take, guess.candidate.base.name),
            **guess.candidate.keys(guess.scale),
        }
        return claim | {"printed": {"in": _PAPER, "text": guess.text}}

    def _name(self, traced: TracedTable) -> str:
        """A label or a title outlives an edit of the paper better than a table's number does."""
        table = traced.grid.table
        names = [*table.labels, " ".join(self.paper.title_of(table).split()[:8])]
        unique = (
            name
            for name in names
            if 0 < len(name) < 100 and tables_named(self.paper, self.paper.tables, name) == [table]
        )
        return next(unique, Plain(traced.place))

    def _about(self, fit: Fit) -> str:
        return f"{self.place(min(fit.series.offsets))}: {len(fit.agreeing):,} of {fit.size:,} agree."

    def _about_guess(self, guess: Guess) -> str:
        return f"{self.place(guess.number.start)}: {guess.number.text} agrees."

    def _words(self, candidate: Candidate) -> str:
        return quantity_words(Quantity.model_validate(candidate.keys("plain")), self.data.engine.plan)

    def _sections(self) -> Keys:
        """Those of the data, less the metrics and columns that no claim or comment uses."""
        data, sections = self.data, deepcopy(self.data.sections)
        claimed = [fit for table in self.tables for fit in table.fits]
        fits = claimed + [fit for table in self.tables for fit in table.doubts]
        candidates = [*(fit.candidate for fit in fits), *(guess.candidate for guess in self.guesses)]
        used = data.own_metrics | {each.base.name for each in candidates}
        sections["metrics"] = [m for m in sections["metrics"] if m["name"] in used] or [
            m for m in sections["metrics"] if m.get("compute") == {"measure": "count"}
        ][:1]
        columns = {c for fit in fits for c in fit.series.per} | {
            c for each in candidates for c in (*each.across, *dict(each.where), each.base.compute.column)
        }
        for name, parts in data.parts.items():
            entry = sections["tables"][name]
            kept = {c: how for c, how in entry.pop("columns", {}).items() if c in columns or c not in parts}
            entry |= {"columns": kept} if kept else {}
            cells = data.engine.tables[name].cells
            read = {
                c
                for fit in claimed
                if fit.series.table == name
                for leaf in fit.candidate.base.leaves
                for c in leaf.reads.numbers
            }
            entry |= (
                {"incomplete": _EMPTY_CELLS}
                if any((cells.sums[c].present < cells.n).any() for c in read)
                else {}
            )
        for metric in sections["metrics"] if len(data.parts) == 1 else ():
            metric.pop("table")
        return {
            "schema_version": sections.pop("schema_version"),
            "documents": {_PAPER: {"path": self.path}},
            **sections,
        }

    def text(self, folder: Path | None) -> str:
        sections = self._sections() if folder is None else for_folder(self._sections(), self.data, folder)
        lines = [
            "# Proposed by `fairness-card trace`. Check that each claim is the quantity that the paper means."
        ]
        lines += [dump(sections), "claims:" if self.claims else "# claims:"]
        for about, claim in self.claims:
            lines += [_comment(about), *block_lines([claim], 2)]
        if self.comments:
            lines += ["", "# These are not checked, since they may agree by chance or do not agree enough."]
            lines += ["# Where one is the quantity meant, take away the `# ` before its lines."]
        for about, claim in self.comments:
            lines += ["", _comment(about), *(f"  # {line[2:]}" for line in block_lines([claim], 2))]
        return "\n".join(lines) + "\n"

    def root_for(self, folder: Path) -> Path | None:
        files = [
            self.data.access.folder / self.path,
            *(self.data.access.folder / self.place(s).file for s in self.paper.number_starts),
        ]
        files += [
            part
            for reading in self.data.evidence.readings.values()
            if reading.files
            for part in reading.files.parts.values()
        ]
        common = Path(os.path.commonpath([folder.resolve(), *(file.resolve().parent for file in set(files))]))
        return None if common == folder.resolve() else common

    def _remark(self, offset: int, text: str) -> Remark:
        file, line, page = self.place(offset)
        return Remark(file=os.path.normpath(self.data.access.folder / file), line=line, page=page, text=text)

    def to_confirm(self) -> Iterator[Remark]:
        for guess in self.guesses:
            yield self._remark(
                guess.number.start, f"{self._quoted(guess.number)} may be the {self._words(guess.candidate)}"
            )

    def untraced_number(self, number: Number) -> Remark:
        return self._remark(number.start, f"in the abstract, {self._quoted(number)}")

    def _quoted(self, number: Number) -> str:
        before, after = around(self.paper, number, 4)
        return f"{number.text} in “{before[-60:]}{number.text}{after[:40]}”"

    def untraced_tables(self) -> Iterator[Remark]:
        for traced in self.tables:
            table = traced.grid.table
            name = f"table {traced.place}" + (
                f", “{clip(title)}”" if (title := self.paper.title_of(table)) else ""
            )
            if not traced.fits:
                numbers = sum(len(traced.grid.numbers(*cell)) for cell in traced.grid.value_cells())
                yield self._remark(table.span.start, f"{name}, with {numbers:,} numbers")
            for fit in traced.doubts:
                part = (
                    f"“{clip(fit.series.words)}” in table {traced.place}"
                    if fit.series.words
                    else f"table {traced.place}"
                )
                words = f"{part} reads like the {self._words(fit.candidate)}, and {len(fit.agreeing):,} of its {fit.size:,} agree with that"
                yield self._remark(min(fit.series.offsets), words)


def _comment(text: str) -> str:
    return "  ## " + re.sub(r"[^ -~\w]", "?", text)
