"""An administrator merges duplicate patients, or moves a study to the right one."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import date

from liverrisk.clinical.diagnoses.details import source_of
from liverrisk.clinical.surveillance.scans import may_be_about
from liverrisk.clinical.tumour.lirads import readings
from liverrisk.intake.cells.text import as_text
from liverrisk.records.access import Actor, Role
from liverrisk.records.admin import FiledStudy
from liverrisk.records.errors import RefusedError
from liverrisk.records.facts.findings import Report
from liverrisk.records.facts.patient import DETAILS, detail_text
from liverrisk.records.history import History
from liverrisk.registry.database import Registry
from liverrisk.registry.facts import board, patients, writing, written_reports
from liverrisk.registry.identity import refiling, unmerging
from liverrisk.workflows.admin.proposed_merges import close_proposals
from liverrisk.workflows.patient.corrections import required_text
from liverrisk.workflows.patient.recording import note_ascites
from liverrisk.workflows.patients import history_of

MAY_DIFFER = ("name", "phone", "email", "address", "enrolled")
_NO_UNLESS_SAID = ("research_only", "nominal_dates")


def why_not_merged(registry: Registry, duplicate: History, kept: History) -> list[str]:
    """The reasons that two records cannot be merged, or an empty list if they can.

    Nothing that could change a score or a recall is settled by a guess.
    """
    if duplicate.key == kept.key:
        return ["Choose two different records."]
    reasons = []
    for field, detail in DETAILS.items():
        one, other = (detail_text(getattr(each.patient, field)) for each in (duplicate, kept))
        if field in _NO_UNLESS_SAID:
            one, other = one or "no", other or "no"
        # What two records' problem lists say adds up, as two lists for one record do.
        may_differ = field in MAY_DIFFER or (source_of(duplicate, field) and source_of(kept, field))
        if one and other and one != other and not may_differ:
            reasons.append(f"{detail.label} differs: {one} and {other}.")
    if reasons:
        reasons.append("If they are one person, edit the record that is wrong, then merge.")
    for each, twin in ((duplicate, kept), (kept, duplicate)):
        born, first = each.patient.birth_date, patients.first_records(registry, twin.key)
        if born and first and first[twin.key] < born:
            reasons.append(
                f"{twin.patient_id} has a record of {first[twin.key]}, before {each.patient_id} "
                f"was born ({born})."
            )
    if all(any(one.lesions for _, one in readings(each)) for each in (duplicate, kept)):
        reasons.append(
            "Both have CT or MRI observations, and the same number could mean two lesions. Remove "
            "one record's findings, merge, and enter them again."
        )
    unsigned = {each.meeting_id for each in board.meetings(registry) if not each.signed_by}
    for each in (duplicate, kept):
        unsigned &= {case.meeting_id for case in board.cases(registry, patient_key=each.key)}
    if unsigned:
        reasons.append("Both are on one tumour board's agenda. Remove one of the two cases.")
    return reasons


def merge(
    registry: Registry, actor: Actor, duplicate_id: str, kept_id: str, reason: str, today: date
) -> None:
    """Move a duplicate patient's records to the one that is kept, if `why_not_merged` allows it."""
    actor.require(Role.ADMINISTRATOR)
    with registry.batch(actor, f"Patients merged: {required_text(as_text(reason))}") as batch:
        duplicate, kept = (history_of(registry, each, today) for each in (duplicate_id, kept_id))
        if reasons := why_not_merged(registry, duplicate, kept):
            raise RefusedError(" ".join(reasons))
        close_proposals(registry, batch, duplicate.patient_id, kept.patient_id)
        enrolled = [each.patient.enrolled or date.max for each in (duplicate, kept)]
        refiling.merge(batch, duplicate.key, kept.key, enrolled_first=enrolled[0] < enrolled[1])


def undo_merge(registry: Registry, actor: Actor, merge_id: int, reason: str) -> None:
    """Separate two merged patients again."""
    actor.require(Role.ADMINISTRATOR)
    reason = required_text(as_text(reason))
    with registry.batch(actor, f"Merge undone: {reason}") as batch:
        unmerging.unmerge(batch, merge_id, reason)


def reports_of(study: FiledStudy, history: History) -> list[Report]:
    """The patient's reports that may have been made from this study's images."""
    scan = Report(0, study.date, study.modality)
    return [each for each in history.reports if may_be_about(each, scan)]


def move_study(
    registry: Registry,
    actor: Actor,
    study: FiledStudy,
    from_id: str,
    to_id: str,
    reports: Sequence[Report],
    reason: str,
    today: date,
) -> None:
    """Move a study that was filed under the wrong patient to the right one.

    `reports` were made from these images, and go with them. Observations are numbered and
    categorised for one patient, so a CT's are removed, and it is left to be read again.
    """
    actor.require(Role.ADMINISTRATOR)
    with registry.batch(actor, f"Study moved: {required_text(as_text(reason))}") as batch:
        wrong, right = (history_of(registry, each, today) for each in (from_id, to_id))
        if wrong.key == right.key:
            raise RefusedError("Choose the patient that the study belongs to.")
        if study.date < (right.patient.birth_date or date.min):
            raise RefusedError(f"The study is dated {study.date}, before that patient was born.")
        if not study.files:
            raise RefusedError("Choose at least one image.")
        still_there = any(
            replace(each, files=study.files) == study and study.files.keys() <= each.files.keys()
            for each in refiling.studies(registry, wrong.key)
        )
        if not still_there or any(each not in reports_of(study, wrong) for each in reports):
            raise RefusedError("Someone has just changed this study. Look at it again, then retry.")
        report_ids = [each.fact_id for each in reports]
        report_ids += written_reports.joined_texts(batch, wrong.key, report_ids)
        writing.retract_noted_details(batch, report_ids, "Seen in another patient's scan")
        refiling.move_study(batch, study, report_ids, wrong.key, right.key)
        for report in reports:
            if report.reading:
                writing.retract(batch, "reports", [report.fact_id], "Read under another patient")
            if report.findings:
                note_ascites(batch, right.patient_id, report.findings, report.date)


def undoable_merges(registry: Registry) -> list[unmerging.Merge]:
    """The merges that can be undone, newest first."""
    return unmerging.merges(registry)


def added_since_merge(registry: Registry, merge_id: int) -> unmerging.AddedSince:
    """Count the records added since a merge, by where undoing it would send them."""
    return unmerging.added_since(registry, merge_id)


def movable_studies(registry: Registry, history: History) -> list[FiledStudy]:
    """A patient's ultrasound, CT and MRI studies, newest first."""
    return refiling.studies(registry, history.key)
