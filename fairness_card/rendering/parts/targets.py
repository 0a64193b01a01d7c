"""Each target with how much the numbers hang on it, and FAIRBench's scorecard."""

from collections.abc import Iterator
from typing import Any

from fairness_card.analysis.report_models import (
    AnalyzedVerdict,
    Uncertain,
    fair_words,
    interval_words,
    number,
)
from fairness_card.card.gaps import is_gap
from fairness_card.card.views import Target
from fairness_card.claims.results import DerivedHeadline, Result
from fairness_card.measures.fairbench import BANDS, DIMENSIONS, EDGES
from fairness_card.quantities.targets import read_targets
from fairness_card.rendering.blocks import (
    Badge,
    Block,
    Code,
    Fields,
    Fold,
    Inline,
    Item,
    Line,
    Note,
    Paragraph,
    Section,
    Strong,
    TableBlock,
    Tone,
)
from fairness_card.rendering.formatting import capital, flat
from fairness_card.rendering.parts.results import derived_line, warning_notes
from fairness_card.rendering.parts.sources import Sources
from fairness_card.stats.baselines import FAIR_LEVEL

_COMMITMENTS = {
    "What is judged": ("object", "use", "unit"),
    "Whose shares, and why": ("prior", "admissibility", "objective"),
    "How they are divided": ("allocation",),
    "Where they come from": ("operationalisation",),
}
_ROWS_OPEN = 24
_MOST_LABELS = 8  # columns that a page has room for
_YARDSTICKS = (
    "A perfect model draws from the target itself, and still scores above 0 on a finite sample; "
    f"{FAIR_LEVEL:.0%} of its scores are in the range shown. "
    "Equal shares is the same number against a target that gives every category as much."
)

_TONES: dict[str, Tone] = {"Watch": "unsure", "Flag": "flag", "Fail": "flag"}
_LEAD = (
    "The claimed numbers that have a band, as the tables give them; of several groups, one of the worst. "
    "The bands are FAIRBench's general ones, and the sorting into dimensions is this program's. "
    "Pass does not mean that the system is fair."
)


def targets(sources: Sources) -> Iterator[Block]:
    sound = [target for target in read_targets(sources.audit.card)[0].values() if target]
    if sound:
        lead = Paragraph(["A target is a view of what is fair. Another gives other numbers."], quiet=True)
        yield Section(["Targets"], [lead, *(_target(each, sources) for each in sound)], "targets", "targets")


def _target(target: Target, sources: Sources) -> Block:
    said = sources.audit.card.get("targets", target.name)
    commitments = Fields([([title], Item(_said(said, keys))) for title, keys in _COMMITMENTS.items()])
    return Section([Code(target.name)], [commitments, *_shares(target), *_yardsticks(target, sources)])


def _said(target: dict[str, Any], keys: tuple[str, ...]) -> Line:
    line: list[Inline] = []
    for key in (key for key in keys if key in target):
        is_map = isinstance(target[key], dict) and not is_gap(target[key])
        for name, value in target[key].items() if is_map else [(key, target[key])]:
            kind = next(iter(value)) if isinstance(value, dict) and is_gap(value) else None
            gap: list[Inline] = [Badge(kind.replace("_", " "), "gap"), " "] if kind else []
            text = flat(value[kind] if kind else value).strip().removesuffix(".")
            line += [Strong(f"{capital(name)}:"), " ", *gap, f"{text}. "]
    return line or [Badge("not stated", "bad")]


def _shares(target: Target) -> Iterator[Block]:
    labels = list(dict.fromkeys(label for shares in target.shares.values() for label in shares))
    if target.per and len(labels) <= _MOST_LABELS:
        head = [target.per, *labels]
        rows = [
            [group, *(f"{float(shares[label]):.1%}" if label in shares else "" for label in labels)]
            for group, shares in target.shares.items()
        ]
    else:
        head = [*filter(None, [target.per]), "Label", "Share"]
        rows = [
            [*([group] if target.per else []), label, f"{float(share):.1%}"]
            for group, shares in target.shares.items()
            for label, share in shares.items()
        ]
    yield from _table(head, [[[cell] for cell in row] for row in rows], f"The target {target.name}")


def _yardsticks(target: Target, sources: Sources) -> Iterator[Block]:
    rows: list[list[Line]] = []
    for some, row_of in ((sources.audit.claims, sources.claim), (sources.audit.rules, sources.verdict)):
        for derived in (d for d in some if any(leaf.compute.target == target.name for leaf in d.leaves)):
            for result in derived.results:
                row = row_of(derived, result)
                if not (row and result.value) or row.equal_target is None:
                    continue
                other = row.equal_target_verdict if isinstance(row, AnalyzedVerdict) else None
                rows.append(
                    [
                        [Code(derived.entry.name), " ", " × ".join(result.group.values())],
                        _with_verdict(float(result.value.exact), result.verdict),
                        _perfect(row),
                        _with_verdict(row.equal_target, other, changes=other != result.verdict),
                    ]
                )
    if rows:
        head = ["Claim or rule", "Derived", "Perfect model", "Equal shares"]
        yield Paragraph([_YARDSTICKS], quiet=True)
        yield from _table(head, rows, f"Numbers against the target {target.name}")


def _perfect(row: Uncertain) -> Line:
    if row.perfect_model is None or row.fair_interval is None:
        return []
    return [number(row.perfect_model), Note(interval_words(row.fair_interval))]


def _with_verdict(value: float, verdict: str | None, *, changes: bool = False) -> Line:
    return [number(value), *([Note(verdict.replace("-", " "), warns=changes)] if verdict else [])]


def _table(head: list[str], rows: list[list[Line]], caption: str) -> Iterator[Block]:
    table = TableBlock([[title] for title in head], rows, caption)
    yield table if len(rows) <= _ROWS_OPEN else Fold(f"{caption}: {len(rows):,} rows", [table])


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
                row = sources.claim(derived, worst)
                said = "; ".join(filter(None, [*worst.notes, fair_words(row) if row else ""]))
                notes = [Note(said)] if said else []
                if line := [*warning_notes(worst.warnings), *notes]:
                    remarks[len(rows)] = line
                rows.append([*names, *_cells(derived, worst, sources)])
            if not claims:
                rows.append([*names, [], [], [Badge("not reported", "gap")]])
    head = [[title] for title in ("Dimension", "Metric", "Claim", "Derived", "Band")]
    table = TableBlock(head, rows, "FAIRBench scorecard", labels=3, remarks=remarks)
    yield Section(["FAIRBench scorecard"], [Paragraph([_LEAD], quiet=True), table], "scorecard", "scorecard")


def _measure(derived: DerivedHeadline) -> str:
    return derived.leaves[0].compute.measure.removesuffix("_max")  # the worst case stands beside its mean


def _is_scored(result: Result) -> bool:
    return bool(result.band or result.undefined)


def _severity(result: Result) -> int:
    return max((index for index, band in enumerate(BANDS) if band in str(result.band)), default=-1)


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
