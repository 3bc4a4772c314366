"""How a cohort is defined: when follow-up starts, which event ends it, and its filters."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from enum import StrEnum
from itertools import pairwise

from liverrisk.records.conventions import Units
from liverrisk.records.facts.board import Bclc
from liverrisk.records.facts.labs import Analyte
from liverrisk.records.facts.patient import Aetiology
from liverrisk.records.facts.tumour import Therapy

UNKNOWN, SEVERAL, OTHERS = "unknown", "several", "all others"
NO_HCC, TRANSPLANTED, UNTREATED_HCC = "no HCC", "Transplant", "none recorded"
DETECTIONS = ("by surveillance", "between scans", "while overdue")


class TimeOrigin(StrEnum):
    """The event from which each patient's follow-up is timed."""

    ENROLMENT = "Enrolment"
    CIRRHOSIS = "Diagnosis of cirrhosis"
    FIRST_SCORES = "First scored ultrasound"
    TWO_YEARS_IN = "Two years after enrolment"
    """A landmark: those still followed then are compared by what had happened by then."""
    HCC = "Diagnosis of HCC"
    SIX_MONTHS_AFTER_HCC = "Six months after diagnosis"
    """A landmark too."""


AFTER_HCC = (TimeOrigin.HCC, TimeOrigin.SIX_MONTHS_AFTER_HCC)
BEFORE_HCC = tuple(origin for origin in TimeOrigin if origin not in AFTER_HCC)


class Adherence(StrEnum):
    """How much of a period a patient's scans covered."""

    REGULAR = "regular"
    IRREGULAR = "irregular"
    LITTLE = "little or none"


class Endpoint(StrEnum):
    """The event whose incidence is measured."""

    HCC = "HCC"
    DEATH = "Death"


@dataclass(frozen=True)
class Field:
    """A characteristic of patients by which a cohort can be filtered or compared.

    A number is cut into bands at `cuts`. Each band includes its lower limit.
    """

    label: str
    categories: tuple[str, ...] = ()
    cuts: tuple[float, ...] = ()
    per: float | None = None
    """The increase for which its hazard ratio is given. With `None`, a number's is per doubling."""
    baseline_at: tuple[TimeOrigin, ...] = tuple(TimeOrigin)
    """The origins at which it is already known. From any other it must not explain what came after,
    since patients had to survive to get their value (immortal time)."""
    landmark: TimeOrigin | None = None
    """The later origin from which its groups are compared, where it is not yet known."""
    detail: str | None = None
    """For a clinic's own field, the name under which its column is stored."""

    def origin_to_compare(self, origin: TimeOrigin) -> TimeOrigin | None:
        """Where a comparison by this field starts: `origin`, its landmark, or `None` if nowhere."""
        if origin in self.baseline_at:
            return origin
        return self.landmark if (self.landmark in AFTER_HCC) == (origin in AFTER_HCC) else None

    @property
    def bands(self) -> tuple[str, ...]:
        """The labels of the field's categories or ranges, of which the last is always `UNKNOWN`.

        A band is stored as its position here.
        """
        if not self.cuts:
            return (*self.categories, UNKNOWN)
        between = (f"{low:g} to <{high:g}" for low, high in pairwise(self.cuts))
        return (f"<{self.cuts[0]:g}", *between, f"≥{self.cuts[-1]:g}", UNKNOWN)


MODEL_RISK, TODAYS = "model_risk_group", "surveillance"
FIELDS = {
    "aetiology": Field("Cause", (*map(str, Aetiology), SEVERAL)),
    "cirrhosis": Field("Cirrhosis", ("no", "yes")),
    "sex": Field("Sex", ("female", "male")),
    "age": Field("Age, years", cuts=(40, 50, 60, 70), per=10),
    "risk_group": Field("aMAP risk group", ("low", "medium", "high")),
    "diabetes": Field("Diabetes", ("no", "yes")),
    "afp": Field("AFP, ng/mL", cuts=(5, 10, 20, 200)),
    "platelets": Field("Platelets, 10^9/L", cuts=(100, 150, 200), per=50),
    "albumin": Field("Albumin, g/L", cuts=(28, 35, 40), per=5),
    "bilirubin": Field("Bilirubin, µmol/L", cuts=(17, 34, 51)),
    "alt": Field("ALT, U/L", cuts=(25, 40, 80)),
    "stiffness": Field("Stiffness, kPa", cuts=(10, 15, 25)),
    "steatosis": Field("Steatosis score", cuts=(0.17, 0.5, 0.83), per=0.1),
    "fibrosis": Field("Fibrosis signs", cuts=(0.2, 0.4, 0.6), per=0.1),
    "bmi": Field("BMI, kg/m²", cuts=(18.5, 25, 30, 35), per=5),
    "antiviral": Field("On antivirals", ("no", "yes")),
    MODEL_RISK: Field(
        "Model's risk group",
        ("under 1% a year", "1 to 3% a year", "3% a year or more"),
        baseline_at=BEFORE_HCC,
    ),
    "adherence": Field(
        "Adherence to surveillance",
        tuple(map(str, Adherence)),
        baseline_at=(TimeOrigin.TWO_YEARS_IN, *AFTER_HCC),
        landmark=TimeOrigin.TWO_YEARS_IN,
    ),
    "detection": Field("How the cancer was found", (*DETECTIONS, NO_HCC), baseline_at=AFTER_HCC),
    "stage": Field("BCLC stage at diagnosis", (*map(str, Bclc), NO_HCC), baseline_at=AFTER_HCC),
    "treatment": Field(
        "First treatment",
        (*map(str, Therapy), TRANSPLANTED, UNTREATED_HCC, NO_HCC),
        baseline_at=(TimeOrigin.SIX_MONTHS_AFTER_HCC,),
        landmark=TimeOrigin.SIX_MONTHS_AFTER_HCC,
    ),
    TODAYS: Field(
        "Surveillance today",
        ("open finding", "overdue", "due soon", "up to date", "not in recall"),
        baseline_at=(),
    ),
}
"""The fields that every registry has. A clinic's extra columns add its own."""
LATEST = {f"latest_{name}": name for name in ("cirrhosis", "diabetes", "bmi", "antiviral")}
"""Fields with a risk factor's latest value, dated or not, and the baseline field of each."""
FIELDS |= {
    latest: replace(FIELDS[name], label=f"{FIELDS[name].label}, latest", baseline_at=())
    for latest, name in LATEST.items()
}

LAB_FIELDS = (Analyte.PLATELETS, Analyte.ALBUMIN, Analyte.BILIRUBIN)
"""The fields whose unit depends on the clinic. Each is named as its test is."""


def in_units(fields: Mapping[str, Field], units: Units) -> dict[str, Field]:
    """The fields as a clinic with these units is shown them. Each band keeps its position."""
    shown = dict(fields)
    for test in LAB_FIELDS:
        stored = fields[test]
        shown[test] = replace(
            stored,
            label=f"{test.label}, {test.unit_in(units)}",
            cuts=tuple(round(test.value_in(units, cut), 1) for cut in stored.cuts),
            per=stored.per and test.value_in(units, stored.per),
        )
    return shown


Filters = dict[str, list[str]]
"""For each field that narrows the cohort, the bands that are kept."""
SAVED_COHORT = "cohort: "
"""What a saved cohort's name starts with among the registry's preferences."""


@dataclass(frozen=True)
class Selection:
    """A user's choice of cohort: its origin, its endpoint and its filters."""

    origin: TimeOrigin = TimeOrigin.ENROLMENT
    endpoint: Endpoint = Endpoint.HCC
    filters: Filters = field(default_factory=dict)
