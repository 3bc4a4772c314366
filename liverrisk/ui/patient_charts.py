"""The middle of the patient page: trends, the risk curve, and the latest scores by view group."""

import pandas as pd
import streamlit as st

from liverrisk.records.views import ALL_VIEWS, ViewGroup
from liverrisk.reports.palette import VIEW_STYLES
from liverrisk.reports.timeline import left_lobe_sizes
from liverrisk.ui.page import NO_TOOLBAR
from liverrisk.ultrasound.heads import Task
from liverrisk.ultrasound.studies import like_for_like, members_of
from liverrisk.workflows.headlines import timeline_of
from liverrisk.workflows.image_changes import FEWEST_IMAGES, margin_of
from liverrisk.workflows.review import Review


def show_trends(review: Review) -> None:
    figure = timeline_of(review)
    st.plotly_chart(
        figure, config=NO_TOOLBAR, key="timeline", alt="AFP, image scores and risk over time"
    )


def show_view_groups(review: Review) -> None:
    if review.studies.empty:
        return
    days = sorted(review.studies["date"].unique())
    st.subheader(f"Ultrasound of {days[-1]:%Y-%m-%d}", anchor=False)
    latest, previous = (
        review.studies[review.studies["date"] == day].set_index("view_group")
        for day in (days[-1], days[-2] if len(days) > 1 else None)
    )

    def cell(group: str, score: str) -> str:
        now, before = (table[score].get(group) for table in (latest, previous))
        if pd.isna(now):
            return "–"
        comparable = pd.notna(before) and (
            group != ALL_VIEWS or like_for_like(review.studies, score).iloc[-1]
        )
        margin = margin_of(review, score, days[-1], group)
        measured = len(members_of(review.images, score, days[-1]).get(group, []))
        return (
            f"{now:.2f}"
            + ("" if margin is None else f" ± {margin:.2f}")
            + (f" :gray[(was {before:.2f})]" if comparable else "")
            + (f" :gray[from {measured}]" if 0 < measured < latest["images"][group] else "")
        )

    def count(group: str) -> str:
        images = latest["images"].get(group, 0)
        return f"{images} :orange-badge[too few]" if 0 < images < FEWEST_IMAGES else str(images)

    groups = [*ViewGroup, ALL_VIEWS]
    table = {
        "View group": [VIEW_STYLES[group][0] for group in groups],
        "Images": list(map(count, groups)),
        "Steatosis": [cell(group, "steatosis") for group in groups],
        "Fibrosis signs": [cell(group, "fibrosis") for group in groups],
    }
    st.container(key="view-groups").table(table, border="horizontal", hide_index=True)
    if review.simulated:
        standing = "All simulated."
    elif Task.STEATOSIS in review.heads:
        standing = (
            "Overall steatosis is validated on this registry; all else is measured, not validated."
        )
    else:
        standing = (
            "Only liver/kidney steatosis has biopsies behind it, from one scanner; all else is "
            "measured, not validated."
        )
    known = any(review.repeatability.values())
    st.caption(
        f"{standing} "
        + (
            "± is the 95% interval from repeat acquisitions."
            if known
            else "Intervals and repeatability are not known yet."
        )
    )


def show_left_lobe(review: Review) -> None:
    measured = review.studies[review.studies["view_group"] == ViewGroup.LLL].dropna(
        subset="minor_mm"
    )
    if measured.empty:
        st.caption("This needs a long section of the left lobe, from a DICOM file with a scale.")
        return
    st.plotly_chart(
        left_lobe_sizes(measured), config=NO_TOOLBAR, key="left-lobe", alt="Left lobe size"
    )
    st.caption(
        "The thickness of the left lobe's long section, by its fitted ellipse (Minor) and its "
        "narrowest width (MinFeret). In one study of 43 patients, both were smaller with "
        f"advanced fibrosis. {review.standing_of('shape', ViewGroup.LLL).capitalize()}."
    )
