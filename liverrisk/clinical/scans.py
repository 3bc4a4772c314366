"""A patient's scans, one for each day and kind, whether or not anyone has read them."""

from dataclasses import dataclass, replace
from datetime import date

from liverrisk.clinical.us_lirads import POSITIVE_FROM_MM
from liverrisk.records.actions import ActionKind
from liverrisk.records.findings import Event, Modality, Report, UsCategory, Visualisation
from liverrisk.records.history import History
from liverrisk.records.tumour import Lirads

_FAMILIES = {
    Modality.ULTRASOUND: 0,
    Modality.CEUS: 1,
    Modality.CT: 2,
    Modality.MRI: 2,
    Modality.CT_OR_MRI: 2,
}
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


def unread_subject(scan: Report) -> str:
    return f"unread {scan.date} {scan.modality}"


def scans_of(history: History) -> Scans:
    """An unread scan that a person has closed, as never to be read, counts for nothing."""
    merged: dict[tuple[date, int], Report] = {}
    for report in history.reports:
        if report.category is UsCategory.US_2 and (report.largest_mm or 0) >= POSITIVE_FROM_MM:
            report = replace(report, category=UsCategory.US_3)  # By definition, whatever it says.
        if report.category:
            key = (report.date, _FAMILIES[report.modality])
            merged[key] = _worse(merged[key], report) if key in merged else report
    read = [merged[key] for key in sorted(merged)]

    closed = {each.subject for each in history.actions if each.kind is ActionKind.CLOSED}
    pictured = (Report(0, day, Modality.ULTRASOUND) for day in history.image_dates)
    unread = {
        unread_subject(scan): scan
        for scan in (*pictured, *history.reports)
        if not scan.category and not any(_reads(report, scan) for report in history.reports)
    }
    return Scans(
        [scan for scan in read if scan.modality is Modality.ULTRASOUND],
        [scan for scan in read if scan.modality is not Modality.ULTRASOUND],
        [scan for subject, scan in sorted(unread.items()) if subject not in closed],
    )


def unread_cts(history: History) -> list[Report]:
    """A stored CT may be of anything, so until it is read it does not count as surveillance."""
    if history.patient.research_only or any(each.event is Event.DEATH for each in history.outcomes):
        return []
    closed = {each.subject for each in history.actions if each.kind is ActionKind.CLOSED}
    stored = (Report(0, day, Modality.CT) for day in history.ct_dates)
    return [
        scan
        for scan in stored
        if unread_subject(scan) not in closed
        and not any(_reads(report, scan) for report in history.reports)
    ]


def _reads(report: Report, scan: Report) -> bool:
    return bool(report.category) and may_be_about(report, scan)


def may_be_about(report: Report, scan: Report) -> bool:
    if not 0 <= (report.date - scan.date).days <= _REPORT_WITHIN_DAYS:
        return False
    either = Modality.CT_OR_MRI in (report.modality, scan.modality)
    return report.modality is scan.modality or (
        either and _FAMILIES[report.modality] == _FAMILIES[scan.modality]
    )


def _worse(one: Report, other: Report) -> Report:
    """Of two readings of one day's scan, the more suspicious holds until the other is removed."""
    kept = max(other, one, key=lambda report: _rank(report.category))
    return replace(kept, visualisation=max(one.visualisation, other.visualisation, key=_rank))


def _rank(grade: UsCategory | Lirads | Visualisation | None) -> int:
    return -1 if grade is None else list(type(grade)).index(grade)
