"""Who a patient is and what is known about them. `None` is unknown, and never means "no"."""

from dataclasses import dataclass
from datetime import date
from enum import StrEnum
from typing import Any


class Sex(StrEnum):
    FEMALE = "female"
    MALE = "male"


class Aetiology(StrEnum):
    HBV = "hepatitis B"
    HCV = "hepatitis C"
    HCV_CURED = "cured hepatitis C"
    ALCOHOL = "alcohol"
    MASLD = "MASLD"
    AUTOIMMUNE = "autoimmune"
    OTHER = "other"


class Origin(StrEnum):
    """As it bears on hepatitis B surveillance."""

    AFRICA = "Africa"
    ENDEMIC = "other endemic country"
    NOT_ENDEMIC = "not endemic"


class Severity(StrEnum):
    """Of ascites or encephalopathy, as Child-Pugh grades them."""

    NONE = "none"
    MILD = "mild or controlled"
    SEVERE = "severe or refractory"


@dataclass(frozen=True)
class Patient:
    key: int
    patient_id: str
    name: str | None = None
    birth_date: date | None = None
    sex: Sex | None = None
    enrolled: date | None = None
    phone: str | None = None
    email: str | None = None
    address: str | None = None
    origin: Origin | None = None
    research_only: bool | None = None
    """From a cohort sheet: in the statistics, but not in recall."""
    nominal_dates: bool | None = None
    """The cohort sheet had no dates, so only the intervals between them are real."""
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
    performance_status: int | None = None
    anticoagulants: bool | None = None
    transplant_candidate: bool | None = None
    life_limiting_illness: bool | None = None

    def age_years(self, day: date) -> int | None:
        """Completed years."""
        born = self.birth_date
        if born is None:
            return None
        return day.year - born.year - ((day.month, day.day) < (born.month, born.day))

    def has(self, *causes: Aetiology) -> bool:
        return bool(self.aetiology and self.aetiology.intersection(causes))


@dataclass(frozen=True)
class Detail:
    """One field of `Patient`, which the registry keeps as text."""

    label: str
    kind: type
    dated: bool = False
    """It can change, so each value holds from a date."""

    def decode(self, text: str | None) -> Any:
        if text is None:
            return None
        if self.kind is frozenset:
            return frozenset(map(Aetiology, text.split(" + ")))
        if self.kind is date:
            return date.fromisoformat(text)
        return text == "yes" if self.kind is bool else self.kind(text)


def detail_text(value: object) -> str | None:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, frozenset):
        return " + ".join(cause for cause in Aetiology if cause in value) or None
    return None if value is None else str(value)


DETAILS = {
    "name": Detail("Name", str),
    "birth_date": Detail("Date of birth", date),
    "sex": Detail("Sex", Sex),
    "enrolled": Detail("Enrolled", date),
    "phone": Detail("Phone", str),
    "email": Detail("Email", str),
    "address": Detail("Address", str),
    "origin": Detail("Origin (hepatitis B)", Origin),
    "research_only": Detail("Research only, not in recall", bool),
    "nominal_dates": Detail("Dates are nominal", bool),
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
    "performance_status": Detail("Performance status (ECOG)", int, dated=True),
    "anticoagulants": Detail("Anticoagulants", bool, dated=True),
    "transplant_candidate": Detail("Transplant candidate", bool, dated=True),
    "life_limiting_illness": Detail("Other life-limiting illness", bool, dated=True),
}
SHORT_LIVED = ("ascites", "encephalopathy", "dialysis", "bmi")
"""A score does not use these once their date is over a year old."""
DETAIL_RANGES = {"bmi": (10.0, 90.0), "performance_status": (0, 4)}


def id_key(patient_id: str) -> str:
    """Ids match whatever their letter case. Leading zeros count."""
    return patient_id.strip().upper()
