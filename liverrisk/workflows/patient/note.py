"""A patient's review as plain text, to paste into the health record.

It is made from the same figures as the page, so the two cannot disagree.
"""

from liverrisk.clinical.endpoints import date_of_hcc, is_hcc_undated
from liverrisk.clinical.surveillance.afp import one_per_day
from liverrisk.clinical.tumour.mrecist import response_to_treatment
from liverrisk.records.facts.actions import Action
from liverrisk.records.facts.labs import Analyte, Lab
from liverrisk.records.history import History
from liverrisk.workflows.board.case_sheet import response_text
from liverrisk.workflows.patient.cautions import cautions, result_text
from liverrisk.workflows.patient.headline import Headline
from liverrisk.workflows.patient.hepatitis_and_endoscopy import latest_findings
from liverrisk.workflows.patient.liver_headlines import liver_headlines
from liverrisk.workflows.patient.review import Review
from liverrisk.workflows.patient.summary import identity, image_headlines, risk_headlines

_LABS = (
    *(Analyte.BILIRUBIN, Analyte.ALBUMIN, Analyte.INR, Analyte.CREATININE, Analyte.SODIUM),
    *(Analyte.PLATELETS, Analyte.AST, Analyte.ALT),
)
_MOST_AFP = 6


def note_text(review: Review) -> str:
    """The note, in the clinic's units and date order."""
    history = review.history
    name = f"{history.patient.name}, " if history.patient.name else ""
    sections = {
        "Read with care": [each.text for each in cautions(review)],
        "Cancer": _cancer(review.history),
        "Liver": [*_figures(liver_headlines(review)), *_labs(review), *latest_findings(review)],
        "Scans and treatment": _scans_and_treatment(review),
        "AFP": [_afp_series(review)],
        "Image scores": _figures(image_headlines(review) if len(review.studies) else []),
        "Risk": _figures(risk_headlines(review)),
        "Next step": _steps(review),
        "Comment": [comment_text(each) for each in history.comments[-1:]],
    }
    parts = [
        "SIMULATED DATA, from the demo clinic" if review.simulated else "",
        f"Liver review, {history.day}\n{name}{identity(history).replace(' · ', ', ')}",
        *("\n".join([title.upper(), *lines]) for title, lines in sections.items() if lines),
        "From LiverRisk, which is not a medical device. No score or risk here is a reason to stop "
        "surveillance.",
    ]
    return review.policy.date_order.applied_to("\n\n".join(filter(None, parts)))


def comment_text(comment: Action) -> str:
    """A comment with its date and author."""
    return f"{comment.date}, {comment.actor}: {comment.text}"


def _figures(figures: list[Headline]) -> list[str]:
    return [f"{each.label}: {each.value}. {' '.join(each.lines)}".strip() for each in figures]


def _cancer(history: History) -> list[str]:
    """Any diagnosis of HCC, the board's latest signed stage and decision, and the response."""
    lines = []
    if day := date_of_hcc(history):
        lines.append(f"HCC, {'on or before' if is_hcc_undated(history) else 'dated'} {day}.")
    signed = [each for each in history.discussions if each.signed]
    for case in sorted(signed, key=lambda each: each.meeting_date)[-1:]:
        if case.notes.seen and case.notes.decision:
            stage, plan = case.notes.seen.stage, case.notes.decision.plan
            lines.append(f"Tumour board of {case.meeting_date}: {stage}. Decision: {plan}.")
    if response := response_to_treatment(history):
        lines.append(f"mRECIST: {response_text(response).rstrip('.')}.")
    return lines


def _labs(review: Review) -> list[str]:
    """The latest of each test, in a line for each day, newest first."""
    latest = [lab for analyte in _LABS for lab in review.history.results(analyte)[-1:]]
    return [
        f"Labs of {day}: "
        + "; ".join(f"{e.analyte.label} {_marked(review, e)}" for e in latest if e.date == day)
        + "."
        for day in sorted({lab.date for lab in latest}, reverse=True)
    ]


def _marked(review: Review, lab: Lab) -> str:
    text = result_text(review.history, lab, review.policy.units)
    side = "disputed" if lab.conflicting else review.abnormality(lab)
    return f"{text} ({side})" if side else text


def _scans_and_treatment(review: Review) -> list[str]:
    history = review.history
    last_day = max((each.date for each in history.reports), default=None)
    lines = [f"Last scan: {e.text}, on {e.date}." for e in history.reports if e.date == last_day]
    stored = max((each.date for each in history.stored_scans), default=None)
    if stored and (last_day is None or stored > last_day):
        lines.append(f"Images of {stored} have no report of that day.")
    lines += [f"{each.text}, on {each.date}." for each in history.treatments]
    return lines or ["No scan is recorded."]


def _afp_series(review: Review) -> str:
    series = one_per_day(review.history.results(Analyte.AFP))[-_MOST_AFP:]
    listed = "; ".join(f"{_marked(review, lab)} on {lab.date}" for lab in series)
    return f"{listed}." if listed else "No result."


def _steps(review: Review) -> list[str]:
    day, planned = review.history.day, review.plan
    steps = [
        (f"{step.status(day)}: " if step.status(day).needs_action else "")
        + f"{step.text}. {step.reason(day)} {step.rule}."
        for step in planned.steps
    ]
    return [*steps, *planned.notes]
