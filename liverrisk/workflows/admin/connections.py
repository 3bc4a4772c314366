"""How each connection to another system is faring, and testing one."""

from collections.abc import Iterator, Sequence
from datetime import UTC, datetime, timedelta

from liverrisk import settings
from liverrisk.connections import troubles
from liverrisk.connections.troubles import Trouble
from liverrisk.records.access import Actor, Role
from liverrisk.records.connections import Connection
from liverrisk.records.errors import RefusedError
from liverrisk.registry.connections import pacs_runs, pacs_studies, received, traffic
from liverrisk.registry.connections.traffic import Traffic
from liverrisk.registry.database import Registry, utc_now
from liverrisk.registry.storage.connection import check_room
from liverrisk.workflows.feeds.listening import Feed
from liverrisk.workflows.feeds.quiet import silences
from liverrisk.workflows.pacs.archive import recent_from
from liverrisk.workflows.pacs.sessions import open_session
from liverrisk.workflows.ultrasound.cluster import configured_cluster

_FEED_NAMES = {Connection.DICOM: "scanners' files", Connection.HL7: "HL7 messages"}
_OVERDUE_NIGHT, _OVERDUE_IMPORT = timedelta(hours=12), timedelta(hours=2)


def senders_of(registry: Registry, connection: Connection) -> list[Traffic]:
    """Each sender that a feed has heard from, with what it has sent in the last week."""
    senders = traffic.totals(registry, utc_now() - timedelta(weeks=1))
    return [each for each in senders if each.connection == connection]


def last_search(registry: Registry) -> datetime | None:
    """When the PACS last listed a patient's studies."""
    return pacs_studies.last_listed_at(registry)


def troubles_of(connection: Connection) -> list[Trouble]:
    return troubles.troubles_of(connection)


def waiting_count(registry: Registry) -> int:
    """How many files and messages have been acknowledged, and are about to be imported."""
    return received.count(registry)


def local_time(utc: datetime) -> str:
    """One of the registry's times, as the clinic's clocks showed it."""
    return f"{utc.replace(tzinfo=UTC).astimezone():%Y-%m-%d %H:%M}"


def warnings(registry: Registry, feeds: Sequence[Feed], now_utc: datetime) -> list[str]:
    """A sentence for each reason to think that results are not reaching the worklist."""
    found = [
        f"LiverRisk is not receiving {_FEED_NAMES[each.connection]}. {each.failure}"
        for each in feeds
        if each.failure
    ]
    if feeds:
        found += [
            f"Nothing has come from {each.sender} since {local_time(each.last_at)}, though it "
            f"usually sends about {each.usual:,} in such a time. Results may be missing."
            for each in silences(registry, now_utc)
            if each.connection in {feed.connection for feed in feeds}
        ]
        if (oldest := received.oldest(registry)) and now_utc - oldest > _OVERDUE_IMPORT:
            found.append(f"What has arrived since {local_time(oldest)} is not all imported yet.")
    return found + list(_pacs_warnings(registry, now_utc) if settings.as_started().pacs else ())


def _pacs_warnings(registry: Registry, now_utc: datetime) -> Iterator[str]:
    for night in pacs_runs.last_nights(registry):
        if not night.finished_at and now_utc - night.started_at > _OVERDUE_NIGHT:
            due = local_time(night.started_at)
            yield f"New studies were due to be fetched from the PACS at {due}, and still are."
    since = recent_from(now_utc.date())
    failed, doubted = pacs_studies.failures(registry), pacs_studies.doubts(registry, since)
    if keys := {patient_id for patient_id, day, _ in failed + doubted if (day or since) >= since}:
        patients = "1 patient" if len(keys) == 1 else f"{len(keys):,} patients"
        yield f"Recent studies of {patients} may be missing, since the PACS failed or was in doubt."


def test_feed(registry: Registry, actor: Actor, feed: Feed) -> str:
    """Check that a feed listens and that the registry has room. Says so, or is refused."""
    actor.require(Role.ADMINISTRATOR)
    if not feed.listener:
        raise RefusedError(feed.failure or "It has not started yet.")
    feed.listener.test()
    check_room(registry.connection.path.parent)
    return "It accepts connections on this computer. Test from a sender too, to check the network."


def test_pacs(actor: Actor) -> str:
    """Search the PACS for a patient who does not exist. Says that it answered, or is refused."""
    actor.require(Role.ADMINISTRATOR)
    with open_session() as pacs:
        pacs.test()
    return "The PACS answered a search. To test retrieval, fetch a study from a patient's PACS tab."


def test_cluster(actor: Actor) -> str:
    """Ask each of the cluster's workers for its models. Says how many fit, or is refused."""
    actor.require(Role.ADMINISTRATOR)
    cluster = configured_cluster()
    assert cluster is not None
    return f"Workers with the same models as this computer: {cluster.test():,}."
