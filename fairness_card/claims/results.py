"""What a card states for a claim or a rule, group by group, beside what its tables give."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal

from pydantic import BaseModel, ConfigDict

from fairness_card.card.labels import Spellings
from fairness_card.card.model import Card, HeadlineEntry
from fairness_card.card.stated import Bounds, Notation, Stated
from fairness_card.findings import Pointer, Problem
from fairness_card.measures.table import Group, Selection
from fairness_card.measures.value import IllPosedError, UndefinedError, Value
from fairness_card.quantities.matching import Verdict, hold_for, matches
from fairness_card.quantities.tree import Leaf, Node

if TYPE_CHECKING:  # few cards have documents
    from fairness_card.documents.found import Located
    from fairness_card.documents.model import Place


@dataclass(frozen=True)
class Statement:
    labels: Group  # as the table spells them, where it has them
    written: Any
    at: Pointer


@dataclass
class Statements:
    given: list[Statement] = field(default_factory=list)
    misshapen: list[Statement] = field(default_factory=list)  # something else where a map of groups belongs


@dataclass
class PrintedNumbers:
    """What one `printed` map finds. Each number has a pointer of its own, below the map's."""

    at: Pointer
    statements: list[Statement] = field(default_factory=list)
    places: dict[Pointer, "Place"] = field(default_factory=dict)  # of those, and of cells with a problem
    problems: list[Problem] = field(default_factory=list)
    is_whole: bool = True  # False where some of what it names could not be read
    document: str = ""
    located: "Located | None" = None


class Unchecked(BaseModel):
    """A number that no claim reads, in a printed table that one does."""

    model_config = ConfigDict(frozen=True, defer_build=True)

    stated: str
    file: str
    line: int | None
    row: str
    column: str


def read_statements(written: Any, at: Pointer, depth: int, groups: Sequence[Group]) -> Statements:
    spellings = [Spellings(group[level] for group in groups) for level in range(depth)]
    statements = Statements()

    def walk(value: Any, pointer: Pointer, labels: Group) -> None:
        if len(labels) == depth:
            statements.given.append(Statement(labels, value, pointer))
        elif not isinstance(value, dict):
            statements.misshapen.append(Statement(labels, value, pointer))
        else:
            for key, inner in value.items():
                label = spellings[len(labels)].find(key)
                if label is not None or not key.startswith("x-"):
                    walk(inner, (*pointer, key), (*labels, key if label is None else label))

    if written is not None:
        walk(written, at, ())
    return statements


Status = Literal["match", "mismatch", "asserted", "unverifiable"]
UNDEFINED = "undefined"
SIMULATED = "from random draws"  # the note on a result whose range is Monte Carlo error, and not rounding
ROUNDED_Z = "z may be rounded, as to 1.96"  # the same, for a range that comes from that alone


@dataclass
class Result:
    """One number or verdict. With neither a `value` nor `undefined`, it could not be derived."""

    group: dict[str, str]
    at: Pointer  # where it is stated, or would be
    written: Any = None
    status: Status | None = None  # None where nothing readable is stated
    value: Value | None = None
    undefined: UndefinedError | None = None
    verdict: Verdict | None = None  # None also where the threshold lies within the slack
    attained_by: list[Group] = field(default_factory=list)  # for a claim with `at`
    wrong_at: Statement | None = None
    is_right_but_for_at: bool = False
    negative_ratio: str | None = None  # in words, where it divides values below zero
    lacking: Counter[str] = field(default_factory=Counter)
    band: str | None = None
    notes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)  # the messages of those that bear on it
    is_vague: bool = False  # its range is too wide to confirm a number
    finer: tuple[str, ...] = ()  # the tables that gave its value, in place of a rounded summary
    is_stray: bool = False  # stated for a group that the selection does not have
    notation: Notation = field(default_factory=Notation)
    place: "Place | None" = None  # where a document prints it

    @property
    def is_simulated(self) -> bool:
        return SIMULATED in self.notes

    @property
    def number(self) -> Stated | None:
        return self.notation.number(self.written)

    @property
    def bounds(self) -> Bounds | None:
        return self.notation.bounds(self.written)

    @property
    def labels(self) -> Group:
        return tuple(self.group.values())

    @property
    def selection(self) -> Selection:
        return Selection(group=tuple(self.group.items()))

    @property
    def confirmable(self) -> Value | None:
        """What a stated number is matched with."""
        return Value.of(self.value.exact) if self.value and self.is_vague else self.value

    @property
    def is_undefined(self) -> bool:
        """Whether `undefined` is the truth about it."""
        return self.undefined is not None and not isinstance(self.undefined, IllPosedError)

    @property
    def stated(self) -> str | None:
        written = self.written if isinstance(self.written, str) else self.bounds
        return None if written is None else str(written)

    @property
    def verb(self) -> str:
        return "printed" if self.place else "stated"

    def number_agrees(self, is_rate: bool) -> bool | None:
        """Whether the stated number or bound holds, or None where the tables cannot tell."""
        if self.value is None:
            return True if self.is_undefined and self.written == UNDEFINED else None
        if self.written == UNDEFINED:
            return False
        if bounds := self.bounds:
            # Another run could cross nearly any small bound, so a bound that our own run meets holds.
            return (self.is_simulated and bounds.hold(self.value.exact)) or hold_for(bounds, self.value)
        if (stated := self.number) is None:
            return None
        if not matches(stated, self.value, is_rate):
            return False
        return matches(stated, self.confirmable or self.value, is_rate) or None


def status_of(agrees: bool | None) -> Status:
    return "unverifiable" if agrees is None else "match" if agrees else "mismatch"


@dataclass
class DerivedHeadline:
    """A claim or a decision rule, with a result for each of its groups."""

    entry: HeadlineEntry
    results: list[Result] = field(default_factory=list)
    unstated: list[Result] = field(default_factory=list)  # the groups that a claims file leaves out
    tree: Node | None = None  # None where the card has an error in it
    leaves: list[Leaf] = field(default_factory=list)
    is_derivable: bool = False
    problems: list[Problem] = field(default_factory=list)  # about the columns and labels that it names
    misshapen: list[Statement] = field(default_factory=list)
    stray_at: list[Statement] = field(default_factory=list)
    summary_problems: list[Problem] = field(default_factory=list)  # where a finer table contradicts a result
    asserted_problems: list[Problem] = field(default_factory=list)  # where a table contradicts an assertion

    printed: PrintedNumbers | None = None
    steps: list[str] = field(default_factory=list)  # in words, those of the tables that it rests on
    dropped: Counter[str] = field(default_factory=Counter)  # by slice, the rows that they dropped

    @property
    def every_result(self) -> list[Result]:
        return self.results + self.unstated

    @property
    def one_for_each_group(self) -> list[Result]:
        """A group has several results where its number is both stated and printed, or printed twice."""
        first: dict[Group, Result] = {}
        for result in self.every_result:
            first.setdefault(result.labels, result)
        return list(first.values())

    @property
    def is_rate(self) -> bool:
        return self.tree is not None and self.tree.is_rate


def may_be_partial(card: Card) -> bool:
    """Since format 1.1, a claims file may state only some groups, or only an interval.

    It may hold sections of a card, such as the slices, but no `card_version`.
    """
    return not card.is_first_format and "card_version" not in card.data


def result_key(entry: HeadlineEntry) -> str:
    return "verdict" if entry.at[0] == "decision_rules" else "value"
