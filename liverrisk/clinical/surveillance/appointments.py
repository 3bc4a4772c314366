"""Which of the hospital's appointments stand, and when one of them makes a recall "Booked".

Only a liver scan does, and only a recall: a positive result stays at the top whatever is booked.
"""

from dataclasses import replace
from datetime import date

from liverrisk.clinical.surveillance.bookings import SAME_VISIT, actions_on, latest
from liverrisk.clinical.surveillance.recall import ROUTINE_MONTHS
from liverrisk.clinical.surveillance.scans import Scans
from liverrisk.clinical.surveillance.steps import Step, StepKind, months_after
from liverrisk.records.facts.actions import ActionKind
from liverrisk.records.facts.appointments import (
    Appointment,
    AppointmentKind,
    AppointmentStatus,
    Slot,
)
from liverrisk.records.history import History


def appointments_ahead(history: History) -> list[Appointment]:
    """The appointments that are booked for the history's day or later, soonest first."""
    ahead = [
        each
        for each in _standing(history)
        if each.status is AppointmentStatus.BOOKED and each.due >= history.day
    ]
    # A patient list's bare "next appointment" is often one that another export describes.
    described = {each.due for each in ahead if each.description}
    return [each for each in ahead if each.description or each.due not in described]


def with_booked_scan(step: Step, history: History, scans: Scans) -> Step:
    """The recall, booked for the hospital's next liver scan, or else for the last that was missed.

    What a person has typed outranks what was imported before it.
    """
    if step.kind is not StepKind.RECALL or not history.appointments:
        return step
    typed = latest(actions_on(step, history, scans), ActionKind.BOOKED)
    news = [
        each
        for each in _standing(history)
        if each.kind is AppointmentKind.LIVER_SCAN
        and (typed is None or each.fact_id > typed.fact_id)
    ]
    on_typed_day = {each.status for each in news if each.due == step.booked}
    if on_typed_day == {AppointmentStatus.CANCELLED}:
        step = replace(step, booked=None, slot=Slot())
    open_days = [
        each.due
        for each in news
        if each.status in (AppointmentStatus.BOOKED, AppointmentStatus.MISSED)
        and each.due - (scans.last_day or date.min) > SAME_VISIT
    ]
    if step.booked:
        open_days.append(step.booked)
    limit = _latest_acceptable(step, history, scans)
    if ahead := [
        day for day in open_days if day >= history.day and (day <= limit or day == step.booked)
    ]:
        return replace(_booked_for(step, min(ahead), news), loose_end=False)
    attended = [each.due for each in news if each.status is AppointmentStatus.ATTENDED]
    missed = [day for day in open_days if max(attended, default=date.min) < day < history.day]
    return _booked_for(step, max(missed, default=None), news)


def _booked_for(step: Step, day: date | None, news: list[Appointment]) -> Step:
    """The step booked for that day, at the time and place that were last heard of."""
    slot = step.slot if day == step.booked else Slot()
    for each in sorted(news, key=lambda each: each.fact_id):
        if each.due == day and each.status is AppointmentStatus.BOOKED:
            slot = Slot(each.time or slot.time, each.place or slot.place)
    return replace(step, booked=day, slot=slot)


def _latest_acceptable(step: Step, history: History, scans: Scans) -> date:
    """The last day on which a scan can be taken for this recall's, and not for a later one.

    A routine appointment must not pass for the early repeat that a finding calls for.
    """
    due = step.due or history.day
    is_early = scans.last_day and due < months_after(scans.last_day, ROUTINE_MONTHS)
    start = max(due, history.day)
    return start + SAME_VISIT if is_early else months_after(start, ROUTINE_MONTHS)


def _standing(history: History) -> list[Appointment]:
    """Every appointment in date order, except bookings that have since ended or been moved."""
    every = history.appointments
    booked = [each for each in every if each.status is AppointmentStatus.BOOKED]
    ended = [each for each in every if each.status is not AppointmentStatus.BOOKED]
    still_booked = [
        each
        for each in booked
        if not any(_is_same_slot(each, other) for other in ended)
        and not any(_was_moved_to(each, other) for other in booked)
    ]
    return sorted([*ended, *still_booked], key=lambda each: each.due)


def _is_same_slot(booked: Appointment, other: Appointment) -> bool:
    """Whether two rows are about one appointment. One with no description may be any that day."""
    return (
        booked.due == other.due
        and (booked.kind is other.kind or None in (booked.description, other.description))
        and (booked.time == other.time or None in (booked.time, other.time))
        and (booked.order_ref == other.order_ref or None in (booked.order_ref, other.order_ref))
    )


def _was_moved_to(old: Appointment, new: Appointment) -> bool:
    """Whether a later import brought the same sort of appointment, and did not list the old one."""
    return (
        new.imports[0] > old.imports[0]
        and new.imports[0] not in old.imports
        and old.due >= new.date
        and new.due >= old.date
        and old.kind is new.kind
        and (old.kind is AppointmentKind.LIVER_SCAN or old.description == new.description)
    )
