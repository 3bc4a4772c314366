"""Everything in the registry, or everything about one patient, in open formats."""

from collections.abc import Sequence
from pathlib import Path, PurePath

import pandas as pd

from liverrisk.records.tables import FILED_TABLES
from liverrisk.registry.copying import literal, record_tables
from liverrisk.registry.database import Registry

_PICTURE_SUFFIXES = (".png", ".jpg", ".jpeg")


def write_parquet(registry: Registry, folder: Path) -> dict[str, int]:
    """Each table as it is stored, and each `current_` view. Returns their counts of rows."""
    with registry.cursor() as cursor:
        cursor.begin()
        views = cursor.execute(
            """SELECT view_name FROM duckdb_views()
               WHERE database_name = current_database() AND starts_with(view_name, 'current_')"""
        ).fetchall()
        return {
            name: cursor.execute(
                f"COPY {name} TO {literal(folder / f'{name}.parquet')} (FORMAT parquet)"
            ).fetchall()[0][0]
            for name in (*record_tables(cursor), *(view for (view,) in views))
        }


def file_names(registry: Registry, patient_keys: Sequence[int] | None = None) -> dict[str, str]:
    """By SHA-256, a name that is safe on any disk.

    For patients, their originals, masks and key images. Otherwise every file that a record names.
    """
    found = registry.rows(
        """WITH named AS (
               SELECT patient_key, sha256, file_name AS name FROM images
               UNION SELECT patient_key, sha256, '.dcm' FROM ct_slices
               UNION SELECT patient_key, value, '.nii.gz' FROM ct_choices
                   WHERE kind = 'mask' AND value IS NOT NULL
               UNION SELECT patient_key, unnest(regexp_extract_all(text, '[0-9a-f]{64}')), '.jpg'
                   FROM (SELECT patient_key, findings AS text FROM reports
                         UNION ALL SELECT patient_key, notes FROM cases)
               UNION SELECT NULL, preview, '.jpg' FROM measurements
               UNION SELECT NULL, sha256, if(task = 'risk', '.safetensors', '.json')
                   FROM trained_models
               UNION SELECT NULL, unnest(regexp_extract_all(analysis, '[0-9a-f]{64}')), '.npy.zlib'
                   FROM ct_analyses)
           SELECT sha256, max(name) FROM named SEMI JOIN files USING (sha256)
           WHERE $1::INTEGER[] IS NULL OR list_contains($1, patient_key) GROUP BY 1 ORDER BY 1""",
        patient_keys and list(patient_keys),
    )
    return {sha256: sha256 + _suffix(name) for sha256, name in found}


def patient_tables(registry: Registry, patient_keys: Sequence[int]) -> dict[str, pd.DataFrame]:
    """Every version of every fact, with its author and whether it stands. No table is empty."""
    queries = {
        table: f"""SELECT f.* EXCLUDE (patient_key), stands(f.fact_id, f.batch_id) AS stands,
                       recorded_at, actor
                   FROM {table} f JOIN batches USING (batch_id)
                   WHERE list_contains($1, patient_key) ORDER BY fact_id"""
        for table in FILED_TABLES
    } | {
        "ids": "SELECT patient_id FROM patients WHERE list_contains($1, patient_key)",
        "predictions": "FROM predictions WHERE list_contains($1, patient_key)",
        "measurements": """SELECT * EXCLUDE (embedding, view_features, surface_profile, outline_px)
            FROM measurements
            WHERE sha256 IN (SELECT sha256 FROM images WHERE list_contains($1, patient_key))""",
        "ct_analyses": "FROM ct_analyses WHERE list_contains($1, patient_key)",
        "meetings": """FROM current_meetings
            SEMI JOIN (FROM cases WHERE list_contains($1, patient_key)) USING (meeting_id)""",
    }
    frames = {name: registry.frame(query, list(patient_keys)) for name, query in queries.items()}
    return {name: frame for name, frame in frames.items() if len(frame)}


def _suffix(name: str) -> str:
    """`name` is a suffix of ours, or the name of an ultrasound file, which may be anything."""
    if name in (".nii.gz", ".jpg", ".safetensors", ".json", ".npy.zlib"):
        return name
    suffix = PurePath(name).suffix.lower()
    return suffix if suffix in _PICTURE_SUFFIXES else ".dcm"
