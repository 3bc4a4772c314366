"""Import what the feeds have collected: a study at a time, or a sender's latest messages."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import date, datetime, timedelta

from liverrisk.intake.sources import Source
from liverrisk.records.access import Actor, Role
from liverrisk.registry.connections import received
from liverrisk.registry.connections.received import Received
from liverrisk.registry.database import Registry
from liverrisk.workflows.imports.drafts import Choices, Reopened
from liverrisk.workflows.imports.keeping import stored_source
from liverrisk.workflows.imports.perseverance import Perseverance, refuse_unread
from liverrisk.workflows.imports.preview import prepare
from liverrisk.workflows.imports.saving import save

ACTOR = Actor("feed", Role.CLINICIAN)
MESSAGES_WAIT = timedelta(seconds=5)
"""Messages that come within this time of each other are one import."""


def import_received(registry: Registry, now_utc: datetime, today: date, quiet: timedelta) -> int:
    """Import whatever is due, and return how many files and messages still wait.

    A study is due once nothing more of it has come for the time `quiet`.
    """
    for sender, study_uid in received.groups_due(
        registry, now_utc - quiet, now_utc - MESSAGES_WAIT
    ):
        _import(registry, sender, study_uid, today)
    return received.count(registry)


def _import(registry: Registry, sender: str, study_uid: str | None, today: date) -> None:
    label = f"A study from {sender}" if study_uid else f"Messages from {sender}"
    choices = Choices(source_name=sender, label=label)

    def store(items: Sequence[Received]) -> None:
        begun = received.import_of_study(registry, study_uid) if study_uid else None
        earlier = Reopened(begun, label, [], []) if begun else None
        sources = [_source(registry, each) for each in items]
        preview = prepare(registry, sources, choices, today, reopened=earlier)
        summary = save(registry, preview, ACTOR, today)
        received.finish(registry, items, None if begun else summary.account_id)

    def give_up(item: Received, reason: str) -> None:
        refuse_unread(registry, ACTOR, _source(registry, item), choices, reason, today)
        received.finish(registry, [item], None)

    Perseverance(registry, store, give_up).import_all(
        received.of_group(registry, sender, study_uid)
    )


def _source(registry: Registry, item: Received) -> Source:
    if item.content is None:
        source = stored_source(registry, item.name, item.size, item.sha256, item.patient_id)
    else:
        source = Source.of_bytes(item.name, item.content)
    return replace(source, chosen=False, collected_for=item.patient_id)
