"""Save a previewed upload, and say what happened."""

from dataclasses import dataclass

import streamlit as st

from liverrisk.intake.questions import Reach
from liverrisk.intake.tables.columns import answer_key
from liverrisk.records.imports.accounts import Counts
from liverrisk.ui import forms
from liverrisk.ui.common.page import Clinic, counted, download, progress_bar
from liverrisk.ui.common.patient_picker import open_ct, open_patient
from liverrisk.ui.forms import Form
from liverrisk.ui.upload.draft import UploadDraft, begin
from liverrisk.ui.upload.preview import count_contents, not_stored_phrases
from liverrisk.workflows.imports.drafts import Preview
from liverrisk.workflows.imports.refused_rows import refused_rows_csv
from liverrisk.workflows.imports.saved_answers import add_answers, layout_of, place_of_answer
from liverrisk.workflows.imports.saving import save
from liverrisk.workflows.imports.waiting import apply_answers

_KEY = "upload receipt"


@dataclass(frozen=True)
class _Receipt:
    """What a saved upload did, kept in the session to show on the emptied Upload page."""

    counts: Counts
    read_again: Counts
    """The counts for earlier imports' rows that were waiting for an answer given in this one."""
    needs_a_person: bool
    patient_ids: list[str]
    refused_csv: bytes
    next_draft: str
    """The token of the empty draft that followed the save."""
    viewable: str
    """What it held for the CT page: "CT", "MRI", "CT or MRI", or nothing."""

    @property
    def text(self) -> str:
        stored = self.counts.stored
        first = f"Saved {counted(stored, 'record')}" if stored else "No new record was saved"
        return "; ".join([first, *not_stored_phrases(self.counts)]) + "."


def show_save(clinic: Clinic, form: Form, draft: UploadDraft, preview: Preview) -> None:
    """Draw the upload's Save and Clear buttons. Saving stores it, and remembers lasting answers."""
    pairs = {pair for answers in draft.answers.values() for pair in answers.items()}
    given, source_name = dict(pairs), preview.choices.source_name
    with st.bottom:
        buttons = form.buttons

    def save_upload() -> _Receipt:
        with progress_bar() as progress:
            summary = save(clinic.registry, preview, clinic.actor, clinic.today, progress)
        _remember_lasting_answers(clinic, draft, preview)
        if remember and source_name:
            add_answers(clinic.registry, clinic.actor, source_name, given)
        receipt = st.session_state[_KEY] = _Receipt(
            counts=summary.counts,
            read_again=apply_answers(clinic.registry, clinic.actor, clinic.today),
            needs_a_person=bool(summary.held or summary.refused),
            patient_ids=list(count_contents(preview)),
            refused_csv=refused_rows_csv(preview) if summary.refused else b"",
            next_draft=begin(UploadDraft(patient_id=preview.choices.patient_id)).token,
            viewable=" or ".join(sorted({e.modality for e in preview.cts if e.patient_id})),
        )
        return receipt

    form.submit("Save", save_upload, lambda receipt: receipt.text, icon=":material/save:")
    if buttons.button("Clear", key=f"clear {draft.token}"):
        forms.confirm(
            "Clear this upload",
            "Its files and typed results have not been saved, and will be discarded.",
            "Clear the upload",
            lambda: begin(UploadDraft(patient_id=preview.choices.patient_id)),
            "The upload was cleared.",
        )
    with buttons:
        remember = bool(given and len(given) == len(pairs)) and form.checkbox(
            "Remember my answers for this source",
            disabled=not source_name,
            help="For dates and units, which differ between laboratories. Name the source above "
            "first. What you say about tests and columns is always remembered.",
        )
        if not form.is_edited:  # The page's script sees this key, and asks before the tab closes.
            st.container(key="unsaved-upload", width="content").caption("Not saved yet")


def show_receipt(draft: UploadDraft) -> None:
    """Say what the last saved upload stored, with links to its patient and to anything waiting.

    It shows only until something new has been started, so that it is never taken to be about that.
    """
    receipt: _Receipt | None = st.session_state.get(_KEY)
    if receipt is None or draft.has_work or receipt.next_draft != draft.token:
        st.session_state.pop(_KEY, None)
        return
    (st.warning if receipt.needs_a_person else st.success)(receipt.text)
    if stored := receipt.read_again.stored:
        st.success(f"Your answers also let in {counted(stored, 'record')} that had been waiting.")
    with st.container(horizontal=True):
        if len(receipt.patient_ids) == 1 and st.button("Open the patient", type="primary"):
            open_patient(receipt.patient_ids[0])
        may_view = len(receipt.patient_ids) == 1 and receipt.viewable
        if may_view and st.button(f"Open the {receipt.viewable}"):
            open_ct(receipt.patient_ids[0])
        if receipt.needs_a_person:
            st.page_link("pages/imports.py", label="Check what is waiting")
        if receipt.refused_csv:
            download("Refused rows", lambda: receipt.refused_csv, "refused.csv")


def _remember_lasting_answers(clinic: Clinic, draft: UploadDraft, preview: Preview) -> None:
    """Save the answers that hold beyond one table, such as what a column or a test is."""
    for table in preview.tables:
        answers, layout = draft.answers.get(table.name, {}), layout_of(table.table.sheet.headers)
        reaches = {answer_key(header): Reach.LAYOUT for header in table.table.sheet.headers}
        reaches |= {key: each.reach for key, each in draft.questions.get(table.name, {}).items()}
        for key, reach in reaches.items():
            if key in answers and reach is not Reach.TABLE:
                source_name, saved_key = place_of_answer(
                    key, reach, preview.choices.source_name, layout
                )
                add_answers(clinic.registry, clinic.actor, source_name, {saved_key: answers[key]})
