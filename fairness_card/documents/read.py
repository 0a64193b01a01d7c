"""Finds a document's file, and reads it in the format that its name or its first bytes show."""

import os
import posixpath
import re
from dataclasses import dataclass, field, replace
from importlib import import_module
from pathlib import Path
from urllib.parse import urlsplit

from fairness_card.card.views import DocumentEntry
from fairness_card.documents import limits, table_file
from fairness_card.documents.builder import Builder
from fairness_card.documents.model import Paper, Place, Text
from fairness_card.documents.plain import read_plain
from fairness_card.files import Access, encoding_of, hash_files, locate
from fairness_card.findings import Pointer, Problem, ProblemError
from fairness_card.findings.wording import clip
from fairness_card.tables.limits import MB
from fairness_card.tables.locate import TableFiles, wrong_hash

_FORMATS = {
    suffix: name
    for name, suffixes in {
        "latex": ".tex .ltx .latex",
        "markdown": ".md .markdown .rmd .qmd .mdx",
        "html": ".html .htm .xhtml",
        "notebook": ".ipynb",
        "delimited": ".csv .tsv .tab .psv",
        "json": ".json .jsonl .ndjson",
        "workbook": ".xlsx .xlsm",
    }.items()
    for suffix in suffixes.split()
}
_BY_FIRST_BYTES = {b"%PDF-": "pdf", b"PAR1": "parquet"}
_WITH_PICTURES = ("html", "notebook", "pdf")
_OF_TEX_ITSELF = re.compile(
    r"(?:glyphtounicode|epsf)(?:\.tex)?|.*\.(?:bbl|sty|cfg|def)"
)  # they print no results
_FORMATS_HINT = "name its LaTeX, Markdown, HTML, notebook, plain text or PDF, or a CSV or xlsx file"


@dataclass
class DocumentReading:
    paper: Paper | None = None  # None where it could not be read
    sha256: str | None = None
    problems: list[Problem] = field(default_factory=list)


def read_document(entry: DocumentEntry, access: Access, at: Pointer) -> DocumentReading:
    """Bad input never raises: it comes back as problems."""
    reading, name = DocumentReading(), (entry.path or entry.url or "").replace("\\", "/")
    try:
        path = _find(entry, access, at)
        reading.paper = _Reader(access, at, name, reading.problems).read(path)
        reading.sha256 = hash_files([path])
        if entry.sha256 and entry.sha256.lower() != reading.sha256:
            files = TableFiles(name, {"": path})
            reading.problems.append(wrong_hash(files, entry.sha256.lower(), (*at, "sha256"), "document"))
    except ProblemError as error:
        problem = error.problem
        if problem.line:
            problem = at_place(problem, Place(problem.file or name, problem.line), access)
        reading.problems.append(replace(problem, at=problem.at or at))
    except OSError as error:
        message = f"{clip(name)} cannot be read: {str(error.strerror).lower()}"
        reading.problems.append(Problem("file-unreadable", at, message, "check the file and its permissions"))
    return reading


def at_place(problem: Problem, place: Place, access: Access) -> Problem:
    """The problem, shown in a document and not in the card."""
    is_fetched = re.match("https?://", place.file, re.IGNORECASE)
    file = place.file if is_fetched else os.path.normpath(access.folder / place.file)
    return replace(problem, file=file, line=place.line or 1, page=place.page)


def _find(entry: DocumentEntry, access: Access, at: Pointer) -> Path:
    if entry.path is not None and (not entry.url or os.path.lexists(access.folder / entry.path)):
        return locate(entry.path, access, (*at, "path"))
    if entry.url and access.fetch:
        from fairness_card.tables.download import fetch

        return fetch(entry.url, entry.sha256, at, access.progress)
    hint = "add --fetch to download it from its url" if entry.url else "add its path"
    raise ProblemError(Problem("file-missing", at, "the document's file is not here", hint))


class _Reader:
    def __init__(self, access: Access, at: Pointer, name: str, problems: list[Problem]) -> None:
        self.access, self.at, self.name, self.problems = access, at, name, problems
        self._bytes_left, self._includes_left = limits.SOURCE_BYTES, limits.INCLUDES

    def read(self, path: Path) -> Paper:
        """Each format's library is imported only for a document in that format."""
        form, out = self._format(path), Builder()
        self._bytes_left = limits.FILE_BYTES if form in _WITH_PICTURES else limits.SOURCE_BYTES
        self._count(path)
        if form in ("markdown", "html", "notebook"):
            reader = getattr(import_module(f"fairness_card.documents.{form}"), f"read_{form}")
            reader(self._text(path, self.name), out)
        elif form == "latex":
            from fairness_card.documents.latex import read_latex

            read_latex(self._text(path, self.name), self._include, out)
        elif form == "pdf":
            from fairness_card.documents.pdf import read_pdf

            read_pdf(path, self.name, out)
        elif form == "json":
            table_file.read_json(path, self._text(path, self.name), out)
        elif form in ("workbook", "parquet"):
            (table_file.read_workbook if form == "workbook" else table_file.read_records)(
                path, self.name, out
            )
        else:
            (table_file.read_delimited if form == "delimited" else read_plain)(
                self._text(path, self.name), out
            )
        return out.paper(is_pdf=form == "pdf")

    def _format(self, path: Path) -> str:
        with path.open("rb") as file:
            start = file.read(64)
        if start.startswith(b"version https://git-lfs"):
            raise limits.unreadable("the file is a Git LFS pointer", "run git lfs pull in its repository")
        name = urlsplit(self.name).path if re.match(r"https?://[^][]*$", self.name) else self.name
        by_bytes = next((form for magic, form in _BY_FIRST_BYTES.items() if start.startswith(magic)), None)
        form = by_bytes or _FORMATS.get(posixpath.splitext(name)[1].lower())
        if form is None and name.lower().endswith(".pdf"):
            raise limits.unreadable(
                f"{clip(self.name)} is no PDF", "download the file, not the page that shows it"
            )
        return form or ("html" if re.match(rb"\s*<(?:!doctype )?html", start, re.IGNORECASE) else "plain")

    def _count(self, path: Path) -> None:
        allowed, self._bytes_left = self._bytes_left, self._bytes_left - path.stat().st_size
        if self._bytes_left < 0:
            limit = max(allowed, limits.SOURCE_BYTES) // MB
            raise limits.too_large(f"is larger than {limit} MB, the limit for its format")

    def _text(self, path: Path, name: str) -> Text:
        data = path.read_bytes()
        try:
            text = data.decode(encoding_of(data))
        except UnicodeError as error:
            raise limits.unreadable(f"{clip(name)} is not text", _FORMATS_HINT) from error
        if "\0" in text:
            raise limits.unreadable(f"{clip(name)} is not text", _FORMATS_HINT)
        if max(text.count("\n"), text.count("\r")) > limits.LINES:
            raise limits.too_large(f"has more than {limits.LINES:,} lines")
        return Text.of_file(text, name)

    def _include(self, written: str, place: Place, open_files: list[str]) -> Text | None:
        """Looks from the main file's folder, as TeX does. Where a file fails, the rest is still read."""
        self._includes_left -= 1
        if self._includes_left < 0:
            raise limits.too_large(f"includes more than {limits.INCLUDES:,} files")
        names = [
            posixpath.normpath(posixpath.join(posixpath.dirname(beside), written + suffix))
            for beside in (self.name, place.file)
            for suffix in ([""] if written.endswith(".tex") else [".tex", ""])
        ]
        name = next((name for name in names if os.path.isfile(self.access.folder / name)), names[0])  # noqa: PTH113
        try:
            if name in map(posixpath.normpath, open_files):
                raise limits.unreadable(f"{clip(name)} includes itself", "remove this \\input")
            path = locate(name, self.access, self.at)
        except ProblemError as error:
            problem = replace(error.problem, at=self.at)
            if problem.rule == "file-missing" and not problem.hint.endswith("?"):
                problem = replace(
                    problem, hint="add the file; the numbers in it cannot be checked without it"
                )
            if not _OF_TEX_ITSELF.fullmatch(written):
                self.problems.append(at_place(problem, place, self.access))
            return None
        self._count(path)
        return self._text(path, name)
