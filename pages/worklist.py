"""The Worklist page, which opens first: the patients who need something done."""

from collections.abc import Callable

import streamlit as st

from liverrisk.demo.cases import STORIES
from liverrisk.ui.admin.connections import show_connection_warnings
from liverrisk.ui.common.page import Clinic, enter, progress_bar, show_open_tab
from liverrisk.ui.common.welcome import show_first_steps, show_stories
from liverrisk.ui.worklist.bulk import show_recent_acts
from liverrisk.ui.worklist.clinic_day import show_clinic_list
from liverrisk.ui.worklist.listing import (
    LOOSE_ENDS,
    add_dialogs,
    show_loose_ends,
    show_main_list,
    show_unmatched,
)
from liverrisk.workflows.worklist import browsing
from liverrisk.workflows.worklist.entries import refresh, rows_for
from liverrisk.workflows.worklist.risks import refresh_risks

clinic = enter()
if not browsing.has_patients(clinic.registry):
    show_first_steps(clinic)
    st.stop()

st.title("Worklist", anchor=False)
add_dialogs(clinic)
show_connection_warnings(clinic)
with st.spinner("Working out each patient's next step"), progress_bar() as progress:
    refresh(clinic.registry, clinic.today, progress)
    refresh_risks(clinic.registry, clinic.today, progress)
if clinic.registry.simulated:
    # A demo that an earlier release built has fewer example patients.
    present = rows_for(clinic.registry, list(STORIES))["patient_id"]
    show_stories({patient_id: STORIES[patient_id] for patient_id in present})
if clinic.may_record:
    with st.container(gap="xsmall"):
        show_unmatched(clinic)
        show_recent_acts(clinic)

loose_ends = browsing.count_rows(clinic.registry, LOOSE_ENDS)
loose_title = f"Before go-live: {loose_ends[None]:,}"
views: dict[str, Callable[[Clinic], None]] = {
    "Needs action": show_main_list,
    "Clinic day": show_clinic_list,
    loose_title: lambda clinic: show_loose_ends(clinic, loose_ends),
}
# Streamlit knows a tab by its title, so keep the loose ends open when the count in theirs changes.
if st.session_state.get("worklist view", loose_title) not in views:
    st.session_state["worklist view"] = loose_title
show_open_tab(views, "worklist view", clinic)
