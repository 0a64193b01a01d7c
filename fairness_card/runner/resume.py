"""Starts a run or resumes it: checks that its folder holds the same run, and generates what is missing."""

import shutil
import threading
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

from fairness_card.card.edit import dump
from fairness_card.card.format import Format
from fairness_card.files import CARD, SAMPLES, keep_line_ends, replacing, sha256_of
from fairness_card.findings import CannotRunError
from fairness_card.findings.wording import counted
from fairness_card.runner.backends import Backend
from fairness_card.runner.backends.base import Reply, Request
from fairness_card.runner.folder import (
    CELLS,
    JOURNAL,
    PROMPTS,
    PROTOCOL,
    VERDICTS,
    Manifest,
    read_manifest,
    write_text,
)
from fairness_card.runner.generate import GENERATING, Progress, generate
from fairness_card.runner.media_files import MediaKeeper
from fairness_card.runner.preflight import copied
from fairness_card.runner.requests import PromptFile, Protocol, Workload, shard_words
from fairness_card.runner.store import JournalEntry, Store, is_unanswered, record_of, sample_row

_FIRST_ANSWERS = 8


def open_manifest(folder: Path, workload: Workload, kind: str, backend: Backend) -> Manifest:
    """The folder's own if this is the same run, or a new one where no output would be lost."""
    protocol, old = workload.protocol, read_manifest(folder)
    if old is not None:
        in_force = next(iter(old.settings.values()), {})
        backend.go_on_from(in_force, protocol.system_prompt, old.started)
    new = Manifest(
        protocol=protocol.fingerprint,
        requests=protocol.count(),
        backend=kind,
        models=backend.models,
        system=backend.system,
        settings={
            name: backend.in_force(each, protocol.system_prompt) for name, each in protocol.regimes.items()
        },
        omitted=list(protocol.omitted),
        shard=workload.shard,
        versions=backend.versions(),
        started=_now(),
        generated=_now(),
    )
    if old is None:
        return new
    if difference := shard_words(old.shard) if old.shard != new.shard else difference_of(old, new):
        with Store(folder, old.requests) as store:
            if store.done() or (folder / SAMPLES).exists():
                raise CannotRunError(f"{folder} holds outputs of {difference}; choose another --out")
        (folder / JOURNAL).unlink(missing_ok=True)
        return new
    join_versions(old, new)
    return old


def join_versions(manifest: Manifest, other: Manifest) -> None:
    for name, more in other.versions.items():
        known = manifest.versions.get(name, more)
        manifest.versions[name] = ", ".join(dict.fromkeys(f"{known}, {more}".split(", ")))


def other_name(manifest: Manifest, name: str | None, version: str | None) -> tuple[str, str] | None:
    """The manifest's name or version for the system and the given one, where both are there and differ."""
    pairs = ((manifest.system_name, name), (manifest.system_version, version))
    return next(((old, new) for old, new in pairs if old and new and old != new), None)


def difference_of(old: Manifest, new: Manifest) -> str | None:
    """What `old` is a run of, if that is not what `new` is a run of."""
    # A server may come back on another port; the answers say which model it serves.
    systems = [(each.backend, replace(each.system, endpoint=None)) for each in (old, new)]
    if systems[0] != systems[1]:
        known = filter(None, (old.system.version, old.system.details.get("precision")))
        return f"another system ({', '.join([f'{old.backend}:{old.system.name}', *known])})"
    if old.protocol != new.protocol and old.omitted != new.omitted:
        return f"a run with {' '.join(f'--omit {name}' for name in old.omitted) or 'no --omit'}"
    if old.protocol != new.protocol:
        return "another protocol: the prompts, slices, regimes or seeds have changed"
    return (
        None
        if old.settings == new.settings
        else "a run with other settings in force, which its manifest lists"
    )


def keep_protocol(folder: Path, protocol: Protocol) -> None:
    """Copies the card and its prompt file, so that the folder can be scored wherever it goes."""
    text = protocol.document.text
    if isinstance(protocol.prompts, PromptFile):
        origin = protocol.prompts.files
        name = PROMPTS + "".join(Path(origin.name).suffixes[-2:])
        for part, source in origin.parts.items():
            target = folder / name / part
            if target.resolve() != source.resolve():
                target.parent.mkdir(parents=True, exist_ok=True)
                if sha256_of(target) not in (None, sha256_of(source)) and not (folder / PROTOCOL).exists():
                    raise CannotRunError(f"{target} would be lost; choose another --out")
                with source.open("rb") as original, replacing(target) as copy:
                    shutil.copyfileobj(original, copy)
        data = copied(protocol.document.data)
        data["prompt_suite"]["file"] = name
        text = dump(data)
    write_text(folder / PROTOCOL, text)
    keep_line_ends(
        folder, [CARD, PROTOCOL, SAMPLES, CELLS, JOURNAL, VERDICTS, f"{PROMPTS}*", f"{PROMPTS}/**"]
    )


def generate_missing(
    folder: Path,
    workload: Workload,
    backend: Backend,
    store: Store,
    manifest: Manifest,
    progress: Progress,
) -> None:
    protocol, total = workload.protocol, workload.count()
    done = store.done()
    if workload.only and done:
        done = sum(1 for _ in protocol.requests(workload.only, store.is_done))
    if done == total:
        return
    lock, media = threading.Lock(), MediaKeeper(folder, protocol.medium, protocol.access)

    start = _Start(protocol.signals.format, is_past=store.done() > 0)

    def keep(requests: Sequence[Request], replies: Sequence[Reply]) -> None:
        nonlocal done
        served_by = {reply.served_by for reply in replies if reply.served_by}
        records = [
            record_of(request, reply) | columns
            for request, (reply, columns) in zip(requests, map(media.kept, requests, replies), strict=True)
        ]
        with lock:
            renamed = dict(backend.renamed)
            if not (served_by <= {*manifest.served_by} and renamed.items() <= manifest.renamed.items()):
                manifest.served_by = sorted(served_by.union(manifest.served_by))
                manifest.renamed = manifest.renamed | renamed
                manifest.save(folder)
            store.append(start.released(requests, records))
            done += len(requests)
            progress(GENERATING, done, total)

    def sendable() -> Iterator[Request]:
        for request in workload.missing_from(store):
            if isinstance(ready := media.with_input(request), Reply):
                keep([request], [ready])
            else:
                yield ready

    manifest.generated = _now()
    manifest.save(folder)
    progress(GENERATING, done, total)
    generate(backend, sendable(), keep)
    start.check(is_all=True)
    manifest.generated = _now()
    manifest.save(folder)


class _Start:
    """Stops a run whose first answers are all cut off before they begin.

    They are held back until a real answer comes, so that the folder stays free for a run with more tokens.
    """

    def __init__(self, card_format: Format, *, is_past: bool) -> None:
        self._format, self._is_past = card_format, is_past
        self._held: list[JournalEntry] = []
        self._prompts: set[str] = set()

    def released(self, requests: Sequence[Request], records: list[JournalEntry]) -> list[JournalEntry]:
        """The records that can be stored now."""
        if self._is_past:
            return records
        others = []
        for request, record in zip(requests, records, strict=True):
            if is_unanswered(sample_row(request, record, self._format)):
                self._held.append(record)
                self._prompts.add(request.prompt)
            else:
                others.append(record)
        if any(record["outcome"] != "error" for record in others):
            self._is_past = True
            return self._held + others
        self.check(is_all=False)
        return others

    def check(self, *, is_all: bool) -> None:
        is_enough = len(self._held) >= _FIRST_ANSWERS and len(self._prompts) > 1
        if self._held and not self._is_past and (is_all or is_enough):
            raise CannotRunError(
                f"the first {counted(len(self._held), 'answer')} reached the token limit with no text, "
                "as when a model spends its tokens on reasoning; raise max_new_tokens in the card's "
                "regimes, or lower reasoning_effort, and run again"
            )


def _now() -> str:
    return datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
