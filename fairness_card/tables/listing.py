"""A few columns of a table as text, row by row, for the checks that are not about numbers."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from fairness_card.card.labels import Spellings, fold
from fairness_card.card.model import TableEntry
from fairness_card.files import Access
from fairness_card.findings import Pointer
from fairness_card.tables.arrays import as_text
from fairness_card.tables.formats.source import NewHeadersError
from fairness_card.tables.headers import sought_in
from fairness_card.tables.locate import find_origin
from fairness_card.tables.problem_log import Faults
from fairness_card.tables.request import Needs


@dataclass(frozen=True)
class Listing:
    files: list[str]  # as findings name them
    headers: tuple[str, ...]
    found: frozenset[str]  # those of the columns asked for that the table has
    rows: Iterator[tuple[int, dict[str, str]]]  # each with its place


def list_columns(entry: TableEntry, names: Sequence[str], access: Access, at: Pointer) -> Listing:
    """For a table that has been read without a fault that spoils it."""
    spelt = {name: entry.header_of(name) for name in names}
    sought = sought_in(entry, Needs())
    origin = find_origin(entry, access, at)
    source = origin.open(replace(sought, headers=sought.headers.union(map(fold, spelt.values()))), access)
    while True:
        try:
            for _ in source.batches([], Faults()):
                pass
            break
        except NewHeadersError:
            continue
    spellings = Spellings(source.headers)
    headers = {name: header for name, text in spelt.items() if (header := spellings.find(text))}

    def rows() -> Iterator[tuple[int, dict[str, str]]]:
        for batch in source.batches(list(dict.fromkeys(headers.values())), Faults()):
            columns = [as_text(batch.columns[header]).to_pylist() for header in headers.values()]
            for place, *cells in zip(batch.places.tolist(), *columns, strict=True):
                yield place, {name: (cell or "").strip() for name, cell in zip(headers, cells, strict=True)}

    return Listing(origin.files, source.headers, frozenset(headers), rows())
