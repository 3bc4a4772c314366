"""Add a patient, or edit one."""

from datetime import date
from enum import StrEnum
from typing import Any

import streamlit as st

from liverrisk.records.patient import DETAIL_RANGES, DETAILS, Aetiology, Patient
from liverrisk.ui.markdown import plain
from liverrisk.ui.page import Clinic, day_input, done, refusals
from liverrisk.ui.picker import UPLOADING, preselect
from liverrisk.workflows.patients import add_patient, edit_patient

_FIRST = ["name", "birth_date", "sex", "aetiology", "cirrhosis", "diabetes", "enrolled"]
_LATER = [field for field in DETAILS if field not in (*_FIRST, "nominal_dates")]


@st.dialog("Add a patient", width="large")
def add_dialog(clinic: Clinic) -> None:
    with st.form("add patient", border=False, enter_to_submit=False):
        patient_id = st.text_input("Patient ID", help="As in the DICOM files and lab exports.")
        details = _fields(Patient(0, ""), clinic.today)
        if st.form_submit_button("Add patient", type="primary"):
            with refusals():
                stored = add_patient(
                    clinic.registry, clinic.actor, patient_id, details, clinic.today
                )
                preselect(UPLOADING, stored)
                done(f"Patient {stored} added.")


@st.dialog("Edit the patient", width="large")
def edit_dialog(clinic: Clinic, patient: Patient) -> None:
    st.markdown(f"Patient **{plain(patient.patient_id)}**")
    with st.form(f"edit patient {patient.key}", border=False, enter_to_submit=False):
        details = _fields(patient, clinic.today)
        kind, when = st.columns(2, vertical_alignment="bottom")
        changed = kind.radio(
            "For clinical details, this is",
            [True, False],
            format_func={
                True: "a change in the patient",
                False: "a correction of a mistake",
            }.__getitem__,
            horizontal=True,
            help="A change leaves earlier visits' scores as they were. A correction revises them.",
        )
        since = day_input("Changed on", clinic.today, clinic.today, within=when)
        confirm = st.checkbox(
            "Ascites, encephalopathy, dialysis and BMI were checked on that day",
            help="Scores stop using these a year after they were last recorded.",
        )
        if st.form_submit_button("Save changes", type="primary"):
            with refusals():
                since = (since or clinic.today) if changed else None
                edit_patient(
                    clinic.registry,
                    clinic.actor,
                    patient,
                    details,
                    clinic.today,
                    since=since,
                    confirm=confirm,
                )
                done("Changes saved.")


def _fields(patient: Patient, today: date) -> dict[str, object]:
    with st.grid(3):
        values = {field: _widget(field, getattr(patient, field), today) for field in _FIRST}
    with st.expander("Contact details and risk factors"), st.grid(3):
        return values | {field: _widget(field, getattr(patient, field), today) for field in _LATER}


def _widget(field: str, value: Any, today: date) -> object:
    """Each can be left empty, which means unknown."""
    label, kind = DETAILS[field].label, DETAILS[field].kind
    if kind is date:
        return day_input(label, value, today)
    if kind is frozenset:
        causes = st.multiselect(label, list(Aetiology), sorted(value or ()), placeholder="Unknown")
        return frozenset(causes) or None
    if field in DETAIL_RANGES:
        low, high = map(kind, DETAIL_RANGES[field])
        return st.number_input(label, low, high, value, placeholder="Unknown")
    if kind is str:
        return st.text_input(label, value or "")
    options = [None, *(kind if issubclass(kind, StrEnum) else (True, False))]
    words = {None: "Unknown", True: "yes", False: "no"}
    return st.selectbox(
        label, options, options.index(value), lambda each: words.get(each, str(each))
    )
