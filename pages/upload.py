"""Bring in a visit, or a whole clinic: preview first, then save."""

from functools import partial
from io import BytesIO

import streamlit as st

from liverrisk.demo.examples import example_files, example_zip
from liverrisk.intake.sources import Source
from liverrisk.records.access import Role
from liverrisk.records.views import Viewpoint
from liverrisk.ui import upload_preview, upload_questions, upload_saving
from liverrisk.ui.lab_form import typed_results
from liverrisk.ui.page import day_input, download, enter, refusals
from liverrisk.ui.patient_form import add_dialog, edit_dialog
from liverrisk.ui.picker import UPLOADING, choose_patient, preselect
from liverrisk.ui.upload_draft import draft_for, new_draft
from liverrisk.workflows.patients import history_of
from liverrisk.workflows.preview import Choices
from liverrisk.workflows.sources import saved_answers, saved_sources

clinic = enter(Role.CLINICIAN)
st.title("Upload", anchor=False)
with st.container(horizontal=True, vertical_alignment="bottom"):
    patient_id = choose_patient(clinic, UPLOADING, "Whoever the files name")
    if st.button("New patient", icon=":material/person_add:"):
        add_dialog(clinic)
    if patient_id and st.button("Edit", icon=":material/edit:"):
        clinic.views("Patient", [patient_id])
        edit_dialog(clinic, history_of(clinic.registry, patient_id, clinic.today).patient)
    draft = draft_for(patient_id)
    day = day_input(
        "Date of the visit",
        None,
        clinic.today,
        key=f"day {draft.token}",
        help="For pictures and typed results. DICOM files and tables keep their own dates.",
    )
    viewpoint = st.selectbox(
        "Viewpoint of all images",
        list(Viewpoint),
        None,
        lambda each: each.label,
        key=f"viewpoint {draft.token}",
        placeholder="Suggested, or set one by one",
    )
    source = st.selectbox(
        "Source",
        list(saved_sources(clinic.registry)),
        None,
        key=f"source {draft.token}",
        placeholder="Optional",
        accept_new_options=True,
        help=(
            "Type a laboratory's name to save your answers about its files, or pick one to "
            "use them."
        ),
    )

uploads = st.file_uploader(
    "Ultrasound (DICOM, PNG, JPEG), CT (DICOM), tables (CSV, TSV, xlsx), lab messages (HL7, "
    "FHIR), or a ZIP of them",
    accept_multiple_files=True,
    key=f"files {draft.token}",
)
with st.expander("Type lab results"):
    typed = typed_results(f"typed {draft.token}")

sources = [Source(file.name, file.size, partial(BytesIO, file.getvalue())) for file in uploads]
sources += draft.brought
draft.about_files([file.file_id for file in uploads])
if not (sources or typed):
    upload_saving.show_receipt(draft)
    if clinic.registry.simulated:
        with st.container(horizontal=True):
            if st.button("Try the example files", icon=":material/science:"):
                new_draft(brought=[Source.of_bytes(*file) for file in example_files().items()])
                preselect(UPLOADING, None)
                st.rerun()
            download("Download them", example_zip, "liverrisk-examples.zip")
    st.stop()

saved = saved_answers(clinic.registry, source or "")
with refusals():
    answers = {table: given for table, given in draft.answers.items() if given}
    choices = Choices(patient_id, day, viewpoint, saved, answers, typed)
    preview = draft.preview(clinic, sources, choices)
    clinic.views("Upload preview", upload_preview.contents(preview))
    upload_questions.show_questions(draft, preview)
    upload_preview.show_refused(preview)
    upload_preview.show_whose(preview)
    upload_preview.show_contact_sheet(clinic, draft, preview)
    upload_preview.show_labs(preview)
    upload_questions.show_mappings(draft, preview)
    upload_saving.show_save(clinic, draft, preview, source, saved)
