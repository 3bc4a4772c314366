"""Ultrasound images and what was measured on them."""

import datetime
from dataclasses import dataclass

import pandas as pd

from liverrisk.records.imaging import Measurement
from liverrisk.records.views import Viewpoint
from liverrisk.registry.database import Batch, Registry


@dataclass(frozen=True)
class ImageRow:
    """One pane of a stored file. With no `patient_id`, it waits to be matched."""

    patient_id: str | None
    date: datetime.date
    sha256: str
    pane: int
    fingerprint: str
    file_name: str
    scanner: str | None = None
    mm_per_px: float | None = None
    viewpoint: Viewpoint | None = None
    excluded: bool = False
    header_id: str | None = None
    header_name: str | None = None
    header_birth_date: datetime.date | None = None
    waiting_because: str | None = None


def owners(registry: Registry) -> dict[str, str | None]:
    """For each stored image's fingerprint, its patient's id; `None` while it is waiting."""
    return dict(
        registry.rows(
            """SELECT fingerprint, patient_id
               FROM current_images LEFT JOIN current_patients USING (patient_key)"""
        )
    )


def append(batch: Batch, rows: list[ImageRow]) -> None:
    """The files' bytes must be in the store already."""
    if rows:
        frame = pd.DataFrame(map(vars, rows)).astype({"viewpoint": "string"})
        batch.cursor.register("new_images", frame)
        batch.insert(
            """INSERT INTO images BY NAME
               SELECT nextval('fact_ids') AS fact_id, ? AS batch_id, p.patient_key,
                   new.* EXCLUDE (patient_id)
               FROM new_images new
               LEFT JOIN current_patients p ON p.patient_id = CAST(new.patient_id AS TEXT)""",
            batch.batch_id,
        )


def waiting(registry: Registry) -> pd.DataFrame:
    return registry.frame(
        """SELECT fact_id, sha256, pane, fingerprint, file_name, date, header_id, header_name,
               header_birth_date, waiting_because
           FROM current_images WHERE patient_key IS NULL ORDER BY fact_id"""
    )


def unscored(registry: Registry, model_version: str) -> dict[str, int]:
    """The files that this version of the models has not seen, newest first, with their panes."""
    found = registry.rows(
        """SELECT sha256, max(pane) + 1 FROM current_images
           ANTI JOIN (FROM measurements WHERE model_version = ?) USING (sha256, pane)
           WHERE patient_key IS NOT NULL GROUP BY sha256 ORDER BY max(fact_id) DESC""",
        model_version,
    )
    return dict(found)


def save_measurements(
    registry: Registry, sha256: str, panes: list[Measurement], model_version: str
) -> None:
    previews = [pane.preview_jpeg and registry.files.put_bytes(pane.preview_jpeg) for pane in panes]
    with registry.transaction() as cursor:
        cursor.execute(
            "DELETE FROM measurements WHERE sha256 = ? AND model_version = ?",
            [sha256, model_version],
        )
        for number, (pane, preview) in enumerate(zip(panes, previews, strict=True)):
            # As text, because DuckDB binds a long Python list one slow element at a time.
            embedding = None if pane.embedding is None else str(pane.embedding.tolist())
            cursor.execute(
                "INSERT INTO measurements VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
                [
                    *(sha256, number, model_version, pane.reason),
                    *(pane.steatosis, pane.confidences),
                    *(pane.fibrosis, pane.coarseness, pane.roughness),
                    *(embedding, pane.outline_px and str(pane.outline_px), preview),
                ],
            )


def not_assessed(registry: Registry, batch_id: int, model_version: str) -> list[tuple[str, str]]:
    """File names and reasons, for a batch's images that were kept but have no score."""
    return registry.rows(
        """SELECT DISTINCT file_name, reason
           FROM current_images JOIN measurements USING (sha256, pane)
           WHERE batch_id = ? AND model_version = ? AND reason IS NOT NULL ORDER BY ALL""",
        batch_id,
        model_version,
    )
