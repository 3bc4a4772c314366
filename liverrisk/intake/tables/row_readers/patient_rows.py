"""Read the rows of a list of patients, with their details and risk factors."""

import re
from collections.abc import Callable
from dataclasses import replace
from datetime import date
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from liverrisk.intake.cells import terms
from liverrisk.intake.cells.causes import read_causes
from liverrisk.intake.cells.dates import looks_like_date
from liverrisk.intake.cells.text import Cell, as_text, quoted
from liverrisk.intake.identity.directory import (
    Directory,
    DisputedError,
    Identity,
    Match,
    check_same_person,
    complete_identity,
    conflicts,
)
from liverrisk.intake.identity.names import is_placeholder
from liverrisk.intake.questions import CellError
from liverrisk.intake.tables.extra_columns import read_extra_columns
from liverrisk.intake.tables.rows import Context, Rows
from liverrisk.intake.tables.subjects import (
    claim_in,
    matched_ids,
    read_id,
    read_identifiers,
    read_names,
)
from liverrisk.records.facts.patient import DETAIL_RANGES, DETAILS, Origin, Severity, Sex, id_key
from liverrisk.records.imports.accounts import Fault
from liverrisk.records.imports.identity import Claim, Identifier

PATIENT_ROLES = {*DETAILS, "given_name", "family_name", "male", "female", "vital_status"}
IDENTIFYING_ROLES = {"name", "given_name", "family_name", "birth_date", "sex"}
"""The details that may stand beside any record, only to say whose it is."""
_WORDS_NOT_AN_ID = re.compile(r"^\D{3,}$|[^\W\d_]{4}[\s:]|\s[^\W\d_]{4}")
_NATIONAL_ID = re.compile(r"\d{9,}")
_TERMS: dict[type, Callable[[Cell], str | None]] = {
    str: as_text,
    bool: terms.read_yes_no,
    Sex: terms.read_sex,
    Origin: terms.read_origin,
    Severity: terms.read_severity,
}


def read_details(rows: Rows, fields: list[str]) -> dict[str, Any]:
    """For each of these fields that the table has, its values as the registry keeps them.

    A cell that cannot be read is refused by itself, and its row goes on without that detail.
    """
    return {
        field: rows.read_optional(field, _reader(field, rows.context))
        for field in fields
        if field in rows
    }


def read_patient_details(rows: Rows, patient_ids: Any) -> dict[str, Any]:
    """Every detail of a patient that the table has, by field, as an array with a value per row.

    A name may be in two columns, and sex in a yes-or-no column headed "male" or "female".
    """
    _refuse_unchecked_births(rows, patient_ids)
    details = read_details(rows, list(DETAILS))
    if "name" not in rows and ("given_name" in rows or "family_name" in rows):
        details["name"] = read_names(rows)
    for sex, other in ((Sex.MALE, Sex.FEMALE), (Sex.FEMALE, Sex.MALE)):
        if sex in rows and "sex" not in details:
            choices = {"yes": str(sex), "no": str(other), None: None}
            details["sex"] = rows.combine(choices.get, rows.read_optional(sex, terms.read_yes_no))
    return details | read_extra_columns(rows)


def _refuse_unchecked_births(rows: Rows, patient_ids: Any) -> None:
    """Refuse a row whose date of birth is needed to say who it is about, and cannot be read yet."""
    people = rows.context.directory.people

    def check(patient_id: str, cell: Cell) -> None:
        try:
            if not terms.is_blank(cell):
                rows.context.dates.read_birth(cell)
        except CellError as error:
            known = people.get(id_key(patient_id))
            if error.question or (known and known.birth_date):
                error.args = (f"{header}: {error}",)
                raise

    if "birth_date" in rows:
        header = rows.header("birth_date")
        rows.combine(check, patient_ids, rows.column("birth_date"), header=header)


def read_undated_deaths(rows: Rows) -> dict[str, Any]:
    """The `deceased` detail: "yes" for a patient who is listed as dead, with no date to use.

    They must leave recall, but no date of death is made up for them.
    """
    if "vital_status" not in rows and "death" not in rows:
        return {}

    def undated(status: Cell, flag: Cell, day: Cell) -> str | None:
        has_died = terms.says_dead(status) or terms.says_dead(flag) or terms.says_yes(flag)
        return "yes" if has_died and not looks_like_date(day) else None

    cells = (rows.column(role) for role in ("vital_status", "death", "death_date"))
    return {"deceased": rows.combine(undated, *cells)}


def read_listed_ids(rows: Rows) -> Any:
    """The id under which to file each row's patient, who may be new."""
    directory = rows.context.directory
    first_spellings: dict[str, Match] = {}
    is_national_id = (
        "patient_id" not in rows and "national_id" in rows and _uses_national_ids(directory)
    )

    def match(cell: Cell) -> Match:
        claim = claim_in(cell)
        if is_national_id and claim.identifiers:
            claim = Claim((Identifier(re.sub(r"[ -]", "", claim.identifiers[0].value)),))
        found = directory.listed(claim)
        read_id(found.person.patient_id)
        return first_spellings.setdefault(found.came_under, found)

    return matched_ids(rows, match, read_identifiers(rows))


def _uses_national_ids(directory: Directory) -> bool:
    """Whether a list with only national numbers may add patients under them.

    Where patients have hospital numbers, it could add the same person a second time.
    """
    return all(_NATIONAL_ID.fullmatch(each.patient_id) for each in directory.people.values())


def keep_patients(rows: Rows, patient_ids: Any, details: dict[str, Any]) -> None:
    """Accept the rows that agree with the registry and each other, and add their patients."""
    directory = rows.context.directory
    given = pd.DataFrame(details, index=rows.cells.index)
    rows.refuse(
        given.isna().all(axis=1).to_numpy(), "The row has an id and nothing else.", Fault.NO_RESULT
    )
    nothing = np.full(len(rows.cells), None, object)
    names, births, sexes, enrolments = (
        details.get(field, nothing) for field in ("name", "birth_date", "sex", "enrolled")
    )
    _refuse_footers(rows, patient_ids, pd.isna(births) & pd.isna(sexes))
    rows.combine(partial(check_dates, directory), patient_ids, births, enrolments)
    people = _people_listed(rows, patient_ids, names, births, sexes)
    new_keys = set(map(id_key, people)) - directory.people.keys()
    directory.add(people.values())
    if "name" in details:  # Another spelling of a name does not replace it.
        details["name"] = rows.combine(
            lambda patient_id, name: people[patient_id].name if name else None, patient_ids, names
        )
    rows.combine(
        lambda patient_id, cell: directory.note_aliases(id_key(patient_id), claim_in(cell)),
        patient_ids,
        read_identifiers(rows),
    )
    directory.hold_new_aliases(new_keys)
    rows.reading.patients = rows.accepted(patient_id=patient_ids)["patient_id"]
    keep_details(rows, details, patient_id=patient_ids)


def _people_listed(rows: Rows, patient_ids: Any, *claimed: Any) -> dict[str, Identity]:
    """The patients that the rows describe, by id. `claimed` is their names, births and sexes.

    A row that differs from the registry is refused, and so are all that share an id and differ from
    each other, since nothing says which is right.
    """
    known = rows.context.directory.people
    people: dict[str, Identity] = {}
    disputes: dict[str, str] = {}

    def add(patient_id: str, name: str | None, born: str | None, sex: str | None) -> None:
        claim = Claim((), name, date.fromisoformat(born) if born else None, sex)
        stored = known.get(id_key(patient_id), Identity(patient_id))
        check_same_person(stored, claim)
        person = people.get(patient_id, stored)
        for what, one, other in conflicts(person, claim):
            disputes[patient_id] = (
                f"Rows with the ID {quoted(patient_id)} differ in {what}: {other} and {one}. "
                "Correct the one that is wrong."
            )
        if is_placeholder(stored.name) and len(name or "") > len(person.name or ""):
            person = replace(person, name=name)
        people[patient_id] = complete_identity(person, claim)

    def check_undisputed(patient_id: str) -> None:
        if patient_id in disputes:
            raise DisputedError(disputes[patient_id])

    rows.combine(add, patient_ids, *claimed)
    rows.combine(check_undisputed, patient_ids)
    return {key: person for key, person in people.items() if key not in disputes}


def check_dates(
    directory: Directory, patient_id: str, born: str | None, enrolled: str | None
) -> None:
    """Refuse a date of birth that is after the patient's enrolment or first record."""
    stored = directory.people.get(id_key(patient_id), Identity(patient_id))
    birth = date.fromisoformat(born) if born else stored.birth_date
    if birth and stored.first_record and stored.first_record < birth:
        raise CellError(
            f"The date of birth ({birth}) is after the first record of patient "
            f"{quoted(patient_id)} ({stored.first_record}).",
            fault=Fault.IMPOSSIBLE_DATE,
        )
    if birth and enrolled and date.fromisoformat(enrolled) < birth:
        raise CellError(
            f"The patient is enrolled ({enrolled}) before they were born ({birth}).",
            fault=Fault.IMPOSSIBLE_DATE,
        )


def _refuse_footers(rows: Rows, patient_ids: Any, undescribed: Any) -> None:
    """Refuse a new patient whose id is words, unlike most, and who has no birth date or sex.

    A report may end "Printed by" or "Page 1 of 3" in the id column. That is no new patient.
    """
    known = rows.context.directory.people
    keys = {id_key(each) for each in pd.unique(patient_ids[rows.alive])}
    wordy = set(filter(_WORDS_NOT_AN_ID.search, {*keys, *known}))
    if 2 * len(wordy) > len({*keys, *known}):
        return

    def check(patient_id: str, is_undescribed: bool) -> None:
        if is_undescribed and id_key(patient_id) in wordy and id_key(patient_id) not in known:
            raise CellError(
                f"{quoted(patient_id)} does not look like the other patients' IDs, so the row may "
                "be a heading or a footer. If it is a patient, add their date of birth or sex.",
                fault=Fault.NO_PATIENT_ID,
            )

    if wordy:
        rows.combine(check, patient_ids, undescribed)


def keep_details(rows: Rows, details: dict[str, Any], **shared: Any) -> None:
    """Keep a fact for each filled detail of each accepted row.

    `shared` gives the columns that a row's details have in common, such as `patient_id`.
    """
    wide = rows.accepted(**shared, **details)
    long = wide.melt(list(shared), list(details), "field", "value", ignore_index=False)
    rows.keep("details", long[long["value"].notna()])


def _reader(field: str, context: Context) -> Callable[[Cell], str | None]:
    """The function that turns a cell into the text that the registry keeps for this detail."""
    kind = DETAILS[field].kind
    if kind is date:
        read_date = context.dates.read_birth if field == "birth_date" else context.dates.read
        return lambda cell: read_date(cell).isoformat()
    if kind is frozenset:
        return partial(read_causes, context.answers)
    if field not in DETAIL_RANGES:
        return _TERMS[kind]

    def read_number(cell: Cell) -> str:
        value = context.plain_number(cell, "", *DETAIL_RANGES[field])
        if kind(value) != value:
            raise CellError(f"{quoted(cell)} is not a whole number.")
        return str(kind(value))

    return read_number
