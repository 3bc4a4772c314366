"""Decide whose an ultrasound image is, and whether it is stored already."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import date

from liverrisk.intake.cells.text import quoted
from liverrisk.intake.identity.directory import Directory, ErasedError, Identity
from liverrisk.intake.identity.identifiers import id_cell
from liverrisk.intake.images.image_file import ImageFile, ImageHeader
from liverrisk.intake.questions import CellError
from liverrisk.intake.sources import Source
from liverrisk.phantom.dicom import MANUFACTURER
from liverrisk.records.errors import RefusedError
from liverrisk.records.facts.patient import id_key
from liverrisk.records.imports.identity import Identifier
from liverrisk.records.scans.ultrasound import Measurement
from liverrisk.records.scans.views import Viewpoint, ViewSource


@dataclass
class PaneDraft:
    """The scale and viewpoint to be stored for one pane: an image, or part of a split screen."""

    mm_per_px: float | None
    viewpoint: Viewpoint | None
    view_source: ViewSource | None
    """With none, the viewpoint is left to be suggested."""
    excluded: bool = False


@dataclass
class ImageDraft:
    """An ultrasound file in an import, not yet stored.

    It has either a `patient_id`, or a reason in `waiting_because` for a person to match it.
    """

    source: Source
    header: ImageHeader
    day: date
    panes: list[PaneDraft]
    patient_id: str | None = None
    waiting_because: str | None = None
    measurements: list[Measurement] | None = None
    left_in_pacs_as: str | None = None
    """Its SHA-256, if its bytes are not to be kept, and its measurements are stored already."""


def image_draft(
    source: Source,
    image: ImageFile,
    given_day: date | None,
    given_viewpoint: Viewpoint | None,
    today: date,
    *,
    simulated: bool,
) -> ImageDraft:
    """Date a decoded image and name its views. It does not have a patient yet."""
    if (image.header.scanner or "").startswith(MANUFACTURER) and not simulated:
        raise RefusedError("It is a simulated image from the demo, and this is a real registry.")
    day = image.header.day or given_day
    if day is None:
        raise RefusedError("The image has no date of its own. Give the date of the scan (--date).")
    if day > today:
        raise RefusedError(f"It is dated {day}, which is in the future. Check the scanner's clock.")
    written = image.header.viewpoint
    view_source = ViewSource.GIVEN if given_viewpoint else ViewSource.FILE if written else None
    panes = [
        PaneDraft(pane.mm_per_px, given_viewpoint or written, view_source) for pane in image.panes
    ]
    return ImageDraft(source, image.header, day, panes)


class UnmatchedError(RefusedError):
    """A scan is not filed, for a reason that has to do with whose it is."""

    def __init__(self, cause: CellError, header: ImageHeader) -> None:
        super().__init__(str(cause))
        self.question = cause.question
        self.erased = isinstance(cause, ErasedError)
        self.patient_id = "" if self.erased else id_cell(header.identifiers)
        """As in a `patient_id` cell."""


def scan_patient(
    header: ImageHeader, day: date, directory: Directory, fingerprints: Iterable[str]
) -> Identity:
    """The patient whom a scan names or, if it has no id, the chosen one. Raises `CellError`."""
    claim = header.claim
    if not header.patient_id and directory.chosen:
        claim = replace(claim, identifiers=(Identifier(directory.chosen),))
    if not claim.identifiers:
        raise CellError("The file has no patient id.")
    person = directory.match_file(claim, fingerprints)
    if person.birth_date and day < person.birth_date:
        raise CellError(f"It is dated {day}, before the patient was born.")
    return person


def find_patient(draft: ImageDraft, directory: Directory) -> str | None:
    """Give the draft its patient, or the reason that it must wait for a person to match it.

    Returns what to tell a user who chose one patient and brought another's image.
    """
    header, chosen = draft.header, directory.chosen
    if not (header.patient_id or chosen or header.is_dicom):
        raise RefusedError("A picture does not say whose it is. Choose the patient (--patient).")
    try:
        person = scan_patient(header, draft.day, directory, [header.fingerprint])
        draft.patient_id = person.patient_id
    except CellError as error:
        if not may_wait(error, header, directory):
            raise UnmatchedError(error, header) from error
        draft.waiting_because = str(error)
        return warning_if_anothers(header, str(error), directory)
    return None


def may_wait(error: CellError, header: ImageHeader, directory: Directory) -> bool:
    """Whether a scan that `scan_patient` could not match is kept for a person to match."""
    was_given_away = directory.chosen and not header.patient_id
    return not (error.question or isinstance(error, ErasedError) or was_given_away)


def warning_if_anothers(header: ImageHeader, because: str, directory: Directory) -> str | None:
    """What to tell a user who chose one patient, if a scan that must wait has another's ID."""
    if directory.chosen and id_key(str(header.patient_id)) != id_key(directory.chosen):
        return f"{because} It is not filed under them."
    return None


def is_duplicate(draft: ImageDraft, owners: dict[str, str | None]) -> bool:
    """Whether the image is stored already.

    `owners` gives the patient of each of the import's fingerprints that is stored. Raises
    `RefusedError` if it is filed under another patient.
    """
    fingerprint = draft.header.fingerprint
    owner = owners.get(fingerprint)
    if owner and draft.patient_id not in (owner, None):
        raise RefusedError(f"The same image is already filed under patient {quoted(owner)}.")
    return bool(owner) or (fingerprint in owners and draft.patient_id is None)
