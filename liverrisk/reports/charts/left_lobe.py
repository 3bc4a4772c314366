"""The size of the liver's left lobe over time."""

import pandas as pd
import plotly.graph_objects as go

from liverrisk.records.conventions import DateOrder
from liverrisk.reports.charts.palette import BLUE, ORANGE


def left_lobe_sizes(studies: pd.DataFrame, date_order: DateOrder) -> go.Figure:
    """Plot the left lobe's size over time, as its minor axis and its least Feret diameter.

    `studies` has one row for each visit whose left lobe was measured in millimetres.
    """
    figure = go.Figure()
    for column, name, colour, dash in (
        ("minor_mm", "Minor", BLUE, "solid"),
        ("min_feret_mm", "MinFeret", ORANGE, "dash"),
    ):
        line = {"color": colour, "dash": dash}
        figure.add_scatter(
            x=studies["date"].tolist(),
            y=studies[column].tolist(),
            name=name,
            mode="lines+markers",
            line=line,
            hovertemplate="%{y:.0f} mm",
        )
    figure.update_yaxes(ticksuffix=" mm", rangemode="tozero")
    figure.update_xaxes(type="date", hoverformat=date_order.strftime)
    return figure.update_layout(
        height=260, margin={"l": 0, "r": 0, "t": 10, "b": 0}, hovermode="x unified"
    )
