"""Record a reading, a result or an outcome. With an earlier record, the same forms correct it."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import date, timedelta
from typing import Any

import streamlit as st

from liverrisk.clinical.steps import months_after
from liverrisk.intake.units import FACTORS
from liverrisk.records.findings import (
    SIGNS,
    Biopsy,
    Event,
    Findings,
    Modality,
    Observation,
    Outcome,
    PortalFlow,
    Report,
    UsCategory,
    Visualisation,
)
from liverrisk.records.history import History
from liverrisk.records.labs import Analyte, Lab
from liverrisk.records.patient import Severity
from liverrisk.records.tumour import Lirads, Reading, Therapy, Treatment
from liverrisk.ui.fields import SEGMENTS, choice, select
from liverrisk.ui.lab_form import typed_results
from liverrisk.ui.markdown import plain
from liverrisk.ui.page import Clinic, day_input, done, refusals
from liverrisk.ui.reading_form import reading_form
from liverrisk.workflows.patients import history_of
from liverrisk.workflows.recording import Recorder

Record = Report | Biopsy | Outcome | Lab | Treatment
FINDINGS = "CT or MRI findings"
KINDS = (
    "Ultrasound reading",
    "CT or MRI result",
    "Labs or elastography",
    "Biopsy",
    "Outcome",
    FINDINGS,
    "Treatment",
)


def kind_of(record: Record) -> str:
    if isinstance(record, Report):
        return FINDINGS if record.reading else KINDS[record.modality is not Modality.ULTRASOUND]
    return KINDS[{Lab: 2, Biopsy: 3, Outcome: 4, Treatment: 6}[type(record)]]


@st.dialog("Record", width="large")
def record_dialog(
    clinic: Clinic, patient_id: str, kind: str, day: date | None, earlier: Any = None
) -> None:
    st.markdown(f"**{kind}** for patient **{plain(patient_id)}**")
    day = day_input(
        "Date of the scan, sample or event",
        earlier.date if earlier else day,
        clinic.today,
        width=260,
    )
    forms: tuple[Callable[[Any], tuple[Any, tuple[Any, ...]]], ...] = (
        *(_ultrasound, _diagnostic, _results, _biopsy, _outcome),
        lambda old: _findings(old, day, history_of(clinic.registry, patient_id, clinic.today)),
        lambda old: _treatment(old, day, clinic.today),
    )
    method, values = forms[KINDS.index(kind)](earlier)
    recorder = Recorder(clinic.registry, clinic.actor, patient_id, clinic.today)
    if earlier:
        recorder = replace(
            recorder, replaces=earlier.fact_id, reason=st.text_input("Why it is corrected")
        )
    if st.button("Save", type="primary"):
        with refusals():
            held = method(recorder, day, *values)
            done("Saved, but held as implausible." if held else "Saved.")


def _ultrasound(earlier: Report | None) -> tuple[Any, tuple[Any, ...]]:
    found = earlier.findings if earlier and earlier.findings else Findings()
    if earlier and earlier.largest_mm and not earlier.findings:
        found = Findings((Observation(earlier.largest_mm),))
    with st.container(horizontal=True, gap="large"):
        category = choice(
            "LI-RADS category",
            list(UsCategory),
            earlier and earlier.category,
            help=(
                "US-1: nothing, or definitely benign. US-2: under 10 mm. US-3: 10 mm or more, or "
                "a new vein thrombus."
            ),
        )
        view = choice(
            "Visualisation",
            list(Visualisation),
            earlier and earlier.visualisation,
            help=(
                "A: little or no limitation. B: under 10 mm could be missed. C: sensitivity much "
                "reduced."
            ),
        )
    observations: list[Observation] = []
    while each := _observation(len(observations), found.observations[len(observations) :][:1]):
        observations.append(each)
    with st.expander("Signs of cirrhosis and portal hypertension", expanded=True), st.grid(4):
        signs = {
            name: choice(label.capitalize(), [True, False], getattr(found, name))
            for name, label in SIGNS.items()
        }
        findings = Findings(
            tuple(observations),
            **signs,
            portal_vein_mm=st.number_input(
                "Portal vein (mm)", 2.0, 40.0, found.portal_vein_mm, 0.5, "%.1f"
            ),
            portal_flow=select("Portal flow", list(PortalFlow), found.portal_flow),
            spleen_cm=st.number_input("Spleen (cm)", 4.0, 40.0, found.spleen_cm, 0.5, "%.1f"),
            ascites=select("Ascites", list(Severity), found.ascites),
        )
    return Recorder.ultrasound, (category, view, findings)


def _observation(number: int, earlier: Sequence[Observation]) -> Observation | None:
    """Filling one in offers the next."""
    size_mm, segment, benign = vars(earlier[0]).values() if earlier else (None, None, False)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        size_mm = st.number_input(
            f"Observation {number + 1}: size (mm)", 1.0, 400.0, size_mm, 1.0, "%.1f"
        )
        segment = select(f"Observation {number + 1}: segment", SEGMENTS, segment)
        benign = st.checkbox("Definitely benign", benign, key=f"benign {number}")
    return Observation(size_mm, segment, benign) if size_mm else None


def _diagnostic(earlier: Report | None) -> tuple[Any, tuple[Any, ...]]:
    modality = choice("Kind of scan", list(Modality)[1:], earlier and earlier.modality)
    category = choice("Highest LI-RADS category", list(Lirads), earlier and earlier.category)
    size_mm = st.number_input(
        "Largest observation (mm)",
        1.0,
        400.0,
        earlier.largest_mm if earlier else None,
        1.0,
        "%.1f",
        width=260,
    )
    return Recorder.diagnostic, (modality, category, size_mm)


def _results(earlier: Lab | None) -> tuple[Any, tuple[Any, ...]]:
    if earlier is None:
        first = (Analyte.STIFFNESS, Analyte.CAP)
        return Recorder.results, (
            typed_results("recorded", [*first, *(each for each in Analyte if each not in first)]),
        )
    with st.container(horizontal=True):
        value = st.text_input(
            earlier.analyte.label, f"{earlier.comparator or ''}{earlier.value:.10g}"
        )
        unit = st.selectbox("Unit", list(FACTORS[earlier.analyte]))
    return Recorder.results, (((earlier.analyte, value, unit),),)


def _biopsy(earlier: Biopsy | None) -> tuple[Any, tuple[Any, ...]]:
    stage = choice(
        "Fibrosis stage (METAVIR F)",
        range(5),
        None if earlier is None or earlier.fibrosis_stage is None else int(earlier.fibrosis_stage),
    )
    fat = st.number_input(
        "Fat (%)", 0.0, 100.0, earlier.fat_percent if earlier else None, 5.0, "%.0f", width=260
    )
    return Recorder.biopsy, (stage, fat)


def _outcome(earlier: Outcome | None) -> tuple[Any, tuple[Any, ...]]:
    st.caption("Date HCC at the first diagnostic study. All but “last seen” end routine recall.")
    return Recorder.outcome, (choice("Outcome", list(Event), earlier and earlier.event),)


def _treatment(
    earlier: Treatment | None, day: date | None, today: date
) -> tuple[Any, tuple[Any, ...]]:
    therapy = choice("Treatment", list(Therapy), earlier and earlier.therapy)
    note = st.text_input("Which lesions, or which drugs", earlier.note if earlier else "") or ""
    offered = day + timedelta(weeks=therapy.weeks_to_imaging) if day and therapy else None
    with st.container(horizontal=True):
        due = day_input(
            "CT or MRI to follow, by",
            earlier.imaging_due if earlier else offered,
            months_after(today, 12),
        )
        owner = st.text_input("Who arranges it", earlier.owner if earlier else "")
    return Recorder.treatment, (therapy, note, due, owner)


def _findings(
    earlier: Report | None, day: date | None, history: History
) -> tuple[Any, tuple[Any, ...]]:
    modality = choice("Kind of scan", [Modality.CT, Modality.MRI], earlier and earlier.modality)
    if day is None:
        st.caption("Give the date first, so that earlier observations can be followed.")
        return Recorder.reading, (modality, Reading())
    others = replace(history, reports=tuple(each for each in history.reports if each != earlier))
    key = f"typed {history.key} {len(history.reports)} {earlier and earlier.fact_id}"
    return Recorder.reading, (
        modality,
        reading_form(others, day, earlier.reading if earlier else None, key)[0],
    )
