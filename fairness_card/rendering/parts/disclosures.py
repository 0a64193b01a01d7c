"""All that the card says, as it says it. The data is walked, so no key can be left out."""

import re
from collections.abc import Iterator, Mapping
from itertools import groupby
from typing import Any

from fairness_card.card.gaps import Gap, declared_gaps
from fairness_card.findings import Pointer, json_pointer
from fairness_card.rendering.blocks import (
    Badge,
    Block,
    Code,
    Fields,
    Fold,
    Inline,
    Item,
    Items,
    Line,
    Link,
    Note,
    Paragraph,
    Section,
    TableBlock,
)
from fairness_card.rendering.formatting import capital, flat, is_scalar

_DEEPEST = 6  # below this, data is written on one line, since indentation would leave it no room
_SHORT = 32
_TABLE_COLUMNS = 6
_SCHEMA_WORD = re.compile(r"[a-z]+(_[a-z]+)*")
_SPELT = {"api": "API", "id": "ID", "url": "URL"}
_WEB = re.compile(r"(https?://|mailto:)[^\s<>\\\"\x00-\x1f\x7f-\x9f\u2000-\u206f]{1,2000}", re.IGNORECASE)
_MAIL = re.compile(r"[\w.+-]{1,64}@[\w-]{1,63}(\.[\w-]{1,63})+", re.ASCII)
# The keys right inside these are the author's names, or labels, and stay as they are written.
_NAMING = {"tables", "documents", "targets", "signals", "columns", "options", "scores"}
# So do all keys anywhere inside these.
_VERBATIM = {
    *("at", "decoding_defaults", "distribution", "factors", "high", "labels", "low", "regimes"),
    *("slices", "stars", "thresholds", "value", "variables", "verdict", "weights", "where"),
}
_LITERAL = {"extract", "path", "pattern", "regen_command", "sha256"}
_TITLES = ("id", "name")
# These say again, key by key, what the page has shown in words.
_FOLDED = {"claims", "tables", "targets"}


def disclosures(data: Mapping[str, Any]) -> Iterator[Block]:
    if not data:
        return
    walk = _Walk({gap.pointer: gap for gap in declared_gaps(data)})
    loose = {key: value for key, value in data.items() if is_scalar(value)}
    sections = [Section(["This card"], walk.item(loose, ()).blocks, "disclosure")] if loose else []
    for key, value in data.items():
        if key not in loose:
            item = walk.item(value, (key,))
            blocks = [*([Paragraph(item.line)] if item.line else []), *item.blocks]
            if key in _FOLDED and item.blocks:
                blocks = [Fold(f"The {key} as the card writes them", blocks)]
            sections.append(Section([_label((key,))], blocks, "disclosure"))
    lead = Paragraph(["The whole card, in its authors' words."], quiet=True)
    yield Section(["Disclosures"], [lead, *sections], "disclosures", "disclosures")


class _Walk:
    def __init__(self, gaps: Mapping[str, Gap]) -> None:
        self.gaps = gaps

    def item(self, value: Any, at: Pointer) -> Item:
        gap = self.gaps.get(json_pointer(at))
        if gap and not isinstance(value, dict):
            return Item(gap_line(gap.kind, flat(value), None))
        if gap and _is_only(gap, value):
            return Item(gap_line(gap.kind, gap.reason, gap.surrogate))
        if is_scalar(value):
            return Item([_scalar(value, at)])
        if len(at) > _DEEPEST or not value:
            return Item([flat(value)])
        if _is_brief(value) and (isinstance(value, list) or len(at) > 2):
            return Item([flat(value)])
        if isinstance(value, dict):
            return Item([], self._fields(value, at))
        if table := _as_table(value, at):
            return Item([], [table])
        return Item([], [Items([self._entry(entry, (*at, i)) for i, entry in enumerate(value)])])

    def _entry(self, value: Any, at: Pointer) -> Item:
        """An entry of a list, under its id or name if it has one."""
        if not isinstance(value, dict) or json_pointer(at) in self.gaps:
            return self.item(value, at)
        key = next((key for key in _TITLES if isinstance(value.get(key), str) and value[key]), None)
        if key is None:
            return self.item(value, at)
        title = str(value[key])
        rest = {other: part for other, part in value.items() if other != key}
        return Item([title if " " in title else Code(title)], self._fields(rest, at))

    def _fields(self, value: Mapping[str, Any], at: Pointer) -> list[Block]:
        """Within a section's entries, short fields that follow one another share a line."""
        items = [([_label((*at, key))], self.item(part, (*at, key))) for key, part in value.items()]
        runs = groupby(items, lambda field: len(at) > 1 and _is_short(field[1]))
        return [Fields(list(fields), run_in) for run_in, fields in runs]


def _is_short(item: Item) -> bool:
    return len(item.line) == 1 and isinstance(text := item.line[0], str) and len(text) <= 2 * _SHORT


def gap_line(kind: str, reason: str, surrogate: str | None) -> Line:
    instead = [Note(f"In its place: {surrogate}")] if surrogate else []
    return [Badge(kind.replace("_", " "), "gap"), f" {reason}", *instead]


def pointer_words(pointer: str) -> str:
    """Such as "Robustness: scorer", for /robustness/scorer."""
    at = tuple(step.replace("~1", "/").replace("~0", "~") for step in pointer.split("/")[1:])
    steps = [
        f"no. {int(step) + 1}" if re.fullmatch("[0-9]{1,6}", step) else _words(at[: i + 1]) or step
        for i, step in enumerate(at)
    ]
    return capital(steps[0]) + "".join(f": {step}" for step in steps[1:])


def _is_only(gap: Gap, value: Mapping[str, Any]) -> bool:
    return {*value} <= {gap.kind, "surrogate"} and all(isinstance(text, str) for text in value.values())


def _is_brief(value: Any) -> bool:
    """Whether its parts can stand in a row, parted by commas, and still be told apart."""
    parts = [*value, *value.values()] if isinstance(value, dict) else value
    return all(
        isinstance(part, str) and 0 < len(part) <= _SHORT and not re.search(r"[,:;@\n]|[.?!]$", part.strip())
        for part in parts
    )


def _as_table(entries: list[Any], at: Pointer) -> TableBlock | None:
    if len(entries) < 2 or not all(isinstance(e, dict) and e and _is_brief(e) for e in entries):
        return None
    keys = list(dict.fromkeys(key for entry in entries for key in entry))
    if len(keys) > _TABLE_COLUMNS:
        return None
    rows = [[[str(entry.get(key, ""))] for key in keys] for entry in entries]
    return TableBlock([[_words((*at, 0, key)) or key] for key in keys], rows, pointer_words(json_pointer(at)))


def _scalar(value: Any, at: Pointer) -> Inline:
    text = flat(value).rstrip("\n")
    if _WEB.fullmatch(text):
        return Link(text, text)
    if at[-1] in ("contact", "email") and _MAIL.fullmatch(text):
        return Link(text, f"mailto:{text}")
    return Code(text) if at[-1] in _LITERAL else text


def _label(at: Pointer) -> Inline:
    words = _words(at)
    return capital(words) if words else Code(str(at[-1]) or "(empty)")


def _words(at: Pointer) -> str | None:
    """A key of the format, in words. None for a key that is the author's own."""
    key = str(at[-1])
    if _is_verbatim(at) or (len(at) > 1 and at[-2] in _NAMING) or not _SCHEMA_WORD.fullmatch(key):
        return None
    return " ".join(_SPELT.get(word, word) for word in key.split("_"))


def _is_verbatim(at: Pointer) -> bool:
    return any(step in _VERBATIM or str(step).startswith("x-") for step in at[:-1])
