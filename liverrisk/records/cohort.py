"""A cohort: where its clock starts, what it waits for, and what it can be narrowed by."""

from dataclasses import dataclass, field
from enum import StrEnum
from itertools import pairwise

from liverrisk.records.patient import Aetiology

UNKNOWN, SEVERAL = "unknown", "several"


class Origin(StrEnum):
    ENROLMENT = "Enrolment"
    CIRRHOSIS = "Diagnosis of cirrhosis"
    FIRST_SCORES = "First scored ultrasound"
    HCC = "Diagnosis of HCC"


class Endpoint(StrEnum):
    HCC = "HCC"
    DEATH = "Death"


@dataclass(frozen=True)
class Field:
    """A number is cut into bands at `cuts`. Each band includes its lower limit."""

    label: str
    categories: tuple[str, ...] = ()
    cuts: tuple[float, ...] = ()
    per: float | None = None
    """The step that its hazard ratio is given for. With none, a number's is for a doubling."""

    @property
    def bands(self) -> tuple[str, ...]:
        """Stored by their position here. The last is always `UNKNOWN`."""
        if not self.cuts:
            return (*self.categories, UNKNOWN)
        between = (f"{low:g} to <{high:g}" for low, high in pairwise(self.cuts))
        return (f"<{self.cuts[0]:g}", *between, f"≥{self.cuts[-1]:g}", UNKNOWN)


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
    "surveillance": Field(
        "Surveillance today", ("open finding", "overdue", "due soon", "up to date", "not in recall")
    ),
}
NUMBERS = [name for name, each in FIELDS.items() if each.cuts]
TODAYS = "surveillance"
"""The one field that is not known at the origin, and so must not explain what came after."""
AT_ORIGIN = {name: each.label for name, each in FIELDS.items() if name != TODAYS}

Filters = dict[str, list[str]]
"""For each field that narrows the cohort, the bands that are kept."""


@dataclass(frozen=True)
class Selection:
    origin: Origin = Origin.ENROLMENT
    endpoint: Endpoint = Endpoint.HCC
    filters: Filters = field(default_factory=dict)
