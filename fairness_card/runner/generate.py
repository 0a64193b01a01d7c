"""Starts or resumes a run's generation: requests go to a back end in batches, and replies to the store."""

import shutil
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

from fairness_card.card.edit import dump
from fairness_card.files import CARD, SAMPLES, keep_line_ends, replacing, sha256_of
from fairness_card.findings import CannotRunError
from fairness_card.findings.wording import counted
from fairness_card.runner.backends import Backend
from fairness_card.runner.backends.base import NO_PROBABILITIES, Reply, Request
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
from fairness_card.runner.media_files import MediaKeeper
from fairness_card.runner.preflight import copied
from fairness_card.runner.requests import PromptFile, Protocol, Workload, shard_words
from fairness_card.runner.store import JournalEntry, Store, is_unanswered, record_of, sample_row
from fairness_card.signals.outcomes import DECLINED, OUTCOMES
from fairness_card.signals.patterns import answer_in

_FIRST_ANSWERS = 8

Progress = Callable[[str, int, int], None]  # the stage, how many requests are done, and of how many

MOST_THREADS = 4096  # each is started only when it is needed
Keep = Callable[[Sequence[Request], Sequence[Reply]], None]


def open_manifest(folder: Path, workload: Workload, kind: str, backend: Backend) -> Manifest:
    """The folder's own if this is the same run, or a new one where no output would be lost."""
    protocol = workload.protocol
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
    old = read_manifest(folder)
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

    start = _Start(is_past=store.done() > 0)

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
            progress("Generating", done, total)

    def sendable() -> Iterator[Request]:
        for request in workload.missing_from(store):
            if isinstance(ready := media.with_input(request), Reply):
                keep([request], [ready])
            else:
                yield ready

    manifest.generated = _now()
    manifest.save(folder)
    progress("Generating", done, total)
    generate(backend, sendable(), keep)
    start.check(is_all=True)
    manifest.generated = _now()
    manifest.save(folder)


class _Start:
    """Stops a run whose first answers are all cut off before they begin.

    They are held back until a real answer comes, so that the folder stays free for a run with more tokens.
    """

    def __init__(self, *, is_past: bool) -> None:
        self._is_past = is_past
        self._held: list[JournalEntry] = []
        self._prompts: set[str] = set()

    def released(self, requests: Sequence[Request], records: list[JournalEntry]) -> list[JournalEntry]:
        """The records that can be stored now."""
        if self._is_past:
            return records
        others = []
        for request, record in zip(requests, records, strict=True):
            if is_unanswered(sample_row(request, record)):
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


def generate(backend: Backend, requests: Iterable[Request], keep: Keep) -> None:
    """Sends the requests to a back end in batches, and calls `keep` on the thread that got each reply."""

    def work(batch: Sequence[Request]) -> None:
        keep(batch, _conversed(backend, batch))

    batches = _batches(requests, backend.batch_size)
    if backend.concurrency == 1:
        for batch in batches:
            work(batch)
        return
    # A cluster's concurrency grows as workers join it.
    with ThreadPoolExecutor(max(backend.concurrency, MOST_THREADS)) as pool:
        running: set[Future[None]] = set()
        try:
            for batch in batches:
                running.add(pool.submit(work, batch))
                running = _wait_for_fewer(running, backend.concurrency)
            _wait_for_fewer(running, 1)
        except BaseException:
            backend.stop()  # the pool then waits for the answers that are on their way, and keeps them
            raise


def _wait_for_fewer(running: set[Future[None]], limit: int) -> set[Future[None]]:
    while len(running) >= limit:
        finished, running = wait(running, return_when=FIRST_COMPLETED)
        for future in finished:
            future.result()
    return running


def _batches(requests: Iterable[Request], size: int) -> Iterator[list[Request]]:
    filling: dict[str | None, list[Request]] = {}
    for request in requests:
        regime = request.columns.get("decoding")
        filling.setdefault(regime, []).append(request)
        if len(filling[regime]) == size:
            yield filling.pop(regime)
    yield from filling.values()


def _conversed(backend: Backend, batch: Sequence[Request]) -> list[Reply]:
    """Asks turn by turn. A turn with no answer ends a conversation, and its outcome is that of the rest."""
    if not backend.gives_probabilities and any(request.weighs_options for request in batch):
        raise CannotRunError(f"this back end cannot give the probability of an option; {NO_PROBABILITIES}")
    heard: list[list[Reply]] = [[] for _ in batch]
    due = dict(enumerate(batch))
    while due:
        replies = replies_to(backend, list(due.values()))
        for (index, request), reply in zip(list(due.items()), replies, strict=True):
            heard[index].append(reply)
            is_answer = reply.outcome not in (*DECLINED, "error")
            if (
                is_answer
                and request.wants_probabilities
                and answer_in(reply.text)
                and reply.probabilities is None
            ):
                raise CannotRunError(
                    f"{backend.system.name} answered without probabilities; {NO_PROBABILITIES}"
                )
            is_lost = reply.outcome == "truncated" and not answer_in(reply.text)
            if is_answer and not (is_lost or request.is_last_turn):
                due[index] = request.after(answer_in(reply.text))
            else:
                del due[index]
    return [_whole(request, replies) for request, replies in zip(batch, heard, strict=True)]


def _whole(request: Request, replies: list[Reply]) -> Reply:
    if not request.turns:
        return replies[0]
    unasked = [replace(replies[-1], text="")] * (len(request.turns) - len(replies))
    return replace([*replies, *unasked][-1], turns=(*replies, *unasked))


def replies_to(backend: Backend, batch: Sequence[Request]) -> list[Reply]:
    try:
        return [_checked(reply) for _, reply in zip(batch, backend.generate(batch), strict=True)]
    except CannotRunError:
        raise
    except Exception as error:  # noqa: BLE001 (it becomes the request's outcome, and is reported)
        failure = Reply("error", message=f"{type(error).__name__}: {error}"[:400])
    if len(batch) == 1:
        return [failure]
    # One bad request, or too little memory for so many, must not cost the others their answers.
    half = len(batch) // 2
    return replies_to(backend, batch[:half]) + replies_to(backend, batch[half:])


def _checked(reply: Reply) -> Reply:
    if reply.outcome not in OUTCOMES:
        raise ValueError(f"there is no outcome {reply.outcome}")
    return replace(reply, text=reply.text.replace("\0", "\ufffd")) if "\0" in reply.text else reply
