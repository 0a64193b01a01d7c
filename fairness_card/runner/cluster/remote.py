"""A back end and a scorer that stand for those on the workers."""

from collections import deque
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import Any

from fairness_card.findings import CannotRunError
from fairness_card.runner.backends import Backend, Options, Reply, Request
from fairness_card.runner.cluster import worker
from fairness_card.runner.cluster.connection import Cluster
from fairness_card.runner.loop import MOST_THREADS
from fairness_card.runner.protocols.medium import Medium
from fairness_card.runner.scores.tabulation import Chunk, Scores
from fairness_card.signals.judge import Ask
from fairness_card.signals.scorer import Scorer
from fairness_card.signals.signal import DETERMINISTIC
from fairness_card.signals.signals import Signals

MODEL, JUDGE = "model", "judge"
_MOST_CHUNKS = 64  # each is held here until its turn to be written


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
        self._facts: worker.Facts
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
        for answered, renamed in self._cluster.call_each(self._order, worker.answer, calls):
            replies += answered
            self.renamed |= renamed
        return replies

    def stop(self) -> None:
        if self._order.role != JUDGE:  # which is asked again without a setting that it rejects
            self._cluster.stop()


class RemoteScorer:
    """A judge's questions go from here to the workers, so that its answers are kept in the run's folder."""

    def __init__(
        self,
        cluster: Cluster,
        signals: Signals,
        judge: Ask | None,
        device: str | None,
        known: Collection[str],
    ) -> None:
        uses = {name: signal.use for name, signal in signals.sound.items()}
        judged = [name for name, use in uses.items() if use == "judge" and name not in known]
        self._others = [name for name, use in uses.items() if use not in DETERMINISTIC and name not in judged]
        self._judging = Scorer(signals, judge, known=self._others) if judged else None
        self._cluster = cluster
        self._order = cluster.order("scorer", worker.open_scorer, signals, device, [*known, *judged])
        self.models: dict[str, dict[str, str | None]]
        self.needs_counterparts: bool
        self.models, self.needs_counterparts = cluster.call(self._order, worker.describe_scorer)

    def score_each(self, chunks: Iterable[Chunk]) -> Iterator[tuple[Chunk, Scores]]:
        """In their order. They are the chunks of a single process, so a model's batches are the same."""
        waiting: deque[tuple[Chunk, Future[Scores]]] = deque()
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

    def _on_a_worker(self, chunk: Chunk) -> Scores:
        outputs, given = chunk
        files = _read(path for each in outputs.files for path in each.values())
        return dict(self._cluster.call(self._order, worker.score, self.models, outputs, given, files))

    def _judged(self, chunk: Chunk, future: Future[Scores]) -> tuple[Chunk, Scores]:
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
