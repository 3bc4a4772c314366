"""What has lately gone wrong on each connection, for Administration and the log.

Troubles are kept in memory, so a restart clears them. Their text never names a patient.
"""

import logging
import threading
from collections import defaultdict
from dataclasses import dataclass
from datetime import datetime

from liverrisk.records.connections import Connection

log = logging.getLogger(__name__)

_MOST_KEPT = 20


@dataclass(frozen=True)
class Trouble:
    """One thing that has gone wrong, with how often it has, and when it last did."""

    text: str
    times: int
    last_at: datetime


_troubles: dict[Connection, dict[str, Trouble]] = defaultdict(dict)
_lock = threading.Lock()


def report(connection: Connection, text: str) -> None:
    """Note a trouble. Only its first time is logged, so that a sender cannot flood the log."""
    with _lock:
        own = _troubles[connection]
        earlier = own.pop(text, None)
        own[text] = Trouble(text, earlier.times + 1 if earlier else 1, datetime.now().astimezone())
        if len(own) > _MOST_KEPT:
            del own[next(iter(own))]
    if not earlier:
        log.warning("%s: %r", connection, text)


def troubles_of(connection: Connection) -> list[Trouble]:
    """A connection's latest troubles, newest first."""
    with _lock:
        return list(reversed(_troubles[connection].values()))
