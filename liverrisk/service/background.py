"""One thread that reads the inbox, keeps the worklist fresh, and scores stored images.

It keeps no queue: an image with no measurement is the job, so work resumes after a restart.
"""

import logging
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import date
from pathlib import Path

from liverrisk.registry.database import Registry
from liverrisk.workflows.inbox import Inbox
from liverrisk.workflows.scoring import score_waiting
from liverrisk.workflows.worklist import refresh

log = logging.getLogger(__name__)

_IDLE_SECONDS = 3
_IMAGES_PER_TURN = 10


@contextmanager
def running(registry: Registry, inbox_folder: Path | None) -> Iterator[None]:
    stop = threading.Event()
    inbox = Inbox(registry, inbox_folder) if inbox_folder else None

    def work() -> None:
        left = None
        while not stop.wait(0 if left else _IDLE_SECONDS):
            if inbox:
                _survive(lambda: inbox.check(time.monotonic(), date.today()))
            _survive(lambda: refresh(registry, date.today()))
            left = _survive(lambda: score_waiting(registry, most=_IMAGES_PER_TURN))

    thread = threading.Thread(target=work, name="liverrisk-background", daemon=True)
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join()


def _survive(task: Callable[[], object]) -> object:
    try:
        return task()
    except Exception as error:
        # The message is left out, since it may quote a patient's file.
        log.error("Background work failed with %s, and will be tried again.", type(error).__name__)
        return None
