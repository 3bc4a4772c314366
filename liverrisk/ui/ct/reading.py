"""The form in which a radiologist records, or corrects, their reading of a stored CT or MRI.

The reader's own findings come first, and the model's suggestions afterwards.
"""

from dataclasses import replace

import streamlit as st

from liverrisk.clinical.tumour import lirads
from liverrisk.ct.assistant import Suggestion
from liverrisk.records.facts.findings import Modality, Report
from liverrisk.records.facts.tumour import LesionReading
from liverrisk.records.history import History
from liverrisk.ui import forms
from liverrisk.ui.common.markdown import plain
from liverrisk.ui.common.page import Clinic
from liverrisk.ui.ct import mri
from liverrisk.ui.forms import Form
from liverrisk.ui.patient.lirads_fields import Outlines, reading_fields
from liverrisk.workflows.board.case_sheet import lesion_line
from liverrisk.workflows.ct.key_images import with_key_images
from liverrisk.workflows.ct.review import OpenStudy
from liverrisk.workflows.patient.recording import Recorder


def report_of(study: OpenStudy, history: History) -> Report | None:
    """The patient's lesion-by-lesion report of this study's day and kind, if there is one."""
    own = (
        report
        for report, _ in lirads.readings(history)
        if (report.date, report.modality) == (study.study.date, study.study.modality)
    )
    return next(own, None)


@st.fragment
def show_reading(
    clinic: Clinic,
    study: OpenStudy,
    history: History,
    read: dict[int, LesionReading],
    revealed: dict[int, Suggestion],
) -> None:
    """Draw a study's recorded reading, and for a clinician the form that enters or corrects it.

    Both dictionaries are by outline number: `read` has the lesions already recorded, and `revealed`
    the model's suggestions that this reader may see.
    """
    report, day = report_of(study, history), study.study.date
    if study.study.modality is Modality.CT and study.study.confirmed_phases is None:
        st.info("Confirm the phases first.")
        return
    if report and report.reading:
        rows = [lesion_line(each, history.until(day)).cells for each in report.reading.lesions]
        st.markdown(f"**Recorded: {report.category}**")
        if rows:
            st.table(
                [{name: plain(cell) for name, cell in row.items()} for row in rows],
                border="horizontal",
                hide_index=True,
            )
    if not clinic.may_record:
        if not report:
            st.markdown("It has not been read yet.")
        return
    is_correcting = bool(
        report and st.toggle("Correct this reading", key=f"correct {report.fact_id}")
    )
    with forms.on_page(f"reading {history.key} {study.study.study_uid}") as form:
        mri.count_as_work(form, study)
        # Someone else's reading may arrive while this one is being typed.
        if report is None or is_correcting or form.is_edited:
            _show_form(form, clinic, study, history, read, revealed)
        elif report.reading and study.study.modality is Modality.MRI:
            mri.show_saved_images(study, report.reading)


def _show_form(
    form: Form,
    clinic: Clinic,
    study: OpenStudy,
    history: History,
    read: dict[int, LesionReading],
    revealed: dict[int, Suggestion],
) -> None:
    report, day = form.seen(report_of(study, history)), study.study.date
    by_number = {each.number: each for each in study.analysis.outlines}
    outlines = Outlines(
        listed=list(by_number.values()),
        saved={lesion.number: by_number[number] for number, lesion in read.items()},
        suggested={number: each for number, each in revealed.items() if number not in read},
    )
    reading = reading_fields(form, history, day, report, outlines)
    is_mri, saved = study.study.modality is Modality.MRI, report.reading if report else None
    images = mri.key_image_fields(form, study, saved, reading) if is_mri else []
    recorder = Recorder(clinic.registry, clinic.actor, history.patient_id, clinic.today)
    if report:
        reason = form.text("Why it is corrected", required=True)
        recorder = replace(recorder, replaces=report.fact_id, reason=reason)

    def save() -> None:
        if is_mri:
            linked = with_key_images(study, reading, images)
        else:
            linked = study.with_links(reading, outlines.chosen, read, set(revealed))
        recorder.reading(day, study.study.modality, linked)
        mri.unsaved_images(study).clear()

    form.submit("Save the reading", save, "Reading saved.")
