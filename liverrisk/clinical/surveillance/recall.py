"""When the next surveillance scan is due, for a patient with no open positive result."""

from collections.abc import Callable
from itertools import takewhile

from liverrisk.clinical.scores.liver_function import CHILD_PUGH
from liverrisk.clinical.surveillance.positives import US_LIRADS
from liverrisk.clinical.surveillance.scans import Scans
from liverrisk.clinical.surveillance.steps import Step, StepKind, months_after
from liverrisk.clinical.surveillance.subjects import scan_subject
from liverrisk.clinical.surveillance.us_lirads import Management, management
from liverrisk.records.facts.actions import Need
from liverrisk.records.facts.findings import Modality, Report, UsCategory, Visualisation
from liverrisk.records.facts.patient import Aetiology
from liverrisk.records.history import History
from liverrisk.records.letters import Examination
from liverrisk.records.policy import Guideline, Policy

ROUTINE_MONTHS = 6
_EARLY_MONTHS = 3
_EARLY_REPEATS = 2
_SEPARATE_SCAN_DAYS = 28
_POOR_VIEW_FROM_BMI = 35
_ROUTINE_EXAMINATIONS = {
    Guideline.AASLD: Examination.ULTRASOUND_AND_AFP,
    Guideline.EASL: Examination.ULTRASOUND,
}


def recall(history: History, scans: Scans, policy: Policy) -> Step:
    """The step for the next surveillance scan: which kind, when it is due, and why.

    An unread scan moves the date on, but only a reading changes what kind of scan is next.
    """
    guideline, last_day = str(policy.guideline), scans.last_day
    subjects = tuple(scan_subject(last, history.reports) for last in scans.surveillance[-1:])
    routine = "Ultrasound and AFP" if policy.guideline is Guideline.AASLD else "Ultrasound"
    usual = _ROUTINE_EXAMINATIONS[policy.guideline]
    if last_day is None:
        return Step(
            kind=StepKind.RECALL,
            action=routine,
            due=history.day,
            rule=guideline,
            because="never scanned",
            need=Need.RECALL,
            examination=usual,
        )

    category = _category_after_follow_up(scans, policy)
    small_finding = category is UsCategory.US_2 and not any(
        study.date >= scans.ultrasounds[-1].date for study in scans.diagnostics
    )

    def step(action: str, months: int, rule: str, because: str) -> Step:
        examination = usual if months == ROUTINE_MONTHS else Examination.EARLY_ULTRASOUND
        if action is Management.ALTERNATIVE_MODALITY:
            examination = Examination.SURVEILLANCE_CT_OR_MRI
        return Step(
            kind=StepKind.RECALL,
            action=str(action),
            due=months_after(last_day, months),
            rule=rule,
            because=because,
            need=Need.RECALL,
            subjects=subjects,
            follows_finding=small_finding,
            examination=examination,
        )

    studies = scans.cross_sectional
    read = max(
        [*scans.ultrasounds, *studies], key=lambda scan: (scan.date, scan in studies), default=None
    )
    if read is None:
        return step(routine, ROUTINE_MONTHS, guideline, f"last scanned on {last_day}")
    because = f"{read.text}, on {read.date}" + (
        f"; scanned again on {last_day}" if last_day > read.date else ""
    )
    poor_view = _why_view_stays_poor(history, scans, policy)
    if read.modality is not Modality.ULTRASOUND:
        if poor_view:
            return step(
                Management.ALTERNATIVE_MODALITY,
                ROUTINE_MONTHS,
                US_LIRADS,
                f"{because}; {poor_view}",
            )
        return step(routine, ROUTINE_MONTHS, guideline, because)

    match management(category, read.visualisation, poor_view_will_recur=bool(poor_view)):
        case Management.ALTERNATIVE_MODALITY as action:
            unread_study = any(
                each.date > read.date and each.modality is not Modality.ULTRASOUND
                for each in scans.unread
            )
            months = ROUTINE_MONTHS if unread_study else 0
            return step(action, months, US_LIRADS, f"{because}; {poor_view}")
        case Management.US_WITHIN_3_MONTHS as action:
            return step(action, _EARLY_MONTHS, US_LIRADS, because)
        case Management.US_3_TO_6_MONTHS if policy.guideline is Guideline.EASL:
            return step("Repeat ultrasound in 3 to 4 months", _EARLY_MONTHS, guideline, because)
        case Management.US_3_TO_6_MONTHS as action:
            return step(action, _EARLY_MONTHS, US_LIRADS, because)
    if read.category is not UsCategory.US_1:
        because += (
            "; stable on follow-up" if read.category is UsCategory.US_2 else "; since dealt with"
        )
    return step(
        routine,
        ROUTINE_MONTHS,
        US_LIRADS if policy.guideline is Guideline.AASLD else guideline,
        because,
    )


def _category_after_follow_up(scans: Scans, policy: Policy) -> UsCategory:
    """US-2 while a small finding still needs early repeats, and otherwise US-1.

    A small finding goes back to routine after two follow-ups, or under EASL after a year.
    """
    run = _run(scans, lambda scan: scan.category is UsCategory.US_2)
    if not run:
        return UsCategory.US_1
    if policy.guideline is Guideline.EASL:
        settled = run[0].date >= months_after(run[-1].date, 12)
    else:
        settled = len(run) > _EARLY_REPEATS
    sizes = [scan.largest_mm for scan in run[:2] if scan.largest_mm]
    grew = len(sizes) == 2 and sizes[0] > sizes[1]
    return UsCategory.US_1 if settled and not grew else UsCategory.US_2


def _why_view_stays_poor(history: History, scans: Scans, policy: Policy) -> str | None:
    """Why the last ultrasound's poor view is expected to recur, or `None` if it is not."""
    poor = len(_run(scans, lambda scan: scan.visualisation is Visualisation.C))
    if poor != 1:
        return "visualisation C on two ultrasounds in a row" if poor else None
    patient, child_pugh = history.patient, CHILD_PUGH.apply(history, policy).result
    risks = {
        "steatotic or alcohol-related cirrhosis": patient.cirrhosis
        and patient.has(Aetiology.MASLD, Aetiology.ALCOHOL),
        "Child-Pugh B or C": child_pugh and child_pugh.group != "A",
        f"a BMI of {_POOR_VIEW_FROM_BMI} or more": (patient.bmi or 0) >= _POOR_VIEW_FROM_BMI,
    }
    return next(
        (f"a poor view is likely to recur with {name}" for name, holds in risks.items() if holds),
        None,
    )


def _run(scans: Scans, holds: Callable[[Report], bool]) -> list[Report]:
    """The latest ultrasounds for which this holds without a break, newest first.

    Two within a month count once: they are one scan reported twice, or too close to show change.
    """
    run: list[Report] = []
    for scan in takewhile(holds, reversed(scans.ultrasounds)):
        if not run or (run[-1].date - scan.date).days >= _SEPARATE_SCAN_DAYS:
            run.append(scan)
    return run
