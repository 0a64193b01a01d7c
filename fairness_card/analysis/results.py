"""What `analyze` returns. The fields are those of its JSON report."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Literal

from pydantic import BaseModel

from fairness_card.checks.report import ClaimResult, Record, Report, VerdictResult
from fairness_card.derivation.outcomes import Verdict
from fairness_card.stats.support import Support

if TYPE_CHECKING:
    import pandas as pd


class Uncertain(Record):
    interval: tuple[float | None, float | None] | None = None  # an end is None where there is no limit
    method: str | None = None
    cluster: tuple[str, ...] = ()  # none where outputs were taken as independent
    no_interval: str | None = None  # why there is none
    perfect_model: float | None = None  # the divergence of a model that meets the target, at the same n
    equal_target: float | None = None  # the value if the target gave every category the same share


class AnalyzedClaim(Uncertain, ClaimResult):
    """A number with its interval."""


class Protocol(Record):
    """A rule's value and verdict, had the audit made other choices."""

    choice: dict[str, str]  # columns of the design, and `match` and `refusals` for the scorer
    how: Literal["only", "without"]
    value: float
    verdict: Verdict | None
    on_threshold: bool


class AnalyzedVerdict(Uncertain, VerdictResult):
    """A verdict with how much it can bear. The support stands beside it, and never replaces it."""

    support: Support | None = None  # None where there is no interval
    more_needed: int | None = None  # prompts in each group (outputs, with no `cluster`) to settle it
    equal_target_verdict: Verdict | None = None
    choices_tried: tuple[str, ...] = ()
    changed_by: tuple[Protocol, ...] = ()  # single choices that give the other verdict
    protocols: tuple[Protocol, ...] = ()  # every combination, by value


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


class Analysis(Report):
    """A card's report, with how much each number and verdict can bear."""

    claims: tuple[AnalyzedClaim, ...]
    verdicts: tuple[AnalyzedVerdict, ...]
    level: float
    gap_tests: tuple[GapTest, ...] = ()
    planned: tuple[Outlook, ...] = ()

    def to_frame(
        self, part: Literal["claims", "verdicts", "findings", "gap_tests", "protocols"] = "claims"
    ) -> "pd.DataFrame":
        """One row for each claim, verdict, finding or gap test, or for each protocol of each verdict."""
        import pandas as pd

        if part == "findings":
            return super().to_frame(part)
        if part == "protocols":
            rows = [
                {"id": v.id, "group": v.group, **p.model_dump()} for v in self.verdicts for p in v.protocols
            ]
            return pd.DataFrame(rows, columns=["id", "group", *Protocol.model_fields])
        kinds: dict[str, type[BaseModel]] = {"claims": AnalyzedClaim, "verdicts": AnalyzedVerdict}
        return frame(getattr(self, part), kinds.get(part, GapTest))


def frame(rows: Sequence[BaseModel], kind: type[BaseModel]) -> "pd.DataFrame":
    import pandas as pd

    return pd.DataFrame([row.model_dump() for row in rows], columns=list(kind.model_fields))
