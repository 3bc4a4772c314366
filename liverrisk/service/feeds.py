"""The feeds' background work: keep their listeners open, and import what they collect."""

import time
from datetime import date, timedelta

from liverrisk.registry.database import Registry, utc_now
from liverrisk.settings.connections import DicomFeed
from liverrisk.workflows.connections import Connections
from liverrisk.workflows.feeds.importing import import_received

_REOPEN_SECONDS = 15


class FeedWork:
    """The feeds of one server. What was collected is imported even if they have been turned off."""

    def __init__(self, registry: Registry, connections: Connections) -> None:
        self._registry, self._feeds = registry, connections.feeds
        self.save_counts = connections.collector.save_counts
        self._quiet = timedelta(seconds=(connections.settings.dicom or DicomFeed()).quiet_seconds)
        self._opened_at = 0.0
        self._emptied_at: object | None = None

    def open(self) -> None:
        """Open each listener that is not open."""
        for feed in self._feeds:
            feed.open()
        self._opened_at = time.monotonic()

    def close(self) -> None:
        for feed in self._feeds:
            feed.close()

    def turn(self) -> None:
        """Import whatever is due. With nothing waiting, it asks again only after a write."""
        if time.monotonic() - self._opened_at > _REOPEN_SECONDS:
            self.open()
        self.save_counts()
        state = self._registry.state_token
        if state is None or state is not self._emptied_at:
            waiting = import_received(self._registry, utc_now(), date.today(), self._quiet)
            self._emptied_at = None if waiting else state
