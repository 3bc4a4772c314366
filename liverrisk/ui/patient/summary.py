"""The top of the patient page: who this is, and the latest figures with how they have changed."""

import streamlit as st

from liverrisk.records.history import History
from liverrisk.ui.common.markdown import plain
from liverrisk.ui.common.page import Clinic, counted
from liverrisk.ui.common.wording import as_shown
from liverrisk.workflows.patient.cautions import cautions
from liverrisk.workflows.patient.hepatitis_and_endoscopy import latest_findings
from liverrisk.workflows.patient.note import comment_text
from liverrisk.workflows.patient.review import Review
from liverrisk.workflows.patient.summary import headlines, identity

_MOST_IN_A_ROW = 7


def show_identity(history: History) -> None:
    """Draw the patient's name as the page's title, and a line that identifies them."""
    st.title(plain(history.patient.name or history.patient_id), anchor=False)
    st.text(as_shown(identity(history)))


def show_record_card(clinic: Clinic, history: History) -> None:
    """Draw a card with who a patient is and how many records they have, and log the view.

    It is for an administrator to be sure of whose record they are about to change.
    """
    clinic.log_view("Administration", [history.patient_id])
    held = {
        "lab result": history.labs,
        "report": history.reports,
        "ultrasound visit": history.image_dates,
        "CT": history.ct_dates,
        "MRI": history.mri_dates,
    }
    with st.container(border=True, gap=None):
        st.markdown(f"**{plain(history.patient.name or history.patient_id)}**")
        st.text(as_shown(identity(history)))
        st.caption(", ".join(counted(len(own), what) for what, own in held.items()))


def show_cautions(review: Review) -> None:
    """Draw each caution about the patient: as a warning if it has a remedy, and else as a note."""
    for caution in cautions(review):
        if caution.remedy:
            st.warning(plain(f"{caution.text} {caution.remedy}"))
        else:
            st.info(plain(caution.text))


def show_latest(review: Review) -> None:
    """Draw a card for each of the patient's headline figures, with how it has changed."""
    figures = headlines(review)
    columns = len(figures) if len(figures) <= _MOST_IN_A_ROW else -(-len(figures) // 2)
    cards = st.grid(columns, min_column_width=170, gap="xsmall", border=True)
    for figure in figures:
        with cards.container(gap=None):
            st.metric(figure.label, plain(figure.value), help=plain(figure.explanation))
            if figure.change:
                st.markdown(f":small[{plain(figure.change)}]")
            st.caption(plain(" ".join(figure.notes)))
    if findings := latest_findings(review):
        st.markdown(f":small[{plain(' '.join(findings))}]")
    for comment in review.history.comments[-1:]:
        st.markdown(f":small[**Comment** {plain(comment_text(comment))}]")
