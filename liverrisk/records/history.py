"""One patient's record as it stood on a day: what the clinical rules read."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, fields
from datetime import date
from functools import cached_property
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from liverrisk.records.facts.actions import (
    Action,
    ActionKind,
    Channel,
    ContactOutcome,
    Need,
    Subject,
)
from liverrisk.records.facts.appointments import Appointment, appointment_of_row
from liverrisk.records.facts.board import CASE_JSON, Discussion
from liverrisk.records.facts.diagnoses import Diagnosis, diagnosis_of_row
from liverrisk.records.facts.endoscopies import Endoscopy, endoscopy_of_row
from liverrisk.records.facts.findings import (
    FINDINGS_JSON,
    Awaiting,
    Biopsy,
    Event,
    Modality,
    Outcome,
    Report,
    StoredScan,
    UsCategory,
    Visualisation,
)
from liverrisk.records.facts.labs import Analyte, Interpretation, Lab
from liverrisk.records.facts.patient import DETAILS, Patient
from liverrisk.records.facts.tumour import READING_JSON, Lirads, Therapy, Treatment
from liverrisk.records.tables import INCOMING_COLUMNS, Tables

_NONE = np.array(None)
Fact = TypeVar("Fact")
Dated = TypeVar(
    "Dated",
    Lab,
    Report,
    Biopsy,
    Outcome,
    Action,
    Treatment,
    StoredScan,
    Discussion,
    Endoscopy,
    Appointment,
)


@dataclass(frozen=True, slots=True)
class DetailValue:
    """One recorded value of a `Patient` field, as text. With no date, it holds from the start."""

    fact_id: int
    date: date | None
    field: str
    value: str | None


@dataclass(frozen=True)
class History:
    """One patient's whole record as it stood on `day`.

    Everything is oldest first, and nothing is dated after `day`.
    """

    key: int
    patient_id: str
    day: date
    details: tuple[DetailValue, ...] = ()
    labs: tuple[Lab, ...] = ()
    reports: tuple[Report, ...] = ()
    biopsies: tuple[Biopsy, ...] = ()
    outcomes: tuple[Outcome, ...] = ()
    actions: tuple[Action, ...] = ()
    treatments: tuple[Treatment, ...] = ()
    stored_scans: tuple[StoredScan, ...] = ()
    discussions: tuple[Discussion, ...] = ()
    diagnoses: tuple[Diagnosis, ...] = ()
    endoscopies: tuple[Endoscopy, ...] = ()
    appointments: tuple[Appointment, ...] = ()
    unreliable_labs: tuple[Lab, ...] = ()
    """Stiffnesses that are shown and never used. They are not among `labs`."""

    @cached_property
    def patient(self) -> Patient:
        """The patient's details, each with its latest value as of `day`."""
        values = {each.field: each.value for each in self.details if each.field in DETAILS}
        decoded = {field: DETAILS[field].decode(text) for field, text in values.items()}
        return Patient(self.key, self.patient_id, **decoded)

    @property
    def image_dates(self) -> tuple[date, ...]:
        """The days with ultrasound images, whatever they show."""
        return tuple(
            each.date for each in self.stored_scans if each.modality is Modality.ULTRASOUND
        )

    @property
    def ct_dates(self) -> tuple[date, ...]:
        """The days with stored CT images, whatever they show."""
        return tuple(each.date for each in self.stored_scans if each.modality is Modality.CT)

    @property
    def mri_dates(self) -> tuple[date, ...]:
        """The days with stored MRI images."""
        return tuple(each.date for each in self.stored_scans if each.modality is Modality.MRI)

    @property
    def viewable(self) -> str | None:
        """What the CT page has of theirs: "CT", "MRI" or "CT or MRI". `None` if it has nothing."""
        kinds = {"CT": self.ct_dates, "MRI": self.mri_dates}
        return " or ".join(kind for kind, days in kinds.items() if days) or None

    @property
    def labs_to_show(self) -> list[Lab]:
        """Every result, oldest first, including the unreliable ones. No rule may read this."""
        return sorted([*self.unreliable_labs, *self.labs], key=lambda lab: lab.date)

    @property
    def comments(self) -> list[Action]:
        """Clinicians' remarks on the patient, oldest first."""
        return [each for each in self.actions if each.kind is ActionKind.COMMENT]

    def results(self, analyte: Analyte) -> list[Lab]:
        """The patient's results for one test, oldest first."""
        return self._by_analyte.get(analyte, [])

    @cached_property
    def _by_analyte(self) -> dict[Analyte, list[Lab]]:
        results = defaultdict(list)
        for lab in self.labs:
            results[lab.analyte].append(lab)
        return results

    def until(self, day: date) -> "History":
        """The record as it stood on an earlier day."""

        def dated(facts: tuple[Dated, ...]) -> tuple[Dated, ...]:
            return tuple(fact for fact in facts if fact.date <= day)

        return History(
            key=self.key,
            patient_id=self.patient_id,
            day=day,
            details=tuple(fact for fact in self.details if fact.date is None or fact.date <= day),
            labs=dated(self.labs),
            reports=dated(self.reports),
            biopsies=dated(self.biopsies),
            outcomes=dated(self.outcomes),
            actions=dated(self.actions),
            treatments=dated(self.treatments),
            stored_scans=dated(self.stored_scans),
            discussions=dated(self.discussions),
            endoscopies=dated(self.endoscopies),
            appointments=dated(self.appointments),
            unreliable_labs=dated(self.unreliable_labs),
            diagnoses=tuple(fact for fact in self.diagnoses if (fact.date or day) <= day),
        )


def histories(tables: Tables, day: date) -> Iterator[History]:
    """Yield the `History` of each patient in the tables, as it stood on `day`."""
    tables = tables.until(pd.Timestamp(day))
    details = facts_by_patient(tables.details, DetailValue, "field", "value")
    labs = facts_by_patient(
        tables.labs,
        _lab,
        "analyte",
        "value",
        "comparator",
        "conflicting",
        "interpretation",
        "probe",
    )
    unreliable = facts_by_patient(
        tables.unreliable_labs,
        _unreliable_lab,
        "analyte",
        "value",
        "comparator",
        "probe",
        "unreliable_because",
    )
    endoscopies = facts_by_patient(tables.endoscopies, endoscopy_of_row, "varices", "findings")
    appointments = facts_by_patient(
        tables.appointments, appointment_of_row, *(each.name for each in fields(Appointment)[2:])
    )
    reports = facts_by_patient(
        tables.reports,
        report_of_row,
        "modality",
        "category",
        "visualisation",
        "largest_mm",
        "findings",
        "segment",
        "awaits",
    )
    biopsies = facts_by_patient(tables.biopsies, Biopsy, "fibrosis_stage", "fat_percent")
    outcomes = facts_by_patient(tables.outcomes, _outcome, "event", "date_unknown")
    diagnoses = facts_by_patient(
        tables.diagnoses, diagnosis_of_row, *INCOMING_COLUMNS["diagnoses"][1:]
    )
    stored = facts_by_patient(
        tables.stored_scans, _stored_scan, "modality", "shows_liver", "unreviewed_images"
    )
    actions = facts_by_patient(tables.actions, _action, *(each.name for each in fields(Action)[2:]))
    treatments = facts_by_patient(
        tables.treatments, _treatment, "therapy", "note", "imaging_due", "owner"
    )
    cases = facts_by_patient(tables.discussions, _discussion, "meeting_date", "signed", "notes")
    for key, patient_id in zip(
        tables.patients["patient_key"].tolist(), tables.patients["patient_id"], strict=True
    ):
        yield History(
            key=key,
            patient_id=patient_id,
            day=day,
            details=tuple(details[key]),
            labs=tuple(labs[key]),
            reports=tuple(reports[key]),
            biopsies=tuple(biopsies[key]),
            outcomes=tuple(outcomes[key]),
            actions=tuple(actions[key]),
            treatments=tuple(treatments[key]),
            stored_scans=tuple(stored[key]),
            discussions=tuple(cases[key]),
            diagnoses=tuple(diagnoses[key]),
            endoscopies=tuple(endoscopies[key]),
            appointments=tuple(appointments[key]),
            unreliable_labs=tuple(unreliable[key]),
        )


def facts_by_patient(
    frame: pd.DataFrame, build: Callable[..., Fact], *columns: str
) -> dict[int, list[Fact]]:
    """Build a fact from each row's id, date and `columns`, and group them by patient key."""
    facts = defaultdict[int, list[Fact]](list)
    if frame.empty:
        return facts
    series = [frame["patient_key"], frame["fact_id"], frame["date"].dt.date]
    series += [frame[column] for column in columns]
    cells = (np.where(pd.isna(each.array), _NONE, each.to_numpy(object)) for each in series)
    for key, *values in zip(*cells, strict=True):
        facts[key].append(build(*values))
    return facts


def _lab(
    fact_id: int,
    day: date,
    analyte: str,
    value: float | None,
    comparator: str | None,
    conflicting: bool,
    interpretation: str | None,
    probe: str | None,
) -> Lab:
    return Lab(
        fact_id=fact_id,
        analyte=Analyte(analyte),
        date=day,
        value=math.nan if value is None else value,
        comparator=comparator,
        conflicting=conflicting,
        interpretation=Interpretation(interpretation) if interpretation else None,
        probe=probe,
    )


def _unreliable_lab(
    fact_id: int,
    day: date,
    analyte: str,
    value: float,
    comparator: str | None,
    probe: str | None,
    why: str,
) -> Lab:
    return Lab(
        fact_id, Analyte(analyte), day, value, comparator, probe=probe, unreliable_because=why
    )


def _action(
    fact_id: int,
    day: date,
    kind: str,
    need: str | None,
    about: tuple[Subject, ...],
    due: pd.Timestamp | None,
    *rest: Any,
) -> Action:
    needed = Need(need) if need else None
    *others, channel, outcome = rest
    others += [channel and Channel(channel), outcome and ContactOutcome(outcome)]
    return Action(fact_id, day, ActionKind(kind), needed, about, due and due.date(), *others)


def _stored_scan(
    fact_id: int, day: date, modality: str, shows_liver: bool | None, unreviewed_images: int
) -> StoredScan:
    return StoredScan(fact_id, day, Modality(modality), shows_liver, unreviewed_images)


def _treatment(
    fact_id: int, day: date, therapy: str, note: str | None, due: pd.Timestamp, owner: str
) -> Treatment:
    return Treatment(
        fact_id=fact_id,
        date=day,
        therapy=Therapy(therapy),
        note=note,
        imaging_due=due.date(),
        owner=owner,
    )


def _discussion(fact_id: int, day: date, met: pd.Timestamp, signed: bool, notes: str) -> Discussion:
    return Discussion(fact_id, day, met.date(), bool(signed), CASE_JSON.validate_json(notes))


def _outcome(fact_id: int, day: date, event: str, date_unknown: bool | None) -> Outcome:
    return Outcome(fact_id, day, Event(event), bool(date_unknown))


def report_of_row(
    fact_id: int,
    day: date,
    modality: str,
    category: str | None,
    visualisation: str | None,
    largest_mm: float | None,
    findings: str | None,
    segment: str | None = None,
    awaits: str | None = None,
) -> Report:
    """Build a `Report` from a stored row, whose `findings` is JSON of either kind of detail."""
    scale = UsCategory if modality == Modality.ULTRASOUND else Lirads
    return Report(
        fact_id=fact_id,
        date=day,
        modality=Modality(modality),
        category=scale(category) if category else None,
        visualisation=Visualisation(visualisation) if visualisation else None,
        largest_mm=largest_mm,
        findings=FINDINGS_JSON.validate_json(findings)
        if findings and scale is UsCategory
        else None,
        reading=READING_JSON.validate_json(findings) if findings and scale is Lirads else None,
        segment=segment,
        awaits=Awaiting(awaits) if awaits else None,
    )
