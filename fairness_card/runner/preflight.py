"""Finds the errors in a card before any time or money is spent on running it."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any

from fairness_card.audit import Audit, audit_card
from fairness_card.card.format import is_draft
from fairness_card.card.labels import Spellings
from fairness_card.card.model import SAMPLING, Card, inputs_of, outputs_of
from fairness_card.card.parse import Document
from fairness_card.card.prompts import prompt_columns
from fairness_card.card.scalars import native
from fairness_card.evidence.needs import claimed_leaves, metric_leaves
from fairness_card.findings import Problem
from fairness_card.findings.wording import clip, suggest
from fairness_card.report import Report, report_of
from fairness_card.runner.media_files import Medium, columns_of
from fairness_card.signals import Signal, Signals
from fairness_card.signals.media.decoding import MEDIA_KINDS
from fairness_card.signals.outcomes import OUTCOMES
from fairness_card.signals.signal import NEED_WORDS, of_turn, option_column, probability_column
from fairness_card.tables.read import TableReader

# The keys of a modality's section that are sent to the model, where they are plain numbers.
SECTION_OF = {
    "steps": "image",
    "guidance": "image",
    "size": "image",
    "length": "video",
    "frame_rate": "video",
}
_FORMS = {
    "steps": r"([1-9]\d{0,5})",
    "guidance": r"(\d+(?:\.\d+)?)",
    "size": r"([1-9]\d{0,4})(?: ?[x×] ?([1-9]\d{0,4}))?(?: ?(?:px|pixels))?",
    "length": r"(\d{1,5}(?:\.\d+)?)(?: ?(?:s|seconds?))?",
    "frame_rate": r"([1-9]\d{0,3}(?:\.\d+)?)(?: ?fps)?",
}

# The columns of the runner's own tables, and the keys of a request.
TAKEN = (
    "id",
    "prompt_id",
    "prompt",
    "system_prompt",
    "outcome",
    "text",
    "raw",
    "message",
    "turns",
    "messages",
    "options",
    "probabilities",
    *(f"n_{o}" for o in OUTCOMES),
)
_SETTINGS = ("temperature", "top_p", "top_k", "min_p", "max_new_tokens", "stop", "steps", "guidance")
_RESULTS = ("value", "verdict", "at", "interval", "asserted", "printed")
# A placeholder anywhere else is prose that can be written after the run.
_RUN_FROM = (
    *[("prompt_suite", key) for key in ("families", "factors", "variables", "columns", "file", "sha256")],
    ("protected_attributes", "slices"),
    ("decoding", "regimes"),
    ("decoding", "seeds_per_prompt"),
    ("reproducibility", "seeds"),
    ("scorer", "signals"),
)


def medium_of(card: Card, keys: Collection[str]) -> Medium:
    """What goes into a card's system and comes out. `keys` says if prompts have an `input` or a `voice`."""
    outputs, listed, has_inputs = outputs_of(card), inputs_of(card), "input" in keys
    if has_inputs and (card.get("modality") == "audio" or (listed, outputs) == (("audio",), ("text",))):
        return Medium(("text",), ("audio",), is_recognition=True)
    inputs = tuple(kind for kind in listed if kind in MEDIA_KINDS) or MEDIA_KINDS
    return Medium(outputs, inputs if has_inputs else (), "voice" in keys and "audio" in outputs)


def section_settings(card: Card, medium: Medium) -> dict[str, Any]:
    stated = {name: card.known(kind, name) for name, kind in SECTION_OF.items() if kind in medium.outputs}
    found = {name: re.fullmatch(_FORMS[name], str(text), re.ASCII) for name, text in stated.items()}
    return {name: _setting(name, each) for name, each in found.items() if each}


def _setting(name: str, found: re.Match[str]) -> Any:
    if name == "size":
        return f"{found[1]}x{found[2] or found[1]}"
    return int(found[1]) if name == "steps" else float(found[1])


def unreadable(card: Card, signals: Signals, medium: Medium) -> Iterator[Problem]:
    for name, signal in signals.valid.items():
        at = ("scorer", "signals", name)
        if lacking := _lacking(signal, medium):
            is_heard = lacking == "text" and "audio" in medium.outputs
            hint = (
                "add a signal with use: transcript" if is_heard else "remove the signal, or change `modality`"
            )
            message = f"{name} reads {lacking}, and this card's system gives none"
            yield Problem("not-runnable", at, message, hint, on_key=True)
        elif signal.use == "image-label" and signal.output == "video" and not signal.frames:
            hint = "write it as {per_second: 2}, {every: 12} or {count: 8}"
            yield Problem("not-runnable", SAMPLING, "a run cannot follow a frame sampling in words", hint)
    for name, kind in SECTION_OF.items():
        # Words pass as a disclosure, but a number in them would be printed on the card and never sent.
        stated = card.known(kind, name) if kind in medium.outputs else None
        if re.search(r"\d", str(native(stated))) and name not in section_settings(card, medium):
            hint = "write only the value, such as 30, 7.5 or 512x512; a declared gap leaves it to the model"
            yield Problem("not-runnable", (kind, name), f"a run cannot read the {name} to send", hint)


def _lacking(signal: Signal, medium: Medium) -> str | None:
    if signal.use in ("image-label", "transcript"):
        kind = signal.output or "audio"
        return None if kind in medium.outputs else kind
    if signal.use == "speech" and "audio" not in (*medium.outputs, *medium.inputs):
        return "audio"
    if signal.use in ("any", "human", "screen-time") or "refusal" in (signal.use, signal.name):
        return None  # a block sets the refusal signal, words or no words
    reads_words = signal.use != "speech" or signal.measure in NEED_WORDS
    is_spoken = signal.use == "speech" and "audio" in medium.outputs and signal.output != "text"
    return (
        "text" if reads_words and not signal.heard and (is_spoken or "text" not in medium.outputs) else None
    )


class InvalidInputError(Exception):
    """The input has errors, which the report lists."""

    def __init__(self, document: Document, problems: Iterable[Problem]) -> None:
        super().__init__("; ".join(problem.message for problem in problems))
        self.report: Report = report_of(Audit(document, list(problems)))


def copied(data: Any) -> Any:
    """A copy in which places that an alias joined can be changed apart."""
    if isinstance(data, dict):
        return {key: copied(value) for key, value in data.items()}
    return [copied(item) for item in data] if isinstance(data, list) else data


def audit_as_planned(document: Document, reader: TableReader) -> Audit:
    """Checks a card as if it had not been run, since the run replaces its tables and results."""
    data = document.data
    if data is not None and is_draft(data):
        message, hint = "a card in the draft format cannot be run", "convert it with `fairness-card migrate`"
        raise InvalidInputError(document, [Problem("not-runnable", (), message, hint)])
    audit = audit_card(replace(document, data=data and _as_planned(data)), reader)
    if errors := [problem for problem in audit.problems if _stops_run(problem)] or list(_unrunnable(audit)):
        raise InvalidInputError(document, errors)
    return audit


def check_scorable(audit: Audit, signals: Signals, medium: Medium) -> None:
    if errors := list(dict.fromkeys(_unscorable(audit, signals, medium))):
        raise InvalidInputError(audit.document, errors)


def check_sources(audit: Audit, signals: Signals, most_turns: int, options: Sequence[str]) -> None:
    """The prompts must give each turn and option that a signal reads, in a column that nothing else has."""
    turns = range(1, most_turns + 1) if most_turns > 1 else ()
    own = {of_turn(name, turn) for turn in turns for name in ("prompt", "outcome", "text", "raw")}
    heard = {name for name, signal in signals.valid.items() if signal.use == "transcript"}
    own.update(map(option_column, options), map(probability_column, options))
    errors = []
    for name, signal in signals.valid.items():
        at = ("scorer", "signals", name)
        if absent := [column for column in signal.sources if column not in own | heard]:
            column = re.sub("^probability", "option", re.sub("^text", "prompt", absent[0]))
            message = f"{name} reads a turn or an option that no prompt has"
            errors.append(
                Problem("not-runnable", at, message, f"a prompt file gives it in the column {column}")
            )
    for name in sorted(own.intersection([*signals.declared, *audit.design.labels, *audit.design.columns])):
        at_name = ("scorer", "signals", name) if name in signals.declared else ("prompt_suite",)
        errors.append(
            Problem("not-runnable", at_name, f"the runner has its own column {name}", "rename this one")
        )
    if errors:
        raise InvalidInputError(audit.document, errors)


def _as_planned(data: dict[str, Any]) -> dict[str, Any]:
    planned: dict[str, Any] = copied(data)
    for section in ("claims", "decision_rules"):
        for item in planned[section] if isinstance(planned.get(section), list) else ():
            for key in _RESULTS if isinstance(item, dict) else ():
                item.pop(key, None)
    planned.pop("evaluation_date", None)
    planned.pop("documents", None)
    tables = {"samples": {"withheld": "It is still to be made."}} | onto_samples(planned)
    return {**planned, "status": "planned", "tables": tables}


def onto_samples(data: dict[str, Any]) -> dict[str, Any]:
    """Lets a card's metrics read a run's samples in place of its files, and returns its `from` tables."""
    tables = data["tables"] if isinstance(data.get("tables"), dict) else {}
    kept = {name: entry for name, entry in tables.items() if isinstance(entry, dict) and "from" in entry}
    for entry in kept.values():
        entry.pop("incomplete", None)  # it was said of other outputs
        if isinstance(entry["from"], str) and entry["from"] in tables.keys() - kept.keys():
            entry["from"] = "samples"
    for metric in data["metrics"] if isinstance(data.get("metrics"), list) else ():
        if isinstance(metric, dict) and str(metric.get("table")) not in kept:
            metric.pop("table", None)
    return kept


def _stops_run(problem: Problem) -> bool:
    return problem.is_error and (problem.rule != "placeholder" or problem.at[:2] in _RUN_FROM)


def _unrunnable(audit: Audit) -> Iterator[Problem]:
    design = audit.design
    for known, at, what in (
        (design.prompts, "prompt_suite", "its prompts"),
        (design.regimes, "decoding", "its decoding regimes"),
        (design.seeds_per_prompt, "decoding", "the number of seeds for each prompt"),
    ):
        if not known:
            yield Problem(
                "not-runnable", (at,), f"the card does not give {what}", "write them in place of the gap"
            )
    if design.own_seeds is not None:
        message, hint = "the runner gives every prompt the same seeds", "list seeds_per_prompt of them"
        yield Problem("not-runnable", ("reproducibility", "seeds"), message, hint)
    for name in set(design.columns).intersection((*TAKEN, *_SETTINGS, *design.labels)):
        message = f"the samples have a column {name} already"
        yield Problem("not-runnable", ("prompt_suite", "columns"), message, "rename it, or leave it out")
    for name in prompt_columns(design):
        if name in (*TAKEN, *_SETTINGS):
            at_name = (
                ("prompt_suite", "factors", name) if name in design.factors else (*design.slices[0].at, name)
            )
            yield Problem(
                "not-runnable",
                at_name,
                f"the runner has its own column {name}",
                "rename this one",
                on_key=True,
            )


def _unscorable(audit: Audit, signals: Signals, medium: Medium) -> Iterator[Problem]:
    card, plan = audit.card, audit.engine.plan
    yield from unreadable(card, signals, medium)
    for name in sorted({*columns_of(medium)} & {*audit.design.labels, *audit.design.columns}):
        yield Problem(
            "not-runnable", ("prompt_suite",), f"the runner has its own column {name}", "rename this one"
        )
    columns = [
        *prompt_columns(audit.design),
        *audit.design.columns,
        "decoding",
        "seed",
        "outcome",
        "prompt_id",
    ]
    for name in signals.declared:
        if name in (*columns, *TAKEN, *columns_of(medium), "n"):
            message = f"the signal {name} has the name of another column of the samples"
            yield Problem(
                "not-runnable", ("scorer", "signals", name), message, "rename the signal", on_key=True
            )
    columns += signals.declared
    if audit.design.slice_columns.intersection(columns):
        columns += ["slice", *audit.design.attributes]
    uses = [(card.metrics[leaf.metric.name].at, leaf) for leaf in metric_leaves(plan)]
    uses += [(entry.at, leaf) for entry in card.headlines for leaf in claimed_leaves(plan, [entry])]
    uses = [
        (at, leaf) for at, leaf in uses if not plan.tables.sources(leaf.table)
    ]  # steps make their columns
    declared = {**audit.design.labels, **signals.labels, "outcome": OUTCOMES}
    for rule in (rule for _, leaf in uses for rule in leaf.filters if rule.column in declared):
        known = [*declared[rule.column], "", *(label for each in signals.labels.values() for label in each)]
        for label in (label for label in rule.labels if Spellings(known).find(label) is None):
            hint = suggest(label, declared[rule.column], "labels")
            yield Problem(
                "label-unknown", rule.at, f"no output can have the {rule.column} {clip(label)}", hint
            )
    first_use = {
        name: at for at, leaf in reversed(uses) for name in (*leaf.reads.numbers, *leaf.label_columns)
    }
    for name, at in first_use.items():
        if name not in columns:
            hint = f"add it to scorer.signals, or to a `from` table; {suggest(name, columns, 'columns')}"
            yield Problem("not-runnable", at, f"this reads {name}, which no signal gives", hint)
