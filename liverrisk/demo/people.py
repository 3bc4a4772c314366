"""What is made up about a simulated patient, before any of it is imported."""

from dataclasses import dataclass, field
from datetime import date

import numpy as np

from liverrisk.records.facts.board import Bclc, LiverFunction
from liverrisk.records.facts.findings import Event, Modality, UsCategory, Visualisation
from liverrisk.records.facts.labs import Analyte
from liverrisk.records.facts.patient import Aetiology, Origin, Severity, Sex
from liverrisk.records.facts.tumour import Lirads, Therapy


@dataclass(frozen=True, kw_only=True)
class LiverState:
    """The true state of a simulated liver on one day."""

    severity: float
    """From 0, a healthy liver, through about 0.9 at decompensation, to 1.5."""
    nodularity: float
    """From 0, smooth, to 1, frankly nodular."""
    fat_percent: float

    @property
    def ascites(self) -> Severity:
        return self._graded(mild_from=0.9, severe_from=1.2)

    @property
    def encephalopathy(self) -> Severity:
        return self._graded(mild_from=1.1, severe_from=1.45)

    def _graded(self, *, mild_from: float, severe_from: float) -> Severity:
        if self.severity >= severe_from:
            return Severity.SEVERE
        return Severity.MILD if self.severity >= mild_from else Severity.NONE


@dataclass(frozen=True, kw_only=True)
class Scan:
    """A simulated ultrasound: the liver, how well it was seen, and any lesion that it showed."""

    day: date
    liver: LiverState
    visualisation: Visualisation = Visualisation.A
    lesion_mm: int | None = None
    wording: str | None = None
    """A report that states no category, and so waits for a person. Empty if none has come."""

    @property
    def category(self) -> UsCategory:
        """The ultrasound LI-RADS category that its lesion implies."""
        if self.lesion_mm is None:
            return UsCategory.US_1
        return UsCategory.US_3 if self.lesion_mm >= 10 else UsCategory.US_2


@dataclass(frozen=True)
class WorkUp:
    """A CT or MRI that found no cancer."""

    day: date
    modality: Modality
    category: Lirads
    lesion_mm: int | None = None


@dataclass(frozen=True, kw_only=True)
class Cancer:
    """An HCC as it was diagnosed, and what the tumour board made of it."""

    day: date
    modality: Modality
    tumours_mm: tuple[int, ...]
    vein_invaded: bool
    spread: bool
    performance_status: int
    function: LiverFunction
    transplant_candidate: bool
    portal_hypertension: bool
    stage: Bclc
    board_day: date
    therapy: Therapy | None
    """`None` for supportive care. For someone who awaits a transplant, it is the bridge to that."""
    awaits_transplant: bool
    treated_on: date


@dataclass
class DemoPatient:
    """A simulated patient's details and history."""

    patient_id: str
    details: dict[str, object]
    """Those that never change, by field."""
    factors: dict[date, dict[str, object]] = field(default_factory=dict)
    """The risk factors that were recorded on each day, by field."""
    labs: list[tuple[date, Analyte, str]] = field(default_factory=list)
    """Each result as a laboratory would print it, in the stored unit."""
    scans: list[Scan] = field(default_factory=list)
    work_ups: list[WorkUp] = field(default_factory=list)
    endoscopies: list[tuple[date, str]] = field(default_factory=list)
    problems: list[tuple[date, str]] = field(default_factory=list)
    """Each entry of the problem list, with its onset."""
    outcomes: list[tuple[date, Event]] = field(default_factory=list)
    cancer: Cancer | None = None
    booked: date | None = None
    """The day of the next scan, if it has been booked."""

    def note(self, day: date, **factors: object) -> None:
        """Record risk factors as they stood on that day."""
        self.factors.setdefault(day, {}).update(factors)

    def examine(self, day: date, liver: LiverState, bmi: float) -> None:
        """Record what a clinic visit finds: the weight, and any ascites or encephalopathy."""
        self.note(
            day,
            bmi=round(bmi, 1),
            ascites=liver.ascites,
            encephalopathy=liver.encephalopathy,
            dialysis=False,
        )


_SYLLABLES = (
    "ba",
    "den",
    "fi",
    "go",
    "hal",
    "ki",
    "lo",
    "mar",
    "ne",
    "or",
    "pa",
    "ri",
    "sol",
    "tu",
)
_CIRRHOSIS_CODES = {
    Aetiology.ALCOHOL: "Alcoholic cirrhosis of liver [K70.30]",
    Aetiology.MASLD: "MASH cirrhosis [K75.81]",
}
_CAUSE_CODES = {
    Aetiology.HBV: "Chronic hepatitis B [B18.1]",
    Aetiology.HCV: "Chronic hepatitis C [B18.2]",
    Aetiology.HCV_CURED: "Hepatitis C, cured (SVR)",
    Aetiology.AUTOIMMUNE: "Autoimmune hepatitis [K75.4]",
}


def invented_name(number: int) -> str:
    """A name of three syllables, which starts with "Demo" so that nobody takes it for real."""
    count = len(_SYLLABLES)
    # A prime multiplier shuffles the names, and repeats none until all are used.
    digits = np.unravel_index(number * 1031 % count**3, (count,) * 3)
    return "Demo " + "".join(_SYLLABLES[digit] for digit in digits).capitalize()


def new_patient(
    patient_id: str,
    *,
    name: str,
    sex: Sex,
    born: date,
    enrolled: date,
    cause: Aetiology,
    cirrhosis: bool = True,
    diabetes: bool = False,
) -> DemoPatient:
    """A patient on the day of enrolment, with their risk factors and their problem list."""
    details = {"name": name, "sex": sex, "birth_date": born, "enrolled": enrolled}
    person = DemoPatient(patient_id, dict[str, object](details))
    person.note(
        enrolled,
        aetiology=frozenset([cause]),
        cirrhosis=cirrhosis,
        diabetes=diabetes,
        dialysis=False,
    )
    if cause in (Aetiology.HBV, Aetiology.HCV):
        person.note(enrolled, antiviral=cause is Aetiology.HBV)
    if cause is Aetiology.HBV:
        person.details["origin"] = Origin.ENDEMIC
    problems = [_CAUSE_CODES[cause]] if cause in _CAUSE_CODES else []
    if cirrhosis:
        problems.append(_CIRRHOSIS_CODES.get(cause, "Cirrhosis of liver [K74.60]"))
    if diabetes:
        problems.append("Type 2 diabetes mellitus [E11.9]")
    person.problems += [(enrolled, each) for each in problems]
    return person
