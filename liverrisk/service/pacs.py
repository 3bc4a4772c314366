"""The PACS's background work: the nightly fetch, and then the archive within its hours."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import date, datetime

from liverrisk.connections import troubles
from liverrisk.connections.pacs import PacsSession
from liverrisk.records.connections import Connection
from liverrisk.records.errors import RefusedError, StorageError
from liverrisk.registry.database import Registry
from liverrisk.workflows.connections import Connections
from liverrisk.workflows.pacs import archive, nightly
from liverrisk.workflows.pacs.archive import Archive
from liverrisk.workflows.pacs.archive_plan import Stage, plan_of
from liverrisk.workflows.pacs.sessions import open_session

_FIRST_PAUSE_SECONDS, _LONGEST_PAUSE_SECONDS = 10, 900
_LOOK_SECONDS = 60


class PacsWork:
    """Does what is due at the PACS. After a failure it pauses, for longer each time."""

    def __init__(self, registry: Registry, connections: Connections, stop: threading.Event) -> None:
        self._registry, self._connections, self._stop = registry, connections, stop
        self._session: PacsSession | None = None
        self._pause_seconds, self._looks_at = 0, 0.0

    def interrupt(self) -> None:
        if session := self._session:
            session.close()

    def turn(self) -> None:
        wanted = self._connections.pacs_wanted
        if time.monotonic() < self._looks_at and not wanted.is_set():
            return
        wanted.clear()
        self._looks_at = time.monotonic() + _LOOK_SECONDS
        try:
            if self._work():
                self._looks_at = 0
            self._pause_seconds, self._connections.pacs_failure = 0, None
        except Exception as error:
            is_foreseen = isinstance(error, RefusedError | StorageError)
            self._pause(
                str(error) if is_foreseen else f"LiverRisk failed with {type(error).__name__}."
            )
            if not is_foreseen:
                raise

    def _pause(self, reason: str) -> None:
        if not self._stop.is_set():
            self._connections.pacs_failure = reason
            troubles.report(Connection.PACS, reason)
        doubled = max(2 * self._pause_seconds, _FIRST_PAUSE_SECONDS)
        self._pause_seconds = min(doubled, _LONGEST_PAUSE_SECONDS)
        self._looks_at = time.monotonic() + self._pause_seconds

    def _work(self) -> bool:
        """Do the most pressing work, and return whether there was any."""
        registry, plan, today = self._registry, plan_of(self._registry), date.today()
        nightly.note_connected(registry)
        if nightly.is_due(registry, datetime.now()):
            nightly.begin(registry)
            with self._connected() as pacs:
                nightly.fetch_new_studies(registry, pacs, today, self._is_going)
            return True

        def may_count() -> bool:
            return self._is_going() and plan_of(registry) == plan and date.today() == today

        def may_fetch() -> bool:
            now = datetime.now()
            return may_count() and plan.allows(now) and not nightly.is_due(registry, now)

        if plan.stage is not Stage.PAUSED and archive.needs_counting(registry, plan):
            with self._connected() as pacs:
                Archive(registry, pacs, plan, today, may_count).count()
            return True
        if plan.stage is Stage.FETCHING and may_fetch() and archive.has_work(registry, plan):
            with self._connected() as pacs:
                work = Archive(registry, pacs, plan, today, may_fetch)
                work.score_again()
                work.fetch()
            return True
        return False

    def _is_going(self) -> bool:
        return not self._stop.is_set()

    @contextmanager
    def _connected(self) -> Iterator[PacsSession]:
        with open_session() as self._session:
            self._session.test()
            self._connections.pacs_failure = None
            yield self._session
