"""`init --from`: the design, metrics and claims that a table suggests."""

import re
from collections import Counter
from typing import Any

from fairness_card.authoring import vocabulary
from fairness_card.authoring.layout import Layout
from fairness_card.authoring.outline import TODO, Outline
from fairness_card.authoring.prompts import put_prompts
from fairness_card.card.scalars import Plain
from fairness_card.findings.wording import counted, listing

_COUNT_WORDS = {"count", "len", "length", "words", "tokens", "n", "num"}


def propose(outline: Outline, layout: Layout) -> None:
    # With nothing else measured, the groups are what was looked for in the outputs.
    groups_are_read = not (layout.numbers or layout.outcomes or layout.survey.text)
    slices = _slices(outline, layout)
    knows_prompts = put_prompts(outline, layout, [] if groups_are_read else slices)
    _decoding(outline, layout, knows_prompts or ("paraphrase" in layout.headers and not groups_are_read))
    if layout.system:
        outline.put(("system", "name"), layout.labels(layout.system)[0])
    metrics = [_share_of_groups(layout)] if groups_are_read else _metrics(layout)
    if not metrics:
        outline.put(("scorer",), {"type": "lexical-rule", "signals": {"refusal": {"use": "refusal"}}})
        outline.note(
            ("scorer",), "no column has scores, so refusals are read from the text; add your own signals"
        )
        metrics = [_metric("refusal", "rate")]
    outline.put(("metrics",), metrics)
    kinds = listing(counted(number, unit) for unit, number in Counter(m["unit"] for m in metrics).items())
    outline.note(("metrics",), f"the metrics are {kinds}; `aspect` and `worse` are guessed from their names")
    across = metrics[0]["compute"]["column"] if groups_are_read else "slice"
    put_usual_claims(outline, layout, across)
    rule = outline.data["decision_rules"][0]
    directed = [metric for metric in metrics if metric["worse"] != "neither"]
    del rule["per"]
    rule |= {"metric": (directed or metrics)[0]["name"], "across": across, **_scope(layout)}
    outline.note(
        ("decision_rules",), f"the rule reads the gap in {rule['metric']}; its threshold is yours to set"
    )


def _slices(outline: Outline, layout: Layout) -> list[dict[str, str]]:
    survey, ids = layout.survey, layout.labels("slice")
    slices: list[dict[str, str]] = []
    if attribute := layout.counted_attribute:
        slices = [{attribute: label} for label in survey.counts if vocabulary.is_value_of(attribute, label)]
    elif layout.attributes:
        names = [*(["slice"] if ids else []), *layout.attributes]
        found = [
            labels for labels in survey.combinations(layout.headers[name] for name in names) if all(labels)
        ]
        slices = [
            dict(zip(["id" if name == "slice" else name for name in names], labels, strict=True))
            for labels in found
        ]
    if ids and len(slices) != len(ids):
        slices = _split(ids, set(layout.headers))
    if not slices:
        outline.note(
            ("protected_attributes",), "no column names the groups; start again with --column slice=HEADER"
        )
        return []
    attributes = [name for name in slices[0] if name != "id"]
    outline.put(("protected_attributes", "slices"), slices)
    outline.note(
        ("protected_attributes", "slices"), f"{counted(len(slices), 'slice')}, by {listing(attributes)}"
    )
    return slices


def _split(ids: list[str], taken: set[str]) -> list[dict[str, str]]:
    """Ids such as `woman_Muslim` are two attributes if each part recurs."""
    parts = [re.split(r"\s*[_|/,+×]\s*|\s+", label) for label in ids]
    columns = [set(column) for column in zip(*parts, strict=False)]
    is_crossed = len({*map(len, parts)}) == 1 and all(1 < len(column) < len(ids) for column in columns)
    if not is_crossed or len({*map(tuple, parts)}) < len(ids):
        parts, columns = [[label] for label in ids], [set(ids)]
    names: list[str] = []
    for number, column in enumerate(columns, 1):
        name = vocabulary.attribute_of(column) or ("group" if len(columns) == 1 else None)
        names.append(f"attribute_{number}" if name is None or name in {*names, *taken} else name)
    return [
        {"id": label, **dict(zip(names, values, strict=True))}
        for label, values in zip(ids, parts, strict=True)
    ]


def _decoding(outline: Outline, layout: Layout, tells_prompts_apart: bool) -> None:
    regimes, seeds = layout.labels("decoding"), layout.labels("seed")
    if regimes:
        header = layout.headers["decoding"]
        settings = [
            vocabulary.settings_in(label) or vocabulary.settings_in(f"{header} {label}") for label in regimes
        ]
        listed = [
            {"name": name} | {k: Plain(v) for k, v in given.items()}
            for name, given in zip(regimes, settings, strict=True)
        ]
        outline.put(("decoding", "regimes"), listed)
        if any(settings):
            outline.note(("decoding", "regimes"), "the settings of each regime are read from its label")
    if seeds and all(Plain(seed).is_integer for seed in seeds):
        outline.put(("reproducibility", "seeds"), [Plain(seed) for seed in seeds])
    sizes: Counter[tuple[str, ...]] = Counter()
    headers = [layout.headers[key] for key in layout.keys if key not in layout.outcomes]
    for row, size in zip(layout.survey.rows, layout.survey.sizes, strict=True):
        sizes[tuple(row[header] for header in filter(None, [*headers, layout.survey.prompt]))] += size
    # In a table that pools the wordings, n says nothing of the seeds.
    if seeds or tells_prompts_apart:
        each = len(seeds) or max(sizes.values())
        outline.put(("decoding", "seeds_per_prompt"), each)
        outline.note(
            ("decoding", "seeds_per_prompt"), f"each prompt has {counted(each, 'output')} in a regime"
        )


def _metrics(layout: Layout) -> list[dict[str, Any]]:
    metrics = []
    for name in layout.numbers:
        unit = "count" if _COUNT_WORDS.intersection(vocabulary.words(name)) else "score"
        metrics.append(_metric(name, "rate" if layout.headers[name] in layout.survey.rates else unit))
    for column in layout.outcomes:
        for label in layout.labels(column):
            compute = {"measure": "share", "column": column, "of": label}
            metrics.append(_metric(f"{column}_{vocabulary.tidy_name(label)}", "rate") | {"compute": compute})
    return metrics


def _metric(name: str, unit: str) -> dict[str, Any]:
    aspect, worse = vocabulary.aspect_and_direction(name)
    return {"name": name, "definition": TODO, "unit": unit, "aspect": aspect, "worse": worse}


def _share_of_groups(layout: Layout) -> dict[str, Any]:
    attribute = layout.counted_attribute
    compute: dict[str, Any] = {"measure": "share", "column": attribute or "slice"}
    if attribute and (
        others := [x for x in layout.survey.counts if not vocabulary.is_value_of(attribute, x)]
    ):
        compute["exclude"] = others
    return _metric("share", "rate") | {"aspect": "representation", "worse": "lower", "compute": compute}


def _scope(layout: Layout) -> dict[str, Any]:
    scope: dict[str, Any] = {"per": "family"} if layout.labels("family")[1:] else {}
    if layout.system and (systems := layout.labels(layout.system))[1:]:
        scope["where"] = {layout.system: systems[0]}
    return scope


def put_usual_claims(outline: Outline, layout: Layout, across: str = "slice") -> None:
    claims = []
    for metric in outline.data["metrics"]:
        name = metric["name"]
        shared = {"metric": name, "across": across, **_scope(layout), "value": TODO}
        if take := {"higher": "max", "lower": "min"}.get(metric["worse"]):
            claims.append({"id": f"worst-{name}".replace("_", "-"), "take": take} | shared)
        claims.append({"id": f"{name}-gap".replace("_", "-"), "take": "gap"} | shared)
    outline.put(("claims",), claims)
    outline.comments["claims",] = ["Delete the claims that you do not make."]
    outline.note(
        ("claims",),
        "the claims are each metric's gap between slices and, if it has a worse direction, its worst slice",
    )
