"""The connection to a scheduler. Dask places the tasks, and runs again those of a worker that dies."""

import logging
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any
from uuid import uuid4

from fairness_card.findings import CannotRunError
from fairness_card.findings.wording import clip, install_command
from fairness_card.runner.backends.base import SettingError
from fairness_card.runner.cluster.worker import Order, Stopped, perform, release
from fairness_card.runner.generation import Progress

_TASKS_A_WORKER = 2  # one that runs, and one that waits so that the model is never idle
_LOOK_SECONDS = 0.5
_GOES_ON = "then run the same command again, which goes on from here"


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

    def order(self, role: str, opener: Callable[..., tuple[Any, int]], *arguments: Any) -> Order:
        return Order(self._run, role, opener, arguments)

    def width(self) -> int:
        """How many tasks may be in flight. It follows the workers as they come and go."""
        if time.monotonic() - self._counted > _LOOK_SECONDS:
            with self._reporting():
                self._workers, self._counted = len(self._client.nthreads()), time.monotonic()
            if not self._workers:
                self._progress("Waiting for a worker", 0, 1)
        return _TASKS_A_WORKER * max(self._workers, 1)

    def call(self, order: Order, action: Callable[..., Any], *arguments: Any) -> Any:
        return self.call_each(order, action, [arguments])[0]

    def call_each(
        self, order: Order, action: Callable[..., Any], calls: Sequence[tuple[Any, ...]]
    ) -> list[Any]:
        """One task, waited for. Any number of threads may be here at once."""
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
