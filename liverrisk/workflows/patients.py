"""Add, edit and find patients."""

from collections.abc import Mapping
from datetime import date
from functools import lru_cache

import pandas as pd

from liverrisk.intake.dates import EARLIEST
from liverrisk.intake.questions import CellError
from liverrisk.intake.subjects import read_id
from liverrisk.intake.text import as_text, quoted
from liverrisk.records.access import Actor
from liverrisk.records.errors import RefusedError
from liverrisk.records.history import History, histories
from liverrisk.records.patient import (
    DETAIL_RANGES,
    DETAILS,
    SHORT_LIVED,
    Patient,
    detail_text,
    id_key,
)
from liverrisk.registry import patients, reading
from liverrisk.registry.database import Registry
from liverrisk.ultrasound.version import model_version


def directory(registry: Registry) -> pd.DataFrame:
    """patient_id, name, birth_date and sex, in order of id."""
    return _directory(registry, registry.latest_batch())


@lru_cache(maxsize=1)
def _directory(registry: Registry, batch_id: int) -> pd.DataFrame:
    return patients.directory(registry)


def key_of(registry: Registry, patient_id: str) -> int:
    key = patients.key_of(registry, patient_id)
    if key is None:
        if kept := patients.aliases(registry).get(id_key(patient_id)):
            raise RefusedError(f"Patient {quoted(patient_id)} was merged into {quoted(kept)}.")
        raise RefusedError(f"There is no patient {quoted(patient_id)} in this registry.")
    return key


def history_of(registry: Registry, patient_id: str, day: date) -> History:
    return next(
        histories(reading.load(registry, model_version(), [key_of(registry, patient_id)]), day)
    )


def add_patient(
    registry: Registry, actor: Actor, patient_id: str, details: Mapping[str, object], today: date
) -> str:
    """Returns the id as it was stored."""
    try:
        patient_id = read_id(patient_id)
    except CellError as error:
        raise RefusedError(str(error)) from error
    values = {field: text for field, text in _checked(details, today).items() if text is not None}
    with registry.batch(actor, "Patient added") as batch:
        if not patients.register(batch, [patient_id]):
            raise RefusedError(f"There is already a patient {quoted(patient_id)}.")
        patients.set_details(batch, patient_id, values, None)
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
) -> None:
    """Only what differs from `before` is written. With no `since`, it corrects a mistake.

    With `confirm`, the details that go stale are recorded again even if they are unchanged.
    """
    if since and since > today:
        raise RefusedError(f"The date {since} is in the future.")
    changed = {
        field: text
        for field, text in _checked(details, today).items()
        if text != detail_text(getattr(before, field))
        or (confirm and since and text and field in SHORT_LIVED)
    }
    with registry.batch(actor, "Patient edited") as batch:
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
        for each in now.details:
            if each.field in changed and since and each.date and each.date > since:
                raise RefusedError(
                    f"{DETAILS[each.field].label} has a later entry, of {each.date}, which would "
                    "still stand. Give that date or a later one, or save this as a correction."
                )
        patients.set_details(batch, before.patient_id, changed, since)


def _checked(details: Mapping[str, object], today: date) -> dict[str, str | None]:
    for field, value in details.items():
        label = DETAILS[field].label
        if isinstance(value, date) and not EARLIEST <= value <= today:
            raise RefusedError(f"{label}: {value} is in the future, or before {EARLIEST.year}.")
        low, high = DETAIL_RANGES.get(field, (0, 1))
        if isinstance(value, int | float) and not low <= value <= high:
            raise RefusedError(f"{label}: {value} is not from {low:g} to {high:g}.")
    born, enrolled = details.get("birth_date"), details.get("enrolled")
    if isinstance(born, date) and isinstance(enrolled, date) and enrolled < born:
        raise RefusedError("The patient cannot have been enrolled before they were born.")
    return {field: as_text(detail_text(value) or "") or None for field, value in details.items()}
