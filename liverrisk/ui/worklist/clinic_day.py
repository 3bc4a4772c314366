"""Paste the list of patients who are coming to one day's clinic, and step through them."""

from itertools import pairwise
from typing import Any

import pandas as pd
import streamlit as st

from liverrisk.clinical.surveillance.steps import Status
from liverrisk.ui.common.markdown import plain
from liverrisk.ui.common.page import Clinic
from liverrisk.ui.common.patient_picker import REVIEWED, open_patient, preselect
from liverrisk.ui.common.risk_column import RISK_HEADING, risk_cell
from liverrisk.ui.worklist.next_step import badge
from liverrisk.workflows.patient.ahead import prepare_review
from liverrisk.workflows.worklist.clinic_day import clinic_list
from liverrisk.workflows.worklist.entries import rows_for
from liverrisk.workflows.worklist.risks import with_risks

_KEY = "clinic day"


def show_clinic_list(clinic: Clinic) -> None:
    """Draw a box for pasting a clinic's list, and the next step of each patient found in it."""
    pasted = st.text_area(
        "Paste the clinic's patient IDs",
        key="clinic paste",
        placeholder="One to a line. Times, names, ages and rooms can be beside them.",
        persist_state="session",
    )
    found = clinic_list(clinic.registry, pasted)
    patient_ids = found.patient_ids
    if found.unknown:
        st.warning(plain(f"Not in the registry: {'; '.join(found.unknown)}"))
    if found.unclear:
        st.warning(
            plain(
                "Left out, because a number here could be an age, a room, a time or a year. Paste "
                f"the ID alone, or with the patient's name: {'; '.join(found.unclear)}"
            )
        )
    if not patient_ids:
        return
    rows = with_risks(clinic.registry, rows_for(clinic.registry, patient_ids), clinic.today)
    clinic.log_view("Clinic day", patient_ids)
    st.table(list(map(_cells, rows.itertuples())), border="horizontal", hide_index=True)
    if st.button("Start with the first", type="primary"):
        st.session_state[_KEY] = patient_ids
        open_patient(patient_ids[0])
    prepare_review(clinic.registry, patient_ids[0], clinic.today)


def _cells(row: Any) -> dict[str, str]:
    risk = risk_cell(row)
    return {
        "ID": plain(row.patient_id),
        "Name": plain(row.name or ""),
        "State": badge(Status(row.status)),
        "Next step": plain(row.action),
        "Due": "" if pd.isna(row.due) else plain(row.due.date()),
        "Why": plain(f"{row.reason} {row.notes}"),
        RISK_HEADING: plain(risk and f"{risk} ({row.risk_standing})"),
    }


def show_stepper(patient_id: str) -> None:
    """Draw "Previous patient" and "Next patient", if this patient is on the pasted clinic list."""
    patient_ids = st.session_state.get(_KEY, [])
    if patient_id not in patient_ids:
        return
    position = patient_ids.index(patient_id)
    with st.container(horizontal=True, vertical_alignment="center"):
        for label, target in (("Previous patient", position - 1), ("Next patient", position + 1)):
            other = patient_ids[target] if 0 <= target < len(patient_ids) else None
            st.button(label, disabled=other is None, on_click=preselect, args=[REVIEWED, other])
        st.text(f"{position + 1} of {len(patient_ids)} in this clinic")


def prepare_next_patient(clinic: Clinic, patient_id: str) -> None:
    """Begin to work out the review of whoever follows this patient on the pasted clinic list."""
    if following := dict(pairwise(st.session_state.get(_KEY, []))).get(patient_id):
        prepare_review(clinic.registry, following, clinic.today)
