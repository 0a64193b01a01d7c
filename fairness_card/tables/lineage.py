"""Where the columns of a table with steps come from, and which rows its steps dropped."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field

from fairness_card.card.views import Column
from fairness_card.findings import Pointer

AS_IT_IS = Column()
HEADERS, ROWS = "the headers", "the rows"  # what a column can read of a file beside its columns
HIDDEN = "\0"  # starts the header of a column that only checks read


@dataclass(frozen=True)
class Origin:
    reads: frozenset[str]  # the columns of files, and the signals, that a column is worked out from
    is_calculated: bool = False
    is_renamed: bool = False  # `columns` has given it another name, under which it also stands
    has_lists: bool = False  # its format has lists, in which one of a single item is read as that item
    spec: Column = AS_IT_IS  # its `decimals`, `total` and declared labels

    @staticmethod
    def of(origins: Iterable["Origin"]) -> "Origin":
        """That of a column which holds the cells of all these."""
        listed = list(origins)
        is_alike = listed and all(each.spec == listed[0].spec for each in listed)
        reads = frozenset().union(*(each.reads for each in listed))
        return Origin(
            reads,
            any(each.is_calculated for each in listed),
            has_lists=any(each.has_lists for each in listed),
            spec=listed[0].spec if is_alike else AS_IT_IS,
        )


@dataclass(frozen=True)
class Drop:
    """The rows that one step dropped and kept, by slice. Without slices, all are under the empty name."""

    at: Pointer
    reads: frozenset[str]  # the columns that decided it
    dropped: Counter[str] = field(default_factory=Counter)
    kept: Counter[str] = field(default_factory=Counter)
