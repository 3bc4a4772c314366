"""Two threads: one for the jobs that people ask for, and one for housekeeping.

Housekeeping keeps no queue: an image with no measurement is the work, so it resumes by itself.
"""

import logging
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import date
from pathlib import Path

from liverrisk.registry.database import Registry
from liverrisk.service.jobs import run_next
from liverrisk.workflows.ct_studies import request_analyses
from liverrisk.workflows.inbox import Inbox
from liverrisk.workflows.scoring import score_waiting
from liverrisk.workflows.tracking import predict_recent_visits
from liverrisk.workflows.worklist import refresh

log = logging.getLogger(__name__)

_IDLE_SECONDS, _JOB_POLL_SECONDS = 3, 0.5
_IMAGES_PER_TURN = 10


@contextmanager
def running(registry: Registry, inbox_folder: Path | None) -> Iterator[None]:
    stop = threading.Event()
    inbox = Inbox(registry, inbox_folder) if inbox_folder else None

    def catch_up() -> bool:
        request_analyses(registry, "background")
        predict_recent_visits(registry, date.today())
        return True

    def keep_house() -> None:
        left, caught_up_to = None, None
        while not stop.wait(0 if left else _IDLE_SECONDS):
            if inbox:
                _survive(lambda: inbox.check(time.monotonic(), date.today()))
            _survive(lambda: refresh(registry, date.today()))
            batch_id = _survive(registry.latest_batch)
            left = _survive(lambda: score_waiting(registry, most=_IMAGES_PER_TURN))
            if not left and batch_id != caught_up_to and _survive(catch_up):
                caught_up_to = batch_id

    def do_jobs() -> None:
        while not stop.is_set():
            if not _survive(lambda: run_next(registry, stop)):
                stop.wait(_JOB_POLL_SECONDS)

    threads = [threading.Thread(target=work, daemon=True) for work in (keep_house, do_jobs)]
    for thread in threads:
        thread.start()
    try:
        yield
    finally:
        stop.set()
        for thread in threads:
            thread.join()


def _survive(task: Callable[[], object]) -> object:
    try:
        return task()
    except Exception as error:
        # The message is left out, since it may quote a patient's file.
        log.error("Background work failed with %s, and will be tried again.", type(error).__name__)
        return None
