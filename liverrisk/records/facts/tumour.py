"""What a radiologist reads on a CT or MRI, observation by observation; and treatments."""

import datetime
from dataclasses import dataclass
from enum import StrEnum

from pydantic import TypeAdapter


class Lirads(StrEnum):
    """The category of a lesion or a diagnostic study, in rising order of the call for action.

    In LI-RADS, LR-1 is definitely benign and LR-5 definitely HCC. LR-NC is not categorisable, LR-M
    is malignant but not specific to HCC, and LR-TIV is tumour in a vein.
    """

    NEGATIVE = "negative"
    LR_1 = "LR-1"
    LR_2 = "LR-2"
    LR_3 = "LR-3"
    LR_NC = "LR-NC"
    SPREAD = "spread outside the liver"
    """When nothing in the liver would itself call for the board."""
    TREATED = "treated lesion"
    UNCATEGORISED = "lesion outside LI-RADS"
    LR_4 = "LR-4"
    LR_M = "LR-M"
    LR_5 = "LR-5"
    PROVEN_HCC = "HCC on pathology"
    LR_TIV = "LR-TIV"


class Appearance(StrEnum):
    """A reader's overall description of a lesion, which decides how it is categorised."""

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
    """A reader's answer on whether a lesion shows a feature."""

    PRESENT = "present"
    ABSENT = "absent"
    UNCERTAIN = "uncertain"
    NOT_ASSESSABLE = "not assessable"


class Feature(StrEnum):
    """A major feature of HCC in LI-RADS. APHE is arterial phase hyperenhancement."""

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


class TreatedDoubt(StrEnum):
    """Why a reader cannot say outright whether a treated lesion has masslike enhancement."""

    UNCERTAIN = "It is uncertain"
    NOT_EVALUABLE = "The images cannot show it"


@dataclass(frozen=True)
class Imaged:
    """An observation's link to an outline on a stored CT, or its key images from a stored MRI."""

    centre_mm: tuple[float, float, float] | None
    """The middle of its outline. An MRI has none."""
    key_images: dict[str, str]
    """By phase, or an MRI's series and slice, the SHA-256 of a JPEG."""
    signs: dict[str, float]
    """What was measured on it, for the LI-RADS assistant to learn from."""
    unaided: Answers | None
    """The reader's answers from before they could see any suggestion."""


@dataclass(frozen=True)
class LesionReading:
    """What a reader recorded about one lesion on one CT or MRI, and its category."""

    number: int
    """The lesion's number, which is the same in every study of this patient."""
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
    """How the rules reach `category`. A `History` has both as they follow from today's facts."""
    other_segments: tuple[str, ...] = ()
    """Those that it reaches into, besides `segment`."""
    doubt: TreatedDoubt | None = None

    @property
    def place(self) -> str:
        """Such as "segment 7" or "segments 7, 8 and 5". Empty if none is given."""
        *others, last = dict.fromkeys(filter(None, (self.segment, *self.other_segments))) or [""]
        return f"segments {', '.join(others)} and {last}" if others else last and f"segment {last}"

    @property
    def enhancing_mm(self) -> float | None:
        """The diameter that enhances in the arterial phase: 0 if none does, `None` if unknown."""
        if self.appearance is Appearance.GONE:
            return 0
        if self.viable_mm is not None:
            return self.viable_mm
        whole = {Answer.PRESENT: self.size_mm, Answer.ABSENT: 0}
        return whole.get(self.features.get(Feature.APHE, Answer.UNCERTAIN))

    @property
    def is_nonevaluable(self) -> bool:
        """Whether it has been treated, and the study does not show how much of it is viable."""
        return self.category is Lirads.TREATED and self.enhancing_mm is None

    @property
    def staged_mm(self) -> float:
        """The diameter that staging uses, or 0. A treated lesion counts for its viable part."""
        if self.category is Lirads.TREATED and self.enhancing_mm is not None:
            return self.enhancing_mm
        return self.size_mm or 0


@dataclass(frozen=True)
class Reading:
    """A radiologist's lesion-by-lesion reading of one CT or MRI."""

    lesions: tuple[LesionReading, ...] = ()
    spread: bool | None = None
    """Whether there is tumour outside the liver. `None` if the reading does not say."""
    non_target_progression: bool = False
    vascular_cirrhosis: bool = False
    """Cirrhosis of vascular cause, or congenital hepatic fibrosis: benign nodules mimic HCC."""

    @property
    def categories(self) -> dict[int, Lirads]:
        """The category of each lesion that has one, by the lesion's number."""
        return {each.number: each.category for each in self.lesions if each.category}

    @property
    def vein_invaded(self) -> bool:
        return any(each.appearance is Appearance.TUMOUR_IN_VEIN for each in self.lesions)


READING_JSON = TypeAdapter(Reading)


class Response(StrEnum):
    """A tumour's response to treatment by mRECIST, which measures only its viable part."""

    CR = "Complete response"
    PR = "Partial response"
    SD = "Stable disease"
    PD = "Progressive disease"


class Therapy(StrEnum):
    """A kind of treatment for HCC. TACE is transarterial chemoembolisation."""

    ABLATION = "Ablation"
    RESECTION = "Resection"
    TACE = "TACE"
    RADIOEMBOLISATION = "Radioembolisation"
    RADIOTHERAPY = "Radiotherapy"
    SYSTEMIC = "Systemic therapy"

    @property
    def is_radiation(self) -> bool:
        return self in (Therapy.RADIOEMBOLISATION, Therapy.RADIOTHERAPY)

    @property
    def weeks_to_imaging(self) -> int:
        """The weeks from this treatment to its follow-up imaging, as the form first offers.

        Radiation takes longer to show its effect.
        """
        return {Therapy.ABLATION: 6, Therapy.TACE: 6, Therapy.SYSTEMIC: 8}.get(self, 12)


@dataclass(frozen=True, slots=True)
class Treatment:
    """A treatment that was given, with when its follow-up imaging is due and who owns that."""

    fact_id: int
    date: datetime.date
    therapy: Therapy
    note: str | None
    imaging_due: datetime.date
    owner: str

    @property
    def text(self) -> str:
        return f"{self.therapy} ({self.note})" if self.note else str(self.therapy)
