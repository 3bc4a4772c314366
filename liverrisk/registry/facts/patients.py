"""Register patients, and store and read their details, such as name, sex and date of birth."""

from collections.abc import Iterable, Mapping
from datetime import date

import pandas as pd

from liverrisk.records.facts.patient import DETAILS, id_key
from liverrisk.records.tables import FACT_TABLES
from liverrisk.registry.database import Batch, Registry
from liverrisk.registry.facts.writing import stage
from liverrisk.registry.imports import repeats

_DATED_FIELDS = [field for field, detail in DETAILS.items() if detail.dated]


def directory(registry: Registry) -> pd.DataFrame:
    """Every current patient's identifying details, indexed by `id_key`.

    The columns are patient_key, patient_id, name, birth_date, sex and nominal_dates.
    """
    return registry.frame(
        """SELECT id_key, patient_key, patient_id,
               arg_max_null(value, fact_id) FILTER (field = 'name') AS name,
               arg_max_null(value, fact_id) FILTER (field = 'birth_date') AS birth_date,
               arg_max_null(value, fact_id) FILTER (field = 'sex') AS sex,
               coalesce(bool_or(field = 'nominal_dates' AND value = 'yes'), false) AS nominal_dates
           FROM current_patients LEFT JOIN (
               FROM current_details WHERE field IN ('name', 'birth_date', 'sex', 'nominal_dates')
           ) USING (patient_key)
           GROUP BY ALL ORDER BY patient_id"""
    ).set_index("id_key")


def key_of(registry: Registry, patient_id: str) -> int | None:
    """The key of the current patient with this ID, or `None` if there is none."""
    found = registry.rows(
        "SELECT patient_key FROM current_patients WHERE id_key = ?", id_key(patient_id)
    )
    return int(found[0][0]) if found else None


def aliases(registry: Registry) -> dict[str, str]:
    """Map the `id_key` of each merged duplicate to that of the record which was kept."""
    return dict(registry.rows("SELECT id_key, into_id_key FROM aliases"))


def merged_ids(registry: Registry) -> list[tuple[str, str]]:
    """The ID of each merged duplicate as it was spelt, with that of the record which was kept."""
    return registry.rows(
        """SELECT old.patient_id, kept.patient_id FROM aliases
           JOIN patients old USING (patient_key)
           JOIN patients kept ON kept.patient_key = into_key"""
    )


def first_records(registry: Registry, patient_key: int | None = None) -> dict[int, date]:
    """The date of a patient's earliest record, by patient key.

    With no `patient_key`, it is given for every patient who has no date of birth.
    """
    dated = " UNION ALL ".join(
        f"SELECT patient_key, date FROM current_{table}" for table in FACT_TABLES
    )
    if patient_key is None:
        whose = """SELECT patient_key FROM current_patients EXCEPT SELECT patient_key
            FROM latest_details WHERE field = 'birth_date' AND value IS NOT NULL"""
        keys = [key for (key,) in registry.rows(whose)]
    else:
        keys = [patient_key]
    if not keys:
        return {}
    found = registry.rows(
        f"""SELECT patient_key, min(date) FROM ({dated})
            WHERE patient_key IN (SELECT unnest(?::INTEGER[])) AND date IS NOT NULL GROUP BY 1""",
        str(keys),  # As text, because DuckDB binds a long Python list one slow element at a time.
    )
    return dict(found)


def count(registry: Registry) -> int:
    """How many patients there are, without the withdrawn ones and merged duplicates."""
    return int(registry.rows("SELECT count(*) FROM current_patients")[0][0])


def register(batch: Batch, patient_ids: Iterable[str]) -> set[str]:
    """Add the patients who are not there yet, and return their ids."""
    taken = dict(batch.cursor.execute("SELECT id_key, into_key FROM patient_records").fetchall())
    listed = {id_key(each): each for each in patient_ids}
    new = {key: each for key, each in listed.items() if key not in taken}
    repeats.note_patients(batch, {taken[key] for key in listed if key in taken})
    if new:
        batch.cursor.register("new_ids", pd.DataFrame({"id": new.values(), "id_key": new.keys()}))
        batch.insert(
            "INSERT INTO patients SELECT nextval('patient_keys'), ?, id, id_key FROM new_ids",
            batch.batch_id,
        )
    return set(new.values())


def append_details(batch: Batch, rows: pd.DataFrame, today: date) -> set[int]:
    """Store the details that say something new, and return their positions in `rows`.

    An undated value holds from the start if it is the first for its field. If it differs from an
    earlier one it holds from `today`, so that it cannot leak into past scores. An undated value
    that was seen before is no news: importing an old list again does not undo later edits.
    """
    stage(batch, "details", rows)
    repeats.note_details(batch)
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


def ignored_details(batch: Batch) -> list[tuple[int, str, str, str | None]]:
    """The undated details that `append_details` just ignored, though another value stands.

    Each is its position, field, value and the standing value.
    """
    return batch.cursor.execute(
        """SELECT position, field, new.value, old.value
           FROM staged new ANTI JOIN news USING (position)
           JOIN latest_details old USING (patient_key, field)
           WHERE new.date IS NULL AND old.value IS DISTINCT FROM new.value
               AND old.batch_id <> ? ORDER BY position""",
        [batch.batch_id],
    ).fetchall()


def detail_on(batch: Batch, patient_id: str, field: str, day: date) -> str | None:
    """The value that one of a patient's details had on that day, or `None` if unknown."""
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
    """Store new values of a patient's details, by field. A value of `None` means unknown.

    Each holds from `since`. With no `since`, or for a field that has no date, it holds throughout.
    """
    for field, value in values.items():
        batch.insert(
            """INSERT INTO details SELECT nextval('fact_ids'), ?, patient_key, ?, ?, ?
               FROM current_patients WHERE id_key = ?""",
            batch.batch_id,
            since if DETAILS[field].dated else None,
            field,
            value,
            id_key(patient_id),
        )


def latest_entry_dates(batch: Batch, patient_id: str, field: str) -> list[date | None]:
    """The dates from which a detail's present value was recorded to hold. `None` is the start.

    A first entry by hand has both: it holds from the start, and was still so when it was typed.
    """
    found = batch.cursor.execute(
        """WITH latest AS (
               FROM latest_details SEMI JOIN (FROM current_patients WHERE id_key = ?)
               USING (patient_key) WHERE field = ?)
           SELECT date FROM latest
           UNION SELECT date FROM current_details
               SEMI JOIN latest USING (patient_key, field, batch_id)
               WHERE date IS NULL OR batch_id IN (SELECT batch_id FROM batches WHERE NOT is_import)
           ORDER BY 1 NULLS FIRST""",
        [id_key(patient_id), field],
    ).fetchall()
    return [day for (day,) in found]


def languages(registry: Registry) -> list[str]:
    """Each language that is recorded for any patient."""
    found = registry.rows(
        "SELECT DISTINCT value FROM current_details WHERE field = 'language' AND value IS NOT NULL"
    )
    return [language for (language,) in found]


def id_of_key(registry: Registry, patient_key: int) -> str | None:
    """The ID of the patient with this key, or of the one into whom they were merged."""
    found = registry.rows(
        """SELECT patient_id FROM current_patients WHERE patient_key = $1
               OR patient_key IN (SELECT into_key FROM aliases WHERE patient_key = $1)""",
        patient_key,
    )
    return found[0][0] if found else None
