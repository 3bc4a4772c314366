"""The CT and MRI files of an import, gathered by study so that a fault is reported once."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date

from liverrisk.intake.cells.text import quoted
from liverrisk.intake.identity.directory import Directory
from liverrisk.intake.images.image_file import ImageHeader
from liverrisk.intake.images.slice_dicom import SliceFile
from liverrisk.intake.questions import CellError
from liverrisk.phantom.dicom import MANUFACTURER
from liverrisk.records.errors import RefusedError
from liverrisk.records.facts.findings import Modality
from liverrisk.registry.database import Registry
from liverrisk.registry.facts import ct
from liverrisk.settings import MAX_CT_SLICES
from liverrisk.workflows.imports.image_filing import UnmatchedError, may_wait, scan_patient


@dataclass(frozen=True, kw_only=True)
class CtDraft:
    """One CT or MRI study in an import, checked but not yet stored.

    It has either a `patient_id`, or a reason in `waiting_because` for a person to match it.
    """

    patient_id: str | None
    waiting_because: str | None
    header: ImageHeader
    modality: Modality
    day: date
    study_uid: str
    files: list[SliceFile]
    """Those that are not stored yet."""
    duplicates: int
    repeated: list[str]
    """The fingerprints of the files that are stored already."""


def by_study(files: Sequence[SliceFile]) -> list[list[SliceFile]]:
    """Group files by their study UID and the patient identifier in their headers."""
    studies = defaultdict(list)
    for each in files:
        studies[each.study_uid, each.header.identifiers[:1]].append(each)
    return list(studies.values())


def slice_count(files: Sequence[SliceFile]) -> int:
    """How many slices these files hold."""
    return sum(each.slice_count for each in files)


def study_words(files: Sequence[SliceFile]) -> str:
    """Such as "An MRI of 240 slices."."""
    kind = "An MRI" if files[0].modality is Modality.MRI else "A CT"
    return f"{kind} of {slice_count(files):,} slices."


def ct_draft(
    registry: Registry,
    files: list[SliceFile],
    directory: Directory,
    given_day: date | None,
    today: date,
) -> CtDraft:
    """Check one study's files, find their patient, and set aside those already stored.

    `given_day` is used if they have no date. Raises `RefusedError` if the study can neither be
    filed nor wait to be matched.
    """
    header, study_uid, modality = files[0].header, files[0].study_uid, files[0].modality
    if slice_count(files) > MAX_CT_SLICES:
        raise RefusedError(f"The limit is {MAX_CT_SLICES:,} slices. Leave out the thinnest series.")
    if (header.scanner or "").startswith(MANUFACTURER) and not registry.simulated:
        raise RefusedError("It is a simulated CT from the demo, and this is a real registry.")
    day = header.day or given_day
    if day is None:
        raise RefusedError("It has no date of its own. Give the date of the scan (--date).")
    if day > today:
        raise RefusedError(f"It is dated {day}, which is in the future.")
    patient_id, waiting_because = _whose(files, day, directory)
    stored = ct.slice_owners(registry, study_uid)
    new = {each.header.fingerprint: each for each in files}
    if patient_id:
        stored = {each: owner for each, owner in stored.items() if owner}  # The rest are matched.
        if others := {stored[each] for each in new if each in stored} - {patient_id}:
            owner = quoted(str(others.pop()))
            raise RefusedError(f"The same {modality} is already filed under patient {owner}.")
    fresh = [each for fingerprint, each in new.items() if fingerprint not in stored]
    return CtDraft(
        patient_id=patient_id,
        waiting_because=waiting_because,
        header=header,
        modality=modality,
        day=day,
        study_uid=study_uid,
        files=fresh,
        duplicates=len(files) - len(fresh),
        repeated=[fingerprint for fingerprint in new if fingerprint in stored],
    )


def _whose(
    files: list[SliceFile], day: date, directory: Directory
) -> tuple[str | None, str | None]:
    """The ID of a study's patient, or else why it must wait for a person to match it.

    Any one series may name someone else. Such a study cannot wait, since it is not one patient's.
    """
    headers = list({each.header.claim: each.header for each in files}.values())
    fingerprints = [each.header.fingerprint for each in files]
    try:
        people = [scan_patient(each, day, directory, fingerprints) for each in headers]
    except CellError as error:
        if len(headers) > 1 or not may_wait(error, headers[0], directory):
            raise UnmatchedError(error, headers[0]) from error
        return None, str(error)
    return people[-1].patient_id, None
