"""A patient's AFP, events, liver function, image scores and risk, on one time axis."""

import math
from collections.abc import Mapping
from dataclasses import replace
from datetime import date, timedelta
from itertools import pairwise

import pandas as pd

from liverrisk.clinical.endpoints import end_of_risk
from liverrisk.clinical.scores.amap import HIGH_FROM, MEDIUM_FROM, albi
from liverrisk.clinical.scores.liver_function import ALBI, albi_grade
from liverrisk.clinical.surveillance.afp import AFP_THRESHOLD_NG_ML
from liverrisk.records.conventions import DateOrder
from liverrisk.records.facts.labs import Analyte, Lab
from liverrisk.records.history import History
from liverrisk.records.rounding import decimals_to_show
from liverrisk.records.scans.views import ALL_VIEWS
from liverrisk.reports.charts.events import events_panel
from liverrisk.reports.charts.palette import (
    BLUE,
    GREY,
    MODEL_STYLES,
    VERMILION,
    VIEW_STYLES,
)
from liverrisk.reports.charts.time_chart import (
    Axis,
    DayMark,
    Line,
    Marker,
    Panel,
    Point,
    Shading,
    Threshold,
    TimeChart,
)
from liverrisk.ultrasound.heads.linear_model import STAGE_SCORE
from liverrisk.ultrasound.studies import is_like_for_like

_LIMIT_SYMBOLS = {None: "circle", "<": "triangle-down-open", ">": "triangle-up-open"}


def timeline(
    history: History,
    *,
    studies: pd.DataFrame,
    scanner_changes: Mapping[date, str],
    usual_afp: Mapping[date, float],
    amap: Mapping[date, float],
    risks: Mapping[str, Mapping[date, float]],
    risk_years: int,
    date_order: DateOrder,
) -> TimeChart:
    """A patient's AFP, events, liver function, image scores and risk, as stacked panels.

    `studies` has the image scores by date and view group. `scanner_changes` names the new scanner
    on each day that it changed. `usual_afp` is the patient's personal AFP threshold by day. The
    last panel shows `risks` within `risk_years`, by model, if there are any; otherwise it shows
    `amap`.
    """
    end = end_of_risk(history)
    kinds = (history.labs, history.reports, history.stored_scans, history.treatments)
    first_day = min([history.day, *(each[0].date for each in kinds if each)])
    last_day = end.date if end and history.patient.nominal_dates else history.day
    margin = timedelta(days=max(20, (history.day - first_day).days // 40))
    panels = (
        _afp_panel(history, usual_afp),
        events_panel(history, last_day - first_day + 2 * margin),
        _liver_function_panel(history),
        _image_panel(
            "Steatosis score, 0 to 1", studies, "steatosis", scanner_changes, with_labels=True
        ),
        _fibrosis_panel(history, studies, scanner_changes),
        _risk_panel(risks, risk_years) if risks else _amap_panel(amap),
    )
    return TimeChart(
        panels=tuple(filter(None, panels)),
        key=_key(history, usual_afp),
        date_order=date_order,
        first_day=first_day - margin,
        last_day=last_day + margin,
        ending=DayMark(end.date, str(end.event), VERMILION)
        if end and not end.date_unknown
        else None,
    )


def _key(history: History, usual_afp: Mapping[date, float]) -> str:
    results = history.results(Analyte.AFP)
    marks = {
        "the shading is what is usual for this patient": usual_afp,
        "▽ and △ are beyond the assay's limits": any(lab.comparator for lab in results),
        "× is disputed": any(lab.conflicting for lab in results),
    }
    listed = "; ".join(words for words, is_shown in marks.items() if is_shown)
    return f"AFP: {listed}." if listed else ""


def _liver_function_panel(history: History) -> Panel | None:
    """ALBI on each day with an exact bilirubin and albumin, since it needs no examination."""
    bilirubin, albumin = (
        {
            lab.date: lab.value
            for lab in history.results(analyte)
            if lab.value > 0 and not (lab.comparator or lab.conflicting)
        }
        for analyte in (Analyte.BILIRUBIN, Analyte.ALBUMIN)
    )
    points = []
    for day in sorted(bilirubin.keys() & albumin.keys()):
        score = float(albi(bilirubin_umol_l=bilirubin[day], albumin_g_l=albumin[day]))
        decimals = decimals_to_show(score, ALBI.decimals, cut_offs=ALBI.cut_offs)
        points.append(Point(day, score, f"{score:.{decimals}f}, grade {albi_grade(score)}"))
    if not points:
        return None
    scores = [point.value for point in points]
    return Panel(
        title="Liver function: ALBI, higher is worse",
        axis=Axis(min([-3, *scores]) - 0.2, max([-1.1, *scores]) + 0.2),
        lines=(Line(name="ALBI", points=tuple(points), colour=BLUE),),
        thresholds=tuple(
            Threshold(limit, f"grade {grade}", GREY) for grade, limit in enumerate(ALBI.cut_offs, 2)
        ),
    )


def _afp_panel(history: History, usual: Mapping[date, float]) -> Panel:
    results = history.results(Analyte.AFP)
    shading = Shading("Personal threshold", _points(usual, "{:.1f} ng/mL")) if usual else None
    points = tuple(_afp_point(lab) for lab in results if lab.value > 0)
    values = [point.value for point in points]
    low, high = min([2, *values]) / 1.6, max([30, *values]) * 1.6
    steps = (1, 2, 5) if high / low < 100 else (1,)
    ticks = tuple(step * 10.0**power for power in range(-1, 8) for step in steps)
    return Panel(
        title="AFP, ng/mL, log scale. Dotted: ALT, U/L, right",
        axis=Axis(low, high, ticks, is_logarithmic=True),
        lines=(Line(name="AFP", points=points, colour=BLUE),),
        shading=shading,
        thresholds=(Threshold(AFP_THRESHOLD_NG_ML, f"{AFP_THRESHOLD_NG_ML:g} ng/mL", VERMILION),),
        on_right=_right_axis_and_line("ALT", history.results(Analyte.ALT), at_least=120),
    )


def _afp_point(lab: Lab) -> Point:
    """An AFP result, with a marker that shows if it is disputed, only a limit, or high."""
    marker = Marker(
        symbol="x" if lab.conflicting else _LIMIT_SYMBOLS[lab.comparator],
        size_px=11 if lab.comparator else 8,
        colour=VERMILION if lab.value >= AFP_THRESHOLD_NG_ML else BLUE,
    )
    text = f"{lab.text} (conflicts)" if lab.conflicting else lab.text
    return Point(lab.date, lab.value, text=text, marker=marker)


def _right_axis_and_line(name: str, results: list[Lab], *, at_least: float) -> tuple[Axis, Line]:
    points = tuple(Point(lab.date, lab.value, lab.text) for lab in results)
    line = Line(
        name=name, points=points, colour=GREY, dash="dot", width_px=1, marker=Marker(size_px=3)
    )
    return Axis(0, 1.2 * max([at_least, *(lab.value for lab in results)])), line


def _fibrosis_panel(
    history: History, studies: pd.DataFrame, scanner_changes: Mapping[date, str]
) -> Panel:
    """The clinic's own fibrosis score if it has one, or else the signs, with any stiffnesses."""
    title, score = "Fibrosis signs, 0 to 1 (not a stage)", "fibrosis"
    if STAGE_SCORE in studies:
        title, score = "Fibrosis by the clinic's model, 0 to 1", STAGE_SCORE
    panel = _image_panel(title, studies, score, scanner_changes, with_labels=False)
    if not (stiffnesses := history.results(Analyte.STIFFNESS)):
        return panel
    axis, faint = _right_axis_and_line("Stiffness", stiffnesses, at_least=25)
    line = replace(faint, colour=VERMILION, width_px=2, marker=Marker(size_px=8))
    return replace(panel, title=f"{title}. Red: stiffness, kPa", on_right=(axis, line))


def _image_panel(
    title: str,
    studies: pd.DataFrame,
    score: str,
    scanner_changes: Mapping[date, str],
    *,
    with_labels: bool,
) -> Panel:
    """One image score, with a line for each group of views.

    `with_labels` gives it the legend and the scanners' names, which serve the panel below too.
    """
    lines = []
    for group, (label, colour, symbol) in VIEW_STYLES.items():
        rows = studies[studies["view_group"] == group]
        points = tuple(
            Point(day, value, f"{value:.2f} from {images:.0f} images")
            for day, value, images in zip(rows["date"], rows[score], rows["images"], strict=True)
        )
        lines.append(
            Line(
                name=label,
                points=points,
                colour=colour,
                dash="dot" if group == ALL_VIEWS else "solid",
                width_px=1,
                marker=Marker(symbol, size_px=7),
                in_legend=with_labels,
                legend_group=label,
            )
        )
    if len(studies):
        lines.append(_same_views_line(studies, score))
    return Panel(
        title=title,
        axis=Axis(-0.06, 1.06, ticks=(0, 0.5, 1)),
        lines=tuple(lines),
        marks=tuple(
            DayMark(day, f"now {scanner[:30]}" if with_labels else "", GREY)
            for day, scanner in scanner_changes.items()
        ),
    )


def _same_views_line(studies: pd.DataFrame, score: str) -> Line:
    """A solid line over the overall score, between consecutive visits that have the same views."""
    overall = studies[studies["view_group"] == ALL_VIEWS]
    visits = map(Point, overall["date"], overall[score])
    points = []
    for (earlier, later), is_alike in zip(
        pairwise(visits), is_like_for_like(studies, score).iloc[1:], strict=True
    ):
        if is_alike:
            points += [earlier, later, Point(later.day, math.nan)]
    label, colour, _ = VIEW_STYLES[ALL_VIEWS]
    return Line(
        name="Same views",
        points=tuple(points),
        colour=colour,
        width_px=3,
        marker=None,
        legend_group=label,
    )


def _risk_panel(risks: Mapping[str, Mapping[date, float]], years: int) -> Panel:
    lines = []
    for name, by_visit in risks.items():
        label, colour, dash = MODEL_STYLES[name]
        is_part = name in ("cox", "forest")
        lines.append(
            Line(
                name=label,
                points=_points(by_visit, "{:.1%}"),
                colour=colour,
                dash=dash,
                width_px=1.5 if is_part else 3,
                marker=Marker(size_px=3 if is_part else 7),
                in_legend=True,
            )
        )
    highest = max(risk for by_visit in risks.values() for risk in by_visit.values())
    return Panel(
        title=f"HCC risk within {years} years of each visit, in hindsight",
        axis=Axis(0, max(0.1, highest * 1.15), is_percent=True),
        lines=tuple(lines),
    )


def _amap_panel(amap: Mapping[date, float]) -> Panel:
    points = []
    for day, score in amap.items():
        decimals = decimals_to_show(score, 1, cut_offs=(MEDIUM_FROM, HIGH_FROM))
        points.append(Point(day, score, f"{score:.{decimals}f}"))
    return Panel(
        title="aMAP score, 0 to 100",
        axis=Axis(min([45, *amap.values()]) - 4, max([66, *amap.values()]) + 4),
        lines=(Line(name="aMAP", points=tuple(points), colour=BLUE),),
        thresholds=(
            Threshold(MEDIUM_FROM, "medium risk", GREY),
            Threshold(HIGH_FROM, "high risk", GREY),
        ),
    )


def _points(by_day: Mapping[date, float], text_format: str) -> tuple[Point, ...]:
    return tuple(Point(day, value, text_format.format(value)) for day, value in by_day.items())
