"""Abnormal results whose follow-up has not been recorded. A later normal result ends none."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import date, timedelta

from liverrisk.clinical.afp import one_per_day, why_positive
from liverrisk.clinical.scans import Scans
from liverrisk.clinical.steps import Kind, Step, months_after
from liverrisk.clinical.us_lirads import Management
from liverrisk.records.actions import Action, ActionKind
from liverrisk.records.findings import Modality, Report, UsCategory
from liverrisk.records.history import History
from liverrisk.records.labs import Analyte, Lab
from liverrisk.records.policy import Guideline, Policy
from liverrisk.records.tumour import Lirads

US_LIRADS, CT_LIRADS = "LI-RADS ultrasound v2024", "CT/MRI LI-RADS v2018"
BOARD = "Tumour board"
CLEAR = (Lirads.NEGATIVE, Lirads.LR_1, Lirads.LR_2)
_REPEATS = {
    Lirads.LR_3: "Repeat CT or MRI in 3 to 6 months",
    Lirads.LR_NC: "Repeat CT or MRI within 3 months",
}
_CLEAR_FOR_MONTHS = 6
_REPEAT_AFP_EARLY = timedelta(days=14)


def open_positives(history: History, scans: Scans, policy: Policy) -> list[Step]:
    """Results that call for the same action are gathered into one step, due from the earliest."""
    closed = closed_subjects(history, scans)
    gathered: dict[str, Step] = {}
    steps = (*_diagnostic(scans), *_ultrasound(scans, policy), *_afp(history, scans, policy))
    for step in sorted(steps, key=lambda each: each.result_day or date.min):
        if step.subject not in closed:
            first = gathered.setdefault(step.action, step)
            if first is not step:
                because = f"{first.because}; {step.because}"
                gathered[step.action] = replace(
                    first,
                    because=because,
                    subjects=first.subjects + step.subjects,
                    result_day=step.result_day,
                )
    return list(gathered.values())


def board_subject(study: Report) -> str:
    return f"{study.category} {study.date}"


def closed_subjects(history: History, scans: Scans) -> set[str | None]:
    """A reading that was made or corrected after its closure is open again."""
    read_at: dict[str | None, int] = {
        board_subject(each): each.fact_id for each in scans.diagnostics if each.reading
    }
    closures = (each for each in history.actions if each.kind is ActionKind.CLOSED)
    return {each.subject for each in closures if each.fact_id >= read_at.get(each.subject, 0)}


def afp_review(history: History) -> Step | None:
    """The repeat AFP that is owed on the date that a clinician set."""
    levels, results = _levels(history), history.results(Analyte.AFP)
    if not levels or not (until := levels[-1].due):
        return None
    level = levels[-1]
    if results and results[-1].date >= max(until - _REPEAT_AFP_EARLY, level.date + timedelta(1)):
        return None
    because = f"AFP alerts were held under {level.level_ng_ml:g} ng/mL until {until}"
    return Step(
        Kind.RECALL, "Repeat AFP", until, f"Set by {level.actor}", because, (f"repeat AFP {until}",)
    )


def cleared_afp(history: History, scans: Scans, policy: Policy) -> Report | None:
    """The clear CT or MRI that followed a positive AFP, while no level has been set since."""
    study = _last_cross_sectional(scans, history.day)
    if study is None or study.category not in CLEAR or study.date != scans.last_day:
        return None
    series = [lab for lab in one_per_day(history.results(Analyte.AFP)) if lab.date <= study.date]
    level_set = any(level.date >= study.date for level in _levels(history))
    return (
        study if series and why_positive(series, policy.afp_floor_ng_ml) and not level_set else None
    )


def can_set_afp_level(history: History, scans: Scans, positives: list[Step]) -> bool:
    """Only on a recent clear study, and never as a way to end an alert that is open."""
    study = _last_cross_sectional(scans, history.day)
    recent = study is not None and history.day <= months_after(study.date, _CLEAR_FOR_MONTHS)
    return recent and study is not None and study.category in CLEAR and not positives


def _positive(
    action: str, day: date, rule: str, because: str, subject: str, months: int = 0
) -> Step:
    return Step(Kind.POSITIVE, action, months_after(day, months), rule, because, (subject,), day)


def _described(report: Report) -> str:
    size = f", {report.largest_mm:g} mm," if report.largest_mm else ""
    return f"{report.category}{size} on {report.modality} of {report.date}"


def _diagnostic(scans: Scans) -> Iterator[Step]:
    last = _last_cross_sectional(scans, date.max)
    for study in scans.diagnostics:
        subject = board_subject(study)
        if study.category in _REPEATS:
            if last is None or last.date <= study.date:
                action = _REPEATS[Lirads(study.category)]
                yield _positive(action, study.date, CT_LIRADS, _described(study), subject, months=3)
        elif study.category not in CLEAR:
            yield _positive(BOARD, study.date, CT_LIRADS, _described(study), subject)


def _ultrasound(scans: Scans, policy: Policy) -> Iterator[Step]:
    easl = policy.guideline is Guideline.EASL
    action = Management.CT_OR_MRI if easl else Management.CT_MRI_OR_CEUS
    imaged = max((study.date for study in scans.diagnostics), default=date.min)
    for scan in scans.ultrasounds:
        if scan.category is UsCategory.US_3 and scan.date > imaged:
            rule = str(policy.guideline) if easl else US_LIRADS
            yield _positive(str(action), scan.date, rule, _described(scan), f"US-3 {scan.date}")


def _afp(history: History, scans: Scans, policy: Policy) -> Iterator[Step]:
    """Contrast ultrasound settles nothing here, since it has no lesion to aim at."""
    study, levels = _last_cross_sectional(scans, history.day), _levels(history)
    series = one_per_day(history.results(Analyte.AFP))
    for count, lab in enumerate(series, start=1):
        if study and lab.date <= study.date:
            continue
        because = why_positive(series[max(0, count - 3) : count], policy.afp_floor_ng_ml)
        if because and not _under_level(lab, levels):
            subject = f"AFP {lab.date} {lab.value:g}"
            yield _positive(str(Management.CT_OR_MRI), lab.date, US_LIRADS, because, subject)


def _levels(history: History) -> list[Action]:
    return [each for each in history.actions if each.kind is ActionKind.AFP_LEVEL]


def _under_level(lab: Lab, levels: list[Action]) -> bool:
    level = next((each for each in reversed(levels) if each.date <= lab.date), None)
    if level is None or level.due is None or lab.comparator == ">":
        return False
    return lab.date < level.due - _REPEAT_AFP_EARLY and lab.value < (level.level_ng_ml or 0)


def _last_cross_sectional(scans: Scans, day: date) -> Report | None:
    studies = (each for each in reversed(scans.diagnostics) if each.modality is not Modality.CEUS)
    return next((study for study in studies if study.date <= day), None)
