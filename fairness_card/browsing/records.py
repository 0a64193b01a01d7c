"""What `outputs` returns. The fields are those of its JSON report."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from fairness_card.findings import Finding
from fairness_card.notebook import paragraphs, table
from fairness_card.report import Record

if TYPE_CHECKING:
    import pandas as pd

TEXT = "text"


class Mark(Record):
    """Words that a signal matched, from one character up to another."""

    signal: str
    column: str  # `text`, or a key of the output's `other_texts`
    start: int
    end: int


class Output(Record):
    """One row of a table of samples."""

    path: str  # of its card
    file: str
    line: int
    id: str | None
    labels: dict[str, str]
    prompt: str | None
    text: str | None  # as it was scored, without reasoning
    other_texts: dict[str, str]  # the other turns, the options, a transcript, and a provider's message
    media: dict[str, str]  # the path of each file, by its column
    outcome: str | None
    value: float | None  # what it adds to the number
    counts: bool  # whether it is one of the events that the number counts
    harmful: bool  # whether a metric of the card scores its content as harmful
    signals: dict[str, int | float | str | None]
    marks: tuple[Mark, ...]
    reasons: dict[str, str]  # a judge's, by signal


class PairSide(Record):
    """The outputs that one slice, or one run, has for a prompt."""

    label: str
    value: float | None  # their mean
    outputs: tuple[Output, ...]


class OutputPair(Record):
    """One prompt, with its outputs for each slice or each run."""

    prompt: dict[str, str]
    difference: float | None  # the gap between slices, or the change from the other run
    sides: tuple[PairSide, ...]


class OutputList(Record):
    """The outputs behind a number, those that count first; or their prompts, the most unequal first."""

    path: str
    against: str | None
    valid: bool
    findings: tuple[Finding, ...]  # the errors of the card, and of the one that it is set against
    description: str
    total: int
    counting: int | None  # None for a number that counts no events, such as a mean score
    total_pairs: int | None
    missing_outputs: int  # the requests of the whole table that gave no output
    notes: tuple[str, ...]
    outputs: tuple[Output, ...] = ()
    pairs: tuple[OutputPair, ...] = ()

    def to_frame(self) -> "pd.DataFrame":
        """One row for each output that is listed, with a column for each label and signal."""
        import pandas as pd

        return pd.DataFrame(
            {**each.labels, **each.signals, **each.model_dump(exclude={"labels", "signals"}), **place}
            for place, each in self._placed()
        )

    def _placed(self) -> Iterator[tuple[dict[str, object], Output]]:
        yield from (({}, each) for each in self.outputs)
        for number, pair in enumerate(self.pairs, 1):
            for side in pair.sides:
                yield from (({"pair_number": number, "side": side.label}, each) for each in side.outputs)

    def _repr_html_(self) -> str:
        rows = [
            [
                str(place.get("pair_number", "")),
                ", ".join(each.labels.values()),
                each.prompt or "",
                each.text or "",
            ]
            for place, each in self._placed()
        ]
        return paragraphs(self.description, *self.notes) + table(["Pair", "Labels", "Prompt", "Output"], rows)
