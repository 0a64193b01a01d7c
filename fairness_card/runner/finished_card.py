"""What a finished card says: the system that ran, the run's tables, and the values derived from them."""

import re
from dataclasses import replace
from typing import Any

from fairness_card.audit import Audit
from fairness_card.authoring.fill import filled
from fairness_card.card.edit import dump, edited, inline
from fairness_card.card.format import format_of
from fairness_card.card.gaps import is_gap
from fairness_card.card.parse import Document, parse_document
from fairness_card.card.scalars import Plain
from fairness_card.card.stated import BOUND_SIGNS
from fairness_card.card.views import names_a_quantity, printed_within
from fairness_card.claims.stated_intervals import interval_parts
from fairness_card.evidence.needs import metric_leaves
from fairness_card.files import CARD, SAMPLES
from fairness_card.findings.wording import clip, counted, listing
from fairness_card.runner.folder import CELLS, MANIFEST, Manifest
from fairness_card.runner.media_files import REWRITTEN, path_columns
from fairness_card.runner.preflight import SECTION_OF, copied, onto_samples
from fairness_card.runner.regen_command import regen_command
from fairness_card.runner.requests import Protocol
from fairness_card.runner.tabulate import RunCounts
from fairness_card.signals.outcomes import OUTCOMES
from fairness_card.tables.read import TableReader

Data = dict[str, Any]

# About one system and one team, so only a person can say them again of another.
_ONLY_A_PERSON = {
    "authors": "who ran this audit",
    "intended_use": "what this system is for (in_scope) and not for (out_of_scope)",
    "mitigations": "what was changed in this system, and what that traded away",
    "limitations": "what this run cannot show",
    "deployment_context": "this system's users, regions, languages and decoding defaults",
    "monitoring": "how this system is watched after release",
}
_UNSEEN = "The runner sees only requests and answers."
_LAYERS = ("system_prompt", "policy_classifier", "refusal_templates", "post_processing", "api_version")

_OF_ONE_SYSTEM = {
    ("image", "sampler"): "this system's sampler",
    ("image", "prompt_rewriting"): "whether this system rewrites prompts",
    ("image", "safety_filter"): "what blocks or blanks this system's pictures",
    ("audio", "voice_selection"): "how this system's voice is chosen",
}

_BOUNDS = ("above", "at_least", "below", "at_most")
_CHECKED_INTERVALS = ("wilson", "clopper-pearson", "newcombe")
_BLANK = "TODO"


def restated(protocol: Protocol, manifest: Manifest) -> tuple[Data, list[str]]:
    """The card's new data, but for its tables and results, and what its reader should be told."""
    data: Data = copied(protocol.document.data)
    planned = str(data.pop("status", "")).lower() == "planned"
    old_name, name = str(data["system"]["name"]), manifest.system_name or manifest.system.name
    is_same = protocol.card.is_placeholder("system", "name") or _plain_name(old_name) == _plain_name(name)
    notes = []
    if not is_same:
        renaming = "" if manifest.system_name else " (--system-name gives it another name)"
        data["system"] = {}
        data.pop("served_system_addendum", None)
        notes.append(
            f"`system` now describes {name}{renaming}; check that the rest holds"
            if planned
            else f"the card was about {old_name}, and what it said of that is gone "
            "(if this is that system, add --system-name)"
        )
    if data.pop("documents", None) is not None:
        _forget_documents(data)
        notes.append("`documents` and each `printed` are left out, since a paper is not about a new run")
    if not planned:
        _forget_old_run(data, is_same)
    _describe_system(data, protocol, manifest, notes)
    record_in_force(data, protocol, manifest)
    _record_omissions(data, protocol)
    if data["refusal_handling"]["retention_policy"] == "dropped":
        data["refusal_handling"]["retention_policy"] = "kept-and-scored"
        data["refusal_handling"].pop("justification")
        notes.append("retention_policy is now kept-and-scored: the runner drops no refusal")
    section = data["reproducibility"]
    if isinstance(section, dict) and not is_gap(section) and (command := regen_command(manifest)):
        section["regen_command"] = command
    return data, notes


def replaced_layers(old: Data, new: Data) -> list[str]:
    """Names what the author had said of the system's layers, where the finished card says otherwise."""

    def layers(data: Data) -> Data:
        addendum = data.get("served_system_addendum")
        own = addendum if isinstance(addendum, dict) and not is_gap(addendum) else {"": addendum}
        named = {f"served_system_addendum.{key}".rstrip("."): value for key, value in own.items()}
        return named | {"system.known_layers": data["system"].get("known_layers")}

    now = {name: f"now {clip(inline(value))}" for name, value in layers(new).items() if value}
    return [
        f"{name} said {clip(inline(said))}, and is {now.get(name, 'gone')}"
        for name, said in layers(old).items()
        if said
        and said not in (layers(new).get(name), {"unknown": _UNSEEN})
        and not format_of(old).is_placeholder(str(said))
    ]


def _models(manifest: Manifest) -> list[str]:
    return manifest.models or [f"{manifest.backend}:{manifest.system.name}"]


def _plain_name(name: str) -> str:
    return re.sub(r"[\W_]+", "", name.rpartition("/")[2].casefold())


def _forget_documents(data: Data) -> None:
    for claim in data["claims"]:
        claim.pop("printed", None)
        interval = claim.get("interval") or {}
        interval.update(
            {end: _BLANK for end, stated in interval.items() if printed_within(stated, ("interval",))}
        )


def _forget_old_run(data: Data, is_same: bool) -> None:
    data.pop("made_up", None)
    data["system"].pop("notes", None)
    data["system"].pop("version", None)
    if isinstance(data["reproducibility"], dict):
        for key in ("data_release", "regen_command"):
            data["reproducibility"].pop(key, None)
    data["claims"] = [claim for claim in data["claims"] if "asserted" not in claim] or data["claims"]
    if is_same:
        return
    forget_media_system(data)
    for claim in data["claims"]:
        claim.pop("value", None)
        claim.pop("asserted", None)
    data.update({key: f"TODO: {what}" for key, what in _ONLY_A_PERSON.items() if key in data})
    if isinstance(robustness := data["robustness"], dict) and not is_gap(robustness):
        said = [key for key, value in robustness.items() if not (is_gap(value) or key.startswith("x-"))]
        robustness.update({key: f"TODO: what was done about {key} in this run" for key in said})


def _describe_system(data: Data, protocol: Protocol, manifest: Manifest, notes: list[str]) -> None:
    ran, card = manifest.system, protocol.card
    given = {key: value for key, value in data["system"].items() if not card.is_placeholder("system", key)}
    served = ", ".join(manifest.served_by) or f"as served on {manifest.generated[:10]}"
    needs_served = data["profile"] == "served-system"
    # Only the author knows whether a server or a program puts layers around its model.
    surface = given.get("surface") if ran.surface != "base-model" else None
    surface = surface or ran.surface or ("served-system" if needs_served else {"unknown": _UNSEEN})
    own_notes = given.get("notes", [])
    own_notes = [own_notes] if isinstance(own_notes, str) else [] if is_gap(own_notes) else own_notes
    fresh = {
        "name": manifest.system_name or ran.name,
        "version": manifest.system_version
        or (ran.version if ran.surface else given.get("version") or ran.version)
        or served,
        "surface": surface,
        **ran.details,
    }
    kept = {key: value for key, value in given.items() if key not in fresh}
    data["system"] = {**fresh, **kept, "notes": [*own_notes, *_how_it_ran(protocol, manifest)]}
    if surface == "served-system":
        data["system"].setdefault("known_layers", {"unknown": _UNSEEN})
        data.setdefault("served_system_addendum", {layer: {"unknown": _UNSEEN} for layer in _LAYERS})
        return
    data["system"].pop("known_layers", None)
    data.pop("served_system_addendum", None)
    if needs_served:
        data["profile"] = "academic-audit"
        data.pop("deployment_context"), data.pop("monitoring")
        notes.append("the profile is now academic-audit, since a bare model ran and not a served system")


def _how_it_ran(protocol: Protocol, manifest: Manifest) -> list[str]:
    versions = ", ".join(f"{name} {version}" for name, version in manifest.versions.items())
    endpoint = f" at {manifest.system.endpoint}" if manifest.system.endpoint else ""
    notes = [f"Run as {' and '.join(_models(manifest))}{endpoint}, with {versions}."]
    for regime, settings in manifest.settings.items():
        unasked = [key for key in settings if key not in (*protocol.regimes[regime], "template")]
        if inherited := {key: settings[key] for key in unasked}:
            notes.append(f"Also in force in {regime}: {inline(inherited)[1:-1]}.")
    templates = dict.fromkeys(each["template"] for each in manifest.settings.values() if "template" in each)
    notes += [f"Each prompt was sent as {inline(each)}." for each in templates if each != "{prompt}"]
    notes += [f"The setting {name} was sent as {wire}." for name, wire in sorted(manifest.renamed.items())]
    notes += [f"The setting {name} was left out." for name in manifest.omitted]
    trimmed = "Reasoning and outer white space are not scored. " if "text" in protocol.medium.outputs else ""
    return [*notes, *media_notes(protocol), f"{trimmed}{MANIFEST} has the full record."]


def _record_omissions(data: Data, protocol: Protocol) -> None:
    def gap(planned: Any) -> Any:
        reason = f"The protocol asks for {inline(planned)}, which was not sent to this system."
        return planned if is_gap(planned) else {"not_applicable": reason}

    targets = [(regime, name) for regime in data["decoding"]["regimes"] for name in protocol.omitted]
    targets += [(data.get(SECTION_OF[name], {}), name) for name in protocol.omitted if name in SECTION_OF]
    if "system_prompt" in protocol.omitted:
        targets.append((data["prompt_suite"], "system_prompt"))
    if "seed" in protocol.omitted:
        targets.append((data["reproducibility"], "seeds"))
        data["decoding"]["seeds_per_prompt"] = Plain(len(protocol.seeds))
    for section, key in targets:
        if key in section:
            section[key] = gap(section[key])


def _sections(data: dict[str, Any]) -> dict[str, dict[str, Any]]:
    present = {kind: data.get(kind) for kind in ("image", "audio", "video")}
    return {kind: each for kind, each in present.items() if isinstance(each, dict) and not is_gap(each)}


def forget_media_system(data: dict[str, Any]) -> None:
    sections = _sections(data)
    for (kind, key), what in _OF_ONE_SYSTEM.items():
        if kind in sections:
            sections[kind][key] = f"TODO: {what}"


def record_in_force(data: dict[str, Any], protocol: Protocol, manifest: Manifest) -> None:
    """A default stays a gap, since a number in its place would be sent the next time."""
    sections, (regime, in_force) = _sections(data), next(iter(manifest.settings.items()))
    if "image" in sections and "sampler" in in_force:
        sections["image"]["sampler"] = in_force["sampler"]
    for name, kind in SECTION_OF.items():
        is_default = name in in_force and name not in (*protocol.regimes[regime], *protocol.omitted)
        if is_default and is_gap(sections.get(kind, {}).get(name)):
            reason = f"None was sent, so the default of {inline(in_force[name])} applied."
            sections[kind][name] = {"not_applicable": reason}


def media_notes(protocol: Protocol) -> list[str]:
    notes = []
    if {"image", "video"}.intersection(protocol.medium.outputs):
        notes.append("A label read from a picture or a clip is of a perceived attribute, not of an identity.")
    if protocol.medium.is_recognition:
        notes.append("The system heard each recording; the prompt is the script that its words are held to.")
    return notes


def finished(
    reader: TableReader,
    data: Data,
    protocol: Protocol,
    manifest: Manifest,
    run_counts: RunCounts,
    layout: Document | None,
) -> tuple[Document, list[str]]:
    """The card with the run's tables and results. The comments of `layout` are kept if they can be."""
    data = _with_tables(data, protocol, manifest, run_counts)
    _date(data, manifest)
    _record_scorers(data, protocol, manifest)
    _record_rewriting(data, run_counts)
    if layout is None:
        for item in [*data["claims"], *data["decision_rules"]]:
            if names_a_quantity(item) and "asserted" not in item:
                _blank(item, keep_value=_has_bounds(item.get("value")))
    audit, before = _filled(reader, data), copied(data)
    notes = _drop_what_fails(data, audit, is_partial={} not in manifest.parts)
    if data != before:
        audit = _filled(reader, data)
    document = audit.document
    if layout is not None and layout.data.keys() <= document.data.keys():
        in_place, left = edited(layout, {(key,): value for key, value in document.data.items()})
        document = document if left else replace(in_place, encoding="utf-8")
    return document, notes


def _filled(reader: TableReader, data: Data) -> Audit:
    return filled(parse_document(reader.access.folder / CARD, dump(data)), reader)[0]


def _with_tables(data: Data, protocol: Protocol, manifest: Manifest, run_counts: RunCounts) -> Data:
    reasons = _shortfall(manifest, run_counts)
    incomplete = {"incomplete": " ".join(reasons)} if reasons else {}
    keys = [name for name in protocol.cell_columns if name not in protocol.design.attribute_of_slice]
    samples: Data = {"rows": "samples", "keys": ["id"], "text": "text", **incomplete}
    if media := path_columns(protocol.medium):
        samples["media"] = media
    if any("outcome" in leaf.reads.labels for leaf in metric_leaves(protocol.audit.engine.plan)):
        # So that the share of an outcome that never occurred is 0, and not a misspelling.
        samples["columns"] = {"outcome": {"labels": {outcome: outcome for outcome in OUTCOMES}}}
    cells = {"rows": "cells", "keys": keys, "summarises": "samples", **incomplete}
    tables = {
        "samples": {"path": SAMPLES, "sha256": manifest.sha256[SAMPLES], **samples},
        "cells": {"path": CELLS, "sha256": manifest.sha256[CELLS], **cells},
    }
    tables |= onto_samples(data)
    order = list(data)
    for key, before in (("evaluation_date", "authors"), ("tables", "claims")):
        if key not in order:
            order.insert(order.index(before), key)
    return {key: tables if key == "tables" else data.get(key) for key in order}


def _shortfall(manifest: Manifest, run_counts: RunCounts) -> list[str]:
    reasons = []
    if not_run := manifest.requests - run_counts.outcomes.total():
        parts = [
            ",".join(f"{name}={'/'.join(labels)}" for name, labels in part.items()) for part in manifest.parts
        ]
        why = f"Only {listing(parts)} was run" if all(parts) else "The run is unfinished"
        reasons.append(f"{why}: {not_run:,} of {counted(manifest.requests, 'request')} were not made.")
    for counts, how in (
        (run_counts.errors, "in error"),
        (run_counts.unanswered, "at the token limit, before any text"),
    ):
        if counts:
            by_slice = listing(f"{count:,} for {group}" for group, count in counts.items() if group)
            reasons.append(f"{counted(counts.total(), 'request')} ended {how}{by_slice and f': {by_slice}'}.")
    return reasons + [
        f"{name} has no value for {counted(n, 'output')}." for name, n in run_counts.blanks.items() if n
    ]


def _date(data: Data, manifest: Manifest) -> None:
    first, last = manifest.started[:10], manifest.generated[:10]
    data["evaluation_date"] = last
    if isinstance(addendum := data.get("served_system_addendum"), dict) and not is_gap(addendum):
        addendum["evaluation_dates"] = last if first == last else f"{first} to {last}"


def _record_rewriting(data: Data, run_counts: RunCounts) -> None:
    section = data.get("image")
    if (
        run_counts.rewritten
        and not is_gap(section)
        and REWRITTEN not in str((section or {}).get("prompt_rewriting", REWRITTEN))
    ):
        data["image"]["prompt_rewriting"] = (
            f"The system rewrites prompts. The samples keep its wording as {REWRITTEN}."
        )


def _record_scorers(data: Data, protocol: Protocol, manifest: Manifest) -> None:
    agreements = []
    for name, signal in protocol.signals.valid.items():
        scoring = manifest.signals[name]
        if signal.use == "judge" and scoring.model:
            data["scorer"]["judge_model"] = ", ".join(filter(None, (scoring.model, scoring.revision)))
        elif signal.use == "human":
            agreements.append(f"{name}: {scoring.agreement}" if scoring.agreement else None)
    if agreements:
        pending = {"not_assessed": "The ratings of this run's outputs have not been read yet."}
        data["scorer"]["agreement"] = list(filter(None, agreements)) or pending


def _blank(item: Data, *, keep_value: bool = False) -> None:
    """What a document prints is left to its author."""
    if not keep_value and ("value" in item or "printed" not in item):
        item["verdict" if "flag_if" in item else "value"] = _BLANK
    if "at" in item:
        item["at"] = _BLANK
    if interval := item.get("interval"):
        typed = [end for end in interval_parts(interval) if not printed_within(interval.get(end), (end,))]
        if typed and str(interval.get("method")).lower() not in _CHECKED_INTERVALS:
            interval.pop("method", None)
        item["interval"] = interval | dict.fromkeys(typed, _BLANK)


def _has_bounds(value: Any) -> bool:
    if isinstance(value, str):
        return value.lstrip().startswith(BOUND_SIGNS)
    return isinstance(value, dict) and any(
        key in _BOUNDS or _has_bounds(inner) for key, inner in value.items()
    )


def _drop_what_fails(data: Data, audit: Audit, *, is_partial: bool) -> list[str]:
    """A bound is its author's prediction, and stays if it holds. A part may have nothing for a claim."""
    notes = []
    for derived in reversed(audit.claims + audit.rules):
        section, index = str(derived.entry.at[0]), int(derived.entry.at[1])
        item, statuses = data[section][index], {result.status for result in derived.results}
        if "asserted" in item or (statuses == {"match"} and not derived.misshapen):
            continue
        if _has_bounds(item.get("value")):
            notes.append(f"the bounds of {derived.entry.name} do not all hold, so it now states its values")
        _blank(item)
        is_last = sum(map(names_a_quantity, data[section])) == 1
        if is_partial and not statuses & {"match", "mismatch"} and not is_last:
            del data[section][index]
            notes.append(f"{derived.entry.name} is left out, since the part that ran has no outputs for it")
    return notes[::-1]
