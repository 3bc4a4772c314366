"""Something that needs doing for a patient, and how urgent it is."""

from dataclasses import dataclass
from datetime import date
from enum import Enum, StrEnum, auto

from dateutil.relativedelta import relativedelta

DUE_SOON_DAYS = 30


class Kind(Enum):
    POSITIVE = auto()
    """Follow-up of an abnormal result. Only that follow-up, or a named person, ends it."""
    TASK = auto()
    RECALL = auto()
    UNREAD = auto()
    NOTHING = auto()


class Status(StrEnum):
    """Most urgent first."""

    POSITIVE = "Positive result"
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
        return _ORDER[self]

    @property
    def needs_action(self) -> bool:
        return self.urgency <= Status.AWAITING_REPORT.urgency


_ORDER = {status: position for position, status in enumerate(Status)}


@dataclass(frozen=True)
class Step:
    kind: Kind
    action: str
    due: date | None
    """For "in 3 to 6 months" and "within 3 months" alike, 3 months; with no interval, at once."""
    rule: str
    because: str
    """The values that the rule was given."""
    subjects: tuple[str, ...] = ()
    """Names for the results behind it, which bookings and closures refer to."""
    result_day: date | None = None
    """Of the latest abnormal result behind it."""
    follows_finding: bool = False
    """An early repeat for something seen, which is owed whether or not the patient is eligible."""
    booked: date | None = None
    contacts: int = 0
    overridden: bool = False
    loose_end: bool = False
    """Left over from before the clinic's go-live date."""
    owner: str | None = None
    """Of this step alone, where it has its own."""

    @property
    def subject(self) -> str | None:
        """The latest result's."""
        return self.subjects[-1] if self.subjects else None

    def missed(self, day: date) -> bool:
        return self.booked is not None and self.booked < day

    def status(self, day: date) -> Status:
        if self.kind is Kind.POSITIVE:
            return Status.POSITIVE
        if self.kind is Kind.TASK:
            return Status.TASK
        if self.kind is Kind.UNREAD:
            return Status.AWAITING_REPORT
        if self.due is None:
            return Status.NOT_IN_RECALL
        if self.booked:
            return Status.MISSED if self.missed(day) else Status.BOOKED
        if self.due <= day:
            return Status.OVERDUE
        return Status.DUE_SOON if (self.due - day).days <= DUE_SOON_DAYS else Status.UP_TO_DATE

    def reason(self, day: date) -> str:
        missed = (
            f" The booking for {self.booked} passed with no result." if self.missed(day) else ""
        )
        late = " It is overdue." * (self.kind is Kind.TASK and (self.due or day) < day)
        return f"{self.because[0].upper()}{self.because[1:]}.{missed or late}"


def months_after(day: date, months: int) -> date:
    later: date = day + relativedelta(months=months)
    return later
