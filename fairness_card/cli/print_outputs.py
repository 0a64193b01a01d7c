"""A list of outputs as text for a terminal, or as JSON. Each line of a model's text stands behind a bar."""

from collections.abc import Iterator

import click

from fairness_card.browsing.in_words import (
    Piece,
    count_words,
    difference_words,
    label_words,
    passages,
    side_words,
    signal_words,
)
from fairness_card.browsing.records import TEXT, Output, OutputList, OutputPair
from fairness_card.cli.output import printable, styled
from fairness_card.cli.print_report import print_json

_CONTEXT = 300  # characters on each side of a match
_EACH_SIDE = 2


def print_outputs(found: OutputList, form: str) -> None:
    if form == "json":
        print_json(found)
        return
    lines = [styled(found.description, bold=True), *map(printable, found.notes)]
    for output in found.outputs:
        lines += ["", *_output(output, "", {})]
    for pair in found.pairs:
        lines += ["", *_pair(pair, is_change=found.against is not None)]
    shown, total = len(found.outputs or found.pairs), found.total_pairs or found.total
    more = (
        f" These are the first {shown:,}; --limit shows more, and -o FILE.html all." if shown < total else ""
    )
    click.echo("\n".join([*lines, "", styled(f"{count_words(found)}.{more}", bold=True)]))


def _pair(pair: OutputPair, *, is_change: bool) -> Iterator[str]:
    difference = difference_words(pair.difference, (side.value for side in pair.sides), is_change=is_change)
    yield styled(f"{label_words(pair.prompt) or 'the one prompt'}: {difference}", bold=True)
    asked: set[str | None] = set()
    for side in pair.sides:
        # One that the scorer passed over may be why the prompt is here.
        shown = sorted(side.outputs, key=lambda x: (not x.counts, x.value is not None))[:_EACH_SIDE]
        yield styled(f"  {side.label}: {side_words(side.value, len(side.outputs), len(shown))}", bold=True)
        for output in shown:
            own = output.model_copy(update={"prompt": None}) if output.prompt in asked else output
            asked.add(output.prompt)
            yield from _output(own, "    ", {"slice": side.label, **pair.prompt})


def _output(output: Output, indent: str, said: dict[str, str]) -> Iterator[str]:
    """`said` has the labels that stand above it already."""
    labels = label_words({name: label for name, label in output.labels.items() if said.get(name) != label})
    tags = [*(["counts"] if output.counts else []), *({output.outcome or "ok"} - {"ok"})]
    yield printable(f"{indent}{output.file}:{output.line}  {labels}") + "".join(
        styled(f" [{tag}]", fg="yellow") for tag in tags
    )
    texts = [("output" if name == TEXT else name, pieces) for name, pieces in passages(output, _CONTEXT)]
    texts += [(name, [(path, ())]) for name, path in output.media.items()]
    texts += [("judge", [(f"{name}: {reason}", ())]) for name, reason in output.reasons.items()]
    texts += [("signals", [(words, ())])] if (words := signal_words(output)) else []
    width = max((len(name) for name, _ in texts), default=0)
    for name, pieces in texts:
        for index, line in enumerate(_marked(pieces).split("\n")):
            yield f"{indent}  {printable('' if index else name):>{width}} | {line}".rstrip()


def _marked(pieces: list[Piece]) -> str:
    def shown(text: str, is_match: bool) -> str:
        lines = (f"«{text}»" if is_match else text).replace("\r\n", "\n").split("\n")
        return "\n".join(styled(line, fg="red", bold=True) if is_match else printable(line) for line in lines)

    return "".join(shown(text, bool(signals)) for text, signals in pieces)
