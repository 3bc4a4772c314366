"""The first page: who needs something done."""

from collections.abc import Callable

import streamlit as st

from liverrisk.demo.cases import STORIES
from liverrisk.registry import patients, worklist
from liverrisk.ui.clinic_day import show_clinic_list
from liverrisk.ui.page import Clinic, enter, show_open_tab
from liverrisk.ui.welcome import show_first_steps, show_stories
from liverrisk.ui.worklist import LOOSE_ENDS, show_loose_ends, show_main_list, show_unmatched
from liverrisk.workflows.worklist import refresh

clinic = enter()
if patients.count(clinic.registry) == 0:
    show_first_steps(clinic)
    st.stop()

st.title("Worklist", anchor=False)
if clinic.registry.simulated:
    show_stories(STORIES)
with st.spinner("Working out each patient's next step"):
    refresh(clinic.registry, clinic.today)
if clinic.may_record:
    show_unmatched(clinic)

loose_ends = worklist.counts(clinic.registry, LOOSE_ENDS)
views: dict[str, Callable[[Clinic], None]] = {
    "Needs action": show_main_list,
    "Clinic day": show_clinic_list,
    f"Before go-live: {loose_ends[None]:,}": lambda clinic: show_loose_ends(clinic, loose_ends),
}
show_open_tab(views, "worklist view", clinic)
