"""One screen for a two-minute review."""

import streamlit as st

from liverrisk.clinical.scans import scans_of
from liverrisk.ui import (
    images,
    patient_charts,
    patient_records,
    patient_risk,
    patient_summary,
    patient_tumour,
)
from liverrisk.ui.clinic_day import show_stepper
from liverrisk.ui.next_step import show_plan
from liverrisk.ui.page import download, enter
from liverrisk.ui.patient_form import edit_dialog
from liverrisk.ui.picker import UPLOADING, open_patient, patient_bar
from liverrisk.ui.record_forms import KINDS, kind_of, record_dialog
from liverrisk.workflows.review import review
from liverrisk.workflows.tracking import remember_shown

clinic = enter()
patient_id, who, toolbar = patient_bar(clinic)

patient = review(clinic.registry, patient_id, clinic.today)
clinic.views("Patient", [patient_id])
remember_shown(clinic.registry, patient)


def as_pdf() -> bytes:
    from liverrisk.workflows.printing import review_pdf

    return review_pdf(patient)


with who.container(gap=None):
    patient_summary.show_identity(patient.history)
if clinic.may_record:
    with toolbar:
        if kind := st.menu_button("Record", KINDS, icon=":material/add:"):
            unread = [
                scan.date for scan in scans_of(patient.history).unread if kind_of(scan) == kind
            ]
            record_dialog(clinic, patient_id, kind, unread[-1] if unread else None)
        if st.button("Edit", icon=":material/edit:"):
            edit_dialog(clinic, patient.history.patient)
        if st.button("Upload", icon=":material/upload:"):
            open_patient(patient_id, UPLOADING)
        download("PDF", as_pdf, "review.pdf", [patient_id])

show_stepper(patient_id)
show_plan(clinic, patient_id, patient.plan)
patient_summary.show_cautions(patient)
patient_summary.show_latest(patient)
trends, beside = st.columns([3, 2], gap="medium")
with trends:
    patient_charts.show_trends(patient)
with beside.container(gap="xsmall"):
    patient_risk.show_risk(patient)
    patient_charts.show_view_groups(patient)

pictures, lobe, labs, scores, risk, lesions, records, history = st.tabs(
    ["Images", "Left lobe", "Labs", "Scores", "Risk", "Lesions", "Records", "History"],
    key="detail",
    on_change="rerun",
)
if pictures.open:
    with pictures:
        images.show_visits(clinic, patient)
if lobe.open:
    with lobe:
        patient_charts.show_left_lobe(patient)
if labs.open:
    with labs:
        patient_records.show_labs(patient)
if scores.open:
    with scores:
        patient_records.show_scores(patient)
if risk.open:
    with risk:
        patient_risk.show_risk_detail(clinic, patient)
if lesions.open:
    with lesions:
        patient_tumour.show_lesions(clinic, patient.history)
if records.open:
    with records:
        patient_records.show_records(clinic, patient)
if history.open:
    with history:
        patient_records.show_history(clinic, patient)
