"""From a claim's `printed` to the numbers that it names in a document."""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from fairness_card.card.labels import Spellings, fold
from fairness_card.card.scalars import Plain
from fairness_card.card.stated import BOUND_SIGNS, Notation
from fairness_card.card.views import Printed
from fairness_card.documents import limits
from fairness_card.documents.grid import Grid, Labels, grid_of
from fairness_card.documents.markup import bare
from fairness_card.documents.model import Paper, Place, PrintedTable, Span
from fairness_card.documents.phrases import find_phrase, has_words, holes_in
from fairness_card.findings import Problem, ProblemError
from fairness_card.findings.wording import clip, counted, listing, suggest

Group = tuple[str, ...]
Chosen = dict[int, dict[str, str]]  # by row or column, its label for each `per` column

_MARKS_AFTER = re.compile(r"[ %^)]{0,4}(?:[*†‡]+|n\.?s\b\.?)")
_AS_PRINTED = Notation(as_printed=True)


class Found(NamedTuple):
    group: Group
    text: str  # as printed
    offset: int  # in the document's text; for stars, that of their cell
    is_stars: bool = False


@dataclass
class Located:
    found: list[Found] = field(default_factory=list)
    # Each pointer is within `printed`. With a place, the problem is shown in the document.
    problems: list[tuple[Problem, Place | None]] = field(default_factory=list)
    grid: Grid | None = None
    label_columns: set[int] = field(default_factory=set)  # of the grid, those that hold the rows' labels


def locate(paper: Paper, printed: Printed, per: Sequence[str], groups: Sequence[Group] | None) -> Located:
    """Where the `groups` are not known, since their table was not read, only the place is looked for."""
    located = Located()
    try:
        scope = _scope(paper, printed.under)
        if printed.text is not None:
            located.found = list(_in_text(paper, printed, scope, per, groups or ()))
        else:
            located.grid = grid_of(paper, _table(paper, printed, scope))
            if groups is not None or not per:
                _read_grid(located, located.grid, printed, per, groups or [()])
    except ProblemError as error:
        located.problems.append((error.problem, None))
    for found in located.found:
        if not (_AS_PRINTED.number(found.text) or _AS_PRINTED.bounds(found.text)):
            message, hint = f"{clip(found.text)} cannot be read as a number", "state it with `value`"
            located.problems.append(
                (Problem("printed-not-found", (), message, hint), paper.source.place(found.offset))
            )
    return located


def _absent(key: str, message: str, hint: str) -> ProblemError:
    return ProblemError(Problem("printed-not-found", (key,), message, hint))


def _ambiguous(key: str, message: str, hint: str) -> ProblemError:
    return ProblemError(Problem("printed-ambiguous", (key,), message, hint))


def _scope(paper: Paper, under: str | None) -> list[Span]:
    if under is None:
        return [Span(0, len(paper.text))]
    titles = {span: paper.words(heading.span) for heading, span in paper.sections()}
    scope: list[Span] = []
    for span in sorted(span for span, title in titles.items() if has_words(title, under)):
        scope += [] if scope and span.start < scope[-1].end else [span]
    if not scope:
        hint = suggest(under, dict.fromkeys(filter(None, titles.values())), "headings")
        raise _absent("under", f"no heading has the words “{clip(under)}”", hint)
    return scope


def _in_text(
    paper: Paper, printed: Printed, scope: list[Span], per: Sequence[str], groups: Sequence[Group]
) -> Iterator[Found]:
    text, number = printed.text or "", printed.number
    holes = holes_in(text)
    if not holes:
        raise _absent("text", "the text has no {}", "write {} in place of the number")
    if number is None and holes > 1:
        hint = "add `number`, with a label or null for each" if per else "add `number`, to say which is meant"
        raise _ambiguous("text", f"the text has {holes} numbers", hint)
    if isinstance(number, tuple):
        if (
            len(number) != holes
            or any(len(labels) != len(per) for labels in number if labels)
            or not any(number)
        ):
            hint = f"give a {' and '.join(per)}, or null, for each {{}}" if per else "give one whole number"
            raise _ambiguous(
                "number", f"the text has {counted(holes, 'number')}, and this list does not fit them", hint
            )
        spellings = [_Labels([group[i] for group in groups], printed) for i in range(len(per))]
        meant = [
            (tuple(known.find(label) or label for known, label in zip(spellings, labels, strict=True)), index)
            for index, labels in enumerate(number)
            if labels
        ]
    elif (number or 1) > holes:
        raise _absent("number", f"the text has only {counted(holes, 'number')}", "count its {} from 1")
    else:
        meant = [(group, (number or 1) - 1) for group in (groups if per else [()])]
    matches = find_phrase(paper, text, scope)
    if not matches:
        where = f" under “{clip(printed.under)}”" if printed.under else ""
        raise _absent(
            "text",
            f"“{clip(text)}” does not stand in {printed.document}{where}",
            _nearest(paper, text, scope),
        )
    if len(matches) * len(meant) > limits.PLACES:
        raise _ambiguous("text", f"the text gives more than {limits.PLACES:,} numbers", "add words to it")
    for match in matches:
        for group, number_found in ((group, match.numbers[index]) for group, index in meant):
            found = Found(group, number_found.text, number_found.start, bool(printed.stars))
            marks = _MARKS_AFTER.match(paper.text, number_found.end)
            starred = (
                _stars(f"0{marks[0] if marks else ''}", printed.stars, found) if printed.stars else found
            )
            yield from [starred] if starred else []


def _nearest(paper: Paper, text: str, scope: list[Span]) -> str:
    """Shows what follows the longest start of the text that the document has."""
    words = re.findall(r"\{ *\}|[^\s{…]+|…", text)[:12]
    for count in range(len(words) - 1, 1, -1):
        start = " ".join(words[:count])
        if re.search(r"\w{3}", start) and (matches := find_phrase(paper, start, scope)):
            shown = paper.words(Span(matches[0].start, min(matches[0].end + 40, len(paper.text))))
            return f"the nearest is “{shown[-120:]}”, at {paper.source.place(matches[0].start)}"
    return "copy the words from the document, with {} for each number and … for up to six other words"


def _table(paper: Paper, printed: Printed, scope: list[Span]) -> PrintedTable:
    """A label goes before a caption, and a caption before a heading."""
    if paper.is_pdf:
        raise _absent("table", "a PDF has no tables, only text", "use `text`, or name the paper's source")
    tables = [t for t in paper.tables if any(span.start <= t.span.start < span.end for span in scope)]
    name, where = (
        printed.table,
        printed.document + (f" under “{clip(printed.under)}”" if printed.under else ""),
    )
    if isinstance(name, Plain) and name.isdigit():
        if not 0 < int(name[:9]) <= len(tables):
            raise _absent("table", f"{where} has {counted(len(tables), 'table')}", "count its tables from 1")
        return tables[int(name) - 1]
    found = tables_named(paper, tables, name)
    if not found:
        names = dict.fromkeys(filter(None, (next(iter(t.labels), paper.title_of(t)) for t in tables)))
        raise _absent("table", f"{where} has no table “{clip(name)}”", suggest(name, names, "tables"))
    if found[1:]:
        places = listing(f"{tables.index(t) + 1} ({paper.source.place(t.span.start)})" for t in found[:9])
        raise _ambiguous(
            "table", f"“{clip(name)}” fits the tables {places}", "give more words, or its number"
        )
    return found[0]


def tables_named(paper: Paper, tables: list[PrintedTable], name: str) -> list[PrintedTable]:
    """The last resort is the paragraph above a table, which in Markdown often serves as its caption."""

    def title_row(table: PrintedTable) -> str:
        filled = {span for span in table.rows[0] if span.start < span.end}
        return paper.words(filled.pop()) if len(filled) == 1 else ""

    def above(table: PrintedTable) -> str:
        return paper.words(paper.paragraph_at(max(table.span.start - 1, 0)))[-1000:]

    outer = [span for heading, span in paper.sections() if has_words(paper.words(heading.span), name)]
    return (
        [t for t in tables if name in t.labels]
        or [t for t in tables if any(has_words(paper.words(caption), name) for caption in t.captions)]
        or [t for t in tables if has_words(paper.heading_above(t.span.start), name)]
        or [t for t in tables if has_words(above(t), name) or has_words(title_row(t), name)]
        or [t for t in tables if any(span.start <= t.span.start < span.end for span in outer[:100])]
    )


class _Labels:
    """Finds the label of one `per` column that a cell spells: by the claim's `labels`, or else by itself."""

    def __init__(self, labels: Collection[str], printed: Printed) -> None:
        self.known = dict.fromkeys(labels)
        self._spellings, self._printed = Spellings(self.known), printed
        self._mapped = {bare(text): own for text, own in printed.labels.items()}
        counts = Counter(map(bare, self.known))
        self._bare = {bare(label): label for label in self.known if counts[bare(label)] == 1}

    def _meant(self, text: str) -> tuple[str, ...]:
        return self._printed.labels.get(text) or self._mapped.get(bare(text), (text,))

    def find(self, text: str) -> str | None:
        found = (self._spellings.find(each) or self._bare.get(bare(each)) for each in self._meant(text))
        return next(filter(None, found), None) if text else None

    def is_joint(self, text: str) -> bool:
        """Whether `labels` makes it a label of several columns."""
        return len(self._meant(text)) > 1

    def find_all(self, texts: Collection[str]) -> dict[str, str]:
        """Where `GPT-4` and `GPT-4†` both stand, only the first is the label `GPT-4`."""
        found = {text: label for text in texts if (label := self.find(text))}
        exact = {text for text in found if text in self._printed.labels or self._spellings.find(text)}
        taken = {found[text] for text in exact if self._spellings.find(text) == found[text]}
        return {text: label for text, label in found.items() if text in exact or label not in taken}


@dataclass
class _Axis:
    """The rows or the columns of a table."""

    key: str  # `row` or `column`
    labels: Labels
    positions: list[int]
    is_of_values: list[bool]  # for each level; a number there is a label only if no better level has it
    used: set[int] = field(default_factory=set)  # the levels that hold what was looked for

    def choose(self, fixed: Sequence[str], per: Mapping[str, _Labels]) -> Chosen:
        positions = self.positions
        for index, label in enumerate(fixed):
            positions = self._having(label, positions, times=fixed[: index + 1].count(label))
        chosen: Chosen = {position: {} for position in positions}
        for column, known in per.items():
            level, found = self._level_of(column, known, list(chosen))
            chosen = {
                position: labels | {column: found[self.labels[position][level]]}
                for position, labels in chosen.items()
                if self.labels[position][level] in found
            }
        return chosen

    def _having(self, label: str, positions: list[int], times: int) -> list[int]:
        """Those with a cell that is this label. Among columns of values, only the first that has it counts."""
        for plainly in (fold, bare):
            wanted = plainly(label)
            levels = {p: [i for i, t in enumerate(self.labels[p]) if plainly(t) == wanted] for p in positions}
            first = min((i for found in levels.values() for i in found), default=None)
            levels = {
                p: [i for i in found if i == first or not self.is_of_values[i]] for p, found in levels.items()
            }
            if having := [p for p in positions if len(levels[p]) >= times]:
                self.used.update(
                    levels[p][times - 1] for p in having if self.is_of_values[levels[p][times - 1]]
                )
                return having
        shown = (t for p in positions for i, t in enumerate(self.labels[p]) if t and not self.is_of_values[i])
        noun = "labels" if self.key == "row" else "headers"
        raise _absent(
            self.key,
            f"the table has no {self.key} “{clip(label)}”",
            suggest(label, dict.fromkeys(shown), noun),
        )

    def _level_of(self, column: str, known: _Labels, positions: list[int]) -> tuple[int, dict[str, str]]:
        """The level that spells the most labels of a column, and the outermost of several."""
        levels = {}
        for level in range(len(self.is_of_values)):
            found = known.find_all({self.labels[position][level] for position in positions})
            if level in self.used:
                found = {text: label for text, label in found.items() if known.is_joint(text)}
            # Values that happen to be labels must not be taken for them: labels stand in the first cells.
            is_first = sum(self.is_of_values[i] and i not in self.used for i in range(level)) <= 1
            levels[level] = found if is_first or not self.is_of_values[level] else {}
        level = max(levels, key=lambda level: (len({*levels[level].values()}), -level), default=0)
        if not levels.get(level):
            texts = (
                t for p in positions for i, t in enumerate(self.labels[p]) if t and not self.is_of_values[i]
            )
            message = (
                f"no {self.key} of the table has a label of {column}; it has {listing(dict.fromkeys(texts))}"
            )
            raise _absent(
                f"{self.key}s", message, f"under `labels`, map these to {listing(known.known, 'or')}"
            )
        self.used.add(level)
        return level, levels[level]


def _read_grid(
    located: Located, grid: Grid, printed: Printed, per: Sequence[str], groups: Sequence[Group]
) -> None:
    known = {column: _Labels([group[i] for group in groups], printed) for i, column in enumerate(per)}
    given = _unprinted_labels(printed, known)
    # With no header asked for, the first row may be one like any other, as in a list of names and values.
    has_header = printed.column or printed.columns or not (printed.row or printed.rows)
    positions = grid.body if has_header else [*grid.header[:1], *grid.body]
    rows = _Axis("row", grid.row_labels, positions, [False, *grid.value_columns])
    chosen_rows = rows.choose(printed.row, {column: known[column] for column in printed.rows})
    located.label_columns = {level - 1 for level in rows.used}
    positions = [column for column in range(grid.width) if column not in located.label_columns]
    columns = _Axis("column", grid.column_labels, positions, [False] * len(grid.header))
    chosen_columns = columns.choose(printed.column, {column: known[column] for column in printed.columns})
    real, cells = set(groups), dict[Group, dict[Span, Found]]()
    for row, row_labels in chosen_rows.items():
        for column, column_labels in chosen_columns.items():
            group = tuple((given | row_labels | column_labels)[name] for name in per)
            is_label = not (
                printed.column or printed.columns or grid.is_value[row][column] or grid.value_columns[column]
            )
            if group in real and not is_label:
                try:
                    if found := _in_cell(grid, row, column, printed, group):
                        cells.setdefault(group, {})[grid.cells[row][column]] = found
                except ProblemError as error:
                    located.problems.append(
                        (error.problem, grid.paper.source.place(grid.cells[row][column].start))
                    )
    _one_cell_each(cells, grid.paper, per)
    located.found = [found for each in cells.values() for found in each.values()]
    if not (located.found or located.problems):
        what = "stars" if printed.stars else f"a number {printed.number}" if printed.number else "a number"
        raise _absent("table", f"no cell that this names has {what}", "check `row`, `column` and `number`")


def _unprinted_labels(printed: Printed, known: Mapping[str, _Labels]) -> dict[str, str]:
    """A `per` column that has only one label need not stand in the table."""
    if isinstance(printed.number, tuple):
        raise _ambiguous(
            "number", "a list of labels goes with `text`", "give the place of the number in its cell"
        )
    for key, columns in (("rows", printed.rows), ("columns", printed.columns)):
        if strays := [column for column in columns if column not in known]:
            hint = f"add it to `per`; for one {key[:-1]}, write `{key[:-1]}`"
            raise _absent(key, f"{clip(strays[0])} is not among the claim's `per`", hint)
    left = {
        name: [*labels.known] for name, labels in known.items() if name not in printed.rows + printed.columns
    }
    if several := [name for name, labels in left.items() if labels[1:]]:
        message = f"this does not say where the table has the labels of {listing(several)}"
        raise _ambiguous("table", message, "name each `per` column under `rows` or `columns`")
    return {name: labels[0] for name, labels in left.items() if labels}


def _one_cell_each(cells: Mapping[Group, Mapping[Span, Found]], paper: Paper, per: Sequence[str]) -> None:
    for group, found in cells.items():
        if len(found) > 1:
            shown = listing(
                f"{each.text} ({paper.source.place(each.offset)})" for each in list(found.values())[:3]
            )
            whose = (
                f" for {' and '.join(f'{c} {clip(label)}' for c, label in zip(per, group, strict=True))}"
                if per
                else ""
            )
            message = f"the table has {len(found):,} cells{whose}, such as {shown}"
            raise _ambiguous("table", message, "add `row` or `column`, to say which is meant")


def _in_cell(grid: Grid, row: int, column: int, printed: Printed, group: Group) -> Found | None:
    """A cell of words, such as `n/a`, states nothing. One that may hide a number is an error."""
    text, numbers = grid.texts[row][column], grid.numbers(row, column)
    if printed.stars:
        return _stars(text, printed.stars, Found(group, "", grid.cells[row][column].start, is_stars=True))
    if not numbers and re.search(r"[0-9\\]|\?\?", text):
        raise _absent(
            "table", f"the cell “{clip(text)}” holds no number that can be read", "state it with `value`"
        )
    if printed.number is None and numbers[1:]:
        message = f"the cell “{clip(text)}” has {len(numbers)} numbers"
        raise _ambiguous("table", message, "add `number` to `printed`, to say which is meant")
    index = printed.number - 1 if isinstance(printed.number, int) else 0
    return Found(group, numbers[index].text, numbers[index].start) if numbers[index:] else None


def _stars(text: str, stars: Mapping[str, str], found: Found) -> Found | None:
    """Stars state their bound and no more, and a cell with none states nothing, unless `""` is among them."""
    marks = re.findall(r"\*+|†+|‡+|\b[nN]\.?[sS]\b\.?", text) or [key for key in stars if key and key in text]
    if marks and marks[0] not in stars and marks[0].startswith("*"):
        raise _absent("stars", f"`stars` does not say what {clip(marks[0])} means", "add it, with its bound")
    bound = next(
        (stars[mark] for mark in marks if mark in stars), stars.get("") if re.search("[0-9]", text) else None
    )
    return (
        None
        if bound is None
        else found._replace(text=bound if bound.startswith(BOUND_SIGNS) else f"< {bound}")
    )
