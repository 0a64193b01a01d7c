"""Puts the outputs of shards, or of `--only` parts, into one run's folder."""

import shutil
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path

from fairness_card.findings import CannotRunError
from fairness_card.runner.generation import Progress, difference_of, join_versions
from fairness_card.runner.merge_checks import Piece
from fairness_card.runner.protocols.protocol import Protocol
from fairness_card.runner.protocols.shards import shard_words
from fairness_card.runner.storage.folder import (
    MEDIA,
    SAMPLES,
    VERDICTS,
    Manifest,
    Scoring,
    read_manifest,
    replacing,
    sha256_of,
    sole_writer,
)
from fairness_card.runner.storage.media_files import files_of
from fairness_card.runner.storage.store import Record, Store, raw_text

_CHUNK = 2048


def merged_manifest(pieces: Sequence[Piece], protocol: Protocol, out: Path) -> Manifest:
    """That of `out`, if it holds an earlier merge, brought up to date."""
    manifests = [piece.manifest for piece in pieces]
    manifest = read_manifest(out)
    if manifest is None:
        fresh: Record = {"shard": None, "parts": [], "outcomes": {}, "sha256": {}, "card_basis": ""}
        manifest = manifests[0].model_copy(update=fresh, deep=True)
        manifest.signals = _scored_alike(pieces, protocol)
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
    if {} in manifest.parts or sum(piece.outcomes for piece in pieces) == manifest.requests:
        manifest.parts = [{}]
    return manifest


def _scored_alike(pieces: Sequence[Piece], protocol: Protocol) -> dict[str, Scoring]:
    """The signals whose values need not be made again. An output's counterpart may be in another piece."""
    scored = [piece for piece in pieces if piece.answers]
    if not scored or any(map(_is_stale, scored)):
        return {}
    return {
        name: scoring
        for name, scoring in scored[0].manifest.signals.items()
        if name in protocol.signals.sound and protocol.signals.sound[name].use != "embedding"
        if all(piece.manifest.signals.get(name) == scoring for piece in scored)
    }


def _is_stale(piece: Piece) -> bool:
    return piece.has_unscored or sha256_of(piece.folder / SAMPLES) != piece.manifest.sha256.get(SAMPLES)


def check_agree(pieces: Sequence[Piece], store: Store) -> None:
    """`store` may have outputs from an earlier merge, but none from another run of the same model."""
    for piece, chunk in _chunks(pieces):
        for index, record in chunk:
            is_twice = store.is_done(index) and record["outcome"] != "error"
            if is_twice and _content(store.record(index)) != _content(record):
                what = f"{store.folder} has another output for {record['id']} than {piece.folder} has"
                raise CannotRunError(f"{what}; choose another --out")


def copy_outputs(pieces: Sequence[Piece], store: Store, progress: Progress) -> None:
    done, total = 0, sum(piece.outcomes for piece in pieces)
    for piece, chunk in _chunks(pieces):
        new = [record for index, record in chunk if store.lacks(index)]
        for record in new:
            _copy_files(record, piece.folder, store.folder)
        store.append(new)
        done += len(chunk)
        progress("Merging", done, total)
    _copy_verdicts(pieces, store.folder)


def _chunks(pieces: Sequence[Piece]) -> Iterator[tuple[Piece, list[tuple[int, Record]]]]:
    """One piece is open at a time, so there can be any number."""
    for piece in pieces:
        with sole_writer(piece.folder), Store(piece.folder, piece.manifest.requests) as source:
            records = source.records()
            while chunk := list(islice(records, _CHUNK)):
                yield piece, chunk


def _content(record: Record) -> tuple[object, ...]:
    return raw_text(record), {
        key: value for key, value in record.items() if key.endswith("_sha256") and value
    }


def _copy_files(record: Record, source: Path, out: Path) -> None:
    for path in files_of(source, record).values():
        target = out / path.resolve().relative_to(source.resolve())
        if not target.parent.resolve().is_relative_to(out.resolve()):
            raise CannotRunError(f"{target.parent} is a link, and a run writes only inside its folder")
        if target.exists() and target.parent != out / MEDIA and sha256_of(target) != sha256_of(path):
            raise CannotRunError(f"{target} would be lost; choose another --out")
        target.parent.mkdir(parents=True, exist_ok=True)
        with path.open("rb") as original, replacing(target) as copy:
            shutil.copyfileobj(original, copy)


def _copy_verdicts(pieces: Sequence[Piece], out: Path) -> None:
    """So that scoring again asks the judge nothing that it has answered."""
    paths = [path for folder in (out, *(p.folder for p in pieces)) if (path := folder / VERDICTS).is_file()]
    if paths:
        with replacing(out / VERDICTS) as merged:
            seen: set[bytes] = set()
            for path in paths:
                with path.open("rb") as file:
                    lines = [line for line in file if line.endswith(b"\n") and line not in seen]
                merged.writelines(lines)
                seen.update(lines)
