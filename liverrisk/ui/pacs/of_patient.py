"""The patient page's PACS tab: their studies there, each with a button that fetches it."""

import time

import streamlit as st

from liverrisk.records.errors import RefusedError
from liverrisk.ui.common.markdown import plain
from liverrisk.ui.common.page import Clinic, counted, finish_change, showing_refusals
from liverrisk.workflows.pacs import of_patient
from liverrisk.workflows.pacs.listing import FoundStudy
from liverrisk.workflows.pacs.storing import Fetched

_LISTED, _KEPT_SECONDS = "studies at the PACS", 120
_STATES = {
    None: "",
    True: " :green-badge[Fetched]",
    False: " :orange-badge[Not on this record] :small[Since it was fetched, it has been withdrawn "
    "or moved, or it waits on the Imports page.]",
}


def show_pacs_studies(clinic: Clinic, patient_id: str) -> None:
    """List the liver studies that the PACS has of a patient, and the others on request."""
    if st.button("Ask the PACS again", icon=":material/refresh:"):
        st.session_state.pop(_LISTED, None)
    try:
        found = _listed(clinic, patient_id)
    except RefusedError as error:
        st.error(plain(error))
        return
    fetched = of_patient.fetched_already(clinic.registry, patient_id)
    of_liver = [each for each in found if each.is_of_liver]
    if not of_liver:
        st.caption("The PACS lists no ultrasound, CT or MRI of the liver under this patient's ID.")
    for each in of_liver:
        _show_study(clinic, patient_id, each, fetched)
    if others := [each for each in found if not each.is_of_liver]:
        with st.expander(f"Other studies: {len(others):,}"):
            for each in others:
                _show_study(clinic, patient_id, each, fetched)


def _listed(clinic: Clinic, patient_id: str) -> list[FoundStudy]:
    """The PACS's list, kept for a little while, so that each click does not ask for it again."""
    whose, asked_at, found = st.session_state.get(_LISTED, (None, 0, []))
    if whose != patient_id or time.monotonic() > asked_at + _KEPT_SECONDS:
        with st.spinner("Asking the PACS"):
            found = of_patient.studies_at_pacs(clinic.registry, clinic.actor, patient_id)
        st.session_state[_LISTED] = (patient_id, time.monotonic(), found)
    return list(found)


def _show_study(
    clinic: Clinic, patient_id: str, found: FoundStudy, fetched: dict[str, bool]
) -> None:
    study = found.study
    is_fetched = study.study_uid in fetched
    words = (
        study.description or "No description",
        ", ".join(sorted(study.modalities)),
        counted(study.files, "file") if study.files else "",
    )
    line = f"**{plain(study.day or 'No date')}** {plain(' · '.join(filter(None, words)))}"
    with st.container(horizontal=True, vertical_alignment="center", width=900):
        st.markdown(line + _STATES[fetched.get(study.study_uid)], width="stretch")
        is_pressed = found.modality is not None and st.button(
            "Fetch again" if is_fetched else "Fetch",
            key=f"fetch {patient_id} {study.study_uid}",
            type="tertiary" if is_fetched else "secondary",
        )
    with st.container(width=900):
        if found.doubt:
            st.warning(plain(f"It may be someone else's. {found.doubt}"))
        if is_pressed:
            _fetch(clinic, patient_id, found)


def _fetch(clinic: Clinic, patient_id: str, found: FoundStudy) -> None:
    with showing_refusals():
        with st.spinner("Fetching the study", show_time=True):
            fetched = of_patient.fetch_studies(
                clinic.registry, clinic.actor, patient_id, [found], clinic.today
            )
        if fetched.failures or fetched.counts.held or fetched.counts.refused:
            st.warning(plain(" ".join([*fetched.failures, _account(fetched)])))
        else:
            finish_change(_account(fetched))


def _account(fetched: Fetched) -> str:
    counts = fetched.counts
    parts = {
        "stored": counts.stored,
        "here already": counts.duplicates,
        "waiting to be matched, on the Imports page": counts.held,
        "refused, as the Imports page explains": counts.refused,
        "not used": counts.left_out,
    }
    told = [f"{counted(number, 'file')} {what}" for what, number in parts.items() if number]
    return f"{'; '.join(told)}." if told else "Nothing was stored."
