"""Lists of patients, and their details and risk factors."""

from collections.abc import Callable
from datetime import date
from typing import Any

import pandas as pd

from liverrisk.intake import terms
from liverrisk.intake.directory import Identity, check_same_person
from liverrisk.intake.questions import CellError
from liverrisk.intake.rows import Context, Rows
from liverrisk.intake.subjects import id_cells, read_id
from liverrisk.intake.text import Cell, as_text, quoted
from liverrisk.records.patient import DETAIL_RANGES, DETAILS, Origin, Severity, Sex, id_key

PATIENT_ROLES = {*DETAILS, "given_name", "family_name", "male", "female"}
_TERMS: dict[type, Callable[[Cell], str | None]] = {
    str: as_text,
    bool: terms.read_yes_no,
    frozenset: terms.read_aetiology,
    Sex: terms.read_sex,
    Origin: terms.read_origin,
    Severity: terms.read_severity,
}


def read_details(rows: Rows, fields: list[str]) -> dict[str, Any]:
    """For each of these fields that the table has, its values as the registry keeps them."""
    return {
        field: rows.read(field, _reader(field, rows.context)) for field in fields if field in rows
    }


def read_patient_details(rows: Rows) -> dict[str, Any]:
    details = read_details(rows, list(DETAILS))
    if "name" not in rows and ("given_name" in rows or "family_name" in rows):
        names = rows.column("given_name"), rows.column("family_name")
        details["name"] = rows.combine(
            lambda *parts: as_text(" ".join(map(as_text, parts))) or None, *names
        )
    for sex, other in ((Sex.MALE, Sex.FEMALE), (Sex.FEMALE, Sex.MALE)):
        if sex in rows and "sex" not in details:
            choices = {"yes": str(sex), "no": str(other), None: None}
            details["sex"] = rows.combine(choices.get, rows.read(sex, terms.read_yes_no))
    return details


def read_listed_ids(rows: Rows) -> Any:
    directory = rows.context.directory
    spellings: dict[str, str] = {}

    def spelling(cell: Cell) -> str:
        patient_id = directory.spelling(read_id(cell))
        return spellings.setdefault(id_key(patient_id), patient_id)

    return rows.combine(spelling, id_cells(rows))


def keep_patients(rows: Rows, patient_ids: Any, details: dict[str, Any]) -> None:
    """Accept the rows that are left, and add their patients to the directory."""
    directory = rows.context.directory
    listed: dict[str, Identity] = {}

    def identify(patient_id: str, name: str | None, born: str | None, sex: str | None) -> None:
        person = Identity(
            patient_id, name or None, date.fromisoformat(born) if born else None, sex or None
        )
        for earlier in (directory.people.get(id_key(patient_id)), listed.get(patient_id)):
            if earlier:
                check_same_person(earlier, person.birth_date, person.sex)
        listed[patient_id] = person

    given = pd.DataFrame(details, index=rows.cells.index)
    rows.refuse(given.isna().all(axis=1).to_numpy(), "The row has an id and nothing else.")
    nothing = rows.column("")
    rows.combine(
        identify, patient_ids, *(details.get(f, nothing) for f in ("name", "birth_date", "sex"))
    )
    directory.add(list(listed.values()))
    rows.reading.patients = rows.accepted(patient_id=patient_ids)["patient_id"]
    keep_details(rows, details, patient_id=patient_ids)


def keep_details(rows: Rows, details: dict[str, Any], **shared: Any) -> None:
    wide = rows.accepted(**shared, **details)
    long = wide.melt(list(shared), list(details), "field", "value", ignore_index=False)
    rows.keep("details", long[long["value"].notna()])


def _reader(field: str, context: Context) -> Callable[[Cell], str | None]:
    kind = DETAILS[field].kind
    if kind is date:
        read_date = context.dates.read_birth if field == "birth_date" else context.dates.read
        return lambda cell: read_date(cell).isoformat()
    if field not in DETAIL_RANGES:
        return _TERMS[kind]

    def read_number(cell: Cell) -> str:
        value = context.plain_number(cell, "", *DETAIL_RANGES[field])
        if kind(value) != value:
            raise CellError(f"{quoted(cell)} is not a whole number.")
        return str(kind(value))

    return read_number
