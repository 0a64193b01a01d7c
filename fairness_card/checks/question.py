"""One new question of a file's tables, in place of its claims."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from fairness_card.card.document import Document
from fairness_card.card.schemas import is_draft
from fairness_card.checks.audit import Audit, audit_card
from fairness_card.findings import CannotRunError, Problem
from fairness_card.findings.wording import suggest
from fairness_card.measures.takes import TAKES
from fairness_card.tables.request import Access

Labels = str | int | Sequence[str | int]
Where = Mapping[str, Labels | Mapping[str, Labels]]
_ASKED = ("claims", 0)


def question(
    metric: str | None,
    where: Where | None,
    take: str | None,
    across: str | Sequence[str],
    per: str | Sequence[str],
) -> dict[str, Any] | None:
    """The claim, with no value, that asks it; None if nothing is asked."""
    parts = {
        key: part
        for key, part in (("where", where), ("take", take), ("across", across), ("per", per))
        if part
    }
    if metric is None and parts:
        raise CannotRunError(f"--{next(iter(parts))} needs --metric")
    if bool(take) != bool(across):
        raise CannotRunError("--take and --across go together, as in --take max --across slice")
    if take and take not in TAKES:
        raise CannotRunError(f"there is no take {take}; {suggest(take, TAKES, 'takes')}")
    if ignored := [column for column in where or () if str(column).startswith("x-")]:
        raise CannotRunError(
            f"--where cannot name {ignored[0]}; give the column another name under `columns`"
        )
    return None if metric is None else {"id": metric, "metric": metric, **_as_card_data(parts)}


def answer(document: Document, access: Access, claim: dict[str, Any]) -> Audit:
    if document.root is not None and is_draft(document.data):
        raise CannotRunError(f"{document.path} lists no tables to ask about")
    others = {key: value for key, value in (document.data or {}).items() if key != "decision_rules"}
    audit = audit_card(replace(document, data={**others, "claims": [claim]}), access, numbers_only=True)
    asked = [p for p in audit.problems if p.at[:2] == _ASKED and p.is_error and not _is_expected(p)]
    for problem in asked:
        if not (problem.rule == "measure-misused" and problem.at == _ASKED):
            raise CannotRunError(f"{problem.message}; {problem.hint}")
    # What remains is a measure that the file's own data does not suit.
    in_file = [p for p in audit.problems if p.at[:2] != _ASKED and not _is_expected(p)]
    audit.problems = in_file + [replace(p, at=audit.card.metrics[claim["metric"]].at) for p in asked]
    for outcome in audit.claims[0].outcomes if audit.claims else ():
        outcome.status = None
        outcome.notes += [str(outcome.undefined)] if outcome.is_undefined else []
    if audit.claims and not audit.claims[0].is_derivable and not any(p.is_error for p in audit.problems):
        raise CannotRunError(f"the table behind {claim['metric']} is withheld or not there yet")
    return audit


def _is_expected(problem: Problem) -> bool:
    return problem.rule == "result-unchecked" or (problem.rule == "key-missing" and problem.at == _ASKED)


def _as_card_data(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {str(key): _as_card_data(item) for key, item in value.items()}
    return [_as_card_data(item) for item in value] if isinstance(value, list | tuple | set) else str(value)
