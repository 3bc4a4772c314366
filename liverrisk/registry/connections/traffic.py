"""How much each sender has sent, hour by hour. Times are in UTC."""

from collections.abc import Sequence
from dataclasses import astuple, dataclass
from datetime import datetime

from liverrisk.registry.database import Registry


@dataclass
class Traffic:
    """A count of one sender's files or messages, with the time of the last."""

    connection: str
    sender: str
    last_at: datetime
    collected: int = 0
    not_collected: int = 0


def add(registry: Registry, counts: Sequence[Traffic]) -> None:
    """Add each count to the hour of its last message."""
    with registry.transaction() as cursor:
        cursor.executemany(
            """MERGE INTO feed_hours old
               USING (SELECT $1 AS connection, $2 AS sender,
                   date_trunc('hour', $3::TIMESTAMP) AS hour,
                   $4 AS collected, $5 AS not_collected, $3 AS last_at) new
               USING (connection, sender, hour)
               WHEN MATCHED THEN UPDATE SET collected = old.collected + new.collected,
                   not_collected = old.not_collected + new.not_collected, last_at = new.last_at
               WHEN NOT MATCHED THEN INSERT""",
            list(map(astuple, counts)),
        )


def totals(registry: Registry, since: datetime) -> list[Traffic]:
    """What each sender that was ever heard from has sent since that hour."""
    found = registry.rows(
        """SELECT connection, sender, max(last_at), coalesce(sum(collected) FILTER (hour >= $1), 0),
               coalesce(sum(not_collected) FILTER (hour >= $1), 0)
           FROM feed_hours GROUP BY ALL ORDER BY ALL""",
        since,
    )
    return [Traffic(*row) for row in found]


def by_hour(registry: Registry, sender: Traffic, since: datetime) -> dict[datetime, int]:
    """How much a sender sent in each hour from `since`, whether or not it was collected."""
    return dict(
        registry.rows(
            """SELECT hour, collected + not_collected FROM feed_hours
               WHERE connection = ? AND sender = ? AND hour >= ?""",
            sender.connection,
            sender.sender,
            since,
        )
    )
