"""Put a patient's case into the words that the board sees, and say what it still lacks."""

from dataclasses import dataclass
from datetime import date

from liverrisk.clinical.endpoints import date_of_hcc, has_died, is_hcc_undated, recorded_hcc
from liverrisk.clinical.scores.catalogue import all_scores
from liverrisk.clinical.scores.elastography import BAVENO
from liverrisk.clinical.surveillance.afp import one_per_day
from liverrisk.clinical.surveillance.scans import scans_of, unlisted_study
from liverrisk.clinical.tumour import lirads
from liverrisk.clinical.tumour.mrecist import Assessment, is_tumour, response_to_treatment, stagings
from liverrisk.clinical.tumour.referrals import Referral, reasons_for_board
from liverrisk.clinical.tumour.stage import RECENT_DAYS, Stage, stage_of
from liverrisk.clinical.tumour.treatment_response import lesion_responses
from liverrisk.records.facts.board import (
    STAGING_QUESTIONS,
    CaseSheet,
    KeyImage,
    LesionLine,
    Staging,
)
from liverrisk.records.facts.findings import Event, Report
from liverrisk.records.facts.labs import Analyte
from liverrisk.records.facts.tumour import Appearance, LesionReading, Lirads, Reading
from liverrisk.records.history import History
from liverrisk.records.policy import Policy
from liverrisk.records.standing import CannotAssess
from liverrisk.workflows.board.background import portal_evidence, score_inputs
from liverrisk.workflows.patient.cautions import result_text
from liverrisk.workflows.patient.lirads_reading import unmentioned_observations
from liverrisk.workflows.patient.summary import identity

_FUNCTION_SCORES = ("child_pugh", "albi", "meld_3")
_MOST_LINES, _MOST_AFP, _MOST_IMAGES = 5, 4, 4
_NOT_TUMOUR = (None, Lirads.LR_1, Lirads.LR_2, Lirads.LR_3)
_KNOWN_HCC = "HCC is recorded: what stage, and which treatment?"
_CHANGED = "A result has changed since it was discussed: does the plan still hold?"
_QUESTIONS = {
    Lirads.LR_4: "Probable HCC: biopsy, treat, or image again within 3 months?",
    Lirads.LR_5: "Definite HCC: what stage, and which treatment?",
    Lirads.LR_M: "Malignant, and perhaps not HCC: biopsy?",
    Lirads.LR_TIV: "Tumour in a vein: biopsy, and which treatment?",
    Lirads.UNCATEGORISED: "A lesion outside LI-RADS: what is it, and what next?",
    Lirads.PROVEN_HCC: "HCC on pathology: what stage, and which treatment?",
    Lirads.SPREAD: "Spread outside the liver: from what, and which treatment?",
}


def question_for(history: History, referrals: list[Referral]) -> str:
    """What to ask the board about a patient who is waiting for it."""
    studies = [each.study for each in referrals if each.study and not each.changed]
    if not studies:
        if any(each.changed for each in referrals):
            return _CHANGED
        return _KNOWN_HCC
    study = studies[-1]
    if study.date in _days_of_signed_studies(history):
        return _CHANGED
    if any(each.date < study.date for each in history.treatments):
        return "After treatment: what is the response, and what next?"
    category, reading = Lirads(str(study.category)), study.reading or Reading()
    if category is not Lirads.SPREAD and reading.spread:
        return "A liver lesion, with spread outside the liver: what stage, and which treatment?"
    if reading.vein_invaded:
        return _QUESTIONS[Lirads.LR_TIV]
    if category in (Lirads.UNCATEGORISED, Lirads.LR_4) and recorded_hcc(history):
        return _KNOWN_HCC
    return _QUESTIONS.get(category, "What next?")


def _days_of_signed_studies(history: History) -> set[date | None]:
    staged = (each.notes.staging for each in history.discussions if each.signed)
    return {each.study_date for each in staged if each}


def why_not_stageable(history: History) -> str | None:
    """Why the patient cannot be staged yet, or `None` if they can.

    Only the newest CT or MRI is staged, from a reading that accounts for every lesion.
    """
    if unlisted := unlisted_study(history):
        return (
            f"The {unlisted.modality} of {unlisted.date} has a category, but its lesions are not "
            "listed. Record its findings first."
        )
    if not (latest := latest_reading(history)):
        return f"Record the findings of a CT or MRI from on or before {history.day} first."
    if missing := unmentioned_observations(history, latest[0].date, latest[1]):
        return (
            f"The reading does not say what has become of observation {missing[0]}. Correct the "
            "reading first."
        )
    return None


def latest_reading(history: History) -> tuple[Report, Reading] | None:
    """The newest CT or MRI report that was read lesion by lesion, with that reading, if any."""
    return next(reversed(lirads.readings(history)), None)


def proposed_staging(history: History, earlier: Staging | None) -> Staging | None:
    """The staging that the board's form starts from, or `None` if there is no reading.

    It is `earlier` if that still fits the latest reading. Nothing is staged until the board has
    confirmed it.
    """
    if not (latest := latest_reading(history)):
        return None
    (report, reading), patient = latest, history.patient
    if earlier and was_staged_on(earlier, report, reading):
        return earlier
    # What a board has counted before stays counted, whatever its category.
    counted = {number for _, each in stagings(history)[-1:] for number in each.counted} | {
        each.number for each in reading.lesions if is_tumour(each)
    }
    return Staging(
        reading_id=report.fact_id,
        counted=tuple(
            each.number
            for each in reading.lesions
            if each.number in counted and each.category not in _NOT_TUMOUR
        ),
        vein_invaded=reading.vein_invaded,
        spread=reading.spread,
        transplant_candidate=patient.transplant_candidate,
        study_date=report.date,
        categories=reading.categories,
    )


def was_staged_on(staging: Staging, report: Report, reading: Reading) -> bool:
    """Whether a staging was confirmed on this reading, with the categories that it has today."""
    return (staging.reading_id, staging.categories) == (report.fact_id, reading.categories)


def sheet_of(history: History, policy: Policy, staging: Staging | None) -> CaseSheet:
    """Build a patient's case sheet: the summary in words that the tumour board decides on.

    It gives a stage only if `staging` was confirmed on the latest reading.
    """
    scores, latest = all_scores(history, policy), latest_reading(history)
    study = _study(history, staging)
    afp, lacks = one_per_day(history.results(Analyte.AFP)), list(study.lacks)
    if not afp or (history.day - afp[-1].date).days > RECENT_DAYS:
        lacks.append(f"An AFP from the past {RECENT_DAYS} days")
    if afp and afp[-1].conflicting:
        lacks.append(f"One AFP for {afp[-1].date}: its results disagree")
    function = [scores[key] for key in _FUNCTION_SCORES if scores[key].applies]
    lacks += [f"{each.rule.name}. {each.reason}" for each in function[:1] if not each.result]
    lines = {f"{each.rule.name}: {each.text_with_group}": each for each in function}
    reading = study.reading or Reading()
    stage = stage_of(reading, study.staging, history, policy) if study.staging else Stage()
    response = response_to_treatment(history) if study.reading else None
    return CaseSheet(
        patient_id=history.patient_id,
        name=history.patient.name or history.patient_id,
        identity=identity(history),
        as_of=history.day,
        history=_story(history),
        function=list(lines),
        afp=[f"{lab.date}: {result_text(history, lab)}" for lab in afp[-_MOST_AFP:]],
        study=study.title,
        lesions=[lesion_line(each, history, study.staging) for each in reading.lesions],
        images=_key_images(reading),
        stage=stage.text,
        bclc=stage.bclc,
        first_option=stage.first_option,
        criteria=stage.criteria,
        lacks=[*lacks, *stage.lacks],
        findings=[each.label for each in reasons_for_board(history, policy)],
        basis=list(filter(None, [*_basis(study.staging), stage.note])) if study.staging else [],
        reading_id=latest[0].fact_id if latest else None,
        alive=not has_died(history),
        response=response_text(response) if response else "",
        score_inputs={line: score_inputs(each, policy.units) for line, each in lines.items()},
        portal_evidence=portal_evidence(history, scores[BAVENO.key], policy.units),
        lesion_responses=[
            f"Lesion {number}: {said}"
            for number, said in (lesion_responses(history) if study.reading else {}).items()
        ],
    )


@dataclass(frozen=True)
class _Study:
    """The newest CT or MRI, and the staging if it was confirmed on that."""

    title: str
    lacks: list[str]
    reading: Reading | None = None
    staging: Staging | None = None


def _study(history: History, staging: Staging | None) -> _Study:
    scans, latest, unlisted = scans_of(history), latest_reading(history), unlisted_study(history)
    lacks = []
    if any((history.day - each.date).days > RECENT_DAYS for each in scans.cross_sectional[-1:]):
        lacks.append(f"A CT or MRI from the past {RECENT_DAYS} days")
    if unlisted:
        wanted = f"The lesions of the study of {unlisted.date}, one by one"
        return _Study(f"{unlisted.text}, on {unlisted.date}", [wanted, *lacks])
    if not latest:
        ceus = [f"{each.text}, on {each.date}" for each in scans.diagnostics]
        return _Study(ceus[-1] if ceus else "No CT or MRI", ["A CT or MRI"])

    report, reading = latest
    if (worst := scans.cross_sectional[-1]).category is not report.category:
        lacks.append(
            f"One result for {report.date}: its lesions give {report.category}, but "
            f"{worst.category} is recorded too. Correct or remove one"
        )
    if any(each.date >= report.date for each in history.treatments):
        lacks.insert(0, "Imaging since the last treatment")
    if missing := unmentioned_observations(history, report.date, reading):
        numbers = ", ".join(map(str, missing))
        lacks.insert(0, f"What has become of observation {numbers}: correct the latest findings")
        staging = None
    elif not (staging and was_staged_on(staging, report, reading)):
        changed = ", again: the findings have changed" if staging else ""
        lacks.insert(0, f"Which lesions count for staging{changed}")
        staging = None
    spread = ", with spread outside the liver" if reading.spread else ""
    return _Study(f"{report.modality} of {report.date}{spread}", lacks, reading, staging)


def response_text(response: Assessment | CannotAssess) -> str:
    """The response to treatment (mRECIST) with its reason, or why it cannot be assessed."""
    if isinstance(response, CannotAssess):
        return f"Cannot assess. {response.reason}"
    return f"{response.response}. {response.because}"


def lesion_line(
    lesion: LesionReading, history: History, staging: Staging | None = None
) -> LesionLine:
    """One lesion's row on a case sheet, with its previous size and why it has its category."""
    sizes = [
        (report.date, each.size_mm)
        for report, reading in lirads.readings(history)
        for each in reading.lesions
        if each.number == lesion.number and each.size_mm
    ]
    before = sizes[-1:] if lesion.appearance is Appearance.GONE else sizes[-2:-1]
    size = f"{lesion.size_mm:g} mm" if lesion.size_mm else "gone"
    return LesionLine(
        lesion=", ".join(filter(None, [str(lesion.number), lesion.place])),
        size=size + "".join(f" (was {mm:g} on {day})" for day, mm in before),
        category=str(lesion.category or "no category"),
        why=" → ".join(lesion.path),
        counted=lesion.number in staging.counted if staging else None,
    )


def _basis(staging: Staging) -> list[str]:
    """The board's answers on which a stage rests, in words."""
    known = [staging.function and f"Liver function: {staging.function.lower()}"]
    known.append(
        None
        if staging.performance_status is None
        else f"performance status {staging.performance_status}"
    )
    for name, label in STAGING_QUESTIONS.items():
        if (answer := getattr(staging, name)) is not None:
            known.append(f"{label.lower()}: {'yes' if answer else 'no'}")
    return list(filter(None, known))


def _story(history: History) -> list[str]:
    """Dated lines for every treatment, biopsy and outcome, and as many recent scans as fit."""
    always = [(each.date, each.text) for each in history.treatments]
    always += [(each.date, each.text) for each in history.biopsies]
    always += [
        (each.date, each.text)
        for each in history.outcomes
        if each.event not in (Event.LAST_SEEN, Event.HCC)
    ]
    if (outcome := recorded_hcc(history)) and (hcc_on := date_of_hcc(history)):
        recorded = "" if hcc_on == outcome.date else f", confirmed on {outcome.date}"
        always.append(
            (outcome.date, outcome.text)
            if is_hcc_undated(history)
            else (hcc_on, f"{Event.HCC}{recorded}")
        )
    read = scans_of(history)
    scans = sorted((each.date, each.text) for each in (*read.ultrasounds, *read.diagnostics))
    return [
        f"{day}: {text}"
        for day, text in sorted(always + scans[-max(_MOST_LINES - len(always), 2) :])
    ]


def _key_images(reading: Reading) -> list[KeyImage]:
    largest = sorted(reading.lesions, key=lambda each: -(each.size_mm or 0))
    return [
        KeyImage(f"Lesion {lesion.number}, {phase}", sha256)
        for lesion in largest
        if lesion.imaged
        for phase, sha256 in lesion.imaged.key_images.items()
    ][:_MOST_IMAGES]
