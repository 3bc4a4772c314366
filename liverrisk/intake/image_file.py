"""An ultrasound file, whichever format it came in."""

from dataclasses import dataclass
from datetime import date

from liverrisk.records.errors import RefusedError
from liverrisk.records.imaging import Pane
from liverrisk.records.views import Viewpoint
from liverrisk.settings import MAX_FRAME_PIXELS


class UnusedImageError(RefusedError):
    """A sound file of another kind, such as the reports and the index on a hospital CD."""


@dataclass(frozen=True)
class ImageHeader:
    fingerprint: str
    """The same for two files that hold the same image."""
    is_dicom: bool = False
    patient_id: str | None = None
    patient_name: str | None = None
    birth_date: date | None = None
    sex: str | None = None
    day: date | None = None
    scanner: str | None = None
    viewpoint: Viewpoint | None = None


@dataclass(frozen=True)
class ImageFile:
    header: ImageHeader
    panes: tuple[Pane, ...]


def check_frame_size(rows: int, columns: int) -> None:
    if rows * columns > MAX_FRAME_PIXELS:
        raise RefusedError(
            f"It is {columns:,} by {rows:,} pixels; the limit is {MAX_FRAME_PIXELS / 1e6:.0f} "
            "million."
        )
