"""The patient behind a case, in words: who they are, their other illnesses, and their liver."""

from liverrisk.clinical.liver_signs import sign_of_portal_hypertension
from liverrisk.clinical.scores.elastography import OBESE_FROM_BMI
from liverrisk.clinical.scores.score import Score
from liverrisk.records.conventions import Units
from liverrisk.records.facts.board import Case, Discussion, Presentation
from liverrisk.records.facts.labs import Analyte
from liverrisk.records.facts.patient import Severity, Sex, detail_text
from liverrisk.records.history import History
from liverrisk.workflows.patient.cautions import result_text


def presented(history: History, case: Case, written: Presentation) -> Presentation:
    """What the presenter has written, with words from the record where they have written none.

    Comorbidities and wishes carry over from the patient's last case that has them, with its date.
    """
    others = [each for each in history.discussions if each.fact_id != case.fact_id]
    earlier, recorded = _last_written(others, "comorbidities"), _comorbidities(history)
    comorbidities = [earlier, "" if recorded in earlier else recorded]
    return Presentation(
        history=written.history or _short_history(history),
        comorbidities=written.comorbidities or "\n".join(filter(None, comorbidities)),
        wishes=written.wishes or _last_written(others, "wishes"),
    )


def _last_written(cases: list[Discussion], part: str) -> str:
    for case in sorted(cases, key=lambda each: (each.meeting_date, each.fact_id), reverse=True):
        if text := getattr(case.notes.presentation, part):
            return f"{text} (noted for the board of {case.meeting_date})"
    return ""


def _short_history(history: History) -> str:
    patient = history.patient
    who = {Sex.MALE: "Man", Sex.FEMALE: "Woman", None: "Patient"}[patient.sex]
    age = patient.age_years(history.day)
    who += f" of {age}" if age else ""
    who += ", with cirrhosis." if patient.cirrhosis else "."
    cause = (detail_text(patient.aetiology) or "").replace(" + ", " and ")
    return f"{who} Cause of liver disease: {cause}." if cause else who


def _comorbidities(history: History) -> str:
    patient = history.patient
    recorded = {
        "diabetes": patient.diabetes,
        f"BMI {patient.bmi or 0:g}": (patient.bmi or 0) >= OBESE_FROM_BMI,
        "dialysis": patient.dialysis,
        "anticoagulants": patient.anticoagulants,
        "another life-limiting illness": patient.life_limiting_illness,
        f"performance status {patient.performance_status}": patient.performance_status is not None,
    }
    listed = "; ".join(words for words, holds in recorded.items() if holds)
    return listed and f"{listed[0].upper()}{listed[1:]}."


def score_inputs(score: Score, units: Units) -> str:
    """The results and signs that a score used, with their days; or why there is no score."""
    days = [each.lab.date for each in score.inputs if each.lab]
    used = [
        f"{each.label} {each.value_in(units)}"
        for each in score.inputs
        if each.lab or each.label in ("Ascites", "Encephalopathy")
    ]
    if not days:
        return score.reason or ""
    return f"{'; '.join(used)} ({' to '.join(map(str, sorted({min(days), max(days)})))})"


def portal_evidence(history: History, baveno: Score, units: Units) -> list[str]:
    """All that the record has for or against raised portal pressure or bilirubin."""
    patient = history.patient
    lines = [f"Endoscopy: {each.varices} ({each.date})" for each in history.endoscopies[-1:]]
    if patient.varices is not None and not lines:
        lines.append("Varices" if patient.varices else "No varices")
    if patient.ascites not in (None, Severity.NONE):
        lines.append(f"Ascites: {patient.ascites}")
    if sign := sign_of_portal_hypertension(history):
        lines.append(sign.capitalize())
    lines += [
        f"{analyte.label}: {result_text(history, lab, units)} ({lab.date})"
        for analyte in (Analyte.PLATELETS, Analyte.STIFFNESS, Analyte.BILIRUBIN)
        for lab in history.results(analyte)[-1:]
    ]
    if baveno.result:
        lines.append(f"Baveno VII: portal hypertension {baveno.result.group}")
    return lines
