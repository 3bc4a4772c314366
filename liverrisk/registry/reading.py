"""Read the facts that stand, for some patients or for all, in a fixed number of queries."""

from collections.abc import Sequence
from datetime import date

import pandas as pd

from liverrisk.records.labs import WHOLE_ORDER, Analyte
from liverrisk.records.tables import Tables
from liverrisk.registry.database import Registry

_FACT = "patient_key, fact_id, date"
_ORDER = "ORDER BY date NULLS FIRST, fact_id"
_LABS = f"""
    WITH results AS (FROM current_labs WHERE {{chosen}} AND analyte IN (SELECT unnest(?))),
    usable AS (FROM unamended(results) WHERE held_because IS NULL)
    SELECT {_FACT}, analyte, value, comparator, EXISTS (
        FROM usable other
        WHERE other.patient_key = lab.patient_key AND other.analyte = lab.analyte
            AND other.date = lab.date AND compatible(other.time, lab.time)
            AND (other.value <> lab.value OR other.comparator IS DISTINCT FROM lab.comparator)
    ) AS conflicting
    FROM usable lab ORDER BY date, time NULLS FIRST, fact_id"""
_IMAGES = f"""
    SELECT {_FACT}, image.sha256, image.pane, viewpoint, view_source, excluded,
        coalesce(lesions_rejected_in = m.model_version, false) AS lesions_rejected,
        scanner, m.sha256 IS NOT NULL AS scored, reason, steatosis, fibrosis, coarseness,
        roughness, rough, minor_mm, min_feret_mm, suggested_viewpoint {{extras}}
    FROM (FROM current_images WHERE patient_key IS NOT NULL AND {{chosen}}) image
    LEFT JOIN measurements m
        ON m.sha256 = image.sha256 AND m.pane = image.pane AND m.model_version = ?
    {_ORDER}"""


def load(
    registry: Registry,
    model_version: str,
    patient_keys: Sequence[int] | None = None,
    *,
    analytes: Sequence[Analyte] = tuple(Analyte),
    extras: Sequence[str] = (),
) -> Tables:
    """Image scores are those of `model_version` alone, so that a trend never mixes models.

    `extras` names further columns of the measurements, which are large: `embedding`, `preview`.
    """
    chosen = "true"
    if patient_keys is not None:
        chosen = f"patient_key IN ({', '.join(f'{key:d}' for key in patient_keys) or 'NULL'})"
    with registry.cursor() as cursor:
        cursor.begin()  # One snapshot, even while another thread imports.

        def query(sql: str, *parameters: object) -> pd.DataFrame:
            return cursor.execute(sql, parameters).df()

        def facts(table: str, columns: str) -> pd.DataFrame:
            return query(f"SELECT {_FACT}, {columns} FROM current_{table} WHERE {chosen} {_ORDER}")

        images = _IMAGES.format(chosen=chosen, extras="".join(f", {name}" for name in extras))
        return Tables(
            patients=query(f"SELECT patient_key, patient_id FROM current_patients WHERE {chosen}"),
            details=facts("details", "field, value"),
            labs=query(_LABS.format(chosen=chosen), [*map(str, analytes), WHOLE_ORDER]),
            reports=facts("reports", "modality, category, visualisation, largest_mm, findings"),
            biopsies=facts("biopsies", "fibrosis_stage, fat_percent"),
            outcomes=facts("outcomes", "event"),
            actions=query(
                f"""SELECT {_FACT}, kind, subject, due, level_ng_ml, text, actor, owner
                    FROM current_actions JOIN batches USING (batch_id) WHERE {chosen} {_ORDER}"""
            ),
            treatments=facts("treatments", "therapy, note, imaging_due, owner"),
            cts=query(
                f"""SELECT patient_key, min(fact_id) AS fact_id, date FROM current_ct_slices
                    WHERE {chosen} GROUP BY ALL ORDER BY date"""
            ),
            images=query(images, model_version),
        )


def held_labs(registry: Registry, patient_key: int | None = None) -> pd.DataFrame:
    """Implausible results, which count for nothing until a person confirms them."""
    return registry.frame(
        """WITH results AS (
               FROM current_labs SEMI JOIN (
                   FROM current_labs WHERE held_because IS NOT NULL AND compatible(patient_key, ?)
               ) USING (patient_key))
           SELECT fact_id, patient_id, date, analyte, raw_value, raw_unit, held_because
           FROM unamended(results) JOIN current_patients USING (patient_key)
           WHERE held_because IS NOT NULL ORDER BY fact_id""",
        patient_key,
    )


def ln_afp_without_hcc(registry: Registry, day: date) -> list[tuple[int, float, float]]:
    """Count, mean and variance of exact results, for each patient who has at least two."""
    return registry.rows(
        """WITH results AS (FROM current_labs WHERE analyte IN ('afp', '*') AND date <= $1)
           SELECT count(*), avg(ln(value)), var_samp(ln(value)) FROM unamended(results)
           ANTI JOIN (FROM current_outcomes WHERE event = 'HCC' AND date <= $1) USING (patient_key)
           WHERE held_because IS NULL AND comparator IS NULL AND value > 0
           GROUP BY patient_key HAVING count(*) > 1""",
        day,
    )


def latest_afp_batch(registry: Registry) -> int:
    """The last batch that could have changed `ln_afp_without_hcc`."""
    tables = ("labs", "outcomes", "retractions", "withdrawals", "refilings", "erasures")
    latest = ", ".join(f"(SELECT max(batch_id) FROM {table})" for table in tables)
    return int(registry.rows(f"SELECT greatest(0, {latest})")[0][0])
