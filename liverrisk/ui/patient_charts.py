"""The middle of the patient page: trends, the risk curve, and the latest scores by view group."""

import pandas as pd
import streamlit as st

from liverrisk.records.standing import CannotAssess
from liverrisk.records.views import ALL_VIEWS, ViewGroup
from liverrisk.reports.palette import VIEW_STYLES
from liverrisk.reports.risk_curve import risk_curve
from liverrisk.risk.follow_up import ASSUMPTION
from liverrisk.risk.landmarks import GRID_YEARS
from liverrisk.ui.page import plain
from liverrisk.workflows.headlines import percent, timeline_of
from liverrisk.workflows.review import Review

_NO_TOOLBAR = {"displayModeBar": False}


def show_trends(review: Review) -> None:
    figure = timeline_of(review)
    st.plotly_chart(
        figure, config=_NO_TOOLBAR, key="timeline", alt="AFP, image scores and risk over time"
    )


def show_risk(review: Review) -> None:
    st.subheader("Risk of HCC", anchor=False)
    risk, amap = review.risk, review.scores["amap"]
    group = amap.result.group if amap.result else None
    if isinstance(risk.latest, CannotAssess):
        if amap.result:
            st.markdown(
                plain(
                    f"aMAP {group} risk: {amap.result.meaning} That is a published group rate, "
                    "not this patient's own risk, and never a reason to stop surveillance."
                )
            )
        elif amap.reason != risk.latest.reason:
            st.markdown(plain(f"No aMAP. {amap.reason}"))
        st.caption(plain(risk.latest.reason))
        return
    figure = risk_curve(risk.latest.curves, GRID_YEARS, group)
    st.plotly_chart(figure, config=_NO_TOOLBAR, key="risk-curve", alt="Risk of HCC over five years")
    horizons = [
        f"{percent(risk.latest.at('fused', years))} in {years} y" for years in risk.horizons_years
    ]
    st.caption(
        f"Fused: {', '.join(horizons)} ({risk.standing}), {ASSUMPTION}. Never a reason to stop "
        "surveillance."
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
            group != ALL_VIEWS or set(latest.index) == set(previous.index)
        )
        return f"{now:.2f}" + (f" :gray[(was {before:.2f})]" if comparable else "")

    groups = [*ViewGroup, ALL_VIEWS]
    table = {
        "View group": [VIEW_STYLES[group][0] for group in groups],
        "Images": [str(latest["images"].get(group, 0)) for group in groups],
        "Steatosis": [cell(group, "steatosis") for group in groups],
        "Fibrosis signs": [cell(group, "fibrosis") for group in groups],
    }
    st.container(key="view-groups").table(table, border="horizontal", hide_index=True)
    standings = (review.standing_of("steatosis", group) for group in (ViewGroup.LKC, ALL_VIEWS))
    st.caption(
        "All simulated."
        if review.simulated
        else "Liver/kidney steatosis: {}, from one scanner. All others: {}.".format(*standings)
    )
