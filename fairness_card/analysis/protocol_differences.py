"""Whether two audits asked the same questions, and scored the answers in the same way."""

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import count
from typing import Any

import numpy as np

from fairness_card.analysis.report_models import Difference
from fairness_card.audit import Audit
from fairness_card.card.edit import inline
from fairness_card.card.scalars import native
from fairness_card.card.views import Quantity, StepEntry, TableEntry, names_a_quantity
from fairness_card.evidence.needs import rested_on
from fairness_card.evidence.step_checks import step_words
from fairness_card.findings import CannotRunError
from fairness_card.findings.wording import clip, suggest
from fairness_card.measures.table import Table
from fairness_card.quantities.evaluate import Engine
from fairness_card.stats.bootstrap import narrowed
from fairness_card.stats.clusters import finest

EXPECTABLE = {
    "system_prompt": ("prompts", "system_prompt"),
    "decoding": ("decoding", "regimes"),
    "prompts": ("prompts", "sha256"),
}
_MODALITIES = ("image", "audio", "video", "multimodal")
# Words about the protocol, and the size of the sample, change nothing that is measured.
_ONLY_SAID = {
    "prompt_suite": ("suite_name", "total_prompts", "attribute_insertion_rule", "file"),
    "decoding": ("seeds_per_prompt",),
    "refusal_handling": ("justification",),
    "scorer": ("calibration", "agreement", "notes"),
}
_OF_A_FAMILY = ("id", "name", "description", "template", "paraphrases")
_DEFAULTS = {"match": "word", "count": False, "measure": "mean"}
_ONE_LABEL = re.compile(r"""\s*([\w.]+|col\([^()]+\))\s*==\s*('[^']*'|"[^"]*")\s*""")
_UNORDERED = ("terms", "of", "exclude", "categories", "ignore")


def differences(old: Audit, new: Audit) -> list[Difference]:
    before, after = _protocol(old), _protocol(new)
    return [
        Difference(part=part, key=".".join(key), old=_shown(was), new=_shown(now))
        for part in before
        for key, was, now in _differing(before[part], after[part], ())
    ]


def expected_changes(given: str | Sequence[str]) -> list[str]:
    expected = [given] if isinstance(given, str) else list(given)
    if unknown := [name for name in expected if name not in EXPECTABLE]:
        hint = suggest(unknown[0], EXPECTABLE, "choices")
        raise CannotRunError(f"no change of {unknown[0]} can be expected; {hint}")
    return expected


def unexpected(found: Sequence[Difference], expected: Sequence[str]) -> list[Difference]:
    return [each for each in found if not any(is_change_of(name, each) for name in expected)]


def is_change_of(name: str, difference: Difference) -> bool:
    """Whether a difference is part of a change that the user expects."""
    return (difference.part, difference.key.partition(".")[0]) == EXPECTABLE[name]


def _protocol(audit: Audit) -> dict[str, Any]:
    def section(name: str) -> Any:
        data = _plain(native(audit.card.get(name))) or {}
        if not isinstance(data, dict):  # a claims file's other sections are not held to any form
            return {"text": data}
        return {key: value for key, value in data.items() if key not in _ONLY_SAID.get(name, ())}

    design, prompts, decoding = audit.design, section("prompt_suite"), section("decoding")
    if design.families:
        prompts["families"] = dict(
            zip((f.id for f in design.families), map(_sent, prompts["families"]), strict=True)
        )
        prompts["factors"] = {
            name: labels if isinstance(labels, dict) else {label: label for label in design.labels[name]}
            for name, labels in (prompts["factors"].items() if design.factors else ())
        }
    if "sha256" in prompts:
        prompts["sha256"] = str(prompts["sha256"]).lower()
    if design.regimes and isinstance(regimes := decoding.get("regimes"), list):
        decoding["regimes"] = {
            name: {key: value for key, value in regime.items() if key not in ("name", "description")}
            for name, regime in zip(design.regimes, regimes, strict=False)
        }
    targets = section("targets")
    return {
        "prompts": prompts,
        "slices": {s.id: {name: ", ".join(sorted(v)) for name, v in s.fields.items()} for s in design.slices},
        "decoding": decoding | {name: section(name) for name in _MODALITIES},
        "scorer": section("scorer"),
        "refusal policy": section("refusal_handling"),
        "metrics": {name: _metric(audit, name) for name in audit.card.metrics}
        | {f"target {name}": target.get("distribution") for name, target in targets.items()},
    }


def _sent(family: dict[str, Any]) -> dict[str, Any]:
    """Each prompt of a family, with whatever else the family sends along."""
    more = {key: value for key, value in family.items() if key not in _OF_A_FAMILY}
    texts = family.get("paraphrases") or [family.get("template")]
    return {f"p{i}": {"text": text, **more} if more else text for i, text in enumerate(texts, 1)}


def _metric(audit: Audit, name: str) -> dict[str, Any]:
    data = _plain(native(audit.card.get(*audit.card.metrics[name].at)))
    compute = data.get("compute", {})
    meaning = {key: data.get(key) for key in ("definition", "unit", "worse")}
    is_quantity = names_a_quantity(compute)
    meaning |= {"compute": compute if is_quantity else {"column": name, **compute}}
    plan = audit.engine.plan
    tables = (
        rested_on(plan.leaves(Quantity(metric=name)), plan)
        if name in plan.metrics and not is_quantity
        else ()
    )
    entries = (plan.tables.entries[table] for table in tables if table in plan.tables.entries)
    steps = [
        words
        for e in entries
        for step in e.steps
        if not _picks_a_system(e, step)
        for words in step_words(step)
    ]
    return meaning | ({"steps": dict(zip(map(str, count(1)), steps, strict=False))} if steps else {})


def _picks_a_system(entry: TableEntry, step: StepEntry) -> bool:
    """Whether it is a filter such as `model == 'small'` on a file, which two cards may well share."""
    return not entry.sources and _ONE_LABEL.fullmatch(step.filter or "") is not None


def _plain(value: Any, key: str = "") -> Any:
    """Without what is only a matter of writing: extensions, defaults, line breaks and the order of terms."""
    if isinstance(value, Mapping):
        return {
            name: _plain(item, name)
            for name, item in value.items()
            if not name.startswith("x-") and (name not in _DEFAULTS or item != _DEFAULTS[name])
        }
    if key in _UNORDERED:
        return sorted(map(str, value if isinstance(value, list) else [value]))
    if isinstance(value, list):
        return [_plain(item) for item in value]
    return " ".join(value.split()) if isinstance(value, str) and key.endswith("definition") else value


def _differing(old: Any, new: Any, key: tuple[str, ...]) -> Iterator[tuple[tuple[str, ...], Any, Any]]:
    if isinstance(old, dict) and isinstance(new, dict):
        for name in dict.fromkeys([*old, *new]):
            yield from _differing(old.get(name), new.get(name), (*key, name))
    elif old != new and isinstance(old, list) and isinstance(new, list):
        gone, added = [item for item in old if item not in new], [item for item in new if item not in old]
        yield (key, gone or None, added or None) if gone or added else (key, old, new)
    elif old != new:
        yield key, old, new


def _shown(value: Any) -> str | None:
    return None if value is None else value if isinstance(value, str) else clip(inline(value))


def shared_engines(old: Audit, new: Audit, found: list[Difference]) -> tuple[Engine, Engine]:
    """Each audit without the slices, prompts and regimes that the other lacks or words differently.

    Where that would leave nothing, as when the only regime has another temperature, all are kept.
    """
    keys = [(d.part, *d.key.split(".")) for d in found]

    def is_changed(*key: str) -> bool:
        wanted = tuple(part for step in key for part in step.split("."))
        return any(known[: len(wanted)] == wanted or wanted[: len(known)] == known for known in keys)

    prefixes = {"slice": ("slices",), "decoding": ("decoding", "regimes")}
    engines = []
    for audit in (old, new):
        design = audit.design
        own = prefixes | {name: ("prompts", "factors", name) for name in design.factors}
        changed = [
            [{column: label} for label in design.labels.get(column, ()) if is_changed(*prefix, label)]
            for column, prefix in own.items()
        ]
        prompts = [(family.id, name) for family in design.families for name in family.paraphrases]
        changed.append(
            [{"family": f, "paraphrase": p} for f, p in prompts if is_changed("prompts", "families", f, p)]
        )
        engine = finest(audit.engine)
        engines.append(Engine(engine.plan, {name: _without(t, changed) for name, t in engine.tables.items()}))
    return engines[0], engines[1]


def _without(table: Table, changed: list[list[dict[str, str]]]) -> Table:
    kept = np.ones(len(table.cells), bool)
    for choices in changed:
        left = kept.copy()
        for choice in choices:
            if matches := [table.has_labels(c, [x]) for c, x in choice.items() if c in table.cells.labels]:
                left &= ~np.all(matches, axis=0)
        kept = left if left.any() else kept
    return table if kept.all() else narrowed(table, np.flatnonzero(kept))
