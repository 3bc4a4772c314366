"""Which part of the worklist a person wants to see, and what was done to many rows at once."""

import datetime
from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

from liverrisk.records.facts.actions import BulkAct

RISK_COLUMNS = ["risk", "risk_years", "risk_text", "risk_standing"]
"""A patient's risk of HCC in a list: the fraction, its horizon, its text and its standing."""
MOST_SELECTED = 500
"""The most rows that one bulk act takes."""


class Column(StrEnum):
    """A column of the worklist, by its heading. The list can be sorted by any."""

    PATIENT = "Patient"
    STEP = "Next step"
    RISK = "HCC risk"
    OVERDUE = "Overdue"
    LAST_SCAN = "Last scan"
    LAST_CONTACT = "Last contact"
    BOOKING = "Booking"
    OWNER = "Owner"


@dataclass(frozen=True)
class Order:
    """How the worklist is sorted. Unless it is reversed, the most pressing come first."""

    column: Column = Column.STEP
    is_reversed: bool = False


@dataclass(frozen=True)
class Filter:
    """Which worklist rows to show: those with any of `marks` that pass the other filters too.

    `search` is matched against part of the patient's ID or name, in any letter case.
    """

    marks: tuple[str, ...]
    """A row's marks are its status, and others that apply too, such as "Escalated"."""
    search: str = ""
    owner: str | None = None
    loose_ends: bool | None = False
    """True for the loose ends alone, False for the main list, and `None` for both together."""
    order: Order = Order()


class RowKey(NamedTuple):
    """Which row of the worklist is meant."""

    patient_key: int
    step_key: str | None
    """`None` for a patient who has no step that can be acted on."""


class PastAct(NamedTuple):
    """A bulk act that stands."""

    batch_id: int
    act: BulkAct
    date: datetime.date
    actor: str
    patients: int
