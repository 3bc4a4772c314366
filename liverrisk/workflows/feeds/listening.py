"""Keep a listener open for each feed that the settings turn on."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from liverrisk.connections import troubles
from liverrisk.connections.hl7_listener import Hl7Listener
from liverrisk.connections.listener import Listener
from liverrisk.records.connections import Connection
from liverrisk.records.errors import RefusedError
from liverrisk.settings import Settings
from liverrisk.settings.connections import Listening
from liverrisk.workflows.feeds.collecting import Collector


@dataclass
class Feed:
    """One feed's listener, or the reason that it has none just now."""

    connection: Connection
    settings: Listening
    host: str
    start: Callable[[], Listener]
    listener: Listener | None = None
    failure: str | None = None

    def open(self) -> None:
        """Start listening, unless it already is. A port that is in use may be free next time."""
        try:
            self.listener, self.failure = self.listener or self.start(), None
        except RefusedError as error:
            if str(error) != self.failure:
                troubles.report(self.connection, str(error))
            self.failure = str(error)

    def close(self) -> None:
        if self.listener:
            self.listener.close()
        self.listener = None


def feeds_of(settings: Settings, server_host: str, collector: Collector) -> list[Feed]:
    """The feeds that are turned on, none of them open yet. Each may have a host of its own."""
    feeds = []
    if dicom := settings.dicom:
        from liverrisk.connections.dicom_listener import DicomListener  # Slow to import.

        host = dicom.host or server_host
        start = partial(DicomListener, dicom, host, collector.collect_dicom)
        feeds.append(Feed(Connection.DICOM, dicom, host, start))
    if hl7 := settings.hl7:
        host = hl7.host or server_host
        feeds.append(
            Feed(Connection.HL7, hl7, host, partial(Hl7Listener, hl7, host, collector.collect_hl7))
        )
    return feeds
