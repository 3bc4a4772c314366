"""A patient's scans, one for each day and kind, whether or not anyone has read them."""

from dataclasses import dataclass, replace
from datetime import date

from liverrisk.records.findings import Lirads, Modality, Report, UsCategory, Visualisation
from liverrisk.records.history import History

_REPORT_WITHIN_DAYS = 7
"""A report may carry the day it was signed rather than the day of the scan."""


@dataclass(frozen=True)
class Scans:
    ultrasounds: list[Report]
    diagnostics: list[Report]
    """CT, MRI and contrast ultrasound. Like `ultrasounds`, only those with a result."""
    unread: list[Report]

    @property
    def last_day(self) -> date | None:
        """Contrast ultrasound looks at one lesion, so it does not count as surveillance."""
        scans = (*self.ultrasounds, *self.diagnostics, *self.unread)
        return max(
            (scan.date for scan in scans if scan.modality is not Modality.CEUS), default=None
        )


def scans_of(history: History) -> Scans:
    merged: dict[tuple[date, bool], Report] = {}
    pictured = (Report(0, day, Modality.ULTRASOUND) for day in history.image_dates)
    for report in (*pictured, *history.reports):
        key = (report.date, report.modality is Modality.ULTRASOUND)
        merged[key] = _worse(merged[key], report) if key in merged else report

    scans = Scans([], [], [])
    read_on = {(day.toordinal(), kind) for (day, kind), report in merged.items() if report.category}
    for (day, is_ultrasound), report in sorted(merged.items()):
        if report.category:
            (scans.ultrasounds if is_ultrasound else scans.diagnostics).append(report)
        elif not any(
            (day.toordinal() + n, is_ultrasound) in read_on for n in range(_REPORT_WITHIN_DAYS + 1)
        ):
            scans.unread.append(report)
    return scans


def _worse(one: Report, other: Report) -> Report:
    """Of two readings of one day's scan, the more suspicious holds until the other is removed."""
    kept = max(other, one, key=lambda report: _rank(report.category))
    return replace(kept, visualisation=max(one.visualisation, other.visualisation, key=_rank))


def _rank(grade: UsCategory | Lirads | Visualisation | None) -> int:
    return -1 if grade is None else list(type(grade)).index(grade)
