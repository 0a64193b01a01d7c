"""Finds the cells of a printed table by the labels of their rows and columns."""

import re
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field

from fairness_card.card.labels import Spellings, fold
from fairness_card.card.views import Printed
from fairness_card.documents.found import Found, Group, Located, absent, ambiguous, stars_as_bound
from fairness_card.documents.grid import LabelledTable, Labels
from fairness_card.documents.markup import bare, unmarked
from fairness_card.documents.model import Paper, Span
from fairness_card.findings import ProblemError
from fairness_card.findings.wording import clip, listing, suggest

_SPREADSHEET_ERROR = re.compile(r"#[A-Z/0]+[!?]")

Chosen = dict[int, dict[str, str]]  # by row or column, its label for each `per` column


class LabelFinder:
    """Finds the label of one `per` column that a cell spells: by the claim's `labels`, or else by itself."""

    def __init__(self, labels: Collection[str], printed: Printed) -> None:
        self.known = dict.fromkeys(labels)
        self._spellings, self._printed = Spellings(self.known), printed
        self._mapped = {bare(text): own for text, own in printed.labels.items()}
        counts = Counter(map(bare, self.known))
        self._bare = {bare(label): label for label in self.known if counts[bare(label)] == 1}

    def _meant(self, text: str) -> tuple[str, ...]:
        return (
            self._printed.labels.get(text)
            or self._mapped.get(bare(text))
            or self._mapped.get(unmarked(text), (text,))
        )

    def find(self, text: str) -> str | None:
        found = (
            self._spellings.find(each) or self._bare.get(bare(each)) or self._bare.get(unmarked(each))
            for each in self._meant(text)
        )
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

    def choose(self, fixed: Sequence[str], per: Mapping[str, LabelFinder]) -> Chosen:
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

    def _shown(self, positions: list[int]) -> list[str]:
        """Their labels, each once, for a message."""
        texts = (t for p in positions for i, t in enumerate(self.labels[p]) if t and not self.is_of_values[i])
        return list(dict.fromkeys(texts))

    def _having(self, label: str, positions: list[int], times: int) -> list[int]:
        """Those with a cell that is this label. Of the columns of values, only the first with it counts."""
        for plainly in (fold, bare, unmarked):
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
        noun = "labels" if self.key == "row" else "headers"
        raise absent(
            self.key,
            f"the table has no {self.key} “{clip(label)}”",
            suggest(label, self._shown(positions), noun),
        )

    def _level_of(self, column: str, known: LabelFinder, positions: list[int]) -> tuple[int, dict[str, str]]:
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
            shown = listing(self._shown(positions)) or "none"
            message = f"no {self.key} of the table has a label of {column}; it has {shown}"
            raise absent(
                f"{self.key}s", message, f"under `labels`, map these to {listing(known.known, 'or')}"
            )
        self.used.add(level)
        return level, levels[level]


def read_grid(
    located: Located, grid: LabelledTable, printed: Printed, per: Sequence[str], groups: Sequence[Group]
) -> None:
    known = {column: LabelFinder([group[i] for group in groups], printed) for i, column in enumerate(per)}
    given = _unprinted_labels(printed, known)
    # With no header asked for, the first row may be one like any other, as in a list of names and values.
    has_header = printed.column or printed.columns or not (printed.row or printed.rows)
    positions = grid.body if has_header else [*grid.header[:1], *grid.body]
    rows = _Axis("row", grid.row_labels, positions, [False, *grid.value_columns])
    chosen_rows = rows.choose(printed.row, {column: known[column] for column in printed.rows})
    located.label_columns = {level - 1 for level in rows.used}
    real, cells = set(groups), dict[Group, dict[Span, Found]]()
    for row, row_labels, chosen_columns in _with_columns(
        grid, chosen_rows, located.label_columns, printed, known
    ):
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
        raise absent("table", f"no cell that this names has {what}", "check `row`, `column` and `number`")


def _with_columns(
    grid: LabelledTable,
    rows: Chosen,
    label_columns: set[int],
    printed: Printed,
    known: Mapping[str, LabelFinder],
) -> list[tuple[int, dict[str, str], Chosen]]:
    """Each chosen row, with the columns that are chosen under its own header. One header must have them."""
    positions = [column for column in range(grid.width) if column not in label_columns]
    found, errors = [], []
    for index, panel in enumerate(grid.panels):
        axis = _Axis("column", panel.column_labels, positions, [False] * len(panel.column_labels[0]))
        try:
            columns = axis.choose(printed.column, {column: known[column] for column in printed.columns})
        except ProblemError as error:
            errors.append(error)
        else:
            own = panel.rows if index else [*grid.header[:1], *panel.rows]
            found += [(row, rows[row], columns) for row in own if row in rows]
    if len(errors) == len(grid.panels):
        raise errors[0]
    return found


def _unprinted_labels(printed: Printed, known: Mapping[str, LabelFinder]) -> dict[str, str]:
    """A `per` column that has only one label need not stand in the table."""
    if isinstance(printed.number, tuple):
        raise ambiguous(
            "number", "a list of labels goes with `text`", "give the place of the number in its cell"
        )
    for key, columns in (("rows", printed.rows), ("columns", printed.columns)):
        if strays := [column for column in columns if column not in known]:
            hint = f"add it to `per`; for one {key[:-1]}, write `{key[:-1]}`"
            raise absent(key, f"{clip(strays[0])} is not among the claim's `per`", hint)
    left = {
        name: [*labels.known] for name, labels in known.items() if name not in printed.rows + printed.columns
    }
    if several := [name for name, labels in left.items() if labels[1:]]:
        message = f"this does not say where the table has the labels of {listing(several)}"
        raise ambiguous("table", message, "name each `per` column under `rows` or `columns`")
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
            hint = "say which is meant with `row` or `column`; if they have the same labels, use `text`"
            raise ambiguous("table", message, hint)


def _in_cell(grid: LabelledTable, row: int, column: int, printed: Printed, group: Group) -> Found | None:
    """A cell of words, such as `n/a`, states nothing. One that may hide a number is an error."""
    text, numbers = grid.texts[row][column], grid.numbers(row, column)
    if printed.stars:
        return stars_as_bound(
            text, printed.stars, Found(group, "", grid.cells[row][column].start, is_stars=True)
        )
    if _SPREADSHEET_ERROR.match(text) or (not numbers and re.search(r"[\d\\]|\?\?", text)):
        raise absent(
            "table", f"the cell “{clip(text)}” holds no number that can be read", "state it with `value`"
        )
    if printed.number is None and numbers[1:]:
        message = (
            f"the cell “{clip(text)}” has {len(numbers)} numbers: {listing(each.text for each in numbers)}"
        )
        raise ambiguous("table", message, "add `number` to `printed`, to say which is meant")
    index = printed.number - 1 if isinstance(printed.number, int) else 0
    return Found(group, numbers[index].text, numbers[index].start) if numbers[index:] else None
