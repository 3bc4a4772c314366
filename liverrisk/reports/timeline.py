"""A patient's AFP, image scores and risk, one above another on one time axis."""

import html
import math
from collections.abc import Mapping
from datetime import date, timedelta
from itertools import pairwise

import pandas as pd
import plotly.graph_objects as go
from plotly.subplots import make_subplots

from liverrisk.clinical.afp import AFP_THRESHOLD_NG_ML
from liverrisk.clinical.amap import HIGH_FROM, MEDIUM_FROM
from liverrisk.records.history import History
from liverrisk.records.labs import Analyte, Lab, readable
from liverrisk.records.views import ALL_VIEWS
from liverrisk.reports.palette import BLUE, GREY, MODEL_STYLES, ORANGE, VERMILION, VIEW_STYLES
from liverrisk.ultrasound.studies import like_for_like

_PANEL_PX = 118
_MARKERS = {None: "circle", "<": "triangle-down-open", ">": "triangle-up-open"}
_AFP, _STEATOSIS, _FIBROSIS, _RISK = 1, 2, 3, 4


def timeline(
    history: History,
    studies: pd.DataFrame,
    scanner_changes: Mapping[date, str],
    usual_afp: Mapping[date, float],
    amap: Mapping[date, float],
    risks: Mapping[str, Mapping[date, float]],
    risk_years: int,
) -> go.Figure:
    """The last panel shows `risks`, by model, if there are any; else aMAP."""
    titles = [
        "AFP, ng/mL, log scale (▽ under the assay's limit"
        + "; shaded: usual for this patient" * bool(usual_afp)
        + "). Dotted: ALT, U/L, right",
        "Steatosis score, 0 to 1",
        "Fibrosis signs, 0 to 1 (not a stage)",
        f"HCC risk within {risk_years} years of each visit, %, in hindsight"
        if risks
        else "aMAP score, 0 to 100",
    ]
    figure = make_subplots(
        len(titles), 1, shared_xaxes=True, vertical_spacing=0.07, subplot_titles=titles
    )
    figure.update_annotations(x=0, xanchor="left", font_size=13)
    _draw_afp(figure, history.results(Analyte.AFP), usual_afp)
    for row, score in ((_STEATOSIS, "steatosis"), (_FIBROSIS, "fibrosis")):
        _draw_view_groups(figure, row, studies, score)
        for day, scanner in scanner_changes.items():
            label = {
                "text": html.escape(f"now {scanner[:30]}"),
                "textangle": 0,
                "textposition": "end",
                "xanchor": "right",
                "yanchor": "top",
                "font": {"size": 10, "color": GREY},
            }
            line = {"color": GREY, "dash": "dot", "width": 1}
            figure.add_vline(
                day, line=line, label=label if row == _STEATOSIS else None, row=row, col=1
            )
    if risks:
        _draw_risks(figure, risks)
    else:
        _draw_amap(figure, amap)
    _draw_alt(figure, history.results(Analyte.ALT))
    if end := history.end_of_risk:
        figure.add_vline(end.date, line={"color": VERMILION, "width": 1})
        figure.add_annotation(
            x=end.date,
            y=1,
            yref="paper",
            text=str(end.event),
            showarrow=False,
            xanchor="right",
            yanchor="bottom",
            font_color=VERMILION,
        )

    days = [history.day, *(lab.date for lab in history.labs), *history.image_dates]
    margin = timedelta(days=max(20, (history.day - min(days)).days // 40))
    last = end.date + margin if end and history.patient.nominal_dates else history.day + margin
    figure.update_xaxes(
        type="date", range=[min(days) - margin, last], showgrid=True, hoverformat="%Y-%m-%d"
    )
    figure.update_yaxes(fixedrange=True)
    return figure.update_layout(
        height=_PANEL_PX * len(titles) + 50,
        margin={"l": 0, "r": 30, "t": 24, "b": 0},
        hovermode="x unified",
        legend=_legend_over(figure, _STEATOSIS),
        legend2=_legend_over(figure, _RISK),
    )


def left_lobe_sizes(studies: pd.DataFrame) -> go.Figure:
    """`studies` has one row for each visit whose left lobe was measured in millimetres."""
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
    figure.update_yaxes(ticksuffix=" mm", rangemode="tozero").update_xaxes(type="date")
    return figure.update_layout(
        height=260, margin={"l": 0, "r": 0, "t": 10, "b": 0}, hovermode="x unified"
    )


def _legend_over(figure: go.Figure, row: int) -> dict[str, object]:
    top = figure.get_subplot(row, 1).yaxis.domain[1]
    place = {"x": 1, "xanchor": "right", "y": top, "yanchor": "bottom", "orientation": "h"}
    return {**place, "font": {"size": 11}, "bgcolor": "rgba(0,0,0,0)"}


def _draw_alt(figure: go.Figure, results: list[Lab]) -> None:
    """On an axis of its own, added last so that the panels' axes keep their numbers."""
    values = [lab.value for lab in results]
    figure.add_scatter(
        x=[lab.date for lab in results],
        y=values,
        name="ALT",
        mode="lines+markers",
        line={"color": GREY, "dash": "dot", "width": 1},
        marker_size=3,
        hovertemplate="%{y:.0f} U/L",
        showlegend=False,
        yaxis="y5",
    )
    top = 1.2 * max([120, *values])
    figure.update_layout(
        yaxis5={
            "overlaying": "y",
            "anchor": "x",
            "side": "right",
            "range": [0, top],
            "showgrid": False,
            "zeroline": False,
            "tickmode": "auto",
            "nticks": 4,
        }
    )


def _draw_afp(figure: go.Figure, results: list[Lab], usual: Mapping[date, float]) -> None:
    results = [lab for lab in results if lab.value > 0]
    values = [lab.value for lab in results]
    figure.add_scatter(
        x=[lab.date for lab in results],
        y=values,
        text=[lab.text.replace("<", "&lt;") + " (conflicts)" * lab.conflicting for lab in results],
        name="AFP",
        mode="lines+markers",
        line_color=BLUE,
        marker={
            "size": [11 if lab.comparator else 8 for lab in results],
            "symbol": [_MARKERS[lab.comparator] for lab in results],
            "color": [VERMILION if value >= AFP_THRESHOLD_NG_ML else BLUE for value in values],
        },
        hovertemplate="%{text}",
        showlegend=False,
        row=_AFP,
        col=1,
    )
    if usual:
        figure.add_scatter(
            x=list(usual),
            y=list(usual.values()),
            name="Personal threshold",
            mode="lines",
            line_width=0,
            fill="tozeroy",
            fillcolor="rgba(128,128,128,0.15)",
            hovertemplate="%{y:.1f} ng/mL",
            showlegend=False,
            row=_AFP,
            col=1,
        )
    _level(figure, _AFP, AFP_THRESHOLD_NG_ML, f"{AFP_THRESHOLD_NG_ML:g} ng/mL", VERMILION)
    low, high = min([2, *values]) / 1.6, max([30, *values]) * 1.6
    steps = (1, 2, 5) if high / low < 100 else (1,)
    ticks = [step * 10.0**power for power in range(-1, 8) for step in steps]
    figure.update_yaxes(
        type="log",
        range=[math.log10(low), math.log10(high)],
        tickvals=ticks,
        ticktext=list(map(readable, ticks)),
        row=_AFP,
    )


def _draw_view_groups(figure: go.Figure, row: int, studies: pd.DataFrame, score: str) -> None:
    for group, (label, colour, marker) in VIEW_STYLES.items():
        rows = studies[studies["view_group"] == group]
        overall = group == ALL_VIEWS
        figure.add_scatter(
            x=rows["date"].tolist(),
            y=rows[score].tolist(),
            customdata=rows["images"].tolist(),
            name=label,
            mode="lines+markers",
            line={"color": colour, "width": 1, "dash": "dot" if overall else "solid"},
            marker={"symbol": marker, "size": 7},
            hovertemplate="%{y:.2f} from %{customdata} images",
            legendgroup=label,
            showlegend=row == _STEATOSIS,
            row=row,
            col=1,
        )
    if len(studies):
        _join_like_visits(figure, row, studies, score)
    figure.update_yaxes(range=[-0.06, 1.06], tickvals=[0, 0.5, 1], row=row)


def _join_like_visits(figure: go.Figure, row: int, studies: pd.DataFrame, score: str) -> None:
    """The overall line is solid only between visits that have the same views."""
    points = studies.loc[studies["view_group"] == ALL_VIEWS, ["date", score]].to_numpy().tolist()
    joined = [
        point
        for pair, is_alike in zip(
            pairwise(points), like_for_like(studies, score).iloc[1:], strict=True
        )
        if is_alike
        for point in (*pair, (pair[1][0], math.nan))
    ]
    label, colour, _ = VIEW_STYLES[ALL_VIEWS]
    figure.add_scatter(
        x=[day for day, _ in joined],
        y=[value for _, value in joined],
        name="Same views",
        mode="lines",
        line={"color": colour, "width": 3},
        hoverinfo="skip",
        legendgroup=label,
        showlegend=False,
        row=row,
        col=1,
    )


def _draw_risks(figure: go.Figure, risks: Mapping[str, Mapping[date, float]]) -> None:
    for name, by_visit in risks.items():
        label, colour, dash = MODEL_STYLES[name]
        is_part = name in ("cox", "forest")
        figure.add_scatter(
            x=list(by_visit),
            y=list(by_visit.values()),
            name=label,
            mode="lines+markers",
            line={"color": colour, "dash": dash, "width": 1.5 if is_part else 3},
            marker_size=3 if is_part else 7,
            hovertemplate="%{y:.1%}",
            legend="legend2",
            row=_RISK,
            col=1,
        )
    highest = max(risk for by_visit in risks.values() for risk in by_visit.values())
    figure.update_yaxes(range=[0, max(0.1, highest * 1.15)], tickformat=".0%", row=_RISK)


def _draw_amap(figure: go.Figure, amap: Mapping[date, float]) -> None:
    values = list(amap.values())
    figure.add_scatter(
        x=list(amap),
        y=values,
        name="aMAP",
        mode="lines+markers",
        line_color=BLUE,
        hovertemplate="%{y:.1f}",
        showlegend=False,
        row=_RISK,
        col=1,
    )
    _level(figure, _RISK, MEDIUM_FROM, "medium risk", GREY)
    _level(figure, _RISK, HIGH_FROM, "high risk", GREY)
    figure.update_yaxes(range=[min([45, *values]) - 4, max([66, *values]) + 4], row=_RISK)


def _level(figure: go.Figure, row: int, value: float, text: str, colour: str) -> None:
    label = {
        "text": text,
        "textposition": "start",
        "yanchor": "bottom",
        "font": {"color": colour, "size": 11},
    }
    line = {"color": colour, "dash": "dash", "width": 1}
    figure.add_hline(value, line=line, label=label, row=row, col=1, exclude_empty_subplots=False)
