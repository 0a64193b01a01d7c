"""What the points and commas of a column mean, judged from all of it."""

from collections.abc import Mapping

from fairness_card.tables.faults import PART, Fault, Faults
from fairness_card.tables.notation import Mark, NumberReader


class OtherMarksError(Exception):
    """A column has decimal commas after all, so the table must be read again."""

    def __init__(self, marks: Mapping[str, Mark]) -> None:
        super().__init__()
        self.marks = marks


def restart_on_commas(readers: Mapping[str, NumberReader]) -> None:
    """Spares a long file the rest of a pass that is sure to be repeated."""
    if any(reader.mark != _plain_mark(reader) == "," for reader in readers.values()):
        raise OtherMarksError(
            {key: "," if _plain_mark(each) == "," else each.mark for key, each in readers.items()}
        )


def settle_marks(readers: Mapping[str, NumberReader], faults: Faults) -> None:
    elsewhere = {mark for reader in readers.values() if (mark := _plain_mark(reader))}
    marks = {key: _settle(reader, elsewhere, faults) for key, reader in readers.items()}
    if any(marks[key] != reader.mark for key, reader in readers.items()):
        raise OtherMarksError(marks)


def _plain_mark(reader: NumberReader) -> str:
    """The one decimal mark that a column of measures shows beyond doubt, if any."""
    marks = [mark for mark in ".," if mark in reader.seen]
    return marks[0] if len(marks) == 1 and reader.kind != "count" else ""


def _settle(reader: NumberReader, elsewhere: set[str], faults: Faults) -> Mark:
    seen = reader.seen
    for one, other, clash in (
        (".", ",", "use different decimal marks"),
        ("%", "bare", "are not both percentages"),
    ):
        if one in seen and other in seen:
            first, second = sorted([seen[one], seen[other]], key=lambda example: example.place)
            message = (
                f"{second.text} and, on line {first.place % PART}, {first.text} in {reader.name} {clash}"
            )
            hint = "write every number of the column the same way, best as in 1234.5"
            faults.add(Fault("table-number-ambiguous", message, hint, second.place), reader.name)
            return reader.mark
    is_count, commas_elsewhere = reader.kind == "count", "," in elsewhere
    if is_count and "," in seen and "," not in seen[","].text and elsewhere == {"."}:
        return "."  # beside decimal points, an n of `12.500` is a wrong n and not 12,500
    if "." in seen or "," in seen:
        return "." if "." in seen else ","
    unclear = seen.get(",?") if commas_elsewhere or not is_count or ".?" in seen else None
    if commas_elsewhere or (is_count and "integer" in seen):
        unclear = unclear or seen.get(".?")
    if unclear:
        message = f"the mark in {unclear.text} in {reader.name} could part thousands or decimals"
        hint = "write the column with a decimal point and no thousands marks, as in 1200 or 1.2"
        faults.add(Fault("table-number-ambiguous", message, hint, unclear.place), reader.name)
    return "."
