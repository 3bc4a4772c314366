"""Stored images and CTs on which a worker crashed, hung or met an unexpected error."""

from dataclasses import dataclass
from datetime import date

from liverrisk.registry.database import Registry


@dataclass(frozen=True)
class FailedScan:
    """An ultrasound image or a CT that could not be processed, and why."""

    patient_id: str
    day: date
    name: str
    """An image's file name, "CT" or "MRI"."""
    reason: str


def list_failed_scans(registry: Registry, model_version: str) -> list[FailedScan]:
    """The CTs that failed, and the images that failed under this model version, newest first."""
    found = registry.rows(
        """WITH failed AS (
               SELECT patient_key, date, file_name AS name, reason
               FROM current_images JOIN measurements USING (sha256, pane)
               WHERE failed AND model_version = ? AND NOT excluded
               UNION
               SELECT patient_key, date, modality, analysis->>'reason'
               FROM ct_analyses JOIN current_ct_slices USING (patient_key, study_uid) WHERE failed)
           SELECT patient_id, date, name, reason FROM failed
           JOIN current_patients USING (patient_key) ORDER BY date DESC, patient_id, name""",
        model_version,
    )
    return [FailedScan(*row) for row in found]


def forget(registry: Registry) -> None:
    """Drop the failures, which leaves those scans waiting to be scored or analysed."""
    with registry.transaction() as cursor:
        cursor.execute("DELETE FROM measurements WHERE failed")
        cursor.execute("DELETE FROM ct_analyses WHERE failed")
