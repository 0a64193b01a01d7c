"""A draft's `example_result` as claims, and its rules in words as rules that can be computed."""

import re
from typing import Any

from fairness_card.authoring import vocabulary
from fairness_card.authoring.outline import TODO, Outline
from fairness_card.card.edit import one_or_list
from fairness_card.card.labels import fold
from fairness_card.card.read_design import DESIGN_COLUMNS
from fairness_card.card.scalars import Plain
from fairness_card.card.stated import parse_stated
from fairness_card.findings.wording import listing

DraftRow = dict[str, Any]

_TAKES = ("gap", "ratio", "worst", "max", "min")  # the first that a text names counts
_VERDICTS = {"flagged": "flagged", "not flagged": "not-flagged", "unflagged": "not-flagged"}
_BOUNDS = {
    "at_least": ">=|≥|at least",
    "at_most": "<=|≤|at most",
    "above": ">|above|exceeds?|over|(?:more|greater|higher) than",
    "below": "<|below|under|(?:less|lower) than",
}
_NUMBER = r"[0-9]*\.?[0-9]+(?: ?%| ?pp)?"


def move_results(outline: Outline) -> None:
    """Whatever does not become a claim or a verdict stays in the card, under an `x-` key."""
    result = outline.data.pop("example_result", None)
    rows = _rows(result)
    columns = {name: [row[name] for row in rows] for name in (rows[0] if rows else ())}
    numbers = [name for name, cells in columns.items() if all(map(parse_stated, cells))]
    verdicts = [name for name, cells in columns.items() if all(map(_verdict, cells))][:1]
    per = _naming_columns(rows, [name for name in columns if name not in (*numbers, *verdicts)], numbers)
    grouping = {"per": one_or_list([*map(_design_name, per)])} if per else {}
    used = [] if per is None else [*per, *numbers, *verdicts]
    described = {"description": result["description"]} if used and result.get("description") else {}
    claims = [
        {
            "id": vocabulary.claim_id(vocabulary.tidy_name(name)),
            **described,
            **_quantity(name, outline),
            **grouping,
        }
        | {"value": _by_group(rows, per or [], [Plain(cell) for cell in columns[name]])}
        for name in numbers
        if name in used
    ]
    if claims:
        outline.data["claims"] = claims
        ids = listing(claim["id"] for claim in claims)
        outline.note(("claims",), f"example_result is now the claims {ids}, with the numbers that you stated")
        outline.note(("claims",), "each claim's metric and `take` are guessed from its column's name")
    stated = [
        _by_group(rows, per or [], [*map(_verdict, columns[name])]) for name in verdicts if name in used
    ]
    _compute_rules(outline, (grouping, stated[0]) if stated else None)
    is_whole = (
        claims
        and {*used} == {*columns}
        and ("rows" not in result or {*result} <= {"description", "columns", "rows"})
    )
    if result is not None and not is_whole:
        outline.data["x-example_result"] = result
        outline.note(
            ("x-example_result",),
            "not all of example_result became claims, so it is kept, unchecked, as x-example_result",
        )
    for at in [at for at in outline.comments if at[:1] == ("example_result",)]:
        home = ("claims",) if is_whole else ("x-example_result", *at[1:])
        outline.comments.setdefault(home, []).extend(outline.comments.pop(at))


def _rows(result: Any) -> list[DraftRow]:
    """From `columns` and `rows`, from rows that are maps, or from one map of names to numbers."""
    if not isinstance(result, dict):
        return []
    rows, names = (
        result.get("rows", [{k: v for k, v in result.items() if k != "description"}]),
        result.get("columns"),
    )
    if not isinstance(rows, list):
        return []
    if isinstance(names, list) and len({*map(str, names)}) == len(names):
        rows = [
            dict(zip(map(str, names), row, strict=True))
            if isinstance(row, list) and len(row) == len(names)
            else row
            for row in rows
        ]
    is_table = all(isinstance(row, dict) and row.keys() == rows[0].keys() for row in rows)
    return rows if is_table and all(isinstance(cell, str) for row in rows for cell in row.values()) else []


def _naming_columns(rows: list[DraftRow], labels: list[str], numbers: list[str]) -> list[str] | None:
    """The fewest leading columns of labels that tell the rows apart; None if they all do not."""
    if not numbers:
        return None
    least = 1 if labels and next(iter(rows[0])) == labels[0] else 0
    leading = (labels[:count] for count in range(least, len(labels) + 1))
    return next(
        (per for per in leading if len({tuple(row[x] for x in per) for row in rows}) == len(rows)), None
    )


def _design_name(header: str) -> str:
    role = vocabulary.role_of(header, is_numeric=False)
    return role if role in DESIGN_COLUMNS else vocabulary.tidy_name(header)


def _verdict(cell: str) -> str | None:
    return _VERDICTS.get(re.sub("[-_]", " ", fold(cell)))


def _by_group(rows: list[DraftRow], per: list[str], cells: list[Any]) -> Any:
    if not per:
        return cells[0]
    value: dict[str, Any] = {}
    for row, cell in zip(rows, cells, strict=True):
        inner = value
        for name in per[:-1]:
            inner = inner.setdefault(row[name], {})
        inner[row[per[-1]]] = cell
    return value


def _quantity(text: str, outline: Outline) -> dict[str, Any]:
    metrics = {metric["name"]: metric for metric in outline.named_metrics}
    name = text if text in metrics else vocabulary.best_match(text, metrics)
    said = set(vocabulary.words(text)) - set(vocabulary.words(name or ""))
    named = (take for take in _TAKES if said.intersection(vocabulary.TAKE_WORDS.get(take, take).split()))
    take = next(named, None)
    if take == "worst":
        take = "min" if name and metrics[name].get("worse") == "lower" else "max"
    return {"metric": name or TODO} | ({"take": take, "across": "slice"} if take else {})


def _compute_rules(outline: Outline, stated: tuple[dict[str, Any], Any] | None) -> None:
    """A rule whose words give a threshold gets a quantity. The first of them takes the stated verdicts."""
    rules = {
        index: rule for index, rule in enumerate(outline.data["decision_rules"]) if isinstance(rule, dict)
    }
    bounds = {index: found for index, rule in rules.items() if (found := _bound(str(rule.get("rule"))))}
    if not rules:
        rules[len(outline.data["decision_rules"])] = {}
        outline.data["decision_rules"] += rules.values()
    for index, bound in (bounds or {next(iter(rules)): {"above": TODO}}).items():
        rule, words = rules[index], str(rules[index].get("rule"))
        by_family = {"per": "family"} if {"family", "families"} & {*vocabulary.words(words)} else {}
        grouping, verdict = stated or (by_family, TODO)
        stated = None
        added = {
            "id": f"rule-{index + 1}",
            **_quantity(words, outline),
            **grouping,
            "flag_if": bound,
            "verdict": verdict,
        }
        for key, value in added.items():
            if key in rule and key not in ("id", "metric"):
                rule[f"x-{key}"] = rule.pop(key)
            rule.setdefault(key, value)
        outline.note(
            ("decision_rules", index), f"the quantity and threshold of {rule['id']} are read from its words"
        )


def _bound(words: str) -> dict[str, str] | None:
    for key, signs in _BOUNDS.items():
        if found := re.search(rf"(?<![a-z])(?:{signs})\s*({_NUMBER})", words, re.IGNORECASE):
            return {key: Plain(found[1])}
    return None
