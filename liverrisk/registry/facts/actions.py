"""Store actions: what people do about a patient's steps, such as a booking or a closure."""

import datetime
from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

from liverrisk.records.facts.actions import (
    ActionKind,
    BulkAct,
    Channel,
    ContactOutcome,
    Need,
    Subject,
    subjects_json,
)
from liverrisk.records.worklist import PastAct
from liverrisk.registry.database import Batch, Registry
from liverrisk.registry.facts import writing


@dataclass(frozen=True, kw_only=True)
class NewAction:
    """An `Action` that has yet to be stored, and so has no fact id or author."""

    patient_id: str
    date: datetime.date
    kind: ActionKind
    need: Need | None = None
    about: tuple[Subject, ...] = ()
    subject: str | None = None
    """The step in words, for the patient's history of changes. No rule reads it."""
    due: datetime.date | None = None
    level_ng_ml: float | None = None
    text: str | None = None
    reason: str | None = None
    owner: str | None = None
    meeting_id: int | None = None
    time: datetime.time | None = None
    place: str | None = None
    channel: Channel | None = None
    outcome: ContactOutcome | None = None
    letter: str | None = None
    """The words of a letter, as it was printed."""
    bulk_act: BulkAct | None = None


def append(batch: Batch, actions: Sequence[NewAction]) -> None:
    """Store the actions as facts of this batch."""
    if actions:
        writing.append(batch, "actions", pd.DataFrame(map(_as_row, actions), dtype="string"))


def _as_row(action: NewAction) -> dict[str, str | None]:
    values = vars(action) | {"about": subjects_json(action.about) if action.about else None}
    return {name: None if value is None else str(value) for name, value in values.items()}


def bulk_acts(registry: Registry, since_utc: datetime.datetime) -> list[PastAct]:
    """The bulk acts from that time on that have not been undone, newest first."""
    found = registry.rows(
        """SELECT batch_id, bulk_act, recorded_at, actor, count(DISTINCT patient_key)
           FROM current_actions JOIN batches USING (batch_id)
           WHERE bulk_act IS NOT NULL AND recorded_at >= ? GROUP BY ALL ORDER BY batch_id DESC""",
        since_utc,
    )
    return [
        PastAct(batch_id, BulkAct(act), at.replace(tzinfo=datetime.UTC).astimezone().date(), *rest)
        for batch_id, act, at, *rest in found
    ]


def of_bulk_act(registry: Registry, batch_id: int) -> pd.DataFrame:
    """The fact_id, patient_id and letter of each of a bulk act's actions that stands, in order."""
    return registry.frame(
        """SELECT fact_id, patient_id, letter
           FROM current_actions a JOIN current_patients USING (patient_key)
           WHERE a.batch_id = ? AND bulk_act IS NOT NULL ORDER BY fact_id""",
        batch_id,
    )
