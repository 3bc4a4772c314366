"""The patient page's buttons and tabs, whose clicks leave the rest of the page as it is."""

from collections.abc import Callable
from datetime import date
from functools import partial

import streamlit as st

from liverrisk.clinical.surveillance.scans import scans_of
from liverrisk.records.errors import RefusedError
from liverrisk.ui.common.fragments import as_fragment
from liverrisk.ui.common.page import Clinic, download
from liverrisk.ui.common.patient_picker import REVIEWED, UPLOADING, open_patient
from liverrisk.ui.diagnoses.of_patient import show_diagnoses
from liverrisk.ui.pacs.of_patient import show_pacs_studies
from liverrisk.ui.patient import charts, copy_note, identifiers, images, tumour
from liverrisk.ui.patient.details_form import edit_dialog
from liverrisk.ui.patient.labs import show_labs
from liverrisk.ui.patient.record_forms import RecordKind, kind_of, record_dialog
from liverrisk.ui.patient.records import show_history, show_records, show_scores
from liverrisk.ui.patient.risk import show_risk_detail
from liverrisk.ui.server.internals import Container
from liverrisk.ui.written_reports.deciding import current_sitting
from liverrisk.ui.written_reports.of_patient import show_reports
from liverrisk.workflows.pacs.sessions import has_pacs
from liverrisk.workflows.patient.review import Review, review, review_revision


class PatientPage:
    """One drawing of a patient's page. Making one reads the patient, and logs the view."""

    def __init__(self, clinic: Clinic, patient_id: str) -> None:
        self._clinic, self._patient_id = clinic, patient_id
        # Before the reading, so that a change which is made meanwhile is noticed at the next click.
        self._revision = self._revision_now()
        self.patient = self._read()

    def add_part(self, draw: Callable[[Review], None]) -> None:
        """Draw a part that answers its own clicks, each time from the review as it then is."""

        def draw_afresh() -> None:
            if st.session_state.get(REVIEWED) != self._patient_id or self._revision_now() is None:
                st.rerun()
            draw(self._read())

        as_fragment(
            self._clinic, partial(draw, self.patient), draw_afresh, is_outdated=self._is_outdated
        )

    def _read(self) -> Review:
        patient = review(self._clinic.registry, self._patient_id, self._clinic.today)
        self._clinic.log_view("Patient", [self._patient_id])
        return patient

    def _is_outdated(self) -> bool:
        # A report's category is saved by the top of the page, wherever it was pressed.
        return self._revision_now() != self._revision or current_sitting().pressed is not None

    def _revision_now(self) -> object:
        """`None` if the patient has been merged away, withdrawn or erased."""
        try:
            return review_revision(self._clinic.registry, self._patient_id)
        except RefusedError:
            return None


def show_buttons(clinic: Clinic, toolbar: Container, patient: Review) -> None:
    """Add to the toolbar the buttons with which a clinician records, edits, copies and prints."""
    patient_id = patient.history.patient_id
    with toolbar:
        if kind := st.menu_button("Record", list(RecordKind), icon=":material/add:"):
            record_dialog(clinic, patient_id, kind, _last_unread_day(patient, kind))
        if st.button("Edit", icon=":material/edit:"):
            edit_dialog(clinic, patient.history.patient)
        if st.button("Identifiers", icon=":material/badge:"):
            identifiers.identifiers_dialog(clinic, patient_id)
        if st.button("Upload", icon=":material/upload:"):
            open_patient(patient_id, UPLOADING)
        copy_note.show_copy_button(clinic, patient)
        download("PDF", partial(_as_pdf, clinic, patient_id), "review.pdf", [patient_id])


def _last_unread_day(patient: Review, kind: RecordKind) -> date | None:
    scans = scans_of(patient.history)
    unread = (each for each in (*scans.unread, *scans.unconfirmed) if kind_of(each) == kind)
    return max((each.date for each in unread), default=None)


def _as_pdf(clinic: Clinic, patient_id: str) -> bytes:
    """The patient as they now are, since a download's click does not draw the page again."""
    from liverrisk.workflows.patient.printing import review_pdf

    return review_pdf(review(clinic.registry, patient_id, clinic.today))


def show_tabs(clinic: Clinic, view_groups: Container, patient: Review) -> None:
    """Draw the open tab, and in `view_groups` the scores of the visit that is open under Images."""
    others: dict[str, Callable[[], None]] = {
        "Left lobe": partial(charts.show_left_lobe, patient),
        "Labs": partial(show_labs, patient),
        "Scores": partial(show_scores, patient),
        "Risk": partial(show_risk_detail, clinic, patient),
        "Lesions": partial(tumour.show_lesions, clinic, patient.history),
        "Reports": partial(show_reports, clinic, patient.history),
        "Diagnoses": partial(show_diagnoses, clinic, patient.history),
        "Records": partial(show_records, clinic, patient),
        "Note": partial(copy_note.show_note, patient),
        "History": partial(show_history, clinic, patient),
    }
    if clinic.may_record and has_pacs():
        others["PACS"] = partial(show_pacs_studies, clinic, patient.history.patient_id)
    pictures, *tabs = st.tabs(["Images", *others], key="detail", on_change="rerun")
    visit = None
    if pictures.open:
        with pictures:
            visit = images.show_visits(clinic, patient)
    with view_groups:
        charts.show_view_groups(patient, visit)
    for tab, show in zip(tabs, others.values(), strict=True):
        if tab.open:
            with tab:
                show()
