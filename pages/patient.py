"""The Patient page: one patient's next step, results and risk, for a two-minute review."""

from functools import partial

import streamlit as st

from liverrisk.ui.common.address import show_in_address
from liverrisk.ui.common.page import enter
from liverrisk.ui.common.patient_picker import patient_bar
from liverrisk.ui.patient import charts, summary
from liverrisk.ui.patient.parts import PatientPage, show_buttons, show_tabs
from liverrisk.ui.patient.risk import show_risk
from liverrisk.ui.patient.viewing import show_unreviewed
from liverrisk.ui.worklist.clinic_day import prepare_next_patient, show_stepper
from liverrisk.ui.worklist.next_step import show_plan
from liverrisk.ui.written_reports.of_patient import show_pressing_report
from liverrisk.workflows.models.monitoring import remember_shown

clinic = enter()
patient_id, who, toolbar = patient_bar(clinic)

page = PatientPage(clinic, patient_id)
patient = page.patient
remember_shown(clinic.registry, patient)
show_in_address(p=patient.history.key)

with who.container(gap=None):
    summary.show_identity(patient.history)
if clinic.may_record:
    page.add_part(partial(show_buttons, clinic, toolbar))

# What only some patients have is in containers. Streamlit knows a part by its position, so it would
# otherwise build all that follows anew, and lose a click that is made while a patient is opening.
with st.container():
    show_stepper(patient_id)
page.add_part(lambda now: show_plan(clinic, patient_id, now.plan))
page.add_part(partial(show_unreviewed, clinic))
with st.container():
    show_pressing_report(clinic, patient.history)
    summary.show_cautions(patient)
    summary.show_latest(patient)
trends, beside = st.container(key="trends").columns([3, 2], gap="medium")
with trends:
    charts.show_trends(patient)
with beside.container(gap="xsmall"):
    with st.container(gap="xsmall"):
        show_risk(patient)
    view_groups = st.container(gap="xsmall")
page.add_part(partial(show_tabs, clinic, view_groups))
prepare_next_patient(clinic, patient_id)
