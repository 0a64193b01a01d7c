"""Faults in which keys a section has: missing, unknown, at odds, or a gap where none may stand."""

from collections.abc import Iterator, Sequence

from fairness_card.card.gaps import KINDS, is_gap
from fairness_card.card.schemas import Schema
from fairness_card.checks.disclosures.place import Fault, Place, clause, one_line
from fairness_card.findings import Pointer, Problem
from fairness_card.findings.wording import closest, listing

_GAP_KEYS = (*KINDS, "surrogate")
_DRAFT_ONLY: dict[Pointer, str] = {
    ("prompt_suite", "occupations"): "make it a factor: `factors: {occupation: [...]}`",
    ("example_result",): "state its numbers under claims, where they are checked against a table",
}


def missing(place: Place, keys: Sequence[str], why: str | None = None) -> Fault:
    """The section has none of `keys`, and any one of them would do."""
    first = place / keys[0]
    message = f"{place.name} lacks {listing(keys, 'or')}" + (f": {clause(why)}" if why else "")
    hint = f"add {'it' if len(keys) == 1 else 'one of them'}{first.sample}{first.or_gap}"
    return Fault(Problem("key-missing", place.at, message, hint, detail=first.purpose), missing=keys[0])


def unknown(place: Place, schema: Schema) -> Iterator[Fault]:
    known = list(schema["properties"])
    unused = [key for key in known if key not in place.value]
    for key in place.value:
        if key in known or key.startswith("x-"):
            continue
        meant = None
        if (*place.at, key) in _DRAFT_ONLY:
            hint = f"it belongs to the draft format; {_DRAFT_ONLY[(*place.at, key)]}"
        elif meant := closest(key, unused):
            hint = f"did you mean {meant}?"
        elif place.value[key] is None and " " in key:
            hint = "inside braces a comma ends a text, so put the whole text in quotes"
        elif set(known) == set(_GAP_KEYS) and key in place.known_keys:
            kind = next(kind for kind in KINDS if kind in place.value)
            yield conflict(place, kind, "A gap stands in place of a whole section, or of one key's value.")
            continue
        elif key in KINDS:
            hint = "a declared gap cannot stand here"
        else:
            others = f"; the keys still free here are {listing(unused)}" if unused else ""
            hint = f"remove it, or start its name with x- to keep it{others}"
        yield _unknown(place, key, hint, meant)


def conflict(place: Place, key: str, why: str) -> Fault:
    message = f"{one_line(key)} does not go with the rest of {place.name}: {clause(why)}"
    return (place / key).key_fault("key-conflict", message, "remove it, or change the key that rules it out")


def uncovered_aspect(card: Place, aspect: str) -> Fault | None:
    metrics = (card / "metrics").value
    aspects = [(card / "metrics" / index / "aspect") for index in range(len(metrics))]
    # A metric whose aspect cannot be read has a finding of its own, and may be the one that is sought.
    if not aspects or any(place.value not in place.field["enum"] for place in aspects):
        return None
    message = f"no metric has the aspect {aspect}, which this card's modality requires"
    hint = f"add such a metric, or say why there is none: `aspects_not_measured: {{{aspect}: REASON}}`"
    return (card / "metrics").fault("aspect-uncovered", message, hint)


def faulty_gap(place: Place) -> Fault | None:
    """A gap that is barred or misspelt here, which is then the cause of whatever else is wrong within."""
    if not isinstance(place.value, dict) or not place.at:
        return None
    keys = [key for key in place.value if not key.startswith("x-")]
    if not 0 < len(keys) <= 2 or not all(isinstance(place.value[key], str) for key in keys):
        return None
    if is_gap(place.value):
        if not set(keys) <= set(_GAP_KEYS) or not place.known_keys.isdisjoint(set(keys) & set(KINDS)):
            return None
        hint = f"a card means nothing without it, so disclose it{place.sample}"
        if place.at[0] == "tables":
            hint = "list each table by name; one that is not released has `withheld: REASON` for its path"
        elif place.at[0] == "claims":
            hint = "state the number, with `asserted: REASON` if it cannot be derived"
        return place.fault("gap-not-allowed", f"{place.name} cannot be a declared gap", hint)
    meant = {key: closest(key, _GAP_KEYS) for key in keys}
    if not all(meant.values()) or not place.allows_gap:
        return None
    misspelt = (key for key in keys if meant[key] in KINDS)
    return next((_unknown(place, key, f"did you mean {meant[key]}?", meant[key]) for key in misspelt), None)


def _unknown(place: Place, key: str, hint: str, meant: str | None) -> Fault:
    return (place / key).key_fault(
        "key-unknown", f"{one_line(key)} is not a key of {place.name}", hint, meant
    )
