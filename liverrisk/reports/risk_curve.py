"""The risk of HCC over the years ahead, beside the published rate of the patient's aMAP group."""

import numpy as np
import plotly.graph_objects as go

from liverrisk.clinical.amap import FIVE_YEAR_RATES
from liverrisk.reports.palette import GREY, MODEL_STYLES
from liverrisk.risk.hcc import Prediction
from liverrisk.risk.landmarks import GRID_YEARS


def risk_curve(prediction: Prediction, amap_group: str | None) -> go.Figure:
    years = [0, *GRID_YEARS[: len(prediction.low)].tolist()]
    figure = go.Figure().add_scatter(
        x=years + years[::-1],
        y=[0, *prediction.low.tolist(), *prediction.high[::-1].tolist(), 0],
        name="95% interval",
        fill="toself",
        fillcolor="rgba(0, 114, 178, 0.15)",
        mode="none",
        hoverinfo="skip",
        showlegend=False,
    )
    for name, curve in prediction.curves.items():
        label, colour, dash = MODEL_STYLES[name]
        figure.add_scatter(
            x=years,
            y=np.append(0, curve).tolist(),
            name=label,
            mode="lines",
            line={"color": colour, "dash": dash, "width": 3 if name == prediction.model else 1.5},
            hovertemplate="%{y:.1%}",
        )
    if amap_group:
        # One point with its interval: the paper gives a rate for the group, and no curve.
        published = FIVE_YEAR_RATES[amap_group]
        figure.add_scatter(
            x=[5],
            y=[published.rate],
            error_y={
                "array": [published.high - published.rate],
                "arrayminus": [published.rate - published.low],
            },
            name=f"aMAP {amap_group} group",
            mode="markers",
            marker={"color": GREY, "symbol": "diamond", "size": 10},
            hovertemplate="%{y:.1%}, published",
        )
    figure.update_xaxes(
        title={"text": "Years after the visit", "standoff": 4},
        range=[0, 5.2],
        dtick=1,
        fixedrange=True,
    )
    figure.update_yaxes(
        tickformat=".0%",
        rangemode="tozero",
        fixedrange=True,
    )
    return figure.update_layout(
        height=230,
        margin={"l": 0, "r": 0, "t": 0, "b": 0},
        hovermode="x unified",
        legend={"orientation": "h", "y": 1, "yanchor": "bottom", "font": {"size": 11}},
    )
