"""The dialog that records a reading, result, biopsy, outcome or treatment, or corrects one."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import date, timedelta
from enum import StrEnum
from typing import Any

import streamlit as st

from liverrisk.clinical.surveillance.steps import months_after
from liverrisk.records.facts.actions import Action
from liverrisk.records.facts.endoscopies import Endoscopy, Varices
from liverrisk.records.facts.findings import (
    Biopsy,
    Event,
    Findings,
    Modality,
    Observation,
    Outcome,
    Report,
    UsCategory,
)
from liverrisk.records.facts.labs import Lab
from liverrisk.records.facts.patient import id_key
from liverrisk.records.facts.tumour import Lirads, Therapy, Treatment
from liverrisk.ui import forms
from liverrisk.ui.common.markdown import plain
from liverrisk.ui.common.page import Clinic
from liverrisk.ui.forms import Form
from liverrisk.ui.patient.lab_form import correction_fields, result_fields
from liverrisk.ui.patient.lirads_fields import reading_fields
from liverrisk.ui.patient.ultrasound_fields import LARGEST_MM, ultrasound_fields
from liverrisk.workflows.patient.recording import Recorder
from liverrisk.workflows.patients import directory, history_of

Record = Report | Biopsy | Endoscopy | Outcome | Lab | Treatment | Action
"""An `Action` here is a comment."""
Save = Callable[[Recorder], bool | None]
"""A function that stores what the fields hold, and returns true if it was held as implausible."""


class RecordKind(StrEnum):
    """The kinds of record that can be typed, each with its own form, as the Record menu words them.

    `DIAGNOSTIC` is a scan's overall category alone. `FINDINGS` describes it lesion by lesion.
    """

    ULTRASOUND = "Ultrasound reading"
    DIAGNOSTIC = "CT or MRI result"
    LABS = "Labs or elastography"
    BIOPSY = "Biopsy"
    ENDOSCOPY = "Endoscopy"
    OUTCOME = "Outcome"
    FINDINGS = "CT or MRI findings"
    TREATMENT = "Treatment"
    COMMENT = "Comment"


@dataclass(frozen=True)
class _Visit:
    """Whose record is being typed, and its date as far as that has been given."""

    clinic: Clinic
    patient_id: str
    day: date | None


def kind_of(record: Record) -> RecordKind:
    """The kind of form that corrects this record."""
    match record:
        case Report() if record.reading:
            return RecordKind.FINDINGS
        case Report() if record.modality is Modality.ULTRASOUND:
            return RecordKind.ULTRASOUND
        case Report():
            return RecordKind.DIAGNOSTIC
        case Lab():
            return RecordKind.LABS
        case Biopsy():
            return RecordKind.BIOPSY
        case Endoscopy():
            return RecordKind.ENDOSCOPY
        case Outcome():
            return RecordKind.OUTCOME
        case Treatment():
            return RecordKind.TREATMENT
        case Action():
            return RecordKind.COMMENT


def record_dialog(
    clinic: Clinic, patient_id: str, kind: str, day: date | None, earlier: Record | None = None
) -> None:
    """Open the form for one kind of record, dated `day`, or filled from the record to correct."""
    if earlier:
        day = None if isinstance(earlier, Outcome) and earlier.date_unknown else earlier.date
    elif kind == RecordKind.COMMENT:
        day = clinic.today
    visit = _Visit(clinic, patient_id, day)
    forms.dialog("Correct" if earlier else "Record", _record, visit, RecordKind(kind), earlier)


def _record(form: Form, visit: _Visit, kind: RecordKind, earlier: Record | None) -> None:
    """Fill the dialog: the date, the fields for this kind of record, and a reason if correcting."""
    clinic = visit.clinic
    name = directory(clinic.registry)["name"].get(id_key(visit.patient_id))
    st.markdown(f"**{kind}** for patient **{plain(visit.patient_id)}** {plain(name or '')}")
    day = form.day(
        "Date" if kind is RecordKind.COMMENT else "Date of the scan, sample or event",
        visit.day,
        latest=clinic.today,
        required=True,
        width=300,
    )
    save = _FIELDS[kind](form, replace(visit, day=day), earlier)
    recorder = Recorder(clinic.registry, clinic.actor, visit.patient_id, clinic.today)
    if earlier:
        reason = form.text("Why it is corrected", required=True)
        recorder = replace(recorder, replaces=earlier.fact_id, reason=reason)
    form.submit(
        "Save",
        lambda: save(recorder),
        lambda is_held: "Saved, but held as implausible." if is_held else "Saved.",
    )


def _ultrasound(form: Form, visit: _Visit, earlier: Report | None) -> Save:
    found = earlier.findings if earlier and earlier.findings else Findings()
    if earlier and earlier.largest_mm and not earlier.findings:
        found = Findings((Observation(earlier.largest_mm),))
    reading = ultrasound_fields(
        form,
        UsCategory(earlier.category) if earlier and earlier.category else None,
        earlier.visualisation if earlier else None,
        found,
    )
    return lambda recorder: recorder.ultrasound(visit.day, *reading)


def _diagnostic(form: Form, visit: _Visit, earlier: Report | None) -> Save:
    """Draw the fields of a diagnostic scan that is recorded by its highest category alone."""
    modality = form.choice(
        "Kind of scan",
        [each for each in Modality if each not in (Modality.ULTRASOUND, Modality.OTHER)],
        earlier.modality if earlier and earlier.modality is not Modality.OTHER else None,
        required=True,
    )
    category = form.choice(
        "Highest LI-RADS category",
        list(Lirads),
        Lirads(earlier.category) if earlier and earlier.category else None,
        required=True,
    )
    size_mm = form.number(
        "Largest observation (mm)",
        earlier.largest_mm if earlier else None,
        low=1,
        high=LARGEST_MM,
        width=300,
    )
    if size_mm and category is Lirads.NEGATIVE:
        form.problem("Largest observation (mm)", "a negative study has none. Give its category.")
    return lambda recorder: recorder.diagnostic(visit.day, modality, category, size_mm)


def _results(form: Form, visit: _Visit, earlier: Lab | None) -> Save:
    units = visit.clinic.units
    typed = correction_fields(form, earlier, units) if earlier else result_fields(form, units)
    return lambda recorder: recorder.results(visit.day, typed)


def _biopsy(form: Form, visit: _Visit, earlier: Biopsy | None) -> Save:
    stage_before = earlier.fibrosis_stage if earlier else None
    stage = form.choice(
        "Fibrosis stage (METAVIR F)", range(5), None if stage_before is None else int(stage_before)
    )
    fat_percent = form.number(
        "Fat (%)", earlier.fat_percent if earlier else None, low=0, high=100, width=300
    )
    return lambda recorder: recorder.biopsy(visit.day, stage, fat_percent)


def _endoscopy(form: Form, visit: _Visit, earlier: Endoscopy | None) -> Save:
    varices = form.choice(
        "What it found", list(Varices), earlier.varices if earlier else None, required=True
    )
    findings = form.text(
        "Findings, in the report's words", earlier.findings if earlier else None, multiline=True
    )
    return lambda recorder: recorder.endoscopy(visit.day, varices, findings)


def _comment(form: Form, visit: _Visit, earlier: Action | None) -> Save:
    text = form.text("Comment", earlier.text if earlier else None, required=True, multiline=True)
    return lambda recorder: recorder.comment(visit.day, text)


def _outcome(form: Form, visit: _Visit, earlier: Outcome | None) -> Save:
    st.caption("Date HCC at the first diagnostic study. All but “last seen” end routine recall.")
    event = form.choice("Outcome", list(Event), earlier.event if earlier else None, required=True)
    return lambda recorder: recorder.outcome(visit.day, event)


def _treatment(form: Form, visit: _Visit, earlier: Treatment | None) -> Save:
    therapy = form.choice(
        "Treatment", list(Therapy), earlier.therapy if earlier else None, required=True
    )
    note = form.text("Which lesions, or which drugs", earlier.note if earlier else None)
    usual_due = None
    if visit.day and therapy:
        usual_due = visit.day + timedelta(weeks=therapy.weeks_to_imaging)
    with st.container(horizontal=True):
        due = form.day(
            "CT or MRI to follow, by",
            earlier.imaging_due if earlier else usual_due,
            latest=months_after(visit.clinic.today, 12),
            required=True,
        )
        owner = form.text("Who arranges it", earlier.owner if earlier else None, required=True)
    return lambda recorder: recorder.treatment(visit.day, therapy, note, due, owner)


def _findings(form: Form, visit: _Visit, earlier: Report | None) -> Save:
    """Draw the fields of a CT or MRI that is recorded lesion by lesion."""
    modality = form.choice(
        "Kind of scan",
        [Modality.CT, Modality.MRI],
        earlier.modality if earlier else None,
        required=True,
    )
    history = history_of(visit.clinic.registry, visit.patient_id, visit.clinic.today)
    reading = reading_fields(form, history, visit.day, earlier)
    return lambda recorder: recorder.reading(visit.day, modality, reading)


_FIELDS: dict[RecordKind, Callable[[Form, _Visit, Any], Save]] = {
    RecordKind.ULTRASOUND: _ultrasound,
    RecordKind.DIAGNOSTIC: _diagnostic,
    RecordKind.LABS: _results,
    RecordKind.BIOPSY: _biopsy,
    RecordKind.ENDOSCOPY: _endoscopy,
    RecordKind.OUTCOME: _outcome,
    RecordKind.FINDINGS: _findings,
    RecordKind.TREATMENT: _treatment,
    RecordKind.COMMENT: _comment,
}
