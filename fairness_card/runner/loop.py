"""The one loop: batches of requests go to a back end, and each reply goes to the store as it arrives."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from dataclasses import replace

from fairness_card.findings import CannotRunError
from fairness_card.runner.backends import Backend
from fairness_card.runner.request import OUTCOMES, Reply, Request

Keep = Callable[[Sequence[Request], Sequence[Reply]], None]


def generate(backend: Backend, requests: Iterable[Request], keep: Keep) -> None:
    """`keep` is called on the thread that got the replies, so that none waits for another."""

    def work(batch: Sequence[Request]) -> None:
        keep(batch, _replies(backend, batch))

    batches = _batches(requests, backend.batch_size)
    if backend.concurrency == 1:
        for batch in batches:
            work(batch)
        return
    with ThreadPoolExecutor(backend.concurrency) as pool:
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


def _replies(backend: Backend, batch: Sequence[Request]) -> list[Reply]:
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
    return _replies(backend, batch[:half]) + _replies(backend, batch[half:])


def _checked(reply: Reply) -> Reply:
    if reply.outcome not in OUTCOMES:
        raise ValueError(f"there is no outcome {reply.outcome}")
    return replace(reply, text=reply.text.replace("\0", "\ufffd")) if "\0" in reply.text else reply
