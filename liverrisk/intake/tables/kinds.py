"""The kinds of table: how each is recognised, how many records its rows hold, and who reads it.

To add a kind, give its columns their roles in `headers/spellings.py`, write a function that reads
its `Rows`, and put a `TableKind` in `KINDS`.
"""

from collections.abc import Callable, Set
from dataclasses import dataclass

from liverrisk.intake.cells.text import words
from liverrisk.intake.labs.specimens import specimen_cell
from liverrisk.intake.tables.columns import ANALYTE_ROLES, REMAP_ADVICE
from liverrisk.intake.tables.row_readers import diagnosis_rows, finding_rows, patient_rows
from liverrisk.intake.tables.row_readers.appointment_rows import (
    NEXT_APPOINTMENT_ROLES,
    read_appointments,
    read_next_appointments,
)
from liverrisk.intake.tables.row_readers.cohort_rows import DURATION_ROLES, EVENT_FLAGS, read_cohort
from liverrisk.intake.tables.row_readers.finding_rows import BIOPSY_ROLES
from liverrisk.intake.tables.row_readers.lab_rows import RANGE_ROLES, read_labs, read_wide_labs
from liverrisk.intake.tables.row_readers.patient_rows import IDENTIFYING_ROLES, PATIENT_ROLES
from liverrisk.intake.tables.row_readers.report_rows import TEXT_ROLES
from liverrisk.intake.tables.row_readers.update_rows import read_updates
from liverrisk.intake.tables.row_readers.visit_rows import (
    DATED_DETAILS,
    DATED_EVENT_ROLES,
    FINDING_ROLES,
    RECORD_ROLES,
    read_visits,
    visit_records,
)
from liverrisk.intake.tables.rows import Rows
from liverrisk.records.errors import RefusedError
from liverrisk.records.facts.extra_columns import extra_role


@dataclass(frozen=True)
class TableKind:
    """One kind of table. Its functions of `roles` are given those of the table's columns."""

    fits: Callable[[Set[str]], bool]
    read: Callable[[Rows], None]
    """Ends each row as a fact, a refusal or left out. `RefusedError` refuses the whole table."""
    records: Callable[[Set[str]], list[Set[str]]] = lambda _: []
    """The groups of roles that each make a record if filled. A row holds at least one."""
    own_roles: Set[str] = frozenset()
    """Roles that mean nothing in the kinds that do not list them, and there go unrecognised."""
    adds_patients: bool = False
    """Such tables are read first, so that the others find their patients."""
    checks_unread_columns: bool = True
    """Whether to ask about an unrecognised column that could be a date, a result or a status."""
    can_be_stacked: Callable[[Set[str]], bool] = lambda _: False
    """Whether a row reads the same with other tables' rows beside it: see `stacking`."""


_TEST_ROLES = {"test", "loinc"}
_CONTACT_ROLES = {"phone", "address"}
_DIAGNOSIS_ROLES = {
    *diagnosis_rows.DIAGNOSIS_ROLES,
    *("code_system", "certainty", "relative", "active_row", "onset", "ended", "supplied"),
}


def _extra_roles(roles: Set[str]) -> set[str]:
    """The roles of the columns that a person has kept as fields of the cohort."""
    return {role for role in roles if extra_role(role)}


def _is_cohort(roles: Set[str]) -> bool:
    is_timed = roles & DURATION_ROLES and roles & {"event", "age", *EVENT_FLAGS}
    # A clinic's list may have these columns too, but says how to reach people, or who they are.
    is_clinics = roles & _CONTACT_ROLES or (
        "birth_date" in roles and roles & {"name", "family_name"}
    )
    is_dated = {"age", "enrolled"} <= roles and roles & set(finding_rows.EVENT_DATES)
    return bool(is_timed or (is_dated and not is_clinics)) and not roles & _TEST_ROLES


def _cohort_records(roles: Set[str]) -> list[Set[str]]:
    results = ({role} for role in roles & ANALYTE_ROLES)
    return [
        {*PATIENT_ROLES, "age", *_extra_roles(roles)},
        DURATION_ROLES | DATED_EVENT_ROLES,
        *results,
    ]


COHORT = TableKind(
    fits=_is_cohort,
    read=read_cohort,
    records=_cohort_records,
    own_roles=_CONTACT_ROLES,
    adds_patients=True,
)
"""A research cohort: a row for each patient, with follow-up and outcome."""


def _is_appointment_table(roles: Set[str]) -> bool:
    if roles & {"value", *ANALYTE_ROLES, *TEXT_ROLES, "category", "endoscopy_date"}:
        return False
    if "next_appointment" in roles:
        others = {
            *PATIENT_ROLES - {"language"},
            *diagnosis_rows.DIAGNOSIS_ROLES,
            *DATED_EVENT_ROLES,
        }
        return not roles & {*others, "date", "booked_scan"}
    if "appointment_date" in roles:
        return True
    is_described = roles & {"appointment_type", "appointment_status"}
    has_findings = roles & {*BIOPSY_ROLES, "event", *DATED_DETAILS}
    return bool("date" in roles and is_described and not has_findings)


APPOINTMENTS = TableKind(
    fits=_is_appointment_table,
    read=read_appointments,
    own_roles={
        "appointment_date",
        "appointment_type",
        "appointment_status",
        "appointment_place",
        "cancellation",
        "next_appointment",
    },
    can_be_stacked=lambda _: True,
    checks_unread_columns=False,
)
"""A row for each appointment or order."""


def _is_diagnosis_table(roles: Set[str]) -> bool:
    return diagnosis_rows.is_diagnosis_table(set(roles)) and not roles & FINDING_ROLES


DIAGNOSES = TableKind(
    fits=_is_diagnosis_table,
    read=diagnosis_rows.read_diagnosis_table,
    own_roles=_DIAGNOSIS_ROLES,
    can_be_stacked=lambda _: True,
    checks_unread_columns=False,
)
"""A row for each problem or medicine."""


def _is_patient_list(roles: Set[str]) -> bool:
    # A name beside results says whose they are. It is no reason to add a patient.
    details = (roles - {"language"}) & (
        PATIENT_ROLES - IDENTIFYING_ROLES if roles & ANALYTE_ROLES else PATIENT_ROLES
    )
    return bool(details or _extra_roles(roles)) and not roles & {
        "date",
        "value",
        *_TEST_ROLES,
        *FINDING_ROLES,
    }


def _patient_list_records(roles: Set[str]) -> list[Set[str]]:
    own_records = ANALYTE_ROLES | DATED_EVENT_ROLES | NEXT_APPOINTMENT_ROLES
    singles = ({role} for role in roles & own_records)
    return [PATIENT_ROLES | _extra_roles(roles), diagnosis_rows.DIAGNOSIS_ROLES, *singles]


def _read_patient_list(rows: Rows) -> None:
    patient_ids = patient_rows.read_listed_ids(rows)
    details = patient_rows.read_patient_details(rows, patient_ids)
    patient_rows.keep_patients(rows, patient_ids, details | patient_rows.read_undated_deaths(rows))
    diagnosis_rows.read_listed_diagnoses(rows, patient_ids)
    finding_rows.read_date_columns(rows, patient_ids, DATED_EVENT_ROLES & set(rows.columns))
    read_next_appointments(rows, patient_ids)
    is_baseline = "enrolled" in rows and "baseline" in words(rows.header("enrolled"))
    read_wide_labs(rows, **({"date": rows.column("enrolled")} if is_baseline else {}))


PATIENT_LIST = TableKind(
    fits=_is_patient_list,
    read=_read_patient_list,
    records=_patient_list_records,
    own_roles={
        "vital_status",
        "language",
        "appointment_type",
        *NEXT_APPOINTMENT_ROLES,
        *_CONTACT_ROLES,
        *_DIAGNOSIS_ROLES,
    },
    adds_patients=True,
)
"""A row for each patient, with their details."""


PATIENT_UPDATES = TableKind(
    fits=lambda roles: {"message_format", "phone"} <= roles,
    read=read_updates,
    records=lambda _: [PATIENT_ROLES, {"death_date"}],
    own_roles=_CONTACT_ROLES,
    checks_unread_columns=False,
    can_be_stacked=lambda _: True,
)
"""A row for each patient in an ADT message."""


def _read_long_labs(rows: Rows) -> None:
    if "value" not in rows or not _TEST_ROLES & set(rows.columns):
        lacking = "test" if "value" in rows else "value"
        raise RefusedError(f"It looks like lab results, with no “{lacking}” column. {REMAP_ADVICE}")
    if "procedure" in rows:  # The panel, such as "Ascitic fluid", may name the specimen.
        specimens = rows.combine(
            lambda specimen, panel: specimen_cell([specimen], str(panel)),
            rows.column("specimen"),
            rows.column("procedure"),
        )
        rows.cells = rows.cells.assign(specimen=specimens)
    read_labs(rows)


LONG_LABS = TableKind(
    fits=lambda roles: bool(roles & {"value", *_TEST_ROLES}),
    read=_read_long_labs,
    own_roles=set(RANGE_ROLES),
    can_be_stacked=lambda _: True,
)
"""A row for each lab result."""

VISITS = TableKind(
    fits=lambda _: True,
    read=read_visits,
    records=visit_records,
    can_be_stacked=lambda roles: bool(roles & RECORD_ROLES),
)
"""A row for each patient and date: reports, biopsies, outcomes, risk factors and wide labs."""

KINDS = (PATIENT_UPDATES, COHORT, APPOINTMENTS, DIAGNOSES, PATIENT_LIST, LONG_LABS, VISITS)
"""A table is of the first kind that fits."""


def kind_of(roles: Set[str]) -> TableKind:
    """The kind of a table whose columns have these roles."""
    return next(kind for kind in KINDS if kind.fits(roles))


def foreign_roles(kind: TableKind) -> set[str]:
    """The roles that are other kinds' own, and mean nothing in this one."""
    return {role for other in KINDS for role in other.own_roles if role not in kind.own_roles}
