"""Put a patient's case into the words that the board sees, and say what it still lacks."""

from datetime import date, timedelta

from liverrisk.clinical import lirads
from liverrisk.clinical.afp import one_per_day
from liverrisk.clinical.catalogue import all_scores
from liverrisk.clinical.mrecist import Assessment, is_tumour, response_to_treatment
from liverrisk.clinical.positives import board_subject
from liverrisk.clinical.scans import scans_of
from liverrisk.clinical.stage import RECENT_DAYS, Stage, stage_of
from liverrisk.clinical.tasks import undiscussed
from liverrisk.records.board import STAGING_QUESTIONS, KeyImage, Sheet, Staging
from liverrisk.records.findings import Event, Modality, Report
from liverrisk.records.history import History
from liverrisk.records.labs import Analyte
from liverrisk.records.policy import Policy
from liverrisk.records.standing import CannotAssess
from liverrisk.records.tumour import Appearance, LesionReading, Lirads, Reading
from liverrisk.workflows.headlines import identity

_FUNCTION_SCORES = ("child_pugh", "albi", "meld_3")
_MOST_LINES, _MOST_AFP, _MOST_IMAGES = 5, 4, 4
_QUESTIONS = {
    Lirads.LR_4: "Probable HCC: biopsy, treat, or image again within 3 months?",
    Lirads.LR_5: "Definite HCC: what stage, and which treatment?",
    Lirads.LR_M: "Malignant, and perhaps not HCC: biopsy?",
    Lirads.LR_TIV: "Tumour in a vein: biopsy, and which treatment?",
    Lirads.UNCATEGORISED: "A lesion outside LI-RADS: what is it, and what next?",
}


def question_for(history: History) -> str | None:
    """`None` if no result calls for the board."""
    studies = undiscussed(history, scans_of(history))
    if not studies or any(each.event is Event.DEATH for each in history.outcomes):
        return None
    if history.treatments and studies[-1].date > history.treatments[0].date:
        return "After treatment: what is the response, and what next?"
    return _QUESTIONS.get(Lirads(str(studies[-1].category)), "What next?")


def latest_reading(history: History) -> tuple[Report, Reading] | None:
    return next(reversed(lirads.readings(history)), None)


def proposed_staging(history: History, earlier: Staging | None) -> Staging | None:
    """What the form starts from. Nothing is staged until the board has confirmed it."""
    if not (latest := latest_reading(history)):
        return None
    (report, reading), patient = latest, history.patient
    if earlier and earlier.reading_id == report.fact_id:
        return earlier
    counted = tuple(each.number for each in reading.lesions if is_tumour(each))
    return Staging(
        report.fact_id,
        counted,
        vein_invaded=reading.vein_invaded,
        spread=reading.spread,
        transplant_candidate=patient.transplant_candidate,
    )


def diagnosis_day(history: History) -> date | None:
    """The first diagnostic study, which dates an HCC outcome. `None` once there is one."""
    if any(each.event is Event.HCC for each in history.outcomes):
        return None
    studies = scans_of(history).diagnostics
    cleared = [
        each.date
        for each in studies
        if each.category is Lirads.NEGATIVE and each.modality is not Modality.CEUS
    ]
    since = [each for each in studies if each.date > max(cleared, default=date.min)]
    definite = [each.date for each in since if each.category is Lirads.LR_5]
    suspect = [each.date for each in since if each.category in (*_QUESTIONS, Lirads.TREATED)]
    if not suspect:
        return None
    confirmed = min(definite, default=suspect[-1])
    return min(day for day in suspect if day >= confirmed - timedelta(days=183))


def sheet_of(history: History, policy: Policy, staging: Staging | None) -> Sheet:
    scans, scores, latest = scans_of(history), all_scores(history, policy), latest_reading(history)
    afp, stage, lacks = one_per_day(history.results(Analyte.AFP)), Stage(), []
    newest = max(
        (each.date for each in scans.diagnostics if each.modality is not Modality.CEUS),
        default=None,
    )
    if latest and newest and latest[0].date >= newest:
        report, reading = latest
        if _categories(lirads.categorised(reading, report.date, history)) != _categories(reading):
            lacks.append("The reading confirmed again: other records now change a category")
        elif staging and staging.reading_id == report.fact_id:
            stage = stage_of(reading, staging, history)
        else:
            lacks.append("Which lesions count for staging")
        if history.treatments and history.treatments[-1].date >= report.date:
            lacks.append("Imaging since the last treatment")
        study = f"{report.modality} of {report.date}" + ", with spread outside the liver" * bool(
            reading.spread
        )
    else:
        reading = Reading()
        lacks.append(
            f"The lesions of the study of {newest}, one by one" if newest else "A CT or MRI"
        )
        study = (
            f"{scans.diagnostics[-1].text}, on {scans.diagnostics[-1].date}"
            if scans.diagnostics
            else "No CT or MRI"
        )
    if newest and (history.day - newest).days > RECENT_DAYS:
        lacks.append(f"A CT or MRI from the past {RECENT_DAYS} days")
    if not afp or (history.day - afp[-1].date).days > RECENT_DAYS:
        lacks.append(f"An AFP from the past {RECENT_DAYS} days")
    function = [scores[key] for key in _FUNCTION_SCORES if scores[key].applies]
    lacks += [f"{each.rule.name}. {each.reason}" for each in function[:1] if not each.result]
    others = [
        lab for each in (Analyte.BILIRUBIN, Analyte.PLATELETS) for lab in history.results(each)[-1:]
    ]
    response = response_to_treatment(history) if reading.lesions else None
    criteria = dict(stage.criteria)
    if response:
        criteria = {"mRECIST": response_text(response), **criteria}
    return Sheet(
        history.patient_id,
        history.patient.name or history.patient_id,
        identity(history),
        history.day,
        _story(history),
        [f"{each.rule.name}: {each.text_with_group}" for each in function]
        + [f"{lab.analyte.label}: {lab.text} ({lab.date})" for lab in others],
        [f"{lab.date}: {lab.text}" for lab in afp[-_MOST_AFP:]],
        study,
        [
            lesion_row(each, history, staging if stage != Stage() else None)
            for each in reading.lesions
        ],
        _key_images(reading),
        stage.bclc,
        stage.first_option,
        criteria,
        [*lacks, *stage.lacks],
        list(map(board_subject, undiscussed(history, scans))),
        _basis(staging) if staging and stage != Stage() else [],
        latest[0].fact_id if latest else None,
        all(each.event is not Event.DEATH for each in history.outcomes),
    )


def response_text(response: Assessment | CannotAssess) -> str:
    if isinstance(response, CannotAssess):
        return f"Cannot assess. {response.reason}"
    return f"{response.response}. {response.because}"


def lesion_row(
    lesion: LesionReading, history: History, staging: Staging | None = None
) -> dict[str, str]:
    sizes = [
        (report.date, each.size_mm)
        for report, reading in lirads.readings(history)
        for each in reading.lesions
        if each.number == lesion.number and each.size_mm
    ]
    before = sizes[-1:] if lesion.appearance is Appearance.GONE else sizes[-2:-1]
    size = f"{lesion.size_mm:g} mm" if lesion.size_mm else "–"
    row = {
        "Lesion": f"{lesion.number}" + (f", segment {lesion.segment}" if lesion.segment else ""),
        "Size": size + "".join(f" (was {mm:g} on {day})" for day, mm in before),
        "Category": str(lesion.category or "–"),
        "Why": " → ".join(lesion.path),
    }
    return row | (
        {"Counts": "yes" if lesion.number in staging.counted else "no"} if staging else {}
    )


def _basis(staging: Staging) -> list[str]:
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


def _categories(reading: Reading) -> list[Lirads | None]:
    return [each.category for each in reading.lesions]


def _story(history: History) -> list[str]:
    """Every treatment and outcome, and as many of the latest scans as fit."""
    always = [(each.date, each.text) for each in history.treatments]
    always += [(each.date, each.text) for each in history.biopsies]
    always += [
        (each.date, str(each.event))
        for each in history.outcomes
        if each.event is not Event.LAST_SEEN
    ]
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
