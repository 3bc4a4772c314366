"""Append labs, reports, biopsies and outcomes once each, and retract facts."""

from collections.abc import Sequence

import pandas as pd

from liverrisk.records.errors import RefusedError
from liverrisk.records.tables import FILED_TABLES, INCOMING_COLUMNS
from liverrisk.registry.database import Batch

FILED = " UNION ALL ".join(
    f"SELECT fact_id, batch_id, patient_key FROM {table}" for table in FILED_TABLES
)
"""Every fact that was ever stored, standing or not."""
PATIENT_GONE = "This patient has just been withdrawn, merged or erased. Nothing was saved."
# When an incoming row tells us nothing that a stored one of the same patient and date does not.
REPEATS = {
    "labs": """old.analyte = new.analyte
        AND replace(old.status, 'typed', 'final') = replace(new.status, 'typed', 'final')
        AND old.value IS NOT DISTINCT FROM new.value
        AND old.comparator IS NOT DISTINCT FROM new.comparator
        AND compatible(old.time, new.time) AND compatible(old.order_ref, new.order_ref)
        AND (new.status <> 'corrected' OR compatible(old.issued, new.issued))""",
    "reports": """old.modality = new.modality
        AND (new.category IS NULL OR old.category = new.category)
        AND (new.visualisation IS NULL OR old.visualisation = new.visualisation)
        AND (new.largest_mm IS NULL OR old.largest_mm = new.largest_mm)
        AND (new.findings IS NULL OR old.findings = new.findings)""",
    "biopsies": """old.fibrosis_stage IS NOT DISTINCT FROM new.fibrosis_stage
        AND old.fat_percent IS NOT DISTINCT FROM new.fat_percent""",
    "outcomes": "old.event = new.event",
    "actions": "false",
    "treatments": "old.therapy = new.therapy",
}
# What does not make two rows of one file different.
_IDENTITY = dict.fromkeys(("raw_value", "raw_unit", "held_because"), "value") | {
    "issued": "CASE status WHEN 'corrected' THEN issued END"
}


def append(batch: Batch, table: str, rows: pd.DataFrame, *, typed: bool = False) -> int:
    """Store the rows that are new, and return how many.

    A file cannot bring back a fact that was retracted or moved; a person who has `typed` it can.
    """
    columns = INCOMING_COLUMNS[table]
    stage(batch, table, rows)
    identity = ", ".join(_IDENTITY.get(column, column) for column in columns)
    known = f"current_{table}" if typed else f"(FROM {table} f WHERE is_live(f.batch_id))"
    if table == "reports" and not typed:
        known = f"""({known} UNION ALL SELECT reports.* REPLACE (from_key AS patient_key)
            FROM reports JOIN refilings USING (fact_id))"""
    return batch.insert(
        f"""INSERT INTO {table} BY NAME
            SELECT nextval('fact_ids') AS fact_id, ? AS batch_id, patient_key, {", ".join(columns)}
            FROM (
                SELECT DISTINCT ON (patient_key, {identity}) * FROM staged new
                WHERE NOT EXISTS (
                    FROM {known} old
                    WHERE old.patient_key = new.patient_key AND old.date = new.date
                        AND {REPEATS[table]})
                ORDER BY position)""",
        batch.batch_id,
    )


def stage(batch: Batch, table: str, rows: pd.DataFrame) -> None:
    """Make `rows` the view `staged`: typed as `table` is, with `patient_key` and `position`."""
    columns = INCOMING_COLUMNS[table]
    known = batch.cursor.execute("SELECT patient_id, patient_key FROM current_patients").fetchall()
    keys: pd.Series[int] = rows["patient_id"].map(dict(known))
    if keys.isna().any():
        raise RefusedError(PATIENT_GONE)
    given = rows[[column for column in columns if column in rows]]
    batch.cursor.register("incoming", given.assign(patient_key=keys, position=range(len(rows))))
    types = {name: kind for name, kind, *_ in batch.cursor.execute(f"DESCRIBE {table}").fetchall()}
    casts = ", ".join(
        f"CAST({column if column in rows else 'NULL'} AS {types[column]}) AS {column}"
        for column in columns
    )
    batch.cursor.execute(
        f"""CREATE OR REPLACE TEMP VIEW staged AS
            SELECT CAST(patient_key AS INTEGER) AS patient_key, position, {casts} FROM incoming"""
    )


def retract(
    batch: Batch, table: str, fact_ids: Sequence[int], reason: str, replaced_by: int | None = None
) -> None:
    retracted = batch.insert(
        f"""INSERT INTO retractions
            SELECT fact_id, ?, ?, ? FROM current_{table} WHERE fact_id IN (SELECT unnest(?))""",
        batch.batch_id,
        reason,
        replaced_by,
        list(fact_ids),
    )
    if retracted != len(fact_ids):
        raise RefusedError("Someone has just changed this record. Look at it again, then retry.")


def remove(batch: Batch, table: str, fact_ids: Sequence[int], reason: str) -> None:
    """Retract facts, with whatever would otherwise be left standing in their place."""
    ids = [list(fact_ids)]
    if table == "labs":  # The results that these had corrected.
        hidden = batch.cursor.execute(
            """WITH results AS (
                   FROM current_labs SEMI JOIN (FROM labs WHERE fact_id IN (SELECT unnest(?)))
                   USING (patient_key, date, analyte))
               SELECT fact_id FROM results WHERE status <> 'cancelled'
               EXCEPT SELECT fact_id FROM unamended(results)""",
            ids,
        ).fetchall()
        fact_ids = list({*fact_ids, *(fact_id for (fact_id,) in hidden)})
    if table == "reports":
        retract_noted_details(batch, fact_ids, reason)
    retract(batch, table, fact_ids, reason)


def retract_noted_details(batch: Batch, report_ids: Sequence[int], reason: str) -> None:
    """The ascites that typed readings recorded."""
    details = batch.cursor.execute(
        """SELECT fact_id FROM current_details SEMI JOIN (
               FROM reports WHERE fact_id IN (SELECT unnest(?)) AND findings IS NOT NULL
           ) USING (batch_id, patient_key)""",
        [list(report_ids)],
    ).fetchall()
    retract(batch, "details", [fact_id for (fact_id,) in details], reason)


def supersede(batch: Batch, table: str, fact_id: int, reason: str, **changes: object) -> None:
    """Retract a fact, and append a copy with these columns changed."""
    successor = batch.cursor.execute("SELECT nextval('fact_ids')").fetchall()[0][0]
    retract(batch, table, [fact_id], reason, successor)
    changes = {"fact_id": successor, "batch_id": batch.batch_id, **changes}
    replaced = ", ".join(f"? AS {column}" for column in changes)
    batch.insert(
        f"INSERT INTO {table} SELECT * REPLACE ({replaced}) FROM {table} WHERE fact_id = ?",
        *changes.values(),
        fact_id,
    )
