"""One CT: its phases, its outlines and its reading."""

import streamlit as st

from liverrisk.registry.jobs import JobKind
from liverrisk.ui import ct_reading, ct_study, ct_viewer, patient_summary
from liverrisk.ui.jobs import show_job
from liverrisk.ui.markdown import plain
from liverrisk.ui.page import enter
from liverrisk.ui.picker import UPLOADING, open_patient, patient_bar
from liverrisk.workflows import lirads_assistant
from liverrisk.workflows.ct_studies import (
    OpenStudy,
    job_subject,
    request_analyses,
    studies_of,
)
from liverrisk.workflows.patients import history_of

clinic = enter()
patient_id, who, toolbar = patient_bar(clinic)

history = history_of(clinic.registry, patient_id, clinic.today)
clinic.views("CT", [patient_id])
with who.container(gap=None):
    patient_summary.show_identity(history)
studies = [
    OpenStudy(clinic.registry, clinic.actor, each)
    for each in studies_of(clinic.registry, history.key)
]
if not studies:
    st.markdown(
        "No CT is stored for this patient. A radiologist's findings can be typed under **Record** "
        "on their page."
    )
    if clinic.may_record and st.button("Upload a CT", icon=":material/upload:"):
        open_patient(patient_id, UPLOADING)
    st.stop()

with toolbar:
    place = st.selectbox(
        "Study",
        range(len(studies)),
        len(studies) - 1,
        lambda each: f"CT of {studies[each].study.date}",
        key=f"study {history.key} {len(studies)}",
        label_visibility="collapsed",
        width=200,
    )
    study = studies[place]
    if clinic.may_record:
        ct_study.show_removal(study)
if study.study.analysis is None:
    request_analyses(clinic.registry)
    is_running = show_job(clinic, JobKind.ANALYSE_CT, subject=job_subject(study.study))
    if not is_running and clinic.may_record and st.button("Try again"):
        study.analyse_again()
        st.rerun()
    st.stop()

ct_study.show_phases(study)
if study.analysis.reason:
    st.warning(plain(f"It cannot be shown. {study.analysis.reason}"))
    st.stop()

report, used = ct_reading.report_of(study, history), lirads_assistant.in_use(clinic.registry)
read = ct_study.read_outlines(study, report.reading if report else None)
revealed = ct_study.revealed(study, used, read)
earlier = [each for each in studies[:place] if each.study.analysis and each.study.analysis.grid]
ct_viewer.show_viewer(study, earlier[-1] if earlier else None, revealed)

findings, outlines, solid = st.tabs(
    ["Reading", "Outlines and volumes", "3-D"], key="ct-detail", on_change="rerun"
)
with findings:  # Drawn even when hidden, so that a half-typed reading is not lost.
    ct_reading.show_reading(clinic, study, history, read, revealed)
    ct_study.show_suggestions(used, revealed, read)
if outlines.open:
    with outlines:
        ct_study.show_outlines(study)
if solid.open:
    with solid:
        ct_viewer.show_3d(study)
