"""A CycloneDX 1.6 bill of materials with one model, whose `modelCard` holds the audit."""

import json
import uuid
from collections.abc import Iterator
from importlib.metadata import version
from typing import Any

from fairness_card.interop.figures import CAVEAT, CheckedCard, Figure, figure_group, number_text
from fairness_card.rendering.formatting import flat

_TOOL = "fairness-card"
_LONGEST_VERSION = 1024  # CycloneDX's limit


def bill_of_materials(checked: CheckedCard) -> str:
    considerations = {
        "useCases": checked.text("intended_use", "in_scope"),
        "technicalLimitations": checked.text("limitations"),
        "fairnessAssessments": list(_assessments(checked)),
    }
    metrics = list(map(_metric, checked.figures))
    card = {
        "quantitativeAnalysis": metrics and {"performanceMetrics": metrics},
        "considerations": _filled(considerations),
        "properties": [{"name": f"{_TOOL}:{name}", "value": value} for name, value in _properties(checked)],
    }
    cautions = "; ".join(checked.cautions)
    model = {
        "type": "machine-learning-model",
        "bom-ref": "audited-system",
        "name": checked.system,
        "version": "".join(checked.text("system", "version"))[:_LONGEST_VERSION],
        "description": f"{cautions.capitalize()}. {CAVEAT}" if cautions else CAVEAT,
        "modelCard": _filled(card),
    }
    content = {
        "metadata": {
            "tools": {"components": [{"type": "application", "name": _TOOL, "version": version(_TOOL)}]}
        },
        "components": [_filled(model)],
    }
    # No clock and no random number, so that the same card gives the same file.
    serial = uuid.uuid5(uuid.NAMESPACE_OID, json.dumps(content)).urn
    head = {"bomFormat": "CycloneDX", "specVersion": "1.6", "serialNumber": serial, "version": 1}
    return json.dumps(head | content, indent=2) + "\n"


def is_earlier_export(text: str) -> bool:
    """Whether a file is a bill of materials that `export` wrote and nobody has added to."""
    try:
        bill = json.loads(text)
        (tool,), (_,) = bill["metadata"]["tools"]["components"], bill["components"]
        return bool(tool["name"] == _TOOL)
    except (ValueError, LookupError, TypeError, RecursionError):
        return False


def _filled(fields: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in fields.items() if value}


def _metric(figure: Figure) -> dict[str, Any]:
    ends = [number_text(end, 6) for end in figure.interval or ()]
    return _filled(
        {
            "type": f"{figure.claim.id}: {figure.claim.description}",
            "value": number_text(figure.value),
            "slice": figure.group,
            "confidenceInterval": ends and {"lowerBound": ends[0], "upperBound": ends[1]},
        }
    )


def _assessments(checked: CheckedCard) -> Iterator[dict[str, str]]:
    scope = checked.audit.card.known("fairness_scope")
    kinds = [kind for kind in scope if kind.endswith("_harms")] if isinstance(scope, dict) else []
    harms = "; ".join(harm.rstrip(". \n") for kind in kinds for harm in checked.text("fairness_scope", kind))
    for group in checked.audit.design.slices:
        yield _filled(
            {
                "groupAtRisk": group.id,
                "harms": harms and f"The audit looked for: {harms}.",
                "mitigationStrategy": " ".join(_mitigations(checked.audit.card.known("mitigations"))),
            }
        )


def _mitigations(value: Any) -> Iterator[str]:
    for item in value if isinstance(value, list) else filter(None, [value]):
        yield flat(item)


def _properties(checked: CheckedCard) -> Iterator[tuple[str, str]]:
    yield from checked.standing.items()
    yield from (("evaluation_date", date) for date in checked.text("evaluation_date"))
    if any(figure.interval for figure in checked.figures):
        yield "interval_level", number_text(checked.analysis.level)
    for figure in checked.figures:
        facts = "; ".join(f"{name}={fact}" for name, fact in figure.facts.items())
        yield f"claim:{figure.claim.id}", f"{figure.group}: {facts}" if figure.group else facts
    for row in checked.analysis.verdicts:
        if row.derived:
            words = row.derived + (", inconclusive" if row.support == "inconclusive" else "")
            words += "".join(f"; warning: {message}" for message in row.warnings)
            yield f"verdict:{row.id}", f"{figure_group(row.group)}: {words}" if row.group else words
