"""A cohort's figures. Plotly reads some HTML in text, so users' text is escaped."""

from collections.abc import Mapping, Sequence
from html import escape
from itertools import cycle
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go
from plotly.colors import hex_to_rgb
from plotly.subplots import make_subplots

from liverrisk.reports.charts.palette import BLUE, GREEN, GREY, ORANGE, PURPLE, SKY, VERMILION
from liverrisk.stats.hazard_ratios import HazardRatio
from liverrisk.stats.incidence import Followed, aalen_johansen

_COLOURS = (BLUE, VERMILION, GREEN, ORANGE, PURPLE, SKY, GREY)
_DASHES, _SYMBOLS = ("solid", "dash", "dot", "dashdot"), ("circle", "diamond", "square", "x")
_LAYOUT = {
    "margin": {"l": 10, "r": 10, "t": 30, "b": 10},
    "legend": {"orientation": "h", "y": 1, "yanchor": "bottom"},
}


def band_counts(counts: Mapping[str, int], kept: Sequence[str], labels: Sequence[str]) -> go.Figure:
    """A bar chart of the patients in each band of one field, which serves as a filter.

    `kept` is the bands that are selected; if there are any, the rest are grey. Behind each bar is a
    faint one of full length, so that a small count can be clicked too. `labels` has what is shown
    for each band.
    """
    shown = {band: count for band, count in counts.items() if count or band in kept}
    names = [escape(label) for band, label in zip(counts, labels, strict=True) if band in shown]
    longest = max([1, *shown.values()])
    common = {"y": names, "customdata": list(shown), "orientation": "h", "hoverinfo": "none"}
    bars = [
        go.Bar(x=[1.3 * longest] * len(shown), marker_color="rgba(128,128,128,0.06)", **common),
        go.Bar(
            x=list(shown.values()),
            marker_color=[
                BLUE if not kept or band in kept else "rgba(128,128,128,0.35)" for band in shown
            ],
            texttemplate="%{x:,}",
            textposition="outside",
            cliponaxis=False,
            **common,
        ),
    ]
    layout = {
        "height": 160,
        "margin": {"l": 0, "r": 16, "t": 0, "b": 0},
        "barmode": "overlay",
        "showlegend": False,
        "xaxis": {"visible": False, "fixedrange": True, "range": [0, 1.3 * longest]},
        "yaxis": {
            "type": "category",
            "range": [max(len(shown), 5) - 0.5, -0.5],
            "fixedrange": True,
            "dtick": 1,
            "automargin": True,
        },
    }
    return go.Figure(bars, layout)


def incidence_curves(
    groups: Mapping[str, Followed], title: str, origin: str, *, grouping: str, survival: bool
) -> go.Figure:
    """Plot each group's cumulative incidence, with 95% bands and the numbers at risk underneath.

    With `survival`, it plots one minus the incidence. `origin` says in words when follow-up starts,
    and `grouping` what the groups are by.
    """
    table_px = 20 * len(groups) + 30
    figure = make_subplots(
        2, 1, shared_xaxes=True, row_heights=[330, table_px], vertical_spacing=0.13
    )
    longest = max(each.years.max() for each in groups.values())
    ticks = np.arange(0, longest + 1e-9, max(np.ceil(longest / 10), 1) if longest > 2 else 0.25)
    for (name, own), colour, dash in zip(groups.items(), cycle(_COLOURS), cycle(_DASHES)):
        curve, name = aalen_johansen(own), escape(name)
        years = np.append(curve.years, own.years.max())
        value, low, high = (
            np.append(each, each[-1])
            for each in (
                curve.value,
                *np.where(np.isnan(curve.low), curve.value, [curve.low, curve.high]),
            )
        )
        lines = [1 - each if survival else each for each in (low, high, value)]
        _add_line_with_band(
            figure, years, lines, name, {"color": colour, "dash": dash, "shape": "hv"}
        )
        counts = [f"{each:,}" for each in own.number_at_risk(ticks)]
        figure.add_scatter(
            x=ticks,
            y=[name] * len(ticks),
            text=counts,
            mode="text",
            textfont_color=colour,
            showlegend=False,
            hoverinfo="skip",
            row=2,
            col=1,
        )
    figure.update_xaxes(
        tickvals=ticks, range=[-0.04 * longest, 1.03 * longest], showgrid=False, zeroline=False
    )
    figure.update_xaxes(
        title=f"Years from {origin}; below, the numbers at risk", showticklabels=True, row=1
    )
    figure.update_xaxes(showticklabels=False, row=2)
    figure.update_yaxes(title=title, tickformat=".0%", rangemode="tozero", row=1)
    figure.update_yaxes(
        type="category", range=[len(groups) - 0.5, -0.5], showgrid=False, dtick=1, row=2
    )
    return figure.update_layout(
        _LAYOUT,
        height=440 + table_px,
        showlegend=True,
        legend_title={"text": escape(grouping), "side": "top"},
    )


def forest_plot(ratios: Sequence[HazardRatio]) -> go.Figure:
    """Plot hazard ratios with their 95% intervals, one to a row, on a log scale."""
    values = [each.ratio for each in ratios]
    figure = go.Figure().add_scatter(
        x=[each.value for each in values],
        y=[f"{escape(each.term)}   <b>{each.ratio.text}</b>" for each in ratios],
        error_x={
            "array": [each.high - each.value for each in values],
            "arrayminus": [each.value - each.low for each in values],
        },
        mode="markers",
        marker={"color": BLUE, "symbol": "square", "size": 9},
    )
    figure.add_vline(1, line={"color": GREY, "width": 1})
    figure.update_xaxes(
        type="log",
        title="Hazard ratio, with its 95% interval",
        tickvals=[0.1, 0.25, 0.5, 1, 2, 4, 10],
    )
    return figure.update_yaxes(autorange="reversed").update_layout(
        _LAYOUT, height=110 + 34 * len(ratios)
    )


def trajectory_plot(bins: pd.DataFrame, title: str, *, log: bool) -> go.Figure:
    """Plot a measure against the years to diagnosis, as a line and a band for each of two groups.

    `bins` has the columns `side` (the group), `years`, `low`, `middle` and `high`.
    """
    figure = go.Figure()
    for (side, own), colour, dash in zip(
        bins.groupby("side"), (VERMILION, BLUE), _DASHES, strict=False
    ):
        _add_line_with_band(
            figure,
            own["years"],
            [own[each] for each in ("low", "high", "middle")],
            str(side),
            {"color": colour, "dash": dash},
        )
    figure.update_xaxes(title="Years to diagnosis").update_yaxes(
        title=title, type="log" if log else "linear"
    )
    return figure.update_layout(_LAYOUT, height=320, legend_title_text="Outcome")


def swimmer_plot(rows: pd.DataFrame, treatments: pd.DataFrame) -> go.Figure:
    """A swimmer plot: a bar for each patient, from the start of follow-up to their last record.

    HCC, treatments, transplant and death are marked on it. Each mark carries its patient's id.
    """

    def place(own: pd.DataFrame, day: str) -> dict[str, object]:
        years = (own[day] - own["origin_on"]).dt.days / 365.25
        return {
            "x": years.tolist(),
            "y": own["patient_id"].map(escape).tolist(),
            "customdata": own["patient_id"].tolist(),
        }

    figure = go.Figure().add_bar(
        **place(rows, "last_on"),
        orientation="h",
        marker_color=SKY,
        opacity=0.45,
        name="Followed",
        width=0.6,
    )
    marks = {
        "HCC": (rows, "hcc_on"),
        "Treatment": (treatments.merge(rows, on="patient_key"), "date"),
        "Transplant": (rows, "transplant_on"),
        "Death": (rows, "death_on"),
    }
    for (name, (own, day)), colour, symbol in zip(
        marks.items(), (VERMILION, GREEN, PURPLE, GREY), _SYMBOLS, strict=True
    ):
        figure.add_scatter(
            **place(own.dropna(subset=day), day),
            name=name,
            mode="markers",
            marker={"color": colour, "symbol": symbol, "size": 9},
        )
    figure.update_xaxes(title="Years from the origin").update_yaxes(
        type="category", autorange="reversed", dtick=1
    )
    return figure.update_layout(_LAYOUT, height=120 + 17 * len(rows))


def embedding_scatter(points: pd.DataFrame, by: str) -> go.Figure:
    """Plot patients by their image features' first two principal components.

    `points` has `x`, `y`, `patient_id` and the column `by`, which sets the colours.
    """
    figure = go.Figure()
    for (name, own), colour, symbol in zip(points.groupby(by), cycle(_COLOURS), cycle(_SYMBOLS)):
        ids = own["patient_id"].tolist()
        figure.add_scatter(
            x=own["x"].tolist(),
            y=own["y"].tolist(),
            customdata=ids,
            text=list(map(escape, ids)),
            hoverinfo="text",
            name=escape(str(name)),
            mode="markers",
            marker={"color": colour, "symbol": symbol, "size": 7, "opacity": 0.75},
        )
    figure.update_xaxes(title="First principal component").update_yaxes(title="Second")
    return figure.update_layout(
        _LAYOUT, height=480, showlegend=True, legend_title_text=by.capitalize()
    )


def audit_bars(rows: pd.DataFrame, by: str, *, days: bool) -> go.Figure:
    """A bar chart of one audit measure, with a bar for each value of the column `by`.

    The column `value` is a median number of days if `days` is true, and otherwise a proportion.
    """
    figure = go.Figure().add_bar(
        x=rows[by].astype(str).tolist(),
        y=rows["value"].tolist(),
        customdata=rows[by].astype(str).tolist(),
        hovertext=[f"{each:,} patients" for each in rows["patients"]],
        marker_color=BLUE,
        texttemplate="%{y:.0f}" if days else "%{y:.0%}",
    )
    figure.update_xaxes(type="category").update_yaxes(
        tickformat="" if days else ".0%", title="Median days" if days else ""
    )
    return figure.update_layout(_LAYOUT, height=280)


def _add_line_with_band(
    figure: go.Figure, x: object, low_high_middle: Sequence[object], name: str, line: dict[str, str]
) -> None:
    """Add a line to the figure, with a shaded band from its low to its high values."""
    tint = "rgba({}, {}, {}, 0.13)".format(*hex_to_rgb(line["color"]))
    edge = {"line": {**line, "width": 0}, "showlegend": False, "hoverinfo": "skip"}
    styles: tuple[dict[str, Any], ...] = (
        edge,
        {**edge, "fill": "tonexty", "fillcolor": tint},
        {"line": line, "name": name},
    )
    for y, style in zip(low_high_middle, styles, strict=True):
        figure.add_scatter(
            x=np.asarray(x).tolist(),
            y=np.asarray(y).tolist(),
            mode="lines",
            legendgroup=name,
            **style,
        )
