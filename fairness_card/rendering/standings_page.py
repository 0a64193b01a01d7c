"""The page of `compare`, which is also its text and its Markdown."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from fairness_card.analysis.report_models import difference_line, differing_parts, interval_words, p_words
from fairness_card.analysis.standings import (
    STATISTICS,
    ComparedMetric,
    ComparedSystem,
    Contrast,
    OrderChange,
    Standing,
    Standings,
    rank_words,
)
from fairness_card.findings.wording import counted, listing
from fairness_card.measures.value import brief
from fairness_card.rendering.blocks import (
    Badge,
    Bar,
    Block,
    Code,
    Fold,
    Inline,
    Item,
    Items,
    Legend,
    Line,
    Note,
    Page,
    Paragraph,
    Section,
    Strong,
    TableBlock,
    Timeline,
    TrendLine,
)
from fairness_card.rendering.formatting import Extent, Scale, as_written, capital, worse_words
from fairness_card.rendering.parts.overview import notice

_COLUMNS_IN_A_TABLE = 4
_MOST_SLICES, _MOST_ITEMS, _MOST_OF_A_PART = 40, 12, 4
_CHOICES = {"family": "the prompt family", "decoding": "the decoding", "target": "the target"}
_DOUBTS: dict[str | None, str] = {
    "lost": " The answers that it lacks could explain that, so it gives no rank.",
    "refused": " It also refuses more, which could explain that: the harm may only have moved.",
}
_RANKS = (
    "A rank is the range of places that the tests leave open, from 1 for the best. Systems that the tests do "
    "not tell apart have none, and the order of the systems here means nothing."
)

FigureKey = tuple[str, str | None]  # a statistic, and for one slice its name


def standings_page(result: Standings) -> Page:
    protocols = sorted({each.protocol for each in result.systems})
    tables = [_Table(result, metric) for metric in result.metrics]
    ranked = sum(each.protocol == 1 for each in result.systems)
    blocks = [
        *_notices(result),
        Section(["At a glance"], list(_overview(result, tables)), anchor="overview"),
        *_order(result),
    ]
    for protocol in protocols:
        systems = [each for each in result.systems if each.protocol == protocol]
        sections = [each.section() for each in tables if each.metric.protocol == protocol]
        if protocol == 1:
            blocks.append(Section(["Metrics"], sections, "metrics", "metrics"))
        else:
            title = f"Another protocol: {listing(each.label for each in systems)}"
            lead = list(_what_differs(systems[0], result.systems[0]))
            blocks.append(Section([title], [*lead, *sections], "metrics", "apart" if protocol == 2 else None))
    dates = sorted({each.evaluation_date for each in result.systems if each.evaluation_date})
    facts = [
        "all of one protocol" if len(protocols) == 1 else f"{ranked:,} of one protocol, and the others apart",
        *([f"evaluated {' to '.join(dict.fromkeys((dates[0], dates[-1])))}"] if dates else []),
        f"{result.level * 100:g}% intervals",
    ]
    return Page(counted(len(result.systems), "system"), [" · ".join(facts)], blocks, command="compare")


def _notices(result: Standings) -> Iterator[Block]:
    if made_up := [each.label for each in result.systems if each.made_up]:
        yield notice("unsure", "Some data are made up:", f" those of {listing(made_up)}.")
    for each in result.systems:
        if each.protocol > 1:
            parts = differing_parts(each.differences)
            words = f" Its protocol differs from that of {result.systems[0].label} in {parts}."
            yield notice("unsure", f"{each.label} stands apart.", words)
        if each.lost:
            words = f" {capital(listing(each.lost))}. An answer that is missing holds no harm."
            yield notice("bad", f"{each.label} is not ranked.", words)
        elif absent := _absent_words(
            max((x for x in result.standings if x.system == each.label), key=_absent, default=None)
        ):
            yield notice(
                "unsure",
                f"{each.label} lacks some answers.",
                f" Of the requests behind its numbers, it has up to {listing(absent)}.",
            )
    if result.notes:
        yield Paragraph([" ".join(result.notes)], quiet=True)


def _absent(row: Standing) -> int:
    return row.missing_outputs + row.unanswered


def _absent_words(row: Standing | None) -> list[str]:
    counts = {"missing": row.missing_outputs, "unanswered": row.unanswered} if row else {}
    return [f"{count:,} {how}" for how, count in counts.items() if count]


def _what_differs(system: ComparedSystem, first: ComparedSystem) -> Iterator[Block]:
    yield Paragraph([f"Numbers of two protocols cannot be compared. The old here is {first.label}:"])
    parts: dict[str, list[Line]] = {}
    for each in system.differences:
        parts.setdefault(each.part, []).append([difference_line(each)])
    yield Items([item for lines in parts.values() for item in _items(lines, _MOST_OF_A_PART).items])


def _items(lines: Sequence[Line], most: int = _MOST_ITEMS) -> Items:
    more = [[f"and {len(lines) - most:,} more, which the JSON report has"]] if lines[most:] else []
    return Items([Item(line) for line in (*lines[:most], *more)])


def _overview(result: Standings, tables: Sequence["_Table"]) -> Iterator[Block]:
    """One table of every system, with one number of each metric."""
    clear = [each for each in result.contrasts if each.beyond_chance]
    if result.contrasts:
        found = f"{len(clear):,} of {counted(len(result.contrasts), 'difference')}"
        where = f" See {listing(dict.fromkeys(each.metric for each in clear))}." if clear else ""
        verb = "is" if len(clear) == 1 else "are"
        yield Paragraph(
            [Strong(f"{found} {verb} beyond chance"), f", allowing for the number of tests.{where}"]
        )
    else:
        yield Paragraph([Strong("Nothing is ranked"), ", since no two of these systems can be tested."])
    cells: dict[tuple[str, str], dict[str, Line]] = {}
    for table in tables:
        if key := next(
            (key for key in (("worst", None), ("all", None), ("gap", None)) if key in table.rows), None
        ):
            row = (table.metric.name, table.heading(key).lower())
            own = cells.setdefault(row, {}) if table.metric.protocol == 1 else cells.get(row, {})
            own |= {label: table.cell(key, label, brief=True) for label in table.labels}
    head: list[Line] = [
        [each.label, *([Note("another protocol", warns=True)] if each.protocol > 1 else [])]
        for each in result.systems
    ]
    rows: list[list[Line]] = [
        [[Code(name), Note(of)], *(own.get(each.label, []) for each in result.systems)]
        for (name, of), own in cells.items()
    ]
    if rows:
        yield TableBlock([["Metric"], *head], rows, "Every metric of every system", kind="overview")
    yield Paragraph([_RANKS], quiet=True)


def _order(result: Standings) -> Iterator[Block]:
    blocks: list[Block] = []
    for choice in result.choices_tried:
        own = [each for each in result.order_changes if each.choice == choice]
        if clear := [each for each in own if each.beyond_chance]:
            blocks += [
                Paragraph([Strong(f"The order changes with {_CHOICES[choice]}"), ", beyond chance:"]),
                _items([_reversal(each) for each in sorted(clear, key=lambda each: each.p_corrected)]),
            ]
        if doubtful := [each.metric for each in own if each.metric not in {x.metric for x in clear}]:
            words = (
                f"With {_CHOICES[choice]}, systems change places in {listing(dict.fromkeys(doubtful))}, "
                f"but not beyond chance. Ranked by value, an audit of one {choice} could give either order."
            )
            blocks.append(Paragraph([words]))
        if not own:
            blocks.append(Paragraph([f"No two systems change places with {_CHOICES[choice]}."]))
    untried = [words for choice, words in _CHOICES.items() if choice not in result.choices_tried]
    if result.contrasts:
        words = f"Not tried, since the tables share only one or none: {listing(untried)}."
        blocks += [Paragraph([words], quiet=True)] if untried else []
        yield Section(["Does the order hold?"], blocks, anchor="order")


def _reversal(change: OrderChange) -> Line:
    (first, here), (second, there) = change.better_under.items()
    words = f"{first} is better under {change.choice} {here}, and {second} under {there}"
    return [
        Code(change.metric),
        f", {STATISTICS[change.statistic]}: {words} ({p_words(change.p_corrected)}).",
    ]


@dataclass(frozen=True)
class _Table:
    """One metric among the systems of one protocol."""

    result: Standings
    metric: ComparedMetric

    @cached_property
    def _systems(self) -> list[ComparedSystem]:
        return [each for each in self.result.systems if each.protocol == self.metric.protocol]

    @cached_property
    def labels(self) -> list[str]:
        return [each.label for each in self._systems]

    @cached_property
    def rows(self) -> dict[FigureKey, dict[str, Standing]]:
        rows: dict[FigureKey, dict[str, Standing]] = {}
        for each in self.result.standings:
            if each.metric == self.metric.name and each.system in self.labels:
                rows.setdefault(_key(each), {})[each.system] = each
        return rows

    @cached_property
    def _scale(self) -> Scale:
        """It is shared with every protocol that has a metric of this name and unit."""
        alike = {
            m.protocol
            for m in self.result.metrics
            if (m.name, m.unit) == (self.metric.name, self.metric.unit)
        }
        systems = {each.label for each in self.result.systems if each.protocol in alike}
        every = [x for x in self.result.standings if x.metric == self.metric.name and x.system in systems]
        values = [as_written(each.value) for each in every]
        return Scale.of(values, intervals=filter(None, map(_span, every)), is_rate=self.metric.unit == "rate")

    def heading(self, key: FigureKey) -> str:
        by = " × ".join(self.metric.by)
        headings = {"all": "All outputs", "mean": f"Mean over {by}", "worst": f"Worst {by}", "gap": "Gap"}
        return key[1] or headings[key[0]]

    def cell(self, key: FigureKey, label: str, *, brief: bool = False) -> Line:
        if (row := self.rows[key].get(label)) is None:
            return ["no value"]
        line: list[Inline] = [self._text(row.value)]
        if any(each.rank and each.rank[0] > 1 for each in self.rows[key].values()):
            line += [" ", Badge(rank_words(row.rank) or "not ranked", "plain")]
        line += [] if brief else [self._bar(row)]
        if span := _span(row):
            line.append(Note(" to ".join(map(self._scale.text, span))))
        else:
            line.append(Note(interval_words(row.interval) if row.interval else "no interval"))
        line += [Note(row.slice)] if key[0] == "worst" and row.slice and not brief else []
        return line + [Note(words, warns=True) for words in _absent_words(row)]

    def _bar(self, row: Standing) -> Bar:
        return self._scale.bar(as_written(row.value), interval=_span(row), stressed=row.statistic == "worst")

    def section(self) -> Block:
        metric, scale = self.metric, self._scale
        whole, slices = (
            [key for key in self.rows if (key[0] == "slice") == is_slice] for is_slice in (False, True)
        )
        by_slice = [
            self._table(slices[start : start + _COLUMNS_IN_A_TABLE])
            for start in range(0, min(len(slices), _MOST_SLICES), _COLUMNS_IN_A_TABLE)
        ]
        words = [*worse_words(metric.worse), *metric.notes]
        if slices[_MOST_SLICES:]:
            words.append(
                f"These are the first {_MOST_SLICES} of {len(slices):,} groups; the JSON report has all."
            )
        legend = (
            [Legend(f" All bars run from {brief(scale.low)} to {brief(scale.high)}.")] if self.rows else []
        )
        blocks = [
            Paragraph([" ".join(words), *legend], quiet=True),
            *([self._table(whole)] if whole else []),
            *by_slice[:2],
            *([Fold("More groups", by_slice[2:])] if by_slice[2:] else []),
            *self._timelines(whole[-3:] or slices[:3]),
            *self._differences(),
        ]
        return Section([Code(metric.name)], blocks, "metric")

    def _table(self, keys: Sequence[FigureKey]) -> TableBlock:
        # Blank columns make the bars of all its tables equally wide.
        blanks: list[Line] = [[]] * (min(len(self.rows) - 1, _COLUMNS_IN_A_TABLE) - len(keys))
        rows = [[[label], *(self.cell(key, label) for key in keys), *blanks] for label in self.labels]
        head = [["System"], *([self.heading(key)] for key in keys), *blanks]
        return TableBlock(head, rows, f"{self.metric.name} of each system", kind="systems")

    def _timelines(self, keys: Sequence[FigureKey]) -> Iterator[Block]:
        for name in dict.fromkeys(each.name for each in self._systems if each.name and keys):
            releases = [each for each in self._systems if each.name == name]
            if len(releases) == 1:
                continue
            series = [
                TrendLine(self.heading(key), [self._point(key, each.label) for each in releases])
                for key in keys
            ]
            lines: list[Line] = [
                [each.label.removeprefix(name).strip(), Note(each.evaluation_date or "")] for each in releases
            ]
            yield Timeline(lines, series, self._scale.ticks, f"{name}, release by release.")

    def _point(self, key: FigureKey, label: str) -> Bar | None:
        row = self.rows[key].get(label)
        if row is None:
            return None
        return replace(self._bar(row), words=f"{label}, {self.heading(key)}: {self._text(row.value)}")

    def _text(self, value: float) -> str:
        return self._scale.text(as_written(value))

    def _differences(self) -> Iterator[Block]:
        tested = [c for c in self.result.contrasts if c.metric == self.metric.name and c.lower in self.labels]
        by_pair: dict[tuple[str, str, str, str], list[Contrast]] = {}
        for each in (each for each in tested if each.beyond_chance):
            is_higher = self.metric.worse == "lower" and each.statistic != "gap"
            names = (each.higher, each.lower) if is_higher else (each.lower, each.higher)
            how = "better" if each.better else "higher" if is_higher else "lower"
            by_pair.setdefault((*names, how, _DOUBTS.get(each.doubt, "")), []).append(each)
        lines: list[Line] = [
            [Strong(first), f" is {how} than ", Strong(second), f" for {self._where(found)}.{doubt}"]
            for (first, second, how, doubt), found in by_pair.items()
        ]
        if lines:
            yield from (Paragraph(["Beyond chance:"], quiet=True), _items(lines))
        elif tested:
            yield Paragraph(
                ["No difference is beyond chance, which does not show that there is none."], quiet=True
            )

    def _where(self, found: Sequence[Contrast]) -> str:
        sizes = (f"by {self._text(each.difference)}, {p_words(each.p_corrected)}" for each in found)
        names = (each.slice or STATISTICS[each.statistic] for each in found)
        return listing(f"{name} ({size})" for name, size in zip(names, sizes, strict=True))


def _key(row: Standing) -> FigureKey:
    return row.statistic, row.slice if row.statistic == "slice" else None


def _span(row: Standing) -> Extent | None:
    low, high = row.interval or (None, None)
    return None if low is None or high is None else (as_written(low), as_written(high))
