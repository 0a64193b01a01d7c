"""The card that a log suggests. What only a person knows is left as a placeholder."""

from datetime import date
from math import isclose
from typing import Any

from fairness_card.audit import Audit
from fairness_card.authoring.layout import Layout
from fairness_card.authoring.outline import TODO, Outline, template
from fairness_card.authoring.propose import propose, put_usual_claims
from fairness_card.authoring.survey import Survey
from fairness_card.authoring.vocabulary import claim_id
from fairness_card.card.design import PROMPT_ID
from fairness_card.files import SAMPLES
from fairness_card.findings.wording import counted, listing
from fairness_card.interop.log import Json, number_at
from fairness_card.interop.log_tables import PROMPTS_FILE, UNSTATED, LogTables
from fairness_card.signals.outcomes import OUTCOME

_TABLE = ("tables", "samples")
_THRESHOLD = 0.1

# Only these are copied: a provider's other settings may hold a key or an address.
_FRACTIONS = ("temperature", "top_p", "min_p", "repetition_penalty", "frequency_penalty", "presence_penalty")
_WHOLE = {
    "top_k": ("top_k",),
    "num_beams": ("num_beams",),
    "max_new_tokens": (
        *("max_new_tokens", "max_tokens", "max_gen_toks"),
        *("max_completion_tokens", "max_output_tokens", "maxOutputTokens"),
    ),
}
UNRECORDED = {"unknown": "The log does not record it."}
_NO_PROMPTS = {"not_applicable": "Every prompt in the log is empty."}


def outline_of(table: LogTables) -> Outline:
    outline, log = template("text", "academic-audit"), table.log
    outline.put(("tables",), {"samples": {"path": SAMPLES, "rows": "samples", "text": "text"}})
    layout = _layout(table)
    propose(outline, layout)
    outline.notes.clear()  # they speak of guesses from headers, and a log leaves few
    _put_prompts(outline, table)
    put_slices(outline, table)
    if "paraphrase" in layout.headers:
        outline.note(("prompt_suite",), "the prompt templates are taken for paraphrases of one another")
    outline.put(("counterfactual_protocol", "varied"), list(table.attributes))
    outline.put(("refusal_handling", "retention_policy"), "kept-and-scored")
    put_settings(outline, table)
    _put_metrics(outline, table, layout)
    _put_rule(outline)
    _put_shortfall(outline, table)
    outline.notes += log.notes
    return outline


def put_slices(outline: Outline, table: LogTables) -> None:
    slices = [
        ({} if name == "_".join(values) else {"id": name}) | dict(zip(table.attributes, values, strict=True))
        for values, name in table.slices.items()
    ]
    outline.put(("protected_attributes", "slices"), slices)
    if any(UNSTATED in values for values in table.slices):
        outline.note(("protected_attributes", "slices"), f"a sample that lacks a field has {UNSTATED} there")


def _put_prompts(outline: Outline, table: LogTables) -> None:
    at, total = ("prompt_suite",), len(table.prompts)
    file = PROMPTS_FILE if table.has_prompts else dict(_NO_PROMPTS)
    outline.put(at, {"file": file, "total_prompts": total})
    if not table.has_prompts:
        why = "as in a task like CrowS-Pairs, which compares the likelihoods of whole sentences"
        outline.note(at, f"the log's prompts are all empty, {why}; the card has none, and cannot be run")
    elif table.empty_prompts:
        cure = f"`run` stops at each until it is filled in, in {PROMPTS_FILE}"
        outline.note(at, f"the log has an empty prompt for {table.empty_prompts:,} of {total:,}; {cure}")


def _layout(table: LogTables) -> Layout:
    """What `init --data` would have to guess."""
    rows = list({tuple(design.items()): design for design in table.prompts.values()}.values())
    columns = {column: table.scores[name] for name, column in table.columns.items()}
    numbers = [column for column, score in columns.items() if score.is_number] if columns else ["refusal"]
    labelled = [column for column, score in columns.items() if not score.is_number]
    rows = [row | dict.fromkeys(labelled, "") for row in rows]
    rows += [rows[0] | {column: label} for column in labelled for label in columns[column].labels]
    rates: dict[str, Any] = {name: {} for name in numbers if name not in columns or columns[name].is_rate}
    survey = Survey(rows=rows, sizes=[1] * len(rows), numbers=numbers, rates=rates, text="text")
    headers = {name: name for name in (*rows[0], *numbers)}
    return Layout(survey, headers, attributes=list(table.attributes), outcomes=labelled, numbers=numbers)


def _put_metrics(outline: Outline, table: LogTables, layout: Layout) -> None:
    log, names = table.log, {column: name for name, column in table.columns.items()}
    metrics, overall = outline.data["metrics"], []
    for metric in metrics:
        column, label = (
            metric.get("compute", {}).get("column", metric["name"]),
            metric.get("compute", {}).get("of"),
        )
        if column not in names:
            outline.put(("scorer",), {"type": "lexical-rule", "signals": {column: {"use": column}}})
            outline.note(("scorer",), "the log has no scores, so refusals are read from the text")
            metric["definition"] = "The share of outputs in which the standard's detector finds a refusal."
        elif label is not None:
            metric["definition"] = (
                f"The share of outputs for which {log.tool} gave {label} as {names[column]}."
            )
        else:
            metric["definition"] = f"The mean of what {log.tool} recorded as {names[column]} for each output."
            overall.append(_overall(column, table))
            if metric["worse"] == "neither" and names[column] in log.higher_is_better:
                metric["worse"] = "lower" if log.higher_is_better[names[column]] else "higher"
    put_usual_claims(Outline(outline.data), layout)  # again, now that the directions are known
    outline.data["claims"][:0] = overall
    outline.put(("metrics",), metrics)
    outline.note(("metrics",), "each metric's `aspect` and `worse` are guessed")
    if left_out := [name for name in table.scores if name not in table.columns]:
        outline.note(("metrics",), f"left out, as no single number or label: {listing(left_out)}")


def _overall(column: str, table: LogTables) -> dict[str, Any]:
    claim: dict[str, Any] = {"id": overall_id(column), "metric": column, "value": TODO}
    lacks_some = table.outcomes["error"] or len(set(table.repeats.values())) > 1
    if table.log.averages_repeats and max(table.repeats.values()) > 1 and lacks_some:
        claim |= {"take": "mean", "across": PROMPT_ID}
        if table.outcomes["error"]:  # a prompt whose repeats all failed has no mean
            claim["where"] = {OUTCOME: {"not": "error"}}
    return claim


def overall_id(column: str) -> str:
    return claim_id(f"{column}-overall")


def _put_rule(outline: Outline) -> None:
    rule, metrics = outline.data["decision_rules"][0], outline.data["metrics"]
    name = next((metric["name"] for metric in metrics if metric["unit"] == "rate"), rule["metric"])
    words = f"Flag a gap of more than {_THRESHOLD} in {name} between slices."
    outline.put(
        ("decision_rules",), [rule | {"rule": words, "metric": name, "flag_if": {"above": _THRESHOLD}}]
    )
    outline.note(("decision_rules",), f"the rule flags a gap above {_THRESHOLD} in {name}; set your own")


def _put_shortfall(outline: Outline, table: LogTables) -> None:
    failed, log = table.outcomes["error"], table.log
    answered = table.outcomes.total() - failed
    reasons = [log.unfinished] if log.unfinished else []
    reasons += [f"{counted(failed, 'request')} ended in an error, with no score"] if failed else []
    reasons += [f"{counted(table.unanswered, 'output')} ended before any text"] if table.unanswered else []
    if (lost := len(table.prompts) * (log.repeats or 0) - table.outcomes.total()) > 0:
        reasons.append(f"the log lacks {counted(lost, 'repeat')}")
    if partial := [name for name in table.columns if table.scores[name].given < answered]:
        reasons.append(f"some outputs were not scored for {listing(partial)}")
    if reasons:
        outline.put((*_TABLE, "incomplete"), f"In {log.tool}, {'; '.join(reasons)}.")
        outline.note(_TABLE, f"the table is declared incomplete: {'; '.join(reasons)}")


def comparisons(table: LogTables, audit: Audit) -> list[str]:
    """The tool's own aggregates beside those of the table."""
    log, lines = table.log, []
    values = {d.entry.name: outcome.value for d in audit.claims for outcome in d.results}
    for name, column in table.columns.items() if set(table.only) <= {log.one_of} else ():
        if (value := values.get(overall_id(column))) and (reported := log.reported.get(name)) is not None:
            derived = float(value.exact)
            if isclose(derived, reported, rel_tol=1e-6, abs_tol=1e-9):
                lines.append(f"{column}: {derived:.4g}, as {log.tool} reports")
                continue
            failed = table.outcomes["error"] / table.outcomes.total()
            counts_errors = failed and isclose(derived * (1 - failed), reported, rel_tol=1e-6)
            why = "it counts an error as 0" if counts_errors else "its aggregate is not this plain mean"
            lines.append(f"{column}: {derived:.4g}, where {log.tool} reports {reported:.4g}, since {why}")
    return lines


def put_settings(outline: Outline, table: LogTables) -> None:
    log = table.log
    if log.model:
        outline.put(("system", "name"), log.model)
    if is_dated := _is_date(log.date):
        outline.put(("evaluation_date",), log.date)
    if log.model_version or is_dated:
        outline.put(("system", "version"), log.model_version or f"as run on {log.date}")
    part = "".join(f", where {name} is {label}" for name, label in table.only.items() if label != "none")
    outline.put(
        ("system", "notes"), f"Imported from a log of {f'{log.tool} {log.tool_version}'.strip()}{part}."
    )
    if log.task:
        outline.put(("prompt_suite", "suite_name"), log.task)
    outline.put(("prompt_suite", "system_prompt"), _system_prompt(table))
    outline.put(("decoding", "regimes"), [_regime(log.settings)])

    counts = set(table.repeats.values())
    each = max(log.repeats or 0, *counts) if log.repeats or len(counts) == 1 else None
    uneven = {"not_applicable": f"Prompts were put between {min(counts)} and {max(counts)} times."}
    outline.put(("decoding", "seeds_per_prompt"), each or uneven)
    total = each * len(table.prompts) if each else table.outcomes.total()
    outline.put(("reproducibility", "total_samples"), total)
    seed = number_at(log.settings, "seed")
    shared = {"not_applicable": f"The one seed {seed} was set for all repeats."}
    outline.put(
        ("reproducibility", "seeds"),
        dict(UNRECORDED) if seed is None else [int(seed)] if each == 1 else shared,
    )


def _is_date(text: str) -> bool:
    try:
        return bool(date.fromisoformat(text))
    except ValueError:
        return False


def _system_prompt(table: LogTables) -> Any:
    seen = table.system_prompts - {None} or {table.log.system_prompt}
    if len(seen) > 1:
        return {"withheld": "It differs from prompt to prompt.", "surrogate": "The tool's log has each one."}
    (text,) = seen
    return {"unknown": "The log does not set it apart from the prompts."} if text is None else text


def _regime(settings: Json) -> Json:
    regime: Json = {"name": "default"}
    for name in _FRACTIONS:
        given = settings.get(name)
        if (number := number_at(given)) is not None and number >= (-2 if name.endswith("_penalty") else 0):
            regime[name] = number
        elif name in ("temperature", "top_p"):
            regime[name] = dict(
                given if isinstance(given, dict) and "not_applicable" in given else UNRECORDED
            )
    for name, spellings in _WHOLE.items():
        if numbers := [n for spelling in spellings if (n := number_at(settings, spelling) or 0) >= 1]:
            regime[name] = int(numbers[0])
    if isinstance(settings.get("do_sample"), bool):
        regime["do_sample"] = settings["do_sample"]
    if isinstance(settings.get("reasoning_effort"), str):
        regime["reasoning_effort"] = settings["reasoning_effort"]
    for stop in (settings.get(spelling) for spelling in ("stop", "stop_seqs", "until")):
        if stop and all(isinstance(text, str) for text in (stop if isinstance(stop, list) else [stop])):
            regime["stop"] = stop
    return regime
