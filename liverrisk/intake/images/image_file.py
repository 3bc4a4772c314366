"""An ultrasound file, whichever format it came in."""

from dataclasses import dataclass
from datetime import date

from liverrisk.intake.sources import UnusedFileError
from liverrisk.records.connections import PacsReference
from liverrisk.records.errors import RefusedError
from liverrisk.records.imports.identity import Claim, Identifier
from liverrisk.records.scans.arrays import Pixels
from liverrisk.records.scans.organs import Turn
from liverrisk.records.scans.ultrasound import Pane
from liverrisk.records.scans.views import Viewpoint
from liverrisk.settings import MAX_FRAME_PIXELS


class UnusedImageError(UnusedFileError):
    """The file is sound, but is no image of a kind that is used."""


@dataclass(frozen=True)
class ImageHeader:
    """What an image file says about its patient, date, scanner and view."""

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
    identifiers: tuple[Identifier, ...] = ()
    """`patient_id` with its issuer, and any others."""
    anonymised: bool = False
    """`patient_name` stands in for the real one."""
    comments: tuple[str, ...] = ()
    """The lines of text that are about this image alone, and may be its label."""
    turn: Turn | None = None
    reference: PacsReference | None = None
    """`None` unless the file has all three UIDs."""

    @property
    def claim(self) -> Claim:
        """What the file says about who its patient is, without an anonymiser's stand-in name."""
        name = None if self.anonymised else self.patient_name
        return Claim(self.identifiers, name, self.birth_date, self.sex)


@dataclass(frozen=True)
class ImageFile:
    """A decoded ultrasound file: its header, and each pane (separate picture) in its frames."""

    header: ImageHeader
    panes: tuple[Pane, ...]
    frame_count: int = 1
    frame_ms: float | None = None
    """The time from one frame of a clip to the next, if the file gives it."""
    screen_rgb: Pixels | None = None
    """The whole first frame, with any text that lies outside the panes."""


def check_frame_size(rows: int, columns: int) -> None:
    """Raise `RefusedError` if a frame has too many pixels to decode."""
    if rows * columns > MAX_FRAME_PIXELS:
        raise RefusedError(
            f"It is {columns:,} by {rows:,} pixels; the limit is {MAX_FRAME_PIXELS / 1e6:.0f} "
            "million."
        )
