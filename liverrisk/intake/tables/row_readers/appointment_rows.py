"""Read appointments: from a table of them, a patient list, or the booked rows of a scan list."""

from dataclasses import replace
from datetime import date, timedelta
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from liverrisk.intake.cells.appointments import (
    NOT_BOOKED,
    is_booked_status,
    kind_of_appointment,
    read_appointment_status,
)
from liverrisk.intake.cells.terms import is_blank
from liverrisk.intake.cells.text import Cell, as_text, key
from liverrisk.intake.left_out import LeftOutRule
from liverrisk.intake.questions import CellError
from liverrisk.intake.tables.row_readers.lab_rows import read_clock
from liverrisk.intake.tables.rows import Rows
from liverrisk.intake.tables.subjects import read_known_patients
from liverrisk.records.facts.appointments import AppointmentKind, AppointmentStatus
from liverrisk.records.imports.accounts import Fault

NEXT_APPOINTMENT_ROLES = {"next_appointment", "booked_scan"}
"""A patient list's columns of dates. The header of a "booked_scan" says what it is for."""
_FURTHEST = timedelta(days=5 * 365)
_LONGEST_DESCRIPTION = 120
_NO = {"no", "n", "false", "0", "none"}
_NOTHING_BOOKED = {*_NO, "tbc", "tba", "tbd", "notbooked", "notscheduled", "nonescheduled"}


def read_appointments(rows: Rows) -> None:
    """Read a table that has one appointment, or one order, in each row."""
    role = next(each for each in ("appointment_date", "next_appointment", "date") if each in rows)
    _read_rows(rows, read_known_patients(rows), role)


def take_booked_scans(rows: Rows, patient_ids: Any) -> None:
    """Read the rows of a list of scans that are only booked, and leave only the others alive."""
    if (
        "status" not in rows
        or "date" not in rows
        or not ("procedure" in rows or "modality" in rows)
    ):
        return
    chosen = rows.combine(is_booked_status, rows.column("status")).astype(bool)
    for role in ("narrative", "impression", "category"):
        chosen &= rows.combine(is_blank, rows.column(role)).astype(bool)
    if chosen.any():
        rows.alive &= ~chosen
        _read_rows(rows.branch(rows.cells[chosen]), patient_ids[chosen], "date")


def read_next_appointments(rows: Rows, patient_ids: Any) -> None:
    """Read a patient list's next appointments. A date that cannot be read spares its patient."""
    for role in sorted(NEXT_APPOINTMENT_ROLES.intersection(rows.cells)):
        with rows.for_optional_detail() as spared:
            due = spared.read(role, partial(_due, rows))
            spared.alive &= pd.notna(due)
            descriptions = spared.combine(_description, spared.column("appointment_type"))
            kinds = spared.combine(_kind, descriptions)
            if role == "booked_scan":
                descriptions, kinds = None, str(AppointmentKind.LIVER_SCAN)
            _keep(
                spared,
                patient_id=patient_ids,
                due=due,
                kind=kinds,
                status=str(AppointmentStatus.BOOKED),
                description=descriptions,
            )


def _read_rows(rows: Rows, patient_ids: Any, date_role: str) -> None:
    read_status = partial(read_appointment_status, rows.context.answers)
    status = rows.read(
        "appointment_status" if "appointment_status" in rows else "status", read_status
    )
    status[pd.isna(status)] = str(AppointmentStatus.BOOKED)
    is_called_off = rows.read("cancellation", lambda cell: key(cell) not in _NO).astype(bool)
    status[is_called_off] = str(AppointmentStatus.CANCELLED)
    due = rows.read(date_role, partial(_due, rows))
    rows.leave_out((status == NOT_BOOKED) | pd.isna(due), LeftOutRule.PENDING, "Not booked yet")
    named = map(rows.column, ("procedure", "modality", "appointment_type"))
    descriptions = rows.combine(_description, *named)
    _keep(
        rows,
        patient_id=patient_ids,
        due=due,
        time=rows.combine(read_clock, rows.column(date_role), rows.column("time")),
        kind=rows.combine(_kind, descriptions),
        status=status,
        description=descriptions,
        order_ref=rows.read("order_ref", as_text),
        place=rows.combine(_description, rows.column("appointment_place")),
    )


def _keep(rows: Rows, **values: Any) -> None:
    appointments = rows.accepted(**values)
    due = np.array(appointments["due"].tolist(), "datetime64[D]")
    known = np.minimum(due, np.datetime64(rows.context.dates.today))
    rows.keep("appointments", appointments.assign(due=due, date=known))


def _due(rows: Rows, cell: Cell) -> date | None:
    """An appointment's day which, unlike any other date, may be in the future."""
    if key(cell) in _NOTHING_BOOKED:
        return None
    dates = rows.context.dates
    try:
        return replace(dates, today=dates.today + _FURTHEST).read(cell)
    except CellError as error:
        if error.fault is Fault.IMPOSSIBLE_DATE:
            error.args = ("The appointment is over five years ahead, or impossibly long ago.",)
        raise


def _description(*cells: Cell) -> str | None:
    said = dict.fromkeys(as_text(cell) for cell in cells if not is_blank(cell))
    return ", ".join(said)[:_LONGEST_DESCRIPTION] or None


def _kind(description: str | None) -> str:
    return str(kind_of_appointment(description or ""))
