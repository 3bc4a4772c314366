"""What is measured on an ultrasound image."""

from dataclasses import dataclass

from liverrisk.records.arrays import Floats, Pixels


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
class Measurement:
    """Either `reason` says why the image was not assessed, or `steatosis` has a value."""

    reason: str | None = None
    steatosis: float | None = None
    confidences: tuple[float, ...] | None = None
    """That steatosis is at least mild, at least moderate, and severe."""
    fibrosis: float | None = None
    coarseness: float | None = None
    roughness: float | None = None
    embedding: Floats | None = None
    outline_px: list[list[int]] | None = None
    """The liver mask, as the corners of a polygon: [x, y] in the pane."""
    preview_jpeg: bytes | None = None


def steatosis_grade(score: float) -> int:
    """The score is the expected grade divided by three."""
    return int(3 * score + 0.5)
