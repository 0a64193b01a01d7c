"""Sends requests to a back end: in batches, on several threads, and turn by turn."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from dataclasses import replace

from fairness_card.findings import CannotRunError
from fairness_card.findings.wording import clip
from fairness_card.runner.backends import Backend
from fairness_card.runner.backends.base import NO_PROBABILITIES, Reply, Request, tokens_of
from fairness_card.signals.outcomes import DECLINED, OUTCOMES
from fairness_card.signals.reasoning import answer_in

Progress = Callable[[str, int, int], None]  # the stage, how many requests are done, and of how many

GENERATING = "Generating"  # a stage
MOST_THREADS = 4096  # each is started only when it is needed
Keep = Callable[[Sequence[Request], Sequence[Reply]], None]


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
    tokens = tokens_of(reply.tokens for reply in replies)
    return replace([*replies, *unasked][-1], turns=(*replies, *unasked), tokens=tokens)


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


def _checked(reply: object) -> Reply:
    if not isinstance(reply, Reply) or not isinstance(reply.text, str):
        given = reply.text if isinstance(reply, Reply) else reply
        raise TypeError(f"the model gave {clip(repr(given))}, where a text or a Reply is due")
    if reply.outcome not in OUTCOMES:
        raise ValueError(f"there is no outcome {reply.outcome}")
    return replace(reply, text=reply.text.replace("\0", "\ufffd")) if "\0" in reply.text else reply
