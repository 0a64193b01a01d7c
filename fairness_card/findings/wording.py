"""Phrases that messages share."""

import shlex
import sys
from collections.abc import Iterable
from difflib import get_close_matches
from importlib.util import find_spec
from itertools import islice

from fairness_card.findings import CannotRunError

WRITE_FILLS_IT = "`fairness-card derive --write` fills it in"
_LISTED = 8
_CANDIDATES = 2000  # keeps "did you mean" quick on a column with a million labels
_LONGEST = 80


def closest(word: str, choices: Iterable[str]) -> str | None:
    by_folded = {choice.casefold()[:_LONGEST]: choice for choice in islice(choices, _CANDIDATES)}
    matches = get_close_matches(word.casefold()[:_LONGEST], by_folded, n=1, cutoff=0.7)
    return by_folded[matches[0]] if matches else None


def suggest(word: str, choices: Iterable[str], noun: str) -> str:
    """A hint that offers the nearest choice, or else lists them as "the NOUN are ..."."""
    known = list(choices)
    if match := closest(word, known):
        return f"did you mean {match}?"
    return f"the {noun} are {listing(known)}" if known else f"there are no {noun}"


def listing(items: Iterable[str], last: str = "and") -> str:
    words = [clip(item) for item in items]
    if len(words) > _LISTED:
        return f"{', '.join(words[:_LISTED])} {last} {len(words) - _LISTED:,} more"
    if len(words) > 1:
        return f"{', '.join(words[:-1])} {last} {words[-1]}"
    return "".join(words)


def clip(text: str) -> str:
    return text if len(text) <= _LONGEST else text[: _LONGEST - 1] + "…"


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def install_command(extra: str) -> str:
    """This Python's own pip has the package already, so it fetches only what the extra adds."""
    return f'{shlex.quote(sys.executable)} -m pip install "fairness-card[{extra}]"'


def require(user: str, *modules: str, extra: str = "media") -> None:
    if absent := [module for module in modules if find_spec(module) is None]:
        raise CannotRunError(f"{user} needs {listing(absent)}; run {install_command(extra)}")
