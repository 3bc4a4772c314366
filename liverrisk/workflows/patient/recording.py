"""Record a reading, a result or an outcome by hand, or correct one."""

from collections.abc import Collection
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from datetime import date

import pandas as pd

from liverrisk.clinical.surveillance.research_records import check_no_result_is_hidden
from liverrisk.clinical.surveillance.us_lirads import category_of
from liverrisk.clinical.tumour import lirads
from liverrisk.intake.cells.dates import EARLIEST
from liverrisk.intake.cells.numbers import DECIMAL
from liverrisk.intake.cells.text import as_text
from liverrisk.intake.questions import Question
from liverrisk.records.access import Actor
from liverrisk.records.errors import RefusedError
from liverrisk.records.facts.actions import ActionKind
from liverrisk.records.facts.endoscopies import Varices
from liverrisk.records.facts.findings import (
    ENDS_RISK,
    FINDINGS_JSON,
    Event,
    Findings,
    Modality,
    Outcome,
    UsCategory,
    Visualisation,
)
from liverrisk.records.facts.labs import Analyte
from liverrisk.records.facts.patient import Severity, id_key
from liverrisk.records.facts.tumour import READING_JSON, Lirads, Reading, Therapy
from liverrisk.records.scans.ultrasound import ImageId
from liverrisk.registry.database import Batch, Registry
from liverrisk.registry.facts import deaths, lab_results, patients, writing, written_reports
from liverrisk.workflows.imports.drafts import Choices
from liverrisk.workflows.imports.preview import prepare
from liverrisk.workflows.patient import lirads_reading, treatments
from liverrisk.workflows.patient.corrections import confirm_candidates, required_text
from liverrisk.workflows.patients import directory, history_of
from liverrisk.workflows.policy import policy_of


def note_ascites(batch: Batch, patient_id: str, findings: Findings, day: date) -> None:
    """Record the ascites that an ultrasound saw, unless a worse grade is known on that day.

    A clear scan does not undo a diagnosis: ascites that diuretics control still counts.
    """
    known = patients.detail_on(batch, patient_id, "ascites", day)
    grades: list[str | None] = [None, *Severity]
    if findings.ascites and grades.index(findings.ascites) >= grades.index(known):
        patients.set_details(batch, patient_id, {"ascites": findings.ascites}, day)


_LONGEST_COMMENT = 2000


@dataclass(frozen=True)
class Recorder:
    """Records facts for one patient. With `replaces`, the record is a correction of that fact.

    Each method stores something, or raises `RefusedError` to say why it did not.
    """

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
        confirms: Collection[ImageId] = (),
    ) -> None:
        """Record an ultrasound report: its US LI-RADS category, visualisation score and findings.

        Refused if the findings call for a higher category. `confirms` names the stored images
        whose lesion candidates are all among its observations.
        """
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
            for image in confirms:
                confirm_candidates(batch, self.patient_id, image)

    def diagnostic(
        self,
        day: date | None,
        modality: Modality | None,
        category: Lirads | None,
        largest_mm: float | None,
    ) -> None:
        """Record a diagnostic scan's overall LI-RADS category, without listing its lesions."""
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
        """Record a CT or MRI lesion by lesion. The LI-RADS rules give the categories."""
        with self._batch("CT or MRI reading") as batch:
            history = history_of(self.registry, self.patient_id, self.today)
            reading = lirads_reading.check_and_categorise(
                history, self._checked(day), modality, reading, self.replaces
            )
            self._append(
                batch,
                "reports",
                day,
                modality=str(modality),
                category=str(lirads.overall_category(reading)),
                largest_mm=lirads.largest_mm(reading),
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
        """Record a treatment, with when its follow-up imaging is due and who will arrange that."""
        if therapy is None:
            raise RefusedError("Choose the treatment.")
        if imaging_due is None or imaging_due <= self._checked(day):
            raise RefusedError("Give a later date for the imaging that follows it.")
        owner = required_text(as_text(owner), "who will arrange that imaging")
        with self._batch("Treatment") as batch:
            before = history_of(self.registry, self.patient_id, self.today)
            self._append(
                batch,
                "treatments",
                day,
                therapy=str(therapy),
                note=as_text(note) or None,
                imaging_due=imaging_due,
                owner=owner,
            )
            treatments.note_basis(batch, before, self._checked(day), self.replaces)

    def biopsy(
        self, day: date | None, fibrosis_stage: int | None, fat_percent: float | None
    ) -> None:
        """Record a liver biopsy's fibrosis stage, its fat, or both."""
        if fibrosis_stage is None and fat_percent is None:
            raise RefusedError("Give the fibrosis stage, the fat, or both.")
        with self._batch("Biopsy") as batch:
            self._append(
                batch, "biopsies", day, fibrosis_stage=fibrosis_stage, fat_percent=fat_percent
            )

    def endoscopy(self, day: date | None, varices: Varices | None, findings: str) -> None:
        """Record an upper endoscopy: what it found of varices, and any words of the report."""
        if varices is None:
            raise RefusedError("Say what it found of varices.")
        with self._batch("Endoscopy") as batch:
            self._append(
                batch, "endoscopies", day, varices=str(varices), findings=findings.strip() or None
            )

    def comment(self, day: date | None, text: str) -> None:
        """Record a clinician's remark on the patient."""
        text = required_text(text, "the comment")
        if len(text) > _LONGEST_COMMENT:
            raise RefusedError(f"A comment can have up to {_LONGEST_COMMENT:,} characters.")
        with self._batch("Comment") as batch:
            self._append(batch, "actions", day, kind=str(ActionKind.COMMENT), text=text)

    def outcome(self, day: date | None, event: Event | None) -> None:
        """Record an outcome, such as HCC, transplant or death."""
        if event is None:
            raise RefusedError("Choose the outcome.")
        with self._batch("Outcome") as batch:
            if event not in ENDS_RISK:
                before = history_of(self.registry, self.patient_id, self.today)
                outcomes = (*before.outcomes, Outcome(0, self._checked(day), event))
                after = replace(before, outcomes=outcomes)
                check_no_result_is_hidden(before, after, policy_of(self.registry))
            self._append(batch, "outcomes", day, event=str(event))

    def results(self, day: date | None, typed: tuple[tuple[Analyte, str, str], ...]) -> bool:
        """Record typed lab results, all or none, and return whether any was held as implausible.

        Each is a test, its value as typed, and its unit, and is read as strictly as a table is.
        """
        if not typed:
            raise RefusedError("Type at least one result.")
        choices = Choices(self.patient_id, self._checked(day), typed=typed)
        preview = prepare(self.registry, [], choices, self.today)
        read = preview.tables[0].reading
        if read.questions:
            raise RefusedError(_how_to_type(next(iter(read.questions.values()))))
        if preview.refused:
            raise RefusedError(preview.refused[0].reason)
        (rows,) = read.facts["labs"]
        with self._batch("Typed results") as batch:
            self._store(batch, "labs", self._checked(day), rows)
            if self.replaces is not None:
                lab_results.keep_examination_together(batch, self.replaces, self.reason)
        return bool(rows["held_because"].notna().any())

    def _batch(self, what: str) -> AbstractContextManager[Batch]:
        return self.registry.batch(
            self.actor, what if self.replaces is None else f"{what}, corrected"
        )

    def _checked(self, day: date | None) -> date:
        """The day, or a refusal if it is missing, too early, in the future or before birth."""
        born = directory(self.registry)["birth_date"].get(id_key(self.patient_id))
        if day is None:
            raise RefusedError("Give the date.")
        if not EARLIEST <= day <= self.today:
            raise RefusedError(f"{day} cannot be right. Give a date from {EARLIEST} up to today.")
        if born and day < date.fromisoformat(born):
            raise RefusedError(
                f"This is dated {day}, before the patient's birth on {born}. Check both dates, and "
                "the patient. Nothing was saved."
            )
        return day

    def _append(self, batch: Batch, table: str, day: date | None, **values: object) -> None:
        day = self._checked(day)
        row = {"patient_id": self.patient_id, "date": day, **values}
        self._store(batch, table, day, pd.DataFrame([row]))

    def _store(self, batch: Batch, table: str, day: date, rows: pd.DataFrame) -> None:
        if self.replaces is not None:
            reason = required_text(self.reason)
            if not written_reports.correct(batch, self.replaces, rows, reason):
                writing.correct(batch, table, self.replaces, rows, reason)
        elif not writing.append(batch, table, rows, typed=True):
            raise RefusedError(f"That is already recorded for {day}, so nothing was saved.")
        deaths.check_staged(batch, table)


def _how_to_type(question: Question) -> str:
    """What to tell someone whose typed result could be read in two ways."""
    if question.key == DECIMAL.key:
        return (
            "A comma or point before three digits could be a decimal mark or separate thousands. "
            "Type thousands without it, such as 1200, and a decimal such as 1.2."
        )
    return f"{question.text} Choose {' or '.join(question.options.values())}."
