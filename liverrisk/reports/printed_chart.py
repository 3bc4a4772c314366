"""Redraw a Plotly figure for paper, since Plotly's own export needs a browser."""

import io
from typing import Any

import pandas as pd
import plotly.graph_objects as go
from matplotlib.figure import Figure
from matplotlib.ticker import NullLocator, PercentFormatter

_MARKERS = {
    "circle": "o",
    "square": "s",
    "diamond": "D",
    "cross": "P",
    "x": "X",
    "triangle-down-open": "v",
    "triangle-up-open": "^",
}
_DASHES = {"dot": ":", "dash": "--"}
_MM_PER_INCH = 25.4


def as_png(chart: go.Figure, width_mm: float, height_mm: float) -> io.BytesIO:
    """For panels stacked on one x axis, each with a title, as `timeline` makes them."""
    figure = Figure((width_mm / _MM_PER_INCH, height_mm / _MM_PER_INCH), layout="constrained")
    scales = list(chart.select_yaxes(lambda axis: not axis.overlaying))
    panels = figure.subplots(len(scales), sharex=True)
    axes = {_name(scale): panel for scale, panel in zip(scales, panels, strict=True)}
    for scale in chart.select_yaxes(lambda axis: bool(axis.overlaying)):
        axes[_name(scale)] = axes[scale.overlaying].twinx()

    for trace in chart.data:
        _draw(axes[trace.yaxis], trace)
    for shape in chart.layout.shapes:
        style = {
            "color": shape.line.color,
            "linestyle": _DASHES.get(shape.line.dash, "-"),
            "linewidth": 0.7,
        }
        if "domain" in shape.xref:
            axes[shape.yref].axhline(shape.y0, **style)
        else:
            axes[shape.yref.split()[0]].axvline(pd.Timestamp(shape.x0), **style)
    for scale in chart.select_yaxes():
        _scale(axes[_name(scale)], scale)
    for panel, title in zip(panels, chart.layout.annotations, strict=False):
        panel.set_title(title.text, loc="left", fontsize=7.5, pad=2)
        if len(panel.get_legend_handles_labels()[1]) > 1:
            panel.legend(
                fontsize=6, ncols=5, loc="lower right", bbox_to_anchor=(1, 0.96), frameon=False
            )
    panels[0].set_xlim(*map(pd.Timestamp, chart.layout.xaxis.range))
    image = io.BytesIO()
    figure.savefig(image, format="png", dpi=200)
    return image


def _name(scale: Any) -> str:
    return str(scale.plotly_name).replace("axis", "")


def _draw(panel: Any, trace: Any) -> None:
    days, values = list(map(pd.Timestamp, trace.x or ())), pd.Series(trace.y or (), dtype=float)
    if trace.fill:
        panel.fill_between(days, 1e-3, values, color="#808080", alpha=0.15, linewidth=0)
        return
    symbols = trace.marker.symbol or "circle"
    style = {
        "color": trace.line.color,
        "linewidth": (trace.line.width or 2) / 2,
        "linestyle": _DASHES.get(trace.line.dash, "-"),
    }
    one_marker = _MARKERS[symbols] if isinstance(symbols, str) else None
    panel.plot(
        days,
        values,
        label=trace.name if trace.showlegend is not False else None,
        marker=one_marker,
        markersize=3,
        **style,
    )
    if not one_marker:
        for day, value, symbol in zip(days, values, symbols, strict=True):
            panel.plot(
                day,
                value,
                _MARKERS[symbol],
                color=trace.line.color,
                markersize=4,
                fillstyle="none" if "open" in symbol else "full",
            )


def _scale(panel: Any, scale: Any) -> None:
    logarithmic = scale.type == "log"
    if logarithmic:
        panel.set_yscale("log")
        panel.yaxis.set_minor_locator(NullLocator())
    if scale.tickvals:
        panel.set_yticks(scale.tickvals, scale.ticktext)
    if scale.tickformat:
        panel.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    if scale.range:
        panel.set_ylim(*(10**end if logarithmic else end for end in scale.range))
    panel.tick_params(labelsize=6.5)
    panel.spines["top"].set_visible(False)
