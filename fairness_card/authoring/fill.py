"""`derive --write`: the values, verdicts, totals and hashes that a card should state and does not."""

from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction
from typing import Any

from fairness_card.audit import Audit, audit_card
from fairness_card.card.edit import edited, inline, one_or_list
from fairness_card.card.format import is_claims_file
from fairness_card.card.gaps import is_gap
from fairness_card.card.model import Card
from fairness_card.card.parse import Document
from fairness_card.card.scalars import Plain
from fairness_card.card.stated import Notation, Stated
from fairness_card.card.views import Claim
from fairness_card.claims.likely_mistakes import as_percent
from fairness_card.claims.results import UNDEFINED, DerivedHeadline, Result, result_key
from fairness_card.claims.stated_intervals import StatedInterval, part_of
from fairness_card.disclosures.design_checks import TOTAL_PROMPTS, TOTAL_SAMPLES
from fairness_card.evidence.needs import finer_tables, rested_on
from fairness_card.evidence.prompt_checks import PROMPT_FILE, prompt_file_entry
from fairness_card.findings import Pointer, Problem, json_pointer
from fairness_card.measures.takes import attaining
from fairness_card.measures.value import UndefinedError, decimal_text
from fairness_card.quantities.matching import is_tiny, with_exponent, written_like
from fairness_card.report import Change
from fairness_card.stats.estimate import NoIntervalError
from fairness_card.tables.headers import Needs
from fairness_card.tables.locate import TableFiles
from fairness_card.tables.read import TableReader

Values = Iterator[tuple[Pointer, Any]]

_DIGITS = 3  # for a new number: decimals at least, and significant digits


def filled(
    document: Document, reader: TableReader, *, results: bool = True, pin: bool = False
) -> tuple[Audit, list[Change]]:
    """The audit of the document once it is filled in, and what changed. Nothing is saved."""
    audit = audit_card(document, reader, numbers_only=True)
    changes: list[Change] = []
    refused: list[Pointer] = []
    # Hashes go first: no number is written from a table that is not the one that the card names.
    for wanted, step in ((pin, _hashes), (results, _results)):
        values = (
            dict(step(audit, reader)) if wanted and not any(p.is_error for p in document.problems) else {}
        )
        if values:
            new, left = edited(audit.document, values)
            refused += left
            changes += [_change(audit, at, value) for at, value in values.items() if at not in left]
            audit = audit_card(replace(new, problems=document.problems), reader, numbers_only=True)
    hint = "write it by hand, or give this place a value of its own in place of an alias"
    audit.problems += [
        Problem("value-shared", at, "this cannot be changed without changing another", hint) for at in refused
    ]
    return audit, changes


def _change(audit: Audit, at: Pointer, value: Any) -> Change:
    def text(data: Any) -> str:
        return str(data) if isinstance(data, str) else inline(data)

    old = audit.card.get(*at)
    return Change(pointer=json_pointer(at), old=None if old is None else text(old), new=text(value))


def _hashes(audit: Audit, reader: TableReader) -> Values:
    readings = {("tables", name): reading for name, reading in audit.evidence.readings.items()}
    found: dict[Pointer, TableFiles | None] = {
        at: r.files for at, r in readings.items() if r.cells is not None
    }
    if prompts := prompt_file_entry(audit.card):
        found[PROMPT_FILE] = reader.read(PROMPT_FILE, prompts, Needs()).files
    hashes = {at: files and files.sha256 for at, files in found.items()}
    hashes |= {("documents", name): reading.sha256 for name, reading in audit.evidence.documents.items()}
    for at, sha256 in hashes.items():
        if sha256 and sha256 != str(audit.card.get(*at, "sha256")).lower():
            yield (*at, "sha256"), sha256


def _results(audit: Audit, _: TableReader) -> Values:
    for at, total in (
        (TOTAL_PROMPTS, audit.design.total_prompts),
        (TOTAL_SAMPLES, audit.design.total_samples),
    ):
        section = audit.card.get(at[0])
        if (
            total is not None
            and isinstance(section, dict)
            and not is_gap(section)
            and is_blank(audit.card, at)
        ):
            yield at, Plain(total)
    for derived in audit.claims + audit.rules:
        if derived.is_derivable and _tables_hold(derived, audit):
            yield from _headline(derived, audit)
    for stated in audit.intervals:
        if stated.derived.is_derivable and _tables_hold(stated.derived, audit):
            yield from _interval_values(stated, audit)


def _tables_hold(derived: DerivedHeadline, audit: Audit) -> bool:
    """A shortfall stops only the numbers that it touches, and those have no value already."""
    tables = rested_on(derived.leaves, audit.engine.plan)
    names = {name for table in tables for name in (table, *finer_tables(audit.card, table))}
    doubts = (
        p for p in audit.evidence.problems if p.rule in ("table-hash", "rollup-mismatch", "signal-mismatch")
    )
    return not any(problem.at[1] in names for problem in doubts)


def _headline(derived: DerivedHeadline, audit: Audit) -> Values:
    claim = derived.entry.view
    start = (*derived.entry.at, result_key(derived.entry))
    if any(s.at[: len(start)] == start and not is_blank(audit.card, s.at) for s in derived.misshapen):
        return
    sibling = next(filter(None, (result.number for result in derived.results)), None)
    for result in derived.results:
        blank = is_blank(audit.card, result.at)
        if not isinstance(claim, Claim):
            verdict = result.verdict or (
                UNDEFINED if result.is_undefined and not audit.card.is_first_format else None
            )
            if verdict and result.status != "match" and not isinstance(result.written, dict):
                yield result.at, verdict
            continue
        # A number that a document prints is its author's to correct.
        if not result.place and (number := _number(result, blank, sibling, derived.is_rate)) is not None:
            yield result.at, Plain(number)
        yield from _attained(result, derived, claim, audit)


def _number(result: Result, blank: bool, sibling: Stated | None, rate: bool) -> str | None:
    if result.value is None:
        return UNDEFINED if blank and result.is_undefined else None
    exact, stated = result.value.exact, result.number
    if stated is not None:
        return (
            written_like(exact, as_percent(stated, result, rate) or stated, rate)
            if result.status != "match" and not result.is_right_but_for_at
            else None
        )
    if not blank and result.written != UNDEFINED:
        return None  # a bound is the author's own statement, right or wrong
    if sibling is not None:
        like = result.notation.number(written_like(exact, sibling, rate))
        if like is not None and abs(like.value - exact) <= abs(exact) / 10:
            return like.text
    return _fresh_number(exact, rate, result.notation)


def _attained(result: Result, derived: DerivedHeadline, claim: Claim, audit: Audit) -> Values:
    """Only where the claim has an `at` that is wrong or still to be filled in."""
    start = (*derived.entry.at, "at")
    at = result.wrong_at.at if result.wrong_at else (*start, *result.group.values())
    asks = "at" in audit.card.get(*derived.entry.at) and (
        is_blank(audit.card, start) or audit.card.is_placeholder(*at)
    )
    if result.value and claim.take in ("max", "min") and (result.wrong_at or asks):
        labels = attaining(claim.take, audit.engine.across(claim, result.selection))[0]
        yield at, one_or_list(labels)


def is_blank(card: Card, at: Pointer) -> bool:
    return card.get(*at) in (None, "", {}) or card.is_placeholder(*at)


def _fresh_number(number: Fraction, rate: bool, notation: Notation) -> str:
    if notation.in_percent:
        return _fresh_number(number * 100, False, replace(notation, in_percent=False))
    if notation.as_printed and is_tiny(number):
        return with_exponent(number)
    if number.denominator == 1 and not rate and number:
        return str(number)
    decimals = _DIGITS
    while (scaled := abs(number) * 10**decimals).denominator != 1 and scaled < 10 ** (_DIGITS - 1):
        decimals += 1
    return decimal_text(number, decimals)


def _interval_values(stated: StatedInterval, audit: Audit) -> Iterator[tuple[Pointer, Any]]:
    """The ends of an interval that are blank or wrong. Those that cannot be checked stay as written."""
    card, rate = audit.card, stated.derived.is_rate
    if any(p.rule in ("interval-invalid", "column-unknown", "result-shape") for p in stated.problems):
        return

    given = {(end, *result.group.values()): result for end, result in stated.results()}
    values: dict[Pointer, Any] = {}
    used, typed = [], [end for end in stated.parts(card) if end not in stated.printed]
    for own in (result for result in stated.wanted(card) if result.value):
        try:
            used.append(stated.request.interval(stated.claim, own.selection, audit.engine, audit.design))
        except (NoIntervalError, UndefinedError):
            continue  # the end stays blank, which has its own finding
        for end, value in ((end, value) for end in typed if (value := part_of(used[-1], end))):
            exact, old = value.exact, given.get((end, *own.group.values()))
            at = old.at if old else (*stated.at, end, *own.group.values())
            like = old and old.number
            if old and like and old.status == "mismatch":
                values[at] = Plain(written_like(exact, like, rate))
            elif is_blank(card, at):
                model = own.number
                in_percent = model is not None and model.shift and model.decimals > 2
                values[at] = Plain(
                    written_like(exact, model, rate)
                    if model and in_percent
                    else _fresh_number(exact, rate, own.notation)
                )
    if values:
        columns = next((list(interval.cluster) for interval in used if interval.cluster), None)
        cluster = "none" if columns is None else columns if is_claims_file(card.data) else "prompt"
        method = next((interval.method for interval in used if interval.method != "fixed"), "wilson")
        settings = {"level": Plain("0.95"), "method": method, "cluster": cluster}
        if method == "bootstrap" and not card.is_first_format:  # there, that word means the percentile method
            del settings["method"]
        values |= {
            (*stated.at, key): value for key, value in settings.items() if is_blank(card, (*stated.at, key))
        }
    yield from values.items()
