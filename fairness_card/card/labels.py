"""When two spellings are the same header or label."""

import re
import unicodedata
from collections.abc import Iterable

_INVISIBLE = dict.fromkeys(map(ord, "\ufeff\u200b\u200e\u200f\u00ad"))
_WHOLE_AS_FLOAT = re.compile(r"(-?[0-9]+)\.0")


def fold(text: str) -> str:
    """Drop what does not tell labels apart: case, stray spaces, Unicode form, and the `.0` of `3.0`."""
    folded = " ".join(unicodedata.normalize("NFKC", text.translate(_INVISIBLE)).casefold().split())
    whole = _WHOLE_AS_FLOAT.fullmatch(folded)
    return whole[1] if whole else folded


class Spellings:
    """Finds a name among known ones: as written, or else in the one spelling that folds to the same."""

    def __init__(self, names: Iterable[str]) -> None:
        self._exact = dict.fromkeys(names)
        self._folded: dict[str, str | None] | None = None

    def find(self, text: str) -> str | None:
        if text in self._exact:
            return text
        if self._folded is None:
            self._folded = {}
            for name in self._exact:
                key = fold(name)
                self._folded[key] = None if key in self._folded else name
        return self._folded.get(fold(text))
