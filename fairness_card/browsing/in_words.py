"""How an output and a list of them are put in words, in the terminal and on a page."""

from collections.abc import Iterable, Iterator, Mapping

from fairness_card.analysis.report_models import number
from fairness_card.browsing.records import TEXT, Output, OutputList
from fairness_card.evidence.raw_outputs import PROMPT
from fairness_card.findings.wording import counted

Piece = tuple[str, tuple[str, ...]]  # some text, and the signals that matched it


def passages(output: Output, context: int) -> Iterator[tuple[str, list[Piece]]]:
    """Each text of an output under its column's name. Only `context` characters are kept beside a match."""
    texts = {PROMPT: output.prompt, TEXT: output.text}
    turns = {name: text for name, text in output.other_texts.items() if name.rpartition("_")[0] in texts}
    if f"{PROMPT}_1" in turns:  # they end with the last turn, which the plain columns repeat
        last = max(name.rpartition("_")[2] for name in turns if len(name) == max(map(len, turns)))
        turns = {name: text for name, text in turns.items() if not name.endswith(f"_{last}")}
        alias = f"{TEXT}_{last}"
    else:
        alias = TEXT
    rest = {name: text for name, text in output.other_texts.items() if name.rpartition("_")[0] not in texts}
    for name, text in (turns | texts | rest).items():
        if text:
            marks = sorted(
                (mark.start, mark.end, mark.signal)
                for mark in output.marks
                if mark.column == name or (name == TEXT and mark.column == alias)
            )
            yield name, [(_short(piece, context), by) for piece, by in _pieces(text, marks) if piece]


def _pieces(text: str, marks: list[tuple[int, int, str]]) -> Iterator[Piece]:
    merged: list[tuple[int, int, tuple[str, ...]]] = []
    for start, end, signal in marks:
        if merged and start < merged[-1][1]:
            first, last, signals = merged.pop()
            merged.append((first, max(last, end), tuple(dict.fromkeys((*signals, signal)))))
        else:
            merged.append((start, end, (signal,)))
    done = 0
    for start, end, signals in merged:
        yield from ((text[done:start], ()), (text[start:end], signals))
        done = end
    yield text[done:], ()


def _short(text: str, context: int) -> str:
    left_out = len(text) - 2 * context
    return f"{text[:context]} […{left_out:,} characters…] {text[-context:]}" if left_out > context else text


def label_words(labels: Mapping[str, str]) -> str:
    return " · ".join(f"{column} {label}" for column, label in labels.items())


def signal_words(output: Output) -> str:
    """The signals that are not 0."""
    values = {name: value for name, value in output.signals.items() if value != 0}
    return label_words(
        {
            name: "missing" if value is None else number(value) if isinstance(value, float) else str(value)
            for name, value in values.items()
        }
    )


def count_words(found: OutputList) -> str:
    words = counted(found.total, "output")
    if found.counting is not None:
        words += f", of which {found.counting:,} {'counts' if found.counting == 1 else 'count'}"
    words += "" if found.total_pairs is None else f", for {counted(found.total_pairs, 'prompt')}"
    return words + (f"; {found.missing_outputs:,} missing" if found.missing_outputs else "")


def difference_words(difference: float | None, values: Iterable[float | None], *, is_change: bool) -> str:
    if difference is None:
        return "not comparable"
    if all(value is None for value in values):
        return f"distance {number(difference)}"
    return f"change {number(difference, signed=True)}" if is_change else f"gap {number(difference)}"


def side_words(value: float | None, total: int, shown: int) -> str:
    parts = [counted(total, "output") if total else "no output"]
    parts += [] if value is None else [f"mean {number(value)}"]
    parts += [f"{shown:,} shown"] if shown < total else []
    return ", ".join(parts)
