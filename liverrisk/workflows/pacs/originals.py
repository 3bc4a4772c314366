"""Fetch again the original file of an image of which the registry kept only the measurements."""

from functools import lru_cache

from liverrisk.connections.pacs import InterruptedPacsError, PacsError, PacsSession, ShutOutError
from liverrisk.intake.images.image_file import ImageFile
from liverrisk.intake.sources import FileKind, Source
from liverrisk.records.errors import RefusedError
from liverrisk.registry.connections.left_in_pacs import LeftInPacs
from liverrisk.workflows.imports.decoding import read_scan
from liverrisk.workflows.pacs.sessions import has_pacs, open_session

_FILES_KEPT = 4
"""The viewer asks for a clip a few frames at a time, and shows two images side by side."""


@lru_cache(_FILES_KEPT)
def original_of(file: LeftInPacs) -> Source:
    """The file, from the PACS. It is held in memory only."""
    try:
        if not has_pacs():
            raise RefusedError("No PACS is set up now.")
        with open_session() as pacs:
            return checked(file, fetch_again(pacs, file))
    except RefusedError as error:
        raise RefusedError(f"Its original is kept in the PACS. {error}") from error


def fetch_again(pacs: PacsSession, file: LeftInPacs) -> Source | None:
    """Whatever the PACS now has under the file's UIDs, or `None` if it will not send that."""
    arrived: list[bytes] = []
    try:
        pacs.patiently(lambda: pacs.retrieve(arrived.append, *file.reference))
    except (InterruptedPacsError, ShutOutError):
        raise
    except PacsError:
        return None
    return Source.of_bytes(file.sha256, arrived[-1]) if arrived else None


def checked(file: LeftInPacs, fetched: Source | None) -> Source:
    """A file that was fetched again. Refused unless it has the very pixels that were scored."""
    if fetched is None:
        raise RefusedError("The PACS did not send it, and may no longer have it.")
    scan = read_scan(fetched, FileKind.DICOM)
    if not isinstance(scan, ImageFile) or scan.header.fingerprint != file.fingerprint:
        raise RefusedError("What the PACS now has is not the image that was scored.")
    return fetched
