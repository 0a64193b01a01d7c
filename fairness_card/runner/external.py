"""Gets the values of `external` signals from the caller's function, command or file."""

import json
import subprocess
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from inspect import Parameter, isbuiltin, signature
from itertools import repeat
from math import isnan
from pathlib import Path
from typing import Any

from fairness_card.card.design import PROMPT_ID
from fairness_card.card.labels import fold
from fairness_card.findings import CannotRunError
from fairness_card.findings.wording import clip, counted, listing, suggest
from fairness_card.runner.backends import PYTHON, Backend, Options
from fairness_card.runner.backends.command import without_folders, words_of
from fairness_card.runner.backends.files import Files
from fairness_card.runner.backends.function import name_of, version_of
from fairness_card.runner.requests import Protocol
from fairness_card.signals.signal import Outputs, Signal, SignalValue
from fairness_card.tables.notation import is_missing, number_in

Suppliers = Mapping[str, str | Callable[..., object]]  # by signal: a function, command:… or files:…
Samples = Sequence[Mapping[str, Any]]

_KEPT = "the outputs are kept, so fix that and run or score again"


@dataclass(frozen=True)
class Supplier:
    """Reads one external signal, and holds each value to what the card says of it."""

    signal: Signal
    source: str  # as it was given
    shown: str  # without folders
    ask: Callable[[Samples], Sequence[object]]
    version: str | None = None

    def __call__(self, outputs: Outputs) -> list[SignalValue]:
        exchanges = zip(
            outputs.rows, outputs.prompts, outputs.texts, outputs.files or repeat({}), strict=False
        )
        samples = [
            {**row, "prompt": prompt, "text": text, **{kind: str(path) for kind, path in files.items()}}
            for row, prompt, text, files in exchanges
        ]
        return [self._value(given, sample) for given, sample in zip(self.ask(samples), samples, strict=True)]

    def _value(self, given: Any, sample: Mapping[str, Any]) -> SignalValue:
        signal = self.signal
        value = given.item() if getattr(given, "shape", None) == () else given  # NumPy's and torch's numbers
        if value is None or (isinstance(value, float) and isnan(value)):
            return None
        labels = [label for label in signal.gives if fold(label) == fold(str(value))]
        if labels:
            return labels[0]
        if isinstance(value, str) and is_missing(fold(value)):
            return None
        if isinstance(value, str) and (number := number_in(value)) is not None:
            value = float(number)
        low, high = signal.scale or (-1e300, 1e300)
        if not signal.gives and isinstance(value, int | float) and low <= value <= high:
            return value + 0
        due = "a number" + (" from {} to {}".format(*signal.scale) if signal.scale else "")
        what = f"{clip(repr(given))} as {signal.name} for {sample.get(PROMPT_ID, sample['id'])}"
        raise CannotRunError(
            f"{self.shown} gave {what}, where the card asks for {listing(signal.gives, 'or') or due}; {_KEPT}"
        )


def open_suppliers(
    protocol: Protocol, given: Suppliers, known: Collection[str], backend: Backend | None
) -> dict[str, Supplier]:
    """A supplier for each external signal that is not `known`. A `files:` model gives those that it has."""
    signals = {name: each for name, each in protocol.signals.valid.items() if each.use == "external"}
    for name in given.keys() - signals.keys():
        cure = suggest(name, signals, "external signals") if signals else "give it `use: external` there"
        raise CannotRunError(f"the card has no external signal {name}; {cure}")
    suppliers = {}
    for name, signal in signals.items():
        if name in given:
            suppliers[name] = _supplier(signal, given[name])
        elif isinstance(backend, Files) and name in backend.columns:
            suppliers[name] = _from_file(signal, backend)
        elif name not in known:
            raise CannotRunError(
                f"the signal {name} is external: supply it with --external {name}=command:PROGRAM or "
                f'{name}=files:FILE, or in Python with external={{"{name}": function}}'
                + ("; the outputs have no column of that name" if isinstance(backend, Files) else "")
            )
    return suppliers


def _supplier(signal: Signal, source: str | Callable[..., object]) -> Supplier:
    if callable(source):
        return _from_function(signal, source)
    kind, _, rest = str(source).partition(":")
    if kind == "command" and rest.strip():
        return _from_command(signal, rest)
    if kind == "files" and rest.strip():
        return _from_file(signal, Files(rest, Options()))
    raise CannotRunError(
        f"{signal.name} is to come from {clip(repr(source))}; give command:PROGRAM, files:FILE or a function"
    )


def _from_function(signal: Signal, function: Callable[..., object]) -> Supplier:
    """A lone parameter gets the text. Several get the columns of their names, so no order can be mistaken."""
    shown = f"{PYTHON}:{name_of(function)}"
    names = _parameters(function)
    by_name = len(names) > 1 or names == ["prompt"]

    def ask(samples: Samples) -> Iterator[object]:
        for sample in samples:
            if unknown := [name for name in names if name not in sample and by_name]:
                hint = f"{suggest(unknown[0], sample, 'columns')}, and the answer is `text`"
                raise CannotRunError(f"{shown} takes {unknown[0]}, which is no column of a sample: {hint}")
            try:
                yield (
                    function(**{name: sample[name] for name in names})
                    if by_name
                    else function(sample["text"])
                )
            except Exception as error:
                what = clip(f"{type(error).__name__}: {error}")
                raise CannotRunError(f"{shown} failed on {sample['id']} ({what}); {_KEPT}") from error

    return Supplier(signal, shown, shown, lambda samples: list(ask(samples)), version_of(function))


def _parameters(function: Callable[..., object]) -> list[str]:
    """Those that must be given, and `prompt` and `text` even where they have a default."""
    if isbuiltin(function) or isinstance(function, type):  # some have no signature
        return []
    parameters = signature(function).parameters.values()
    named = (Parameter.POSITIONAL_OR_KEYWORD, Parameter.KEYWORD_ONLY)
    given = (each for each in parameters if each.default is each.empty or each.name in ("prompt", "text"))
    return [each.name for each in given if each.kind in named]


def _from_command(signal: Signal, command: str) -> Supplier:
    """The program reads a line of JSON for each sample, and prints a line with its value."""
    words = words_of(command)
    shown = f"command:{without_folders(words)}"

    def ask(samples: Samples) -> list[str]:
        lines = "".join(json.dumps(sample) + "\n" for sample in samples)
        done = subprocess.run(
            words, input=lines, capture_output=True, encoding="utf-8", errors="replace", check=False
        )
        values = done.stdout.splitlines()
        if done.returncode:
            raise CannotRunError(
                f"{shown} ended with exit code {done.returncode} ({done.stderr.strip()[-400:]}); {_KEPT}"
            )
        if len(values) != len(samples):
            what = f"printed {counted(len(values), 'line')} for {counted(len(samples), 'sample')}"
            raise CannotRunError(f"{shown} {what}, and must print one for each; {_KEPT}")
        return [value.strip().strip('"') for value in values]

    return Supplier(signal, f"command:{command}", shown, ask)


def _from_file(signal: Signal, files: Files) -> Supplier:
    if signal.name not in files.columns:
        hint = suggest(signal.name, sorted(files.columns), "keys")
        raise CannotRunError(f"no line of {files.name} has the key {signal.name}; {hint}")

    def ask(samples: Samples) -> list[object]:
        return [record.get(signal.name) for record in files.records(samples)]

    return Supplier(signal, f"files:{files.name}", f"files:{Path(files.name).name}", ask)
