"""Three threads: for the jobs that people ask for, for housekeeping, and for backups.

Housekeeping keeps no queue: an image with no measurement is the work, so it resumes by itself.
"""

import gc
import logging
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import UTC, date, datetime
from pathlib import Path

from liverrisk.registry.database import Registry
from liverrisk.service.jobs import run_next
from liverrisk.workflows.backups import Schedule
from liverrisk.workflows.ct_studies import request_analyses
from liverrisk.workflows.inbox import Inbox
from liverrisk.workflows.scoring import score_waiting
from liverrisk.workflows.tracking import predict_recent_visits
from liverrisk.workflows.worklist import refresh

log = logging.getLogger(__name__)

_IDLE_SECONDS, _JOB_POLL_SECONDS, _COLLECT_SECONDS = 3, 0.5, 60
_IMAGES_PER_TURN = 10


@contextmanager
def running(registry: Registry, inbox_folder: Path | None, backups: Schedule) -> Iterator[None]:
    stop = threading.Event()
    inbox = Inbox(registry, inbox_folder) if inbox_folder else None

    def survive(task: Callable[[], object]) -> object:
        registry.start_afresh()
        try:
            return task()
        except Exception:
            log.exception("Background work failed, and will be tried again.")
            return None

    def catch_up() -> bool:
        request_analyses(registry)
        predict_recent_visits(registry, date.today())
        return True

    def keep_house() -> None:
        left, caught_up_to, collected_at = None, None, time.monotonic()
        while not stop.wait(0 if left else _IDLE_SECONDS):
            if time.monotonic() - collected_at > _COLLECT_SECONDS:
                gc.collect()  # Finished pages can leave whole uploads in reference cycles.
                collected_at = time.monotonic()
            if inbox:
                survive(lambda: inbox.check(time.monotonic(), date.today()))
            survive(lambda: refresh(registry, date.today()))
            batch_id = survive(registry.latest_batch)
            left = survive(lambda: score_waiting(registry, most=_IMAGES_PER_TURN))
            if not left and batch_id != caught_up_to and survive(catch_up):
                caught_up_to = batch_id

    def do_jobs() -> None:
        while not stop.is_set():
            if not survive(lambda: run_next(registry, stop)):
                stop.wait(_JOB_POLL_SECONDS)

    def back_up() -> None:
        while not stop.wait(_IDLE_SECONDS):
            survive(lambda: backups.check(datetime.now(UTC)))

    threads = [
        threading.Thread(target=work, daemon=True) for work in (keep_house, do_jobs, back_up)
    ]
    for thread in threads:
        thread.start()
    try:
        yield
    finally:
        stop.set()
        for thread in threads:
            thread.join()
