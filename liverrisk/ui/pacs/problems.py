"""The studies that could not be fetched, or were passed over."""

import pandas as pd
import streamlit as st

from liverrisk.ui.common.page import Clinic, finish_change
from liverrisk.ui.common.wording import as_shown
from liverrisk.ui.server.startup import running_server
from liverrisk.workflows.pacs.archive_progress import Problem, try_failures_again

_MOST_SHOWN = 500


def show_failures(clinic: Clinic, failures: list[Problem]) -> None:
    """List the searches and studies that failed, if any did, with a button to try them again."""
    if not failures:
        return
    with st.expander(f"Could not be fetched: {len(failures):,}"):
        _show_table(clinic, failures)
        if st.button("Try these again"):
            try_failures_again(clinic.registry, clinic.actor)
            running_server().connections.pacs_wanted.set()
            finish_change(
                "They will be tried again with the archive, or with the next new studies."
            )


def show_doubts(clinic: Clinic, doubts: list[Problem]) -> None:
    """List the studies that are passed over because they may be someone else's."""
    if not doubts:
        return
    with st.expander(f"Passed over, since they may be someone else's: {len(doubts):,}"):
        st.caption(
            "Correct the patient's details or add their other name, and count again. Or fetch a "
            "study from the PACS tab of their page, and match its images by hand."
        )
        _show_table(clinic, doubts)


def _show_table(clinic: Clinic, problems: list[Problem]) -> None:
    rows = [
        (patient_id, as_shown(day or ""), why) for patient_id, day, why in problems[:_MOST_SHOWN]
    ]
    clinic.log_view("Studies not fetched", dict.fromkeys(row[0] for row in rows))
    st.dataframe(pd.DataFrame(rows, columns=["Patient", "Study", "Why"]), hide_index=True)
    if len(problems) > _MOST_SHOWN:
        st.caption(f"These are the first {_MOST_SHOWN}.")
