"""Export one patient's whole record, or erase it."""

from functools import partial

import streamlit as st

from liverrisk.records.errors import RefusedError
from liverrisk.records.patient import id_key
from liverrisk.ui.page import Clinic, counted, download, refusals
from liverrisk.ui.patient_summary import show_record_card
from liverrisk.ui.picker import pick_patient
from liverrisk.workflows import patient_rights
from liverrisk.workflows.patient_rights import Erased
from liverrisk.workflows.patients import history_of

_RECEIPT = "erasure receipt"


def show_export(clinic: Clinic) -> None:
    with st.container(width=720):
        if patient_id := pick_patient(clinic, "Patient", "exported patient"):
            show_record_card(clinic, history_of(clinic.registry, patient_id, clinic.today))
            make = partial(
                patient_rights.whole_record, clinic.registry, clinic.actor, patient_id, clinic.today
            )
            download("Their whole record", make, "patient-record.zip", [patient_id])
        st.caption(
            "A ZIP with the review, every record and correction, the original images, and who has "
            "looked at them. Read it before it is handed over: notes, and the headers of a study "
            "that was moved to them, may name other people."
        )


def show_erasure(clinic: Clinic) -> None:
    with st.container(width=720):
        # Typed, since a patient whose import was withdrawn is in no list.
        receipts = st.session_state.setdefault(_RECEIPT, [])
        typed = st.text_input("The patient's ID", key=f"erased patient {len(receipts)}").strip()
        if typed:
            with refusals():
                _show_erasure_form(clinic, typed, receipts)
        elif receipts:
            _show_receipt(receipts[-1])


def _show_erasure_form(clinic: Clinic, typed: str, receipts: list[Erased]) -> None:
    found = patient_rights.to_be_erased(clinic.registry, clinic.actor, typed, clinic.today)
    if found.history:
        show_record_card(clinic, found.history)
    if len(found.ids) > 1:
        st.text(f"These merged IDs all go: {', '.join(found.ids)}")
    if found.withdrawn_names:
        st.text(f"A withdrawn record with this ID goes: {'; '.join(found.withdrawn_names)}")
    with st.form(f"erase {found.ids}", border=False, enter_to_submit=False):
        withdrawn_only = bool(found.history and found.withdrawn_names) and st.checkbox(
            "That was someone else: erase the withdrawn record alone"
        )
        st.warning(
            "Their records, images and cases in signed minutes go for good. Others wait while the "
            "registry is rewritten."
        )
        reason = st.text_input("Reason, without their name")
        again = st.text_input("Type the ID again")
        if st.form_submit_button("Erase this patient", type="primary"):
            if id_key(again) != id_key(typed):
                raise RefusedError("The two IDs differ. Nothing was erased.")
            with st.spinner("Rewriting the registry without them"):
                receipts.append(
                    patient_rights.erase(
                        clinic.registry, clinic.actor, typed, reason, withdrawn_only=withdrawn_only
                    )
                )
            st.rerun()


def _show_receipt(erased: Erased) -> None:
    st.success("The patient is erased from the registry.")
    if erased.shared_files:
        st.warning(
            f"Kept: {counted(erased.shared_files, 'image file')} filed under another patient too, "
            "or moved to one. Headers and pixels may name the erased patient."
        )
    if erased.copies:
        st.markdown("**These copies are still to be deleted.** Make a new backup first.")
        for path, state in erased.copies.items():
            st.text(f"{path}\n{state}.")
    else:
        st.markdown("No backup or export that LiverRisk knows of holds them.")
    st.caption(
        "The inbox folder is untouched. To see what people downloaded, search the audit trail for "
        "“erased”."
    )
