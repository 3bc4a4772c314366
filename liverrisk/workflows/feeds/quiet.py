"""Notice when a sender that is usually busy has gone quiet, since its results may be lost."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from statistics import median_low

from liverrisk.registry.connections import traffic
from liverrisk.registry.connections.traffic import Traffic
from liverrisk.registry.database import Registry

_HOUR, _WEEK = timedelta(hours=1), timedelta(weeks=1)
_WEEKS_COMPARED = 4
_BUSY = 10
"""The fewest files or messages whose absence means something."""
_LONG_WEEKEND = timedelta(days=3)


@dataclass(frozen=True)
class Silence:
    """A sender that has sent nothing since `last_at` (UTC), and how much it usually would have."""

    connection: str
    sender: str
    last_at: datetime
    usual: int


def silences(registry: Registry, now_utc: datetime) -> list[Silence]:
    """The senders that have gone quiet in the last four weeks. Longer ago, one has been retired."""
    return [
        Silence(each.connection, each.sender, each.last_at, usual)
        for each in traffic.totals(registry, now_utc)
        if _HOUR < now_utc - each.last_at < _WEEKS_COMPARED * _WEEK
        and (usual := _usual(registry, each, now_utc)) >= _BUSY
    ]


def _usual(registry: Registry, sender: Traffic, now_utc: datetime) -> int:
    """What the sender sent in the same hours of earlier weeks, so that a weekend is no alarm.

    One that has not been sending for a week yet is judged by all that it sent, after three days.
    """
    start = sender.last_at.replace(minute=0, second=0, microsecond=0) + _HOUR
    whole_hours = min(now_utc - start, _WEEK) // _HOUR
    sent = traffic.by_hour(registry, sender, start - _WEEKS_COMPARED * _WEEK)
    starts = [start - weeks * _WEEK for weeks in range(1, _WEEKS_COMPARED + 1)]
    if not (starts := [each for each in starts if each >= min(sent)]):
        return sum(sent.values()) if now_utc - sender.last_at > _LONG_WEEKEND else 0
    return median_low(
        sum(sent.get(each + number * _HOUR, 0) for number in range(whole_hours)) for each in starts
    )
