"""Spread images over the cores. One image to a core wastes less than all cores on each image."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")
WORKERS = min(os.cpu_count() or 1, 4)


def in_order(work: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
    """Only a few items are in hand at once, so memory does not grow with their number."""
    with ThreadPoolExecutor(WORKERS, initializer=_use_one_core) as pool:
        pending: deque[Future[Result]] = deque()
        for item in items:
            pending.append(pool.submit(work, item))
            if len(pending) > WORKERS:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()


def _use_one_core() -> None:
    from liverrisk.nets.inference import share_cores

    share_cores(WORKERS)
