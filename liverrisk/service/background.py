"""The background threads: for jobs, housekeeping, backups, the feeds and the PACS."""

import logging
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from functools import partial
from pathlib import Path

from liverrisk.records.errors import OvertakenByErasureError
from liverrisk.registry.database import Registry
from liverrisk.service.feeds import FeedWork
from liverrisk.service.housekeeping import Housekeeping
from liverrisk.service.jobs import run_next
from liverrisk.service.pacs import PacsWork
from liverrisk.workers.pool import workers_stopped
from liverrisk.workflows.admin.backups import Schedule
from liverrisk.workflows.connections import Connections
from liverrisk.workflows.imports.inbox import Inbox
from liverrisk.workflows.models.risk_candidates import EvidenceWatch

log = logging.getLogger(__name__)

_IDLE_SECONDS, _JOB_POLL_SECONDS, _CONNECTION_POLL_SECONDS = 3, 0.5, 1
_GRACE_SECONDS, _LONGEST_STOP_SECONDS = 1, 3


@contextmanager
def running(
    registry: Registry, inbox_folder: Path | None, backups: Schedule, connections: Connections
) -> Iterator[None]:
    """Do the background work until the block ends. The registry can then only be closed."""
    stop = threading.Event()
    inbox = Inbox(registry, inbox_folder) if inbox_folder else None

    def survive(task: Callable[[], object]) -> object:
        """Run a task and return its result. If it fails, log that and return `None`."""
        registry.start_afresh()
        try:
            return task()
        except OvertakenByErasureError:
            return None
        except Exception:
            if not stop.is_set():
                log.exception("Background work failed, and will be tried again.")
            return None

    def keep_house() -> None:
        chores, is_scoring = Housekeeping(registry, inbox, EvidenceWatch(registry), survive), False
        while not stop.wait(0 if is_scoring else _IDLE_SECONDS):
            is_scoring = chores.turn()

    def do_jobs() -> None:
        looked_at, ended = None, None
        while not stop.wait(0 if ended else _JOB_POLL_SECONDS):
            # Queueing a job is a write, and so is every attempt at one.
            if (state := registry.state_token) is not looked_at or state is None:
                ended = survive(lambda: run_next(registry, stop))
                looked_at = None if ended is None else state

    def back_up() -> None:
        while not stop.wait(_IDLE_SECONDS):
            survive(lambda: backups.check(datetime.now(UTC)))

    def take_turns(turn: Callable[[], None]) -> None:
        while not stop.wait(_CONNECTION_POLL_SECONDS):
            survive(turn)

    feeds, pacs = FeedWork(registry, connections), PacsWork(registry, connections, stop)
    work: list[Callable[[], None]] = [keep_house, do_jobs, back_up, partial(take_turns, feeds.turn)]
    work += [partial(take_turns, pacs.turn)] if connections.settings.pacs else []
    threads = [threading.Thread(target=each, daemon=True) for each in work]
    feeds.open()
    for thread in threads:
        thread.start()
    try:
        yield
    finally:
        stop.set()
        feeds.close()
        pacs.interrupt()
        if not registry.is_being_written():
            survive(feeds.save_counts)
        with workers_stopped():
            _wind_down(threads, registry)


def _wind_down(threads: list[threading.Thread], registry: Registry) -> None:
    """Give the threads a moment to finish, then interrupt their queries, then leave them behind.

    Whatever is cut short rolls back, and is done again at the next start.
    """
    began = time.monotonic()
    for thread in threads:
        thread.join(max(began + _GRACE_SECONDS - time.monotonic(), 0))
    registry.connection.halt()
    for thread in threads:
        while thread.is_alive() and time.monotonic() < began + _LONGEST_STOP_SECONDS:
            registry.connection.halt()  # Again, since an interrupt between two queries is lost.
            thread.join(0.05)
