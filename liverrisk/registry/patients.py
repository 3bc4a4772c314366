"""Patients and their details."""

from collections.abc import Iterable, Mapping
from datetime import date

import pandas as pd

from liverrisk.records.patient import DETAILS, id_key
from liverrisk.registry.database import Batch, Registry
from liverrisk.registry.facts import stage

_DATED_FIELDS = [field for field, detail in DETAILS.items() if detail.dated]


def directory(registry: Registry) -> pd.DataFrame:
    """Indexed by `id_key`: patient_key, patient_id, name, birth_date, sex, nominal_dates."""
    return registry.frame(
        """SELECT id_key, patient_key, patient_id,
               arg_max_null(value, fact_id) FILTER (field = 'name') AS name,
               arg_max_null(value, fact_id) FILTER (field = 'birth_date') AS birth_date,
               arg_max_null(value, fact_id) FILTER (field = 'sex') AS sex,
               coalesce(bool_or(field = 'nominal_dates' AND value = 'yes'), false) AS nominal_dates
           FROM current_patients LEFT JOIN current_details USING (patient_key)
           GROUP BY ALL ORDER BY patient_id"""
    ).set_index("id_key")


def key_of(registry: Registry, patient_id: str) -> int | None:
    found = registry.rows(
        "SELECT patient_key FROM current_patients WHERE id_key = ?", id_key(patient_id)
    )
    return int(found[0][0]) if found else None


def aliases(registry: Registry) -> dict[str, str]:
    """For the `id_key` of each merged duplicate, that of the record which was kept."""
    return dict(registry.rows("SELECT id_key, into_id_key FROM aliases"))


def count(registry: Registry) -> int:
    return int(registry.rows("SELECT count(*) FROM current_patients")[0][0])


def register(batch: Batch, patient_ids: Iterable[str]) -> set[str]:
    """Add the patients who are not there yet, and return their ids."""
    in_use = "SELECT id_key FROM current_patients UNION ALL SELECT id_key FROM aliases"
    taken = {key for (key,) in batch.cursor.execute(in_use).fetchall()}
    new = {id_key(each): each for each in patient_ids if id_key(each) not in taken}
    if new:
        batch.cursor.register("new_ids", pd.DataFrame({"id": new.values(), "id_key": new.keys()}))
        batch.insert(
            "INSERT INTO patients SELECT nextval('patient_keys'), ?, id, id_key FROM new_ids",
            batch.batch_id,
        )
    return set(new.values())


def append_details(batch: Batch, rows: pd.DataFrame, today: date) -> set[int]:
    """Store the details that are news, and return their positions in `rows`.

    An undated value holds from the start if it is the first for its field. If it differs from an
    earlier one it holds from `today`, so that it cannot leak into past scores. An undated value
    that was seen before is no news: importing an old list again does not undo later edits.
    """
    stage(batch, "details", rows)
    batch.cursor.execute(
        """CREATE OR REPLACE TEMP TABLE news AS
           SELECT DISTINCT ON (patient_key, field, date, value) * FROM staged new
           WHERE NOT EXISTS (
               FROM details old
               WHERE is_live(old.batch_id) AND old.patient_key = new.patient_key
                   AND old.field = new.field AND old.value = new.value
                   AND (new.date IS NULL OR old.date = new.date))
           ORDER BY position"""
    )
    batch.insert(
        """INSERT INTO details
           SELECT nextval('fact_ids'), ?, patient_key, date, field, value FROM (
               SELECT new.* REPLACE (coalesce(
                   new.date,
                   CASE WHEN list_contains(?, field) AND old.value IS NOT NULL THEN ? END
               ) AS date)
               FROM news new LEFT JOIN latest_details old USING (patient_key, field)
               ORDER BY position)""",
        batch.batch_id,
        _DATED_FIELDS,
        today,
    )
    return {
        position for (position,) in batch.cursor.execute("SELECT position FROM news").fetchall()
    }


def contradicted(batch: Batch) -> list[tuple[int, str, str, str | None]]:
    """What `append_details` just ignored: position, field, value and the standing value."""
    return batch.cursor.execute(
        """SELECT position, field, new.value, old.value
           FROM staged new ANTI JOIN news USING (position)
           JOIN latest_details old USING (patient_key, field)
           WHERE new.date IS NULL AND old.value IS DISTINCT FROM new.value
               AND old.batch_id <> ? ORDER BY position""",
        [batch.batch_id],
    ).fetchall()


def detail_on(batch: Batch, patient_id: str, field: str, day: date) -> str | None:
    found = batch.cursor.execute(
        """SELECT value FROM current_details JOIN current_patients USING (patient_key)
           WHERE id_key = ? AND field = ? AND coalesce(date <= ?, true)
           ORDER BY date DESC NULLS LAST, fact_id DESC LIMIT 1""",
        [id_key(patient_id), field, day],
    ).fetchall()
    return found[0][0] if found else None


def set_details(
    batch: Batch, patient_id: str, values: Mapping[str, str | None], since: date | None
) -> None:
    """With no `since` these are corrections, and take the date of what they replace."""
    for field, value in values.items():
        batch.insert(
            """INSERT INTO details
               SELECT nextval('fact_ids'), $1, p.patient_key, coalesce($2, old.date), $3, $4
               FROM current_patients p
               LEFT JOIN latest_details old ON old.patient_key = p.patient_key AND old.field = $3
               WHERE p.id_key = $5""",
            batch.batch_id,
            since if DETAILS[field].dated else None,
            field,
            value,
            id_key(patient_id),
        )
