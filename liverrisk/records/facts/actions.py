"""What people do about a patient's next step, and the keys that say which step they meant.

A step is identified by what is needed (`Need`) and by the facts behind it (`Subject`). Its wording
is no part of that, so it survives a correction, a change of guideline and a reworded label.
"""

import datetime
from dataclasses import dataclass, field
from enum import StrEnum, auto

from pydantic import TypeAdapter

from liverrisk.records.facts.findings import Modality, UsCategory
from liverrisk.records.facts.tumour import Lirads, Response


class ActionKind(StrEnum):
    """What a person did. The kind decides what an `Action`'s other fields mean."""

    OWNER = "owner"
    """`text` names who looks after the patient's recall."""
    BOOKED = "booked"
    """An appointment on the date `due`. With no `due`, the booking is cancelled."""
    CONTACT = "contact attempt"
    """By a `channel`, with an `outcome`. `text` is any note, which is all that older ones have."""
    OVERRIDE = "override"
    """`text` is what to do instead, by `due`. With no `due`, the override is lifted."""
    CLOSED = "closed"
    """`text` is why no follow-up is needed."""
    TREATED = "treated on the basis of"
    """Stored with a treatment. It is about the study that the treatment was given for."""
    RECONCILED = "reconciled"
    """A loose end from before go-live was dealt with in bulk. `text` is why."""
    AFP_LEVEL = "AFP level"
    """Results under `level_ng_ml` raise no alert until `due`. It is about a clear CT or MRI."""
    TASK = "task"
    """From a tumour board: `text` is for `owner` to do by `due`."""
    IMAGING_TASK = "imaging task"
    """A board's task that a later CT or MRI result completes."""
    COMMENT = "comment"
    """`text` is a clinician's remark on the patient. No rule reads it."""


class Channel(StrEnum):
    """How someone tried to contact a patient."""

    PHONE = "phone call"
    LETTER = "letter"
    TEXT = "text message"
    EMAIL = "email or portal"
    IN_PERSON = "in person"


class ContactOutcome(StrEnum):
    """What came of an attempt to contact a patient."""

    REACHED = "reached"
    DECLINED = "declined"
    """They were reached, and do not want to come."""
    NO_ANSWER = "no answer"
    MESSAGE_LEFT = "message left"
    SENT = "sent"
    UNDELIVERED = "wrong number or address"


class BulkAct(StrEnum):
    """Something that is done to many rows of the worklist at once, and is undone as one."""

    LETTERS = "Letters printed"
    CONTACTS = "Contacts logged"
    OWNER = "Owner assigned"


class Need(StrEnum):
    """What a step is for. The names are stored, and never shown."""

    RECALL = auto()
    NOT_ELIGIBLE = auto()
    """Out of recall by the guideline. As with the next two, a clinician may override that."""
    LIFE_LIMITED = auto()
    DEPARTED = auto()
    """Moved away, or stopped surveillance."""
    DIAGNOSTIC_STUDY = auto()
    REPEAT_STUDY = auto()
    BOARD = auto()
    REPORT = auto()
    CATEGORY = auto()
    """A person's category for a written report that is suspicious or unsure."""
    REPEAT_AFP = auto()
    BOARD_TASK = auto()
    RESPONSE_IMAGING = auto()
    PLAN_AFTER_HCC = auto()
    REVIEW_OF_CHANGE = auto()
    CHECK_OF_DEATH = auto()
    CONFIRM_OUTCOME = auto()


class SubjectKind(StrEnum):
    """The kind of fact behind a step. The names are stored, and never shown."""

    AFP = auto()
    ULTRASOUND = auto()
    CEUS = auto()
    CT_OR_MRI = auto()
    OUTCOME = auto()
    TREATMENT = auto()
    ACTION = auto()
    CASE = auto()

    @classmethod
    def of_scan(cls, modality: Modality) -> "SubjectKind":
        """The source that a scan of this modality counts as. CT and MRI share one."""
        if modality is Modality.ULTRASOUND:
            return cls.ULTRASOUND
        return cls.CEUS if modality is Modality.CEUS else cls.CT_OR_MRI


@dataclass(frozen=True, slots=True)
class Extent:
    """How worrying a result is, kept so that a later change for the worse can be noticed.

    Each list has its worst first.
    """

    category: UsCategory | Lirads | None = None
    lesion_categories: tuple[Lirads, ...] = ()
    sizes_mm: tuple[float, ...] = ()
    viable_mm: tuple[float, ...] = ()
    in_vein: bool = False
    """A new thrombus, or tumour in a vein."""
    spread: bool = False
    non_target_progression: bool = False
    poor_view: bool = False
    response: Response | None = None
    response_unknown: bool = False
    """No response was on record to compare with, as in a closure from format 7."""
    afp_ng_ml: float = 0
    afp_over_limit: bool = False


@dataclass(frozen=True, slots=True)
class Subject:
    """A fact behind a step.

    In an `Action`, `extent` is what the person saw, while the rest is brought up to date with any
    correction as the action is read from the registry.
    """

    source: SubjectKind
    date: datetime.date
    fact_id: int | None
    extent: Extent = field(default_factory=Extent)
    corrected_from: datetime.date | None = None
    """The date that the person saw, if the fact has since been given another."""

    @property
    def identity(self) -> tuple[SubjectKind, datetime.date | int | None]:
        """A key that is equal for two subjects that are the same fact.

        It is the source and the date, since the rules take one result of each kind for a day,
        however many rows report it. Actions and board cases go by their id instead.
        """
        by_id = self.source in (SubjectKind.ACTION, SubjectKind.CASE)
        return self.source, self.fact_id if by_id else self.date


SUBJECTS_JSON = TypeAdapter(tuple[Subject, ...])


def subjects_json(subjects: tuple[Subject, ...]) -> str:
    """The subjects as JSON for storage, without the fields that have their default."""
    return SUBJECTS_JSON.dump_json(subjects, exclude_defaults=True).decode()


@dataclass(frozen=True, slots=True)
class Action:
    """Something that a person did about a patient's care, such as a booking or a closure."""

    fact_id: int
    date: datetime.date
    kind: ActionKind
    need: Need | None = None
    about: tuple[Subject, ...] = ()
    """The facts behind the step that was acted on. With `need`, they identify it."""
    due: datetime.date | None = None
    level_ng_ml: float | None = None
    text: str | None = None
    reason: str | None = None
    """Why an override was made, or a board's task was set."""
    actor: str = ""
    owner: str | None = None
    meeting_id: int | None = None
    """The board meeting whose signed minutes made this closure, if one did."""
    time: datetime.time | None = None
    place: str | None = None
    channel: Channel | None = None
    outcome: ContactOutcome | None = None

    @property
    def contact_text(self) -> str:
        """A contact in a phrase, such as "phone call, no answer", followed by any note."""
        summary = ", ".join(filter(None, [self.channel, self.outcome]))
        return ": ".join(filter(None, [summary, self.text]))

    def as_seen(self, subject: Subject) -> Subject | None:
        """The subject as it was when this action was taken. `None` if it is not about it."""
        return next((each for each in self.about if each.identity == subject.identity), None)
