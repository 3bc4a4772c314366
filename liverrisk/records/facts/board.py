"""A tumour board: its meetings, and what it confirms and decides about each case."""

import datetime
from dataclasses import dataclass, field
from enum import StrEnum

from pydantic import TypeAdapter

from liverrisk.records.facts.tumour import Lirads


class LiverFunction(StrEnum):
    """The board's judgement of liver function, as BCLC staging needs it."""

    PRESERVED = "Preserved"
    DECOMPENSATED = "Decompensated, can be transplanted"
    END_STAGE = "End-stage, no transplant"


class Bclc(StrEnum):
    """A stage of HCC in the Barcelona Clinic Liver Cancer (BCLC) system."""

    VERY_EARLY = "0"
    EARLY = "A"
    INTERMEDIATE = "B"
    ADVANCED = "C"
    TERMINAL = "D"


@dataclass(frozen=True)
class Staging:
    """The board's answers on which a case is staged. `None` means not known."""

    reading_id: int
    """The id of the CT or MRI reading that is staged."""
    counted: tuple[int, ...]
    """The numbers of that reading's lesions that count as tumour."""
    function: LiverFunction | None = None
    performance_status: int | None = None
    """ECOG, from the tumour's symptoms alone."""
    vein_invaded: bool | None = None
    spread: bool | None = None
    transplant_candidate: bool | None = None
    portal_hypertension: bool | None = None
    """Whether portal pressure or bilirubin is raised: either rules out resection."""
    diffuse: bool | None = None
    """Infiltrative, or extensive in both lobes."""
    study_date: datetime.date | None = None
    """The reading's date. What the board counted outlasts a correction, which has another id."""
    categories: dict[int, Lirads] = field(default_factory=dict)
    """Each lesion's category by number, as the board saw it. Other records can change it later."""


STAGING_QUESTIONS = {
    "vein_invaded": "Vein invasion",
    "spread": "Spread outside the liver",
    "transplant_candidate": "Transplant candidate",
    "portal_hypertension": "Raised portal pressure or bilirubin",
    "diffuse": "Diffuse, or extensive in both lobes",
}


@dataclass(frozen=True)
class Task:
    """Something that a tumour board asks a named person to do by a date."""

    text: str
    owner: str
    due: datetime.date
    is_imaging: bool = False
    """Whether the task is a CT or MRI, which its result completes."""


@dataclass(frozen=True)
class KeyImage:
    """A picture on a case's sheet, named by the SHA-256 of its stored file."""

    caption: str
    sha256: str


@dataclass(frozen=True)
class LesionLine:
    """One observation of a reading, in words."""

    lesion: str
    size: str
    category: str
    why: str
    counted: bool | None = None
    """Whether the board counts it as tumour. `None` until the case is staged."""

    @property
    def cells(self) -> dict[str, str]:
        """The line as a row of a table, keyed by column heading."""
        row = {"Lesion": self.lesion, "Size": self.size, "Category": self.category, "Why": self.why}
        if self.counted is not None:
            row["Counts"] = "yes" if self.counted else "no"
        return row


@dataclass(frozen=True)
class Presentation:
    """What the presenter has written about a case."""

    history: str = ""
    comorbidities: str = ""
    wishes: str = ""


@dataclass(frozen=True)
class CaseSheet:
    """One case as the board sees it, in words.

    No model's suggestion of a feature is in it. What is measured on outlines carries its standing.
    """

    patient_id: str
    name: str
    identity: str
    as_of: datetime.date
    history: list[str]
    function: list[str]
    afp: list[str]
    study: str
    lesions: list[LesionLine]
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
    response: str = ""
    """The response to the last treatment, by mRECIST."""
    bclc: Bclc | None = None
    """The stage of the tumour that is viable now, which after treatment is not the one shown."""
    presentation: Presentation = field(default_factory=Presentation)
    """With words from the record wherever the presenter has written none."""
    score_inputs: dict[str, str] = field(default_factory=dict)
    """What each of the lines in `function` that is a score was worked out from."""
    portal_evidence: list[str] = field(default_factory=list)
    lesion_responses: list[str] = field(default_factory=list)
    """The LI-RADS treatment response of each treated lesion."""
    remnant: str = ""
    """The liver that the resection which the board has picked would leave."""


@dataclass(frozen=True)
class Decision:
    """What a tumour board decided for one case: the plan, its reasons and any tasks."""

    plan: str
    reasons: str
    tasks: tuple[Task, ...] = ()
    hcc_on: datetime.date | None = None
    """The date of the HCC outcome that signing records."""

    @property
    def supportive_care(self) -> bool:
        """Whether the plan is supportive care."""
        return self.plan == SUPPORTIVE_CARE


SURVEILLANCE, SUPPORTIVE_CARE = NEEDS_NO_TASK = ("Return to surveillance", "Supportive care")


@dataclass(frozen=True)
class CaseNotes:
    """What is recorded on a case: the question put to the board, its staging and its decision."""

    question: str
    staging: Staging | None = None
    decision: Decision | None = None
    seen: CaseSheet | None = None
    """The sheet as it stood when the decision was recorded."""
    presentation: Presentation = field(default_factory=Presentation)
    resected_segments: tuple[int, ...] = ()
    """Those of a resection that the board is weighing."""


CASE_JSON = TypeAdapter(CaseNotes)


@dataclass(frozen=True, slots=True)
class Discussion:
    """A patient's case at one meeting, as their `History` holds it."""

    fact_id: int
    date: datetime.date
    """When it was put on the agenda, or the day of the meeting if that is earlier."""
    meeting_date: datetime.date
    signed: bool
    notes: CaseNotes


@dataclass(frozen=True)
class Addendum:
    """A note that was added to a case after the minutes were signed."""

    date: datetime.date
    author: str
    text: str


@dataclass(frozen=True)
class Case:
    """One patient's entry on the agenda of a tumour board meeting."""

    fact_id: int
    meeting_id: int
    patient_id: str
    notes: CaseNotes
    addenda: list[Addendum] = field(default_factory=list)


@dataclass(frozen=True)
class Meeting:
    """One meeting of the tumour board, and who signed its minutes, if anyone has."""

    meeting_id: int
    date: datetime.date
    title: str
    attendees: str
    """The names of those present, one on each line."""
    signed_by: str | None = None
    signed_at: datetime.datetime | None = None
    """In UTC."""
    erased_cases: int = 0

    @property
    def signature(self) -> str:
        """A line saying who signed the minutes and when. Empty until they are signed."""
        if not self.signed_by:
            return ""
        erased = f" Cases erased since: {self.erased_cases}." if self.erased_cases else ""
        return f"Signed by {self.signed_by}, {self.signed_at:%Y-%m-%d %H:%M} UTC.{erased}"
