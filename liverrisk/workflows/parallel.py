"""Spread work over the cores. One image to a core wastes less than all cores on each image."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from multiprocessing.pool import AsyncResult, ThreadPool
from typing import TypeVar

from liverrisk.workers.pool import CORES

Item = TypeVar("Item")
Result = TypeVar("Result")


def map_in_threads(
    work: Callable[[Item], Result],
    items: Sequence[Item],
    fewest_to_spread: int = 8,
    threads: int = CORES,
) -> Iterator[Result]:
    """Do the work on several threads, and yield each item's result in the items' order.

    Only a few are in hand at once, so memory does not grow with their number. A caller that is
    interrupted does not wait for those. A short list is done in the calling thread, since
    starting more workers for it would take longer than it saved.
    """
    if len(items) < fewest_to_spread:
        yield from map(work, items)
        return
    with ThreadPool(threads) as pool:
        pending: deque[AsyncResult[Result]] = deque()
        for item in items:
            pending.append(pool.apply_async(work, (item,)))
            if len(pending) > threads:
                yield pending.popleft().get()
        while pending:
            yield pending.popleft().get()


def one_ahead(items: Iterator[Item]) -> Iterator[Item]:
    """Yield each item while another thread is getting the next. None of them may be `None`."""
    with ThreadPool(1) as pool:
        coming = pool.apply_async(lambda: next(items, None))
        while (item := coming.get()) is not None:
            coming = pool.apply_async(lambda: next(items, None))
            yield item
