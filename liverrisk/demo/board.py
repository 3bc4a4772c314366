"""The demo's tumour board: a meeting that is ready to present, with one simulated CT."""

from dataclasses import replace
from datetime import date, timedelta

import numpy as np

from liverrisk.intake.sources import Source
from liverrisk.phantom.ct import ABDOMEN, Nodule, insert_nodule, simulate_abdomen
from liverrisk.phantom.dicom import ct_as_dicom
from liverrisk.records.access import Actor, Role
from liverrisk.records.facts.board import LiverFunction
from liverrisk.records.facts.findings import Event, Modality
from liverrisk.records.facts.tumour import (
    Answer,
    Appearance,
    Feature,
    LesionReading,
    Reading,
    Therapy,
)
from liverrisk.records.progress import Progress
from liverrisk.records.scans.ct import Phase
from liverrisk.registry.database import Registry
from liverrisk.registry.facts.board import meetings
from liverrisk.workflows.board.case_sheet import proposed_staging
from liverrisk.workflows.board.meetings import Board, create_meeting
from liverrisk.workflows.board.suggestions import agenda_suggestions
from liverrisk.workflows.ct.analysis import analyse_waiting
from liverrisk.workflows.ct.review import OpenStudy, outline_at, studies_of
from liverrisk.workflows.imports.drafts import Choices
from liverrisk.workflows.imports.preview import prepare
from liverrisk.workflows.imports.saving import save
from liverrisk.workflows.patient.recording import Recorder
from liverrisk.workflows.patients import history_of, key_of

ACTOR = Actor("demo", Role.ADMINISTRATOR)
TITLE = "Liver tumour board"
ATTENDEES = "Hepatology\nRadiology\nSurgery\nOncology\nLiver nurse"
_NODULE = Nodule((-82, 5, 8), 36, capsule_hu=40)


def prepare_board(registry: Registry, today: date, progress: Progress) -> None:
    """Record scans and treatment for DEMO5 to DEMO7, and put them on today's tumour board.

    These scripted cases must already be in the registry.
    """

    def recorder(patient_id: str) -> Recorder:
        return Recorder(registry, ACTOR, patient_id, today)

    def days_ago(days: int) -> date:
        return today - timedelta(days=days)

    recorder("DEMO5").reading(
        days_ago(5), Modality.CT, _import_ct(registry, "DEMO5", days_ago(5), today, progress)
    )
    recorder("DEMO6").reading(
        days_ago(130), Modality.MRI, Reading((lesion_with(1, 9, "6"),), spread=False)
    )
    growing = (
        lesion_with(1, 12, "6", Feature.CAPSULE),
        LesionReading(
            number=2, appearance=Appearance.DEFINITELY_BENIGN, size_mm=14, features={}, segment="2"
        ),
    )
    recorder("DEMO6").reading(days_ago(8), Modality.MRI, Reading(growing, spread=False))

    treated = recorder("DEMO7")
    before = (
        lesion_with(1, 49, "8", Feature.WASHOUT),
        lesion_with(2, 21, "5", Feature.WASHOUT, Feature.CAPSULE),
    )
    treated.reading(days_ago(90), Modality.CT, Reading(before, spread=False))
    treated.outcome(days_ago(90), Event.HCC)
    treated.treatment(days_ago(55), Therapy.TACE, "both lesions", days_ago(13), "Radiology")
    after = tuple(
        LesionReading(
            number=n,
            appearance=Appearance.TREATED,
            size_mm=mm,
            features={},
            segment=segment,
            viable_mm=viable,
        )
        for n, mm, segment, viable in ((1, 47, "8", 18), (2, 19, "5", 0))
    )
    treated.reading(days_ago(10), Modality.CT, Reading(after, spread=False))

    create_meeting(registry, ACTOR, today, TITLE)
    board = Board(registry, ACTOR, meetings(registry)[0], today)
    board.change(today, TITLE, ATTENDEES)
    histories = {each: history_of(registry, each, today) for each in ("DEMO5", "DEMO6", "DEMO7")}
    questions = {each.patient_id: each.question for each in agenda_suggestions(registry, today)}
    board.add({patient_id: questions[patient_id] for patient_id in histories})
    for case in board.cases()[::2]:
        if staging := proposed_staging(histories[case.patient_id], None):
            confirmed = replace(
                staging,
                function=LiverFunction.PRESERVED,
                performance_status=0,
                transplant_candidate=True,
                portal_hypertension=True,
            )
            board.confirm_staging(case, confirmed)


def lesion_with(number: int, size_mm: float, segment: str, *others: Feature) -> LesionReading:
    """A lesion with arterial phase hyperenhancement (APHE), these other features, and no more."""
    present = (Feature.APHE, *others)
    answers = {each: Answer.PRESENT if each in present else Answer.ABSENT for each in Feature}
    return LesionReading(
        number=number,
        appearance=Appearance.MAJOR_FEATURES,
        size_mm=size_mm,
        features=answers,
        segment=segment,
    )


def phantom_ct(patient_id: str, day: date) -> list[Source]:
    """The DICOM files of a simulated three-phase CT with one 36 mm nodule in the liver."""
    rng = np.random.default_rng(0)
    phases, liver = simulate_abdomen((Phase.ARTERIAL, Phase.PORTAL, Phase.DELAYED), rng)
    insert_nodule(phases, liver, ABDOMEN, _NODULE, rng)
    return [
        Source.of_bytes(*file) for file in ct_as_dicom(phases, ABDOMEN, patient_id, day).items()
    ]


def _import_ct(
    registry: Registry, patient_id: str, day: date, today: date, progress: Progress
) -> Reading:
    """Import and analyse the simulated CT, and return a reading linked to its nodule's outline."""

    def analyse() -> OpenStudy:
        analyse_waiting(registry, progress)
        return OpenStudy(registry, ACTOR, studies_of(registry, key_of(registry, patient_id))[0])

    save(registry, prepare(registry, phantom_ct(patient_id, day), Choices(), today), ACTOR, today)
    study = analyse()
    study.confirm_phases({key: phase for phase, key in study.analysis.phases.items()})
    study = analyse()
    outline = outline_at(study.analysis, _NODULE.centre_mm)
    lesion = lesion_with(1, _NODULE.diameter_mm, "8", Feature.WASHOUT, Feature.CAPSULE)
    if outline:
        others = tuple(map(str, outline.segments[1:]))
        lesion = replace(lesion, segment=outline.main_segment, other_segments=others)
    reading = Reading((lesion,), spread=False)
    return study.with_links(reading, {1: outline} if outline else {}, {}, set())
