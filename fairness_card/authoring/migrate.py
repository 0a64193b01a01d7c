"""`migrate`: a card in the draft format as one in the latest, with nothing lost."""

import re
from copy import deepcopy
from pathlib import Path
from typing import Any

from fairness_card.authoring import vocabulary
from fairness_card.authoring.draft_results import move_results
from fairness_card.authoring.layout import Layout, lay_out, put_table
from fairness_card.authoring.outline import (
    UNWRITTEN,
    GivenTable,
    Outline,
    comments_of,
    completed_text,
    template,
)
from fairness_card.authoring.propose import put_usual_claims
from fairness_card.authoring.survey import survey_table
from fairness_card.card.design import placeholders
from fairness_card.card.format import LATEST, MODALITIES
from fairness_card.card.gaps import is_gap
from fairness_card.card.labels import fold
from fairness_card.card.model import Card
from fairness_card.card.parse import Document
from fairness_card.card.read_design import read_design
from fairness_card.card.scalars import native
from fairness_card.card.stated import parse_stated
from fairness_card.disclosures.schema_errors import schema_problems
from fairness_card.findings import Pointer, Problem, ProblemError
from fairness_card.findings.wording import listing

# A draft may give an item as a bare text; this is the key that the text gets.
_BARE_ITEMS = {
    ("metrics",): "name",
    ("decision_rules",): "rule",
    ("prompt_suite", "families"): "id",
    ("decoding", "regimes"): "name",
    ("protected_attributes", "slices"): "group",
}
_OCCUPATION = re.compile(r"occ.*|job.*|role|prof.*|o", re.IGNORECASE)
_NAME = re.compile(r"[^\W\d]\w*")


def migrated(document: Document, profile: str, out: Path, table: GivenTable | None) -> tuple[Outline, str]:
    """Converts a draft card to the current format. Raises `ProblemError` for an unreadable draft or table."""
    modality = str(document.data.get("modality")).lower()
    if modality not in MODALITIES:
        hint = f"give it a modality: {listing(MODALITIES, 'or')}"
        raise ProblemError(Problem("value-invalid", ("modality",), "the draft names no known modality", hint))
    outline = Outline(deepcopy(document.data), comments_of(document))
    outline.data |= {"schema_version": LATEST.version, "profile": profile, "modality": modality}
    _reshape(outline)
    _rename_keys(outline)
    if profile == "served-system":
        outline.data.setdefault("system", {}).setdefault("surface", profile)
    _name_prompt_parts(outline)
    _classify_metrics(outline)
    move_results(outline)
    _keep_unknown_keys(outline)
    if table is not None:
        _attach_table(outline, table, out)
    else:
        outline.comments["tables",] = [
            "`fairness-card migrate --data TABLE` fills in this section. By hand, map",
            "other headers with `columns: {slice: HEADER, family: HEADER}`.",
        ]
    return outline, completed_text(outline)


def _move(outline: Outline, old: Pointer, new: Pointer) -> None:
    value = outline.parent(old).pop(old[-1])
    outline.parent(new)[new[-1]] = value
    outline.comments = {
        (*new, *at[len(old) :]) if at[: len(old)] == old else at: lines
        for at, lines in outline.comments.items()
    }


def _set_aside(outline: Outline, at: Pointer) -> str:
    section, key = outline.parent(at), f"x-{at[-1]}"
    while key in section:
        key += "-"
    _move(outline, at, (*at[:-1], key))
    return ".".join(str(step) for step in at if isinstance(step, str))


def _reshape(outline: Outline) -> None:
    """The draft allowed any shape for a section. One that cannot be read now is kept beside a blank one."""
    data, card = outline.data, Card(outline.data, ())
    blank = template(data["modality"], data["profile"]).data
    if isinstance(listed := data.get("protected_attributes"), list) and all(
        isinstance(x, dict) for x in listed
    ):
        data["protected_attributes"] = {"slices": listed}
    for key, starter in blank.items():
        is_section = isinstance(starter, dict | list) and key != "authors"
        if is_section and key in data and not isinstance(data[key], type(starter)) and not is_gap(data[key]):
            _set_aside(outline, (key,))
            outline.note((key,), f"{key} has another shape now; yours is kept as x-{key}")
    for key in ("metrics", "decision_rules"):
        if not isinstance(data.setdefault(key, []), list):
            _set_aside(outline, (key,))
            data[key] = []
    for at, key in _BARE_ITEMS.items():
        if isinstance(items := card.get(*at), list):
            items[:] = [{key: item} if isinstance(item, str) else item for item in items]
    suite = data.get("prompt_suite", {})
    if (
        "occupations" in suite
        and isinstance(factors := suite.get("factors", {}), dict)
        and "occupation" not in factors
    ):
        _move(outline, ("prompt_suite", "occupations"), ("prompt_suite", "factors", "occupation"))
        outline.notes.append("occupations is now the factor occupation")


def _rename_keys(outline: Outline) -> None:
    card = Card(outline.data, ())
    places: list[tuple[Pointer, str, str]] = [
        (("scorer",), "annotator_pool", "rater_pool"),
        (("scorer",), "inter_annotator_agreement", "agreement"),
    ]
    places += [(at, "stop_sequences", "stop") for at in card.items("decoding", "regimes")]
    for at, old, new in places:
        if isinstance(section := card.get(*at), dict) and section.get(old) is not None and new not in section:
            _move(outline, (*at, old), (*at, new))
            outline.notes += [note] if (note := f"{old} is now {new}") not in outline.notes else []
            if new == "agreement" and parse_stated(section[new]):
                section[new] = str(section[new])  # it is text now
                outline.note((*at, new), f"agreement is {section[new]}; add which statistic that is")


def _name_prompt_parts(outline: Outline) -> None:
    """The draft left its names in braces undefined; each now needs a variable."""
    card = Card(outline.data, ())

    def keys(*at: str | int) -> list[str]:
        return list(value) if isinstance(value := card.get(*at), dict) else []

    prompts = [
        card.get(*at, "paraphrases") or [card.get(*at, "template")]
        for at in card.items("prompt_suite", "families")
    ]
    texts = [
        text for listed in prompts if isinstance(listed, list) for text in listed if isinstance(text, str)
    ]
    attributes, factors = keys("protected_attributes", "slices", 0), keys("prompt_suite", "factors")
    known = {*attributes, *factors, *keys("prompt_suite", "variables")}
    names = [
        name for text in texts for name in placeholders(text) if _NAME.fullmatch(name) and name not in known
    ]
    rule = str(card.get("prompt_suite", "attribute_insertion_rule"))
    variables = {name: _meaning(name, rule, attributes, factors) for name in dict.fromkeys(names)}
    if variables and isinstance(given := outline.data["prompt_suite"].setdefault("variables", {}), dict):
        given |= variables
        said = listing(f'{{{name}}} stands for "{text}"' for name, text in variables.items())
        outline.note(("prompt_suite", "variables"), said)


def _meaning(name: str, rule: str, attributes: list[str], factors: list[str]) -> str:
    if same := [known for known in (*attributes, *factors) if known.casefold() == name.casefold()]:
        return f"{{{same[0]}}}"
    if "occupation" in factors and _OCCUPATION.fullmatch(name):
        return "{occupation}"
    quoted = re.search(rf"\{{{name}\}}[^{{}}\"“]*[\"“]([^\"”]+)[\"”]", rule)
    text = re.sub(r"\[(\w+)\]", r"{\1}", quoted[1]) if quoted else ""
    return text if placeholders(text) and {*placeholders(text)} <= {*attributes, *factors} else UNWRITTEN


def _classify_metrics(outline: Outline) -> None:
    named = outline.named_metrics
    for metric in named:
        for key, guess in zip(
            ("aspect", "worse"), vocabulary.aspect_and_direction(metric["name"]), strict=True
        ):
            metric.setdefault(key, guess)
    if named:
        outline.note(("metrics",), "each metric's `aspect` and `worse` are guessed from its name")


def _keep_unknown_keys(outline: Outline) -> None:
    """The draft's objects were open."""
    kept: list[str] = []
    while strays := [
        p.at for p in schema_problems(outline.data, claims_only=False) if p.rule == "key-unknown"
    ]:
        kept += [_set_aside(outline, at) for at in sorted(set(strays), key=len, reverse=True)]
    if kept:
        outline.notes.append(
            f"the format has no such keys, so their names now start with x-: {listing(sorted(set(kept)))}"
        )


def _attach_table(outline: Outline, table: GivenTable, out: Path) -> None:
    survey = survey_table(table)
    card = Card(outline.data, schema_problems(outline.data, claims_only=False))
    known = {header: role for header, role in survey.given.items() if role != "n"}
    for name, labels in read_design(card)[0].labels.items():
        alike = [
            h
            for h in survey.roles
            if h not in known and {*map(fold, survey.labels(h))} == {*map(fold, labels)}
        ]
        known |= dict.fromkeys([] if name in known.values() else alike[:1], name)
    layout = lay_out(survey, known)
    if renames := _regime_names(layout, [card.known(*at) for at in card.items("decoding", "regimes")]):
        layout.renames["decoding"] = renames
    put_table(outline, layout, table, out)
    metrics = outline.named_metrics
    _find_columns(outline, metrics, layout.numbers)
    if "claims" not in outline.data and len(metrics) == len(outline.data["metrics"]) > 0:
        put_usual_claims(outline, layout)


def _regime_names(layout: Layout, regimes: list[Any]) -> dict[str, str]:
    """For labels that spell out the settings of one regime each."""
    renames = {}
    for label in layout.labels("decoding"):
        settings = vocabulary.settings_in(label, layout.headers["decoding"])
        fitting = [
            regime["name"]
            for regime in regimes
            if isinstance(regime, dict)
            and "name" in regime
            and all(native(regime.get(key)) == float(value) for key, value in settings.items())
        ]
        if settings and len(fitting) == 1 and fitting[0] != label:
            renames[label] = fitting[0]
    return renames


def _find_columns(outline: Outline, metrics: list[dict[str, Any]], columns: list[str]) -> None:
    free = [column for column in columns if column not in {metric["name"] for metric in metrics}]
    found, lacking = [], []
    for metric in metrics:
        if metric["name"] in columns or "compute" in metric:
            continue
        if column := vocabulary.best_match(metric["name"], free):
            metric["compute"] = {"column": column}
            found.append(f"{metric['name']} reads {column}")
        else:
            lacking.append(metric["name"])
    if found:
        outline.note(("metrics",), listing(found))
    if lacking:
        outline.note(
            ("metrics",),
            f"no column was found for {listing(lacking)}; name one with `compute: {{column: HEADER}}`",
        )
