"""What a radiologist reads on a CT or MRI, observation by observation; and treatments."""

import datetime
from dataclasses import dataclass
from enum import StrEnum

from pydantic import TypeAdapter


class Lirads(StrEnum):
    """The result of a diagnostic study, in the order in which they call for action."""

    NEGATIVE = "negative"
    LR_1 = "LR-1"
    LR_2 = "LR-2"
    LR_3 = "LR-3"
    LR_NC = "LR-NC"
    TREATED = "treated lesion"
    UNCATEGORISED = "lesion outside LI-RADS"
    LR_4 = "LR-4"
    LR_M = "LR-M"
    LR_5 = "LR-5"
    LR_TIV = "LR-TIV"


class Appearance(StrEnum):
    MAJOR_FEATURES = "By its major features"
    TARGETOID = "Targetoid"
    OTHER_MALIGNANT = "Infiltrative, necrotic or markedly restricted"
    TUMOUR_IN_VEIN = "Definite tumour in vein"
    PROBABLY_BENIGN = "Probably benign"
    DEFINITELY_BENIGN = "Definitely benign"
    DEGRADED = "Images missing or degraded"
    PROVEN_HCC = "HCC on pathology"
    TREATED = "Treated"
    GONE = "No longer seen"


class Answer(StrEnum):
    PRESENT = "present"
    ABSENT = "absent"
    UNCERTAIN = "uncertain"
    NOT_ASSESSABLE = "not assessable"


class Feature(StrEnum):
    APHE = "aphe"
    WASHOUT = "washout"
    CAPSULE = "capsule"

    @property
    def label(self) -> str:
        return {
            Feature.APHE: "Non-rim arterial hyperenhancement",
            Feature.WASHOUT: "Non-peripheral washout",
            Feature.CAPSULE: "Enhancing capsule",
        }[self]


Answers = dict[Feature, Answer]
FAVOUR_MALIGNANCY = (
    "discrete nodule on ultrasound", "subthreshold growth", "restricted diffusion",
    "mild to moderate T2 brightness", "corona enhancement", "fat sparing in a solid mass",
    "iron sparing in a solid mass", "low signal in the transitional phase",
    "low signal in the hepatobiliary phase", "non-enhancing capsule", "nodule-in-nodule",
    "mosaic pattern", "blood products", "more fat than nearby liver",
)  # fmt: skip
FAVOUR_BENIGNITY = (
    "size stable for 2 years", "shrinkage", "enhancement follows the blood pool",
    "undistorted vessels", "more iron than liver", "marked T2 brightness",
    "hepatobiliary isointensity",
)  # fmt: skip


@dataclass(frozen=True)
class Imaged:
    """An observation's link to an outline on a stored CT."""

    centre_mm: tuple[float, float, float]
    key_images: dict[str, str]
    """By phase, the SHA-256 of a JPEG."""
    signs: dict[str, float]
    """What was measured on it, for the LI-RADS assistant to learn from."""
    unaided: Answers | None
    """The reader's answers from before they could see any suggestion."""


@dataclass(frozen=True)
class LesionReading:
    number: int
    """The same in every study of this patient."""
    appearance: Appearance
    size_mm: float | None
    features: Answers
    segment: str | None = None
    ancillary: tuple[str, ...] = ()
    viable_mm: float | None = None
    """The longest diameter that enhances in the arterial phase, if not the whole."""
    imaged: Imaged | None = None
    category: Lirads | None = None
    path: tuple[str, ...] = ()
    """How the rules reached `category`, when the reader confirmed it."""

    @property
    def enhancing_mm(self) -> float | None:
        if self.appearance is Appearance.GONE:
            return 0
        if self.viable_mm is not None:
            return self.viable_mm
        whole = {Answer.PRESENT: self.size_mm, Answer.ABSENT: 0}
        return whole.get(self.features.get(Feature.APHE, Answer.UNCERTAIN))

    @property
    def staged_mm(self) -> float:
        """A treated lesion counts for its viable part alone."""
        return (self.viable_mm if self.appearance is Appearance.TREATED else self.size_mm) or 0


@dataclass(frozen=True)
class Reading:
    lesions: tuple[LesionReading, ...] = ()
    spread: bool | None = None
    """Outside the liver."""
    non_target_progression: bool = False
    vascular_cirrhosis: bool = False
    """Or congenital hepatic fibrosis: in both, benign nodules mimic HCC."""

    @property
    def vein_invaded(self) -> bool:
        return any(each.appearance is Appearance.TUMOUR_IN_VEIN for each in self.lesions)


READING_JSON = TypeAdapter(Reading)


class Therapy(StrEnum):
    ABLATION = "Ablation"
    RESECTION = "Resection"
    TACE = "TACE"
    RADIOEMBOLISATION = "Radioembolisation"
    RADIOTHERAPY = "Radiotherapy"
    SYSTEMIC = "Systemic therapy"

    @property
    def weeks_to_imaging(self) -> int:
        """What the form offers. Radiation takes longer to show its effect."""
        return {Therapy.ABLATION: 6, Therapy.TACE: 6, Therapy.SYSTEMIC: 8}.get(self, 12)


@dataclass(frozen=True, slots=True)
class Treatment:
    fact_id: int
    date: datetime.date
    therapy: Therapy
    note: str | None
    imaging_due: datetime.date
    owner: str

    @property
    def text(self) -> str:
        return f"{self.therapy} ({self.note})" if self.note else str(self.therapy)
