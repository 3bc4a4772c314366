"""Export everything in the registry, or everything about one patient, in open formats."""

from collections.abc import Sequence
from pathlib import Path, PurePath

import pandas as pd

from liverrisk.records.tables import FILED_TABLES
from liverrisk.registry.database import Registry
from liverrisk.registry.storage.copying import literal, record_tables

_PICTURE_SUFFIXES = (".png", ".jpg", ".jpeg")


def write_parquet(registry: Registry, folder: Path) -> dict[str, int]:
    """Write each table and each `current_` view as Parquet. Returns their row counts, by name."""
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
    """Names under which to export the stored files that records refer to, by SHA-256.

    Each name is safe on any disk. With `patient_keys`, only those patients' originals, masks and
    key images that stand are listed: a removed one may well be someone else's.
    """
    of = "current_" if patient_keys else ""
    found = registry.rows(
        f"""WITH named AS (
               SELECT patient_key, sha256, file_name AS name FROM {of}images
               UNION SELECT patient_key, sha256, '.dcm' FROM {of}ct_slices
               UNION SELECT patient_key, value, '.nii.gz' FROM {of}ct_choices
                   WHERE kind = 'mask' AND value IS NOT NULL
               UNION SELECT patient_key, unnest(regexp_extract_all(findings, $2)), '.jpg'
                   FROM {of}reports
               UNION SELECT NULL, unnest(regexp_extract_all(notes, $2)), '.jpg' FROM cases
               UNION SELECT NULL, preview, '.jpg' FROM measurements
               UNION SELECT NULL, sha256, if(task = 'risk', '.safetensors', '.json')
                   FROM trained_models
               UNION SELECT NULL, unnest(regexp_extract_all(analysis, $2)), '.npy.zlib'
                   FROM ct_analyses)
           SELECT sha256, max(name) FROM named SEMI JOIN files USING (sha256)
           WHERE $1::INTEGER[] IS NULL OR list_contains($1, patient_key) GROUP BY 1 ORDER BY 1""",
        patient_keys and list(patient_keys),
        "[0-9a-f]{64}",
    )
    return {sha256: sha256 + _suffix(name) for sha256, name in found}


def patient_tables(registry: Registry, patient_keys: Sequence[int]) -> dict[str, pd.DataFrame]:
    """One patient's data as tables, by name. Empty tables are left out.

    Every version of every fact is there, with its author and whether it stands.
    """
    queries = {
        table: f"""SELECT f.* EXCLUDE (patient_key), stands(f.fact_id, f.batch_id) AS stands,
                       recorded_at, actor
                   FROM {table} f JOIN batches USING (batch_id)
                   WHERE list_contains($1, patient_key) ORDER BY fact_id"""
        for table in FILED_TABLES
    } | {
        "ids": "SELECT patient_id FROM patients WHERE list_contains($1, patient_key)",
        "identifiers": """SELECT kind, value, issuer, recorded_at, actor,
                fact_id IN (SELECT fact_id FROM current_identifiers) AS stands
            FROM identifiers JOIN batches USING (batch_id)
            WHERE list_contains($1, patient_key) ORDER BY fact_id""",
        "open_items": """SELECT row_number, reason, cells FROM standing_items
            WHERE list_contains($1, patient_key) AND is_disputed IS NOT TRUE""",
        "pacs_studies": "FROM pacs_studies WHERE list_contains($1, patient_key)",
        "predictions": "FROM predictions WHERE list_contains($1, patient_key)",
        "measurements": """SELECT * EXCLUDE (
                embedding, view_features, shape_features, surface_profile, texture, outline_px)
            FROM measurements
            SEMI JOIN (FROM current_images WHERE list_contains($1, patient_key)) USING (sha256)""",
        "ct_analyses": "FROM ct_analyses WHERE list_contains($1, patient_key)",
        "meetings": """FROM current_meetings
            SEMI JOIN (FROM cases WHERE list_contains($1, patient_key)) USING (meeting_id)""",
    }
    frames = {name: registry.frame(query, list(patient_keys)) for name, query in queries.items()}
    # A misfiled image's header fields and file name are another patient's, so they are left out.
    for table in ("images", "ct_slices"):
        frames[table] = frames[table].filter(regex="^(?!header_|file_name|waiting_)")
    return {name: frame for name, frame in frames.items() if len(frame)}


def _suffix(name: str) -> str:
    """The suffix for an exported file.

    `name` is a suffix of ours, or the name of an ultrasound file, which may be anything.
    """
    if name in (".nii.gz", ".jpg", ".safetensors", ".json", ".npy.zlib"):
        return name
    suffix = PurePath(name).suffix.lower()
    return suffix if suffix in _PICTURE_SUFFIXES else ".dcm"
