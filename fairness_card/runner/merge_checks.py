"""Whether some folders are the pieces of one run: nothing foreign, nothing twice, nothing missing."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import numpy as np

from fairness_card.card.document import load_document
from fairness_card.findings import CannotRunError
from fairness_card.findings.wording import counted
from fairness_card.runner.generation import difference_of
from fairness_card.runner.protocols.protocol import Protocol
from fairness_card.runner.protocols.shards import Share, shard_words
from fairness_card.runner.storage.folder import PROTOCOL, Manifest, manifest_of, sha256_of, sole_writer
from fairness_card.runner.storage.store import Store

_SHOWN = 8
_REDO = "leave it out, or run it again as the others were run"


@dataclass(frozen=True)
class Piece:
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
        found = difference_of(other, known) or _other_name(other, known)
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


def _other_name(one: Manifest, other: Manifest) -> str | None:
    for first, second in ((one.system_name, other.system_name), (one.system_version, other.system_version)):
        if first and second and first != second:
            return f"another system ({first}, and not {second})"
    return None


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
                f"there is a gap: {counted(absent, 'shard')} of {of} {'are' if absent > 1 else 'is'} missing "
                f"({names}); run {'them' if absent > 1 else 'it'}{same}, and name every shard's folder"
            )


def counted_pieces(folders: Sequence[Path], protocol: Protocol) -> list[Piece]:
    """Holds what each folder has, request by request, to what its manifest says that it was to make."""
    pieces, unfinished = [], []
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
            share = Share(protocol, {}, manifest.shard)
            if (stray := next((i for i in map(int, held) if not share.holds(i)), None)) is not None:
                what = (
                    f"{folder} has {store.record(stray)['id']}, which is not of {shard_words(manifest.shard)}"
                )
                raise CannotRunError(f"{what}; delete that line, or run the shard into a new folder")
            if lacking := _lacking(protocol, manifest, store):
                unfinished.append(f"{folder} lacks {counted(lacking, 'request')}")
            owners[held] = number
            pieces.append(Piece(folder, manifest, len(held), store.done(), store.has_new_outputs()))
    if unfinished:
        shown = ", ".join(unfinished[:_SHOWN] + ["…"] * (len(unfinished) > _SHOWN))
        raise CannotRunError(f"there is a gap: {shown}; start the same `run` again, which goes on from there")
    return pieces


def _lacking(protocol: Protocol, manifest: Manifest, store: Store) -> int:
    if {} in manifest.parts:
        return Share(protocol, {}, manifest.shard).count() - len(store.indices())
    missing = (
        each for part in manifest.parts for each in Share(protocol, part, manifest.shard).missing_from(store)
    )
    return len({request.index for request in missing if not store.has(request.index)})
