"""Choose a patient, or go to a page with one chosen. The choice survives a change of page."""

from functools import partial
from typing import NoReturn

import streamlit as st

from liverrisk.ui import forms
from liverrisk.ui.common import address
from liverrisk.ui.common.page import Clinic
from liverrisk.ui.common.patient_link import follow_link
from liverrisk.ui.server.internals import Container
from liverrisk.workflows.patients import directory

REVIEWED, UPLOADING = "reviewed patient", "uploading patient"
"""The keys of the two patient choosers: the Patient and CT pages', and the Upload page's.

They are kept apart, so that reading about one patient never redirects an upload meant for another.
"""
_PAGES = {REVIEWED: "pages/patient.py", UPLOADING: "pages/upload.py"}


def preselect(key: str, patient_id: str | None) -> None:
    """Set the chooser `key` to this patient, or empty it, from the next time that it is drawn."""
    st.session_state[f"next {key}"] = patient_id


def open_patient(patient_id: str, key: str = REVIEWED) -> NoReturn:
    """Go to the Patient page with this patient chosen, or with `UPLOADING` to the Upload page."""
    preselect(key, patient_id)
    st.switch_page(_PAGES[key])


def open_ct(patient_id: str) -> NoReturn:
    """Go to the CT page, at this patient's newest study."""
    preselect(REVIEWED, patient_id)
    forms.forget_choice(f"study {patient_id}")  # So that the newest study is the one shown.
    st.switch_page("pages/ct.py")


def patient_labels(clinic: Clinic) -> dict[str, str]:
    """Every patient's label for a select box, "ID · name", by patient ID."""
    people = directory(clinic.registry)
    return {
        patient_id: f"{patient_id} · {name}" if name else patient_id
        for patient_id, name in zip(people["patient_id"], people["name"], strict=True)
    }


def choose_patient(
    clinic: Clinic, key: str, placeholder: str, *, labelled: bool = True
) -> str | None:
    """Draw a searchable box of all patients, and return the chosen ID, or `None` if it is empty.

    `key` is `REVIEWED` or `UPLOADING`. Pages that use the same key share the choice.
    """
    labels = patient_labels(clinic)
    # Two pages share a chooser, but Streamlit keeps each page's widgets apart.
    page, chosen, label = st.session_state.get(f"last {key}", (None, None, None))
    if page != st.context.url:
        st.session_state[key] = chosen
    if f"next {key}" in st.session_state:
        st.session_state[key] = st.session_state.pop(f"next {key}")
    wanted = st.session_state.get(key)
    if wanted not in labels:
        st.session_state[key] = None
    elif labels[wanted] != label:
        # The browser reports its choice by label, so it must be told when a name changes.
        st.session_state[key] = wanted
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
    st.session_state[f"last {key}"] = (st.context.url, patient_id, labels.get(patient_id or ""))
    return patient_id


def patient_bar(clinic: Clinic) -> tuple[str, Container, Container]:
    """Draw the bar at the top of a patient's page. The page stops here until a patient is chosen.

    Returns the patient's ID, a container for their name, and a container for buttons. The page
    puts the patient's key in its address, as `p`.
    """
    follow_link(clinic, partial(preselect, REVIEWED))
    who, tools = st.columns([2, 3], vertical_alignment="center")
    toolbar = tools.container(horizontal=True, vertical_alignment="center", gap="xsmall")
    with toolbar:
        patient_id = choose_patient(clinic, REVIEWED, "Search by ID or name", labelled=False)
    if patient_id is None:
        address.show_in_address(p=None, study=None)
        who.title("Choose a patient", anchor=False)
        forms.stop_page()
    return patient_id, who, toolbar
