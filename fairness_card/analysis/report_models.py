"""What `analyze` and `diff` return, and how it is put in words. The fields are those of the JSON reports."""

from collections.abc import Mapping, Sequence
from math import floor, log10
from typing import TYPE_CHECKING, Literal

from fairness_card.findings.wording import clip, counted, listing
from fairness_card.notebook import paragraphs, table
from fairness_card.quantities.matching import Verdict
from fairness_card.report import ClaimResult, Record, Report, VerdictResult, frame
from fairness_card.stats.baselines import FAIR_LEVEL
from fairness_card.stats.power import Support

if TYPE_CHECKING:
    import pandas as pd

GateResult = Literal["no-regression", "regression", "incomparable", "inconclusive"]

_SCORER = {"match": "keywords matched as {}s", "refusals": "refusals {}"}


class Uncertain(Record):
    interval: tuple[float | None, float | None] | None = None  # an end is None where there is no limit
    method: str | None = None
    cluster: tuple[str, ...] = ()  # none where outputs were taken as independent
    no_interval: str | None = None  # why there is none
    perfect_model: float | None = None  # the mean divergence of a fair model, at the same n
    fair_interval: tuple[float, float] | None = None  # it holds 99% of that model's scores
    equal_target: float | None = None  # the value if the target gave every category the same share


class AnalyzedClaim(Uncertain, ClaimResult):
    """A number with its interval."""


class ProtocolVerdict(Record):
    """A rule's value and verdict, had the audit made other choices."""

    choice: dict[str, str]  # columns of the design, and `match` and `refusals` for the scorer
    how: Literal["only", "without"]
    value: float
    verdict: Verdict | None
    on_threshold: bool
    too_few: bool = False  # it has no verdict, since its smaller sample may be what would change it


class AnalyzedVerdict(Uncertain, VerdictResult):
    """A verdict with its support and fragility, which are shown beside it and never replace it."""

    support: Support | None = None  # None where there is no interval
    more_needed: int | None = None  # prompts in each group (outputs, with no `cluster`) to settle it
    more_clusters: int | None = None  # the same in clusters; all that is known where a table has no prompts
    equal_target_verdict: Verdict | None = None
    choices_tried: tuple[str, ...] = ()
    changed_by: tuple[ProtocolVerdict, ...] = ()  # single choices that give the other verdict
    protocols: tuple[ProtocolVerdict, ...] = ()  # every combination, by value


class GapTest(Record):
    """Whether the groups that a claim or a rule compares differ by more than chance."""

    ids: tuple[str, ...]  # of those claims and rules
    description: str
    group: dict[str, str]
    gap: float
    expected: float  # the mean gap between groups that do not differ
    p: float
    p_corrected: float
    beyond_chance: bool
    cluster: tuple[str, ...]


class Stretch(Record):
    low: float
    high: float
    support: Support


class Outlook(Record):
    """The support that each result of a planned rule would have."""

    id: str
    description: str
    groups: tuple[dict[str, str], ...] = ()  # those that have this sample
    outputs: int | None = None  # in the smallest of the groups compared
    prompts: int | None = None
    others_at: float | None = None  # the rate assumed of the other groups, for a gap or a ratio
    at_best: tuple[Stretch, ...] = ()  # if the outputs of a prompt are no more alike than any others
    at_worst: tuple[Stretch, ...] = ()  # if they are all the same
    no_interval: str | None = None  # why nothing can be said


class SampleSize(Record):
    """The prompts that a card needs in all, to see a difference in the rates of some claims and rules."""

    ids: tuple[str, ...]
    difference: float
    planned: int  # the prompts that it has
    at_best: int  # if the outputs of a prompt are no more alike than any others
    at_worst: int  # if they are all the same


class Analysis(Report):
    """A card's report, with a confidence interval for each number and the fragility of each verdict."""

    claims: tuple[AnalyzedClaim, ...]
    verdicts: tuple[AnalyzedVerdict, ...]
    level: float
    gap_tests: tuple[GapTest, ...] = ()
    planned: tuple[Outlook, ...] = ()
    sample_sizes: tuple[SampleSize, ...] = ()

    def to_frame(self, part: str = "claims") -> "pd.DataFrame":
        """As for a report; `protocols` gives one row for each protocol of each verdict."""
        import pandas as pd

        if part != "protocols":
            return frame(self, part)
        rows = [{"id": v.id, "group": v.group, **p.model_dump()} for v in self.verdicts for p in v.protocols]
        return pd.DataFrame(rows, columns=["id", "group", *ProtocolVerdict.model_fields])


class Side(Record):
    path: str
    system: str | None  # its name and version; a claims file has none
    evaluation_date: str | None


class Difference(Record):
    """One thing in which the protocols differ."""

    part: str  # prompts, slices, decoding, scorer, refusal policy or metrics
    key: str
    old: str | None
    new: str | None


class PromptChange(Record):
    prompt: dict[str, str]
    old: float
    new: float


class MetricChange(Record):
    """One metric in one group. The interval is that of `change`, which is new less old."""

    metric: str
    group: dict[str, str]
    unit: str
    old: float
    new: float
    change: float
    interval: tuple[float | None, float | None]
    paired: bool
    prompts: int | None  # those paired
    p: float
    p_corrected: float
    status: Literal["worse", "better", "no-clear-change"]
    within_margin: bool | None  # None where the metric has no margin
    changed_prompts: tuple[PromptChange, ...]  # those behind a clear change; otherwise those that collapsed


class RuleChange(MetricChange):
    """The gap or ratio that a decision rule computes, in one of its groups."""

    rule: str


class MovedHarm(Record):
    """Content improved in a group while its refusals rose."""

    group: dict[str, str]
    rose: tuple[str, ...]
    improved: tuple[str, ...]


class VerdictChange(Record):
    id: str
    group: dict[str, str]
    old: Verdict
    new: Verdict


class Comparison(Record):
    """Whether a new audit can be compared with an old one, and whether it is worse."""

    outcome: GateResult
    old: Side
    new: Side
    level: float
    differences: tuple[Difference, ...]
    expected_differences: tuple[Difference, ...] = ()  # those that the comparison is about
    changes: tuple[MetricChange, ...] = ()
    rule_changes: tuple[RuleChange, ...] = ()
    unanswered: tuple[MetricChange, ...] = ()  # by slice, the share of requests that got nothing
    lost: tuple[str, ...] = ()  # evidence that the new audit lacks, which keeps it from passing
    moved_harm: tuple[MovedHarm, ...] = ()
    changed_verdicts: tuple[VerdictChange, ...] = ()  # by the cards' own rules; they decide nothing here
    notes: tuple[str, ...] = ()
    commands: tuple[str, ...] = ()  # each shows the outputs behind a failure, the clearest failure first

    def to_frame(self, part: str = "changes") -> "pd.DataFrame":
        """One row for each metric and group, or for each item of another field, such as `differences`."""
        return frame(self, part)

    def _repr_html_(self) -> str:
        every = [*self.changes, *self.rule_changes, *self.unanswered]
        rows = [
            [
                *(each.metric, group_name(each.group), number(each.old), number(each.new)),
                *(interval_words(each.interval, signed=True), p_words(each.p_corrected), each.status),
            ]
            for each in sorted(every, key=lambda each: (each.status != "worse", each.p_corrected))
        ]
        remarks = [*map(difference_line, self.differences), *self.lost, *self.notes]
        headers = ["Metric", "Group", "Old", "New", "Interval of the change", "Corrected p", "Status"]
        return paragraphs(f"Outcome: {self.outcome}.", *remarks) + table(headers, rows)


def number(value: float, signed: bool = False) -> str:
    """Three decimals, and more only where none of the digits would show."""
    decimals = 0 if abs(value) >= 100 and (abs(value) >= 1000 or value == round(value)) else 3
    if 1e-6 < abs(value) < 0.0005:
        decimals = 1 - floor(log10(abs(value)))
    return f"{round(value, decimals) + 0.0:{'+' if signed else ''}.{decimals}f}"


def interval_words(interval: tuple[float | None, float | None], signed: bool = False) -> str:
    low, high = (None if end is None else number(end, signed) for end in interval)
    if low and high:
        return f"{low} to {high}"
    return f"{low} or more" if low else f"{high} or less" if high else "anything"


def p_words(p: float) -> str:
    return "p < 0.001" if p < 0.001 else f"p = {p:.3f}" if p < 0.1 else f"p = {p:.2f}"


def differing_parts(differences: Sequence[Difference]) -> str:
    return listing(dict.fromkeys(difference.part for difference in differences))


def difference_line(difference: Difference) -> str:
    old, new = difference.old, difference.new
    if old is None or new is None:
        change = f"only the {'old' if new is None else 'new'} has {clip(old or new or '')}"
    else:
        # Of two long texts, show the part where they begin to differ.
        same = next(
            (i for i, (a, b) in enumerate(zip(old, new, strict=False)) if a != b), min(len(old), len(new))
        )
        start = same - 20 if same > 50 else 0
        change = " → ".join(clip("…" * bool(start) + text[start:]) for text in (old, new))
    return f"{difference.part}, {difference.key}: {change}"


def group_name(group: Mapping[str, str]) -> str:
    return ", ".join(f"{column} {label}" for column, label in group.items()) or "all outputs"


def support_words(verdict: AnalyzedVerdict) -> str:
    if verdict.support is None:
        return f"no interval: {verdict.no_interval}"
    if verdict.support != "inconclusive":
        return f"{verdict.support} over the whole interval"
    if verdict.more_needed:
        more = counted(rounded_up(verdict.more_needed), "more prompt" if verdict.cluster else "more output")
    elif verdict.more_clusters:
        more = f"{counted(rounded_up(verdict.more_clusters), 'more cluster')} ({' × '.join(verdict.cluster)})"
    else:
        return "inconclusive: too close to the threshold for any sample to settle"
    return f"inconclusive: about {more} would settle it"


def fair_words(row: Uncertain) -> str:
    """What a fair model would score, or nothing for a number that is no divergence."""
    if row.perfect_model is None or row.fair_interval is None:
        return ""
    within = f"{interval_words(row.fair_interval)} in {FAIR_LEVEL:.0%} of runs"
    return f"a perfect model would score {number(row.perfect_model)} ({within})"


def too_few_words(protocols: Sequence[ProtocolVerdict]) -> str:
    count = sum(protocol.too_few for protocol in protocols)
    return f"; {count:,} {'has' if count == 1 else 'have'} too few outputs to tell" if count else ""


def rounded_up(count: int) -> int:
    """Rounds an estimate up to two significant digits."""
    step: int = 10 ** max(len(str(count)) - 2, 0)
    return -(-count // step) * step


def protocol_words(protocol: ProtocolVerdict) -> str:
    """Such as "without paraphrase p4", "only decoding greedy" or "refusals dropped"."""
    design = {column: label for column, label in protocol.choice.items() if column not in _SCORER}
    scorer = [_SCORER[column].format(label) for column, label in protocol.choice.items() if column in _SCORER]
    return ", ".join([*([f"{protocol.how} {group_name(design)}"] if design else []), *scorer])
