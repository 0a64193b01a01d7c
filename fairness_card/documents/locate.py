"""From a claim's `printed` to the numbers that it names in a document."""

import re
from collections.abc import Iterator, Sequence

from fairness_card.card.scalars import Plain
from fairness_card.card.stated import AS_PRINTED
from fairness_card.card.views import Printed
from fairness_card.documents import limits
from fairness_card.documents.found import Found, Group, Located, absent, ambiguous, stars_as_bound
from fairness_card.documents.grid import LabelledTable, grid_of
from fairness_card.documents.labelled_cells import LabelFinder, read_grid
from fairness_card.documents.model import Paper, PrintedTable, Span
from fairness_card.documents.phrases import find_phrase, has_words, holes_in
from fairness_card.findings import Problem, ProblemError
from fairness_card.findings.wording import clip, counted, listing, suggest

_MARKS_AFTER = re.compile(r"[ %^)]{0,4}(?:[*†‡]+|n\.?s\b\.?)")


def locate(
    paper: Paper,
    printed: Printed,
    per: Sequence[str],
    groups: Sequence[Group] | None,
    grid: LabelledTable | None = None,
) -> Located:
    """Where the `groups` are not known, since their table was not read, only the place is looked for.

    `grid` is the printed table, for a caller that has it already.
    """
    located = Located()
    try:
        for key in ("text", "under", "table"):
            if len(getattr(printed, key) or "") > limits.WORDS:
                raise absent(key, f"this has more than {limits.WORDS} characters", "give only a few words")
        scope = _scope(paper, printed.under)
        if printed.text is not None:
            located.found = list(_in_text(paper, printed, scope, per, groups or ()))
        else:
            located.grid = grid or grid_of(paper, _table(paper, printed, scope))
            if groups is not None or not per:
                read_grid(located, located.grid, printed, per, groups or [()])
    except ProblemError as error:
        located.problems.append((error.problem, None))
    for found in located.found:
        if not (AS_PRINTED.number(found.text) or AS_PRINTED.bounds(found.text)):
            message, hint = f"{clip(found.text)} cannot be read as a number", "state it with `value`"
            located.problems.append(
                (Problem("printed-not-found", (), message, hint), paper.source.place(found.offset))
            )
    return located


def _scope(paper: Paper, under: str | None) -> list[Span]:
    if under is None:
        return [Span(0, len(paper.text))]
    titles = {span: paper.words(heading.span) for heading, span in paper.sections()}
    scope: list[Span] = []
    for span in sorted(span for span, title in titles.items() if has_words(title, under)):
        scope += [] if scope and span.start < scope[-1].end else [span]
    if not scope:
        hint = suggest(under, dict.fromkeys(filter(None, titles.values())), "headings")
        raise absent("under", f"no heading has the words “{clip(under)}”", hint)
    return scope


def _scope_words(printed: Printed) -> str:
    return printed.document + (f" under “{clip(printed.under)}”" if printed.under else "")


def _in_text(
    paper: Paper, printed: Printed, scope: list[Span], per: Sequence[str], groups: Sequence[Group]
) -> Iterator[Found]:
    text, number = printed.text or "", printed.number
    holes = holes_in(text)
    if not holes:
        raise absent("text", "the text has no {}", "write {} in place of the number")
    if number is None and holes > 1:
        hint = "add `number`, with a label or null for each" if per else "add `number`, to say which is meant"
        raise ambiguous("text", f"the text has {holes} numbers", hint)
    if isinstance(number, tuple):
        if (
            len(number) != holes
            or any(len(labels) != len(per) for labels in number if labels)
            or not any(number)
        ):
            hint = f"give a {' and '.join(per)}, or null, for each {{}}" if per else "give one whole number"
            raise ambiguous(
                "number", f"the text has {counted(holes, 'number')}, and this list does not fit them", hint
            )
        spellings = [LabelFinder([group[i] for group in groups], printed) for i in range(len(per))]
        meant = [
            (tuple(known.find(label) or label for known, label in zip(spellings, labels, strict=True)), index)
            for index, labels in enumerate(number)
            if labels
        ]
    elif (number or 1) > holes:
        raise absent("number", f"the text has only {counted(holes, 'number')}", "count its {} from 1")
    else:
        meant = [(group, (number or 1) - 1) for group in (groups if per else [()])]
    matches = find_phrase(paper, text, scope)
    if not matches:
        message = f"“{clip(text)}” does not stand in {_scope_words(printed)}"
        raise absent("text", message, _nearest(paper, text, scope))
    if len(matches) * len(meant) > limits.PLACES:
        raise ambiguous("text", f"the text gives more than {limits.PLACES:,} numbers", "add words to it")
    for match in matches:
        for group, number_found in ((group, match.numbers[index]) for group, index in meant):
            found = Found(group, number_found.text, number_found.start, bool(printed.stars))
            marks = _MARKS_AFTER.match(paper.text, number_found.end)
            starred = (
                stars_as_bound(f"0{marks[0] if marks else ''}", printed.stars, found)
                if printed.stars
                else found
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
    if paper.is_pdf and not paper.tables:
        message = "a PDF has no tables but those with a caption and regular rows, and this one has none"
        raise absent("table", message, "use `text`, or name the paper's source")
    tables = [t for t in paper.tables if any(span.start <= t.span.start < span.end for span in scope)]
    name, where = printed.table, _scope_words(printed)
    if isinstance(name, Plain) and name.isdigit():
        found = [table for number, table in paper.numbered(tables) if 0 < number == int(name[:9])]
        if not (found or paper.is_pdf):
            raise absent("table", f"{where} has {counted(len(tables), 'table')}", "count its tables from 1")
    else:
        found = tables_named(paper, tables, name)
    if not found:
        names = dict.fromkeys(filter(None, (next(iter(t.labels), paper.title_of(t)) for t in tables)))
        raise absent("table", f"{where} has no table “{clip(name)}”", suggest(name, names, "tables"))
    if found[1:]:
        places = listing(
            f"{n} ({paper.source.place(t.span.start)})" for n, t in paper.numbered(tables) if t in found[:9]
        )
        raise ambiguous("table", f"“{clip(name)}” fits the tables {places}", "give more words, or its number")
    return found[0]


def tables_named(paper: Paper, tables: list[PrintedTable], name: str) -> list[PrintedTable]:
    """The last resort is the paragraph above a table, which in Markdown often serves as its caption."""

    def title_row(table: PrintedTable) -> str:
        filled = {span for span in table.rows[0] if span.start < span.end}
        return paper.words(filled.pop()) if len(filled) == 1 else ""

    outer = [span for heading, span in paper.sections() if has_words(paper.words(heading.span), name)]
    return (
        [t for t in tables if name in t.labels]
        or [t for t in tables if any(has_words(paper.words(caption), name) for caption in t.captions)]
        or [t for t in tables if has_words(paper.heading_above(t.span.start), name)]
        or [t for t in tables if has_words(paper.words_above(t), name) or has_words(title_row(t), name)]
        or [t for t in tables if any(span.start <= t.span.start < span.end for span in outer[:100])]
    )
