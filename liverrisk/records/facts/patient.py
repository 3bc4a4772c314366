"""Who a patient is and what is known about them. `None` is unknown, and never means "no"."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date
from enum import StrEnum
from typing import Any


class Sex(StrEnum):
    FEMALE = "female"
    MALE = "male"


class Aetiology(StrEnum):
    """A cause of liver disease. MASLD is metabolic dysfunction-associated steatotic disease."""

    HBV = "hepatitis B"
    HDV = "hepatitis D"
    HCV = "hepatitis C"
    HCV_CURED = "cured hepatitis C"
    ALCOHOL = "alcohol"
    MASLD = "MASLD"
    AUTOIMMUNE = "autoimmune"
    OTHER = "other"


def with_implied(causes: Iterable[Aetiology]) -> frozenset[Aetiology]:
    """These causes, and hepatitis B if they include hepatitis D, which cannot exist without it."""
    named = frozenset(causes)
    return named | {Aetiology.HBV} if Aetiology.HDV in named else named


class Origin(StrEnum):
    """Where a patient comes from, as far as it bears on surveillance in hepatitis B."""

    AFRICA = "Africa"
    ENDEMIC = "other endemic country"
    NOT_ENDEMIC = "not endemic"


class Severity(StrEnum):
    """The grade of ascites or encephalopathy, as the Child-Pugh score uses it."""

    NONE = "none"
    MILD = "mild or controlled"
    SEVERE = "severe or refractory"


@dataclass(frozen=True)
class Patient:
    """A patient's identity and clinical details on one day. `None` is unknown, never "no"."""

    key: int
    """The registry's own number for the patient, whereas `patient_id` is the clinic's."""
    patient_id: str
    name: str | None = None
    birth_date: date | None = None
    sex: Sex | None = None
    enrolled: date | None = None
    phone: str | None = None
    email: str | None = None
    address: str | None = None
    language: str | None = None
    """The language of their letters, as the clinic's templates name it."""
    origin: Origin | None = None
    research_only: bool | None = None
    """From a cohort sheet: in the statistics, but not in recall."""
    nominal_dates: bool | None = None
    """The cohort sheet had no dates, so only the intervals between them are real."""
    deceased: bool | None = None
    """A list says that they have died, and gives no date. They are not recalled."""
    aetiology: frozenset[Aetiology] | None = None
    cirrhosis: bool | None = None
    advanced_fibrosis: bool | None = None
    diabetes: bool | None = None
    bmi: float | None = None
    hbeag: bool | None = None
    family_history: bool | None = None
    antiviral: bool | None = None
    dialysis: bool | None = None
    ascites: Severity | None = None
    encephalopathy: Severity | None = None
    varices: bool | None = None
    performance_status: int | None = None
    anticoagulants: bool | None = None
    transplant_candidate: bool | None = None
    life_limiting_illness: bool | None = None

    def age_years(self, day: date) -> int | None:
        """The age in completed years on that day. `None` without a date of birth."""
        born = self.birth_date
        if born is None:
            return None
        return day.year - born.year - ((day.month, day.day) < (born.month, born.day))

    def has(self, *causes: Aetiology) -> bool:
        """Whether any of these is a recorded cause of the patient's liver disease."""
        return bool(self.aetiology and self.aetiology.intersection(causes))


@dataclass(frozen=True)
class Detail:
    """The label and type of one field of `Patient`, which the registry keeps as text."""

    label: str
    kind: type
    dated: bool = False
    """It can change, so each value holds from a date."""

    def decode(self, text: str | None) -> Any:
        """Turn the stored text back into the field's value."""
        if text is None:
            return None
        if self.kind is frozenset:
            return with_implied(map(Aetiology, text.split(" + ")))
        if self.kind is date:
            return date.fromisoformat(text)
        return text == "yes" if self.kind is bool else self.kind(text)


def detail_text(value: object) -> str | None:
    """The text that the registry stores for a `Patient` field's value. `None` if unknown."""
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, frozenset):
        causes = with_implied(value)
        return " + ".join(cause for cause in Aetiology if cause in causes) or None
    return None if value is None else str(value)


DETAILS = {
    "name": Detail("Name", str),
    "birth_date": Detail("Date of birth", date),
    "sex": Detail("Sex", Sex),
    "enrolled": Detail("Enrolled", date),
    "phone": Detail("Phone", str),
    "email": Detail("Email", str),
    "address": Detail("Address", str),
    "language": Detail("Language", str),
    "origin": Detail("Origin (hepatitis B)", Origin),
    "research_only": Detail("Research only, not in recall", bool),
    "nominal_dates": Detail("Dates are nominal", bool),
    "deceased": Detail("Has died, date not known", bool),
    "aetiology": Detail("Cause of liver disease", frozenset, dated=True),
    "cirrhosis": Detail("Cirrhosis", bool, dated=True),
    "advanced_fibrosis": Detail("Advanced fibrosis (F3)", bool, dated=True),
    "diabetes": Detail("Diabetes", bool, dated=True),
    "bmi": Detail("BMI (kg/m²)", float, dated=True),
    "hbeag": Detail("HBeAg positive", bool, dated=True),
    "family_history": Detail("Family history of HCC", bool, dated=True),
    "antiviral": Detail("On antiviral treatment", bool, dated=True),
    "dialysis": Detail("Dialysis", bool, dated=True),
    "ascites": Detail("Ascites", Severity, dated=True),
    "encephalopathy": Detail("Encephalopathy", Severity, dated=True),
    "varices": Detail("Varices", bool, dated=True),
    "performance_status": Detail("Performance status (ECOG)", int, dated=True),
    "anticoagulants": Detail("Anticoagulants", bool, dated=True),
    "transplant_candidate": Detail("Transplant candidate", bool, dated=True),
    "life_limiting_illness": Detail("Other life-limiting illness", bool, dated=True),
}
SHORT_LIVED = ("ascites", "encephalopathy", "dialysis", "bmi")
"""A score does not use these once their date is over a year old."""
DETAIL_RANGES = {"bmi": (10.0, 90.0), "performance_status": (0, 4)}


def id_key(patient_id: str) -> str:
    """A patient ID in the form in which IDs are matched: trimmed, and in capitals.

    Leading zeros count.
    """
    return patient_id.strip().upper()
