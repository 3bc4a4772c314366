"""Choose a patient. The choice survives a change of page."""

from typing import NoReturn

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from liverrisk.ui.page import Clinic
from liverrisk.workflows.patients import directory

REVIEWED, UPLOADING = "reviewed patient", "uploading patient"
"""Kept apart, so that reading about one patient never redirects an upload meant for another."""
_PAGES = {REVIEWED: "pages/patient.py", UPLOADING: "pages/upload.py"}


def preselect(key: str, patient_id: str | None) -> None:
    """Takes effect the next time that the chooser is drawn."""
    st.session_state[f"next {key}"] = patient_id


def open_patient(patient_id: str, key: str = REVIEWED) -> NoReturn:
    preselect(key, patient_id)
    st.switch_page(_PAGES[key])


def open_ct(patient_id: str) -> NoReturn:
    preselect(REVIEWED, patient_id)
    st.switch_page("pages/ct.py")


def patient_labels(clinic: Clinic) -> dict[str, str]:
    people = directory(clinic.registry)
    return {
        patient_id: f"{patient_id} · {name}" if name else patient_id
        for patient_id, name in zip(people["patient_id"], people["name"], strict=True)
    }


def pick_patient(
    clinic: Clinic, label: str, key: str, placeholder: str = "Search by ID or name"
) -> str | None:
    """For one form. The choice is not carried to other pages."""
    labels = patient_labels(clinic)
    return st.selectbox(
        label,
        labels,
        None,
        labels.__getitem__,
        key,
        placeholder=placeholder,
        filter_mode="contains",
    )


def choose_patient(
    clinic: Clinic, key: str, placeholder: str, *, labelled: bool = True
) -> str | None:
    labels = patient_labels(clinic)
    # Two pages share a chooser, but Streamlit keeps each page's widgets apart.
    page, chosen = st.session_state.get(f"last {key}", (None, None))
    if page != st.context.url:
        st.session_state[key] = chosen
    if f"next {key}" in st.session_state:
        st.session_state[key] = st.session_state.pop(f"next {key}")
    if st.session_state.get(key) not in labels:
        st.session_state[key] = None
    patient_id: str | None = st.selectbox(
        "Patient",
        list(labels),
        index=None,
        format_func=labels.__getitem__,
        key=key,
        placeholder=placeholder,
        filter_mode="contains",
        label_visibility="visible" if labelled else "collapsed",
        persist_state="session",
    )
    st.session_state[f"last {key}"] = (st.context.url, patient_id)
    return patient_id


def patient_bar(clinic: Clinic) -> tuple[str, DeltaGenerator, DeltaGenerator]:
    """The patient, and places for their name and tools. The page stops until one is chosen."""
    who, tools = st.columns(2, vertical_alignment="center")
    toolbar = tools.container(horizontal=True, vertical_alignment="center", gap="xsmall")
    with toolbar:
        patient_id = choose_patient(clinic, REVIEWED, "Search by ID or name", labelled=False)
    if patient_id is None:
        who.title("Choose a patient", anchor=False)
        st.stop()
    return patient_id, who, toolbar
