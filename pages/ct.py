"""The CT page: view and read a patient's CT or MRI, and confirm a CT's phases and outlines."""

import streamlit as st

from liverrisk.records.facts.findings import Modality
from liverrisk.records.jobs import JobKind
from liverrisk.ui import forms
from liverrisk.ui.common.address import asked_for, show_in_address, stand_in
from liverrisk.ui.common.job_progress import show_job
from liverrisk.ui.common.markdown import plain
from liverrisk.ui.common.page import enter
from liverrisk.ui.common.patient_picker import UPLOADING, open_patient, patient_bar
from liverrisk.ui.ct import mri, reading, viewer
from liverrisk.ui.ct.study import show_outlines, show_phases, show_removal, show_suggestions
from liverrisk.ui.patient import summary
from liverrisk.workflows.ct.review import (
    OpenStudy,
    job_subject,
    request_analyses,
    studies_of,
)
from liverrisk.workflows.models import lirads_assistant
from liverrisk.workflows.patients import history_of

clinic = enter()
patient_id, who, toolbar = patient_bar(clinic)

history = history_of(clinic.registry, patient_id, clinic.today)
clinic.log_view("CT or MRI", [patient_id])
with who.container(gap=None):
    summary.show_identity(history)
studies = [
    OpenStudy(clinic.registry, clinic.actor, each)
    for each in studies_of(clinic.registry, history.key)
]
if linked := asked_for("study"):
    for each in studies:
        if stand_in(each.study.study_uid) == linked:
            forms.set_choice(f"study {patient_id}", each.study.study_uid)
            break
    else:
        st.warning("That link's CT or MRI is no longer among this patient's.")
if not studies:
    show_in_address(p=history.key, study=None)
    st.markdown(
        "No CT or MRI is stored for this patient. A radiologist's findings can be typed under "
        "**Record** on their page."
    )
    if clinic.may_record and st.button("Upload a CT or MRI", icon=":material/upload:"):
        open_patient(patient_id, UPLOADING)
    forms.stop_page()

with toolbar:
    uids = [each.study.study_uid for each in studies]
    chosen = forms.select_by_id(
        "Study",
        {each.study.study_uid: f"{each.study.modality} of {each.study.date}" for each in studies},
        f"study {patient_id}",
        uids[-1],
        label_visibility="collapsed",
        width=200,
    )
    show_in_address(p=history.key, study=chosen and stand_in(chosen))
    if chosen is None:
        forms.stop_page()
    place = uids.index(chosen)
    study = studies[place]
    if clinic.may_record:
        show_removal(study)
if study.study.analysis is None:
    request_analyses(clinic.registry)
    is_running = show_job(clinic, JobKind.ANALYSE_CT, subject=job_subject(study.study))
    if not is_running and study.study not in studies_of(clinic.registry, history.key):
        st.rerun()  # The analysis ended while this page was being drawn.
    if not is_running and clinic.may_record and st.button("Try again", key=f"again {chosen}"):
        study.analyse_again()
        st.rerun()
    forms.stop_page()

if study.analysis.shows_liver is False:
    st.warning(plain(f"{study.analysis.reason} It is not counted as a liver examination."))
    forms.stop_page()
show_phases(study)
if study.analysis.reason:
    st.warning(plain(f"It cannot be shown. {study.analysis.reason}"))
    forms.stop_page()

if study.study.modality is Modality.MRI:
    mri.show_mri(study)
    reading.show_reading(clinic, study, history, {}, {})
else:
    report, used = reading.report_of(study, history), lirads_assistant.in_use(clinic.registry)
    read = study.lesions_by_outline(report.reading if report else None)
    revealed = study.suggestions_to_show(used, read)
    earlier = [each for each in studies[:place] if each.study.analysis and each.study.analysis.grid]
    viewer.show_viewer(study, earlier[-1] if earlier else None, revealed)
    viewer.show_last_change(study)

    findings, outlines, solid = st.tabs(
        ["Reading", "Outlines and volumes", "3-D"], key="ct-detail", on_change="rerun"
    )
    with findings:  # Drawn even when hidden, so that a half-typed reading is not lost.
        reading.show_reading(clinic, study, history, read, revealed)
        show_suggestions(used, revealed, read)
    if outlines.open:
        with outlines:
            show_outlines(study)
    if solid.open:
        with solid:
            viewer.show_3d(study)
