"""Each night, fetch the living patients' new liver studies.

A night that is missed or interrupted is made up as soon as the PACS can be reached.
"""

from collections.abc import Callable
from datetime import UTC, date, datetime, timedelta

from liverrisk.connections.pacs import PacsSession
from liverrisk.records.access import Actor, Role
from liverrisk.records.progress import Progress, ignore_progress
from liverrisk.registry.connections import pacs_runs, pacs_studies
from liverrisk.registry.connections.pacs_runs import Night
from liverrisk.registry.database import Registry, utc_now
from liverrisk.workflows.pacs.downloads import Downloader
from liverrisk.workflows.pacs.listing import Searcher
from liverrisk.workflows.pacs.sessions import pacs_settings
from liverrisk.workflows.pacs.storing import PACS_ACTOR, Fetched, store


def last_night(registry: Registry) -> Night | None:
    """The nightly fetch that is under way or was last, or `None` if there has been none."""
    return next((each for each in pacs_runs.last_nights(registry) if each.is_a_run), None)


def note_connected(registry: Registry) -> None:
    """Mark when a PACS was first set up, so that the first fetch waits for the night."""
    if not pacs_runs.last_nights(registry):
        pacs_runs.add_night(registry, Night(now := utc_now(), now))


def is_due(registry: Registry, now: datetime) -> bool:
    """Whether a night's work is unfinished, or its time has come. `now` is local."""
    pacs, nights = pacs_settings(), pacs_runs.last_nights(registry)
    latest_start = datetime.combine(now.date(), pacs.nightly_at)
    latest_start -= timedelta(days=latest_start > now)
    return bool(nights) and (
        not nights[0].finished_at or (pacs.nightly and nights[0].started_at < _in_utc(latest_start))
    )


def begin(registry: Registry) -> None:
    """Begin a night's work now, unless one is unfinished."""
    with registry.write_lock:
        if all(each.finished_at for each in pacs_runs.last_nights(registry)):
            pacs_runs.add_night(registry, Night(utc_now(), None))


def begin_for(registry: Registry, actor: Actor) -> None:
    """Begin a night's work now, for an administrator who asks."""
    actor.require(Role.ADMINISTRATOR)
    begin(registry)


def fetch_new_studies(
    registry: Registry,
    pacs: PacsSession,
    today: date,
    may_go_on: Callable[[], bool] = lambda: True,
    progress: Progress = ignore_progress,
) -> Fetched:
    """Go on with the night that is due, from wherever it had got to.

    It looks `recent_days` back from the night before, since a study can reach the PACS late.
    """
    nights, fetched = pacs_runs.last_nights(registry), Fetched()
    started_at = nights[0].started_at
    since = nights[-1].started_at.date() - timedelta(days=pacs_settings().recent_days)
    people = pacs_studies.unlisted_patients(registry, started_at, living_only=True)
    if not Searcher(registry, pacs).list_all(people, may_go_on, progress):
        return fetched
    due = pacs_studies.due_tonight(registry, since, started_at)
    downloader = Downloader(pacs, registry.connection.path.parent, may_go_on=may_go_on)
    for lot in downloader.in_lots(due):
        for each in lot:  # Each is an import, so that it can be withdrawn by itself.
            fetched += store(registry, PACS_ACTOR, [each], "A new study from the PACS", today)
            progress("Fetching new studies", fetched.studies + len(fetched.failures), len(due))
    if fetched.studies + len(fetched.failures) == len(due):
        pacs_runs.finish_night(registry)
    return fetched


def _in_utc(local: datetime) -> datetime:
    return local.astimezone(UTC).replace(tzinfo=None)
