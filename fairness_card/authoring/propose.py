"""The design, metrics and claims that a table of results suggests."""

import re
from collections import Counter
from typing import Any

from fairness_card.authoring import vocabulary
from fairness_card.authoring.layout import Layout
from fairness_card.authoring.outline import TODO, UNWRITTEN, Outline, metric_entry
from fairness_card.card.design import placeholders
from fairness_card.card.scalars import Plain
from fairness_card.findings.wording import counted, listing
from fairness_card.measures.takes import WORST

_COUNT_WORDS = {"count", "len", "length", "words", "tokens", "n", "num"}

SurveyRow = dict[str, str]


def propose(outline: Outline, layout: Layout) -> None:
    groups_are_read, slices = layout.groups_are_read, _slices(outline, layout)
    knows_prompts = _put_prompts(outline, layout, [] if groups_are_read else slices)
    _decoding(outline, layout, knows_prompts or ("paraphrase" in layout.headers and not groups_are_read))
    if layout.system:
        outline.put(("system", "name"), layout.labels(layout.system)[0])
    metrics = [*(_shares_of_groups(layout) if groups_are_read else ()), *_metrics(layout)]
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
            labels
            for labels in survey.combinations(layout.headers[name] for name in names)
            if all(labels)
            and not (layout.groups_are_read and not names[1:] and vocabulary.names_no_one(labels[0]))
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
        settings = [vocabulary.settings_in(label, layout.headers["decoding"]) for label in regimes]
        listed = [
            {"name": name} | {k: Plain(v) for k, v in given.items()}
            for name, given in zip(regimes, settings, strict=True)
        ]
        outline.put(("decoding", "regimes"), listed)
        if any(settings):
            outline.note(("decoding", "regimes"), "the settings of each regime are read from its label")
    if layout.has_own_seeds:
        outline.put(("reproducibility", "seeds"), "per-output")
    if seeds and all(Plain(seed).is_integer for seed in seeds):
        outline.put(("reproducibility", "seeds"), [Plain(seed) for seed in seeds])
    read = (*layout.outcomes, *(("slice", *layout.attributes) if layout.groups_are_read else ()))
    headers = [layout.headers[key] for key in layout.keys if key not in read]
    sizes = layout.survey.sizes_by([*filter(None, [*headers, layout.survey.prompt])])
    # In a table that pools the wordings, n says nothing of the seeds.
    if seeds or tells_prompts_apart or layout.has_own_seeds:
        each = len(seeds) or max(sizes)
        outline.put(("decoding", "seeds_per_prompt"), each)
        outline.note(
            ("decoding", "seeds_per_prompt"), f"each prompt has {counted(each, 'output')} in a regime"
        )
    if not seeds and min(sizes) < max(sizes):
        outline.note(
            ("decoding", "seeds_per_prompt"),
            f"the groups have {min(sizes):,} to {max(sizes):,} outputs; if some were lost, declare the table "
            "`incomplete`, and if not, write seeds_per_prompt: {not_applicable: REASON}",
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
    return metric_entry(name, TODO, unit, *vocabulary.aspect_and_direction(name))


def _shares_of_groups(layout: Layout) -> list[dict[str, Any]]:
    """A metric for each attribute that was read from the outputs, without the labels that name no one."""
    if attribute := layout.counted_attribute:
        others = {attribute: [x for x in layout.survey.counts if not vocabulary.is_value_of(attribute, x)]}
    else:
        others = {
            name: [*filter(vocabulary.names_no_one, layout.labels(name))]
            for name in layout.attributes or ["slice"]
        }
    return [
        metric_entry(
            f"{column}_share" if len(others) > 1 else "share", TODO, "rate", "representation", "lower"
        )
        | {"compute": {"measure": "share", "column": column} | ({"exclude": labels} if labels else {})}
        for column, labels in others.items()
    ]


def _scope(layout: Layout) -> dict[str, Any]:
    if layout.labels("family")[1:]:
        return {"per": "family"}
    return {"per": layout.factors[0]} if layout.groups_are_read and layout.factors else {}


def put_usual_claims(outline: Outline, layout: Layout, across: str = "slice") -> None:
    claims = []
    for metric in outline.data["metrics"]:
        name = metric["name"]
        compute = metric.get("compute") if isinstance(metric.get("compute"), dict) else {}
        own = compute.get("column") if compute.get("measure") == "share" and "of" not in compute else None
        shared = {"metric": name, "across": own or across, **_scope(layout), "value": TODO}
        if own:
            per = [*_scope(layout).values(), own]
            claims.append(
                {"id": vocabulary.claim_id(f"each-{name}"), "metric": name, "per": per, "value": TODO}
            )
        if take := WORST.get(metric["worse"]):
            claims.append({"id": vocabulary.claim_id(f"worst-{name}"), "take": take} | shared)
        claims.append({"id": vocabulary.claim_id(f"{name}-gap"), "take": "gap"} | shared)
    outline.put(("claims",), claims)
    outline.comments["claims",] = ["Delete the claims that you do not make."]
    outline.note(
        ("claims",),
        "the claims are each metric's gap between slices and, if it has a worse direction, its worst slice",
    )


def _put_prompts(outline: Outline, layout: Layout, slices: list[SurveyRow]) -> bool:
    """Writes the prompt suite, and says whether every wording was found. Prompts name the `slices`."""
    attributes = [name for name in (slices[0] if slices else ()) if name != "id"]
    families, unwritten = [], False
    for family, rows in _by_family(layout, slices).items():
        names = [*attributes, *(name for name in layout.factors if any(row[name] for row in rows))]
        wordings = _wordings(rows, names, layout) if layout.survey.prompt else None
        if wordings is None:
            blank = " ".join([UNWRITTEN, *(f"{{{name}}}" for name in names)])
            wordings, unwritten = [blank] * len({row.get("paraphrase") for row in rows}), True
        families.append({"id": family, "paraphrases": wordings})
    at = ("prompt_suite", "families")
    outline.put(at, families)
    if unwritten:
        outline.comments[at] = ["Write each wording that was run, around the names in braces."]
    if layout.survey.prompt:
        how = "follow no template that the columns explain" if unwritten else "give the wordings"
        outline.note(at, f"the texts in {layout.survey.prompt} {how}")
    if layout.factors:
        outline.put(("prompt_suite", "factors"), {name: layout.labels(name) for name in layout.factors})
        outline.note(("prompt_suite", "factors"), f"the prompts also vary by {listing(layout.factors)}")
    return not unwritten


def _by_family(layout: Layout, slices: list[SurveyRow]) -> dict[str, list[SurveyRow]]:
    """Rows by the card's names, with their slice's attributes, and their prompt under the empty name."""
    by_id = {group.get("id"): group for group in slices}
    headers = layout.headers | {"": layout.survey.prompt or ""}
    families: dict[str, list[SurveyRow]] = {}
    for cells in layout.survey.rows:
        row = {name: cells[header] for name, header in headers.items() if header in cells}
        if family := row.get("family", "main"):
            families.setdefault(family, []).append(by_id.get(row.get("slice", ""), {}) | row)
    return families


def _wordings(rows: list[SurveyRow], names: list[str], layout: Layout) -> list[str] | None:
    """The templates that make exactly these prompts, if taking the labels out of the prompts finds any."""
    renames = layout.renames.get("paraphrase", {})
    found: dict[tuple[str, str], set[tuple[str, ...]]] = {}
    for row in rows:
        label, values = row.get("paraphrase", ""), {name: row.get(name, "") for name in names}
        key = renames.get(label, label).casefold(), _template(row[""], values)
        found.setdefault(key, set()).add(tuple(values.values()))
    labels = {label for label, _ in found}
    combinations = set().union(*found.values())
    is_crossed = all(
        seen == combinations and {*placeholders(text)} == {*names} for (_, text), seen in found.items()
    )
    if not is_crossed or (labels != {""} and len(labels) < len(found)):
        return None
    return [text for _, text in sorted(found, key=lambda key: (len(key[0]), key[0]))]


def _template(prompt: str, values: SurveyRow) -> str:
    name_of = {value: name for name, value in values.items() if value}
    labels = (rf"(?<!\w){re.escape(value)}(?!\w)" for value in sorted(name_of, key=len, reverse=True))
    return re.sub(
        "|".join([*labels, "[{}]"]),
        lambda found: f"{{{name_of[found[0]]}}}" if found[0] in name_of else found[0] * 2,
        prompt,
    )
