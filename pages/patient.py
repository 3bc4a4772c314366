"""One screen for a two-minute review."""

import streamlit as st

from liverrisk.ui import images, patient_charts, patient_records, patient_summary
from liverrisk.ui.page import enter
from liverrisk.ui.patient_form import edit_dialog
from liverrisk.ui.picker import REVIEWED, UPLOADING, choose_patient, open_patient
from liverrisk.workflows.review import review

clinic = enter()
who, tools = st.columns([3, 2], vertical_alignment="center")
toolbar = tools.container(horizontal=True, vertical_alignment="center")
with toolbar:
    patient_id = choose_patient(clinic, REVIEWED, "Search by ID or name", labelled=False)
if patient_id is None:
    who.title("Choose a patient", anchor=False)
    st.stop()

patient = review(clinic.registry, patient_id, clinic.today)
with who.container(gap=None):
    patient_summary.show_identity(patient.history)
if toolbar.button("Edit", icon=":material/edit:"):
    edit_dialog(clinic, patient.history.patient)
if toolbar.button("Upload", icon=":material/upload:"):
    open_patient(patient_id, UPLOADING)

patient_summary.show_cautions(patient)
patient_summary.show_latest(patient)
trends, beside = st.columns([3, 2], gap="medium")
with trends:
    patient_charts.show_trends(patient)
with beside.container(gap="xsmall"):
    patient_charts.show_risk(patient)
    patient_charts.show_view_groups(patient)

pictures, labs, scores, events = st.tabs(["Images", "Labs", "Scores", "Reports and outcomes"])
with pictures:
    images.show_visits(clinic, patient)
with labs:
    patient_records.show_labs(clinic, patient)
with scores:
    patient_records.show_scores(patient)
with events:
    patient_records.show_events(clinic, patient)
