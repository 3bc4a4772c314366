"""Who develops HCC here, and is it caught early?"""

import streamlit as st

from liverrisk.records.cohort import Endpoint, Origin, Selection
from liverrisk.reports.spreadsheets import Format
from liverrisk.ui import cohort_audit, cohort_compare, cohort_courses, cohort_explore, cohort_parts
from liverrisk.ui.page import download, enter, progress_bar, show_open_tab
from liverrisk.workflows import baselines, cohort
from liverrisk.workflows.research_export import research_zip

_AFTER_DIAGNOSIS = "Survival after diagnosis"
_VIEWS = {
    "Explore": cohort_explore.show_charts,
    "Compare": cohort_compare.show_comparison,
    "Trajectories": cohort_courses.show_trajectories,
    "Swimmers": cohort_courses.show_swimmers,
    "Image map": cohort_courses.show_map,
    "Audit": cohort_audit.show_audit,
}

clinic = enter()
clinic.views("Cohort")
with st.container(horizontal=True, vertical_alignment="bottom"):
    st.title("Cohort", anchor=False, width="stretch")
    outcome = st.selectbox(
        "Endpoint",
        [*Endpoint, _AFTER_DIAGNOSIS],
        width=230,
        key="endpoint",
        persist_state="session",
    )
    origin, endpoint = Origin.HCC, Endpoint.DEATH
    if outcome != _AFTER_DIAGNOSIS:
        origins = [each for each in Origin if each is not Origin.HCC]
        origin = st.selectbox(
            "Time origin",
            origins,
            width=230,
            key="origin",
            persist_state="session",
            help="Baseline values are those known on this day.",
        )
        endpoint = Endpoint(outcome)
    selection = Selection(origin, endpoint, cohort_explore.current_filters())
    with st.popover("Take it away", icon=":material/download:", disabled=not clinic.may_record):
        st.segmented_control(
            "Tables as", Format, default=Format.CSV, required=True, key=cohort_parts.TABLES
        )
        st.segmented_control(
            "Figures as",
            ["PNG", "SVG"],
            default="PNG",
            required=True,
            key=cohort_parts.FIGURES,
            help="Use the camera above a figure.",
        )
        kind = cohort_parts.table_format()
        download(
            "Research export",
            lambda: research_zip(
                clinic.registry, clinic.actor, cohort.select(clinic.registry, selection), kind
            ),
            "research-export.zip",
            lambda: cohort.select(clinic.registry, selection).rows["patient_id"],
        )
        st.caption(
            "This cohort's records, with keyed ids and shifted dates, and no names or free text."
        )

with progress_bar() as progress:
    baselines.refresh(clinic.registry, clinic.today, progress)
cohort_explore.show_filters(clinic)
show_open_tab(_VIEWS, "cohort-view", clinic, selection)
