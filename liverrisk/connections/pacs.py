"""What LiverRisk asks of a PACS, whichever protocol it speaks."""

import re
import threading
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Self, TypeVar

from pydicom import Dataset

from liverrisk.records.errors import RefusedError

Result = TypeVar("Result")
Keep = Callable[[bytes], None]
"""Takes one DICOM file as it arrives. It may be called from another thread."""

STUDY_KEYS = (
    *("StudyInstanceUID", "StudyDate", "StudyDescription", "ModalitiesInStudy"),
    *("NumberOfStudyRelatedInstances", "PatientID", "IssuerOfPatientID", "PatientName"),
    *("PatientBirthDate", "PatientSex"),
)
SERIES_KEYS = ("SeriesInstanceUID", "Modality")
MOST_ANSWERS = 20_000
NOBODY = "LIVERRISK-TEST"
"""The patient ID with which a PACS is tested."""
RETRY_SECONDS = (0.5, 3)
_UID = re.compile(r"[0-9A-Za-z][0-9A-Za-z.]{0,127}")


class PacsError(RefusedError):
    """The PACS failed one request. The message names no patient."""


class InterruptedPacsError(PacsError):
    """It could not be reached, fell silent or was busy, so asking again may work."""


class ShutOutError(PacsError):
    """It will not serve LiverRisk at all, until a setting on one side is changed."""


class PacsSession(ABC):
    """A conversation with the PACS, for one thread at a time. It connects when first needed."""

    def __init__(self) -> None:
        self.is_closed = threading.Event()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """End the session. From another thread, it cuts short whatever is under way."""
        self.is_closed.set()

    def patiently(self, ask: Callable[[], Result]) -> Result:
        """Make a request, and make it again after a pause if it was interrupted."""
        for pause_seconds in RETRY_SECONDS:
            try:
                return ask()
            except InterruptedPacsError:
                if self.is_closed.wait(pause_seconds):
                    raise
        return ask()

    def studies_of(self, patient_id: str) -> list[Dataset]:
        """The `STUDY_KEYS` of each study under this ID. A PACS may match more loosely than that."""
        if re.search(r"[*?\\]", patient_id):
            raise PacsError("An ID with *, ? or \\ in it would match other patients at a PACS.")
        found = self._studies_of(patient_id)
        return [each for each in found if _UID.fullmatch(str(each.get("StudyInstanceUID", "")))]

    def series_of(self, study_uid: str) -> dict[str, str]:
        """The modality of each of a study's series, by its UID. It is empty where not given."""
        found = self._series_of(_checked(study_uid))
        return {
            str(each.get("SeriesInstanceUID")): str(each.get("Modality") or "") for each in found
        }

    def retrieve(self, keep: Keep, study_uid: str, series_uid: str, instance_uid: str = "") -> int:
        """Fetch a series, or one file of it, and return how many files the PACS failed to send."""
        instance_uid = instance_uid and _checked(instance_uid)
        return self._retrieve(keep, _checked(study_uid), _checked(series_uid), instance_uid)

    def test(self) -> None:
        """Raise `PacsError` unless the PACS answers a search."""
        self._studies_of(NOBODY)

    @abstractmethod
    def _studies_of(self, patient_id: str) -> list[Dataset]: ...

    @abstractmethod
    def _series_of(self, study_uid: str) -> list[Dataset]: ...

    @abstractmethod
    def _retrieve(self, keep: Keep, study_uid: str, series_uid: str, instance_uid: str) -> int: ...


def _checked(uid: str) -> str:
    """A UID that is safe to put in a query or an address."""
    if not _UID.fullmatch(uid):
        raise PacsError("The PACS gave a UID that is not valid.")
    return uid
