"""Apply people's bookings, contacts and overrides to the steps that they were about."""

from dataclasses import replace
from datetime import date, timedelta

from liverrisk.clinical.surveillance.recall import ROUTINE_MONTHS
from liverrisk.clinical.surveillance.scans import REPORT_WITHIN_DAYS, Scans
from liverrisk.clinical.surveillance.steps import Step, StepKind, months_after
from liverrisk.clinical.surveillance.subjects import is_worse, scan_subject
from liverrisk.records.facts.actions import Action, ActionKind, Need, Subject, SubjectKind
from liverrisk.records.facts.appointments import Slot
from liverrisk.records.facts.findings import Modality, Report
from liverrisk.records.facts.labs import Analyte
from liverrisk.records.history import History
from liverrisk.records.letters import Examination

ROUTINE = (Need.RECALL, Need.NOT_ELIGIBLE, Need.LIFE_LIMITED, Need.DEPARTED)
"""The needs that concern the next surveillance scan, whether or not the rules ask for one."""
_APPLIED = (ActionKind.BOOKED, ActionKind.CONTACT, ActionKind.OVERRIDE, ActionKind.RECONCILED)
SAME_VISIT = timedelta(days=28)
"""A scan this shortly before a booked day is taken to be the one that was booked."""


def actions_on(step: Step, history: History, scans: Scans) -> list[Action]:
    """The bookings, contacts, overrides and reconciliations about this step, oldest first."""
    return [
        each for each in history.actions if each.kind in _APPLIED and _is_about(each, step, scans)
    ]


def latest(actions: list[Action], kind: ActionKind) -> Action | None:
    """The last action of this kind in the list, if there is one."""
    return next((each for each in reversed(actions) if each.kind is kind), None)


def with_actions(step: Step, history: History, scans: Scans) -> Step:
    """The step with its contact attempts, and any override or booking that holds, applied."""
    own = actions_on(step, history, scans)
    if not own:
        return step
    step = replace(
        step,
        attempts=tuple(each for each in own if each.kind is ActionKind.CONTACT),
        loose_end=False,
    )
    if (override := standing_override(step, history, scans)) is not None:
        step = replace(
            step,
            kind=StepKind.RECALL if step.kind is StepKind.NOTHING else step.kind,
            action=override.text or "",
            examination=step.examination if override.text == step.action else Examination.OTHER,
            due=override.due,
            rule=f"Override by {override.actor} on {override.date}",
            because=f"{override.reason} (instead of: {step.action}; {step.because})",
            overridden=True,
        )
    booking = latest(own, ActionKind.BOOKED)
    if booking is None or not _booking_holds(booking, step, scans):
        return replace(step, booked=None, slot=Slot())
    return replace(step, booked=booking.due, slot=Slot(booking.time, booking.place))


def standing_override(step: Step, history: History, scans: Scans) -> Action | None:
    """The clinician's override that still holds for this step, if there is one.

    An override ends with any result that was not part of that decision.
    """
    override = latest(actions_on(step, history, scans), ActionKind.OVERRIDE)
    if override is None or override.due is None or _has_worsened(step, override):
        return None
    if step.kind is StepKind.POSITIVE and any(
        each.date > override.date for each in scans.diagnostics
    ):
        return None
    return override


def stray_bookings(history: History, scans: Scans, steps: list[Step]) -> list[Action]:
    """Appointments still ahead that none of these steps shows, and that nothing has ended.

    A correction or a new result took their step away, but the patient still expects to come.
    """
    shown = {step.booked for step in steps}
    return [
        booking
        for position, booking in enumerate(history.actions)
        if booking.kind is ActionKind.BOOKED
        and booking.due is not None
        and booking.due >= history.day
        and booking.due not in shown
        and not any(_ends_booking(each, booking) for each in history.actions[position + 1 :])
        and not _was_kept(booking, history, scans)
    ]


def _ends_booking(later: Action, booking: Action) -> bool:
    """Whether a later action moved or cancelled the booking, or closed what it was for."""
    same_facts = any(map(later.as_seen, booking.about))
    if later.kind is ActionKind.CLOSED:
        return same_facts and booking.need not in ROUTINE
    return later.kind is ActionKind.BOOKED and (
        later.due == booking.due
        or (later.need in ROUTINE and booking.need in ROUTINE)
        or (later.need is booking.need and same_facts)
    )


def _was_kept(booking: Action, history: History, scans: Scans) -> bool:
    """Whether what was booked has been done, on its day or sooner."""
    if booking.need is Need.REPEAT_AFP:
        return any(lab.date >= booking.date for lab in history.results(Analyte.AFP))
    if booking.need in ROUTINE:
        return any(
            scan.date >= max(booking.date, (booking.due or date.max) - SAME_VISIT)
            or (scan.date > booking.date and scan.modality is Modality.ULTRASOUND)
            for scan in scans.surveillance
        )
    return any(
        scan.date >= booking.date and not booking.as_seen(scan_subject(scan))
        for scan in (*scans.diagnostics, *scans.unread)
        if scan.modality is not Modality.ULTRASOUND
    )


def _is_about(action: Action, step: Step, scans: Scans) -> bool:
    """Whether an action was taken on this step, judged by its need and the facts behind it."""
    if step.need in (Need.RECALL, Need.NOT_ELIGIBLE):
        return action.need in ROUTINE and (
            not _scanned_since(action, scans) or _was_booked_after_last_scan(action, scans)
        )
    if action.need is not step.need:
        return False
    if step.need is Need.LIFE_LIMITED:
        return not _scanned_since(action, scans)
    if step.need is Need.PLAN_AFTER_HCC:
        return any(each.date >= step.subjects[0].date for each in action.about)
    # The HCC outcome is behind each of a patient's board steps, so it cannot tell them apart.
    results = [each for each in step.subjects if each.source is not SubjectKind.OUTCOME]
    return any(map(action.as_seen, results or step.subjects))


def _scanned_since(action: Action, scans: Scans) -> bool:
    """Whether there has been a surveillance scan after the last one that the person knew of."""
    if not action.about:
        return scans.last_day is not None
    known = action.about[-1]
    known_until = max(known.date, known.corrected_from or date.min)
    return any(
        scan.date > known_until and not _is_late_report(scan, known, action)
        for scan in scans.surveillance
    )


def _was_booked_after_last_scan(action: Action, scans: Scans) -> bool:
    """Whether the action is a booking for the scan that follows the latest one.

    The next scan is often booked at the desk, before the last one has been recorded.
    """
    last_day = scans.last_day or date.min
    return (
        action.kind is ActionKind.BOOKED
        and last_day <= action.date
        and (action.due is None or action.due - last_day > SAME_VISIT)
    )


def _is_late_report(scan: Report, known: Subject, action: Action) -> bool:
    """Whether this is the known scan again, under the date on which its report was signed."""
    return (
        known.source is SubjectKind.of_scan(scan.modality)
        and (scan.date - known.date).days <= REPORT_WITHIN_DAYS
        and (known.extent.category is None or scan.date < action.date)
    )


def _has_worsened(step: Step, action: Action) -> bool:
    """Whether the step has a result that the person did not see, or one worse than they saw."""
    if step.need in ROUTINE:
        pairs = zip(step.subjects, action.about, strict=False)
        return any(
            is_worse(now.extent, seen.extent) or now.extent.poor_view > seen.extent.poor_view
            for now, seen in pairs
        )
    if step.kind is not StepKind.POSITIVE:
        return False
    return any(
        (seen := action.as_seen(now)) is None or is_worse(now.extent, seen.extent)
        for now in step.subjects
        if now.source is not SubjectKind.OUTCOME
    )


def _booking_holds(booking: Action, step: Step, scans: Scans) -> bool:
    """Whether a booking still stands for this step: not cancelled, met by a scan, or too late."""
    if booking.due is None:
        return False
    if step.kind is StepKind.POSITIVE:
        # A diagnostic study meets whatever was booked, even if the step stays open.
        return not any(
            each.date > booking.date or each.date == booking.due
            for each in (*scans.diagnostics, *scans.unread)
            if each.modality is not Modality.ULTRASOUND
        )
    if step.need in ROUTINE:
        return (scans.last_day or date.min) < booking.due and not _is_too_late(booking, step, scans)
    return True


def _is_too_late(booking: Action, step: Step, scans: Scans) -> bool:
    """Whether a booking falls after a due date that has since been brought forward.

    A routine appointment must not pass for the earlier one that a worse reading calls for.
    """
    if not (step.due and booking.due and scans.last_day) or booking.due <= step.due:
        return False
    if _scanned_since(booking, scans):
        return step.due < months_after(scans.last_day, ROUTINE_MONTHS)
    return _has_worsened(step, booking)
