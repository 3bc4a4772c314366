"""What a chart of panels over time shows, apart from how it is drawn.

`time_chart_figure` draws it for the screen, and `reports.pdf.printed_chart` for paper, so the two
cannot disagree. All text here is plain. Symbols and dashes have Plotly's names.
"""

from dataclasses import dataclass
from datetime import date

from liverrisk.records.conventions import DateOrder
from liverrisk.records.facts.labs import format_result


@dataclass(frozen=True)
class Marker:
    """The symbol that is drawn at a point."""

    symbol: str = "circle"
    size_px: float = 6
    colour: str | None = None
    """`None` for the colour of its line."""


@dataclass(frozen=True)
class Point:
    """One value on one day. A value of NaN leaves a gap in the line."""

    day: date
    value: float
    text: str = ""
    """What the screen shows when the pointer is over it."""
    marker: Marker | None = None
    """In place of its line's marker."""
    label: str = ""
    """A word or two, written beside it."""


@dataclass(frozen=True, kw_only=True)
class Line:
    """A series of points, joined in order."""

    name: str
    points: tuple[Point, ...]
    colour: str
    dash: str = "solid"
    width_px: float = 2
    marker: Marker | None = Marker()
    in_legend: bool = False
    legend_group: str | None = None
    """On screen, a click in the legend hides every line of this group, in every panel."""


@dataclass(frozen=True)
class Shading:
    """A grey area, from the bottom of a panel up to these points."""

    name: str
    points: tuple[Point, ...]


@dataclass(frozen=True)
class Threshold:
    """A labelled, dashed line across a panel, at one value."""

    value: float
    label: str
    colour: str


@dataclass(frozen=True)
class DayMark:
    """An upright line on one day, with a label unless that is empty."""

    day: date
    label: str
    colour: str


@dataclass(frozen=True)
class Axis:
    """A panel's vertical axis, from `low` to `high` in the units of its values."""

    low: float
    high: float
    ticks: tuple[float, ...] = ()
    """Empty to have them chosen."""
    tick_labels: tuple[str, ...] = ()
    """In place of the ticks' values."""
    is_logarithmic: bool = False
    is_percent: bool = False
    """Values from 0 to 1 are labelled as percentages."""

    @property
    def tick_texts(self) -> list[str]:
        return list(self.tick_labels or map(format_result, self.ticks))


@dataclass(frozen=True, kw_only=True)
class Panel:
    """One plot in the stack."""

    title: str
    axis: Axis
    lines: tuple[Line, ...]
    shading: Shading | None = None
    thresholds: tuple[Threshold, ...] = ()
    marks: tuple[DayMark, ...] = ()
    on_right: tuple[Axis, Line] | None = None
    """A line in other units, with its own axis on the right."""


@dataclass(frozen=True, kw_only=True)
class TimeChart:
    """Panels, one above another, that share a time axis."""

    panels: tuple[Panel, ...]
    first_day: date
    last_day: date
    key: str = ""
    """What the marks that are not in the legend mean, to go under the chart."""
    date_order: DateOrder = DateOrder.YEAR_FIRST
    ending: DayMark | None = None
    """The event that ended follow-up, which is marked through every panel."""
