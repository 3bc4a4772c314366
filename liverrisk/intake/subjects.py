"""The two things that every fact has: whose it is, and its date."""

from datetime import date
from typing import Any

import numpy as np
import pandas as pd

from liverrisk.intake.directory import check_same_person
from liverrisk.intake.questions import CellError
from liverrisk.intake.rows import Rows
from liverrisk.intake.terms import read_sex
from liverrisk.intake.text import Cell, as_text, quoted

MAX_ID_CHARACTERS = 64


def read_id(cell: Cell) -> str:
    text = as_text(cell)
    if not text:
        raise CellError("There is no patient id.")
    if len(text) > MAX_ID_CHARACTERS or "e+" in text.lower():
        raise CellError(f"{quoted(cell)} is not an id. Format the column as text, and save again.")
    return text


def id_cells(rows: Rows) -> Any:
    if "patient_id" in rows:
        return rows.column("patient_id")
    return np.full(len(rows.cells), rows.context.directory.chosen, object)


def read_known_patients(rows: Rows) -> Any:
    """The registry's ids. A date of birth or a sex in the table must agree with the registry."""
    context = rows.context

    def identify(cell: Cell, born: date | None, sex: Cell) -> str:
        person = context.directory.find(read_id(cell))
        check_same_person(person, born, _sex_if_clear(sex))
        return person.patient_id

    born = rows.read("birth_date", context.dates.read_birth)
    return rows.combine(identify, id_cells(rows), born, rows.column("sex"))


def read_dates(rows: Rows, patient_ids: Any, role: str = "date") -> Any:
    """As datetime64. `--date` stands in for a missing column, never for an empty cell."""
    context = rows.context
    if role in rows:
        missing = "There is no date."
        days = rows.read(role, lambda cell: context.dates.read(cell).toordinal(), missing=missing)
    elif context.default_date:
        days = np.full(len(rows.cells), context.default_date.toordinal(), object)
    else:
        rows.refuse(True, "There is no date column. Add one, or give the date (--date).")
        days = np.zeros(len(rows.cells), object)

    def birth(patient_id: str) -> int:
        born = context.directory.find(patient_id).birth_date
        return born.toordinal() if born else 0

    ordinals, births = (
        np.where(pd.isna(each), 0, each).astype(np.int64)
        for each in (days, rows.combine(birth, patient_ids))
    )
    rows.refuse(ordinals < births, "The date is before the patient was born.")
    epoch = date(1970, 1, 1).toordinal()
    return (np.where(rows.alive, ordinals, epoch) - epoch).astype("datetime64[D]")


def _sex_if_clear(cell: Cell) -> str | None:
    try:
        return read_sex(cell)
    except CellError:
        return None
