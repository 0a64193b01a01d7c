"""A macro for each number and verdict. One that is wrong stops the paper from compiling."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

from fairness_card.rendering.blocks import Citable, Page
from fairness_card.rendering.writers.latex_text import escaped

_NOT_IN_A_KEY = re.compile(r"[^\w .,:+'()<>-]|^ | $|(?<= ) ")
_NOT_IN_A_MESSAGE = re.compile(r"[^A-Za-z0-9 .,:_/-]")


def macros(page: Page) -> Iterator[str]:
    uses = Counter((citable.kind, citable.key) for citable in page.citables)
    for citable in page.citables:
        is_repeated = uses[citable.kind, citable.key] > 1
        meaning = _meaning(citable, "is in the card twice" if is_repeated else citable.error)
        yield f"\\fc@define{{{citable.kind}}}{{{key_of(citable.key)}}}{{{meaning}}}%"
    for caution in page.cautions:
        yield f"\\fc@warn{{{_message(page.subject)}: {caution}}}%"


def key_of(parts: Sequence[str]) -> str:
    """Joined by `/`. A character that TeX would act on is spelt as `=` and its code, so no two collide."""
    return "/".join(_NOT_IN_A_KEY.sub(lambda found: f"={ord(found[0]):02X}", part) for part in parts)


def _meaning(citable: Citable, error: str | None) -> str:
    name = f"The {citable.kind} {_message('/'.join(citable.key))}"
    if error:
        return f"\\fc@stop{{{name} {error}}}"
    text = re.sub(r"(?<![^ ])-(?=[0-9.])", lambda _: r"\ensuremath{-}", escaped(citable.text))
    return text + (f"\\fc@warn{{{name} {_message(citable.warning)}}}" if citable.warning else "")


def _message(text: str) -> str:
    return _NOT_IN_A_MESSAGE.sub("?", text)[:200]
