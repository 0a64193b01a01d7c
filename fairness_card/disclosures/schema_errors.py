"""Holds a card to the schema of its format, and reports one problem for each cause."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from fairness_card.card.format import MODALITIES, PROFILES, VERSION, validator
from fairness_card.disclosures.explanations import (
    Fault,
    Place,
    conflict,
    faulty_gap,
    invalid,
    missing,
    uncovered_aspect,
    unfilled,
    unknown_keys,
)
from fairness_card.findings import Pointer, Problem, shorten
from fairness_card.findings.wording import WRITE_FILLS_IT, listing

if TYPE_CHECKING:
    from jsonschema import ValidationError
    from jsonschema.protocols import Validator

_ONE_PER_VALUE = ("value-invalid", "date-invalid")

_PLACEHOLDERS_SHOWN = 8
_TO_DO_HINT = (
    "replace each TODO, or declare a gap such as {not_assessed: REASON}; "
    "`fairness-card derive --write` fills in results and totals"
)


def schema_problems(data: Any, *, claims_only: bool) -> list[Problem]:
    """One problem for each cause. Runs of like problems are not cut, so every unsound item has one."""
    card = data if isinstance(data, dict) else {}
    if _is_newer(version := card.get("schema_version")):
        message = f"the card is in format {version}, and this program knows only {VERSION}"
        hint = "upgrade fairness-card from where you installed it, and validate again"
        return [Problem("version-too-new", ("schema_version",), message, hint)]
    names = ["claims"] if claims_only else _schemas_for(card)
    return [*problems_under(validator(*names), _without_slice_extensions(data)), *_unfilled_at(card)]


def _unfilled_at(card: dict[str, Any]) -> Iterator[Problem]:
    """The schema takes `at: TODO` for a label. Under `per` it cannot be one, since a map belongs there."""
    claims = card.get("claims")
    for index, claim in enumerate(claims if isinstance(claims, list) else ()):
        if isinstance(claim, dict) and "per" in claim and claim.get("at") == "TODO":
            message = "`at` is still a placeholder: TODO"
            yield Problem("placeholder", ("claims", index, "at"), message, WRITE_FILLS_IT)


def _is_newer(version: Any) -> bool:
    found = re.fullmatch(r"([0-9]{1,9})(?:\.([0-9]{1,9}))?(?:\.[0-9]+)?", str(version))
    return found is not None and (int(found[1]), int(found[2] or 0)) > tuple(map(int, VERSION.split(".")))


def _schemas_for(card: dict[str, Any]) -> list[str]:
    """The parts of the card's entry file, less any that a wrong modality or profile leaves in doubt."""
    chosen = (("modality", MODALITIES), ("profile", PROFILES))
    return ["core", *(f"{key}-{card[key]}" for key, choices in chosen if card.get(key) in choices)]


def _without_slice_extensions(data: Any) -> Any:
    """JSON Schema counts a slice's attributes by its keys, and cannot leave `x-` keys out of a count."""
    section = data.get("protected_attributes") if isinstance(data, dict) else None
    if not isinstance(section, dict) or not isinstance(section.get("slices"), list):
        return data
    slices = [
        {key: value for key, value in item.items() if not key.startswith("x-")}
        if isinstance(item, dict)
        else item
        for item in section["slices"]
    ]
    return {**data, "protected_attributes": {**section, "slices": slices}}


def problems_under(validator: "Validator", data: Any) -> list[Problem]:
    faults = _faults(validator, data, data)
    if slips := {fault.problem.at: fault for fault in faults if fault.meant}:
        # Whatever goes away once the misspellings are mended was only their echo.
        left = {fault.problem for fault in _faults(validator, _mended(data, (), slips), data)}
        faults = [fault for fault in faults if fault.meant or fault.problem in left]
    return list(_with_misplaced_keys_joined(faults))


def _faults(validator: "Validator", checked: Any, written: Any) -> list[Fault]:
    """The faults of `checked`, worded for the card as it is `written`."""
    bundled: Any = validator.schema
    places: dict[Pointer, Place] = {(): Place(bundled, written)}
    gap_faults: dict[Pointer, Fault | None] = {(): None}
    found: dict[object, Fault] = {}
    for error in validator.iter_errors(checked):
        at: Pointer = ()
        for step in error.absolute_path:
            above, at = at, (*at, step)
            if at not in places:
                places[at] = places[above] / step
                gap_faults[at] = gap_faults[above] or faulty_gap(places[at])
        if at and not places[at].is_written:
            continue  # it lies under a mended key
        gap_fault = gap_faults[at]
        for fault in [gap_fault] if gap_fault else _explain(error, places[at]):
            problem = fault.problem
            what = None if problem.rule in _ONE_PER_VALUE else (fault.missing or problem.message)
            found.setdefault((problem.at, what), fault)
    return list(found.values())


def _explain(error: "ValidationError", place: Place) -> Iterator[Fault]:
    keyword = str(error.validator)
    schema: Any = error.schema
    if "propertyNames" in error.relative_schema_path:
        yield conflict(place, str(error.instance), schema["description"])
    elif keyword == "anyOf" and "title" in schema:
        yield from filter(None, [uncovered_aspect(place, schema["title"])])
    elif place.at and (fault := unfilled(place)):
        yield fault
    elif keyword == "additionalProperties":
        yield from unknown_keys(place, schema)
    elif keyword == "contains":
        yield from _no_computable_rule(place)
    elif keyword in ("required", "dependentRequired", "anyOf"):
        yield from _missing_keys(error.instance, keyword, schema, place)
    else:
        yield invalid(place, keyword, schema)


def _missing_keys(section: Any, keyword: str, schema: Any, place: Place) -> Iterator[Fault]:
    # A schema that only adds a demand describes why; one that defines a field describes the field.
    why = None if "type" in schema else schema.get("description")
    if keyword == "anyOf":
        yield missing(place, [option["required"][0] for option in schema[keyword]], why)
    elif keyword == "required":
        yield from (missing(place, [key], why) for key in schema[keyword] if key not in section)
    else:
        for present, needed in schema[keyword].items():
            absent = [key for key in needed if present in section and key not in section]
            yield from (missing(place, [key], f"{present} needs it") for key in absent)


def _no_computable_rule(place: Place) -> Iterator[Fault]:
    # A rule that is computable but for its `flag_if`, or is not written yet, has a finding of its own.
    rules = [place / index for index in range(len(place.value))]
    if not any("metric" in rule.value or faulty_gap(rule) or unfilled(rule) for rule in rules):
        message = "no decision rule can be computed, so no verdict can be checked"
        hint = "give one of them an id, a metric and bounds such as `flag_if: {above: 0.05}`"
        yield place.fault("rule-not-computable", message, hint)


def _mended(value: Any, at: Pointer, slips: dict[Pointer, Fault]) -> Any:
    if at in slips and not slips[at].problem.on_key:
        return slips[at].meant
    if isinstance(value, list):
        return [_mended(item, (*at, index), slips) for index, item in enumerate(value)]
    if not isinstance(value, dict):
        return value
    mended = {}
    for key, item in value.items():
        slip = slips.get((*at, key))
        mended[slip.meant if slip and slip.problem.on_key else key] = _mended(item, (*at, key), slips)
    return mended


def _with_misplaced_keys_joined(faults: list[Fault]) -> Iterator[Problem]:
    """A key that is indented wrongly is missing from its section, and unknown one level above or below."""
    strays = [fault.problem.at for fault in faults if fault.problem.rule == "key-unknown" and not fault.meant]
    lacking = {(*fault.problem.at, fault.missing) for fault in faults if fault.missing}
    unknown_keys = set(strays)
    too_deep = {home: at for at in strays if (home := (*at[:-2], at[-1])) in lacking}
    too_shallow = {home: at for home in lacking if (at := (*home[:-2], home[-1])) in unknown_keys}
    moved = too_deep | too_shallow
    joined = set(moved.values())
    for fault in faults:
        problem, home = fault.problem, (*fault.problem.at, fault.missing or "")
        if home in moved:
            level = "deep" if home in too_deep else "far out"
            yield replace(
                problem, hint=f"{fault.missing} stands one level too {level}; check its indentation"
            )
        elif not (problem.rule == "key-unknown" and problem.at in joined):
            yield problem


def cut_runs(problems: Iterable[Problem]) -> list[Problem]:
    """Like problems share a rule and a place in the items of a list. Placeholders become a to-do list."""
    runs: dict[tuple[str, Pointer, str], list[Problem]] = {}
    sections: dict[Pointer, list[Problem]] = {}
    for problem in problems:
        if problem.rule == "placeholder":
            sections.setdefault(problem.at[:1], []).append(problem)
        else:
            place = tuple(step for step in problem.at if isinstance(step, str))
            runs.setdefault((problem.rule, place, problem.hint), []).append(problem)
    placeholders = [problem for section in sections.values() for problem in section]
    if len(placeholders) > _PLACEHOLDERS_SHOWN:
        placeholders = [_to_do(section) for section in sections.values()]
    return [problem for run in runs.values() for problem in shorten(run)] + placeholders


def _to_do(section: list[Problem]) -> Problem:
    """One line for a section. The lines share one hint, which a report need show only once."""
    name = section[0].at[0]
    keys = Counter(next(s for s in reversed(problem.at) if isinstance(s, str)) for problem in section)
    words = [key if times == 1 else f"{key} ({times} times)" for key, times in keys.items()]
    message = f"fill in {name}" + ("" if words == [name] else f": {listing(words)}")
    return replace(section[0], message=message, hint=_TO_DO_HINT)
