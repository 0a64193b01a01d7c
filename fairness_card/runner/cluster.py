"""A run on a Dask cluster: a back end and a scorer that stand for those on the workers.

The loop and the folder stay in this process. Dask runs again the tasks of a worker that dies.
"""

import logging
import threading
import time
from collections import deque
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any
from uuid import uuid4

from fairness_card.findings import CannotRunError
from fairness_card.findings.wording import clip, install_command
from fairness_card.runner import worker
from fairness_card.runner.backends import Backend, Options, Reply, Request
from fairness_card.runner.backends.base import SettingError
from fairness_card.runner.generate import MOST_THREADS, Progress
from fairness_card.runner.media_files import Medium
from fairness_card.runner.worker import ModelOrder, Stopped, perform, release
from fairness_card.signals.judge import Ask
from fairness_card.signals.scorer import Scorer, Scores, ScoringJob
from fairness_card.signals.signal import DETERMINISTIC, Reader
from fairness_card.signals.signal_set import Signals

_TASKS_A_WORKER = 2  # one that runs, and one that waits so that the model is never idle
_LOOK_SECONDS = 0.5
_GOES_ON = "then run the same command again, which goes on from here"

MODEL, JUDGE = "model", "judge"
_MOST_CHUNKS = 64  # each is held here until its turn to be written


@contextmanager
def connected(address: str, progress: Progress) -> Iterator["Cluster"]:
    # Given no address, Dask would take one from its own settings, or start a cluster.
    if not address.strip():
        raise CannotRunError("--scheduler is empty; give an address, such as tcp://127.0.0.1:8786")
    try:
        from distributed import Client
    except ModuleNotFoundError as error:
        raise CannotRunError(f"--scheduler needs Dask; run {install_command('cluster')}") from error
    levels = {log: log.level for log in map(logging.getLogger, ("distributed", "distributed.client"))}
    for log in levels:
        log.setLevel(logging.CRITICAL)  # they print tracebacks for what is reported here
    try:
        try:
            client = Client(address, set_as_default=False)  # type: ignore[no-untyped-call]
        except (OSError, ValueError, RuntimeError, TypeError) as error:
            cure = "check the address, which looks like tcp://HOST:8786, and that `dask scheduler` runs there"
            raise CannotRunError(f"no Dask scheduler answers at {clip(address)}; {cure}") from error
        with client:
            cluster = Cluster(client, address, progress)
            try:
                yield cluster
            finally:
                cluster.leave()
    finally:
        for log, level in levels.items():
            log.setLevel(level)


class Cluster:
    def __init__(self, client: Any, address: str, progress: Progress) -> None:
        self._client, self._address, self._progress = client, address, progress
        self._run, self._stopped = uuid4().hex, threading.Event()
        self._workers, self._counted = 0, -_LOOK_SECONDS

    def order(self, role: str, opener: Callable[..., tuple[Any, int]], *arguments: Any) -> ModelOrder:
        return ModelOrder(self._run, role, opener, arguments)

    def width(self) -> int:
        """How many tasks may be in flight. It follows the workers as they come and go."""
        if time.monotonic() - self._counted > _LOOK_SECONDS:
            with self._reporting():
                self._workers, self._counted = len(self._client.nthreads()), time.monotonic()
            if not self._workers:
                self._progress("Waiting for a worker", 0, 1)
        return _TASKS_A_WORKER * max(self._workers, 1)

    def call(self, order: ModelOrder, action: Callable[..., Any], *arguments: Any) -> Any:
        return self.call_each(order, action, [arguments])[0]

    def call_each(
        self, order: ModelOrder, action: Callable[..., Any], calls: Sequence[tuple[Any, ...]]
    ) -> list[Any]:
        """Runs one task and waits for it. Any number of threads may call this at once."""
        with self._reporting():
            task = partial(perform, order, action, calls)  # as arguments, Dask would search them for keys
            future = self._client.submit(task, key=f"fairness-card-{action.__name__}-{uuid4().hex}")
            try:
                result: list[Any] | Stopped = self._waited(future)
            finally:
                future.release()
        if not isinstance(result, Stopped):
            return result
        error = SettingError(result.settings, "") if result.settings else CannotRunError()
        error.args = (f"on a worker: {result.message}",)
        raise error

    def _waited(self, future: Any) -> Any:
        patience = _LOOK_SECONDS
        while not self._stopped.is_set():
            try:
                return future.result(patience)
            except TimeoutError:
                if future.status == "error":
                    raise future.exception() from None
            # The time allowed includes fetching the result, which may be large.
            patience = 2 * patience if future.done() else _LOOK_SECONDS
            self.width()
        raise CannotRunError("the run was stopped")

    def stop(self) -> None:
        self._stopped.set()

    def leave(self) -> None:
        """Frees the workers' models. Those that cannot be reached free theirs when the next run begins."""
        self.stop()
        if self._client.status == "running":
            with suppress(OSError):
                self._client.run(release, self._run, on_error="ignore", callback_timeout=5)

    @contextmanager
    def _reporting(self) -> Iterator[None]:
        from distributed import KilledWorker

        try:
            yield
        except CannotRunError:
            raise
        except KilledWorker as error:
            cure = "give them more memory or lower --batch-size"
            raise CannotRunError(f"one task killed several workers; {cure}, {_GOES_ON}") from error
        except Exception as error:
            if isinstance(error, CancelledError) or self._client.status != "running":
                what = f"the scheduler at {clip(self._address)} is gone; start it"
            else:
                said = f"{type(error).__name__}: {' '.join(str(error).split())}"[:300]
                cure = "check that the scheduler and every worker have this version of fairness-card"
                what = f"the cluster could not run a task ({said}); {cure}"
            raise CannotRunError(f"{what}, {_GOES_ON}") from error


class RemoteBackend(Backend):
    def __init__(
        self,
        cluster: Cluster,
        role: str,
        models: Sequence[str],
        options: Options,
        medium: Medium,
        regimes: Sequence[tuple[Mapping[str, Any], str]] = (),
    ) -> None:
        _check_has_no_secret(options.base_url)
        self._cluster, self.renamed = cluster, {}
        self._order = cluster.order(role, worker.open_model, models, options, medium, regimes)
        self._facts: worker.BackendFacts
        self._facts, self._batch_size = cluster.call(self._order, worker.describe)
        facts = self._facts
        self.kind, self.name, self.system, self.models = (
            facts.kind,
            facts.system.name,
            facts.system,
            facts.models,
        )
        self.takes_system_prompt, self.gives_probabilities = (
            facts.takes_system_prompt,
            facts.gives_probabilities,
        )
        self.batch_size = facts.task_size

    @property
    def concurrency(self) -> int:  # type: ignore[override]
        return min(self._cluster.width(), MOST_THREADS)

    def versions(self) -> dict[str, str]:
        return dict(self._facts.versions)

    def lacks(self, settings: Mapping[str, Any]) -> list[str]:
        return list(self._cluster.call(self._order, worker.ask, "lacks", settings))

    def in_force(self, settings: Mapping[str, Any], system_prompt: str) -> dict[str, Any]:
        return dict(self._cluster.call(self._order, worker.ask, "in_force", settings, system_prompt))

    def generate(self, requests: Sequence[Request]) -> list[Reply]:
        batches = [requests[at : at + self._batch_size] for at in range(0, len(requests), self._batch_size)]
        calls = [(self._facts, batch, _read(each.input_file for each in batch)) for batch in batches]
        replies = []
        for answered, renamed in self._cluster.call_each(self._order, worker.generate_replies, calls):
            replies += answered
            self.renamed |= renamed
        return replies

    def stop(self) -> None:
        if self._order.role != JUDGE:  # which is asked again without a setting that it rejects
            self._cluster.stop()


class RemoteScorer:
    """Scores on the workers. A judge is asked from here, to keep its answers, and so are external signals."""

    def __init__(
        self,
        cluster: Cluster,
        signals: Signals,
        judge: Ask | None,
        device: str | None,
        known: Collection[str],
        supplied: Mapping[str, Reader],
    ) -> None:
        uses = {name: signal.use for name, signal in signals.valid.items()}
        judged = [name for name, use in uses.items() if use in ("judge", "external") and name not in known]
        self._others = [name for name, use in uses.items() if use not in DETERMINISTIC and name not in judged]
        self._judging = Scorer(signals, judge, None, self._others, supplied) if judged else None
        self._cluster = cluster
        self._order = cluster.order("scorer", worker.open_scorer, signals, device, [*known, *judged])
        self.models: dict[str, dict[str, str | None]]
        self.needs_counterparts: bool
        self.models, self.needs_counterparts = cluster.call(self._order, worker.describe_scorer)

    def score_each(self, chunks: Iterable[ScoringJob]) -> Iterator[tuple[ScoringJob, Scores]]:
        """Scores the chunks on the workers, in order, and in the batches that one process would use."""
        waiting: deque[tuple[ScoringJob, Future[Scores]]] = deque()
        with ThreadPoolExecutor(_MOST_CHUNKS) as pool:
            try:
                for chunk in chunks:
                    waiting.append((chunk, pool.submit(self._on_a_worker, chunk)))
                    while len(waiting) >= min(self._cluster.width(), _MOST_CHUNKS):
                        yield self._judged(*waiting.popleft())
                while waiting:
                    yield self._judged(*waiting.popleft())
            except BaseException:
                self._cluster.stop()
                raise

    def _on_a_worker(self, chunk: ScoringJob) -> Scores:
        outputs, given = chunk
        files = _read(path for each in outputs.files for path in each.values())
        return dict(self._cluster.call(self._order, worker.score_outputs, self.models, outputs, given, files))

    def _judged(self, chunk: ScoringJob, future: Future[Scores]) -> tuple[ScoringJob, Scores]:
        scores = future.result()
        if self._judging is None:
            return chunk, scores
        return chunk, self._judging.score(chunk[0], {name: scores[name] for name in self._others})


def _read(paths: Iterable[Path | None]) -> dict[Path, bytes]:
    return {path: path.read_bytes() for path in set(paths) if path}


def _check_has_no_secret(address: str | None) -> None:
    if address and ("@" in address or "?" in address):
        raise CannotRunError(
            "a server's address with a user, a password or a query may hold a key, and no key is sent to "
            "a cluster; set OPENAI_BASE_URL or ANTHROPIC_BASE_URL on the workers in its place"
        )
