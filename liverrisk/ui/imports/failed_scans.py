"""The stored scans that could not be scored or analysed, for a person to look at."""

import streamlit as st

from liverrisk.ui.common.long_lists import MOST_SHOWN, show_how_many_more
from liverrisk.ui.common.page import Clinic, finish_change, showing_refusals
from liverrisk.ui.common.wording import as_shown
from liverrisk.workflows.imports import failed_scans


def show_failed_scans(clinic: Clinic) -> None:
    """List the scans that could not be scored, if there are any, with a button to try again."""
    if not (scans := failed_scans.list_failed_scans(clinic.registry)):
        return
    shown = scans[:MOST_SHOWN]
    clinic.log_view("Scans that could not be scored", [each.patient_id for each in shown])
    with (
        st.expander(f"Scans that could not be scored: {len(scans):,}", expanded=True),
        showing_refusals(),
    ):
        st.caption(
            "These are stored, but have no result. If trying again does not help, export the scan "
            "again and remove this copy from the patient's record."
        )
        for scan in shown:
            with st.container(border=True):
                st.text(as_shown(f"{scan.patient_id} · {scan.day} · {scan.name}\n{scan.reason}"))
        show_how_many_more(len(scans))
        if st.button("Try scoring again"):
            failed_scans.try_again(clinic.registry, clinic.actor)
            finish_change("They will be tried again in the background.")
