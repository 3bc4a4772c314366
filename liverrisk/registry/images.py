"""Ultrasound images and what was measured on them."""

import datetime
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from liverrisk.records.errors import RefusedError
from liverrisk.records.imaging import LESIONS_JSON, SHAPE_JSON, Measurement
from liverrisk.records.views import Viewpoint, ViewSource
from liverrisk.registry.database import Batch, Registry
from liverrisk.registry.facts import PATIENT_GONE

_STORED_AS_THEY_ARE = (
    "reason",
    "steatosis",
    "fibrosis",
    "coarseness",
    "roughness",
    "rough",
    "edge_angle_deg",
)
_LISTS = ("confidences", "embedding", "outline_px", "surface_profile", "view_features")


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
    view_source: ViewSource | None = None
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
        frame = pd.DataFrame(map(vars, rows)).astype(
            {"viewpoint": "string", "view_source": "string"}
        )
        batch.cursor.register("new_images", frame)
        if batch.cursor.execute(
            """SELECT CAST(patient_id AS TEXT) FROM new_images WHERE patient_id IS NOT NULL
               EXCEPT SELECT patient_id FROM current_patients"""
        ).fetchall():
            raise RefusedError(PATIENT_GONE)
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
            shape = pane.shape
            in_mm = shape if shape and shape.unit == "mm" else None
            values = {
                **{name: getattr(pane, name) for name in _STORED_AS_THEY_ARE},
                # As text, because DuckDB binds a long Python list one slow element at a time.
                **{name: _list_text(getattr(pane, name)) for name in _LISTS},
                "sha256": sha256,
                "pane": number,
                "model_version": model_version,
                "preview": preview,
                "shape": shape and SHAPE_JSON.dump_json(shape).decode(),
                "minor_mm": in_mm and in_mm.minor,
                "min_feret_mm": in_mm and in_mm.min_feret,
                "lesions": LESIONS_JSON.dump_json(pane.lesions).decode() if pane.lesions else None,
                "suggested_viewpoint": pane.suggested_viewpoint and str(pane.suggested_viewpoint),
            }
            marks = ", ".join("?" * len(values))
            cursor.execute(
                f"INSERT INTO measurements ({', '.join(values)}) VALUES ({marks})",
                list(values.values()),
            )


def _list_text(values: Any) -> str | None:
    return None if values is None else str(np.asarray(values).tolist())


def outline(registry: Registry, sha256: str, pane: int, model_version: str) -> list[list[int]]:
    found = registry.rows(
        "SELECT outline_px FROM measurements WHERE sha256 = ? AND pane = ? AND model_version = ?",
        sha256,
        pane,
        model_version,
    )
    return list(found[0][0])


def recently_scanned(registry: Registry, day: datetime.date, patients: int) -> pd.DataFrame:
    """patient_key and date: the last study of each of the patients who were scanned last."""
    return registry.frame(
        """SELECT patient_key, max(date) AS date FROM current_images
           WHERE patient_key IS NOT NULL AND date <= ?
           GROUP BY patient_key ORDER BY 2 DESC, 1 LIMIT ?""",
        day,
        patients,
    )


def revision(registry: Registry) -> tuple[int, ...]:
    """It changes whenever any image or measurement does, so it can key a cache."""
    tables = ("images", "measurements", "retractions", "withdrawals", "refilings", "erasures")
    return registry.rows(
        f"SELECT {', '.join(f'(SELECT count(*) FROM {each})' for each in tables)}"
    )[0]


def not_assessed(registry: Registry, batch_id: int, model_version: str) -> list[tuple[str, str]]:
    """File names and reasons, for a batch's images that were kept but have no score."""
    return registry.rows(
        """SELECT DISTINCT file_name, reason
           FROM current_images JOIN measurements USING (sha256, pane)
           WHERE batch_id = ? AND model_version = ? AND reason IS NOT NULL ORDER BY ALL""",
        batch_id,
        model_version,
    )
