"""Append labs, reports, biopsies and outcomes once each, and retract facts."""

import json
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from liverrisk.records.distinct import numbered
from liverrisk.records.errors import RefusedError
from liverrisk.records.tables import FILED_TABLES, INCOMING_COLUMNS
from liverrisk.registry.database import Batch
from liverrisk.registry.facts.conditions import one_of
from liverrisk.registry.imports import repeats

FILED = " UNION ALL ".join(
    f"SELECT fact_id, batch_id, patient_key FROM {table}" for table in FILED_TABLES
)
"""SQL for the fact_id, batch_id and patient_key of every fact ever stored, standing or not."""
PATIENT_GONE = "This patient has just been withdrawn, merged or erased. Nothing was saved."
JUST_CHANGED = "Someone has just changed this record. Look at it again, then retry."
# By table, an SQL condition: the incoming row, `new`, says nothing that the stored row, `old`,
# of the same patient and date does not.
REPEATS = {
    "labs": """old.analyte = new.analyte
        AND replace(old.status, 'typed', 'final') = replace(new.status, 'typed', 'final')
        AND old.value IS NOT DISTINCT FROM new.value
        AND old.comparator IS NOT DISTINCT FROM new.comparator
        AND old.interpretation IS NOT DISTINCT FROM new.interpretation
        AND compatible(old.probe, new.probe)
        AND compatible(old.time, new.time) AND compatible(old.order_ref, new.order_ref)
        AND compatible(old.message_sender, new.message_sender)
        AND compatible(old.message_version, new.message_version)
        AND (new.status IN ('final', 'typed') OR compatible(old.issued, new.issued))""",
    "reports": """old.modality = new.modality
        AND (new.category IS NULL OR old.category = new.category)
        AND (new.visualisation IS NULL OR old.visualisation = new.visualisation)
        AND (new.largest_mm IS NULL OR old.largest_mm = new.largest_mm)
        AND (new.findings IS NULL OR old.findings = new.findings)
        AND old.text_digest IS NOT DISTINCT FROM new.text_digest
        AND old.status IS NOT DISTINCT FROM new.status
        AND (new.accession IS NULL OR old.accession = new.accession)
        AND (new.decided_on IS NULL OR old.decided_on = new.decided_on)""",
    "biopsies": """old.fibrosis_stage IS NOT DISTINCT FROM new.fibrosis_stage
        AND old.fat_percent IS NOT DISTINCT FROM new.fat_percent""",
    "endoscopies": "old.varices = new.varices AND old.findings IS NOT DISTINCT FROM new.findings",
    "appointments": """old.due = new.due AND old.kind = new.kind AND old.status = new.status
        AND old.time IS NOT DISTINCT FROM new.time AND compatible(old.order_ref, new.order_ref)
        AND old.description IS NOT DISTINCT FROM new.description
        AND (new.place IS NULL OR old.place = new.place)""",
    "outcomes": "old.event = new.event AND old.date_unknown IS NOT DISTINCT FROM new.date_unknown",
    "diagnoses": """old.condition = new.condition AND old.wording = new.wording
        AND old.status = new.status AND old.ended IS NOT DISTINCT FROM new.ended""",
    "actions": "false",
    "treatments": """old.therapy = new.therapy AND old.note IS NOT DISTINCT FROM new.note
        AND old.imaging_due = new.imaging_due AND old.owner = new.owner""",
}
# Columns that do not make two rows of one file different, with the SQL to compare in their place.
_BESIDE_A_VALUE = (
    "raw_value",
    "raw_unit",
    "held_because",
    "message_sent",
    "range_low",
    "range_high",
)
_IDENTITY = dict.fromkeys(_BESIDE_A_VALUE, "value") | {
    "issued": "CASE WHEN status <> 'final' THEN issued END",
    "text": "hash(text)",
}
_ANY_ISSUED = "SELECT 1 FROM staged WHERE issued IS NOT NULL LIMIT 1"
_STAGED_PATIENTS = "SELECT DISTINCT patient_key FROM staged"
_TYPED_IN_A_RESULT = ("date", "analyte", "value", "comparator", "interpretation")


def append(batch: Batch, table: str, rows: pd.DataFrame, *, typed: bool = False) -> int:
    """Store the rows that are new, and return how many. The others are noted as repeats.

    A file cannot bring back a fact that was retracted or moved; a person who has `typed` it can.
    """
    stage(batch, table, rows)
    return store_staged(batch, table, typed=typed)


def store_staged(batch: Batch, table: str, *, typed: bool = False) -> int:
    """Do what `append` does, for rows that `stage` has already put in the view `staged`."""
    columns = INCOMING_COLUMNS[table]
    identity = ", ".join(_IDENTITY.get(column, column) for column in columns)
    stored = repeated_row(batch, table, typed=typed)
    kept = "min(position)"
    if table == "labs" and batch.cursor.execute(_ANY_ISSUED).fetchall():
        kept = "arg_min(position, (-epoch_us(issued), position))"  # The latest to be issued.
    repeats.note(batch, table, f"FROM staged new JOIN {stored}")
    return batch.insert(
        f"""INSERT INTO {table} BY NAME
            SELECT nextval('fact_ids') AS fact_id, ? AS batch_id, patient_key, {", ".join(columns)}
            FROM (
                FROM staged WHERE position IN (
                    SELECT {kept} FROM staged new ANTI JOIN {stored}
                    GROUP BY patient_key, {identity})
                ORDER BY position)""",
        batch.batch_id,
    )


def repeated_row(batch: Batch, table: str, *, typed: bool = False) -> str:
    """SQL to follow JOIN: it finds the stored row, `old`, that a staged row, `new`, repeats.

    A `typed` row can repeat only a fact that stands; a file's row can repeat a retracted one too.
    """
    known = f"current_{table}"
    if not typed:
        known = f"(FROM {table} f WHERE NOT is_withdrawn(f.fact_id, f.batch_id))"
    if table == "reports" and not typed:
        known = f"""({known} UNION ALL SELECT f.* REPLACE (from_key AS patient_key)
            FROM reports f JOIN refilings USING (fact_id) WHERE is_live(f.batch_id))"""
    keys = [key for (key,) in batch.cursor.execute(_STAGED_PATIENTS).fetchall()]
    if None not in keys:  # So a few results are not compared with the whole clinic's.
        known = f"(FROM {known} WHERE {one_of(keys)})"
    # An appointment's date is that of its import, so it is the same one on any later day.
    same_day = "true" if table == "appointments" else "old.date IS NOT DISTINCT FROM new.date"
    # A laboratory's cancellation may have neither a patient nor a date.
    return f"""{known} old ON old.patient_key IS NOT DISTINCT FROM new.patient_key
        AND {same_day} AND {REPEATS[table]}"""


def stage(batch: Batch, table: str, rows: pd.DataFrame) -> None:
    """Make `rows` the temporary view `staged`, ready to be compared with `table` and stored.

    The view has the table's column types, `patient_key` in place of `patient_id`, and each row's
    `position`. Refused if a row's patient is not in the registry.
    """
    types = batch.column_types(table)
    columns = [name for name in types if name not in ("fact_id", "batch_id", "patient_key")]
    numbers, patient_ids = numbered(rows["patient_id"])
    known = batch.cursor.execute(
        """SELECT patient_id, patient_key FROM current_patients
           WHERE patient_id IN (SELECT unnest(?::JSON::TEXT[]))""",
        [json.dumps(list(patient_ids))],
    )
    key_of = dict(known.fetchall())
    if any(each not in key_of for each in patient_ids):
        raise RefusedError(PATIENT_GONE)
    keys = pd.array([*map(key_of.get, patient_ids), None], "Int32")[numbers]
    given = {name: _compact(rows[name]) for name in columns if name in rows}
    given = {name: values for name, values in given.items() if values is not None}
    given |= {"patient_key": keys, "position": np.arange(len(rows))}
    batch.cursor.register("incoming", pd.DataFrame(given, copy=False))
    casts = ", ".join(
        f"CAST({column if column in given else 'NULL'} AS {types[column]}) AS {column}"
        for column in columns
    )
    batch.cursor.execute(
        f"""CREATE OR REPLACE TEMP VIEW staged AS
            SELECT CAST(patient_key AS INTEGER) AS patient_key, position, {casts} FROM incoming"""
    )


def _compact(column: pd.Series) -> Any:
    """A column's values in the form that DuckDB reads quickest, or `None` if it has none.

    DuckDB converts Python's strings one at a time, so it is given each distinct one only once.
    """
    if column.dtype != object:
        return column.array
    numbers, distinct = numbered(column)
    if not len(distinct):
        return None
    if len(distinct) > len(column) / 10 or not all(type(each) is str for each in distinct):
        return pd.Series(column.to_numpy(), dtype=object)
    return pd.Categorical.from_codes(numbers, distinct)


def retract(
    batch: Batch, table: str, fact_ids: Sequence[int], reason: str, replaced_by: int | None = None
) -> None:
    """Mark facts as taken back. Their rows are kept, but count for nothing.

    `replaced_by` is the id of the fact that corrects them. Refused if any does not stand.
    """
    retracted = batch.insert(
        f"""INSERT INTO retractions
            SELECT fact_id, ?, ?, ? FROM current_{table} WHERE fact_id IN (SELECT unnest(?))""",
        batch.batch_id,
        reason,
        replaced_by,
        list(fact_ids),
    )
    if retracted != len(fact_ids):
        raise RefusedError(JUST_CHANGED)


def remove(batch: Batch, table: str, fact_ids: Sequence[int], reason: str) -> None:
    """Retract facts, with whatever would otherwise be left standing in their place.

    That is the other versions of a lab result or a written report, and the ascites that a typed
    reading recorded.
    """
    if table == "labs":
        _remove_results(batch, fact_ids, reason)
        return
    if table == "reports":
        fact_ids = with_other_versions(batch, fact_ids)
        retract_noted_details(batch, fact_ids, reason)
    retract(batch, table, fact_ids, reason)


def with_other_versions(batch: Batch, report_ids: Sequence[int]) -> list[int]:
    """These reports' ids, and those of the other versions of any that are written."""
    others = batch.cursor.execute(
        "SELECT unnest(version_ids) FROM written_reports WHERE version_ids && ?::BIGINT[]",
        [list(report_ids)],
    ).fetchall()
    return sorted({*report_ids, *(fact_id for (fact_id,) in others)})


def _remove_results(batch: Batch, fact_ids: Sequence[int], reason: str) -> None:
    """Retract lab results, and the earlier ones that the laboratory had corrected with them.

    An earlier one may be under another patient, if that was the laboratory's mistake.
    """

    def shown() -> set[int]:
        found = batch.cursor.execute(
            """WITH removed AS (FROM labs WHERE fact_id IN (SELECT unnest(?))),
               results AS (
                   FROM current_labs WHERE patient_key IN (
                       SELECT patient_key FROM removed
                       UNION SELECT patient_key FROM labs SEMI JOIN removed USING (order_ref)))
               SELECT fact_id FROM unamended(results)""",
            [list(fact_ids)],
        ).fetchall()
        return {fact_id for (fact_id,) in found}

    before = shown()
    if not before.issuperset(fact_ids):
        raise RefusedError(JUST_CHANGED)
    retract(batch, "labs", fact_ids, reason)
    while uncovered := shown() - before:
        retract(batch, "labs", sorted(uncovered), reason)


def correct(batch: Batch, table: str, fact_id: int, rows: pd.DataFrame, reason: str) -> None:
    """Replace a fact with what a person typed, and record which row replaced it.

    Refused if that changes nothing, or only repeats another record.
    """
    remove(batch, table, [fact_id], reason)
    if not append(batch, table, rows, typed=True):
        raise RefusedError(
            "Another record of that day says the same, so nothing was saved. If this one is a "
            "second copy, remove it."
        )
    same = " AND ".join(
        f"new.{column} IS NOT DISTINCT FROM old.{column}"
        for column in (_TYPED_IN_A_RESULT if table == "labs" else INCOMING_COLUMNS[table])
    )
    other_test_last = "new.analyte <> old.analyte," if table == "labs" else ""
    added = batch.cursor.execute(
        f"""SELECT new.fact_id, new.patient_key = old.patient_key, {same}
            FROM {table} new, {table} old WHERE new.batch_id = ? AND old.fact_id = ?
            ORDER BY {other_test_last} new.fact_id""",
        [batch.batch_id, fact_id],
    ).fetchall()
    successor, same_patient, unchanged = added[0]
    if not same_patient:
        raise RefusedError(JUST_CHANGED)
    if unchanged and len(added) == 1:
        raise RefusedError("Nothing was changed, so nothing was saved.")
    batch.cursor.execute(
        f"""UPDATE retractions SET replaced_by = ?
            WHERE batch_id = ? AND fact_id IN (SELECT fact_id FROM {table})""",
        [successor, batch.batch_id],
    )


def retract_noted_details(batch: Batch, report_ids: Sequence[int], reason: str) -> None:
    """Retract the patient details (ascites) that were recorded with these typed scan readings."""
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
