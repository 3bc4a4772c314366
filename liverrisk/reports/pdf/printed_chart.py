"""Draw a `TimeChart` for paper with Matplotlib, since Plotly's own export needs a browser."""

import io
from datetime import date

import numpy as np
from matplotlib.axes import Axes
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter, date2num
from matplotlib.figure import Figure
from matplotlib.ticker import NullLocator, PercentFormatter

from liverrisk.reports.charts.palette import GREY
from liverrisk.reports.charts.time_chart import Axis, DayMark, Line, Marker, Panel, TimeChart

_SYMBOLS = {
    "circle": "o",
    "square": "s",
    "diamond": "D",
    "cross": "P",
    "x": "X",
    "triangle-down-open": "v",
    "triangle-up-open": "^",
}
_DASHES = {"solid": "-", "dot": ":", "dash": "--", "dashdot": "-."}
_MM_PER_INCH = 25.4
_POINTS_PER_PX = 0.5
_LABEL_POINTS = 6


def as_png(chart: TimeChart, width_mm: float, height_mm: float) -> io.BytesIO:
    """The chart as a PNG that prints at this size."""
    image = io.BytesIO()
    printed_figure(chart, width_mm, height_mm).savefig(image, format="png", dpi=200)
    return image


def printed_figure(chart: TimeChart, width_mm: float, height_mm: float) -> Figure:
    """The chart as a Matplotlib figure of this size."""
    figure = Figure((width_mm / _MM_PER_INCH, height_mm / _MM_PER_INCH), layout="constrained")
    plots = figure.subplots(len(chart.panels), sharex=True, squeeze=False)[:, 0]
    plots[0].xaxis_date()
    plots[0].set_xlim(chart.first_day, chart.last_day)
    for plot, panel in zip(plots, chart.panels, strict=True):
        _draw_panel(plot, panel)
        if chart.ending:
            _draw_mark(plot, chart.ending, "solid")
    if chart.ending:
        _label_mark(plots[-1], chart.ending)
    if any(line.in_legend for panel in chart.panels for line in panel.lines):
        figure.legend(fontsize=_LABEL_POINTS, ncols=6, loc="outside lower left", frameon=False)
    locator = AutoDateLocator()  # type: ignore[no-untyped-call]
    plots[0].xaxis.set_major_locator(locator)
    plots[0].xaxis.set_major_formatter(ConciseDateFormatter(locator))  # type: ignore[no-untyped-call]
    return figure


def _draw_panel(plot: Axes, panel: Panel) -> None:
    plot.set_title(panel.title, loc="left", fontsize=7.5, pad=2)
    _set_axis(plot, panel.axis)
    for line in panel.lines:
        _draw_line(plot, line)
    if panel.shading:
        days = [_position(point.day) for point in panel.shading.points]
        values = [point.value for point in panel.shading.points]
        plot.fill_between(days, panel.axis.low, values, color=GREY, alpha=0.15, linewidth=0)
    for threshold in panel.thresholds:
        plot.axhline(threshold.value, color=threshold.colour, linestyle="--", linewidth=0.7)
        plot.text(
            0.005,
            threshold.value,
            threshold.label,
            transform=plot.get_yaxis_transform(),
            verticalalignment="bottom",
            color=threshold.colour,
            fontsize=_LABEL_POINTS,
        )
    for mark in panel.marks:
        _draw_mark(plot, mark, "dot")
        _label_mark(plot, mark)
    if panel.on_right:
        (axis, line), twin = panel.on_right, plot.twinx()
        _set_axis(twin, axis)
        _draw_line(twin, line)


def _set_axis(plot: Axes, axis: Axis) -> None:
    if axis.is_logarithmic:
        plot.set_yscale("log")
        plot.yaxis.set_minor_locator(NullLocator())
    if axis.ticks:
        plot.set_yticks(axis.ticks, axis.tick_texts)
    if axis.is_percent:
        plot.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    plot.set_ylim(axis.low, axis.high)
    plot.tick_params(labelsize=6.5)
    plot.spines["top"].set_visible(False)


def _draw_line(plot: Axes, line: Line) -> None:
    days = [_position(point.day) for point in line.points]
    values = np.array([point.value for point in line.points])
    (drawn,) = plot.plot(
        days,
        values,
        label=line.name if line.in_legend else None,
        color=line.colour,
        linewidth=line.width_px * _POINTS_PER_PX,
        linestyle=_DASHES[line.dash],
        markevery=[point.marker is None for point in line.points],
    )
    if line.marker:
        drawn.set(**_marker_style(line.marker, line.colour))
    for day, point in zip(days, line.points, strict=True):
        if point.marker:
            (dot,) = plot.plot(day, point.value)
            dot.set(**_marker_style(point.marker, line.colour))
        if point.label:
            plot.annotate(
                point.label,
                (day, point.value),
                (0, 2.5),
                textcoords="offset points",
                horizontalalignment="center",
                fontsize=_LABEL_POINTS - 1,
                parse_math=False,
            )


def _marker_style(marker: Marker, line_colour: str) -> dict[str, object]:
    colour = marker.colour or line_colour
    return {
        "marker": _SYMBOLS[marker.symbol],
        "markersize": marker.size_px * _POINTS_PER_PX,
        "markeredgecolor": colour,
        "markerfacecolor": "none" if marker.symbol.endswith("-open") else colour,
    }


def _position(day: date) -> float:
    """A day's place on the time axis."""
    return float(date2num(day))  # type: ignore[no-untyped-call]


def _draw_mark(plot: Axes, mark: DayMark, dash: str) -> None:
    plot.axvline(_position(mark.day), color=mark.colour, linestyle=_DASHES[dash], linewidth=0.7)


def _label_mark(plot: Axes, mark: DayMark) -> None:
    """Write a mark's label at the top of a panel, to the left of its line."""
    plot.text(
        _position(mark.day),
        0.95,
        f"{mark.label} ",
        transform=plot.get_xaxis_transform(),
        horizontalalignment="right",
        verticalalignment="top",
        color=mark.colour,
        fontsize=_LABEL_POINTS,
        clip_on=True,
        parse_math=False,
    )
