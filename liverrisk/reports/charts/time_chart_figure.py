"""Draw a `TimeChart` for the screen, with Plotly."""

import html
import math
from dataclasses import dataclass

import plotly.graph_objects as go

from liverrisk.reports.charts.plain_figure import Settings, plain_figure
from liverrisk.reports.charts.time_chart import (
    Axis,
    DayMark,
    Line,
    Panel,
    Point,
    Threshold,
    TimeChart,
)

_PANEL_PX = 108
_GAP = 0.05
"""The share of the figure's height that lies between two panels."""
# Under all the panels, where it can wrap on a narrow screen without covering anything.
_LEGEND = {
    "orientation": "h",
    "x": 0,
    "y": 0,
    "yref": "container",
    "yanchor": "bottom",
    "tracegroupgap": 0,
    "font": {"size": 11},
}


@dataclass(frozen=True)
class _Row:
    """A panel's place in the stack of `rows`. The top one's `number` is 1."""

    number: int
    rows: int

    def name(self, kind: str) -> str:
        """Plotly's name for this row's "x", "yaxis" and so on."""
        return kind if self.number == 1 else f"{kind}{self.number}"

    @property
    def top(self) -> float:
        return 1 - (self.number - 1) * (1 + _GAP) / self.rows

    @property
    def bottom(self) -> float:
        return max(0, self.top + _GAP - (1 + _GAP) / self.rows)

    @property
    def on_right(self) -> "_Row":
        """Gives the names for a second vertical axis over this row."""
        return _Row(self.rows + self.number, self.rows)


def time_chart_figure(chart: TimeChart) -> go.Figure:
    """The chart as a Plotly figure, whose panels zoom together."""
    rows = [_Row(number, len(chart.panels)) for number in range(1, len(chart.panels) + 1)]
    traces: list[Settings] = []
    layout: Settings = {
        "height": _PANEL_PX * len(rows) + 100,
        "margin": {"l": 56, "r": 44, "t": 24, "b": 88},
        "legend": _LEGEND,
        "hovermode": "x unified",
        "annotations": [],
        "shapes": [],
    }
    for row, panel in zip(rows, chart.panels, strict=True):
        traces += _traces(row, panel)
        layout |= _axes(row, panel, chart)
        layout["annotations"].append(_title(row, panel.title))
        layout["shapes"] += [_threshold(row, each) for each in panel.thresholds]
        layout["shapes"] += [_mark(row, each) for each in panel.marks]
    if ending := chart.ending:
        layout["shapes"] += [_upright_line(row, ending, "solid") for row in rows]
        layout["annotations"].append(_ending_label(ending))
    return plain_figure(traces, layout)


def _traces(row: _Row, panel: Panel) -> list[Settings]:
    place = {"xaxis": row.name("x"), "yaxis": row.name("y")}
    traces = [_line_trace(line) | place for line in panel.lines]
    if panel.shading:
        shaded = {
            "mode": "lines",
            "line": {"width": 0},
            "fill": "tozeroy",
            "fillcolor": "rgba(128,128,128,0.15)",
            "showlegend": False,
        }
        traces.append(_trace(panel.shading.name, panel.shading.points) | shaded | place)
    if panel.on_right:
        traces.append(_line_trace(panel.on_right[1]) | place | {"yaxis": row.on_right.name("y")})
    return traces


def _trace(name: str, points: tuple[Point, ...]) -> Settings:
    """A trace of these points and their hover texts, with no style yet."""
    texts = [_escape(point.text) for point in points]
    hover = (
        {"hovertext": texts, "hovertemplate": "%{hovertext}"}
        if any(texts)
        else {"hoverinfo": "skip"}
    )
    days, values = [point.day for point in points], [point.value for point in points]
    return {"name": name, "x": days, "y": values, **hover}


def _line_trace(line: Line) -> Settings:
    trace = _trace(line.name, line.points) | {
        "mode": "lines+markers" if line.marker else "lines",
        "line": {"color": line.colour, "dash": line.dash, "width": line.width_px},
        "showlegend": line.in_legend,
        "legendgroup": line.legend_group or "",
    }
    if any(point.label for point in line.points):
        trace |= {
            "mode": "markers+text",
            "text": [_escape(point.label) for point in line.points],
            "textposition": "top center",
            "textfont": {"size": 10},
            "cliponaxis": False,
        }
    if (usual := line.marker) is None:
        return trace
    if not any(point.marker for point in line.points):
        colour = usual.colour or line.colour
        return trace | {"marker": {"symbol": usual.symbol, "size": usual.size_px, "color": colour}}
    markers = [point.marker or usual for point in line.points]
    return trace | {
        "marker": {
            "symbol": [marker.symbol for marker in markers],
            "size": [marker.size_px for marker in markers],
            "color": [marker.colour or line.colour for marker in markers],
        }
    }


def _axes(row: _Row, panel: Panel, chart: TimeChart) -> Settings:
    """A panel's axes, by name. Only the bottom panel's time axis is labelled."""
    time: Settings = {
        "anchor": row.name("y"),
        "domain": [0, 1],
        "type": "date",
        "range": [chart.first_day, chart.last_day],
        "showgrid": True,
        "hoverformat": chart.date_order.strftime,
    }
    if row.number < row.rows:
        time |= {"matches": _Row(row.rows, row.rows).name("x"), "showticklabels": False}
    axes = {
        row.name("xaxis"): time,
        row.name("yaxis"): _vertical_axis(row, panel.axis) | {"domain": [row.bottom, row.top]},
    }
    if panel.on_right:
        axes[row.on_right.name("yaxis")] = _vertical_axis(row, panel.on_right[0]) | {
            "overlaying": row.name("y"),
            "side": "right",
            "showgrid": False,
            "zeroline": False,
            "tickmode": "auto",
            "nticks": 4,
        }
    return axes


def _vertical_axis(row: _Row, axis: Axis) -> Settings:
    layout: Settings = {"anchor": row.name("x"), "fixedrange": True, "range": [axis.low, axis.high]}
    if axis.is_logarithmic:
        layout |= {"type": "log", "range": [math.log10(axis.low), math.log10(axis.high)]}
    if axis.ticks:
        layout |= {"tickvals": axis.ticks, "ticktext": axis.tick_texts}
    if axis.is_percent:
        layout["tickformat"] = ".0%"
    return layout


def _title(row: _Row, title: str) -> Settings:
    return {
        "text": _escape(title),
        "font": {"size": 13},
        "showarrow": False,
        "x": 0,
        "xref": "paper",
        "xanchor": "left",
        "y": row.top,
        "yref": "paper",
        "yanchor": "bottom",
    }


def _threshold(row: _Row, threshold: Threshold) -> Settings:
    return {
        "type": "line",
        "line": {"color": threshold.colour, "dash": "dash", "width": 1},
        "x0": 0,
        "x1": 1,
        "xref": f"{row.name('x')} domain",
        "y0": threshold.value,
        "y1": threshold.value,
        "yref": row.name("y"),
        "label": {
            "text": _escape(threshold.label),
            "textposition": "start",
            "yanchor": "bottom",
            "font": {"color": threshold.colour, "size": 11},
        },
    }


def _upright_line(row: _Row, mark: DayMark, dash: str) -> Settings:
    return {
        "type": "line",
        "line": {"color": mark.colour, "dash": dash, "width": 1},
        "x0": mark.day,
        "x1": mark.day,
        "xref": row.name("x"),
        "y0": 0,
        "y1": 1,
        "yref": f"{row.name('y')} domain",
    }


def _mark(row: _Row, mark: DayMark) -> Settings:
    label = {
        "text": _escape(mark.label),
        "textangle": 0,
        "textposition": "end",
        "xanchor": "right",
        "yanchor": "top",
        "font": {"size": 10, "color": mark.colour},
    }
    return _upright_line(row, mark, "dot") | ({"label": label} if mark.label else {})


def _ending_label(ending: DayMark) -> Settings:
    return {
        "text": _escape(ending.label),
        "font": {"color": ending.colour},
        "showarrow": False,
        "x": ending.day,
        "xanchor": "right",
        "y": 0,
        "yref": "y domain",
        "yanchor": "bottom",
    }


def _escape(text: str) -> str:
    """The text in a form that Plotly shows as it is, rather than reading tags in it."""
    return html.escape(text, quote=False)
