"""What people do about a patient's next step."""

import datetime
from dataclasses import dataclass
from enum import StrEnum


class ActionKind(StrEnum):
    OWNER = "owner"
    """`text` names who looks after the patient's recall."""
    BOOKED = "booked"
    """For `due`. With no `due`, the booking is cancelled."""
    CONTACT = "contact attempt"
    OVERRIDE = "override"
    """`text` is the new action, a line break, and the reason. With no `due`, it is lifted."""
    CLOSED = "closed"
    """`text` is the reason."""
    RECONCILED = "reconciled"
    """A loose end from before go-live was dealt with in bulk. `text` is the reason."""
    AFP_LEVEL = "AFP level"
    """Results under `level_ng_ml` raise no alert until `due`."""
    TASK = "task"
    """From a tumour board, for `owner` by `due`. `text` is the task, a line break, and why."""
    IMAGING_TASK = "imaging task"
    """The same, and a later CT or MRI result completes it."""


@dataclass(frozen=True, slots=True)
class Action:
    fact_id: int
    date: datetime.date
    kind: ActionKind
    subject: str | None = None
    """Which step it is about. A new result makes a new step, which starts with no actions."""
    due: datetime.date | None = None
    level_ng_ml: float | None = None
    text: str | None = None
    actor: str = ""
    owner: str | None = None
