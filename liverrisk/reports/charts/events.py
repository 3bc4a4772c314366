"""The panel of a patient's timeline that has their scans, treatments and board decisions."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import date, timedelta

from liverrisk.clinical.surveillance.subjects import CLEAR
from liverrisk.records.facts.findings import Modality, Report, UsCategory
from liverrisk.records.facts.tumour import Lirads, Therapy
from liverrisk.records.history import History
from liverrisk.reports.charts.palette import BLUE, GREY, VERMILION
from liverrisk.reports.charts.time_chart import Axis, Line, Marker, Panel, Point

_ULTRASOUND, _CT_OR_MRI, _CARE = 2, 1, 0
_LANES = {_ULTRASOUND: "US", _CT_OR_MRI: "CT/MRI", _CARE: "Care"}
_LABELS_ACROSS = 14
"""How many labels fit along a lane without touching."""
_SHORT_LABELS: dict[str | None, str] = {
    None: "?",
    Lirads.SPREAD: "Spread",
    Lirads.TREATED: "Treated",
    Lirads.UNCATEGORISED: "Lesion",
    Lirads.PROVEN_HCC: "HCC",
    Therapy.RADIOEMBOLISATION: "TARE",
    Therapy.SYSTEMIC: "Systemic",
}


def events_panel(history: History, span: timedelta) -> Panel | None:
    """A lane each for ultrasounds, other scans, and care. `None` if there is nothing to show.

    `span` is the length of the time axis.
    """
    points = [*map(_scan, history.reports), *_unreported(history), *_care(history)]
    if not points:
        return None
    lines = [
        Line(name=name, points=_spaced(own, span / _LABELS_ACROSS), colour=GREY, width_px=0)
        for lane, name in _LANES.items()
        if (own := [each for each in points if each.value == lane])
    ]
    return Panel(
        title="Scans, treatments and decisions",
        axis=Axis(-0.3, 2.9, tuple(_LANES), tuple(_LANES.values())),
        lines=tuple(lines),
    )


def _scan(report: Report) -> Point:
    marker = Marker("circle", 7, GREY)
    if report.category in (UsCategory.US_1, *CLEAR):
        marker = Marker("circle", 7, BLUE)
    elif report.category not in (None, Lirads.TREATED):
        marker = Marker("diamond", 9, VERMILION)
    lane = _ULTRASOUND if report.modality is Modality.ULTRASOUND else _CT_OR_MRI
    label = _SHORT_LABELS.get(report.category, str(report.category))
    return Point(report.date, lane, report.text, marker, label)


def _unreported(history: History) -> Iterator[Point]:
    """A point for each day's stored images that have no report of that day."""
    reported = {(each.date, each.modality) for each in history.reports}
    for scan in history.stored_scans:
        if (scan.date, scan.modality) not in reported:
            yield _scan(Report(scan.fact_id, scan.date, scan.modality))


def _care(history: History) -> Iterator[Point]:
    def point(day: date, text: str, label: str, marker: Marker) -> Point:
        return Point(day, _CARE, text, marker, _SHORT_LABELS.get(label, label))

    for given in history.treatments:
        yield point(given.date, given.text, str(given.therapy), Marker("cross", 10, VERMILION))
    for case in history.discussions:
        if case.signed and (decision := case.notes.decision):
            text = f"Tumour board: {decision.plan}"
            yield point(case.meeting_date, text, "Board", Marker("square", 8, BLUE))
    for endoscopy in history.endoscopies:
        yield point(endoscopy.date, f"Endoscopy: {endoscopy.varices}", "Endoscopy", Marker())


def _spaced(points: list[Point], gap: timedelta) -> tuple[Point, ...]:
    """The points by date, without the labels that would overprint. Red ones, then new ones, win."""

    def importance(point: Point) -> tuple[bool, date]:
        return point.marker is not None and point.marker.colour == VERMILION, point.day

    labelled: list[date] = []
    kept = []
    for point in sorted(points, key=importance, reverse=True):
        has_room = all(abs(point.day - day) >= gap for day in labelled)
        labelled += [point.day] * has_room
        kept.append(point if has_room else replace(point, label=""))
    return tuple(sorted(kept, key=lambda point: point.day))
