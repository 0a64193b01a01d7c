"""What `compare` returns. The fields are those of its JSON report."""

from typing import TYPE_CHECKING, Literal

from fairness_card.analysis.report_models import Difference, interval_words, number
from fairness_card.notebook import paragraphs, table
from fairness_card.report import Record, frame
from fairness_card.stats.confidence_limits import Ends

if TYPE_CHECKING:
    import pandas as pd

Statistic = Literal["all", "mean", "worst", "gap", "slice"]
Doubt = Literal["lost", "refused"]
ChoiceName = Literal["family", "decoding", "target"]


class ComparedSystem(Record):
    label: str  # its name, with as much more as tells it from the others
    path: str
    name: str | None
    version: str | None
    evaluation_date: str | None
    made_up: bool
    protocol: (
        int  # from 1, which most cards have; only systems of one protocol are tested and ranked together
    )
    differences: tuple[Difference, ...]  # from the first card of protocol 1, which is their `old`
    lost: tuple[str, ...]  # evidence that it lacks and most others have, which keeps it from being ranked


class ComparedMetric(Record):
    protocol: int
    name: str
    unit: str
    worse: str | None
    by: tuple[str, ...]  # `slice`, or the columns that stand in for it
    notes: tuple[str, ...]


class Standing(Record):
    """One number of one system."""

    system: str
    metric: str
    statistic: Statistic
    slice: str | None  # for `worst`, the slice that is
    value: float
    interval: Ends | None
    missing_outputs: int
    unanswered: int  # empty answers; and refused or blocked requests, unless a metric counts them
    rank: tuple[int, int] | None  # the best and the worst place that the tests leave open; 1 is best


class Contrast(Record):
    """One number of two systems, and whether they differ by more than chance."""

    metric: str
    statistic: Statistic
    slice: str | None
    lower: str
    higher: str
    better: str | None  # None within chance, and where neither direction is worse
    doubt: Doubt | None  # what could explain the lead; answers that are `lost` leave no one `better`
    difference: float
    interval: Ends
    paired: bool
    p: float
    p_corrected: float
    beyond_chance: bool


class OrderChange(Record):
    """Two systems, of which each has the better value under some level of one choice."""

    choice: ChoiceName
    metric: str
    statistic: Statistic
    better_under: dict[str, str]  # for each of the two, the level that favours it most clearly
    p_corrected: float
    beyond_chance: bool


class Standings(Record):
    """Systems side by side. The order of `systems` is never a ranking."""

    level: float
    systems: tuple[ComparedSystem, ...]
    metrics: tuple[ComparedMetric, ...]
    standings: tuple[Standing, ...]
    contrasts: tuple[Contrast, ...]
    order_changes: tuple[OrderChange, ...]
    choices_tried: tuple[str, ...]
    notes: tuple[str, ...]

    def to_frame(self, part: str = "standings") -> "pd.DataFrame":
        """One row for each number of each system, or for each item of another field, such as `contrasts`."""
        return frame(self, part)

    def _repr_html_(self) -> str:
        rows = [
            [
                *(each.metric, STATISTICS[each.statistic], each.system, number(each.value)),
                *(interval_words(each.interval) if each.interval else "", rank_words(each.rank)),
            ]
            for each in self.standings
            if each.statistic != "slice"
        ]
        apart = (f"{each.label} has another protocol." for each in self.systems if each.protocol > 1)
        return paragraphs(*apart, *self.notes) + table(
            ["Metric", "Of", "System", "Value", "Interval", "Rank"], rows
        )


STATISTICS = {
    "all": "all outputs",
    "mean": "the mean of the groups",
    "worst": "the worst slice",
    "gap": "the gap",
}


def rank_words(rank: tuple[int, int] | None) -> str:
    return "" if rank is None else f"rank {'–'.join(map(str, dict.fromkeys(rank)))}"
