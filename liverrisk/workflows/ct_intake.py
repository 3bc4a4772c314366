"""The CT slices of an import, gathered by study so that a fault is reported once."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date

from liverrisk.intake.ct_dicom import CtSlice
from liverrisk.intake.directory import Directory, check_same_person
from liverrisk.intake.questions import CellError
from liverrisk.intake.text import quoted
from liverrisk.phantom.dicom import MANUFACTURER as PHANTOM
from liverrisk.records.errors import RefusedError
from liverrisk.registry import ct
from liverrisk.registry.database import Registry
from liverrisk.settings import MAX_CT_SLICES


@dataclass(frozen=True)
class CtDraft:
    patient_id: str
    day: date
    study_uid: str
    slices: list[CtSlice]
    """Those that are not stored yet."""
    duplicates: int


def by_study(slices: Sequence[CtSlice]) -> list[list[CtSlice]]:
    studies = defaultdict(list)
    for each in slices:
        studies[each.study_uid, each.header.patient_id].append(each)
    return list(studies.values())


def ct_draft(
    registry: Registry,
    slices: list[CtSlice],
    directory: Directory,
    given_day: date | None,
    today: date,
) -> CtDraft:
    header, study_uid = slices[0].header, slices[0].study_uid
    if len(slices) > MAX_CT_SLICES:
        raise RefusedError(f"The limit is {MAX_CT_SLICES:,} slices. Leave out the thinnest series.")
    if (header.scanner or "").startswith(PHANTOM) and not registry.simulated:
        raise RefusedError("It is a simulated CT from the demo, and this is a real registry.")
    claimed, day = header.patient_id or directory.chosen, header.day or given_day
    if claimed is None or day is None:
        raise RefusedError("It lacks a patient id or a date. Give them (--patient, --date).")
    try:
        person = directory.find(claimed)
        check_same_person(person, header.birth_date, header.sex)
    except CellError as error:
        raise RefusedError(str(error)) from error
    if not (person.birth_date or date.min) <= day <= today:
        raise RefusedError(f"It is dated {day}: in the future, or before the patient was born.")
    stored = ct.filed(registry, study_uid)
    new = {each.header.fingerprint: each for each in slices}
    if others := {stored[each] for each in new if each in stored} - {person.patient_id}:
        raise RefusedError(f"The same CT is already filed under patient {quoted(others.pop())}.")
    fresh = [each for fingerprint, each in new.items() if fingerprint not in stored]
    return CtDraft(person.patient_id, day, study_uid, fresh, len(slices) - len(fresh))
