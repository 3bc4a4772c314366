"""Something that needs doing for a patient, and how urgent it is."""

from dataclasses import dataclass, field
from datetime import date
from enum import Enum, StrEnum, auto

from dateutil.relativedelta import relativedelta

from liverrisk.records.facts.actions import Action, Need, Subject
from liverrisk.records.facts.appointments import Slot
from liverrisk.records.letters import Examination

DUE_SOON_DAYS = 30


class StepKind(Enum):
    """The sort of work that a step is. With its dates, this decides the step's `Status`."""

    SUSPICIOUS = auto()
    """A report's text describes a lesion. Only a person's category ends it."""
    SMALL_LESION = auto()
    """The same, for a lesion under 10 mm."""
    POSITIVE = auto()
    """Follow-up of an abnormal result. Only that follow-up, or a named person, ends it."""
    TASK = auto()
    RECALL = auto()
    UNREAD = auto()
    NOTHING = auto()


class Status(StrEnum):
    """Where a step stands on a given day, as the worklist shows it. Most urgent first."""

    SUSPICIOUS = "Suspicious report"
    POSITIVE = "Positive result"
    SMALL_LESION = "Small lesion reported"
    MISSED = "Missed booking"
    TASK = "Task"
    OVERDUE = "Overdue"
    DUE_SOON = "Due soon"
    AWAITING_REPORT = "Awaiting report"
    BOOKED = "Booked"
    UP_TO_DATE = "Up to date"
    NOT_IN_RECALL = "Not in recall"

    @property
    def urgency(self) -> int:
        """The status's rank, in which 0 is the most urgent."""
        return _ORDER[self]

    @property
    def needs_action(self) -> bool:
        """Whether someone has work to do: false if booked, up to date or not in recall."""
        return self.urgency <= Status.AWAITING_REPORT.urgency


_ORDER = {status: position for position, status in enumerate(Status)}
FINDINGS = (Status.SUSPICIOUS, Status.POSITIVE, Status.SMALL_LESION)
"""The statuses that stay at the top of the worklist, however it is sorted."""
_WHATEVER_THE_DAY = {
    StepKind.SUSPICIOUS: Status.SUSPICIOUS,
    StepKind.POSITIVE: Status.POSITIVE,
    StepKind.SMALL_LESION: Status.SMALL_LESION,
    StepKind.TASK: Status.TASK,
    StepKind.UNREAD: Status.AWAITING_REPORT,
}
_EXAMINATIONS: dict[Need | None, Examination] = {
    Need.DIAGNOSTIC_STUDY: Examination.DIAGNOSTIC_CT_OR_MRI,
    Need.REPEAT_STUDY: Examination.DIAGNOSTIC_CT_OR_MRI,
    Need.RESPONSE_IMAGING: Examination.IMAGING_AFTER_TREATMENT,
    Need.REPEAT_AFP: Examination.REPEAT_AFP,
}


@dataclass(frozen=True)
class Step:
    """One thing that needs doing for a patient: what, by when, by which rule, and why.

    Steps are worked out from the patient's history, and are never stored as facts.
    """

    kind: StepKind
    action: str
    due: date | None
    """For "in 3 to 6 months" and "within 3 months" alike, 3 months; with no interval, at once."""
    rule: str
    because: str
    """The values that the rule was given."""
    need: Need | None = None
    """`None` if there is nothing that anyone could do about it."""
    subjects: tuple[Subject, ...] = ()
    """The facts behind it, oldest first. With `need`, what bookings and closures refer to."""
    result_day: date | None = None
    """The date of the latest abnormal result behind the step."""
    follows_finding: bool = False
    """An early repeat for something seen, which is owed whether or not the patient is eligible."""
    examination: Examination | None = None
    """What the patient comes for, where `need` does not say. `comes_for` has the whole answer."""
    booked: date | None = None
    slot: Slot = field(default_factory=Slot)
    """The booking's time and place."""
    attempts: tuple[Action, ...] = ()
    """The attempts to contact the patient about the step, oldest first."""
    overridden: bool = False
    loose_end: bool = False
    """Left over from before the clinic's go-live date."""
    owner: str | None = None
    """Who is responsible for this step, if it has an owner of its own."""

    @property
    def key(self) -> str:
        """Text that tells this step from the others in a plan. It is compared, and never parsed."""
        first = self.subjects[0].identity if self.subjects else ()
        return " ".join(map(str, (self.need, *first)))

    @property
    def can_be_acted_on(self) -> bool:
        """Whether it has a `Need`, under which a person's booking or closure can be stored."""
        return self.need is not None

    @property
    def needs_the_patient(self) -> bool:
        """Whether it can be booked, and the patient contacted. A check of the record cannot."""
        desk_work = (
            Need.CONFIRM_OUTCOME,
            Need.CHECK_OF_DEATH,
            Need.REVIEW_OF_CHANGE,
            Need.CATEGORY,
        )
        return self.due is not None and self.need not in desk_work

    @property
    def comes_for(self) -> Examination | None:
        """What a letter would ask the patient to come for. `None` if there is nothing."""
        if not self.needs_the_patient or self.kind is StepKind.UNREAD:
            return None
        return self.examination or _EXAMINATIONS.get(self.need, Examination.OTHER)

    @property
    def contacts(self) -> int:
        """The number of attempts to contact the patient about this step."""
        return len(self.attempts)

    @property
    def text(self) -> str:
        """What to do and when, such as "Repeat AFP, due 2026-03-14 · booked for 2026-03-10"."""
        due = f", due {self.due}" if self.due else ""
        return f"{self.action}{due}" + (f" · {self.booking_text}" if self.booked else "")

    @property
    def booking_text(self) -> str:
        """Such as "booked for 2026-03-10, 09:30, Radiology", of a step that is booked."""
        return ", ".join(filter(None, [f"booked for {self.booked}", self.slot.text]))

    def missed(self, day: date) -> bool:
        """Whether the step's booked date is before `day`, with the step still open."""
        return self.due is not None and self.booked is not None and self.booked < day

    def status(self, day: date) -> Status:
        """Its state on the worklist on that day, such as overdue or booked."""
        if self.kind in _WHATEVER_THE_DAY:
            return _WHATEVER_THE_DAY[self.kind]
        if self.due is None:
            return Status.NOT_IN_RECALL
        if self.booked:
            return Status.MISSED if self.missed(day) else Status.BOOKED
        if self.due <= day:
            return Status.OVERDUE
        return Status.DUE_SOON if (self.due - day).days <= DUE_SOON_DAYS else Status.UP_TO_DATE

    def reason(self, day: date) -> str:
        """Why the step is needed, as a sentence that notes a missed booking or a late task."""
        sentence = f"{self.because[:1].upper()}{self.because[1:]}."
        if self.missed(day):
            return f"{sentence} The booking for {self.booked} passed with no result."
        if self.kind is StepKind.TASK and (self.due or day) < day:
            return f"{sentence} It is overdue."
        return sentence


def months_after(day: date, months: int) -> date:
    """The date that many calendar months later, or that month's last day if it is too short."""
    later: date = day + relativedelta(months=months)
    return later
