"""What a reader does with a stored CT: confirm its phases, mend its outlines, and link them."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
import SimpleITK as sitk

from liverrisk.clinical.tumour.blinding import may_show_suggestion, unaided_answers
from liverrisk.ct.assistant import Suggestion
from liverrisk.ct.grid import as_image, resample, voxel_ml
from liverrisk.ct.redrawing import labels_without, outline_in_box, outlines_met
from liverrisk.ct.rendering import slice_jpeg
from liverrisk.ct.version import ct_version
from liverrisk.intake.images.nifti import nifti_bytes
from liverrisk.records.access import Actor, Role
from liverrisk.records.errors import RefusedError
from liverrisk.records.facts.tumour import Answers, Imaged, LesionReading, Reading
from liverrisk.records.jobs import JobKind
from liverrisk.records.scans.arrays import Floats, Mask, Pixels
from liverrisk.records.scans.ct import PHASES_JSON, Analysis, Grid, Label, Outline, Phase, Study
from liverrisk.registry import jobs
from liverrisk.registry.database import Registry
from liverrisk.registry.facts import ct, writing
from liverrisk.workflows.ct.analysis import analyse
from liverrisk.workflows.ct.analysis_in_worker import is_outlined
from liverrisk.workflows.ct.arrays import get_array
from liverrisk.workflows.imports.decoding import read_mask
from liverrisk.workflows.models.lirads_assistant import AssistantInUse
from liverrisk.workflows.patient.corrections import required_text

_KEY_PHASES = (Phase.ARTERIAL, Phase.PORTAL)
_KEY_MARK_RGB = (240, 228, 66)
_SMALLEST_BOX_MM = 4


def studies_of(registry: Registry, patient_key: int) -> list[Study]:
    """A patient's CTs and MRIs, oldest first, each with its analysis if that is up to date."""
    return ct.studies(registry, ct_version(), patient_key)


def job_subject(study: Study) -> str:
    """The text that names a study in the job queue. It changes when the study's state does."""
    return f"{study.patient_key}|{study.study_uid}|{study.state}"


def request_analyses(registry: Registry) -> None:
    """Queue a background job for each CT that needs analysing.

    It is queued once for each state of a study, so that one which fails is not tried for ever.
    """
    queued = jobs.subjects(registry, JobKind.ANALYSE_CT)
    for study in ct.studies(registry, ct_version()):
        if job_subject(study) not in queued:
            jobs.submit(registry, JobKind.ANALYSE_CT, "background", job_subject(study))


def outline_at(analysis: Analysis, centre_mm: tuple[float, float, float]) -> Outline | None:
    """The lesion outline that is centred nearest this point, or `None` if none is close.

    Outlines are numbered afresh after a change, so a reading finds its own by place.
    """
    near = [
        each
        for each in analysis.outlines
        if math.dist(each.centre_mm, centre_mm) <= max(each.diameter_mm / 4, 5)
    ]
    return min(near, key=lambda each: math.dist(each.centre_mm, centre_mm), default=None)


@dataclass(frozen=True)
class OutlineChange:
    """One change to a CT's outlines: what it did, in words, and the masks on either side."""

    account: str
    mask_before: str | None
    mask_after: str


@dataclass(frozen=True)
class OpenStudy:
    """What a reader can do with one analysed CT. An MRI can only be viewed and removed.

    `study` is as they saw it, and a change to its phases or outlines is refused if someone else has
    changed it since.
    """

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
        """One of the analysis's volumes: a phase, or a mask such as "labels" or "outlines"."""
        return get_array(self.registry, self.analysis.arrays[name])

    def analyse_again(self) -> None:
        """Queue the study to be analysed again in the background."""
        self.actor.require(Role.CLINICIAN)
        jobs.submit(self.registry, JobKind.ANALYSE_CT, self.actor.name, job_subject(self.study))

    def confirm_phases(self, by_series: dict[str, Phase | None]) -> None:
        """Save which contrast phase each series is, by its key.

        `None` leaves a series unused. A person's outlines are dropped if they were drawn on another
        series.
        """
        phases = {phase: key for key, phase in by_series.items() if phase}
        if not phases or len(phases) < sum(map(bool, by_series.values())):
            raise RefusedError("Choose at least one phase, and each for one series only.")
        choices: dict[str, str | None] = {ct.PHASES: PHASES_JSON.dump_json(phases).decode()}
        if self.loses_outlines(by_series):
            choices[ct.MASK] = None
        self._choose("CT phases confirmed", choices)

    def loses_outlines(self, by_series: Mapping[str, Phase | None]) -> bool:
        """Whether a person's outlines were drawn on another breath-hold than these phases use."""
        phases = {phase: key for key, phase in by_series.items() if phase}
        if not (self.study.mask and phases):
            return False
        reference = phases[replace(self.analysis, phases=phases).reference]
        return reference != self.analysis.phases.get(self.analysis.reference)

    def outline_box(
        self, at_slice: int, rows: tuple[float, float], columns: tuple[float, float]
    ) -> OutlineChange:
        """Outline a lesion inside the box that the reader drew on one slice, and save the mask.

        `rows` and `columns` are the box's edges, in pixels.
        """
        if min(np.ptp(rows), np.ptp(columns)) * self.grid.spacing_mm[0] < _SMALLEST_BOX_MM:
            raise RefusedError(
                f"Draw a box at least {_SMALLEST_BOX_MM} mm across, around the lesion."
            )
        (top, bottom), (left, right) = np.sort([rows, columns]).clip(0).astype(int)
        labels, numbered = self.array("labels"), self.array("outlines")
        if not labels[at_slice, top:bottom, left:right].any():
            raise RefusedError("That box is outside the liver's outline.")
        volumes = {phase: self.array(phase) for phase in self.analysis.phases}
        lesion = outline_in_box(volumes, labels > 0, self.grid, at_slice, rows, columns)
        replaced, joined = outlines_met(lesion, numbered)
        labels = self._labels_without(replaced, lesion)
        labels[lesion] = Label.TUMOUR
        account = f"Outlined {lesion.sum() * voxel_ml(self.grid):,.1f} mL."
        for verb, numbers in (("replaces", replaced), ("has joined", joined)):
            if numbers:
                account += f" It {verb} what was outline {', '.join(map(str, numbers))}."
        return self._set_mask("Lesion outlined", labels, account)

    def reject(self, number: int) -> OutlineChange:
        """Remove the lesion outline with this number, and save the mask."""
        account = f"What was outline {number} is rejected."
        return self._set_mask("Outline rejected", self._labels_without([number]), account)

    def _labels_without(self, numbers: list[int], redrawn: Mask | None = None) -> Pixels:
        removed = np.isin(self.array("outlines"), numbers)
        return labels_without(self.array("labels"), removed, self.array("model"), redrawn)

    def undo(self, change: OutlineChange) -> None:
        """Put the outlines back as they were before a change, if it is still the last."""
        if change.mask_after != self.study.mask:
            raise RefusedError("The outlines have been changed again since.")
        self._choose("Change of outline undone", {ct.MASK: change.mask_before})

    def restore_outlines(self) -> None:
        """Drop every change that people made to the outlines, and go back to the model's."""
        self._choose("The model's outlines restored", {ct.MASK: None})

    def import_mask(self, data: bytes) -> OutlineChange:
        """Replace the outlines with a NIfTI mask, which must lie on this study's liver.

        It is placed by its own coordinates. One with no liver label keeps the model's liver.
        """
        image = read_mask(data)
        values = set(np.unique(sitk.GetArrayViewFromImage(image)).tolist())
        if not values <= {0, *Label}:
            raise RefusedError("A mask holds only 0, 1 (liver), 2 (tumour) and 3 (vessel).")
        labels, liver = resample(self.grid, image), self.array("model") > 0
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
        return self._set_mask("Mask imported", labels, "The outlines are those of the mask.")

    def export_mask(self) -> bytes:
        """The present outlines of liver and lesions, as a NIfTI file."""
        return nifti_bytes(as_image(self.array("labels"), self.grid))

    def remove(self, reason: str) -> None:
        """Remove this study from the patient's record, by retracting its slices."""
        with self.registry.batch(self.actor, f"{self.study.modality} removed") as batch:
            fact_ids = [fact_id for fact_id, _ in ct.slices(self.registry, self.study)]
            if not fact_ids:
                raise RefusedError(f"Someone has just removed or moved this {self.study.modality}.")
            writing.retract(batch, "ct_slices", fact_ids, required_text(reason))

    def lesions_by_outline(self, reading: Reading | None) -> dict[int, LesionReading]:
        """The lesions of `reading` that are linked to an outline, by the outline's number."""
        found = (
            (outline_at(self.analysis, each.imaged.centre_mm), each)
            for each in (reading.lesions if reading else ())
            if each.imaged and each.imaged.centre_mm
        )
        return {outline.number: lesion for outline, lesion in found if outline}

    def suggestions_to_show(
        self, assistant: AssistantInUse, read: Mapping[int, LesionReading]
    ) -> dict[int, Suggestion]:
        """The assistant's suggestions that reader blinding allows on screen, by outline number.

        `read` has the lesions that are already recorded, as `lesions_by_outline` gives them.
        """
        suggestions = {
            each.number: assistant.suggest(self.analysis, each)
            for each in self.analysis.outlines
            if each.signs
        }
        return {
            number: suggestion
            for number, suggestion in suggestions.items()
            if may_show_suggestion(
                read.get(number),
                phases_confirmed=self.study.confirmed_phases is not None,
                model_goes_first=assistant.order.model_first(suggestion),
            )
        }

    def with_links(
        self,
        reading: Reading,
        links: Mapping[int, Outline],
        read: Mapping[int, LesionReading],
        revealed: set[int],
    ) -> Reading:
        """The reading with its lesions tied to their outlines, and their key images stored.

        `links` are by lesion number. `read` is what was recorded before, and `revealed` has the
        outlines whose suggestions have been on screen; both are by outline number. They decide
        which answers count as the reader's own, unaided by the model.
        """
        self.actor.require(Role.CLINICIAN)
        if len({each.number for each in links.values()}) < len(links):
            raise RefusedError("Two observations have the same outline.")

        was_read = ct.was_read(self.registry, self.study)

        def link(lesion: LesionReading) -> LesionReading:
            if not (outline := links.get(lesion.number)):
                # The reader may unlink an outline. One that has gone leaves its key images.
                centre_mm = lesion.imaged and lesion.imaged.centre_mm
                has_gone = centre_mm and not outline_at(self.analysis, centre_mm)
                return lesion if has_gone else replace(lesion, imaged=None)
            unaided = unaided_answers(
                lesion,
                read.get(outline.number),
                study_was_read=was_read,
                suggestion_was_shown=outline.number in revealed,
            )
            return replace(lesion, imaged=self._store_link(outline, unaided))

        return replace(reading, lesions=tuple(map(link, reading.lesions)))

    def _store_link(self, outline: Outline, unaided: Answers | None) -> Imaged:
        """What a reading keeps of an outline: its place, signs and key images.

        Key images mark the lesion with a box, since its outline is only a model's.
        """
        at = outline.widest_slice
        shown = [each for each in _KEY_PHASES if each in self.analysis.phases]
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

    def _set_mask(self, what: str, labels: Pixels, account: str) -> OutlineChange:
        self.actor.require(Role.CLINICIAN)
        data = nifti_bytes(as_image(labels.astype(np.uint8), self.grid))
        mask = self.registry.files.put_bytes(data)
        self._choose(what, {ct.MASK: mask})
        return OutlineChange(account, self.study.mask, mask)

    def _choose(self, what: str, choices: Mapping[str, str | None]) -> None:
        """Save a person's choice of phases or mask, and bring the analysis up to date."""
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
