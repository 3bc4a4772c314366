"""Step through the patients of one clinic."""

import pandas as pd
import streamlit as st

from liverrisk.clinical.steps import Status
from liverrisk.ui.markdown import plain
from liverrisk.ui.next_step import badge
from liverrisk.ui.page import Clinic
from liverrisk.ui.picker import REVIEWED, open_patient, preselect
from liverrisk.workflows.worklist import clinic_list, rows_for

_KEY = "clinic day"


def show_clinic_list(clinic: Clinic) -> None:
    pasted = st.text_area(
        "Paste the clinic's patient IDs",
        key="clinic paste",
        placeholder="One to a line. Times and names beside them are ignored.",
        persist_state="session",
    )
    patient_ids, unknown = clinic_list(clinic.registry, pasted)
    if unknown:
        st.warning(plain(f"Not in the registry: {'; '.join(unknown)}"))
    if not patient_ids:
        return
    rows = rows_for(clinic.registry, patient_ids)
    clinic.views("Clinic day", patient_ids)
    st.table(
        [
            {
                "ID": plain(row["patient_id"]),
                "Name": plain(row["name"] or ""),
                "State": badge(Status(row["status"])),
                "Next step": plain(row["action"]),
                "Due": "" if pd.isna(row["due"]) else f"{row['due']:%Y-%m-%d}",
                "Why": plain(f"{row['reason']} {row['notes']}"),
            }
            for row in rows.to_dict("records")
        ],
        border="horizontal",
        hide_index=True,
    )
    if st.button("Start with the first", type="primary"):
        st.session_state[_KEY] = patient_ids
        open_patient(patient_ids[0])


def show_stepper(patient_id: str) -> None:
    """On the patient page, while its patient is one of the clinic's."""
    patient_ids = st.session_state.get(_KEY, [])
    if patient_id not in patient_ids:
        return
    position = patient_ids.index(patient_id)
    with st.container(horizontal=True, vertical_alignment="center"):
        for label, target in (("Previous patient", position - 1), ("Next patient", position + 1)):
            if st.button(label, disabled=not 0 <= target < len(patient_ids)):
                preselect(REVIEWED, patient_ids[target])
                st.rerun()
        st.text(f"{position + 1} of {len(patient_ids)} in this clinic")
