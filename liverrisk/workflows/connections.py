"""A running server's connections, as its pages and its background threads share them."""

import threading

from liverrisk.registry.database import Registry
from liverrisk.settings import Settings
from liverrisk.workflows.feeds.collecting import Collector
from liverrisk.workflows.feeds.listening import feeds_of


class Connections:
    """The feeds that the settings turn on, and the state of the work at the PACS."""

    def __init__(self, registry: Registry, settings: Settings, server_host: str) -> None:
        self.settings = settings
        self.collector = Collector(registry)
        self.feeds = feeds_of(settings, server_host, self.collector)
        self.pacs_failure: str | None = None
        """Why the work at the PACS has paused, until the PACS next answers."""
        self.pacs_wanted = threading.Event()
        """Set when a person has asked for work at the PACS, so that it begins at once."""
