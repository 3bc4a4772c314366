"""A patient's next step: from published rules and people's decisions, never from a model."""

from dataclasses import dataclass, replace
from datetime import date

from liverrisk.clinical.eligibility import Eligibility, eligibility
from liverrisk.clinical.positives import afp_review, can_set_afp_level, cleared_afp, open_positives
from liverrisk.clinical.recall import recall
from liverrisk.clinical.scans import Scans, scans_of, unread_cts, unread_subject
from liverrisk.clinical.steps import Kind, Step, months_after
from liverrisk.clinical.tasks import open_tasks, under_the_board
from liverrisk.records.actions import Action, ActionKind
from liverrisk.records.findings import Event, Modality, Report
from liverrisk.records.history import History
from liverrisk.records.labs import Analyte
from liverrisk.records.policy import Guideline, Policy

LAPSED_MONTHS = 12
"""A recall this overdue at go-live is a loose end, rather than part of the daily list."""
_AFP_WITH_SCAN_DAYS = 90


@dataclass(frozen=True)
class Plan:
    steps: tuple[Step, ...]
    """Most urgent first. There is always one."""
    eligibility: Eligibility | None = None
    """`None` once the patient has left recall."""
    notes: tuple[str, ...] = ()
    owner: str | None = None
    can_set_afp_level: bool = False

    @property
    def next_step(self) -> Step:
        return self.steps[0]

    @property
    def in_work_up(self) -> bool:
        return any(step.kind in (Kind.POSITIVE, Kind.TASK) for step in self.steps)


def plan(history: History, policy: Policy) -> Plan:
    routine = _routine(history, policy)
    if not (under_the_board(history) or history.ct_dates):
        return routine
    scans, listed = scans_of(history), {step.subject for step in routine.steps}
    unread = [
        step
        for step in _unread(unread_cts(history), policy)
        if step.subject not in listed and not _latest(history, step, ActionKind.RECONCILED)
    ]
    tasks = [_with_actions(step, history, scans) for step in (*open_tasks(history, scans), *unread)]
    others = [
        step
        for step in routine.steps
        if all(each.loose_end for each in tasks) or step.kind is not Kind.NOTHING
    ]
    return replace(routine, steps=_by_urgency([*others, *tasks], history.day))


def _by_urgency(steps: list[Step], day: date) -> tuple[Step, ...]:
    return tuple(
        sorted(
            steps, key=lambda step: (step.loose_end, step.status(day).urgency, step.due or date.max)
        )
    )


def _routine(history: History, policy: Policy) -> Plan:
    has_records = history.labs or history.reports or history.image_dates
    if (enrolled := history.patient.enrolled) and enrolled > history.day and not has_records:
        return Plan((_nothing("Not yet enrolled", f"enrolled on {enrolled}"),))
    if end := history.end_of_risk:
        return Plan((_nothing("Left routine recall", f"{end.event} on {end.date}"),))
    if policy.go_live and policy.go_live > history.day:
        policy = replace(policy, go_live=None)

    scans, eligible = scans_of(history), eligibility(history, policy)
    positives = open_positives(history, scans, policy)
    if history.patient.research_only:
        # The cohort's own follow-up answered its baseline results, but not any that came later.
        followed = max((each.date for each in history.outcomes), default=date.min)
        positives = [step for step in positives if step.result_day and step.result_day > followed]
        if not positives:
            return Plan((_nothing("Research record", "marked as research only"),))

    # While a positive result is open, its follow-up is the patient's next scan.
    steps = [_with_pending_report(step, scans) for step in positives]
    steps = steps or [_surveillance(history, scans, eligible, policy)]
    others = (afp_review(history), *_unread(scans.unread, policy))
    steps += [step for step in others if step and not _latest(history, step, ActionKind.RECONCILED)]
    steps = [_with_actions(step, history, scans) for step in steps]

    owners = [each.text for each in history.actions if each.kind is ActionKind.OWNER]
    notes = tuple(filter(None, _notes(history, scans, eligible, policy)))
    can_set_level = can_set_afp_level(history, scans, positives)
    return Plan(
        _by_urgency(steps, history.day),
        eligible,
        notes,
        owners[-1] if owners else None,
        can_set_level,
    )


def _latest(history: History, step: Step, kind: ActionKind) -> Action | None:
    own = (each for each in reversed(history.actions) if each.subject in step.subjects)
    return next((each for each in own if each.kind is kind), None)


def _nothing(rule: str, because: str) -> Step:
    return Step(Kind.NOTHING, "No routine recall", None, rule, because)


def _surveillance(history: History, scans: Scans, eligible: Eligibility, policy: Policy) -> Step:
    left = [each for each in history.outcomes if each.event in (Event.MOVED, Event.STOPPED)]
    step = recall(history, scans, policy)
    out = None
    if left and left[-1].date >= (scans.last_day or date.min):
        out = _nothing("Left routine recall", f"{left[-1].event} on {left[-1].date}")
    elif eligible.eligible is False and not step.follows_finding:
        out = _nothing(str(policy.guideline), f"not eligible: {eligible.because}")
    if out:
        out = replace(out, subjects=(f"out of recall: {out.because}",))
        # Someone whom a clinician kept in recall goes on as usual once they have been scanned.
        kept = _latest(history, out, ActionKind.OVERRIDE)
        if not (kept and kept.due and (scans.last_day or date.min) > kept.date):
            return out
        step = replace(step, because=f"{step.because}; kept in recall by {kept.actor}")

    assert step.due
    if restarted := _latest(history, step, ActionKind.RECONCILED):
        return replace(step, because=f"{step.because}; recall restarted on {restarted.date}")
    lapsed = policy.go_live is not None and months_after(step.due, LAPSED_MONTHS) < policy.go_live
    return replace(step, loose_end=lapsed)


def _with_pending_report(step: Step, scans: Scans) -> Step:
    """A study with no result yet settles nothing, but saves booking another."""
    pending = [
        each
        for each in scans.unread
        if each.modality is not Modality.ULTRASOUND and each.date >= (step.result_day or date.max)
    ]
    if not pending:
        return step
    return replace(
        step,
        because=(
            f"{step.because}; the {pending[-1].modality} of {pending[-1].date} is awaiting "
            "its report"
        ),
    )


def _unread(scans: list[Report], policy: Policy) -> list[Step]:
    return [
        Step(
            Kind.UNREAD,
            f"Awaiting report: record the result of the {scan.modality}",
            scan.date,
            "A scan with no reading is never taken as negative",
            f"{scan.modality} of {scan.date} has no reading",
            (unread_subject(scan),),
            loose_end=policy.go_live is not None and months_after(scan.date, 1) < policy.go_live,
        )
        for scan in scans
    ]


def _with_actions(step: Step, history: History, scans: Scans) -> Step:
    own = [each for each in history.actions if each.subject in step.subjects]
    if not own:
        return step
    booking, override = (
        _latest(history, step, kind) for kind in (ActionKind.BOOKED, ActionKind.OVERRIDE)
    )
    if step.kind is Kind.POSITIVE:
        # A diagnostic study meets whatever was booked or ordered, even if the step stays open.
        studies = [
            each
            for each in (*scans.diagnostics, *scans.unread)
            if each.modality is not Modality.ULTRASOUND
        ]
        if (
            booking
            and booking.due
            and any(each.date > booking.date or each.date == booking.due for each in studies)
        ):
            booking = None
        if override and any(each.date > override.date and each.category for each in studies):
            override = None
    step = replace(
        step,
        booked=booking.due if booking else None,
        contacts=sum(each.kind is ActionKind.CONTACT for each in own),
        loose_end=False,
    )
    # A result that came after an override was not part of that decision, and so undoes it.
    if not override or not override.due or override.subject != step.subject:
        return step
    action, _, reason = (override.text or "").partition("\n")
    return replace(
        step,
        kind=Kind.RECALL if step.kind is Kind.NOTHING else step.kind,
        action=action,
        due=override.due,
        rule=f"Override by {override.actor} on {override.date}",
        because=f"{reason} (instead of: {step.action}; {step.because})",
        overridden=True,
    )


def _notes(
    history: History, scans: Scans, eligible: Eligibility, policy: Policy
) -> list[str | None]:
    afp, scanned = history.results(Analyte.AFP), scans.last_day
    no_afp = not afp or (scanned and (scanned - afp[-1].date).days > _AFP_WITH_SCAN_DAYS)
    wants_afp = policy.guideline is Guideline.AASLD and eligible.eligible is not False
    study = cleared_afp(history, scans, policy)
    return [
        f"AFP is missing for the scan of {scanned}." if scanned and no_afp and wants_afp else None,
        f"AFP was positive and the {study.modality} of {study.date} was clear: set a level and "
        "date for alerting again."
        if study
        else None,
        f"Eligibility is unknown, so the patient stays in recall ({eligible.because})."
        if eligible.eligible is None
        else None,
    ]
