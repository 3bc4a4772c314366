"""The patient page's charts: trends, a visit's scores by view group, and the left lobe's size."""

from datetime import date

import pandas as pd
import streamlit as st

from liverrisk.records.scans.views import ViewGroup
from liverrisk.reports.charts.left_lobe import left_lobe_sizes
from liverrisk.reports.charts.time_chart_figure import time_chart_figure
from liverrisk.ui.common.markdown import plain
from liverrisk.ui.common.page import NO_TOOLBAR
from liverrisk.workflows.patient.review import Review
from liverrisk.workflows.patient.summary import timeline_of
from liverrisk.workflows.patient.view_groups import ScoreCell, view_group_table


def show_trends(review: Review) -> None:
    """Chart the patient's AFP, scans, liver function, image scores and risk over time."""
    chart = timeline_of(review)
    st.plotly_chart(
        time_chart_figure(chart),
        config=NO_TOOLBAR,
        key="timeline",
        alt="AFP, scans, liver function, image scores and risk over time",
    )
    if chart.key:
        st.caption(chart.key)


def show_view_groups(review: Review, day: date | None) -> None:
    """Draw one ultrasound visit's steatosis and fibrosis scores, for each group of viewpoints.

    `day` is the visit that is open under Images. With `None`, it is the last one with a score.
    """
    table = view_group_table(review, day)
    if day := table.day if table else day:
        st.subheader(plain(f"Ultrasound of {day}"), anchor=False)
    if table is None:
        if day:
            st.caption("No image of this visit has a score.")
        return
    rows = [
        (
            row.label,
            f"{row.images} :orange-badge[too few]" if row.has_too_few else str(row.images),
            *map(_score_cell, row.scores),
        )
        for row in table.rows
    ]
    st.container(key="view-groups").table(
        pd.DataFrame(rows, columns=table.columns), border="horizontal", hide_index=True
    )
    st.caption(plain(table.caption))


def _score_cell(cell: ScoreCell) -> str:
    return f"{cell.value}  \n:small[:gray[{cell.note}]]" if cell.note else cell.value


def show_left_lobe(review: Review) -> None:
    """Chart the thickness of the liver's left lobe over time, from images that have a scale."""
    measured = review.studies[review.studies["view_group"] == ViewGroup.LLL].dropna(
        subset="minor_mm"
    )
    if measured.empty:
        st.caption("This needs a long section of the left lobe, from a DICOM file with a scale.")
        return
    st.plotly_chart(
        left_lobe_sizes(measured, review.policy.date_order),
        config=NO_TOOLBAR,
        key="left-lobe",
        alt="Left lobe size",
    )
    st.caption(
        "The thickness of the left lobe's long section, by its fitted ellipse (Minor) and its "
        "narrowest width (MinFeret). In one study of 43 patients, both were smaller with "
        f"advanced fibrosis. {review.standing_of('shape', ViewGroup.LLL).capitalize()}."
    )
