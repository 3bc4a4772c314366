"""The files of an upload, which stay until they are saved or someone discards them."""

from functools import partial
from io import BytesIO
from typing import NoReturn

import streamlit as st

from liverrisk.intake.sources import Source
from liverrisk.ui import forms
from liverrisk.ui.common.markdown import plain
from liverrisk.ui.common.patient_picker import UPLOADING, preselect
from liverrisk.ui.upload.draft import UploadDraft, begin, current_draft

_MOST_LISTED = 12


def draft_for(patient_id: str | None) -> UploadDraft:
    """Return the upload in progress for the chosen patient, or a new one if it was another's.

    If another patient's upload has unsaved work, the page stops to ask what to do with it.
    """
    draft = current_draft()
    if patient_id is None or draft.patient_id in (None, patient_id):
        draft.patient_id = patient_id or draft.patient_id
        return draft
    if draft.has_work:
        _ask_whose(draft, patient_id)
    return begin(UploadDraft(patient_id=patient_id))


def _ask_whose(draft: UploadDraft, patient_id: str) -> NoReturn:
    """Stop the page to ask whether to go back to an unsaved upload, move it, or discard it."""
    earlier = plain(draft.patient_id)
    st.warning(f"The upload that you began for patient {earlier} has not been saved.")
    with st.container(horizontal=True):
        if st.button(f"Go back to {earlier}", type="primary"):
            preselect(UPLOADING, draft.patient_id)
            st.rerun()
        if st.button(f"It is for {plain(patient_id)}", key=f"move {patient_id}"):
            draft.patient_id = patient_id
            st.rerun()
        if st.button("Discard it", key=f"discard {draft.token}"):
            begin(UploadDraft(patient_id=patient_id))
            st.rerun()
    forms.stop_page()


def show_files(draft: UploadDraft) -> None:
    """Draw the uploader, keep its files in `draft`, and list any that were added earlier."""
    if draft.reopened:
        st.info(
            plain(f"These are the rows and files that were not stored from {draft.reopened.label}.")
        )
        return
    key = f"files {draft.token}"
    shown_before = st.session_state.get(f"shown {key}", [])

    def forget_removed() -> None:
        """Drop files that a person removed from the uploader. Leaving the page drops none."""
        still_there = {file.file_id for file in st.session_state[key]}
        for file_id in shown_before:
            if file_id not in still_there and file_id in draft.files:
                draft.remove_file(file_id)

    uploads = st.file_uploader(
        "Tables (CSV, Excel, ods), messages (HL7, FHIR), reports (PDF, DICOM), ultrasound (DICOM, "
        "PNG, JPEG), CT or MRI (DICOM), or a ZIP of them",
        accept_multiple_files=True,
        key=key,
        on_change=forget_removed,
    )
    shown = st.session_state[f"shown {key}"] = [file.file_id for file in uploads]
    for file in uploads:
        if file.file_id not in draft.files:
            draft.files[file.file_id] = Source(
                file.name, file.size, partial(BytesIO, file.getvalue())
            )
    earlier = [file_id for file_id in draft.files if file_id not in shown]
    if not earlier:
        return
    with st.container(horizontal=True, vertical_alignment="center", key="earlier-files"):
        st.markdown("Added earlier, and not saved yet:", width="content")
        for file_id in earlier[:_MOST_LISTED]:
            st.button(
                plain(draft.files[file_id].name),
                key=f"remove {file_id}",
                icon=":material/close:",
                help="Remove this file",
                on_click=draft.remove_file,
                args=(file_id,),
            )
        if len(earlier) > _MOST_LISTED:
            st.markdown(f"and {len(earlier) - _MOST_LISTED:,} more", width="content")
