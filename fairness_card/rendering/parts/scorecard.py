"""FAIRBench's metrics, under its four dimensions."""

from collections.abc import Iterator

from fairness_card.analysis.results import number
from fairness_card.claims.results import DerivedHeadline, Result
from fairness_card.measures.fairbench import BANDS, DIMENSIONS, EDGES
from fairness_card.rendering.blocks import (
    Badge,
    Block,
    Code,
    Line,
    Note,
    Paragraph,
    Section,
    TableBlock,
    Tone,
)
from fairness_card.rendering.parts.numbers import derived_line, warning_notes
from fairness_card.rendering.parts.sources import Sources

_TONES: dict[str, Tone] = {"Watch": "unsure", "Flag": "flag", "Fail": "flag"}
_LEAD = (
    "The claimed numbers that have a band, as the tables give them; of several groups, one of the worst. "
    "The bands are FAIRBench's general ones, and the sorting into dimensions is this program's. "
    "Pass does not mean that the system is fair."
)


def scorecard(sources: Sources) -> Iterator[Block]:
    banded = [derived for derived in sources.audit.claims if any(map(_is_scored, derived.results))]
    banded = [derived for derived in banded if derived.leaves and _measure(derived) in EDGES]
    if not banded:
        return
    rows: list[list[Line]] = []
    remarks: dict[int, Line] = {}
    for dimension, measures in DIMENSIONS.items():
        for measure in measures:
            names: list[Line] = [[dimension.capitalize()], [measure.upper()]]
            claims = [derived for derived in banded if _measure(derived) == measure]
            for derived in claims:
                worst = max(filter(_is_scored, derived.results), key=_severity)
                notes = [Note("; ".join(worst.notes))] if worst.notes else []
                if line := [*warning_notes(worst.warnings), *notes]:
                    remarks[len(rows)] = line
                rows.append([*names, *_cells(derived, worst, sources)])
            if not claims:
                rows.append([*names, [], [], [Badge("not reported", "gap")]])
    head = [[title] for title in ("Dimension", "Metric", "Claim", "Derived", "Band")]
    table = TableBlock(head, rows, "FAIRBench scorecard", labels=3, remarks=remarks)
    yield Section(["FAIRBench scorecard"], [Paragraph([_LEAD], quiet=True), table], "scorecard", "scorecard")


def _measure(derived: DerivedHeadline) -> str:
    return derived.leaves[0].compute.measure


def _is_scored(result: Result) -> bool:
    return bool(result.band or result.undefined)


def _severity(result: Result) -> int:
    return max((place for place, band in enumerate(BANDS) if band in str(result.band)), default=-1)


def _cells(derived: DerivedHeadline, worst: Result, sources: Sources) -> list[Line]:
    alike = sum(each.band == worst.band for each in derived.results)
    group = [Note(" × ".join(worst.group.values()))] if worst.group else []
    among = [Note(f"{alike:,} of {len(derived.results):,} groups")] if derived.results[1:] else []
    band = (
        Badge(worst.band, _TONES.get(BANDS[_severity(worst)], "plain"))
        if worst.band
        else Badge("no band", "unsure")
    )
    return [
        [Code(derived.entry.name), *group],
        derived_line(worst, derived, sources, lambda value: number(float(value)))[:1],
        [band, *among],
    ]
