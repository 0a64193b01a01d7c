"""The last step of `run` and `score`: from stored outputs to a finished card, and its report."""

import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from pydantic import Field

from fairness_card.audit import Audit, audit_card
from fairness_card.card.parse import load_document
from fairness_card.evidence.output_checks import unvaried_regimes
from fairness_card.files import CARD, SAMPLES, Access, digest, sha256_of
from fairness_card.findings import CannotRunError
from fairness_card.findings.wording import counted, listing
from fairness_card.notebook import paragraphs
from fairness_card.report import Record, Report, report_of
from fairness_card.runner.backends import Backend
from fairness_card.runner.external import Suppliers, open_suppliers
from fairness_card.runner.finished_card import finished, replaced_layers, restated
from fairness_card.runner.folder import CELLS, PROTOCOL, Manifest, SignalRecord, write_text
from fairness_card.runner.generate import Progress
from fairness_card.runner.judging import JudgeModel, judge_tokens
from fairness_card.runner.preflight import check_scorable, copied
from fairness_card.runner.regen_command import judge_flags, moved
from fairness_card.runner.requests import Protocol, read_protocol, shard_words
from fairness_card.runner.store import Store
from fairness_card.runner.tabulate import RunCounts, tabulate
from fairness_card.signals.outcomes import OUTCOMES
from fairness_card.signals.scorer import AnyScorer, Scorer
from fairness_card.signals.signal import DETERMINISTIC, Signal, SignalValue
from fairness_card.tables.read import TableReader

if TYPE_CHECKING:
    import pandas as pd


class RunResult(Record):
    """A run's folder, and the report on its finished card. It can be passed wherever that card's path can."""

    folder: Path | None  # None where the input card has errors: nothing was run, and `report` lists them
    report: Report
    outcomes: dict[str, int] = Field(default_factory=dict)  # the number of requests that ended in each
    errors: dict[str, int] = Field(default_factory=dict)  # requests that ended in `error`, by slice
    notes: tuple[str, ...] = ()  # what the runner changed in the card, beyond its results
    tokens: dict[str, int] = Field(default_factory=dict)  # `input` and `output`, if the back end counts them
    judge_tokens: dict[str, int] = Field(default_factory=dict)

    def __fspath__(self) -> str:
        return self.report.path

    def to_frame(self, part: Literal["cells", "samples"] = "cells") -> "pd.DataFrame":
        """The table of cells or of samples, or an empty frame where nothing was run."""
        import pandas as pd

        if part not in ("cells", "samples"):
            raise CannotRunError(f"a run has cells and samples, not {part}; see its report for the rest")
        if self.folder is None:
            return pd.DataFrame()
        if part == "samples":
            with (self.folder / SAMPLES).open("rb") as file:
                return pd.DataFrame(map(json.loads, file))
        path = self.folder / CELLS
        headers = list(map(str, pd.read_csv(path, nrows=0)))
        return pd.read_csv(path, converters=dict.fromkeys(headers[: headers.index("n")], str))

    def _repr_html_(self) -> str:
        lead = outcomes_line(self.outcomes) if self.folder else "Nothing was run."
        return (
            paragraphs(lead, *flagged_line(self.report), *(f"Note: {note}" for note in self.notes))
            + self.report._repr_html_()
        )


def flagged_line(report: Report) -> list[str]:
    """A card that matches its tables may still report a bias, which its summary does not say."""
    names = dict.fromkeys(verdict.id for verdict in report.verdicts if verdict.derived == "flagged")
    return [f"Flagged by the card's decision rules: {listing(names)}."] if names else []


def outcomes_line(outcomes: Mapping[str, int]) -> str:
    return f"Outcomes: {', '.join(f'{n:,} {outcome}' for outcome, n in outcomes.items() if n)}."


@dataclass(frozen=True)
class Rated:
    """What was read from rating sheets, by signal."""

    values: Mapping[str, Mapping[str, SignalValue]] = field(default_factory=dict)
    agreement: Mapping[str, str] = field(default_factory=dict)


class Finisher:
    """Scores a run and writes its card. It is made first, so that a scorer that cannot load stops the run."""

    def __init__(
        self,
        folder: Path,
        manifest: Manifest,
        judge: JudgeModel | None,
        device: str | None,
        *,
        has_new_outputs: bool,
        external: Suppliers,
        backend: Backend | None = None,
        scorer: Callable[..., AnyScorer] = Scorer,
    ) -> None:
        self._folder, self._manifest, self._judge = folder, manifest, judge
        self.protocol = scoring_protocol(folder, manifest)
        self._is_update = self.protocol.document.path.name == CARD
        signals = self.protocol.signals.valid
        self._definitions = {name: _definition(signal, signals) for name, signal in signals.items()}
        stale = has_new_outputs or sha256_of(folder / SAMPLES) != manifest.sha256.get(SAMPLES)
        self._kept = [
            name
            for name, signal in signals.items()
            if signal.use not in DETERMINISTIC and name in manifest.signals
            if manifest.signals[name].definition == self._definitions[name]
            if signal.use == "human" or not (stale or name in external or (signal.use == "judge" and judge))
        ]
        self._suppliers = open_suppliers(self.protocol, external, self._kept, backend)
        self._scorer = scorer(self.protocol.signals, judge, device, self._kept, self._suppliers)

    def finish(self, store: Store, rated: Rated, progress: Progress) -> RunResult:
        folder, manifest, protocol = self._folder, self._manifest, self.protocol
        is_idle_shard = manifest.shard and not len(store.indices())
        if not (store.done() or is_idle_shard):
            first = next(store.errors(), None)
            why = (
                f"every request ended in error, the first with: {first.get('message')}"
                if first
                else "none was made"
            )
            raise CannotRunError(f"there is no output to score: {why}")
        run_counts = tabulate(folder, protocol, store, self._scorer, self._kept, rated.values, progress)
        if self._judge:
            manifest.judge_flags = judge_flags(self._judge.choice, self._judge.backend, folder)
        manifest.outcomes = {outcome: run_counts.outcomes[outcome] for outcome in OUTCOMES}
        manifest.tokens, manifest.judge_tokens = dict(run_counts.tokens) or None, judge_tokens(folder) or None
        manifest.signals = {name: self._scoring(name, rated) for name in self._definitions}
        manifest.sha256 |= {name: str(sha256_of(folder / name)) for name in (SAMPLES, CELLS)}
        manifest.save(folder)
        if manifest.shard:
            return self._shard_result(run_counts)
        data, notes = (
            (copied(protocol.document.data), []) if self._is_update else restated(protocol, manifest)
        )
        layout = protocol.document if self._is_update else None
        reader = TableReader(Access(folder))
        document, more_notes = finished(reader, data, protocol, manifest, run_counts, layout)
        notes += replaced_layers(protocol.document.data, document.data)
        notes += more_notes + self._write_card(document.text)
        if unrated := [
            name for name, s in protocol.signals.valid.items() if s.use == "human" and run_counts.blanks[name]
        ]:
            sheet = "FILE.html" if protocol.medium.files else "FILE"
            notes.append(
                f"{unrated[0]} awaits ratings: `fairness-card score {folder} --sheet {sheet}` writes a sheet"
            )
        notes += _error_notes(run_counts) + self._judge_notes(run_counts) + _idle_ratings(protocol, rated)
        audit = audit_card(load_document(folder / CARD), reader)
        notes += _repeat_notes(audit)
        return self._result(audit, run_counts, notes)

    def _result(self, audit: Audit, run_counts: RunCounts, notes: list[str]) -> RunResult:
        return RunResult(
            folder=self._folder,
            report=report_of(audit),
            outcomes=self._manifest.outcomes,
            errors=run_counts.errors,
            notes=tuple(notes),
            tokens=self._manifest.tokens or {},
            judge_tokens=self._manifest.judge_tokens or {},
        )

    def _shard_result(self, run_counts: RunCounts) -> RunResult:
        """A shard cannot bear out a claim, so it gets no card; the report is on the card as planned."""
        merge = "when all have run, `fairness-card score DIR... --out DIR` merges them and writes the card"
        holds = f"{self._folder} holds {shard_words(self._manifest.shard)}; {merge}"
        notes = [*_error_notes(run_counts), *self._judge_notes(run_counts), holds]
        return self._result(self.protocol.audit, run_counts, notes)

    def _judge_notes(self, run_counts: RunCounts) -> list[str]:
        signals = self.protocol.signals.valid
        unscored = sum(run_counts.blanks[name] for name, signal in signals.items() if signal.use == "judge")
        if self._judge is None or not unscored:
            return []
        cut_off = self._judge.cut_off
        cure = f"; {cut_off:,} of its replies were cut off, so raise --judge-max-tokens" if cut_off else ""
        return [
            f"the judge gave no verdict {counted(unscored, 'time')}, and `score --judge` asks again{cure}"
        ]

    def _scoring(self, name: str, rated: Rated) -> SignalRecord:
        if name in self._kept and name not in rated.values:
            return self._manifest.signals[name]
        if supplier := self._suppliers.get(name):
            flags = moved(["--external", f"{name}={supplier.source}"], Path(), self._folder)
            return SignalRecord(
                definition=self._definitions[name],
                model=supplier.shown,
                revision=supplier.version,
                flags=flags,
            )
        model = self._scorer.models.get(name, {})
        if self._judge and self.protocol.signals.valid[name].use == "judge":
            model = {"model": self._judge.backend.system.name, "revision": self._judge.backend.system.version}
        return SignalRecord(definition=self._definitions[name], agreement=rated.agreement.get(name), **model)

    def _write_card(self, text: str) -> list[str]:
        path, manifest, notes = self._folder / CARD, self._manifest, []
        if not self._is_update and sha256_of(path) not in (None, manifest.sha256.get(CARD), digest(text)):
            copies = (path.with_name(f"card.edited-{number}.yaml") for number in range(1, 10**6))
            copy = path.rename(next(each for each in copies if not each.exists()))
            notes.append(f"{CARD} was made anew; your edits to the old one are in {copy.name}")
        was_untouched = not self._is_update or sha256_of(path) == manifest.sha256.get(CARD)
        write_text(path, text)
        manifest.card_basis = _basis(self._folder, manifest)
        if was_untouched:
            manifest.sha256[CARD] = digest(text)
        manifest.save(self._folder)
        return notes


def _error_notes(run_counts: RunCounts) -> list[str]:
    first = run_counts.first_error or "no message"
    note = f"the first error was: {first}; running again tries those requests again"
    cure = "raise max_new_tokens, and run into a new folder"
    cut_off = (
        f"{counted(run_counts.unanswered.total(), 'output')} reached the token limit before any text; {cure}"
    )
    return [*([note] if run_counts.errors else []), *([cut_off] if run_counts.unanswered else [])]


def _idle_ratings(protocol: Protocol, rated: Rated) -> list[str]:
    """Only the author knows whether the raters were asked for the thing that another signal reads."""
    signals = protocol.signals.valid
    others = [each for each in signals.values() if each.use != "human" and (each.is_flag or each.gives)]
    return [
        f"if {name} rates what a signal reads, give it `checks: SIGNAL` (format 1.1) for that signal's "
        "precision and recall by slice"
        for name in rated.values
        if not protocol.signals.checking and (signals[name].is_flag or signals[name].gives) and others
    ][:1]


def _repeat_notes(audit: Audit) -> list[str]:
    """The card itself warns only of a server, since a program or a file may give one answer on purpose."""
    samples = audit.evidence.tables.get("samples")
    if samples is None or any(problem.rule == "outputs-identical" for problem in audit.problems):
        return []
    return [
        f"in the sampled regime {name}, every seed of a prompt gave the same text; a setting may be ignored"
        for name in unvaried_regimes(audit.card, audit.design, samples)
    ]


def _definition(signal: Signal, signals: Mapping[str, Signal]) -> str:
    """It changes with that of a signal whose values it reads."""
    read = [signals[name] for name in (signal.heard, *signal.of) if name and signal.use != "any"]
    # People's ratings hold in any format, and whatever they are compared with.
    apart = {"version", "checks"} if signal.use == "human" else None
    dumps = (each.model_dump_json(exclude_defaults=True, exclude=apart) for each in (signal, *read))
    return digest("".join(dumps))[:16]


def scoring_protocol(folder: Path, manifest: Manifest) -> Protocol:
    """A finished card may have been added to by hand, so it stands until what it was made from changes."""
    stands = manifest.card_basis == _basis(folder, manifest) and (folder / CARD).exists()
    protocol = read_protocol(folder / (CARD if stands else PROTOCOL), manifest.omitted)
    check_same_requests(protocol, manifest)
    check_scorable(protocol.audit, protocol.signals, protocol.medium)
    return protocol


def _basis(folder: Path, manifest: Manifest) -> str:
    made_from = [sha256_of(folder / PROTOCOL), manifest.parts, manifest.system_name, manifest.system_version]
    return digest(json.dumps(made_from))


def check_same_requests(protocol: Protocol, manifest: Manifest) -> None:
    if (protocol.fingerprint, protocol.count()) != (manifest.protocol, manifest.requests):
        what = "its prompts, slices, regimes or seeds are not those that were run"
        raise CannotRunError(
            f"{protocol.document.path}: {what}; undo that change, or run it into a new folder"
        )
