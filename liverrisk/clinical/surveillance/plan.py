"""A patient's next step: from published rules and people's decisions, never from a model."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import date

from liverrisk.clinical.diagnoses.next_steps import until_confirmed, with_known_hcc
from liverrisk.clinical.endpoints import (
    End,
    departures,
    end_of_risk,
    has_died,
    recorded_end,
    recorded_hcc,
)
from liverrisk.clinical.surveillance import afp_level
from liverrisk.clinical.surveillance.afp import one_per_day, why_positive
from liverrisk.clinical.surveillance.appointments import appointments_ahead, with_booked_scan
from liverrisk.clinical.surveillance.bookings import (
    actions_on,
    latest,
    stray_bookings,
    with_actions,
)
from liverrisk.clinical.surveillance.eligibility import Eligibility, eligibility
from liverrisk.clinical.surveillance.escalation import escalation
from liverrisk.clinical.surveillance.recall import recall
from liverrisk.clinical.surveillance.scans import Scans, scans_of
from liverrisk.clinical.surveillance.steps import Step, StepKind, months_after
from liverrisk.clinical.surveillance.subjects import CLEAR, outcome_subject, scan_subject, was_done
from liverrisk.clinical.surveillance.work_up import work_up
from liverrisk.clinical.surveillance.written_reports import needs_reading, reports_to_read
from liverrisk.clinical.tumour.tasks import nothing_planned, open_tasks
from liverrisk.records.facts.actions import Action, ActionKind, Need
from liverrisk.records.facts.appointments import Appointment
from liverrisk.records.facts.findings import Awaiting, Modality
from liverrisk.records.facts.labs import Analyte
from liverrisk.records.history import History
from liverrisk.records.policy import Guideline, Policy

LAPSED_MONTHS = 12
"""A recall this overdue at go-live, or a cancer this old, is a loose end and not daily work."""
_AFP_WITH_SCAN_DAYS = 90
_APPOINTMENTS_NOTED = 3
_POSITIVE = (StepKind.POSITIVE, StepKind.SUSPICIOUS)


@dataclass(frozen=True)
class Plan:
    """All that needs doing for one patient on one day, with notes for the clinician."""

    steps: tuple[Step, ...]
    """Most urgent first. There is always one."""
    eligibility: Eligibility | None = None
    """`None` once the patient has left recall."""
    notes: tuple[str, ...] = ()
    owner: str | None = None
    """Who looks after the patient's recall."""
    can_set_afp_level: bool = False
    stray_bookings: tuple[Action, ...] = ()
    """Bookings that are still ahead, but for a step that has since gone. Each has a note."""
    appointments: tuple[Appointment, ...] = ()
    """What the hospital's own systems have booked, soonest first."""
    last_scan: date | None = None
    """The day of the last scan that counts as surveillance."""

    @property
    def appointment_notes(self) -> list[str]:
        """A sentence for each of the next few appointments."""
        return [f"{each.text}." for each in self.appointments[:_APPOINTMENTS_NOTED]]

    @property
    def next_step(self) -> Step:
        return self.steps[0]

    @property
    def in_work_up(self) -> bool:
        """Whether the patient has a positive result, a suspicious report or a task still open."""
        return any(step.kind in (*_POSITIVE, StepKind.TASK) for step in self.steps)


def plan(history: History, policy: Policy) -> Plan:
    """Work out a patient's steps as of `history.day`.

    They cover positive results, tasks, unread scans and routine recall, with people's bookings and
    overrides applied.
    """
    if policy.go_live and policy.go_live > history.day:
        policy = replace(policy, go_live=None)
    scans, recorded = scans_of(history), recorded_end(history)
    steps = [_loose_if_old(step, history, policy) for step in work_up(history, scans, policy)]
    steps = with_known_hcc(steps, history)
    steps += open_tasks(history, scans)
    if not steps and (unplanned := nothing_planned(history, scans)):
        steps.append(unplanned)
    steps += reports_to_read(history, scans)
    has_positive = any(step.kind in _POSITIVE for step in steps)

    outside = _outside_recall(history, recorded, has_positive=has_positive)
    eligible = None if outside else eligibility(history, policy)
    steps += _unread(history, scans, policy, recorded)
    if eligible and (repeat := afp_level.repeat_afp(history, scans)):
        steps.append(repeat)
    steps = [with_actions(step, history, scans) for step in steps]

    # While a positive result is open, its follow-up is the patient's next scan.
    if eligible and not has_positive:
        routine = with_actions(_routine(history, scans, eligible, policy), history, scans)
        routine = with_booked_scan(routine, history, scans)
        if routine.kind is not StepKind.NOTHING or all(
            step.kind is not StepKind.TASK for step in steps
        ):
            steps.insert(0, routine)
    elif outside and all(step.loose_end for step in steps):
        steps.append(outside)

    owners = [each.text for each in history.actions if each.kind is ActionKind.OWNER]
    notes = list(_notes(history, scans, eligible, policy)) if eligible else []
    strays = [] if has_died(history) else stray_bookings(history, scans, steps)
    notes += [
        f"The booking for {each.due} was made for a step that has since changed: check it."
        for each in strays
    ]
    steps = until_confirmed(steps, history)
    escalations = (escalation(step, history.day) for step in steps if step.attempts)
    notes = [*dict.fromkeys(filter(None, escalations)), *notes]
    steps.sort(
        key=lambda step: (step.loose_end, step.status(history.day).urgency, step.due or date.max)
    )
    return Plan(
        steps=tuple(steps),
        eligibility=eligible,
        notes=tuple(notes),
        owner=owners[-1] if owners else None,
        # A level is never a way to end an alert that is open.
        can_set_afp_level=bool(
            eligible and not has_positive and afp_level.recent_clear_study(history, scans)
        ),
        stray_bookings=tuple(strays),
        appointments=() if has_died(history) else tuple(appointments_ahead(history)),
        last_scan=scans.last_day,
    )


def _nothing(rule: str, because: str) -> Step:
    return Step(StepKind.NOTHING, "No routine recall", None, rule, because)


def _ended(end: End) -> Step:
    return _nothing("Left routine recall", f"{end.event} on {end.date_text}")


def _outside_recall(history: History, recorded: End | None, *, has_positive: bool) -> Step | None:
    """Why surveillance does not apply to this patient at all, if it does not."""
    has_records = history.labs or history.reports or history.image_dates
    if (enrolled := history.patient.enrolled) and enrolled > history.day and not has_records:
        return _nothing("Not yet enrolled", f"enrolled on {enrolled}")
    if recorded:
        return _ended(recorded)
    if history.patient.deceased:
        return _nothing("Left routine recall", "has died; the date is not recorded")
    if history.patient.research_only and not has_positive:
        return _nothing("Research record", "marked as research only")
    return None


def _loose_if_old(step: Step, history: History, policy: Policy) -> Step:
    """Mark a step as a loose end if its result and the HCC are over a year before go-live.

    A cancer that was diagnosed long before go-live was dealt with elsewhere, if at all.
    """
    diagnosis = recorded_hcc(history)
    if not (policy.go_live and diagnosis and step.result_day):
        return step
    latest_news = max(step.result_day, diagnosis.date)
    return replace(step, loose_end=months_after(latest_news, LAPSED_MONTHS) < policy.go_live)


def _routine(history: History, scans: Scans, eligible: Eligibility, policy: Policy) -> Step:
    """The next surveillance scan, or why there is none."""
    if end := end_of_risk(history):
        return _ended(end)
    if left := departures(history, scans):
        step = _nothing("Left routine recall", f"{left[-1].event} on {left[-1].date}")
        return replace(step, need=Need.DEPARTED, subjects=(outcome_subject(left[-1]),))
    step = recall(history, scans, policy)
    if eligible.eligible is False and not step.follows_finding:
        need = Need.LIFE_LIMITED if history.patient.life_limiting_illness else Need.NOT_ELIGIBLE
        out = _nothing(str(policy.guideline), f"not eligible: {eligible.because}")
        out = replace(out, need=need, subjects=step.subjects)
        # Someone whom a clinician kept in recall goes on as usual once they have been scanned.
        kept = latest([each for each in history.actions if each.need is need], ActionKind.OVERRIDE)
        if not (kept and kept.due) or kept in actions_on(out, history, scans):
            return out
        step = replace(step, because=f"{step.because}; kept in recall by {kept.actor}")

    assert step.due
    if restarted := latest(actions_on(step, history, scans), ActionKind.RECONCILED):
        return replace(step, because=f"{step.because}; recall restarted on {restarted.date}")
    lapsed = policy.go_live is not None and months_after(step.due, LAPSED_MONTHS) < policy.go_live
    return replace(step, loose_end=lapsed)


def _unread(history: History, scans: Scans, policy: Policy, recorded: End | None) -> Iterator[Step]:
    """Yield a step for each scan that awaits its report.

    After HCC or a transplant, the ultrasounds that came before it no longer need a report.
    """
    if history.patient.research_only or has_died(history):
        return
    listed = {scan_subject(each).identity for each in history.reports if needs_reading(each)}
    for scan in (*scans.unread, *scans.unconfirmed):
        subject = scan_subject(scan)
        if subject.identity in listed:
            continue
        overtaken = recorded and scan.date <= recorded.date and scan.modality is Modality.ULTRASOUND
        if overtaken or was_done(history, Need.REPORT, subject, ActionKind.RECONCILED):
            continue
        because = f"{scan.modality} of {scan.date} has no reading"
        action = f"Record the result of the {scan.modality}"
        if scan.awaits is Awaiting.CLEAR:
            action = f"Accept the report on the {scan.modality} as negative"
            because = f"the report on the {scan.modality} of {scan.date} says that it is clear"
        if scan.modality is Modality.ULTRASOUND and scan in scans.unconfirmed:
            because += ", and does not count as surveillance until a liver is recognised in it"
        yield Step(
            kind=StepKind.UNREAD,
            action=action,
            due=scan.date,
            rule="A scan with no reading is never taken as negative",
            because=because,
            need=Need.REPORT,
            subjects=(subject,),
            loose_end=policy.go_live is not None and months_after(scan.date, 1) < policy.go_live,
        )


def _notes(history: History, scans: Scans, eligible: Eligibility, policy: Policy) -> Iterator[str]:
    afp, scanned = history.results(Analyte.AFP), scans.last_day
    wants_afp = policy.guideline is Guideline.AASLD and eligible.eligible is not False
    if wants_afp and scanned and (not afp or (scanned - afp[-1].date).days > _AFP_WITH_SCAN_DAYS):
        yield f"AFP is missing for the scan of {scanned}."
    for study in scans.cross_sectional[-1:]:
        series = [lab for lab in one_per_day(afp) if lab.date <= study.date]
        level = afp_level.level_on(history, history.day)
        if (
            study.category in CLEAR
            and study.date == scanned
            and series
            and why_positive(series, policy.afp_floor_ng_ml)
            and (level is None or level.date < study.date)
        ):
            yield (
                f"AFP was positive and the {study.modality} of {study.date} was clear: set a "
                "level and date for alerting again."
            )
    if void := afp_level.void_level_note(history, scans):
        yield void
    if eligible.eligible is None:
        yield f"Eligibility is unknown: {eligible.because}. The patient stays in recall."
