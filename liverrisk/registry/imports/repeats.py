"""Which other batches hold a stored fact, so that it stands while any of them does.

A fact that arrives again is not stored twice: the repeat is noted here. When the import that
stored it is withdrawn, the fact is handed over to a batch that repeated it. It keeps its id, so
its corrections and whatever was booked because of it still apply.
"""

import json
from collections.abc import Iterable, Sequence
from datetime import date

import pandas as pd

from liverrisk.registry.database import Batch

VERSION_COLUMNS = {
    "labs": (
        *("time", "status", "order_ref", "issued"),
        *("message_format", "message_sender", "message_version", "message_sent"),
    ),
    "reports": ("category", "visualisation", "largest_mm", "findings", "accession"),
    "images": ("date", "waiting_because"),
    "ct_slices": ("header_id", "waiting_because"),
}
"""By table, the columns in which a repeat may differ from the stored row.

For example, a list of scan dates repeats the reports but has none of their results.
"""


def note(batch: Batch, table: str, matches: str, *parameters: object) -> None:
    """Record that this batch also brought some facts that are stored already.

    `matches` is a FROM clause that pairs each stored row, `old`, with the `new` row that repeats
    it.
    """
    version = "NULL"
    if columns := VERSION_COLUMNS.get(table):
        differs = " OR ".join(f"new.{name} IS DISTINCT FROM old.{name}" for name in columns)
        version = f"CASE WHEN {differs} THEN {_version('new', columns)} END"
    batch.note_repeats(
        f"""INSERT INTO repeats SELECT old.fact_id, {batch.batch_id:d}, {version} {matches}
            WHERE old.batch_id <> {batch.batch_id:d} ORDER BY old.fact_id""",
        *parameters,
    )


def note_patients(batch: Batch, patient_keys: Iterable[int]) -> None:
    """Record that this batch also lists these patients, who are in the registry already."""
    batch.note_repeats(
        """INSERT INTO repeated_patients SELECT patient_key, $1 FROM patients
           WHERE batch_id <> $1 AND patient_key IN (SELECT unnest($2::INTEGER[]))""",
        batch.batch_id,
        # As text, because DuckDB binds a long Python list one slow element at a time.
        str(sorted(map(int, patient_keys))),
    )


def note_details(batch: Batch) -> None:
    """Note which of the details in `staged` are stored already."""
    note(
        batch,
        "details",
        """FROM staged new JOIN (FROM details f WHERE is_live(f.batch_id)) old
           ON old.patient_key = new.patient_key AND old.field = new.field
               AND old.value = new.value AND (new.date IS NULL OR old.date = new.date)""",
    )


def note_images(batch: Batch, images: Sequence[tuple[str, date, str | None]], among: str) -> None:
    """Note ultrasound images that are stored already.

    Each is given by its fingerprint, its date, and why it would wait to be matched, if it would.
    `among` is an SQL condition that their stored rows meet.
    """
    given = pd.DataFrame(images, columns=["fingerprint", "date", "waiting_because"])
    batch.cursor.register("repeated_images", given.astype({"waiting_because": "string"}))
    note(
        batch,
        "images",
        f"""FROM repeated_images new JOIN (
               FROM images f WHERE {among} AND NOT is_withdrawn(f.fact_id, f.batch_id)
           ) old USING (fingerprint)""",
    )


def note_slices(
    batch: Batch,
    study_uid: str,
    fingerprints: Iterable[str],
    header_id: str | None,
    waiting_because: str | None,
) -> None:
    """Note the files of a CT or MRI that are stored already.

    The last two are given if this batch does not know whose they are.
    """
    note(
        batch,
        "ct_slices",
        """FROM (FROM current_ct_slices WHERE study_uid = $1) old JOIN (
               SELECT unnest($2::JSON::TEXT[]) AS fingerprint, $3::TEXT AS header_id,
                   $4::TEXT AS waiting_because) new USING (fingerprint)""",
        study_uid,
        json.dumps(list(fingerprints)),
        header_id,
        waiting_because,
    )


def hand_over(batch: Batch, table: str, leaving: str) -> None:
    """Give each fact for which the condition `leaving` is true to a standing batch that holds it.

    The fact and the repeat change places, so the registry still knows what each batch brought.
    A batch that gave the very same row is preferred, and then the one that said most.
    """
    columns = VERSION_COLUMNS.get(table, ())
    former = f"if(r.version IS NULL, NULL, {_version('old', columns)})" if columns else "NULL"
    batch.cursor.execute(
        f"""CREATE OR REPLACE TEMP TABLE heirs AS
            SELECT DISTINCT ON (fact_id) fact_id, r.rowid AS repeat, r.batch_id, r.version,
                old.batch_id AS former_batch_id, {former} AS former_version
            FROM (FROM {table} WHERE {leaving}) old JOIN standing_repeats r USING (fact_id)
            ORDER BY r.version IS NOT NULL, (r.version ->> 'waiting_because') IS NOT NULL,
                len(json_keys(r.version)) DESC, r.batch_id;
            UPDATE repeats SET batch_id = former_batch_id, version = former_version
            FROM heirs WHERE repeats.rowid = heirs.repeat;
            UPDATE {table} SET batch_id = heirs.batch_id
            FROM heirs WHERE {table}.fact_id = heirs.fact_id"""
    )
    if columns:
        values = version_values(batch, table, "heirs.version")
        changes = ", ".join(f"{name} = {value}" for name, value in values.items())
        if "waiting_because" in columns:  # The other import did not know whose it is.
            changes += f", patient_key = if({values['waiting_because']} IS NULL, patient_key, NULL)"
        batch.cursor.execute(
            f"""UPDATE {table} SET {changes}
                FROM heirs WHERE {table}.fact_id = heirs.fact_id AND heirs.version IS NOT NULL"""
        )


def hand_over_patients(batch: Batch, leaving: str) -> None:
    """Give each patient for whom `leaving` is true to the first standing import that lists them."""
    batch.cursor.execute(
        f"""CREATE OR REPLACE TEMP TABLE heirs AS
            SELECT patient_key, old.batch_id AS former_batch_id, min(r.batch_id) AS batch_id
            FROM (FROM patients WHERE {leaving}) old JOIN repeated_patients r USING (patient_key)
            WHERE is_live(r.batch_id) GROUP BY ALL;
            UPDATE repeated_patients r SET batch_id = former_batch_id
            FROM heirs WHERE r.patient_key = heirs.patient_key AND r.batch_id = heirs.batch_id;
            UPDATE patients SET batch_id = heirs.batch_id
            FROM heirs WHERE patients.patient_key = heirs.patient_key"""
    )


def version_values(batch: Batch, table: str, version: str) -> dict[str, str]:
    """For each column in which a repeat may differ, the SQL that reads it from `version`."""
    types = batch.column_types(table)
    return {
        name: f"CAST({version} ->> '{name}' AS {types[name]})" for name in VERSION_COLUMNS[table]
    }


def _version(row: str, columns: Sequence[str]) -> str:
    """SQL for a JSON object of the row's values, without those that are empty."""
    pairs = ", ".join(f"'{name}', {row}.{name}" for name in columns)
    return f"json_merge_patch('{{}}', json_object({pairs}))::TEXT"
