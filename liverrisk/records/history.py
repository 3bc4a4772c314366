"""One patient's record as it stood on a day: what the clinical rules read."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from liverrisk.records.actions import Action, ActionKind
from liverrisk.records.findings import (
    ENDS_RISK,
    FINDINGS_JSON,
    Biopsy,
    Event,
    Modality,
    Outcome,
    Report,
    UsCategory,
    Visualisation,
)
from liverrisk.records.labs import Analyte, Lab
from liverrisk.records.patient import DETAILS, Patient
from liverrisk.records.tables import Tables
from liverrisk.records.tumour import READING_JSON, Lirads, Therapy, Treatment

_NONE = np.array(None)
Fact = TypeVar("Fact")


@dataclass(frozen=True, slots=True)
class DetailValue:
    fact_id: int
    date: date | None
    field: str
    value: str | None


@dataclass(frozen=True)
class History:
    """Everything is oldest first, and nothing is dated after `day`."""

    key: int
    patient_id: str
    day: date
    details: tuple[DetailValue, ...] = ()
    labs: tuple[Lab, ...] = ()
    reports: tuple[Report, ...] = ()
    biopsies: tuple[Biopsy, ...] = ()
    outcomes: tuple[Outcome, ...] = ()
    image_dates: tuple[date, ...] = ()
    actions: tuple[Action, ...] = ()
    treatments: tuple[Treatment, ...] = ()
    ct_dates: tuple[date, ...] = ()

    @cached_property
    def patient(self) -> Patient:
        values = {detail.field: detail.value for detail in self.details}
        decoded = {field: DETAILS[field].decode(text) for field, text in values.items()}
        return Patient(self.key, self.patient_id, **decoded)

    @property
    def end_of_risk(self) -> Outcome | None:
        return next((outcome for outcome in self.outcomes if outcome.event in ENDS_RISK), None)

    def results(self, analyte: Analyte) -> list[Lab]:
        return self._by_analyte.get(analyte, [])

    @cached_property
    def _by_analyte(self) -> dict[Analyte, list[Lab]]:
        results = defaultdict(list)
        for lab in self.labs:
            results[lab.analyte].append(lab)
        return results

    def until(self, day: date) -> "History":
        return History(
            self.key,
            self.patient_id,
            day,
            tuple(fact for fact in self.details if fact.date is None or fact.date <= day),
            tuple(fact for fact in self.labs if fact.date <= day),
            tuple(fact for fact in self.reports if fact.date <= day),
            tuple(fact for fact in self.biopsies if fact.date <= day),
            tuple(fact for fact in self.outcomes if fact.date <= day),
            tuple(scanned for scanned in self.image_dates if scanned <= day),
            tuple(fact for fact in self.actions if fact.date <= day),
            tuple(fact for fact in self.treatments if fact.date <= day),
            tuple(scanned for scanned in self.ct_dates if scanned <= day),
        )


def histories(tables: Tables, day: date) -> Iterator[History]:
    tables = tables.until(pd.Timestamp(day))
    details = _by_patient(tables.details, DetailValue, "field", "value")
    labs = _by_patient(tables.labs, _lab, "analyte", "value", "comparator", "conflicting")
    reports = _by_patient(
        tables.reports, _report, "modality", "category", "visualisation", "largest_mm", "findings"
    )
    biopsies = _by_patient(tables.biopsies, Biopsy, "fibrosis_stage", "fat_percent")
    outcomes = _by_patient(tables.outcomes, _outcome, "event")
    images = _by_patient(tables.images.drop_duplicates(["patient_key", "date"]), lambda _, on: on)
    cts = _by_patient(tables.cts, lambda _, on: on)
    actions = _by_patient(
        tables.actions, _action, "kind", "subject", "due", "level_ng_ml", "text", "actor", "owner"
    )
    treatments = _by_patient(
        tables.treatments, _treatment, "therapy", "note", "imaging_due", "owner"
    )
    for key, patient_id in zip(
        tables.patients["patient_key"].tolist(), tables.patients["patient_id"], strict=True
    ):
        facts = (details, labs, reports, biopsies, outcomes, images, actions, treatments, cts)
        yield History(key, patient_id, day, *(tuple(kind[key]) for kind in facts))  # type: ignore[arg-type]


def _by_patient(
    frame: pd.DataFrame, build: Callable[..., Fact], *columns: str
) -> dict[int, list[Fact]]:
    facts = defaultdict[int, list[Fact]](list)
    if frame.empty:
        return facts
    series = [frame["patient_key"], frame["fact_id"], frame["date"].dt.date]
    series += [frame[column] for column in columns]
    cells = (np.where(pd.isna(each.array), _NONE, each.to_numpy(object)) for each in series)
    for key, *values in zip(*cells, strict=True):
        facts[key].append(build(*values))
    return facts


def _lab(fact_id: int, day: date, analyte: str, *result: Any) -> Lab:
    return Lab(fact_id, Analyte(analyte), day, *result)


def _action(
    fact_id: int, day: date, kind: str, subject: str | None, due: pd.Timestamp | None, *rest: Any
) -> Action:
    return Action(fact_id, day, ActionKind(kind), subject, due and due.date(), *rest)


def _treatment(
    fact_id: int, day: date, therapy: str, note: str | None, due: pd.Timestamp, owner: str
) -> Treatment:
    return Treatment(fact_id, day, Therapy(therapy), note, due.date(), owner)


def _outcome(fact_id: int, day: date, event: str) -> Outcome:
    return Outcome(fact_id, day, Event(event))


def _report(
    fact_id: int,
    day: date,
    modality: str,
    category: str | None,
    visualisation: str | None,
    largest_mm: float | None,
    findings: str | None,
) -> Report:
    scale = UsCategory if modality == Modality.ULTRASOUND else Lirads
    return Report(
        fact_id,
        day,
        Modality(modality),
        scale(category) if category else None,
        Visualisation(visualisation) if visualisation else None,
        largest_mm,
        FINDINGS_JSON.validate_json(findings) if findings and scale is UsCategory else None,
        READING_JSON.validate_json(findings) if findings and scale is Lirads else None,
    )
