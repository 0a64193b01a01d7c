"""`migrate --from`: a table's columns matched to the design and the metrics that a draft declares."""

from pathlib import Path
from typing import Any

from fairness_card.authoring import vocabulary
from fairness_card.authoring.layout import Layout, lay_out, put_table
from fairness_card.authoring.outline import GivenTable, Outline
from fairness_card.authoring.propose import put_usual_claims
from fairness_card.authoring.survey import survey_table
from fairness_card.card.card import Card
from fairness_card.card.labels import fold
from fairness_card.card.read_design import read_design
from fairness_card.card.scalars import native
from fairness_card.checks.disclosures import schema_problems
from fairness_card.findings.wording import listing


def attach_table(outline: Outline, table: GivenTable, out: Path) -> None:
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
    metrics = [m for m in outline.data["metrics"] if isinstance(m, dict) and isinstance(m.get("name"), str)]
    _find_columns(outline, metrics, layout.numbers)
    if "claims" not in outline.data and len(metrics) == len(outline.data["metrics"]) > 0:
        put_usual_claims(outline, layout)


def _regime_names(layout: Layout, regimes: list[Any]) -> dict[str, str]:
    """For labels that spell out the settings of one regime each."""
    renames = {}
    for label in layout.labels("decoding"):
        settings = vocabulary.settings_in(label) or vocabulary.settings_in(
            f"{layout.headers['decoding']} {label}"
        )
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
