"""An upload from start to finish: choose the files, answer the questions, check, and save."""

from dataclasses import replace

import streamlit as st

from liverrisk.demo.examples import example_files, example_zip
from liverrisk.intake.sources import Source
from liverrisk.records.scans.views import Viewpoint
from liverrisk.ui import forms
from liverrisk.ui.common.page import Clinic, download, showing_refusals
from liverrisk.ui.common.patient_picker import UPLOADING, choose_patient, preselect
from liverrisk.ui.patient.details_form import add_dialog, edit_dialog
from liverrisk.ui.patient.lab_form import result_fields
from liverrisk.ui.upload import preview, questions, saving
from liverrisk.ui.upload.draft import UploadDraft, begin, current_draft
from liverrisk.ui.upload.files import draft_for, show_files
from liverrisk.ui.upload.images import show_images
from liverrisk.workflows.imports.drafts import Choices
from liverrisk.workflows.imports.saved_answers import EVERY_SOURCE, saved_sources
from liverrisk.workflows.patients import history_of


def show_upload(clinic: Clinic) -> None:
    """Draw the upload of one patient's visit or a whole clinic's files, with its preview."""
    patient_id = _choose_whose(clinic)
    draft = draft_for(patient_id)
    with forms.on_page(f"upload {draft.token}") as form:
        choices = _ask_about_all(clinic, form, draft)
        show_files(draft)
        with st.expander("Type lab results"):
            typed = result_fields(form, clinic.units)
        draft.has_typed_results = bool(typed)

        saving.show_receipt(draft)
        if draft.has_work:
            with showing_refusals():
                _show_preview(
                    clinic, form, draft, replace(choices, patient_id=patient_id, typed=typed)
                )
        elif clinic.registry.simulated:
            _offer_examples()


def show_exports_upload(clinic: Clinic) -> None:
    """Draw the upload of a whole clinic's files, without the fields for one patient's visit."""
    draft = current_draft()
    if draft.has_work and (draft.patient_id or draft.has_typed_results):
        st.warning("An upload for one patient has not been saved yet. Save or clear it first.")
        st.page_link("pages/upload.py", label="Go to Upload")
        return
    draft.patient_id = None
    with forms.on_page(f"upload {draft.token}") as form:
        show_files(draft)
        choices = _ask_source(clinic, form, draft)
        saving.show_receipt(draft)
        if draft.has_work:
            with showing_refusals():
                _show_preview(clinic, form, draft, choices)


def _choose_whose(clinic: Clinic) -> str | None:
    """Draw the patient picker. Returns the chosen ID, or `None` for whoever the files name."""
    with st.container(horizontal=True, vertical_alignment="bottom"):
        patient_id = choose_patient(clinic, UPLOADING, "Whoever the files name")
        if st.button("New patient", icon=":material/person_add:"):
            add_dialog(clinic)
        if patient_id and st.button("Edit", icon=":material/edit:"):
            clinic.log_view("Patient", [patient_id])
            edit_dialog(clinic, history_of(clinic.registry, patient_id, clinic.today).patient)
    return patient_id


def _ask_about_all(clinic: Clinic, form: forms.Form, draft: UploadDraft) -> Choices:
    """Draw the fields that apply to every file, and return them with the answers so far."""
    with st.container(horizontal=True):
        day = form.day(
            "Date of the visit",
            draft.start.day,
            latest=clinic.today,
            help="For pictures and typed results. DICOM files and tables keep their own dates.",
        )
        viewpoint = form.select(
            "Viewpoint of all images",
            {each: each.label for each in Viewpoint},
            draft.start.viewpoint,
            placeholder="Suggested, or set one by one",
        )
        return replace(_ask_source(clinic, form, draft), day=day, viewpoint=viewpoint)


def _ask_source(clinic: Clinic, form: forms.Form, draft: UploadDraft) -> Choices:
    """Draw the field that names the files' source, and return it with the answers so far."""
    source_name = form.select(
        "Source",
        [name for name in saved_sources(clinic.registry) if name != EVERY_SOURCE],
        draft.start.source_name or None,
        placeholder="Optional",
        accept_new_options=True,
        help="Type a laboratory's name to save your answers about its files, or pick one to "
        "use them.",
    )
    return Choices(
        answers=draft.shared_answers,
        answers_by_table={table: dict(own) for table, own in draft.answers.items() if own},
        source_name=source_name or "",
    )


def _show_preview(clinic: Clinic, form: forms.Form, draft: UploadDraft, choices: Choices) -> None:
    upload, forecast = draft.preview(clinic, choices)
    clinic.log_view("Upload preview", preview.count_contents(upload))
    preview.show_account(forecast)
    questions.show_questions(form, draft)
    preview.show_refused(upload, forecast)
    preview.show_whose(upload)
    preview.show_changes(forecast)
    show_images(clinic, form, upload)
    preview.show_labs(upload, clinic.units)
    questions.show_mappings(form, draft, upload)
    saving.show_save(clinic, form, draft, upload)


def _offer_examples() -> None:
    with st.container(horizontal=True):
        if st.button("Try the example files", icon=":material/science:"):
            examples = example_files().items()
            begin(UploadDraft(files={name: Source.of_bytes(name, data) for name, data in examples}))
            preselect(UPLOADING, None)
            st.rerun()
        download("Download them", example_zip, "liverrisk-examples.zip")
