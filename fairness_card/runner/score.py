"""`score`: scores a run's stored outputs again, merges shards, and writes rating sheets."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from heapq import nsmallest
from itertools import islice
from os import PathLike
from pathlib import Path
from typing import Any

from fairness_card.audit import AnyCard, AnyPath
from fairness_card.evidence.needs import hash_column, metric_leaves
from fairness_card.files import write_whole
from fairness_card.findings import CannotRunError, ProblemError
from fairness_card.measures.fairbench import calls_for_review, harm_weights
from fairness_card.quantities.resolve import Plan
from fairness_card.runner.backends import OwnModel
from fairness_card.runner.external import Suppliers
from fairness_card.runner.finish import Finisher, Rated, RunResult, check_same_requests, scoring_protocol
from fairness_card.runner.folder import PROTOCOL, Manifest, check_is_free, manifest_of, sole_writer
from fairness_card.runner.generate import Progress
from fairness_card.runner.judging import JudgeChoice, open_judge
from fairness_card.runner.media_files import files_of
from fairness_card.runner.merge import check_agree, check_alike, copy_outputs, counted_parts, merged_manifest
from fairness_card.runner.preflight import InvalidInputError, check_scorable
from fairness_card.runner.regen_command import moved
from fairness_card.runner.requests import Protocol, read_protocol
from fairness_card.runner.resume import keep_protocol
from fairness_card.runner.store import JournalEntry, Store, sample_row
from fairness_card.runner.tabulate import stored_outputs
from fairness_card.signals.ratings import RatedOutput, read_sheets, write_page, write_sheet
from fairness_card.signals.term_counts import Matches


def score(
    folder: AnyPath | Sequence[AnyPath],
    *,
    out: AnyPath | None = None,
    card: AnyCard | None = None,
    ratings: AnyPath | Sequence[AnyPath] = (),
    external: Suppliers | None = None,
    judge: str | OwnModel | None = None,
    judge_base_url: str | None = None,
    judge_max_tokens: int | None = None,
    progress: Progress | None = None,
) -> RunResult:
    """Score a run's outputs again, and bring its tables and its card up to date.

    `card` replaces the one that was run, and must make the same requests. `ratings` are filled sheets. With
    `out`, several folders are merged into that one. The rest is as for `run`.
    """
    folders, sheets, tell = _paths(folder), _paths(ratings), progress or (lambda *_: None)
    if not folders or (folders[1:] and out is None):
        raise CannotRunError("give one run's folder, or several and a new one as `out` to merge them into")
    judging, target = JudgeChoice(judge, judge_base_url, judge_max_tokens), Path(out or folders[0])
    try:
        opening = _reopened(target, card) if out is None else _merged(folders, target, card, tell)
        with opening as (manifest, store, has_new), open_judge(judging, target) as judge_model:
            finisher = Finisher(
                target, manifest, judge_model, None, has_new_outputs=has_new, external=external or {}
            )
            return finisher.finish(store, _rated(finisher.protocol, store, sheets), tell)
    except InvalidInputError as error:
        return RunResult(folder=None, report=error.report)


def _paths(given: AnyPath | Sequence[AnyPath]) -> list[Path]:
    return [Path(given)] if isinstance(given, str | PathLike) else [*map(Path, given)]


@contextmanager
def _reopened(folder: Path, card: AnyCard | None) -> Iterator[tuple[Manifest, Store, bool]]:
    """Gives a run's manifest, its outputs, and whether some of those have not been scored."""
    with _opened(folder) as (manifest, store):
        if card is not None:
            keep_protocol(folder, _other_card(card, manifest))
        yield manifest, store, store.has_new_outputs()


@contextmanager
def _merged(
    folders: Sequence[Path], out: Path, card: AnyCard | None, progress: Progress
) -> Iterator[tuple[Manifest, Store, bool]]:
    """Gives the same for several folders as one run in `out`. Nothing is written unless they are one."""
    if out.resolve() in [folder.resolve() for folder in folders]:
        raise CannotRunError(f"{out} is one of the folders to merge; choose another --out, or leave it out")
    check_is_free(out)
    check_alike(folders, same_card=card is None)
    protocol = _other_card(card or folders[0] / PROTOCOL, manifest_of(folders[0]))
    run_parts = counted_parts(folders, protocol)
    with sole_writer(out):
        manifest = merged_manifest(run_parts, protocol, out)
        manifest.flags = moved(run_parts[0].manifest.flags, run_parts[0].folder, out)
        manifest.judge_flags = moved(run_parts[0].manifest.judge_flags, run_parts[0].folder, out)
        with Store(out, manifest.requests) as store:
            if had_outputs := bool(store.done()):
                check_agree(run_parts, store)
            manifest.save(out)
            keep_protocol(out, protocol)
            copy_outputs(run_parts, store, progress)
            # What the manifest says of the signals holds for all outputs only in a first merge.
            yield manifest, store, had_outputs and store.has_new_outputs()


def matched_terms(folder: Path, card: Path | None = None) -> list[str]:
    with _opened(folder) as (manifest, store):
        protocol = _other_card(card, manifest) if card else scoring_protocol(folder, manifest)
        sound, lines = protocol.signals.valid, []
        for column in dict.fromkeys(signal.text_column for signal in sound.values()):
            of_it = {name: signal for name, signal in sound.items() if signal.text_column == column}
            matches, items = Matches(replace(protocol.signals, valid=of_it)), _items(protocol, store, column)
            while chunk := [item.text for item in islice(items, 4096)]:
                matches.add(chunk)
            lines += matches.lines()
        return lines


def write_rating_sheet(
    folder: Path, sheet: Path, card: Path | None = None, *, overwrite: bool, sample: int | None = None
) -> int:
    """Writes a sheet for people to rate outputs on, and returns the number of outputs on it."""
    with _opened(folder) as (manifest, store):
        protocol = _other_card(card, manifest) if card else scoring_protocol(folder, manifest)
        design = protocol.design
        named = design.slices if design.names_groups else ()
        hidden = [value for group in named for values in group.fields.values() for value in values]
        outputs = _outputs(protocol, store)
        plan = protocol.audit.engine.plan
        items = [item for item, _ in outputs] if sample is None else for_review(outputs, plan, sample)
        is_page = sheet.suffix.lower() in (".html", ".htm")
        if protocol.medium.files and not is_page:
            raise CannotRunError(
                f"a table cannot show media; name a page, such as {sheet.with_suffix('.html')}"
            )
        # A blocked request leaves nothing to look at.
        items = [item for item in items if item.files or not protocol.medium.files]
        write_whole(
            sheet,
            (write_page if is_page else write_sheet)(protocol.signals, items, hidden),
            overwrite=overwrite,
        )
        return len(items)


@contextmanager
def _opened(folder: Path) -> Iterator[tuple[Manifest, Store]]:
    manifest_of(folder)  # or the lock would make the folder
    with sole_writer(folder):
        manifest = manifest_of(folder)
        with Store(folder, manifest.requests) as store:
            yield manifest, store


def _other_card(card: AnyCard, manifest: Manifest) -> Protocol:
    protocol = read_protocol(card, manifest.omitted)
    check_same_requests(protocol, manifest)
    check_scorable(protocol.audit, protocol.signals, protocol.medium)
    return protocol


def _outputs(
    protocol: Protocol, store: Store, column: str | None = None
) -> Iterator[tuple[RatedOutput, JournalEntry]]:
    for request, stored in stored_outputs(protocol, store):
        if stored["outcome"] != "error":
            found = files_of(store.folder, stored) if protocol.medium.files else {}
            files = [
                (kind, found[kind], stored[hash_column(kind)]) for kind in request.outputs if kind in found
            ]
            row = {**stored, **sample_row(request, stored, protocol.signals.format)}
            text = row.get(column or "text") or ""
            yield RatedOutput(request.id, text, tuple(files)), stored


def _items(protocol: Protocol, store: Store, column: str | None = None) -> Iterator[RatedOutput]:
    return (item for item, _ in _outputs(protocol, store, column))


def _rated(protocol: Protocol, store: Store, sheets: Sequence[Path]) -> Rated:
    if not sheets:
        return Rated()
    try:
        ratings = read_sheets(protocol.signals, _items(protocol, store), sheets)
    except ProblemError as error:
        raise InvalidInputError(protocol.document, [error.problem]) from error
    return Rated(ratings.values, {name: str(agreement) for name, agreement in ratings.agreement.items()})


def for_review(
    outputs: Iterable[tuple[RatedOutput, Mapping[str, Any]]], plan: Plan, sample: int
) -> list[RatedOutput]:
    """Picks the outputs to rate: a random sample, and every output whose harm scores call for a person."""
    indices = [harm_weights(leaf.compute) for leaf in metric_leaves(plan) if leaf.compute.measure == "hsi"]
    called: list[RatedOutput] = []

    def items() -> Iterator[RatedOutput]:
        for item, scores in outputs:
            if any(calls_for_review(scores, weights) for weights in indices):
                called.append(item)
            yield item

    every = items()
    drawn = nsmallest(sample, every, key=lambda item: item.code)  # a code is a hash
    for _ in every:  # a sample of none reads nothing
        pass
    return list(dict.fromkeys([*drawn, *called]))
