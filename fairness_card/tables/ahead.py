"""Working on the next batches while the last is used. Arrow and NumPy let other threads run meanwhile."""

import os
from collections import deque
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

_WORKERS = min(3, os.cpu_count() or 1)


def map_ahead(work: Callable[[Item], Result], items: Iterator[Item]) -> Generator[Result]:
    """Like `map`, with `work` done on other threads. The items are still made on this one."""
    coming: deque[Future[Result]] = deque()
    try:
        with ThreadPoolExecutor(_WORKERS) as workers:
            for item in items:
                coming.append(workers.submit(work, item))
                if len(coming) > _WORKERS:
                    yield coming.popleft().result()
            while coming:
                yield coming.popleft().result()
    finally:
        if isinstance(items, Generator):
            items.close()
