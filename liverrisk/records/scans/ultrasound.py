"""What is measured on an ultrasound image."""

from dataclasses import dataclass
from typing import NamedTuple

from pydantic import TypeAdapter

from liverrisk.records.scans.arrays import Floats, Pixels
from liverrisk.records.scans.organs import Organ, Sighting, Turn
from liverrisk.records.scans.views import Viewpoint


class ImageId(NamedTuple):
    """Names a stored image. Unlike its fact's id, this outlasts corrections."""

    sha256: str
    pane: int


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
    frame_numbers: tuple[int, ...] = ()
    """Where each of `frames_rgb` comes in a DICOM file, from 0."""


@dataclass(frozen=True)
class Label:
    """What the sonographer wrote on an image, of which only the anatomical words are kept."""

    text: str
    viewpoint: Viewpoint | None = None
    is_plane_guessed: bool = False
    """It names the left lobe, but not whether the section is long or transverse."""
    other_organ: str | None = None
    """The organ that it names in place of the liver."""


def other_organ_reason(other_organ: str) -> str:
    """Why an image that is labelled as this organ gets no score."""
    return f"It is labelled as the {other_organ}."


@dataclass(frozen=True)
class Shape:
    """The size and shape of an outline. A Feret diameter is a width between parallel tangents.

    Lengths are in `unit`, positions in pixels, and angles in degrees anticlockwise.
    """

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
    """A possible lesion on an ultrasound, for a reader to look at. It never sets a category."""

    centre_px: tuple[int, int]
    """x and y in the whole image."""
    diameter_px: float
    diameter_mm: float | None
    on_preview: list[list[int]]
    """Its outline, as x and y in the preview."""
    frame: int | None = None
    """The frame of a DICOM file in which it was marked, from 0."""


SHAPE_JSON, LESIONS_JSON = TypeAdapter(Shape), TypeAdapter(tuple[Lesion, ...])


@dataclass(frozen=True)
class Measurement:
    """All that was measured on one ultrasound picture.

    Either `reason` says why the image was not assessed, or `steatosis` has a value.
    """

    reason: str | None = None
    steatosis: float | None = None
    confidences: tuple[float, ...] | None = None
    """The confidences that steatosis is at least mild, at least moderate, and severe."""
    fibrosis: float | None = None
    coarseness: float | None = None
    roughness: float | None = None
    rough: bool | None = None
    """Whether the liver's surface is rough. `None` where too little of the capsule was seen."""
    edge_angle_deg: float | None = None
    shape: Shape | None = None
    lesions: tuple[Lesion, ...] = ()
    embedding: Floats | None = None
    """The network's features of the liver tissue, without lesions or callipers."""
    surface_profile: Floats | None = None
    shape_features: Floats | None = None
    """The liver's shape, edge and surface, as inputs of a clinic's own fibrosis head."""
    view_features: Floats | None = None
    texture: Floats | None = None
    """Classical texture features, which are measured only if the file itself will not be kept."""
    suggested_viewpoint: Viewpoint | None = None
    outline_px: list[list[int]] | None = None
    """The liver mask, as the corners of a polygon: [x, y] in the pane."""
    preview_jpeg: bytes | None = None
    shows_liver: bool | None = None
    """Whether a liver was recognised, with or without a score. `None` if that could not be told."""
    label: Label | None = None
    """If it names another organ, the scores are kept, but count only once a person says so."""
    liver_confidence: float = 0
    """From 0 to 1, by its picture and label."""
    turn: Turn | None = None
    doubt: str | None = None
    """Why it may not be of the liver. Its scores then count only once a person says that it is."""
    neighbours_viewpoint: Viewpoint | None = None
    """The viewpoint of the images before and after it, if they agree."""
    failed: bool = False
    """Scoring crashed, hung or met an unexpected error."""

    @property
    def likeliest_viewpoint(self) -> Viewpoint | None:
        """The viewpoint that the label names, or else the picture's, or else its neighbours'."""
        return self.sighting.viewpoint or self.neighbours_viewpoint

    @property
    def sighting(self) -> Sighting:
        labelled = self.label.viewpoint if self.label else None
        return Sighting(self.turn, self.liver_confidence, labelled or self.suggested_viewpoint)

    @property
    def organ(self) -> Organ:
        if self.shows_liver is False or (self.label and self.label.other_organ):
            return Organ.NOT_LIVER
        return Organ.LIVER if self.shows_liver and not self.doubt else Organ.UNSURE

    @property
    def set_aside_because(self) -> str | None:
        """Why its scores, if it has any, do not count unless a person says that it is the liver."""
        other_organ = self.label and self.label.other_organ
        return other_organ_reason(other_organ) if other_organ else self.doubt


def steatosis_grade(score: float) -> int:
    """The nearest steatosis grade, 0 to 3, to a score, which is the expected grade over three."""
    return int(3 * score + 0.5)
