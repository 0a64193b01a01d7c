"""`trace`: from a paper and its data to a claims file, which is then checked like any other."""

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from fairness_card.audit import check_claims, load, read_evidence
from fairness_card.card.parse import parse_document
from fairness_card.card.views import DocumentEntry, Quantity
from fairness_card.documents.builder import CAPTION
from fairness_card.documents.grid import LabelledTable, grid_of
from fairness_card.documents.model import Paper, Span
from fairness_card.documents.numbers import Number
from fairness_card.documents.read import DocumentReading, read_document
from fairness_card.files import Access, check_is_file
from fairness_card.findings import CannotRunError, ProblemError
from fairness_card.findings.wording import clip, counted
from fairness_card.quantities.describe import quantity_words
from fairness_card.report import Record, Report, report_of
from fairness_card.tables.read import TableReader
from fairness_card.tracing.candidates import Candidate
from fairness_card.tracing.claims_file import PAPER, ClaimsFile
from fairness_card.tracing.data import Data
from fairness_card.tracing.prose import TracedProse, around, trace_prose
from fairness_card.tracing.search import EVALUATIONS, Search
from fairness_card.tracing.tables import TracedTable, trace_table

_TABLES = 100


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
    root: Path | None  # what `derive` will need as --root
    to_confirm: list[Remark]
    untraced: list[Remark]
    notes: list[str]


def trace(paper_file: Path, data: Data, out: Path, root: Path | None) -> Trace:
    """Nothing is saved. Raises `ProblemError` where the paper cannot be read."""
    path, reading = _read(paper_file, data.access, root)
    paper, search = reading.paper, Search(data)
    if paper is None:
        raise ProblemError(reading.problems[-1])
    tables = list(_traced_tables(paper, search))
    prose = trace_prose(paper, search, [fit for table in tables for fit in table.fits])
    file, remarks = ClaimsFile(paper, path, data, tables, prose.guesses), _Remarks(paper, data, tables, prose)
    # It is checked with the paths that the user gave, so that each finding names its file as they do.
    loaded = load(parse_document(out, file.text(None)), TableReader(data.access), numbers_only=True)
    report = report_of(check_claims(loaded, read_evidence(loaded, documents={PAPER: reading})))
    unchecked = [*remarks.to_confirm()], [*remarks.untraced()], [*remarks.notes()]
    return Trace(report, file.text(out.parent), file.root_for(out.parent), *unchecked)


def _read(paper: Path, access: Access, root: Path | None) -> tuple[str, DocumentReading]:
    """Gives its path from the data's folder. What it includes must lie in its own folder, or in the root."""
    check_is_file(paper)
    if root is not None and not root.is_dir():
        raise CannotRunError(f"the root {root} is not a folder")
    as_given = access.folder == Path() and not paper.is_symlink()
    path = (paper if as_given else Path(os.path.relpath(paper.resolve(), access.folder.resolve()))).as_posix()
    is_inside = root is not None and paper.resolve().is_relative_to(root.resolve())
    confined = replace(access, root=root if is_inside else paper.resolve().parent)
    reading = read_document(DocumentEntry(path=path), confined, ("documents", PAPER))
    for index, problem in enumerate(reading.problems):
        if problem.rule == "path-outside" and not is_inside:
            message = problem.message.replace("the folder given by --root", "the paper's folder")
            reading.problems[index] = replace(
                problem, message=message, hint="allow a wider folder with --root DIR"
            )
    return path, reading


def _numbers_in(grid: LabelledTable) -> int:
    """Those beside its labels, even in cells that start with words."""
    return sum(
        len(grid.numbers(row, column)) for row in grid.body for column in range(grid.width > 1, grid.width)
    )


def _traced_tables(paper: Paper, search: Search) -> Iterator[TracedTable]:
    """Each table may use a part of the evaluations that are left, so that none starves the others."""
    grids = [(place, grid_of(paper, table)) for place, table in paper.numbered(paper.tables)]
    grids = [
        (place, grid) for place, grid in grids if grid.value_cells() or _numbers_in(grid) > len(grid.body)
    ]
    for index, (place, grid) in enumerate(grids[:_TABLES]):
        spare = search.left * (1 - max(0.85 / len(grids[index:_TABLES]), 0.3))
        search.left -= spare
        yield trace_table(grid, place, search)
        search.left = max(search.left, 0) + spare
    yield from (TracedTable(grid, place, is_cut_short=True) for place, grid in grids[_TABLES:])


@dataclass
class _Remarks:
    """Words what was not checked."""

    paper: Paper
    data: Data
    tables: Sequence[TracedTable]
    prose: TracedProse

    def _remark(self, offset: int, text: str) -> Remark:
        file, line, page = self.paper.source.place(offset)
        return Remark(file=os.path.normpath(self.data.access.folder / file), line=line, page=page, text=text)

    def _words(self, candidate: Candidate) -> str:
        return quantity_words(Quantity.model_validate(candidate.keys("plain")), self.data.engine.plan)

    def _quoted(self, number: Number) -> str:
        before, after = around(self.paper, number, 4)
        return f"{number.text} in “{before[-60:]}{number.text}{after[:40]}”"

    def to_confirm(self) -> Iterator[Remark]:
        for number, candidate, *_ in self.prose.guesses:
            yield self._remark(number.start, f"{self._quoted(number)} may be the {self._words(candidate)}")

    def untraced(self) -> Iterator[Remark]:
        for traced in self.tables:
            table, name = traced.grid.table, f"table {traced.place}" if traced.place else "a table"
            if not traced.fits:
                title = f"“{clip(self.paper.title_of(table))}”" if self.paper.title_of(table) else ""
                titled = title if self.paper.is_pdf else ", ".join(filter(None, [name, title]))
                yield self._remark(
                    table.span.start, f"{titled}, with {counted(_numbers_in(traced.grid), 'number')}"
                )
            for fit in traced.doubts:
                part = f"“{clip(fit.series.words)}” in {name}" if fit.series.words else name
                agreeing = f"{len(fit.agreeing):,} of {counted(fit.size, 'cell')}"
                words = f"{part} reads like the {self._words(fit.candidate)}, which gives {agreeing}"
                yield self._remark(min(fit.series.offsets), words)
        for caption in self._unread_captions() if self.paper.is_pdf else ():
            cure = "type it into a Markdown file and trace that, or trace the paper's source"
            words = f"“{self.paper.words(caption)}…” could not be read from the PDF; {cure}"
            yield self._remark(caption.start, words)
        for number in self.prose.untraced:
            yield self._remark(number.start, f"in the abstract, {self._quoted(number)}")

    def _unread_captions(self) -> Iterator[Span]:
        """The start of each caption whose table was not read."""
        paper = self.paper
        read = {found[0] for t in paper.tables if (found := CAPTION.match(paper.text, t.captions[0].start))}
        for line in re.finditer("[^\n]+", paper.text):
            if (found := CAPTION.match(line[0])) and found[0] not in read:
                yield Span(line.start(), min(line.end(), line.start() + 40))

    def notes(self) -> Iterator[str]:
        for fit, note in (pair for table in self.tables for pair in table.notes):
            yield f"{self.paper.source.place(min(fit.series.offsets))}: {note}"
        yield from self.data.notes
        if self.paper.is_pdf:
            yield "a PDF's tables are rebuilt from its text, so check each error against the printed page"
        if not self.prose.has_abstract:
            yield "no section is headed Abstract or Summary, so untraced numbers in prose are not listed"
        if self.prose.is_cut_short or any(table.is_cut_short for table in self.tables):
            limits = f"{EVALUATIONS:,} evaluations or {_TABLES} tables"
            yield f"the search stopped at its limit of {limits}; --card narrows it"
