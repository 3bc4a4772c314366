"""What readers and pathologists report, and how follow-up ends."""

from dataclasses import dataclass
from datetime import date
from enum import StrEnum

from pydantic import TypeAdapter

from liverrisk.records.patient import Severity
from liverrisk.records.tumour import Lirads, Reading


class Modality(StrEnum):
    ULTRASOUND = "ultrasound"
    CT = "CT"
    MRI = "MRI"
    CT_OR_MRI = "CT or MRI"
    CEUS = "contrast ultrasound"


class UsCategory(StrEnum):
    """LI-RADS ultrasound surveillance, least suspicious first."""

    US_1 = "US-1"
    US_2 = "US-2"
    US_3 = "US-3"


class Visualisation(StrEnum):
    A = "A"
    B = "B"
    C = "C"


class PortalFlow(StrEnum):
    TOWARDS = "towards the liver"
    AWAY = "away from the liver"
    ABSENT = "absent"


@dataclass(frozen=True)
class Observation:
    size_mm: float
    segment: str | None = None
    definitely_benign: bool = False


@dataclass(frozen=True)
class Findings:
    """The detail of an ultrasound reading. `None` is "not assessed"."""

    observations: tuple[Observation, ...] = ()
    new_thrombus: bool | None = None
    nodular_surface: bool | None = None
    coarse_texture: bool | None = None
    collaterals: bool | None = None
    portal_vein_mm: float | None = None
    portal_flow: PortalFlow | None = None
    spleen_cm: float | None = None
    ascites: Severity | None = None

    @property
    def phrases(self) -> list[str]:
        phrases = [
            f"{each.size_mm:g} mm"
            + (f" in segment {each.segment}" if each.segment else "")
            + " (benign)" * each.definitely_benign
            for each in self.observations
        ]
        for name, wording in SIGNS.items():
            if (present := getattr(self, name)) is not None:
                phrases.append(wording if present else f"no {wording}")
        measured = {
            "portal vein {:g} mm": self.portal_vein_mm,
            "portal flow {}": self.portal_flow,
            "spleen {:g} cm": self.spleen_cm,
            "ascites {}": self.ascites,
        }
        return phrases + [form.format(value) for form, value in measured.items() if value]


SIGNS = {
    "new_thrombus": "new vein thrombus",
    "nodular_surface": "nodular surface",
    "coarse_texture": "coarse texture",
    "collaterals": "collaterals",
}
FINDINGS_JSON = TypeAdapter(Findings)


@dataclass(frozen=True, slots=True)
class Report:
    """A scan that was done. With no category, only its date is known."""

    fact_id: int
    date: date
    modality: Modality
    category: UsCategory | Lirads | None = None
    visualisation: Visualisation | None = None
    largest_mm: float | None = None
    findings: Findings | None = None
    reading: Reading | None = None
    """The detail of a CT or MRI, as `findings` is of an ultrasound."""

    @property
    def text(self) -> str:
        view = f", visualisation {self.visualisation}" if self.visualisation else ""
        size = f", largest {self.largest_mm:g} mm" if self.largest_mm else ""
        return f"{self.modality}, {self.category or 'no result recorded'}{size}{view}"


@dataclass(frozen=True, slots=True)
class Biopsy:
    fact_id: int
    date: date
    fibrosis_stage: int | None
    fat_percent: float | None

    @property
    def text(self) -> str:
        stage = "" if self.fibrosis_stage is None else f", F{self.fibrosis_stage}"
        fat = "" if self.fat_percent is None else f", fat {self.fat_percent:g}%"
        return f"biopsy{stage}{fat}"


class Event(StrEnum):
    HCC = "HCC"
    TRANSPLANT = "transplant"
    DEATH = "death"
    MOVED = "moved"
    STOPPED = "stopped"
    LAST_SEEN = "last seen"


ENDS_RISK = (Event.HCC, Event.TRANSPLANT, Event.DEATH)
"""After any of these, a first HCC in the patient's own liver can no longer lie ahead."""


@dataclass(frozen=True, slots=True)
class Outcome:
    fact_id: int
    date: date
    event: Event
