"""CT and MRI studies: their original files, readers' choices, and what was worked out."""

from collections.abc import Iterable, Sequence
from datetime import date
from typing import NamedTuple

import pandas as pd

from liverrisk.records.errors import RefusedError
from liverrisk.records.facts.findings import Modality
from liverrisk.records.scans.ct import ANALYSIS_JSON, PHASES_JSON, Study
from liverrisk.registry.database import Batch, Registry
from liverrisk.registry.facts.writing import PATIENT_GONE, retract
from liverrisk.registry.imports import repeats

PHASES, MASK = "phases", "mask"


class StoredFile(NamedTuple):
    """One file of a study, whose bytes are stored."""

    sha256: str
    fingerprint: str
    slice_count: int = 1


class Unmatched(NamedTuple):
    """Who a study says that it is about, and why it waits for a person to match it."""

    header_id: str | None
    header_name: str | None
    header_birth_date: date | None
    waiting_because: str


def slice_owners(registry: Registry, study_uid: str) -> dict[str, str | None]:
    """The patient ID of each of a study's stored files, by fingerprint. `None` if it waits."""
    return dict(
        registry.rows(
            """SELECT fingerprint, patient_id FROM current_ct_slices
               LEFT JOIN current_patients USING (patient_key) WHERE study_uid = ?""",
            study_uid,
        )
    )


def note_repeats(
    batch: Batch, whose: str | Unmatched, study_uid: str, fingerprints: Iterable[str]
) -> None:
    """Record that this batch also brought those of a study's files that are stored already."""
    waits = (None, None) if isinstance(whose, str) else (whose.header_id, whose.waiting_because)
    repeats.note_slices(batch, study_uid, fingerprints, *waits)


def append(
    batch: Batch,
    whose: str | Unmatched,
    day: date,
    study_uid: str,
    files: Sequence[StoredFile],
    modality: Modality = Modality.CT,
) -> int:
    """File a study's files under the patient with this ID, or none, and return how many were new.

    With a patient, they take the place of any copies that were waiting to be matched.
    """
    rows = [StoredFile(*each) for each in files]
    batch.cursor.register("new_slices", pd.DataFrame(rows, columns=StoredFile._fields))
    key, unmatched = None, (None,) * len(Unmatched._fields) if isinstance(whose, str) else whose
    if isinstance(whose, str):
        keys = batch.cursor.execute(
            "SELECT patient_key FROM current_patients WHERE patient_id = ?", [whose]
        ).fetchall()
        if not keys:
            raise RefusedError(PATIENT_GONE)
        key = keys[0][0]
        waiting = batch.cursor.execute(
            """SELECT fact_id FROM current_ct_slices SEMI JOIN new_slices USING (fingerprint)
               WHERE study_uid = ? AND patient_key IS NULL""",
            [study_uid],
        ).fetchall()
        if waiting:
            retract(batch, "ct_slices", [e for (e,) in waiting], "Imported again, and matched")
    note_repeats(batch, whose, study_uid, (each.fingerprint for each in rows))
    return batch.insert(
        """INSERT INTO ct_slices SELECT nextval('fact_ids'), $1, $2, $3, $4, sha256, fingerprint,
               $5, slice_count, $6, $7, $8, $9
           FROM new_slices
           ANTI JOIN (FROM current_ct_slices WHERE study_uid = $4) USING (fingerprint)""",
        batch.batch_id, key, day, study_uid, str(modality), *unmatched,
    )  # fmt: skip


def unmatched_files(registry: Registry) -> pd.DataFrame:
    """The CT and MRI files that wait to be matched to a patient, in the order they were stored."""
    return registry.frame(
        """SELECT fact_id, sha256, date, study_uid, modality, slice_count, header_id, header_name,
               header_birth_date, waiting_because
           FROM current_ct_slices WHERE patient_key IS NULL ORDER BY fact_id"""
    )


def match(batch: Batch, fact_ids: Sequence[int], patient_key: int) -> None:
    """Replace waiting files with copies that are filed under a patient.

    It does what `writing.supersede` does, for thousands of rows at once.
    """
    batch.cursor.execute(
        """CREATE OR REPLACE TEMP TABLE matched AS
           SELECT fact_id, nextval('fact_ids') AS successor FROM (SELECT unnest(?) AS fact_id)""",
        [list(fact_ids)],
    )
    batch.insert(
        "INSERT INTO retractions SELECT fact_id, ?, 'Matched to a patient', successor FROM matched",
        batch.batch_id,
    )
    batch.insert(
        """INSERT INTO ct_slices BY NAME
           SELECT successor AS fact_id, ? AS batch_id, ? AS patient_key, date, study_uid, sha256,
               fingerprint, modality, slice_count
           FROM ct_slices JOIN matched USING (fact_id)""",
        batch.batch_id,
        patient_key,
    )


def studies(registry: Registry, version: str, patient_key: int | None = None) -> list[Study]:
    """A patient's CTs and MRIs, oldest first, each with its analysis if that is up to date.

    With no patient, everyone's studies whose analysis is missing or out of date. `version` is that
    of the CT models.
    """
    found = registry.rows(
        """WITH sliced AS (
               SELECT patient_key, study_uid, modality, min(date) AS date,
                   max(fact_id) AS last_slice,
                   concat_ws(' ', $1, count(*), max(fact_id)) AS slices_state
               FROM current_ct_slices WHERE compatible(patient_key, $2) GROUP BY ALL),
           chosen AS (  -- A choice made before more slices arrived was about other images.
               SELECT patient_key, study_uid, max(fact_id) AS latest,
                   arg_max_null(value, fact_id) FILTER (kind = 'phases') AS phases,
                   arg_max_null(value, fact_id) FILTER (kind = 'mask') AS mask
               FROM current_ct_choices JOIN sliced USING (patient_key, study_uid)
               WHERE fact_id > last_slice GROUP BY ALL)
           SELECT patient_key, patient_id, study_uid, modality, date, slices_state, phases, mask,
               concat_ws(' ', slices_state, latest) AS now, CASE WHEN state = now THEN analysis END
           FROM sliced JOIN current_patients USING (patient_key)
           LEFT JOIN chosen USING (patient_key, study_uid)
           LEFT JOIN ct_analyses USING (patient_key, study_uid)
           WHERE $2 IS NOT NULL OR state IS DISTINCT FROM now ORDER BY date, study_uid""",
        version,
        patient_key,
    )
    return [
        Study(
            patient_key=key,
            patient_id=patient_id,
            study_uid=uid,
            modality=Modality(modality),
            date=day,
            slices_state=slices,
            confirmed_phases=phases and PHASES_JSON.validate_json(phases),
            mask=mask,
            state=state,
            analysis=done and ANALYSIS_JSON.validate_json(done),
        )
        for key, patient_id, uid, modality, day, slices, phases, mask, state, done in found
    ]


def slices(registry: Registry, study: Study) -> list[tuple[int, str]]:
    """The fact id and SHA-256 of each of a study's slices, in the order they were stored."""
    return registry.rows(
        """SELECT fact_id, sha256 FROM current_ct_slices
           WHERE patient_key = ? AND study_uid = ? ORDER BY fact_id""",
        study.patient_key,
        study.study_uid,
    )


def choose(batch: Batch, study: Study, kind: str, value: str | None) -> None:
    """Store a reader's choice for a study, in place of any earlier one of that kind.

    `kind` is `PHASES`, with JSON as its value, or `MASK`, with a stored file's SHA-256. A value of
    `None` clears the choice.
    """
    batch.insert(
        "INSERT INTO ct_choices VALUES (nextval('fact_ids'), ?, ?, ?, ?, ?, ?)",
        batch.batch_id, study.patient_key, study.date, study.study_uid, kind, value,
    )  # fmt: skip


def was_read(registry: Registry, study: Study) -> bool:
    """Whether a CT reading was ever recorded for the study's day, even one since removed."""
    return bool(
        registry.rows(
            """FROM reports WHERE patient_key = ? AND date = ? AND modality = 'CT'
                   AND findings IS NOT NULL""",
            study.patient_key,
            study.date,
        )
    )
