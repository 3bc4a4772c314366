"""Work out what a table holds from its columns, and read it."""

from dataclasses import dataclass, replace
from datetime import date
from pathlib import PurePath
from typing import Any

import numpy as np
import pandas as pd

from liverrisk.intake import finding_rows as findings
from liverrisk.intake.cohort_rows import DURATION_ROLES, EVENT_FLAGS, read_cohort
from liverrisk.intake.columns import IGNORE, Column, recognise
from liverrisk.intake.dates import DateReader
from liverrisk.intake.directory import Directory
from liverrisk.intake.lab_rows import read_labs, read_wide_labs
from liverrisk.intake.numbers import decimal_convention
from liverrisk.intake.patient_rows import (
    PATIENT_ROLES,
    keep_details,
    keep_patients,
    read_details,
    read_listed_ids,
    read_patient_details,
)
from liverrisk.intake.questions import Answers, CellError
from liverrisk.intake.rows import Context, Reading, Rows
from liverrisk.intake.sheets import Sheet
from liverrisk.intake.subjects import read_dates, read_known_patients
from liverrisk.intake.terms import is_blank, read_modality
from liverrisk.intake.text import as_text, quoted, words
from liverrisk.records.errors import RefusedError
from liverrisk.records.findings import Modality
from liverrisk.records.labs import Analyte
from liverrisk.records.patient import DETAILS

_ANALYTES = set(map(str, Analyte))
_DATED_DETAILS = [field for field, detail in DETAILS.items() if detail.dated]
_DATE_COLUMNS = {*findings.SCAN_DATES, *findings.EVENT_DATES}
_DATE_ROLES = {"date", "issued", "birth_date", "enrolled", *_DATE_COLUMNS}
_NUMBER_ROLES = {"value", "bmi", "age", "largest", "fat_percent", *_ANALYTES, *DURATION_ROLES}
_FINDING_ROLES = {"event", *findings.REPORT_ROLES, *findings.BIOPSY_ROLES}
_REPAIR = "Rename the columns, or map them in the preview (--column HEADER=ROLE)."


@dataclass(frozen=True)
class Table:
    """A sheet whose columns have been given their roles."""

    sheet: Sheet
    columns: list[Column]
    implied_modality: Modality | None = None

    @classmethod
    def of(cls, sheet: Sheet, file_name: str, answers: Answers) -> "Table":
        columns = recognise(sheet.headers, answers)
        for position, column in enumerate(columns):
            # A flag's "<" means under the reference range, not under the assay's.
            is_flag = {"flag", "abnormal", "range", "interpretation"} & set(words(column.header))
            if column.role is None and not is_flag and _holds_comparators(sheet.cells[position]):
                columns[position] = replace(column, role="comparator")
        roles = {column.role for column in columns}
        times = [
            sheet.cells[n].head(20) for n, column in enumerate(columns) if column.role == "time"
        ]
        renamed = _roles_in_context(
            roles, clock_times=any(":" in str(cell) for cells in times for cell in cells)
        )
        implied = next((findings.SCAN_DATES[r] for r in renamed if r in findings.SCAN_DATES), None)
        columns = [replace(c, role=renamed.get(c.role or "", c.role)) for c in columns]
        if roles & {"stiffness", "cap"}:  # Beside these, "Fibrosis" is not a biopsy's.
            columns = [
                Column(c.header) if c.loose and c.role == "fibrosis_stage" else c for c in columns
            ]
        if "visualisation" in roles and not roles & {"modality"}:
            implied = implied or Modality.ULTRASOUND
        if not roles & {"modality", "event", "test", *_ANALYTES, *findings.BIOPSY_ROLES}:
            implied = implied or _modality_named(sheet.title or PurePath(file_name).stem)
        return cls(sheet, columns, implied)

    @property
    def roles(self) -> set[str]:
        return {column.role for column in self.columns if column.role not in (None, IGNORE)}

    @property
    def recognised(self) -> bool:
        return len(self.roles) > 1

    @property
    def lists_patients(self) -> bool:
        """Such tables are read first, so that the others find their patients."""
        roles = self.roles
        dated_facts = roles & {"date", "test", "loinc", "value", *_FINDING_ROLES}
        return self.is_cohort or bool(roles & PATIENT_ROLES and not dated_facts)

    @property
    def is_cohort(self) -> bool:
        roles = self.roles
        timed = roles & DURATION_ROLES and roles & {"event", "age", *EVENT_FLAGS}
        dated = {"age", "enrolled"} <= roles and roles & set(findings.EVENT_DATES)
        return bool(timed or dated) and not roles & {"test", "loinc"}

    def unread_headers(self, reading: Reading) -> list[str]:
        """Those that were not recognised, or that mean nothing in this kind of table."""
        read = {IGNORE, *reading.roles_read}
        return [each.header for each in self.columns if each.header and each.role not in read]

    def read(
        self, answers: Answers, directory: Directory, today: date, default_date: date | None = None
    ) -> Reading:
        rows = self._rows(answers, directory, today, default_date)
        roles = self.roles
        if self.is_cohort:
            read_cohort(rows)
        elif self.lists_patients:
            _read_patient_list(rows)
        elif roles & {"test", "loinc", "value"}:
            if "value" not in roles or not roles & {"test", "loinc"}:
                lacking = "test" if "value" in roles else "value"
                raise RefusedError(
                    f"It looks like lab results, with no “{lacking}” column. {_REPAIR}"
                )
            read_labs(rows)
        elif self.implied_modality or roles & {
            *_FINDING_ROLES,
            *_ANALYTES,
            *_DATE_COLUMNS,
            *_DATED_DETAILS,
        }:
            _read_visits(rows, self.implied_modality)
        else:
            raise RefusedError(
                f"No column says what the rows are. {_REPAIR} For the dates of scans alone, name "
                "the date column “ultrasound date”, “CT date” or “MRI date”."
            )
        rows.reading.refused = sorted(set(rows.reading.refused))
        return rows.reading

    def _rows(
        self, answers: Answers, directory: Directory, today: date, default_date: date | None
    ) -> Rows:
        used = {i: column for i, column in enumerate(self.columns) if column.role in self.roles}
        by_role: dict[str, Column] = {}
        for column in used.values():
            earlier = by_role.setdefault(str(column.role), column)
            if earlier is not column:
                raise RefusedError(
                    f"The columns {quoted(earlier.header)} and {quoted(column.header)} both look "
                    f"like “{column.role}”. Map one of them to “{IGNORE}” (--column HEADER=ignore)."
                )
        if "patient_id" not in by_role and directory.chosen is None:
            raise RefusedError(f"There is no “patient_id” column. {_REPAIR} Or choose the patient.")

        grid = self.sheet.cells[_any_filled(self.sheet.cells)]
        cells = grid[list(used)].set_axis(list(by_role), axis=1)

        if "patient_id" in by_role and by_role["patient_id"].loose and not self.lists_patients:
            counts_rows = list(map(as_text, cells["patient_id"][:50])) == [
                str(n) for n in range(1, min(len(cells), 50) + 1)
            ]
            if (
                counts_rows
                and len(cells) > 1
                and any(c.header and not c.role for c in self.columns)
            ):
                raise RefusedError(
                    f"The column {quoted(by_role['patient_id'].header)} runs 1, 2, 3, so it may "
                    f"number rows rather than patients. {_REPAIR}"
                )

        def distinct(roles: set[str]) -> set[Any]:
            return {cell for role in roles & set(by_role) for cell in pd.unique(cells[role])}

        dates = DateReader.settled_by(
            distinct(_DATE_ROLES), answers.get("dates"), today, self.sheet.epoch
        )
        decimal = decimal_convention(distinct(_NUMBER_ROLES), answers.get("decimal"))
        context = Context(
            answers, directory, dates, decimal, self.sheet.usually_point, default_date
        )
        rows = Rows(cells, by_role, context, Reading())
        last = max(i for i, column in enumerate(self.columns) if column.header or column.role)
        rows.refuse(
            _any_filled(grid.iloc[:, last + 1 :]),
            "The row has more cells than the header. A comma inside a number or a name may have "
            "split it: put that cell in quotation marks.",
        )
        return rows


def _read_patient_list(rows: Rows) -> None:
    patient_ids = read_listed_ids(rows)
    keep_patients(rows, patient_ids, read_patient_details(rows))
    findings.read_date_columns(rows, patient_ids, _DATE_COLUMNS & set(rows.columns))
    baseline = "enrolled" in rows and "baseline" in words(rows.columns["enrolled"].header)
    read_wide_labs(rows, **({"date": rows.column("enrolled")} if baseline else {}))


def _read_visits(rows: Rows, implied_modality: Modality | None) -> None:
    """Each row is a patient and a date, with any mix of results and findings."""
    roles = set(rows.columns)
    patient_ids = read_known_patients(rows)
    scans = roles & set(findings.SCAN_DATES)
    # Beside a general date, a single column of scan dates is the one that dates the report.
    report_date = scans.pop() if len(scans) == 1 and roles & findings.REPORT_ROLES else "date"
    implied_modality = findings.SCAN_DATES.get(report_date, implied_modality)
    findings.read_date_columns(rows, patient_ids, _DATE_COLUMNS & roles - {report_date})
    parts = {
        "reports": roles & findings.REPORT_ROLES or ({"date"} if implied_modality else set()),
        "biopsies": roles & findings.BIOPSY_ROLES,
        "outcomes": roles & {"event"},
        "details": roles & set(_DATED_DETAILS),
        "labs": roles & _ANALYTES,
    }
    parts = {kind: columns for kind, columns in parts.items() if columns}
    if not parts:
        return
    days = read_dates(rows, patient_ids)
    for kind, columns in parts.items():
        present = rows.alive.copy()
        if len(parts) > 1:  # On a mixed sheet, empty cells mean that the thing was not done.
            blank = [rows.combine(is_blank, rows.column(role)).astype(bool) for role in columns]
            present &= ~np.all(blank, axis=0)
        part, ids, dates = rows.branch(rows.cells[present]), patient_ids[present], days[present]
        match kind:
            case "reports":
                findings.refuse_unless_done(part)
                dates = read_dates(part, ids, report_date)
                findings.read_reports(part, ids, dates, implied_modality)
            case "biopsies":
                findings.refuse_unless_done(part)
                findings.read_biopsies(part, ids, dates)
            case "outcomes":
                findings.read_outcomes(part, ids, dates)
            case "details":
                keep_details(part, read_details(part, _DATED_DETAILS), patient_id=ids, date=dates)
            case _:
                read_wide_labs(part)


def _roles_in_context(roles: set[str | None], *, clock_times: bool) -> dict[str, str]:
    """Headers whose meaning depends on their neighbours."""
    renamed = {}
    has_results = roles & {"test", "loinc"}
    if (
        not has_results
        and "time" in roles
        and ("event" in roles or "date" not in roles)
        and roles & {"age", "event"}
        and not clock_times
    ):
        renamed["time"] = "follow_up"
    is_cohort = roles & DURATION_ROLES or renamed
    says_nothing_else = "date" in roles and not roles & (_FINDING_ROLES | _ANALYTES)
    if "event" not in roles and not has_results and (is_cohort or says_nothing_else):
        renamed["status"] = "event"
    scans = roles & set(findings.SCAN_DATES)
    if not has_results and "category" not in roles and (scans or "modality" in roles):
        renamed["value"] = "category"
    if "date" not in roles:
        if len(scans) == 1 and roles & {*findings.REPORT_ROLES, "value"}:
            renamed[str(next(iter(scans)))] = "date"
        else:
            renamed["issued"] = "date"
    return renamed


def _modality_named(title: str) -> Modality | None:
    """From a file or sheet called "ultrasound dates" or "CT reports"."""
    rest = [word for word in words(title) if word not in ("dates", "reports", "scans", "results")]
    try:
        return Modality(read_modality(" ".join(rest)))
    except CellError:
        return None


def _holds_comparators(cells: pd.Series) -> bool:
    signs = {as_text(cell) for cell in pd.unique(cells)[:20]} - {"", "="}
    return bool(signs) and signs <= {"<", ">", "<=", ">=", "≤", "≥"}


def _any_filled(grid: pd.DataFrame) -> Any:
    filled = np.zeros(len(grid), bool)
    for position in grid:
        codes, distinct = pd.factorize(grid[position].to_numpy()[~filled])
        filled[~filled] = np.array([bool(as_text(cell)) for cell in distinct], bool)[codes]
    return filled
