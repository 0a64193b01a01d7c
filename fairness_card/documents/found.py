"""What a `printed` finds, in text or in a table, and the errors where it finds nothing for sure."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from fairness_card.card.stated import BOUND_SIGNS
from fairness_card.documents.grid import LabelledTable
from fairness_card.documents.model import Place
from fairness_card.findings import Problem, ProblemError
from fairness_card.findings.wording import clip

Group = tuple[str, ...]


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
    grid: LabelledTable | None = None
    label_columns: set[int] = field(default_factory=set)  # of the grid, those that hold the rows' labels


def absent(key: str, message: str, hint: str) -> ProblemError:
    return ProblemError(Problem("printed-not-found", (key,), message, hint))


def ambiguous(key: str, message: str, hint: str) -> ProblemError:
    return ProblemError(Problem("printed-ambiguous", (key,), message, hint))


def stars_as_bound(text: str, stars: Mapping[str, str], found: Found) -> Found | None:
    """Stars state their bound and no more, and a cell with none states nothing, unless `""` is among them."""
    text = re.sub(r"(?<=\*)[\s^]+(?=\*)", "", text)
    marks = re.findall(r"\*+|†+|‡+|\b[nN]\.?[sS]\b\.?", text) or [key for key in stars if key and key in text]
    if marks and marks[0] not in stars and marks[0].startswith("*"):
        raise absent("stars", f"`stars` does not say what {clip(marks[0])} means", "add it, with its bound")
    bound = next(
        (stars[mark] for mark in marks if mark in stars), stars.get("") if re.search("[0-9]", text) else None
    )
    return (
        None
        if bound is None
        else found._replace(text=bound if bound.startswith(BOUND_SIGNS) else f"< {bound}")
    )
