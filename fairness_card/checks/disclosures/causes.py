"""From a validator's errors to their causes, so that one slip gives one problem."""

from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from fairness_card.checks.disclosures import keys, values
from fairness_card.checks.disclosures.place import Fault, Place
from fairness_card.findings import Pointer, Problem

if TYPE_CHECKING:
    from jsonschema import ValidationError
    from jsonschema.protocols import Validator

_ONE_PER_VALUE = ("value-invalid", "date-invalid")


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
                gap_faults[at] = gap_faults[above] or keys.faulty_gap(places[at])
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
        yield keys.conflict(place, str(error.instance), schema["description"])
    elif keyword == "anyOf" and "title" in schema:
        yield from filter(None, [keys.uncovered_aspect(place, schema["title"])])
    elif place.at and (fault := values.unfilled(place)):
        yield fault
    elif keyword == "additionalProperties":
        yield from keys.unknown(place, schema)
    elif keyword == "contains":
        yield from _no_computable_rule(place)
    elif keyword in ("required", "dependentRequired", "anyOf"):
        yield from _missing(error.instance, keyword, schema, place)
    else:
        yield values.invalid(place, keyword, schema)


def _missing(section: Any, keyword: str, schema: Any, place: Place) -> Iterator[Fault]:
    # A schema that only adds a demand describes why; one that defines a field describes the field.
    why = None if "type" in schema else schema.get("description")
    if keyword == "anyOf":
        yield keys.missing(place, [option["required"][0] for option in schema[keyword]], why)
    elif keyword == "required":
        yield from (keys.missing(place, [key], why) for key in schema[keyword] if key not in section)
    else:
        for present, needed in schema[keyword].items():
            absent = [key for key in needed if present in section and key not in section]
            yield from (keys.missing(place, [key], f"{present} needs it") for key in absent)


def _no_computable_rule(place: Place) -> Iterator[Fault]:
    # A rule that is computable but for its `flag_if`, or is not written yet, has a finding of its own.
    rules = [place / index for index in range(len(place.value))]
    if not any("metric" in rule.value or keys.faulty_gap(rule) or values.unfilled(rule) for rule in rules):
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
    unknown = set(strays)
    too_deep = {home: at for at in strays if (home := (*at[:-2], at[-1])) in lacking}
    too_shallow = {home: at for home in lacking if (at := (*home[:-2], home[-1])) in unknown}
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
