"""Appointments as the hospital's own systems list them. One that a person types is an `Action`."""

import datetime
from collections.abc import Iterable
from dataclasses import dataclass
from enum import StrEnum

import pandas as pd


class AppointmentKind(StrEnum):
    """What an appointment is for."""

    LIVER_SCAN = "liver scan"
    """An examination that looks for lesions in the liver, which a FibroScan does not."""
    CLINIC_VISIT = "clinic visit"
    OTHER = "appointment"
    """Anything else, or not known."""


class AppointmentStatus(StrEnum):
    """What has become of an appointment."""

    BOOKED = "booked"
    ATTENDED = "attended"
    MISSED = "missed"
    CANCELLED = "cancelled"
    """Or moved to another time, which is then an appointment of its own."""


@dataclass(frozen=True, slots=True)
class Slot:
    """When in the day an appointment is, and where, as far as is known."""

    time: datetime.time | None = None
    place: str | None = None

    @property
    def text(self) -> str:
        """Such as "09:30, Radiology". Empty if neither is known."""
        clock = "" if self.time is None else f"{self.time:%H:%M}"
        return ", ".join(filter(None, [clock, self.place]))


@dataclass(frozen=True, slots=True)
class Appointment:
    """What one import said of an appointment. A later change of status is another of these."""

    fact_id: int
    date: datetime.date
    """When it became known: the day of the import or, if that is earlier, its own day."""
    due: datetime.date
    time: datetime.time | None
    kind: AppointmentKind
    status: AppointmentStatus
    description: str | None
    order_ref: str | None
    place: str | None
    imports: tuple[int, ...]
    """The batches that listed it, starting with the one that brought it."""

    @property
    def text(self) -> str:
        """Such as "Liver scan on 2026-03-02 (US ABDOMEN)"."""
        summary = f"{self.kind.capitalize()} on {self.due}"
        adds_nothing = (self.description or self.kind).lower() == self.kind
        return summary if adds_nothing else f"{summary} ({self.description})"


def appointment_of_row(
    fact_id: int,
    day: datetime.date,
    due: pd.Timestamp,
    time: datetime.time | None,
    kind: str,
    status: str,
    description: str | None,
    order_ref: str | None,
    place: str | None,
    imports: Iterable[int],
) -> Appointment:
    """Build an `Appointment` from a stored row."""
    return Appointment(
        fact_id=fact_id,
        date=day,
        due=due.date(),
        time=time,
        kind=AppointmentKind(kind),
        status=AppointmentStatus(status),
        description=description,
        order_ref=order_ref,
        place=place,
        imports=tuple(map(int, imports)),
    )
