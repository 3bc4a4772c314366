"""The patient behind a case, in words: who they are, their other illnesses, and their liver."""

from dataclasses import replace

from liverrisk.clinical.liver_signs import sign_of_portal_hypertension
from liverrisk.clinical.scores.elastography import OBESE_FROM_BMI
from liverrisk.clinical.scores.score import Score
from liverrisk.records.conventions import Units
from liverrisk.records.facts.board import Presentation
from liverrisk.records.facts.labs import Analyte
from liverrisk.records.facts.patient import Severity, Sex, detail_text
from liverrisk.records.history import History
from liverrisk.workflows.patient.cautions import result_text


def presented(history: History, written: Presentation) -> Presentation:
    """What the presenter has written, with words from the record where they have written none."""
    return replace(
        written,
        history=written.history or _short_history(history),
        comorbidities=written.comorbidities or _comorbidities(history),
    )


def last_written(history: History) -> Presentation:
    """The comorbidities and wishes from the patient's latest case that has any, to start from."""
    cases = sorted(history.discussions, key=lambda each: each.meeting_date, reverse=True)
    written = (replace(each.notes.presentation, history="") for each in cases)
    return next((each for each in written if each != Presentation()), Presentation())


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
    """The results and signs that a score used, with its oldest day; or why there is no score."""
    days = [each.lab.date for each in score.inputs if each.lab]
    used = [
        f"{each.label} {each.value_in(units)}"
        for each in score.inputs
        if each.lab or each.label in ("Ascites", "Encephalopathy")
    ]
    return f"{'; '.join(used)} ({min(days)})" if days else score.reason or ""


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
