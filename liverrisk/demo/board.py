"""A tumour board that is ready to present, with one simulated CT."""

from dataclasses import replace
from datetime import date, timedelta

import numpy as np

from liverrisk.intake.sources import Source
from liverrisk.phantom.ct import ABDOMEN, Nodule, abdomen, insert
from liverrisk.phantom.dicom import ct_as_dicom
from liverrisk.records.access import Actor, Role
from liverrisk.records.board import LiverFunction
from liverrisk.records.ct import Phase
from liverrisk.records.findings import Event, Modality
from liverrisk.records.progress import Progress
from liverrisk.records.tumour import Answer, Appearance, Feature, LesionReading, Reading, Therapy
from liverrisk.registry.board import meetings
from liverrisk.registry.database import Registry
from liverrisk.workflows.board import Board, create_meeting
from liverrisk.workflows.case_sheet import proposed_staging, question_for
from liverrisk.workflows.ct_analysis import analyse_waiting
from liverrisk.workflows.ct_studies import OpenStudy, outline_at, studies_of
from liverrisk.workflows.patients import history_of, key_of
from liverrisk.workflows.preview import Choices, prepare
from liverrisk.workflows.recording import Recorder
from liverrisk.workflows.saving import save

ACTOR = Actor("demo", Role.ADMINISTRATOR)
_NODULE = Nodule((-82, 5, 8), 36, capsule_hu=40)


def prepare_board(registry: Registry, today: date, progress: Progress) -> None:
    """For the patients that `cases` wrote for it."""

    def recorder(patient_id: str) -> Recorder:
        return Recorder(registry, ACTOR, patient_id, today)

    def ago(days: int) -> date:
        return today - timedelta(days=days)

    recorder("DEMO5").reading(
        ago(5), Modality.CT, _with_ct(registry, "DEMO5", ago(5), today, progress)
    )
    recorder("DEMO6").reading(ago(130), Modality.MRI, Reading((_lesion(1, 9, "6"),), spread=False))
    growing = (
        _lesion(1, 12, "6", Feature.CAPSULE),
        LesionReading(2, Appearance.DEFINITELY_BENIGN, 14, {}, "2"),
    )
    recorder("DEMO6").reading(ago(8), Modality.MRI, Reading(growing, spread=False))

    treated = recorder("DEMO7")
    before = (
        _lesion(1, 52, "8", Feature.WASHOUT),
        _lesion(2, 21, "5", Feature.WASHOUT, Feature.CAPSULE),
    )
    treated.reading(ago(90), Modality.CT, Reading(before, spread=False))
    treated.outcome(ago(90), Event.HCC)
    treated.treatment(ago(55), Therapy.TACE, "both lesions", ago(13), "Radiology")
    after = tuple(
        LesionReading(n, Appearance.TREATED, mm, {}, segment, viable_mm=viable)
        for n, mm, segment, viable in ((1, 47, "8", 18), (2, 19, "5", 0))
    )
    treated.reading(ago(10), Modality.CT, Reading(after, spread=False))

    create_meeting(registry, ACTOR, today, "Liver tumour board")
    board = Board(registry, ACTOR, meetings(registry)[0], today)
    board.change(
        today, board.meeting.title, "Hepatology\nRadiology\nSurgery\nOncology\nLiver nurse"
    )
    histories = {each: history_of(registry, each, today) for each in ("DEMO5", "DEMO6", "DEMO7")}
    board.add({each: str(question_for(history)) for each, history in histories.items()})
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


def _lesion(number: int, size_mm: float, segment: str, *others: Feature) -> LesionReading:
    present = (Feature.APHE, *others)
    answers = {each: Answer.PRESENT if each in present else Answer.ABSENT for each in Feature}
    return LesionReading(number, Appearance.MAJOR_FEATURES, size_mm, answers, segment)


def phantom_ct(patient_id: str, day: date) -> list[Source]:
    rng = np.random.default_rng(0)
    phases, liver = abdomen((Phase.ARTERIAL, Phase.PORTAL, Phase.DELAYED), rng)
    insert(phases, liver, ABDOMEN, _NODULE, rng)
    return [
        Source.of_bytes(*file) for file in ct_as_dicom(phases, ABDOMEN, patient_id, day).items()
    ]


def _with_ct(
    registry: Registry, patient_id: str, day: date, today: date, progress: Progress
) -> Reading:
    def analysed() -> OpenStudy:
        analyse_waiting(registry, progress)
        return OpenStudy(registry, ACTOR, studies_of(registry, key_of(registry, patient_id))[0])

    save(registry, prepare(registry, phantom_ct(patient_id, day), Choices(), today), ACTOR, today)
    study = analysed()
    study.confirm_phases({key: phase for phase, key in study.analysis.phases.items()})
    study = analysed()
    outline = outline_at(study.analysis, _NODULE.centre_mm)
    reading = Reading(
        (_lesion(1, _NODULE.diameter_mm, "7", Feature.WASHOUT, Feature.CAPSULE),), spread=False
    )
    return study.with_links(reading, {1: outline} if outline else {}, {}, set())
