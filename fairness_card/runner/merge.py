"""Merges the shards or `--only` parts of a run, after checking that none is foreign, repeated or missing."""

import shutil
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import numpy as np

from fairness_card.card.parse import load_document
from fairness_card.files import SAMPLES, replacing, sha256_of
from fairness_card.findings import CannotRunError
from fairness_card.findings.wording import counted
from fairness_card.runner.folder import (
    MEDIA,
    PROTOCOL,
    VERDICTS,
    Manifest,
    SignalRecord,
    manifest_of,
    read_manifest,
    sole_writer,
)
from fairness_card.runner.generate import Progress
from fairness_card.runner.media_files import files_of
from fairness_card.runner.regen_command import moved
from fairness_card.runner.requests import Protocol, Workload, shard_words
from fairness_card.runner.resume import difference_of, join_versions, other_name
from fairness_card.runner.store import JournalEntry, Store, raw_text

_SHOWN = 8
_REDO = "leave it out, or run it again as the others were run"

_CHUNK = 2048


@dataclass(frozen=True)
class RunPart:
    folder: Path
    manifest: Manifest
    outcomes: int  # the requests that have one, which may be `error`
    answers: int
    has_unscored: bool


def check_alike(folders: Sequence[Path], *, same_card: bool) -> None:
    first, known = folders[0], manifest_of(folders[0])
    served: tuple[Path, list[str]] | None = None
    for folder in folders:
        other = manifest_of(folder)
        found = difference_of(other, known)
        if not found and (names := other_name(other, known.system_name, known.system_version)):
            found = f"another system ({names[0]}, and not {names[1]})"
        if not found and _of(other) != _of(known):
            found = f"{shard_words(other.shard)}, beside {shard_words(known.shard)}"
        if found:
            raise CannotRunError(f"{folder} does not go with {first}: it holds {found}; {_REDO}")
        served = served or ((folder, other.served_by) if other.served_by else None)
        if served and other.served_by and set(other.served_by).isdisjoint(served[1]):
            what = f"{other.served_by[0]} answered in {folder}, and {served[1][0]} in {served[0]}"
            raise CannotRunError(f"these are two models: {what}; {_REDO}")
        if same_card and not _same_card(first / PROTOCOL, folder / PROTOCOL):
            what = f"{folder} and {first} were run from cards that differ, though not in their requests"
            raise CannotRunError(f"{what}; name the one to score by with --card")
    _check_numbers(folders)


def _of(manifest: Manifest) -> int | None:
    return manifest.shard[1] if manifest.shard else None


def _same_card(one: Path, other: Path) -> bool:
    return sha256_of(one) == sha256_of(other) or load_document(one).data == load_document(other).data


def _check_numbers(folders: Sequence[Path]) -> None:
    """Each `--only` that any shard ran needs all N."""
    manifests = [manifest_of(folder) for folder in folders]
    if (of := _of(manifests[0])) is None:
        return
    for part in {str(part): part for manifest in manifests for part in manifest.parts}.values():
        found: dict[int, Path] = {}
        for folder, manifest in zip(folders, manifests, strict=True):
            if manifest.shard and (part in manifest.parts or {} in manifest.parts):
                if manifest.shard[0] in found:
                    twice = f"{found[manifest.shard[0]]} and {folder} are both {shard_words(manifest.shard)}"
                    raise CannotRunError(f"{twice}, so its requests would be repeated; leave one out")
                found[manifest.shard[0]] = folder
        if absent := of - len(found):
            shown = [f"{n}/{of}" for n in islice((n for n in range(1, of + 1) if n not in found), _SHOWN)]
            names = ", ".join(shown + ["…"] * (absent > _SHOWN))
            same = (
                " with the same --only as the others" if any(each.parts != [{}] for each in manifests) else ""
            )
            raise CannotRunError(
                f"the run is not whole: {counted(absent, 'shard')} of {of} "
                f"{'are' if absent > 1 else 'is'} missing "
                f"({names}); run {'them' if absent > 1 else 'it'}{same}, and name every shard's folder"
            )


def counted_parts(folders: Sequence[Path], protocol: Protocol) -> list[RunPart]:
    """Holds what each folder has, request by request, to what its manifest says that it was to make."""
    run_parts, unfinished = [], []
    owners = np.zeros(protocol.count(), np.min_scalar_type(len(folders)))
    for number, folder in enumerate(folders, 1):
        manifest = manifest_of(folder)
        with sole_writer(folder), Store(folder, manifest.requests) as store:
            held = store.indices()
            if len(repeats := held[owners[held] > 0]):
                other, first = folders[owners[repeats[0]] - 1], store.record(repeats[0])["id"]
                both = f"{other} and {folder} both have {first}"
                cure = "leave one of the two out"
                raise CannotRunError(f"{counted(len(repeats), 'request')} would be repeated: {both}; {cure}")
            workload = Workload(protocol, {}, manifest.shard)
            if (stray := next((i for i in map(int, held) if not workload.holds(i)), None)) is not None:
                what = (
                    f"{folder} has {store.record(stray)['id']}, which is not of {shard_words(manifest.shard)}"
                )
                raise CannotRunError(f"{what}; delete that line, or run the shard into a new folder")
            if lacking := _lacking(protocol, manifest, store):
                unfinished.append(f"{folder} lacks {counted(lacking, 'request')}")
            owners[held] = number
            run_parts.append(RunPart(folder, manifest, len(held), store.done(), store.has_new_outputs()))
    if unfinished:
        shown = ", ".join(unfinished[:_SHOWN] + ["…"] * (len(unfinished) > _SHOWN))
        raise CannotRunError(
            f"the run is not whole: {shown}; start the same `run` again, which goes on from there"
        )
    return run_parts


def _lacking(protocol: Protocol, manifest: Manifest, store: Store) -> int:
    if {} in manifest.parts:
        return Workload(protocol, {}, manifest.shard).count() - len(store.indices())
    missing = (
        each
        for part in manifest.parts
        for each in Workload(protocol, part, manifest.shard).missing_from(store)
    )
    return len({request.index for request in missing if not store.has(request.index)})


def merged_manifest(run_parts: Sequence[RunPart], protocol: Protocol, out: Path) -> Manifest:
    """That of `out`, if it holds an earlier merge, brought up to date."""
    manifests = [run_part.manifest for run_part in run_parts]
    manifest = read_manifest(out)
    if manifest is None:
        fresh: JournalEntry = {"shard": None, "parts": [], "outcomes": {}, "sha256": {}, "card_basis": ""}
        manifest = manifests[0].model_copy(update=fresh, deep=True)
        manifest.signals = _scored_alike(run_parts, protocol, out)
    elif found := shard_words(manifest.shard) if manifest.shard else difference_of(manifest, manifests[0]):
        raise CannotRunError(f"{out} holds outputs of {found}; choose another --out")
    for other in manifests:
        join_versions(manifest, other)
        manifest.parts += [part for part in other.parts if part not in manifest.parts]
        manifest.served_by = sorted({*manifest.served_by, *other.served_by})
        manifest.renamed |= other.renamed
        manifest.system_name = manifest.system_name or other.system_name
        manifest.system_version = manifest.system_version or other.system_version
        manifest.started = min(manifest.started, other.started)
        manifest.generated = max(manifest.generated, other.generated)
    if {} in manifest.parts or sum(run_part.outcomes for run_part in run_parts) == manifest.requests:
        manifest.parts = [{}]
    return manifest


def _scored_alike(run_parts: Sequence[RunPart], protocol: Protocol, out: Path) -> dict[str, SignalRecord]:
    """The signals whose values need not be made again. An output's counterpart may be in another piece."""
    scored = [run_part for run_part in run_parts if run_part.answers]
    if not scored or any(map(_is_stale, scored)):
        return {}
    first, *others = (
        {
            name: record.model_copy(update={"flags": moved(record.flags, run_part.folder, out)})
            for name, record in run_part.manifest.signals.items()
        }
        for run_part in scored
    )
    return {
        name: scoring
        for name, scoring in first.items()
        if name in protocol.signals.valid and protocol.signals.valid[name].use != "embedding"
        if all(other.get(name) == scoring for other in others)
    }


def _is_stale(run_part: RunPart) -> bool:
    return run_part.has_unscored or sha256_of(run_part.folder / SAMPLES) != run_part.manifest.sha256.get(
        SAMPLES
    )


def check_agree(run_parts: Sequence[RunPart], store: Store) -> None:
    """Checks that the parts are of one run. `store` may hold an earlier merge, but no other run."""
    for run_part, chunk in _chunks(run_parts):
        for index, record in chunk:
            is_twice = store.is_done(index) and record["outcome"] != "error"
            if is_twice and _content(store.record(index)) != _content(record):
                what = f"{store.folder} has another output for {record['id']} than {run_part.folder} has"
                raise CannotRunError(f"{what}; choose another --out")


def copy_outputs(run_parts: Sequence[RunPart], store: Store, progress: Progress) -> None:
    done, total = 0, sum(run_part.outcomes for run_part in run_parts)
    for run_part, chunk in _chunks(run_parts):
        new = [record for index, record in chunk if store.lacks(index)]
        for record in new:
            _copy_files(record, run_part.folder, store.folder)
        store.append(new)
        done += len(chunk)
        progress("Merging", done, total)
    _copy_verdicts(run_parts, store.folder)


def _chunks(run_parts: Sequence[RunPart]) -> Iterator[tuple[RunPart, list[tuple[int, JournalEntry]]]]:
    """One piece is open at a time, so there can be any number."""
    for run_part in run_parts:
        with sole_writer(run_part.folder), Store(run_part.folder, run_part.manifest.requests) as source:
            records = source.records()
            while chunk := list(islice(records, _CHUNK)):
                yield run_part, chunk


def _content(record: JournalEntry) -> tuple[object, ...]:
    return raw_text(record), {
        key: value for key, value in record.items() if key.endswith("_sha256") and value
    }


def _copy_files(record: JournalEntry, source: Path, out: Path) -> None:
    for path in files_of(source, record).values():
        target = out / path.resolve().relative_to(source.resolve())
        if not target.parent.resolve().is_relative_to(out.resolve()):
            raise CannotRunError(f"{target.parent} is a link, and a run writes only inside its folder")
        if target.exists() and target.parent != out / MEDIA and sha256_of(target) != sha256_of(path):
            raise CannotRunError(f"{target} would be lost; choose another --out")
        target.parent.mkdir(parents=True, exist_ok=True)
        with path.open("rb") as original, replacing(target) as copy:
            shutil.copyfileobj(original, copy)


def _copy_verdicts(run_parts: Sequence[RunPart], out: Path) -> None:
    """So that scoring again asks the judge nothing that it has answered."""
    paths = [
        path for folder in (out, *(p.folder for p in run_parts)) if (path := folder / VERDICTS).is_file()
    ]
    if paths:
        with replacing(out / VERDICTS) as merged:
            seen: set[bytes] = set()
            for path in paths:
                with path.open("rb") as file:
                    lines = [line for line in file if line.endswith(b"\n") and line not in seen]
                merged.writelines(lines)
                seen.update(lines)
