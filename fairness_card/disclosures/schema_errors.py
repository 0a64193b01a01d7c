"""Holds a card to the schema of its format, and reports one problem for each cause."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import TYPE_CHECKING, Any, cast

from fairness_card.card.format import FORMATS, LATEST, MODALITIES, PROFILES, Format, Schema, format_of
from fairness_card.card.views import names_a_quantity
from fairness_card.disclosures.explanations import (
    CardValue,
    Explanation,
    conflict,
    invalid,
    invalid_gap,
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

_OF_OLD_FORMATS = ("key-unknown", "key-missing", "key-conflict", "value-invalid")
_PLACEHOLDERS_SHOWN = 8
_TO_DO_HINT = (
    "replace each TODO, or write a declared gap such as {not_assessed: REASON}; "
    "`fairness-card derive --write` fills in results and totals"
)


def schema_problems(data: Any, *, claims_only: bool) -> list[Problem]:
    """The schema errors of a card, one for each cause. Long runs of like errors are not cut here."""
    card = data if isinstance(data, dict) else {}
    if str(version := card.get("schema_version")) not in FORMATS and _is_newer(version):
        message = f"the card is in format {version}, and this program knows only {listing(FORMATS)}"
        hint = "upgrade fairness-card from where you installed it, and validate again"
        return [Problem("version-too-new", ("schema_version",), message, hint)]
    card_format, names = format_of(card), ["claims"] if claims_only else _schemas_for(card)
    checked = _without_slice_extensions(data)
    problems = problems_under(card_format.validator(*names), checked, card_format)
    if card_format is not LATEST and any(problem.rule in _OF_OLD_FORMATS for problem in problems):
        raised = {**checked, "schema_version": LATEST.version}
        problems = list(_with_newer_format_offered(problems, LATEST.validator(*names), raised))
    return [*problems, *_unfilled_at(card)]


def _with_newer_format_offered(
    problems: list[Problem], latest: "Validator", raised: Any
) -> Iterator[Problem]:
    """Says of each error that the latest format would not find, that raising the version mends it."""
    left = {(problem.at, problem.rule) for problem in problems_under(latest, raised, LATEST)}
    offer = f"format {LATEST.version} allows this: raise schema_version, or run `fairness-card migrate`"
    for problem in problems:
        if (problem.at, problem.rule) in left or problem.rule not in _OF_OLD_FORMATS:
            yield problem
        else:
            yield replace(
                problem, hint=offer if problem.rule == "key-unknown" else f"{problem.hint}; {offer}"
            )


def _unfilled_at(card: dict[str, Any]) -> Iterator[Problem]:
    """The schema takes `at: TODO` for a label. Under `per` it cannot be one, since a map belongs there."""
    claims = card.get("claims")
    for index, claim in enumerate(claims if isinstance(claims, list) else ()):
        if isinstance(claim, dict) and "per" in claim and claim.get("at") == "TODO":
            message = "`at` is still a placeholder: TODO"
            yield Problem("placeholder", ("claims", index, "at"), message, WRITE_FILLS_IT)


def _is_newer(version: Any) -> bool:
    found = re.fullmatch(r"([0-9]{1,9})(?:\.([0-9]{1,9}))?(?:\.[0-9]+)?", str(version))
    return found is not None and (int(found[1]), int(found[2] or 0)) > tuple(
        map(int, LATEST.version.split("."))
    )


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


def problems_under(validator: "Validator", data: Any, card_format: Format) -> list[Problem]:
    """The problems that a validator finds in `data`. The format says what a placeholder is."""
    card = CardValue(card_format, cast(Schema, validator.schema), data)
    explained = _explained(validator, data, card)
    if misspellings := {
        explanation.problem.at: explanation for explanation in explained if explanation.meant
    }:
        # Whatever goes away once the misspellings are mended was only their echo.
        left = {
            explanation.problem
            for explanation in _explained(validator, _mended(data, (), misspellings), card)
        }
        explained = [
            explanation for explanation in explained if explanation.meant or explanation.problem in left
        ]
    return list(_with_misplaced_keys_joined(explained))


def _explained(validator: "Validator", checked: Any, written: CardValue) -> list[Explanation]:
    """The errors of `checked`, worded for the card as it is `written`."""
    nodes: dict[Pointer, CardValue] = {(): written}
    gap_errors: dict[Pointer, Explanation | None] = {(): None}
    found: dict[object, Explanation] = {}
    for error in validator.iter_errors(checked):
        at: Pointer = ()
        for step in error.absolute_path:
            above, at = at, (*at, step)
            if at not in nodes:
                nodes[at] = nodes[above] / step
                gap_errors[at] = gap_errors[above] or invalid_gap(nodes[at])
        if at and not nodes[at].is_written:
            continue  # it lies under a mended key
        gap_error = gap_errors[at]
        for explanation in [gap_error] if gap_error else _explain(error, nodes[at]):
            problem = explanation.problem
            what = None if problem.rule in _ONE_PER_VALUE else (explanation.missing or problem.message)
            found.setdefault((problem.at, what), explanation)
    return list(found.values())


def _explain(error: "ValidationError", node: CardValue) -> Iterator[Explanation]:
    keyword = str(error.validator)
    schema: Any = error.schema
    if "propertyNames" in error.relative_schema_path:
        yield conflict(node, str(error.instance), schema["description"])
    elif keyword == "anyOf" and "title" in schema:
        yield from filter(None, [uncovered_aspect(node, schema["title"])])
    elif node.at and (explanation := unfilled(node)):
        yield explanation
    elif keyword == "additionalProperties":
        yield from unknown_keys(node, schema)
    elif keyword == "contains":
        yield from _no_computable_rule(node)
    elif keyword in ("required", "dependentRequired", "anyOf"):
        yield from _missing_keys(error.instance, keyword, schema, node)
    else:
        yield invalid(node, keyword, schema)


def _missing_keys(section: Any, keyword: str, schema: Any, node: CardValue) -> Iterator[Explanation]:
    # A schema that only adds a demand describes why; one that defines a field describes the field.
    why = None if "type" in schema else schema.get("description")
    if keyword == "anyOf":
        yield missing(node, [option["required"][0] for option in schema[keyword]], why)
    elif keyword == "required":
        yield from (missing(node, [key], why) for key in schema[keyword] if key not in section)
    else:
        for present, needed in schema[keyword].items():
            absent = [key for key in needed if present in section and key not in section]
            yield from (missing(node, [key], f"{present} needs it") for key in absent)


def _no_computable_rule(node: CardValue) -> Iterator[Explanation]:
    # A rule that is computable but for its `flag_if`, or is not written yet, has a finding of its own.
    rules = [node / index for index in range(len(node.value))]
    if not any(names_a_quantity(rule.value) or invalid_gap(rule) or unfilled(rule) for rule in rules):
        message = "no decision rule can be computed, so no verdict can be checked"
        hint = "give one of them an id, a metric and bounds such as `flag_if: {above: 0.05}`"
        yield node.explain("rule-not-computable", message, hint)


def _mended(value: Any, at: Pointer, misspellings: dict[Pointer, Explanation]) -> Any:
    if at in misspellings and not misspellings[at].problem.on_key:
        return misspellings[at].meant
    if isinstance(value, list):
        return [_mended(item, (*at, index), misspellings) for index, item in enumerate(value)]
    if not isinstance(value, dict):
        return value
    mended = {}
    for key, item in value.items():
        misspelling = misspellings.get((*at, key))
        mended[misspelling.meant if misspelling and misspelling.problem.on_key else key] = _mended(
            item, (*at, key), misspellings
        )
    return mended


def _with_misplaced_keys_joined(explained: list[Explanation]) -> Iterator[Problem]:
    """A key that is indented wrongly is missing from its section, and unknown one level above or below."""
    strays = [
        explanation.problem.at
        for explanation in explained
        if explanation.problem.rule == "key-unknown" and not explanation.meant
    ]
    lacking = {
        (*explanation.problem.at, explanation.missing) for explanation in explained if explanation.missing
    }
    unknown_keys = set(strays)
    too_deep = {home: at for at in strays if (home := (*at[:-2], at[-1])) in lacking}
    too_shallow = {home: at for home in lacking if (at := (*home[:-2], home[-1])) in unknown_keys}
    moved = too_deep | too_shallow
    joined = set(moved.values())
    for explanation in explained:
        problem, home = explanation.problem, (*explanation.problem.at, explanation.missing or "")
        if home in moved:
            level = "deep" if home in too_deep else "far out"
            yield replace(
                problem, hint=f"{explanation.missing} stands one level too {level}; check its indentation"
            )
        elif not (problem.rule == "key-unknown" and problem.at in joined):
            yield problem


def cut_runs(problems: Iterable[Problem]) -> list[Problem]:
    """Cuts each run of like errors in the items of a list, and turns many placeholders into a to-do list."""
    runs: dict[tuple[str, Pointer, str], list[Problem]] = {}
    sections: dict[Pointer, list[Problem]] = {}
    for problem in problems:
        if problem.rule == "placeholder":
            sections.setdefault(problem.at[:1], []).append(problem)
        else:
            node = tuple(step for step in problem.at if isinstance(step, str))
            runs.setdefault((problem.rule, node, problem.hint), []).append(problem)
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
