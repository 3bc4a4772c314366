"""Ask the PACS which studies it has of a patient, and tell which are of the liver."""

import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

from pydicom import Dataset

from liverrisk.connections.pacs import PacsError, PacsSession, ShutOutError
from liverrisk.intake.cells.text import as_text
from liverrisk.intake.identity.directory import Directory, DisputedError
from liverrisk.intake.images.dicom_header import header_of
from liverrisk.intake.questions import CellError
from liverrisk.intake.text.examinations import Coverage, identify_examination
from liverrisk.records.connections import PacsStudy
from liverrisk.records.errors import StorageError
from liverrisk.records.facts.findings import Modality
from liverrisk.records.facts.patient import id_key
from liverrisk.records.imports.identity import AliasKind, issuer_key
from liverrisk.records.progress import Progress, with_progress
from liverrisk.registry.connections import pacs_studies
from liverrisk.registry.connections.pacs_studies import ListedStudy
from liverrisk.registry.database import Registry
from liverrisk.registry.facts import patients
from liverrisk.registry.identity import identifiers
from liverrisk.workflows.imports.drafts import failure_reason
from liverrisk.workflows.imports.identification import current_directory

_SECONDS_BETWEEN_SEARCHES = 0.02
_MODALITIES = {Modality.ULTRASOUND: "US", Modality.CT: "CT", Modality.MRI: "MR"}
_DISPUTED = "The PACS has another name, date of birth or sex under this ID."


@dataclass(frozen=True)
class FoundStudy:
    """A study that the PACS has under one of a patient's IDs."""

    study: PacsStudy
    doubt: str | None
    """Why it may be someone else's. It names no patient."""

    @property
    def modality(self) -> Modality | None:
        """Ultrasound, CT or MRI, by the PACS's codes or else the description. `None` for others.

        That includes contrast ultrasound, whose images would be scored as if they were plain.
        """
        named, codes = identify_examination(self.study.description).modality, self.study.modalities
        fitting = [each for each, code in _MODALITIES.items() if code in codes]
        if named is Modality.CEUS or not codes:
            fitting = [each for each in _MODALITIES if each is named]
        return next(iter(fitting), None)

    @property
    def is_of_liver(self) -> bool:
        """Whether to fetch it unasked. A scanner may leave an ultrasound with no description."""
        coverage = identify_examination(self.study.description).coverage
        if self.modality is Modality.ULTRASOUND:
            return coverage is not Coverage.OTHER
        return self.modality is not None and coverage is Coverage.LIVER

    def as_listed(self, patient_key: int) -> ListedStudy:
        study, is_ultrasound = self.study, self.modality is Modality.ULTRASOUND
        return ListedStudy(
            patient_key, study.study_uid, study.day, is_ultrasound, study.files, self.doubt
        )


class Searcher:
    """Finds patients' studies, under their own IDs and those of the records merged into theirs."""

    def __init__(self, registry: Registry, pacs: PacsSession) -> None:
        self._registry, self._pacs = registry, pacs
        self._directory = current_directory(registry)
        self._other_ids: dict[str, list[str]] = defaultdict(list)
        for old_id, kept_id in patients.merged_ids(registry):
            self._other_ids[kept_id].append(old_id)
        for each in identifiers.standing_aliases(registry):
            is_ours = issuer_key(each.alias.issuer) in {"", *self._directory.issuers.ours}
            if each.alias.kind is AliasKind.RECORD_NUMBER and is_ours:
                self._other_ids[self._directory.find(each.id_key).patient_id].append(
                    each.alias.value
                )

    def list_patient(self, patient_key: int, patient_id: str) -> list[FoundStudy]:
        """All of a patient's studies. Those of the liver are noted in the registry."""
        studies = {
            str(answer.StudyInstanceUID): _study(answer)
            for number in (patient_id, *self._other_ids.get(patient_id, ()))
            for answer in self._pacs.studies_of(number)
            if id_key(str(answer.get("PatientID") or "")) == id_key(number)
        }
        for each in studies.values():  # So that it cannot matter which issuer is listed first.
            self._directory.issuers.survey(each.claim.identifiers)
        found = (_if_theirs(self._directory, each, patient_id) for each in studies.values())
        theirs = list(filter(None, found))
        of_liver = [each.as_listed(patient_key) for each in theirs if each.is_of_liver]
        pacs_studies.save_listing(self._registry, patient_key, of_liver)
        return theirs

    def list_all(
        self, people: Sequence[tuple[int, str]], may_go_on: Callable[[], bool], progress: Progress
    ) -> bool:
        """List these patients, by key and ID, and return whether it got to the end.

        A search that fails is noted for that patient. If every search fails, that is raised.
        """
        for person in with_progress(people, "Asking the PACS about each patient", progress):
            if not may_go_on():
                return False
            began = time.monotonic()
            try:
                self._pacs.patiently(partial(self.list_patient, *person))
            except (ShutOutError, StorageError):
                raise
            except Exception as error:
                self._pacs.test()
                reason = str(error) if isinstance(error, PacsError) else failure_reason(error)
                pacs_studies.save_listing(self._registry, person[0], [], reason)
            time.sleep(max(began + _SECONDS_BETWEEN_SEARCHES - time.monotonic(), 0))
        return True


def _study(answer: Dataset) -> PacsStudy:
    header, codes = header_of(answer, []), answer.get("ModalitiesInStudy") or ()
    files = str(answer.get("NumberOfStudyRelatedInstances"))
    return PacsStudy(
        study_uid=str(answer.StudyInstanceUID),
        claim=header.claim,
        day=header.day,
        description=as_text(str(answer.get("StudyDescription") or "").replace("^", " ")),
        modalities=frozenset([codes] if isinstance(codes, str) else codes),
        files=int(files) if files.isdecimal() else None,
    )


def _if_theirs(directory: Directory, study: PacsStudy, patient_id: str) -> FoundStudy | None:
    """`None` if the study is someone else's, as when the same number is another hospital's."""
    try:
        return (
            FoundStudy(study, None)
            if directory.identify(study.claim).patient_id == patient_id
            else None
        )
    except DisputedError:
        return FoundStudy(study, _DISPUTED)
    except CellError as error:
        if not error.question:
            return None
        return FoundStudy(study, f"{error.question.text} Say under Administration, Record numbers.")
