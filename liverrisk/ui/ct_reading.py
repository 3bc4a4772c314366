"""Read a stored CT: the reader's own findings first, and the model's suggestions afterwards."""

import streamlit as st

from liverrisk.clinical import lirads
from liverrisk.ct.assistant import Suggestion
from liverrisk.records.findings import Modality, Report
from liverrisk.records.history import History
from liverrisk.records.tumour import LesionReading
from liverrisk.ui.markdown import plain
from liverrisk.ui.page import Clinic, done, refusals
from liverrisk.ui.reading_form import reading_form
from liverrisk.workflows.case_sheet import lesion_row
from liverrisk.workflows.ct_studies import OpenStudy
from liverrisk.workflows.recording import Recorder


def report_of(study: OpenStudy, history: History) -> Report | None:
    own = (
        report
        for report, _ in lirads.readings(history)
        if (report.date, report.modality) == (study.study.date, Modality.CT)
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
    report, day = report_of(study, history), study.study.date
    if study.study.confirmed_phases is None:
        st.info("Confirm the phases first.")
        return
    if report and report.reading:
        rows = [lesion_row(each, history.until(day)) for each in report.reading.lesions]
        st.markdown(f"**Recorded: {report.category}**")
        if rows:
            st.table(
                [{name: plain(cell) for name, cell in row.items()} for row in rows],
                border="horizontal",
                hide_index=True,
            )
        if not (
            clinic.may_record and st.toggle("Correct this reading", key=f"correct {report.fact_id}")
        ):
            return
    if not clinic.may_record:
        st.markdown("It has not been read yet.")
        return
    outlines = {each.number: each for each in study.analysis.outlines}
    reading, links = reading_form(
        history,
        day,
        report.reading if report else None,
        f"{study.study.study_uid} {report and report.fact_id}",
        outlines,
        {lesion.number: outlines[number] for number, lesion in read.items()},
        {number: each for number, each in revealed.items() if number not in read},
    )
    with st.container(horizontal=True, vertical_alignment="bottom"):
        reason = st.text_input("Why it is corrected") if report else ""
        pressed = st.button("Save the reading", type="primary")
    if pressed:
        with refusals():
            recorder = Recorder(
                clinic.registry,
                clinic.actor,
                history.patient_id,
                clinic.today,
                report.fact_id if report else None,
                reason,
            )
            linked = study.with_links(reading, links, read, set(revealed))
            recorder.reading(day, Modality.CT, linked)
            done("Reading saved.")
