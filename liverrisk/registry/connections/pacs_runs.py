"""When the nightly fetch has run, and how fast the archive goes. Times are in UTC."""

from dataclasses import astuple, dataclass
from datetime import datetime

from liverrisk.registry.database import Registry, utc_now


@dataclass(frozen=True)
class Night:
    """One run of the nightly fetch. It goes on, across restarts, until it has finished."""

    started_at: datetime
    finished_at: datetime | None

    @property
    def is_a_run(self) -> bool:
        """False for the first, which only marks when the PACS was connected."""
        return self.finished_at != self.started_at


@dataclass(frozen=True)
class Pace:
    """What some of the archive's studies took. `kept_bytes` is without their original files."""

    studies: int
    files: int
    seconds: float
    kept_bytes: int
    original_bytes: int


def last_nights(registry: Registry) -> list[Night]:
    """The latest night and the one before, as far as there are any."""
    return [Night(*row) for row in registry.rows("FROM pacs_nights ORDER BY 1 DESC LIMIT 2")]


def add_night(registry: Registry, night: Night) -> None:
    with registry.transaction() as cursor:
        cursor.execute("INSERT INTO pacs_nights VALUES (?, ?)", astuple(night))


def finish_night(registry: Registry) -> None:
    with registry.transaction() as cursor:
        cursor.execute(
            "UPDATE pacs_nights SET finished_at = ? WHERE finished_at IS NULL", [utc_now()]
        )


def add_pace(registry: Registry, pace: Pace, *, is_trial: bool) -> None:
    with registry.transaction() as cursor:
        cursor.execute(
            "INSERT INTO archive_pace VALUES (?, ?, ?, ?, ?, ?)", [is_trial, *astuple(pace)]
        )


def pace(registry: Registry) -> Pace | None:
    """The archive's pace so far or, until it has begun, that of its trial. `None` before that."""
    found = registry.rows(
        """SELECT sum(studies), sum(files), sum(seconds), sum(kept_bytes), sum(original_bytes)
           FROM archive_pace GROUP BY is_trial ORDER BY is_trial LIMIT 1"""
    )
    return Pace(*found[0]) if found else None
