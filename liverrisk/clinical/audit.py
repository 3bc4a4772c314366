"""What one patient's record says about how well surveillance is working."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, timedelta
from enum import StrEnum
from itertools import pairwise

from liverrisk.clinical.afp import one_per_day, why_positive
from liverrisk.clinical.eligibility import eligibility
from liverrisk.clinical.positives import BOARD, CLEAR
from liverrisk.clinical.scans import Scans, scans_of
from liverrisk.records.actions import ActionKind
from liverrisk.records.findings import Event, Modality, UsCategory, Visualisation
from liverrisk.records.history import History
from liverrisk.records.labs import Analyte
from liverrisk.records.policy import Policy
from liverrisk.records.tumour import Lirads

COVERS = timedelta(days=183)
_LATE = COVERS + timedelta(days=30)
_WORK_UP = timedelta(days=365)
_SUSPICIOUS = (Lirads.LR_4, Lirads.LR_M, Lirads.LR_5, Lirads.LR_TIV, Lirads.UNCATEGORISED)


class Measure(StrEnum):
    COVERED = "Time covered by surveillance"
    OVERDUE_TODAY = "Overdue by a month, today"
    OVERDUE = "Overdue by a month, at each year's end"
    VISUALISATION_B = "Visualisation B"
    VISUALISATION_C = "Visualisation C"
    TO_IMAGING = "Days from a positive result to CT or MRI"
    TO_BOARD = "Days from a positive result to the board"
    TO_TREATMENT = "Days from a positive result to treatment"
    FOUND = "HCC found by surveillance"
    BETWEEN = "HCC found between scans"
    LAPSED = "HCC found while overdue"
    VERY_EARLY = "BCLC 0 at diagnosis"
    EARLY = "BCLC A at diagnosis"
    INTERMEDIATE = "BCLC B at diagnosis"
    ADVANCED = "BCLC C or D at diagnosis"
    UNSTAGED = "Not staged at diagnosis"


WAITS = (Measure.TO_IMAGING, Measure.TO_BOARD, Measure.TO_TREATMENT)
_ROUTES = (Measure.FOUND, Measure.BETWEEN, Measure.LAPSED)
_STAGES = {
    Measure.VERY_EARLY: ("BCLC 0",),
    Measure.EARLY: ("BCLC A",),
    Measure.INTERMEDIATE: ("BCLC B",),
    Measure.ADVANCED: ("BCLC C", "BCLC D"),
}


@dataclass(frozen=True, slots=True)
class Tally:
    """A share is `amount` out of `of`. A wait is `amount` days, and `of` is 1 once it has ended."""

    measure: Measure
    year: int
    amount: float
    of: float = 1


def tallies(
    history: History, policy: Policy, entered: date, hcc_on: date | None, stage: str | None
) -> Iterator[Tally]:
    """`stage` is the first that a board signed."""
    scans = scans_of(history)
    every = (*scans.ultrasounds, *scans.diagnostics, *scans.unread)
    scanned = sorted({each.date for each in every if each.modality is not Modality.CEUS})
    left = (each.date for each in history.outcomes if each.event in (Event.TRANSPLANT, Event.DEATH))
    # Someone who was scanned again after moving or stopping had come back.
    gone = [
        each.date
        for each in history.outcomes
        if each.event in (Event.MOVED, Event.STOPPED)
        and each.date >= max(scanned, default=date.min)
    ]
    last_day = min([*left, *gone, history.day])
    until = min(last_day, hcc_on or date.max)
    for start, end in _eligible_spans(history, policy, entered, until):
        yield from _coverage(scanned, start, end, history.day)
    for scan in scans.ultrasounds:
        if scan.visualisation:
            yield Tally(
                Measure.VISUALISATION_B, scan.date.year, scan.visualisation is Visualisation.B
            )
            yield Tally(
                Measure.VISUALISATION_C, scan.date.year, scan.visualisation is Visualisation.C
            )
    positives = [day for day in _positives(history, scans, policy) if entered <= day <= until]
    yield from _waits(history, scans, positives, hcc_on, last_day)
    if hcc_on and entered < hcc_on <= last_day:
        route = _route(scans, scanned, positives, entered, hcc_on)
        yield from (Tally(each, hcc_on.year, each is route) for each in _ROUTES)
        staged = any(stage in names for names in _STAGES.values())
        yield Tally(Measure.UNSTAGED, hcc_on.year, not staged)
        yield from (
            Tally(each, hcc_on.year, stage in names) for each, names in _STAGES.items() if staged
        )


def _eligible_spans(
    history: History, policy: Policy, start: date, end: date
) -> list[tuple[date, date]]:
    """Judged at the start, at each dated change, and yearly. Unknown counts as eligible."""
    changes = {each.date for each in history.details if each.date} | {
        date(year, 1, 1) for year in range(start.year, end.year + 1)
    }
    spans: list[tuple[date, date]] = []
    for first, last in pairwise([start, *sorted(day for day in changes if start < day < end), end]):
        if eligibility(history.until(first), policy).eligible is not False:
            spans.append((spans.pop()[0] if spans and spans[-1][1] == first else first, last))
    return spans


def _coverage(scanned: list[date], start: date, end: date, today: date) -> Iterator[Tally]:
    """Each scan covers six months (Goldberg, J Clin Gastroenterol 2016). Overlaps count once."""
    spans = [
        (day, min(day + COVERS, after))
        for day, after in zip(scanned, [*scanned[1:], date.max], strict=False)
    ]
    for year in range(start.year, end.year + 1):
        first, last = max(start, date(year, 1, 1)), min(end, date(year + 1, 1, 1))
        if first < last:
            covered = sum(max((min(b, last) - max(a, first)).days, 0) for a, b in spans)
            yield Tally(Measure.COVERED, year, covered, (last - first).days)
        if start <= (day := min(date(year, 12, 31), today)) <= end:
            latest = max((each for each in scanned if each <= day), default=start - COVERS)
            yield Tally(Measure.OVERDUE, year, day - latest > _LATE)
            if day == today:
                yield Tally(Measure.OVERDUE_TODAY, year, day - latest > _LATE)


def _positives(history: History, scans: Scans, policy: Policy) -> list[date]:
    """The day that each work-up opened. A repeat before any CT or MRI is the same work-up."""
    series = one_per_day(history.results(Analyte.AFP))
    positive = [
        bool(why_positive(series[max(0, n - 2) : n + 1], policy.afp_floor_ng_ml))
        for n in range(len(series))
    ]
    days = [
        lab.date
        for lab, now, before in zip(series, positive, [False, *positive], strict=False)
        if now and not before
    ]
    days += [each.date for each in scans.ultrasounds if each.category is UsCategory.US_3]
    opened: list[date] = []
    for day in sorted(days):
        if (
            not opened
            or day - opened[-1] > _WORK_UP
            or any(opened[-1] <= each.date < day for each in scans.diagnostics)
        ):
            opened.append(day)
    return opened


def _waits(
    history: History, scans: Scans, positives: list[date], hcc_on: date | None, last_day: date
) -> Iterator[Tally]:
    def wait(measure: Measure, opened: date, ends: list[date]) -> Tally:
        ended = min((day for day in ends if day >= opened), default=None)
        return Tally(measure, opened.year, ((ended or last_day) - opened).days, ended is not None)

    imaged = [
        each.date
        for each in (*scans.diagnostics, *scans.unread)
        if each.modality not in (Modality.ULTRASOUND, Modality.CEUS)
    ]
    boards = [
        each.date
        for each in history.actions
        if each.kind is ActionKind.CLOSED and (each.text or "").startswith(f"{BOARD} of ")
    ]
    for opened, next_opened in zip(positives, [*positives[1:], date.max], strict=False):
        if opened not in imaged:  # A result from the day of a CT did not lead to it.
            yield wait(Measure.TO_IMAGING, opened, imaged)
        until = min(next_opened, opened + _WORK_UP)
        if any(
            opened <= each.date < until and each.category in _SUSPICIOUS
            for each in scans.diagnostics
        ):
            yield wait(Measure.TO_BOARD, opened, boards)
        if hcc_on and opened <= hcc_on < until:
            transplants = [each.date for each in history.outcomes if each.event is Event.TRANSPLANT]
            yield wait(
                Measure.TO_TREATMENT,
                opened,
                [*(each.date for each in history.treatments), *transplants],
            )


def _route(
    scans: Scans, scanned: list[date], positives: list[date], entered: date, hcc_on: date
) -> Measure:
    """A cancer with symptoms gets a scan and an AFP too, so they count only if on time."""
    earlier = [each for each in scans.diagnostics if each.date < hcc_on]
    cleared = max((each.date for each in earlier if each.category in CLEAR), default=date.min)
    watched = [each.date for each in scans.ultrasounds if each.category is UsCategory.US_2]
    watched += [each.date for each in earlier if each.category not in CLEAR]
    signs = [
        day for day in (*positives, *watched) if max(cleared, hcc_on - _WORK_UP) < day < hcc_on
    ]
    first = min(signs, default=hcc_on)
    last_scan = max((day for day in scanned if day < first), default=None)
    if first - (last_scan or entered) > _LATE:
        return Measure.LAPSED
    return Measure.FOUND if signs else Measure.BETWEEN if last_scan else Measure.LAPSED
