"""Takes a claim's numbers from a document, and lists the numbers that no claim reads in the same tables."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

from pydantic import ValidationError

from fairness_card.card.model import Card
from fairness_card.card.views import Printed
from fairness_card.claims.results import PrintedNumbers, Statement, Unchecked
from fairness_card.documents.grid import LabelledTable
from fairness_card.documents.locate import locate
from fairness_card.documents.model import Place
from fairness_card.documents.read import DocumentReading, at_place
from fairness_card.files import Access
from fairness_card.findings import Pointer, Problem, shorten
from fairness_card.findings.wording import clip, counted, listing, suggest
from fairness_card.measures.table import Group

_NAMED = 4


def printed_numbers(
    card: Card,
    at: Pointer,
    per: Sequence[str],
    groups: Sequence[Group] | None,
    documents: Mapping[str, DocumentReading],
) -> PrintedNumbers:
    """What the `printed` map at a pointer finds. `groups` is None where their table was not read."""
    try:
        printed = Printed.model_validate(card.known(*at))
    except ValidationError:  # the schema check reports it
        return PrintedNumbers(at, is_whole=False)
    if printed.document not in card.documents:
        hint = (
            suggest(printed.document, card.documents, "documents")
            if card.documents
            else "list it under `documents`"
        )
        problem = Problem(
            "printed-not-found", (*at, "in"), f"there is no document {clip(printed.document)}", hint
        )
        return PrintedNumbers(at, problems=[] if card.has_error("documents") else [problem], is_whole=False)
    paper = documents[printed.document].paper if printed.document in documents else None
    if paper is None:  # it has its own finding
        return PrintedNumbers(at, is_whole=False)
    located = locate(paper, printed, per, groups)
    found = PrintedNumbers(at, document=printed.document, located=located)
    for index, each in enumerate(located.found):
        found.statements.append(Statement(each.group, each.text, (*at, index)))
        found.places[*at, index] = paper.source.place(each.offset)
    for index, (problem, place) in enumerate(located.problems):
        pointer = (*at, "cell", index) if place else (*at, *problem.at)
        found.problems.append(replace(problem, at=pointer))
        found.places |= {pointer: place} if place else {}
    found.problems, found.is_whole = shorten(found.problems), bool(located.found) and not located.problems
    return found


def shown_in_documents(
    problems: Iterable[Problem], found: Sequence[PrintedNumbers], access: Access
) -> list[Problem]:
    """Moves each problem of a printed number to its own line, where CI then annotates the paper."""
    places = {pointer: (each.at, place) for each in found for pointer, place in each.places.items()}
    return [
        at_place(replace(problem, at=places[problem.at][0]), places[problem.at][1], access)
        if problem.at in places
        else problem
        for problem in problems
    ]


def unread_numbers(
    found: Sequence[PrintedNumbers], access: Access
) -> Iterator[tuple[Problem, list[Unchecked]]]:
    """A warning for each table that a claim reads and that has other numbers, with those numbers."""
    read = {
        (each.document, one.offset)
        for each in found
        if each.located
        for one in each.located.found
        if not one.is_stars
    }
    tables: dict[tuple[str, int], tuple[LabelledTable, set[int]]] = {}
    for each in found:
        if each.located and (grid := each.located.grid) and each.is_whole:
            tables.setdefault((each.document, grid.table.span.start), (grid, set()))[1].update(
                each.located.label_columns
            )
    for (document, _), (grid, label_columns) in tables.items():
        place_of = grid.paper.source.place
        unread = {
            number.start: _unchecked(number.text, place_of(number.start), *grid.names_of(row, column))
            for row, column in grid.value_cells(label_columns)
            for number in grid.numbers(row, column)
            if (document, number.start) not in read
        }
        if numbers := list(unread.values()):
            message = (
                f"{counted(len(numbers), 'number')} in this table {'are' if numbers[1:] else 'is'} unchecked"
            )
            detail = _which(numbers)
            problem = Problem(
                "printed-unchecked", ("documents", document), message, "add a claim for each", detail
            )
            yield at_place(problem, place_of(next(iter(unread))), access), numbers


def _unchecked(text: str, place: Place, row: str, column: str) -> Unchecked:
    return Unchecked(stated=text, file=place.file, line=place.line, row=row, column=column)


def _which(numbers: Sequence[Unchecked]) -> str:
    """A few are named one by one, and more by their columns or their rows, whichever are fewer."""
    if len(numbers) <= _NAMED:
        return listing(
            f"{each.stated} ({', '.join(filter(None, (each.row, each.column)))})" for each in numbers
        )
    rows, columns = (
        dict.fromkeys(getattr(each, side) or "(unnamed)" for each in numbers) for side in ("row", "column")
    )
    noun, names = ("column", columns) if len(columns) <= len(rows) else ("row", rows)
    first = ", ".join(each.stated for each in numbers[:_NAMED])
    return f"{first} and others, in the {noun}{'s' * (len(names) > 1)} {listing(names)}"
