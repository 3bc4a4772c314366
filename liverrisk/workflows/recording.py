"""Record a reading, a result or an outcome by hand, or correct one."""

from contextlib import AbstractContextManager
from dataclasses import dataclass
from datetime import date

import pandas as pd

from liverrisk.clinical import lirads
from liverrisk.clinical.us_lirads import category_of
from liverrisk.intake.text import as_text
from liverrisk.records.access import Actor
from liverrisk.records.errors import RefusedError
from liverrisk.records.findings import (
    FINDINGS_JSON,
    Event,
    Findings,
    Modality,
    UsCategory,
    Visualisation,
)
from liverrisk.records.labs import Analyte
from liverrisk.records.patient import Severity, id_key
from liverrisk.records.tumour import READING_JSON, Lirads, Reading, Therapy
from liverrisk.registry import facts, patients
from liverrisk.registry.database import Batch, Registry
from liverrisk.workflows import readings
from liverrisk.workflows.corrections import stated
from liverrisk.workflows.patients import directory, history_of
from liverrisk.workflows.preview import Choices, prepare


def note_ascites(batch: Batch, patient_id: str, findings: Findings, day: date) -> None:
    """A clear scan does not undo a diagnosis: ascites that diuretics control still counts."""
    known = patients.detail_on(batch, patient_id, "ascites", day)
    grades: list[str | None] = [None, *Severity]
    if findings.ascites and grades.index(findings.ascites) >= grades.index(known):
        patients.set_details(batch, patient_id, {"ascites": findings.ascites}, day)


@dataclass(frozen=True)
class Recorder:
    """For one patient. With `replaces`, the record is a correction of that fact."""

    registry: Registry
    actor: Actor
    patient_id: str
    today: date
    replaces: int | None = None
    reason: str = ""

    def ultrasound(
        self,
        day: date | None,
        category: UsCategory | None,
        visualisation: Visualisation | None,
        findings: Findings,
    ) -> None:
        if category is None or visualisation is None:
            raise RefusedError("Give both the category and the visualisation score.")
        if (least := category_of(findings)) > category:
            raise RefusedError(
                f"These findings make it {least}, not {category}. If an observation is definitely "
                "benign, mark it so."
            )
        sizes = [each.size_mm for each in findings.observations if not each.definitely_benign]
        with self._batch("Ultrasound reading") as batch:
            self._append(
                batch,
                "reports",
                day,
                modality=str(Modality.ULTRASOUND),
                category=str(category),
                visualisation=str(visualisation),
                largest_mm=max(sizes, default=None),
                findings=FINDINGS_JSON.dump_json(findings).decode(),
            )
            note_ascites(batch, self.patient_id, findings, self._checked(day))

    def diagnostic(
        self,
        day: date | None,
        modality: Modality | None,
        category: Lirads | None,
        largest_mm: float | None,
    ) -> None:
        if modality is None or category is None:
            raise RefusedError("Give both the kind of scan and its result.")
        with self._batch("CT or MRI result") as batch:
            self._append(
                batch,
                "reports",
                day,
                modality=str(modality),
                category=str(category),
                largest_mm=largest_mm,
            )

    def reading(self, day: date | None, modality: Modality | None, reading: Reading) -> None:
        with self._batch("CT or MRI reading") as batch:
            history = history_of(self.registry, self.patient_id, self.today)
            reading = readings.checked(
                history, self._checked(day), modality, reading, self.replaces
            )
            category = lirads.overall(reading)
            # The two are shown together, so a larger cyst must not lend its size to an LR-4.
            sizes_mm = [each.size_mm for each in reading.lesions if each.category is category]
            self._append(
                batch,
                "reports",
                day,
                modality=str(modality),
                category=str(category),
                largest_mm=max(filter(None, sizes_mm), default=None),
                findings=READING_JSON.dump_json(reading).decode(),
            )

    def treatment(
        self,
        day: date | None,
        therapy: Therapy | None,
        note: str,
        imaging_due: date | None,
        owner: str,
    ) -> None:
        if therapy is None:
            raise RefusedError("Choose the treatment.")
        if imaging_due is None or imaging_due <= self._checked(day):
            raise RefusedError("Give a later date for the imaging that follows it.")
        owner = stated(as_text(owner), "who will arrange that imaging")
        with self._batch("Treatment") as batch:
            self._append(
                batch,
                "treatments",
                day,
                therapy=str(therapy),
                note=as_text(note) or None,
                imaging_due=imaging_due,
                owner=owner,
            )

    def biopsy(
        self, day: date | None, fibrosis_stage: int | None, fat_percent: float | None
    ) -> None:
        if fibrosis_stage is None and fat_percent is None:
            raise RefusedError("Give the fibrosis stage, the fat, or both.")
        with self._batch("Biopsy") as batch:
            self._append(
                batch, "biopsies", day, fibrosis_stage=fibrosis_stage, fat_percent=fat_percent
            )

    def outcome(self, day: date | None, event: Event | None) -> None:
        if event is None:
            raise RefusedError("Choose the outcome.")
        with self._batch("Outcome") as batch:
            self._append(batch, "outcomes", day, event=str(event))

    def results(self, day: date | None, typed: tuple[tuple[Analyte, str, str], ...]) -> bool:
        """Read as strictly as a table is, and saved all or none. Says whether any was held."""
        if not typed:
            raise RefusedError("Type at least one result.")
        choices = Choices(self.patient_id, self._checked(day), typed=typed)
        preview = prepare(self.registry, [], choices, self.today)
        if preview.refused:
            raise RefusedError(preview.refused[0].reason.partition(" Answer in the preview")[0])
        (rows,) = preview.tables[0].reading.facts["labs"]
        with self._batch("Typed results") as batch:
            self._retract(batch, "labs")
            facts.append(batch, "labs", rows, typed=True)
        return bool(rows["held_because"].notna().any())

    def _batch(self, what: str) -> AbstractContextManager[Batch]:
        return self.registry.batch(
            self.actor, what if self.replaces is None else f"{what}, corrected"
        )

    def _checked(self, day: date | None) -> date:
        born = directory(self.registry)["birth_date"].get(id_key(self.patient_id))
        if day is None or not (date.fromisoformat(born) if born else date.min) <= day <= self.today:
            raise RefusedError("Give a date, from the patient's birth up to today.")
        return day

    def _retract(self, batch: Batch, table: str) -> None:
        if self.replaces is not None:
            facts.remove(batch, table, [self.replaces], stated(self.reason))

    def _append(self, batch: Batch, table: str, day: date | None, **values: object) -> None:
        row = {"patient_id": self.patient_id, "date": self._checked(day), **values}
        self._retract(batch, table)
        facts.append(batch, table, pd.DataFrame([row]), typed=True)
