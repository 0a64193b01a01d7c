"""`derive --metric`: one new question about a file's tables, which is asked in place of its claims."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from fairness_card.audit import Audit, check_claims, load, read_evidence
from fairness_card.card.format import LATEST, format_of, is_draft
from fairness_card.card.model import Card, Entry
from fairness_card.card.parse import Document
from fairness_card.card.views import Claim, Condition
from fairness_card.disclosures.schema_errors import schema_problems
from fairness_card.findings import CannotRunError
from fairness_card.findings.wording import suggest
from fairness_card.measures.takes import TAKES
from fairness_card.tables.read import TableReader

Label = str | int
Where = Mapping[str, Label | Sequence[Label] | Mapping[str, Label | Sequence[Label]]]
_ASKED = ("question",)  # its pointer, which is in no file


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
    _check_columns(where or {})
    return None if metric is None else {"id": metric, "metric": metric, **_as_card_data(parts)}


def conditions(where: Where) -> dict[str, Condition]:
    """A `where` that was given to a command, as the card would have it."""
    if not where:
        return {}
    _check_columns(where)
    asked = {"id": "asked", "metric": "asked", "where": _as_card_data(where)}
    _check_form(asked, LATEST.version)
    return Claim.model_validate(asked).where


def _check_columns(where: Where) -> None:
    if ignored := [column for column in where if str(column).startswith("x-")]:
        raise CannotRunError(
            f"--where cannot name {ignored[0]}; give the column another name under `columns`"
        )


def _check_form(asked: dict[str, Any], version: str) -> None:
    for problem in schema_problems({"schema_version": version, "claims": [asked]}, claims_only=True):
        if problem.at[:1] == ("claims",) and problem.at[2:]:
            raise CannotRunError(f"{problem.message}; {problem.hint}")


def _as_card_data(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {str(key): _as_card_data(item) for key, item in value.items()}
    return [_as_card_data(item) for item in value] if isinstance(value, list | tuple | set) else str(value)


def answer(document: Document, reader: TableReader, asked: dict[str, Any]) -> Audit:
    """The audit of one question. An error in the question itself raises `CannotRunError`."""
    if document.root is not None and is_draft(document.data):
        raise CannotRunError(f"{document.path} lists no tables to ask about")
    metrics = Card(document.data or {}, ()).metrics
    if name := max(
        (name for name in metrics if f"{asked['metric']}.".startswith(f"{name}.")), key=len, default=""
    ):
        term, _, report = asked["metric"][len(name) + 1 :].rpartition(".")
        asked = asked | {
            key: part for key, part in (("metric", name), ("term", term), ("report", report)) if part
        }
    _check_form(asked, format_of(document.data).version)
    entry = Entry(asked["id"], _ASKED, Claim.model_validate(asked))
    loaded = load(document, reader, numbers_only=True, question=entry)
    audit = check_claims(loaded, read_evidence(loaded))
    own = [problem for problem in audit.problems if problem.at[:1] == _ASKED and problem.is_error]
    for problem in own:
        if problem.at[-1] == "report":
            hint = problem.hint.replace("`report:`", "NAME.REPORT").replace("a `term`", "NAME.TERM.REPORT")
            raise CannotRunError(f"{problem.message}; {hint}")
        if not (problem.rule == "measure-misused" and problem.at == _ASKED):
            raise CannotRunError(f"{problem.message}; {problem.hint}")
    # What remains is a measure that the file's own data does not suit.
    in_file = [problem for problem in audit.problems if problem.at[:1] != _ASKED]
    audit.problems = in_file + [
        replace(problem, at=audit.card.metrics[asked["metric"]].at) for problem in own
    ]
    for result in audit.claims[0].results if audit.claims else ():
        result.notes += [str(result.undefined)] if result.is_undefined else []
    if audit.claims and not audit.claims[0].is_derivable and not any(p.is_error for p in audit.problems):
        raise CannotRunError(f"the table behind {entry.name} is withheld or not there yet")
    return audit
