"""A tumour board: its meetings, and what it confirms and decides about each case."""

import datetime
from dataclasses import dataclass, field
from enum import StrEnum

from pydantic import TypeAdapter


class LiverFunction(StrEnum):
    PRESERVED = "Preserved"
    DECOMPENSATED = "Decompensated, can be transplanted"
    END_STAGE = "End-stage, no transplant"


@dataclass(frozen=True)
class Staging:
    """What the board confirms. `None` is not known."""

    reading_id: int
    counted: tuple[int, ...]
    """The numbers of that reading's lesions that count as tumour."""
    function: LiverFunction | None = None
    performance_status: int | None = None
    """ECOG, from the tumour's symptoms alone."""
    vein_invaded: bool | None = None
    spread: bool | None = None
    transplant_candidate: bool | None = None
    portal_hypertension: bool | None = None
    """Or a raised bilirubin: either rules out resection."""
    diffuse: bool | None = None
    """Infiltrative, or extensive in both lobes."""


STAGING_QUESTIONS = {
    "vein_invaded": "Vein invasion",
    "spread": "Spread outside the liver",
    "transplant_candidate": "Transplant candidate",
    "portal_hypertension": "Raised portal pressure or bilirubin",
    "diffuse": "Diffuse, or extensive in both lobes",
}


@dataclass(frozen=True)
class Task:
    text: str
    owner: str
    due: datetime.date
    is_imaging: bool = False
    """A CT or MRI, which its result completes."""


@dataclass(frozen=True)
class KeyImage:
    caption: str
    sha256: str


@dataclass(frozen=True)
class Sheet:
    """One case as the board sees it, in words. No model's suggestion is in it."""

    patient_id: str
    name: str
    identity: str
    as_of: datetime.date
    history: list[str]
    function: list[str]
    afp: list[str]
    study: str
    lesions: list[dict[str, str]]
    images: list[KeyImage]
    stage: str
    first_option: str
    criteria: dict[str, str]
    lacks: list[str]
    findings: list[str]
    """The worklist's names for the results that this discussion answers."""
    basis: list[str]
    """What the board confirmed, which the stage rests on."""
    reading_id: int | None
    alive: bool


@dataclass(frozen=True)
class Decision:
    plan: str
    reasons: str
    tasks: tuple[Task, ...] = ()
    hcc_on: datetime.date | None = None
    """The date of the HCC outcome that signing records."""


SURVEILLANCE, SUPPORTIVE_CARE = NEEDS_NO_TASK = ("Return to surveillance", "Supportive care")


@dataclass(frozen=True)
class CaseNotes:
    question: str
    staging: Staging | None = None
    decision: Decision | None = None
    seen: Sheet | None = None
    """The sheet as it stood when the decision was recorded."""


CASE_JSON = TypeAdapter(CaseNotes)


@dataclass(frozen=True)
class Addendum:
    date: datetime.date
    author: str
    text: str


@dataclass(frozen=True)
class Case:
    fact_id: int
    meeting_id: int
    patient_id: str
    notes: CaseNotes
    addenda: list[Addendum] = field(default_factory=list)


@dataclass(frozen=True)
class Meeting:
    meeting_id: int
    date: datetime.date
    title: str
    attendees: str
    """One on each line."""
    signed_by: str | None = None
    signed_at: datetime.datetime | None = None
    """In UTC."""
    erased_cases: int = 0

    @property
    def signature(self) -> str:
        if not self.signed_by:
            return ""
        erased = f" Cases erased since: {self.erased_cases}." * bool(self.erased_cases)
        return f"Signed by {self.signed_by}, {self.signed_at:%Y-%m-%d %H:%M} UTC.{erased}"
