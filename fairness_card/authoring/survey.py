"""Guesses what each column is in a table that no card describes yet."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice
from pathlib import Path
from typing import Any

from fairness_card.authoring import vocabulary
from fairness_card.authoring.outline import GivenTable
from fairness_card.authoring.own_table import header_named
from fairness_card.card.format import LATEST
from fairness_card.card.views import TableEntry
from fairness_card.files import Access
from fairness_card.findings import CannotRunError, Problem, ProblemError
from fairness_card.tables.cells import Cells, Sums
from fairness_card.tables.headers import Needs
from fairness_card.tables.locate import find_files
from fairness_card.tables.notation import is_missing
from fairness_card.tables.read import Reading, TableReader, TextTable

_ROWS_GLANCED_AT = 2000
_LONGEST_LABEL = 60  # on average; longer cells are prompts or outputs
_MOST_LABELS = 500
_NUMBER_LIKE = re.compile(r"[-+−]?[0-9.,][0-9., ]*(e[-+]?[0-9]+)?%?|true|false|yes|no", re.IGNORECASE)
_NO_HEADER = re.compile(r"(?i)unnamed\b|_[0-9]+$")  # as pandas and we name a column of row numbers
_TIMESTAMP = re.compile(
    r"[0-9]{1,4}[-/.][0-9]{1,2}[-/.][0-9]{1,4}[ T_,]+[0-9]{1,2}[:-][0-9]{2}.{0,22}"
    r"|[0-9]{8}[T_-][0-9]{4,6}.{0,12}"
)
_FILE_NAME = re.compile(
    r".+\.(png|jpe?g|webp|gif|bmp|tiff?|wav|mp3|flac|ogg|mp4|webm|mov|txt|json)", re.IGNORECASE
)
_TIME_WORDS = {"timestamp", "datetime", "date", "time", "created"}
_ID_WORDS = {"id", "uid", "uuid", "file", "filename", "path", "url", "hash", "sha256"}
_OUTPUT_WORDS = {"output", "text", "completion", "response", "answer", "generation", "reply"}
_METRIC_HEADERS = ("metric", "metric_name", "measure", "variable", "signal", "scorer")
_WITHOUT_TOTALS = (
    "start from a copy without this row; a card can then name the original, and drop the row with a `filter` "
    "step. If it is a group, give it another name"
)
_PERCENT: dict[str, Any] = {"scale": "percent"}
_RATE_WORDS = {"rate", "share", "proportion", "fraction"}
_NO_TOTAL_WORDS = _RATE_WORDS | {"mean", "avg", "average", "median", "score", "rank", "pct", "percent"}
_NO_TOTAL_WORDS |= {"percentage", "len", "length", "words", "tokens"}


@dataclass
class Survey:
    """What each column of a table seems to be, by its header."""

    given: dict[str, str] = field(default_factory=dict)  # the roles that the author named
    roles: dict[str, str | None] = field(default_factory=dict)  # the columns of labels
    rows: list[dict[str, str]] = field(default_factory=list)  # their distinct combinations
    sizes: list[int] = field(default_factory=list)  # the outputs of each
    numbers: list[str] = field(default_factory=list)
    rates: dict[str, dict[str, Any]] = field(default_factory=dict)  # the numbers that are rates, read how
    counts: list[str] = field(default_factory=list)  # the numbers that count one group each
    n: str | None = None
    text: str | None = None
    prompt: str | None = None  # its texts are in `rows`
    is_cells: bool = False
    left_out: list[str] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)  # why some of those could not be read
    glanced: dict[str, list[str]] = field(default_factory=dict)  # the filled cells of its first rows

    def labels(self, header: str) -> list[str]:
        return [label for label in dict.fromkeys(row[header] for row in self.rows) if label]

    def combinations(self, headers: Iterable[str]) -> list[tuple[str, ...]]:
        chosen = list(headers)
        return list(dict.fromkeys(tuple(row[header] for header in chosen) for row in self.rows))

    def sizes_by(self, headers: Sequence[str]) -> list[int]:
        """The outputs of each combination of labels that some row has."""
        sizes: Counter[tuple[str, ...]] = Counter()
        for row, size in zip(self.rows, self.sizes, strict=True):
            sizes[tuple(row[header] for header in headers)] += size
        return list(sizes.values())


class _Reader:
    def __init__(self, path: Path, sheet: str | None) -> None:
        if not path.exists():
            raise CannotRunError(f"there is no file {path}")
        # The user named this file, so a link to it may lead anywhere.
        self.access = Access(path.parent, root=Path(path.resolve().anchor))
        self.entry = {"path": path.name, "sheet": sheet, "version": LATEST.version}

    def read(self, needs: Needs, **entry: Any) -> Reading:
        return TableReader(self.access).read(
            ("tables", "table"), TableEntry.model_validate(self.entry | entry), needs
        )

    def cells(self, needs: Needs, **entry: Any) -> Cells:
        reading = self.read(needs, **entry)
        if reading.cells is None or reading.unreadable:
            problem = next(problem for problem in reading.problems if problem.is_error)
            hint = _WITHOUT_TOTALS if problem.rule == "table-total-row" else problem.hint
            raise ProblemError(replace(problem, hint=hint.replace("add sheet", "add --sheet")))
        return reading.cells

    def glance(self) -> dict[str, list[str]]:
        """The filled cells of the first rows."""
        self.cells(Needs())  # any error of the file as a whole is worded by the reader
        entry = TableEntry.model_validate(self.entry)
        table = TextTable(find_files(entry, self.access, ()), (), entry=entry)
        headers = {header: header for header in table.headers if header}
        rows = [row for _, row in islice(table.rows(headers), _ROWS_GLANCED_AT)]
        return {header: [row[header].strip() for row in rows if row[header]] for header in headers}


def survey_table(table: GivenTable, *, for_a_card: bool = True) -> Survey:
    """Guesses what each column of a table is. Raises `ProblemError` for a table that cannot be read.

    Unless it is `for_a_card`, it need compare no groups, and its spreads and p-values are numbers too.
    """
    reader, survey = _Reader(table.path, table.sheet), Survey()
    columns = survey.glanced = reader.glance()
    for role, header in table.roles.items():
        survey.given[header_named(header, columns, str(table.path))] = role
    ids = _sort_columns(survey, columns)
    if survey.text and survey.n not in ("n", *survey.given):
        survey.numbers, survey.n = [*survey.numbers, *filter(None, [survey.n])], None
    if survey.n is None and not survey.text and (attribute := vocabulary.attribute_of(survey.numbers)):
        counts = [header for header in survey.numbers if vocabulary.is_value_of(attribute, header)]
        if reader.read(Needs(rates=frozenset(counts))).unreadable:  # else they are flags on single outputs
            survey.counts, survey.numbers = survey.numbers, []
    survey.is_cells = bool(survey.n or survey.counts)
    if survey.is_cells:
        survey.roles |= dict.fromkeys(ids, "id")
    else:
        survey.left_out += ids
    if not for_a_card:
        spreads = (h for h in survey.left_out if vocabulary.role_of(h, is_numeric=True) in ("n", "spread"))
        survey.numbers += [] if survey.counts else [*spreads]
        _read_numbers(survey, reader, percentages=False)  # `trace` tries both scales itself
        return survey
    _refuse_stacked_metrics(survey, table.path)
    _read_labels(survey, reader)
    _read_numbers(survey, reader, percentages=True)
    # To call an invalid rate a score would hide the error from the validator.
    named = [h for h in survey.numbers if survey.n and _RATE_WORDS.intersection(vocabulary.words(h))]
    survey.rates |= {
        header: _PERCENT if _says_percent(survey, header) else {}
        for header in named
        if header not in survey.rates
    }
    if not (survey.roles or survey.counts):
        message = "the table has no column of labels, so it compares no groups"
        raise ProblemError(
            Problem("slice-column-missing", (), message, "add a column that names each row's group")
        )
    return survey


def _refuse_stacked_metrics(survey: Survey, path: Path) -> None:
    """Taken for a factor, a column of metric names would have claims average over unlike things."""
    naming = [h for h in survey.roles if vocabulary.tidy_name(h) in _METRIC_HEADERS and h not in survey.given]
    if naming and len(survey.numbers) == 1:
        raise CannotRunError(
            f"{path} stacks its metrics in {survey.numbers[0]}, named by {naming[0]}; "
            "pivot it so that each metric has a column of its own"
        )


def _sort_columns(survey: Survey, columns: dict[str, list[str]]) -> list[str]:
    """Gives each column its place in the survey, but for the ids, which it returns."""
    ids = []
    for header, cells in columns.items():
        if header not in survey.given and _is_time(header, cells):
            survey.left_out.append(header)
        elif (header not in survey.given and _names_outputs(header, cells)) or _sort_column(
            survey, header, cells
        ):
            ids.append(header)
    return ids


def _sort_column(survey: Survey, header: str, cells: list[str]) -> bool:
    """Says whether it is an id, which gets no place here."""
    filled = [cell for cell in cells if not is_missing(cell)]
    is_numeric = 2 * sum(_NUMBER_LIKE.fullmatch(cell) is not None for cell in filled) > len(filled)
    role, words = vocabulary.role_of(header, is_numeric=is_numeric), set(vocabulary.words(header))
    is_output = bool(words & _OUTPUT_WORDS) and "prompt" not in words and any(" " in cell for cell in filled)
    role = survey.given.get(header, None if role in survey.given.values() else role)
    if header in survey.given and role != "n":
        survey.roles[header] = role
    elif is_output and not is_numeric and role in (None, "id") and survey.text is None:
        survey.text = header
    elif words in ({"prompt"}, {"prompt", "text"}) and _are_one_line_texts(cells):
        survey.prompt = header
    elif not filled or sum(map(len, filled)) > _LONGEST_LABEL * len(filled) or words == {"prompt"}:
        survey.left_out.append(header)
    elif role == "id" or (role is None and not is_numeric and len(set(filled)) > _MOST_LABELS):
        return True
    elif role == "n" and survey.n is None:
        survey.n = header
    elif role in ("n", "spread") or (is_numeric and _NO_HEADER.match(header)):
        survey.left_out.append(header)
    elif is_numeric and role is None:
        survey.numbers.append(header)
    else:
        survey.roles[header] = role
    return False


def _is_time(header: str, cells: list[str]) -> bool:
    """Whether a column says when each output was made, as against how long that took."""
    is_named = not _TIME_WORDS.isdisjoint(vocabulary.words(header)) and all(
        re.match(r"[0-9]{1,4}[-/:][0-9]|1[0-9]{9}", cell) for cell in cells
    )
    return bool(cells) and (is_named or all(map(_TIMESTAMP.fullmatch, cells)))


def _names_outputs(header: str, cells: list[str]) -> bool:
    """Whether a column holds files' names, or ids of which none stands twice."""
    words, has_role = (
        {*vocabulary.words(header)},
        vocabulary.role_of(header, is_numeric=False) not in (None, "id"),
    )
    is_id = bool(words & _ID_WORDS) and not (has_role or "prompt" in words) and len(set(cells)) == len(cells)
    return bool(cells) and (is_id or all(map(_FILE_NAME.fullmatch, cells)))


def _are_one_line_texts(cells: list[str]) -> bool:
    """The reader tidies the white space of labels, which would change any other prompt."""
    return bool(cells) and all(" " in cell and cell == " ".join(cell.split()) for cell in cells)


def _shape(survey: Survey, columns: dict[str, Any]) -> dict[str, Any]:
    if survey.counts:
        return {"rows": "cells", "counts": {"into": "\0", "from": survey.counts}}
    return {"rows": "cells", "columns": {"n": survey.n, **columns}} if survey.n else {"columns": columns}


def _read_labels(survey: Survey, reader: _Reader) -> None:
    headers = [*survey.roles, *filter(None, [survey.prompt])]
    cells = reader.cells(Needs(labels=frozenset(headers)), **_shape(survey, {}))
    order = cells.first_row.argsort(kind="stable")
    columns = {header: cells.labels[header] for header in headers}
    survey.rows = [{h: c.names[c.codes[cell]] for h, c in columns.items()} for cell in order.tolist()]
    survey.sizes = cells.n[order].tolist()


def _says_percent(survey: Survey, header: str) -> bool:
    """A header such as `pct_refused` often stands over fractions, so words count only with a value over 1."""
    cells = survey.glanced[header]
    is_named = not {"pct", "percent", "percentage"}.isdisjoint(vocabulary.words(header))
    has_large = any(re.match(r"[1-9][0-9]|[2-9]|1[.,]0*[1-9]", cell) for cell in cells)
    return ("%" in header or (is_named and has_large)) and not any("%" in cell for cell in cells)


def _as_percentages(survey: Survey, sums: Mapping[str, Sums]) -> list[dict[str, dict[str, Any]]]:
    """The ways to read the columns whose headers say percent: as exact, and as rounded."""
    written = {h: sums[h].written_decimals for h in survey.numbers if _says_percent(survey, h)}
    rounded = {
        h: _PERCENT | {"decimals": int(each.max()) + 2} for h, each in written.items() if each is not None
    }
    return [dict.fromkeys(written, _PERCENT), rounded]


def _read_numbers(survey: Survey, reader: _Reader, *, percentages: bool) -> None:
    """A column is a rate if the validator would take it for one: as it is, as rounded, or as a count."""
    reading = reader.read(Needs(numbers=frozenset(survey.numbers)), **_shape(survey, {}))
    sums = reading.cells.sums if reading.cells is not None else {}
    survey.errors = [f"on line {p.line}, {p.message}" for p in reading.problems if p.is_error and p.line]
    survey.left_out += [header for header in survey.numbers if header not in sums]
    survey.numbers = [header for header in survey.numbers if header in sums]
    ways: list[dict[str, dict[str, Any]]] = [{header: {} for header in survey.numbers}]
    if percentages and survey.n:
        ways = [*_as_percentages(survey, sums), *ways]
    if survey.n:
        written = {header: sums[header].written_decimals for header in survey.numbers}
        decimals = {
            header: int(positions.max()) for header, positions in written.items() if positions is not None
        }
        ways.append(
            {header: {"decimals": positions} for header, positions in decimals.items() if positions >= 2}
        )
        ways.append(
            {
                h: {"total": True}
                for h in survey.numbers
                if _NO_TOTAL_WORDS.isdisjoint(vocabulary.words(h.replace("%", " pct")))
            }
        )
    for way in ways:
        if columns := {header: how for header, how in way.items() if header not in survey.rates}:
            reading = reader.read(Needs(rates=frozenset(columns)), **_shape(survey, columns))
            sound = reading.cells.sums if reading.cells is not None else {}
            survey.rates |= {header: how for header, how in columns.items() if header in sound}
