"""What a reader does with a stored CT: confirm its phases, mend its outlines, and link them."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
import SimpleITK as sitk

from liverrisk.ct import lesions
from liverrisk.ct.grid import as_image, on
from liverrisk.ct.rendering import slice_jpeg
from liverrisk.ct.version import ct_version
from liverrisk.intake.nifti import nifti_bytes, nifti_from_bytes
from liverrisk.records.access import Actor, Role
from liverrisk.records.arrays import Floats, Pixels
from liverrisk.records.ct import PHASES_JSON, Analysis, Grid, Label, Outline, Phase, Study
from liverrisk.records.errors import RefusedError
from liverrisk.records.tumour import Answers, Imaged, LesionReading, Reading
from liverrisk.registry import ct, facts, jobs
from liverrisk.registry.database import Registry
from liverrisk.workflows.corrections import stated
from liverrisk.workflows.ct_analysis import analyse, is_outlined
from liverrisk.workflows.ct_arrays import get_array

_KEY_PHASES = (Phase.ARTERIAL, Phase.PORTAL)
_KEY_MARK_RGB = (240, 228, 66)
_SMALLEST_BOX_MM = 4


def studies_of(registry: Registry, patient_key: int) -> list[Study]:
    return ct.studies(registry, ct_version(), patient_key)


def job_subject(study: Study) -> str:
    return f"{study.patient_key}|{study.study_uid}|{study.state}"


def request_analyses(registry: Registry) -> None:
    """Once for each state of a study, so that one which fails is not tried for ever."""
    for study in ct.studies(registry, ct_version()):
        if not jobs.latest(registry, jobs.JobKind.ANALYSE_CT, subject=job_subject(study)):
            jobs.submit(registry, jobs.JobKind.ANALYSE_CT, "background", job_subject(study))


def outline_at(analysis: Analysis, centre_mm: tuple[float, float, float]) -> Outline | None:
    """Outlines are numbered afresh after a change, so a reading finds its own by place."""
    near = [
        each
        for each in analysis.outlines
        if math.dist(each.centre_mm, centre_mm) <= max(each.diameter_mm / 4, 5)
    ]
    return min(near, key=lambda each: math.dist(each.centre_mm, centre_mm), default=None)


@dataclass(frozen=True)
class OpenStudy:
    """An analysed study, as its reader saw it."""

    registry: Registry
    actor: Actor
    study: Study

    @property
    def analysis(self) -> Analysis:
        assert self.study.analysis
        return self.study.analysis

    @property
    def grid(self) -> Grid:
        assert self.analysis.grid
        return self.analysis.grid

    def array(self, name: str) -> Floats:
        return get_array(self.registry, self.analysis.arrays[name])

    def analyse_again(self) -> None:
        self.actor.require(Role.CLINICIAN)
        jobs.submit(
            self.registry, jobs.JobKind.ANALYSE_CT, self.actor.name, job_subject(self.study)
        )

    def confirm_phases(self, by_series: dict[str, Phase | None]) -> None:
        phases = {phase: key for key, phase in by_series.items() if phase}
        if not phases or len(phases) < sum(map(bool, by_series.values())):
            raise RefusedError("Choose at least one phase, and each for one series only.")
        choices: dict[str, str | None] = {ct.PHASES: PHASES_JSON.dump_json(phases).decode()}
        reference = phases[replace(self.analysis, phases=phases).reference]
        if self.study.mask and reference != self.analysis.phases[self.analysis.reference]:
            choices[ct.MASK] = None  # It was drawn on another breath-hold.
        self._choose("CT phases confirmed", choices)

    def outline_box(
        self, at_slice: int, rows: tuple[float, float], columns: tuple[float, float]
    ) -> None:
        if min(np.ptp(rows), np.ptp(columns)) * self.grid.spacing_mm[0] < _SMALLEST_BOX_MM:
            raise RefusedError(
                f"Draw a box at least {_SMALLEST_BOX_MM} mm across, around the lesion."
            )
        labels = self.array("labels").copy()
        (top, bottom), (left, right) = np.sort([rows, columns]).clip(0).astype(int)
        if not labels[at_slice, top:bottom, left:right].any():
            raise RefusedError("That box is outside the liver's outline.")
        volumes = {phase: self.array(phase) for phase in self.analysis.phases}
        labels[lesions.from_box(volumes, self.grid, at_slice, rows, columns)] = Label.TUMOUR
        self._set_mask("Lesion outlined", labels)

    def reject(self, number: int) -> None:
        labels = np.where(self.array("outlines") == number, Label.LIVER, self.array("labels"))
        self._set_mask("Outline rejected", labels)

    def restore_outlines(self) -> None:
        self._choose("The model's outlines restored", {ct.MASK: None})

    def import_mask(self, data: bytes) -> None:
        """It is placed by its own coordinates. One with no liver label keeps the model's liver."""
        image = nifti_from_bytes(data)
        values = set(np.unique(sitk.GetArrayViewFromImage(image)).tolist())
        if not values <= {0, *Label}:
            raise RefusedError("A mask holds only 0, 1 (liver), 2 (tumour) and 3 (vessel).")
        labels, liver = on(self.grid, image), self.array("model") > 0
        inside = np.count_nonzero(labels[liver])
        if inside < 0.5 * np.count_nonzero(labels) or not inside:
            raise RefusedError(
                "This mask does not lie on this study's liver. Is it from another CT?"
            )
        if Label.LIVER not in values:
            labels = np.where(labels > 0, labels, liver)
        elif inside < 0.6 * liver.sum():
            raise RefusedError(
                "Label 1 is the liver, and this covers little of it. A tumour is label 2."
            )
        self._set_mask("Mask imported", labels)

    def export_mask(self) -> bytes:
        return nifti_bytes(as_image(self.array("labels"), self.grid))

    def remove(self, reason: str) -> None:
        with self.registry.batch(self.actor, "CT removed") as batch:
            fact_ids = [fact_id for fact_id, _ in ct.slices(self.registry, self.study)]
            facts.retract(batch, "ct_slices", fact_ids, stated(reason))

    def with_links(
        self,
        reading: Reading,
        links: Mapping[int, Outline],
        read: Mapping[int, LesionReading],
        revealed: set[int],
    ) -> Reading:
        """`links` are by lesion. `read` is what was recorded before, and `revealed` has the
        outlines whose suggestions have been on screen; both are by outline."""
        self.actor.require(Role.CLINICIAN)
        if len({each.number for each in links.values()}) < len(links):
            raise RefusedError("Two observations have the same outline.")

        was_read = ct.was_read(self.registry, self.study)

        def linked(lesion: LesionReading) -> LesionReading:
            if not (outline := links.get(lesion.number)):
                return replace(lesion, imaged=None)
            unaided = lesion.features or None
            if was_read or outline.number in revealed:
                before = read.get(outline.number)
                unaided = before.imaged.unaided if before and before.imaged else None
            return replace(lesion, imaged=self._imaged(outline, unaided))

        return replace(reading, lesions=tuple(map(linked, reading.lesions)))

    def _imaged(self, outline: Outline, unaided: Answers | None) -> Imaged:
        """Key images mark the lesion with a box, since its outline is only a model's."""
        at, shown = (
            outline.widest_slice,
            [each for each in _KEY_PHASES if each in self.analysis.phases],
        )
        rows, columns = np.nonzero(self.array("outlines")[at] == outline.number)
        box, margin = np.zeros(self.grid.size[1::-1], bool), round(6 / self.grid.spacing_mm[0])
        box[
            max(rows.min() - margin, 0) : rows.max() + margin,
            max(columns.min() - margin, 0) : columns.max() + margin,
        ] = True
        images = {
            str(phase): self.registry.files.put_bytes(
                slice_jpeg(self.array(phase)[at], "Liver", {_KEY_MARK_RGB: box})
            )
            for phase in shown or [self.analysis.reference]
        }
        return Imaged(outline.centre_mm, images, outline.signs, unaided)

    def _set_mask(self, what: str, labels: Pixels) -> None:
        self.actor.require(Role.CLINICIAN)
        data = nifti_bytes(as_image(labels.astype(np.uint8), self.grid))
        self._choose(what, {ct.MASK: self.registry.files.put_bytes(data)})

    def _choose(self, what: str, choices: Mapping[str, str | None]) -> None:
        with self.registry.batch(self.actor, what) as batch:
            now = [each.state for each in studies_of(self.registry, self.study.patient_key)]
            if self.study.state not in now:
                raise RefusedError(
                    "Someone has just changed this CT. Look at it again, then retry."
                )
            for kind, value in choices.items():
                ct.choose(batch, self.study, kind, value)
        for study in studies_of(self.registry, self.study.patient_key):
            # A second or two, and the reader keeps their place and whatever they have typed.
            if study.study_uid == self.study.study_uid and is_outlined(self.analysis, study):
                analyse(self.registry, study)
        request_analyses(self.registry)
