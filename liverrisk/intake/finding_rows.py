"""Scan reports, biopsies and outcomes."""

from functools import partial
from typing import Any

import pandas as pd

from liverrisk.intake import terms
from liverrisk.intake.questions import Answers, CellError, Question
from liverrisk.intake.rows import Context, Rows
from liverrisk.intake.subjects import read_dates
from liverrisk.intake.text import Cell, as_text, key, quoted
from liverrisk.records.findings import Event, Modality
from liverrisk.records.labs import LabStatus

REPORT_ROLES = {"modality", "category", "visualisation", "largest"}
BIOPSY_ROLES = {"fibrosis_stage", "fat_percent"}
SCAN_DATES = {
    "ultrasound_date": Modality.ULTRASOUND,
    "ct_date": Modality.CT,
    "mri_date": Modality.MRI,
}
EVENT_DATES = {
    "hcc_date": Event.HCC,
    "transplant_date": Event.TRANSPLANT,
    "death_date": Event.DEATH,
    "last_seen": Event.LAST_SEEN,
}
_MM_PER = {"mm": 1.0, "cm": 10.0}
_SIZE_UNIT = Question(
    "unit:largest",
    "Is lesion size in millimetres or centimetres?",
    {unit: unit for unit in _MM_PER},
    "--unit largest=mm or --unit largest=cm",
)
_MAX_LESION_MM = 400


def read_reports(rows: Rows, patient_ids: Any, days: Any, implied: Modality | None) -> None:
    """`implied` is the kind of scan to assume when a row does not say."""
    modality = rows.read("modality", terms.read_modality)
    visualisation = rows.read("visualisation", terms.read_visualisation)
    modality = rows.combine(
        partial(_modality, implied), modality, rows.column("category"), visualisation
    )
    unit = rows.columns["largest"].unit if "largest" in rows else ""
    reports = {
        "modality": modality,
        "category": rows.combine(_category, modality, rows.column("category")),
        "visualisation": visualisation,
        "largest_mm": rows.read("largest", partial(_size_mm, rows.context, unit)),
    }
    rows.keep("reports", rows.accepted(patient_id=patient_ids, date=days, **reports))


def refuse_unless_done(rows: Rows) -> None:
    status = rows.read("status", terms.read_lab_status)
    not_done = (status == LabStatus.CANCELLED) | (status == terms.PENDING)
    rows.refuse(
        not_done,
        "Its status says that it was not done. If it was stored before, remove it on the "
        "patient's page.",
    )


def read_biopsies(rows: Rows, patient_ids: Any, days: Any) -> None:
    stage = rows.read("fibrosis_stage", lambda cell: int(terms.read_fibrosis_stage(cell)))
    fat = rows.read("fat_percent", lambda cell: rows.context.plain_number(cell, "%", 0, 100))
    rows.refuse(pd.isna(stage) & pd.isna(fat), "The biopsy has no result.")
    biopsies = rows.accepted(
        patient_id=patient_ids, date=days, fibrosis_stage=stage, fat_percent=fat
    )
    rows.keep("biopsies", biopsies)


def read_outcomes(rows: Rows, patient_ids: Any, days: Any) -> None:
    events = read_events(rows)
    rows.keep("outcomes", rows.accepted(patient_id=patient_ids, date=days, event=events))


def read_events(rows: Rows) -> Any:
    return rows.read("event", partial(_event, rows.context.answers), missing="There is no event.")


def read_date_columns(rows: Rows, patient_ids: Any, roles: set[str]) -> None:
    """Columns whose header says what happened on the date: "HCC date", "Last ultrasound"."""
    for role in sorted(roles):
        present = rows.alive & ~rows.combine(terms.is_blank, rows.column(role)).astype(bool)
        dated, ids = rows.branch(rows.cells[present]), patient_ids[present]
        if role in SCAN_DATES:
            refuse_unless_done(dated)
        facts = {"patient_id": ids, "date": read_dates(dated, ids, role)}
        if role in EVENT_DATES:
            rows.keep("outcomes", dated.accepted(**facts, event=str(EVENT_DATES[role])))
        else:
            rows.keep("reports", dated.accepted(**facts, modality=str(SCAN_DATES[role])))


def _event(answers: Answers, cell: Cell) -> str:
    code = key(cell)
    if not (code in ("yes", "no") or (code.isdigit() and code != "0")):
        return terms.read_event(cell)
    if answer := answers.get(f"event:{code}"):
        return terms.read_event(answer)
    question = Question(
        f"event:{code}",
        f"Which outcome does {quoted(cell)} stand for?",
        {str(event): str(event) for event in Event},
        f"--event {as_text(cell)}=HCC (or death, transplant, last seen)",
    )
    raise CellError(f"{quoted(cell)} is a code, not an outcome.", question)


def _modality(
    implied: Modality | None, named: str | None, category: Cell, visualisation: str | None
) -> str:
    if named or implied:
        return str(named or implied)
    if key(category).removeprefix("lirads").startswith("us") or visualisation:
        return str(Modality.ULTRASOUND)
    if key(category).removeprefix("lirads").startswith("lr"):
        return str(Modality.CT_OR_MRI)
    raise CellError("It does not say which kind of scan this was. Add a column “modality”.")


def _category(modality: str, cell: Cell) -> str | None:
    if terms.is_blank(cell):
        return None
    return (terms.read_us_category if modality == Modality.ULTRASOUND else terms.read_lirads)(cell)


def _size_mm(context: Context, unit_in_header: str, cell: Cell) -> float | None:
    number = context.number(cell)
    unit = number.unit or unit_in_header or context.answers.get(_SIZE_UNIT.key)
    if number.value == 0:
        return None
    if not unit:
        raise CellError("The size has no unit.", _SIZE_UNIT)
    if number.comparator or unit not in _MM_PER or number.value * _MM_PER[unit] > _MAX_LESION_MM:
        raise CellError(f"{quoted(cell)} is not one diameter of up to {_MAX_LESION_MM} mm.")
    return round(number.value * _MM_PER[unit], 3)
