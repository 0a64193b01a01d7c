"""Finds the numbers in running text, each with its sign, bound and unit."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from fairness_card.documents.markup import is_word_character

_POWER = r"(?:\^\(?[-+−–]?[0-9]{1,3}\)?(?![0-9])|[⁻⁺]?[⁰¹²³⁴-⁹]{1,3})"
_DIGITS = re.compile(
    rf"""(?<![0-9])(?<![0-9]\.)(?:
        10{_POWER}
      | (?: [1-9][0-9]{{0,2}}(?:[,\u2009\u202f][0-9]{{3}}){{1,19}}+(?![0-9])(?:\.[0-9]++)?
          | (?<!,)(?P<comma>0,[0-9]{{2,}}+|(?!(?<=[(\[])[0-9]++,[0-9]++[)\]])[0-9]++,[0-9]++)(?![.,][0-9])
          | [0-9]++(?:\.[0-9]++)?
          | (?<![\w.])\.[0-9]++
        )(?:[eE]\^?[-+−]?[0-9]{{1,3}}(?!\w)|[ \u2009]?[×x·*][ \u2009]?10{_POWER})?
    )""",
    re.VERBOSE,
)
_LEAD = re.compile(r"(?:(?P<bound>(?<![-=<>])[<>≤≥])[ \u2009]?|[~≈])?(?P<sign>[-+–‐‑]|−[ \u2009]?)?\Z")
_UNIT = re.compile(r"[ \u2009\u202f]?(?:%|pp\b(?!\. ?[0-9]))|[×x](?!\w| [0-9])|[kKM]\b")
_EXPONENTS = {"k": "e3", "K": "e3", "M": "e6"}
_SPACED_SIGN = re.compile(r"(?:\t|[=(\[<>≈] ?)([-–][ \u2009])\Z")  # where the dash can join nothing
_PLAINLY = str.maketrans("‐‑", "--")


class Number(NamedTuple):
    """A number in a text. Its digits run from `start` to `end`, and its sign and unit lie around those."""

    start: int
    end: int
    digits: str
    lead: str = ""  # the bound and the sign
    unit: str = ""
    is_in_word: bool = False  # as in `GPT-4`, `F1` and a footnote's `^2`

    @property
    def lead_start(self) -> int:
        return self.start - len(self.lead)

    @property
    def unit_end(self) -> int:
        return self.end + len(self.unit)

    @property
    def text(self) -> str:
        """As printed, in the form in which a card would state it."""
        lead = re.sub("(?<=[-–−]) ", "", self.lead.replace("\u2009", " ")).translate(_PLAINLY)
        return lead + self.digits + _EXPONENTS.get(self.unit, re.sub(r"\s", " ", self.unit))


def numbers_in(text: str) -> Iterator[Number]:
    last = Number(-9, -9, "")
    for found in _DIGITS.finditer(text):
        start, end = found.span()
        digits = re.sub("\u2009(?![0-9]{3})", " ", found[0].replace(",", ".") if found["comma"] else found[0])
        digits = digits.replace("e^", "e")
        unit = _UNIT.match(text, end)
        lead = _lead(text, start, last)
        last = Number(
            start, end, digits, lead, unit[0] if unit else "", not lead and _is_in_word(text, start)
        )
        yield last


def _lead(text: str, start: int, last: Number) -> str:
    """A dash is a sign only where it joins nothing: not in `GPT-4`, nor in the range `10-20`."""
    if spaced := _SPACED_SIGN.search(text, max(start - 4, 0), start):
        return spaced[0] if spaced[0].startswith(("<", ">")) else spaced[1]
    found = _LEAD.search(text, max(start - 4, 0), start)
    assert found
    if found["bound"] or not found[0]:
        return found[0]
    before, after_last = text[found.start() - 1 : found.start()], last.unit_end
    joins = is_word_character(before) or before == "^" or found.start() == after_last
    # `10--20` is a range typed as in LaTeX, and `-0.5--0.2` one of two negative numbers.
    is_long_dash = text[after_last:start] == "--" and not last.lead
    is_minus_after_word = found[0].startswith("−") and before.isalpha()  # a PDF may lose the space between
    return "" if (joins and not is_minus_after_word) or is_long_dash else found[0]


def _is_in_word(text: str, start: int) -> bool:
    before = text[max(start - 2, 0) : start]
    last = before[:1] if before.endswith((".", "-", "_", "‐", "‑", "−")) else before[-1:]
    return last == "^" or (last.isalpha() and is_word_character(last))
