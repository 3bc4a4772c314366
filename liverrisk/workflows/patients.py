"""Add, edit and find patients."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from datetime import date

import pandas as pd

from liverrisk.clinical.endpoints import first_outcome
from liverrisk.clinical.surveillance.research_records import check_no_result_is_hidden
from liverrisk.intake.cells.dates import EARLIEST
from liverrisk.intake.cells.text import as_text, quoted
from liverrisk.intake.identity.names import names_agree
from liverrisk.intake.questions import CellError
from liverrisk.intake.tables.subjects import read_id
from liverrisk.records.access import Actor
from liverrisk.records.errors import RefusedError
from liverrisk.records.facts.findings import Event
from liverrisk.records.facts.patient import (
    DETAIL_RANGES,
    DETAILS,
    SHORT_LIVED,
    Patient,
    detail_text,
    id_key,
)
from liverrisk.records.history import DetailValue, History, histories
from liverrisk.records.imports.identity import Alias, AliasKind
from liverrisk.registry.database import Batch, Registry
from liverrisk.registry.facts import loading, patients
from liverrisk.registry.identity import identifiers
from liverrisk.registry.privacy import erased_ids
from liverrisk.registry.revision import Scope
from liverrisk.ultrasound.version import model_version
from liverrisk.workflows.caching import cached_until_change
from liverrisk.workflows.policy import policy_of
from liverrisk.workflows.written_reports.reading import read_new_reports

_ENROLLED_UNBORN = "The patient cannot have been enrolled before they were born."


@cached_until_change(Scope.DETAILS)
def directory(registry: Registry) -> pd.DataFrame:
    """Every patient, indexed by `id_key` and in order of id.

    The columns are patient_key, patient_id, name, birth_date, sex and nominal_dates.
    """
    return patients.directory(registry)


def key_of(registry: Registry, patient_id: str) -> int:
    """The registry's internal key for a patient id. Refused if it is unknown or was merged away."""
    key = patients.key_of(registry, patient_id)
    if key is None:
        if kept := patients.aliases(registry).get(id_key(patient_id)):
            raise RefusedError(f"Patient {quoted(patient_id)} was merged into {quoted(kept)}.")
        raise RefusedError(f"There is no patient {quoted(patient_id)} in this registry.")
    return key


def linked_by_id(registry: Registry, patient_id: str) -> str | None:
    """The ID of the patient who has this one, or into whom its record was merged."""
    known: str | None = directory(registry)["patient_id"].get(id_key(patient_id))
    kept = known or patients.aliases(registry).get(id_key(patient_id))
    return kept and directory(registry)["patient_id"].get(id_key(kept))


def linked_by_key(registry: Registry, key: str) -> str | None:
    """Like `linked_by_id`, for a patient's key as an address gives it."""
    return patients.id_of_key(registry, int(key)) if re.fullmatch(r"[0-9]{1,9}", key) else None


def history_of(registry: Registry, patient_id: str, day: date) -> History:
    """A patient's history as of a day: their records, with nothing dated after it."""
    read_new_reports(registry)
    return next(
        histories(loading.load(registry, model_version(), [key_of(registry, patient_id)]), day)
    )


def add_patient(
    registry: Registry, actor: Actor, patient_id: str, details: Mapping[str, object], today: date
) -> str:
    """Register a new patient with these details, and return the id as it was stored.

    Refused if the id is in use, or is an erased patient's.
    """
    try:
        patient_id = read_id(patient_id)
    except CellError as error:
        raise RefusedError(str(error)) from error
    values = {field: text for field, text in _checked(details, today).items() if text is not None}
    with registry.batch(actor, "Patient added") as batch:
        if id_key(patient_id) in erased_ids.barred_ids(registry):
            raise RefusedError(
                "A patient with this ID was erased. An administrator can lift the erasure, on the "
                "Administration page."
            )
        if any(
            each.alias.key == id_key(patient_id) for each in identifiers.standing_aliases(registry)
        ):
            raise RefusedError(f"{quoted(patient_id)} is another patient's second record number.")
        if not patients.register(batch, [patient_id]):
            raise RefusedError(f"There is already a patient {quoted(patient_id)}.")
        for field, value in values.items():
            _record(batch, patient_id, field, value, _first_dates(field, today))
    return patient_id


def edit_patient(
    registry: Registry,
    actor: Actor,
    before: Patient,
    details: Mapping[str, object],
    today: date,
    *,
    since: date | None,
    confirm: bool = False,
    graded: Collection[str] = (),
) -> None:
    """Save the details that differ from `before`, the patient as the user saw them.

    `since` is the day on which they changed; with `None`, the edit corrects a mistake. With
    `confirm`, the details that go stale are recorded again even if they are unchanged. A name that
    changes, and is not corrected, is kept as a former name, so that records which still carry it
    are filed. The fields in `graded` had no grade, so any grade given for one is a change.
    """
    if since and since > today:
        raise RefusedError(f"The date {since} is in the future.")
    changed = {
        field: text
        for field, text in _checked(details, today).items()
        if text != detail_text(getattr(before, field))
        or field in graded
        or (confirm and since and text and field in SHORT_LIVED)
    }
    with registry.batch(actor, "Patient edited") as batch:
        if not changed:
            raise RefusedError("No detail has been changed, so there is nothing to save.")
        now = history_of(registry, before.patient_id, today)
        if now.key != before.key:
            raise RefusedError("This ID now belongs to another record. Nothing was saved.")
        for field in changed:
            if (value := getattr(now.patient, field)) != getattr(before, field):
                raise RefusedError(
                    f"Someone has just changed “{DETAILS[field].label}” to "
                    f"{quoted(detail_text(value) or 'unknown')}, so nothing was saved. Close this, "
                    "look again, then retry."
                )
        if changed.keys() & {"birth_date", "enrolled"}:
            _check_born_first(registry, now.patient, changed)
        if changed.get("enrolled"):
            _check_enrolled_alive(now, date.fromisoformat(str(changed["enrolled"])))
        if "research_only" in changed:
            mark = DetailValue(0, None, "research_only", changed["research_only"])
            marked = replace(now, details=(*now.details, mark))
            check_no_result_is_hidden(now, marked, policy_of(registry))
        if since and "name" in changed and not names_agree(before.name, changed["name"]):
            former = Alias(AliasKind.NAME, str(before.name))
            identifiers.append(batch, [(id_key(before.patient_id), former)])
        for field, value in changed.items():
            dates = patients.latest_entry_dates(batch, before.patient_id, field)
            if since and DETAILS[field].dated:
                dates = _dates_of_change(field, since, dates)
            _record(batch, before.patient_id, field, value, dates or _first_dates(field, today))


def _first_dates(field: str, today: date) -> list[date | None]:
    """The dates from which a detail holds when it is first typed. `None` is the start.

    What soon changes, such as ascites, is known for today alone. The rest is taken to have held
    from the start, and is recorded for today too, so that no older record can override it.
    """
    if field in SHORT_LIVED:
        return [today]
    return [None, today] if DETAILS[field].dated else [None]


def _dates_of_change(field: str, since: date, replaced: Sequence[date | None]) -> list[date | None]:
    """The dates on which to record a change, so that it holds from `since` onwards.

    `replaced` are the dates of the entry that it replaces. A change may predate a first entry,
    which does not say when its value began, but no other.
    """
    later = [day for day in replaced if day and day > since]
    is_first_entry = len(replaced) > 1 and (replaced[0] or date.min) <= since
    if later and not is_first_entry:
        raise RefusedError(
            f"{DETAILS[field].label} has a later entry, of {later[-1]}, which would still stand. "
            "Give that date or a later one, or save this as a correction."
        )
    return [since, *later]


def _record(
    batch: Batch, patient_id: str, field: str, value: str | None, dates: Sequence[date | None]
) -> None:
    for day in dates:
        patients.set_details(batch, patient_id, {field: value}, day)


def _check_born_first(
    registry: Registry, patient: Patient, changed: Mapping[str, str | None]
) -> None:
    born, enrolled = (
        DETAILS[field].decode(changed[field]) if field in changed else getattr(patient, field)
        for field in ("birth_date", "enrolled")
    )
    if born and enrolled and enrolled < born:
        raise RefusedError(_ENROLLED_UNBORN)
    first = patients.first_records(registry, patient.key).get(patient.key)
    if born and first and first < born and "birth_date" in changed:
        raise RefusedError(
            f"Date of birth: {born} is after this patient's first record, of {first}. If the date "
            "is right, that record is misdated or someone else's: correct or remove it first."
        )


def _check_enrolled_alive(history: History, enrolled: date) -> None:
    death = first_outcome(history, Event.DEATH)
    if death and death.date < enrolled:
        raise RefusedError(f"Enrolled: {enrolled} is after the recorded death, on {death.date}.")


def _checked(details: Mapping[str, object], today: date) -> dict[str, str | None]:
    """The details as text to store, with `None` for a blank. An impossible value is refused."""
    for field, value in details.items():
        label = DETAILS[field].label
        if isinstance(value, date) and not EARLIEST <= value <= today:
            raise RefusedError(f"{label}: {value} is in the future, or before {EARLIEST.year}.")
        low, high = DETAIL_RANGES.get(field, (0, 1))
        if isinstance(value, int | float) and not low <= value <= high:
            raise RefusedError(f"{label}: {value} is not from {low:g} to {high:g}.")
    born, enrolled = details.get("birth_date"), details.get("enrolled")
    if isinstance(born, date) and isinstance(enrolled, date) and enrolled < born:
        raise RefusedError(_ENROLLED_UNBORN)
    return {field: as_text(detail_text(value) or "") or None for field, value in details.items()}
