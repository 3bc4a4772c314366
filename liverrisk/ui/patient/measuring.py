"""The lesions that are measured in the viewer, and the ultrasound reading that they fill in."""

from dataclasses import dataclass, field
from datetime import date

import streamlit as st

from liverrisk.clinical.surveillance.scans import may_be_about
from liverrisk.clinical.surveillance.us_lirads import category_of
from liverrisk.records.facts.findings import Findings, Modality, Observation, Report
from liverrisk.records.scans.ultrasound import ImageId
from liverrisk.ui.common.page import Clinic
from liverrisk.ui.common.wording import as_shown
from liverrisk.ui.forms import Form
from liverrisk.ui.patient.ultrasound_fields import observation_fields, ultrasound_fields
from liverrisk.ui.viewer.component import Calliper, Mark
from liverrisk.workflows.patient.recording import Recorder
from liverrisk.workflows.patient.review import Review
from liverrisk.workflows.patient.visit_images import VisitImage, images_of


@dataclass
class Measuring:
    """What a person has done since opening the viewer."""

    answered: set[str] = field(default_factory=set)
    """The ids of the viewer's requests that have been dealt with."""
    details_of: ImageId | None = None
    lesions: dict[int, tuple[ImageId, Calliper]] = field(default_factory=dict)
    """By their numbers, which are never used twice."""
    last_number: int = 0

    @property
    def has_begun_reading(self) -> bool:
        return self.last_number > 0

    def add_lesion(self, image: ImageId, calliper: Calliper) -> None:
        self.last_number += 1
        self.lesions[self.last_number] = image, calliper

    def remove_lesion(self, number: int) -> None:
        self.lesions.pop(number, None)

    def lesions_in(self, image: VisitImage) -> dict[int, Calliper]:
        """Those that were measured in its file, since the viewer shows a split screen whole."""
        return {
            number: calliper
            for number, (where, calliper) in self.lesions.items()
            if where.sha256 == image.id.sha256
        }

    def confirms(self, image: VisitImage) -> bool:
        """Whether the image has candidates, and a lesion has been measured across every one."""
        callipers, marks = self.lesions_in(image).values(), marks_of(image)
        return bool(marks) and all(any(c.crosses(mark) for c in callipers) for mark in marks)


def marks_of(image: VisitImage) -> list[Mark]:
    return [Mark(*each.centre_px, each.diameter_px, each.frame) for each in image.candidates]


def write_reading(form: Form, clinic: Clinic, patient: Review, day: date, work: Measuring) -> None:
    """Draw the scan's reading, filled in from the lesions that have been measured."""
    st.subheader("The reading", anchor=False)
    with st.container():
        _show_other_readings(form, patient, day)
    images = images_of(patient, day)
    positions = {each.id: position for position, each in enumerate(images, start=1)}
    with st.container():
        rows = [_lesion_row(form, work, number, positions) for number in work.lesions]
    measured = tuple(filter(None, rows))
    offered = category_of(Findings(measured)) if measured else None
    reading = ultrasound_fields(form, offered, None, Findings(), measured)
    if any(image not in positions for image, _ in work.lesions.values()):
        form.problem("A lesion", "its image is no longer in this patient's record.")
    recorder = Recorder(clinic.registry, clinic.actor, patient.history.patient_id, clinic.today)
    form.submit(
        "Save the reading",
        lambda: recorder.ultrasound(day, *reading, [e.id for e in images if work.confirms(e)]),
        f"Saved as {reading.category}.",
    )


def _show_other_readings(form: Form, patient: Review, day: date) -> None:
    """Name the scan's readings. One that has just come stops a save, so that it is seen first."""
    scan = Report(0, day, Modality.ULTRASOUND)
    readings = [e for e in patient.history.reports if e.category and may_be_about(e, scan)]
    shown = form.remember("readings shown", {each.fact_id for each in readings})
    for each in readings:
        st.info(
            as_shown(
                f"This scan was read as {each.category} on {each.date}. The worst reading counts."
            )
        )
        if each.fact_id not in shown:
            shown.add(each.fact_id)
            form.problem("Another reading", "it has just been saved. Save again to add yours.")


def _lesion_row(
    form: Form, work: Measuring, number: int, positions: dict[ImageId, int]
) -> Observation | None:
    image, calliper = work.lesions[number]
    with st.container(horizontal=True, vertical_alignment="bottom"):
        start = Observation(calliper.length_mm) if calliper.length_mm else None
        observation = observation_fields(form, f"Lesion {number}", start, required=True)
        st.button(
            f"Remove lesion {number}",
            on_click=work.remove_lesion,
            args=[number],
            help=f"It was measured in image {positions.get(image, '?')}.",
        )
    return observation
