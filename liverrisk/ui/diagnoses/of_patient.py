"""On the patient's page: which code or phrase gave each of their details."""

from functools import partial

import pandas as pd
import streamlit as st

from liverrisk.records.history import History
from liverrisk.ui import forms
from liverrisk.ui.common.markdown import plain
from liverrisk.ui.common.page import Clinic
from liverrisk.ui.common.wording import as_shown
from liverrisk.ui.diagnoses.proposals import decide_each
from liverrisk.ui.forms import Form
from liverrisk.workflows.diagnoses.evidence import DetailSource, evidence_of
from liverrisk.workflows.diagnoses.proposals import proposals_of
from liverrisk.workflows.patient.corrections import remove


def show_diagnoses(clinic: Clinic, history: History) -> None:
    """List what the patient's problem and medicine lists say. A clinician can remove an entry."""
    evidence = evidence_of(history)
    if not evidence:
        st.markdown("No problem list or medicine list has been imported for this patient.")
        return
    table = pd.DataFrame(
        {
            "Detail": each.detail,
            "Now": as_shown(each.now),
            "Listed as": each.wording,
            "Read as": each.meaning,
            "Dates": as_shown(each.dates),
        }
        for each in evidence
    )
    st.dataframe(table, hide_index=True, height="content")
    if not clinic.may_record:
        return
    with st.container(horizontal=True):
        if proposals_of(history) and st.button("Confirm or reject the outcome"):
            forms.dialog("Proposed outcome", decide_each, clinic, history)
        if st.button("Remove an entry"):
            forms.dialog("Remove an entry", _remove, clinic, history.patient_id, evidence)


def _remove(form: Form, clinic: Clinic, patient_id: str, evidence: list[DetailSource]) -> None:
    st.markdown(f"Patient **{plain(patient_id)}**. Importing the entry again will not restore it.")
    labels = {each.fact_ids: f"{each.meaning}: {each.wording}" for each in evidence}
    fact_ids = form.select("Entry", labels, required=True) or ()
    reason = form.text("Reason", required=True)
    form.submit(
        "Remove it",
        partial(remove, clinic.registry, clinic.actor, "diagnoses", fact_ids, reason),
        "Removed. It stays in the history.",
    )
