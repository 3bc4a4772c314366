"""The button that puts a patient's note on the clipboard, and the tab that shows it."""

import streamlit as st

from liverrisk.ui.common.components import component
from liverrisk.ui.common.page import Clinic
from liverrisk.workflows import access_log
from liverrisk.workflows.patient.note import note_text
from liverrisk.workflows.patient.review import Review

_button = component(__file__)


def show_copy_button(clinic: Clinic, review: Review) -> None:
    """Draw "Copy note". Each copy is logged as an export."""
    patient_id = review.history.patient_id
    _button(
        data=note_text(review),
        key=f"copy-note-{review.history.key}",
        width="content",
        on_copied_change=lambda: access_log.log_export(
            clinic.registry, clinic.actor, "note", [patient_id]
        ),
    )


def show_note(review: Review) -> None:
    """Draw the text that "Copy note" gives."""
    st.container(key="note", border=True).text(note_text(review))
