"""What is worked out from a CT study, or from an MRI, which is only sorted into series."""

from dataclasses import dataclass, field
from datetime import date
from enum import IntEnum, StrEnum

from pydantic import TypeAdapter

from liverrisk.records.facts.findings import Modality


class Phase(StrEnum):
    """When a CT series was taken, relative to the injection of contrast."""

    UNENHANCED = "unenhanced"
    ARTERIAL = "arterial"
    PORTAL = "portal"
    DELAYED = "delayed"


VENOUS = (Phase.PORTAL, Phase.DELAYED)
OUTLINED_ON = (*VENOUS, Phase.ARTERIAL, Phase.UNENHANCED)
"""The phases on which to outline, best first. The first that a study has is its reference."""
NO_DATA_HU = -1100
"""The value of voxels that a phase did not cover. It is below air, so is never measured."""
SEGMENTS = range(1, 9)
"""The numbers of the liver's Couinaud segments."""
LARGE_VESSEL_MM = 5
"""The width from which a vessel inside the liver counts as large."""
MRI_BRIGHTEST = 4000
"""The value to which each MRI series' brightest voxel is scaled."""
MASKS_SHOWN = ("labels", "outlines", "territories", "uncertainty", "paint")
"""Those of an analysis's arrays that the viewer lays over a phase."""


class Label(IntEnum):
    """The value of each tissue in a segmentation mask."""

    LIVER = 1
    TUMOUR = 2
    VESSEL = 3


@dataclass(frozen=True)
class Series:
    """One pass of the scanner."""

    key: str
    description: str
    slices: int
    notes: list[str]
    slice_mm: float | None = None
    aorta_hu: float | None = None
    liver_hu: float | None = None
    """`None` if no liver was recognised in it."""


@dataclass(frozen=True)
class MriSeries:
    """A stack of an MRI's slices, as the scanner made them, in any plane."""

    title: str
    shape: tuple[int, int]
    """Rows, then columns."""
    pixel_mm: tuple[float, float]
    """Across, then down."""
    sides: tuple[str, str]
    """The letters for the patient's sides at the left edge and the top edge."""
    plane: str
    """The same for series whose levels can be compared."""
    levels_mm: list[float]
    """Each slice's position through the plane, rising."""
    window: tuple[float, float]
    """The values to show as black and white at first."""


@dataclass(frozen=True)
class Outline:
    """A lesion candidate, or a lesion that a reader outlined."""

    number: int
    diameter_mm: float
    """The longest, on any axial slice."""
    volume_ml: float
    centre_mm: tuple[float, float, float]
    widest_slice: int
    signs: dict[str, float] = field(default_factory=dict)
    segments: list[int] = field(default_factory=list)
    """Those that it lies in, with the most of it first. Empty if the liver was not divided."""
    main_segment: str | None = None
    """The first of them as a reading names it, so "4a" or "4b" for segment 4."""
    vessel_distance_mm: float | None = None
    """The gap to the nearest large vessel outlined inside the liver; `None` if that is unknown."""


@dataclass(frozen=True)
class SegmentVolume:
    """The volume of one Couinaud segment, and how much of that is tumour."""

    whole_ml: float
    tumour_ml: float


@dataclass(frozen=True)
class Grid:
    """The position, spacing and size of an upright grid of voxels, in the patient's x, y and z."""

    origin_mm: tuple[float, float, float]
    spacing_mm: tuple[float, float, float]
    size: tuple[int, int, int]


@dataclass(frozen=True)
class Analysis:
    """The result of analysing a CT study: its phases, its liver and its lesions.

    Arrays are on `grid`, and named here by the SHA-256 under which they are stored.
    """

    slices_state: str
    series: list[Series] = field(default_factory=list)
    reason: str | None = None
    """Why the analysis could go no further, if it could not."""
    phases: dict[Phase, str] = field(default_factory=dict)
    """The key of the series that shows each phase."""
    grid: Grid | None = None
    arrays: dict[str, str] = field(default_factory=dict)
    """Each phase in HU; `model` and `labels`, before and after a reader's changes; `uncertainty`;
    `outlines`, by their numbers; `paint`; and, if the liver was divided, `territories`, the segment
    of every voxel whether or not it is in the liver."""
    liver_ml: float | None = None
    """The liver's volume, including its tumours. `None` if the scan cuts the liver off."""
    liver_centre_mm: float = 0
    """The position of the liver's centre along the length of the body."""
    outlines: list[Outline] = field(default_factory=list)
    shows_liver: bool | None = None
    """Whether a liver was recognised, whole or in part. `None` if that could not be told."""
    failed: bool = False
    """The analysis crashed, hung or met an unexpected error."""
    segment_volumes: dict[int, SegmentVolume] = field(default_factory=dict)
    """By segment. Empty if the scan cuts the liver off, or the liver was not divided."""
    mri_series: dict[str, MriSeries] = field(default_factory=dict)
    """An MRI's series, by their names in `arrays`. It has no grid, phases or outlines."""

    @property
    def liver_cut_off(self) -> bool:
        """Whether the study was analysed, but does not cover the whole liver."""
        return self.grid is not None and self.liver_ml is None

    @property
    def reference(self) -> Phase:
        """The phase on which the liver and its lesions are outlined."""
        return next(phase for phase in OUTLINED_ON if phase in self.phases)


ANALYSIS_JSON, PHASES_JSON = TypeAdapter(Analysis), TypeAdapter(dict[Phase, str])


@dataclass(frozen=True)
class Study:
    """A stored CT or MRI study, with a reader's choices about it and its analysis."""

    patient_key: int
    patient_id: str
    study_uid: str
    modality: Modality
    date: date
    slices_state: str
    confirmed_phases: dict[Phase, str] | None
    mask: str | None
    """The SHA-256 of a reader's own mask, if there is one."""
    state: str
    """A fingerprint that changes with anything that the analysis depends on."""
    analysis: Analysis | None
    """`None` until it has caught up with `state`."""
