"""A cohort's records for research: keyed ids, shifted dates, and no names, free text or pixels."""

import hmac
import io
import secrets
import zipfile

import numpy as np
import pandas as pd

from liverrisk.records.access import Actor
from liverrisk.records.cohort import AT_ORIGIN
from liverrisk.records.labs import Analyte
from liverrisk.registry import preferences
from liverrisk.registry.database import Registry
from liverrisk.reports.spreadsheets import Format, as_file
from liverrisk.ultrasound.studies import by_view_group
from liverrisk.workflows.cohort import Cohort
from liverrisk.workflows.heads import load_scored

_KEY, _OLDEST_YEARS, _MOST_SHIFT_DAYS = "research key", 90, 365
_PATIENTS_AT_ONCE = 2000
_README = """Pseudonymised, not anonymous: someone who knows a patient's results could find them.

Ids are keyed to the registry, and stay the same from one export to the next. Each patient's dates
are moved back by their own 1 to 365 days, so intervals are true and calendar dates are not. Ages
over 90 are given as 90.

patients: values known at the origin ({origin}). For the endpoint ({endpoint}), each is at risk
from `entry` to `years`; `event` is 0 censored, 1 the endpoint, 2 transplant or death before it.
Left out: {excluded}.
"""


def research_zip(registry: Registry, actor: Actor, cohort: Cohort, kind: Format) -> bytes:
    """Each table lists the columns that may leave, so a new column stays in until it is named."""
    key, rows = _key(registry, actor), cohort.rows
    digests = {
        patient: hmac.digest(key, str(patient).encode(), "sha256")
        for patient in rows["patient_key"].tolist()
    }
    ids = {patient: f"R{digest[:8].hex()}" for patient, digest in digests.items()}
    shifts = {
        patient: 1 + int.from_bytes(digest[8:12]) % _MOST_SHIFT_DAYS
        for patient, digest in digests.items()
    }

    patients = rows[
        [
            "patient_key",
            "origin_on",
            *AT_ORIGIN,
            "entry",
            "years",
            "event",
            "hcc_on",
            "transplant_on",
            "death_on",
            "last_on",
        ]
    ]
    parts = {
        "patients": [patients.assign(age=np.minimum(np.floor(patients["age"]), _OLDEST_YEARS))]
    }
    keys = list(digests)
    for start in range(0, len(keys), _PATIENTS_AT_ONCE):
        tables = load_scored(registry, keys[start : start + _PATIENTS_AT_ONCE])
        labs = tables.labs.assign(
            unit=tables.labs["analyte"].map({str(each): each.unit for each in Analyte})
        )
        for name, (frame, columns) in {
            "labs": (labs, ["analyte", "value", "unit", "comparator", "conflicting"]),
            "scans": (tables.reports, ["modality", "category", "visualisation", "largest_mm"]),
            "image_scores": (
                by_view_group(tables.images),
                ["view_group", "images", "steatosis", "fibrosis"],
            ),
            "biopsies": (tables.biopsies, ["fibrosis_stage", "fat_percent"]),
            "treatments": (tables.treatments, ["therapy"]),
            "outcomes": (tables.outcomes, ["event"]),
        }.items():
            if len(frame):
                parts.setdefault(name, []).append(frame[["patient_key", "date", *columns]])

    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, frames in parts.items():
            frame = pd.concat(frames, ignore_index=True)
            back = pd.to_timedelta(frame["patient_key"].map(shifts), unit="D")
            days = {
                str(column): (values - back).dt.date
                for column, values in frame.select_dtypes("datetime").items()
            }
            frame = frame.assign(**days, patient_key=frame["patient_key"].map(ids)).rename(
                columns={"patient_key": "research_id"}
            )
            # The registry's own order would say who was enrolled first.
            ordered = frame.sort_values("research_id", kind="stable")
            archive.writestr(
                f"{name}.{kind.suffix}", as_file(ordered, kind, simulated=registry.simulated)
            )
        excluded = (
            "; ".join(f"{len(own):,} {why}" for why, own in cohort.excluded.items()) or "nobody"
        )
        about = _README.format(
            origin=cohort.selection.origin, endpoint=cohort.selection.endpoint, excluded=excluded
        )
        archive.writestr(
            "README.txt",
            "SIMULATED DATA: not evidence about patients.\n\n" * registry.simulated + about,
        )
    return stream.getvalue()


def _key(registry: Registry, actor: Actor) -> bytes:
    with registry.batch(actor, "Research key made") as batch:
        if (key := preferences.read(registry).get(_KEY)) is None:
            preferences.write(batch, _KEY, key := secrets.token_hex(32))
    return bytes.fromhex(key)
