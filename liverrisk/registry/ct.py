"""CT studies: their original slices, readers' choices, and what was worked out from them."""

from collections.abc import Sequence
from datetime import date

import pandas as pd

from liverrisk.records.ct import ANALYSIS_JSON, PHASES_JSON, Analysis, Study
from liverrisk.records.errors import RefusedError
from liverrisk.registry.database import Batch, Registry
from liverrisk.registry.facts import PATIENT_GONE

PHASES, MASK = "phases", "mask"


def filed(registry: Registry, study_uid: str) -> dict[str, str]:
    """For the fingerprint of each of that study's stored slices, its patient's id."""
    return dict(
        registry.rows(
            """SELECT fingerprint, patient_id FROM current_ct_slices
               JOIN current_patients USING (patient_key) WHERE study_uid = ?""",
            study_uid,
        )
    )


def append(
    batch: Batch, patient_id: str, day: date, study_uid: str, files: Sequence[tuple[str, str]]
) -> int:
    """From each slice's SHA-256 and fingerprint. Returns how many were new."""
    batch.cursor.register("new_slices", pd.DataFrame(files, columns=["sha256", "fingerprint"]))
    keys = batch.cursor.execute(
        "SELECT patient_key FROM current_patients WHERE patient_id = ?", [patient_id]
    ).fetchall()
    if not keys:
        raise RefusedError(PATIENT_GONE)
    return batch.insert(
        """INSERT INTO ct_slices SELECT nextval('fact_ids'), $1, $2, $3, $4, sha256, fingerprint
           FROM new_slices
           ANTI JOIN (FROM current_ct_slices WHERE study_uid = $4) USING (fingerprint)""",
        batch.batch_id, keys[0][0], day, study_uid,
    )  # fmt: skip


def studies(registry: Registry, version: str, patient_key: int | None = None) -> list[Study]:
    """Oldest first. With no patient, only those whose analysis is out of date."""
    found = registry.rows(
        """WITH sliced AS (
               SELECT patient_key, study_uid, min(date) AS date, max(fact_id) AS last_slice,
                   concat_ws(' ', $1, count(*), max(fact_id)) AS slices_state
               FROM current_ct_slices WHERE compatible(patient_key, $2) GROUP BY ALL),
           chosen AS (  -- A choice made before more slices arrived was about other images.
               SELECT patient_key, study_uid, max(fact_id) AS latest,
                   arg_max_null(value, fact_id) FILTER (kind = 'phases') AS phases,
                   arg_max_null(value, fact_id) FILTER (kind = 'mask') AS mask
               FROM current_ct_choices JOIN sliced USING (patient_key, study_uid)
               WHERE fact_id > last_slice GROUP BY ALL)
           SELECT patient_key, patient_id, study_uid, date, slices_state, phases, mask,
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
            key,
            patient_id,
            uid,
            day,
            slices,
            phases and PHASES_JSON.validate_json(phases),
            mask,
            state,
            done and ANALYSIS_JSON.validate_json(done),
        )
        for key, patient_id, uid, day, slices, phases, mask, state, done in found
    ]


def slices(registry: Registry, study: Study) -> list[tuple[int, str]]:
    """Each one's fact id and SHA-256."""
    return registry.rows(
        """SELECT fact_id, sha256 FROM current_ct_slices
           WHERE patient_key = ? AND study_uid = ? ORDER BY fact_id""",
        study.patient_key,
        study.study_uid,
    )


def choose(batch: Batch, study: Study, kind: str, value: str | None) -> None:
    batch.insert(
        "INSERT INTO ct_choices VALUES (nextval('fact_ids'), ?, ?, ?, ?, ?, ?)",
        batch.batch_id, study.patient_key, study.date, study.study_uid, kind, value,
    )  # fmt: skip


def last_analysis(registry: Registry, study: Study) -> Analysis | None:
    """However out of date."""
    found = registry.rows(
        "SELECT analysis FROM ct_analyses WHERE patient_key = ? AND study_uid = ?",
        study.patient_key,
        study.study_uid,
    )
    return ANALYSIS_JSON.validate_json(found[0][0]) if found else None


def save_analysis(registry: Registry, study: Study, analysis: Analysis) -> None:
    which = [study.patient_key, study.study_uid]
    with registry.transaction() as cursor:
        cursor.execute("DELETE FROM ct_analyses WHERE patient_key = ? AND study_uid = ?", which)
        cursor.execute(
            "INSERT INTO ct_analyses VALUES (?, ?, ?, ?)",
            [*which, study.state, ANALYSIS_JSON.dump_json(analysis).decode()],
        )


def was_read(registry: Registry, study: Study) -> bool:
    """Even if that reading has since been removed."""
    return bool(
        registry.rows(
            """FROM reports WHERE patient_key = ? AND date = ? AND modality = 'CT'
                   AND findings IS NOT NULL""",
            study.patient_key,
            study.date,
        )
    )
