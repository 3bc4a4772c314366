"""What is measured on an ultrasound image."""

from dataclasses import dataclass

from pydantic import TypeAdapter

from liverrisk.records.arrays import Floats, Pixels
from liverrisk.records.views import Viewpoint


@dataclass(frozen=True)
class Pane:
    """One picture of tissue: a still, half of a split screen, or frames sampled from a clip."""

    frames_rgb: tuple[Pixels, ...]
    mm_per_px: float | None = None
    corner_px: tuple[int, int] = (0, 0)
    """Row and column of its top left corner in the whole image."""
    image_shape: tuple[int, int] = (0, 0)
    """Rows and columns of the whole image."""
    unscorable: str | None = None
    """Why the file itself rules out scoring, if it does."""


@dataclass(frozen=True)
class Shape:
    """Lengths are in `unit`, positions in pixels, and angles in degrees anticlockwise."""

    unit: str
    area: float
    perimeter: float
    width: float
    height: float
    major: float
    minor: float
    angle: float
    circularity: float
    feret: float
    feret_x: float
    feret_y: float
    feret_angle: float
    min_feret: float
    aspect_ratio: float
    roundness: float
    solidity: float


@dataclass(frozen=True)
class Lesion:
    """A candidate for a reader to look at. It never sets a category."""

    centre_px: tuple[int, int]
    """x and y in the whole image."""
    diameter_px: float
    diameter_mm: float | None
    on_preview: list[list[int]]
    """Its outline, as x and y in the preview."""


SHAPE_JSON, LESIONS_JSON = TypeAdapter(Shape), TypeAdapter(tuple[Lesion, ...])


@dataclass(frozen=True)
class Measurement:
    """Either `reason` says why the image was not assessed, or `steatosis` has a value."""

    reason: str | None = None
    steatosis: float | None = None
    confidences: tuple[float, ...] | None = None
    """That steatosis is at least mild, at least moderate, and severe."""
    fibrosis: float | None = None
    coarseness: float | None = None
    roughness: float | None = None
    rough: bool | None = None
    """`None` where too little of the capsule was seen."""
    edge_angle_deg: float | None = None
    shape: Shape | None = None
    lesions: tuple[Lesion, ...] = ()
    embedding: Floats | None = None
    """Of the parenchyma, without lesions or callipers."""
    surface_profile: Floats | None = None
    view_features: Floats | None = None
    suggested_viewpoint: Viewpoint | None = None
    outline_px: list[list[int]] | None = None
    """The liver mask, as the corners of a polygon: [x, y] in the pane."""
    preview_jpeg: bytes | None = None


def steatosis_grade(score: float) -> int:
    """The score is the expected grade divided by three."""
    return int(3 * score + 0.5)
