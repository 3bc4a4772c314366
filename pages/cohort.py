"""The Cohort page: who develops HCC in this clinic, and whether it is caught early."""

from collections.abc import Callable
from functools import partial

import streamlit as st

from liverrisk.records.cohort import AFTER_HCC, BEFORE_HCC, Endpoint, Selection
from liverrisk.ui.cohort import benefit, compare, explore, quality, trajectories
from liverrisk.ui.cohort.export import ExportMenu
from liverrisk.ui.common.page import enter, progress_bar, show_open_tab
from liverrisk.workflows.cohort import baselines

_AFTER_DIAGNOSIS = "Survival after diagnosis"

clinic = enter()
clinic.log_view("Cohort")
explore.follow_cohort_link(clinic)
with st.container(horizontal=True, vertical_alignment="bottom"):
    st.title("Cohort", anchor=False, width="stretch")
    outcome = st.selectbox(
        "Endpoint",
        [*Endpoint, _AFTER_DIAGNOSIS],
        width=230,
        key="endpoint",
        persist_state="session",
    )
    is_after = outcome == _AFTER_DIAGNOSIS
    origin = st.selectbox(
        "Time origin",
        AFTER_HCC if is_after else BEFORE_HCC,
        width=250,
        key="origin after diagnosis" if is_after else "origin",
        persist_state="session",
        help="Baseline values are those known on this day.",
    )
    endpoint = Endpoint.DEATH if is_after else Endpoint(outcome)
    selection = Selection(origin, endpoint, explore.current_filters())
    export = ExportMenu(clinic, selection)

with progress_bar() as progress:
    baselines.refresh(clinic.registry, clinic.today, progress)
explore.show_filters(clinic)
views: dict[str, Callable[..., None]] = {
    "Explore": explore.show_charts,
    "Compare": partial(compare.show_comparison, export=export),
    benefit.TITLE: partial(benefit.show_benefit, export=export),
    "Trajectories": trajectories.show_trajectories,
    "Swimmers": trajectories.show_swimmers,
    "Image map": trajectories.show_map,
    "Audit": quality.show_audit,
}
show_open_tab(views, "cohort-view", clinic, selection)
export.finish()
