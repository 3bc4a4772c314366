"""The top of the patient page: who this is, and the latest figures with how they have changed."""

import streamlit as st

from liverrisk.records.history import History
from liverrisk.ui.markdown import plain
from liverrisk.ui.page import Clinic, counted
from liverrisk.workflows.headlines import headlines, identity
from liverrisk.workflows.review import Review


def show_identity(history: History) -> None:
    st.title(plain(history.patient.name or history.patient_id), anchor=False)
    st.text(identity(history))


def show_record_card(clinic: Clinic, history: History) -> None:
    """Enough to be sure of whose record an administrator is about to change."""
    clinic.views("Administration", [history.patient_id])
    held = {
        "lab result": history.labs,
        "report": history.reports,
        "ultrasound visit": history.image_dates,
        "CT": history.ct_dates,
    }
    with st.container(border=True, gap=None):
        st.markdown(f"**{plain(history.patient.name or history.patient_id)}**")
        st.text(identity(history))
        st.caption(", ".join(counted(len(own), what) for what, own in held.items()))


def show_cautions(review: Review) -> None:
    history = review.history
    if history.patient.nominal_dates:
        st.info("From a cohort sheet with no dates. Only the intervals between dates are real.")
    if held := len(review.held_labs):
        st.warning(
            f"{counted(held, 'implausible result')} held and not counted here. Confirm or remove "
            "on the Imports page."
        )
    conflicts = [f"{lab.analyte.label} on {lab.date}" for lab in history.labs if lab.conflicting]
    if conflicts:
        listed = ", ".join(list(dict.fromkeys(reversed(conflicts)))[:5])
        st.warning(
            plain(f"Two different results for {listed}. Remove the wrong one under Records.")
        )
    if waiting := int((~review.images["scored"]).sum()):
        st.info(f"{counted(waiting, 'image')} still being scored, and not counted yet.")


def show_latest(review: Review) -> None:
    cards = st.grid(6, min_column_width=170, gap="xsmall", border=True)
    for figure in headlines(review):
        with cards.container(gap=None):
            st.metric(figure.label, plain(figure.value), help=plain(figure.explanation))
            if figure.change:
                st.markdown(f":small[{plain(figure.change)}]")
            st.caption("  \n".join(map(plain, figure.notes)))
